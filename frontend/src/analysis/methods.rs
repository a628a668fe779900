//! Defines methods, finds them and calls them.
//!
//! A type keeps the library's methods apart from the user's. The library's code finds only its own and those that say
//! `override`, so neither can break the other by choosing a selector.

use super::application::Callee;
use super::classes::Member;
use super::dispatch::Family;
use super::errors::Origin;
use super::frame::after;
use super::functions::{Header, Receiver};
use super::prelude::*;
use std::rc::Rc;

id!(MethodId);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Slot {
    Library,
    User,
    Macro,
    Fallback,
}

#[derive(Clone)]
pub(super) enum Source {
    Written {
        header: Rc<Header>,
        env: Env,
        origin: Option<Rc<Origin>>,
    },
    /// It takes the receiver first.
    Closure(ObjectId),
    Getter(Member),
    Setter(Member),
}

#[derive(Clone)]
pub(super) struct Method {
    pub selector: Symbol,
    pub owner: TypeId,
    pub flags: Flags,
    pub span: Span,
    pub is_library: bool,
    /// The library's virtual sends reach it.
    pub serves_library: bool,
    pub source: Source,
}

#[derive(Default)]
pub(super) struct Methods {
    pub table: Table<MethodId, Method>,
    slots: FxHashMap<(TypeId, Symbol, Slot), MethodId>,
    instances: FxHashMap<(MethodId, TypeId), FunctionId>,
    pub user_selectors: FxHashSet<Symbol>,
    /// Those for which a user's method hides one of the library's without overriding it.
    pub hiding_selectors: FxHashSet<Symbol>,
    macro_selectors: FxHashSet<Symbol>,
}

/// Whoever defines one of these without `override` has most likely forgotten it.
const HOOKS: [&str; 6] = ["initialize", "printOn:", "=", "hash", "doesNotUnderstand:", "postCopy"];

pub(super) fn arity(selector: &str) -> usize {
    let name = selector.rsplit_once("::").map_or(selector, |(_, last)| last);
    match name.chars().next() {
        _ if name == "[]" => 0,
        _ if name.ends_with(':') => selector.replace("::", "").matches(':').count(),
        Some(first) if first.is_ascii_punctuation() && first != '_' => 1,
        _ => 0,
    }
}

impl Method {
    fn is_virtual(&self) -> bool {
        self.flags.any(Flags::VIRTUAL | Flags::ABSTRACT | Flags::OVERRIDE)
    }

    fn is_accessor(&self) -> bool {
        matches!(self.source, Source::Getter(_) | Source::Setter(_))
    }
}

impl Compiler {
    pub(super) fn define_method(
        &mut self,
        owner: TypeId,
        selector: Binder,
        flags: Flags,
        source: Source,
        is_library: bool,
    ) -> Outcome<()> {
        let (selector, span) = (selector.symbol, selector.span);
        let mut method = Method { selector, owner, flags, span, is_library, serves_library: is_library, source };
        let slot = match flags {
            _ if flags.any(Flags::FALLBACK) => Slot::Fallback,
            _ if flags.any(Flags::MACRO) => Slot::Macro,
            _ if is_library => Slot::Library,
            _ => Slot::User,
        };
        let replaced = self.methods.slots.get(&(owner, selector, slot));
        if method.is_accessor() && replaced.is_some_and(|&replaced| !self.methods.table[replaced].is_accessor()) {
            return Ok(());
        }
        let overridden = if slot == Slot::User { self.check_inheritance(&mut method)? } else { None };
        let id = self.methods.table.push(method);
        self.methods.slots.insert((owner, selector, slot), id);
        self.methods.user_selectors.extend((!is_library).then_some(selector));
        if flags.any(Flags::MACRO | Flags::FALLBACK) {
            self.methods.macro_selectors.insert(selector);
        } else {
            self.classes.info_mut(owner).selectors.push(selector);
        }
        self.machine.forget_lookups();
        // The library's signatures wait, and so does what is generic. All else is checked where it stands.
        if !is_library && !flags.any(Flags::GENERIC) && matches!(self.methods.table[id].source, Source::Written { .. })
        {
            let receiver = if flags.any(Flags::MACRO) { TypeId::ANY } else { owner };
            let function = self.instance(id, receiver).inspect_err(|_| self.errors.skipped_code = true)?;
            overridden.map_or(Ok(()), |overridden| self.check_override(function, overridden, owner))?;
        }
        Ok(())
    }

