//! Splits a small struct or array into a slot for each part, if all its accesses are at known offsets.
//!
//! Invariant: a part ends wherever any access starts or ends, so each access covers whole parts.

use super::edit::{Replacements, Writer};
use crate::hir::analysis::{Graph, filled};
use crate::hir::{Access, Binary, Function, Op, Order, SlotId, Type, Unary, ValueId};
use smelt_tast::Table;

const LARGEST_SLOT: u32 = 128;
const MOST_PARTS: usize = 24;

/// What the accesses of one slot have shown. A mask has a bit for each byte.
#[derive(Clone, Copy, Default)]
struct Outline {
    is_fixed: bool,
    needs_split: bool,
    starts: u128,
    floats: u128,
}

#[derive(Clone, Copy)]
struct Part {
    start: u32,
    bytes: u8,
    ty: Type,
    address: ValueId,
}

/// So many bytes into a slot.
type Spot = (SlotId, u32);

struct Splitter {
    spots: Table<ValueId, Option<Spot>>,
    outlines: Table<SlotId, Outline>,
    /// To, from and size.
    copies: Vec<(Spot, Spot, u32)>,
}

pub fn run(function: &mut Function) -> bool {
    if function.slots.is_empty() {
        return false;
    }
    let graph = Graph::of(function);
    let mut splitter = Splitter::survey(function, &graph);
    splitter.share_outlines();
    let parts: Table<SlotId, Vec<Part>> =
        splitter.outlines.iter().map(|(slot, outline)| outline.parts(function, slot)).collect();
    if parts.rows().iter().all(Vec::is_empty) {
        return false;
    }
    // The parts that an access covers, each with its start counted from the access's.
    let covered = |address: ValueId, offset: i32, size: u32| -> Option<Vec<Part>> {
        let (slot, start) = splitter.spots[address].filter(|&(slot, _)| !parts[slot].is_empty())?;
        let start = start.wrapping_add_signed(offset);
        let inside = parts[slot].iter().filter(|part| (start..start + size).contains(&part.start));
        Some(inside.map(|part| Part { start: part.start - start, ..*part }).collect())
    };
    let mut replacements = Replacements::new(function);
    for &block in &graph.order {
        function.rewrite(block, |writer, instruction| match *writer.function.op(instruction) {
            Op::Load(access) if let Some(parts) = covered(access.address, access.offset, access.bytes.into()) => {
                let ty = writer.function.ty(instruction);
                replacements.set(instruction, gather(writer, &parts, access, ty));
            }
            Op::Store(access, value)
                if let Some(parts) = covered(access.address, access.offset, access.bytes.into()) =>
            {
                scatter(writer, &parts, value);
            }
            Op::Zero { to, size } if let Some(parts) = covered(to, 0, size) => {
                for part in parts {
                    let zero = writer.function.constant(0, part.ty);
                    part.store(writer, zero);
                }
            }
            Op::Copy { to, from, size } => match (covered(to, 0, size), covered(from, 0, size)) {
                (None, None) => writer.keep(instruction),
                (targets, sources) => copy(writer, (to, targets), (from, sources)),
            },
            _ => writer.keep(instruction),
        });
    }
    graph.order.iter().for_each(|&block| function.each_use_mut(block, |operand| replacements.update(operand)));
    true
}

/// So many bits, from a start.
fn run_of_bits(start: u32, count: u32) -> u128 {
    u128::MAX.unbounded_shr(128 - count).unbounded_shl(start)
}

impl Splitter {
    fn survey(function: &Function, graph: &Graph) -> Splitter {
        let spot = |op: &Op| if let Op::Slot(slot) = *op { Some((slot, 0)) } else { None };
        let spots = function.values.rows().iter().map(|value| spot(&value.op)).collect();
        let mut splitter =
            Splitter { spots, outlines: filled(function.slots.len(), Outline::default()), copies: Vec::new() };
        for &block in &graph.order {
            function.blocks[block].body.iter().for_each(|&instruction| splitter.note(function, instruction));
            function.blocks[block].end.each_operand(|operand| splitter.fix(operand));
        }
        splitter
    }

    fn fix(&mut self, address: ValueId) {
        self.spots[address].into_iter().for_each(|(slot, _)| self.outlines[slot].is_fixed = true);
    }

    fn note(&mut self, function: &Function, instruction: ValueId) {
        let mut touch = |address: ValueId, offset: i32, size: u32, ty: Type| {
            let (slot, start) = self.spots[address]?;
            let (outline, whole) = (&mut self.outlines[slot], function.slots[slot].size);
            let start = start.checked_add_signed(offset);
            let start = start.filter(|&start| whole <= LARGEST_SLOT && start.saturating_add(size) <= whole);
            outline.is_fixed |= start.is_none();
            outline.needs_split |= size != whole || ty == Type::Void;
            outline.starts |= run_of_bits(start?, 1) | run_of_bits(start? + size, 1);
            outline.floats |= if ty.is_float() { run_of_bits(start?, size) } else { 0 };
            Some((slot, start?))
        };
        match *function.op(instruction) {
            Op::Load(access) if access.order == Order::Plain => {
                touch(access.address, access.offset, access.bytes.into(), function.ty(instruction));
            }
            Op::Store(access, value) if access.order == Order::Plain => {
                touch(access.address, access.offset, access.bytes.into(), function.ty(value));
                self.fix(value);
            }
            Op::Zero { to, size } => _ = touch(to, 0, size, Type::Void),
            Op::Copy { to, from, size } => {
                if let (Some(to), Some(from)) = (touch(to, 0, size, Type::Void), touch(from, 0, size, Type::Void)) {
                    self.copies.push((to, from, size));
                }
            }
            Op::Binary(Binary::Add, address, offset)
                if let (Some((slot, start)), Some(offset @ 0..=128)) =
                    (self.spots[address], function.as_constant(offset)) =>
            {
                self.spots[instruction] = Some((slot, start.saturating_add(offset as u32)));
            }
            ref op => op.each_operand(|operand| self.fix(operand)),
        }
    }

