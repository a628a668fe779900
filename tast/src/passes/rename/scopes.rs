//! Gives a body the scopes that a person would: none that inlining left behind, and one for each counted loop.
//!
//! Invariant: a `Block` among statements is a loop with the variables that only it uses, or it declares something
//! that a `Goto` passes over or that is large enough for its room on the stack to matter.

use crate::layout::Layouts;
use crate::passes::edit::as_local;
use crate::{Constant, Expr, ExprKind, LocalId, Primitive, TypeId, place_root};
use rustc_hash::FxHashMap;

const LARGE_VARIABLE: u64 = 256;

type Uses = FxHashMap<LocalId, usize>;

fn count_uses(expr: &Expr) -> Uses {
    let mut uses = Uses::default();
    expr.walk(&mut |part| match &part.kind {
        ExprKind::Local(local) => *uses.entry(*local).or_default() += 1,
        ExprKind::Verbatim { pinned, .. } => pinned.iter().for_each(|local| *uses.entry(*local).or_default() += 1),
        _ => {}
    });
    uses
}

fn declaration(statement: &Expr) -> Option<(LocalId, &Expr)> {
    match &statement.kind {
        ExprKind::Let { local, value } => Some((*local, value)),
        _ => None,
    }
}

pub fn tidy(body: &mut Expr, layouts: Layouts, label_count: &mut u32) {
    body.rewrite(&mut drop_dead_arm);
    let has_verbatim = body.any(&mut |part| matches!(part.kind, ExprKind::Verbatim { .. }));
    // Verbatim C may declare things, and pinned namesakes need their own scopes.
    if !has_verbatim {
        body.rewrite(&mut |expr| flatten(expr, layouts));
        super::depth::limit(body, 0, label_count);
    }
    let mut uses = count_uses(body);
    // A pointer may use its variable anywhere.
    body.walk(&mut |part| {
        if let ExprKind::AddressOf(place) = &part.kind {
            uses.extend(as_local(place_root(layouts.types, place)).map(|local| (local, usize::MAX)));
        }
    });
    body.rewrite(&mut |expr| group_loops(expr, &uses));
}

fn known_truth(condition: &Expr) -> Option<bool> {
    match &condition.kind {
        ExprKind::Constant(Constant::Integer(value)) => Some(*value != 0),
        ExprKind::Primitive { primitive: Primitive::Not, arguments } => known_truth(&arguments[0]).map(|truth| !truth),
        _ => None,
    }
}

/// Lowering answers some questions, such as `StaysPut`, after the optimiser has finished.
fn drop_dead_arm(expr: &mut Expr) {
    let ExprKind::If { condition, then, otherwise } = &mut expr.kind else { return };
    let Some(truth) = known_truth(condition).filter(|_| expr.ty == TypeId::VOID) else { return };
    let (live, dead) = if truth { (then, otherwise) } else { (otherwise, then) };
    if !dead.any(&mut |part| matches!(part.kind, ExprKind::Label(_))) {
        expr.kind = ExprKind::Block(vec![live.take()]);
    }
}

fn flatten(expr: &mut Expr, layouts: Layouts) {
    let ExprKind::Block(statements) = &mut expr.kind else { return };
    let last_label = statements.iter().rposition(|statement| matches!(statement.kind, ExprKind::Label(_)));
    let is_only = statements.len() == 1;
    for (index, statement) in std::mem::take(statements).into_iter().enumerate() {
        let is_skipped = last_label.is_some_and(|label| index < label);
        let needs_scope = |(_, value): (LocalId, &Expr)| is_skipped || layouts.of(value.ty).size >= LARGE_VARIABLE;
        match statement.kind {
            ExprKind::Block(inner) if is_only || !inner.iter().filter_map(declaration).any(needs_scope) => {
                statements.extend(inner);
            }
            ExprKind::Constant(_) => {}
            _ => statements.push(statement),
        }
    }
}

fn group_loops(expr: &mut Expr, uses: &Uses) {
    let ExprKind::Block(statements) = &mut expr.kind else { return };
    for statement in std::mem::take(statements) {
        let count = loop_variables(statements, &statement, uses);
        if count == 0 {
            statements.push(statement);
        } else {
            let mut group = statements.split_off(statements.len() - count);
            let span = statement.span;
            group.push(statement);
            statements.push(Expr::new(ExprKind::Block(group), TypeId::VOID, span));
        }
    }
}

/// How many of the last statements `before` a loop belong in its `for`: its counter, and perhaps its limit.
fn loop_variables(before: &mut [Expr], statement: &Expr, uses: &Uses) -> usize {
    let ExprKind::Loop(parts) = &statement.kind else { return 0 };
    let stepped = count_uses(&parts.step);
    if !parts.tests_first || stepped.is_empty() {
        return 0;
    }
    let inside = count_uses(statement);
    let is_confined = |local: LocalId| inside.get(&local) == uses.get(&local);
    let is_counter = |local: LocalId| stepped.contains_key(&local) && is_confined(local);
    let mut declarations = before.iter().rev().map_while(declaration);
    let Some((last, last_value)) = declarations.next() else { return 0 };
    match declarations.next() {
        Some((first, first_value)) if is_counter(first) => {
            if first_value.ty == last_value.ty && is_confined(last) {
                2
            } else if first_value.as_constant().is_some() && !count_uses(last_value).contains_key(&first) {
                before.swap(before.len() - 2, before.len() - 1);
                1
            } else {
                usize::from(is_counter(last))
            }
        }
        _ => usize::from(is_counter(last)),
    }
}
