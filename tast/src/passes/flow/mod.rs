//! Finds the run-time types that each managed variable can hold, over the closed program, and makes use of them.
//!
//! Invariant: the set for a local, result, field or global has every type that any run can put there. Sets ignore the
//! order of statements and which call a parameter came from, so it pays to inline and then look again.

mod dead_ends;
mod devirtualize;
pub mod integers;
mod sets;
mod solve;
mod targets;
mod unbox;

use super::control::prune;
use super::edit::{edit_body, has_managed_values};
use super::optimize::{self, Zeal};
use crate::{Id, Program, Signature, TypeId};
use solve::Flow;

/// The most rounds that act on certainties alone, before one that guesses.
const CERTAIN_ROUNDS: usize = 3;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Round {
    Certain,
    /// What is still unknown will hardly become known, so likely targets get a guard.
    Guessing,
    /// The last, as it loses the bounds that it uses.
    Arithmetic,
}

pub fn run(program: &mut Program) {
    for function in program.functions.rows_mut() {
        let Signature { parameters, result, .. } = function.signature();
        let mut written = parameters.into_iter().skip(function.owner.is_some().into()).chain([result]);
        function.untyped = !program.sources.is_library(function.span) && written.all(|ty| ty == TypeId::ANY);
    }
    if !program.functions.rows().iter().any(|function| has_managed_values(&program.types, function)) {
        return;
    }
    let mut known = None;
    for _ in 0..CERTAIN_ROUNDS {
        if !improve(program, &mut known, Round::Certain) {
            break;
        }
    }
    improve(program, &mut known, Round::Guessing);
    improve(program, &mut known, Round::Arithmetic);
}

/// Answers whether any function changed. `known` keeps the sets for as long as nothing at all does.
fn improve(program: &mut Program, known: &mut Option<Flow>, round: Round) -> bool {
    let mut flow = known.take().unwrap_or_else(|| Flow::of(program));
    let mut changed = vec![false; program.functions.len()];
    let has_fewer_cases = flow.drop_idle_cases(program);
    let mut targets = targets::Targets::default();
    for id in program.functions.ids() {
        edit_body(program, id, |editor, body| {
            changed[id.index()] = devirtualize::run(&mut flow, &mut targets, editor, body, round)
        });
    }
    unbox::run(&flow, program, &mut changed, round == Round::Arithmetic);
    dead_ends::run(&flow, program, &mut changed);
    let any = changed.contains(&true);
    if any {
        optimize::revisit(program, if round == Round::Arithmetic { Zeal::Full } else { Zeal::ButArithmetic }, changed);
    }
    if any || has_fewer_cases {
        prune::run(program);
    } else {
        *known = Some(flow);
    }
    any
}
