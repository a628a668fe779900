//! Finds the run-time types that each managed variable can hold, over the closed program, and makes use of them.
//!
//! Invariant: the set for a local, result, field or global has every type that any run can put there. Sets ignore the
//! order of statements and which call a parameter came from, so it pays to inline and then look again.

mod devirtualize;
mod sets;
mod solve;
mod unbox;

use super::control::prune;
use super::edit::edit_body;
use super::optimize;
use crate::Program;

const ROUNDS: usize = 5;
/// What is still unknown in this round will hardly become known, and may be guessed.
const GUESSING_ROUND: usize = 2;

pub fn run(program: &mut Program) {
    let mut guessed = false;
    for round in 0..ROUNDS {
        let mut flow = solve::Flow::of(program);
        let mut changed = vec![false; program.functions.len()];
        flow.drop_idle_cases(program);
        let mut rewrite = |program: &mut Program, changed: &mut [bool], guesses: bool| {
            for id in program.functions.ids() {
                edit_body(program, id, |editor, body| {
                    changed[id.0 as usize] |= devirtualize::run(&mut flow, editor, body, guesses);
                });
            }
        };
        let guesses = !guessed && round >= GUESSING_ROUND;
        rewrite(program, &mut changed, guesses);
        guessed |= guesses;
        if !guessed && !changed.contains(&true) {
            rewrite(program, &mut changed, true);
            guessed = true;
        }
        unbox::run(&flow, program, &mut changed);
        if !changed.contains(&true) {
            break;
        }
        optimize::revisit(program, &changed);
        prune::run(program);
    }
}
