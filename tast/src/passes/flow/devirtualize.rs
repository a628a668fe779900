//! Settles the type tests and the sends that the sets decide, and guards a direct call where one target is likely.

use super::Round;
use super::integers::Operator;
use super::sets::Set;
use super::solve::{Flow, Walk};
use super::targets::{Target, Targets};
use crate::passes::edit::{self, Editor, after, coerce, is_nil, is_within, kind_test};
use crate::passes::optimize::{direct_call, instead_of};
use crate::{Expr, ExprKind, FunctionId, Inlining, MessageId, Program, TypeId};

/// The most targets that a send tests for before it looks its receiver up.
const MOST_GUARDS: usize = 3;
/// A target with more nodes than this will not be inlined, so a guard gains little.
const WORTH_A_GUARD: usize = 40;

pub fn run(flow: &mut Flow, targets: &mut Targets, editor: &mut Editor, body: &mut Expr, round: Round) -> bool {
    if !flow.reaches(editor.id) {
        return false;
    }

    let mut changed = false;
    let mut operand_sets = Walk::operand_sets(flow, editor.program, editor.id, body).into_iter();
    body.rewrite(&mut |expr| {
        let ty = expr.ty;
        if Walk::asks_type(expr)
            && let Some(sets) = operand_sets.next()
            && let Some(settled) = settle(editor, targets, expr, &sets, round)
        {
            *expr = coerce(settled, ty);
            changed = true;
        }
    });
    changed
}

fn settle(editor: &mut Editor, targets: &mut Targets, expr: &mut Expr, sets: &[Set], round: Round) -> Option<Expr> {
    let (types, ty, span) = (editor.types(), expr.ty, expr.span);
    match &mut expr.kind {
        ExprKind::IsKindOf { value, ty: kind } => {
            let answer = sets[0].agree(|each| types.is_subtype(each, *kind))?;
            Some(instead_of(vec![value.take()], Expr::boolean(answer, span)))
        }
        ExprKind::Narrow(value) if types.is_managed(ty) => {
            sets[0].agree(|each| each == TypeId::NIL || types.is_subtype(each, ty))?.then(|| value.take())
        }
        ExprKind::Narrow(value) => {
            let fits = sets[0].agree(|each| each == ty || ty == TypeId::BOOLEAN && types.is_subtype(each, ty))?;
            fits.then(|| value.take().wrap(ExprKind::Unbox, ty))
        }
        ExprKind::Primitive { arguments, .. } if is_nil(&arguments[1]) => {
            let never = sets[0].open && sets[0].types.is_empty();
            let answer = if never { false } else { sets[0].agree(|each| each == TypeId::NIL)? };
            Some(instead_of(std::mem::take(arguments), Expr::boolean(answer, span)))
        }
        ExprKind::Send { .. } => {
            let guesses = round == Round::Guessing && editor.function().result != TypeId::NEVER;
            dispatch(editor, targets, expr, sets, guesses)
        }
        ExprKind::Call { function, .. } if round == Round::Arithmetic => {
            Operator::of(editor.program, *function)?.specialize(editor.program, expr, sets)
        }
        _ => None,
    }
}

fn dispatch(editor: &mut Editor, targets: &mut Targets, send: &mut Expr, sets: &[Set], guesses: bool) -> Option<Expr> {
    let (ty, span) = (send.ty, send.span);
    let ExprKind::Send { message, arguments } = &mut send.kind else { return None };
    let program = &*editor.program;
    let all = targets.of(program, *message, &sets[0], arguments[0].ty);
    if let [only] = &all[..] {
        return Some(direct_call(program, only.function, std::mem::take(arguments), ty, span));
    }
    // With two targets a test is cheaper than any lookup, and no send is left.
    let pair = [(0, 1), (1, 0)].into_iter().filter(|_| all.len() == 2);
    let pair = pair.filter_map(|(one, other)| Some((all[one].guard(program, &all)?, one, other)));
    let mut tests_argument = false;
    let (guards, last) = match pair.min_by_key(|&(kind, ..)| kind != TypeId::NIL) {
        Some((kind, one, other)) => (vec![(kind, all[one].function)], Some(all[other].function)),
        None if !guesses => return None,
        None => {
            let guard = |kind| Some((kind, operator_target(program, *message, &all, sets, arguments, kind)?));
            tests_argument = guard(TypeId::SMALL_INTEGER).is_some();
            if tests_argument {
                ([TypeId::SMALL_INTEGER, TypeId::FLOAT64].into_iter().filter_map(guard).collect(), None)
            } else {
                let guards = likely_targets(program, &all)?;
                let mut others = all.iter().map(|target| target.function);
                let last = others.find(|&function| guards.iter().all(|guard| guard.1 != function));
                let last = last.filter(|_| guards.len() + 1 == all.len());
                (guards, last)
            }
        }
    };
    let mut before = Vec::new();
    for argument in arguments.iter_mut() {
        if !editor.is_fixed(argument) {
            before.push(editor.spill(argument));
        }
    }
    let arguments = arguments.clone();
    let call = |function| direct_call(editor.program, function, arguments.clone(), ty, span);
    let choice =
        guards.into_iter().rev().fold(last.map_or_else(|| send.clone(), call), |otherwise, (kind, function)| {
            let mut test = kind_test(arguments[0].clone(), kind);
            if tests_argument {
                test = edit::both(test, kind_test(arguments[1].clone(), kind));
            }
            Expr::choose(test, call(function), otherwise, ty, span)
        });
    Some(after(before, choice))
}

/// What an operator calls for two numbers of one kind, if it may be given those.
fn operator_target(
    program: &Program,
    message: MessageId,
    all: &[Target],
    sets: &[Set],
    arguments: &[Expr],
    kind: TypeId,
) -> Option<FunctionId> {
    let is_operator = !program.messages[message].selector.contains(|c: char| c.is_alphabetic() || c == '(');
    let ([_, other], true) = (arguments, is_operator) else { return None };
    let target = all.iter().find(|target| target.receivers.binary_search(&kind).is_ok())?;
    (program.functions[target.function].inlining == Inlining::Always && sets[1].admits(&program.types, other.ty, kind))
        .then_some(target.function)
}

/// The few small methods that serve a message which all other types fail to understand.
fn likely_targets(program: &Program, all: &[Target]) -> Option<Vec<(TypeId, FunctionId)>> {
    let understands = |target: &&Target| {
        let owner = program.functions[target.function].owner;
        owner.is_some_and(|owner| !program.types.is_subtype(TypeId::NIL, owner))
    };
    let likely: Vec<&Target> = all.iter().filter(understands).take(MOST_GUARDS + 1).collect();
    let is_small = |target: &&&Target| {
        let function = &program.functions[target.function];
        function.inlining == Inlining::Always
            || function.body.as_ref().is_some_and(|body| is_within(body, WORTH_A_GUARD))
    };
    let guarded = likely.iter().filter(is_small).filter(|_| likely.len() <= MOST_GUARDS);
    let guards: Vec<_> = guarded.filter_map(|target| Some((target.guard(program, all)?, target.function))).collect();
    (!guards.is_empty()).then_some(guards)
}
