//! Which constants fit inside an instruction, and how the others are built.

use super::instruction::{Instruction, Logical, MoveWide, Operand, Width, ZERO};
use crate::mir::Register;
use smallvec::{SmallVec, smallvec};

pub fn fits_arithmetic(value: u64) -> bool {
    value & !0xfff == 0 || value & !0xfff000 == 0
}

/// Whether a load or store of so many bytes can add it to its base.
pub fn offset_fits(offset: i64, bytes: u8) -> bool {
    (-256..256).contains(&offset) || is_scaled(offset, bytes)
}

pub fn is_scaled(offset: i64, bytes: u8) -> bool {
    offset % i64::from(bytes) == 0 && (0..4096).contains(&(offset / i64::from(bytes)))
}

/// The 13 bits for a run of ones that is rotated within 2 to 64 bits, and repeated.
pub fn logical_immediate(value: u64, width: Width) -> Option<u32> {
    let value = if width == Width::W { value << 32 | value } else { value };
    if value == 0 || value == u64::MAX {
        return None;
    }
    // Clearing the trailing ones finds the start of a run that does not wrap around.
    let start = (value & (value + 1)).trailing_zeros() % 64;
    let run = value.rotate_right(start);
    let ones = run.trailing_ones();
    let period = ones + run.leading_zeros();
    if value.rotate_right(period) != value {
        return None;
    }
    let rotation = start.wrapping_neg() & (period - 1);
    let length = ((2 * period).wrapping_neg() | (ones - 1)) & 0x3f;
    Some((period >> 6) << 12 | rotation << 6 | length)
}

/// The byte for a float with a sign, three bits of exponent and four of fraction.
pub fn float_immediate(bits: u64, width: Width) -> Option<u8> {
    let dropped = if width == Width::W { 19 } else { 48 };
    let byte = (bits >> (width.bits() - 1) << 7 | bits >> dropped & 0x7f) as u8;
    let value = float_of(byte);
    let again = if width == Width::W { (value as f32).to_bits().into() } else { value.to_bits() };
    (again == bits).then_some(byte)
}

pub fn float_of(byte: u8) -> f64 {
    let (sign, exponent) = (u64::from(byte >> 7), if byte & 0x40 == 0 { 0x400 } else { 0x3fc });
    f64::from_bits(sign << 63 | exponent << 52 | u64::from(byte & 0x3f) << 48)
}

/// The fewest instructions, or nearly, that set all 64 bits of a register. They keep the flags.
pub fn build_constant(to: Register, value: u64) -> SmallVec<[Instruction; 4]> {
    let width = if value >> 32 == 0 { Width::W } else { Width::X };
    let halves = (0..width.bits()).step_by(16).map(|shift| ((value >> shift) as u16, shift));
    let other_than = |filler: u16| halves.clone().filter(move |&(half, _)| half != filler);
    let (first, filler) = match other_than(u16::MAX).count() < other_than(0).count() {
        true => (MoveWide::Movn, u16::MAX),
        false => (MoveWide::Movz, 0),
    };
    if other_than(filler).count() > 1 && logical_immediate(value, width).is_some() {
        let right = Operand::Immediate(value);
        return smallvec![Instruction::Logical { op: Logical::Orr, width, to, left: ZERO, right }];
    }
    let mut rest = other_than(filler);
    let (half, shift) = rest.next().unwrap_or((filler, 0));
    let first = Instruction::MoveWide { op: first, width, to, half: half ^ filler, shift };
    let keep = |(half, shift)| Instruction::MoveWide { op: MoveWide::Movk, width, to, half, shift };
    [first].into_iter().chain(rest.map(keep)).collect()
}
