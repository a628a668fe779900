//! Drives instruction selection, from the last instruction to the first.
//!
//! Invariant: every use of a value is selected before the value is. So one that nothing has asked a register for has
//! been folded into all its users, and is skipped unless it has an effect. Constants are made anew for each use,
//! unless they are costly and the use is in a loop.

use super::extension::{already_extended, clean_parameters};
use super::layout::{Layout, Planned};
use super::switch::lower_switches;
use super::uses::Uses;
use super::{Block, BlockId, Call, Callee, End, Fixed, Function, InstructionSet, JumpTable, Op, Place, Register};
use crate::Options;
use crate::hir::analysis::filled;
use crate::hir::{self, Access, Condition, Location, Order, SlotId, Type, Unary, ValueId};
use crate::module::Module;
use rustc_hash::FxHashMap;
use smelt_tast::{Span, Table};

/// Each constant that is kept for the whole of a loop takes a register.
const MOST_HOISTED: usize = 6;

pub fn select<P: InstructionSet>(module: &Module, function: &hir::Function, options: &Options) -> Function<P> {
    let function = &*lower_switches(function);
    let layout = Layout::of(function, options.optimize);
    let mut selector = Selector {
        module,
        function,
        options,
        layout: &layout,
        clean: if options.optimize { clean_parameters(function, &layout.graph) } else { Table::default() },
        hoisted: FxHashMap::default(),
        preheader: None,
        position: 0,
        uses: Uses::of(function, &layout.graph),
        assigned: filled(function.values.len(), None),
        registers: 0,
        slots: filled(function.slots.len(), None),
        outgoing: None,
        realignment: None,
        body: Vec::with_capacity(32),
        block: hir::BlockId::ENTRY,
        epoch: 0,
        span: Span::NONE,
        fused: None,
    };
    let mut blocks: Vec<_> = layout.blocks.ids().rev().map(|id| selector.block(id)).collect();
    blocks.reverse();
    let Selector { registers, slots, outgoing, realignment, .. } = selector;
    let (symbol, span, variables) = (function.symbol, function.span, function.variables.clone());
    Function { symbol, span, blocks: blocks.into_iter().collect(), registers, slots, variables, outgoing, realignment }
}

pub struct Selector<'a, P: InstructionSet> {
    pub module: &'a Module,
    pub function: &'a hir::Function,
    pub options: &'a Options,
    uses: Uses,
    layout: &'a Layout,
    clean: Table<ValueId, bool>,
    hoisted: FxHashMap<BlockId, Hoisted<P>>,
    assigned: Table<ValueId, Option<Register>>,
    registers: u32,
    slots: Table<SlotId, Option<hir::Slot>>,
    outgoing: Option<u32>,
    realignment: Option<u32>,
    /// Backwards, but for the operations of the instruction that is being selected.
    body: Vec<(Op<P>, Span)>,
    block: hir::BlockId,
    preheader: Option<BlockId>,
    epoch: u32,
    position: u32,
    span: Span,
    fused: Option<ValueId>,
}

/// The constants that a loop's preheader makes.
struct Hoisted<P: InstructionSet> {
    constants: Vec<(hir::Op, Type, Register)>,
    body: Vec<(Op<P>, Span)>,
}

