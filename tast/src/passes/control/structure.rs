//! Turns forward jumps into `else` and `break`, where that takes no flag and no copy of more than a line.
//!
//! Invariant: all here takes and leaves statement form, in which each arm and each loop's body is a `Block`.

use crate::passes::edit::{self, is_empty, is_jump, not, statements};
use crate::{Expr, ExprKind, LabelId, Span, TypeId};
use smallvec::{SmallVec, smallvec};

/// How many levels of braces one label may add. A person would use `goto` for more, and C compilers have limits.
const DEEPEST: usize = 12;

pub fn parts(block: &mut Expr) -> &mut Vec<Expr> {
    match &mut block.kind {
        ExprKind::Block(parts) => parts,
        _ => unreachable!("in statement form an arm is a block"),
    }
}

/// The lists of statements that are directly inside a statement.
pub fn nested(statement: &mut Expr) -> SmallVec<[&mut Vec<Expr>; 2]> {
    let is_statement = statement.ty == TypeId::VOID || statement.ty == TypeId::NEVER;
    match &mut statement.kind {
        ExprKind::Block(parts) => smallvec![parts],
        ExprKind::If { then: first, otherwise: second, .. }
        | ExprKind::Preprocessed { then: first, otherwise: second, .. }
        | ExprKind::Try { body: first, landing: second }
            if is_statement =>
        {
            smallvec![parts(first), parts(second)]
        }
        ExprKind::Switch { cases, otherwise, .. } => {
            cases.iter_mut().map(|case| &mut case.body).chain([&mut **otherwise]).map(parts).collect()
        }
        ExprKind::Loop(whole) => smallvec![parts(&mut whole.body)],
        _ => SmallVec::new(),
    }
}

/// Whether control may reach the end of these statements, of which none is dead.
pub fn completes(list: &[Expr]) -> bool {
    let arm = |arm: &Expr| completes(std::slice::from_ref(arm));
    let Some(last) = list.last() else { return true };
    match &last.kind {
        ExprKind::Block(parts) => completes(parts),
        ExprKind::If { then: first, otherwise: second, .. }
        | ExprKind::Preprocessed { then: first, otherwise: second, .. }
        | ExprKind::Try { body: first, landing: second } => arm(first) || arm(second),
        ExprKind::Switch { cases, otherwise, .. } => arm(otherwise) || cases.iter().any(|case| arm(&case.body)),
        _ => last.ty != TypeId::NEVER,
    }
}

/// Appends `list` to `out`, such that a `Goto` to `label` in it goes to its end.
pub fn close(mut list: Vec<Expr>, label: LabelId, span: Span, out: &mut Vec<Expr>) {
    if list.iter().any(|statement| jumps_to(statement, label)) {
        absorb(&mut list, label, 0);
    }
    if list.iter().any(|statement| jumps_to(statement, label)) {
        let target = Expr::new(ExprKind::Label(label), TypeId::VOID, span);
        out.push(statements(vec![statements(list, span), target], span));
    } else {
        out.append(&mut list);
    }
}

fn jumps_to(statement: &Expr, label: LabelId) -> bool {
    statement.any(&mut |part| matches!(part.kind, ExprKind::Goto(target) if target == label))
}

/// Removes what jumps it can, given that `label` comes right after `list`.
fn absorb(list: &mut Vec<Expr>, label: LabelId, depth: usize) {
    let Some(mut first) = list.iter().position(|statement| jumps_to(statement, label)) else { return };
    let labelled = list[first..].iter().any(|statement| matches!(statement.kind, ExprKind::Label(_)));
    if first + 1 < list.len() && depth < DEEPEST && !labelled {
        let (head, rest) = list.split_at_mut(first + 1);
        let moved = match &mut open_ends(&mut head[first])[..] {
            [end] => {
                end.extend(rest.iter_mut().map(Expr::take));
                true
            }
            [one, other] if is_copyable(rest) => {
                one.extend_from_slice(rest);
                other.extend_from_slice(rest);
                true
            }
            _ => false,
        };
        if moved {
            list.truncate(first + 1);
        }
    }
    first = list.len() - 1;
    let last = &mut list[first];
    match &mut last.kind {
        ExprKind::Goto(target) if *target == label => drop(list.pop()),
        ExprKind::Loop(whole) => {
            if break_instead(parts(&mut whole.body), label, whole.label) {
                last.ty = TypeId::VOID;
            }
        }
        _ => {
            nested(last).into_iter().for_each(|arm| absorb(arm, label, depth + 1));
            if !tidy(last) {
                list.pop();
            }
        }
    }
}

/// Whether this is one short statement that declares nothing, such as the slow path of an operation.
fn is_copyable(rest: &[Expr]) -> bool {
    matches!(rest, [only @ Expr { kind: ExprKind::Assign { .. } | ExprKind::Call { .. }, .. }] if edit::is_within(only, 10))
}

/// The lists whose ends lead past this statement.
fn open_ends(statement: &mut Expr) -> SmallVec<[&mut Vec<Expr>; 2]> {
    if !matches!(statement.kind, ExprKind::If { .. } | ExprKind::Switch { .. } | ExprKind::Block(_)) {
        return SmallVec::new();
    }
    nested(statement).into_iter().filter(|arm| completes(arm)).collect()
}

fn break_instead(list: &mut [Expr], label: LabelId, loop_label: LabelId) -> bool {
    let mut changed = false;
    for statement in list {
        match statement.kind {
            ExprKind::Goto(target) if target == label => {
                statement.kind = ExprKind::Break(loop_label);
                changed = true;
            }
            ExprKind::Loop(_) => {}
            _ => nested(statement).into_iter().for_each(|arm| changed |= break_instead(arm, label, loop_label)),
        }
    }
    changed
}

/// Gives an `If` a first arm that is not empty. Answers whether the statement is still needed.
pub fn tidy(statement: &mut Expr) -> bool {
    let ExprKind::If { condition, then, otherwise } = &mut statement.kind else { return true };
    if is_empty(then) && is_empty(otherwise) {
        return !matches!(condition.kind, ExprKind::Local(_) | ExprKind::Global(_));
    }
    if is_empty(then) {
        **condition = not(condition.take());
        std::mem::swap(then, otherwise);
    }
    true
}

/// Whether this arm is so slight that it may be written twice.
pub fn is_slight(arm: &Expr) -> bool {
    match &arm.kind {
        ExprKind::Block(parts) => parts.len() <= 1 && parts.iter().all(is_slight),
        ExprKind::Return(value) | ExprKind::Leave { value, .. } => {
            value.as_constant().is_some() || edit::as_local(value).is_some()
        }
        _ => is_jump(arm) || edit::is_empty(arm),
    }
}
