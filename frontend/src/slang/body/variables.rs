//! Names: what they are bound to, and how they are read and assigned.

use super::inference::Key;
use super::values::{Sort, Value};
use super::{Scope, ScopeId, Translator, VariableId, Want};
use crate::slang;
use crate::slang::c::Declared;
use crate::slang::declare::pragmas::VariableType;
use crate::slang::declare::routines::Entity;
use crate::slang::declare::structs::Slot;
use crate::slang::trees::sends;
use crate::syntax::NodeId;
use num_traits::ToPrimitive;
use rustc_hash::FxHashMap;
use smelt_tast::{
    Constant, Expr, ExprKind, GlobalId, Linkage, Local, LocalId, Name, Qualifiers, Span, TypeId, TypeKind,
};

pub struct Variable<'a> {
    pub name: &'a str,
    /// The place in `Body::builders` of the function that declares it, and its local there.
    pub depth: usize,
    pub local: LocalId,
    /// If its type is inferred.
    pub key: Option<Key>,
}

#[derive(Clone, Copy)]
pub enum Binding {
    Variable(VariableId),
    /// The struct that this parameter points at.
    Referenced(VariableId),
    Global(GlobalId),
    /// A global, but that reading it gives this argument: see `expandCases`.
    Folded(GlobalId, VariableId),
    /// A literal block, and the scope that it is written in.
    Block(NodeId, ScopeId),
    /// A literal nil, given where a block might have been.
    Nil,
    Implicit,
}

impl<'a> Translator<'a> {
    pub(super) fn open_scope(&mut self, parent: ScopeId) -> Option<ScopeId> {
        let scope = Scope { parent: Some(parent), frame: self.body.scopes[parent].frame, names: FxHashMap::default() };
        self.body.scope.replace(self.body.scopes.push(scope))
    }

    pub(super) fn bind(&mut self, name: &'a str, binding: Binding) {
        let scope = self.scope_id();
        self.body.scopes[scope].names.insert(name, binding);
    }

    pub(super) fn lookup(&self, name: &str) -> Option<Binding> {
        let mut scopes = std::iter::successors(self.body.scope, |&scope| self.body.scopes[scope].parent);
        scopes.find_map(|scope| self.body.scopes[scope].names.get(name).copied())
    }

    fn add_variable(&mut self, name: &'a str, local: Local, depth: usize, key: Option<Key>) -> VariableId {
        let local = self.body.builders[depth].function.locals.push(Local { mutable: true, ..local });
        self.body.variables.push(Variable { name, depth, local, key })
    }

    pub(super) fn add_parameter(&mut self, name: &'a str, c_name: Name, ty: TypeId) -> VariableId {
        let depth = self.body.builders.len() - 1;
        let variable = self.add_variable(name, Local { incidental: depth > 0, ..Local::new(c_name, ty) }, depth, None);
        let local = self.body.variables[variable].local;
        self.function().parameters.push(local);
        variable
    }

    pub(super) fn bind_parameter(&mut self, node: NodeId, ty: Option<TypeId>) {
        let name = self.name_of(node);
        let c_name = self.frame().facts.local_names[name].clone();
        let bound = if self.frame().facts.referenced.contains(&name) { Binding::Referenced } else { Binding::Variable };
        let binding = ty.map_or(Binding::Implicit, |ty| bound(self.add_parameter(name, c_name, ty)));
        self.bind(name, binding);
    }

