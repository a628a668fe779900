//! Loads, stores and their addressing modes.

use crate::arm64::Arm64;
use crate::arm64::immediate::offset_fits;
use crate::arm64::instruction::*;
use crate::arm64::op::Op;
use crate::hir::{self, Access, Location, Order, Type, ValueId};
use crate::mir::{self, Place, Register, Selector};

#[derive(Clone, Copy)]
enum Base {
    Frame(Place),
    Register(Register),
}

impl Selector<'_, Arm64> {
    pub(super) fn select_load(&mut self, value: ValueId, access: Access) {
        let (to, width) = (self.result(value), self.width(value));
        let is_extended = access.signed && !to.is_float() && 8 * access.bytes < width.bits();
        if access.order != Order::Atomic {
            let signed = if width == Width::X { Transfer::LoadSignedX } else { Transfer::LoadSignedW };
            return self.access(if is_extended { signed } else { Transfer::Load }, to, access);
        }
        let (base, register) = (self.whole_address(access), if is_extended { self.temporary(Type::I64) } else { to });
        self.plain(Instruction::Ordered { op: Ordered::Ldar, bytes: access.bytes, register, base });
        if is_extended {
            self.plain(Instruction::Extract {
                signed: true,
                width,
                to,
                from: register,
                low: 0,
                length: 8 * access.bytes,
            });
        }
    }

    pub(super) fn select_store(&mut self, access: Access, value: ValueId) {
        let register = self.stored(value);
        if access.order != Order::Atomic {
            return self.access(Transfer::Store, register, access);
        }
        let base = self.whole_address(access);
        self.plain(Instruction::Ordered { op: Ordered::Stlr, bytes: access.bytes, register, base });
    }

    pub(super) fn compare_and_swap(&mut self, value: ValueId, access: Access, expected: ValueId, new: ValueId) {
        let (address, expected, new) = (self.whole_address(access), self.register(expected), self.stored(new));
        self.emit(Op::CompareAndSwap { bytes: access.bytes, address, expected, new });
        self.set_boolean(value, Flags::Eq);
    }

    /// With no source, it stores zeros.
    pub(super) fn copy_bytes(&mut self, to: ValueId, from: Option<ValueId>, size: u32) {
        let (to, from) = (self.base(to), from.map(|from| self.base(from)));
        if from.is_none() && size >= 16 {
            self.plain(Instruction::Move { width: Width::X, to: VECTOR_SCRATCH, from: ZERO });
        }
        for (offset, bytes) in mir::pieces(size, 16) {
            let register = match (bytes, from) {
                (16, _) => VECTOR_SCRATCH,
                (_, None) => ZERO,
                _ => self.temporary(Type::I64),
            };
            if let Some(from) = from {
                self.transfer(Transfer::Load, bytes, register, from, offset as i32);
            }
            self.transfer(Transfer::Store, bytes, register, to, offset as i32);
        }
    }

    pub(in crate::arm64) fn pass_on_stack(&mut self, argument: ValueId, location: Location) {
        let ((offset, bytes), register) = (on_stack(location), self.stored(argument));
        self.transfer(Transfer::Store, bytes, register, Base::Frame(Place::Outgoing), offset);
    }

    pub(in crate::arm64) fn receive_from_stack(&mut self, parameter: ValueId, location: Location) {
        let ((offset, bytes), register) = (on_stack(location), self.result(parameter));
        self.transfer(Transfer::Load, bytes, register, Base::Frame(Place::Incoming), offset);
    }

    fn stored(&mut self, value: ValueId) -> Register {
        if self.constant(value) == Some(0) { ZERO } else { self.register(value) }
    }

    fn access(&mut self, kind: Transfer, register: Register, access: Access) {
        let (address, offset) = self.displaced(access.address, access.offset);
        match *self.op(address) {
            hir::Op::Binary(hir::Binary::Add, left, right) if offset == 0 && self.is_local(address) => {
                let address = self.indexed(left, right, access.bytes);
                self.plain(Instruction::Transfer { kind, bytes: access.bytes, register, address });
            }
            _ => {
                let base = self.base(address);
                self.transfer(kind, access.bytes, register, base, offset);
            }
        }
    }

    fn indexed(&mut self, left: ValueId, right: ValueId, bytes: u8) -> Address {
        if let Some(offset) = self.constant(right).filter(|&offset| offset_fits(offset, bytes)) {
            return Address::Offset(self.register(left), offset as i32);
        }
        let unscaled = |value| self.scaled(value).filter(|&(_, count)| u32::from(count) == bytes.ilog2());
        let (base, index, scaled) = match (unscaled(left), unscaled(right)) {
            (_, Some((index, _))) => (left, index, true),
            (Some((index, _)), _) => (right, index, true),
            _ => (left, right, false),
        };
        let (index, extend) = match *self.op(index) {
            hir::Op::Unary(hir::Unary::Extend { bits: 32, signed }, narrow) if self.is_local(index) => {
                (narrow, Extend::of(32, signed))
            }
            _ => (index, Extend::Uxtx),
        };
        Address::Indexed { base: self.register(base), index: self.register(index), extend, scaled }
    }

    fn base(&mut self, address: ValueId) -> Base {
        match *self.op(address) {
            hir::Op::Slot(slot) => Base::Frame(self.slot(slot)),
            _ => Base::Register(self.register(address)),
        }
    }

    fn transfer(&mut self, kind: Transfer, bytes: u8, register: Register, base: Base, offset: i32) {
        let address = match base {
            Base::Frame(place) => return self.emit(Op::FrameTransfer { kind, bytes, register, place, offset }),
            Base::Register(base) if offset_fits(offset.into(), bytes) => Address::Offset(base, offset),
            Base::Register(base) => {
                Address::Indexed { base, index: self.integer(offset as u64), extend: Extend::Uxtx, scaled: false }
            }
        };
        self.plain(Instruction::Transfer { kind, bytes, register, address });
    }

    fn whole_address(&mut self, access: Access) -> Register {
        let base = self.register(access.address);
        self.displace(base, access.offset)
    }
}

fn on_stack(location: Location) -> (i32, u8) {
    match location {
        Location::Stack { offset, bytes } => (offset as i32, bytes),
        _ => unreachable!("AArch64 passes nothing in a {location:?}"),
    }
}
