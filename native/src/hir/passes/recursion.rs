//! Inlines a small function in itself, and then its base case before each call that is left.
//!
//! Invariant: a recursive call stays a call, so recursion without end still overflows the stack.

use super::inline::{expand, fits};
use super::summary::Summary;
use super::{Context, compact};
use crate::hir::analysis::{Graph, filled};
use crate::hir::{BlockId, Call, Edge, End, Function, Op, Type};
use smelt_tast::Inlining;

/// A function is unfolded until it has about this size.
const UNFOLDED: usize = 120;
const LARGEST_BASE_CASE: usize = 12;
const MOST_CALLS: usize = 32;

pub fn run(function: &mut Function, context: &Context) -> bool {
    let Some(Summary { is_recursive: true, size, frame_size, .. }) = (context.summary)(function.symbol) else {
        return false;
    };
    let mut calls = own_calls(function);
    if function.inlining == Inlining::Never || !(1..=MOST_CALLS).contains(&calls) {
        return false;
    }
    let (original, mut total) = (function.clone(), size);
    while frame_size == 0 && total + calls * size <= UNFOLDED {
        total += calls * size;
        inline_in_self(function, &original);
        calls = own_calls(function);
    }
    // With one call, the base case comes only once.
    let base_case = Some(original).filter(|_| calls > 1).and_then(base_case);
    base_case.is_some_and(|shortcut| inline_in_self(function, &shortcut)) || total > size
}

fn is_own(function: &Function, block: BlockId, call: &Call) -> bool {
    *function.op(call.callee) == Op::Symbol(function.symbol, 0) && !function.blocks[block].cold && fits(function, call)
}

fn own_calls(function: &Function) -> usize {
    let count_in = |block| {
        let ops = function.blocks[block].body.iter().map(|&instruction| function.op(instruction));
        ops.filter(|op| matches!(op, Op::Call(call) if is_own(function, block, call))).count()
    };
    function.blocks.ids().map(count_in).sum()
}

fn inline_in_self(function: &mut Function, body: &Function) -> bool {
    expand(function, &Graph::of(function), |function, block, call| is_own(function, block, call).then_some(body))
}

/// A function that answers at once where this one does so with no effect, and otherwise calls it.
fn base_case(mut function: Function) -> Option<Function> {
    let graph = Graph::of(&function);
    let (mut is_reached, mut returns) = (filled(function.blocks.len(), false), filled(function.blocks.len(), false));
    let (mut quick, mut size) = (Vec::new(), 0);
    is_reached[BlockId::ENTRY] = true;
    for &id in &graph.order {
        let block = &function.blocks[id];
        let is_plain = !block.cold && !graph.is_returned_to(id) && block.end.edges().len() <= 2;
        let has_effect = block.body.iter().any(|&instruction| function.op(instruction).has_effect());
        if is_reached[id] && is_plain && !has_effect && size + function.size_of(&[id]) <= LARGEST_BASE_CASE {
            size += function.size_of(&[id]);
            quick.push(id);
            block.end.edges().iter().for_each(|edge| is_reached[edge.to] = true);
        }
    }
    for &id in quick.iter().rev() {
        let end = &function.blocks[id].end;
        returns[id] = matches!(end, End::Return(_)) || end.edges().iter().any(|edge| returns[edge.to]);
    }
    if !returns[BlockId::ENTRY] {
        return None;
    }
    let (slow, signature, span) = (function.add_block(), function.signature.clone(), function.span);
    for id in quick {
        let edges = function.blocks[id].end.edges_mut().iter_mut();
        edges.filter(|edge| !returns[edge.to]).for_each(|edge| *edge = Edge::to(slow));
    }
    let callee = function.add_value(Op::Symbol(function.symbol, 0), Type::I64, span);
    let results: Vec<_> = signature.results.iter().map(|&(ty, _)| function.add_value(Op::Supplied, ty, span)).collect();
    let arguments = function.blocks[BlockId::ENTRY].parameters.clone();
    function.blocks[slow].end = End::Return(results.clone());
    function.append_to(slow).emit(Op::Call(Box::new(Call { callee, signature, arguments, results })), Type::Void);
    compact::run(&mut function);
    Some(function)
}
