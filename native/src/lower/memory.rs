//! Addresses, slots, and the moving of bytes.

use super::builder::Builder;
use super::{LARGEST_REACH, Shape};
use crate::hir::{Access, Binary, Op, Order, Region, Slot, Type, Unary, ValueId};
use crate::module::SymbolId;
use smelt_tast::layout::Layout;
use smelt_tast::{GlobalId, TypeId};

/// Past this many bytes, libc moves them faster than straight code would.
const LONGEST_UNROLLED: u64 = 128;
const STACK_ALIGNMENT: u64 = 16;

#[derive(Clone, Copy)]
pub struct Place {
    pub address: ValueId,
    pub offset: i32,
    pub volatile: bool,
    pub region: Region,
}

impl Place {
    pub fn at(address: ValueId) -> Place {
        Place { address, offset: 0, volatile: false, region: Region::ANY }
    }

    pub fn access(self, bytes: u8, signed: bool) -> Access {
        let order = if self.volatile { Order::Volatile } else { Order::Plain };
        Access { address: self.address, offset: self.offset, bytes, signed, order, region: self.region }
    }
}

/// Where a local is.
#[derive(Clone, Copy)]
pub enum Storage {
    /// It will need no address.
    Unset,
    /// It will need an address.
    Unplaced,
    Value(ValueId),
    /// At the first multiple of an alignment from an address.
    Memory(ValueId, u64),
}

impl Builder<'_, '_> {
    pub fn layout(&mut self, ty: TypeId) -> Layout {
        self.lowering.layout(ty, self.span)
    }

    pub fn reserve(&mut self, layout: Layout) -> Storage {
        let size = layout.size.max(1).saturating_add(layout.alignment.saturating_sub(STACK_ALIGNMENT));
        self.frame_size = self.frame_size.saturating_add(size);
        if self.frame_size > LARGEST_REACH {
            self.lowering.refuse(self.span, "a function whose variables come near 2 GB together");
        }
        let alignment = layout.alignment.min(STACK_ALIGNMENT) as u32;
        let slot = self.function.slots.push(Slot { size: size as u32, alignment });
        Storage::Memory(self.emit(Op::Slot(slot), Type::I64), layout.alignment)
    }

    pub fn place_of(&mut self, storage: Storage) -> Place {
        match storage {
            Storage::Memory(address, ..=STACK_ALIGNMENT) => Place::at(address),
            Storage::Memory(address, alignment) => {
                let past = self.with_constant(Binary::Add, address, alignment as i64 - 1);
                Place::at(self.with_constant(Binary::And, past, -(alignment as i64)))
            }
            _ => unreachable!("a local that needs an address has one"),
        }
    }

    pub fn temporary(&mut self, layout: Layout) -> Place {
        let storage = self.reserve(layout);
        self.place_of(storage)
    }

    pub fn symbol(&mut self, symbol: SymbolId) -> ValueId {
        self.emit(Op::Symbol(symbol, 0), Type::I64)
    }

    pub fn global(&mut self, id: GlobalId) -> Place {
        let (global, symbol) = (&self.lowering.program.globals[id], self.lowering.global_symbol(id));
        let address = match global.thread_local {
            true if self.lowering.emulates_thread_locals() => {
                let record = self.symbol(symbol);
                self.call_c("__emutls_get_address", &[record], TypeId::UINT64)[0]
            }
            true => self.emit(Op::ThreadLocal(symbol), Type::I64),
            false => self.symbol(symbol),
        };
        Place::at(address)
    }

    pub fn past(&mut self, place: Place, bytes: i64) -> Place {
        // Half the range is left for the parts of what lies there.
        match bytes.wrapping_add(place.offset.into()) {
            offset if offset.unsigned_abs() < 1 << 30 => Place { offset: offset as i32, ..place },
            offset => Place { address: self.with_constant(Binary::Add, place.address, offset), offset: 0, ..place },
        }
    }