/// What a processor's selection may ask.
impl<'a, P: InstructionSet> Selector<'a, P> {
    /// Any pure operation may be repeated by its user. A load may be only through `load`.
    pub fn op(&self, value: ValueId) -> &'a hir::Op {
        &self.function.values[value].op
    }

    pub fn ty(&self, value: ValueId) -> Type {
        self.function.values[value].ty
    }

    pub fn constant(&self, value: ValueId) -> Option<i64> {
        self.function.as_constant(value)
    }

    pub fn use_count(&self, value: ValueId) -> u32 {
        self.uses.values[value].count
    }

    /// Whether it is defined in the block that is being selected.
    pub fn is_local(&self, value: ValueId) -> bool {
        self.uses.values[value].block == self.block
    }

    /// Whether it is computed as often as the block that is being selected runs, so that repeating it is no loss.
    pub fn is_as_frequent(&self, value: ValueId) -> bool {
        let depth = |block| self.layout.blocks[self.layout.ids[block]].depth;
        depth(self.uses.values[value].block) >= depth(self.block)
    }

    /// Whether it seems to have no use after this one. Ask before asking for its register.
    pub fn dies_here(&self, value: ValueId) -> bool {
        self.op(value).is_constant() || self.assigned[value].is_none() && self.is_as_frequent(value)
    }

    /// Whether a result that must overwrite an operand had better take this one than the other.
    pub fn overwrites_better(&self, result: ValueId, this: ValueId, other: ValueId) -> bool {
        match self.uses.values[result].passed_to {
            Some(parameter) if parameter == this || parameter == other => parameter == this,
            _ => self.dies_here(this) && !self.dies_here(other),
        }
    }

    /// What a loop has already made of its variable for the next turn, and by adding what. Using that lets the old die.
    pub fn stepped(&self, value: ValueId) -> Option<(ValueId, i64)> {
        let steps = &self.uses.steps;
        let earlier = &steps[..steps.partition_point(|&(of, position, _)| (of, position) < (value, self.position))];
        let &(_, _, next) = earlier.last().filter(|&&(of, ..)| of == value)?;
        let (usage, &hir::Op::Binary(_, _, by)) = (self.uses.values[next], self.op(next)) else { return None };
        let is_ready = !usage.fused && self.layout.dominators.as_ref()?.dominates(usage.block, self.block);
        is_ready.then_some((next, self.constant(by)?))
    }

    /// Makes a constant, or if this is in a loop, has it made once beforehand.
    pub fn hoist(&mut self, op: &hir::Op, ty: Type, make: impl FnOnce(&mut Self) -> Register) -> Register {
        let Some(preheader) = self.preheader else { return make(self) };
        let known = self.hoisted.get(&preheader).map_or(&[][..], |hoisted| &hoisted.constants);
        if let Some(&(.., register)) = known.iter().find(|known| (&known.0, known.1) == (op, ty)) {
            return register;
        }
        if known.len() == MOST_HOISTED {
            return make(self);
        }
        let start = self.body.len();
        self.preheader = None;
        let register = make(self);
        self.preheader = Some(preheader);
        let hoisted = self.hoisted.entry(preheader).or_insert(Hoisted { constants: Vec::new(), body: Vec::new() });
        hoisted.body.extend(self.body.drain(start..).map(|(op, _)| (op, Span::NONE)));
        hoisted.constants.push((op.clone(), ty, register));
        register
    }

    /// The operation, if repeating it here saves doing it anywhere else.
    pub fn sole(&self, value: ValueId) -> Option<&'a hir::Op> {
        let usage = self.uses.values[value];
        (usage.count == 1 && usage.block == self.block && !usage.fused).then(|| self.op(value))
    }

    /// What the value loads, if it has one use and nothing can have changed the memory since.
    pub fn load(&self, value: ValueId) -> Option<Access> {
        let (&hir::Op::Load(access), usage) = (self.op(value), self.uses.values[value]) else { return None };
        (access.order == Order::Plain && usage.count == 1 && usage.epoch == self.epoch).then_some(access)
    }

    /// The comparison that a branch or a select should repeat. `InstructionSet::test` must fold it.
    pub fn comparison(&self, value: ValueId) -> Option<(Condition, ValueId, ValueId)> {
        match *self.op(value) {
            hir::Op::Compare(condition, left, right) => Some((condition, left, right)),
            _ => None,
        }
    }

    /// Whether the overflow check that is being selected must also compute the wrapped result.
    pub fn wants_checked_result(&self) -> bool {
        self.fused.is_some()
    }

    /// The register that an overflow check must define as the wrapped result. Often the program wants that too.
    pub fn checked_result(&mut self) -> Register {
        match self.fused.take() {
            Some(value) => self.result(value),
            None => self.temporary(Type::I64),
        }
    }

    /// A register that holds the value. Making a constant may change the flags, so ask before setting them.
    pub fn register(&mut self, mut value: ValueId) -> Register {
        loop {
            value = match *self.op(value) {
                hir::Op::Constant(bits) if bits == 0 || !self.ty(value).is_float() && i32::try_from(bits).is_ok() => {
                    return P::materialize(self, value);
                }
                hir::Op::Slot(_) => return P::materialize(self, value),
                ref op @ (hir::Op::Constant(_) | hir::Op::Symbol(..)) => {
                    return self.hoist(op, self.ty(value), |selector| P::materialize(selector, value));
                }
                hir::Op::Unary(Unary::Truncate, wide) => wide,
                _ => match already_extended(self.function, &self.clean, value) {
                    Some(other) => other,
                    None => return self.result(value),
                },
            }
        }
    }

    /// The register to define as the value.
    pub fn result(&mut self, value: ValueId) -> Register {
        self.assigned[value].unwrap_or_else(|| {
            let register = self.temporary(self.ty(value));
            *self.assigned[value].insert(register)
        })
    }

    pub fn temporary(&mut self, ty: Type) -> Register {
        self.registers += 1;
        Register::new_virtual(self.registers - 1, ty.is_float())
    }

    /// Gives the slot room in the frame.
    pub fn slot(&mut self, slot: SlotId) -> Place {
        self.slots[slot] = Some(self.function.slots[slot]);
        Place::Slot(slot)
    }

    /// Gives the function the frame that a call needs, with so much room for arguments.
    pub fn note_call(&mut self, stack_size: u32) {
        self.outgoing = self.outgoing.max(Some(stack_size));
    }

    pub fn emit(&mut self, op: P::Op) {
        self.body.push((Op::Machine(op), self.span));
    }
}

