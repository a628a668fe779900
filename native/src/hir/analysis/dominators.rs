//! The dominator tree, by semidominators and nearest common ancestors.

use super::{Graph, filled};
use crate::hir::BlockId;
use smelt_tast::Table;

pub struct Dominators {
    /// A preorder of the tree, in which siblings keep the graph's order. So only a loop's edges lead backwards.
    pub order: Vec<BlockId>,
    nodes: Table<BlockId, Node>,
}

#[derive(Clone, Copy)]
struct Node {
    parent: BlockId,
    depth: u32,
    /// The subtree is `order[start..][..size]`.
    start: u32,
    size: u32,
}

impl Dominators {
    pub fn of(graph: &Graph) -> Dominators {
        let count = graph.positions.len();
        let mut nodes = filled(count, Node { parent: BlockId::ENTRY, depth: 0, start: u32::MAX, size: 1 });
        for (&(block, _), parent) in graph.preorder.iter().zip(parents(graph)) {
            nodes[block].parent = graph.preorder[parent].0;
        }
        for &block in graph.order[1..].iter().rev() {
            let Node { parent, size, .. } = nodes[block];
            nodes[parent].size += size;
        }
        let mut order = graph.order.clone();
        let mut next_child = filled(count, 1);
        nodes[BlockId::ENTRY].start = 0;
        for &block in &graph.order[1..] {
            let Node { parent, size, .. } = nodes[block];
            let start = next_child[parent];
            nodes[block] = Node { parent, depth: nodes[parent].depth + 1, start, size };
            next_child[parent] += size;
            next_child[block] = start + 1;
            order[start as usize] = block;
        }
        Dominators { order, nodes }
    }

    /// The immediate dominator. The entry is its own.
    pub fn parent(&self, block: BlockId) -> BlockId {
        self.nodes[block].parent
    }

    pub fn depth(&self, block: BlockId) -> u32 {
        self.nodes[block].depth
    }

    /// A block dominates itself.
    pub fn dominates(&self, above: BlockId, below: BlockId) -> bool {
        self.nodes[below].start.wrapping_sub(self.nodes[above].start) < self.nodes[above].size
    }
}

/// Each block's immediate dominator. Blocks are counted as the graph's search met them.
fn parents(graph: &Graph) -> Vec<usize> {
    let count = graph.preorder.len();
    let mut numbers: Table<BlockId, usize> = filled(graph.positions.len(), 0);
    graph.preorder.iter().enumerate().for_each(|(number, &(block, _))| numbers[block] = number);
    let mut parents: Vec<usize> = graph.preorder.iter().map(|&(_, parent)| parent as usize).collect();
    let mut ancestors = parents.clone();
    let mut semidominators: Vec<usize> = (0..count).collect();
    // The least semidominator on the path from a block up to its entry in `ancestors`.
    let mut least = semidominators.clone();
    let mut path = Vec::new();
    for number in (1..count).rev() {
        for &predecessor in graph.predecessors(graph.preorder[number].0) {
            let mut above = numbers[predecessor];
            while ancestors[above] > number {
                path.push(above);
                above = ancestors[above];
            }
            while let Some(below) = path.pop() {
                least[below] = least[below].min(least[above]);
                ancestors[below] = ancestors[above];
                above = below;
            }
            semidominators[number] = semidominators[number].min(least[above]);
        }
        least[number] = semidominators[number];
    }
    for number in 1..count {
        while parents[number] > semidominators[number] {
            parents[number] = parents[parents[number]];
        }
    }
    parents
}
