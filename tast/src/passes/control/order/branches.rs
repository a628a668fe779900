//! Conditionals: as `?:`, `&&` and `||` where their arms need no statements, and as statements elsewhere.

use super::{Destination, Order};
use crate::effects::Effects;
use crate::passes::control::structure::{completes, is_slight, tidy};
use crate::passes::edit::{self, as_local, is_within, not, statements};
use crate::{Expr, ExprKind, Primitive, TypeId};

/// Arms with more nodes than these read better as statements: when returned, and when assigned.
const RETURNED_ARM: usize = 4;
const ASSIGNED_ARM: usize = 48;

/// The value that this statement gives to `destination`, if that is all it does.
pub(super) fn delivered(statement: &mut Expr, destination: Destination) -> Option<&mut Expr> {
    match (&mut statement.kind, destination) {
        (ExprKind::Return(value), Destination::Caller) => Some(value),
        (ExprKind::Assign { place, value }, Destination::Local(local)) if as_local(place) == Some(local) => Some(value),
        _ => None,
    }
}

impl Order<'_, '_> {
    pub(super) fn branch(
        &mut self,
        mut condition: Expr,
        mut then: Expr,
        mut otherwise: Expr,
        destination: Destination,
        out: &mut Vec<Expr>,
    ) {
        let span = condition.span;
        if let Some(truth) = condition.as_boolean().filter(|_| !self.keeps_dead_code) {
            return self.statement(if truth { then } else { otherwise }, destination, out);
        }
        if let ExprKind::Block(parts) = condition.kind {
            let Some(last) = self.all_but_last(parts, out) else { return };
            return self.branch(last, then, otherwise, destination, out);
        }
        if destination == Destination::Nowhere && self.has_statements_later(&condition) {
            if let ExprKind::Primitive { primitive: Primitive::Not, arguments } = &mut condition.kind {
                return self.branch(arguments[0].take(), otherwise, then, destination, out);
            }
            // Nested `if`s save a flag, where the arm that both need is slight.
            if let ExprKind::If { condition: first, then: yes, otherwise: no } = &mut condition.kind {
                if no.as_boolean() == Some(false) && is_slight(&otherwise) {
                    let inner = Expr::choose(yes.take(), then, otherwise.clone(), TypeId::VOID, span);
                    return self.branch(first.take(), inner, otherwise, destination, out);
                }
                if yes.as_boolean().is_none() && is_slight(&then) && is_slight(&otherwise) {
                    let arm = |side: &mut Expr| {
                        Expr::choose(side.take(), then.clone(), otherwise.clone(), TypeId::VOID, span)
                    };
                    return self.branch(first.take(), arm(yes), arm(no), destination, out);
                }
                if yes.as_boolean() == Some(true) && is_slight(&then) {
                    otherwise = Expr::choose(no.take(), then.clone(), otherwise, TypeId::VOID, span);
                    return self.branch(first.take(), then.take(), otherwise, destination, out);
                }
            }
        }
        let Some(condition) = self.value(condition, out) else { return };
        let effects = self.editor.effects(self.analysis, &condition);
        let before = self.emitted;
        let mut then = self.list(then, destination);
        let mut otherwise = self.list(otherwise, destination);
        if let Some((ty, yes, no)) = self.as_choice(&mut then, &mut otherwise, destination) {
            // Nothing of the arms has run yet.
            self.emitted = before;
            if let Destination::Local(local) = destination {
                self.deliveries.entry(local).and_modify(|count| *count = count.saturating_sub(2));
            }
            let statement = self.send_to(destination, Expr::choose(condition, yes, no, ty, span));
            return self.emit(statement, out);
        }
        self.emitted |= effects;
        let is_chain = matches!(otherwise[..], [Expr { kind: ExprKind::If { .. }, .. }]) && completes(&otherwise);
        match (completes(&then), completes(&otherwise)) {
            (true, true) if then.is_empty() && otherwise.is_empty() => self.discard(condition, out),
            (false, _) if !is_chain || destination != Destination::Nowhere => {
                out.push(edit::when(condition, then));
                out.append(&mut otherwise);
            }
            (true, false) if destination != Destination::Nowhere || then.is_empty() => {
                out.push(edit::when(not(condition), otherwise));
                out.append(&mut then);
            }
            _ => {
                let (then, otherwise) = (statements(then, span), statements(otherwise, span));
                let mut whole = Expr::choose(condition, then, otherwise, TypeId::VOID, span);
                tidy(&mut whole);
                out.push(whole);
            }
        }
    }

    /// Whether a condition is an `&&` or an `||` whose right side has statements.
    pub(super) fn has_statements_later(&self, condition: &Expr) -> bool {
        let has_statements =
            |side: &Expr| side.any(&mut |part| matches!(part.kind, ExprKind::Block(_)) || self.stands_alone(part));
        match &condition.kind {
            ExprKind::Primitive { primitive: Primitive::Not, arguments } => self.has_statements_later(&arguments[0]),
            ExprKind::If { condition: first, then, otherwise } if is_within(condition, 400) => {
                has_statements(then) || has_statements(otherwise) || self.has_statements_later(first)
            }
            _ => false,
        }
    }

    /// Takes the values out of two arms that only deliver one each.
    fn as_choice(
        &self,
        then: &mut [Expr],
        otherwise: &mut [Expr],
        destination: Destination,
    ) -> Option<(TypeId, Expr, Expr)> {
        let ([then], [otherwise]) = (then, otherwise) else { return None };
        let (yes, no) = (delivered(then, destination)?, delivered(otherwise, destination)?);
        let is_logical = yes.as_boolean().is_some() || no.as_boolean().is_some();
        let (ty, limit) = match destination {
            Destination::Local(local) => (self.editor.local(local).ty, ASSIGNED_ARM),
            _ => (self.editor.function().result, if is_logical { ASSIGNED_ARM } else { RETURNED_ARM }),
        };
        let fits = |arm: &Expr| is_within(arm, limit) && !self.stands_alone(arm);
        (fits(yes) && fits(no) && !self.editor.types().is_aggregate(ty)).then(|| (ty, yes.take(), no.take()))
    }

    /// A `Switch`, a `Preprocessed` or a `Try`.
    pub(super) fn compound(&mut self, mut whole: Expr, destination: Destination, out: &mut Vec<Expr>) {
        let arm = |order: &mut Self, arm: &mut Expr| {
            let span = arm.span;
            *arm = statements(order.list(arm.take(), destination), span);
        };
        match &mut whole.kind {
            ExprKind::Switch { value, cases, otherwise } => {
                let Some(key) = self.value(value.take(), out) else { return };
                self.emitted |= self.editor.effects(self.analysis, &key);
                **value = key;
                cases.iter_mut().for_each(|case| arm(self, &mut case.body));
                arm(self, otherwise);
            }
            ExprKind::Try { body, landing } => {
                let outer = std::mem::replace(&mut self.guarded, true);
                arm(self, body);
                self.guarded = outer;
                arm(self, landing);
                // Handlers have run by the time it lands.
                self.emitted |= Effects::READS | Effects::WRITES;
            }
            _ => whole.each_child_mut(|each| arm(self, each)),
        }
        out.push(whole);
    }
}
