//! Defines methods, finds them, and gives each its functions.
//!
//! A type keeps the library's methods apart from the user's. The library's code finds only its own and those that say
//! `override`, so neither can break the other by choosing a selector.

mod calls;
pub(super) mod dispatch;
mod inheritance;
pub(super) mod patches;
pub(super) mod send;

use super::errors::Origin;
use super::functions::{Header, Receiver};
use super::prelude::*;
use dispatch::Family;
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
    /// Of the owner's member at this position.
    Getter(usize),
    Setter(usize),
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
    pub slots: FxHashMap<(TypeId, Symbol, Slot), MethodId>,
    instances: FxHashMap<(MethodId, TypeId), FunctionId>,
    pub user_selectors: FxHashSet<Symbol>,
    /// Those for which a user's method hides one of the library's without overriding it.
    pub hiding_selectors: FxHashSet<Symbol>,
    pub class_side_selectors: FxHashSet<Symbol>,
    macro_selectors: FxHashSet<Symbol>,
    asked: FxHashSet<(TypeId, Option<Symbol>)>,
}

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
    pub fn is_virtual(&self) -> bool {
        self.flags.any(Flags::VIRTUAL | Flags::ABSTRACT | Flags::OVERRIDE)
    }

    pub fn is_accessor(&self) -> bool {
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
        let replaced = self.methods.slots.get(&(owner, selector, slot)).copied();
        if method.is_accessor() && replaced.is_some_and(|replaced| !self.methods.table[replaced].is_accessor()) {
            return Ok(());
        }
        let overridden = if slot == Slot::User { self.check_inheritance(&mut method)? } else { None };
        let id = self.methods.table.push(method);
        self.methods.slots.insert((owner, selector, slot), id);
        self.methods.user_selectors.extend((!is_library).then_some(selector));
        self.methods.class_side_selectors.extend(self.classes.info(owner).instance.map(|_| selector));
        if !is_library && self.program.types.is_subtype(owner, self.classes.type_class) {
            self.macros.hooks.note_method(self.ast.symbols.name(selector));
        }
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
        let Some(replaced) = replaced.filter(|_| slot == Slot::User) else { return Ok(()) };
        let of_replaced = self.methods.instances.iter().filter(|((method, _), _)| *method == replaced);
        let mut bound: Vec<(FunctionId, TypeId)> = of_replaced.map(|(key, function)| (*function, key.1)).collect();
        bound.sort();
        bound.into_iter().try_for_each(|(function, receiver)| self.redirect_calls(function, receiver, id))
    }

    /// Loads the library files that give methods to this very type.
    pub(super) fn load_methods(&mut self, ty: TypeId) -> Outcome<()> {
        let ty = self.classes.info(ty).instance.unwrap_or(ty);
        match self.classes.info(ty).standard_name {
            Some(name) => self.load_library(name, false),
            None => Ok(()),
        }
    }

    /// Loads the files that the library indexes by selector, for one selector or for all.
    fn load_rare_methods(&mut self, ty: TypeId, selector: Option<Symbol>) -> Outcome<()> {
        if (ty != self.classes.type_class && ty != TypeId::FUNCTION) || !self.methods.asked.insert((ty, selector)) {
            return Ok(());
        }
        let selector = selector.map_or("".into(), |selector| self.name(selector));
        let key = self.intern(&format!("{}#{}", self.type_name(ty), selector.split(':').next().unwrap_or("")));
        self.load_library(key, false)
    }

    pub(super) fn own_method(&mut self, ty: TypeId, selector: Symbol, family: Family) -> Outcome<Option<MethodId>> {
        self.load_methods(ty)?;
        self.load_rare_methods(ty, Some(selector))?;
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
        self.load_rare_methods(ty, None)?;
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

    /// Whether it is written in a metatype, so that its `self` is a constant.
    pub(super) fn is_class_side(&self, method: MethodId) -> bool {
        let Method { flags, owner, source, .. } = &self.methods.table[method];
        matches!(source, Source::Written { .. })
            && !flags.any(Flags::MACRO)
            && self.classes.info(*owner).instance.is_some()
    }

    pub(super) fn is_generic(&self, method: MethodId) -> bool {
        self.methods.table[method].flags.any(Flags::GENERIC) || self.is_class_side(method)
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
                let instance = self.classes.info(receiver).instance.filter(|_| self.is_class_side(id));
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
        let method = &self.methods.table[id];
        if !method.is_library && !method.is_accessor() && !method.flags.any(Flags::MACRO) {
            self.patches.unguarded.insert(function, (id, owner));
            self.guard_method(function)?;
        }
        self.check_later(function)?;
        Ok(function)
    }

    /// A function for an accessor, or for a method that is a closure.
    fn wrap_method(&mut self, id: MethodId, name: Name, span: Span) -> Outcome<FunctionId> {
        let Method { owner, source, .. } = self.methods.table[id].clone();
        let (parameters, result) = match &source {
            Source::Getter(member) => (Vec::new(), self.classes.info(owner).members[*member].ty),
            Source::Setter(member) => (vec![self.classes.info(owner).members[*member].ty], TypeId::VOID),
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
            let mut values: Vec<Expr> = values.map(|value| this.through_ref(value)).collect();
            let receiver = values.remove(0);
            let arguments: Vec<NodeId> = values.into_iter().map(|value| this.embed(value)).collect();
            let selector = this.methods.table[id].selector;
            let send = this.new_send(selector, arguments, this.environments.compilers_own(), Span::NONE);
            let value = this.call_in_place(id, receiver, &Send { expected: Some(result), ..send })?;
            this.coerce(value, result)
        })
    }
}
