//! From MIR's operations, with real registers and a known frame, to instructions.

use super::Arm64;
use super::immediate::{build_constant, fits_arithmetic, offset_fits};
use super::instruction::*;
use super::op::{DESCRIPTOR, Op, RESOLVER};
use crate::assembly::Label;
use crate::machine::Format;
use crate::mir::{Emitter, Register};
use crate::module::SymbolId;

impl Emitter<'_, Arm64> {
    pub(super) fn expand(&mut self, op: &Op) {
        match *op {
            Op::Plain(instruction) => self.emit(instruction),
            Op::Constant { to, bits } => self.set(to, bits),
            Op::Literal { width, to, bits } => {
                let label = self.constant(bits.into(), width.bits() / 8);
                self.emit(Instruction::Label { load: Some(width), to, label, far: false });
            }
            Op::FrameAddress { to, place, offset } => {
                self.offset_from_sp(to, i64::from(self.frame.offset(place)) + i64::from(offset))
            }
            Op::FrameTransfer { kind, bytes, register, place, offset } => {
                self.transfer_in_frame(kind, bytes, register, i64::from(self.frame.offset(place)) + i64::from(offset))
            }
            Op::ThreadLocal { symbol, .. } => self.thread_local(symbol),
            Op::CompareAndSwap { bytes, address, expected, new } => {
                self.compare_and_swap(bytes, address, expected, new)
            }
        }
    }

    pub(super) fn copy(&mut self, to: Register, from: Register) {
        match (to.is_spill(), from.is_spill()) {
            (true, _) => self.transfer_in_frame(Transfer::Store, 8, from, self.frame.spill_offset(to).into()),
            (_, true) => self.transfer_in_frame(Transfer::Load, 8, to, self.frame.spill_offset(from).into()),
            _ => self.emit(Instruction::Move { width: Width::X, to, from }),
        }
    }

    pub(super) fn set(&mut self, to: Register, bits: u64) {
        build_constant(to, bits).into_iter().for_each(|instruction| self.emit(instruction));
    }

    pub(super) fn offset_from_sp(&mut self, to: Register, offset: i64) {
        let (op, distance) = (if offset < 0 { Arithmetic::Sub } else { Arithmetic::Add }, offset.unsigned_abs());
        let right = if fits_arithmetic(distance) {
            Operand::Immediate(distance)
        } else {
            self.set(SCRATCH, distance);
            Operand::Extended(SCRATCH, Extend::Uxtx, 0)
        };
        self.emit(Instruction::Arithmetic { op, width: Width::X, to, left: SP, right });
    }

    pub(super) fn transfer_in_frame(&mut self, kind: Transfer, bytes: u8, register: Register, offset: i64) {
        let address = if offset_fits(offset, bytes) {
            Address::Offset(SP, offset as i32)
        } else {
            self.set(SCRATCH, offset as u64);
            Address::Indexed { base: SP, index: SCRATCH, extend: Extend::Uxtx, scaled: false }
        };
        self.emit(Instruction::Transfer { kind, bytes, register, address });
    }

    pub(super) fn dispatch(&mut self, label: Label, index: Register, [base, entry]: [Register; 2]) {
        let (address, right) =
            (Address::Indexed { base, index, extend: Extend::Uxtx, scaled: true }, Operand::plain(entry));
        self.emit(Instruction::Label { load: None, to: base, label, far: false });
        self.emit(Instruction::Transfer { kind: Transfer::LoadSignedX, bytes: 4, register: entry, address });
        self.emit(Instruction::Arithmetic { op: Arithmetic::Add, width: Width::X, to: base, left: base, right });
        self.emit(Instruction::JumpTo(base));
    }

    /// In an executable, ELF's linker shortens this sequence, which it must therefore find unchanged.
    fn thread_local(&mut self, symbol: SymbolId) {
        let (reach, to, page) = (Reach::Thread, DESCRIPTOR, DESCRIPTOR);
        self.emit(Instruction::Page { reach, to, symbol, offset: 0 });
        if self.module.machine.format == Format::MachO {
            self.emit(Instruction::LoadInPage { reach, to, page, symbol });
            let address = Address::Offset(DESCRIPTOR, 0);
            self.emit(Instruction::Transfer { kind: Transfer::Load, bytes: 8, register: RESOLVER, address });
            return self.emit(Instruction::CallTo(RESOLVER));
        }
        self.emit(Instruction::LoadInPage { reach, to: RESOLVER, page, symbol });
        self.emit(Instruction::AddInPage { reach, to, page, symbol, offset: 0 });
        self.emit(Instruction::CallDescriptor { resolver: RESOLVER, symbol });
        self.emit(Instruction::ThreadPointer(RESOLVER));
        let right = Operand::plain(DESCRIPTOR);
        self.emit(Instruction::Arithmetic { op: Arithmetic::Add, width: Width::X, to, left: RESOLVER, right });
    }

    /// It is one operation because a spill between the exclusive load and store could make the store fail for ever.
    fn compare_and_swap(&mut self, bytes: u8, base: Register, expected: Register, new: Register) {
        let (again, done, width) = (self.new_label(), self.new_label(), Width::of_bytes(bytes));
        let right = if bytes < 4 {
            Operand::Extended(expected, Extend::of(8 * bytes, false), 0)
        } else {
            Operand::plain(expected)
        };
        self.bind(again);
        self.emit(Instruction::Ordered { op: Ordered::Ldaxr, bytes, register: SCRATCH, base });
        self.emit(Instruction::Arithmetic { op: Arithmetic::Subs, width, to: ZERO, left: SCRATCH, right });
        self.emit(Instruction::Branch { test: Test::Flags(Flags::Ne), label: done, far: false });
        self.emit(Instruction::Ordered { op: Ordered::Stlxr, bytes, register: new, base });
        let test = Test::Zero { width: Width::W, register: SECOND_SCRATCH, is_zero: false };
        self.emit(Instruction::Branch { test, label: again, far: false });
        self.bind(done);
    }
}
