//! Methods that a running program adds or replaces, and calls that were bound before a method was replaced.
//!
//! Added methods go into a table of the library's. Only once a program is known to add any are the selectors that it may name
//! *opened*: their sends, and the user's methods for them, then look in that table first.

use super::dispatch::serving;
use super::inheritance::HOOKS;
use super::{Method, MethodId, arity};
use crate::analysis::expression::coercion::when;
use crate::analysis::functions::{FunctionInfo, State};
use crate::analysis::names::frame::{FrameKind, after};
use crate::analysis::prelude::*;
use smelt_tast::Id;

pub(in crate::analysis) const ADD_METHOD: &str = "withSelector:addMethod:";

#[derive(Default)]
pub(in crate::analysis) struct Patches {
    /// What the user's functions may add: these selectors, or with `any_selector` one that is computed.
    selectors: FxHashSet<Symbol>,
    any_selector: bool,
    /// The selectors that the user's code sends.
    pub sent: FxHashSet<Symbol>,
    is_open: bool,
    /// `main` is running on the evaluator.
    pub is_running: bool,
    /// The functions of the user's methods that have no guard yet, each with the type where its lookup starts.
    pub unguarded: FxHashMap<FunctionId, (MethodId, TypeId)>,
    /// For a method's function, the one that reflection answers for it. That one never looks for a replacement, so a
    /// replacement can call it.
    originals: FxHashMap<FunctionId, FunctionId>,
    /// The literal selectors that the first `nodes_scanned` nodes give to `ADD_METHOD`, analysed or not.
    spelled: FxHashSet<Symbol>,
    nodes_scanned: usize,
    /// For a method's function and a receiver's static type, the one through which the user's code calls it.
    doorways: FxHashMap<(FunctionId, TypeId), FunctionId>,
}

impl Patches {
    pub fn any(&self) -> bool {
        self.any_selector || !self.selectors.is_empty()
    }

    /// Notes a selector that is given to `ADD_METHOD`, or that it is not a literal.
    pub fn note(&mut self, selector: Option<Symbol>) {
        self.any_selector |= selector.is_none();
        self.selectors.extend(selector);
    }
}

impl Compiler {
    pub(super) fn is_open_selector(&self, selector: Symbol) -> bool {
        let Patches { is_open, any_selector, selectors, sent, .. } = &self.patches;
        // To open all the library's own would double a program that performs them.
        let is_mentioned = || {
            [sent, &self.methods.user_selectors, &self.constants.users_symbols].iter().any(|it| it.contains(&selector))
                || HOOKS.contains(&&*self.name(selector))
        };
        let is_internal = || self.name(selector).starts_with("__") || &*self.name(selector) == "()";
        *is_open && (selectors.contains(&selector) || (*any_selector && is_mentioned() && !is_internal()))
    }

    /// Whether any source so far adds a method by this name. Sends are analysed before it is known whether that runs.
    pub(in crate::analysis) fn may_be_replaced(&mut self, selector: Symbol) -> bool {
        let (add_method, count) = (self.intern(ADD_METHOD), self.ast.nodes.len());
        for node in (std::mem::replace(&mut self.patches.nodes_scanned, count)..count).map(NodeId::new) {
            if let NodeKind::Send { selector, arguments, .. } | NodeKind::CascadeMessage { selector, arguments } =
                self.ast[node].kind
                && self.ast.symbol(selector) == Some(add_method)
            {
                self.patches.spelled.extend(self.ast.list(arguments).first().and_then(|&it| self.ast.symbol(it)));
            }
        }
        self.patches.spelled.contains(&selector)
    }

