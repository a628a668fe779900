//! Puts a copy between each long-lived value and the registers that a convention or an instruction fixes for it.
//!
//! The allocator would otherwise start such a value in its fixed register, and split it wherever that is next needed,
//! which leaves copies on the edges of loops. With a copy at each end, the value keeps one register all its life.

use super::{End, Function, InstructionSet, Op, Register, Role};
use smelt_tast::Span;

/// The positions of the first and last operations that mention some registers.
#[derive(Clone, Copy)]
struct Life {
    first: u32,
    last: u32,
    /// A register that the allocator will try to give the same place, or this one. The root has the life of them all.
    kin: u32,
}

struct Lives {
    lives: Vec<Life>,
    /// For each position, how many calls and starts of loops come before it in code that is not cold.
    barriers: Vec<u32>,
}

pub fn run<P: InstructionSet>(function: &mut Function<P>) {
    let mut lives = Lives::of(function);
    let mut registers = function.registers;
    let mut position = 0;
    for block in function.blocks.rows_mut() {
        let (start, end, cold) = (position, position + block.body.len() as u32 + 1, block.cold);
        position = end + 1;
        let (mut before, mut after) = (Vec::new(), Vec::new());
        let mut isolate = |register: &mut Register, role, before: &mut Vec<Op<P>>, after: &mut Vec<Op<P>>| {
            if !matches!(role, Role::FixedUse(_) | Role::FixedDefine(_)) {
                return;
            }
            let Life { first, last, .. } = lives.of_kin(*register);
            let is_long = lives.barriers[last as usize] > lives.barriers[first as usize + 1];
            if is_long || cold && (first < start || last > end) {
                let long = std::mem::replace(register, Register::new_virtual(registers, register.is_float()));
                registers += 1;
                match role {
                    Role::FixedUse(_) => before.push(Op::Copy { to: *register, from: long, spills_from: true }),
                    _ => after.push(Op::Copy { to: long, from: *register, spills_from: false }),
                }
            }
        };
        let mut body: Vec<(Op<P>, Span)> = Vec::with_capacity(block.body.len());
        for (mut op, span) in block.body.drain(..) {
            op.each_register(|register, role| isolate(register, role, &mut before, &mut after));
            body.extend(before.drain(..).chain([op]).chain(after.drain(..)).map(|op| (op, span)));
        }
        block.end.each_register(|register, role| isolate(register, role, &mut before, &mut after));
        body.extend(before.into_iter().map(|op| (op, block.end_span)));
        block.body = body;
    }
    function.registers = registers;
}

impl Lives {
    /// A block has a position for its parameters, one for each operation, and one for its end.
    fn of<P: InstructionSet>(function: &mut Function<P>) -> Lives {
        let lives = (0..function.registers).map(|kin| Life { first: u32::MAX, last: 0, kin }).collect();
        let mut this = Lives { lives, barriers: vec![0] };
        let mut depth = 0;
        for block in function.blocks.rows_mut() {
            block.parameters.iter().for_each(|&parameter| this.mention(parameter));
            this.advance(block.depth > depth && !block.cold);
            depth = block.depth;
            for (op, _) in &mut block.body {
                let mut first = None;
                op.each_register(|&mut register, role| {
                    if register.is_virtual() {
                        this.mention(register);
                        let first = *first.get_or_insert(register);
                        if role == Role::Reuse {
                            this.join(register, first);
                        }
                    }
                });
                this.advance(matches!(op, Op::Call(_)) && !block.cold);
            }
            block.end.each_register(|&mut register, _| this.mention(register));
            if let End::Jump(_, arguments) = &block.end {
                arguments.iter().for_each(|&argument| this.mention(argument));
            }
            this.advance(false);
        }
        for block in function.blocks.rows() {
            let End::Jump(to, arguments) = &block.end else { continue };
            arguments.iter().zip(&function.blocks[*to].parameters).for_each(|(&from, &to)| this.join(from, to));
        }
        this
    }

    fn advance(&mut self, is_barrier: bool) {
        self.barriers.push(self.barriers[self.barriers.len() - 1] + u32::from(is_barrier));
    }

    fn mention(&mut self, register: Register) {
        if register.is_virtual() {
            let (root, position) = (self.root(register), self.barriers.len() as u32 - 1);
            let life = &mut self.lives[root];
            (life.first, life.last) = (life.first.min(position), position);
        }
    }

    fn join(&mut self, one: Register, other: Register) {
        let (one, other) = (self.root(one), self.root(other));
        let (lost, kept) = (self.lives[one], &mut self.lives[other]);
        (kept.first, kept.last) = (kept.first.min(lost.first), kept.last.max(lost.last));
        self.lives[one].kin = other as u32;
    }

    fn of_kin(&mut self, register: Register) -> Life {
        let root = self.root(register);
        self.lives[root]
    }

    fn root(&mut self, register: Register) -> usize {
        let mut index = register.index() as usize;
        while self.lives[index].kin as usize != index {
            self.lives[index].kin = self.lives[self.lives[index].kin as usize].kin;
            index = self.lives[index].kin as usize;
        }
        index
    }
}
