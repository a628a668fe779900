//! Register allocation, by regalloc2.

use super::{Convention, End, Function, InstructionSet, Op, Register, Registers, Role};
use crate::Options;
use crate::hir::analysis::Lists;
use regalloc2::checker::Checker;
use regalloc2::{
    Algorithm, Allocation, Block, Ctx, Edit, Inst, InstRange, MachineEnv, Operand, Output, PReg, PRegSet, ProgPoint,
    RegClass, RegallocOptions, VReg,
};
use smelt_tast::Span;
use std::cell::RefCell;

/// What the frame must make room for.
pub struct Allocated {
    pub spills: u32,
    /// The callee-saved registers that the function changes.
    pub saved: Registers,
}

thread_local! {
    /// Only its memory outlives a function.
    static CONTEXT: RefCell<Ctx> = RefCell::default();
}

/// Fails only if the function is vast or breaks MIR's rules, or the checker finds the allocator at fault.
pub fn allocate<P: InstructionSet>(
    function: &mut Function<P>,
    convention: Convention,
    options: &Options,
) -> Result<Allocated, String> {
    // regalloc2 would wrap a larger number round, and check only in a debug build.
    if function.registers as usize >= VReg::MAX {
        return Err(format!("the function has over {} values", VReg::MAX));
    }
    let Convention { allocatable, callee_saved, frame_pointer } = convention;
    let reserved = function.realignment.map_or(Registers::NONE, |_| Registers::NONE.with(frame_pointer));
    // The fast allocator takes registers by turns, so every function would save them all.
    let allocatable = allocatable.without(if options.optimize { reserved } else { callee_saved });
    let by_class = |set: Registers| {
        [set.each_integer().map(real).collect(), set.each_float().map(real).collect(), PRegSet::empty()]
    };
    let environment = MachineEnv {
        preferred_regs_by_class: by_class(allocatable.without(callee_saved)),
        non_preferred_regs_by_class: by_class(allocatable.intersection(callee_saved)),
        scratch_by_class: [None; 3],
        fixed_stack_slots: Vec::new(),
    };
    let [integers, floats, _] = environment.preferred_regs_by_class;
    let problem = Problem::of(function, integers | floats);
    let algorithm = if options.optimize { Algorithm::Ion } else { Algorithm::Fastalloc };
    let settings = RegallocOptions { verbose_log: false, validate_ssa: options.verify, algorithm };
    CONTEXT.with_borrow_mut(|context| {
        let output = regalloc2::run_with_ctx(&problem, &environment, &settings, context).map_err(|e| e.to_string())?;
        if options.verify {
            let mut checker = Checker::new(&problem, &environment);
            checker.prepare(output);
            checker.run().map_err(|errors| format!("{errors:?}"))?;
        }
        let used = rewrite(function, output);
        for block in function.blocks.rows_mut().iter_mut().filter(|_| options.optimize) {
            block.body.retain(|(op, _)| !matches!(op, Op::Copy { to, from, .. } if to == from));
        }
        Ok(Allocated { spills: output.num_spillslots as u32, saved: used.intersection(callee_saved) })
    })
}

fn class(register: Register) -> RegClass {
    if register.is_float() { RegClass::Float } else { RegClass::Int }
}

fn real(register: Register) -> PReg {
    PReg::new(register.number().into(), class(register))
}

fn virtual_register(register: Register) -> VReg {
    VReg::new(register.index() as usize, class(register))
}

