//! A precise collector that marks and sweeps.
//!
//! Invariant: it runs only while every frame is suspended at an instruction, whose site lists the registers in use.

use super::Machine;
use super::address::Gone;
use super::heap::{BLOCK_OVERHEAD, Block, FIRST_COLLECTION, Heap, Role};
use super::shape::{Run, VAST};
use super::stack::Fault;
use super::steps;
use super::word::{self, BlockId, Format, NIL, Word, block_of};
use rustc_hash::FxHashMap;
use smelt_tast::{FunctionId, TypeId, TypeKind, Types};
use std::collections::VecDeque;

/// What a register or a capture is to the collector.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Holds {
    Bits,
    Managed,
    Reference,
    /// A ref to a local, whose address is taken back when its scope ends.
    Variable,
}

impl Holds {
    pub fn of(types: &Types, ty: TypeId) -> Holds {
        match types[ty].kind {
            TypeKind::Class(_) | TypeKind::Function(_) => Holds::Managed,
            TypeKind::Ref(_) | TypeKind::Struct(_) | TypeKind::Array { .. } => Holds::Reference,
            _ => Holds::Bits,
        }
    }

    fn block(self, word: Word) -> Option<BlockId> {
        match self {
            Holds::Bits => None,
            Holds::Managed => word::object(word),
            Holds::Reference | Holds::Variable => Some(block_of(word)),
        }
    }
}

/// What the program has asked of the collector.
#[derive(Default)]
pub struct Watchers {
    pub pins: FxHashMap<BlockId, u32>,
    /// An object, and what to queue when it dies.
    pub watched: Vec<(Word, Word)>,
    pub dead: VecDeque<Word>,
    pub handles: FxHashMap<u64, Word>,
    pub last_handle: u64,
}

/// A vacant block keeps a buffer of up to this size for its next use.
const SPARE_BYTES: usize = 256;

impl Machine {
    /// Collects if so many more bytes call for it, and leaves room for them.
    pub(super) fn make_room(&mut self, size: u64) -> Result<(), Fault> {
        if self.heap.has_room(size) {
            return Ok(());
        }
        if self.heap.used.saturating_add(size) > FIRST_COLLECTION.min(self.limits.memory) {
            self.collect();
        }
        let needed = self.heap.used.saturating_add(size);
        if size >= VAST.into() || needed > self.limits.memory {
            return Err(Fault::OutOfMemory);
        }
        // A sweep visits vacant blocks too, and they cost nothing to fill.
        let allowance = needed.max(FIRST_COLLECTION).max(self.heap.vacant.len() as u64 * BLOCK_OVERHEAD);
        self.heap.threshold = needed + allowance.min(self.limits.memory / 4);
        Ok(())
    }

    pub(super) fn collect(&mut self) {
        self.spend(
            steps::COLLECTION + steps::of_bytes(self.heap.used + self.heap.blocks.len() as u64 * BLOCK_OVERHEAD),
        );
        let mut pending: Vec<BlockId> = self.suspended_handlers.iter().copied().filter_map(word::object).collect();
        for frame in &self.stack.frames {
            let roots = self.code.roots(self.code.site(frame).roots, 0);
            pending.extend(roots.filter_map(|root| root.holds.block(self.stack.register(frame, root.register))));
        }
        self.heap.mark(pending);
        self.heap.sweep();
    }
}

fn managed_offsets(runs: &[Run], start: usize) -> impl Iterator<Item = usize> {
    runs.iter().flat_map(move |run| (0..run.count).map(move |each| start + run.offset + each * run.stride))
}

impl Block {
    fn word(&self, offset: usize) -> Word {
        self.bytes.get(offset..).and_then(|bytes| Format::WORD.read(bytes)).unwrap_or(NIL)
    }
}

impl Heap {
    fn mark(&mut self, mut pending: Vec<BlockId>) {
        let Watchers { pins, watched, dead, handles, .. } = &self.watchers;
        let held = watched.iter().map(|(_, value)| value).chain(dead).chain(handles.values());
        pending.extend(held.copied().filter_map(word::object).chain(pins.keys().copied()));
        pending.extend((0..).zip(&self.blocks).filter(|(_, block)| block.kept).map(|(id, _)| id));

        let mut weak = Vec::new();
        while let Some(id) = pending.pop() {
            let Some(block) = self.blocks.get_mut(id as usize).filter(|block| !block.marked) else { continue };
            block.marked = true;
            let shapes = match block.role {
                Role::Instance => &self.shapes.instances,
                Role::Boxed | Role::Variable | Role::Global => &self.shapes.variables,
                Role::Closure => {
                    let captures = self.captures.get(&FunctionId(block.detail)).into_iter().flatten();
                    pending.extend(captures.enumerate().filter_map(|(at, holds)| holds.block(block.word(at * 8))));
                    continue;
                }
                _ => continue,
            };
            let Some(shape) = shapes.known(block.ty) else { continue };
            let mut visit = |offset| pending.extend(word::object(block.word(offset)));
            managed_offsets(&shape.managed, 0).for_each(&mut visit);
            if let Some(element) = shape.element.as_ref().filter(|element| !element.managed.is_empty()) {
                let starts = (0..block.detail.into()).map(|index| shape.size_with(index) as usize);
                let offsets = starts.flat_map(|start| managed_offsets(&element.managed, start));
                if shape.weak { weak.extend(offsets.map(|offset| (id, offset))) } else { offsets.for_each(visit) }
            }
        }

        for (id, offset) in weak {
            if is_dead(&self.blocks, self.blocks[id as usize].word(offset)) {
                self.store(word::reference(id, 0), offset, Format::WORD, NIL);
            }
        }
        let Watchers { watched, dead, .. } = &mut self.watchers;
        dead.extend(watched.extract_if(.., |(object, _)| is_dead(&self.blocks, *object)).map(|(_, value)| value));
    }

    fn sweep(&mut self) {
        self.vacant.clear();
        self.used = 0;
        // Downwards, so that the lowest blocks are used first.
        for (id, block) in self.blocks.iter_mut().enumerate().rev() {
            if std::mem::take(&mut block.marked) && (block.kept || block.role != Role::Vacant) {
                self.used += block.bytes.len() as u64 + BLOCK_OVERHEAD;
                continue;
            }
            if block.address != 0 {
                let why = if block.role == Role::Variable { Gone::OutOfScope } else { Gone::Collected };
                self.addresses.take_back(std::mem::take(&mut block.address), why);
            }
            if block.bytes.capacity() > SPARE_BYTES {
                block.bytes = Vec::new();
            }
            block.bytes.clear();
            block.role = Role::Vacant;
            self.vacant.push(id as BlockId);
        }
    }
}

fn is_dead(blocks: &[Block], value: Word) -> bool {
    word::object(value).and_then(|id| blocks.get(id as usize)).is_some_and(|block| !block.marked)
}