impl<P: InstructionSet> Selector<'_, P> {
    fn block(&mut self, id: BlockId) -> Block<P> {
        let Planned { source, edge, cold, depth, preheader } = self.layout.blocks[id];
        let block = &self.function.blocks[source];
        (self.block, self.preheader) = (source, preheader);
        self.hoisted.remove(&id).into_iter().for_each(|hoisted| self.body.extend(hoisted.body));
        if let Some(edge) = edge {
            self.span = Span::NONE;
            let end = self.jump(&block.end.edges()[edge as usize]);
            let body = self.body.drain(..).collect();
            return Block { parameters: Vec::new(), body, end, end_span: Span::NONE, cold, depth };
        }
        let ending = self.uses.ends[source];
        (self.span, self.epoch, self.position, self.fused) =
            (block.end_span, ending.epoch, ending.position, ending.fused);
        let end = self.end(&block.end);
        assert!(self.fused.is_none(), "an overflow check computes its result");
        self.body.reverse();
        for &value in block.body.iter().rev() {
            let (usage, hir::Value { op, span, .. }) = (self.uses.values[value], &self.function.values[value]);
            if !usage.fused && (self.assigned[value].is_some() || op.has_effect()) {
                (self.span, self.epoch, self.position) = (*span, usage.epoch, usage.position);
                let start = self.body.len();
                match op {
                    hir::Op::Call(call) => self.call(call),
                    _ => P::select(self, value),
                }
                self.body[start..].reverse();
            }
        }
        let parameters = match source {
            hir::BlockId::ENTRY => self.receive(&block.parameters),
            _ => block.parameters.iter().map(|&parameter| self.result(parameter)).collect(),
        };
        Block { parameters, body: self.body.drain(..).rev().collect(), end, end_span: block.end_span, cold, depth }
    }

    fn end(&mut self, end: &hir::End) -> End<P> {
        let source = self.block;
        match end {
            hir::End::Jump(edge) => self.jump(edge),
            hir::End::Branch(value, _) => {
                End::Branch(P::test(self, *value), [0, 1].map(|edge| self.layout.target(source, edge)))
            }
            hir::End::Switch { value, keys, edges } => End::Table(Box::new(JumpTable {
                index: self.register(*value),
                temporaries: [self.temporary(Type::I64), self.temporary(Type::I64)],
                entries: keys.iter().map(|&(_, edge)| edge).collect(),
                targets: (0..edges.len()).map(|edge| self.layout.target(source, edge)).collect(),
            })),
            hir::End::Return(values) => End::Return(self.fixed_uses(values, &self.function.signature.results)),
            hir::End::Unreachable => End::Unreachable,
        }
    }

    fn jump(&mut self, edge: &hir::Edge) -> End<P> {
        End::Jump(self.layout.ids[edge.to], edge.arguments.iter().map(|&argument| self.register(argument)).collect())
    }

    fn receive(&mut self, parameters: &[ValueId]) -> Vec<Register> {
        let (start, locations) = (self.body.len(), &self.function.signature.parameters);
        self.span = Span::NONE;
        self.body.push((Op::Receive(self.fixed_results(parameters, locations)), Span::NONE));
        for (&parameter, &(_, location)) in parameters.iter().zip(locations) {
            if self.assigned[parameter].is_some() && !matches!(location, Location::Register(_)) {
                P::receive_from_stack(self, parameter, location);
            }
        }
        self.body[start..].reverse();
        Vec::new()
    }

    fn call(&mut self, call: &hir::Call) {
        let signature = &*call.signature;
        self.note_call(signature.stack_size);
        self.realignment = self.realignment.max(Some(signature.stack_alignment).filter(|&bytes| bytes > 16));
        for (&argument, &(_, location)) in call.arguments.iter().zip(&signature.parameters) {
            if !matches!(location, Location::Register(_)) {
                P::pass_on_stack(self, argument, location);
            }
        }
        let callee = match *self.op(call.callee) {
            hir::Op::Symbol(symbol, 0) => Callee::Symbol(symbol),
            _ => Callee::Register(self.register(call.callee)),
        };
        let arguments = self.fixed_uses(&call.arguments, &signature.parameters);
        let results = self.fixed_results(&call.results, &signature.results);
        self.body.push((Op::Call(Box::new(Call { callee, arguments, results })), self.span));
    }

    fn fixed_uses<L: FromIterator<Fixed>>(&mut self, values: &[ValueId], locations: &[(Type, Location)]) -> L {
        in_registers(values, locations).map(|(value, at)| (self.register(value), at)).collect()
    }

    /// Only those that something uses.
    fn fixed_results<L: FromIterator<Fixed>>(&self, values: &[ValueId], locations: &[(Type, Location)]) -> L {
        in_registers(values, locations).filter_map(|(value, at)| Some((self.assigned[value]?, at))).collect()
    }
}

fn in_registers(values: &[ValueId], locations: &[(Type, Location)]) -> impl Iterator<Item = (ValueId, Register)> {
    values.iter().zip(locations).filter_map(|(&value, &(ty, location))| match location {
        Location::Register(number) => Some((value, Register::real(number, ty.is_float()))),
        Location::Stack { .. } | Location::Block { .. } => None,
    })
}