/// Puts real registers in place of the virtual ones, adds the allocator's copies, and answers which registers it used.
fn rewrite<P: InstructionSet>(function: &mut Function<P>, output: &Output) -> Registers {
    let mut used = Registers::NONE;
    let mut register = |allocation: Allocation, float: bool| match (allocation.as_reg(), allocation.as_stack()) {
        (_, Some(slot)) => Register::spill(slot.index() as u32, float),
        (real, _) => {
            let register = Register::real(real.expect("every operand is allocated").hw_enc() as u8, float);
            used = used.with(register);
            register
        }
    };
    let (mut allocations, mut edits) = (output.allocs.iter(), &output.edits[..]);
    let mut next = 0;
    for block in function.blocks.rows_mut() {
        let mut replace = |operand: &mut Register, _| {
            if operand.is_virtual() {
                *operand = register(*allocations.next().expect("an allocation for each operand"), operand.is_float());
            }
        };
        block.body.iter_mut().for_each(|(op, _)| op.each_register(&mut replace));
        block.end.each_register(replace);
        block.parameters.clear();
        if let End::Jump(_, arguments) = &mut block.end {
            arguments.clear();
        }
        let first = next;
        next += block.body.len() + 1;
        let own = edits.iter().take_while(|(point, _)| point.inst().index() < next).count();
        let own = edits.split_off(..own).unwrap_or_default();
        if own.is_empty() {
            continue;
        }
        let longer = Vec::with_capacity(block.body.len() + own.len());
        let (mut ops, mut done) = (std::mem::replace(&mut block.body, longer).into_iter(), first);
        for &(point, Edit::Move { from, to }) in own {
            let is_after = point != ProgPoint::before(point.inst());
            let position = point.inst().index() + usize::from(is_after);
            block.body.extend(ops.by_ref().take(position - done));
            done = position;
            // A debugger should stop before the reloads that a line begins with.
            let span = if is_after { Span::NONE } else { ops.as_slice().first().map_or(block.end_span, |op| op.1) };
            let float = from.as_reg().or(to.as_reg()).is_some_and(|real| real.class() == RegClass::Float);
            if from != to {
                let (to, from) = (register(to, float), register(from, float));
                block.body.push((Op::Copy { to, from, spills_from: from.is_spill() }, span));
            }
        }
        block.body.extend(ops);
    }
    used
}

/// A function as regalloc2 reads it.
struct Problem {
    blocks: Vec<Shape>,
    instructions: Vec<Instruction>,
    operands: Vec<Operand>,
    /// The first is empty.
    clobbers: Vec<PRegSet>,
    successors: Vec<Block>,
    predecessors: Lists<super::BlockId, Block>,
    /// Each block's parameters, then its arguments.
    passed: Vec<VReg>,
    registers: usize,
}

/// Where a block's parts start. One more follows the last block.
struct Shape {
    instructions: u32,
    successors: u32,
    parameters: u32,
    arguments: u32,
    cold: bool,
}

struct Instruction {
    /// Where they start. One more instruction follows the last.
    operands: u32,
    clobbers: u32,
    kind: Kind,
}

#[derive(PartialEq, Eq)]
enum Kind {
    Plain,
    Branch,
    Return,
}

impl Problem {
    fn of<P: InstructionSet>(function: &mut Function<P>, caller_saved: PRegSet) -> Problem {
        let count = function.blocks.rows().iter().map(|block| block.body.len() + 1).sum::<usize>() + 1;
        let (mut instructions, mut operands) = (Vec::with_capacity(count), Vec::with_capacity(2 * count));
        let mut blocks = Vec::with_capacity(function.blocks.len() + 1);
        let (mut clobbers, mut passed) = (vec![PRegSet::empty()], Vec::new());
        let (mut successors, mut edges) = (Vec::new(), Vec::new());
        for (id, block) in function.blocks.rows_mut().iter_mut().enumerate() {
            blocks.push(Shape {
                instructions: instructions.len() as u32,
                successors: successors.len() as u32,
                parameters: passed.len() as u32,
                arguments: (passed.len() + block.parameters.len()) as u32,
                cold: block.cold,
            });
            passed.extend(block.parameters.iter().copied().map(virtual_register));
            for (op, _) in &mut block.body {
                let start = operands.len();
                op.each_register(|register, role| add_operand(&mut operands, *register, role));
                let destroyed = match op {
                    Op::Call(_) => Some(caller_saved),
                    Op::Machine(op) => Some(P::clobbers(op))
                        .filter(|&set| set != Registers::NONE)
                        .map(|set| set.each_integer().chain(set.each_float()).map(real).collect()),
                    Op::Receive(_) | Op::Copy { .. } => None,
                };
                let clobbers = destroyed.map_or(0, |mut set| {
                    op.each_register(|_, role| {
                        if let Role::FixedDefine(register) = role {
                            set.remove(real(register));
                        }
                    });
                    clobbers.push(set);
                    clobbers.len() as u32 - 1
                });
                instructions.push(Instruction { operands: start as u32, clobbers, kind: Kind::Plain });
            }
            let kind = if block.end.successors().is_empty() { Kind::Return } else { Kind::Branch };
            instructions.push(Instruction { operands: operands.len() as u32, clobbers: 0, kind });
            block.end.each_register(|register, role| add_operand(&mut operands, *register, role));
            if let End::Jump(_, arguments) = &block.end {
                passed.extend(arguments.iter().copied().map(virtual_register));
            }
            successors.extend(block.end.successors().iter().map(|to| Block(to.0)));
            edges.extend(block.end.successors().iter().map(|&to| (to, Block::new(id))));
        }
        let (last, end) = (instructions.len() as u32, passed.len() as u32);
        let predecessors = Lists::new(blocks.len(), &edges);
        let successor_count = successors.len() as u32;
        blocks.push(Shape {
            instructions: last,
            successors: successor_count,
            parameters: end,
            arguments: end,
            cold: false,
        });
        instructions.push(Instruction { operands: operands.len() as u32, clobbers: 0, kind: Kind::Plain });
        let registers = function.registers as usize;
        Problem { blocks, instructions, operands, clobbers, successors, predecessors, passed, registers }
    }