    /// The place so many elements on. The index is an `I64`.
    pub fn indexed(&mut self, place: Place, index: ValueId, size: u64) -> Place {
        if let Some(index) = self.function.as_constant(index) {
            return self.past(place, index.wrapping_mul(size as i64));
        }
        let bytes = match size {
            1 => index,
            _ if size.is_power_of_two() => self.with_constant(Binary::ShiftLeft, index, size.ilog2().into()),
            _ => self.with_constant(Binary::Multiply, index, size as i64),
        };
        Place { address: self.binary(Binary::Add, place.address, bytes), ..place }
    }

    pub fn address(&mut self, place: Place) -> ValueId {
        match self.function.values[place.address].op {
            _ if place.offset == 0 => place.address,
            Op::Symbol(symbol, 0) if place.offset > 0 => self.emit(Op::Symbol(symbol, place.offset), Type::I64),
            _ => self.with_constant(Binary::Add, place.address, place.offset.into()),
        }
    }

    pub fn load(&mut self, place: Place, shape: Shape) -> ValueId {
        self.emit(Op::Load(place.access(shape.bytes, shape.signed && shape.is_narrow())), shape.ty)
    }

    pub fn store(&mut self, place: Place, bytes: u8, value: ValueId) {
        self.emit(Op::Store(place.access(bytes, false), value), Type::Void);
    }

    /// Reads any number of bytes up to the type's, and none beyond them.
    pub fn load_bytes(&mut self, place: Place, bytes: u8, ty: Type) -> ValueId {
        let first = 1 << bytes.ilog2();
        let low = self.emit(Op::Load(place.access(first, false)), ty);
        if first == bytes {
            return low;
        }
        let rest = self.past(place, first.into());
        let high = self.load_bytes(rest, bytes - first, ty);
        let high = self.with_constant(Binary::ShiftLeft, high, i64::from(first) * 8);
        self.binary(Binary::Or, low, high)
    }

    pub fn store_bytes(&mut self, place: Place, bytes: u8, value: ValueId) {
        let first = 1 << bytes.ilog2();
        self.store(place, first, value);
        if first < bytes {
            let rest = self.past(place, first.into());
            let high = self.with_constant(Binary::ShiftRight { signed: false }, value, i64::from(first) * 8);
            self.store_bytes(rest, bytes - first, high);
        }
    }

    pub fn copy(&mut self, to: Place, from: Place, layout: Layout) {
        let size = layout.size;
        if size <= LONGEST_UNROLLED && (to.volatile || from.volatile) {
            let width = layout.alignment.min(8);
            for offset in (0..size as i64).step_by(width as usize) {
                let (to, from) = (self.past(to, offset), self.past(from, offset));
                let part = self.load_bytes(from, width as u8, Type::I64);
                self.store(to, width as u8, part);
            }
        } else if size > 0 {
            let (to, from) = (self.address(to), self.address(from));
            if size <= LONGEST_UNROLLED {
                self.emit(Op::Copy { to, from, size: size as u32 }, Type::Void);
            } else {
                let size = self.constant(size as i64, Type::I64);
                self.call_c("memmove", &[to, from, size], TypeId::VOID);
            }
        }
    }

    pub fn zero(&mut self, place: Place, size: u64) {
        let to = self.address(place);
        if size > LONGEST_UNROLLED || place.volatile {
            let arguments = [to, self.constant(0, Type::I32), self.constant(size as i64, Type::I64)];
            self.call_c("memset", &arguments, TypeId::VOID);
        } else if size > 0 {
            self.emit(Op::Zero { to, size: size as u32 }, Type::Void);
        }
    }

    /// The same bits in the other kind of register.
    pub fn bit_cast(&mut self, value: ValueId, ty: Type) -> ValueId {
        if self.type_of(value).is_float() == ty.is_float() { value } else { self.unary(Unary::BitCast, value, ty) }
    }
}
