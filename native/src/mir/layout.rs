//! Decides which blocks MIR has, and in what order.
//!
//! Invariant: a block follows its dominators. The allocator finds loops by their backward edges, so each loop is kept
//! together, with the cold blocks that return to it. Those move out of line only after allocation.

use super::BlockId;
use crate::hir::analysis::{Dominators, Graph, Lists, Loop, LoopId, Loops, filled};
use crate::hir::{self, End};
use smelt_tast::Table;

pub struct Layout {
    pub graph: Graph,
    /// Only when optimising.
    pub dominators: Option<Dominators>,
    pub blocks: Table<BlockId, Planned>,
    /// What each block of HIR becomes.
    pub ids: Table<hir::BlockId, BlockId>,
    /// For each block of HIR, the index of its first edge in `targets`.
    first_edges: Table<hir::BlockId, u32>,
    targets: Vec<BlockId>,
}

#[derive(Clone, Copy)]
pub struct Planned {
    pub source: hir::BlockId,
    /// It stands for this edge of its source, and only passes the arguments on.
    pub edge: Option<u32>,
    pub cold: bool,
    pub depth: u32,
    /// The block before its loop, if constants had better be made there: it runs often, and its loop makes no calls.
    pub preheader: Option<BlockId>,
}

impl Layout {
    pub fn of(function: &hir::Function, optimize: bool) -> Layout {
        let graph = Graph::of(function);
        let count = function.blocks.len();
        let dominators = (optimize && count > 1).then(|| Dominators::of(&graph));
        let loops = dominators.as_ref().map(|dominators| Loops::of(&graph, dominators));
        let grouped = loops.as_ref().map(|loops| keep_loops_together(&graph, loops));
        let order = grouped.as_ref().unwrap_or(&graph.order);
        let cold = cold_blocks(function, &graph);
        let depth = |block| loops.as_ref().map_or(0, |loops| loops.depth(block));
        let mut first_edges = filled(count, 0);
        let mut edge_count = 0;
        // An edge's block comes just before its target, or if that would be backwards, just after its source.
        let (mut before, mut after) = (Vec::new(), Vec::new());
        for &source in order {
            let end = &function.blocks[source].end;
            first_edges[source] = edge_count;
            edge_count += end.edges().len() as u32;
            for (index, edge) in (0..).zip(end.edges()).filter(|_| !matches!(end, End::Jump(_))) {
                if graph.predecessors(edge.to).len() > 1 || !edge.arguments.is_empty() {
                    let is_forward = graph.position(edge.to) > graph.position(source);
                    let enters = loops.as_ref().is_some_and(|loops| loops.is_header(edge.to) && is_forward);
                    let depth = depth(source).min(depth(edge.to) - u32::from(enters));
                    let cold = cold[source] || cold[edge.to];
                    let planned = Planned { source, edge: Some(index), cold, depth, preheader: None };
                    match is_forward {
                        true => before.push((edge.to, planned)),
                        false => after.push((source, planned)),
                    }
                }
            }
        }
        let (before, after) = (Lists::new(count, &before), Lists::new(count, &after));
        let mut blocks: Table<BlockId, Planned> = Table::default();
        let mut ids = filled(count, BlockId(0));
        for &source in order {
            before.of(source).iter().for_each(|&planned| _ = blocks.push(planned));
            ids[source] =
                blocks.push(Planned { source, edge: None, cold: cold[source], depth: depth(source), preheader: None });
            after.of(source).iter().for_each(|&planned| _ = blocks.push(planned));
        }
        let edges = order.iter().flat_map(|&source| function.blocks[source].end.edges());
        let mut targets: Vec<BlockId> = edges.map(|edge| ids[edge.to]).collect();
        for (id, planned) in blocks.iter() {
            if let Some(edge) = planned.edge {
                targets[(first_edges[planned.source] + edge) as usize] = id;
            }
        }
        let mut layout = Layout { graph, dominators, blocks, ids, first_edges, targets };
        loops.inspect(|loops| layout.find_preheaders(function, loops));
        layout
    }

    fn find_preheaders(&mut self, function: &hir::Function, loops: &Loops) {
        let mut calls: Table<LoopId, bool> = filled(loops.loops.len(), false);
        for &block in self.graph.order.iter().filter(|&&block| !self.blocks[self.ids[block]].cold) {
            let is_call = |&value: &hir::ValueId| matches!(function.values[value].op, hir::Op::Call(_));
            loops.innermost(block).inspect(|&id| calls[id] |= function.blocks[block].body.iter().any(is_call));
        }
        let preheaders = loops.loops.iter().map(|(id, &Loop { header, parent, .. })| {
            parent.inspect(|&parent| calls[parent] |= calls[id]);
            let mut outside = self.graph.predecessors(header).iter().filter(|&&from| !loops.contains(id, from));
            let (Some(&from), None, false) = (outside.next(), outside.next(), calls[id]) else { return None };
            let edge = function.blocks[from].end.edges().iter().position(|edge| edge.to == header)?;
            Some(self.target(from, edge)).filter(|&to| to != self.ids[header]).or(Some(self.ids[from]))
        });
        let preheaders: Table<LoopId, Option<BlockId>> = preheaders.collect();
        for planned in self.blocks.rows_mut().iter_mut().filter(|planned| !planned.cold && planned.edge.is_none()) {
            planned.preheader = loops.innermost(planned.source).and_then(|id| preheaders[id]);
        }
    }

    pub fn target(&self, source: hir::BlockId, edge: usize) -> BlockId {
        self.targets[self.first_edges[source] as usize + edge]
    }
}

/// Those that are marked, those that never end, and those that only cold ones lead to.
fn cold_blocks(function: &hir::Function, graph: &Graph) -> Table<hir::BlockId, bool> {
    let mut cold = filled(function.blocks.len(), false);
    for &id in &graph.order[1..] {
        let block = &function.blocks[id];
        let mut earlier = graph.predecessors(id).iter().filter(|&&from| graph.position(from) < graph.position(id));
        cold[id] = block.cold || matches!(block.end, End::Unreachable) || earlier.all(|&from| cold[from]);
    }
    cold
}

/// Reverse postorder, but with the whole of each loop where its header is.
fn keep_loops_together(graph: &Graph, loops: &Loops) -> Vec<hir::BlockId> {
    let outside = loops.loops.next_id();
    let owner = |block| match loops.innermost(block) {
        Some(id) if loops.is_header(block) => loops.loops[id].parent,
        innermost => innermost,
    };
    let pairs: Vec<(LoopId, _)> = graph.order.iter().map(|&block| (owner(block).unwrap_or(outside), block)).collect();
    let members = Lists::new(loops.loops.len() + 1, &pairs);
    let mut order = Vec::with_capacity(graph.order.len());
    let mut open = vec![members.of(outside).iter()];
    while let Some(rest) = open.last_mut() {
        let Some(&block) = rest.next() else {
            open.pop();
            continue;
        };
        order.push(block);
        open.extend(loops.innermost(block).filter(|_| loops.is_header(block)).map(|id| members.of(id).iter()));
    }
    order
}
