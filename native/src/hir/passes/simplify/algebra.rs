//! Identities of arithmetic.
//!
//! Invariant: each rule answers the very same bits, so floats are never fused or reassociated.

use super::Simplifier;
use super::facts::{Facts, low_bits};
use crate::hir::passes::fold::{from_float, on_integers, to_float};
use crate::hir::{Binary, Op, Type, Unary, ValueId};

const LOGICAL: Binary = Binary::ShiftRight { signed: false };

pub fn commutes(operation: Binary) -> bool {
    use Binary::{Add, And, Multiply, MultiplyHigh, Or, Xor};
    matches!(operation, Add | Multiply | MultiplyHigh { .. } | And | Or | Xor)
}

fn is_shift(operation: Binary) -> bool {
    matches!(operation, Binary::ShiftLeft | Binary::ShiftRight { .. } | Binary::RotateLeft)
}

impl Simplifier<'_, '_> {
    fn binary(&mut self, operation: Binary, left: ValueId, right: ValueId) -> Option<ValueId> {
        Some(self.make(Op::Binary(operation, left, right), self.function.ty(left)))
    }

    pub(super) fn with_constant(&mut self, operation: Binary, left: ValueId, right: i64) -> Option<ValueId> {
        let right = self.constant(right, self.function.ty(left));
        self.binary(operation, left, right)
    }

    fn unary(&mut self, operation: Unary, operand: ValueId, ty: Type) -> Option<ValueId> {
        Some(self.make(Op::Unary(operation, operand), ty))
    }

    /// The parts of a value that is an operation with a constant.
    pub(super) fn parts(&self, value: ValueId) -> Option<(Binary, ValueId, i64)> {
        let &Op::Binary(operation, left, right) = self.function.op(value) else { return None };
        Some((operation, left, self.function.as_constant(right)?))
    }

    /// A value that needs less work, and agrees with this one on the bits of the mask.
    pub(super) fn for_bits(&self, mut value: ValueId, mask: u64) -> ValueId {
        let ty = self.function.ty(value);
        let mask = ty.unsigned(mask as i64);
        let is_zero = |value| mask & !self.facts(value).zeros == 0;
        for _ in 0..4 {
            value = match *self.function.op(value) {
                Op::Binary(Binary::Or | Binary::Xor, left, right) if is_zero(right) => left,
                Op::Binary(Binary::Or | Binary::Xor, left, right) if is_zero(left) => right,
                Op::Binary(Binary::And, left, right) if mask & !self.facts(right).ones == 0 => left,
                Op::Unary(Unary::Extend { bits, .. }, narrow)
                    if mask >> bits == 0 && self.function.ty(narrow) == ty =>
                {
                    narrow
                }
                _ => break,
            }
        }
        value
    }

    pub(super) fn simplify_unary(&mut self, operation: Unary, operand: ValueId, ty: Type) -> Option<ValueId> {
        let (from, facts) = (self.function.ty(operand), self.facts(operand));
        let inner = if let Op::Unary(inner, value) = *self.function.op(operand) { Some((inner, value)) } else { None };
        match (operation, inner) {
            (Unary::Negate | Unary::Not | Unary::BitCast | Unary::SwapBytes, Some((inner, value)))
                if inner == operation =>
            {
                Some(value)
            }
            (Unary::Truncate, Some((extend @ Unary::Extend { .. }, value))) => self.unary(extend, value, ty),
            (Unary::Truncate, _) => {
                let plain = Some(self.for_bits(operand, low_bits(32))).filter(|&plain| plain != operand)?;
                self.unary(operation, plain, ty)
            }
            (Unary::Extend { bits: 32, .. }, _) if ty == Type::I32 => {
                if from == ty {
                    Some(operand)
                } else {
                    self.unary(Unary::Truncate, operand, ty)
                }
            }
            (Unary::Extend { bits, signed }, _) => {
                let fits = |facts: Facts| facts.lies_in(Facts::extended(bits, signed));
                let plain = self.for_bits(operand, low_bits(bits.into()));
                match inner {
                    _ if from == ty && fits(facts) => Some(operand),
                    Some((Unary::Truncate, wide)) if ty == Type::I64 && fits(self.facts(wide)) => Some(wide),
                    Some((Unary::Extend { bits: kept, .. }, value)) if kept >= bits => self.unary(operation, value, ty),
                    _ if plain != operand => self.unary(operation, plain, ty),
                    // Processors extend with zeros for nothing.
                    _ if signed && facts.zeros >> (bits - 1) & 1 == 1 => {
                        self.unary(Unary::Extend { bits, signed: false }, operand, ty)
                    }
                    _ => None,
                }
            }
            _ => None,
        }
    }