    /// Binds a temporary or a block's variable. Answers its declaration, if that belongs here.
    pub(super) fn declare(&mut self, node: NodeId, is_in_block: bool) -> Option<Expr> {
        let (name, span, id) = (self.name_of(node), self.ast[node].span, self.frame_id());
        let facts = self.frame().facts.clone();
        let c_name = facts.local_names[name].clone();
        let is_hoisted = is_in_block && facts.verbatim_words.contains(&*c_name);
        if let Some(&(_, variable)) = self.frame().hoisted.iter().find(|(each, _)| is_hoisted && *each == name) {
            self.bind(name, Binding::Variable(variable));
            return None;
        }
        let (declared, key) = match facts.pragmas.variables.get(name) {
            Some(VariableType::Implicit) => {
                self.bind(name, Binding::Implicit);
                return None;
            }
            Some(VariableType::Verbatim(text, declared)) => {
                return self.declare_verbatim(node, c_name, text, declared.clone());
            }
            Some(VariableType::Declared(declared)) => (declared.clone(), None),
            None => {
                let key = self.body.inference.meet(node);
                (Declared::of(self.body.inference.estimate(key).map_or(self.c.word, |estimate| estimate.ty)), Some(key))
            }
        };
        let qualifiers = Qualifiers { constant: false, ..declared.qualifiers };
        let is_addressed = is_in_block && !is_hoisted && self.is_address_taken(facts.method.body, name);
        let depth = if is_hoisted || is_addressed { self.frame().depth } else { self.body.builders.len() - 1 };
        let variable = self.add_variable(name, Local { qualifiers, ..Local::new(c_name, declared.ty) }, depth, key);
        self.bind(name, Binding::Variable(variable));
        if !is_hoisted && !is_addressed {
            return Some(self.declare_zeroed(variable, span));
        }
        self.body.frames[id].hoisted.push((if is_hoisted { name } else { "" }, variable));
        (is_addressed && self.program.types.element(declared.ty).is_none())
            .then(|| Expr::assign(self.variable_place(variable, span), self.zero(declared.ty, span), span))
    }

    fn is_address_taken(&self, body: NodeId, name: &str) -> bool {
        sends(self.ast, body).any(|(_, selector, arguments)| {
            selector.starts_with("addressOf:") && self.is_variable_named(arguments[0], name)
        })
    }

    /// In C the declaration is pasted, and the variable is one of which Smelt knows no more than of an import.
    fn declare_verbatim(&mut self, node: NodeId, c_name: Name, text: &str, declared: Option<Declared>) -> Option<Expr> {
        let (name, span) = (self.name_of(node), self.ast[node].span);
        if let Some(declared) =
            declared.clone().filter(|declared| self.simulates && !declared.is_static && !declared.is_extern)
        {
            let value = declared.initializer.as_ref().and_then(|text| self.evaluate_initializer(text, declared.ty));
            if let Some(value) = value.filter(|_| self.has_layout(declared.ty)) {
                self.body.uses.extend(self.spelt_uses(declared.initializer.as_deref().unwrap_or_default()));
                let local = Local { qualifiers: declared.qualifiers, ..Local::new(c_name, declared.ty) };
                let variable = self.add_variable(name, local, self.body.builders.len() - 1, None);
                self.bind(name, Binding::Variable(variable));
                return Some(Expr::declare(
                    self.body.variables[variable].local,
                    Expr::constant(value, declared.ty, span),
                ));
            }
            self.needs_c(span, format!("the declaration of `{name}`"));
        }
        let global = self.pasted_variables.get(&node).copied().unwrap_or_else(|| {
            let (c_name, linkage) = match self.simulates {
                true => (self.scope.claim(&[c_name.to_string()], |_| false).remove(0), Linkage::Internal),
                false => (c_name.clone(), Linkage::Import),
            };
            let global = self.add_global(c_name, span, declared, linkage);
            self.initialize(global);
            self.pasted_variables.insert(node, global);
            global
        });
        let text = slang::c::redeclared(text, name, &c_name);
        let statement = (!self.simulates)
            .then(|| self.paste(&format!("{};", text.trim_end_matches([';', ' '])), TypeId::VOID, span));
        self.bind(name, Binding::Global(global));
        statement
    }

    pub(super) fn declare_zeroed(&mut self, variable: VariableId, span: Span) -> Expr {
        Expr::declare(self.body.variables[variable].local, self.zero(self.variable_local(variable).ty, span))
    }

    pub(super) fn variable_local(&self, variable: VariableId) -> &Local {
        let Variable { depth, local, .. } = self.body.variables[variable];
        &self.body.builders[depth].function.locals[local]
    }

    /// Answers whether that is news.
    pub(super) fn retype(&mut self, variable: VariableId, ty: TypeId) -> bool {
        let Variable { depth, local, .. } = self.body.variables[variable];
        std::mem::replace(&mut self.body.builders[depth].function.locals[local].ty, ty) != ty
    }

    /// The innermost function's local for a variable, which it captures if need be.
    pub(super) fn local_for(&mut self, variable: VariableId) -> LocalId {
        let Variable { depth, local, .. } = self.body.variables[variable];
        if depth + 1 == self.body.builders.len() {
            return local;
        }
        let outer = self.variable_local(variable).clone();
        let builder = self.body.builders.last_mut().expect("a function is open");
        builder.captures.iter().find(|(each, _)| *each == variable).map(|(_, local)| *local).unwrap_or_else(|| {
            let local = builder.function.locals.push(outer);
            builder.captures.push((variable, local));
            local
        })
    }

