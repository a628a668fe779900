//! Moves what a loop does not change to before the loop.
//!
//! Invariant: a load or a division moves only if it cannot trap, or if the loop would have started with it.

use super::Nest;
use crate::hir::analysis::{LoopId, filled};
use crate::hir::passes::Context;
use crate::hir::passes::alias::{Aliases, writes};
use crate::hir::{Binary, BlockId, Function, Op, ValueId};
use smelt_tast::Table;

/// A loop with more writes than this is taken to change everything.
const MOST_WRITES: usize = 64;
/// In a larger loop, a register is not worth spending on what only some turns need.
const SMALL_LOOP: usize = 60;
const MOST_LEVELS: usize = 8;

/// What each loop changes.
pub(super) struct Changes<'a, 'c> {
    nest: &'a Nest,
    context: &'a Context<'c>,
    aliases: Aliases,
    /// Constants are at the entry.
    homes: Table<ValueId, BlockId>,
    writes: Table<LoopId, Vec<ValueId>>,
    sizes: Table<LoopId, usize>,
}

impl<'a, 'c> Changes<'a, 'c> {
    pub fn of(function: &Function, nest: &'a Nest, context: &'a Context<'c>) -> Self {
        let mut homes = filled(function.values.len(), BlockId::ENTRY);
        nest.graph.order.iter().for_each(|&block| function.each_definition(block, |value| homes[value] = block));
        let count = nest.loops.loops.len();
        let (mut all_writes, mut sizes): (Table<LoopId, Vec<ValueId>>, _) =
            (filled(count, Vec::new()), filled(count, 0));
        for (id, each) in nest.loops.loops.iter() {
            let bodies = nest.own_blocks.of(id).iter().flat_map(|&block| &function.blocks[block].body);
            all_writes[id].extend(bodies.filter(|&&instruction| writes(function.op(instruction))));
            all_writes[id].truncate(MOST_WRITES + 1);
            sizes[id] += function.size_of(nest.own_blocks.of(id));
            if let Some(parent) = each.parent {
                let inner = all_writes[id].clone();
                all_writes[parent].extend(inner);
                sizes[parent] += sizes[id];
            }
        }
        Changes { nest, context, aliases: Aliases::of(function, &nest.graph.order), homes, writes: all_writes, sizes }
    }

    pub fn is_fixed(&self, id: LoopId, value: ValueId) -> bool {
        !self.nest.loops.contains(id, self.homes[value])
    }

    /// Whether the operation would answer the same in every turn.
    pub fn is_invariant(&self, function: &Function, id: LoopId, op: &Op) -> bool {
        let mut is_fixed = !op.has_effect();
        op.each_operand(|operand| is_fixed &= self.is_fixed(id, operand));
        let (&Op::Load(access), true) = (op, is_fixed) else { return is_fixed };
        let place = self.aliases.place(function, access);
        let changes = |&write: &ValueId| self.aliases.may_change(function, self.context, function.op(write), &place);
        self.writes[id].len() <= MOST_WRITES && !self.writes[id].iter().any(changes)
    }

    fn may_trap(&self, function: &Function, op: &Op) -> bool {
        match *op {
            Op::Load(access) => !self.aliases.place(function, access).always_exists(function, self.context),
            Op::Binary(Binary::Divide { .. } | Binary::Remainder { .. }, ..) => true,
            _ => false,
        }
    }
}

pub fn run(function: &mut Function, context: &Context) -> bool {
    let Some(nest) = Nest::of(function) else { return false };
    let mut changes = Changes::of(function, &nest, context);
    let mut changed = false;
    for &block in &nest.graph.order {
        if function.blocks[block].cold || nest.loops.depth(block) == 0 {
            continue;
        }
        let mut body = std::mem::take(&mut function.blocks[block].body);
        let mut follows_call = false;
        body.retain(|&instruction| {
            let op = function.op(instruction);
            let mut home = block;
            for _ in 0..MOST_LEVELS {
                let Some(id) = nest.loops.innermost(home).filter(|&id| changes.is_invariant(function, id, op)) else {
                    break;
                };
                let is_worth_it = changes.sizes[id] <= SMALL_LOOP || nest.runs_each_turn(id, home);
                let comes_first = block == nest.header(id) && !follows_call;
                if !is_worth_it || (!comes_first && changes.may_trap(function, op)) {
                    break;
                }
                home = nest.preheader(id);
            }
            follows_call |= matches!(op, Op::Call(_));
            if home != block {
                function.blocks[home].body.push(instruction);
                (changes.homes[instruction], changed) = (home, true);
            }
            home == block
        });
        function.blocks[block].body = body;
    }
    changed
}
