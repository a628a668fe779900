//! Decides the final order of an allocated function's blocks.

use super::{BlockId, End, Function, InstructionSet};
use crate::hir::analysis::filled;
use smelt_tast::{Span, Table};

/// The blocks that remain, with the cold ones last.
pub fn place<P: InstructionSet>(function: &mut Function<P>, optimize: bool) -> Vec<BlockId> {
    skip_empty_blocks(function, optimize);
    let blocks = &function.blocks;
    let mut reached: Table<BlockId, bool> = filled(blocks.len(), false);
    let mut pending = vec![BlockId(0)];
    while let Some(id) = pending.pop() {
        if !std::mem::replace(&mut reached[id], true) {
            pending.extend(blocks[id].end.successors());
        }
    }
    let mut order: Vec<BlockId> = blocks.ids().filter(|&id| reached[id] && !blocks[id].cold).collect();
    order.extend(blocks.ids().filter(|&id| reached[id] && blocks[id].cold));
    order
}

/// Most blocks that were made for an edge turn out to need no copies.
fn skip_empty_blocks<P: InstructionSet>(function: &mut Function<P>, optimize: bool) {
    let mut destinations: Table<BlockId, BlockId> = function.blocks.ids().collect();
    for (id, block) in function.blocks.iter().rev() {
        // A debugger may want to stop at a jump that the program spells out.
        if let (End::Jump(to, _), true) =
            (&block.end, block.body.is_empty() && (optimize || block.end_span == Span::NONE))
        {
            destinations[id] = destinations[*to];
        }
    }
    for block in function.blocks.rows_mut() {
        block.end.successors_mut().iter_mut().for_each(|to| *to = destinations[*to]);
    }
}
