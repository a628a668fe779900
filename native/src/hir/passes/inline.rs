//! Puts the bodies of small functions in place of their calls.
//!
//! Invariant: a callee is finished before its callers start, and a recursive call stays a call, so recursion without
//! end still overflows the stack.

use super::Context;
use super::edit::Replacements;
use crate::hir::analysis::{Dominators, Graph, Loops};
use crate::hir::{Block, BlockId, Call, Edge, End, Function, Location, Op, SlotId, Type, ValueId};
use smelt_tast::{Inlining, Span};

/// The largest size to inline: anywhere, in a loop or a recursion, and there if no other call needs the body.
const SMALL: usize = 24;
const SMALL_IF_REPEATED: usize = 80;
const SMALL_IF_ALONE: usize = 400;
/// By how much bodies that are not small may grow a function, beyond its own size.
const GROWTH: usize = 1000;
const LARGEST_FRAME: u64 = 256;
const LONGEST_COPY: u32 = 128;

pub fn run(function: &mut Function, context: &Context) -> bool {
    let graph = Graph::of(function);
    let loops = function.may_loop().then(|| Loops::of(&graph, &Dominators::of(&graph)));
    let is_recursive = function.values.rows().iter().any(|value| value.op == Op::Symbol(function.symbol, 0));
    let mut room = GROWTH + function.size_of(&graph.order);
    expand(function, &graph, |function, block, call| {
        let &Op::Symbol(symbol, 0) = function.op(call.callee) else { return None };
        let (callee, summary) = ((context.body)(symbol)?, (context.summary)(symbol)?);
        let is_repeated = is_recursive || loops.as_ref().is_some_and(|loops| loops.depth(block) > 0);
        let limit = match callee.inlining {
            Inlining::Never => return None,
            Inlining::Always => return fits(callee, call).then_some(callee),
            Inlining::IfWorthIt if summary.is_recursive || summary.frame_size > LARGEST_FRAME => return None,
            Inlining::IfWorthIt if function.blocks[block].cold => 2 + call.arguments.len(),
            Inlining::IfWorthIt if !is_repeated => SMALL,
            Inlining::IfWorthIt if context.has_one_use(symbol) && !is_recursive => SMALL_IF_ALONE.min(room).max(SMALL),
            Inlining::IfWorthIt => SMALL_IF_REPEATED.min(room).max(SMALL),
        };
        let is_chosen = summary.size <= limit && fits(callee, call);
        room = room.saturating_sub(if is_chosen { summary.size } else { 0 });
        is_chosen.then_some(callee)
    })
}

pub fn fits(callee: &Function, call: &Call) -> bool {
    let is_long =
        |(_, location): &(Type, Location)| matches!(*location, Location::Block { size, .. } if size > LONGEST_COPY);
    callee.signature == call.signature && !call.signature.parameters.iter().any(is_long)
}

/// Inlines each call for which `choose` answers a function.
pub fn expand<'a>(
    function: &mut Function,
    graph: &Graph,
    mut choose: impl FnMut(&Function, BlockId, &Call) -> Option<&'a Function>,
) -> bool {
    let mut replacements = None;
    for &origin in &graph.order {
        let mut block = origin;
        let end = std::mem::replace(&mut function.blocks[origin].end, End::Unreachable);
        let end_span = function.blocks[origin].end_span;
        for instruction in std::mem::take(&mut function.blocks[origin].body) {
            if let Op::Call(call) = function.op(instruction)
                && let Some(callee) = choose(function, origin, call)
            {
                let call = Call::clone(call);
                let replacements = replacements.get_or_insert_with(|| Replacements::new(function));
                function.blocks[block].end_span = function.values[instruction].span;
                block = splice(function, block, call, callee, replacements);
            } else {
                function.blocks[block].body.push(instruction);
            }
        }
        (function.blocks[block].end, function.blocks[block].end_span) = (end, end_span);
    }
    let Some(replacements) = replacements else { return false };
    function.blocks.ids().for_each(|block| function.each_use_mut(block, |operand| replacements.update(operand)));
    true
}

/// Adds the callee's code after a block, and answers the block in which the caller goes on.
pub(super) fn splice(
    function: &mut Function,
    block: BlockId,
    mut call: Call,
    callee: &Function,
    replacements: &mut Replacements,
) -> BlockId {
    for (argument, &(_, location)) in call.arguments.iter_mut().zip(&callee.signature.parameters) {
        if let Location::Block { size, .. } = location {
            let to = function.add_slot(size, 16);
            function.append_to(block).emit(Op::Copy { to, from: std::mem::replace(argument, to), size }, Type::Void);
        }
    }
    let (first_value, first_slot) = (function.values.next_id().0, function.slots.next_id().0);
    let mut values: Vec<ValueId> = callee.values.ids().map(|id| ValueId(first_value + id.0)).collect();
    let entry = &callee.blocks[BlockId::ENTRY];
    entry
        .parameters
        .iter()
        .zip(call.arguments)
        .for_each(|(parameter, argument)| values[parameter.0 as usize] = argument);
    let renumber = |id: &mut ValueId| *id = values[id.0 as usize];
    callee.slots.rows().iter().for_each(|&slot| _ = function.slots.push(slot));
    for mut value in callee.values.rows().iter().cloned() {
        value.op.each_operand_mut(renumber);
        match &mut value.op {
            Op::Slot(SlotId(slot)) => *slot += first_slot,
            Op::Call(call) => call.results.iter_mut().for_each(renumber),
            _ => {}
        }
        // A generated function has no lines of its own.
        value.span = if value.span == Span::NONE { function.blocks[block].end_span } else { value.span };
        function.values.push(value);
    }
    function.blocks[block].body.extend(entry.body.iter().map(|id| values[id.0 as usize]));
    if let End::Return(results) = &entry.end {
        call.results.iter().zip(results).for_each(|(&old, new)| replacements.set(old, values[new.0 as usize]));
        return block;
    }
    // The block that follows takes the place of the callee's entry, to which nothing jumps.
    let (next, Block { cold, end_span, .. }) = (function.add_block(), &function.blocks[block]);
    let (cold, call_span) = (*cold, *end_span);
    let adopt = |end: &End| {
        let mut end = end.clone();
        end.each_operand_mut(renumber);
        end.edges_mut().iter_mut().for_each(|edge| edge.to.0 += next.0);
        if let End::Return(arguments) = end { End::Jump(Edge { to: next, arguments }) } else { end }
    };
    function.blocks[block].end = adopt(&entry.end);
    (function.blocks[next].parameters, function.blocks[next].cold) = (call.results, cold);
    for original in &callee.blocks.rows()[1..] {
        let [parameters, body] =
            [&original.parameters, &original.body].map(|ids| ids.iter().map(|id| values[id.0 as usize]).collect());
        let end_span = if original.end_span == Span::NONE { call_span } else { original.end_span };
        function.blocks.push(Block {
            parameters,
            body,
            end: adopt(&original.end),
            end_span,
            cold: cold || original.cold,
        });
    }
    next
}