    pub(super) fn simplify_binary(
        &mut self,
        operation: Binary,
        left: ValueId,
        right: ValueId,
        ty: Type,
    ) -> Option<ValueId> {
        let constant = self.function.as_constant(right);
        if commutes(operation) && constant.is_none() && self.function.as_constant(left).is_some() {
            return self.binary(operation, right, left);
        }
        if ty.is_float() {
            return self.with_float(operation, left, to_float(constant?, ty), ty);
        }
        let (first, second) = (self.facts(left), self.facts(right));
        let are_natural = first.is_natural() && second.is_natural();
        match (operation, self.function.op(left), self.function.op(right)) {
            (Binary::Divide { signed: true }, ..) if are_natural => {
                self.binary(Binary::Divide { signed: false }, left, right)
            }
            (Binary::Remainder { .. }, ..) if are_natural && first.max < second.min => Some(left),
            (Binary::Remainder { signed: true }, ..) if are_natural => {
                self.binary(Binary::Remainder { signed: false }, left, right)
            }
            _ if let Some(constant) = constant => self.with_integer(operation, left, constant, ty),
            (Binary::Subtract | Binary::Xor, ..) if left == right => Some(self.constant(0, ty)),
            (Binary::And | Binary::Or, ..) if left == right => Some(left),
            (Binary::Subtract, Op::Constant(0), _) => self.unary(Unary::Negate, right, ty),
            (Binary::Subtract, &Op::Binary(Binary::Add, a, b), _) if a == right => Some(b),
            (Binary::Subtract, &Op::Binary(Binary::Add, a, b), _) if b == right => Some(a),
            (Binary::Add, &Op::Binary(Binary::Subtract, a, b), _) if b == right => Some(a),
            (Binary::Add, _, &Op::Binary(Binary::Subtract, a, b)) if b == left => Some(a),
            (Binary::Add, _, &Op::Unary(Unary::Negate, negated)) => self.binary(Binary::Subtract, left, negated),
            (Binary::Or | Binary::Xor, ..) => match (self.parts(left)?, self.parts(right)?) {
                ((Binary::ShiftLeft, a, up), (LOGICAL, b, down)) | ((LOGICAL, a, down), (Binary::ShiftLeft, b, up))
                    if a == b && up + down == i64::from(ty.bits()) =>
                {
                    self.with_constant(Binary::RotateLeft, a, up)
                }
                _ => None,
            },
            _ if is_shift(operation) => {
                let count = Some(self.for_bits(right, u64::from(ty.bits() - 1))).filter(|&count| count != right)?;
                self.binary(operation, left, count)
            }
            _ => None,
        }
    }

    fn with_float(&mut self, operation: Binary, left: ValueId, constant: f64, ty: Type) -> Option<ValueId> {
        let is_power_of_two = constant.to_bits() << 12 == 0 && (1e-30..1e30).contains(&constant.abs());
        match operation {
            Binary::Multiply if constant == 2.0 => self.binary(Binary::Add, left, left),
            Binary::FloatDivide if is_power_of_two => {
                self.with_constant(Binary::Multiply, left, from_float(constant.recip(), ty)?)
            }
            _ => None,
        }
    }

    fn with_integer(&mut self, operation: Binary, left: ValueId, constant: i64, ty: Type) -> Option<ValueId> {
        let (facts, unsigned, bits) = (self.facts(left), ty.unsigned(constant), i64::from(ty.bits()));
        let log = unsigned.is_power_of_two().then(|| i64::from(unsigned.ilog2()));
        match (operation, constant) {
            (Binary::Add | Binary::Subtract | Binary::Or | Binary::Xor, 0) => Some(left),
            (Binary::Multiply | Binary::Divide { .. }, 1) => Some(left),
            (Binary::Multiply | Binary::Divide { signed: true }, -1) => self.unary(Unary::Negate, left, ty),
            (Binary::Subtract, _) => self.with_constant(Binary::Add, left, constant.wrapping_neg()),
            (Binary::Add, _) if let Some(symbol) = self.inside_symbol(left, constant) => Some(self.make(symbol, ty)),
            (Binary::Multiply, _) if let Some(log) = log => self.with_constant(Binary::ShiftLeft, left, log),
            (Binary::Divide { signed: false }, _) if let Some(log) = log => self.with_constant(LOGICAL, left, log),
            (Binary::Remainder { signed: false }, _) if log.is_some() => {
                self.with_constant(Binary::And, left, constant.wrapping_sub(1))
            }
            (Binary::And, _) if !(constant as u64) & !facts.zeros == 0 => Some(left),
            (Binary::Or, _) if constant as u64 & !facts.ones == 0 => Some(left),
            (Binary::Xor, 1) if let Some(opposite) = self.opposite(left) => Some(self.make(opposite, ty)),
            (_, 0) if is_shift(operation) => Some(left),
            _ if is_shift(operation) && !(0..bits).contains(&constant) => {
                self.with_constant(operation, left, constant & (bits - 1))
            }
            _ => self.with_inner(operation, left, constant, ty),
        }
    }

    /// The rules for an operation with a constant that look at how its other operand is made.
    fn with_inner(&mut self, operation: Binary, left: ValueId, constant: i64, ty: Type) -> Option<ValueId> {
        let plain = match operation {
            Binary::And => self.for_bits(left, constant as u64),
            Binary::ShiftRight { .. } => self.for_bits(left, u64::MAX << constant),
            _ => left,
        };
        if plain != left {
            return self.with_constant(operation, plain, constant);
        }
        let ((inner, value, first), bits) = (self.parts(left)?, i64::from(ty.bits()));
        match (inner, operation) {
            (Binary::Add | Binary::Multiply | Binary::And | Binary::Or | Binary::Xor, _) if inner == operation => {
                self.with_constant(operation, value, on_integers(operation, first, constant, ty)?)
            }
            _ if inner == operation && is_shift(operation) && first + constant < bits => {
                self.with_constant(operation, value, first + constant)
            }
            (Binary::ShiftLeft, Binary::ShiftRight { signed }) if first == constant => {
                self.facts(value).lies_in(Facts::extended((bits - first) as u8, signed)).then_some(value)
            }
            (Binary::ShiftRight { .. }, Binary::ShiftLeft) if first == constant => {
                self.with_constant(Binary::And, value, -1 << first)
            }
            (Binary::And, Binary::Or) if first | constant == -1 => self.with_constant(Binary::Or, value, constant),
            _ => None,
        }
    }
}