    /// Checks a user's method against the one that it inherits, and answers that one if it overrides it.
    fn check_inheritance(&mut self, method: &mut Method) -> Outcome<Option<MethodId>> {
        let Method { selector, owner, flags, span, .. } = *method;
        self.load_methods(owner)?;
        let beside = self.methods.slots.get(&(owner, selector, Slot::Library)).copied();
        let above = self.program.types[owner].supertype.map(|above| self.find_method(above, selector, false));
        let name = self.name(selector);
        let Some(id) = beside.or(above.transpose()?.flatten()) else {
            if flags.any(Flags::OVERRIDE) {
                let error =
                    Diagnostic::error(span, format!("`{}` inherits no `{name}` to override", self.type_name(owner)));
                let known = self.all_selectors(owner)?;
                self.report_missing(error, &name, known);
            }
            return Ok(None);
        };
        let inherited = self.methods.table[id].clone();
        let overrides =
            flags.any(Flags::OVERRIDE) || (!inherited.is_library && (method.is_virtual() || method.is_accessor()));
        method.serves_library = overrides && inherited.serves_library;
        let described = format!("`{name}` of `{}`", self.type_name(inherited.owner));
        let by_value = self.program.types.is_aggregate(inherited.owner);
        let error = match () {
            _ if inherited.is_library && overrides => {
                // What the library binds early today, an earlier release or the reference may have let users override.
                let flags = &mut self.methods.table[id].flags;
                *flags = flags.without(Flags::FINAL) | Flags::VIRTUAL;
                return Ok(Some(id));
            }
            _ if inherited.is_library => {
                self.methods.hiding_selectors.insert(selector);
                if HOOKS.contains(&&*name) && !(&*name == "initialize" && self.program.types.is_aggregate(owner)) {
                    let warning = Diagnostic::warning(span, format!("the library will not call this `{name}`"));
                    self.report(warning.help("to replace the inherited method, add `override`"));
                }
                return Ok(None);
            }
            _ if matches!(method.source, Source::Closure(_)) && !flags.any(Flags::OVERRIDE) => return Ok(None),
            _ if inherited.flags.any(Flags::FINAL) => Diagnostic::error(span, format!("{described} is final")),
            _ if flags.any(Flags::OVERRIDE) && !inherited.is_virtual() && !by_value => {
                Diagnostic::error(span, format!("{described} is not virtual, so it cannot be overridden"))
            }
            _ if overrides => return Ok(Some(id).filter(|_| inherited.is_virtual())),
            _ => Diagnostic::error(span, format!("this hides {described}")).help(if inherited.is_virtual() {
                "to replace it, add `override`"
            } else {
                "to replace it, make it `virtual` and this one `override`"
            }),
        };
        self.report(error.note(inherited.span, "the inherited method"));
        Ok(None)
    }

    /// An override may narrow or widen a type, which a virtual send then checks, but not change it for another.
    fn check_override(&mut self, function: FunctionId, overridden: MethodId, owner: TypeId) -> Outcome<()> {
        if !matches!(self.methods.table[overridden].source, Source::Written { .. }) {
            return Ok(());
        }
        let inherited = self.instance(overridden, owner)?;
        let [own, inherited] = [function, inherited].map(|each| self.program.functions[each].signature());
        let types = &self.program.types;
        let related =
            |&(a, b): &(TypeId, TypeId)| types.is_subtype(a, b) || types.is_subtype(b, a) || a == TypeId::NEVER;
        let receivers = usize::from(self.classes.info(owner).instance.is_none());
        let results = Some((own.result, inherited.result)).filter(|_| inherited.result != TypeId::VOID);
        let mut pairs = std::iter::zip(own.parameters, inherited.parameters).skip(receivers).chain(results);
        if let Some((own, inherited)) = pairs.find(|pair| !related(pair)) {
            let (own, inherited) = (self.type_name(own), self.type_name(inherited));
            let message = format!("this has `{own}` where the method that it overrides has `{inherited}`");
            return self.fail(self.program.functions[function].span, message);
        }
        Ok(())
    }

    /// Loads the library files that give methods to this very type.
    fn load_methods(&mut self, ty: TypeId) -> Outcome<()> {
        let ty = self.classes.info(ty).instance.unwrap_or(ty);
        match self.classes.info(ty).library_name {
            Some(name) => self.load_library(name, false),
            None => Ok(()),
        }
    }

    pub(super) fn own_method(&mut self, ty: TypeId, selector: Symbol, family: Family) -> Outcome<Option<MethodId>> {
        self.load_methods(ty)?;
        let Methods { slots, table, .. } = &self.methods;
        let users =
            slots.get(&(ty, selector, Slot::User)).filter(|&&id| family == Family::All || table[id].serves_library);
        Ok(users.or_else(|| slots.get(&(ty, selector, Slot::Library))).copied())
    }

