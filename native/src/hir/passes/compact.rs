//! Tidies, and then forgets the values and slots that are no longer used, so that tables of them stay small.

use crate::hir::analysis::filled;
use crate::hir::{Function, Op, Slot, SlotId, Value, ValueId};
use smelt_tast::Table;

pub fn run(function: &mut Function) -> bool {
    super::tidy::run(function);
    let mut numbers: Table<ValueId, Option<ValueId>> = filled(function.values.len(), None);
    let mut values: Table<ValueId, Value> = Table::default();
    let mut slot_numbers: Table<SlotId, Option<SlotId>> = filled(function.slots.len(), None);
    let mut slots: Table<SlotId, Slot> = Table::default();
    let mut renumber = |id: &mut ValueId, values: &mut Table<ValueId, Value>| {
        *id = *numbers[*id].get_or_insert_with(|| {
            let old = &mut function.values[*id];
            let op = match std::mem::replace(&mut old.op, Op::Supplied) {
                Op::Slot(slot) => Op::Slot(*slot_numbers[slot].get_or_insert_with(|| slots.push(function.slots[slot]))),
                op => op,
            };
            values.push(Value { op, ..*old })
        });
    };
    for block in function.blocks.rows_mut() {
        block.parameters.iter_mut().for_each(|parameter| renumber(parameter, &mut values));
        for instruction in &mut block.body {
            renumber(instruction, &mut values);
            let mut op = std::mem::replace(&mut values[*instruction].op, Op::Supplied);
            op.each_operand_mut(|operand| renumber(operand, &mut values));
            if let Op::Call(call) = &mut op {
                call.results.iter_mut().for_each(|result| renumber(result, &mut values));
            }
            values[*instruction].op = op;
        }
        block.end.each_operand_mut(|operand| renumber(operand, &mut values));
    }
    function.variables.retain_mut(|(_, slot)| slot_numbers[*slot].map(|number| *slot = number).is_some());
    (function.values, function.slots) = (values, slots);
    true
}
