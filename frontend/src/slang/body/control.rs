//! Conditionals, tests for nil and `caseOf:`.
//!
//! Invariant: an arm that a constant condition rules out is never read, since it may name what does not exist.

use super::values::{Sort, Value};
use super::{Translator, Want};
use crate::Diagnostic;
use crate::syntax::{Form, NodeId};
use rustc_hash::FxHashSet;
use smelt_tast::{Case, Constant, Expr, ExprKind, Primitive, Span, TypeId};

/// Whether a condition is sure to hold, or sure not to, whatever else it does.
fn outcome(condition: &Expr) -> Option<bool> {
    match &condition.kind {
        ExprKind::Constant(Constant::Integer(truth)) => Some(*truth != 0),
        ExprKind::Block(parts) => outcome(parts.last()?),
        _ => None,
    }
}

impl Translator<'_> {
    pub(super) fn control(
        &mut self,
        receiver: NodeId,
        selector: &str,
        arguments: &[NodeId],
        want: Want,
        span: Span,
    ) -> Option<Value> {
        let (first, second) = (arguments.first().copied(), arguments.get(1).copied());
        Some(match selector {
            "ifTrue:" | "ifTrue:ifFalse:" => self.conditional(receiver, [first, second], want, span),
            "ifFalse:" | "ifFalse:ifTrue:" => self.conditional(receiver, [second, first], want, span),
            "ifNotNil:" | "ifNotNil:ifNil:" => self.nil_conditional(receiver, [first, second], want, span),
            "ifNil:" | "ifNil:ifNotNil:" => self.nil_conditional(receiver, [second, first], want, span),
            "and:" | "or:" => self.logical(receiver, arguments[0], selector == "or:", want, span),
            "isNil" | "notNil" if self.as_block(receiver).is_some() => self.boolean(selector == "notNil", span),
            "caseOf:" | "caseOf:otherwise:" => self.case_of(receiver, arguments[0], second, want, span),
            _ => return self.repetition(receiver, selector, arguments, span),
        })
    }

    pub(super) fn condition(&mut self, node: NodeId) -> Expr {
        let value = self.arm(node, Want::Value);
        match value.ty() {
            TypeId::VOID | TypeId::NEVER => {
                if value.ty() == TypeId::VOID {
                    self.error(self.ast[node].span, "this has no value, so it cannot be a condition");
                }
                let span = value.span();
                Expr::block(vec![value.expr, Expr::boolean(false, span)], span)
            }
            _ => self.truth(value),
        }
    }

    pub(super) fn negation(&self, condition: Expr) -> Value {
        let span = condition.span;
        match condition.as_constant() {
            Some(truth) => self.boolean(*truth == Constant::boolean(false), span),
            None => self.typed(Expr::primitive(Primitive::Not, vec![condition], TypeId::BOOLEAN, span)),
        }
    }

    pub(super) fn optional_arm(&mut self, arm: Option<NodeId>, want: Want, span: Span) -> Value {
        match (arm, want) {
            (Some(arm), _) => self.arm(arm, want),
            (None, Want::Value) => self.nil(span),
            (None, Want::Effect) => self.nothing(span),
        }
    }

    /// A form with these arms. For its effect alone it has no value, whatever they have.
    pub(super) fn choose(
        &mut self,
        mut arms: Vec<Value>,
        want: Want,
        span: Span,
        form: impl FnOnce(Vec<Expr>) -> ExprKind,
    ) -> Value {
        let is_void = |arm: &Value| arm.ty() == TypeId::VOID;
        let is_idle =
            |arm: &Value| is_void(arm) || arm.ty() == TypeId::NEVER || arm.sort == Sort::Vague && arm.known.is_some();
        let mut whole = match want == Want::Value && !(arms.iter().any(is_void) && arms.iter().all(is_idle)) {
            true => self.unite(&mut arms, span),
            false if arms.iter().all(|arm| arm.ty() == TypeId::NEVER) => {
                self.typed(Expr { ty: TypeId::NEVER, ..Expr::void(span) })
            }
            false => self.nothing(span),
        };
        whole.expr.kind = form(arms.into_iter().map(|arm| arm.expr).collect());
        whole
    }

    /// `arm` is given whether the condition holds.
    pub(super) fn branch(
        &mut self,
        condition: Expr,
        want: Want,
        span: Span,
        mut arm: impl FnMut(&mut Self, bool) -> Value,
    ) -> Value {
        if let Some(truth) = outcome(&condition) {
            return arm(self, truth).after(vec![condition]);
        }
        let arms = vec![arm(self, true), arm(self, false)];
        self.choose(arms, want, span, |mut arms| {
            let (then, otherwise) = (Box::new(arms[0].take()), Box::new(arms[1].take()));
            ExprKind::If { condition: Box::new(condition), then, otherwise }
        })
    }

    /// Like `branch`, for arms that must be read in the order of their text, since a local's first assignment counts.
    fn branch_in_order(
        &mut self,
        condition: Expr,
        arms: [Option<NodeId>; 2],
        want: Want,
        span: Span,
        mut arm: impl FnMut(&mut Self, bool) -> Value,
    ) -> Value {
        let start = |arm: Option<NodeId>| arm.map(|arm| self.ast[arm].span.start);
        let is_reversed = outcome(&condition).is_none() && arms[1].is_some() && start(arms[1]) < start(arms[0]);
        let mut otherwise = is_reversed.then(|| arm(self, false));
        self.branch(condition, want, span, |this, holds| {
            otherwise.take_if(|_| !holds).unwrap_or_else(|| arm(this, holds))
        })
    }

    fn conditional(&mut self, receiver: NodeId, arms: [Option<NodeId>; 2], want: Want, span: Span) -> Value {
        let value = self.value(receiver);
        let condition = self.truth(value);
        self.branch_in_order(condition, arms, want, span, |this, holds| {
            this.optional_arm(arms[usize::from(!holds)], want, span)
        })
    }

    /// The arms are for a value that is not nil, and for nil.
    fn nil_conditional(&mut self, receiver: NodeId, arms: [Option<NodeId>; 2], want: Want, span: Span) -> Value {
        if self.as_block(receiver).is_some() {
            return self.optional_arm(arms[0], want, span);
        }
        let mut value = self.value(receiver);
        let binder =
            arms[0].and_then(|arm| self.as_block(arm)).filter(|&block| !self.block_parameters(block).is_empty());
        let is_read_again = binder.is_some() || arms[0].is_none() && want == Want::Value;
        let before = if is_read_again { self.once([&mut value]) } else { Vec::new() };
        let again = if is_read_again { value.clone() } else { self.nothing(span) };
        let condition = self.truth(value);
        let whole = self.branch_in_order(condition, arms, want, span, |this, holds| match (holds, binder) {
            (true, Some(block)) => this.evaluate_block(block, vec![again.clone()], want),
            (true, None) if arms[0].is_none() => again.clone(),
            _ => this.optional_arm(arms[usize::from(!holds)], want, span),
        });
        whole.after(before)
    }

    /// `decider` is the value of the receiver that settles it.
    fn logical(&mut self, receiver: NodeId, argument: NodeId, decider: bool, want: Want, span: Span) -> Value {
        let value = self.value(receiver);
        let first = self.truth(value);
        if outcome(&first) == Some(decider) {
            return self.boolean(decider, span).after(vec![first]);
        }
        if want == Want::Effect {
            return self.branch(first, want, span, |this, holds| {
                this.optional_arm((holds != decider).then_some(argument), want, span)
            });
        }
        let second = self.condition(argument);
        let whole = match (outcome(&first), second.as_constant()) {
            (Some(_), Some(_)) => self.boolean(outcome(&second) == Some(true), span).after(vec![first]),
            (Some(_), None) => self.typed(second).after(vec![first]),
            (None, Some(_)) if outcome(&second) == Some(decider) => self.boolean(decider, span).after(vec![first]),
            (None, _) if decider => {
                self.typed(Expr::choose(first, Expr::boolean(true, span), second, TypeId::BOOLEAN, span))
            }
            (None, _) => self.typed(Expr::choose(first, second, Expr::boolean(false, span), TypeId::BOOLEAN, span)),
        };
        Value { sort: if whole.known.is_some() { Sort::Literal } else { Sort::Typed }, ..whole }
    }

    /// The label and the body of each case.
    fn cases(&mut self, list: NodeId) -> Option<Vec<(NodeId, NodeId)>> {
        let case = |&node: &NodeId| match self.ast.form(node) {
            Form::Send { receiver, message } if self.selector(message) == "->" => {
                Some((receiver, message.arguments[0]))
            }
            _ => None,
        };
        let cases = match self.ast.form(list) {
            Form::Array(elements) => elements.iter().map(case).collect(),
            _ => None,
        };
        if cases.is_none() {
            self.error(self.ast[list].span, "`caseOf:` takes its cases in braces, each as `[label] -> [value]`");
        }
        cases
    }

    fn case_of(&mut self, receiver: NodeId, list: NodeId, otherwise: Option<NodeId>, want: Want, span: Span) -> Value {
        let value = self.arm_value(receiver);
        let mut value = self.numeric(value);
        let Some(cases) = self.cases(list) else { return self.refused(span) };
        let labels: Vec<Value> = cases.iter().map(|&(label, _)| self.arm_value(label)).collect();
        let default = |this: &mut Self| match otherwise {
            Some(otherwise) => this.arm(otherwise, want),
            None => this.failure("Case not found and no otherwise clause", span),
        };
        if labels.iter().any(|label| label.known.is_none()) || self.is_float(value.ty()) {
            let before = self.fix(&mut value, "").into_iter().collect();
            let mut arms: Vec<Value> = cases.iter().map(|&(_, body)| self.arm(body, want)).collect();
            let mut whole = default(self);
            for label in labels.into_iter().rev() {
                let test = self.compare(Primitive::Equal, value.clone(), label, span);
                let (condition, mut pair) = (self.truth(test), [Some(whole), arms.pop()]);
                whole = self.branch(condition, want, span, |_, holds| {
                    pair[usize::from(holds)].take().expect("each arm is asked for once")
                });
            }
            return whole.after(before);
        }
        let ty = self.switch_type(value.ty(), &labels);
        let key_of = |this: &Self, value: &Value| this.wrapped(ty, value.known?);
        if let Some(key) = key_of(self, &value) {
            return match labels.iter().position(|label| key_of(self, label) == Some(key)) {
                Some(index) => self.arm(cases[index].1, want),
                None => default(self),
            };
        }
        let selector = self.cast(value, ty).expr;
        let (mut keys, mut arms, mut seen) = (Vec::new(), Vec::new(), FxHashSet::default());
        for (label, &(_, body)) in labels.iter().zip(&cases) {
            let key = key_of(self, label).unwrap_or_default();
            if !seen.insert(key) {
                self.diagnostics.push(Diagnostic::warning(
                    label.span(),
                    format!("an earlier case has the label {key}, so this one never runs"),
                ));
                continue;
            }
            if let Some(Constant::Named(name)) = label.expr.as_constant().filter(|_| label.known == Some(key)) {
                self.file.key_names.insert((span.file.0, span.start, key as i64), name.clone());
            }
            keys.push(key as i64);
            arms.push(self.arm(body, want));
        }
        arms.push(default(self));
        self.choose(arms, want, span, |mut arms| {
            let otherwise = Box::new(arms.pop().expect("the last arm is the default"));
            let cases = keys.into_iter().zip(arms).map(|(key, body)| Case { keys: vec![key], body }).collect();
            ExprKind::Switch { value: Box::new(selector), cases, otherwise }
        })
    }

    /// A type for the value of a `switch`, in which the labels mean what they would to `==`.
    pub(super) fn switch_type(&self, ty: TypeId, labels: &[Value]) -> TypeId {
        let own = if self.shape(ty).is_some_and(|(bits, _)| bits >= 32) { ty } else { self.c.word };
        labels
            .iter()
            .filter(|label| self.shape(label.ty()).is_some())
            .fold(own, |ty, label| self.common_type(ty, label.ty()))
    }
}
