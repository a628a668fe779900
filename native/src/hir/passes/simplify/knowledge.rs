//! What is known of values in one block, from their definitions and from the branches that lead there.
//!
//! Invariant: what a branch has shown is forgotten on leaving the blocks that its edge dominates.

use super::facts::Facts;
use crate::hir::{Binary, Condition, Function, Op, Type, Unary, ValueId};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use smelt_tast::Table;

/// A set of the ways in which two integers can compare.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Orderings(u8);

impl Orderings {
    const EQUAL: Orderings = Orderings(1);
    const LESS: u8 = 2;
    /// The first is negative and the second is not, so it is less only as a signed number.
    const NEGATIVE: u8 = 4;
    const OTHER_NEGATIVE: u8 = 8;
    const GREATER: u8 = 16;
    const ALL: Orderings = Orderings(31);

    pub fn of(condition: Condition) -> Option<Orderings> {
        let less = |signed| Self::LESS | if signed { Self::NEGATIVE } else { Self::OTHER_NEGATIVE };
        match condition {
            Condition::Equal => Some(Self::EQUAL),
            Condition::NotEqual => Some(Self::EQUAL.opposite()),
            Condition::Less { signed } => Some(Orderings(less(signed))),
            Condition::LessOrEqual { signed } => Some(Orderings(less(signed) | Self::EQUAL.0)),
            _ => None,
        }
    }

    pub fn opposite(self) -> Orderings {
        Orderings(!self.0 & Self::ALL.0)
    }

    pub fn and(self, other: Orderings) -> Orderings {
        Orderings(self.0 & other.0)
    }

    /// As the second sees the first.
    pub fn swapped(self) -> Orderings {
        Orderings((self.0 & 1) | ((self.0 >> 1).reverse_bits() >> 3))
    }

    pub fn implies(self, condition: Condition) -> bool {
        Orderings::of(condition).is_some_and(|wanted| self.0 & !wanted.0 == 0)
    }

    /// Those of them that can be, and the range of the first integer if one of them is.
    fn restrict(self, first: Facts, second: Facts) -> (Orderings, i64, i64) {
        let (has_natural, has_negative) = (second.max >= 0, second.min < 0);
        let is_alike = first.ones & second.zeros == 0 && first.zeros & second.ones == 0;
        let spans = [
            (Self::EQUAL.0, is_alike, second.min, second.max),
            (Self::LESS, has_natural, 0, second.max.saturating_sub(1)),
            (Self::LESS, has_negative, i64::MIN, second.max.min(-1).saturating_sub(1)),
            (Self::NEGATIVE, has_natural, i64::MIN, -1),
            (Self::OTHER_NEGATIVE, has_negative, 0, i64::MAX),
            (Self::GREATER, has_natural, second.min.max(0).saturating_add(1), i64::MAX),
            (Self::GREATER, has_negative, second.min.saturating_add(1), -1),
        ];
        let (mut possible, mut min, mut max) = (0, i64::MAX, i64::MIN);
        for (ordering, applies, low, high) in spans {
            let (low, high) = (low.max(first.min), high.min(first.max));
            if self.0 & ordering != 0 && applies && low <= high {
                (possible, min, max) = (possible | ordering, min.min(low), max.max(high));
            }
        }
        (Orderings(possible), min, max)
    }

    /// What follows for the first integer.
    pub fn narrow(self, first: Facts, second: Facts) -> Facts {
        let (_, min, max) = self.restrict(first, second);
        if min > max { first } else { first.and(Facts::between(min, max)) }
    }
}

/// A value that another does not exceed.
#[derive(Clone, Copy)]
pub struct Ceiling {
    pub value: ValueId,
    pub signed: bool,
    pub is_strict: bool,
}

enum Change {
    Facts(ValueId, Facts),
    Ceiling(ValueId, Option<Ceiling>),
    Orderings((ValueId, ValueId), Orderings),
}

#[derive(Default)]
pub struct Knowledge {
    pub facts: Table<ValueId, Facts>,
    pub ceilings: FxHashMap<ValueId, Ceiling>,
    /// The lesser id comes first.
    orderings: FxHashMap<(ValueId, ValueId), Orderings>,
    /// What to restore, each with the depth of the block that changed it.
    history: Vec<(u32, Change)>,
    depth: u32,
}

