//! What the library's `Integer` does with two `SmallInteger`s, which the interpreter does in its place.

use super::word::{self, Word};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum SmallOperation {
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
    And,
    Or,
    Xor,
}

impl SmallOperation {
    /// On the words of two `SmallInteger`s. `None` if that of the result overflows, or for a zero divisor.
    #[inline(always)]
    fn apply(self, left: i64, right: i64) -> Option<i64> {
        let doubled = match self {
            SmallOperation::Add => (left - 1).checked_add(right - 1)?,
            SmallOperation::Subtract => left.checked_sub(right)?,
            SmallOperation::Multiply => (left - 1).checked_mul(right >> 1)?,
            SmallOperation::Divide => (left >> 1).checked_div(right >> 1)?.checked_mul(2)?,
            SmallOperation::Remainder => (left >> 1).checked_rem(right >> 1)? * 2,
            SmallOperation::And => left & right,
            SmallOperation::Or => left | right,
            SmallOperation::Xor => left ^ right,
        };
        Some(doubled | 1)
    }
}

/// What a method of `Integer` does with two `SmallInteger`s.
#[derive(Clone, Copy, PartialEq)]
pub enum Shortcut {
    Arithmetic(SmallOperation),
    Comparison(Orders),
}

impl Shortcut {
    /// The managed result, if the operands are small and so is any sum or the like.
    #[inline(always)]
    pub fn apply(self, left: Word, right: Word, unused: u8) -> Option<Word> {
        match self {
            _ if !word::is_small(left & right) => None,
            Shortcut::Arithmetic(operation) => {
                let result = operation.apply(left as i64, right as i64)?;
                (result << unused >> unused == result).then_some(result as Word)
            }
            Shortcut::Comparison(orders) => Some(word::boolean(orders.hold(left as i64, right as i64))),
        }
    }
}

/// Which of less, equal and greater satisfy a comparison.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Orders(u8);

impl Orders {
    pub fn new(less: bool, equal: bool, greater: bool) -> Orders {
        Orders(u8::from(less) | u8::from(equal) << 1 | u8::from(greater) << 2)
    }

    pub fn others(self) -> Orders {
        Orders(!self.0)
    }

    #[inline(always)]
    pub fn hold(self, left: i64, right: i64) -> bool {
        self.0 >> (left.cmp(&right) as i8 + 1) & 1 == 1
    }
}
