//! Conversions between scalars, and bit casts.

use super::Shape;
use super::builder::Builder;
use crate::hir::{Binary, Condition, Type, Unary, ValueId};
use smelt_tast::{Expr, TypeId};

const LESS: Condition = Condition::Less { signed: true };

impl Builder<'_, '_> {
    pub fn convert(&mut self, operand: &Expr, ty: TypeId) -> ValueId {
        let (from, to, value) = (self.lowering.shape(operand.ty), self.lowering.shape(ty), self.scalar(operand));
        match (from.ty.is_float(), to.ty.is_float()) {
            _ if from == to => value,
            (true, true) => self.unary(Unary::ConvertFloat, value, to.ty),
            (true, false) => self.saturate(value, to),
            (false, true) if from.signed || from.is_narrow() => self.unary(Unary::ToFloat, value, to.ty),
            (false, true) if from.ty == Type::I64 => self.unsigned_to_float(value, to.ty),
            (false, true) => {
                let wide = self.widen(value, false);
                self.unary(Unary::ToFloat, wide, to.ty)
            }
            (false, false) => self.resize(value, from, to),
        }
    }

    pub fn reinterpret(&mut self, operand: &Expr, ty: TypeId) -> ValueId {
        let (from, to) = (self.lowering.shape(operand.ty), self.lowering.shape(ty));
        let value = if self.lowering.is_aggregate(operand.ty) {
            let place = self.place(operand);
            self.load(place, to)
        } else {
            let value = self.scalar(operand);
            if from.ty.is_float() || to.ty.is_float() {
                self.bit_cast(value, to.ty)
            } else {
                self.resize(value, from, to)
            }
        };
        if ty == TypeId::BOOLEAN { self.with_constant(Binary::And, value, 1) } else { value }
    }

    fn resize(&mut self, value: ValueId, from: Shape, to: Shape) -> ValueId {
        match (from.ty, to.ty) {
            (_, Type::I64) => self.widen(value, from.signed),
            (Type::I64, _) if !to.is_narrow() => self.unary(Unary::Truncate, value, Type::I32),
            _ if from == to || (from.bytes < to.bytes && (to.signed || !from.signed)) => value,
            _ => self.wrap(value, to),
        }
    }

    /// One too large for a signed conversion is halved first. Its lowest bit stays, so that it rounds as it would have.
    fn unsigned_to_float(&mut self, value: ValueId, ty: Type) -> ValueId {
        let [large, small, join] = [(); 3].map(|()| self.new_block());
        let zero = self.constant(0, Type::I64);
        let is_large = self.compare(LESS, value, zero);
        self.branch(is_large, [large, small], small);
        let direct = self.unary(Unary::ToFloat, value, ty);
        self.deliver(direct, join, large);

        self.function.blocks[large].cold = true;
        let half = self.with_constant(Binary::ShiftRight { signed: false }, value, 1);
        let lowest = self.with_constant(Binary::And, value, 1);
        let half = self.binary(Binary::Or, half, lowest);
        let half = self.unary(Unary::ToFloat, half, ty);
        let whole = self.binary(Binary::Add, half, half);
        self.deliver(whole, join, join);
        self.function.add_parameter(join, ty)
    }

    fn saturate(&mut self, value: ValueId, to: Shape) -> ValueId {
        let float = self.type_of(value);
        let magnitude_bits = to.bits() - u8::from(to.signed);
        let (least, greatest) = (if to.signed { -1 << magnitude_bits } else { 0 }, u64::MAX >> (64 - magnitude_bits));
        let [above_least, inside, outside, join] = [(); 4].map(|()| self.new_block());
        let bounds = [least as f64, 2f64.powi(magnitude_bits.into()), 0.0];
        let [lower, upper, zero] = bounds.map(|bound| self.float(bound, float));
        let holds = self.compare(Condition::LessOrEqual { signed: true }, lower, value);
        self.branch(holds, [above_least, outside], above_least);
        let holds = self.compare(LESS, value, upper);
        self.branch(holds, [inside, outside], inside);
        let truncated = self.truncate(value, to);
        self.deliver(truncated, join, outside);

        self.function.blocks[outside].cold = true;
        let [least, greatest, neither] = [least, greatest as i64, 0].map(|bits| self.constant(bits, to.ty));
        let is_positive = self.compare(LESS, zero, value);
        let unless_negative = self.select(is_positive, greatest, neither);
        let is_negative = self.compare(LESS, value, zero);
        let nearest = self.select(is_negative, least, unless_negative);
        self.deliver(nearest, join, join);
        self.function.add_parameter(join, to.ty)
    }

    /// Of a float that fits.
    fn truncate(&mut self, value: ValueId, to: Shape) -> ValueId {
        if to.signed || to.is_narrow() {
            return self.unary(Unary::ToInteger, value, to.ty);
        }
        let direct = self.unary(Unary::ToInteger, value, Type::I64);
        if to.ty == Type::I32 {
            return self.unary(Unary::Truncate, direct, Type::I32);
        }
        let top_bit = self.float(2f64.powi(63), self.type_of(value));
        let rest = self.binary(Binary::Subtract, value, top_bit);
        let rest = self.unary(Unary::ToInteger, rest, Type::I64);
        let large = self.with_constant(Binary::Xor, rest, i64::MIN);
        let is_small = self.compare(LESS, value, top_bit);
        self.select(is_small, direct, large)
    }
}