    /// A function that can be guarded, for an accessor, a method that the library relies on, or an inherited one.
    pub(super) fn doorway(&mut self, method: MethodId, receiver: TypeId) -> Outcome<Option<FunctionId>> {
        let function = self.instance(method, receiver)?;
        let FunctionInfo { dependencies, indices, .. } = &self.functions.info[function];
        let Function { result, variadic, .. } = self.program.functions[function];
        // The getter of a struct gives a place.
        if !dependencies.is_empty() || variadic || self.program.types.is_aggregate(result) {
            return Ok(None);
        }
        if let Some(&doorway) = self.patches.doorways.get(&(function, receiver)) {
            return Ok(Some(doorway));
        }
        let info = FunctionInfo { indices: indices.clone(), ..FunctionInfo::done() };
        // With the method's owner it would pass for the method, and `Integer`'s are computed without a call.
        let doorway = self.add_function(Function { owner: None, ..self.forwarder_to(function) }, info);
        self.patches.doorways.insert((function, receiver), doorway);
        self.patches.unguarded.insert(doorway, (method, receiver));
        self.guard_method(doorway).map(|()| Some(doorway))
    }

    /// Has the calls of a method that are already bound reach the one that replaces it, if their types allow.
    pub(super) fn redirect_calls(&mut self, old: FunctionId, receiver: TypeId, new: MethodId) -> Outcome<()> {
        let state = self.functions.info[old].state;
        if !self.patches.unguarded.contains_key(&old) || !matches!(state, State::Waiting | State::Done) {
            return Ok(());
        }
        let (forwarder, selector) = (self.forwarder_to(old), self.methods.table[new].selector);
        let takes_receiver = forwarder.parameters.len() > arity(&self.name(selector));
        let redirect = |this: &mut Self| {
            let (values, result) = (this.parameter_values(Span::NONE), this.frames.top().function.result);
            let mut values: Vec<Expr> = values.into_iter().map(|value| this.through_ref(value)).collect();
            let class = this.classes.info(receiver).instance.unwrap_or(receiver);
            let receiver = if takes_receiver { values.remove(0) } else { this.type_value(class, Span::NONE) };
            let arguments = values.into_iter().map(|value| this.embed(value)).collect();
            let send = this.new_send(selector, arguments, this.environments.compilers_own(), Span::NONE);
            let answer = this.call_statically(new, receiver, &send)?;
            this.coerce(answer, result)
        };
        let Ok(redirection) = self.trial(|this| this.generate(forwarder, redirect))? else { return Ok(()) };
        let original = self.original_of(old);
        self.patches.unguarded.remove(&old);
        let redirection = self.program.functions[redirection].clone();
        self.program.functions[original] = std::mem::replace(&mut self.program.functions[old], redirection);
        self.functions.info[original].state = std::mem::replace(&mut self.functions.info[old].state, State::Done);
        if state == State::Done {
            self.machine.forget_code();
        }
        self.check_later(original)
    }

    pub(super) fn has_open_selectors(&self) -> bool {
        self.patches.is_open
    }

    pub(in crate::analysis) fn open_selectors(&mut self) -> Outcome<()> {
        self.patches.is_open = true;
        self.messages.forget_adapters();
        self.machine.forget_code();
        let mut functions: Vec<FunctionId> = self.patches.unguarded.keys().copied().collect();
        functions.sort();
        functions.into_iter().try_for_each(|function| self.guard_method(function))
    }

    /// The function that reflection answers for a method's.
    pub(in crate::analysis) fn original_of(&mut self, function: FunctionId) -> FunctionId {
        if let Some(&original) = self.patches.originals.get(&function) {
            return original;
        }
        if !self.patches.unguarded.contains_key(&function) {
            return function;
        }
        let original = self.add_twin(self.forwarder_to(function), function);
        self.patches.originals.insert(function, original);
        original
    }

    fn forwarder_to(&self, function: FunctionId) -> Function {
        let model = &self.program.functions[function];
        let mut forwarder = Function {
            variadic: model.variadic,
            owner: model.owner,
            ..Function::new(model.name.clone(), model.result, model.span)
        };
        let parameters = model.parameters.iter().map(|&local| &model.locals[local]);
        let arguments =
            parameters.map(|it| Expr::local(forwarder.add_parameter(it.name.clone(), it.ty), it.ty, model.span));
        forwarder.body = Some(Expr::call(function, arguments.collect(), model.result, Span::NONE));
        forwarder
    }

