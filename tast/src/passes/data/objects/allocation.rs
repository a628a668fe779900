//! Generates the functions that make objects.
//!
//! A constructor takes the first values of the fields, so its caller need not hold them across a collection. Its fast
//! path bumps a pointer; only its slow twin, which asks the collector, has roots.

use crate::Primitive::{Add, Less, Subtract};
use crate::heap::{self, Record, Service};
use crate::passes::data::Lowering;
use crate::passes::data::build::{self, Draft, assign, binary, cast, integer};
use crate::passes::data::runtime::only;
use crate::{Constant, Expr, Field, Function, Inlining, TypeId};

impl Lowering<'_> {
    /// Makes an instance of a class, or a box of an unmanaged type, from lowered values of its first fields.
    pub fn construct(&mut self, ty: TypeId, mut values: Vec<Expr>, length: Option<Expr>) -> Expr {
        let is_zero = |value: &Expr| {
            matches!(value.as_constant(), Some(Constant::Zero | Constant::Integer(0) | Constant::Float(0)))
        };
        while values.last().is_some_and(is_zero) {
            values.pop();
        }
        let given = values.len();
        if self.locate_length(ty).is_some() {
            values.push(length.unwrap_or_else(|| integer(0, self.word())));
        }
        self.helper(("new", ty, given), values, |this| match this.young_size(ty) {
            Some(size) => this.write_fast_constructor(ty, given, size),
            None => this.write_slow_constructor(ty, given),
        })
    }

    /// The bytes that an object of this type takes, if that is fixed and it is born in the nursery.
    fn young_size(&mut self, ty: TypeId) -> Option<u64> {
        let record = self.object_struct(ty);
        let layout = self.layout(record);
        let young = layout.size <= heap::LARGEST_YOUNG_OBJECT
            && layout.alignment <= heap::OBJECT_ALIGNMENT
            && !self.fixed_cells.contains(&ty)
            && self.locate_length(ty).is_none();
        young.then(|| layout.size.next_multiple_of(heap::OBJECT_ALIGNMENT).max(heap::SMALLEST_OBJECT))
    }

    /// The fields of an instance or a box, with the types that they had.
    pub fn source_fields(&self, ty: TypeId) -> Vec<Field> {
        if self.source().is_managed(ty) { self.source().fields(ty).to_vec() } else { vec![Field::new("value", ty)] }
    }

    fn begin_constructor(&mut self, ty: TypeId, given: usize, suffix: &str) -> (Draft, Vec<Expr>) {
        let record = self.object_struct(ty);
        let mut draft = Draft::new(format!("new_{}{suffix}", self.program.types[record].name), self.object_pointer(ty));
        let fields = self.source_fields(ty).into_iter().take(given);
        let values = fields.map(|field| draft.parameter(field.name, self.lower_type(field.ty))).collect();
        (draft, values)
    }

    fn write_slow_constructor(&mut self, ty: TypeId, given: usize) -> Function {
        let young = self.young_size(ty).is_some();
        let (draft, values) = self.begin_constructor(ty, given, if young { "_slowly" } else { "" });
        let mut draft = draft.inlining(if young { Inlining::Never } else { Inlining::IfWorthIt });
        let word = self.word();
        let length = self.locate_length(ty).map_or(integer(0, word), |_| draft.parameter("length", word));
        let room = self.service(Service::Allocate, vec![self.class_index(ty), length]);
        let room = cast(room, self.object_pointer(ty));
        if values.is_empty() {
            return draft.answer(room);
        }
        let object = draft.declare("object", room);
        for (index, value) in (0..).zip(values) {
            let place = self.object_member(object.clone(), self.locate_field(ty, index));
            draft.push(if young || !self.is_traced(value.ty) {
                assign(place, value)
            } else {
                self.store(place, value)
            });
        }
        draft.answer(object)
    }

    fn write_fast_constructor(&mut self, ty: TypeId, given: usize, size: u64) -> Function {
        let (mut draft, values) = self.begin_constructor(ty, given, "");
        let (shape, size, pointer) = (self.class_index(ty), integer(size, self.word()), self.object_pointer(ty));
        let slowly = if values.is_empty() {
            cast(self.service(Service::Allocate, vec![shape.clone(), integer(0, self.word())]), pointer)
        } else {
            self.helper(("new slowly", ty, given), values.clone(), |this| this.write_slow_constructor(ty, given))
        };
        draft.push(build::when(self.nursery_lacks(size.clone()), vec![build::answer(slowly)]));
        let object = draft.declare("object", cast(self.bump(shape, size), pointer));
        let mut values = values.into_iter();
        for index in 0..self.source_fields(ty).len() as u32 {
            let place = self.object_member(object.clone(), self.locate_field(ty, index));
            let value = values.next().unwrap_or_else(|| build::zero(&self.program.types, place.ty));
            draft.push(assign(place, value));
        }
        draft.answer(object)
    }

    fn nursery_lacks(&mut self, size: Expr) -> Expr {
        self.helper(only("nursery_lacks"), vec![size], |this| {
            let mut draft = Draft::new("nursery_lacks", TypeId::BOOLEAN);
            let size = draft.parameter("size", this.word());
            draft.answer(binary(binary(this.heap_member("limit"), Subtract, this.heap_member("next")), Less, size))
        })
    }

    fn bump(&mut self, shape: Expr, size: Expr) -> Expr {
        self.helper(only("take_from_nursery"), vec![shape, size], |this| {
            let any = this.any_value();
            let mut draft = Draft::new("take_from_nursery", any);
            let (shape, size) = (draft.parameter("shape", TypeId::UINT32), draft.parameter("size", this.word()));
            let next = this.heap_member("next");
            let object = draft.declare("object", cast(next.clone(), any));
            draft.push(assign(next.clone(), binary(next, Add, size)));
            draft.push(assign(this.member(object.clone(), Record::Header, "shape"), shape));
            draft.push(assign(this.member(object.clone(), Record::Header, "state"), integer(0, TypeId::UINT32)));
            draft.answer(object)
        })
    }
}
