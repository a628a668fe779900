//! Writes out the turns of a short loop whose count is a constant.
//!
//! Invariant: the loop itself stays behind the copies, so a wrong count would only cost room.

use super::Nest;
use crate::hir::analysis::LoopId;
use crate::hir::passes::fold::{fold, taken_edge};
use crate::hir::{BlockId, End, Function, Op, ValueId};
use rustc_hash::FxHashMap;

const MOST_TURNS: usize = 16;
/// In all the copies together.
const MOST_INSTRUCTIONS: usize = 200;

pub fn run(function: &mut Function) -> bool {
    let Some(nest) = Nest::of(function) else { return false };
    let plan = |id| Some((id, nest.own_blocks.of(id), count_turns(function, &nest, id)?));
    let plans: Vec<_> = nest.leaves(function).filter_map(plan).collect();
    nest.copy_ahead(function, &plans)
}

/// How often the header runs, found by running the loop on what is constant in it.
fn count_turns(function: &Function, nest: &Nest, id: LoopId) -> Option<usize> {
    let (blocks, header) = (nest.own_blocks.of(id), nest.header(id));
    let calls = |&block: &BlockId| {
        let block = &function.blocks[block];
        !block.cold && block.body.iter().any(|&value| matches!(function.op(value), Op::Call(_)))
    };
    let back = nest.only_back_edge(id).filter(|_| !blocks.iter().any(calls))?;
    let mut known: FxHashMap<ValueId, i64> = FxHashMap::default();
    let look_up = |known: &FxHashMap<ValueId, i64>, value| function.as_constant(value).or(known.get(&value).copied());
    let mut edge = (nest.preheader(id), 0);
    for turn in 1..=MOST_TURNS.min(MOST_INSTRUCTIONS / function.size_of(blocks)) + 1 {
        let pairs = function.blocks[header].parameters.iter().zip(&function.edge(edge).arguments);
        known = pairs.filter_map(|(&parameter, &argument)| Some((parameter, look_up(&known, argument)?))).collect();
        let mut has_known_test = false;
        for block in
            blocks.iter().filter(|&&block| nest.runs_each_turn(id, block)).map(|&block| &function.blocks[block])
        {
            for &value in &block.body {
                let bits = fold(function, function.op(value), function.ty(value), |operand| look_up(&known, operand));
                known.extend(bits.map(|bits| (value, bits)));
            }
            if let Some(index) = taken_edge(&block.end, |value| look_up(&known, value)) {
                if !nest.loops.contains(id, block.end.edges()[index].to) {
                    return Some(turn);
                }
                has_known_test |= !matches!(block.end, End::Jump(_));
            }
        }
        edge = has_known_test.then_some(back)?;
    }
    None
}
