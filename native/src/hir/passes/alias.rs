//! Tells which accesses may touch the same memory.
//!
//! Invariant: an address that was made from a slot or a symbol by adding to it stays inside that slot or symbol. If
//! such addresses are only loaded from and stored to, no other address leads there.

use super::Context;
use super::summary::Purity;
use crate::hir::analysis::filled;
use crate::hir::{Access, Binary, BlockId, Function, Op, Order, Region, SlotId, ValueId};
use crate::module::{Scope, SymbolId};
use rustc_hash::FxHashSet;
use smelt_tast::Table;

/// What an address is known to lie in.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Root {
    Slot(SlotId),
    Symbol(SymbolId),
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Base {
    Root(Root),
    Value(ValueId),
}

/// So many bytes, at an offset from a base.
#[derive(Clone, Copy)]
pub struct Place {
    pub root: Option<Root>,
    base: Base,
    offset: i64,
    size: i64,
    region: Region,
}

pub struct Aliases {
    roots: Table<ValueId, Option<Root>>,
    /// Those whose addresses this function hands on.
    pub exposed: FxHashSet<Root>,
}

impl Place {
    pub fn covers(&self, part: &Place) -> bool {
        self.base == part.base && self.offset <= part.offset && part.offset + part.size <= self.offset + self.size
    }

    /// Whether it may be read at any time, since it lies at a known offset inside its root.
    pub fn always_exists(&self, function: &Function, context: &Context) -> bool {
        let size = match self.base {
            Base::Root(Root::Slot(slot)) => function.slots[slot].size.into(),
            Base::Root(Root::Symbol(symbol)) => context.data(symbol).map_or(0, |data| data.size as i64),
            Base::Value(_) => 0,
        };
        self.offset >= 0 && self.offset + self.size <= size
    }

    /// The array that it is in an element of, and the size of one.
    fn array(&self, function: &Function) -> Option<(ValueId, i64)> {
        let Base::Value(address) = self.base else { return None };
        let &Op::Binary(Binary::Add, array, index) = function.op(address) else { return None };
        match *function.op(index) {
            Op::Binary(Binary::ShiftLeft, _, count) if let Some(count @ 0..30) = function.as_constant(count) => {
                Some((array, 1 << count))
            }
            Op::Binary(Binary::Multiply, _, size) if let Some(size @ 1..0x4000_0000) = function.as_constant(size) => {
                Some((array, size))
            }
            _ => None,
        }
    }
}

impl Aliases {
    /// The blocks are all that can be reached, each after its dominators.
    pub fn of(function: &Function, blocks: &[BlockId]) -> Aliases {
        let mut aliases = Aliases { roots: filled(function.values.len(), None), exposed: FxHashSet::default() };
        function
            .values
            .iter()
            .filter(|(_, value)| value.op.is_constant())
            .for_each(|(id, value)| aliases.note(id, &value.op));
        for block in blocks.iter().map(|&block| &function.blocks[block]) {
            for &instruction in &block.body {
                let op = function.op(instruction);
                aliases.note(instruction, op);
                match *op {
                    Op::Load(_) | Op::Copy { .. } | Op::Zero { .. } => {}
                    Op::Store(_, value) => aliases.expose(value),
                    Op::Call(ref call) => call.arguments.iter().for_each(|&argument| aliases.expose(argument)),
                    _ if aliases.roots[instruction].is_some() => {}
                    _ => op.each_operand(|operand| aliases.expose(operand)),
                }
            }
            block.end.each_operand(|operand| aliases.expose(operand));
        }
        aliases
    }

    fn expose(&mut self, address: ValueId) {
        self.exposed.extend(self.roots[address]);
    }

    /// Learns of a value that has changed, or that is the next new one.
    pub fn note(&mut self, value: ValueId, op: &Op) {
        let root = match *op {
            Op::Slot(slot) => Some(Root::Slot(slot)),
            Op::Symbol(symbol, _) => Some(Root::Symbol(symbol)),
            Op::Binary(Binary::Add, left, right) => self.roots[left].xor(self.roots[right]),
            Op::Binary(Binary::Subtract, left, right) if self.roots[right].is_none() => self.roots[left],
            _ => None,
        };
        if value == self.roots.next_id() {
            self.roots.push(None);
        }
        self.roots[value] = root;
    }

    pub fn place(&self, function: &Function, access: Access) -> Place {
        let whole = self.run(function, access.address, access.bytes.into());
        Place { offset: whole.offset + i64::from(access.offset), region: access.region, ..whole }
    }

    pub fn run(&self, function: &Function, address: ValueId, size: u32) -> Place {
        let (address, added) = match *function.op(address) {
            Op::Binary(Binary::Add, base, added) if let Some(added @ 0..0x4000_0000) = function.as_constant(added) => {
                (base, added)
            }
            _ => (address, 0),
        };
        let (base, offset) = match *function.op(address) {
            Op::Slot(slot) => (Base::Root(Root::Slot(slot)), 0),
            Op::Symbol(symbol, offset) => (Base::Root(Root::Symbol(symbol)), offset.into()),
            _ => (Base::Value(address), 0),
        };
        Place { root: self.roots[address], base, offset: offset + added, size: size.into(), region: Region::ANY }
    }

    /// Whether no call and no unknown address can reach it.
    pub fn is_private(&self, place: &Place) -> bool {
        matches!(place.root, Some(root @ Root::Slot(_)) if !self.exposed.contains(&root))
    }

    pub fn may_overlap(&self, function: &Function, context: &Context, a: &Place, b: &Place) -> bool {
        if a.base == b.base {
            return a.offset < b.offset + b.size && b.offset < a.offset + a.size;
        }
        if a.region != b.region && a.region != Region::ANY && b.region != Region::ANY {
            return false;
        }
        if let Some((array, stride)) = a.array(function)
            && b.array(function) == Some((array, stride))
        {
            let gap = (b.offset - a.offset).rem_euclid(stride);
            return gap < a.size || gap + b.size > stride;
        }
        // Others may have given one thing two names.
        let is_import = |symbol| context.module.symbols[symbol].scope == Scope::Import;
        match (a.root, b.root) {
            (Some(Root::Symbol(a)), Some(Root::Symbol(b))) => a == b || (is_import(a) && is_import(b)),
            (Some(a), Some(b)) => a == b,
            (Some(root), None) | (None, Some(root)) => {
                self.exposed.contains(&root) || matches!(root, Root::Symbol(symbol) if context.is_exposed(symbol))
            }
            (None, None) => true,
        }
    }

    /// Whether an operation that `writes` may change the place.
    pub fn may_change(&self, function: &Function, context: &Context, op: &Op, place: &Place) -> bool {
        let written = match *op {
            Op::Store(access, _) if access.order != Order::Atomic => self.place(function, access),
            Op::Copy { to, size, .. } | Op::Zero { to, size } => self.run(function, to, size),
            Op::Call(ref call) if context.purity(function, call) != Purity::Writes => return false,
            Op::CompareAndSwap(..) | Op::Store(..) => return true,
            _ => return !self.is_private(place),
        };
        self.may_overlap(function, context, &written, place)
    }
}

/// Whether memory may be different afterwards. An atomic load may show what other threads have written.
pub fn writes(op: &Op) -> bool {
    op.has_effect() && !matches!(op, Op::Load(Access { order: Order::Volatile, .. }))
}