    pub(super) fn find_in_family(&mut self, ty: TypeId, selector: Symbol, family: Family) -> Outcome<Option<MethodId>> {
        let mut next = Some(ty);
        while let Some(ty) = next {
            if let Some(method) = self.own_method(ty, selector, family)? {
                return Ok(Some(method));
            }
            next = self.program.types[ty].supertype;
        }
        Ok(None)
    }

    /// Generic library code also finds the user's methods, where it has none of its own.
    pub(super) fn find_method(
        &mut self,
        ty: TypeId,
        selector: Symbol,
        from_library: bool,
    ) -> Outcome<Option<MethodId>> {
        match if from_library { self.find_in_family(ty, selector, Family::Library)? } else { None } {
            Some(method) => Ok(Some(method)),
            None => self.find_in_family(ty, selector, Family::All),
        }
    }

    /// The nearest macro, unless `method` is nearer.
    pub(super) fn find_macro(
        &self,
        ty: TypeId,
        selector: Symbol,
        slot: Slot,
        method: Option<MethodId>,
    ) -> Option<MethodId> {
        let Methods { slots, table, macro_selectors, .. } = &self.methods;
        macro_selectors.get(&selector)?;
        let beyond = method.and_then(|method| self.program.types[table[method].owner].supertype);
        let mut nearer = self.program.types.ancestry(ty).take_while(|&ty| Some(ty) != beyond);
        nearer.find_map(|ty| slots.get(&(ty, selector, slot))).copied()
    }

    pub(super) fn nearest_is_users(&mut self, ty: TypeId, selector: Symbol) -> Outcome<bool> {
        let method = self.find_method(ty, selector, false)?;
        let nearest = self.find_macro(ty, selector, Slot::Macro, method).or(method);
        Ok(nearest.is_some_and(|nearest| !self.methods.table[nearest].is_library))
    }

    /// A type's own selectors, each once, in the order of their definition.
    pub(super) fn own_selectors(&mut self, ty: TypeId) -> Outcome<Vec<Symbol>> {
        self.load_methods(ty)?;
        let mut seen = FxHashSet::default();
        let is_shown = |selector: Symbol| {
            !self.ast.symbols.name(selector).starts_with("__")
                || self.methods.slots.contains_key(&(ty, selector, Slot::User))
        };
        Ok(self.classes.info(ty).selectors.iter().copied().filter(|&it| is_shown(it) && seen.insert(it)).collect())
    }

    pub(super) fn all_selectors(&mut self, ty: TypeId) -> Outcome<Vec<Name>> {
        let mut names = Vec::new();
        for ty in self.program.types.ancestry(ty).collect::<Vec<_>>() {
            names.extend(self.own_selectors(ty)?.into_iter().map(|selector| self.name(selector)));
        }
        names.sort();
        names.dedup();
        Ok(names)
    }

    pub(super) fn is_generic(&self, method: MethodId) -> bool {
        let Method { flags, owner, source, .. } = &self.methods.table[method];
        let class_side = self.classes.info(*owner).instance.is_some();
        matches!(source, Source::Written { .. })
            && !flags.any(Flags::MACRO)
            && (flags.any(Flags::GENERIC) || class_side)
    }

    /// The function that a method is for a receiver of this type.
    pub(super) fn instance(&mut self, id: MethodId, receiver: TypeId) -> Outcome<FunctionId> {
        let generic = self.is_generic(id);
        let Method { owner, source, selector, span, .. } = self.methods.table[id].clone();
        let receiver = if generic { receiver } else { owner };
        if let Some(&function) = self.methods.instances.get(&(id, receiver)) {
            return Ok(function);
        }
        let function = match source {
            Source::Written { header, mut env, origin } => {
                let instance = self.classes.info(receiver).instance;
                if generic {
                    env = self.environments.inside(env);
                    self.environments.table[env].generic |= receiver != owner || self.is_library(env);
                    self.provide(env, "SelfType", Binding::Type(receiver));
                    instance.into_iter().for_each(|ty| self.provide(env, "self", Binding::Type(ty)));
                }
                let receiver = instance.map_or(Receiver::Instance(receiver), Receiver::Class);
                self.with_origin(origin, |this| this.declare_function(header, env, receiver, None))?
            }
            _ => self.wrap_method(id, self.name(selector), span)?,
        };
        self.methods.instances.insert((id, receiver), function);
        self.check_later(function)?;
        Ok(function)
    }

