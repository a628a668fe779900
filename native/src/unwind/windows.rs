//! Describes a prologue to Windows, as the `UNWIND_INFO` of x86-64.
//!
//! Invariant: the stack pointer stays put between prologue and epilogue, so the frame pointer is described as any other
//! saved register is.

use crate::code::FrameStep;

const VERSION: u8 = 1;
const PUSH: u8 = 0;
const ALLOCATE_LARGE: u8 = 1;
const ALLOCATE_SMALL: u8 = 2;
const SAVE_VECTOR_FAR: u8 = 9;

/// `None` if the prologue has more bytes or steps than a byte can count.
pub fn description(steps: &[(u32, FrameStep)]) -> Option<Vec<u8>> {
    let prologue = steps.iter().position(|(_, step)| *step == FrameStep::Enter).map_or(&[][..], |last| &steps[..=last]);
    let length = u8::try_from(prologue.last().map_or(0, |(offset, _)| *offset)).ok()?;
    let mut bytes = vec![VERSION, length, 0, 0];
    for &(end, step) in prologue.iter().rev() {
        let (operation, detail, operand) = match step {
            FrameStep::Push(register) => (PUSH, register, None),
            FrameStep::Allocate(size @ 1..=128) => (ALLOCATE_SMALL, (size / 8 - 1) as u8, None),
            FrameStep::Allocate(size) => (ALLOCATE_LARGE, 1, Some(size)),
            // Only floats are saved so, once the stack has stopped growing.
            FrameStep::Save { register, offset, .. } => (SAVE_VECTOR_FAR, register, Some(offset)),
            _ => continue,
        };
        bytes.extend([end as u8, detail << 4 | operation]);
        bytes.extend(operand.into_iter().flat_map(u32::to_le_bytes));
    }
    bytes[2] = u8::try_from(bytes.len() / 2 - 2).ok()?;
    bytes.resize(bytes.len().next_multiple_of(4), 0);
    Some(bytes)
}
