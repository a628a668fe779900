//! Divides by a constant with a multiplication and shifts, after Granlund and Montgomery.

use super::edit::{Replacements, Writer};
use crate::hir::analysis::Graph;
use crate::hir::{Binary, Function, Op, Type, Unary, ValueId};

const LOGICAL: Binary = Binary::ShiftRight { signed: false };
const ARITHMETIC: Binary = Binary::ShiftRight { signed: true };

/// The operation, the dividend and the divisor.
fn division(function: &Function, op: &Op) -> Option<(Binary, ValueId, i64)> {
    let &Op::Binary(operation @ (Binary::Divide { .. } | Binary::Remainder { .. }), dividend, divisor) = op else {
        return None;
    };
    Some((operation, dividend, function.as_constant(divisor).filter(|&divisor| divisor != 0)?))
}

pub fn run(function: &mut Function) -> bool {
    if !function.values.rows().iter().any(|value| division(function, &value.op).is_some()) {
        return false;
    }
    let mut replacements = Replacements::new(function);
    for block in Graph::of(function).order {
        function.rewrite(block, |writer, instruction| {
            let Some((operation, dividend, divisor)) = division(writer.function, writer.function.op(instruction))
            else {
                return writer.keep(instruction);
            };
            let mut result = match operation {
                Binary::Divide { signed: true } | Binary::Remainder { signed: true } => {
                    let quotient = signed_quotient(writer, dividend, divisor.unsigned_abs());
                    let ty = writer.function.ty(dividend);
                    if divisor < 0 { writer.unary(Unary::Negate, quotient, ty) } else { quotient }
                }
                _ => unsigned_quotient(writer, dividend, writer.function.ty(dividend).unsigned(divisor)),
            };
            if matches!(operation, Binary::Remainder { .. }) {
                let product = writer.with_constant(Binary::Multiply, result, divisor);
                result = writer.binary(Binary::Subtract, dividend, product);
            }
            replacements.set(instruction, result);
        });
    }
    function.blocks.ids().for_each(|block| function.each_use_mut(block, |operand| replacements.update(operand)));
    true
}

/// The least shift from `least` up, and its multiplier of at most `least` bits, that serve magnitudes up to 2^`bits`.
fn reciprocal(divisor: u64, bits: u32, least: u32) -> Option<(u64, i64)> {
    let divisor = u128::from(divisor);
    let multipliers = (least..128).map(|shift| ((1 << shift) / divisor + 1, shift));
    let mut fitting = multipliers.take_while(|&(multiplier, _)| multiplier >> least == 0);
    let (multiplier, shift) =
        fitting.find(|&(multiplier, shift)| multiplier * divisor - (1 << shift) <= 1 << (shift - bits))?;
    Some((multiplier as u64, shift.into()))
}

/// The product of an `I32` and a multiplier of 32 bits, shifted right.
fn scaled(writer: &mut Writer, value: ValueId, signed: bool, (multiplier, shift): (u64, i64)) -> ValueId {
    let wide = writer.unary(Unary::Extend { bits: 32, signed }, value, Type::I64);
    let product = writer.with_constant(Binary::Multiply, wide, multiplier as i64);
    let shifted = writer.with_constant(Binary::ShiftRight { signed }, product, shift);
    writer.unary(Unary::Truncate, shifted, Type::I32)
}

fn unsigned_quotient(writer: &mut Writer, dividend: ValueId, divisor: u64) -> ValueId {
    const HIGH: Binary = Binary::MultiplyHigh { signed: false };
    let bits = writer.function.ty(dividend).bits();
    if divisor.is_power_of_two() {
        return writer.with_constant(LOGICAL, dividend, divisor.ilog2().into());
    }
    match (reciprocal(divisor, bits, bits), bits) {
        (Some(reciprocal), 32) => scaled(writer, dividend, false, reciprocal),
        (None, 32) => {
            let wide = writer.unary(Unary::Extend { bits: 32, signed: false }, dividend, Type::I64);
            let high = writer.with_constant(HIGH, wide, (u64::MAX / divisor + 1) as i64);
            writer.unary(Unary::Truncate, high, Type::I32)
        }
        (Some((multiplier, shift)), _) => {
            let high = writer.with_constant(HIGH, dividend, multiplier as i64);
            writer.with_constant(LOGICAL, high, shift - 64)
        }
        (None, _) => {
            // The multiplier has 65 bits, of which the first is added by hand.
            let (log, divisor) = (divisor.ilog2(), u128::from(divisor));
            let multiplier = (((2 << log) - divisor) << 64) / divisor + 1;
            let high = writer.with_constant(HIGH, dividend, multiplier as i64);
            let rest = writer.binary(Binary::Subtract, dividend, high);
            let half = writer.with_constant(LOGICAL, rest, 1);
            let sum = writer.binary(Binary::Add, half, high);
            writer.with_constant(LOGICAL, sum, log.into())
        }
    }
}

fn signed_quotient(writer: &mut Writer, dividend: ValueId, divisor: u64) -> ValueId {
    let (bits, log) = (writer.function.ty(dividend).bits(), divisor.ilog2());
    if divisor == 1 {
        return dividend;
    }
    let sign = writer.with_constant(ARITHMETIC, dividend, (bits - 1).into());
    if divisor.is_power_of_two() {
        let bias = writer.with_constant(LOGICAL, if log == 1 { dividend } else { sign }, (bits - log).into());
        let biased = writer.binary(Binary::Add, dividend, bias);
        return writer.with_constant(ARITHMETIC, biased, log.into());
    }
    let (multiplier, shift) = reciprocal(divisor, bits - 1, bits).expect("the sign's bit leaves room for one");
    let floor = if bits == 32 {
        scaled(writer, dividend, true, (multiplier, shift))
    } else {
        let high = writer.with_constant(Binary::MultiplyHigh { signed: true }, dividend, multiplier as i64);
        let high = if (multiplier as i64) < 0 { writer.binary(Binary::Add, high, dividend) } else { high };
        writer.with_constant(ARITHMETIC, high, shift - 64)
    };
    writer.binary(Binary::Subtract, floor, sign)
}