    /// A function for an accessor, or for a method that is a closure.
    fn wrap_method(&mut self, id: MethodId, name: Name, span: Span) -> Outcome<FunctionId> {
        let Method { owner, source, .. } = self.methods.table[id].clone();
        let (parameters, result) = match &source {
            Source::Getter(member) => (Vec::new(), member.ty),
            Source::Setter(member) => (vec![member.ty], TypeId::VOID),
            Source::Closure(closure) => {
                let signature = self.program.types.signature(self.class_of(*closure)).expect("a closure");
                (signature.parameters[1..].to_vec(), signature.result)
            }
            Source::Written { .. } => unreachable!("a written method has its own function"),
        };
        let mut function = Function { owner: Some(owner), ..Function::new(name, result, span) };
        function.add_parameter("self", self.receiver_type(owner));
        parameters.into_iter().for_each(|ty| _ = function.add_parameter("value", ty));
        self.generate(function, |this| {
            let values = this.parameter_values(Span::NONE).into_iter();
            let mut values: Vec<Expr> = values
                .map(|value| if this.referent(value.ty).is_some() { this.dereference(value) } else { value })
                .collect();
            let receiver = values.remove(0);
            let arguments: Vec<NodeId> = values.into_iter().map(|value| this.embed(value)).collect();
            let selector = this.methods.table[id].selector;
            let send = this.new_send(selector, arguments, this.environments.compilers_own(), Span::NONE);
            let value = this.call_statically(id, receiver, &Send { expected: Some(result), ..send })?;
            this.coerce(value, result)
        })
    }

    pub(super) fn call_method(&mut self, id: MethodId, receiver: Expr, send: &Send) -> Outcome<Expr> {
        let method = &self.methods.table[id];
        let types = &self.program.types;
        let known = send.above.is_some()
            || receiver.ty == TypeId::NIL
            || !matches!(types[receiver.ty].kind, TypeKind::Class(_))
            || self.constant_object(&receiver).is_some();
        if known {
            return self.call_statically(id, receiver, send);
        }
        let generic = self.is_generic(id);
        // Only the receiver itself knows which number, struct or function type it has.
        if generic && super::classes::VALUE_ROOTS.iter().any(|&root| types.is_subtype(receiver.ty, root)) {
            return self.send_dynamically(receiver, &send.name, &send.arguments, send.env, send.span);
        }
        let is_final = method.flags.any(Flags::FINAL) || self.classes.info(method.owner).is_final;
        let class_side = generic && self.classes.info(receiver.ty).instance.is_some();
        if !class_side && (is_final || !method.is_virtual()) {
            return self.call_statically(id, receiver, send);
        }
        let family = if method.serves_library && (method.is_virtual() || self.is_library(send.env)) {
            Family::Library
        } else {
            Family::All
        };
        let model = self.instance(id, receiver.ty)?;
        let mut signature = self.program.functions[model].signature();
        signature.parameters.splice(..usize::from(!class_side), [receiver.ty]);
        let message = self.message(send.selector, signature.clone(), family);
        let name = format!("`{}`", send.name).into();
        let callee = Callee { name, signature, model: Some(model).filter(|_| !class_side), direct: false, is_c: false };
        let (receiver, mut steps) = (self.force_if_eager(receiver)?, Vec::new());
        let arguments =
            self.prepare_arguments(&callee, vec![receiver], 0, &send.arguments, send.env, send.span, &mut steps)?;
        self.finish_call(steps, Expr::new(ExprKind::Send { message, arguments }, callee.signature.result, send.span))
    }

    pub(super) fn call_statically(&mut self, id: MethodId, receiver: Expr, send: &Send) -> Outcome<Expr> {
        let Send { arguments, env, span, .. } = send;
        match self.methods.table[id].source.clone() {
            Source::Getter(member) if self.methods.table[id].flags.any(Flags::READ_ONLY) => {
                self.read_member(receiver, &member, *span).map(|value| self.as_value(value))
            }
            Source::Getter(member) => self.read_member(receiver, &member, *span),
            Source::Setter(member) => {
                let send = Send { expected: Some(TypeId::VOID), ..send.clone() };
                self.write_member(receiver, &member, &send)
            }
            Source::Closure(closure) => {
                let arguments = [&[self.embed(receiver)], &arguments[..]].concat();
                self.apply(self.exact(Constant::Object(closure), *span), &arguments, *env, *span)
            }
            Source::Written { .. } => {
                let function = self.instance(id, receiver.ty)?;
                if self.classes.info(self.methods.table[id].owner).instance.is_none() {
                    return self.call_function(function, Some(receiver), arguments, *env, *span, false);
                }
                let call = self.call_function(function, None, arguments, *env, *span, false)?;
                Ok(if receiver.as_constant().is_some() { call } else { after(vec![receiver], call) })
            }
        }
    }
}