/// How far to follow definitions and ceilings.
const MOST_STEPS: u32 = 5;

impl Knowledge {
    pub fn of(function: &Function) -> Knowledge {
        Knowledge {
            facts: function.values.rows().iter().map(|value| Facts::any(value.ty)).collect(),
            ..Default::default()
        }
    }

    /// Moves on to the next block in a preorder of the dominator tree.
    pub fn enter(&mut self, depth: u32) {
        self.depth = depth;
        while let Some((_, change)) = self.history.pop_if(|change| change.0 >= depth) {
            match change {
                Change::Facts(value, facts) => self.facts[value] = facts,
                Change::Ceiling(value, Some(ceiling)) => _ = self.ceilings.insert(value, ceiling),
                Change::Ceiling(value, None) => _ = self.ceilings.remove(&value),
                Change::Orderings(pair, orderings) => _ = self.orderings.insert(pair, orderings),
            }
        }
    }

    pub fn refine(&mut self, function: &Function, value: ValueId, facts: Facts) {
        let (old, new) = (self.facts[value], self.facts[value].and(facts));
        if new == old || function.op(value).is_constant() {
            return;
        }
        self.history.push((self.depth, Change::Facts(value, old)));
        self.facts[value] = new;
        if let Op::Unary(Unary::Extend { bits: 32, .. }, narrow) = *function.op(value)
            && function.ty(narrow) == Type::I32
            && new.lies_in(Facts::any(Type::I32))
        {
            self.refine(function, narrow, new);
        }
    }

    pub fn orderings(&self, left: ValueId, right: ValueId) -> Orderings {
        match self.orderings.get(&(left.min(right), left.max(right))) {
            _ if left == right => Orderings::EQUAL,
            Some(&known) if left < right => known,
            Some(&known) => known.swapped(),
            None => Orderings::ALL,
        }
    }

    /// Learns whether an `I32` is other than 0.
    pub fn assume(&mut self, function: &Function, condition: ValueId, holds: bool) {
        let to_zero = if holds { Orderings::EQUAL.opposite() } else { Orderings::EQUAL };
        let (mut pending, mut steps) = (SmallVec::<[ValueId; 4]>::from_slice(&[condition]), 0..MOST_STEPS);
        while let Some((condition, _)) = pending.pop().zip(steps.next()) {
            self.refine(function, condition, to_zero.narrow(self.facts[condition], Facts::exactly(0)));
            match *function.op(condition) {
                Op::Compare(compared, left, right) if !function.ty(left).is_float() => {
                    if let Some(orderings) = Orderings::of(compared) {
                        self.relate(function, left, right, if holds { orderings } else { orderings.opposite() });
                    }
                }
                Op::Binary(Binary::And, left, right) if holds => pending.extend([left, right]),
                Op::Binary(Binary::Or, left, right) if !holds => pending.extend([left, right]),
                _ => {}
            }
        }
    }

    fn relate(&mut self, function: &Function, left: ValueId, right: ValueId, orderings: Orderings) {
        if right < left {
            return self.relate(function, right, left, orderings.swapped());
        }
        let old = self.orderings(left, right);
        let new = old.and(orderings);
        self.history.push((self.depth, Change::Orderings((left, right), old)));
        self.orderings.insert((left, right), new);
        for (value, other, orderings) in [(left, right, new), (right, left, new.swapped())] {
            if function.op(value).is_constant() {
                continue;
            }
            self.refine(function, value, orderings.narrow(self.facts[value], self.facts[other]));
            let signed = [false, true].into_iter().find(|&signed| orderings.implies(Condition::LessOrEqual { signed }));
            if let Some(signed) = signed.filter(|_| !function.op(other).is_constant()) {
                let ceiling =
                    Ceiling { value: other, signed, is_strict: orderings.implies(Condition::Less { signed }) };
                self.history.push((self.depth, Change::Ceiling(value, self.ceilings.insert(value, ceiling))));
            }
            // A test of some bits, such as a tag's.
            if let Op::Binary(Binary::And, whole, mask) = *function.op(value)
                && let (Some(mask), Facts { zeros, ones, .. }) = (function.as_constant(mask), self.facts[value])
            {
                self.refine(function, whole, Facts::with_bits(zeros & mask as u64, ones, function.ty(whole)));
            }
        }
    }