    fn bounds(&self, block: Block) -> (&Shape, &Shape) {
        (&self.blocks[block.index()], &self.blocks[block.index() + 1])
    }
}

fn add_operand(operands: &mut Vec<Operand>, register: Register, role: Role) {
    if !register.is_virtual() {
        return;
    }
    let register = virtual_register(register);
    operands.push(match role {
        Role::Use => Operand::reg_use(register),
        Role::UseOrSpill => Operand::any_use(register),
        Role::LateUse => Operand::reg_use_at_end(register),
        Role::FixedUse(at) => Operand::reg_fixed_use(register, real(at)),
        Role::Define => Operand::reg_def(register),
        Role::DefineOrSpill => Operand::any_def(register),
        Role::EarlyDefine => Operand::reg_def_at_start(register),
        Role::FixedDefine(at) => Operand::reg_fixed_def(register, real(at)),
        Role::Reuse => Operand::reg_reuse_def(register, 0),
    });
}

impl regalloc2::Function for Problem {
    fn num_insts(&self) -> usize {
        self.instructions.len() - 1
    }

    fn num_blocks(&self) -> usize {
        self.blocks.len() - 1
    }

    fn entry_block(&self) -> Block {
        Block(0)
    }

    fn block_insns(&self, block: Block) -> InstRange {
        let (this, next) = self.bounds(block);
        InstRange::new(Inst(this.instructions), Inst(next.instructions))
    }

    fn block_succs(&self, block: Block) -> &[Block] {
        let (this, next) = self.bounds(block);
        &self.successors[this.successors as usize..next.successors as usize]
    }

    fn block_preds(&self, block: Block) -> &[Block] {
        self.predecessors.of(super::BlockId(block.0))
    }

    fn block_params(&self, block: Block) -> &[VReg] {
        let this = &self.blocks[block.index()];
        &self.passed[this.parameters as usize..this.arguments as usize]
    }

    fn is_ret(&self, instruction: Inst) -> bool {
        self.instructions[instruction.index()].kind == Kind::Return
    }

    fn is_branch(&self, instruction: Inst) -> bool {
        self.instructions[instruction.index()].kind == Kind::Branch
    }

    fn branch_blockparams(&self, block: Block, _: Inst, _: usize) -> &[VReg] {
        let (this, next) = self.bounds(block);
        &self.passed[this.arguments as usize..next.parameters as usize]
    }

    fn inst_operands(&self, instruction: Inst) -> &[Operand] {
        let (this, next) = (&self.instructions[instruction.index()], &self.instructions[instruction.index() + 1]);
        &self.operands[this.operands as usize..next.operands as usize]
    }

    fn inst_clobbers(&self, instruction: Inst) -> PRegSet {
        self.clobbers[self.instructions[instruction.index()].clobbers as usize]
    }

    fn num_vregs(&self) -> usize {
        self.registers
    }

    fn spillslot_size(&self, _: RegClass) -> usize {
        1
    }

    fn is_block_cold(&self, block: Block) -> bool {
        self.blocks[block.index()].cold
    }
}
