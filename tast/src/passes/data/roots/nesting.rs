//! Puts a call back among the arguments of the next, where only the collector had made it stand alone.
//!
//! Invariant: what stands beside it is constants and immutable locals, which no call can change. None is an object
//! that it could move, since those are members of a frame by now.

use crate::passes::data::Lowering;
use crate::passes::edit::{Editor, as_local, edit_bodies};
use crate::passes::optimize::usage::Usage;
use crate::{Effect, Expr, ExprKind, LocalId};

pub fn restore(lowering: &mut Lowering) {
    if lowering.runtime.heap.is_none() {
        return;
    }
    edit_bodies(lowering.program, |editor, body| {
        let usage = Usage::of(editor, body);
        body.rewrite(&mut |expr| {
            let ExprKind::Block(statements) = &mut expr.kind else { return };
            statements.dedup_by(|next, earlier| {
                let ExprKind::Let { local, value } = &mut earlier.kind else { return false };
                let is_temporary = !editor.local(*local).is_authored() && usage[*local].is_only_read();
                let is_movable = is_temporary && usage[*local].reads == 1 && is_plain_call(value);
                let Some(argument) = is_movable.then(|| argument(editor, next, *local)).flatten() else { return false };
                if argument.ty != value.ty {
                    return false;
                }
                *argument = value.take();
                std::mem::swap(earlier, next);
                true
            });
        });
    });
}

/// One level is all that reads well.
fn is_plain_call(value: &Expr) -> bool {
    let is_call = |expr: &Expr| matches!(expr.kind, ExprKind::Call { .. });
    matches!(&value.kind, ExprKind::Call { arguments, .. } if !arguments.iter().any(is_call))
}

/// Where a statement's call takes `local`, if nothing else in the statement can change.
fn argument<'a>(editor: &Editor, statement: &'a mut Expr, local: LocalId) -> Option<&'a mut Expr> {
    let arguments = match &mut statement.kind {
        ExprKind::Call { arguments, .. } => arguments,
        ExprKind::Assign { place, value } => {
            return argument(editor, value, local).filter(|_| is_variable(editor, place));
        }
        ExprKind::Let { value, .. } | ExprKind::Return(value) => return argument(editor, value, local),
        _ => return None,
    };
    let is_settled = arguments.iter().all(|argument| is_settled(editor, argument));
    arguments.iter_mut().find(|argument| is_settled && as_local(argument) == Some(local))
}

fn is_variable(editor: &Editor, place: &Expr) -> bool {
    match &place.kind {
        ExprKind::Field { base, .. } => editor.types().is_aggregate(base.ty) && is_variable(editor, base),
        _ => as_local(place).is_some(),
    }
}

fn is_settled(editor: &Editor, expr: &Expr) -> bool {
    match &expr.kind {
        ExprKind::Primitive { primitive, arguments } => {
            primitive.info().effect == Effect::Pure && arguments.iter().all(|operand| is_settled(editor, operand))
        }
        _ => editor.is_fixed(expr) && !editor.types().is_aggregate(expr.ty),
    }
}
