//! Where things lie in a function's frame.
//!
//! Invariant: the stack pointer stays still between prologue and epilogue, so every offset counts from it. Upwards lie
//! the outgoing arguments, the spills, the slots from small to large, and then whatever the prologue saves.

use super::allocate::Allocated;
use super::{Function, InstructionSet, Register, Registers};
use crate::hir::SlotId;
use crate::hir::analysis::filled;
use crate::machine::Format;
use serde::{Deserialize, Serialize};
use smelt_tast::Table;
use std::fmt;

/// It leaves a megabyte, in 31 bits, for saved registers and incoming arguments.
const LIMIT: u64 = (1 << 31) - (1 << 20);

/// The smallest guard that a stack may have. No prologue may step over so much without touching it.
pub const PAGE: u32 = 4096;

/// A part of the frame whose offset is known only after allocation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Place {
    Slot(SlotId),
    /// Where this function's `Location`s count from.
    Incoming,
    /// Where those of its calls count from.
    Outgoing,
}

pub struct Frame {
    /// The bytes of outgoing arguments, spills and slots: a multiple of 16.
    pub locals: u32,
    /// The callee-saved registers that the function changes.
    pub saved: Registers,
    pub calls: bool,
    /// The stack pointer is lowered to a multiple of this. All offsets but `Outgoing` count from where it was.
    pub realignment: Option<u32>,
    /// From the stack pointer up to where it was before the call of this function.
    pub size: u32,
    pub frame_pointer: bool,
    spills: u32,
    slots: Table<SlotId, u32>,
}

impl Frame {
    /// None if it is too large.
    pub fn of<P: InstructionSet>(
        function: &Function<P>,
        allocated: Allocated,
        format: Format,
        optimize: bool,
    ) -> Option<Frame> {
        let spills = function.outgoing.unwrap_or(0).checked_next_multiple_of(8)?;
        let mut end = u64::from(spills) + 8 * u64::from(allocated.spills);
        let mut used: Vec<_> = function.slots.iter().filter_map(|(id, slot)| Some(((*slot)?, id))).collect();
        used.sort_by_key(|(slot, _)| slot.size);
        let mut slots = filled(function.slots.len(), 0);
        for (slot, id) in used {
            let start = end.next_multiple_of(slot.alignment.max(1).into());
            (slots[id], end) = (start as u32, start + u64::from(slot.size));
        }
        let realignment = function.realignment;
        let locals =
            Some(end.next_multiple_of(16)).filter(|&size| size + u64::from(realignment.unwrap_or(0)) <= LIMIT)? as u32;
        let (saved, calls) = (allocated.saved, function.outgoing.is_some());
        let mut frame = Frame { locals, saved, calls, realignment, size: 0, frame_pointer: false, spills, slots };
        P::complete_frame(&mut frame, format, optimize);
        Some(frame)
    }

    pub fn offset(&self, place: Place) -> i32 {
        (match place {
            Place::Slot(slot) => self.slots[slot],
            Place::Incoming => self.size,
            Place::Outgoing => 0,
        }) as i32
    }

    pub fn spill_offset(&self, spill: Register) -> i32 {
        (self.spills + 8 * spill.index()) as i32
    }
}

impl fmt::Display for Place {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Place::Slot(slot) => write!(formatter, "slot{}", slot.0),
            Place::Incoming => formatter.write_str("incoming"),
            Place::Outgoing => formatter.write_str("outgoing"),
        }
    }
}
