//! Copies runs of blocks within a function.
//!
//! Invariant: a value that is used outside its run goes through a slot, so that a copy's value arrives as the
//! original's does. `promote` then turns those slots back into values.

use super::edit::Writer;
use crate::hir::analysis::filled;
use crate::hir::{Binary, BlockId, Function, Op, ValueId};
use rustc_hash::FxHashMap;
use smelt_tast::Table;

/// How many levels of a free value's definition are repeated where it is used.
const MOST_REPEATED: u32 = 2;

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
    let mut slots: FxHashMap<ValueId, ValueId> = FxHashMap::default();
    let mut wanted = Vec::new();
    for &block in order {
        let is_foreign = |value: ValueId| ![0, block_runs[block]].contains(&value_runs[value]);
        function.each_use(block, |value| wanted.extend(is_foreign(value).then_some(value)));
        if wanted.is_empty() {
            continue;
        }
        let body = std::mem::take(&mut function.blocks[block].body);
        let mut import = Import { is_foreign: &is_foreign, slots: &mut slots, locals: FxHashMap::default() };
        wanted.drain(..).for_each(|value| _ = import.get(&mut function.append_to(block), value, MOST_REPEATED));
        let imports = std::mem::replace(&mut function.blocks[block].body, body);
        function.each_use_mut(block, |value| *value = *import.locals.get(value).unwrap_or(value));
        function.blocks[block].body.splice(..0, imports);
        // A later block that repeats one of this block's values may need these as its operands.
        for value in &function.values.rows()[value_runs.len()..] {
            value_runs.push(if value.op.is_constant() { 0 } else { block_runs[block] });
        }
    }
    for &block in order.iter().filter(|&&block| block_runs[block] != 0) {
        let mut stores = Vec::new();
        function.each_definition(block, |value| stores.extend(slots.get(&value).map(|&slot| (slot, value))));
        stores.into_iter().for_each(|(slot, value)| function.append_to(block).store(slot, value));
    }
}

/// Brings values of other runs to the start of one block.
struct Import<'a> {
    is_foreign: &'a dyn Fn(ValueId) -> bool,
    slots: &'a mut FxHashMap<ValueId, ValueId>,
    locals: FxHashMap<ValueId, ValueId>,
}

impl Import<'_> {
    fn get(&mut self, writer: &mut Writer, value: ValueId, depth: u32) -> ValueId {
        if let Some(local) = self.locals.get(&value).copied().or((!(self.is_foreign)(value)).then_some(value)) {
            return local;
        }
        let ty = writer.function.ty(value);
        let local = if depth > 0 && is_free(writer.function, value) {
            let mut op = writer.function.op(value).clone();
            op.each_operand_mut(|operand| *operand = self.get(writer, *operand, depth - 1));
            writer.emit(op, ty)
        } else {
            let bytes = ty.bytes().into();
            let slot = *self.slots.entry(value).or_insert_with(|| writer.function.add_slot(bytes, bytes));
            writer.load(slot, ty)
        };
        self.locals.insert(value, local);
        local
    }
}

/// Whether it is a comparison or an element's address, which costs less to repeat than to keep in a register.
fn is_free(function: &Function, value: ValueId) -> bool {
    let is_scaled = |index| match *function.op(index) {
        Op::Binary(Binary::ShiftLeft, _, count) => matches!(function.as_constant(count), Some(0..=3)),
        _ => false,
    };
    match *function.op(value) {
        Op::Compare(..) => true,
        Op::Binary(Binary::Add, start, index) => {
            is_scaled(index) || matches!(function.op(start), Op::Slot(_) | Op::Symbol(..))
        }
        _ => is_scaled(value),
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
