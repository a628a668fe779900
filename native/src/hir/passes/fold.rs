//! What an operation answers for constants.
//!
//! Invariant: there is no answer where processors differ or trap.

use crate::hir::{Binary, Condition, End, Function, Op, Type, Unary, ValueId};

/// `known` gives the operands that are constants. The answer is held as a `Constant` is.
pub fn fold(function: &Function, op: &Op, ty: Type, known: impl Fn(ValueId) -> Option<i64>) -> Option<i64> {
    let bits = match *op {
        Op::Constant(bits) => bits,
        Op::Unary(operation, operand) => unary(operation, known(operand)?, function.ty(operand), ty)?,
        Op::Binary(operation, left, right) if ty.is_float() => on_floats(operation, known(left)?, known(right)?, ty)?,
        Op::Binary(operation, left, right) => on_integers(operation, known(left)?, known(right)?, ty)?,
        Op::Compare(condition, left, right) => holds(condition, known(left)?, known(right)?, function.ty(left)).into(),
        Op::Select(condition, then, otherwise) => known(if known(condition)? != 0 { then } else { otherwise })?,
        _ => return None,
    };
    Some(ty.wrap(bits))
}

pub fn to_float(bits: i64, ty: Type) -> f64 {
    if ty == Type::F32 { f32::from_bits(bits as u32).into() } else { f64::from_bits(bits as u64) }
}

/// Rounding twice does no harm to one operation on `F32`s, since an `F64` has over twice their digits.
pub fn from_float(value: f64, ty: Type) -> Option<i64> {
    (!value.is_nan()).then(|| if ty == Type::F32 { (value as f32).to_bits().into() } else { value.to_bits() as i64 })
}

pub fn extend(value: i64, bits: u8, signed: bool) -> i64 {
    let unused = 64 - bits;
    if signed { value << unused >> unused } else { ((value as u64) << unused >> unused) as i64 }
}

fn exact(bits: i64, ty: Type, signed: bool) -> i128 {
    if signed { bits.into() } else { ty.unsigned(bits).into() }
}

fn unary(operation: Unary, bits: i64, from: Type, to: Type) -> Option<i64> {
    let unused = 64 - from.bits();
    Some(match operation {
        Unary::Negate if from.is_float() => bits ^ (1 << (from.bits() - 1)),
        Unary::Negate => bits.wrapping_neg(),
        Unary::Not => !bits,
        Unary::CountOnes => from.unsigned(bits).count_ones().into(),
        Unary::LeadingZeros => (from.unsigned(bits).leading_zeros() - unused).into(),
        Unary::TrailingZeros => bits.trailing_zeros().min(from.bits()).into(),
        Unary::SwapBytes => bits.swap_bytes() >> unused,
        Unary::SquareRoot => from_float(to_float(bits, from).sqrt(), to)?,
        Unary::Extend { bits: kept, signed } => extend(bits, kept, signed),
        Unary::Truncate | Unary::BitCast => bits,
        Unary::ConvertFloat => from_float(to_float(bits, from), to)?,
        Unary::ToFloat if to == Type::F32 => (bits as f32).to_bits().into(),
        Unary::ToFloat => (bits as f64).to_bits() as i64,
        Unary::ToInteger => {
            let value = to_float(bits, from);
            (value.abs() < (1u64 << (to.bits() - 1)) as f64).then_some(value as i64)?
        }
    })
}

fn on_floats(operation: Binary, left: i64, right: i64, ty: Type) -> Option<i64> {
    let (left, right) = (to_float(left, ty), to_float(right, ty));
    match operation {
        Binary::Add => from_float(left + right, ty),
        Binary::Subtract => from_float(left - right, ty),
        Binary::Multiply => from_float(left * right, ty),
        Binary::FloatDivide => from_float(left / right, ty),
        _ => None,
    }
}

/// The answer is yet to be wrapped.
pub fn on_integers(operation: Binary, left: i64, right: i64, ty: Type) -> Option<i64> {
    let count = right as u32 % ty.bits();
    let exact = |bits, signed| exact(bits, ty, signed);
    Some(match operation {
        Binary::Add => left.wrapping_add(right),
        Binary::Subtract => left.wrapping_sub(right),
        Binary::Multiply => left.wrapping_mul(right),
        Binary::FloatDivide => return None,
        Binary::Divide { signed } => exact(left, signed).checked_div(exact(right, signed))? as i64,
        Binary::Remainder { signed } => exact(left, signed).checked_rem(exact(right, signed))? as i64,
        Binary::MultiplyHigh { signed } => (exact(left, signed).wrapping_mul(exact(right, signed)) >> 64) as i64,
        Binary::And => left & right,
        Binary::Or => left | right,
        Binary::Xor => left ^ right,
        Binary::ShiftLeft => left << count,
        Binary::ShiftRight { signed } => (exact(left, signed) >> count) as i64,
        Binary::RotateLeft if ty == Type::I32 => (left as i32).rotate_left(count).into(),
        Binary::RotateLeft => left.rotate_left(count),
    })
}

fn holds(condition: Condition, left: i64, right: i64, ty: Type) -> bool {
    let order = |signed| match ty.is_float() {
        true => to_float(left, ty).partial_cmp(&to_float(right, ty)),
        false => Some(exact(left, ty, signed).cmp(&exact(right, ty, signed))),
    };
    let overflows = |operation: fn(i128, i128) -> i128, signed| {
        let result = operation(exact(left, ty, signed), exact(right, ty, signed));
        result != exact(ty.wrap(result as i64), ty, signed)
    };
    match condition {
        Condition::Equal => order(true).is_some_and(|order| order.is_eq()),
        Condition::NotEqual => !order(true).is_some_and(|order| order.is_eq()),
        Condition::Less { signed } => order(signed).is_some_and(|order| order.is_lt()),
        Condition::LessOrEqual { signed } => order(signed).is_some_and(|order| order.is_le()),
        Condition::AddOverflows { signed } => overflows(i128::wrapping_add, signed),
        Condition::SubtractOverflows { signed } => overflows(i128::wrapping_sub, signed),
        Condition::MultiplyOverflows { signed } => overflows(i128::wrapping_mul, signed),
    }
}

/// Which of its edges an end takes, if that is known.
pub fn taken_edge(end: &End, known: impl Fn(ValueId) -> Option<i64>) -> Option<usize> {
    match end {
        End::Jump(_) => Some(0),
        End::Branch(condition, _) => Some(usize::from(known(*condition)? == 0)),
        End::Switch { value, keys, edges } => {
            let value = known(*value)?;
            Some(keys.iter().find(|&&(key, _)| key == value).map_or(edges.len() - 1, |&(_, edge)| edge as usize))
        }
        End::Return(_) | End::Unreachable => None,
    }
}
