//! What the edges of a function imply. An answer holds until an edge changes.
//!
//! Invariant: nothing here recurses, and a block that the entry does not lead to is in no answer.

mod dominators;
mod loops;

pub use dominators::Dominators;
pub use loops::{Loop, LoopId, Loops};

use super::{BlockId, Function};
use smelt_tast::{Id, Table};

/// A table with the same row for each of so many ids.
pub fn filled<I, T: Clone>(count: usize, row: T) -> Table<I, T> {
    std::iter::repeat_n(row, count).collect()
}

/// A list for each id, all in one allocation.
pub struct Lists<I, T> {
    starts: Table<I, u32>,
    items: Vec<T>,
}

impl<I: Id, T: Copy> Lists<I, T> {
    /// Each list keeps the order that its items have among the pairs.
    pub fn new(count: usize, pairs: &[(I, T)]) -> Self {
        let mut starts: Table<I, u32> = filled(count + 1, 0);
        pairs.iter().for_each(|&(id, _)| starts[id] += 1);
        let mut total = 0;
        for start in starts.rows_mut() {
            total += *start;
            *start = total;
        }
        let mut items: Vec<T> = pairs.iter().map(|&(_, item)| item).collect();
        for &(id, item) in pairs.iter().rev() {
            starts[id] -= 1;
            items[starts[id] as usize] = item;
        }
        Lists { starts, items }
    }

    pub fn of(&self, id: I) -> &[T] {
        &self.items[self.starts[id] as usize..self.starts[I::new(id.index() + 1)] as usize]
    }
}

pub struct Graph {
    /// Reverse postorder: a block follows its dominators, and where it can, a first edge's target precedes a second's.
    pub order: Vec<BlockId>,
    positions: Table<BlockId, u32>,
    predecessors: Lists<BlockId, BlockId>,
    /// For each predecessor, which of its edges it is.
    edge_indices: Lists<BlockId, u32>,
    /// The blocks as the search met them, each with the index of the one that it came from.
    preorder: Vec<(BlockId, u32)>,
}

const UNREACHED: u32 = u32::MAX;

impl Graph {
    pub fn of(function: &Function) -> Graph {
        let count = function.blocks.len();
        let edges = |block: BlockId| function.blocks[block].end.edges().iter();
        let mut positions = filled(count, UNREACHED);
        let mut order = Vec::with_capacity(count);
        let mut preorder = Vec::with_capacity(count);
        positions[BlockId::ENTRY] = 0;
        preorder.push((BlockId::ENTRY, 0));
        let mut path = vec![(BlockId::ENTRY, 0, edges(BlockId::ENTRY))];
        while let Some((block, index, rest)) = path.last_mut() {
            match rest.next_back() {
                Some(edge) if positions[edge.to] == UNREACHED => {
                    positions[edge.to] = 0;
                    preorder.push((edge.to, *index));
                    path.push((edge.to, preorder.len() as u32 - 1, edges(edge.to)));
                }
                Some(_) => {}
                None => {
                    order.push(*block);
                    path.pop();
                }
            }
        }
        order.reverse();
        let (mut sources, mut indices) = (Vec::with_capacity(2 * count), Vec::with_capacity(2 * count));
        for (position, &block) in order.iter().enumerate() {
            positions[block] = position as u32;
            sources.extend(edges(block).map(|edge| (edge.to, block)));
            indices.extend(edges(block).map(|edge| edge.to).zip(0..));
        }
        let (predecessors, edge_indices) = (Lists::new(count, &sources), Lists::new(count, &indices));
        Graph { order, positions, predecessors, edge_indices, preorder }
    }

    /// One for each edge, so a block may come twice. They are in `order`.
    pub fn predecessors(&self, block: BlockId) -> &[BlockId] {
        self.predecessors.of(block)
    }

    /// Each edge that leads to the block, as its source and its index there.
    pub fn arrivals(&self, block: BlockId) -> impl Iterator<Item = (BlockId, usize)> {
        self.predecessors(block).iter().zip(self.edge_indices.of(block)).map(|(&from, &index)| (from, index as usize))
    }

    /// Whether an edge leads to it from itself or from later in `order`, as one does in every cycle.
    pub fn is_returned_to(&self, block: BlockId) -> bool {
        self.predecessors(block).last().is_some_and(|&from| self.position(from) >= self.position(block))
    }

    pub fn reaches(&self, block: BlockId) -> bool {
        self.positions[block] != UNREACHED
    }

    /// Its index in `order`.
    pub fn position(&self, block: BlockId) -> usize {
        self.positions[block] as usize
    }
}
