//! Finds the run-time types that each managed variable can hold, over the closed program, and makes use of them.
//!
//! Invariant: the set for a local, result, field or global has every type that any run can put there. Sets ignore the
//! order of statements and which call a parameter came from, so it pays to inline and then look again.

mod dead_ends;
mod devirtualize;
pub mod integers;
mod sets;
mod solve;
mod unbox;

use super::control::prune;
use super::edit::edit_body;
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
    for _ in 0..CERTAIN_ROUNDS {
        if !improve(program, Round::Certain) {
            break;
        }
    }
    improve(program, Round::Guessing);
    improve(program, Round::Arithmetic);
}

/// Answers whether anything changed.
fn improve(program: &mut Program, round: Round) -> bool {
    let mut flow = Flow::of(program);
    let mut changed = vec![false; program.functions.len()];
    flow.drop_idle_cases(program);
    for id in program.functions.ids() {
        edit_body(program, id, |editor, body| changed[id.index()] = devirtualize::run(&mut flow, editor, body, round));
    }
    unbox::run(&flow, program, &mut changed, round == Round::Arithmetic);
    dead_ends::run(&flow, program, &mut changed);
    let any = changed.contains(&true);
    if any {
        optimize::revisit(program, if round == Round::Arithmetic { Zeal::Full } else { Zeal::ButArithmetic }, changed);
    }
    prune::run(program);
    any
}
