//! Sparse conditional constant propagation: it takes each value for a constant, and each block for dead, until shown
//! otherwise. So it finds what stays constant round a loop, which `simplify` cannot.

use super::fold::{fold, taken_edge};
use crate::hir::analysis::{Graph, Lists, filled};
use crate::hir::{BlockId, End, Function, Op, ValueId};
use smelt_tast::{Span, Table};

#[derive(Clone, Copy, PartialEq)]
enum Level {
    Unseen,
    Constant(i64),
    Varying,
}

#[derive(Clone, Copy)]
enum User {
    Instruction(ValueId),
    End,
    /// An edge's index, and an argument's.
    Argument(u32, u32),
}

struct Propagation<'a> {
    function: &'a Function,
    levels: Table<ValueId, Level>,
    is_reached: Table<BlockId, bool>,
    new_blocks: Vec<BlockId>,
    changed_values: Vec<ValueId>,
    /// The edge that a block was last found to take, unless it may take any.
    exits: Table<BlockId, Option<usize>>,
}

pub fn run(function: &mut Function) -> bool {
    if !function.may_loop() {
        return false;
    }
    let graph = Graph::of(function);
    let levels = Propagation::solve(function, &users(function, &graph));
    let mut changed = false;
    for &block in &graph.order {
        // `simplify` finds what follows from the parameters.
        for index in 0..function.blocks[block].parameters.len() {
            let parameter = function.blocks[block].parameters[index];
            if let Level::Constant(bits) = levels[parameter] {
                function.values[parameter].op = Op::Constant(bits);
                function.blocks[block].parameters[index] =
                    function.add_value(Op::Supplied, function.ty(parameter), Span::NONE);
                changed = true;
            }
        }
    }
    changed
}

fn users(function: &Function, graph: &Graph) -> Lists<ValueId, (BlockId, User)> {
    let mut users = Vec::new();
    for &id in &graph.order {
        let block = &function.blocks[id];
        for &instruction in block.body.iter().filter(|&&instruction| is_foldable(function.op(instruction))) {
            function
                .op(instruction)
                .each_operand(|operand| users.push((operand, (id, User::Instruction(instruction)))));
        }
        if let End::Branch(value, _) | End::Switch { value, .. } = block.end {
            users.push((value, (id, User::End)));
        }
        for (edge, index) in block.end.edges().iter().zip(0..) {
            users.extend(edge.arguments.iter().zip(0..).map(|(&value, at)| (value, (id, User::Argument(index, at)))));
        }
    }
    Lists::new(function.values.len(), &users)
}

fn is_foldable(op: &Op) -> bool {
    matches!(op, Op::Unary(..) | Op::Binary(..) | Op::Compare(..) | Op::Select(..))
}

impl<'a> Propagation<'a> {
    fn solve(function: &'a Function, users: &Lists<ValueId, (BlockId, User)>) -> Table<ValueId, Level> {
        let first_level = |op: &Op| match *op {
            Op::Constant(bits) => Level::Constant(bits),
            _ if is_foldable(op) => Level::Unseen,
            _ => Level::Varying,
        };
        let mut levels: Table<ValueId, Level> =
            function.values.rows().iter().map(|value| first_level(&value.op)).collect();
        let parameters = function.blocks.rows()[1..].iter().flat_map(|block| &block.parameters);
        parameters.for_each(|&parameter| levels[parameter] = Level::Unseen);
        let count = function.blocks.len();
        let (is_reached, exits) = (filled(count, false), filled(count, Some(usize::MAX)));
        let mut this = Propagation {
            function,
            levels,
            is_reached,
            new_blocks: vec![BlockId::ENTRY],
            changed_values: Vec::new(),
            exits,
        };
        loop {
            if let Some(value) = this.changed_values.pop() {
                users.of(value).iter().for_each(|&(block, user)| this.visit(block, user));
            } else if let Some(block) = this.new_blocks.pop() {
                if !std::mem::replace(&mut this.is_reached[block], true) {
                    function.blocks[block].body.iter().for_each(|&value| this.visit(block, User::Instruction(value)));
                    this.visit(block, User::End);
                }
            } else {
                return this.levels;
            }
        }
    }

    fn constant(&self, value: ValueId) -> Option<i64> {
        if let Level::Constant(bits) = self.levels[value] { Some(bits) } else { None }
    }

    fn admit(&mut self, value: ValueId, level: Level) {
        let old = self.levels[value];
        if old != level && old != Level::Varying {
            self.levels[value] = if old == Level::Unseen { level } else { Level::Varying };
            self.changed_values.push(value);
        }
    }

    /// In a block that is reached, no operand is unseen.
    fn visit(&mut self, block: BlockId, user: User) {
        let (function, end) = (self.function, &self.function.blocks[block].end);
        match user {
            _ if !self.is_reached[block] => {}
            User::Instruction(value) if self.levels[value] != Level::Varying => {
                let bits = fold(function, function.op(value), function.ty(value), |operand| self.constant(operand));
                self.admit(value, bits.map_or(Level::Varying, Level::Constant));
            }
            User::End => {
                self.exits[block] = taken_edge(end, |value| self.constant(value));
                for index in self.exits[block].map_or(0..end.edges().len(), |only| only..only + 1) {
                    let edge = &end.edges()[index];
                    (0..edge.arguments.len() as u32).for_each(|at| self.visit(block, User::Argument(index as u32, at)));
                    self.new_blocks.push(edge.to);
                }
            }
            User::Argument(index, at) if self.exits[block].is_none_or(|only| only == index as usize) => {
                let edge = &end.edges()[index as usize];
                self.admit(function.blocks[edge.to].parameters[at as usize], self.levels[edge.arguments[at as usize]]);
            }
            User::Instruction(_) | User::Argument(..) => {}
        }
    }
}
