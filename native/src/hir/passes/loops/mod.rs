//! The passes that move code out of loops, or change their shape.

pub mod hoist;
pub mod peel;
pub mod rotate;
pub mod strength;
pub mod unroll;

use super::duplicate;
use crate::hir::analysis::{Dominators, Graph, Lists, LoopId, Loops};
use crate::hir::{BlockId, Edge, End, Function};

struct Nest {
    graph: Graph,
    dominators: Dominators,
    loops: Loops,
    /// The blocks whose innermost loop it is, each after its dominators.
    own_blocks: Lists<LoopId, BlockId>,
}

impl Nest {
    /// First gives each loop a block that only jumps to its header, and is the only way in.
    fn of(function: &mut Function) -> Option<Nest> {
        if !function.may_loop() {
            return None;
        }
        let mut graph = Graph::of(function);
        let mut dominators = Dominators::of(&graph);
        if add_preheaders(function, &graph, &dominators) {
            graph = Graph::of(function);
            dominators = Dominators::of(&graph);
        }
        let loops = Loops::of(&graph, &dominators);
        let pairs: Vec<_> = graph.order.iter().filter_map(|&block| Some((loops.innermost(block)?, block))).collect();
        Some(Nest { own_blocks: Lists::new(loops.loops.len(), &pairs), graph, dominators, loops })
    }

    fn header(&self, id: LoopId) -> BlockId {
        self.loops.loops[id].header
    }

    fn preheader(&self, id: LoopId) -> BlockId {
        self.dominators.parent(self.header(id))
    }

    /// The edges from inside the loop to its header.
    fn back_edges(&self, id: LoopId) -> impl Iterator<Item = (BlockId, usize)> {
        self.graph.arrivals(self.header(id)).skip(1)
    }

    fn only_back_edge(&self, id: LoopId) -> Option<(BlockId, usize)> {
        self.back_edges(id).next().filter(|_| self.graph.predecessors(self.header(id)).len() == 2)
    }

    /// The warm loops that hold no other.
    fn leaves(&self, function: &Function) -> impl Iterator<Item = LoopId> {
        self.loops.loops.ids().filter(|&id| self.loops.is_leaf(id) && !function.blocks[self.header(id)].cold)
    }

    /// Whether a block of the loop runs in every turn that is finished.
    fn runs_each_turn(&self, id: LoopId, block: BlockId) -> bool {
        // Only guesses depend on this, so it need not look at every edge.
        self.back_edges(id).take(8).all(|(from, _)| self.dominators.dominates(block, from))
    }

    /// Puts so many copies of a run of blocks, which starts with a loop's header, before that loop.
    fn copy_ahead(&self, function: &mut Function, plans: &[(LoopId, &[BlockId], usize)]) -> bool {
        if plans.is_empty() {
            return false;
        }
        duplicate::isolate(function, &self.graph.order, plans.iter().map(|&(_, run, _)| run));
        for &(id, run, count) in plans {
            let mut next = self.header(id);
            for _ in 0..count {
                let copy = duplicate::copy(function, run);
                let edges =
                    function.blocks.rows_mut()[copy.0 as usize..].iter_mut().flat_map(|block| block.end.edges_mut());
                edges.filter(|edge| edge.to == run[0]).for_each(|edge| edge.to = next);
                next = copy;
            }
            function.edge_mut((self.preheader(id), 0)).to = next;
        }
        true
    }
}

/// Answers whether it added any.
fn add_preheaders(function: &mut Function, graph: &Graph, dominators: &Dominators) -> bool {
    let count = function.blocks.len();
    for &header in graph.order.iter().filter(|&&block| graph.is_returned_to(block)) {
        let entries: Vec<_> = graph.arrivals(header).filter(|&(from, _)| !dominators.dominates(header, from)).collect();
        let has_one = matches!(entries[..], [(from, _)] if matches!(function.blocks[from].end, End::Jump(_)));
        if has_one || entries.len() == graph.predecessors(header).len() {
            continue;
        }
        let preheader = function.add_block();
        let parameters = function.blocks[header].parameters.clone().into_iter();
        let arguments = match entries[..] {
            [only] => std::mem::take(&mut function.edge_mut(only).arguments),
            _ => parameters.map(|parameter| function.add_parameter(preheader, function.ty(parameter))).collect(),
        };
        function.blocks[preheader].end = End::Jump(Edge { to: header, arguments });
        function.blocks[preheader].cold = function.blocks[header].cold;
        entries.into_iter().for_each(|edge| function.edge_mut(edge).to = preheader);
    }
    function.blocks.len() > count
}
