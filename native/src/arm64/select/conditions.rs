//! Comparisons, overflow checks, and what uses them.

use crate::arm64::Arm64;
use crate::arm64::instruction::*;
use crate::hir::{self, Condition, Type, ValueId};
use crate::mir::{Register, Selector};

impl Selector<'_, Arm64> {
    pub(in crate::arm64) fn test(&mut self, value: ValueId) -> Test {
        let Some((condition, left, right)) = self.comparison(value) else { return self.is_not_zero(value) };
        let zeros = [left, right].map(|it| self.constant(it) == Some(0) && !self.ty(it).is_float());
        match (condition, zeros) {
            (Condition::NotEqual, [_, true]) => self.is_not_zero(left),
            (Condition::Equal, [_, true]) => self.is_not_zero(left).opposite(),
            (Condition::Less { signed: true }, [_, true]) => self.is_negative(left),
            (Condition::LessOrEqual { signed: true }, [true, _]) => self.is_negative(right).opposite(),
            _ => Test::Flags(self.compare(condition, left, right)),
        }
    }

    fn is_not_zero(&mut self, value: ValueId) -> Test {
        let width = self.width(value);
        match self.sole(value) {
            Some(&hir::Op::Compare(condition, left, right)) => Test::Flags(self.compare(condition, left, right)),
            Some(&hir::Op::Binary(hir::Binary::And, left, right)) => {
                match self.constant(right).map(|it| width.wrap(it)) {
                    Some(mask) if mask.is_power_of_two() => {
                        Test::Bit { register: self.register(left), bit: mask.ilog2() as u8, is_zero: false }
                    }
                    _ => {
                        self.logical(Logical::Ands, ZERO, left, right);
                        Test::Flags(Flags::Ne)
                    }
                }
            }
            _ => Test::Zero { width, register: self.register(value), is_zero: false },
        }
    }

    fn is_negative(&mut self, value: ValueId) -> Test {
        Test::Bit { register: self.register(value), bit: self.width(value).bits() - 1, is_zero: false }
    }

    /// Answers the flags that then hold if the condition does.
    pub(super) fn compare(&mut self, condition: Condition, left: ValueId, right: ValueId) -> Flags {
        let is_float = self.ty(left).is_float();
        // The second is for operands that have changed places. With a NaN, `lt` and `le` would hold.
        let (flags, swapped) = match condition {
            Condition::Equal => (Flags::Eq, Flags::Eq),
            Condition::NotEqual => (Flags::Ne, Flags::Ne),
            Condition::Less { .. } if is_float => (Flags::Mi, Flags::Gt),
            Condition::LessOrEqual { .. } if is_float => (Flags::Ls, Flags::Ge),
            Condition::Less { signed: true } => (Flags::Lt, Flags::Gt),
            Condition::Less { signed: false } => (Flags::Lo, Flags::Hi),
            Condition::LessOrEqual { signed: true } => (Flags::Le, Flags::Ge),
            Condition::LessOrEqual { signed: false } => (Flags::Ls, Flags::Hs),
            Condition::AddOverflows { signed } => {
                let (left, right) = self.foldable_last(left, right);
                self.checked(Arithmetic::Adds, left, right);
                return if signed { Flags::Vs } else { Flags::Hs };
            }
            Condition::SubtractOverflows { signed } => {
                self.checked(Arithmetic::Subs, left, right);
                return if signed { Flags::Vs } else { Flags::Lo };
            }
            Condition::MultiplyOverflows { signed } => {
                self.checked_product(left, right, signed);
                return Flags::Ne;
            }
        };
        let (first, second) = self.foldable_last(left, right);
        if is_float {
            let (width, left) = (self.width(first), self.register(first));
            let right = (self.constant(second) != Some(0)).then(|| self.register(second));
            self.plain(Instruction::CompareFloats { width, left, right });
        } else {
            self.arithmetic(Arithmetic::Subs, ZERO, first, second);
        }
        if first == left { flags } else { swapped }
    }

    fn checked(&mut self, op: Arithmetic, left: ValueId, right: ValueId) {
        let to = if self.wants_checked_result() { self.checked_result() } else { ZERO };
        self.arithmetic(op, to, left, right);
    }

    /// Compares the whole product with the extension of its lower half.
    fn checked_product(&mut self, left: ValueId, right: ValueId, signed: bool) {
        let (is_narrow, is_wanted, width) = (self.ty(left) == Type::I32, self.wants_checked_result(), Width::X);
        let (to, left, right) = (self.checked_result(), self.register(left), self.register(right));
        if is_narrow {
            let (op, whole) = (if signed { Multiply::Smaddl } else { Multiply::Umaddl }, self.temporary(Type::I64));
            self.plain(Instruction::Multiply { op, width, to: whole, left, right, addend: ZERO });
            if is_wanted {
                // It clears the upper half.
                self.plain(Instruction::Move { width: Width::W, to, from: whole });
            }
            return self.compare_registers(width, whole, Operand::Extended(whole, Extend::of(32, signed), 0));
        }
        let (high, upper_half) = (self.temporary(Type::I64), if signed { Binary::Smulh } else { Binary::Umulh });
        self.plain(Instruction::Binary { op: upper_half, width, to: high, left, right });
        self.plain(Instruction::Multiply { op: Multiply::Madd, width, to, left, right, addend: ZERO });
        self.compare_registers(
            width,
            high,
            if signed { Operand::Shifted(to, Shift::Asr, 63) } else { Operand::Immediate(0) },
        );
    }

    fn compare_registers(&mut self, width: Width, left: Register, right: Operand) {
        self.plain(Instruction::Arithmetic { op: Arithmetic::Subs, width, to: ZERO, left, right });
    }

    pub(super) fn set_boolean(&mut self, value: ValueId, flags: Flags) {
        let (to, flags) = (self.result(value), flags.opposite());
        self.plain(Instruction::Select { op: Select::Csinc, width: Width::W, to, yes: ZERO, no: ZERO, flags });
    }

    pub(super) fn choose(&mut self, value: ValueId, test: ValueId, yes: ValueId, no: ValueId) {
        let equality = |is_zero| if is_zero { Flags::Eq } else { Flags::Ne };
        let flags = match self.test(test) {
            Test::Flags(flags) => flags,
            Test::Zero { width, register, is_zero } => {
                self.compare_registers(width, register, Operand::Immediate(0));
                equality(is_zero)
            }
            Test::Bit { register: left, bit, is_zero } => {
                let right = Operand::Immediate(1 << bit);
                self.plain(Instruction::Logical { op: Logical::Ands, width: Width::X, to: ZERO, left, right });
                equality(is_zero)
            }
        };
        let (to, yes, no) = (self.result(value), self.register_or_zero(yes), self.register_or_zero(no));
        let op = if to.is_float() { Select::Fcsel } else { Select::Csel };
        self.plain(Instruction::Select { op, width: self.width(value), to, yes, no, flags });
    }
}
