//! The lowered types, under their Sysmel names.
//!
//! Invariant: a type gets its entry when it is first named and its parts later, so no chain of types recurses.

use super::Describer;
use gimli::DwTag;
use gimli::write::{AttributeValue, UnitEntryId};
use smelt_tast::{Scalar, Signature, Struct, TypeId, TypeKind};

impl Describer<'_> {
    /// DWARF spells `Void` as no type at all.
    pub(super) fn set_type(&mut self, entry: UnitEntryId, ty: TypeId) {
        if matches!(ty, TypeId::VOID | TypeId::NEVER) {
            return;
        }
        let described = *self.types.entry(ty).or_insert_with(|| {
            self.unfinished.push(ty);
            self.dwarf.unit.reserve()
        });
        self.set(entry, gimli::DW_AT_type, AttributeValue::UnitRef(described));
    }

    pub(super) fn finish_types(&mut self) {
        while let Some(ty) = self.unfinished.pop() {
            self.finish(ty, self.types[&ty]);
        }
    }

    fn finish(&mut self, ty: TypeId, entry: UnitEntryId) {
        let (program, root) = (self.program, self.dwarf.unit.root());
        let kind = &program.types[ty].kind;
        self.dwarf.unit.add_reserved(entry, root, tag(kind));
        if !matches!(kind, TypeKind::Pointer { .. } | TypeKind::FunctionPointer(_) | TypeKind::Array { .. }) {
            self.set_text(entry, gimli::DW_AT_name, &program.types[ty].name);
        }
        match kind {
            TypeKind::Struct(Struct { incomplete: true, .. }) | TypeKind::Opaque(_) => {
                return self.set(entry, gimli::DW_AT_declaration, AttributeValue::FlagPresent);
            }
            TypeKind::Struct(Struct { fields, .. }) => {
                for (field, offset) in fields.iter().zip(program.layouts().record(ty).offsets) {
                    let member = self.add_named(entry, gimli::DW_TAG_member, &field.name);
                    self.set_type(member, field.ty);
                    self.set(member, gimli::DW_AT_data_member_location, AttributeValue::Udata(offset));
                }
            }
            TypeKind::Array { element, length } => {
                self.set_type(entry, *element);
                let range = self.dwarf.unit.add(entry, gimli::DW_TAG_subrange_type);
                if *length > 0 {
                    self.set(range, gimli::DW_AT_count, AttributeValue::Udata(*length));
                }
                return;
            }
            TypeKind::Enum { base, members } => self.enumeration(entry, *base, members),
            TypeKind::Pointer { to, .. } => self.set_type(entry, *to),
            TypeKind::FunctionPointer(signature) => {
                let function = self.signature(signature);
                self.set(entry, gimli::DW_AT_type, AttributeValue::UnitRef(function));
            }
            _ => {
                let encoding = match kind {
                    TypeKind::Boolean => gimli::DW_ATE_boolean,
                    TypeKind::Character { bits: 8 } => gimli::DW_ATE_unsigned_char,
                    TypeKind::Character { .. } => gimli::DW_ATE_UTF,
                    TypeKind::Float { .. } => gimli::DW_ATE_float,
                    TypeKind::Integer { signed: true, .. } => gimli::DW_ATE_signed,
                    _ => gimli::DW_ATE_unsigned,
                };
                self.set(entry, gimli::DW_AT_encoding, AttributeValue::Encoding(encoding));
            }
        }
        self.set(entry, gimli::DW_AT_byte_size, AttributeValue::Udata(program.layouts().of(ty).size));
    }

    fn enumeration(&mut self, entry: UnitEntryId, base: TypeId, members: &[(smelt_tast::Name, i64)]) {
        self.set_type(entry, base);
        let is_signed = matches!(self.program.types.scalar(base), Some(Scalar::Integer { signed: true, .. }));
        for (name, value) in members {
            let member = self.add_named(entry, gimli::DW_TAG_enumerator, name);
            let value = if is_signed { AttributeValue::Sdata(*value) } else { AttributeValue::Udata(*value as u64) };
            self.set(member, gimli::DW_AT_const_value, value);
        }
    }

    fn signature(&mut self, signature: &Signature) -> UnitEntryId {
        let entry = self.dwarf.unit.add(self.dwarf.unit.root(), gimli::DW_TAG_subroutine_type);
        self.set(entry, gimli::DW_AT_prototyped, AttributeValue::FlagPresent);
        self.set_type(entry, signature.result);
        for &ty in &signature.parameters {
            let parameter = self.dwarf.unit.add(entry, gimli::DW_TAG_formal_parameter);
            self.set_type(parameter, ty);
        }
        if signature.variadic {
            self.dwarf.unit.add(entry, gimli::DW_TAG_unspecified_parameters);
        }
        entry
    }
}

fn tag(kind: &TypeKind) -> DwTag {
    match kind {
        TypeKind::Struct(Struct { union: true, .. }) => gimli::DW_TAG_union_type,
        TypeKind::Struct(_) | TypeKind::Opaque(_) => gimli::DW_TAG_structure_type,
        TypeKind::Array { .. } => gimli::DW_TAG_array_type,
        TypeKind::Enum { .. } => gimli::DW_TAG_enumeration_type,
        TypeKind::Pointer { .. } | TypeKind::FunctionPointer(_) => gimli::DW_TAG_pointer_type,
        _ => gimli::DW_TAG_base_type,
    }
}
