//! Chooses AArch64's operations for HIR's.
//!
//! Invariant: making a constant or an address keeps the flags, so it may come between a comparison and its use.

mod arithmetic;
mod conditions;
mod memory;

use super::Arm64;
use super::immediate::float_immediate;
use super::instruction::{self, Convert, Instruction, Reach, VECTOR_SCRATCH, Width, ZERO};
use super::op::Op;
use crate::hir::{self, Type, Unary, ValueId};
use crate::mir::{Register, Selector};
use crate::module::SymbolId;

/// Every format can hold such an offset in a relocation.
const ADDENDS: std::ops::Range<i32> = 0..1 << 20;

impl Selector<'_, Arm64> {
    pub(super) fn select(&mut self, value: ValueId) {
        match *self.op(value) {
            hir::Op::Unary(op, operand) => self.unary(value, op, operand),
            hir::Op::Binary(op, left, right) => self.binary(value, op, left, right),
            hir::Op::Compare(condition, left, right) => {
                let flags = self.compare(condition, left, right);
                self.set_boolean(value, flags);
            }
            hir::Op::Select(test, yes, no) => self.choose(value, test, yes, no),
            hir::Op::ThreadLocal(symbol) => {
                let to = self.result(value);
                self.note_call(0);
                self.emit(Op::ThreadLocal { to, symbol });
            }
            hir::Op::Load(access) => self.select_load(value, access),
            hir::Op::Store(access, stored) => self.select_store(access, stored),
            hir::Op::Copy { to, from, size } => self.copy_bytes(to, Some(from), size),
            hir::Op::Zero { to, size } => self.copy_bytes(to, None, size),
            hir::Op::CompareAndSwap(access, expected, new) => self.compare_and_swap(value, access, expected, new),
            hir::Op::Fence => self.plain(Instruction::Barrier),
            ref op => unreachable!("{op:?} is selected for every processor alike"),
        }
    }

    pub(super) fn materialize(&mut self, value: ValueId) -> Register {
        let (ty, width) = (self.ty(value), self.width(value));
        match *self.op(value) {
            hir::Op::Constant(bits) if ty.is_float() => {
                let (to, bits) = (self.temporary(ty), width.wrap(bits));
                self.emit(match float_immediate(bits, width) {
                    Some(byte) => Op::Plain(Instruction::MoveFloat { width, to, byte }),
                    None if bits == 0 => Op::Plain(Instruction::Move { width, to, from: ZERO }),
                    None => Op::Literal { width, to, bits },
                });
                to
            }
            hir::Op::Constant(bits) => self.integer(width.wrap(bits)),
            hir::Op::Symbol(symbol, offset) => self.symbol(symbol, offset),
            hir::Op::Slot(slot) => {
                let (to, place) = (self.temporary(ty), self.slot(slot));
                self.emit(Op::FrameAddress { to, place, offset: 0 });
                to
            }
            ref op => unreachable!("{op:?} is no constant"),
        }
    }

    fn symbol(&mut self, symbol: SymbolId, offset: i32) -> Register {
        let [page, to] = [(); 2].map(|()| self.temporary(Type::I64));
        let reach = if self.module.symbols[symbol].scope.is_far() { Reach::Table } else { Reach::Direct };
        let addend = if reach == Reach::Direct && ADDENDS.contains(&offset) { offset } else { 0 };
        self.plain(Instruction::Page { reach, to: page, symbol, offset: addend });
        self.plain(match reach {
            Reach::Direct => Instruction::AddInPage { reach, to, page, symbol, offset: addend },
            _ => Instruction::LoadInPage { reach, to, page, symbol },
        });
        self.displace(to, offset - addend)
    }

    fn unary(&mut self, value: ValueId, op: Unary, operand: ValueId) {
        use instruction::Unary::*;
        let (to, width) = (self.result(value), self.width(value));
        match op {
            Unary::Extend { bits, signed } => return self.extend(value, operand, bits, signed),
            Unary::Negate if !to.is_float() => return self.negate(to, operand),
            Unary::Not => return self.complement(to, operand),
            _ => {}
        }
        let (from, from_width) = (self.register(operand), self.width(operand));
        let simple = |op| Instruction::Unary { op, width, to, from };
        let convert = |op| Instruction::Convert { op, to: (to, width), from: (from, from_width) };
        let last = match op {
            Unary::Negate => simple(Fneg),
            Unary::SquareRoot => simple(Fsqrt),
            Unary::SwapBytes => simple(Rev),
            Unary::LeadingZeros => simple(Clz),
            Unary::TrailingZeros => {
                let reversed = self.temporary(Type::I64);
                self.plain(Instruction::Unary { op: Rbit, width, to: reversed, from });
                Instruction::Unary { op: Clz, width, to, from: reversed }
            }
            Unary::CountOnes => {
                self.plain(Instruction::Move { width, to: VECTOR_SCRATCH, from });
                self.plain(Instruction::CountInBytes);
                self.plain(Instruction::AddBytes);
                Instruction::Move { width, to, from: VECTOR_SCRATCH }
            }
            Unary::BitCast | Unary::Truncate => Instruction::Move { width, to, from },
            Unary::ConvertFloat => convert(Convert::Fcvt),
            Unary::ToFloat => convert(Convert::Scvtf),
            Unary::ToInteger => convert(Convert::Fcvtzs),
            Unary::Extend { .. } | Unary::Not => unreachable!("these fold their operands"),
        };
        self.plain(last);
    }

    fn extend(&mut self, value: ValueId, operand: ValueId, length: u8, signed: bool) {
        if let Some(access) = self.extending_load(operand, length / 8, signed) {
            return self.select_load(value, access);
        }
        let (to, from) = (self.result(value), self.register(operand));
        let width = if signed { self.width(value) } else { Width::W };
        self.plain(match length == width.bits() {
            true => Instruction::Move { width, to, from },
            false => Instruction::Extract { signed, width, to, from, low: 0, length },
        });
    }

    fn plain(&mut self, instruction: Instruction) {
        self.emit(Op::Plain(instruction));
    }

    fn width(&self, value: ValueId) -> Width {
        Width::of_bytes(self.ty(value).bytes())
    }

    fn integer(&mut self, bits: u64) -> Register {
        let to = self.temporary(Type::I64);
        self.emit(Op::Constant { to, bits });
        to
    }

    /// Only for an operand in which 31 does not mean the stack pointer.
    fn register_or_zero(&mut self, value: ValueId) -> Register {
        if self.constant(value) == Some(0) && !self.ty(value).is_float() { ZERO } else { self.register(value) }
    }
}
