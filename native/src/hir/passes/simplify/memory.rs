//! Finds the loads whose values are known, and the stores that change nothing.
//!
//! Invariant: an earlier access stands in for a later one only if no write on any path between them may overlap it.

use super::Simplifier;
use super::facts::low_bits;
use crate::hir::analysis::{Graph, filled};
use crate::hir::passes::alias::writes;
use crate::hir::passes::edit::reloading;
use crate::hir::passes::fold::extend;
use crate::hir::passes::summary::Purity;
use crate::hir::{Access, Binary, BlockId, Call, Function, Op, Order, Type, ValueId};
use smallvec::SmallVec;
use smelt_tast::Table;

/// How many writes and joins one search may pass.
const MOST_STEPS: usize = 100;
/// Every object format can add this much to a symbol.
const LARGEST_OFFSET: i64 = 1 << 22;

/// The last thing that happened to memory.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum State {
    Write(ValueId),
    Join(BlockId),
}

pub struct History {
    pub starts: Table<BlockId, State>,
    ends: Table<BlockId, State>,
    before: Table<ValueId, State>,
}

/// The value that some bytes held in a state.
#[derive(Clone, Copy)]
pub struct Content {
    value: ValueId,
    state: State,
}

impl History {
    pub fn of(function: &Function, graph: &Graph) -> History {
        let first = State::Join(BlockId::ENTRY);
        let (starts, ends) = (filled(function.blocks.len(), first), filled(function.blocks.len(), first));
        let mut history = History { starts, ends, before: filled(function.values.len(), first) };
        for &block in &graph.order {
            let mut arriving = graph.predecessors(block).iter().map(|&from| history.ends[from]);
            let shared = arriving.next().filter(|&first| arriving.all(|state| state == first));
            let mut state = shared.filter(|_| !graph.is_returned_to(block)).unwrap_or(State::Join(block));
            history.starts[block] = state;
            for &write in function.blocks[block].body.iter().filter(|&&value| writes(function.op(value))) {
                history.before[write] = std::mem::replace(&mut state, State::Write(write));
            }
            history.ends[block] = state;
        }
        history
    }
}

impl Simplifier<'_, '_> {
    /// Whether no write since that state, on any path to here, is one that `matters`.
    fn is_unchanged(&self, since: State, matters: impl Fn(&Op) -> bool) -> bool {
        let mut pending = SmallVec::<[State; 8]>::from_slice(&[self.state]);
        let mut joins = SmallVec::<[BlockId; 8]>::new();
        for _ in 0..MOST_STEPS {
            match pending.pop() {
                None => return true,
                Some(state) if state == since => {}
                Some(State::Write(write)) if matters(self.function.op(write)) => return false,
                Some(State::Write(write)) => pending.push(self.history.before[write]),
                Some(State::Join(block)) if joins.contains(&block) => {}
                Some(State::Join(block)) if self.graph.predecessors(block).len() > MOST_STEPS => return false,
                Some(State::Join(block)) => {
                    joins.push(block);
                    pending.extend(self.graph.predecessors(block).iter().map(|&from| self.history.ends[from]));
                }
            }
        }
        false
    }

    fn content(&mut self, access: Access) -> Option<ValueId> {
        let key = (access.address, access.offset, access.bytes);
        let Content { value, state } = self.contents.get(&key, self.block, &self.dominators)?;
        let place = self.aliases.place(self.function, access);
        self.is_unchanged(state, |op| self.aliases.may_change(self.function, self.context, op, &place)).then_some(value)
    }

    fn remember(&mut self, access: Access, value: ValueId) {
        let key = (access.address, access.offset, access.bytes);
        self.contents.insert(key, self.block, Content { value, state: self.state });
    }

    pub(super) fn load(&mut self, instruction: ValueId, access: Access, ty: Type) -> ValueId {
        let access = self.with_plain_address(access);
        if access.order != Order::Plain {
            return self.place(Some(instruction), Op::Load(access), ty);
        }
        if let Some(constant) = self.read_only(access, ty) {
            return self.make(constant, ty);
        }
        if let Some(held) = self.content(access) {
            let steps = reloading(self.function.ty(held), access, ty).into_iter().flatten();
            return steps.fold(held, |value, (operation, ty)| self.make(Op::Unary(operation, value), ty));
        }
        self.remember(access, instruction);
        self.place(Some(instruction), Op::Load(access), ty)
    }

