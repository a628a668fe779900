//! Prologues and epilogues, which AAPCS64 and Apple's variant share.
//!
//! Invariant: a function that has any frame has a frame record, which `x29` points at. The saved registers lie above
//! the record and the locals below it, and no untouched page lies between two frames' records.

use super::Arm64;
use super::instruction::*;
use crate::code::FrameStep;
use crate::mir::{Emitter, Frame, PAGE, Register};
use smallvec::SmallVec;

/// How far below its caller's stack pointer a callee first writes: past a record and 18 saved registers.
const LARGEST_SAVE_AREA: u32 = 160;

pub fn complete(frame: &mut Frame, optimize: bool) {
    let saved = frame.saved.integers.count_ones() + frame.saved.floats.count_ones();
    frame.frame_pointer = frame.calls || frame.locals > 0 || saved > 0 || !optimize;
    frame.size = if frame.frame_pointer { frame.locals + (16 + 8 * saved).next_multiple_of(16) } else { 0 };
}

impl Emitter<'_, Arm64> {
    pub(super) fn prologue(&mut self) {
        if self.frame.frame_pointer {
            let area = self.frame.size - self.frame.locals;
            self.emit(record(false, -(area as i32), Indexing::Before));
            self.step(FrameStep::Allocate(area));
            self.note_saved(&[FRAME_POINTER, LINK], 0);
            self.offset_from_sp(FRAME_POINTER, 0);
            self.step(FrameStep::SetFramePointer(0));
            self.transfer_saved(false);
            self.allocate(self.frame.locals);
        }
        self.step(FrameStep::Enter);
    }

    pub(super) fn epilogue(&mut self) {
        if !self.frame.frame_pointer {
            return self.emit(Instruction::Return);
        }
        if self.frame.locals > 0 {
            let (op, right) = (Arithmetic::Add, Operand::Immediate(0));
            self.emit(Instruction::Arithmetic { op, width: Width::X, to: SP, left: FRAME_POINTER, right });
        }
        self.transfer_saved(true);
        self.emit(record(true, (self.frame.size - self.frame.locals) as i32, Indexing::After));
        self.step(FrameStep::Release(self.frame.size));
        self.emit(Instruction::Return);
        self.step(FrameStep::Resume);
    }

    fn transfer_saved(&mut self, load: bool) {
        let saved = self.frame.saved;
        let saved: SmallVec<[Register; 18]> = saved.each_integer().chain(saved.each_float()).collect();
        let mut offset = 16;
        for group in saved.chunk_by(|a, b| a.is_float() == b.is_float()).flat_map(|class| class.chunks(2)) {
            if let [first, second] = *group {
                self.emit(Instruction::Pair { load, first, second, base: SP, offset, indexing: Indexing::Plain });
            } else {
                self.transfer_in_frame(if load { Transfer::Load } else { Transfer::Store }, 8, group[0], offset.into());
            }
            if !load {
                self.note_saved(group, offset as u32);
            }
            offset += 8 * group.len() as i32;
        }
    }

    fn note_saved(&mut self, registers: &[Register], first: u32) {
        for (register, offset) in registers.iter().zip((first..).step_by(8)) {
            self.step(FrameStep::Save { register: register.number(), float: register.is_float(), offset });
        }
    }

    fn allocate(&mut self, bytes: u32) {
        if bytes == 0 {
            return;
        }
        let (pages, rest) = (bytes / PAGE, bytes % PAGE);
        if pages > 0 {
            let again = self.new_label();
            let (to, left, right) = (SECOND_SCRATCH, SECOND_SCRATCH, Operand::Immediate(1));
            self.set(SECOND_SCRATCH, pages.into());
            self.bind(again);
            self.offset_from_sp(SP, -i64::from(PAGE));
            self.probe();
            self.emit(Instruction::Arithmetic { op: Arithmetic::Subs, width: Width::W, to, left, right });
            self.emit(Instruction::Branch { test: Test::Flags(Flags::Ne), label: again, far: false });
        }
        if rest > 0 {
            self.offset_from_sp(SP, -i64::from(rest));
        }
        if rest + LARGEST_SAVE_AREA > PAGE {
            self.probe();
        }
        self.step(FrameStep::Allocate(bytes));
    }

    fn probe(&mut self) {
        self.transfer_in_frame(Transfer::Store, 8, ZERO, 0);
    }
}

fn record(load: bool, offset: i32, indexing: Indexing) -> Instruction {
    Instruction::Pair { load, first: FRAME_POINTER, second: LINK, base: SP, offset, indexing }
}
