//! One walk down the dominator tree that folds constants, applies identities, numbers values, removes redundant loads
//! and decides the branches whose outcome is known, bounds checks among them.
//!
//! Invariant: the operands of an instruction that has been visited are leaders, and two leaders that are available in
//! one block differ in their operation.

mod algebra;
mod conditions;
mod facts;
mod induction;
mod knowledge;
mod memory;

use super::Context;
use super::alias::{Aliases, writes};
use super::fold::{fold, taken_edge};
use crate::hir::analysis::{Dominators, Graph, filled};
use crate::hir::{BlockId, Call, End, Function, Op, Type, ValueId};
use facts::Facts;
use knowledge::Knowledge;
use memory::{Content, History, State};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use smelt_tast::{Span, Table};
use std::hash::Hash;

/// A map whose entries hold only in the blocks that theirs dominates. Blocks must come in a preorder of the tree.
struct Scoped<K, V>(FxHashMap<K, SmallVec<[(BlockId, V); 1]>>);

impl<K: Hash + Eq, V: Copy> Scoped<K, V> {
    fn with_capacity(capacity: usize) -> Self {
        Scoped(FxHashMap::with_capacity_and_hasher(capacity, Default::default()))
    }

    fn get(&mut self, key: &K, block: BlockId, dominators: &Dominators) -> Option<V> {
        let entries = self.0.get_mut(key)?;
        while !dominators.dominates(entries.last()?.0, block) {
            entries.pop();
        }
        entries.last().map(|&(_, value)| value)
    }

    fn insert(&mut self, key: K, block: BlockId, value: V) {
        self.0.entry(key).or_default().push((block, value));
    }
}

/// What the edges that have been visited bring to a block.
#[derive(Clone)]
struct Arrival {
    /// For each parameter, its value if they agree on one, and its facts.
    arguments: Vec<(Option<ValueId>, Facts)>,
    /// Nothing, if there are several.
    shown: Shown,
}

#[derive(Clone, Copy)]
enum Shown {
    Nothing,
    Truth(ValueId, bool),
    Range(ValueId, i64, i64),
}

struct Simplifier<'a, 'c> {
    function: &'a mut Function,
    context: &'a Context<'c>,
    graph: Graph,
    dominators: Dominators,
    aliases: Aliases,
    history: History,
    known: Knowledge,
    /// The value that stands for each.
    leaders: Table<ValueId, ValueId>,
    numbers: Scoped<(Op, Type), ValueId>,
    /// By address, offset and size.
    contents: Scoped<(ValueId, i32, u8), Content>,
    calls: Scoped<Call, Content>,
    arrivals: Table<BlockId, Option<Arrival>>,
    block: BlockId,
    body: Vec<ValueId>,
    span: Span,
    state: State,
}

pub fn run(function: &mut Function, context: &Context) -> bool {
    let graph = Graph::of(function);
    let mut simplifier = Simplifier {
        context,
        dominators: Dominators::of(&graph),
        aliases: Aliases::of(function, &graph.order),
        history: History::of(function, &graph),
        known: Knowledge::of(function),
        leaders: function.values.ids().collect(),
        numbers: Scoped::with_capacity(function.values.len()),
        contents: Scoped::with_capacity(0),
        calls: Scoped::with_capacity(0),
        arrivals: filled(function.blocks.len(), None),
        block: BlockId::ENTRY,
        body: Vec::new(),
        span: Span::NONE,
        state: State::Join(BlockId::ENTRY),
        graph,
        function,
    };
    simplifier.run();
    true
}

impl Simplifier<'_, '_> {
    fn run(&mut self) {
        for id in self.function.values.ids() {
            if self.function.op(id).is_constant() {
                self.leaders[id] = self.number(Some(id), self.function.op(id).clone(), self.function.ty(id));
                self.known.facts[id] = self.facts(self.leaders[id]);
            }
        }
        self.arrivals[BlockId::ENTRY] = Some(Arrival { arguments: Vec::new(), shown: Shown::Nothing });
        let mut is_live = filled(self.function.blocks.len(), false);
        is_live[BlockId::ENTRY] = true;
        for block in std::mem::take(&mut self.dominators.order) {
            if is_live[self.dominators.parent(block)] && self.enter(block) {
                is_live[block] = true;
                let body = std::mem::take(&mut self.function.blocks[block].body);
                body.iter().for_each(|&instruction| self.visit(instruction));
                self.leave(block);
                self.function.blocks[block].body = std::mem::replace(&mut self.body, body);
                self.body.clear();
            }
        }
    }

