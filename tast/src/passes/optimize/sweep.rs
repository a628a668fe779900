//! Drops unused variables, unused values and `Try`s that nothing can unwind to.
//!
//! Invariant: what goes has no effect but to read or to allocate. It works backwards and keeps the counts of uses up
//! to date, so a whole chain of dead temporaries goes in one sweep.

use super::simplify::splice;
use super::usage::Usage;
use crate::effects::{Analysis, Effects};
use crate::passes::edit::{self, Editor, as_local, coerce, is_empty, statements};
use crate::{Expr, ExprKind, LabelId, TypeId};
use rustc_hash::FxHashSet;

pub fn run(editor: &Editor, analysis: &Analysis, body: &mut Expr) {
    let usage = Usage::of(editor, body);
    Sweep { editor, analysis, usage, left: FxHashSet::default(), unwinders: 0 }.value(body);
}

struct Sweep<'a, 'b> {
    editor: &'a Editor<'b>,
    analysis: &'a Analysis,
    usage: Usage,
    /// The `Escape`s that something leaves.
    left: FxHashSet<LabelId>,
    /// How many nodes so far need the `Try` around them: to land, or to show that there are handlers to hide from C.
    unwinders: usize,
}

impl Sweep<'_, '_> {
    /// Sweeps an expression whose value is needed, unless it has none.
    fn value(&mut self, expr: &mut Expr) {
        let Expr { ty, span, .. } = *expr;
        let drops = ty == TypeId::VOID;
        let arm = |sweep: &mut Self, arm: &mut Expr| if drops { sweep.effect(arm) } else { sweep.value(arm) };
        match &mut expr.kind {
            ExprKind::Constant(_) | ExprKind::Local(_) => {}
            ExprKind::Block(parts) => {
                let mut parts = std::mem::take(parts);
                let Some((last, others)) = parts.split_last_mut() else { return };
                arm(self, last);
                others.iter_mut().rev().for_each(|part| self.effect(part));
                *expr = rebuild(parts, ty, span);
            }
            ExprKind::If { condition, then, otherwise } => {
                arm(self, otherwise);
                arm(self, then);
                if drops && is_empty(then) && is_empty(otherwise) {
                    *expr = condition.take();
                    return self.effect(expr);
                }
                self.value(condition);
            }
            ExprKind::Switch { value, cases, otherwise } => {
                arm(self, otherwise);
                cases.iter_mut().rev().for_each(|case| arm(self, &mut case.body));
                self.value(value);
            }
            ExprKind::Loop(whole) => {
                self.effect(&mut whole.step);
                self.effect(&mut whole.body);
                self.value(&mut whole.condition);
            }
            ExprKind::Escape { label, body } => {
                self.value(body);
                if !self.left.contains(label) {
                    *expr = coerce(body.take(), ty);
                }
            }
            ExprKind::Leave { label, value } => {
                self.left.insert(*label);
                self.value(value);
            }
            ExprKind::Try { body, landing } => {
                let outer = self.unwinders;
                arm(self, body);
                if std::mem::replace(&mut self.unwinders, outer) == outer && !edit::has_label(landing) {
                    self.forget_all(landing);
                    *expr = coerce(body.take(), ty);
                } else {
                    arm(self, landing);
                }
            }
            ExprKind::Let { local, value } if self.usage[*local].is_unread() && self.usage[*local].writes == 0 => {
                *expr = value.take();
                self.effect(expr);
            }
            ExprKind::Assign { place, value } if as_local(place).is_some_and(|local| self.usage[local].is_unread()) => {
                let value = value.take();
                self.forget_all(expr);
                *expr = value;
                self.effect(expr);
            }
            _ => {
                let effects = self.editor.own_effects(self.analysis, expr);
                self.unwinders += usize::from(effects.intersects(Effects::UNWINDS | Effects::REENTERS));
                expr.each_child_mut(|operand| self.value(operand));
            }
        }
    }

    fn forget_all(&mut self, expr: &Expr) {
        expr.walk(&mut |part| self.usage.forget(self.editor.types(), part));
    }

    /// Sweeps an expression whose value is not needed, and leaves one that is `Void` or `Never`.
    fn effect(&mut self, expr: &mut Expr) {
        let span = expr.span;
        match &expr.kind {
            _ if expr.ty == TypeId::NEVER => self.value(expr),
            ExprKind::Block(_) | ExprKind::If { .. } | ExprKind::Switch { .. } | ExprKind::Try { .. } => {
                expr.ty = TypeId::VOID;
                self.value(expr);
            }
            _ if self.is_idle(expr) => {
                let mut operands: Vec<Expr> =
                    edit::operands(self.editor.types(), expr).into_iter().map(Expr::take).collect();
                self.forget_all(expr);
                operands.iter_mut().rev().for_each(|operand| self.effect(operand));
                *expr = rebuild(operands, TypeId::VOID, span);
            }
            _ => {
                self.value(expr);
                *expr = coerce(expr.take(), TypeId::VOID);
            }
        }
    }

    /// Whether the node only makes a value.
    fn is_idle(&self, expr: &Expr) -> bool {
        use ExprKind::{Assign, Escape, Label, Let, Local, Preprocessed};
        match expr.kind {
            Let { .. } | Assign { .. } | Escape { .. } | Label(_) | Preprocessed { .. } => false,
            Local(local) => !self.editor.local(local).qualifiers.volatile,
            _ => self.editor.own_effects(self.analysis, expr).is_removable(),
        }
    }
}

/// A block of these parts, less the empty ones.
fn rebuild(mut parts: Vec<Expr>, ty: TypeId, span: crate::Span) -> Expr {
    let last = parts.pop_if(|_| ty != TypeId::VOID);
    let mut kept = Vec::with_capacity(parts.len());
    for part in parts {
        splice(part, &mut kept);
        kept.pop_if(|part| is_empty(part));
    }
    match last {
        Some(last) if kept.is_empty() => coerce(last, ty),
        Some(last) => {
            kept.push(last);
            Expr::new(ExprKind::Block(kept), ty, span)
        }
        None if kept.is_empty() => Expr::void(span),
        None => statements(kept, span),
    }
}
