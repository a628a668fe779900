//! Simplifies comparisons, and the choices that depend on them.

use super::Simplifier;
use super::facts::Facts;
use crate::hir::{Binary, Condition, Op, Type, Unary, ValueId};

impl Simplifier<'_, '_> {
    /// The comparison that holds just when this one does not.
    pub(super) fn opposite(&self, value: ValueId) -> Option<Op> {
        let &Op::Compare(condition, left, right) = self.function.op(value) else { return None };
        match condition {
            Condition::Equal => Some(Op::Compare(Condition::NotEqual, left, right)),
            Condition::NotEqual => Some(Op::Compare(Condition::Equal, left, right)),
            _ if self.function.ty(left).is_float() => None,
            Condition::Less { signed } => Some(Op::Compare(Condition::LessOrEqual { signed }, right, left)),
            Condition::LessOrEqual { signed } => Some(Op::Compare(Condition::Less { signed }, right, left)),
            _ => None,
        }
    }

    /// The `I32` of which an `I64` is the signed extension, which keeps both orders.
    fn narrow(&self, value: ValueId) -> Option<ValueId> {
        let &Op::Unary(Unary::Extend { bits: 32, signed }, narrow) = self.function.op(value) else { return None };
        (self.function.ty(narrow) == Type::I32 && (signed || self.facts(narrow).is_natural())).then_some(narrow)
    }

    pub(super) fn simplify_comparison(
        &mut self,
        condition: Condition,
        left: ValueId,
        right: ValueId,
    ) -> Option<ValueId> {
        let ty = self.function.ty(left);
        if ty.is_float() {
            return None;
        }
        let is_equality = matches!(condition, Condition::Equal | Condition::NotEqual);
        let constant = self.function.as_constant(right);
        let compare = |this: &mut Self, left, right| Some(this.make(Op::Compare(condition, left, right), Type::I32));
        if let Some(truth) = self.known.decide(self.function, condition, left, right) {
            return Some(self.constant(truth.into(), Type::I32));
        }
        if is_equality && constant.is_none() && self.function.as_constant(left).is_some() {
            return compare(self, right, left);
        }
        if (is_equality || matches!(condition, Condition::Less { .. } | Condition::LessOrEqual { .. }))
            && let Some((left, right)) = self.narrow(left).zip(self.narrow(right))
        {
            return compare(self, left, right);
        }
        if is_equality && constant.is_none() {
            // The last test of an inclusive loop. As an ordering, it still says something once the first has moved.
            let ways = [(left, right, true), (right, left, true), (left, right, false), (right, left, false)];
            let (low, high, signed) = ways.into_iter().find(|&(low, high, signed)| {
                self.known.orderings(low, high).implies(Condition::LessOrEqual { signed })
            })?;
            let op = match condition {
                Condition::Equal => Op::Compare(Condition::LessOrEqual { signed }, high, low),
                _ => Op::Compare(Condition::Less { signed }, low, high),
            };
            return Some(self.make(op, Type::I32));
        }
        let constant = constant.filter(|_| is_equality)?;
        if ty == Type::I32 && self.facts(left).is_boolean() {
            let is_itself = (condition == Condition::Equal) == (constant == 1);
            return if is_itself { Some(left) } else { self.with_constant(Binary::Xor, left, 1) };
        }
        match *self.function.op(left) {
            Op::Binary(Binary::Subtract | Binary::Xor, a, b) if constant == 0 => compare(self, a, b),
            Op::Binary(Binary::Remainder { signed: true }, dividend, divisor) if constant == 0 => {
                let divisor =
                    self.function.as_constant(divisor).filter(|&divisor| divisor > 0 && divisor.count_ones() == 1)?;
                let low = self.with_constant(Binary::And, dividend, divisor - 1)?;
                compare(self, low, right)
            }
            Op::Unary(Unary::Extend { .. }, _) if Facts::any(Type::I32).admits(constant) => {
                let (narrow, constant) = (self.narrow(left)?, self.constant(constant, Type::I32));
                compare(self, narrow, constant)
            }
            _ => None,
        }
    }

    /// A simpler condition for a branch or a choice, and whether it is the opposite.
    pub(super) fn plain_condition(&self, condition: ValueId) -> (ValueId, bool) {
        match self.parts(condition) {
            Some((Binary::Xor, value, 1)) if self.facts(value).is_boolean() => (value, true),
            _ => (condition, false),
        }
    }

    pub(super) fn truth(&self, condition: ValueId) -> Option<bool> {
        match (self.facts(condition), self.function.op(condition)) {
            (facts, _) if !facts.admits(0) => Some(true),
            (facts, _) if facts.constant() == Some(0) => Some(false),
            // One that was made just now has been tried.
            _ if self.body.last() == Some(&condition) => None,
            (_, &Op::Compare(condition, left, right)) if !self.function.ty(left).is_float() => {
                self.known.decide(self.function, condition, left, right)
            }
            _ => None,
        }
    }

    pub(super) fn simplify_select(
        &mut self,
        condition: ValueId,
        then: ValueId,
        otherwise: ValueId,
        ty: Type,
    ) -> Option<ValueId> {
        if let Some(truth) = self.truth(condition).or((then == otherwise).then_some(true)) {
            return Some(if truth { then } else { otherwise });
        }
        if let (plain, true) = self.plain_condition(condition) {
            return Some(self.make(Op::Select(plain, otherwise, then), ty));
        }
        if ty.is_float() || !self.facts(condition).is_boolean() {
            return None;
        }
        let as_number = |this: &mut Self, is_opposite| {
            let truth = if is_opposite { this.with_constant(Binary::Xor, condition, 1)? } else { condition };
            Some(this.make(Op::Unary(Unary::Extend { bits: 32, signed: false }, truth), ty))
        };
        let is_boolean = |value| ty == Type::I32 && self.facts(value).is_boolean();
        let (operation, operand, is_opposite) = match [then, otherwise].map(|value| self.function.as_constant(value)) {
            [Some(1), Some(0)] => return as_number(self, false),
            [Some(0), Some(1)] => return as_number(self, true),
            [_, Some(0)] if is_boolean(then) => (Binary::And, then, false),
            [Some(1), _] if is_boolean(otherwise) => (Binary::Or, otherwise, false),
            _ if self.parts(then) == Some((Binary::Add, otherwise, 1)) => (Binary::Add, otherwise, false),
            _ if self.parts(otherwise) == Some((Binary::Add, then, 1)) => (Binary::Add, then, true),
            _ => return None,
        };
        let number = as_number(self, is_opposite)?;
        Some(self.make(Op::Binary(operation, operand, number), ty))
    }
}