    pub(super) fn store(&mut self, instruction: ValueId, access: Access, value: ValueId) {
        let access = self.with_plain_address(access);
        let kept = self.for_bits(value, low_bits(u32::from(access.bytes) * 8));
        self.function.values[instruction].op = Op::Store(access, kept);
        if access.order != Order::Plain || self.content(access) != Some(value) {
            self.body.push(instruction);
        }
        self.state = State::Write(instruction);
        if access.order == Order::Plain {
            self.remember(access, value);
        }
    }

    /// A call that writes nothing answers as it did before, unless what it reads may have changed.
    pub(super) fn call(&mut self, instruction: ValueId) {
        let Op::Call(call) = self.function.op(instruction) else { return };
        let purity = self.context.purity(self.function, call);
        if purity == Purity::Writes {
            return self.body.push(instruction);
        }
        let key = Call { results: Vec::new(), ..Call::clone(call) };
        let matters =
            |op: &Op| !matches!(op, Op::Call(call) if self.context.purity(self.function, call) != Purity::Writes);
        let earlier = self.calls.get(&key, self.block, &self.dominators);
        let earlier = earlier.filter(|earlier| purity == Purity::Pure || self.is_unchanged(earlier.state, matters));
        if let Some(Op::Call(earlier)) = earlier.map(|earlier| self.function.op(earlier.value)) {
            call.results.iter().zip(&earlier.results).for_each(|(&result, &known)| self.leaders[result] = known);
        } else {
            self.calls.insert(key, self.block, Content { value: instruction, state: self.state });
            self.body.push(instruction);
        }
    }

    /// Moves the constant part of the address into the offset.
    fn with_plain_address(&mut self, access: Access) -> Access {
        let (address, offset) = self.without_constant(access.address, 3);
        match offset.saturating_add(access.offset.into()) {
            offset if offset.unsigned_abs() < LARGEST_OFFSET as u64 => {
                Access { address, offset: offset as i32, ..access }
            }
            _ => access,
        }
    }

    /// Splits an address into a value and a constant. An index stays whole, since its check needs it so.
    fn without_constant(&mut self, address: ValueId, depth: u32) -> (ValueId, i64) {
        match *self.function.op(address) {
            Op::Symbol(symbol, offset) if offset != 0 => (self.make(Op::Symbol(symbol, 0), Type::I64), offset.into()),
            Op::Binary(Binary::Add, start, added) if depth > 0 => {
                let (start, offset) = self.without_constant(start, depth - 1);
                match self.function.as_constant(added) {
                    Some(added) => (start, offset.wrapping_add(added)),
                    None if offset == 0 => (address, 0),
                    None => (self.make(Op::Binary(Binary::Add, start, added), Type::I64), offset),
                }
            }
            _ => (address, 0),
        }
    }

    /// A constant for so many bytes past a symbol, if that is inside what the module defines.
    pub(super) fn inside_symbol(&self, address: ValueId, added: i64) -> Option<Op> {
        let &Op::Symbol(symbol, offset) = self.function.op(address) else { return None };
        let (offset, size) = (added.checked_add(offset.into())?, self.context.data(symbol)?.size as i64);
        (0..=size.min(LARGEST_OFFSET)).contains(&offset).then_some(Op::Symbol(symbol, offset as i32))
    }

    fn read_only(&self, access: Access, ty: Type) -> Option<Op> {
        let &Op::Symbol(symbol, 0) = self.function.op(access.address) else { return None };
        let data = self.context.data(symbol).filter(|data| data.read_only)?;
        let start = u64::try_from(access.offset).ok()?;
        let end = Some(start + u64::from(access.bytes)).filter(|&end| end <= data.size)?;
        let next_pointer = data.pointers.partition_point(|pointer| pointer.offset + 8 <= start);
        if let Some(pointer) = data.pointers.get(next_pointer).filter(|pointer| pointer.offset < end) {
            let is_whole = (pointer.offset, access.bytes, ty) == (start, 8, Type::I64);
            let is_near = (0..LARGEST_OFFSET).contains(&pointer.addend);
            return (is_whole && is_near).then_some(Op::Symbol(pointer.symbol, pointer.addend as i32));
        }
        let bytes = (start..end).rev().map(|index| data.bytes.get(index as usize).copied().unwrap_or(0));
        let bits = bytes.fold(0, |bits, byte| bits << 8 | i64::from(byte));
        Some(Op::Constant(ty.wrap(extend(bits, access.bytes * 8, access.signed))))
    }
}
