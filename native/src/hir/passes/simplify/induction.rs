//! The range of a loop's variable: one is guessed, and kept if no turn of the loop can leave it.

use super::Simplifier;
use super::facts::Facts;
use super::knowledge::{Ceiling, Orderings};
use crate::hir::{Binary, BlockId, End, Op, ValueId};

/// How many blocks at each end of a loop are searched for tests, and how deep a definition is followed.
const MOST_BLOCKS: usize = 4;
const MOST_DEPTH: u32 = 3;

/// How a value compares with another whenever an edge back to the header is taken.
#[derive(Clone, Copy)]
struct Guard {
    value: ValueId,
    orderings: Orderings,
    other: ValueId,
    bound: Facts,
}

struct Turn {
    edge: (BlockId, usize),
    guards: Vec<Guard>,
}

impl Simplifier<'_, '_> {
    /// Learns of the header's parameters, given the value and the facts with which each enters the loop.
    pub(super) fn bound_variables(&mut self, header: BlockId, entering: &[(Option<ValueId>, Facts)]) {
        let back = self.graph.arrivals(header).filter(|&(from, _)| self.dominators.dominates(header, from));
        let turns: Vec<Turn> = back.map(|edge| Turn { edge, guards: self.guards(header, edge) }).collect();
        for (index, &(start, first)) in entering.iter().enumerate() {
            let parameter = self.function.blocks[header].parameters[index];
            let ty = self.function.ty(parameter);
            if ty.is_float() {
                continue;
            }
            let any = Facts::any(ty);
            let next = |turn: &Turn| self.function.edge(turn.edge).arguments[index];
            let after = |guess| {
                turns
                    .iter()
                    .fold(first, |all, turn| all.or(self.estimate(next(turn), (parameter, guess), turn, MOST_DEPTH)))
            };
            let mut facts = after(any);
            // It only rises, it only falls, or it keeps its tag.
            let guesses = [
                Facts::between(first.min, any.max),
                Facts::between(any.min, first.max),
                Facts::with_bits(0, first.ones & 1, ty),
            ];
            for guess in guesses.into_iter().filter(|&guess| guess != any) {
                let found = after(guess);
                if found.or(guess) == guess {
                    facts = facts.and(found);
                }
            }
            let descends = |turn: &Turn| match *self.function.op(next(turn)) {
                Op::Binary(Binary::Add, from, step) if from == parameter && self.facts(step).max <= 0 => self
                    .estimate(parameter, (parameter, facts), turn, 0)
                    .exact(Binary::Add, self.facts(step), ty)
                    .is_some(),
                _ => false,
            };
            if let Some(value) = start.filter(|_| turns.iter().all(descends)) {
                self.known.ceilings.insert(parameter, Ceiling { value, signed: true, is_strict: false });
            }
            self.known.facts[parameter] = facts;
        }
    }

    /// What a value would be at the end of a turn, if the parameter were as guessed at its start.
    fn estimate(&self, value: ValueId, (parameter, guess): (ValueId, Facts), turn: &Turn, depth: u32) -> Facts {
        let (value, function) = (self.leaders[value], &*self.function);
        let mut facts = if value == parameter { guess } else { self.facts(value) };
        if depth > 0 && !function.op(value).is_constant() && value != parameter {
            let operand = |operand| self.estimate(operand, (parameter, guess), turn, depth - 1);
            facts = facts.and(Facts::of(function, function.op(value), function.ty(value), operand));
        }
        let guards = turn.guards.iter().filter(|guard| guard.value == value);
        guards.fold(facts, |facts, guard| guard.orderings.narrow(facts, guard.bound))
    }

    /// The facts of a value that may not have been visited yet.
    fn foresee(&self, value: ValueId) -> Facts {
        let (function, known) = (&*self.function, |operand| self.facts(self.leaders[operand]));
        self.facts(value).and(Facts::of(function, function.op(value), function.ty(value), known))
    }

    fn guards(&self, header: BlockId, last: (BlockId, usize)) -> Vec<Guard> {
        let sole_arrival =
            |block| self.graph.arrivals(block).next().filter(|_| self.graph.predecessors(block).len() == 1);
        let above = |&block: &BlockId| (block != header).then(|| self.dominators.parent(block));
        let below = |&block: &BlockId| {
            let mut targets = self.function.blocks[block].end.edges().iter().take(2).map(|edge| edge.to);
            targets.find(|&to| self.dominators.parent(to) == block && self.dominators.dominates(to, last.0))
        };
        let upwards = std::iter::successors(Some(last.0), above).take(MOST_BLOCKS);
        let downwards = std::iter::successors(Some(header), below).take(MOST_BLOCKS);
        let mut edges: Vec<_> = upwards.chain(downwards).filter_map(sole_arrival).chain([last]).collect();
        edges.sort_unstable();
        edges.dedup();
        let mut guards: Vec<Guard> = Vec::new();
        for (from, index) in edges {
            if let End::Branch(condition, _) = self.function.blocks[from].end
                && let Op::Compare(condition, left, right) = *self.function.op(condition)
                && let Some(orderings) = Orderings::of(condition).filter(|_| !self.function.ty(left).is_float())
            {
                let orderings = if index == 0 { orderings } else { orderings.opposite() };
                let (left, right) = (self.leaders[left], self.leaders[right]);
                for (value, orderings, other) in [(left, orderings, right), (right, orderings.swapped(), left)] {
                    match guards.iter_mut().find(|guard| (guard.value, guard.other) == (value, other)) {
                        Some(guard) => guard.orderings = guard.orderings.and(orderings),
                        None => guards.push(Guard { value, orderings, other, bound: self.foresee(other) }),
                    }
                }
            }
        }
        guards
    }
}
