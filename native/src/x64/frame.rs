//! Prologues and epilogues, in the one shape that both DWARF and Windows can describe.
//!
//! Below the return address lie the pushed registers, any padding, the saved float registers, and then the locals.

use super::instruction::{Address, Code, Instruction, Mnemonic, Size};
use super::{Emitter, R11, RBP, RSP};
use crate::code::FrameStep;
use crate::machine::Format;
use crate::mir::{Frame, PAGE, Register};

pub fn complete(frame: &mut Frame, optimize: bool) {
    frame.frame_pointer = !optimize || frame.realignment.is_some();
    let below = frame.locals + 16 * frame.saved.floats.count_ones();
    frame.size = pushed_bytes(frame) + below;
    if frame.calls || below > 0 {
        frame.size = frame.size.next_multiple_of(16);
    }
}

/// With the return address.
fn pushed_bytes(frame: &Frame) -> u32 {
    8 * (1 + u32::from(frame.frame_pointer) + frame.saved.integers.count_ones())
}

/// The most that realignment may add. Only System V asks for it, so Windows never has to describe it.
fn slack(frame: &Frame) -> u32 {
    frame.realignment.map_or(0, |alignment| alignment - 16)
}

fn saved_floats(frame: &Frame) -> impl Iterator<Item = (Register, u32)> {
    frame.saved.each_float().zip((frame.locals..).step_by(16))
}

impl Emitter<'_> {
    pub(super) fn enter(&mut self) {
        let frame = self.frame;
        if frame.frame_pointer {
            self.push(RBP);
            self.binary(Mnemonic::Move, Size::Quad, RBP, RSP);
            self.step(FrameStep::SetFramePointer(0));
        }
        frame.saved.each_integer().for_each(|register| self.push(register));
        self.allocate(frame.size - pushed_bytes(frame) + slack(frame));
        if let Some(alignment) = frame.realignment {
            // Upwards, so that it stays among the pages that have been touched.
            self.binary(Mnemonic::ADD, Size::Quad, RSP, i64::from(slack(frame)));
            self.binary(Mnemonic::AND, Size::Quad, RSP, -i64::from(alignment));
        }
        for (register, offset) in saved_floats(frame) {
            self.binary(Mnemonic::MoveVector, Size::Quad, Address::at(RSP, offset as i32), register);
            self.step(FrameStep::Save { register: register.number(), float: true, offset });
        }
        self.step(FrameStep::Enter);
    }

    pub(super) fn leave(&mut self) {
        let frame = self.frame;
        for (register, offset) in saved_floats(frame) {
            self.binary(Mnemonic::MoveVector, Size::Quad, register, Address::at(RSP, offset as i32));
        }
        let allocated = frame.size - pushed_bytes(frame);
        if frame.realignment.is_some() {
            self.binary(Mnemonic::LoadAddress, Size::Quad, RSP, self.in_frame(allocated as i32));
            self.step(FrameStep::Release(allocated + slack(frame)));
        } else if allocated > 0 {
            self.binary(Mnemonic::ADD, Size::Quad, RSP, i64::from(allocated));
            self.step(FrameStep::Release(allocated));
        }
        for register in frame.saved.each_integer().rev().chain(frame.frame_pointer.then_some(RBP)) {
            self.unary(Mnemonic::Pop, Size::Quad, register);
            self.step(FrameStep::Release(8));
        }
        self.emit(Instruction::bare(Mnemonic::Return));
        if frame.size > 8 {
            self.step(FrameStep::Resume);
        }
    }

    /// Of anything but an outgoing argument.
    pub(super) fn in_frame(&self, offset: i32) -> Address {
        match self.frame.realignment {
            Some(_) => Address::at(RBP, offset + 16 - self.frame.size as i32),
            None => Address::at(RSP, offset),
        }
    }

    fn push(&mut self, register: Register) {
        self.unary(Mnemonic::Push, Size::Quad, register);
        self.step(FrameStep::Push(register.number()));
    }

    /// Touches each page on the way. No convention passes anything in `%r11`.
    fn allocate(&mut self, bytes: u32) {
        let (page, whole_pages) = (i64::from(PAGE), i64::from(bytes - bytes % PAGE));
        let mut rest = i64::from(bytes);
        if whole_pages > 0 {
            let again = self.new_label();
            if self.module.machine.format == Format::Coff {
                // Windows unwinds from the fault, so the stack pointer waits.
                self.binary(Mnemonic::XOR, Size::Long, R11, R11);
                self.bind(again);
                self.binary(Mnemonic::SUBTRACT, Size::Quad, R11, page);
                self.binary(Mnemonic::Test, Size::Quad, Address::indexed(RSP, R11, 0), R11);
                self.binary(Mnemonic::COMPARE, Size::Quad, R11, -whole_pages);
            } else {
                // Elsewhere a stack may refuse to grow far below its pointer.
                self.binary(Mnemonic::LoadAddress, Size::Quad, R11, Address::at(RSP, -whole_pages as i32));
                self.step(FrameStep::Probe(whole_pages as u32));
                self.bind(again);
                self.binary(Mnemonic::SUBTRACT, Size::Quad, RSP, page);
                self.binary(Mnemonic::Test, Size::Quad, Address::at(RSP, 0), R11);
                self.binary(Mnemonic::COMPARE, Size::Quad, RSP, R11);
                rest -= whole_pages;
            }
            self.emit(Instruction::jump(Some(Code::NotEqual), again));
        }
        if rest > 0 {
            self.binary(Mnemonic::SUBTRACT, Size::Quad, RSP, rest);
        }
        if bytes > 0 {
            self.step(FrameStep::Allocate(bytes));
        }
    }
}
