//! The values of primitives, and the ranges that they lie in.

use super::Decider;
use super::facts::{Key, Range, Value};
use crate::passes::flow::integers::LENGTH_BITS;
use crate::{Constant, Effect, Primitive, Target, TypeId};

impl Decider<'_, '_> {
    /// The value of a primitive on operands of type `of`. An addition that cannot wrap is marked so.
    pub(super) fn operation(&mut self, primitive: &mut Primitive, operands: &[Value], of: TypeId, ty: TypeId) -> Value {
        use Primitive::*;
        let types = &self.editor.program.types;
        let (first, second) = match *operands {
            [first] if primitive.info().effect == Effect::Pure => (first, None),
            [first, second] if primitive.info().effect == Effect::Pure => (first, Some(second)),
            _ => return self.facts.fresh(),
        };
        let facts = &mut self.facts;
        let (whole, integers) = (Range::of(types, ty), Range::of(types, of).is_some());
        let key = match (*primitive, second) {
            (Not, None) if ty == TypeId::BOOLEAN => Key::Not(first),
            (And, Some(second)) if ty == TypeId::BOOLEAN => Key::Both(first, second),
            (Less, Some(second)) if integers => Key::Less(first, second),
            (Greater, Some(second)) if integers => Key::Less(second, first),
            (GreaterOrEqual, Some(second)) if integers => Key::Not(facts.value(Key::Less(first, second))),
            (LessOrEqual, Some(second)) if integers => Key::Not(facts.value(Key::Less(second, first))),
            (Equal, Some(second)) if integers => Key::Equal(first, second),
            (NotEqual, Some(second)) if integers => Key::Not(facts.value(Key::Equal(first, second))),
            (Identical, Some(second)) if *facts.key(second) == Key::Managed(Constant::Zero) => {
                Key::KindOf(first, TypeId::NIL)
            }
            (Convert, None) if integers && whole.is_some_and(|whole| whole.contains(facts.range(first))) => {
                return first;
            }
            // An operand's type matters to these in ways that its value does not show.
            (BitCast | Convert, None) if !integers || *primitive == BitCast => return facts.fresh(),
            (AddOverflows | SubtractOverflows | MultiplyOverflows, Some(second)) => {
                let exact = exact_range(*primitive, facts.range(first), facts.range(second));
                if exact.zip(Range::of(types, of)).is_some_and(|(exact, whole)| whole.contains(exact)) {
                    return facts.value(Key::Integer(0));
                }
                return facts.fresh();
            }
            (AddExact, _) => Key::Operation(Add, ty, first, second),
            (SubtractExact, _) => Key::Operation(Subtract, ty, first, second),
            _ => Key::Operation(*primitive, ty, first, second),
        };
        let value = facts.value(key);
        let Some(whole) = whole else { return value };
        let target = &self.editor.program.target;
        let range = match (*primitive, second) {
            (Length, _) => Some(lengths(target)),
            (SmallValue, _) => {
                Some(Range::new((*target.small_integers().start()).into(), (*target.small_integers().end()).into()))
            }
            (CountOnes | LeadingZeros | TrailingZeros, _) => Some(Range::new(0, 64)),
            (_, Some(second)) if integers => exact_range(*primitive, facts.range(first), facts.range(second)),
            _ => None,
        };
        if let Some(range) =
            range.filter(|&range| whole.contains(range) || matches!(primitive, AddExact | SubtractExact))
        {
            facts.narrow(value, range);
            let exact = match *primitive {
                Add => AddExact,
                Subtract => SubtractExact,
                other => other,
            };
            // A counter that cannot wrap keeps its lower bound, which the next round will see.
            self.changed |= std::mem::replace(primitive, exact) != exact;
        }
        value
    }
}

pub fn lengths(target: &Target) -> Range {
    Range::new(0, (1 << LENGTH_BITS.min(target.pointer_bits() - 1)) - 1)
}

/// Where the result lies if it does not wrap.
pub fn exact_range(primitive: Primitive, left: Range, right: Range) -> Option<Range> {
    use Primitive::*;
    let natural = left.low >= 0 && right.low >= 0;
    let count =
        right.single().filter(|count| (0..32).contains(count) || (0..64).contains(count) && left.high >> 32 > 0);
    match primitive {
        Add | AddExact | AddOverflows => Some(Range::new(left.low + right.low, left.high + right.high)),
        Subtract | SubtractExact | SubtractOverflows => Some(Range::new(left.low - right.high, left.high - right.low)),
        Multiply | MultiplyOverflows => {
            let corner = |one: i128, other: i128| one.checked_mul(other).map(Range::only);
            let lows = corner(left.low, right.low)?.hull(corner(left.low, right.high)?);
            Some(lows.hull(corner(left.high, right.low)?).hull(corner(left.high, right.high)?))
        }
        Divide if right.low > 0 => Some(Range::new((left.low / right.low).min(0), (left.high / right.low).max(0))),
        Remainder if natural => Some(Range::new(0, left.high.min((right.high - 1).max(0)))),
        Remainder if right.low > 0 => Some(Range::new(1 - right.high, right.high - 1)),
        And if natural => Some(Range::new(0, left.high.min(right.high))),
        And => [left, right].into_iter().find(|mask| mask.low >= 0).map(|mask| Range::new(0, mask.high)),
        Or | Xor if natural => {
            Some(Range::new(0, (left.high.max(right.high) as u128 + 1).next_power_of_two() as i128 - 1))
        }
        ShiftRight => count.map(|count| Range::new(left.low >> count, left.high >> count)),
        ShiftLeft if left.low >= 0 => count.map(|count| Range::new(left.low << count, left.high << count)),
        _ => None,
    }
}
