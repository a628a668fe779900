//! Removes stores that nothing can read: to a slot that is never read, or just before another store or a return.

use super::Context;
use super::alias::{Aliases, Place, Root};
use crate::hir::analysis::{Graph, filled};
use crate::hir::{End, Function, Op, Order, SlotId};
use smelt_tast::Table;

/// How many of the stores ahead are kept in mind.
const MOST_PLACES: usize = 16;

fn read_by(op: &Op, function: &Function, aliases: &Aliases) -> Option<Place> {
    match *op {
        Op::Load(access) => Some(aliases.place(function, access)),
        Op::Copy { from, size, .. } => Some(aliases.run(function, from, size)),
        _ => None,
    }
}

fn written_by(op: &Op, function: &Function, aliases: &Aliases) -> Option<Place> {
    match *op {
        Op::Store(access, _) if access.order == Order::Plain => Some(aliases.place(function, access)),
        Op::Copy { to, size, .. } | Op::Zero { to, size } => Some(aliases.run(function, to, size)),
        _ => None,
    }
}

fn slot_of(place: &Place) -> Option<SlotId> {
    if let Some(Root::Slot(slot)) = place.root { Some(slot) } else { None }
}

pub fn run(function: &mut Function, context: &Context) -> bool {
    let graph = Graph::of(function);
    let aliases = Aliases::of(function, &graph.order);
    let mut is_read: Table<SlotId, bool> = filled(function.slots.len(), false);
    for &instruction in graph.order.iter().flat_map(|&block| &function.blocks[block].body) {
        let slot = read_by(function.op(instruction), function, &aliases).as_ref().and_then(slot_of);
        slot.into_iter().for_each(|slot| is_read[slot] = true);
    }
    let (mut changed, mut overwritten) = (false, Vec::<Place>::new());
    for &block in &graph.order {
        let mut body = std::mem::take(&mut function.blocks[block].body);
        let mut frame_is_dead = matches!(function.blocks[block].end, End::Return(_));
        overwritten.clear();
        body.reverse();
        body.retain(|&instruction| {
            let op = function.op(instruction);
            if let Some(place) = written_by(op, function, &aliases) {
                let is_unread = |slot| frame_is_dead || (aliases.is_private(&place) && !is_read[slot]);
                if slot_of(&place).is_some_and(is_unread) || overwritten.iter().any(|later| later.covers(&place)) {
                    changed = true;
                    return false;
                }
                overwritten.truncate(MOST_PLACES);
                overwritten.push(place);
            } else if op.has_effect() {
                overwritten.clear();
                frame_is_dead = false;
            }
            if let Some(place) = read_by(op, function, &aliases) {
                overwritten.retain(|later| !aliases.may_overlap(function, context, later, &place));
                frame_is_dead &= matches!(place.root, Some(Root::Symbol(_)));
            }
            true
        });
        body.reverse();
        function.blocks[block].body = body;
    }
    changed
}
