//! Operations on one number, and conversions.

use crate::hir::{Type, Unary, ValueId};
use crate::mir::Register;
use crate::x64::Selector;
use crate::x64::instruction::{Code, Float, Mnemonic, Operand, Shift, Single, Size};

impl Selector<'_> {
    pub(super) fn unary(&mut self, value: ValueId, unary: Unary, operand: ValueId) {
        let (result, size, from) = (self.result(value), self.size(value), self.size(operand));
        let (mnemonic, right) = match unary {
            Unary::Negate if result.is_float() => {
                (Mnemonic::XorVector, Operand::Pooled { bits: 1 << (size.bits() - 1), bytes: 16 })
            }
            Unary::Negate => (Mnemonic::Single(Single::Negate), Operand::None),
            Unary::Not => (Mnemonic::Single(Single::Not), Operand::None),
            Unary::SwapBytes => (Mnemonic::SwapBytes, Operand::None),
            Unary::SquareRoot => (Mnemonic::Float(Float::SquareRoot), Operand::None),
            Unary::ConvertFloat => (Mnemonic::ConvertFloat, Operand::None),
            Unary::CountOnes => return self.count_ones(result, size, operand),
            Unary::LeadingZeros => {
                let last = i64::from(size.bits() - 1);
                let position = self.temporary(Type::I64);
                self.scan(Mnemonic::ScanBackward, position, size, operand, 2 * last + 1);
                return self.update(Mnemonic::XOR, Size::Long, result, position, last);
            }
            Unary::TrailingZeros => return self.scan(Mnemonic::ScanForward, result, size, operand, size.bits().into()),
            Unary::Extend { bits, signed } => {
                return self.extension(result, size, operand, Size::of_bytes(bits / 8), signed);
            }
            Unary::BitCast => {
                return match self.register_or_memory(operand) {
                    Operand::Register(register) => self.define(Mnemonic::MoveBits, size, result, register),
                    memory => self.extend(result, size, memory, size, false),
                };
            }
            Unary::ToFloat | Unary::ToInteger => {
                let mnemonic =
                    if unary == Unary::ToFloat { Mnemonic::ToFloat { from } } else { Mnemonic::ToInteger { from } };
                let operand = self.register_or_memory(operand);
                return self.define(mnemonic, size, result, operand);
            }
            Unary::Truncate => unreachable!("it shares its operand's register"),
        };
        let operand = self.register(operand);
        self.update(mnemonic, size, result, operand, right);
    }

    pub(super) fn extension(&mut self, result: Register, size: Size, value: ValueId, narrow: Size, signed: bool) {
        let (from, narrow, signed) = match self.extending_load(value, narrow.bytes(), signed) {
            Some(access) => (self.address_of(access).into(), Size::of_bytes(access.bytes), access.signed),
            None => (self.register(value).into(), narrow, signed),
        };
        self.extend(result, size, from, narrow, signed);
    }

    fn scan(&mut self, mnemonic: Mnemonic, result: Register, size: Size, value: ValueId, for_zero: i64) {
        let (value, for_zero) = (self.register(value), self.integer(for_zero, size));
        let position = self.defined(mnemonic, size, value);
        self.update(Mnemonic::MoveIf(Code::Equal), Size::Long, result, position, for_zero);
    }

    /// Adds up pairs of bits, then nibbles, then bytes.
    fn count_ones(&mut self, result: Register, size: Size, value: ValueId) {
        let right = Mnemonic::Shift(Shift::Right);
        let mut repeated = |byte: i64| self.integer(size.wrap(byte * 0x0101_0101_0101_0101), size);
        let [pairs, nibbles, bytes, ones] = [0x55, 0x33, 0x0f, 0x01].map(&mut repeated);
        let value = self.register(value);
        let high = self.updated(right, size, value, 1);
        let high = self.updated(Mnemonic::AND, size, high, pairs);
        let value = self.updated(Mnemonic::SUBTRACT, size, value, high);
        let high = self.updated(right, size, value, 2);
        let [high, low] = [high, value].map(|half| self.updated(Mnemonic::AND, size, half, nibbles));
        let value = self.updated(Mnemonic::ADD, size, low, high);
        let high = self.updated(right, size, value, 4);
        let value = self.updated(Mnemonic::ADD, size, value, high);
        let value = self.updated(Mnemonic::AND, size, value, bytes);
        let value = self.updated(Mnemonic::Multiply, size, value, ones);
        self.update(right, size, result, value, i64::from(size.bits() - 8));
    }
}
