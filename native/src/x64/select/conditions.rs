//! Comparisons, and what consumes their flags.
//!
//! Invariant: between setting the flags and reading them, nothing is emitted but the allocator's copies.

use crate::hir::{self, Binary, Condition, ValueId};
use crate::x64::Selector;
use crate::x64::instruction::{Code, Float, Mnemonic, Operand, Size};
use crate::x64::op::{Op, Test};

impl Selector<'_> {
    /// Sets the flags, and answers what holds of them if the value is not 0.
    pub(in crate::x64) fn condition(&mut self, mut value: ValueId) -> Test {
        let mut negated = false;
        while let Some((inner, negates)) = self.tested_again(value) {
            (value, negated) = (inner, negated != negates);
        }
        let test = match self.comparison(value) {
            Some((condition, left, right)) if self.ty(left).is_float() => self.compare_floats(condition, left, right),
            Some((condition, left, right)) => Test::Flags(self.compare(condition, left, right)),
            None => Test::Flags(self.compare_with_immediate(Code::NotEqual, value, 0)),
        };
        if negated { !test } else { test }
    }

    /// The comparison that the value only repeats, and whether it negates it.
    fn tested_again(&self, value: ValueId) -> Option<(ValueId, bool)> {
        let (inner, negates) = match *self.op(value) {
            hir::Op::Binary(Binary::Xor, inner, one) if self.constant(one) == Some(1) => (inner, true),
            hir::Op::Compare(condition @ (Condition::Equal | Condition::NotEqual), inner, zero)
                if self.constant(zero) == Some(0) =>
            {
                (inner, condition == Condition::Equal)
            }
            _ => return None,
        };
        self.comparison(inner).and(self.sole(inner)).map(|_| (inner, negates))
    }

    fn compare(&mut self, condition: Condition, left: ValueId, right: ValueId) -> Code {
        let (code, swapped) = match condition {
            Condition::Equal => (Code::Equal, Code::Equal),
            Condition::NotEqual => (Code::NotEqual, Code::NotEqual),
            Condition::Less { signed: true } => (Code::Less, Code::Greater),
            Condition::Less { signed: false } => (Code::Below, Code::Above),
            Condition::LessOrEqual { signed: true } => (Code::LessOrEqual, Code::GreaterOrEqual),
            Condition::LessOrEqual { signed: false } => (Code::BelowOrEqual, Code::AboveOrEqual),
            Condition::AddOverflows { signed } => return self.overflow(Mnemonic::ADD, signed, left, right),
            Condition::SubtractOverflows { signed } => return self.overflow(Mnemonic::SUBTRACT, signed, left, right),
            Condition::MultiplyOverflows { signed } => return self.overflow(Mnemonic::Multiply, signed, left, right),
        };
        let size = self.size(left);
        let (code, left, right) = match (self.immediate(left), self.immediate(right)) {
            (_, Some(immediate)) => return self.compare_with_immediate(code, left, immediate),
            (Some(immediate), _) => return self.compare_with_immediate(swapped, right, immediate),
            _ if self.full_load(left).is_some() => (swapped, right, left),
            _ => (code, left, right),
        };
        let (left, right) = (self.register(left), self.register_or_memory(right));
        self.effect(Mnemonic::COMPARE, size, left, right);
        code
    }

    fn compare_with_immediate(&mut self, code: Code, value: ValueId, immediate: i64) -> Code {
        let size = self.size(value);
        if let (0, Some(&hir::Op::Binary(Binary::And, left, right))) = (immediate, self.sole(value)) {
            let (left, right) = if self.constant(left).is_some() { (right, left) } else { (left, right) };
            let (size, left, mask) = match (self.immediate(right), self.load(left)) {
                (Some(mask @ 0..128), Some(access)) => (Size::Byte, self.address_of(access).into(), mask.into()),
                (Some(mask @ 0..128), None) => (Size::Byte, self.register(left).into(), mask.into()),
                (Some(mask), _) => (size, self.register_or_memory(left), mask.into()),
                (None, _) => (size, self.register_or_memory(left), Operand::Register(self.register(right))),
            };
            self.effect(Mnemonic::Test, size, left, mask);
            return code;
        }
        if let Some(access) = self.load(value) {
            let narrow = Size::of_bytes(access.bytes);
            let (wrapped, is_signed) = (narrow.wrap(immediate), access.signed || narrow == size);
            let fits = wrapped == immediate && (is_signed || immediate >= 0);
            // An immediate of 16 bits stalls the decoder.
            if fits && (narrow != Size::Word || i8::try_from(immediate).is_ok()) {
                let address = self.address_of(access);
                self.effect(Mnemonic::COMPARE, narrow, address, immediate);
                return if is_signed { code } else { unsigned(code) };
            }
        }
        match (self.register(value), immediate) {
            (register, 0) => self.effect(Mnemonic::Test, size, register, register),
            (register, _) => self.effect(Mnemonic::COMPARE, size, register, immediate),
        }
        code
    }

    fn overflow(&mut self, mnemonic: Mnemonic, signed: bool, left: ValueId, right: ValueId) -> Code {
        let (size, result) = (self.size(left), self.checked_result());
        let swap = mnemonic != Mnemonic::SUBTRACT && self.constant(left).is_some();
        let (left, right) = if swap { (right, left) } else { (left, right) };
        let left = self.register(left);
        if mnemonic == Mnemonic::Multiply && !signed {
            let right = self.register(right);
            self.emit(Op::MultiplyWide { signed, high: false, size, result, left, right });
            return Code::Overflow;
        }
        match (mnemonic, self.operand(right)) {
            (Mnemonic::Multiply, Operand::Immediate(by)) => {
                self.define(Mnemonic::MultiplyBy(by as i32), size, result, left)
            }
            (_, right) => self.update(mnemonic, size, result, left, right),
        }
        if signed { Code::Overflow } else { Code::Below }
    }

    /// A NaN reads as below, so an ordering is tested from the greater side.
    fn compare_floats(&mut self, condition: Condition, left: ValueId, right: ValueId) -> Test {
        let (test, left, right) = match condition {
            Condition::Equal => (Test::FloatsEqual, left, right),
            Condition::NotEqual => (Test::FloatsDiffer, left, right),
            Condition::Less { .. } => (Test::Flags(Code::Above), right, left),
            Condition::LessOrEqual { .. } => (Test::Flags(Code::AboveOrEqual), right, left),
            _ => unreachable!("floats do not overflow"),
        };
        let (size, left, right) = (self.size(left), self.register(left), self.register_or_memory(right));
        self.effect(Mnemonic::CompareFloats, size, left, right);
        test
    }

    pub(super) fn boolean(&mut self, value: ValueId) {
        // Setting a byte keeps the rest of its register.
        let (result, zero) = (self.result(value), self.integer(0, Size::Long));
        let set = Mnemonic::Set;
        match self.condition(value) {
            Test::Flags(code) => self.update(set(code), Size::Byte, result, zero, Operand::None),
            test => {
                let (codes, join) = match test {
                    Test::FloatsEqual => ([Code::Equal, Code::NoParity], Mnemonic::AND),
                    _ => ([Code::NotEqual, Code::Parity], Mnemonic::OR),
                };
                let [first, second] = codes.map(|code| self.updated(set(code), Size::Byte, zero, Operand::None));
                self.update(join, Size::Long, result, first, second);
            }
        }
    }

    pub(super) fn choose(&mut self, value: ValueId, condition: ValueId, yes: ValueId, no: ValueId) {
        let (result, size) = (self.result(value), self.size(value));
        // Both instructions answer their second operand for a NaN or a tie, as these selections do.
        let extreme = match self.comparison(condition).filter(|_| result.is_float()) {
            Some((Condition::Less { .. }, left, right)) if (left, right) == (yes, no) => Some(Float::Minimum),
            Some((Condition::Less { .. }, left, right)) if (left, right) == (no, yes) => Some(Float::Maximum),
            _ => None,
        };
        if let Some(extreme) = extreme {
            let (yes, no) = (self.register(yes), self.register_or_memory(no));
            return self.update(Mnemonic::Float(extreme), size, result, yes, no);
        }
        let swap = self.overwrites_better(value, yes, no);
        let (yes, no) = (self.register(yes), self.register(no));
        let (test, yes, no) = match self.condition(condition) {
            test @ Test::FloatsEqual => (!test, no, yes),
            test @ Test::Flags(_) if swap => (!test, no, yes),
            test => (test, yes, no),
        };
        self.emit(Op::Choose { test, size, result, yes, no });
    }
}

fn unsigned(code: Code) -> Code {
    match code {
        Code::Less => Code::Below,
        Code::LessOrEqual => Code::BelowOrEqual,
        Code::Greater => Code::Above,
        Code::GreaterOrEqual => Code::AboveOrEqual,
        _ => code,
    }
}
