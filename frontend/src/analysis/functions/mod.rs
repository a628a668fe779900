//! Functions: signatures at once, bodies when they are first needed.

pub(super) mod calls;
mod closures;
pub(super) mod templates;

use super::errors::Origin;
use super::names::frame::{FrameKind, after};
use super::prelude::*;
use crate::syntax::comment_above;
use smelt_tast::{Inlining, Linkage};
use std::collections::VecDeque;
use std::rc::Rc;

#[derive(Clone, Copy)]
pub(super) struct Parameter {
    pub name: Binder,
    pub ty: Option<NodeId>,
}

/// A function, method or closure as it is written.
#[derive(Clone)]
pub(super) struct Header {
    pub name: Name,
    pub span: Span,
    pub flags: Flags,
    pub parameters: Vec<Parameter>,
    pub variadic: bool,
    pub result: Option<NodeId>,
    pub body: Option<NodeId>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Receiver {
    None,
    Instance(TypeId),
    /// The class side of this type. `self` is a constant, so it is no parameter.
    Class(TypeId),
}

#[derive(Clone)]
pub(super) struct Definition {
    pub header: Rc<Header>,
    pub env: Env,
    pub receiver: Receiver,
    pub origin: Option<Rc<Origin>>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum State {
    #[default]
    Waiting,
    Running,
    Done,
    Failed,
}

#[derive(Default)]
pub(super) struct FunctionInfo {
    /// `None` if the compiler made it.
    pub definition: Option<Definition>,
    pub state: State,
    pub flags: Flags,
    /// The parameters that take any integer as an index.
    pub indices: Vec<usize>,
    /// The parameters that later types depend on.
    pub dependencies: Vec<usize>,
    /// It is a closure literal, so its name is not its own.
    pub is_literal: bool,
    pub queued: bool,
    pub closure: Option<ObjectId>,
}

impl FunctionInfo {
    /// Of a function that comes with its body.
    pub fn done() -> FunctionInfo {
        FunctionInfo { state: State::Done, ..Default::default() }
    }
}

id!(DormantId);

#[derive(Default)]
pub(super) struct Functions {
    pub dormant: Table<DormantId, (Rc<Header>, Env, Option<FunctionId>)>,
    pub info: Table<FunctionId, FunctionInfo>,
    pending: VecDeque<FunctionId>,
    /// What `makeMacro` and its kin have said of closures.
    pub closure_flags: FxHashMap<ObjectId, Flags>,
    /// How many calls are being folded. Such a call gives up if it needs a body that is under analysis.
    pub folding: usize,
    pub fold_met_cycle: bool,
    pub exports: FxHashMap<Name, Span>,
}

impl Compiler {
    pub(super) fn add_function(&mut self, function: Function, info: FunctionInfo) -> FunctionId {
        self.functions.info.push(info);
        self.program.functions.push(function)
    }

    /// Adds a function whose body the compiler writes.
    pub(super) fn generate(
        &mut self,
        function: Function,
        body: impl FnOnce(&mut Self) -> Outcome<Expr>,
    ) -> Outcome<FunctionId> {
        let (body, frame) = self.in_frame(FrameKind::Function, function, |this| {
            let body = body(this)?;
            this.finish_body(body)
        })?;
        Ok(self.add_function(Function { body: Some(body), ..frame.function }, FunctionInfo::done()))
    }

    pub(super) fn parameter_values(&self, span: Span) -> Vec<Expr> {
        let function = &self.frames.top().function;
        function.parameters.iter().map(|&local| Expr::local(local, function.locals[local].ty, span)).collect()
    }

