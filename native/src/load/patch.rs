//! Fills in the fields of instructions, once it is known where they will run.

use crate::code::RelocationKind::{self, *};
use crate::machine::Processor;

pub const STUB_SIZE: usize = 16;

pub fn reads_table(kind: RelocationKind) -> bool {
    matches!(kind, X64Table | Arm64TablePage | Arm64TablePageOffset)
}

pub fn is_call(kind: RelocationKind) -> bool {
    matches!(kind, X64Call | Arm64Call)
}

/// Aims the field at the start of `bytes`, which will lie at `here`. If it is too narrow it is left alone, and the answer is `None`.
pub fn apply(kind: RelocationKind, bytes: &mut [u8], here: usize, target: i64) -> Option<()> {
    let bits = field(kind, here as i64, target)?;
    let word = bytes.first_chunk_mut()?;
    *word = (u32::from_le_bytes(*word) | bits).to_le_bytes();
    Some(())
}

fn field(kind: RelocationKind, here: i64, target: i64) -> Option<u32> {
    let signed = |value: i64, bits: u32| {
        (value << (64 - bits) >> (64 - bits) == value).then_some(value as u32 & (u32::MAX >> (32 - bits)))
    };
    let within_page = target as u32 & 0xFFF;
    match kind {
        X64Call | X64Relative | X64Table => signed(target - here, 32),
        Arm64Call => signed((target - here) >> 2, 26),
        Arm64Page | Arm64TablePage => {
            signed((target >> 12) - (here >> 12), 21).map(|pages| (pages & 3) << 29 | (pages >> 2) << 5)
        }
        Arm64PageOffset => Some(within_page << 10),
        Arm64TablePageOffset => Some((within_page / 8) << 10),
        _ => unreachable!("code for memory has no {kind:?}"),
    }
}

/// A jump to the address that the table holds at `entry`.
pub fn write_stub(processor: Processor, bytes: &mut [u8], here: usize, entry: usize) -> Option<()> {
    match processor {
        Processor::X64 => {
            // jmp *entry(%rip)
            bytes[..2].copy_from_slice(&[0xFF, 0x25]);
            apply(X64Table, &mut bytes[2..], here + 2, entry as i64 - 4)
        }
        Processor::Arm64 => {
            // adrp x16, entry; ldr x16, [x16, :lo12:entry]; br x16
            bytes[..12].copy_from_slice([0x9000_0010, 0xF940_0210, 0xD61F_0200].map(u32::to_le_bytes).as_flattened());
            apply(Arm64TablePage, bytes, here, entry as i64)?;
            apply(Arm64TablePageOffset, &mut bytes[4..], here + 4, entry as i64)
        }
    }
}

/// Makes the processor fetch what has been written, and not what its cache holds.
pub fn publish(code: &[u8]) {
    unsafe extern "C" {
        fn __clear_cache(start: *const u8, end: *const u8);
    }
    let range = code.as_ptr_range();
    // SAFETY: the range is mapped, and nothing in it changes.
    unsafe { __clear_cache(range.start, range.end) }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The words are those that GNU's linker gives these instructions at 0x400078 and the addresses after it.
    #[test]
    fn fields_are_those_of_a_linker() {
        for (kind, instruction, here, target, linked) in [
            (Arm64Call, 0x9400_0000, 0x40_0078, 0x1000, 0x97F0_03E2),
            (Arm64Page, 0x9000_0000, 0x40_007C, 0x7654_3218, 0xF03B_0A00),
            (Arm64PageOffset, 0x9100_0000, 0x40_0080, 0x7654_3218, 0x9108_6000),
            (Arm64TablePageOffset, 0xF940_0000, 0x40_0084, 0x7654_3218, 0xF941_0C00),
        ] {
            assert_eq!(field(kind, here, target).map(|bits| instruction | bits), Some(linked), "{kind:?}");
        }
    }

    #[test]
    fn a_field_reaches_only_so_far() {
        for (kind, reach) in [(X64Call, 1 << 31), (Arm64Call, 1 << 27), (Arm64Page, 1 << 32)] {
            let fits = |distance: i64| field(kind, 1 << 40, (1 << 40) + distance).is_some();
            assert_eq!([-reach - 4, -reach, reach - 4, reach].map(fits), [false, true, true, false], "{kind:?}");
        }
    }
}
