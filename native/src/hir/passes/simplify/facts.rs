//! What is known of an integer: its range and some of its bits.
//!
//! Invariant: both describe it as a `Constant` would hold it, so an `I32` is sign-extended.

use crate::hir::passes::fold::extend;
use crate::hir::{Binary, Function, Op, Type, Unary, ValueId};

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Facts {
    pub min: i64,
    pub max: i64,
    pub zeros: u64,
    pub ones: u64,
}

const SIGN: u64 = 1 << 63;

pub fn low_bits(count: u32) -> u64 {
    u64::MAX.unbounded_shr(64 - count.min(64))
}

impl Facts {
    /// Nothing more is ever known of a float.
    pub fn any(ty: Type) -> Facts {
        let (min, max) = if ty == Type::I32 { (i32::MIN.into(), i32::MAX.into()) } else { (i64::MIN, i64::MAX) };
        Facts { min, max, zeros: 0, ones: 0 }
    }

    pub fn exactly(bits: i64) -> Facts {
        Facts { min: bits, max: bits, zeros: !bits as u64, ones: bits as u64 }
    }

    pub fn between(min: i64, max: i64) -> Facts {
        let shared = !u64::MAX.unbounded_shr((min ^ max).leading_zeros());
        Facts { min, max, zeros: !min as u64 & shared, ones: min as u64 & shared }
    }

    pub fn with_bits(zeros: u64, ones: u64, ty: Type) -> Facts {
        let [zeros, ones] = [zeros, ones].map(|mask| ty.wrap(mask as i64) as u64);
        let open = !(zeros | ones);
        let signs = if open & SIGN == 0 { 0 } else { Facts::any(ty).min as u64 };
        Facts { min: (ones | signs) as i64, max: ((ones | open) & !signs) as i64, zeros, ones }
    }

    /// Of an integer that is extended from so many bits.
    pub fn extended(bits: u8, signed: bool) -> Facts {
        let max = low_bits(u32::from(bits) - u32::from(signed)) as i64;
        Facts::between(if signed { !max } else { 0 }, max)
    }

    /// Of an address so many bytes into something aligned.
    pub fn address(alignment: u64, offset: i32) -> Facts {
        let (mask, offset) = (alignment - 1, offset as u64);
        Facts::between(1, i64::MAX).and(Facts::with_bits(!offset & mask, offset & mask, Type::I64))
    }

    /// Of an exact result, unless it may have wrapped.
    fn unless_wrapped((min, max): (i128, i128), ty: Type) -> Option<Facts> {
        let any = Facts::any(ty);
        (i128::from(any.min) <= min && max <= any.max.into()).then(|| Facts::between(min as i64, max as i64))
    }

    pub fn constant(self) -> Option<i64> {
        (self.min == self.max).then_some(self.min)
    }

    pub fn is_natural(self) -> bool {
        self.min >= 0
    }

    pub fn is_boolean(self) -> bool {
        self.min >= 0 && self.max <= 1
    }

    pub fn admits(self, bits: i64) -> bool {
        (self.min..=self.max).contains(&bits) && bits as u64 & self.zeros == 0 && !bits as u64 & self.ones == 0
    }

    pub fn lies_in(self, other: Facts) -> bool {
        other.min <= self.min && self.max <= other.max
    }

    /// Both hold. They conflict only in code that never runs, and then the second is ignored.
    pub fn and(self, other: Facts) -> Facts {
        let range = Facts::between(self.min.max(other.min), self.max.min(other.max));
        let (zeros, ones) = (self.zeros | other.zeros | range.zeros, self.ones | other.ones | range.ones);
        let bits = Facts::with_bits(zeros, ones, Type::I64);
        let (min, max) = (range.min.max(bits.min), range.max.min(bits.max));
        if min > max || zeros & ones != 0 { self } else { Facts { min, max, zeros, ones } }
    }

    pub fn or(self, other: Facts) -> Facts {
        let (zeros, ones) = (self.zeros & other.zeros, self.ones & other.ones);
        Facts { min: self.min.min(other.min), max: self.max.max(other.max), zeros, ones }
    }

    /// Of a sum, a difference or a product, if it cannot wrap.
    pub fn exact(self, operation: Binary, other: Facts, ty: Type) -> Option<Facts> {
        let [a, b, c, d] = [self.min, self.max, other.min, other.max].map(i128::from);
        let range = match operation {
            Binary::Add => (a + c, b + d),
            Binary::Subtract => (a - d, b - c),
            _ => ((a * c).min(a * d).min(b * c).min(b * d), (a * c).max(a * d).max(b * c).max(b * d)),
        };
        Facts::unless_wrapped(range, ty)
    }

