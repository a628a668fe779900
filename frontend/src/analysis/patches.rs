//! Methods that a running program adds or replaces.
//!
//! They go into a table of the library's. Only once a program is known to add any are the selectors that it may name
//! *opened*: their sends, and the user's methods for them, then look in that table first.

use super::coercion::when;
use super::frame::{FrameKind, after};
use super::functions::{FunctionInfo, State};
use super::methods::{Method, MethodId};
use super::prelude::*;

pub(super) const ADD_METHOD: &str = "withSelector:addMethod:";

#[derive(Default)]
pub(super) struct Patches {
    /// What the user's functions may add: these selectors, or with `any_selector` one that is computed.
    selectors: FxHashSet<Symbol>,
    any_selector: bool,
    is_open: bool,
    /// `main` is running on the evaluator.
    pub is_running: bool,
    /// The functions of the user's methods that have no guard yet.
    pub unguarded: FxHashMap<FunctionId, MethodId>,
    /// For a method's function, the one that reflection answers for it. That one never looks for a replacement, so a
    /// replacement can call it.
    originals: FxHashMap<FunctionId, FunctionId>,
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
        let Patches { is_open, any_selector, selectors, .. } = &self.patches;
        let is_internal = || self.name(selector).starts_with("__") || &*self.name(selector) == "()";
        *is_open && (selectors.contains(&selector) || (*any_selector && !is_internal()))
    }

    pub(super) fn has_open_selectors(&self) -> bool {
        self.patches.is_open
    }

    pub(super) fn open_selectors(&mut self) -> Outcome<()> {
        self.patches.is_open = true;
        self.messages.forget_adapters();
        self.machine.forget_code();
        let mut functions: Vec<FunctionId> = self.patches.unguarded.keys().copied().collect();
        functions.sort();
        functions.into_iter().try_for_each(|function| self.guard_method(function))
    }

    /// The function that reflection answers for a method's.
    pub(super) fn original_of(&mut self, function: FunctionId) -> FunctionId {
        if let Some(&original) = self.patches.originals.get(&function) {
            return original;
        }
        if !self.patches.unguarded.contains_key(&function) {
            return function;
        }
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
        let original = self.add_twin(forwarder, function);
        self.patches.originals.insert(function, original);
        original
    }

    fn add_twin(&mut self, twin: Function, of: FunctionId) -> FunctionId {
        let FunctionInfo { definition, flags, .. } = &self.functions.info[of];
        let info =
            FunctionInfo { definition: definition.clone(), flags: *flags, state: State::Done, ..Default::default() };
        self.add_function(twin, info)
    }

    /// If its selector is open, moves a method's body to its original, and has it call that or its replacement.
    pub(super) fn guard_method(&mut self, function: FunctionId) -> Outcome<()> {
        let Some(&method) = self.patches.unguarded.get(&function).filter(|_| self.patches.is_open) else {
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
            let (owner, arguments) = (this.type_value(owner, Span::NONE), receiver.into_iter().chain(values.clone()));
            let replaced = this.call_patch(selector, owner.clone(), owner, arguments.collect())?;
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
        let values =
            values.into_iter().map(|it| if self.referent(it.ty).is_some() { self.dereference(it) } else { it });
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
        let mut function = Function::new(format!("look up {}", self.name(selector)), signature.result, span);
        for (position, &ty) in signature.parameters.iter().enumerate() {
            function.add_parameter(if position == 0 { "self" } else { "argument" }, ty);
        }
        self.generate(function, |this| {
            let mut values = this.parameter_values(span);
            let from = Expr::primitive(Primitive::TypeOf, vec![values[0].clone()], this.classes.type_class, span);
            let until = until.map_or(Ok(this.nil(span)), |ty| Outcome::Ok(this.type_value(ty, span)))?;
            let steps = this.call_patch(selector, from, until, values.clone())?;
            values[0] = this.assume(values[0].clone(), this.program.functions[compiled].signature().parameters[0]);
            Ok(after(steps, Expr::call(compiled, values, signature.result, span)))
        })
    }
}
