//! Operations on two numbers.

use crate::hir::{self, Binary, ValueId};
use crate::mir::Register;
use crate::x64::Selector;
use crate::x64::instruction::{Address, Base, Float, Mnemonic, Shift, Size};
use crate::x64::op::Op;

impl Selector<'_> {
    pub(super) fn binary(&mut self, value: ValueId, binary: Binary, left: ValueId, right: ValueId) {
        let (result, size, is_float) = (self.result(value), self.size(value), self.ty(value).is_float());
        let commutes = matches!(binary, Binary::Add | Binary::Multiply | Binary::And | Binary::Or | Binary::Xor);
        let (left, right) = if commutes { self.cheaper_order(value, left, right) } else { (left, right) };
        let mnemonic = match binary {
            Binary::Add if is_float => Mnemonic::Float(Float::Add),
            Binary::Subtract if is_float => Mnemonic::Float(Float::Subtract),
            Binary::Multiply if is_float => Mnemonic::Float(Float::Multiply),
            Binary::FloatDivide => Mnemonic::Float(Float::Divide),
            Binary::Add if self.full_load(right).is_some() => Mnemonic::ADD,
            Binary::Add => return self.sum(result, size, left, right),
            Binary::Subtract => match self.immediate(right).and_then(|value| i32::try_from(-value).ok()) {
                Some(negated) => {
                    let left = self.register(left);
                    return self.define(Mnemonic::LoadAddress, size, result, Address::at(left, negated));
                }
                None => Mnemonic::SUBTRACT,
            },
            Binary::Multiply => match self.immediate(right) {
                Some(factor) => return self.multiple(result, size, left, factor),
                None => Mnemonic::Multiply,
            },
            Binary::And => match self.constant(right) {
                Some(mask @ (0xff | 0xffff | 0xffff_ffff)) => {
                    return self.extension(result, size, left, Size::of_bytes(mask.count_ones() as u8 / 8), false);
                }
                Some(mask @ 0..=0xffff_ffff) => {
                    let left = self.register(left);
                    return self.update(Mnemonic::AND, Size::Long, result, left, Size::Long.wrap(mask));
                }
                _ => Mnemonic::AND,
            },
            Binary::Or => Mnemonic::OR,
            Binary::Xor => Mnemonic::XOR,
            Binary::ShiftLeft => return self.shift(Shift::Left, result, size, left, right),
            Binary::ShiftRight { signed: false } => return self.shift(Shift::Right, result, size, left, right),
            Binary::ShiftRight { signed: true } => return self.shift(Shift::RightSigned, result, size, left, right),
            Binary::RotateLeft => return self.shift(Shift::RotateLeft, result, size, left, right),
            Binary::Divide { signed } | Binary::Remainder { signed } => {
                let (remainder, left, right) =
                    (matches!(binary, Binary::Remainder { .. }), self.register(left), self.register(right));
                return self.emit(Op::Divide { signed, remainder, size, result, left, right });
            }
            Binary::MultiplyHigh { signed } => {
                // The first is destroyed, which costs a constant nothing.
                let (left, right) = if self.constant(right).is_some() { (right, left) } else { (left, right) };
                let (left, right) = (self.register(left), self.register(right));
                return self.emit(Op::MultiplyWide { signed, high: true, size, result, left, right });
            }
        };
        let (left, right) = (self.register(left), self.operand(right));
        self.update(mnemonic, size, result, left, right);
    }

    /// Puts second what can be folded, and first what the result can overwrite.
    pub(super) fn cheaper_order(&self, value: ValueId, left: ValueId, right: ValueId) -> (ValueId, ValueId) {
        let swap = match (self.constant(left), self.constant(right)) {
            (_, Some(_)) => false,
            (Some(_), _) => true,
            _ if self.folds(right) => false,
            _ => self.folds(left) || self.overwrites_better(value, right, left),
        };
        if swap { (right, left) } else { (left, right) }
    }

    /// A sum of two parts at most, since an `lea` of three is slow.
    fn sum(&mut self, result: Register, size: Size, left: ValueId, right: ValueId) {
        let scaled = |value| self.index(value).filter(|_| self.sole(value).is_some());
        let address = match (self.immediate(right), scaled(left), scaled(right)) {
            (Some(0), ..) => {
                let left = self.register(left);
                return self.define(Mnemonic::Move, size, result, left);
            }
            (Some(offset), Some((index, shift @ 1..)), _) => {
                Address { base: Base::None, index: self.register(index), shift, offset: offset as i32 }
            }
            (Some(offset), ..) if self.op(left).is_constant() && size == Size::Quad => {
                self.address(left, offset as i32)
            }
            (Some(offset), ..) => Address::at(self.register(left), offset as i32),
            (_, _, Some((index, shift))) => Address::indexed(self.register(left), self.register(index), shift),
            (_, Some((index, shift)), _) => Address::indexed(self.register(right), self.register(index), shift),
            _ => Address::indexed(self.register(left), self.register(right), 0),
        };
        self.define(Mnemonic::LoadAddress, size, result, address);
    }

    /// One or two quick instructions beat a multiplication.
    fn multiple(&mut self, result: Register, size: Size, value: ValueId, factor: i64) {
        let zeros = if factor > 1 { i64::from(factor.trailing_zeros()) } else { 0 };
        let shift = Mnemonic::Shift(Shift::Left);
        match factor >> zeros {
            1 => {
                let value = self.register(value);
                self.update(shift, size, result, value, zeros);
            }
            odd @ (3 | 5 | 9) => {
                let value = self.register(value);
                let address = Address::indexed(value, value, odd.ilog2() as u8);
                if zeros == 0 {
                    return self.define(Mnemonic::LoadAddress, size, result, address);
                }
                let part = self.defined(Mnemonic::LoadAddress, size, address);
                self.update(shift, size, result, part, zeros);
            }
            _ => {
                let value = self.register_or_memory(value);
                self.define(Mnemonic::MultiplyBy(factor as i32), size, result, value);
            }
        }
    }

    fn shift(&mut self, kind: Shift, result: Register, size: Size, value: ValueId, mut count: ValueId) {
        let (mask, survives) = (i64::from(size.bits() - 1), !self.dies_here(value));
        let value = self.register(value);
        match self.constant(count).map(|count| count & mask) {
            Some(1) if kind == Shift::Left => {
                self.define(Mnemonic::LoadAddress, size, result, Address::indexed(value, value, 0));
            }
            Some(count @ (2 | 3)) if kind == Shift::Left && survives => {
                let address = Address { base: Base::None, index: value, shift: count as u8, offset: 0 };
                self.define(Mnemonic::LoadAddress, size, result, address);
            }
            Some(count) => self.update(Mnemonic::Shift(kind), size, result, value, count),
            None => {
                // The processor masks the count itself.
                if let hir::Op::Binary(Binary::And, unmasked, by) = *self.op(count)
                    && self.constant(by).is_some_and(|by| by & mask == mask)
                {
                    count = unmasked;
                }
                let count = self.register(count);
                self.update(Mnemonic::Shift(kind), size, result, value, count);
            }
        }
    }
}