    /// Of an operation's result, given those of its operands.
    pub fn of(function: &Function, op: &Op, ty: Type, known: impl Fn(ValueId) -> Facts) -> Facts {
        match *op {
            _ if ty.is_float() => Facts::any(ty),
            Op::Constant(bits) => Facts::exactly(bits),
            Op::Slot(slot) => Facts::address(function.slots[slot].alignment.into(), 0),
            Op::Unary(operation, operand) => known(operand).unary(operation, ty),
            Op::Binary(operation, left, right) => known(left).binary(operation, known(right), ty),
            Op::Compare(..) | Op::CompareAndSwap(..) => Facts::between(0, 1),
            Op::Select(_, then, otherwise) => known(then).or(known(otherwise)),
            Op::Load(access) if access.bytes < ty.bytes() => Facts::extended(access.bytes * 8, access.signed),
            _ => Facts::any(ty),
        }
    }

    fn unary(self, operation: Unary, ty: Type) -> Facts {
        let narrowed = |bits, signed| {
            let range = Facts::extended(bits, signed);
            let ones = extend(self.ones as i64, bits, signed) as u64;
            let zeros = !extend(!self.zeros as i64, bits, signed) as u64;
            if self.lies_in(range) { self } else { range.and(Facts::with_bits(zeros, ones, ty)) }
        };
        match operation {
            Unary::Negate => Facts::exactly(0).binary(Binary::Subtract, self, ty),
            Unary::Not => Facts { min: !self.max, max: !self.min, zeros: self.ones, ones: self.zeros },
            Unary::CountOnes | Unary::LeadingZeros | Unary::TrailingZeros => Facts::between(0, ty.bits().into()),
            Unary::Extend { bits, signed } if u32::from(bits) < ty.bits() => narrowed(bits, signed),
            Unary::Extend { .. } | Unary::Truncate => narrowed(32, true),
            _ => Facts::any(ty),
        }
    }

    fn binary(self, operation: Binary, other: Facts, ty: Type) -> Facts {
        let any = Facts::any(ty);
        let count = other.constant().map(|count| count as u32 % ty.bits());
        let with_low_bits = |count: u32, bits: u64| {
            let range = self.exact(operation, other, ty).unwrap_or(any);
            if count == 0 {
                range
            } else {
                range.and(Facts::with_bits(!bits & low_bits(count), bits & low_bits(count), ty))
            }
        };
        let known = ((self.zeros | self.ones) & (other.zeros | other.ones)).trailing_ones();
        let is_plain = |signed| other.min > 0 && (signed || self.is_natural());
        match (operation, count) {
            (Binary::Add, _) => with_low_bits(known, self.ones.wrapping_add(other.ones)),
            (Binary::Subtract, _) => with_low_bits(known, self.ones.wrapping_sub(other.ones)),
            (Binary::Multiply, _) => with_low_bits(self.zeros.trailing_ones() + other.zeros.trailing_ones(), 0),
            (Binary::And, _) => {
                let bits = Facts::with_bits(self.zeros | other.zeros, self.ones & other.ones, ty);
                let naturals = [self, other].into_iter().filter(|operand| operand.is_natural());
                naturals.fold(bits, |facts, operand| facts.and(Facts::between(0, operand.max)))
            }
            (Binary::Or, _) => Facts::with_bits(self.zeros & other.zeros, self.ones | other.ones, ty),
            (Binary::Xor, _) => {
                let zeros = (self.zeros & other.zeros) | (self.ones & other.ones);
                Facts::with_bits(zeros, (self.zeros & other.ones) | (self.ones & other.zeros), ty)
            }
            (Binary::ShiftLeft, Some(count)) => {
                let range = Facts::unless_wrapped((i128::from(self.min) << count, i128::from(self.max) << count), ty);
                range.unwrap_or(any).and(Facts::with_bits(
                    self.zeros << count | low_bits(count),
                    self.ones << count,
                    ty,
                ))
            }
            (Binary::ShiftRight { signed }, Some(count)) if signed || self.is_natural() => {
                let [zeros, ones] = [self.zeros, self.ones].map(|mask| (mask as i64 >> count) as u64);
                Facts::between(self.min >> count, self.max >> count).and(Facts::with_bits(zeros, ones, ty))
            }
            (Binary::ShiftRight { .. }, Some(count)) => Facts::with_bits(
                !(ty.unsigned(!self.zeros as i64) >> count),
                ty.unsigned(self.ones as i64) >> count,
                ty,
            ),
            (Binary::ShiftRight { .. }, None) if self.is_natural() => Facts::between(0, self.max),
            (Binary::Divide { signed }, _) if is_plain(signed) => Facts::between(
                (self.min / other.min).min(self.min / other.max),
                (self.max / other.min).max(self.max / other.max),
            ),
            (Binary::Divide { signed: false }, _) if other.min > 1 => {
                Facts::between(0, (ty.unsigned(-1) / other.min as u64) as i64)
            }
            (Binary::Remainder { signed }, _) if is_plain(signed) => {
                Facts::between(self.min.clamp(1 - other.max, 0), self.max.clamp(0, other.max - 1))
            }
            (Binary::Remainder { signed: false }, _) if other.is_natural() => Facts::between(0, (other.max - 1).max(0)),
            (Binary::Remainder { .. }, _) if self.is_natural() => Facts::between(0, self.max),
            _ => any,
        }
    }
}
