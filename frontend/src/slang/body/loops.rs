//! Loops.
//!
//! Invariant: a counted loop evaluates its start, its limit and its step once each, in that order.

use super::values::{Sort, Value};
use super::variables::Binding;
use super::{Translator, Want};
use crate::slang;
use crate::syntax::{Form, NodeId};
use smelt_tast::{Constant, Expr, ExprKind, Local, Loop, Primitive, Span, TypeId};

/// Where a counted loop ends.
struct Limit {
    value: Value,
    comparison: Primitive,
}

impl Translator<'_> {
    pub(super) fn repetition(
        &mut self,
        receiver: NodeId,
        selector: &str,
        arguments: &[NodeId],
        span: Span,
    ) -> Option<Value> {
        Some(match (selector, arguments) {
            ("whileTrue:" | "whileFalse:" | "whileTrue" | "whileFalse", _) => {
                let mut condition = self.condition(receiver);
                if selector.starts_with("whileFalse") {
                    condition = self.negation(condition).expr;
                }
                if condition.as_constant() == Some(&Constant::boolean(false)) {
                    return Some(self.nothing(span));
                }
                let body = self.optional_arm(arguments.first().copied(), Want::Effect, span).expr;
                self.looped(condition, body, Expr::void(span), span)
            }
            ("repeat", []) if self.as_block(receiver).is_some() => {
                let body = self.arm(receiver, Want::Effect).expr;
                self.looped(Expr::boolean(true, span), body, Expr::void(span), span)
            }
            ("timesRepeat:", &[body]) => self.times_repeat(receiver, body, span),
            ("to:do:", &[limit, body]) => self.counted(receiver, limit, None, body, span),
            ("to:by:do:", &[limit, step, body]) => self.counted(receiver, limit, Some(step), body, span),
            _ => return None,
        })
    }

    fn looped(&mut self, mut condition: Expr, body: Expr, step: Expr, span: Span) -> Value {
        let mut ty =
            if condition.as_constant() == Some(&Constant::boolean(true)) { TypeId::NEVER } else { TypeId::VOID };
        if ty == TypeId::NEVER && ["break", "goto"].iter().any(|word| self.frame().facts.verbatim_words.contains(word))
        {
            // Verbatim C may leave it, so the passes must not know that it is endless.
            (condition, ty) = (self.spelt(self.boolean(true, span), "1").expr, TypeId::VOID);
        }
        let whole = Loop { label: self.function().new_label(), condition, body, step, tests_first: true };
        self.typed(Expr::new(ExprKind::Loop(Box::new(whole)), ty, span))
    }

    fn times_repeat(&mut self, count: NodeId, body: NodeId, span: Span) -> Value {
        let count = self.value(count);
        let ty = self.c.word;
        let local = self.function().locals.push(Local { mutable: true, ..Local::new("turns", ty) });
        let start = Expr::declare(local, self.convert(count, ty));
        let left = self.typed(Expr::local(local, ty, span));
        let test = self.compare(Primitive::Greater, left.clone(), self.integer(0, span), span);
        let fewer = self.arithmetic(Primitive::Subtract, left.clone(), self.integer(1, span), span);
        let body = self.arm(body, Want::Effect).expr;
        self.looped(test.expr, body, Expr::assign(left.expr, fewer.expr, span), span).after(vec![start])
    }

    /// The limit's own value, and if it is written `n - 1`, that of `n`.
    fn limit(&mut self, node: NodeId) -> (Value, Option<Value>) {
        let span = self.ast[node].span;
        if let Form::Send { receiver, message } = self.ast.form(node)
            && self.selector(message) == "-"
            && matches!(self.ast.form(message.arguments[0]), Form::Literal(crate::syntax::Literal::Integer(1)))
        {
            let bound = self.exact_value(receiver);
            let bound = self.numeric(bound);
            let limit = self.arithmetic(Primitive::Subtract, bound.clone(), self.integer(1, span), span);
            let is_usable =
                !self.is_float(bound.ty()) && bound.known.is_none_or(|number| self.literal_type(number).is_some());
            return (self.fitting(limit), is_usable.then_some(bound));
        }
        (self.value(node), None)
    }

    /// The value of a literal or a constant that is a float, or of its negation.
    fn float_constant(&self, expr: &Expr) -> Option<f64> {
        match &expr.kind {
            ExprKind::Constant(Constant::Float(bits)) => Some(f64::from_bits(*bits)),
            ExprKind::Constant(Constant::Named(name))
                if let Some(slang::Value::Float(number)) = self.macro_value(name) =>
            {
                Some(number)
            }
            ExprKind::Primitive { primitive: Primitive::Negate, arguments }
            | ExprKind::COperator { primitive: Primitive::Negate, arguments } => {
                Some(-self.float_constant(&arguments[0])?)
            }
            _ => None,
        }
    }

    fn counted(&mut self, start: NodeId, limit: NodeId, step: Option<NodeId>, body: NodeId, span: Span) -> Value {
        let mut start = self.value(start);
        let (limit, bound) = self.limit(limit);
        let mut step = step.map_or(self.integer(1, span), |step| self.value(step));
        let Some(block) = self.as_block(body) else {
            return self.refuse(self.ast[body].span, "a counted loop takes a literal block, since C has no other");
        };
        if !self.check_arity(block, 1) {
            return self.refused(span);
        }
        if step.known == Some(0) {
            self.error(step.span(), "a loop's step cannot be 0");
        }
        let descends =
            step.known.is_some_and(|step| step < 0) || self.float_constant(&step.expr).is_some_and(|step| step < 0.0);
        let mut limit = match bound {
            _ if descends => Limit { value: limit, comparison: Primitive::GreaterOrEqual },
            // An unsigned bound of 0 then runs no turns.
            Some(bound) if !self.is_float(start.ty()) && !self.is_float(step.ty()) => {
                Limit { value: bound, comparison: Primitive::Less }
            }
            _ => Limit { value: limit, comparison: Primitive::LessOrEqual },
        };
        let mut before: Vec<Expr> = self.fix(&mut start, "").into_iter().collect();
        before.extend(self.fix(&mut limit.value, "limit"));
        before.extend(self.fix(&mut step, "step"));

        let (mut head, mut parts) = (Vec::new(), None);
        let body = self.inside_block(block, Want::Effect, |this, declarations| {
            let counter = this.block_parameters(block)[0];
            head = std::mem::take(declarations);
            parts = Some(this.count(counter, start, limit, step, &mut head, span));
        });
        let (condition, step) = parts.expect("the block has been entered");
        before.extend(head);
        self.looped(condition, body.expr, step, span).after(before)
    }

    /// Starts a counter, and answers the loop's condition and its step.
    fn count(
        &mut self,
        counter: NodeId,
        mut start: Value,
        limit: Limit,
        step: Value,
        head: &mut Vec<Expr>,
        span: Span,
    ) -> (Expr, Expr) {
        let descends = limit.comparison == Primitive::GreaterOrEqual;
        // A counter is at least a word, lest it wrap before it reaches its limit.
        if self.scalar(start.inferred).is_some() {
            let ty =
                [step.inferred, self.c.word].into_iter().fold(start.inferred, |ty, other| self.common_type(ty, other));
            let is_wider = self.shape(limit.value.ty()).zip(self.shape(ty)).is_some_and(|(limit, own)| limit.0 > own.0);
            start = Value { inferred: if is_wider { self.c.wide } else { ty }, sort: Sort::Typed, ..start };
        }
        if let Some(Binding::Variable(variable)) = self.lookup(self.name_of(counter))
            && descends
            && limit.value.known.zip(step.known).is_some_and(|(limit, step)| limit + step < 0)
        {
            self.note_assignment(variable, &start);
            self.note_comparison_with_zero(variable);
        }
        if matches!(self.lookup(self.name_of(counter)), Some(Binding::Implicit)) {
            self.error(self.ast[counter].span, "a loop's counter cannot be implicit");
        }
        let may_be_negative = descends || start.known.is_some_and(|start| start < 0);
        head.push(self.assign(counter, start, Want::Effect, span).expr);
        let read = self.read_variable(counter);
        // Compared as unsigned, a counter below 0 would seem to be above any limit.
        let is_signed_word = self.shape(read.ty()) == Some((self.word_bits(), true));
        let bound = if may_be_negative && is_signed_word && self.is_unsigned(limit.value.ty()) {
            self.cast(limit.value, read.ty())
        } else {
            limit.value
        };
        let test = self.compare(limit.comparison, read.clone(), bound, span);
        let next = match (step.known, step.expr.as_constant()) {
            (Some(number @ ..0), Some(Constant::Integer(_))) => {
                self.arithmetic(Primitive::Subtract, read.clone(), self.integer(-number, span), span)
            }
            _ => self.arithmetic(Primitive::Add, read.clone(), step, span),
        };
        let next = self.convert(next, read.ty());
        (self.truth(test), Expr::assign(read.expr, next, span))
    }
}