    /// Answers whether anything leads to the block.
    fn enter(&mut self, block: BlockId) -> bool {
        (self.block, self.state) = (block, self.history.starts[block]);
        self.known.enter(self.dominators.depth(block));
        let is_side_entry = |&from: &BlockId| {
            self.graph.position(from) > self.graph.position(block) && !self.dominators.dominates(block, from)
        };
        if self.graph.predecessors(block).iter().any(is_side_entry) {
            return true;
        }
        let Some(Arrival { arguments, shown }) = self.arrivals[block].take() else { return false };
        match shown {
            Shown::Nothing => {}
            Shown::Truth(condition, holds) => self.known.assume(self.function, condition, holds),
            Shown::Range(value, min, max) => self.known.refine(self.function, value, Facts::between(min, max)),
        }
        if self.graph.is_returned_to(block) {
            self.bound_variables(block, &arguments);
            return true;
        }
        for (&parameter, (value, facts)) in self.function.blocks[block].parameters.iter().zip(arguments) {
            (self.leaders[parameter], self.known.facts[parameter]) = (value.unwrap_or(parameter), facts);
        }
        true
    }

    fn visit(&mut self, instruction: ValueId) {
        let value = &mut self.function.values[instruction];
        let (mut op, ty) = (std::mem::replace(&mut value.op, Op::Supplied), value.ty);
        let is_write = writes(&op);
        self.span = value.span;
        op.each_operand_mut(|operand| *operand = self.operand(*operand));
        self.leaders[instruction] = match op {
            Op::Load(access) => self.load(instruction, access, ty),
            Op::Store(access, value) => return self.store(instruction, access, value),
            Op::Call(_) => {
                self.function.values[instruction].op = op;
                self.call(instruction);
                instruction
            }
            _ if is_write => self.place(Some(instruction), op, ty),
            _ => self.number(Some(instruction), op, ty),
        };
        if is_write {
            self.state = State::Write(instruction);
        }
    }

    /// The leader, or a constant if the value is known here.
    fn operand(&mut self, value: ValueId) -> ValueId {
        let leader = self.leaders[value];
        match self.facts(leader).constant() {
            Some(bits) if !self.function.op(leader).is_constant() => self.constant(bits, self.function.ty(leader)),
            _ => leader,
        }
    }

    fn leave(&mut self, block: BlockId) {
        let mut end = std::mem::replace(&mut self.function.blocks[block].end, End::Unreachable);
        end.each_operand_mut(|operand| {
            // A known truth helps to thread jumps. Any other value is better left in its register.
            let is_truth = self.function.ty(*operand) == Type::I32 && self.facts(self.leaders[*operand]).is_boolean();
            *operand = if is_truth { self.operand(*operand) } else { self.leaders[*operand] };
        });
        let taken = match &mut end {
            End::Branch(condition, edges) => {
                let is_opposite;
                (*condition, is_opposite) = self.plain_condition(*condition);
                edges.rotate_left(is_opposite.into());
                self.truth(*condition).map(|truth| usize::from(!truth))
            }
            end @ End::Switch { .. } => taken_edge(end, |value| self.facts(value).constant()),
            _ => None,
        };
        if let Some(index) = taken {
            end = End::Jump(end.edges()[index].clone());
        }
        for (edge, shown) in end.edges().iter().zip(shown_by(&end)) {
            let arguments = edge.arguments.iter().map(|&argument| (Some(argument), self.known.facts[argument]));
            let Some(arrival) = &mut self.arrivals[edge.to] else {
                self.arrivals[edge.to] = Some(Arrival { arguments: arguments.collect(), shown });
                continue;
            };
            arrival.shown = Shown::Nothing;
            for (known, (value, facts)) in arrival.arguments.iter_mut().zip(arguments) {
                *known = (known.0.filter(|_| known.0 == value), known.1.or(facts));
            }
        }
        self.function.blocks[block].end = end;
    }

