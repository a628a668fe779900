//! Simplifies control flow, and drops the instructions and parameters that nothing needs.
//!
//! Invariant: afterwards every block can be reached, and follows its dominators. No loop is removed, so none that is
//! endless ends.

use super::edit::Replacements;
use super::fold::taken_edge;
use crate::hir::analysis::{Graph, filled};
use crate::hir::{Block, BlockId, Edge, End, Function, ValueId};
use smelt_tast::Table;

/// A branch that goes leaves its condition unused, which may empty a block in turn.
const MOST_ROUNDS: usize = 3;

pub fn run(function: &mut Function) -> bool {
    for _ in 0..MOST_ROUNDS {
        for block in function.blocks.ids() {
            let end = &function.blocks[block].end;
            if let (Some(index), 2..) = (taken_edge(end, |value| function.as_constant(value)), end.edges().len()) {
                function.blocks[block].end = End::Jump(end.edges()[index].clone());
            }
        }
        let graph = Graph::of(function);
        let replacements = settled_parameters(function, &graph);
        let uses = drop_unused(function, &graph, &replacements);
        let has_lost_branch = skip_empty_blocks(function, &graph, &uses);
        merge_blocks(function, &graph);
        if !has_lost_branch {
            break;
        }
    }
    true
}

/// Finds the parameters that only ever get one value.
fn settled_parameters(function: &Function, graph: &Graph) -> Replacements {
    let mut replacements = Replacements::new(function);
    for &block in &graph.order[1..] {
        for (index, &parameter) in function.blocks[block].parameters.iter().enumerate() {
            let arguments = graph.arrivals(block).map(|edge| replacements.get(function.edge(edge).arguments[index]));
            let mut others = arguments.filter(|&argument| argument != parameter);
            let is_same = |a, b| a == b || (function.op(a).is_constant() && function.op(a) == function.op(b));
            if let Some(only) = others.next().filter(|&first| others.all(|other| is_same(first, other))) {
                replacements.set(parameter, only);
            }
        }
    }
    replacements
}

/// Answers how many uses each value has left.
fn drop_unused(function: &mut Function, graph: &Graph, replacements: &Replacements) -> Table<ValueId, u32> {
    let mut uses: Table<ValueId, u32> = filled(function.values.len(), 0);
    let mut owners: Table<ValueId, (BlockId, u32)> = filled(function.values.len(), (BlockId::ENTRY, 0));
    let mut pending = Vec::new();
    let mut need = |value: &mut ValueId, pending: &mut Vec<ValueId>| {
        replacements.update(value);
        uses[*value] += 1;
        if uses[*value] == 1 {
            pending.push(*value);
        }
    };
    for &id in &graph.order {
        let block = &mut function.blocks[id];
        block.parameters.iter().zip(0..).for_each(|(&parameter, index)| owners[parameter] = (id, index));
        for instruction in block.body.iter_mut().filter(|value| function.values[**value].op.has_effect()) {
            need(instruction, &mut pending);
        }
        match &mut block.end {
            End::Branch(value, _) | End::Switch { value, .. } => need(value, &mut pending),
            End::Return(values) => values.iter_mut().for_each(|value| need(value, &mut pending)),
            End::Jump(_) | End::Unreachable => {}
        }
    }
    while let Some(value) = pending.pop() {
        function.values[value].op.each_operand_mut(|operand| need(operand, &mut pending));
        let (block, index) = owners[value];
        for edge in graph.arrivals(block) {
            need(&mut function.edge_mut(edge).arguments[index as usize], &mut pending);
        }
    }
    for &block in &graph.order {
        function.blocks[block].body.retain(|&instruction| uses[instruction] > 0);
        if block != BlockId::ENTRY && function.blocks[block].parameters.iter().any(|&parameter| uses[parameter] == 0) {
            let mut parameters = std::mem::take(&mut function.blocks[block].parameters);
            for edge in graph.arrivals(block) {
                let mut is_used = parameters.iter().map(|&parameter| uses[parameter] > 0);
                function.edge_mut(edge).arguments.retain(|_| is_used.next() == Some(true));
            }
            parameters.retain(|&parameter| uses[parameter] > 0);
            function.blocks[block].parameters = parameters;
        }
    }
    uses
}

