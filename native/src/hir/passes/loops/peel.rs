//! Puts a copy of its first turn before a loop that repeats a check or a load which `hoist` could not move.
//!
//! The copy dominates the loop, so `simplify` then finds the loop's own redundant, and checks fail in the same order.

use super::Nest;
use super::hoist::Changes;
use crate::hir::passes::Context;
use crate::hir::{BlockId, End, Function};

const MOST_INSTRUCTIONS: usize = 100;

pub fn run(function: &mut Function, context: &Context) -> bool {
    let Some(nest) = Nest::of(function) else { return false };
    let changes = Changes::of(function, &nest, context);
    let mut plans = Vec::new();
    for id in nest.leaves(function) {
        let blocks = nest.own_blocks.of(id);
        let repeats = |&block: &BlockId| {
            let is_fixed_check = match &function.blocks[block].end {
                End::Branch(condition, edges) => {
                    changes.is_fixed(id, *condition) && edges.iter().any(|edge| !nest.loops.contains(id, edge.to))
                }
                _ => false,
            };
            let mut body = function.blocks[block].body.iter();
            nest.runs_each_turn(id, block)
                && (is_fixed_check || body.any(|&value| changes.is_invariant(function, id, function.op(value))))
        };
        if function.size_of(blocks) <= MOST_INSTRUCTIONS && blocks.iter().any(repeats) {
            plans.push((id, blocks, 1));
        }
    }
    nest.copy_ahead(function, &plans)
}
