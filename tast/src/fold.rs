//! The one definition of the primitives on scalars, for the analyser, the optimiser and the evaluator.
//!
//! Invariant: a *word* holds a scalar as its `Constant` does. An integer is as `Scalar::wrap` gives it, and a float
//! is the bits of an `f64`, so equal values of one integer type are equal words.

use crate::{Constant, Primitive, Scalar, TypeId, Types, common_scalar, promoted};

/// The value of a primitive on constant scalars. `None` for any other primitive or operand, and for a zero divisor.
pub fn fold(
    types: &Types,
    primitive: Primitive,
    arguments: &[(TypeId, &Constant)],
    result: TypeId,
) -> Option<Constant> {
    let to = types.scalar(result)?;
    let (&(ty, first), rest) = arguments.split_first()?;
    let (from, first) = (types.scalar(ty)?, word(first)?);
    let value = match (primitive, rest) {
        (Primitive::Convert, []) => convert(from, to, first),
        (Primitive::BitCast, []) => from_memory(to, to_memory(from, first)),
        (_, []) => unary(primitive, from, first)?,
        (_, [(_, second)]) => binary(primitive, from, first, word(second)?)?,
        _ => return None,
    };
    Some(constant(to, value))
}

/// The value of an `ExprKind::COperator` on integers. `None` for floats, and for a count or a divisor that C refuses.
pub fn c_operator(primitive: Primitive, operands: &[(Scalar, u64)], result: Scalar) -> Option<u64> {
    let is_float = |scalar| matches!(scalar, Scalar::Float { .. });
    if is_float(result) || operands.iter().any(|(scalar, _)| is_float(*scalar)) {
        return None;
    }
    match (primitive, operands) {
        (Primitive::Convert, &[(_, word)]) if result == Scalar::Boolean => Some(u64::from(word != 0)),
        (Primitive::Convert, &[(from, word)]) => Some(convert(from, result, word)),
        (_, &[(_, word)]) => unary(primitive, result, word),
        (Primitive::ShiftLeft | Primitive::ShiftRight, &[(from, word), (_, count)]) => match promoted(from) {
            wide @ Scalar::Integer { bits, .. } if count < bits.into() => binary(primitive, wide, word, count),
            _ => None,
        },
        (_, &[(first, left), (second, right)]) => {
            let common = common_scalar(first, second);
            binary(primitive, common, convert(first, common, left), convert(second, common, right))
        }
        _ => None,
    }
}

pub fn word(constant: &Constant) -> Option<u64> {
    match *constant {
        Constant::Integer(value) => Some(value as u64),
        Constant::Float(bits) => Some(bits),
        _ => None,
    }
}

pub fn constant(scalar: Scalar, word: u64) -> Constant {
    match scalar {
        Scalar::Float { .. } => Constant::Float(word),
        _ => Constant::Integer(word as i64),
    }
}

/// `None` if the primitive is not one of one operand of this type.
#[inline]
pub fn unary(primitive: Primitive, scalar: Scalar, word: u64) -> Option<u64> {
    let bits = match (scalar, primitive) {
        (Scalar::Integer { bits, .. }, _) => u32::from(bits),
        (Scalar::Boolean, Primitive::Not) => return Some(word ^ 1),
        (Scalar::Float { .. }, Primitive::Negate) => return Some(word ^ (1 << 63)),
        (Scalar::Float { bits }, Primitive::SquareRoot) => return Some(round(bits, f64::from_bits(word).sqrt())),
        _ => return None,
    };
    let unused = 64 - bits;
    let pattern = word << unused >> unused;
    let value = match primitive {
        Primitive::Negate => word.wrapping_neg(),
        Primitive::Not => !word,
        Primitive::CountOnes => pattern.count_ones().into(),
        Primitive::LeadingZeros => (pattern.leading_zeros() - unused).into(),
        Primitive::TrailingZeros => pattern.trailing_zeros().min(bits).into(),
        Primitive::SwapBytes => pattern.swap_bytes() >> unused,
        _ => return None,
    };
    Some(scalar.wrap(value as i64) as u64)
}

