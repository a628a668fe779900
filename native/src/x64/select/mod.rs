//! Instruction selection for x86-64.

mod arithmetic;
mod conditions;
mod memory;
mod unary;

use super::instruction::{Address, Base, Instruction, Mnemonic, Operand, Size, Via};
use super::op::Op;
use super::{Selector, THREAD_LOCAL_HELPER};
use crate::Destination;
use crate::hir::{self, Type, ValueId};
use crate::machine::Format;
use crate::mir::Register;
use crate::module::SymbolId;

impl Selector<'_> {
    pub(super) fn instruction(&mut self, value: ValueId) {
        match *self.op(value) {
            hir::Op::Unary(unary, operand) => self.unary(value, unary, operand),
            hir::Op::Binary(binary, left, right) => self.binary(value, binary, left, right),
            hir::Op::Compare(..) => self.boolean(value),
            hir::Op::Select(condition, yes, no) => self.choose(value, condition, yes, no),
            hir::Op::ThreadLocal(symbol) => self.thread_local(value, symbol),
            hir::Op::Load(access) => {
                let (address, result) = (self.address_of(access), self.result(value));
                self.extend(result, self.size(value), address.into(), Size::of_bytes(access.bytes), access.signed);
            }
            hir::Op::Store(access, stored) => self.store(access, stored),
            hir::Op::Copy { to, from, size } => {
                let (to, from) = (self.address(to, 0), self.address(from, 0));
                self.fill(to, Some(from), size);
            }
            hir::Op::Zero { to, size } => {
                let to = self.address(to, 0);
                self.fill(to, None, size);
            }
            hir::Op::CompareAndSwap(access, expected, new) => self.compare_and_swap(value, access, expected, new),
            hir::Op::Fence => self.emit(Op::Effect(Instruction::bare(Mnemonic::Fence))),
            ref op => unreachable!("the driver selects {op:?}"),
        }
    }

    pub(super) fn constant_in_register(&mut self, value: ValueId) -> Register {
        let (ty, size) = (self.ty(value), self.size(value));
        let result = self.temporary(ty);
        match *self.op(value) {
            hir::Op::Constant(0) if ty.is_float() => self.define(Mnemonic::XorVector, size, result, Operand::None),
            hir::Op::Constant(bits) if ty.is_float() => {
                self.define(Mnemonic::MoveFloat, size, result, pooled(bits, size))
            }
            hir::Op::Constant(bits) => return self.integer(bits, size),
            hir::Op::Symbol(symbol, 0) => return self.symbol_in_register(symbol),
            _ => {
                let address = self.address(value, 0);
                self.define(Mnemonic::LoadAddress, size, result, address);
            }
        }
        result
    }

    fn integer(&mut self, value: i64, size: Size) -> Register {
        let size = if u32::try_from(value).is_ok() { Size::Long } else { size };
        self.defined(Mnemonic::Move, size, size.wrap(value))
    }

    fn is_far(&self, symbol: SymbolId) -> bool {
        self.module.symbols[symbol].scope.is_far()
    }

    fn symbol_in_register(&mut self, symbol: SymbolId) -> Register {
        let (mnemonic, via) =
            if self.is_far(symbol) { (Mnemonic::Move, Via::Table) } else { (Mnemonic::LoadAddress, Via::Itself) };
        self.defined(mnemonic, Size::Quad, Address::new(Base::Symbol(symbol, via), 0))
    }

    fn thread_local(&mut self, value: ValueId, symbol: SymbolId) {
        let (result, is_elf) = (self.result(value), self.module.machine.format == Format::Elf);
        if is_elf && self.options.destination == Destination::Executable {
            let offset =
                self.defined(Mnemonic::Move, Size::Quad, Address::new(Base::Symbol(symbol, Via::ThreadOffset), 0));
            return self.update(Mnemonic::ADD, Size::Quad, result, offset, Address::new(Base::Thread, 0));
        }
        let helper = is_elf.then(|| {
            let found = self.module.symbols.iter().find(|(_, symbol)| &*symbol.name == THREAD_LOCAL_HELPER);
            found.expect("lowering imports the helper").0
        });
        self.note_call(0);
        self.emit(Op::ThreadCall { result, symbol, helper });
    }

    fn size(&self, value: ValueId) -> Size {
        if self.ty(value).bytes() == 8 { Size::Quad } else { Size::Long }
    }

    fn immediate(&self, value: ValueId) -> Option<i64> {
        self.constant(value).filter(|&bits| i32::try_from(bits).is_ok() && !self.ty(value).is_float())
    }

    /// A load that an instruction can do in passing.
    fn full_load(&self, value: ValueId) -> Option<hir::Access> {
        self.load(value).filter(|access| access.bytes == self.ty(value).bytes())
    }

    /// Whether it would be no register as a second operand.
    fn folds(&self, value: ValueId) -> bool {
        self.constant(value).is_some() || self.full_load(value).is_some()
    }

    fn register_or_memory(&mut self, value: ValueId) -> Operand {
        match (self.full_load(value), self.constant(value)) {
            (Some(access), _) => self.address_of(access).into(),
            (_, Some(bits)) if self.ty(value).is_float() => pooled(bits, self.size(value)),
            _ => self.register(value).into(),
        }
    }

    fn operand(&mut self, value: ValueId) -> Operand {
        self.immediate(value).map_or_else(|| self.register_or_memory(value), Operand::Immediate)
    }

    fn define(&mut self, mnemonic: Mnemonic, size: Size, result: Register, from: impl Into<Operand>) {
        self.emit(Op::Define { mnemonic, size, result, from: from.into() });
    }

    fn update(&mut self, mnemonic: Mnemonic, size: Size, result: Register, left: Register, right: impl Into<Operand>) {
        self.emit(Op::Update { mnemonic, size, result, left, right: right.into() });
    }

    fn effect(&mut self, mnemonic: Mnemonic, size: Size, to: impl Into<Operand>, from: impl Into<Operand>) {
        self.emit(Op::Effect(Instruction::new(mnemonic, size, to, from)));
    }

    /// Into a new integer register.
    fn defined(&mut self, mnemonic: Mnemonic, size: Size, from: impl Into<Operand>) -> Register {
        let result = self.temporary(Type::I64);
        self.define(mnemonic, size, result, from);
        result
    }

    /// Likewise.
    fn updated(&mut self, mnemonic: Mnemonic, size: Size, left: Register, right: impl Into<Operand>) -> Register {
        let result = self.temporary(Type::I64);
        self.update(mnemonic, size, result, left, right);
        result
    }
}

fn pooled(bits: i64, size: Size) -> Operand {
    Operand::Pooled { bits: bits as u64 & u64::MAX >> (64 - size.bits()), bytes: size.bytes() }
}
