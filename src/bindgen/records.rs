//! Defines structs and unions.

use super::Bindings;
use super::layout::{self, Bits, Slot};
use super::types::{keyword, name_of};
use clang::{Entity, TypeKind};
use std::collections::HashSet;

/// A field is named by a message, so it can be any word. A name that is made up gives way to those that C has.
fn with_names<'tu>(fields: Vec<Entity<'tu>>) -> Vec<(Entity<'tu>, String)> {
    let (mut taken, mut unnamed): (HashSet<String>, _) = (fields.iter().filter_map(name_of).collect(), 0);
    let named = |field: Entity<'tu>| {
        let own = name_of(&field);
        unnamed += usize::from(own.is_none());
        let mut name = match &own {
            Some(own) => own.replace(|c: char| !c.is_ascii_alphanumeric(), "_"),
            None => format!("unnamed{unnamed}"),
        };
        while own.as_ref() != Some(&name) && !taken.insert(name.clone()) {
            name.push('_');
        }
        (field, name)
    };
    fields.into_iter().map(named).collect()
}

fn offset_in_bits(field: &Entity) -> usize {
    field.get_offset_of_field().unwrap_or(0)
}

impl<'tu> Bindings<'tu> {
    pub(super) fn define_named_records(&mut self) {
        while !self.named_records.is_empty() {
            std::mem::take(&mut self.named_records).into_iter().for_each(|record| self.define_record(record));
        }
    }

    /// It has been named.
    pub(super) fn define_record(&mut self, record: Entity<'tu>) {
        let first = record.get_canonical_entity();
        let (Some(tag), Some(ty)) = (self.tags.get_mut(&first), record.get_definition().and_then(|it| it.get_type()))
        else {
            return;
        };
        if std::mem::replace(&mut tag.is_defined, true) {
            return;
        }
        let (name, keyword) = (tag.name.clone(), keyword(&first));
        let (size, alignment, is_union) =
            (ty.get_sizeof().unwrap_or(0), ty.get_alignof().unwrap_or(1), keyword == "union");
        let mut fields = ty.get_fields().unwrap_or_default();
        fields.retain(|field| !field.is_bit_field() || name_of(field).is_some());
        let (fields, too_wide): (Vec<_>, Vec<_>) =
            with_names(fields).into_iter().partition(|(field, _)| field.get_bit_field_width() <= Some(64));
        for (_, field) in &too_wide {
            self.omit(&format!("{name}_{field}"), "this bit field is only padding, since it is wider than 64 bits");
        }

        let runs: Vec<_> =
            fields.chunk_by(|(one, _), (next, _)| !is_union && one.is_bit_field() && next.is_bit_field()).collect();
        let (mut slots, mut is_exact): (Vec<Slot>, _) = (Vec::new(), too_wide.is_empty());
        for (position, run) in runs.iter().enumerate() {
            let ((field, field_name), next) = (&run[0], runs.get(position + 1).filter(|_| !is_union));
            if field.is_bit_field() {
                let start = slots.last().filter(|_| !is_union).map_or(0, |slot| slot.offset + slot.size);
                let room = start..next.map_or(size, |next| offset_in_bits(&next[0].0) / 8);
                slots.extend(self.bit_fields(run, room));
            } else {
                slots.extend(self.field(&name, field_name, field, next.is_none(), &mut is_exact));
            }
        }
        let layout = layout::arrange(slots, size, alignment, is_union);
        self.tags.entry(first).and_modify(|tag| tag.is_exact = is_exact && !layout.is_padded);
        let fields: String = layout.fields.iter().map(|field| format!("    {field}.\n")).collect();
        let packed = if layout.is_packed { " packed" } else { "" };
        self.types += &format!("public {keyword} {name}{packed} definition: {{\n{fields}}}.\n");
    }

    fn field(
        &mut self,
        owner: &str,
        name: &str,
        field: &Entity<'tu>,
        is_last: bool,
        is_exact: &mut bool,
    ) -> Option<Slot> {
        let (ty, place) = (field.get_type()?, format!("{owner}_{name}"));
        let canonical = ty.get_canonical_type();
        let is_tail = canonical.get_kind() == TypeKind::IncompleteArray || canonical.get_size() == Some(0);
        let (offset, size) = (offset_in_bits(field) / 8, if is_tail { 0 } else { canonical.get_sizeof().unwrap_or(0) });
        if is_tail && !is_last {
            self.omit(&place, "an array of length 0 must be the last field");
            return None;
        }
        match self.spell_value(ty, &place) {
            Ok(spelt) => {
                *is_exact &= self.is_exact(ty);
                let innermost = std::iter::successors(Some(canonical), |ty| ty.get_element_type()).last()?;
                let volatile = if canonical.is_volatile_qualified() { " volatile" } else { "" };
                let fields = vec![format!("public field {name} => {spelt}{volatile}")];
                Some(Slot { offset, size, alignment: innermost.get_alignof().unwrap_or(1), fields })
            }
            Err(reason) => {
                self.omit(&place, &format!("this field is only bytes, since {reason}"));
                *is_exact = false;
                Some(Slot::bytes(name, offset, size))
            }
        }
    }

    fn bit_fields(&self, run: &[(Entity, String)], room: std::ops::Range<usize>) -> Vec<Slot> {
        let describe = |(field, name): &(Entity, String)| {
            let ty = field.get_type()?.get_canonical_type();
            let base = ty.get_declaration().and_then(|it| it.get_enum_underlying_type()).unwrap_or(ty);
            Some(Bits {
                name: name.clone(),
                offset: offset_in_bits(field),
                width: field.get_bit_field_width()?,
                is_signed: (ty.get_kind() != TypeKind::Bool).then(|| base.get_canonical_type().is_signed_integer()),
                declared_size: ty.get_sizeof().ok()?,
            })
        };
        let run: Vec<Bits> = run.iter().filter_map(describe).collect();
        let units = || layout::units(&run, room).filter(|_| !self.big_endian);
        if run.is_empty() {
            Vec::new()
        } else {
            units().unwrap_or_else(|| vec![layout::accessed(&run, self.big_endian)])
        }
    }
}
