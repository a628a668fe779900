//! Generates the write barrier, and the functions that make and follow general refs.
//!
//! Invariant: whoever stores a young value in an object that is not young tells the collector the slot's address.

use crate::Primitive::{Add, Equal, Less, Subtract};
use crate::heap::{CType, Service};
use crate::passes::data::Lowering;
use crate::passes::data::build::{self, Draft, assign, binary, cast, integer};
use crate::passes::data::runtime::only;
use crate::{Expr, Name, TypeId};

impl Lowering<'_> {
    /// What to call a stored type in a function's name.
    fn stored_name(&self, ty: TypeId) -> Name {
        let types = &self.program.types;
        types[types.pointee(ty).unwrap_or(ty)].name.clone()
    }

    /// Assigns to a place in an object, which holds managed values.
    pub fn store(&mut self, place: Expr, value: Expr) -> Expr {
        let ty = place.ty;
        let slot = build::address_of(&mut self.program.types, place);
        self.helper(("store", ty, 0), vec![slot, value], |this| {
            let mut draft = Draft::new(format!("store_{}", this.stored_name(ty)), TypeId::VOID);
            let slot = draft.parameter("slot", this.program.types.pointer(ty));
            let value = draft.parameter("value", ty);
            draft.push(assign(build::deref(&this.program.types, slot.clone()), value.clone()));
            let is_old = build::not(this.is_young(slot.clone()));
            draft.end(if this.program.types.is_aggregate(ty) {
                let shape = integer(this.variable_shape(ty).into(), TypeId::UINT32);
                build::when(is_old, vec![this.service(Service::RememberParts, vec![slot, shape])])
            } else {
                // An immediate that looks young does no harm: the collector looks at the slot again.
                let condition = build::both(is_old, this.is_young(value));
                build::when(condition, vec![this.service(Service::Remember, vec![slot])])
            })
        })
    }

    /// Assigns, through a general ref, a value of a lowered type that holds managed values.
    pub fn store_through(&mut self, reference: Expr, value: Expr, ty: TypeId) -> Expr {
        self.helper(("store through", ty, 0), vec![reference, value], |this| {
            let mut draft = Draft::new(format!("store_{}_through", this.stored_name(ty)), TypeId::VOID);
            let (reference, value) = (draft.parameter("ref", this.general_ref()), draft.parameter("value", ty));
            let (object, place) = (this.ref_object(reference.clone()), this.follow(reference, ty));
            let outside = binary(object.clone(), Equal, build::zero(&this.program.types, object.ty));
            let (plain, span) = (assign(place.clone(), value.clone()), value.span);
            draft.end(Expr::choose(outside, plain, this.store(place, value), TypeId::VOID, span))
        })
    }

    fn is_young(&mut self, address: Expr) -> Expr {
        self.helper(only("is_young"), vec![address], |this| {
            let mut draft = Draft::new("is_young", TypeId::BOOLEAN);
            let address = cast(draft.parameter("address", this.c_type(CType::Address)), this.word());
            let offset = binary(address, Subtract, this.heap_member("young"));
            draft.answer(binary(offset, Less, this.heap_member("young_size")))
        })
    }

    pub fn ref_object(&self, reference: Expr) -> Expr {
        build::field(&self.program.types, reference, 0)
    }

    fn ref_offset(&self, reference: Expr) -> Expr {
        build::field(&self.program.types, reference, 1)
    }

    pub fn make_ref(&mut self, object: Expr, offset: Expr) -> Expr {
        self.helper(only("ref_into"), vec![object, offset], |this| {
            let ty = this.general_ref();
            let mut draft = Draft::new("ref_into", ty);
            let (object, offset) =
                (draft.parameter("object", this.any_value()), draft.parameter("offset", this.word()));
            let reference = draft.declare_mutable("ref", build::zero(&this.program.types, ty));
            draft.push(assign(this.ref_object(reference.clone()), object));
            draft.push(assign(this.ref_offset(reference.clone()), offset));
            draft.answer(reference)
        })
    }

    /// A ref to a part of what another leads to.
    pub fn narrow_ref(&mut self, reference: Expr, offset: Expr) -> Expr {
        self.helper(only("ref_to_part"), vec![reference, offset], |this| {
            let ty = this.general_ref();
            let mut draft = Draft::new("ref_to_part", ty);
            let (whole, offset) = (draft.parameter("whole", ty), draft.parameter("offset", this.word()));
            let offset = binary(this.ref_offset(whole.clone()), Add, offset);
            draft.answer(this.make_ref(this.ref_object(whole), offset))
        })
    }

    /// The place of a lowered type that a general ref leads to.
    pub fn follow(&mut self, reference: Expr, ty: TypeId) -> Expr {
        let address = self.helper(only("ref_address"), vec![reference], |this| {
            let result = this.program.types.pointer(TypeId::VOID);
            let mut draft = Draft::new("ref_address", result);
            let reference = draft.parameter("ref", this.general_ref());
            let object = cast(this.ref_object(reference.clone()), this.word());
            draft.answer(cast(binary(object, Add, this.ref_offset(reference)), result))
        });
        let pointer = self.program.types.pointer(ty);
        build::deref(&self.program.types, cast(address, pointer))
    }
}