    /// Resolves a signature. `model` gives the types that the header leaves out.
    pub(super) fn declare_function(
        &mut self,
        header: Rc<Header>,
        env: Env,
        receiver: Receiver,
        model: Option<&Signature>,
    ) -> Outcome<FunctionId> {
        let flags = header.flags;
        let is_macro = flags.any(Flags::MACRO);
        let untyped = if is_macro { self.standard_type("ASTNode")? } else { TypeId::ANY };
        let mut function = Function::new(header.name.clone(), untyped, header.span);
        let mut info = FunctionInfo { flags, ..Default::default() };
        if is_macro {
            function.add_parameter("context", self.standard_type("MacroContext")?);
        }
        match receiver {
            Receiver::None => {}
            _ if is_macro => drop(function.add_parameter("self", untyped)),
            Receiver::Class(ty) => function.owner = Some(self.metatype(ty)),
            Receiver::Instance(ty) => {
                function.owner = Some(ty);
                function.add_parameter("self", self.receiver_type(ty));
            }
        }
        let (size, index) = (self.program.target.size_type(), self.classes.index);
        for (position, parameter) in header.parameters.iter().enumerate() {
            let modelled = model.map_or(untyped, |model| model.parameters[position]);
            let is_rest = header.variadic && !flags.any(Flags::EXTERN_C) && position + 1 == header.parameters.len();
            let (ty, qualifiers) = match parameter.ty {
                Some(ty) => self.signature_type(ty, &header.parameters[..position], env, &mut info)?,
                None if is_rest => (self.standard_type("Array")?, Qualifiers::default()),
                None => (modelled, Qualifiers::default()),
            };
            if is_rest && ty != self.standard_type("Array")? {
                return self.fail(parameter.name.span, "the parameter before `...` must be an `Array`");
            }
            info.indices.extend((ty == index).then_some(function.parameters.len()));
            let local = function.add_parameter(self.name(parameter.name.symbol), if ty == index { size } else { ty });
            if header.body.is_some() && self.referent(ty).is_none() {
                function.locals[local].qualifiers = qualifiers;
            }
        }
        function.result = match header.result {
            Some(ty) if matches!(receiver, Receiver::Instance(_)) && self.is_type_of_self(ty) => {
                function.owner.unwrap_or(untyped)
            }
            Some(ty) => self.signature_type(ty, &header.parameters, env, &mut info)?.0,
            None => model.map_or(untyped, |model| model.result),
        };
        if header.variadic && info.dependencies.contains(&(header.parameters.len() - 1)) {
            return self.fail(header.span, "a type cannot depend on the parameter before `...`");
        }
        function.variadic = header.variadic;
        function.inlining = match flags {
            _ if flags.any(Flags::NEVER_INLINE) => Inlining::Never,
            _ if flags.any(Flags::INLINE | Flags::ALWAYS_INLINE) => Inlining::Always,
            _ => Inlining::IfWorthIt,
        };
        if flags.any(Flags::EXTERN_C) {
            function.linkage = self.c_linkage(&function, header.body.is_some(), env)?;
            if header.body.is_none() {
                info.state = State::Done;
            }
        }
        let origin = self.errors.origin.clone();
        info.definition = Some(Definition { header, env, receiver, origin });
        Ok(self.add_function(function, info))
    }

    /// Structs and fixed arrays are receivers by reference.
    pub(super) fn receiver_type(&mut self, ty: TypeId) -> TypeId {
        if self.program.types.is_aggregate(ty) { self.program.types.intern(TypeKind::Ref(ty)) } else { ty }
    }

    /// `self class`, or `self __type__`.
    fn is_type_of_self(&self, node: NodeId) -> bool {
        let NodeKind::Send { receiver, selector, .. } = self.ast[node].kind else { return false };
        self.is_identifier(receiver, "self")
            && self.ast.symbol(selector).is_some_and(|selector| ["class", "__type__"].contains(&&*self.name(selector)))
    }

    /// A type that names an earlier parameter is `AnyValue` here, and exact in each of the function's instances.
    fn signature_type(
        &mut self,
        ty: NodeId,
        earlier: &[Parameter],
        env: Env,
        info: &mut FunctionInfo,
    ) -> Outcome<(TypeId, Qualifiers)> {
        let (mut pending, mut dependent) = (vec![ty], false);
        while let Some(node) = pending.pop().filter(|_| !earlier.is_empty()) {
            match self.ast[node].kind {
                NodeKind::Identifier(symbol) => {
                    let scopes = self.ast[node].scopes;
                    let named =
                        |parameter: &Parameter| parameter.name.symbol == symbol && parameter.name.scopes == scopes;
                    if let Some(position) = earlier.iter().position(named) {
                        dependent = true;
                        info.dependencies
                            .extend(Some(position).filter(|position| !info.dependencies.contains(position)));
                    }
                }
                _ => pending.extend(self.ast.children(node)),
            }
        }
        if dependent { Ok((TypeId::ANY, Qualifiers::default())) } else { self.analyze_variable_type(ty, env) }
    }