    fn add_twin(&mut self, twin: Function, of: FunctionId) -> FunctionId {
        let FunctionInfo { definition, flags, .. } = &self.functions.info[of];
        let info =
            FunctionInfo { definition: definition.clone(), flags: *flags, state: State::Done, ..Default::default() };
        self.add_function(twin, info)
    }

    /// If its selector is open, moves a method's body to its original, and has it call that or its replacement.
    pub(in crate::analysis) fn guard_method(&mut self, function: FunctionId) -> Outcome<()> {
        let Some(&(method, from)) = self.patches.unguarded.get(&function).filter(|_| self.patches.is_open) else {
            return Ok(());
        };
        let Method { selector, owner, .. } = self.methods.table[method];
        if !self.is_open_selector(selector) || self.functions.info[function].state != State::Done {
            return Ok(());
        }
        let original = self.original_of(function);
        self.patches.unguarded.remove(&function);
        let guard =
            std::mem::replace(&mut self.program.functions[original], Function::new("", TypeId::VOID, Span::NONE));
        self.program.functions[original] = self.program.functions[function].clone();
        let class = self.program.functions[function].owner.and_then(|ty| self.classes.info(ty).instance);
        let class = class.filter(|_| self.is_class_side(method));
        let (body, frame) = self.in_frame(FrameKind::Function, guard, |this| {
            let (values, result) = (this.parameter_values(Span::NONE), this.frames.top().function.result);
            let receiver = class.map(|class| this.type_value(class, Span::NONE));
            let [from, owner] = [from, owner].map(|ty| this.type_value(ty, Span::NONE));
            let arguments = receiver.into_iter().chain(values.clone()).collect();
            let replaced = this.call_patch(selector, from, owner, arguments)?;
            Ok(after(replaced, Expr::call(original, values, result, Span::NONE)))
        })?;
        self.program.functions[function] = Function { body: Some(body), ..frame.function };
        Ok(())
    }

    /// Steps that return what an added method answers, if there is one from the type `from` up to `until`.
    pub(super) fn call_patch(
        &mut self,
        selector: Symbol,
        from: Expr,
        until: Expr,
        values: Vec<Expr>,
    ) -> Outcome<Vec<Expr>> {
        let (span, result, mut steps) = (Span::NONE, self.frames.top().function.result, Vec::new());
        // A dynamic call passes no ref, and answers none.
        if values[1..]
            .iter()
            .map(|value| value.ty)
            .chain([result])
            .any(|ty| self.referent(ty).is_some() || ty == TypeId::NEVER)
        {
            return Ok(steps);
        }
        let selector = self.symbol_value(selector).map(|selector| self.exact(selector, span))?;
        let patch = self.call_library("__addedMethod", vec![selector, from, until], span)?;
        let patch = self.hold(patch, &mut steps);
        let values = values.into_iter().map(|value| self.through_ref(value));
        let arguments: Vec<NodeId> = values.collect::<Vec<_>>().into_iter().map(|value| self.embed(value)).collect();
        let answer = self.apply(patch.clone(), &arguments, self.environments.compilers_own(), span)?;
        let answer = self.coerce_argument(answer, result)?.wrap(ExprKind::Return, TypeId::NEVER);
        let is_nil = self.test_nil(patch, span);
        steps.push(when(self.negate(is_nil), answer));
        Ok(steps)
    }

    /// A function that serves a message by an added method that is no further up than `until`, and else by `compiled`.
    pub(super) fn guard_message(
        &mut self,
        selector: Symbol,
        signature: &Signature,
        until: Option<TypeId>,
        compiled: FunctionId,
    ) -> Outcome<FunctionId> {
        let span = Span::NONE;
        self.generate(serving(format!("look up {}", self.name(selector)), signature), |this| {
            let mut values = this.parameter_values(span);
            let from = Expr::primitive(Primitive::TypeOf, vec![values[0].clone()], this.classes.type_class, span);
            let until = until.map_or(this.nil(span), |ty| this.type_value(ty, span));
            let steps = this.call_patch(selector, from, until, values.clone())?;
            values[0] = this.assume(values[0].clone(), this.program.functions[compiled].signature().parameters[0]);
            Ok(after(steps, Expr::call(compiled, values, signature.result, span)))
        })
    }
}
