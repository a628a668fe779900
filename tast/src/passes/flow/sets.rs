//! Sets of run-time types, and the places that hold them.

use super::integers::UNBOUNDED;
use crate::{FunctionId, GlobalId, LocalId, MessageId, TypeId, Types};
use smallvec::{SmallVec, smallvec};

/// A larger set is as good as unknown.
const LARGEST: usize = 24;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Set {
    /// It may also be any object that its static type allows. Whether it may be nil is still for `types` to say.
    pub open: bool,
    /// Sorted.
    pub types: SmallVec<[TypeId; 4]>,
    /// Bounds the small integers in it: see `integers`.
    pub bits: u8,
}

impl Set {
    pub fn only(ty: TypeId) -> Set {
        let types = if ty == TypeId::BOOLEAN { smallvec![TypeId::TRUE, TypeId::FALSE] } else { smallvec![ty] };
        Set { open: false, types, bits: if ty == TypeId::SMALL_INTEGER { UNBOUNDED } else { 0 } }
    }

    pub fn small(bits: u8) -> Set {
        Set { bits, ..Set::only(TypeId::SMALL_INTEGER) }
    }

    pub fn is_empty(&self) -> bool {
        !self.open && self.types.is_empty()
    }

    /// The bound, if it holds only small integers.
    pub fn small_bits(&self) -> Option<u8> {
        (!self.open && self.types[..] == [TypeId::SMALL_INTEGER]).then_some(self.bits)
    }

    pub fn unknown() -> Set {
        Set { open: true, types: smallvec![TypeId::NIL], bits: UNBOUNDED }
    }

    pub fn admits(&self, types: &Types, within: TypeId, ty: TypeId) -> bool {
        self.types.contains(&ty) || self.open && ty != TypeId::NIL && types.is_subtype(ty, within)
    }

    /// Answers whether it grew.
    pub fn absorb(&mut self, other: &Set) -> bool {
        let mut grew = other.open && !self.open || other.bits > self.bits;
        self.bits = self.bits.max(other.bits);
        self.open |= other.open;
        for &ty in other.types.iter().filter(|&&ty| !self.open || ty == TypeId::NIL) {
            if let Err(index) = self.types.binary_search(&ty) {
                self.types.insert(index, ty);
                grew = true;
            }
        }
        self.open |= self.types.len() > LARGEST;
        if self.open {
            self.bits = UNBOUNDED;
            self.types.retain(|&mut ty| ty == TypeId::NIL);
        }
        grew
    }

    /// The part that a variable of type `ty` can hold.
    pub fn within(mut self, types: &Types, ty: TypeId) -> Set {
        self.types.retain(|&mut each| each == TypeId::NIL || types.is_subtype(each, ty));
        self
    }

    /// The answer, if `test` gives one answer for every type in the set.
    pub fn agree(&self, test: impl Fn(TypeId) -> bool) -> Option<bool> {
        let first = test(*self.types.first().filter(|_| !self.open)?);
        self.types.iter().all(|&ty| test(ty) == first).then_some(first)
    }

    /// The one unmanaged scalar type whose boxes are all that it holds.
    pub fn boxed_scalar(&self, types: &Types) -> Option<TypeId> {
        let unboxed = |ty| if ty == TypeId::TRUE || ty == TypeId::FALSE { TypeId::BOOLEAN } else { ty };
        let first = unboxed(*self.types.first()?);
        (types.scalar(first).is_some() && self.agree(|ty| unboxed(ty) == first) == Some(true)).then_some(first)
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Slot {
    Local(FunctionId, LocalId),
    Result(FunctionId),
    /// By the class that declares it.
    Field(TypeId, u32),
    /// Of all objects with this type of element.
    Elements(TypeId),
    Global(GlobalId),
    /// An argument or the result of all calls through a hub.
    Passed(Hub, usize),
    Answered(Hub),
}

/// All the functions that an indirect call may reach.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Hub {
    Message(MessageId),
    Closures(TypeId),
}

impl Slot {
    pub fn field(types: &Types, class: TypeId, index: u32) -> Slot {
        Slot::Field(types.declaring_class(class, index), index)
    }
}