/// Sends edges past the blocks that only jump. Answers whether some branch then had no choice left.
fn skip_empty_blocks(function: &mut Function, graph: &Graph, uses: &Table<ValueId, u32>) -> bool {
    /// Lining up more parameters than this with arguments is not worth its time.
    const MOST_PARAMETERS: usize = 8;
    let mut can_skip = filled(function.blocks.len(), false);
    for &id in &graph.order[1..] {
        let block = &function.blocks[id];
        if let End::Jump(onward) = &block.end
            && block.body.is_empty()
            && block.parameters.len() <= MOST_PARAMETERS
        {
            let passes = |parameter| onward.arguments.iter().filter(|&argument| argument == parameter).count();
            can_skip[id] = (!block.cold || function.blocks[onward.to].cold)
                && !graph.is_returned_to(id)
                && block.parameters.iter().all(|parameter| passes(parameter) == uses[*parameter] as usize);
        }
    }
    let mut has_lost_branch = false;
    for &id in graph.order.iter().rev() {
        for index in 0..function.blocks[id].end.edges().len() {
            let edge = function.edge((id, index));
            let Block { parameters, end: End::Jump(onward), .. } = &function.blocks[edge.to] else { continue };
            if can_skip[edge.to] {
                let position = |value| parameters.iter().position(|&parameter| parameter == value);
                let arguments =
                    onward.arguments.iter().map(|&value| position(value).map_or(value, |at| edge.arguments[at]));
                *function.edge_mut((id, index)) = Edge { to: onward.to, arguments: arguments.collect() };
            }
        }
        if let [first, rest @ ..] = function.blocks[id].end.edges()
            && !matches!(function.blocks[id].end, End::Jump(_))
            && rest.iter().all(|edge| edge == first)
        {
            function.blocks[id].end = End::Jump(first.clone());
            has_lost_branch = true;
        }
    }
    has_lost_branch
}

/// Joins each block to the only one that jumps to it, spreads coldness, and numbers the blocks anew.
fn merge_blocks(function: &mut Function, graph: &Graph) {
    let mut arrivals: Table<BlockId, u32> = filled(function.blocks.len(), 0);
    let mut is_warmed = filled(function.blocks.len(), false);
    (arrivals[BlockId::ENTRY], is_warmed[BlockId::ENTRY]) = (1, true);
    for &id in &graph.order {
        if arrivals[id] > 0 {
            let block = &mut function.blocks[id];
            block.cold |= !is_warmed[id] && !graph.is_returned_to(id);
            for edge in block.end.edges() {
                arrivals[edge.to] += 1;
                is_warmed[edge.to] |= !block.cold;
            }
        }
    }
    let take = |block: &mut Block| {
        let end = std::mem::replace(&mut block.end, End::Unreachable);
        Block {
            parameters: std::mem::take(&mut block.parameters),
            body: std::mem::take(&mut block.body),
            end,
            ..*block
        }
    };
    let mut numbers = filled(function.blocks.len(), BlockId::ENTRY);
    let mut blocks: Table<BlockId, Block> = Table::default();
    for &id in &graph.order {
        if arrivals[id] == 0 {
            continue;
        }
        let mut block = take(&mut function.blocks[id]);
        while let End::Jump(Edge { to, ref arguments }) = block.end
            && arrivals[to] == 1
            && arguments.is_empty()
            && to != id
        {
            arrivals[to] = 0;
            let next = take(&mut function.blocks[to]);
            block.body.extend(next.body);
            (block.end, block.end_span) = (next.end, next.end_span);
            block.cold |= next.cold && id != BlockId::ENTRY;
        }
        numbers[id] = blocks.push(block);
    }
    blocks.rows_mut().iter_mut().flat_map(|block| block.end.edges_mut()).for_each(|edge| edge.to = numbers[edge.to]);
    function.blocks = blocks;
}