/// `scalar` is the type of `left`. `None` for a zero divisor, or if the primitive is not one of two such operands.
#[inline]
pub fn binary(primitive: Primitive, scalar: Scalar, left: u64, right: u64) -> Option<u64> {
    match scalar {
        Scalar::Boolean => integer_binary(primitive, 1, false, left, right),
        Scalar::Integer { bits, signed } => integer_binary(primitive, bits, signed, left, right),
        Scalar::Float { bits } => float_binary(primitive, bits, f64::from_bits(left), f64::from_bits(right)),
    }
}

fn integer_binary(primitive: Primitive, bits: u8, signed: bool, left: u64, right: u64) -> Option<u64> {
    let wrap = |value: u64| Scalar::Integer { bits, signed }.wrap(value as i64) as u64;
    let exact = |word: u64| if signed { i128::from(word as i64) } else { i128::from(word) };
    let overflows = |value: i128| Some(u64::from(exact(wrap(value as u64)) != value));
    let count = right & if bits == 64 { 63 } else { 31 };
    let value = match primitive {
        Primitive::Add | Primitive::AddExact => left.wrapping_add(right),
        Primitive::Subtract | Primitive::SubtractExact => left.wrapping_sub(right),
        Primitive::Multiply => left.wrapping_mul(right),
        Primitive::Divide | Primitive::Remainder if right == 0 => return None,
        Primitive::Divide if signed => (left as i64).wrapping_div(right as i64) as u64,
        Primitive::Divide => left / right,
        Primitive::Remainder if signed => (left as i64).wrapping_rem(right as i64) as u64,
        Primitive::Remainder => left % right,
        Primitive::AddOverflows => return overflows(exact(left) + exact(right)),
        Primitive::SubtractOverflows => return overflows(exact(left) - exact(right)),
        Primitive::MultiplyOverflows => return overflows(exact(left).saturating_mul(exact(right))),
        Primitive::MultiplyHigh => (exact(left).wrapping_mul(exact(right)) >> bits) as u64,
        Primitive::And => left & right,
        Primitive::Or => left | right,
        Primitive::Xor => left ^ right,
        Primitive::ShiftLeft => left << count,
        Primitive::ShiftRight if signed => (left as i64 >> count) as u64,
        Primitive::ShiftRight => left >> count,
        Primitive::RotateLeft => {
            let pattern = u128::from(left << (64 - bits) >> (64 - bits)) << (right % u64::from(bits));
            (pattern | pattern >> bits) as u64
        }
        _ => return compare(primitive, exact(left), exact(right)),
    };
    Some(wrap(value))
}

fn float_binary(primitive: Primitive, bits: u8, left: f64, right: f64) -> Option<u64> {
    // An `f64` has over twice the digits of an `f32`, so rounding twice gives what rounding once would.
    let value = match primitive {
        Primitive::Add => left + right,
        Primitive::Subtract => left - right,
        Primitive::Multiply => left * right,
        Primitive::Divide => left / right,
        _ => return compare(primitive, left, right),
    };
    Some(round(bits, value))
}

fn compare<T: PartialOrd>(primitive: Primitive, left: T, right: T) -> Option<u64> {
    Some(u64::from(match primitive {
        Primitive::Equal => left == right,
        Primitive::NotEqual => left != right,
        Primitive::Less => left < right,
        Primitive::LessOrEqual => left <= right,
        Primitive::Greater => left > right,
        Primitive::GreaterOrEqual => left >= right,
        _ => return None,
    }))
}

/// The word of the nearest float of this width.
#[inline]
pub fn round(bits: u8, value: f64) -> u64 {
    if bits == 32 { f64::from(value as f32) } else { value }.to_bits()
}

/// `Primitive::Convert`.
#[inline]
pub fn convert(from: Scalar, to: Scalar, word: u64) -> u64 {
    let float = f64::from_bits(word);
    match (from, to) {
        (Scalar::Float { .. }, Scalar::Float { bits }) => round(bits, float),
        (Scalar::Float { .. }, Scalar::Integer { bits, signed: true }) => {
            (float as i64).clamp(i64::MIN >> (64 - bits), i64::MAX >> (64 - bits)) as u64
        }
        (Scalar::Float { .. }, Scalar::Integer { bits, signed: false }) => (float as u64).min(u64::MAX >> (64 - bits)),
        // A 64-bit integer goes straight to `f32`: by way of `f64` it would be rounded twice.
        (Scalar::Integer { signed: true, .. }, Scalar::Float { bits: 32 }) => f64::from(word as i64 as f32).to_bits(),
        (Scalar::Integer { signed: true, .. }, Scalar::Float { .. }) => (word as i64 as f64).to_bits(),
        (_, Scalar::Float { bits: 32 }) => f64::from(word as f32).to_bits(),
        (_, Scalar::Float { .. }) => (word as f64).to_bits(),
        _ => to.wrap(word as i64) as u64,
    }
}

