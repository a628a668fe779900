//! Compiles a function's typed tree to bytecode.
//!
//! Invariant: registers are taken and given back like a stack, and one is a root from just after it is written until
//! it is given back. So the collector sees nothing stale, and a frame needs no clearing.

mod calls;
mod control;
mod integers;
mod locals;
mod places;
mod primitives;
mod routes;
mod values;

pub use calls::{wanted, wanted_in_loops};
pub use routes::route;

use super::Machine;
use super::bytecode::{Op, Pc, Register};
use super::code::{Code, Context, Root, Site};
use super::collect::Holds;
use super::heap::Heap;
use super::stack::Fault;
use locals::Body;
use smelt_tast::{Expr, Function, FunctionId, Program, Span, TypeId};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Tier {
    /// It runs once, so only its loops are worth inlining into.
    Once,
    /// Its first call.
    First(FunctionId),
    Hot,
}

/// What becomes of an expression's value.
#[derive(Clone, Copy)]
enum Goal {
    Drop,
    /// Nothing that reads a register or may collect comes after this one is written, so it may be an operand too.
    Into(Register),
    /// Jump if it is `sense`, and otherwise go on.
    Branch {
        sense: bool,
        target: Pc,
    },
    Return,
}

/// The registers in use at some point.
#[derive(Clone, Copy, Default)]
struct Mark {
    top: Register,
    roots: u32,
    /// How many of the roots are `Holds::Variable`.
    variables: u32,
}

struct Compiler<'a> {
    program: &'a Program,
    heap: &'a mut Heap,
    code: &'a mut Code,
    memory_limit: u64,
    tier: Tier,
    /// The function being compiled, or the one being inlined into it.
    body: Body<'a>,
    used: Mark,
    span: Span,
    landing: u32,
    loop_depth: u32,
    /// How many more nodes may be inlined for the outermost call that is being inlined, if one is.
    inline_budget: Option<u32>,
    /// Where each label is, and whether anything jumps there.
    labels: Vec<(Pc, bool)>,
    reachable: bool,
    out_of_registers: bool,
    /// Some callee had no body yet.
    may_improve: bool,
}

/// Answers where the code starts.
pub fn compile(machine: &mut Machine, program: &Program, function: &Function, tier: Tier) -> Pc {
    let Machine { heap, code, limits, lookups, .. } = machine;
    let first_guess = code.guesses.len();
    let (start, first_switch, first_landing) = (code.ops.len(), code.switches.len(), code.landings.len());
    let body = Body::new(program, function, add_context(code, program, function, 0, Span::NONE));
    let mut compiler = Compiler {
        program,
        heap,
        code,
        memory_limit: limits.memory,
        tier,
        body,
        used: Mark::default(),
        span: function.span,
        landing: 0,
        loop_depth: 0,
        inline_budget: None,
        labels: Vec::new(),
        reachable: true,
        out_of_registers: false,
        may_improve: false,
    };
    compiler.receive_arguments();
    if let Some(body) = &function.body {
        compiler.deliver(body, function.result, Goal::Return);
    }

    let Compiler { code, labels, out_of_registers, may_improve, .. } = compiler;
    let tables = code.switches[first_switch..].iter_mut();
    let cases = tables.flat_map(|table| table.cases.iter_mut().map(|case| &mut case.1).chain([&mut table.otherwise]));
    let landings = code.landings[first_landing..].iter_mut().map(|landing| &mut landing.target);
    for target in code.ops[start..].iter_mut().filter_map(Op::target_mut).chain(cases).chain(landings) {
        *target = labels[*target as usize].0;
    }
    for pc in start..code.ops.len() {
        if let Op::Jump { target } = code.ops[pc]
            && let Some(&end @ Op::Return { .. }) = code.ops.get(target as usize)
        {
            code.ops[pc] = end;
        }
    }
    code.guesses[first_guess..].iter_mut().for_each(|guess| guess.op = code.ops[guess.pc as usize]);
    lookups.settle_guesses(code, first_guess);
    // `receive_arguments` has left room for one instruction.
    code.ops[start] = match tier {
        _ if out_of_registers => {
            code.faults.push(Fault::NeedsC("run a function with over 65,000 values in use at once".into()));
            Op::Fail { fault: code.faults.len() as u32 - 1 }
        }
        Tier::First(function) if may_improve => Op::Warm { function },
        _ => return start as Pc + 1,
    };
    start as Pc
}

fn add_context(code: &mut Code, program: &Program, function: &Function, caller: u32, call: Span) -> u32 {
    let name = match function.owner {
        Some(owner) => format!("{} >> {}", program.types[owner].name, function.name).into(),
        None => function.name.clone(),
    };
    code.contexts.push(Context { name, caller, call });
    code.contexts.len() as u32 - 1
}

impl Compiler<'_> {
    fn emit(&mut self, mut op: Op) {
        if !self.reachable {
            return;
        }
        if let Some(&mut label) = op.target_mut() {
            self.labels[label as usize].1 = true;
        }
        self.reachable = !matches!(op, Op::Jump { .. } | Op::Switch { .. } | Op::Return { .. } | Op::Fail { .. });
        let Mark { top, roots, .. } = self.used;
        self.code.ops.push(op);
        self.code.sites.push(Site { span: self.span, context: self.body.context, roots, landing: self.landing, top });
    }

    fn fail(&mut self, fault: Fault) {
        self.code.faults.push(fault);
        self.emit(Op::Fail { fault: self.code.faults.len() as u32 - 1 });
    }

    fn label(&mut self) -> Pc {
        self.labels.push((0, false));
        self.labels.len() as Pc - 1
    }

    /// A label that is reached from here by other means than a jump that has been emitted.
    fn used_label(&mut self) -> Pc {
        self.labels.push((0, self.reachable));
        self.labels.len() as Pc - 1
    }

    fn place_label(&mut self, label: Pc) {
        let (place, used) = &mut self.labels[label as usize];
        *place = self.code.ops.len() as Pc;
        self.reachable |= *used;
    }

    fn jump(&mut self, target: Pc) {
        self.emit(Op::Jump { target });
    }

    fn copy(&mut self, to: Register, from: Register) {
        if to != from {
            self.emit(Op::Move { to, from });
        }
    }

    fn temporary(&mut self) -> Register {
        if self.used.top >= Register::MAX - 8 {
            self.out_of_registers = true;
            return 0;
        }
        self.used.top += 1;
        self.used.top - 1
    }

    fn root(&mut self, register: Register, holds: Holds) {
        if holds != Holds::Bits {
            self.code.roots.push(Root { register, holds, previous: self.used.roots });
            self.used.roots = self.code.roots.len() as u32 - 1;
            self.used.variables += u32::from(holds == Holds::Variable);
        }
    }

    fn holds(&self, ty: TypeId) -> Holds {
        Holds::of(&self.program.types, ty)
    }

    /// A new register with the result of one instruction.
    fn compute(&mut self, holds: Holds, op: impl FnOnce(Register) -> Op) -> Register {
        let to = self.temporary();
        self.emit(op(to));
        self.root(to, holds);
        to
    }

    /// A new register with an expression's value.
    fn evaluate(&mut self, expr: &Expr) -> Register {
        let to = self.temporary();
        self.expression(expr, Goal::Into(to));
        self.root(to, self.holds(expr.ty));
        to
    }

    fn size(&mut self, ty: TypeId) -> u32 {
        self.heap.shapes.variable(self.program, ty).size
    }
}