    /// Gives both ends of a copy the same parts, so that it needs no shifts.
    fn share_outlines(&mut self) {
        let forwards = self.copies.iter().map(|&(to, from, size)| (to, from, size));
        let backwards = self.copies.iter().rev().map(|&(to, from, size)| (from, to, size));
        let sweep = backwards.chain(forwards);
        for ((to, start), (from, offset), size) in sweep.clone().chain(sweep) {
            let moved = |mask: u128| (mask & run_of_bits(offset, size)).unbounded_shr(offset).unbounded_shl(start);
            let Outline { starts, floats, .. } = self.outlines[from];
            self.outlines[to].starts |= moved(starts);
            self.outlines[to].floats |= moved(floats);
        }
    }
}

impl Outline {
    /// Makes their slots. There are none if the slot stays as it is.
    fn parts(&self, function: &mut Function, slot: SlotId) -> Vec<Part> {
        let (mut parts, mut start, size) = (Vec::new(), 0, function.slots[slot].size);
        while start < size && self.needs_split && !self.is_fixed {
            let room = (self.starts.unbounded_shr(start + 1).trailing_zeros() + 1).min(size - start);
            let bytes = 1 << room.ilog2().min(start.trailing_zeros().max(2)).min(3);
            let ty = match bytes {
                4 if self.floats >> start & 1 == 1 => Type::F32,
                8 if self.floats >> start & 1 == 1 => Type::F64,
                _ => Type::holding(bytes),
            };
            parts.push((start, bytes, ty));
            start += u32::from(bytes);
        }
        if parts.len() > MOST_PARTS {
            return Vec::new();
        }
        let house = |(start, bytes, ty): (u32, u8, Type)| Part {
            start,
            bytes,
            ty,
            address: function.add_slot(bytes.into(), bytes.into()),
        };
        parts.into_iter().map(house).collect()
    }
}

impl Part {
    fn access(self) -> Access {
        Access::plain(self.address, 0, self.bytes)
    }

    fn store(self, writer: &mut Writer, value: ValueId) {
        writer.emit(Op::Store(self.access(), value), Type::Void);
    }
}

/// Loads one value from its parts.
fn gather(writer: &mut Writer, parts: &[Part], access: Access, ty: Type) -> ValueId {
    if let [only] = parts {
        return writer.emit(Op::Load(Access { signed: access.signed, ..only.access() }), ty);
    }
    let wide = Type::holding(access.bytes);
    let mut whole = writer.function.constant(0, wide);
    for part in parts {
        let value = writer.emit(Op::Load(part.access()), part.ty);
        let bits = writer.reload(value, part.access(), wide);
        let placed = writer.with_constant(Binary::ShiftLeft, bits, (part.start * 8).into());
        whole = writer.binary(Binary::Or, whole, placed);
    }
    writer.reload(whole, access, ty)
}

fn scatter(writer: &mut Writer, parts: &[Part], mut value: ValueId) {
    if let [only] = parts {
        return only.store(writer, value);
    }
    let ty = writer.function.ty(value);
    if ty.is_float() {
        value = writer.unary(Unary::BitCast, value, Type::holding(ty.bytes()));
    }
    for part in parts {
        let bits = writer.with_constant(Binary::ShiftRight { signed: false }, value, (part.start * 8).into());
        part.store(writer, bits);
    }
}

/// Each end is an address, and its parts if it has any.
fn copy(
    writer: &mut Writer,
    (to, targets): (ValueId, Option<Vec<Part>>),
    (from, sources): (ValueId, Option<Vec<Part>>),
) {
    let Some(sources) = sources else {
        for part in targets.unwrap_or_default() {
            let value = writer.emit(Op::Load(Access::plain(from, part.start as i32, part.bytes)), part.ty);
            part.store(writer, value);
        }
        return;
    };
    let is_alike =
        |targets: &Vec<Part>| targets.iter().map(|part| part.bytes).eq(sources.iter().map(|part| part.bytes));
    // Parts that do not line up meet in memory.
    let size = sources.iter().map(|part| u32::from(part.bytes)).sum();
    let (direct, later) = if targets.as_ref().is_none_or(is_alike) { (targets, None) } else { (None, targets) };
    let to = if later.is_some() { writer.function.add_slot(size, 8) } else { to };
    for (index, part) in sources.iter().enumerate() {
        let value = writer.emit(Op::Load(part.access()), part.ty);
        let in_memory = Access::plain(to, part.start as i32, part.bytes);
        writer.emit(Op::Store(direct.as_ref().map_or(in_memory, |targets| targets[index].access()), value), Type::Void);
    }
    copy(writer, (to, later), (to, None));
}
