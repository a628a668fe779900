//! What stays true from one turn of a loop to the next.

use super::arithmetic::exact_range;
use super::facts::{Range, Value};
use super::{Decider, slot};
use crate::effects::Effects;
use crate::passes::edit::{self, as_local, assigned_local, is_empty};
use crate::{Constant, Expr, ExprKind, LocalId, Loop, Primitive, TypeId, Types};
use std::collections::BTreeMap;

impl Decider<'_, '_> {
    pub(super) fn repeat(&mut self, expr: &mut Expr) -> Value {
        self.forget_what_changes(expr);
        let ExprKind::Loop(whole) = &mut expr.kind else { unreachable!("only a loop is repeated") };
        let types = self.editor.types();
        let head = self.facts.mark();
        if whole.tests_first
            && let Some(test) = self.eval(&mut whole.condition)
        {
            self.facts.assume(types, test, true);
            self.drop_overflow_guard(whole);
        }
        self.alternatives([&mut whole.body]);
        self.alternatives([&mut whole.step]);
        if !whole.tests_first {
            self.eval(&mut whole.condition);
        }
        self.facts.join(head);
        self.facts.fresh()
    }

    /// Makes the facts hold at the start of every turn. A counter keeps the bound that it moves away from.
    fn forget_what_changes(&mut self, whole: &Expr) {
        let types = self.editor.types();
        let mut bounds: BTreeMap<LocalId, Range> = BTreeMap::new();
        let mut effects = Effects::empty();
        whole.walk(&mut |part| {
            effects |= self.editor.own_effects(self.analysis, part);
            if let Some(local) = assigned_local(types, part) {
                let before = self.facts.range(self.facts.slot(slot(local)));
                // One that is declared in the loop has no value yet, and will get its range from its `Let`.
                let bound = bounds.entry(local).or_insert(before);
                *bound = bound.hull(assigned_range(types, part, local, before));
            }
        });
        self.clobber(effects);
        for (local, bound) in bounds {
            let now = self.facts.fresh();
            self.facts.narrow(now, bound);
            self.facts.write(slot(local), now);
        }
    }

    /// A loop that counts up to and with its limit breaks out there, lest the counter wrap. If the limit is not the
    /// last value of its type, the loop's own condition will do.
    fn drop_overflow_guard(&mut self, whole: &mut Loop) {
        let ExprKind::Primitive { primitive: comparison, arguments: compared } = &whole.condition.kind else { return };
        let ExprKind::Block(step) = &mut whole.step.kind else { return };
        let ([guard, advance, ..], [counter, limit]) = (&step[..], &compared[..]) else { return };
        let ExprKind::If { condition, then, otherwise } = &guard.kind else { return };
        let ExprKind::Primitive { primitive: Primitive::Equal, arguments: guarded } = &condition.kind else { return };
        let (Some(counter), Some(limit)) = (as_local(counter), as_local(limit)) else { return };
        let Some(all) = Range::of(self.editor.types(), self.editor.local(limit).ty) else { return };
        let range = self.facts.range(self.facts.slot(slot(limit)));
        let has_room = match (comparison, stride(advance, counter)) {
            (Primitive::LessOrEqual, Some(1)) => range.high < all.high,
            (Primitive::GreaterOrEqual, Some(-1)) => range.low > all.low,
            _ => false,
        };
        let breaks = edit::is_within(then, 2)
            && then.any(&mut |part| matches!(part.kind, ExprKind::Break(label) if label == whole.label));
        if has_room
            && breaks
            && is_empty(otherwise)
            && step[2..].iter().all(is_empty)
            && guarded.iter().map(as_local).eq([Some(counter), Some(limit)])
            && !self.editor.local(limit).mutable
        {
            step.remove(0);
        }
    }
}

/// How far this statement moves the local, if it adds a constant to it and cannot wrap.
fn stride(statement: &Expr, local: LocalId) -> Option<i64> {
    let ExprKind::Assign { place, value } = &statement.kind else { return None };
    let ExprKind::Primitive { primitive, arguments } = &value.kind else { return None };
    let [counter, step] = &arguments[..] else { return None };
    let step = match step.as_constant()? {
        // A vast unsigned step looks negative, and is of no interest.
        &Constant::Integer(step) if step >= 0 || counter.ty != TypeId::UINT64 => step,
        _ => return None,
    };
    match primitive {
        _ if as_local(place) != Some(local) || as_local(counter) != Some(local) => None,
        Primitive::AddExact => Some(step),
        Primitive::SubtractExact => step.checked_neg(),
        _ => None,
    }
}

/// Where an assignment leaves a local on any turn of a loop, given where it was before the first.
fn assigned_range(types: &Types, assignment: &Expr, local: LocalId, before: Range) -> Range {
    let ExprKind::Assign { value, .. } = &assignment.kind else { return Range::ALL };
    let Some(whole) = Range::of(types, value.ty) else { return Range::ALL };
    let natural = |operand: &Expr| match operand.as_constant()? {
        &Constant::Integer(number) if number >= 0 => Some(Range::only(number.into())),
        _ => None,
    };
    let range = match (stride(assignment, local), &value.kind) {
        (Some(0..), _) => Some(Range { low: before.low, ..whole }),
        (Some(_), _) => Some(Range { high: before.high, ..whole }),
        (_, ExprKind::Primitive { primitive: primitive @ (Primitive::And | Primitive::Remainder), arguments }) => {
            natural(&arguments[1]).and_then(|right| exact_range(*primitive, whole, right))
        }
        _ => natural(value),
    };
    range.unwrap_or(whole)
}
