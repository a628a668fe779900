//! Keeps in values the slots that are only ever loaded and stored whole.
//!
//! Invariant: a block gains a parameter for a slot only where stores meet and a load may follow.

use super::edit::Replacements;
use crate::hir::analysis::{Dominators, Graph, Lists, filled};
use crate::hir::{Access, BlockId, Function, Op, Order, SlotId, Type, ValueId};
use smelt_tast::Table;

#[derive(Clone, Copy, PartialEq)]
enum Usage {
    None,
    /// It is held as its first load wants it.
    Whole {
        bytes: u8,
        loaded: Option<(Type, bool)>,
    },
    Other,
}

pub fn run(function: &mut Function) -> bool {
    if function.slots.is_empty() {
        return false;
    }
    let graph = Graph::of(function);
    let Survey { usage, stores, early_loads } = survey(function, &graph);
    if !usage.rows().iter().any(|usage| matches!(usage, Usage::Whole { .. })) {
        return false;
    }
    let dominators = Dominators::of(&graph);
    let mut meetings = Meetings::new(function, &graph, &dominators);
    let mut parameters = Vec::new();
    for (slot, &usage) in usage.iter() {
        if let Usage::Whole { loaded: Some((ty, _)), .. } = usage {
            for block in meetings.of(slot, stores.of(slot), early_loads.of(slot)) {
                parameters.push((block, (slot, function.add_parameter(block, ty))));
            }
        }
    }
    rename(function, &dominators, &usage, &Lists::new(function.blocks.len(), &parameters));
    true
}

/// The slot that an operation loads or stores from its start, and the value that it stores.
fn slot_access(function: &Function, op: &Op) -> Option<(SlotId, Access, Option<ValueId>)> {
    let (access, stored) = match *op {
        Op::Load(access) => (access, None),
        Op::Store(access, value) => (access, Some(value)),
        _ => return None,
    };
    let &Op::Slot(slot) = function.op(access.address) else { return None };
    (access.offset == 0 && access.order == Order::Plain).then_some((slot, access, stored))
}

struct Survey {
    usage: Table<SlotId, Usage>,
    stores: Lists<SlotId, BlockId>,
    /// The blocks that load the slot before they store it.
    early_loads: Lists<SlotId, BlockId>,
}

fn survey(function: &Function, graph: &Graph) -> Survey {
    let count = function.slots.len();
    let mut usage = filled(count, Usage::None);
    let mut last_stores: Table<SlotId, Option<BlockId>> = filled(count, None);
    let (mut stores, mut early_loads) = (Vec::new(), Vec::new());
    let escape = |value: ValueId, usage: &mut Table<SlotId, Usage>| {
        if let Op::Slot(slot) = *function.op(value) {
            usage[slot] = Usage::Other;
        }
    };
    for &block in &graph.order {
        for value in function.blocks[block].body.iter().map(|&instruction| &function.values[instruction]) {
            let Some((slot, access, stored)) = slot_access(function, &value.op) else {
                value.op.each_operand(|operand| escape(operand, &mut usage));
                continue;
            };
            let wanted = stored.is_none().then_some((value.ty, access.signed));
            usage[slot] = match usage[slot] {
                Usage::None => Usage::Whole { bytes: access.bytes, loaded: wanted },
                Usage::Whole { bytes, loaded } if bytes == access.bytes => {
                    Usage::Whole { bytes, loaded: loaded.or(wanted) }
                }
                _ => Usage::Other,
            };
            stored.into_iter().for_each(|stored| escape(stored, &mut usage));
            match stored {
                _ if last_stores[slot] == Some(block) => {}
                Some(_) => stores.push((slot, *last_stores[slot].insert(block))),
                None => early_loads.push((slot, block)),
            }
        }
        function.blocks[block].end.each_operand(|operand| escape(operand, &mut usage));
    }
    Survey { usage, stores: Lists::new(count, &stores), early_loads: Lists::new(count, &early_loads) }
}

