//! Windows' convention for x86-64. Each argument takes one position, whatever its kind.

use super::{Allocator, Operand, Passing, Piece, Plan};

/// rcx, rdx, r8, r9.
const INTEGER_ARGUMENTS: [u8; 4] = [1, 2, 8, 9];
/// rax or xmm0.
const RESULT: u8 = 0;

pub fn plan(parameters: &[Operand], result: &Operand, variadic: bool) -> Plan {
    let mut allocator = Allocator::default();
    // The callee may keep the four registers here.
    allocator.reserve(32, 8);
    let result = match in_one_register(result) {
        _ if result.layout.size == 0 => Passing::Pieces(Vec::new()),
        Some(piece) => {
            allocator.answer(piece, RESULT);
            Passing::Pieces(vec![piece])
        }
        None => {
            pass(&mut allocator, Piece::POINTER, false);
            allocator.answer(Piece::POINTER, RESULT);
            Passing::Pointer
        }
    };
    let parameters = parameters.iter().map(|parameter| match in_one_register(parameter) {
        Some(piece) => Passing::Pieces(pass(&mut allocator, piece, variadic)),
        None => {
            pass(&mut allocator, Piece::POINTER, false);
            Passing::Pointer
        }
    });
    let parameters = parameters.collect();
    allocator.finish(parameters, result, None)
}

fn in_one_register(operand: &Operand) -> Option<Piece> {
    match operand.layout.size {
        size @ (1 | 2 | 4 | 8) if operand.is_aggregate => Some(Piece::integer(0, size as u8)),
        _ if operand.is_aggregate => None,
        _ => operand.scalars.first().copied(),
    }
}

fn pass(allocator: &mut Allocator, piece: Piece, variadic: bool) -> Vec<Piece> {
    let (position, mut pieces) = (allocator.integers, vec![piece]);
    allocator.integers += 1;
    match INTEGER_ARGUMENTS.get(position) {
        None => allocator.spill(&pieces, 8, 8),
        Some(&register) if !piece.ty.is_float() => allocator.pass(piece, register),
        Some(&register) => {
            allocator.pass(piece, position as u8);
            // A variadic function saves only the integer registers.
            if variadic {
                pieces.push(Piece::integer(0, piece.bytes));
                allocator.pass(pieces[1], register);
            }
        }
    }
    pieces
}
