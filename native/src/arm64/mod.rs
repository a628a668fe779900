//! AArch64, for ELF and Mach-O.
//!
//! Invariant: `x18` is never touched, since Apple and others keep it, and no call is a tail call, so that endless
//! recursion overflows the stack.

mod encode;
mod expand;
mod frame;
pub mod immediate;
pub mod instruction;
mod op;
mod print;
mod select;

use crate::assembly::Label;
use crate::hir::{Location, ValueId};
use crate::machine::Format;
use crate::mir::{Callee, Convention, Emitter, Frame, InstructionSet, Register, Registers, Selector};
use instruction::{Instruction, Test};
use op::Op;

pub struct Arm64;

/// `x19` to `x28`, and the low halves of `v8` to `v15`.
const CALLEE_SAVED: Registers = Registers { integers: 0x1ff8_0000, floats: 0xff00 };
/// Those, `x0` to `x15`, and all float registers but the scratch one.
const ALLOCATABLE: Registers = Registers { integers: CALLEE_SAVED.integers | 0xffff, floats: 0x7fff_ffff };

impl InstructionSet for Arm64 {
    type Op = Op;
    type Test = Test;
    type Instruction = Instruction;

    fn convention(_: Format) -> Convention {
        Convention { allocatable: ALLOCATABLE, callee_saved: CALLEE_SAVED, frame_pointer: instruction::FRAME_POINTER }
    }

    fn select(selector: &mut Selector<Self>, value: ValueId) {
        selector.select(value);
    }

    fn materialize(selector: &mut Selector<Self>, value: ValueId) -> Register {
        selector.materialize(value)
    }

    fn test(selector: &mut Selector<Self>, value: ValueId) -> Test {
        selector.test(value)
    }

    fn pass_on_stack(selector: &mut Selector<Self>, argument: ValueId, location: Location) {
        selector.pass_on_stack(argument, location);
    }

    fn receive_from_stack(selector: &mut Selector<Self>, parameter: ValueId, location: Location) {
        selector.receive_from_stack(parameter, location);
    }

    fn clobbers(op: &Op) -> Registers {
        if let Op::ThreadLocal { .. } = op { Registers::NONE.with(op::RESOLVER) } else { Registers::NONE }
    }

    fn complete_frame(frame: &mut Frame, _: Format, optimize: bool) {
        frame::complete(frame, optimize);
    }

    fn prologue(emitter: &mut Emitter<Self>) {
        emitter.prologue();
    }

    fn epilogue(emitter: &mut Emitter<Self>) {
        emitter.epilogue();
    }

    fn expand(emitter: &mut Emitter<Self>, op: &Op) {
        emitter.expand(op);
    }

    fn copy(emitter: &mut Emitter<Self>, to: Register, from: Register) {
        emitter.copy(to, from);
    }

    fn call(emitter: &mut Emitter<Self>, callee: Callee) {
        emitter.emit(match callee {
            Callee::Symbol(symbol) => Instruction::Call(symbol),
            Callee::Register(register) => Instruction::CallTo(register),
        });
    }

    fn jump(emitter: &mut Emitter<Self>, to: Label) {
        emitter.emit(Instruction::Jump(to));
    }

    fn branch(emitter: &mut Emitter<Self>, &test: &Test, when: bool, label: Label) {
        emitter.emit(Instruction::Branch { test: if when { test } else { test.opposite() }, label, far: false });
    }

    fn jump_through(emitter: &mut Emitter<Self>, table: Label, index: Register, temporaries: [Register; 2]) {
        emitter.dispatch(table, index, temporaries);
    }
}
