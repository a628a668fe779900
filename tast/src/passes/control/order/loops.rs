//! Loops. What C's `for` has no room for moves into the body, and a jump to an outer loop becomes a `Goto`.

use super::{Destination, Order};
use crate::effects::Effects;
use crate::passes::control::structure::{close, completes};
use crate::passes::edit::{self, jump, not, statements};
use crate::{Expr, ExprKind, LabelId, Loop, Span, TypeId};

pub(super) struct Enclosing {
    label: LabelId,
    /// Where a `Goto` goes to break out, and to continue.
    exit: Option<LabelId>,
    next: Option<LabelId>,
    /// Statements follow the body, which C's `continue` would skip.
    has_tail: bool,
    is_broken: bool,
}

impl Order<'_, '_> {
    pub(super) fn loop_jump(&mut self, kind: ExprKind) -> ExprKind {
        let (ExprKind::Break(label) | ExprKind::Continue(label)) = kind else { return kind };
        let level = self.loops.iter().rposition(|each| each.label == label).expect("a jump lies inside its loop");
        let innermost = level + 1 == self.loops.len();
        let target = &mut self.loops[level];
        let fresh = || self.editor.new_label();
        match kind {
            ExprKind::Break(_) if innermost => {
                target.is_broken = true;
                kind
            }
            ExprKind::Break(_) => ExprKind::Goto(*target.exit.get_or_insert_with(fresh)),
            _ if innermost && !target.has_tail => kind,
            _ => ExprKind::Goto(*target.next.get_or_insert_with(fresh)),
        }
    }

    pub(super) fn repeat(&mut self, whole: Loop, span: Span, out: &mut Vec<Expr>) {
        let Loop { label, condition, body, step, mut tests_first } = whole;
        self.emitted |= Effects::LOOPS;
        self.loops.push(Enclosing { label, exit: None, next: None, has_tail: false, is_broken: false });
        let (mut condition, mut test) = self.loop_test(condition, label);
        let mut step = self.list(step, Destination::Nowhere);
        let mut tail = Vec::new();
        if !tests_first && !test.is_empty() {
            tail.append(&mut step);
            if condition.as_boolean() != Some(true) {
                let condition = std::mem::replace(&mut condition, Expr::boolean(true, span));
                let exit = self.loop_jump(ExprKind::Break(label));
                tail.push(edit::when(not(condition), vec![jump(exit, span)]));
            }
            tail.append(&mut test);
            tests_first = true;
        } else if !tests_first || !step.iter().all(|statement| self.fits_in_step(statement)) {
            // A step's last assignments stay where they are, so that a counted loop is still a `for`.
            let fits = |statement: &&Expr| tests_first && self.fits_in_step(statement);
            let declares = step.iter().any(|statement| matches!(statement.kind, ExprKind::Let { .. }));
            let kept = if declares { 0 } else { step.iter().rev().take_while(fits).count() };
            tail.extend(step.drain(..step.len() - kept));
        }
        let level = self.loops.len() - 1;
        self.loops[level].has_tail = !tail.is_empty();
        let mut list = test;
        if completes(&list) || self.keeps_dead_code {
            let mut body = self.list(body, Destination::Nowhere);
            match self.loops[level].next {
                Some(next) => close(body, next, span, &mut list),
                None => list.append(&mut body),
            }
        }
        if completes(&list) {
            list.append(&mut tail);
        }
        let Enclosing { exit, is_broken, .. } = self.loops.remove(level);
        let ty = if condition.as_boolean() == Some(true) && !is_broken { TypeId::NEVER } else { TypeId::VOID };
        let whole = Loop { label, condition, body: statements(list, span), step: statements(step, span), tests_first };
        let whole = Expr::new(ExprKind::Loop(Box::new(whole)), ty, span);
        match exit {
            Some(exit) => close(vec![whole], exit, span, out),
            None => out.push(whole),
        }
    }

    /// Splits a condition into an expression, and statements that break out if the rest of it is false.
    fn loop_test(&mut self, mut condition: Expr, label: LabelId) -> (Expr, Vec<Expr>) {
        let span = condition.span;
        let leave_unless = |condition: Expr| {
            Expr::choose(condition, Expr::void(span), jump(ExprKind::Break(label), span), TypeId::VOID, span)
        };
        if self.has_statements_later(&condition)
            && let ExprKind::If { condition: first, then, otherwise } = &mut condition.kind
            && otherwise.as_boolean() == Some(false)
        {
            let (first, mut test) = self.loop_test(first.take(), label);
            self.statement(leave_unless(then.take()), Destination::Nowhere, &mut test);
            return (first, test);
        }
        let mut test = Vec::new();
        if self.has_statements_later(&condition) {
            self.statement(leave_unless(condition), Destination::Nowhere, &mut test);
            return (Expr::boolean(true, span), test);
        }
        match self.value(condition, &mut test) {
            Some(condition) if test.is_empty() => {
                self.emitted |= self.editor.effects(self.analysis, &condition);
                return (condition, test);
            }
            Some(condition) => self.statement(leave_unless(condition), Destination::Nowhere, &mut test),
            None => {}
        }
        (Expr::boolean(true, span), test)
    }

    fn fits_in_step(&self, statement: &Expr) -> bool {
        matches!(statement.kind, ExprKind::Assign { .. }) && !statement.any(&mut |part| self.stands_alone(part))
    }
}
