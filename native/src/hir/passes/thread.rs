//! Jump threading: an edge whose arguments decide its target's branch gets a copy of that block, without the branch.
//!
//! Invariant: a loop's header is never copied, so no loop gains a second way in.

use super::duplicate;
use super::fold::{fold, taken_edge};
use crate::hir::analysis::Graph;
use crate::hir::{BlockId, Edge, End, Function, Op, ValueId};
use rustc_hash::FxHashMap;

const MOST_INSTRUCTIONS: usize = 6;
const MOST_PARAMETERS: usize = 16;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Outcome {
    /// The edge that the block will take.
    Takes(usize),
    /// The condition is this comparison, which a branch of its own can use at once.
    Tests(ValueId),
}

fn is_candidate(function: &Function, block: BlockId) -> bool {
    let block = &function.blocks[block];
    block.end.edges().len() > 1
        && (1..=MOST_PARAMETERS).contains(&block.parameters.len())
        && block.body.len() <= MOST_INSTRUCTIONS
}

pub fn run(function: &mut Function) -> bool {
    if !function.blocks.ids().skip(1).any(|block| is_candidate(function, block)) {
        return false;
    }
    let graph = Graph::of(function);
    let mut plans = Vec::new();
    // Later blocks first, so that the copy of an earlier one has the better edges.
    for &block in
        graph.order.iter().rev().filter(|&&block| is_candidate(function, block) && !graph.is_returned_to(block))
    {
        let decided = graph.arrivals(block).filter_map(|edge| Some((edge, outcome(function, function.edge(edge))?)));
        let edges: Vec<_> = decided.collect();
        plans.extend((!edges.is_empty()).then_some((block, edges)));
    }
    if plans.is_empty() {
        return false;
    }
    duplicate::isolate(function, &graph.order, plans.iter().map(|(block, _)| std::slice::from_ref(block)));
    for (block, edges) in plans {
        let mut copies = FxHashMap::default();
        let end = std::mem::replace(&mut function.blocks[block].end, End::Unreachable);
        for (edge, outcome) in edges {
            let copy = *copies.entry(outcome).or_insert_with(|| {
                function.blocks[block].end = match outcome {
                    Outcome::Takes(index) => End::Jump(end.edges()[index].clone()),
                    Outcome::Tests(_) => end.clone(),
                };
                duplicate::copy(function, &[block])
            });
            function.edge_mut(edge).to = copy;
        }
        function.blocks[block].end = end;
    }
    true
}

fn outcome(function: &Function, edge: &Edge) -> Option<Outcome> {
    let block = &function.blocks[edge.to];
    let constants = edge.arguments.iter().map(|&argument| function.as_constant(argument));
    let mut known: Vec<(ValueId, Option<i64>)> = block.parameters.iter().copied().zip(constants).collect();
    let look_up = |known: &[(ValueId, Option<i64>)], value| {
        known.iter().find(|(each, _)| *each == value).map_or(function.as_constant(value), |&(_, bits)| bits)
    };
    for &value in &block.body {
        known.push((value, fold(function, function.op(value), function.ty(value), |operand| look_up(&known, operand))));
    }
    taken_edge(&block.end, |value| look_up(&known, value)).map(Outcome::Takes).or_else(|| {
        let End::Branch(condition, _) = block.end else { return None };
        let argument = edge.arguments[block.parameters.iter().position(|&parameter| parameter == condition)?];
        (block.body.is_empty() && matches!(function.op(argument), Op::Compare(..))).then_some(Outcome::Tests(argument))
    })
}
