//! If-conversion: a branch between two short computations becomes both of them and a `Select`.
//!
//! Invariant: only what can neither trap nor take long is run ahead of its condition.

use crate::hir::analysis::Graph;
use crate::hir::{Binary, BlockId, Condition, Edge, End, Function, Op, Type, Unary, ValueId};

const MOST_INSTRUCTIONS: usize = 4;
const MOST_SELECTS: usize = 2;

pub fn run(function: &mut Function) -> bool {
    let graph = Graph::of(function);
    let mut changed = false;
    for &block in graph.order.iter().rev() {
        changed |= join_range_tests(function, &graph, block).is_some();
        changed |= convert(function, &graph, block).is_some();
    }
    changed
}

fn is_cheap(function: &Function, instruction: ValueId) -> bool {
    match *function.op(instruction) {
        _ if function.ty(instruction).is_float() => false,
        Op::Binary(Binary::Divide { .. } | Binary::Remainder { .. }, _, divisor) => {
            function.as_constant(divisor).is_some_and(|divisor| divisor > 0 && divisor.count_ones() == 1)
        }
        Op::Unary(Unary::CountOnes, _) => false,
        Op::Unary(..) | Op::Binary(..) | Op::Compare(..) | Op::Select(..) => true,
        _ => false,
    }
}

/// Whether the block is warm, and only one edge leads to it.
fn is_arm(function: &Function, graph: &Graph, block: BlockId) -> bool {
    graph.predecessors(block).len() == 1 && function.blocks[block].parameters.is_empty() && !function.blocks[block].cold
}

fn convert(function: &mut Function, graph: &Graph, block: BlockId) -> Option<()> {
    let End::Branch(condition, edges) = &function.blocks[block].end else { return None };
    let [(first, then), (second, otherwise)] = edges.each_ref().map(|edge| match &function.blocks[edge.to].end {
        End::Jump(onward) if is_arm(function, graph, edge.to) => (&function.blocks[edge.to].body[..], onward),
        _ => (&[][..], edge),
    });
    if then.to != otherwise.to || first.len() + second.len() > MOST_INSTRUCTIONS {
        return None;
    }
    let pairs: Vec<_> = then.arguments.iter().copied().zip(otherwise.arguments.iter().copied()).collect();
    let (condition, to, ahead) = (*condition, then.to, [first, second].concat());
    let mut differing = pairs.iter().filter(|(a, b)| a != b);
    if differing.clone().count() > MOST_SELECTS
        || differing.any(|&(value, _)| function.ty(value).is_float())
        || !ahead.iter().all(|&instruction| is_cheap(function, instruction))
    {
        return None;
    }
    function.blocks[block].body.extend(ahead);
    let mut writer = function.append_to(block);
    let choose = |(a, b)| if a == b { a } else { writer.emit(Op::Select(condition, a, b), writer.function.ty(a)) };
    function.blocks[block].end = End::Jump(Edge { to, arguments: pairs.into_iter().map(choose).collect() });
    Some(())
}

/// A comparison of an integer with a constant, as seen from one edge of its branch.
struct Bound {
    value: ValueId,
    signed: bool,
    is_lower: bool,
    /// The value may equal it.
    limit: i128,
}

fn bound_on_edge(function: &Function, condition: ValueId, edge: usize) -> Option<Bound> {
    let (strict, signed, left, right) = match *function.op(condition) {
        Op::Compare(_, left, _) if function.ty(left).is_float() => return None,
        Op::Compare(Condition::Less { signed }, left, right) => (true, signed, left, right),
        Op::Compare(Condition::LessOrEqual { signed }, left, right) => (false, signed, left, right),
        _ => return None,
    };
    let (gap, small, large) = if edge == 0 { (strict, left, right) } else { (!strict, right, left) };
    let number = |value| {
        let bits = function.as_constant(value)?;
        Some(if signed { i128::from(bits) } else { function.ty(value).unsigned(bits).into() })
    };
    Some(match number(small) {
        Some(limit) => Bound { value: large, signed, is_lower: true, limit: limit + i128::from(gap) },
        None => Bound { value: small, signed, is_lower: false, limit: number(large)? - i128::from(gap) },
    })
}

/// Makes one unsigned comparison of a test for a lower bound and one for an upper.
fn join_range_tests(function: &mut Function, graph: &Graph, block: BlockId) -> Option<()> {
    let End::Branch(first, outer) = &function.blocks[block].end else { return None };
    let (value, low, high, edges) = [(0, 0), (0, 1), (1, 0), (1, 1)].into_iter().find_map(|(onward, inside)| {
        let next = &function.blocks[outer[onward].to];
        let End::Branch(second, inner) = &next.end else { return None };
        if next.body != [*second]
            || !is_arm(function, graph, outer[onward].to)
            || outer[1 - onward] != inner[1 - inside]
        {
            return None;
        }
        let (a, b) = (bound_on_edge(function, *first, onward)?, bound_on_edge(function, *second, inside)?);
        let (low, high) = if a.is_lower { (a.limit, b.limit) } else { (b.limit, a.limit) };
        let fits = a.value == b.value && a.signed == b.signed && a.is_lower != b.is_lower && low <= high;
        fits.then_some((a.value, low, high, (*second, [inner[inside].clone(), inner[1 - inside].clone()])))
    })?;
    let (second, edges) = edges;
    let width = function.constant((high - low) as i64, function.ty(value));
    let mut writer = function.append_to(block);
    writer.keep(second);
    let offset = writer.with_constant(Binary::Subtract, value, low as i64);
    let is_inside = writer.emit(Op::Compare(Condition::LessOrEqual { signed: false }, offset, width), Type::I32);
    function.blocks[block].end = End::Branch(is_inside, edges);
    Some(())
}