    /// The first type in a function's signature that C cannot pass or answer.
    pub(super) fn foreign_to_c(&self, function: &Function) -> Option<TypeId> {
        let (Signature { parameters, result, .. }, types) = (function.signature(), &self.program.types);
        let is_foreign = |&ty: &TypeId| {
            types.holds_managed(ty) || matches!(types[ty].kind, TypeKind::Ref(_) | TypeKind::Array { .. })
        };
        parameters.into_iter().chain([result]).find(is_foreign)
    }

    fn c_linkage(&mut self, function: &Function, has_body: bool, env: Env) -> Outcome<Linkage> {
        if function.variadic && has_body {
            return self.fail(function.span, "only an imported C function can take `...`");
        }
        if let Some(ty) = self.foreign_to_c(function) {
            let message = format!("C cannot pass or answer a `{}`", self.type_name(ty));
            let help = "give every parameter and the result a number, pointer, enum or struct type, or `Void`";
            return self.fail_with_help(function.span, message, help);
        }
        if self.is_library(env) && function.name.starts_with("smelt_") {
            return Ok(Linkage::Runtime);
        }
        self.claim_c_name(&function.name, has_body, function.span)
    }

    pub(super) fn claim_c_name(&mut self, name: &Name, exported: bool, span: Span) -> Outcome<Linkage> {
        if !smelt_tast::passes::rename::is_linkable(name) {
            return self.fail(span, format!("C cannot have a function or variable named `{name}`"));
        }
        if exported && let Some(earlier) = self.functions.exports.insert(name.clone(), span) {
            let error =
                Diagnostic::error(span, format!("`{name}` is exported twice")).note(earlier, "the first export");
            return Err(self.report(error));
        }
        Ok(if exported { Linkage::Export } else { Linkage::Import })
    }

    /// Has a function checked, whether or not it runs, if it is the user's.
    pub(super) fn check_later(&mut self, function: FunctionId) -> Outcome<()> {
        let info = &mut self.functions.info[function];
        if info.flags.any(Flags::EAGER) {
            return self.analyze_function(function);
        }
        let is_users = info.definition.as_ref().is_some_and(|it| !self.environments.table[it.env].is_library);
        if is_users && info.dependencies.is_empty() && !std::mem::replace(&mut info.queued, true) {
            self.functions.pending.push_back(function);
        }
        Ok(())
    }

    /// Has generic library code checked too, for the types with which the user's code at `span` calls it.
    pub(super) fn check_instance(&mut self, function: FunctionId, span: Span) -> Outcome<()> {
        let info = &self.functions.info[function];
        let Some(definition) = info.definition.as_ref().filter(|_| info.state == State::Waiting) else { return Ok(()) };
        let environment = &self.environments.table[definition.env];
        if !environment.generic || !environment.is_library {
            return Ok(());
        }
        if self.errors.is_quiet() {
            return self.analyze_function(function);
        }
        let outer = self.errors.origin.clone();
        if !info.queued && (outer.is_some() || !self.program.sources.is_library(span)) {
            let what = format!("the library's `{}`", definition.header.name).into();
            let depth = outer.as_ref().map_or(1, |outer| outer.depth + 1);
            let info = &mut self.functions.info[function];
            info.queued = true;
            if let Some(definition) = &mut info.definition {
                definition.origin = Some(Rc::new(Origin { span, what, outer, depth }));
            }
            self.functions.pending.push_back(function);
        }
        Ok(())
    }

    pub(super) fn analyze_pending(&mut self) -> Outcome<()> {
        while let Some(function) = self.functions.pending.pop_front() {
            if self.functions.info[function].state == State::Waiting {
                match self.analyze_function(function) {
                    Err(Stop::Reported) if !self.errors.is_hopeless() => {}
                    other => other?,
                }
            }
        }
        self.check_loans()
    }

    pub(super) fn analyze_function(&mut self, id: FunctionId) -> Outcome<()> {
        match self.functions.info[id].state {
            State::Done => Ok(()),
            State::Failed => Err(Stop::Reported),
            State::Waiting => self.analyze_body(id, FrameKind::Function).map(drop),
            State::Running if self.functions.folding > 0 => {
                self.functions.fold_met_cycle = true;
                Err(Stop::Reported)
            }
            State::Running => {
                let Function { name, span, .. } = &self.program.functions[id];
                self.fail(*span, format!("`{name}` must run at compile time before its own body can be analysed"))
            }
        }
    }

