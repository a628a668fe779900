//! Addressing modes, and the operations on memory.

use crate::hir::{self, Access, Binary, Location, Order, Type, Unary, ValueId};
use crate::mir::{Place, Register, pieces};
use crate::x64::Selector;
use crate::x64::instruction::{Address, Base, Code, Mnemonic, NO_INDEX, Operand, Size, Via};
use crate::x64::op::Op;

/// Offsets under this still fit 32 bits once a frame's size or a symbol's distance is added.
const NEAR: i64 = 1 << 19;
const LONGEST_UNROLLED: u32 = 256;

impl Selector<'_> {
    pub(super) fn address_of(&mut self, access: Access) -> Address {
        self.address(access.address, access.offset)
    }

    pub(super) fn address(&mut self, value: ValueId, offset: i32) -> Address {
        let mut offset = i64::from(offset);
        let mut base = self.without_constant(value, 0, &mut offset);
        let (mut index, mut shift) = (NO_INDEX, 0);
        if let (&hir::Op::Binary(Binary::Add, left, right), true) = (self.op(base), self.is_as_frequent(base)) {
            let is_slot = matches!(self.op(right), hir::Op::Slot(_));
            let swap = is_slot || self.index(left).is_some() && self.index(right).is_none();
            let (left, right) = if swap { (right, left) } else { (left, right) };
            if self.immediate(right).is_none() {
                let (unscaled, by) = self.index(right).unwrap_or((right, 0));
                let unscaled = self.without_constant(unscaled, by, &mut offset);
                (base, index, shift) = (self.without_constant(left, 0, &mut offset), self.register(unscaled), by);
            }
        }
        let base = match *self.op(base) {
            hir::Op::Slot(slot) if (-NEAR..=i64::from(self.function.slots[slot].size) + NEAR).contains(&offset) => {
                Base::Frame(self.slot(slot))
            }
            hir::Op::Symbol(symbol, past) if i32::try_from(offset + i64::from(past)).is_ok() => {
                offset += i64::from(past);
                if self.is_far(symbol) || index != NO_INDEX || offset.abs() >= NEAR {
                    let whole = hir::Op::Symbol(symbol, 0);
                    Base::Register(self.hoist(&whole, Type::I64, |selector| selector.symbol_in_register(symbol)))
                } else {
                    Base::Symbol(symbol, Via::Itself)
                }
            }
            _ => Base::Register(self.register(base)),
        };
        Address { base, index, shift, offset: offset as i32 }
    }

    /// Moves what is added to the value, shifted, into the offset.
    fn without_constant(&self, mut value: ValueId, shift: u8, offset: &mut i64) -> ValueId {
        while let hir::Op::Binary(binary @ (Binary::Add | Binary::Subtract), left, right) = *self.op(value)
            && let Some(added) = self.immediate(right).map(|added| if binary == Binary::Add { added } else { -added })
            && (self.use_count(value) == 1 && self.is_as_frequent(value) || self.op(left).is_constant())
            && (*offset + (added << shift)).abs() < 1 << 30
        {
            *offset += added << shift;
            value = left;
        }
        match self.stepped(value) {
            Some((next, added)) if added.unsigned_abs() < 1 << 16 && offset.abs() < 1 << 30 => {
                *offset -= added << shift;
                next
            }
            _ => value,
        }
    }

    /// The value as an index and a shift.
    pub(super) fn index(&self, value: ValueId) -> Option<(ValueId, u8)> {
        self.scaled(value).filter(|&(_, shift)| shift <= 3)
    }

    /// Reads the low `narrow` of a register, or as much memory.
    pub(super) fn extend(&mut self, result: Register, size: Size, from: Operand, narrow: Size, signed: bool) {
        match narrow {
            _ if result.is_float() => self.define(Mnemonic::MoveFloat, size, result, from),
            _ if narrow >= size => self.define(Mnemonic::Move, size, result, from),
            Size::Long if !signed => self.define(Mnemonic::Move, narrow, result, from),
            _ => self.define(
                Mnemonic::Extend { from: narrow, signed },
                if signed { size } else { Size::Long },
                result,
                from,
            ),
        }
    }

    /// The value, less any conversions that leave its low `size` as it is.
    fn low_part(&self, mut value: ValueId, size: Size) -> ValueId {
        loop {
            match self.sole(value) {
                Some(&hir::Op::Unary(Unary::Truncate, wide)) => value = wide,
                Some(&hir::Op::Unary(Unary::Extend { bits, .. }, narrow)) if bits >= size.bits() => value = narrow,
                _ => return value,
            }
        }
    }

    pub(super) fn store(&mut self, access: Access, value: ValueId) {
        let size = Size::of_bytes(access.bytes);
        let (address, value) = (self.address_of(access), self.low_part(value, size));
        if access.order == Order::Atomic {
            let value = self.register(value);
            self.updated(Mnemonic::Exchange, size, value, address);
        } else if let Some((mnemonic, operand)) = self.change_in_place(access, value) {
            let operand = self.immediate_or_register(operand, size);
            self.effect(mnemonic, size, address, operand);
        } else {
            self.store_at(address, size, value);
        }
    }

    /// The instruction and its operand, if the value is computed from what the access already holds.
    fn change_in_place(&self, access: Access, value: ValueId) -> Option<(Mnemonic, ValueId)> {
        let &hir::Op::Binary(binary, left, right) = self.sole(value)? else { return None };
        let mnemonic = match binary {
            _ if self.ty(value).is_float() || access.order != Order::Plain => return None,
            Binary::Add => Mnemonic::ADD,
            Binary::Subtract => Mnemonic::SUBTRACT,
            Binary::And => Mnemonic::AND,
            Binary::Or => Mnemonic::OR,
            Binary::Xor => Mnemonic::XOR,
            _ => return None,
        };
        let same_base = |other| {
            other == access.address || self.op(other).is_constant() && self.op(other) == self.op(access.address)
        };
        let is_old = |value| {
            self.load(value)
                .is_some_and(|old| (old.offset, old.bytes) == (access.offset, access.bytes) && same_base(old.address))
        };
        match binary {
            _ if is_old(left) => Some((mnemonic, right)),
            Binary::Subtract => None,
            _ => is_old(right).then_some((mnemonic, left)),
        }
    }

    /// Even a float's bits may be an immediate.
    fn immediate_or_register(&mut self, value: ValueId, size: Size) -> Operand {
        let immediate = self.constant(value).map(|bits| size.wrap(bits)).filter(|&bits| i32::try_from(bits).is_ok());
        immediate.map_or_else(|| self.register(value).into(), Operand::Immediate)
    }

    fn store_at(&mut self, address: Address, size: Size, value: ValueId) {
        let from = self.immediate_or_register(value, size);
        let is_float = matches!(from, Operand::Register(register) if register.is_float());
        self.effect(if is_float { Mnemonic::MoveFloat } else { Mnemonic::Move }, size, address, from);
    }

    /// With no source, zeros.
    pub(super) fn fill(&mut self, to: Address, from: Option<Address>, bytes: u32) {
        if let (Some(from), true) = (from, bytes > LONGEST_UNROLLED) {
            let [to, from] = [to, from].map(|address| self.defined(Mnemonic::LoadAddress, Size::Quad, address));
            let bytes = self.integer(bytes.into(), Size::Quad);
            return self.emit(Op::CopyLong { to, from, bytes });
        }
        // Few bytes were likely just stored field by field, and a wider load would wait for them to reach the cache.
        if bytes > 16 {
            let temporary = self.temporary(Type::F64);
            return self.emit(Op::Fill { to, from, bytes, temporary });
        }
        for (offset, bytes) in pieces(bytes, 8) {
            let size = Size::of_bytes(bytes);
            let part = from.map_or(Operand::Immediate(0), |from| {
                let part = self.temporary(Type::I64);
                self.extend(part, Size::Quad, from.plus(offset as i32).into(), size, false);
                part.into()
            });
            self.effect(Mnemonic::Move, size, to.plus(offset as i32), part);
        }
    }

    pub(super) fn compare_and_swap(&mut self, value: ValueId, access: Access, expected: ValueId, new: ValueId) {
        let (address, expected, new) = (self.address_of(access), self.register(expected), self.register(new));
        let (zero, result) = (self.integer(0, Size::Long), self.result(value));
        self.emit(Op::CompareExchange { size: Size::of_bytes(access.bytes), address, expected, new });
        self.update(Mnemonic::Set(Code::Equal), Size::Byte, result, zero, Operand::None);
    }

    pub(in crate::x64) fn store_argument(&mut self, argument: ValueId, location: Location) {
        let outgoing = |offset: u32| Address::new(Base::Frame(Place::Outgoing), offset as i32);
        match location {
            Location::Stack { offset, .. } => self.store_at(outgoing(offset), self.size(argument), argument),
            Location::Block { offset, size } => {
                let from = self.address(argument, 0);
                self.fill(outgoing(offset), Some(from), size);
            }
            Location::Register(_) => unreachable!("the driver passes registers"),
        }
    }

    pub(in crate::x64) fn load_parameter(&mut self, parameter: ValueId, location: Location) {
        let incoming = |offset: u32| Address::new(Base::Frame(Place::Incoming), offset as i32);
        let (result, size) = (self.result(parameter), self.size(parameter));
        match location {
            Location::Stack { offset, .. } => self.extend(result, size, incoming(offset).into(), size, false),
            Location::Block { offset, .. } => self.define(Mnemonic::LoadAddress, size, result, incoming(offset)),
            Location::Register(_) => unreachable!("the driver receives registers"),
        }
    }
}
