//! Natural loops and how they nest. A cycle with more than one way in is no loop.

use super::{Dominators, Graph, filled};
use crate::hir::BlockId;
use smelt_tast::{Table, id};

id!(LoopId);

pub struct Loops {
    /// A loop comes before those that hold it.
    pub loops: Table<LoopId, Loop>,
    innermost: Table<BlockId, Option<LoopId>>,
}

#[derive(Clone, Copy, Debug)]
pub struct Loop {
    /// It dominates the whole loop.
    pub header: BlockId,
    pub parent: Option<LoopId>,
    /// 1 if it has no parent.
    pub depth: u32,
    /// This and the loops that it holds have the ids from here to its own.
    first: LoopId,
}

impl Loops {
    pub fn of(graph: &Graph, dominators: &Dominators) -> Loops {
        let mut loops: Table<LoopId, Loop> = Table::default();
        let mut innermost: Table<BlockId, Option<LoopId>> = filled(graph.positions.len(), None);
        // For each loop, one that holds it, or itself: a shortcut to the outermost that is known.
        let mut outer: Table<LoopId, LoopId> = Table::default();
        let mut pending = Vec::new();
        for &header in graph.order.iter().rev() {
            pending.extend(graph.predecessors(header).iter().filter(|&&from| dominators.dominates(header, from)));
            if pending.is_empty() {
                continue;
            }
            let id = loops.push(Loop { header, parent: None, depth: 1, first: LoopId(0) });
            outer.push(id);
            innermost[header] = Some(id);
            while let Some(block) = pending.pop() {
                let Some(mut inner) = innermost[block] else {
                    innermost[block] = Some(id);
                    pending.extend(graph.predecessors(block));
                    continue;
                };
                while outer[inner] != inner {
                    inner = std::mem::replace(&mut outer[inner], id);
                }
                if inner != id {
                    outer[inner] = id;
                    loops[inner].parent = Some(id);
                    pending.extend(graph.predecessors(loops[inner].header));
                }
            }
        }
        Loops { loops, innermost }.numbered_in_postorder()
    }

    fn numbered_in_postorder(mut self) -> Loops {
        let count = self.loops.len();
        let mut sizes: Table<LoopId, u32> = filled(count, 1);
        for (id, found) in self.loops.iter() {
            found.parent.into_iter().for_each(|parent| sizes[parent] += sizes[id]);
        }
        let mut loops = self.loops.clone();
        let mut numbers: Table<LoopId, LoopId> = filled(count, LoopId(0));
        let (mut next_child, mut next_root): (Table<LoopId, u32>, u32) = (filled(count, 0), 0);
        for (id, &Loop { header, parent, .. }) in self.loops.iter().rev() {
            let next = parent.map_or(&mut next_root, |parent| &mut next_child[parent]);
            let first = std::mem::replace(next, *next + sizes[id]);
            next_child[id] = first;
            numbers[id] = LoopId(first + sizes[id] - 1);
            let parent = parent.map(|parent| numbers[parent]);
            let depth = parent.map_or(1, |parent| loops[parent].depth + 1);
            loops[numbers[id]] = Loop { header, parent, depth, first: LoopId(first) };
        }
        self.innermost.rows_mut().iter_mut().flatten().for_each(|id| *id = numbers[*id]);
        Loops { loops, innermost: self.innermost }
    }

    /// None for a block that is in no loop, or newer than this analysis.
    pub fn innermost(&self, block: BlockId) -> Option<LoopId> {
        self.innermost.get(block).copied().flatten()
    }

    /// How many loops hold the block.
    pub fn depth(&self, block: BlockId) -> u32 {
        self.innermost(block).map_or(0, |id| self.loops[id].depth)
    }

    pub fn is_header(&self, block: BlockId) -> bool {
        self.innermost(block).is_some_and(|id| self.loops[id].header == block)
    }

    pub fn contains(&self, id: LoopId, block: BlockId) -> bool {
        self.innermost(block).is_some_and(|inner| (self.loops[id].first..=id).contains(&inner))
    }

    /// Whether it holds no other loop.
    pub fn is_leaf(&self, id: LoopId) -> bool {
        self.loops[id].first == id
    }
}
