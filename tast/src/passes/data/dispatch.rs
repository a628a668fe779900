//! Turns each send into a call of its message's dispatcher.
//!
//! A dispatcher switches on the index of the receiver's class, which a back end makes a test, a search or a table of
//! jumps. Every call in it is direct, so it has the callee's exact type and can be inlined.

use super::Lowering;
use super::build::{self, Draft};
use crate::{Case, Expr, ExprKind, FunctionId, Inlining, MessageId, Span, TypeId};
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;

pub(super) fn lower_sends(lowering: &mut Lowering) {
    let mut dispatchers = FxHashMap::default();
    lowering.each_body(|lowering, _, body| {
        body.rewrite(&mut |expr| {
            if let ExprKind::Send { message, arguments } = &mut expr.kind {
                let function = *dispatchers.entry(*message).or_insert_with(|| dispatcher(lowering, *message));
                expr.kind = ExprKind::Call { function, arguments: std::mem::take(arguments) };
            }
        });
    });
}

/// The class indexes that select each function.
fn targets(lowering: &Lowering, message: MessageId) -> BTreeMap<FunctionId, Vec<i64>> {
    let mut targets: BTreeMap<FunctionId, Vec<i64>> = BTreeMap::new();
    let types = &lowering.program.types;
    for &(ty, function) in &lowering.program.messages[message].cases {
        // A closure's own class is a subtype of its run-time type, and only such classes are not live types.
        let range = lowering.classes.range(ty);
        let is_closure = types[ty].supertype == Some(TypeId::FUNCTION);
        let stands_for = |&index: &u32| {
            let class = lowering.classes.types[index as usize - 1];
            class == ty || types[class].supertype == Some(ty) && !lowering.program.live_types.contains_key(&class)
        };
        let indexes = range.take(if is_closure { usize::MAX } else { 1 }).filter(stands_for);
        targets.entry(function).or_default().extend(indexes.map(i64::from));
    }
    targets.retain(|_, indexes| !indexes.is_empty());
    targets
}

fn dispatcher(lowering: &mut Lowering, id: MessageId) -> FunctionId {
    let mut targets = targets(lowering, id);
    let message = &lowering.program.messages[id];
    let result = message.signature.result;
    let inlining = if targets.len() <= 3 { Inlining::Always } else { Inlining::IfWorthIt };
    let mut draft = Draft::new(format!("send_{}", message.selector), result).inlining(inlining);
    let names = std::iter::once("receiver").chain(std::iter::repeat("argument"));
    let parameters = message.signature.parameters.iter().zip(names);
    let parameters: Vec<Expr> = parameters.map(|(&ty, name)| draft.parameter(name, ty)).collect();

    let program = &*lowering.program;
    let call = |id: FunctionId| {
        let function = &program.functions[id];
        let mut arguments = parameters.clone();
        arguments[0] = build::cast(arguments[0].take(), function.locals[function.parameters[0]].ty);
        let call = Expr::call(id, arguments, function.result, Span::NONE);
        match function.result {
            TypeId::VOID => build::statements(vec![call, build::answer(build::zero(&program.types, result))]),
            _ => build::tail(call),
        }
    };
    let commonest = targets.iter().max_by_key(|(_, indexes)| indexes.len()).map(|(&function, _)| function);
    let otherwise = match commonest {
        Some(function) => call(function),
        // No value can be the receiver, so this never runs.
        None if result == TypeId::NEVER => draft.forever(),
        None => build::answer(build::zero(&program.types, result)),
    };
    targets.retain(|&function, _| Some(function) != commonest);
    let mut cases: Vec<Case> =
        targets.into_iter().map(|(function, keys)| Case { keys, body: call(function) }).collect();
    cases.iter_mut().for_each(|case| case.keys.sort_unstable());
    cases.sort_by_key(|case| case.keys[0]);

    if !cases.is_empty() {
        let value = Box::new(lowering.class_of(parameters[0].clone(), parameters[0].ty));
        let switch = ExprKind::Switch { value, cases, otherwise: Box::new(Expr::void(Span::NONE)) };
        draft.push(Expr::new(switch, TypeId::VOID, Span::NONE));
    }
    lowering.add_function(draft.end(otherwise))
}
