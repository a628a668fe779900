//! MIR: a processor's own operations in three-address form, over virtual registers that are each defined once.
//!
//! Invariant: only a `Jump` passes arguments, and no other end leads to a block that has a second predecessor.
//! Allocation rewrites the function in place, after which no register is virtual and no block has parameters.

mod allocate;
mod emit;
mod extension;
mod frame;
mod isolate;
mod layout;
mod patterns;
mod placement;
mod print;
mod register;
mod select;
mod switch;
mod uses;
mod verify;

pub use allocate::allocate;
pub use emit::{Emitter, emit};
pub use frame::{Frame, PAGE, Place};
pub use patterns::pieces;
pub use print::print;
pub use register::{Convention, Register, Registers, Role};
pub use select::{Selector, select};
pub use verify::verify;

use crate::assembly::{self, Assembly, Label, Printer};
use crate::hir::{self, Location, SlotId, ValueId};
use crate::machine::Format;
use crate::module::SymbolId;
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;
use smelt_tast::hooks::Mirror;
use smelt_tast::{Span, Table, id};

id!(BlockId);

/// All that the shared stages need to know of a processor.
pub trait InstructionSet: Sized + 'static {
    /// An operation of MIR. It may become any number of instructions, with labels of their own.
    type Op: Operands;
    /// What a branch decides by.
    type Test: Operands;
    type Instruction: assembly::Instruction + Mirror;

    const ASSEMBLY_PASSES: &[Pass<Assembly<Self::Instruction>>] = &[];

    fn convention(format: Format) -> Convention;

    /// Defines `selector.result(value)`, unless the value is `Void`. It is never a call or a constant.
    fn select(selector: &mut Selector<Self>, value: ValueId);
    /// Puts a `Constant`, `Symbol` or `Slot` in a new register.
    fn materialize(selector: &mut Selector<Self>, value: ValueId) -> Register;
    /// Emits what sets the flags, if anything does, and answers what holds if the `I32` is not 0.
    fn test(selector: &mut Selector<Self>, value: ValueId) -> Self::Test;
    /// Stores an argument that goes in no register, at `Place::Outgoing`.
    fn pass_on_stack(selector: &mut Selector<Self>, argument: ValueId, location: Location);
    /// Defines a parameter that comes in no register, from `Place::Incoming`.
    fn receive_from_stack(selector: &mut Selector<Self>, parameter: ValueId, location: Location);

    /// The registers that an operation destroys, other than those it defines.
    fn clobbers(_op: &Self::Op) -> Registers {
        Registers::NONE
    }

    /// Sets `size` and `frame_pointer`, and may reserve more. The rest of the frame is laid out.
    fn complete_frame(frame: &mut Frame, format: Format, optimize: bool);
    fn prologue(emitter: &mut Emitter<Self>);
    /// With the `ret`.
    fn epilogue(emitter: &mut Emitter<Self>);
    fn expand(emitter: &mut Emitter<Self>, op: &Self::Op);
    /// Copies 64 bits and keeps the flags. One of the two may be a spill.
    fn copy(emitter: &mut Emitter<Self>, to: Register, from: Register);
    fn call(emitter: &mut Emitter<Self>, callee: Callee);
    fn jump(emitter: &mut Emitter<Self>, to: Label);
    /// Jumps if the test's outcome is `when`.
    fn branch(emitter: &mut Emitter<Self>, test: &Self::Test, when: bool, to: Label);
    /// The table holds 32-bit distances from its own start.
    fn jump_through(emitter: &mut Emitter<Self>, table: Label, index: Register, temporaries: [Register; 2]);
}

pub trait Operands: Clone + Mirror {
    /// Always in the same order. A register that is not virtual is ignored, so it must be one that is never allocated.
    fn each_register(&mut self, visit: impl FnMut(&mut Register, Role));
    /// For the verifier.
    fn each_reference(&self, _visit: impl FnMut(Reference)) {}
    /// For MIR's text form, on one line.
    fn print(&self, printer: &mut Printer);
}

/// What an operation may name, other than a register.
#[derive(Clone, Copy)]
pub enum Reference {
    Symbol(SymbolId),
    Frame(Place),
}

/// An optional rewriting of one stage.
pub struct Pass<T> {
    pub name: &'static str,
    pub run: fn(&mut T),
}

/// Those that run on virtual registers.
pub fn passes<P: InstructionSet>() -> [Pass<Function<P>>; 1] {
    [Pass { name: "isolate-fixed-registers", run: isolate::run }]
}