const SINGLE_EXPONENT: u64 = 0xff << 23;
const SINGLE_FRACTION: u64 = (1 << 23) - 1;

/// The bits that memory holds for a word, in the low end. A NaN keeps its payload, which a cast would not promise.
#[inline]
pub fn to_memory(scalar: Scalar, word: u64) -> u64 {
    let value = f64::from_bits(word);
    match scalar {
        Scalar::Float { bits: 32 } if value.is_nan() => {
            word >> 63 << 31 | SINGLE_EXPONENT | word >> 29 & SINGLE_FRACTION
        }
        Scalar::Float { bits: 32 } => (value as f32).to_bits().into(),
        _ => word,
    }
}

/// The inverse of [`to_memory`]. It ignores bits past the scalar's width.
#[inline]
pub fn from_memory(scalar: Scalar, bits: u64) -> u64 {
    let single = f32::from_bits(bits as u32);
    match scalar {
        Scalar::Float { bits: 32 } if single.is_nan() => {
            bits >> 31 << 63 | 0x7ff << 52 | (bits & SINGLE_FRACTION) << 29
        }
        Scalar::Float { bits: 32 } => f64::from(single).to_bits(),
        _ => scalar.wrap(bits as i64) as u64,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Holds every integer primitive to Rust's own, on the edges of one type.
    macro_rules! agrees_with_rust {
        ($($test:ident $ty:ty;)*) => {$(
            #[test]
            fn $test() {
                let scalar = Scalar::Integer { bits: <$ty>::BITS as u8, signed: <$ty>::MIN != 0 };
                let edges: [$ty; 8] = [<$ty>::MIN, <$ty>::MIN + 1, !0, 0, 1, 7, <$ty>::MAX / 2 + 1, <$ty>::MAX];
                for a in edges {
                    let one = |primitive| unary(primitive, scalar, a as u64).unwrap();
                    assert_eq!(one(Primitive::Negate), a.wrapping_neg() as u64);
                    assert_eq!(one(Primitive::LeadingZeros), u64::from(a.leading_zeros()));
                    assert_eq!(one(Primitive::TrailingZeros), u64::from(a.trailing_zeros()));
                    assert_eq!(one(Primitive::CountOnes), u64::from(a.count_ones()));
                    assert_eq!(one(Primitive::SwapBytes), a.swap_bytes() as u64);
                    for float in [f64::NAN, f64::INFINITY, -1e30, -1.5, 200.7] {
                        assert_eq!(convert(Scalar::Float { bits: 64 }, scalar, float.to_bits()), float as $ty as u64);
                    }
                    for b in edges {
                        let two = |primitive| binary(primitive, scalar, a as u64, b as u64);
                        assert_eq!(two(Primitive::Divide), (b != 0).then(|| a.wrapping_div(b) as u64));
                        assert_eq!(two(Primitive::Remainder), (b != 0).then(|| a.wrapping_rem(b) as u64));
                        assert_eq!(two(Primitive::AddOverflows), Some(a.overflowing_add(b).1.into()));
                        assert_eq!(two(Primitive::SubtractOverflows), Some(a.overflowing_sub(b).1.into()));
                        assert_eq!(two(Primitive::MultiplyOverflows), Some(a.overflowing_mul(b).1.into()));
                        assert_eq!(two(Primitive::RotateLeft), Some(a.rotate_left(b as u32) as u64));
                        assert_eq!(two(Primitive::Less), Some((a < b).into()));
                    }
                }
            }
        )*};
    }

    agrees_with_rust! { int8 i8; uint8 u8; int32 i32; uint32 u32; int64 i64; uint64 u64; }

    #[test]
    fn a_signalling_nan_survives_widening() {
        let single = Scalar::Float { bits: 32 };
        assert_eq!(to_memory(single, from_memory(single, 0xff80_0001)), 0xff80_0001);
    }
}
