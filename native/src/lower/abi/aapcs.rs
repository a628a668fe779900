//! The convention for AArch64, and Apple's variant of it.
//!
//! Apple packs named scalars on the stack, puts all variadic arguments there, and never skips an odd register.

use super::{Allocator, Operand, Passing, Piece, Plan};

/// Of each kind.
const ARGUMENT_REGISTERS: usize = 8;
const RESULT_ADDRESS: u8 = 8;

pub fn plan(parameters: &[Operand], result: &Operand, apple: bool) -> Plan {
    let mut allocator = Allocator::default();
    let result = match pieces(result) {
        Some(pieces) => {
            pieces.iter().zip(0..).for_each(|(&piece, register)| allocator.answer(piece, register));
            Passing::Pieces(pieces)
        }
        None => {
            allocator.pass(Piece::POINTER, RESULT_ADDRESS);
            Passing::Pointer
        }
    };
    let parameters = parameters.iter().map(|parameter| {
        let only_stack = apple && parameter.is_extra;
        let Some(pieces) = pieces(parameter) else {
            pass(&mut allocator, &[Piece::POINTER], (8, 8), only_stack);
            return Passing::Pointer;
        };
        let (size, alignment) = (parameter.layout.size, parameter.layout.alignment);
        let is_float = pieces.first().is_some_and(|piece| piece.ty.is_float());
        let room = if apple && !parameter.is_extra && (is_float || !parameter.is_aggregate) {
            (size, pieces.first().map_or(1, |piece| piece.bytes.into()))
        } else {
            (size.next_multiple_of(8), alignment.clamp(8, 16))
        };
        if alignment == 16 && !is_float && !apple {
            allocator.integers = allocator.integers.next_multiple_of(2);
        }
        pass(&mut allocator, &pieces, room, only_stack);
        Passing::Pieces(pieces)
    });
    let parameters = parameters.collect();
    allocator.finish(parameters, result, None)
}

/// Once an argument has missed the registers of its kind, so do all later ones.
fn pass(allocator: &mut Allocator, pieces: &[Piece], (size, alignment): (u64, u64), only_stack: bool) {
    let is_float = pieces.first().is_some_and(|piece| piece.ty.is_float());
    let used = if is_float { &mut allocator.floats } else { &mut allocator.integers };
    let first = *used;
    *used += pieces.len();
    if *used <= ARGUMENT_REGISTERS && !only_stack {
        pieces.iter().zip(first as u8..).for_each(|(&piece, register)| allocator.pass(piece, register));
    } else {
        allocator.spill(pieces, size, alignment);
    }
}

fn pieces(operand: &Operand) -> Option<Vec<Piece>> {
    homogeneous_floats(operand).or_else(|| (operand.layout.size <= 16).then(|| operand.words()))
}

/// Up to four floats of one type, with no padding, go one to a register.
fn homogeneous_floats(operand: &Operand) -> Option<Vec<Piece>> {
    let first = *operand.scalars.first().filter(|first| first.ty.is_float() && !operand.has_gap)?;
    let offsets = (0..operand.layout.size as u32).step_by(first.bytes.into());
    let is_homogeneous = operand.scalars.iter().all(|scalar| scalar.ty == first.ty);
    (is_homogeneous && offsets.len() <= 4).then(|| offsets.map(|offset| Piece { offset, ..first }).collect())
}
