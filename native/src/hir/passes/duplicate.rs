//! Copies runs of blocks within a function.
//!
//! Invariant: a value that is used outside its run goes through a slot, so that a copy's value arrives as the
//! original's does. `promote` then turns those slots back into values.

use crate::hir::analysis::filled;
use crate::hir::{BlockId, Function, Op, ValueId};
use rustc_hash::FxHashMap;
use smelt_tast::Table;

/// Makes it safe to copy each run. They share no block, and `order` has all the blocks that can be reached.
pub fn isolate<'a>(function: &mut Function, order: &[BlockId], runs: impl Iterator<Item = &'a [BlockId]>) {
    let mut block_runs: Table<BlockId, u32> = filled(function.blocks.len(), 0);
    let mut value_runs: Table<ValueId, u32> = filled(function.values.len(), 0);
    for (run, number) in runs.zip(1..) {
        for &block in run {
            block_runs[block] = number;
            function.each_definition(block, |value| value_runs[value] = number);
        }
    }
    let is_foreign = |value: ValueId, block: BlockId| ![0, block_runs[block]].contains(&value_runs[value]);
    let (mut shared, mut users) = (Vec::new(), Vec::new());
    for &block in order {
        let count = shared.len();
        function.each_use(block, |value| shared.extend(is_foreign(value, block).then_some(value)));
        users.extend((shared.len() > count).then_some(block));
    }
    let mut slots: FxHashMap<ValueId, ValueId> = FxHashMap::default();
    for value in shared {
        let bytes = function.ty(value).bytes().into();
        slots.entry(value).or_insert_with(|| function.add_slot(bytes, bytes));
    }
    for block in users {
        let mut loads: FxHashMap<ValueId, ValueId> = FxHashMap::default();
        let mut wanted = Vec::new();
        function.each_use(block, |value| wanted.extend(is_foreign(value, block).then_some(value)));
        let body = std::mem::take(&mut function.blocks[block].body);
        for value in wanted {
            let ty = function.ty(value);
            loads.entry(value).or_insert_with(|| function.append_to(block).load(slots[&value], ty));
        }
        function.blocks[block].body.extend(body);
        function.each_use_mut(block, |value| *value = *loads.get(value).unwrap_or(value));
    }
    for &block in order.iter().filter(|&&block| block_runs[block] != 0) {
        let mut stores = Vec::new();
        function.each_definition(block, |value| stores.extend(slots.get(&value).map(|&slot| (slot, value))));
        stores.into_iter().for_each(|(slot, value)| function.append_to(block).store(slot, value));
    }
}

/// Copies a run, in which each block follows its dominators, and answers the copy of its first block. Edges to that
/// block still lead to the original.
pub fn copy(function: &mut Function, run: &[BlockId]) -> BlockId {
    let first = function.blocks.next_id();
    let blocks: FxHashMap<BlockId, BlockId> = run.iter().copied().zip((first.0..).map(BlockId)).skip(1).collect();
    let mut values: FxHashMap<ValueId, ValueId> = FxHashMap::default();
    for &original in run {
        let mut block = function.blocks[original].clone();
        for id in block.parameters.iter_mut().chain(&mut block.body) {
            let mut value = function.values[*id].clone();
            value.op.each_operand_mut(|operand| *operand = *values.get(operand).unwrap_or(operand));
            let mut renew = |id: &mut ValueId, value, function: &mut Function| {
                let copy = function.values.push(value);
                values.insert(std::mem::replace(id, copy), copy);
            };
            if let Op::Call(call) = &mut value.op {
                call.results.iter_mut().for_each(|result| renew(result, function.values[*result].clone(), function));
            }
            renew(id, value, function);
        }
        block.end.each_operand_mut(|operand| *operand = *values.get(operand).unwrap_or(operand));
        block.end.edges_mut().iter_mut().for_each(|edge| edge.to = *blocks.get(&edge.to).unwrap_or(&edge.to));
        function.blocks.push(block);
    }
    first
}
