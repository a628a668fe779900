//! Which `I32`s have zeros in the upper half of their register, so that extending them takes no instruction.
//!
//! Invariant: each processor clears that half whenever it computes, loads or makes an `I32`.

use crate::hir::analysis::{Graph, Lists, filled};
use crate::hir::{BlockId, Function, Op, Type, Unary, ValueId};
use smelt_tast::Table;

/// For each value that a block, a call or the caller supplies, whether it is known to be so.
pub fn clean_parameters(function: &Function, graph: &Graph) -> Table<ValueId, bool> {
    let mut clean = filled(function.values.len(), false);
    let mut flows = Vec::new();
    for &block in graph.order.iter().filter(|&&block| block != BlockId::ENTRY) {
        function.blocks[block].parameters.iter().for_each(|&parameter| clean[parameter] = true);
    }
    for edge in graph.order.iter().flat_map(|&block| function.blocks[block].end.edges()) {
        let pairs = edge.arguments.iter().copied().zip(function.blocks[edge.to].parameters.iter().copied());
        flows.extend(pairs.filter(|&(argument, _)| function.values[argument].ty == Type::I32));
    }
    let dirty = flows.iter().filter(|&&(argument, _)| !is_clean(function, &clean, argument));
    let mut pending: Vec<ValueId> = dirty.map(|&(_, parameter)| parameter).collect();
    let onward = Lists::new(function.values.len(), &flows);
    while let Some(parameter) = pending.pop() {
        if std::mem::replace(&mut clean[parameter], false) {
            pending.extend(onward.of(parameter));
        }
    }
    clean
}

/// The operand of an extension from 32 bits, if its register is already as the extension would leave it.
pub fn already_extended(function: &Function, parameters: &Table<ValueId, bool>, value: ValueId) -> Option<ValueId> {
    let Op::Unary(Unary::Extend { bits: 32, signed }, narrow) = function.values[value].op else { return None };
    let is_extended = match function.values[narrow].op {
        _ if function.values[narrow].ty != Type::I32 => false,
        Op::Load(access) => !signed || access.bytes < 4 && !access.signed,
        Op::Compare(..) | Op::Unary(Unary::Extend { bits: 8 | 16, signed: false }, _) => true,
        Op::Constant(_) => false,
        _ => !signed && is_clean(function, parameters, narrow),
    };
    is_extended.then_some(narrow)
}

fn is_clean(function: &Function, parameters: &Table<ValueId, bool>, value: ValueId) -> bool {
    match function.values[value].op {
        Op::Supplied => parameters.get(value) == Some(&true),
        Op::Unary(Unary::Truncate, _) => false,
        _ => true,
    }
}