#[derive(Serialize, Deserialize)]
#[serde(bound = "")]
pub struct Function<P: InstructionSet> {
    pub symbol: SymbolId,
    pub span: Span,
    /// The entry is first, a block follows its dominators, and when optimising, a loop's blocks are together.
    pub blocks: Table<BlockId, Block<P>>,
    /// How many virtual registers there are.
    pub registers: u32,
    /// None for a slot that nothing uses.
    pub slots: Table<SlotId, Option<hir::Slot>>,
    pub variables: Vec<(hir::Variable, SlotId)>,
    /// The room for arguments that its calls need, or none if it calls nothing.
    pub outgoing: Option<u32>,
    /// What those arguments ask of the stack pointer, if it is more than 16. Then it has a frame pointer.
    pub realignment: Option<u32>,
}

#[derive(Serialize, Deserialize)]
#[serde(bound = "")]
pub struct Block<P: InstructionSet> {
    pub parameters: Vec<Register>,
    pub body: Vec<(Op<P>, Span)>,
    pub end: End<P>,
    pub end_span: Span,
    pub cold: bool,
    /// How many loops hold it. Always 0 unless optimising.
    pub depth: u32,
}

/// A register, and the one that the calling convention wants it in.
pub type Fixed = (Register, Register);

#[derive(Serialize, Deserialize)]
#[serde(bound = "")]
pub enum Op<P: InstructionSet> {
    Machine(P::Op),
    /// Defines the parameters that come in registers, and is the function's first operation.
    Receive(Vec<Fixed>),
    Call(Box<Call>),
    /// Only one of the two may be left in a spill.
    Copy {
        to: Register,
        from: Register,
        spills_from: bool,
    },
}

#[derive(Serialize, Deserialize)]
pub struct Call {
    pub callee: Callee,
    pub arguments: SmallVec<[Fixed; 6]>,
    pub results: SmallVec<[Fixed; 2]>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub enum Callee {
    Symbol(SymbolId),
    Register(Register),
}

#[derive(Serialize, Deserialize)]
#[serde(bound = "")]
pub enum End<P: InstructionSet> {
    Jump(BlockId, Vec<Register>),
    /// Takes the first edge if the test holds.
    Branch(P::Test, [BlockId; 2]),
    Table(Box<JumpTable>),
    Return(SmallVec<[Fixed; 2]>),
    Unreachable,
}

#[derive(Serialize, Deserialize)]
pub struct JumpTable {
    /// 64 bits, and within the entries.
    pub index: Register,
    pub temporaries: [Register; 2],
    /// Indices of targets.
    pub entries: Vec<u32>,
    pub targets: Vec<BlockId>,
}

impl<P: InstructionSet> Op<P> {
    pub fn each_register(&mut self, mut visit: impl FnMut(&mut Register, Role)) {
        match self {
            Op::Machine(op) => op.each_register(visit),
            Op::Receive(parameters) => parameters.iter_mut().for_each(|(to, at)| visit(to, Role::FixedDefine(*at))),
            Op::Call(call) => {
                call.arguments.iter_mut().for_each(|(from, at)| visit(from, Role::FixedUse(*at)));
                if let Callee::Register(callee) = &mut call.callee {
                    visit(callee, Role::Use);
                }
                call.results.iter_mut().for_each(|(to, at)| visit(to, Role::FixedDefine(*at)));
            }
            Op::Copy { to, from, spills_from } => {
                visit(from, if *spills_from { Role::UseOrSpill } else { Role::Use });
                visit(to, if *spills_from { Role::Define } else { Role::DefineOrSpill });
            }
        }
    }
}

impl<P: InstructionSet> End<P> {
    pub fn successors(&self) -> &[BlockId] {
        match self {
            End::Jump(to, _) => std::slice::from_ref(to),
            End::Branch(_, targets) => targets,
            End::Table(table) => &table.targets,
            End::Return(_) | End::Unreachable => &[],
        }
    }

    pub fn successors_mut(&mut self) -> &mut [BlockId] {
        match self {
            End::Jump(to, _) => std::slice::from_mut(to),
            End::Branch(_, targets) => targets,
            End::Table(table) => &mut table.targets,
            End::Return(_) | End::Unreachable => &mut [],
        }
    }

    /// A jump's arguments are not among them.
    pub fn each_register(&mut self, mut visit: impl FnMut(&mut Register, Role)) {
        match self {
            End::Branch(test, _) => test.each_register(visit),
            End::Table(table) => {
                visit(&mut table.index, Role::Use);
                table.temporaries.iter_mut().for_each(|temporary| visit(temporary, Role::EarlyDefine));
            }
            End::Return(results) => results.iter_mut().for_each(|(from, at)| visit(from, Role::FixedUse(*at))),
            End::Jump(..) | End::Unreachable => {}
        }
    }
}
