//! The C types of managed values, objects and refs.
//!
//! An object is a struct: the header or its superclass's struct, then its length if its class brings elements, then
//! the class's own fields. The elements follow the struct. A box is a header and a `value`.
//!
//! Invariant: a field is reached only through the struct of the class that declares it, the header only as a header,
//! and an element only through its own type, so C's aliasing rules hold.

use crate::heap::{Record, Service};
use crate::layout::{Layout, Layouts};
use crate::passes::data::build::{self, Draft};
use crate::passes::data::runtime::only;
use crate::passes::data::{Lowering, voids};
use crate::{Expr, ExprKind, Field, Primitive, Signature, Struct, TypeId, TypeKind, Types};
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::BTreeSet;

#[derive(Default)]
pub struct Representation {
    /// The types as they were before any was lowered. A struct keeps its id, and its fields change.
    pub source: Types,
    /// The pointer types that are managed values.
    pub traced: FxHashSet<TypeId>,
    /// Those of them that lead to fixed cells.
    pub fixed: FxHashSet<TypeId>,
    lowered: FxHashMap<TypeId, TypeId>,
    structs: FxHashMap<TypeId, TypeId>,
    /// The source type and the struct of each whose fields are yet to be lowered.
    unfinished: Vec<(TypeId, TypeId)>,
    general_ref: Option<TypeId>,
}

/// Whether a variable of this managed type may hold an immediate.
pub fn admits_immediates(types: &Types, ty: TypeId) -> bool {
    ty < TypeId::C_STRING && types.fields(ty).is_empty() && types.element(ty).is_none()
}

/// The class whose struct has the length.
fn element_owner(types: &Types, class: TypeId) -> Option<TypeId> {
    types.ancestry(class).take_while(|&each| types.is_managed(each) && types.element(each).is_some()).last()
}

pub fn brings_elements(types: &Types, class: TypeId) -> bool {
    element_owner(types, class) == Some(class)
}

/// The nearest superclass that adds anything to an object.
pub fn base_class(types: &Types, ty: TypeId) -> Option<TypeId> {
    let parent = types[ty].supertype.filter(|&parent| types.is_managed(ty) && types.is_managed(parent))?;
    let last_field = types.fields(parent).len().checked_sub(1);
    element_owner(types, parent).or(last_field.map(|index| types.declaring_class(parent, index as u32)))
}

pub fn inherited_fields(types: &Types, class: TypeId) -> usize {
    base_class(types, class).map_or(0, |base| types.fields(base).len())
}

