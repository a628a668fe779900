//! Sizes, alignments and field offsets, by C's rules for the target.

use crate::{Field, Target, TypeId, TypeKind, Types};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Layout {
    pub size: u64,
    pub alignment: u64,
}

/// Where each of a run of fields lies, and the room that they take with their padding.
#[derive(Clone, Debug)]
pub struct RecordLayout {
    pub offsets: Vec<u64>,
    pub whole: Layout,
}

#[derive(Clone, Copy)]
pub struct Layouts<'a> {
    pub types: &'a Types,
    pub target: &'a Target,
    /// The bytes that a managed value or a ref takes. No program can observe them, so the evaluator picks its own.
    pub managed_size: u64,
}

impl<'a> Layouts<'a> {
    pub fn new(types: &'a Types, target: &'a Target) -> Self {
        Layouts { types, target, managed_size: target.pointer_size.into() }
    }

    /// The layout of a variable of this type. Sizes saturate, so that a caller can refuse a vast one.
    pub fn of(&self, ty: TypeId) -> Layout {
        let alignments = &self.target.alignments;
        let aligned = |size: u64, alignment: u8| Layout { size, alignment: alignment.into() };
        let scalar = |size: u64| aligned(size, alignments.of_integer(size));
        let pointer = aligned(self.target.pointer_size.into(), alignments.pointer);
        match &self.types[ty].kind {
            TypeKind::Void | TypeKind::Never | TypeKind::Opaque(_) => Layout { size: 0, alignment: 1 },
            TypeKind::Boolean => scalar(1),
            TypeKind::Integer { bits, .. } | TypeKind::Character { bits } => scalar(u64::from(bits / 8)),
            TypeKind::Float { bits: 32 } => aligned(4, alignments.float),
            TypeKind::Float { .. } => aligned(8, alignments.double),
            TypeKind::Enum { base, .. } => self.of(*base),
            TypeKind::Pointer { .. } | TypeKind::FunctionPointer(_) => pointer,
            TypeKind::Class(_) | TypeKind::Function(_) | TypeKind::Ref(_) if self.managed_size == pointer.size => {
                pointer
            }
            TypeKind::Class(_) | TypeKind::Function(_) | TypeKind::Ref(_) => scalar(self.managed_size),
            TypeKind::Array { element, length } => {
                let element = self.of(*element);
                Layout { size: element.size.saturating_mul(*length), ..element }
            }
            TypeKind::Struct(_) => self.record(ty).whole,
            TypeKind::Qualified { base, qualifiers } => {
                let base = self.of(*base);
                Layout { alignment: base.alignment.max(qualifiers.alignment.into()), ..base }
            }
        }
    }

    /// The fields of a struct, or those of a class as if they were a struct's.
    pub fn record(&self, ty: TypeId) -> RecordLayout {
        match &self.types[ty].kind {
            TypeKind::Struct(definition) => self.fields(&definition.fields, definition.union, definition.packed),
            _ => self.fields(self.types.fields(ty), false, false),
        }
    }

    fn fields(&self, fields: &[Field], union: bool, packed: bool) -> RecordLayout {
        let round_up = |size: u64, alignment: u64| size.checked_next_multiple_of(alignment).unwrap_or(u64::MAX);
        let mut whole = Layout { size: 0, alignment: 1 };
        let mut offsets = Vec::with_capacity(fields.len());
        for field in fields {
            let layout = self.of(field.ty);
            let alignment = if packed { 1 } else { layout.alignment }.max(field.qualifiers.alignment.into());
            let offset = if union { 0 } else { round_up(whole.size, alignment) };
            offsets.push(offset);
            whole.size = whole.size.max(offset.saturating_add(layout.size));
            whole.alignment = whole.alignment.max(alignment);
        }
        // C has no empty struct.
        whole.size = round_up(whole.size.max(1), whole.alignment);
        RecordLayout { offsets, whole }
    }
}
