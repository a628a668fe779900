//! From MIR's operations, with real registers, to instructions.

use super::instruction::{
    Address, Base, Code, Float, Instruction, Mnemonic, NO_INDEX, Operand, Shift, Single, Size, Via,
};
use super::op::{Op, Test};
use super::{Emitter, RAX, RDI, RDX, RSP};
use crate::assembly::Label;
use crate::mir::{Place, Register};
use crate::module::SymbolId;

impl Emitter<'_> {
    pub(super) fn binary(&mut self, mnemonic: Mnemonic, size: Size, to: impl Into<Operand>, from: impl Into<Operand>) {
        let (to, from) = (self.resolve(to.into()), self.resolve(from.into()));
        self.emit(Instruction { mnemonic, size, to, from });
    }

    pub(super) fn unary(&mut self, mnemonic: Mnemonic, size: Size, operand: impl Into<Operand>) {
        self.binary(mnemonic, size, operand, Operand::None);
    }

    fn resolve(&mut self, operand: Operand) -> Operand {
        match operand {
            Operand::Register(spill) if spill.is_spill() => self.in_frame(self.frame.spill_offset(spill)).into(),
            Operand::Memory(address @ Address { base: Base::Frame(place), .. }) => {
                let Address { base, offset, .. } = match place {
                    Place::Outgoing => Address::at(RSP, 0),
                    _ => self.in_frame(self.frame.offset(place)),
                };
                Address { base, ..address }.plus(offset).into()
            }
            Operand::Pooled { bits, bytes } => Address::new(Base::Label(self.constant(bits.into(), bytes)), 0).into(),
            _ => operand,
        }
    }

    pub(super) fn copy_register(&mut self, size: Size, to: Register, from: Register) {
        let mnemonic = match to.is_float() {
            false => Mnemonic::Move,
            true if to.is_real() && from.is_real() => Mnemonic::MoveVector,
            true => Mnemonic::MoveFloat,
        };
        self.binary(mnemonic, size, to, from);
    }

    pub(super) fn operation(&mut self, op: &Op) {
        match *op {
            Op::Define { mnemonic, size, result, from } => self.define(mnemonic, size, result, from),
            Op::Update { mnemonic, size, result, right, .. } => match mnemonic {
                // They keep the rest of their register, and would otherwise wait for whatever last wrote it.
                Mnemonic::Float(Float::SquareRoot) | Mnemonic::ConvertFloat => {
                    self.binary(mnemonic, size, result, result)
                }
                Mnemonic::Exchange => self.binary(mnemonic, size, right, result),
                _ => self.binary(mnemonic, size, result, right),
            },
            Op::Effect(Instruction { mnemonic, size, to, from }) => self.binary(mnemonic, size, to, from),
            Op::Choose { test: Test::Flags(code), size, result, yes, .. } if !result.is_float() => {
                self.binary(Mnemonic::MoveIf(code), size, result, yes);
            }
            Op::Choose { test: Test::FloatsDiffer, size, result, yes, .. } if !result.is_float() => {
                self.binary(Mnemonic::MoveIf(Code::NotEqual), size, result, yes);
                self.binary(Mnemonic::MoveIf(Code::Parity), size, result, yes);
            }
            Op::Choose { test, size, result, yes, .. } => {
                let done = self.new_label();
                self.jump_if(!test, done);
                self.copy_register(size, result, yes);
                self.bind(done);
            }
            Op::Divide { signed, size, right, .. } => self.divide(signed, size, right),
            Op::MultiplyWide { signed, size, right, .. } => {
                self.unary(
                    Mnemonic::Single(if signed { Single::MultiplySigned } else { Single::Multiply }),
                    size,
                    right,
                );
            }
            Op::CompareExchange { size, address, new, .. } => {
                self.binary(Mnemonic::CompareExchange, size, address, new)
            }
            Op::Fill { to, from, bytes, temporary } => {
                if from.is_none() {
                    self.binary(Mnemonic::XorVector, Size::Quad, temporary, temporary);
                }
                for offset in (0..bytes).step_by(16).map(|offset| offset.min(bytes - 16) as i32) {
                    if let Some(from) = from {
                        self.binary(Mnemonic::MoveUnaligned, Size::Quad, temporary, from.plus(offset));
                    }
                    self.binary(Mnemonic::MoveUnaligned, Size::Quad, to.plus(offset), temporary);
                }
            }
            Op::CopyLong { .. } => self.emit(Instruction::bare(Mnemonic::RepeatMove)),
            Op::ThreadCall { symbol, helper, .. } => self.thread_call(symbol, helper),
        }
    }

    fn define(&mut self, mnemonic: Mnemonic, size: Size, result: Register, from: Operand) {
        match (mnemonic, from) {
            (Mnemonic::Move, Operand::Immediate(0)) => self.binary(Mnemonic::XOR, Size::Long, result, result),
            (Mnemonic::XorVector, _) => self.binary(mnemonic, size, result, result),
            (Mnemonic::ToFloat { .. }, _) => {
                self.binary(Mnemonic::XorVector, size, result, result);
                self.binary(mnemonic, size, result, from);
            }
            // A sum is selected as `lea`, which ties no registers. Where they came out the same, `add` is cheaper.
            (
                Mnemonic::LoadAddress,
                Operand::Memory(Address { base: Base::Register(base), index, shift: 0, offset }),
            ) => match (index, offset) {
                (NO_INDEX, _) if base == result => self.binary(Mnemonic::ADD, size, result, i64::from(offset)),
                (_, 0) if base == result => self.binary(Mnemonic::ADD, size, result, index),
                (_, 0) if index == result => self.binary(Mnemonic::ADD, size, result, base),
                _ => self.binary(mnemonic, size, result, from),
            },
            _ => self.binary(mnemonic, size, result, from),
        }
    }

    fn divide(&mut self, signed: bool, size: Size, divisor: Register) {
        // On many processors, 32 bits divide several times as fast as 64.
        let done = (size == Size::Quad && self.options.optimize).then(|| {
            let (wide, done) = (self.new_label(), self.new_label());
            self.binary(Mnemonic::Move, size, RDX, RAX);
            self.binary(Mnemonic::OR, size, RDX, divisor);
            self.binary(Mnemonic::Shift(Shift::Right), size, RDX, 32);
            self.emit(Instruction::jump(Some(Code::NotEqual), wide));
            self.unary(Mnemonic::Single(Single::Divide), Size::Long, divisor);
            self.emit(Instruction::jump(None, done));
            self.bind(wide);
            done
        });
        if signed {
            self.unary(Mnemonic::SpreadSign, size, Operand::None);
        } else {
            self.binary(Mnemonic::XOR, Size::Long, RDX, RDX);
        }
        self.unary(Mnemonic::Single(if signed { Single::DivideSigned } else { Single::Divide }), size, divisor);
        done.into_iter().for_each(|done| self.bind(done));
    }

    fn thread_call(&mut self, symbol: SymbolId, helper: Option<SymbolId>) {
        let address = |via| Address::new(Base::Symbol(symbol, via), 0);
        let Some(helper) = helper else {
            self.binary(Mnemonic::Move, Size::Quad, RDI, address(Via::ThreadDescriptor));
            return self.unary(Mnemonic::CallThrough, Size::Quad, Address::at(RDI, 0));
        };
        self.emit(Instruction::bare(Mnemonic::SizePrefix));
        self.binary(Mnemonic::LoadAddress, Size::Quad, RDI, address(Via::ThreadDynamic));
        for mnemonic in [Mnemonic::SizePrefix, Mnemonic::SizePrefix, Mnemonic::WidePrefix, Mnemonic::Call(helper)] {
            self.emit(Instruction::bare(mnemonic));
        }
    }

    pub(super) fn jump_if(&mut self, test: Test, to: Label) {
        match test {
            Test::Flags(code) => self.emit(Instruction::jump(Some(code), to)),
            Test::FloatsDiffer => {
                self.emit(Instruction::jump(Some(Code::NotEqual), to));
                self.emit(Instruction::jump(Some(Code::Parity), to));
            }
            Test::FloatsEqual => {
                let differ = self.new_label();
                self.emit(Instruction::jump(Some(Code::NotEqual), differ));
                self.emit(Instruction::jump(Some(Code::NoParity), to));
                self.bind(differ);
            }
        }
    }

    pub(super) fn dispatch(&mut self, table: Label, index: Register, [start, target]: [Register; 2]) {
        let extend = Mnemonic::Extend { from: Size::Long, signed: true };
        self.binary(Mnemonic::LoadAddress, Size::Quad, start, Address::new(Base::Label(table), 0));
        self.binary(extend, Size::Quad, target, Address::indexed(start, index, 2));
        self.binary(Mnemonic::ADD, Size::Quad, target, start);
        self.unary(Mnemonic::JumpThrough, Size::Quad, target);
    }
}
