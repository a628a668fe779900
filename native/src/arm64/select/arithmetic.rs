//! Arithmetic and logic, with the shifts, extensions and products that they can take in.

use crate::arm64::Arm64;
use crate::arm64::immediate::{fits_arithmetic, logical_immediate};
use crate::arm64::instruction::{
    self, Arithmetic, Extend, Instruction, Logical, Multiply, Operand, Shift, Width, ZERO,
};
use crate::arm64::op::Op;
use crate::hir::{self, Binary, Type, Unary, ValueId};
use crate::mir::{Register, Selector};

impl Selector<'_, Arm64> {
    pub(super) fn binary(&mut self, value: ValueId, op: Binary, left: ValueId, right: ValueId) {
        use instruction::Binary::*;
        let (to, width) = (self.result(value), self.width(value));
        let count = self.constant(right).map(|count| count as u8 % width.bits());
        let op = match (op, count) {
            (Binary::Add, _) if to.is_float() => Fadd,
            (Binary::Subtract, _) if to.is_float() => Fsub,
            (Binary::Multiply, _) if to.is_float() => Fmul,
            (Binary::FloatDivide, _) => Fdiv,
            (Binary::Add, _) => return self.sum(to, left, right),
            (Binary::Subtract, _) => return self.difference(to, left, right),
            (Binary::Multiply, _) => return self.multiply(Multiply::Madd, to, (left, right), ZERO),
            (Binary::Remainder { signed }, _) => {
                return self.remainder(to, left, right, if signed { Sdiv } else { Udiv });
            }
            (Binary::And, _) => return self.and(to, left, right),
            (Binary::Or, _) => return self.logical(Logical::Orr, to, left, right),
            (Binary::Xor, _) => return self.logical(Logical::Eor, to, left, right),
            (Binary::ShiftLeft, Some(count @ 1..)) => return self.shift_left(to, left, count),
            (Binary::ShiftRight { signed }, Some(low)) => {
                let from = self.register(left);
                return self.plain(Instruction::Extract { signed, width, to, from, low, length: width.bits() - low });
            }
            (Binary::RotateLeft, _) => return self.rotate_left(to, left, right, count),
            (Binary::ShiftLeft, _) => Lsl,
            (Binary::ShiftRight { signed }, _) => [Lsr, Asr][usize::from(signed)],
            (Binary::Divide { signed }, _) => [Udiv, Sdiv][usize::from(signed)],
            (Binary::MultiplyHigh { signed }, _) => [Umulh, Smulh][usize::from(signed)],
        };
        let (left, right) = (self.register(left), self.register(right));
        self.plain(Instruction::Binary { op, width, to, left, right });
    }

    fn sum(&mut self, to: Register, left: ValueId, right: ValueId) {
        let (left, right) = self.foldable_last(left, right);
        if let (&hir::Op::Slot(slot), Some(Ok(offset))) = (self.op(left), self.constant(right).map(i32::try_from)) {
            let place = self.slot(slot);
            return self.emit(Op::FrameAddress { to, place, offset });
        }
        match [(left, right), (right, left)].into_iter().find_map(|(addend, it)| Some((addend, self.factors(it)?))) {
            Some((addend, factors)) => {
                let addend = self.register(addend);
                self.multiply(Multiply::Madd, to, factors, addend);
            }
            None => self.arithmetic(Arithmetic::Add, to, left, right),
        }
    }

    fn difference(&mut self, to: Register, left: ValueId, right: ValueId) {
        match self.factors(right) {
            Some(factors) => {
                let minuend = self.register_or_zero(left);
                self.multiply(Multiply::Msub, to, factors, minuend);
            }
            None if self.constant(left) == Some(0) => self.negate(to, right),
            None => self.arithmetic(Arithmetic::Sub, to, left, right),
        }
    }

    pub(super) fn arithmetic(&mut self, op: Arithmetic, to: Register, left: ValueId, right: ValueId) {
        let (width, left) = (self.width(left), self.register(left));
        if let Some(constant) = self.constant(right) {
            return self.arithmetic_with_constant(op, width, to, left, constant);
        }
        let (unshifted, count) =
            self.shifted(right).filter(|it| it.1 == Shift::Lsl).map_or((right, 0), |it| (it.0, it.2));
        let right = match self.sole(unshifted) {
            Some(&hir::Op::Unary(Unary::Extend { bits, signed }, narrow)) if count <= 4 => {
                Operand::Extended(self.register(narrow), Extend::of(bits, signed), count)
            }
            _ => self.shifted_operand(right),
        };
        self.plain(Instruction::Arithmetic { op, width, to, left, right });
    }

    /// Subtracting a constant's negation sets the same flags as adding it, unless it is 0 or the minimum.
    fn arithmetic_with_constant(&mut self, op: Arithmetic, width: Width, to: Register, left: Register, constant: i64) {
        let (op, right) = match (fits_arithmetic(constant.unsigned_abs()), constant < 0) {
            (true, true) => (op.opposite(), Operand::Immediate(constant.unsigned_abs())),
            (true, false) => (op, Operand::Immediate(constant as u64)),
            (false, _) => (op, Operand::plain(self.integer(width.wrap(constant)))),
        };
        self.plain(Instruction::Arithmetic { op, width, to, left, right });
    }

    /// A register that holds `base + offset`.
    pub(super) fn displace(&mut self, base: Register, offset: i32) -> Register {
        if offset == 0 {
            return base;
        }
        let to = self.temporary(Type::I64);
        self.arithmetic_with_constant(Arithmetic::Add, Width::X, to, base, offset.into());
        to
    }

    pub(super) fn negate(&mut self, to: Register, value: ValueId) {
        let (width, right) = (self.width(value), self.shifted_operand(value));
        self.plain(Instruction::Arithmetic { op: Arithmetic::Sub, width, to, left: ZERO, right });
    }

    pub(super) fn complement(&mut self, to: Register, value: ValueId) {
        let (width, right) = (self.width(value), self.shifted_operand(value));
        self.plain(Instruction::Logical { op: Logical::Orn, width, to, left: ZERO, right });
    }

    fn multiply(&mut self, op: Multiply, to: Register, (left, right): (ValueId, ValueId), addend: Register) {
        let width = self.width(left);
        let half = |value| match *self.op(value) {
            hir::Op::Unary(Unary::Extend { bits: 32, signed }, narrow) if width == Width::X => Some((signed, narrow)),
            _ => None,
        };
        let (op, left, right) = match (op, half(left), half(right)) {
            (Multiply::Madd, Some((true, left)), Some((true, right))) => (Multiply::Smaddl, left, right),
            (Multiply::Madd, Some((false, left)), Some((false, right))) => (Multiply::Umaddl, left, right),
            _ => (op, left, right),
        };
        let (left, right) = (self.register(left), self.register(right));
        self.plain(Instruction::Multiply { op, width, to, left, right, addend });
    }

    fn remainder(&mut self, to: Register, left: ValueId, right: ValueId, divide: instruction::Binary) {
        let (width, quotient) = (self.width(left), self.temporary(Type::I64));
        let (left, right) = (self.register(left), self.register(right));
        self.plain(Instruction::Binary { op: divide, width, to: quotient, left, right });
        self.plain(Instruction::Multiply { op: Multiply::Msub, width, to, left: quotient, right, addend: left });
    }

    fn and(&mut self, to: Register, left: ValueId, right: ValueId) {
        let width = self.width(left);
        let mask = self.constant(right).map(|mask| width.wrap(mask)).filter(|mask| mask & mask.wrapping_add(1) == 0);
        match (self.shifted(left), mask.map(|mask| mask.count_ones() as u8)) {
            (Some((from, Shift::Lsr | Shift::Asr, low)), Some(length @ 1..)) if low + length <= width.bits() => {
                let from = self.register(from);
                self.plain(Instruction::Extract { signed: false, width, to, from, low, length });
            }
            _ => self.logical(Logical::And, to, left, right),
        }
    }

    pub(super) fn logical(&mut self, op: Logical, to: Register, left: ValueId, right: ValueId) {
        let (left, right) = self.foldable_last(left, right);
        let (width, left) = (self.width(left), self.register(left));
        let mask = self.constant(right).map(|mask| width.wrap(mask));
        let (op, right) = match (mask, self.sole(right), op.complemented()) {
            (Some(mask), ..) if logical_immediate(mask, width).is_some() => (op, Operand::Immediate(mask)),
            (_, Some(&hir::Op::Unary(Unary::Not, inner)), Some(op)) => (op, self.shifted_operand(inner)),
            _ => (op, self.shifted_operand(right)),
        };
        self.plain(Instruction::Logical { op, width, to, left, right });
    }

    fn shift_left(&mut self, to: Register, value: ValueId, low: u8) {
        let width = self.width(value);
        let (signed, length, value) = match self.sole(value) {
            Some(&hir::Op::Unary(Unary::Extend { bits, signed }, narrow)) => (signed, bits, narrow),
            _ => (false, width.bits(), value),
        };
        let from = self.register(value);
        self.plain(Instruction::Deposit { signed, width, to, from, low, length: length.min(width.bits() - low) });
    }

    fn rotate_left(&mut self, to: Register, value: ValueId, count: ValueId, known: Option<u8>) {
        let (width, from) = (self.width(value), self.register(value));
        if let Some(count) = known {
            return self.plain(Instruction::RotateRight {
                width,
                to,
                from,
                count: count.wrapping_neg() % width.bits(),
            });
        }
        let right = self.temporary(Type::I64);
        self.negate(right, count);
        self.plain(Instruction::Binary { op: instruction::Binary::Ror, width, to, left: from, right });
    }

    /// Orders the operands of a commutative operation, of which only the second can be more than a register.
    pub(super) fn foldable_last(&self, left: ValueId, right: ValueId) -> (ValueId, ValueId) {
        let saving = |value| match self.sole(value) {
            _ if self.constant(value).is_some() => 2,
            Some(hir::Op::Unary(Unary::Extend { .. } | Unary::Not, _)) => 1,
            _ => u8::from(self.shifted(value).is_some()),
        };
        if saving(left) > saving(right) { (right, left) } else { (left, right) }
    }

    fn factors(&self, value: ValueId) -> Option<(ValueId, ValueId)> {
        match *self.sole(value)? {
            hir::Op::Binary(Binary::Multiply, left, right) if self.scaled(value).is_none() => Some((left, right)),
            _ => None,
        }
    }

    fn shifted(&self, value: ValueId) -> Option<(ValueId, Shift, u8)> {
        match *self.sole(value)? {
            hir::Op::Binary(Binary::ShiftRight { signed }, inner, count) => {
                let count = self.constant(count)? as u8 % self.width(value).bits();
                Some((inner, if signed { Shift::Asr } else { Shift::Lsr }, count))
            }
            _ => self.scaled(value).map(|(inner, count)| (inner, Shift::Lsl, count)),
        }
    }

    fn shifted_operand(&mut self, value: ValueId) -> Operand {
        let (value, shift, count) = self.shifted(value).unwrap_or((value, Shift::Lsl, 0));
        Operand::Shifted(self.register_or_zero(value), shift, count)
    }
}

impl Arithmetic {
    fn opposite(self) -> Arithmetic {
        match self {
            Arithmetic::Add => Arithmetic::Sub,
            Arithmetic::Adds => Arithmetic::Subs,
            Arithmetic::Sub => Arithmetic::Add,
            Arithmetic::Subs => Arithmetic::Adds,
        }
    }
}

impl Logical {
    fn complemented(self) -> Option<Logical> {
        match self {
            Logical::And => Some(Logical::Bic),
            Logical::Orr => Some(Logical::Orn),
            Logical::Eor => Some(Logical::Eon),
            _ => None,
        }
    }
}
