//! Describes a prologue to Windows, as the `UNWIND_INFO` of x86-64.
//!
//! Invariant: the stack pointer stays put between prologue and epilogue, so the frame pointer is described as any other
//! saved register is.

use crate::code::FrameStep;

const VERSION: u8 = 1;
const PUSH: u8 = 0;
const ALLOCATE_LARGE: u8 = 1;
const ALLOCATE_SMALL: u8 = 2;
const SAVE_VECTOR: u8 = 8;
const SAVE_VECTOR_FAR: u8 = 9;
/// The header, and two slots even if there are no steps.
const SHORTEST: usize = 8;

/// `None` if the prologue has more bytes or steps than a byte can count.
pub fn description(steps: &[(u32, FrameStep)]) -> Option<Vec<u8>> {
    let prologue = steps.iter().position(|(_, step)| *step == FrameStep::Enter).map_or(&[][..], |last| &steps[..=last]);
    let length = u8::try_from(prologue.last().map_or(0, |(offset, _)| *offset)).ok()?;
    let mut bytes = vec![VERSION, length, 0, 0];
    for &(end, step) in prologue.iter().rev() {
        // Each step must take its shortest form. An operand that has only one slot is scaled.
        let (operation, detail, operand, slots) = match step {
            FrameStep::Push(register) => (PUSH, register, 0, 0),
            FrameStep::Allocate(size @ 8..=128) => (ALLOCATE_SMALL, (size / 8 - 1) as u8, 0, 0),
            FrameStep::Allocate(size @ ..0x8_0000) => (ALLOCATE_LARGE, 0, size / 8, 1),
            FrameStep::Allocate(size) => (ALLOCATE_LARGE, 1, size, 2),
            // Only floats are saved so, once the stack has stopped growing.
            FrameStep::Save { register, offset: offset @ ..0x10_0000, .. } => (SAVE_VECTOR, register, offset / 16, 1),
            FrameStep::Save { register, offset, .. } => (SAVE_VECTOR_FAR, register, offset, 2),
            _ => continue,
        };
        bytes.extend([end as u8, detail << 4 | operation]);
        bytes.extend(&operand.to_le_bytes()[..2 * slots]);
    }
    bytes[2] = u8::try_from(bytes.len() / 2 - 2).ok()?;
    bytes.resize(bytes.len().next_multiple_of(4).max(SHORTEST), 0);
    Some(bytes)
}
