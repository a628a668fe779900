//! x86-64, with nothing beyond SSE2, for System V and Windows.

mod boundaries;
mod encode;
mod expand;
mod flags;
mod frame;
pub mod instruction;
mod op;
mod print;
mod select;

use crate::assembly::{Assembly, Label};
use crate::hir::{Location, ValueId};
use crate::machine::Format;
use crate::mir::{self, Callee, Convention, Frame, InstructionSet, Pass, Register, Registers};
use instruction::{Instruction, Mnemonic, Size};
use op::{Op, Test};

/// What ELF's general-dynamic model calls. Lowering imports it before any other symbol, where it is needed.
pub const THREAD_LOCAL_HELPER: &str = "__tls_get_addr";

pub const RAX: Register = Register::integer(0);
pub const RCX: Register = Register::integer(1);
pub const RDX: Register = Register::integer(2);
pub const RBX: Register = Register::integer(3);
pub const RSP: Register = Register::integer(4);
pub const RBP: Register = Register::integer(5);
pub const RSI: Register = Register::integer(6);
pub const RDI: Register = Register::integer(7);
pub const R11: Register = Register::integer(11);

pub struct X64;

type Selector<'a> = mir::Selector<'a, X64>;
type Emitter<'a> = mir::Emitter<'a, X64>;

fn convention(format: Format) -> Convention {
    let kept = Registers { integers: 0xf000, floats: 0 }.with(RBX).with(RBP);
    Convention {
        allocatable: Registers { integers: 0xffff, floats: 0xffff }.without(Registers::NONE.with(RSP)),
        callee_saved: if format == Format::Coff {
            Registers { floats: 0xffc0, ..kept.with(RSI).with(RDI) }
        } else {
            kept
        },
        frame_pointer: RBP,
    }
}

impl InstructionSet for X64 {
    type Op = Op;
    type Test = Test;
    type Instruction = Instruction;

    const ASSEMBLY_PASSES: &[Pass<Assembly<Instruction>>] =
        &[Pass { name: "reuse-flags", run: flags::run }, Pass { name: "pad-jumps", run: boundaries::run }];

    fn convention(format: Format) -> Convention {
        convention(format)
    }

    fn select(selector: &mut Selector, value: ValueId) {
        selector.instruction(value);
    }

    fn materialize(selector: &mut Selector, value: ValueId) -> Register {
        selector.constant_in_register(value)
    }

    fn test(selector: &mut Selector, value: ValueId) -> Test {
        selector.condition(value)
    }

    fn pass_on_stack(selector: &mut Selector, argument: ValueId, location: Location) {
        selector.store_argument(argument, location);
    }

    fn receive_from_stack(selector: &mut Selector, parameter: ValueId, location: Location) {
        selector.load_parameter(parameter, location);
    }

    fn clobbers(op: &Op) -> Registers {
        op.clobbers()
    }

    fn complete_frame(frame: &mut Frame, _: Format, optimize: bool) {
        frame::complete(frame, optimize);
    }

    fn prologue(emitter: &mut Emitter) {
        emitter.enter();
    }

    fn epilogue(emitter: &mut Emitter) {
        emitter.leave();
    }

    fn expand(emitter: &mut Emitter, op: &Op) {
        emitter.operation(op);
    }

    fn copy(emitter: &mut Emitter, to: Register, from: Register) {
        emitter.copy_register(Size::Quad, to, from);
    }

    fn call(emitter: &mut Emitter, callee: Callee) {
        match callee {
            Callee::Symbol(symbol) => emitter.emit(Instruction::bare(Mnemonic::Call(symbol))),
            Callee::Register(register) => emitter.unary(Mnemonic::CallThrough, Size::Quad, register),
        }
    }

    fn jump(emitter: &mut Emitter, to: Label) {
        emitter.emit(Instruction::jump(None, to));
    }

    fn branch(emitter: &mut Emitter, test: &Test, when: bool, to: Label) {
        emitter.jump_if(if when { *test } else { !*test }, to);
    }

    fn jump_through(emitter: &mut Emitter, table: Label, index: Register, temporaries: [Register; 2]) {
        emitter.dispatch(table, index, temporaries);
    }
}