    /// Answers the locals that it captures from the frame below.
    pub(super) fn analyze_body(&mut self, id: FunctionId, kind: FrameKind) -> Outcome<Vec<LocalId>> {
        let definition = self.functions.info[id].definition.clone().expect("a waiting function has a definition");
        self.functions.info[id].state = State::Running;
        let mut function = self.program.functions[id].clone();
        let file = &self.program.sources.files[function.span.file];
        if kind == FrameKind::Function && !file.is_library {
            function.comment = comment_above(&file.text, function.span.start).map(Name::from);
        }
        let analyzed = self.with_origin(definition.origin.clone(), |this| {
            this.in_frame(kind, function, |this| this.recording(id, |this| this.analyze_definition(id, &definition)))
        });
        // Nobody was told of a quiet failure, so a later use must meet it again.
        let failure =
            if self.errors.is_quiet() || self.functions.fold_met_cycle { State::Waiting } else { State::Failed };
        self.functions.info[id].state = if analyzed.is_ok() { State::Done } else { failure };
        let (body, frame) = analyzed?;
        self.program.functions[id] = Function { body: Some(body), ..frame.function };
        self.guard_method(id)?;
        Ok(frame.captured)
    }

    fn analyze_definition(&mut self, id: FunctionId, definition: &Definition) -> Outcome<Expr> {
        let Definition { header, receiver, .. } = definition;
        if header.flags.any(Flags::TEMPLATE) {
            return self.template_body(id);
        }
        let mut env = definition.env;
        let Function { parameters, result, span, owner, .. } = &self.frames.top().function;
        let (parameters, result, span, owner) = (parameters.clone(), *result, *span, *owner);
        let (implicit, written) = parameters.split_at(parameters.len() - header.parameters.len());
        if owner.is_some() {
            env = self.environments.inside(env);
            self.environments.table[env].fields_of = owner;
        }
        env = self.environments.inside(env);
        self.environments.table[env].erased |= !self.functions.info[id].dependencies.is_empty();
        if header.flags.any(Flags::MACRO) {
            self.provide(env, "__macroContext__", self.local_binding(implicit[0]));
        }
        if let Some(&last) = implicit.last().filter(|_| *receiver != Receiver::None) {
            self.provide(env, "self", self.local_binding(last));
        }
        for value in self.parameter_values(span) {
            self.require_complete(value.ty, span)?;
        }
        self.require_complete(result, span)?;
        let mut steps = Vec::new();
        for (parameter, &local) in std::iter::zip(&header.parameters, written) {
            let local = self.store_as_declared(local, &mut steps);
            self.bind(env, parameter.name, self.local_binding(local))?;
        }
        let body = match header.body {
            Some(body) => self.analyze_body_node(body, env, result)?,
            None => {
                let message = format!("`{}` is abstract, and the receiver's class does not override it", header.name);
                super::expression::coercion::failure(Check::Other, message, Span::NONE)
            }
        };
        let body = self.guard_captured_refs(after(steps, body));
        self.finish_body(body)
    }

    /// The caller decides where a parameter lies, so one that is `aligned:` or `volatile` moves to a variable that is.
    fn store_as_declared(&mut self, parameter: LocalId, steps: &mut Vec<Expr>) -> LocalId {
        let Function { locals, span, .. } = &mut self.frames.top_mut().function;
        if locals[parameter].qualifiers == Qualifiers::default() {
            return parameter;
        }
        let variable = locals.push(locals[parameter].clone());
        locals[parameter].qualifiers = Qualifiers::default();
        steps.push(Expr::declare(variable, Expr::local(parameter, locals[parameter].ty, *span)));
        variable
    }

    /// Completes the body of the top frame.
    pub(super) fn finish_body(&mut self, body: Expr) -> Outcome<Expr> {
        let body = self.hoist_loose_variables(body);
        self.refuse_strays(&body)?;
        Ok(self.guard_lent_refs(body))
    }

    /// Whether a function's body starts with this pragma.
    pub(super) fn has_pragma(&self, function: FunctionId, selector: Symbol) -> bool {
        let body = self.functions.info[function].definition.as_ref().and_then(|definition| definition.header.body);
        let body = body.map(|body| match self.ast[body].kind {
            NodeKind::Scope(inner) => self.ast[inner].kind,
            other => other,
        });
        let Some(NodeKind::Sequence { pragmas, .. }) = body else { return false };
        self.ast.list(pragmas).iter().any(|&pragma| {
            matches!(self.ast[pragma].kind, NodeKind::Pragma { selector: it, .. } if self.ast.symbol(it) == Some(selector))
        })
    }
}