impl Lowering<'_> {
    pub fn source(&self) -> &Types {
        &self.representation.source
    }

    pub fn layout(&self, lowered: TypeId) -> Layout {
        self.program.layouts().of(lowered)
    }

    pub fn lower_type(&mut self, ty: TypeId) -> TypeId {
        let lowered = self.begin_type(ty);
        self.finish_structs();
        lowered
    }

    /// The struct of a class's instances, or of the boxes of an unmanaged type.
    pub fn object_struct(&mut self, ty: TypeId) -> TypeId {
        let lowered = self.begin_object(ty);
        self.finish_structs();
        lowered
    }

    pub fn object_pointer(&mut self, ty: TypeId) -> TypeId {
        let record = self.object_struct(ty);
        self.program.types.pointer(record)
    }

    fn begin_type(&mut self, ty: TypeId) -> TypeId {
        if let Some(&known) = self.representation.lowered.get(&ty) {
            return known;
        }
        let Some(source) = self.source().table.get(ty) else { return ty };
        let lowered = match source.kind.clone() {
            TypeKind::Class(_) if admits_immediates(self.source(), ty) => self.any_value(),
            TypeKind::Class(_) => {
                let record = self.begin_object(ty);
                self.program.types.pointer(record)
            }
            TypeKind::Ref(_) if self.heap_refs => self.general_ref(),
            TypeKind::Ref(to) => {
                let to = self.begin_type(to);
                self.program.types.pointer(to)
            }
            TypeKind::Pointer { to, qualifiers } => {
                let to = self.begin_type(to);
                self.program.types.intern(TypeKind::Pointer { to, qualifiers })
            }
            TypeKind::Array { element, length } => {
                let element = self.begin_type(element);
                self.program.types.intern(TypeKind::Array { element, length })
            }
            TypeKind::FunctionPointer(Signature { mut parameters, result, variadic }) => {
                parameters.retain(|&parameter| !voids::is_empty(parameter));
                let parameters = parameters.into_iter().map(|parameter| self.begin_type(parameter)).collect();
                let signature = Signature { parameters, result: self.begin_type(result), variadic };
                self.program.types.intern(TypeKind::FunctionPointer(signature))
            }
            TypeKind::Struct(_) => {
                self.representation.unfinished.push((ty, ty));
                ty
            }
            _ => ty,
        };
        self.representation.lowered.insert(ty, lowered);
        lowered
    }

    fn begin_object(&mut self, ty: TypeId) -> TypeId {
        if let Some(&known) = self.representation.structs.get(&ty) {
            return known;
        }
        let name = &self.source()[ty].name;
        let name = if self.source().is_managed(ty) { name.to_string() } else { format!("{name}Box") };
        let record = self.declare_struct(name, Vec::new());
        let pointer = self.program.types.pointer(record);
        self.representation.traced.insert(pointer);
        if self.fixed_cells.contains(&ty) {
            self.representation.fixed.insert(pointer);
        }
        self.representation.structs.insert(ty, record);
        self.representation.unfinished.push((ty, record));
        record
    }

    pub fn declare_struct(&mut self, name: String, fields: Vec<Field>) -> TypeId {
        self.program.types.declare(name, TypeKind::Struct(Struct { fields, ..Struct::default() }), TypeId::ANY_STRUCT)
    }

    fn finish_structs(&mut self) {
        while let Some((ty, record)) = self.representation.unfinished.pop() {
            let mut lowered = if ty == record { self.source().fields(ty).to_vec() } else { self.object_fields(ty) };
            for field in &mut lowered {
                field.ty = self.begin_type(field.ty);
            }
            if let TypeKind::Struct(Struct { fields, .. }) = &mut self.program.types[record].kind {
                *fields = lowered;
            }
        }
    }

    fn object_fields(&mut self, ty: TypeId) -> Vec<Field> {
        let first = match base_class(self.source(), ty) {
            Some(base) => Field::new("base", self.begin_object(base)),
            None => Field::new("header", self.record(Record::Header)),
        };
        let source = self.source();
        let mut fields = vec![first];
        if !source.is_managed(ty) {
            fields.push(Field::new("value", ty));
            return fields;
        }
        if let Some(element) = source.element(ty).filter(|_| brings_elements(source, ty)) {
            // The struct must end where an element may start.
            let layouts = Layouts::new(source, &self.program.target);
            let alignment = layouts.of(element).alignment;
            if alignment > layouts.of(self.word()).alignment {
                fields[0].qualifiers.alignment = alignment as u32;
            }
            fields.push(Field::new("length", self.word()));
        }
        fields.extend_from_slice(&source.fields(ty)[inherited_fields(source, ty)..]);
        // Making an object is assigning to its fields.
        fields.iter_mut().for_each(|field| field.qualifiers.constant = false);
        fields
    }

    /// An object and an offset in it, or nil and an address.
    pub fn general_ref(&mut self) -> TypeId {
        let known = self.representation.general_ref.unwrap_or_else(|| {
            let fields = vec![Field::new("object", self.any_value()), Field::new("offset", self.word())];
            self.declare_struct("Ref".into(), fields)
        });
        *self.representation.general_ref.insert(known)
    }

    /// Casts a lowered value if it is a pointer of another type.
    pub fn coerce(&self, mut value: Expr, ty: TypeId) -> Expr {
        let is_pointer = |ty: TypeId| matches!(self.program.types[ty].kind, TypeKind::Pointer { .. });
        if value.ty == ty || !is_pointer(ty) || !is_pointer(value.ty) {
            return value;
        }
        match &mut value.kind {
            ExprKind::Constant(_) => Expr { ty, ..value },
            ExprKind::Cast(inner) => build::cast(inner.take(), ty),
            _ => build::cast(value, ty),
        }
    }

    /// The class that declares a field, and the field's index in that class's struct. A box has one field.
    pub fn locate_field(&self, ty: TypeId, index: u32) -> (TypeId, u32) {
        if !self.source().is_managed(ty) {
            return (ty, 1);
        }
        let class = self.source().declaring_class(ty, index);
        let first = 1 + u32::from(brings_elements(self.source(), class));
        (class, first + index - inherited_fields(self.source(), class) as u32)
    }

    /// The class that brings the elements, and the index of the length in its struct.
    pub fn locate_length(&self, ty: TypeId) -> Option<(TypeId, u32)> {
        Some((element_owner(self.source(), ty)?, 1))
    }

    pub fn length_offset(&mut self, ty: TypeId) -> Option<u64> {
        let (class, index) = self.locate_length(ty)?;
        let record = self.object_struct(class);
        Some(self.program.layouts().record(record).offsets[index as usize])
    }

    /// The number of elements of a lowered object whose type was `declared`.
    pub fn length(&mut self, object: Expr, declared: TypeId) -> Expr {
        if let Some(length) = self.locate_length(declared) {
            return self.object_member(object, length);
        }
        self.helper(only("length_of"), vec![object], |this| {
            let word = this.word();
            let mut draft = Draft::new("length_of", word);
            let object = draft.parameter("object", this.any_value());
            let classes = this.classes.types.clone();
            let offsets: BTreeSet<u64> = classes.into_iter().filter_map(|class| this.length_offset(class)).collect();
            let (Some(&offset), 1) = (offsets.first(), offsets.len()) else {
                return draft.answer(this.service(Service::Length, vec![object]));
            };
            let words = build::cast(object, this.program.types.pointer(word));
            let index = build::integer(offset / u64::from(this.program.target.pointer_size), word);
            draft.answer(build::deref(&this.program.types, build::binary(words, Primitive::Offset, index)))
        })
    }

    /// A place that `locate_field` or `locate_length` has found.
    pub fn object_member(&mut self, object: Expr, (class, index): (TypeId, u32)) -> Expr {
        let pointer = self.object_pointer(class);
        let types = &self.program.types;
        build::field(types, build::deref(types, self.coerce(object, pointer)), index)
    }

    /// The address of the first element of an object of this class.
    pub fn elements(&mut self, object: Expr, class: TypeId) -> Expr {
        let owner = element_owner(self.source(), class).expect("the class has elements");
        self.helper(("elements", owner, 0), vec![object], |this| {
            let element = this.lower_type(this.source().element(owner).expect("the class has elements"));
            let result = this.program.types.pointer(element);
            let mut draft = Draft::new(format!("{}_elements", this.source()[owner].name), result);
            let object = draft.parameter("object", this.object_pointer(owner));
            let end = build::binary(object, Primitive::Offset, build::integer(1, TypeId::INT32));
            draft.answer(build::cast(end, result))
        })
    }
}
