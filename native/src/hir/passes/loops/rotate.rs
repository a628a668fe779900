//! Moves a loop's test to its end, and puts a copy before it. A turn then takes one jump, and its body surely runs.

use super::Nest;
use crate::hir::analysis::LoopId;
use crate::hir::{BlockId, End, Function, Op};

const MOST_INSTRUCTIONS: usize = 16;

pub fn run(function: &mut Function) -> bool {
    let Some(nest) = Nest::of(function) else { return false };
    let tests: Vec<_> = nest.loops.loops.ids().filter_map(|id| Some((id, test(function, &nest, id)?))).collect();
    nest.copy_ahead(function, &Vec::from_iter(tests.iter().map(|(id, run)| (*id, &run[..], 1))))
}

/// The blocks from the header, past any checks, to the first branch that leaves the loop.
fn test(function: &Function, nest: &Nest, id: LoopId) -> Option<Vec<BlockId>> {
    // Where a branch goes on inside the loop, and whether it leaves it only for a cold block.
    let exit_of = |block: BlockId| {
        let End::Branch(_, edges) = &function.blocks[block].end else { return None };
        let [inside, outside] = match edges.each_ref().map(|edge| nest.loops.contains(id, edge.to)) {
            [true, false] => [edges[0].to, edges[1].to],
            [false, true] => [edges[1].to, edges[0].to],
            _ => return None,
        };
        Some((inside, function.blocks[outside].cold))
    };
    let header = nest.header(id);
    let ends_in_test = nest.back_edges(id).all(|(from, _)| matches!(exit_of(from), Some((_, false))));
    if function.blocks[header].cold || ends_in_test {
        return None;
    }
    let mut run = vec![header];
    while function.size_of(&run) <= MOST_INSTRUCTIONS {
        let block = *run.last()?;
        let (next, is_check) = exit_of(block)?;
        let calls = function.blocks[block].body.iter().any(|&value| matches!(function.op(value), Op::Call(_)));
        if calls || nest.graph.predecessors(next).len() > 1 {
            return None;
        }
        if !is_check {
            return Some(run);
        }
        run.push(next);
    }
    None
}
