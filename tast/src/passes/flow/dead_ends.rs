//! Shows which calls never come back: above all, a message that is not understood, in a program that resumes nothing.
//!
//! Invariant: a function with a managed result whose set is empty does not return. Its callers get a twin whose result
//! is `Never`, so a test that leads to it becomes a check, and what follows the check can rely on it.

use super::sets::{Set, Slot};
use super::solve::Flow;
use crate::passes::edit::{self, after, coerce, edit_body, not, uncast, when};
use crate::passes::optimize::expand;
use crate::{Check, Expr, ExprKind, Function, FunctionId, Id, Inlining, Program, TypeId};
use rustc_hash::{FxHashMap, FxHashSet};

pub fn run(flow: &Flow, program: &mut Program, changed: &mut Vec<bool>) {
    let dead_ends: Vec<FunctionId> = program.functions.ids().filter(|&id| is_dead_end(flow, program, id)).collect();
    let twins: FxHashMap<FunctionId, FunctionId> = dead_ends.into_iter().map(|id| (id, twin(program, id))).collect();
    let stoppers: FxHashSet<FunctionId> = twins.values().copied().collect();
    let stops =
        |arm: &Expr| matches!(uncast(arm).kind, ExprKind::Call { function, .. } if stoppers.contains(&function));
    changed.resize(program.functions.len(), true);
    for id in program.functions.ids().filter(|_| !twins.is_empty()) {
        edit_body(program, id, |_, body| {
            body.rewrite(&mut |expr| match &mut expr.kind {
                ExprKind::Call { function, .. } if twins.contains_key(function) => {
                    (*function, expr.ty) = (twins[function], TypeId::NEVER);
                    changed[id.index()] = true;
                }
                ExprKind::If { condition, then, otherwise } if stops(then) != stops(otherwise) => {
                    let (fails, stop, rest) = match stops(then) {
                        true => (condition.take(), then, otherwise),
                        false => (not(condition.take()), otherwise, then),
                    };
                    *expr = coerce(after(vec![when(fails, vec![uncast(stop).clone()])], rest.take()), expr.ty);
                }
                _ => {}
            });
        });
    }
}

/// The user's own functions stay as they were written.
fn is_dead_end(flow: &Flow, program: &Program, id: FunctionId) -> bool {
    let function = &program.functions[id];
    flow.reaches(id)
        && program.types.is_managed(function.result)
        && flow.set(Slot::Result(id)).is_none_or(Set::is_empty)
        && program.sources.is_library(function.span)
        && function.body.is_some()
        && function.captures.is_empty()
        && !function.variadic
}

fn twin(program: &mut Program, id: FunctionId) -> FunctionId {
    let model = program.functions[id].clone();
    let (span, fresh) = (model.span, Function::new(model.name.clone(), TypeId::NEVER, model.span));
    let mut twin = Function { inlining: Inlining::Never, body: Some(Expr::void(span)), ..fresh };
    let parameters = model.parameters.iter().map(|&local| &model.locals[local]);
    let arguments = parameters.map(|it| Expr::local(twin.add_parameter(it.name.clone(), it.ty), it.ty, span)).collect();
    let twin = program.functions.push(twin);
    edit_body(program, twin, |editor, body| {
        let end = edit::jump(ExprKind::Fail(Check::Other, "unreachable code was reached".into()), span);
        *body = after(vec![expand(editor, model, None, arguments, span)], end);
    });
    twin
}
