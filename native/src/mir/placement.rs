//! Decides the final order of an allocated function's blocks, and which are worth writing twice.
//!
//! Invariant: registers are real by now, so a copy of a block means the same wherever it stands.

use super::{BlockId, End, Function, InstructionSet};
use crate::hir::analysis::filled;
use smelt_tast::{Span, Table};

/// The most operations that are copied to save a jump to a dispatch, which also gives each its own prediction.
const DISPATCH_BUDGET: usize = 16;
/// Likewise for a jump to a return, or back to a loop's test.
const TAIL_BUDGET: usize = 4;

#[derive(Clone, Copy)]
pub struct Placed {
    pub block: BlockId,
    /// Only the block before it leads here.
    pub is_copy: bool,
    pub starts_loop: bool,
}

/// The blocks that remain, with the cold ones last.
pub fn place<P: InstructionSet>(function: &mut Function<P>, optimize: bool) -> Vec<Placed> {
    // The entry must come first, whatever a user's pass has said of it.
    function.blocks[BlockId(0)].cold = false;
    skip_empty_blocks(function, optimize);
    let blocks = &function.blocks;
    let mut entries: Table<BlockId, u32> = filled(blocks.len(), 0);
    let mut pending = vec![BlockId(0)];
    while let Some(id) = pending.pop() {
        entries[id] += 1;
        if entries[id] == 1 {
            pending.extend(blocks[id].end.successors());
        }
    }
    let original = |block| Placed { block, is_copy: false, starts_loop: false };
    let reached = |cold| blocks.iter().filter(move |(_, block)| block.cold == cold).map(|(id, _)| id);
    let [hot, cold] = [false, true].map(|cold| reached(cold).filter(|&id| entries[id] > 0));
    let mut placed: Vec<Placed> = hot.map(original).collect();
    if optimize && blocks.len() > 1 {
        placed = with_copies(function, &rotated(function, &placed, &entries), &entries);
        mark_loops(function, &mut placed);
    }
    placed.extend(cold.map(original));
    placed
}

/// Most blocks that were made for an edge turn out to need no copies.
fn skip_empty_blocks<P: InstructionSet>(function: &mut Function<P>, optimize: bool) {
    let mut destinations: Table<BlockId, BlockId> = function.blocks.ids().collect();
    for (id, block) in function.blocks.iter().rev() {
        // A debugger may want to stop at a jump that the program spells out.
        let is_needless = block.body.is_empty() && (optimize || block.end_span == Span::NONE);
        if let (End::Jump(to, _), true) = (&block.end, is_needless) {
            destinations[id] = destinations[*to];
        }
    }
    for block in function.blocks.rows_mut() {
        block.end.successors_mut().iter_mut().for_each(|to| *to = destinations[*to]);
    }
}

/// Where a loop ends in a test and then a jump back, moves the jump's block to the top, so that a turn jumps once.
fn rotated<P: InstructionSet>(function: &Function<P>, placed: &[Placed], entries: &Table<BlockId, u32>) -> Vec<Placed> {
    let blocks = &function.blocks;
    let mut above: Table<BlockId, Option<Placed>> = filled(blocks.len(), None);
    let mut is_moved: Table<BlockId, bool> = filled(blocks.len(), false);
    for &[test, last, exit] in placed.array_windows() {
        if let (End::Branch(_, targets), &End::Jump(header, _)) = (&blocks[test.block].end, &blocks[last.block].end)
            && (header <= test.block && !blocks[header].cold && !is_moved[header])
            && targets.contains(&last.block)
            && targets.contains(&exit.block)
            && (entries[last.block] == 1 && above[header].is_none())
            && blocks[exit.block].depth < blocks[last.block].depth
        {
            (above[header], is_moved[last.block]) = (Some(last), true);
        }
    }
    let kept = placed.iter().filter(|each| !is_moved[each.block]);
    kept.flat_map(|&each| above[each.block].into_iter().chain([each])).collect()
}

fn with_copies<P: InstructionSet>(
    function: &Function<P>,
    placed: &[Placed],
    entries: &Table<BlockId, u32>,
) -> Vec<Placed> {
    let mut result = Vec::with_capacity(placed.len());
    for (position, &each) in placed.iter().enumerate() {
        result.push(each);
        let next = placed.get(position + 1).map(|next| next.block);
        if let End::Jump(to, _) = function.blocks[each.block].end
            && Some(to) != next
        {
            let copies = tail(function, to, next, entries).into_iter().flatten();
            result.extend(copies.map(|block| Placed { block, is_copy: true, starts_loop: false }));
        }
    }
    result
}

/// The blocks to write in place of a jump, if a short run of them ends in another jump or leads to the next block.
fn tail<P: InstructionSet>(
    function: &Function<P>,
    mut id: BlockId,
    next: Option<BlockId>,
    entries: &Table<BlockId, u32>,
) -> Option<Vec<BlockId>> {
    let (mut run, mut size) = (Vec::new(), 0);
    loop {
        let block = &function.blocks[id];
        size += block.body.len() + 1;
        if size > DISPATCH_BUDGET || block.cold {
            return None;
        }
        run.push(id);
        id = match &block.end {
            End::Table(_) => return Some(run),
            End::Return(_) => return (size <= TAIL_BUDGET).then_some(run),
            End::Branch(_, targets) if size <= TAIL_BUDGET && next.is_some_and(|next| targets.contains(&next)) => {
                return Some(run);
            }
            end => {
                let stays = |&&to: &&BlockId| !function.blocks[to].cold && function.blocks[to].depth >= block.depth;
                let mut onward = end.successors().iter().filter(stays).filter(|&&to| entries[to] == 1);
                let first = *onward.next()?;
                let is_table = |&&to: &&BlockId| matches!(function.blocks[to].end, End::Table(_));
                onward.find(is_table).map_or(first, |&to| to)
            }
        };
    }
}

/// Those that a later block of a loop jumps back to.
fn mark_loops<P: InstructionSet>(function: &Function<P>, placed: &mut [Placed]) {
    let mut positions: Table<BlockId, Option<usize>> = filled(function.blocks.len(), None);
    for position in 0..placed.len() {
        let Placed { block: id, is_copy, .. } = placed[position];
        if !is_copy {
            positions[id] = Some(position);
        }
        let (block, next) = (&function.blocks[id], placed.get(position + 1).map(|next| next.block));
        let targets = if matches!(block.end, End::Table(_)) { &[] } else { block.end.successors() };
        for &to in targets.iter().filter(|&&to| Some(to) != next && function.blocks[to].depth > 0) {
            positions[to].inspect(|&start| placed[start].starts_loop = true);
        }
    }
}