    /// The outcome of a comparison of integers, if only one is possible.
    pub fn decide(&self, function: &Function, condition: Condition, left: ValueId, right: ValueId) -> Option<bool> {
        let (operation, signed) = match condition {
            Condition::AddOverflows { signed } => (Binary::Add, signed),
            Condition::SubtractOverflows { signed } => (Binary::Subtract, signed),
            Condition::MultiplyOverflows { signed } => (Binary::Multiply, signed),
            _ => return self.decide_order(function, condition, left, right),
        };
        let (first, second) = (self.facts[left], self.facts[right]);
        let result = first.exact(operation, second, function.ty(left))?;
        (signed || [first, second, result].iter().all(|facts| facts.is_natural())).then_some(false)
    }

    fn decide_order(&self, function: &Function, condition: Condition, left: ValueId, right: ValueId) -> Option<bool> {
        let (possible, ..) = self.orderings(left, right).restrict(self.facts[left], self.facts[right]);
        let is_below = |value, limit| self.is_below(function, value, 0, limit, MOST_STEPS);
        match condition {
            _ if possible.implies(condition) => Some(true),
            _ if possible.0 & Orderings::of(condition)?.0 == 0 => Some(false),
            Condition::Less { signed: false } if is_below(left, right) => Some(true),
            Condition::LessOrEqual { signed: false } if is_below(right, left) => Some(false),
            Condition::LessOrEqual { signed } => self.stops_at(function, left, right, signed).then_some(true),
            Condition::Less { signed } => self.stops_at(function, right, left, signed).then_some(false),
            _ => None,
        }
    }

    /// Whether `low <= high`, since one of them has taken a single step towards the other from a greater distance.
    fn stops_at(&self, function: &Function, low: ValueId, high: ValueId, signed: bool) -> bool {
        let before = |value, step| match *function.op(value) {
            Op::Binary(Binary::Add, earlier, added) if function.as_constant(added) == Some(step) => Some(earlier),
            _ => None,
        };
        let is_less = |low, high| self.orderings(low, high).implies(Condition::Less { signed });
        before(low, 1).is_some_and(|low| is_less(low, high)) || before(high, -1).is_some_and(|high| is_less(low, high))
    }

    /// Whether `value - slack < limit`, for unsigned numbers. This is what proves an index to be in bounds.
    fn is_below(&self, function: &Function, value: ValueId, slack: i64, limit: ValueId, steps: u32) -> bool {
        const LOGICAL: Binary = Binary::ShiftRight { signed: false };
        let limit = match *function.op(limit) {
            _ if function.ty(value) == function.ty(limit) => limit,
            // As unsigned numbers, no extension is less than its operand.
            Op::Unary(Unary::Extend { bits: 32, .. }, narrow) if function.ty(narrow) == Type::I32 => narrow,
            _ => limit,
        };
        let known = self.orderings(value, limit);
        if (slack >= 0 && known.implies(Condition::Less { signed: false }))
            || (slack > 0 && known.implies(Condition::LessOrEqual { signed: false }))
        {
            return true;
        }
        let is_natural = self.facts[value].is_natural();
        let go_on = |value, gain: i64| steps > 0 && self.is_below(function, value, slack + gain, limit, steps - 1);
        let by_definition = match *function.op(value) {
            Op::Unary(Unary::Extend { signed, .. }, operand) => (is_natural || !signed) && go_on(operand, 0),
            Op::Unary(Unary::Truncate, operand)
            | Op::Binary(Binary::And | LOGICAL | Binary::Divide { signed: false }, operand, _) => go_on(operand, 0),
            Op::Binary(Binary::Remainder { signed: false }, _, divisor) => go_on(divisor, 1),
            Op::Binary(Binary::Add, operand, step) => match function.as_constant(step) {
                Some(step @ -1024..=1024) if step > 0 || is_natural => go_on(operand, -step),
                _ => false,
            },
            _ => false,
        };
        let ceiling = self.ceilings.get(&value).filter(|ceiling| is_natural || !ceiling.signed);
        by_definition || ceiling.is_some_and(|ceiling| go_on(ceiling.value, ceiling.is_strict.into()))
    }
}