    /// Notes that more than its name may reach a local of the innermost function.
    pub(super) fn pin(&mut self, mut local: LocalId) {
        let mut depth = self.body.builders.len() - 1;
        if let Some(&(variable, _)) = self.body.builders[depth].captures.iter().find(|(_, each)| *each == local) {
            Variable { depth, local, .. } = self.body.variables[variable];
        }
        self.body.builders[depth].pinned.insert(local);
    }

    pub(super) fn variable_place(&mut self, variable: VariableId, span: Span) -> Expr {
        Expr::local(self.local_for(variable), self.variable_local(variable).ty, span)
    }

    fn referenced_place(&mut self, variable: VariableId, span: Span) -> Expr {
        let address = self.variable_place(variable, span);
        let ty = self.program.types.pointee(address.ty).expect("it is a struct's address");
        address.wrap(ExprKind::Deref, ty)
    }

    pub(super) fn global_place(&mut self, global: GlobalId, span: Span) -> Expr {
        self.note_use(Entity::Global(global));
        Expr::new(ExprKind::Global(global), self.program.globals[global].ty, span)
    }

    /// In a struct's method, the member of this name.
    fn own_member(&mut self, name: &str, span: Span) -> Option<(Expr, Slot)> {
        let receiver = self.frame().receiver?;
        let ty = self.program.types.pointee(self.variable_local(receiver).ty)?;
        let slot = *self.structs[&ty].members.get(name)?;
        Some((self.variable_place(receiver, span).wrap(ExprKind::Deref, ty), slot))
    }

    pub(super) fn read_variable(&mut self, node: NodeId) -> Value {
        let (name, span) = (self.name_of(node), self.ast[node].span);
        let place = match (self.lookup(name), name) {
            (Some(Binding::Variable(variable) | Binding::Folded(_, variable)), _) => {
                let is_unassigned =
                    self.body.variables[variable].key.is_some_and(|key| self.body.inference.estimate(key).is_none());
                let place = self.variable_place(variable, span);
                let value = self.read(place);
                return Value { sort: if is_unassigned { Sort::Vague } else { value.sort }, ..value };
            }
            (Some(Binding::Referenced(variable)), _) => self.referenced_place(variable, span),
            (Some(Binding::Global(global)), _) => self.global_place(global, span),
            (Some(Binding::Block(block, _)), _) => return self.outliving_block(block, Some(span)),
            (Some(Binding::Nil | Binding::Implicit), _) | (_, "nil") => return self.nil(span),
            (_, "true" | "false") => return self.integer((name == "true").into(), span),
            (_, "self" | "super") => match self.frame().receiver {
                Some(receiver) => self.variable_place(receiver, span),
                None => return self.nil(span),
            },
            _ if let Some((whole, slot)) = self.own_member(name, span) => return self.read_member(whole, slot, span),
            _ if let Some(&global) = self.variables.get(name) => self.global_place(global, span),
            _ if self.is_implicit_name(name) => return self.nil(span),
            _ => return self.constant(name, span).unwrap_or_else(|| self.undefined(name, span)),
        };
        self.read(place)
    }

    /// The local or instance variable of this name, if it points at a function.
    pub(super) fn function_variable(&mut self, name: &str, span: Span) -> Option<Value> {
        let binding = self.lookup(name).or_else(|| self.variables.get(name).map(|&global| Binding::Global(global)))?;
        let is_function = |this: &Self, ty| matches!(this.kind(ty), TypeKind::FunctionPointer(_));
        let place = match binding {
            Binding::Variable(it) if is_function(self, self.variable_local(it).ty) => self.variable_place(it, span),
            Binding::Global(it) if is_function(self, self.program.globals[it].ty) => self.global_place(it, span),
            _ => return None,
        };
        Some(self.typed(place))
    }