    fn facts(&self, value: ValueId) -> Facts {
        self.known.facts[value]
    }

    fn constant(&mut self, bits: i64, ty: Type) -> ValueId {
        self.make(Op::Constant(ty.wrap(bits)), ty)
    }

    /// A value for a pure operation on leaders.
    fn make(&mut self, op: Op, ty: Type) -> ValueId {
        self.number(None, op, ty)
    }

    /// `own` is the value to use if the operation is neither known nor simplified.
    fn number(&mut self, own: Option<ValueId>, op: Op, ty: Type) -> ValueId {
        let key = match op {
            Op::Binary(operation, left, right) if algebra::commutes(operation) && !ty.is_float() => {
                (Op::Binary(operation, left.min(right), left.max(right)), ty)
            }
            _ => (op.clone(), ty),
        };
        let earlier = self.numbers.get(&key, self.block, &self.dominators);
        if op.is_constant() {
            return earlier.unwrap_or_else(|| {
                let constant = self.place(own, op, ty);
                self.numbers.insert(key, BlockId::ENTRY, constant);
                constant
            });
        }
        let facts = self.facts_of(&op, ty);
        let folded = || fold(self.function, &op, ty, |value| self.function.as_constant(value));
        if let Some(bits) = facts.constant().or_else(folded) {
            return self.constant(bits, ty);
        }
        if let Some(earlier) = earlier {
            self.known.refine(self.function, earlier, facts);
            return earlier;
        }
        let simpler = match op {
            Op::Unary(operation, operand) => self.simplify_unary(operation, operand, ty),
            Op::Binary(operation, left, right) => self.simplify_binary(operation, left, right, ty),
            Op::Compare(condition, left, right) => self.simplify_comparison(condition, left, right),
            Op::Select(condition, then, otherwise) => self.simplify_select(condition, then, otherwise, ty),
            _ => None,
        };
        simpler.unwrap_or_else(|| {
            let value = self.define(own, op, ty, facts);
            self.numbers.insert(key, self.block, value);
            value
        })
    }

    fn facts_of(&self, op: &Op, ty: Type) -> Facts {
        match *op {
            Op::Symbol(symbol, offset) => {
                Facts::address(self.context.data(symbol).map_or(1, |data| data.alignment.max(1)), offset)
            }
            _ => Facts::of(self.function, op, ty, |operand| self.facts(operand)),
        }
    }

    /// Adds an operation to the block as it is.
    fn place(&mut self, own: Option<ValueId>, op: Op, ty: Type) -> ValueId {
        let facts = self.facts_of(&op, ty);
        self.define(own, op, ty, facts)
    }

    fn define(&mut self, own: Option<ValueId>, op: Op, ty: Type, facts: Facts) -> ValueId {
        let value = own.unwrap_or_else(|| {
            self.known.facts.push(facts);
            self.leaders.push(self.function.add_value(Op::Supplied, ty, self.span))
        });
        self.known.facts[value] = facts;
        self.aliases.note(value, &op);
        if !op.is_constant() {
            self.body.push(value);
        }
        self.function.values[value].op = op;
        value
    }
}

/// What taking each edge shows.
fn shown_by(end: &End) -> SmallVec<[Shown; 2]> {
    let mut shown = SmallVec::from_elem(Shown::Nothing, end.edges().len());
    match *end {
        End::Branch(condition, _) => shown.copy_from_slice(&[true, false].map(|holds| Shown::Truth(condition, holds))),
        End::Switch { value, ref keys, ref edges } => {
            for &(key, edge) in keys.iter().filter(|&&(_, edge)| edge as usize != edges.len() - 1) {
                shown[edge as usize] = match shown[edge as usize] {
                    Shown::Range(_, min, max) => Shown::Range(value, min.min(key), max.max(key)),
                    _ => Shown::Range(value, key, key),
                };
            }
        }
        _ => {}
    }
    shown
}
