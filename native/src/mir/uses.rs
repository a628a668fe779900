//! What selection must know of each value before it may fold one instruction into another.

use crate::hir::analysis::{Graph, filled};
use crate::hir::{Binary, BlockId, Condition, End, Function, Op, ValueId};
use smelt_tast::Table;

#[derive(Clone, Copy)]
pub struct Usage {
    pub count: u32,
    pub block: BlockId,
    /// Two instructions have the same epoch if they are in one block, with no effect from the first up to the second.
    pub epoch: u32,
    /// It grows along the function, and tells apart the instructions of a block.
    pub position: u32,
    /// Its overflow check computes it.
    pub fused: bool,
    /// A block parameter that takes it, and so should share its register.
    pub passed_to: Option<ValueId>,
}

pub struct Uses {
    pub values: Table<ValueId, Usage>,
    pub ends: Table<BlockId, Ending>,
    /// In order: a loop's parameter, and the position and value of its sum with a constant that is passed back to it.
    pub steps: Vec<(ValueId, u32, ValueId)>,
}

#[derive(Clone, Copy)]
pub struct Ending {
    pub epoch: u32,
    pub position: u32,
    /// The arithmetic whose overflow the block's branch checks.
    pub fused: Option<ValueId>,
}

impl Uses {
    pub fn of(function: &Function, graph: &Graph) -> Uses {
        let unused = Usage { count: 0, block: BlockId::ENTRY, epoch: 0, position: 0, fused: false, passed_to: None };
        let mut values: Table<ValueId, Usage> = filled(function.values.len(), unused);
        let mut ends = filled(function.blocks.len(), Ending { epoch: 0, position: 0, fused: None });
        let (mut epoch, mut position, mut steps) = (0, 0, Vec::new());
        for &id in &graph.order {
            let block = &function.blocks[id];
            epoch += 1;
            block.parameters.iter().for_each(|&parameter| values[parameter].block = id);
            for &value in &block.body {
                let op = &function.values[value].op;
                (values[value].block, values[value].epoch, values[value].position) = (id, epoch, position);
                position += 1;
                epoch += u32::from(op.has_effect());
                if let Op::Call(call) = op {
                    call.results.iter().for_each(|&result| values[result].block = id);
                }
                op.each_operand(|operand| values[operand].count += 1);
            }
            block.end.each_operand(|operand| values[operand].count += 1);
            for edge in block.end.edges() {
                for (&argument, &parameter) in edge.arguments.iter().zip(&function.blocks[edge.to].parameters) {
                    // A loop's own parameters matter most.
                    if values[argument].passed_to.is_none() || graph.position(edge.to) <= graph.position(id) {
                        values[argument].passed_to = Some(parameter);
                    }
                    if let Op::Binary(Binary::Add, from, by) = function.values[argument].op
                        && from == parameter
                        && function.as_constant(by).is_some()
                    {
                        steps.push((parameter, values[argument].position, argument));
                    }
                }
            }
            let fused = checked_arithmetic(function, graph, id, &values);
            fused.into_iter().for_each(|value| values[value].fused = true);
            ends[id] = Ending { epoch, position, fused };
        }
        steps.sort_unstable();
        Uses { values, ends, steps }
    }
}

/// The sum, difference or product whose overflow the block's branch checks, if nothing needs it before the branch.
fn checked_arithmetic(
    function: &Function,
    graph: &Graph,
    id: BlockId,
    uses: &Table<ValueId, Usage>,
) -> Option<ValueId> {
    let block = &function.blocks[id];
    let End::Branch(test, edges) = &block.end else { return None };
    let Op::Compare(condition, left, right) = function.values[*test].op else { return None };
    let wanted = match condition {
        Condition::AddOverflows { .. } => Binary::Add,
        Condition::SubtractOverflows { .. } => Binary::Subtract,
        Condition::MultiplyOverflows { .. } => Binary::Multiply,
        _ => return None,
    };
    let same = |a: ValueId, b: ValueId| {
        let (first, second) = (&function.values[a], &function.values[b]);
        a == b || first.op.is_constant() && (&first.op, first.ty) == (&second.op, second.ty)
    };
    let matches = |&value: &ValueId| match function.values[value].op {
        Op::Binary(binary, a, b) if binary == wanted && !uses[value].fused => {
            same(a, left) && same(b, right) || wanted != Binary::Subtract && same(a, right) && same(b, left)
        }
        _ => false,
    };
    if uses[*test].block != id {
        return None;
    }
    if let Some(value) = block.body.iter().copied().find(matches) {
        let mut needed = false;
        block.body.iter().for_each(|&user| function.values[user].op.each_operand(|used| needed |= used == value));
        return (!needed).then_some(value);
    }
    let successors = edges.iter().filter(|edge| graph.predecessors(edge.to).len() == 1);
    successors.flat_map(|edge| function.blocks[edge.to].body.iter().copied()).find(matches)
}