    fn undefined(&mut self, name: &str, span: Span) -> Value {
        let locals = self.frame().facts.local_names.keys().chain(self.variables.keys()).copied();
        let known = locals.chain(self.unit.constants.keys().map(|name| &**name));
        let is_near = |each: &&str| {
            each.len().abs_diff(name.len()) <= 1
                && *each != name
                && strsim::damerau_levenshtein(each, name) <= name.len().min(8) / 3
        };
        let message = match self.c.named.contains_key(name) {
            true => format!("`{name}` is a type, and no value"),
            false => format!("`{name}` is no variable or constant that translation knows"),
        };
        match known.filter(is_near).min() {
            Some(near) => self.error_with_help(span, message, format!("did you mean `{near}`?")),
            None => self.error(span, message),
        }
        self.refused(span)
    }

    /// A class or pool variable, a name that the C compiler may be given, or a macro that describes the target.
    pub(super) fn constant(&mut self, name: &str, span: Span) -> Option<Value> {
        if self.unit.compile_time_names.contains(name) && !self.simulates {
            let value = self.spelt(self.nil(span), name);
            return Some(Value { known: None, ..value });
        }
        let is_open = self.unit.compile_time_names.contains(name);
        let is_constant = is_open || self.unit.constants.contains_key(name) || self.target_macro(name).is_some();
        let value = match self.macro_value(name).filter(|_| is_constant).or(is_open.then_some(slang::Value::Nil))? {
            slang::Value::Nil => self.nil(span),
            slang::Value::Boolean(truth) => self.integer(truth.into(), span),
            slang::Value::Character(code) => self.integer(code.into(), span),
            slang::Value::Integer(number) => match number
                .to_i128()
                .filter(|&number| self.literal_type(number).is_some())
            {
                Some(number) => self.integer(number, span),
                None => return Some(self.refuse(span, format!("`{name}` is {number}, which does not fit in 64 bits"))),
            },
            slang::Value::Float(number) => self.typed(Expr::constant(Constant::float(number), self.c.double, span)),
            slang::Value::String(text) | slang::Value::Symbol(text) => self.string(&text, span),
            slang::Value::Array(_) => {
                return Some(
                    self.refuse(span, format!("`{name}` is an Array, which C can have only as a dispatch table")),
                );
            }
            slang::Value::Other(class) => {
                return Some(
                    self.refuse(span, format!("`{name}` holds an instance of {class}, which cannot be a C constant")),
                );
            }
        };
        // C has such a name at run time, so arithmetic on it is not exact, and it is assigned as a word.
        let is_open_number = is_open && value.sort == Sort::Literal;
        let value = if is_open_number { Value { inferred: self.c.word, sort: Sort::Typed, ..value } } else { value };
        Some(self.spelt(value, name))
    }

    pub(super) fn assignment(&mut self, target: NodeId, source: NodeId, want: Want, span: Span) -> Value {
        let value = self.value(source);
        self.assign(target, value, want, span)
    }

    pub(super) fn assign(&mut self, target: NodeId, value: Value, want: Want, span: Span) -> Value {
        let (name, at) = (self.name_of(target), self.ast[target].span);
        let place = match self.lookup(name) {
            Some(Binding::Variable(variable)) => {
                self.note_assignment(variable, &value);
                self.variable_place(variable, at)
            }
            Some(Binding::Global(global) | Binding::Folded(global, _)) => self.global_place(global, at),
            Some(Binding::Referenced(variable)) => self.referenced_place(variable, at),
            Some(Binding::Implicit) => return value,
            Some(Binding::Block(..) | Binding::Nil) => {
                return self.refuse(at, format!("`{name}` stands for a block here, so it cannot be assigned"));
            }
            None if let Some((whole, slot)) = self.own_member(name, at) => {
                return self.write_member(whole, slot, value, want, span);
            }
            None if let Some(&global) = self.variables.get(name) => self.global_place(global, at),
            None if self.is_implicit_name(name) => return value,
            None if self.unit.constants.contains_key(name) => {
                self.error_with_help(
                    at,
                    format!("`{name}` is a constant in C, so it cannot be assigned"),
                    "make it an instance variable",
                );
                return value;
            }
            None => return self.undefined(name, at),
        };
        let is_constant = self.qualifiers(&place).constant;
        if is_constant || self.program.types.element(place.ty).is_some() {
            return self.refuse(
                at,
                format!("`{name}` is {}, so it cannot be assigned", if is_constant { "`const`" } else { "an array" }),
            );
        }
        let store = Expr::assign(place.clone(), self.convert(value, place.ty), span);
        if want == Want::Effect { self.typed(store) } else { self.typed(place).after(vec![store]) }
    }
}
