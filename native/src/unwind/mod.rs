//! Tells debuggers, profilers and C++ how to find a function's caller, as DWARF's call frame information.
//!
//! Invariant: the rules hold at every instruction, since a signal or a profiler may stop the code at any.

pub mod windows;

use crate::code::{Code, FrameStep};
use crate::machine::{Format, Machine, Processor};
use gimli::write::{Address, CallFrameInstruction, CommonInformationEntry, FrameDescriptionEntry, FrameTable};
use gimli::{AArch64, Encoding, Register, X86_64};
use smelt_tast::Id;

pub fn frame_table(machine: Machine, functions: &[Code]) -> FrameTable {
    let encoding = Encoding { format: gimli::Format::Dwarf32, version: 1, address_size: 8 };
    let entry = Frame::new(machine.processor);
    let is_x64 = machine.processor == Processor::X64;
    let mut common = CommonInformationEntry::new(encoding, 1, -4, if is_x64 { X86_64::RA } else { AArch64::X30 });
    let width = if machine.format == Format::MachO { gimli::DW_EH_PE_absptr } else { gimli::DW_EH_PE_sdata4 };
    common.fde_address_encoding = gimli::DW_EH_PE_pcrel | width;
    common.add_instruction(entry.on_entry());
    if is_x64 {
        common.add_instruction(CallFrameInstruction::Offset(X86_64::RA, -8));
    }
    let mut table = FrameTable::default();
    let common = table.add_cie(common);
    for code in functions {
        let length = code.bytes.len() as u32;
        let mut rules = FrameDescriptionEntry::new(Address::Symbol { symbol: code.symbol.index(), addend: 0 }, length);
        let mut frame = Frame::new(machine.processor);
        for &(offset, step) in code.frame_steps.iter().filter(|&&(offset, _)| offset < length) {
            frame.take(step, |rule| rules.add_instruction(offset, rule));
        }
        table.add_fde(common, rules);
    }
    table
}

/// Follows one function's steps.
pub struct Frame {
    processor: Processor,
    /// How far the stack pointer lies below the canonical frame address, outside an epilogue.
    depth: i32,
    /// How much of that the present epilogue has given back.
    released: i32,
    anchor: Anchor,
    saved: Vec<Register>,
}

/// The register from which the canonical frame address is found.
#[derive(PartialEq, Eq)]
enum Anchor {
    StackPointer,
    FramePointer,
    ProbeLimit,
}

impl Frame {
    pub fn new(processor: Processor) -> Frame {
        Frame { processor, depth: first_depth(processor), released: 0, anchor: Anchor::StackPointer, saved: Vec::new() }
    }

    /// Reports each rule that the step changes.
    pub fn take(&mut self, step: FrameStep, mut rule: impl FnMut(CallFrameInstruction)) {
        match step {
            FrameStep::Push(register) => {
                self.grow(8, &mut rule);
                rule(CallFrameInstruction::Offset(self.register(register, false), -self.depth));
            }
            FrameStep::Probe(bytes) if self.anchor == Anchor::StackPointer => {
                self.anchor = Anchor::ProbeLimit;
                rule(CallFrameInstruction::Cfa(X86_64::R11, self.depth.saturating_add_unsigned(bytes)));
            }
            FrameStep::Allocate(bytes) => self.grow(bytes, rule),
            FrameStep::SetFramePointer(offset) => {
                self.anchor = Anchor::FramePointer;
                let pointer = if self.processor == Processor::X64 { X86_64::RBP } else { AArch64::X29 };
                rule(CallFrameInstruction::Cfa(pointer, self.depth - offset as i32));
            }
            FrameStep::Save { register, float, offset } => {
                let register = self.register(register, float);
                self.saved.push(register);
                rule(CallFrameInstruction::Offset(register, offset as i32 - self.depth));
            }
            FrameStep::Probe(_) | FrameStep::Enter => {}
            FrameStep::Release(bytes) => self.shrink(bytes, rule),
            FrameStep::Resume => {
                self.released = 0;
                rule(CallFrameInstruction::RestoreState);
            }
        }
    }

    fn grow(&mut self, bytes: u32, mut rule: impl FnMut(CallFrameInstruction)) {
        self.depth = self.depth.saturating_add_unsigned(bytes);
        match self.anchor {
            Anchor::StackPointer => rule(CallFrameInstruction::CfaOffset(self.depth)),
            Anchor::FramePointer => {}
            Anchor::ProbeLimit => {
                self.anchor = Anchor::StackPointer;
                rule(CallFrameInstruction::Cfa(X86_64::RSP, self.depth));
            }
        }
    }

    fn shrink(&mut self, bytes: u32, mut rule: impl FnMut(CallFrameInstruction)) {
        if self.released == 0 {
            rule(CallFrameInstruction::RememberState);
        }
        self.released = self.released.saturating_add_unsigned(bytes);
        let depth = self.depth - self.released;
        if self.anchor == Anchor::StackPointer {
            // What was pushed needs no new rule, since it stays in the red zone.
            rule(CallFrameInstruction::CfaOffset(depth));
        } else if depth == first_depth(self.processor) {
            rule(self.on_entry());
            self.saved.iter().for_each(|&register| rule(CallFrameInstruction::Restore(register)));
        }
    }

    fn on_entry(&self) -> CallFrameInstruction {
        let pointer = if self.processor == Processor::X64 { X86_64::RSP } else { AArch64::SP };
        CallFrameInstruction::Cfa(pointer, first_depth(self.processor))
    }

    /// DWARF's number for a register.
    fn register(&self, encoding: u8, float: bool) -> Register {
        const FIRST_X64: [u16; 8] = [0, 2, 1, 3, 7, 6, 4, 5];
        let number = u16::from(encoding);
        Register(match (self.processor, float) {
            (Processor::X64, false) => FIRST_X64.get(usize::from(encoding)).copied().unwrap_or(number),
            (Processor::X64, true) => X86_64::XMM0.0 + number,
            (Processor::Arm64, false) => number,
            (Processor::Arm64, true) => AArch64::V0.0 + number,
        })
    }
}

/// Only x86-64's call pushes its return address.
fn first_depth(processor: Processor) -> i32 {
    if processor == Processor::X64 { 8 } else { 0 }
}
