//! Replaces a `Goto` by the jump that follows its label: a `return`, a `break` or a `continue`.
//!
//! Invariant: it keeps the promises of `Stage::Ordered`. It works backwards, so it knows what follows each statement.

use super::structure::{nested, parts};
use crate::passes::edit::{as_local, edit_bodies, is_empty, jump};
use crate::{Expr, ExprKind, GlobalId, LabelId, LocalId, Program, TypeId};
use rustc_hash::{FxHashMap, FxHashSet};

pub fn run(program: &mut Program) {
    edit_bodies(program, |editor, body| {
        let end = jump(ExprKind::Return(Box::new(Expr::void(body.span))), body.span);
        let end = (editor.function().result == TypeId::VOID).then_some(end);
        let mut shortener = Shortener { flag: editor.program.unwinding, ..Shortener::default() };
        shortener.list(parts(body), end, None);
        if !shortener.shortened.is_empty() {
            shortener.drop_labels(parts(body));
        }
    });
}

fn returns_nothing(statement: &Expr) -> bool {
    match &statement.kind {
        ExprKind::Block(parts) => matches!(&parts[..], [only] if returns_nothing(only)),
        kind => matches!(kind, ExprKind::Return(value) if value.ty == TypeId::VOID),
    }
}

/// Whether this is `if (flag) return;`, as after a call that may unwind.
fn only_returns_early(statement: &Expr, flag: Option<GlobalId>) -> bool {
    let ExprKind::If { condition, then, otherwise } = &statement.kind else { return false };
    matches!(condition.kind, ExprKind::Global(global) if Some(global) == flag)
        && returns_nothing(then)
        && is_empty(otherwise)
}

#[derive(Default)]
struct Shortener {
    flag: Option<GlobalId>,
    /// The jump that comes right after each label.
    sequels: FxHashMap<LabelId, Expr>,
    shortened: FxHashSet<LabelId>,
    kept: FxHashSet<LabelId>,
    /// The locals whose `Let` comes later than the present statement.
    undeclared: FxHashSet<LocalId>,
}

impl Shortener {
    /// `next` is the jump that control meets after the list, if it meets one first.
    fn list(&mut self, list: &mut Vec<Expr>, mut next: Option<Expr>, innermost: Option<LabelId>) {
        if next.as_ref().is_some_and(returns_nothing) {
            list.pop_if(|last| only_returns_early(last, self.flag));
        }
        list.dedup_by(|next, statement| match (&statement.kind, &next.kind) {
            (ExprKind::Goto(target), ExprKind::Label(label)) if target == label => {
                self.shortened.insert(*label);
                std::mem::swap(statement, next);
                true
            }
            _ => false,
        });
        for statement in list.iter_mut().rev() {
            match &mut statement.kind {
                ExprKind::Label(label) => {
                    self.sequels.extend(next.clone().map(|next| (*label, next)));
                    continue;
                }
                ExprKind::Goto(label) => {
                    match self.sequels.get(label).filter(|next| self.works_here(next, innermost)) {
                        Some(next) => {
                            self.shortened.insert(*label);
                            statement.kind = next.kind.clone();
                        }
                        None => _ = self.kept.insert(*label),
                    }
                }
                ExprKind::Let { local, .. } => _ = self.undeclared.insert(*local),
                ExprKind::Loop(whole) => {
                    let again = jump(ExprKind::Continue(whole.label), statement.span);
                    self.list(parts(&mut whole.body), Some(again), Some(whole.label));
                }
                _ => nested(statement).into_iter().for_each(|arm| self.list(arm, next.clone(), innermost)),
            }
            next = match &statement.kind {
                ExprKind::Return(value) if value.as_constant().is_none() && as_local(value).is_none() => None,
                ExprKind::Return(_) | ExprKind::Break(_) | ExprKind::Continue(_) => Some(statement.clone()),
                _ => None,
            };
        }
    }

    fn works_here(&self, next: &Expr, innermost: Option<LabelId>) -> bool {
        match &next.kind {
            ExprKind::Return(value) => as_local(value).is_none_or(|local| !self.undeclared.contains(&local)),
            ExprKind::Break(label) | ExprKind::Continue(label) => Some(*label) == innermost,
            _ => false,
        }
    }

    fn drop_labels(&self, list: &mut Vec<Expr>) {
        let is_idle = |label| self.shortened.contains(&label) && !self.kept.contains(&label);
        list.retain(|statement| !matches!(statement.kind, ExprKind::Label(label) if is_idle(label)));
        list.iter_mut().flat_map(nested).for_each(|inner| self.drop_labels(inner));
    }
}
