//! Makes checks explicit.
//!
//! Invariant: after [`accesses`] nothing is `checked`, and after [`narrowings`] there is no `Narrow`. Each check is an
//! `If` around a `Fail`, so the passes that decide conditions drop the checks that cannot fail, the library's own too.

use crate::passes::edit::{self, Editor, after, coerce, edit_bodies, kind_test, nil_test, not, when};
use crate::{Check, Expr, ExprKind, Name, Primitive, Program, Scalar, Span, TypeId, TypeKind};

/// Spells out the nil and bounds checks of fields, elements and calls of closures.
pub fn accesses(program: &mut Program) {
    edit_bodies(program, check_access);
}

fn check_access(editor: &mut Editor, expr: &mut Expr) {
    let (mut before, mut checks) = (Vec::new(), Vec::new());
    match &mut expr.kind {
        ExprKind::Assign { place, value } => {
            check_access(editor, value);
            check_place(editor, place, &mut before, &mut checks);
            if !checks.is_empty() {
                hold(editor, value, &mut before);
            }
        }
        ExprKind::RefOf(place) | ExprKind::AddressOf(place) => check_place(editor, place, &mut before, &mut checks),
        ExprKind::Field { .. } | ExprKind::Element { .. } => check_place(editor, expr, &mut before, &mut checks),
        ExprKind::Apply { callee, arguments, checked } => {
            let is_checked = std::mem::take(checked) && editor.types().is_managed(callee.ty);
            for operand in std::iter::once(&mut **callee).chain(arguments) {
                check_access(editor, operand);
                if is_checked {
                    hold(editor, operand, &mut before);
                }
            }
            checks.extend(is_checked.then(|| nil_check(callee, expr.span)));
        }
        _ => expr.each_child_mut(|child| check_access(editor, child)),
    }
    // The checks come after all the operands, and after the value that is assigned.
    before.append(&mut checks);
    if !before.is_empty() {
        *expr = after(before, expr.take());
    }
}

/// Moves the place's operands to `before`, if it has checks, and lists those.
fn check_place(editor: &mut Editor, place: &mut Expr, before: &mut Vec<Expr>, checks: &mut Vec<Expr>) {
    let holds = has_checks(editor, place);
    visit_place(editor, place, holds, before, checks);
}

fn has_checks(editor: &Editor, place: &Expr) -> bool {
    match &place.kind {
        ExprKind::Field { base, .. } if editor.types().is_aggregate(base.ty) => has_checks(editor, base),
        ExprKind::Element { base, checked, .. } if editor.types().is_aggregate(base.ty) => {
            *checked || has_checks(editor, base)
        }
        ExprKind::Field { checked, .. } | ExprKind::Element { checked, .. } => *checked,
        _ => false,
    }
}

fn visit_place(editor: &mut Editor, place: &mut Expr, holds: bool, before: &mut Vec<Expr>, checks: &mut Vec<Expr>) {
    let operand = |editor: &mut Editor, operand: &mut Expr, before: &mut Vec<Expr>| {
        check_access(editor, operand);
        if holds {
            hold(editor, operand, before);
        }
    };
    let span = place.span;
    let (base, index, checked) = match &mut place.kind {
        ExprKind::Local(_) | ExprKind::Global(_) => return,
        ExprKind::Deref(source) | ExprKind::Unbox(source) => return operand(editor, source, before),
        ExprKind::Field { base, checked, .. } => (base, None, std::mem::take(checked)),
        ExprKind::Element { base, index, checked } => (base, Some(index), std::mem::take(checked)),
        _ => return operand(editor, place, before),
    };
    if editor.types().is_aggregate(base.ty) {
        visit_place(editor, base, holds, before, checks);
    } else {
        operand(editor, base, before);
        checks.extend(checked.then(|| nil_check(base, span)));
    }
    if let Some(index) = index {
        operand(editor, index, before);
        checks.extend(checked.then(|| bounds_check(editor.program, base, index, span)).flatten());
    }
}

/// Evaluates an operand now, so that it can be named twice.
fn hold(editor: &mut Editor, operand: &mut Expr, before: &mut Vec<Expr>) {
    if !editor.is_fixed(operand) {
        before.push(editor.spill(operand));
    }
}

fn fail_if(condition: Expr, check: Check, message: impl Into<Name>, span: Span) -> Expr {
    when(Expr { span, ..condition }, vec![edit::jump(ExprKind::Fail(check, message.into()), span)])
}

fn nil_check(object: &Expr, span: Span) -> Expr {
    fail_if(nil_test(object.clone()), Check::Nil, Check::NIL_MESSAGE, span)
}

/// One unsigned comparison, since a negative index converts to one that is too large.
fn bounds_check(program: &Program, base: &Expr, index: &Expr, span: Span) -> Option<Expr> {
    let Some(Scalar::Integer { bits, .. }) = program.types.scalar(index.ty) else { return None };
    let wide = TypeId::integer(bits.max(program.target.pointer_bits()), false);
    let widen = |value: Expr| match value.ty == wide {
        true => value,
        false => Expr::primitive(Primitive::Convert, vec![value], wide, span),
    };
    let length = match program.types[base.ty].kind {
        TypeKind::Array { length: 0, .. } => return None,
        TypeKind::Array { length, .. } => Expr::integer(length as i64, wide, span),
        _ => widen(Expr::primitive(Primitive::Length, vec![base.clone()], program.target.size_type(), span)),
    };
    let outside = edit::test(Primitive::GreaterOrEqual, widen(index.clone()), length);
    Some(fail_if(outside, Check::Bounds, Check::BOUNDS_MESSAGE, span))
}

/// Spells out each `Narrow`. It comes late, since the optimiser moves and cancels one more easily while it is whole.
pub fn narrowings(program: &mut Program) {
    edit_bodies(program, |editor, body| {
        body.rewrite(&mut |expr| {
            let Expr { kind: ExprKind::Narrow(value), ty, span } = expr else { return };
            let (mut value, ty, span) = (value.take(), *ty, *span);
            let mut before = Vec::new();
            hold(editor, &mut value, &mut before);
            let types = editor.types();
            let mut fits = kind_test(value.clone(), ty);
            let narrowed = if types.is_managed(ty) {
                fits = edit::either(fits, nil_test(value.clone()));
                coerce(value, ty)
            } else {
                // A struct that extends this one is a kind of it, but another type.
                let extends = |&&live: &&TypeId| live != ty && types.is_subtype(live, ty);
                if types.is_aggregate(ty) {
                    for &extension in editor.program.live_types.keys().filter(extends) {
                        fits = edit::both(fits, not(kind_test(value.clone(), extension)));
                    }
                }
                value.wrap(ExprKind::Unbox, ty)
            };
            before.push(fail_if(not(fits), Check::Cast, Check::cast_message(&types[ty].name), span));
            *expr = after(before, narrowed);
        });
    });
}
