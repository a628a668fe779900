//! One function's machine code, and what an object file or a debugger needs to know of it.
//!
//! Invariant: the code is position independent, and its jump tables and constants lie inside it.

use crate::hir::Variable;
use crate::module::SymbolId;
use serde::{Deserialize, Serialize};
use smelt_tast::Span;
use std::ops::Range;

#[derive(Clone, Debug)]
pub struct Code {
    pub symbol: SymbolId,
    /// They start at a multiple of `alignment`.
    pub bytes: Vec<u8>,
    pub alignment: u32,
    /// The bytes that are no instructions, such as jump tables and constants, in ascending order.
    pub data: Vec<Range<u32>>,
    pub relocations: Vec<Relocation>,
    /// Where the code for each place in the source starts, in ascending order. Empty without debug information.
    pub lines: Vec<(u32, Span)>,
    /// Each step, with the offset of the instruction that follows it.
    pub frame_steps: Vec<(u32, FrameStep)>,
    /// The variables that stay in the frame, each with its offset from the canonical frame address.
    pub variables: Vec<(Variable, i32)>,
}

#[derive(Clone, Copy, Debug)]
pub struct Relocation {
    /// Of the four bytes to patch, which on x86-64 are zeros and on AArch64 an instruction with a zero field.
    pub offset: u32,
    pub kind: RelocationKind,
    pub symbol: SymbolId,
    /// As ELF counts it: on x86-64, -4 if the field ends its instruction.
    pub addend: i64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RelocationKind {
    /// `call symbol` or `jmp symbol`.
    X64Call,
    /// `symbol(%rip)`.
    X64Relative,
    /// `movq symbol@GOTPCREL(%rip), ...`. COFF has no such table, so its writer makes a pointer for each symbol.
    X64Table,
    /// ELF: `movq symbol@GOTTPOFF(%rip), ...`.
    X64ThreadOffset,
    /// ELF: `leaq symbol@TLSGD(%rip), %rdi`, before a call of `__tls_get_addr`.
    X64ThreadDynamic,
    /// Mach-O: `movq symbol@TLVP(%rip), %rdi`.
    X64ThreadDescriptor,

    /// `bl symbol` or `b symbol`.
    Arm64Call,
    /// `adrp`, then `add`.
    Arm64Page,
    Arm64PageOffset,
    /// `adrp`, then `ldr`, of the symbol's entry in the table.
    Arm64TablePage,
    Arm64TablePageOffset,
    /// `adrp`, then `ldr`, of a descriptor: ELF's `tlsdesc` or Mach-O's `TLVP`.
    Arm64ThreadPage,
    Arm64ThreadLoad,
    /// The `add` and the `blr` that end ELF's `tlsdesc` sequence.
    Arm64ThreadAdd,
    Arm64ThreadCall,
}

/// What an instruction did to the frame. A register is given as the processor encodes it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum FrameStep {
    /// x86-64's `push`.
    Push(u8),
    /// x86-64's `%r11` now lies so many bytes below the stack pointer, which may move until the next `Allocate`.
    Probe(u32),
    /// The stack grew by so many bytes.
    Allocate(u32),
    /// The frame pointer now lies so many bytes above the stack pointer.
    SetFramePointer(u32),
    /// A register was stored so many bytes above the stack pointer.
    Save { register: u8, float: bool, offset: u32 },
    /// The prologue is over.
    Enter,
    /// An epilogue has given back so many bytes.
    Release(u32),
    /// After its `ret`, the frame is again as `Enter` found it.
    Resume,
}