/// Finds the blocks that need a parameter. Its marks name a slot, so that they never have to be cleared.
struct Meetings<'a> {
    graph: &'a Graph,
    dominators: &'a Dominators,
    frontiers: Lists<BlockId, BlockId>,
    storing: Table<BlockId, Option<SlotId>>,
    /// The slot is live at the block's start, and the block has no parameter for it yet.
    wanting: Table<BlockId, Option<SlotId>>,
}

impl<'a> Meetings<'a> {
    fn new(function: &Function, graph: &'a Graph, dominators: &'a Dominators) -> Self {
        let count = function.blocks.len();
        let (mut frontiers, mut latest) = (Vec::new(), filled(count, BlockId::ENTRY));
        for &join in &graph.order {
            for &(mut block) in graph.predecessors(join) {
                while block != dominators.parent(join) && latest[block] != join {
                    latest[block] = join;
                    frontiers.push((block, join));
                    block = dominators.parent(block);
                }
            }
        }
        let (storing, wanting) = (filled(count, None), filled(count, None));
        Meetings { graph, dominators, frontiers: Lists::new(count, &frontiers), storing, wanting }
    }

    fn of(&mut self, slot: SlotId, stores: &[BlockId], early_loads: &[BlockId]) -> Vec<BlockId> {
        let mut found = Vec::new();
        let is_above = |store, load| store != load && self.dominators.dominates(store, load);
        if early_loads.is_empty() || matches!(*stores, [only] if early_loads.iter().all(|&load| is_above(only, load))) {
            return found;
        }
        stores.iter().for_each(|&block| self.storing[block] = Some(slot));
        let mut pending = early_loads.to_vec();
        while let Some(block) = pending.pop() {
            if self.wanting[block].replace(slot) != Some(slot) {
                pending.extend(self.graph.predecessors(block).iter().filter(|&&from| self.storing[from] != Some(slot)));
            }
        }
        pending.extend(stores);
        while let Some(block) = pending.pop() {
            for &join in self.frontiers.of(block) {
                if self.wanting[join].take() == Some(slot) {
                    found.push(join);
                    pending.push(join);
                }
            }
        }
        found
    }
}

fn rename(
    function: &mut Function,
    dominators: &Dominators,
    usage: &Table<SlotId, Usage>,
    parameters: &Lists<BlockId, (SlotId, ValueId)>,
) {
    let mut replacements = Replacements::new(function);
    let mut held: Table<SlotId, Option<ValueId>> = filled(usage.len(), None);
    // What a slot held before a block at some depth changed it.
    let mut history: Vec<(u32, SlotId, Option<ValueId>)> = Vec::new();
    for &block in &dominators.order {
        let depth = dominators.depth(block);
        while let Some((_, slot, earlier)) = history.pop_if(|change| change.0 >= depth) {
            held[slot] = earlier;
        }
        for &(slot, parameter) in parameters.of(block) {
            history.push((depth, slot, held[slot].replace(parameter)));
        }
        function.rewrite(block, |writer, instruction| {
            writer.function.values[instruction].op.each_operand_mut(|operand| replacements.update(operand));
            let found = slot_access(writer.function, writer.function.op(instruction));
            let Some((slot, access, stored)) = found else { return writer.keep(instruction) };
            let Usage::Whole { loaded, .. } = usage[slot] else { return writer.keep(instruction) };
            let Some((ty, signed)) = loaded else { return };
            if let Some(stored) = stored {
                let value = writer.reload(stored, Access { signed, ..access }, ty);
                return history.push((depth, slot, held[slot].replace(value)));
            }
            let value = held[slot].unwrap_or_else(|| writer.function.constant(0, ty));
            let wanted = writer.function.ty(instruction);
            let is_as_held = (wanted, access.signed) == (ty, signed);
            replacements.set(instruction, if is_as_held { value } else { writer.reload(value, access, wanted) });
        });
        function.blocks[block].end.each_operand_mut(|operand| replacements.update(operand));
        for edge in (0..function.blocks[block].end.edges().len()).map(|index| (block, index)) {
            for &(slot, parameter) in parameters.of(function.edge(edge).to) {
                let value = held[slot].unwrap_or_else(|| function.constant(0, function.ty(parameter)));
                function.edge_mut(edge).arguments.push(value);
            }
        }
    }
}
