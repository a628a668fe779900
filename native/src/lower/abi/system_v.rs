//! The System V convention for x86-64, which macOS shares.

use super::{Allocator, LARGEST_SPLIT, Operand, Passing, Piece, Plan};
use crate::hir::{Location, Type};

/// rdi, rsi, rdx, rcx, r8, r9.
const INTEGER_ARGUMENTS: [u8; 6] = [7, 6, 2, 1, 8, 9];
const FLOAT_ARGUMENTS: usize = 8;
const RAX: u8 = 0;
/// rax, rdx.
const INTEGER_RESULTS: [u8; 2] = [RAX, 2];

pub fn plan(parameters: &[Operand], result: &Operand, variadic: bool) -> Plan {
    let mut allocator = Allocator::default();
    let result = if fits_registers(result) {
        let (pieces, mut integers, mut floats) = (eightbytes(result), INTEGER_RESULTS.into_iter(), 0..2);
        for &piece in &pieces {
            let register = if piece.ty.is_float() { floats.next() } else { integers.next() };
            allocator.answer(piece, register.expect("there are two pieces at most"));
        }
        Passing::Pieces(pieces)
    } else {
        pass_in_register(&mut allocator, Piece::POINTER);
        allocator.answer(Piece::POINTER, RAX);
        Passing::Pointer
    };
    let parameters = parameters.iter().map(|parameter| pass(&mut allocator, parameter)).collect();
    let float_registers = variadic.then(|| {
        allocator.pass(Piece::integer(0, 4), RAX);
        allocator.floats as u8
    });
    allocator.finish(parameters, result, float_registers)
}

fn pass(allocator: &mut Allocator, operand: &Operand) -> Passing {
    let (size, alignment) = (operand.layout.size, operand.layout.alignment.max(8));
    let room = size.checked_next_multiple_of(8).unwrap_or(size);
    if size > LARGEST_SPLIT {
        let location = Location::Block { offset: allocator.reserve(room, alignment), size: size as u32 };
        allocator.signature.parameters.push((Type::I64, location));
        return Passing::Block;
    }
    let pieces = eightbytes(operand);
    let floats = pieces.iter().filter(|piece| piece.ty.is_float()).count();
    let has_room = allocator.integers + pieces.len() - floats <= INTEGER_ARGUMENTS.len()
        && allocator.floats + floats <= FLOAT_ARGUMENTS;
    if has_room && fits_registers(operand) {
        pieces.iter().for_each(|&piece| pass_in_register(allocator, piece));
    } else {
        allocator.spill(&pieces, room, alignment);
    }
    Passing::Pieces(pieces)
}

fn pass_in_register(allocator: &mut Allocator, piece: Piece) {
    if piece.ty.is_float() {
        allocator.pass(piece, allocator.floats as u8);
        allocator.floats += 1;
    } else {
        allocator.pass(piece, INTEGER_ARGUMENTS[allocator.integers]);
        allocator.integers += 1;
    }
}

fn fits_registers(operand: &Operand) -> bool {
    operand.layout.size <= 16 && operand.scalars.iter().all(|scalar| scalar.offset.is_multiple_of(scalar.bytes.into()))
}

/// A run of eight bytes is a float if it holds only floats, and is left out if it is only padding.
fn eightbytes(operand: &Operand) -> Vec<Piece> {
    let classify = |word: Piece| {
        let overlaps =
            |scalar: &&Piece| scalar.offset < word.offset + 8 && word.offset < scalar.offset + u32::from(scalar.bytes);
        let mut inside = operand.scalars.iter().filter(overlaps).peekable();
        inside.peek()?;
        Some(match (inside.all(|scalar| scalar.ty.is_float()), word.bytes) {
            (true, 4) => Piece { ty: Type::F32, ..word },
            (true, 8) => Piece { ty: Type::F64, ..word },
            _ => word,
        })
    };
    operand.words().into_iter().filter_map(classify).collect()
}
