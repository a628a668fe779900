//! Makes Sysmel lay fields out where C has them.
//!
//! Invariant: the declarations give every field C's offset, and the whole C's size and alignment. Sysmel's own rule is
//! used wherever it agrees, then `aligned:` and `packed`, and padding last.

use super::types::{array, integer};

/// A field, or the unit that holds some bit fields. All is in bytes.
pub struct Slot {
    pub offset: usize,
    pub size: usize,
    pub alignment: usize,
    /// Each is `field name => Type`, with any words before it and any `bits:`.
    pub fields: Vec<String>,
}

impl Slot {
    pub fn bytes(name: &str, offset: usize, size: usize) -> Slot {
        Slot { offset, size, alignment: 1, fields: vec![format!("field {name} => {}", array("UInt8", size))] }
    }
}

pub struct Layout {
    pub is_packed: bool,
    pub is_padded: bool,
    pub fields: Vec<String>,
}

pub fn arrange(mut slots: Vec<Slot>, size: usize, alignment: usize, is_union: bool) -> Layout {
    let is_packed = slots.iter().any(|slot| slot.alignment > alignment || slot.offset % slot.alignment != 0);
    let own_alignment = |slot: &Slot| if is_packed { 1 } else { slot.alignment };
    let padding = |from: usize, to: usize| Slot::bytes(&format!("padding_at_{from}"), from, to - from);
    let end = slots.iter().map(|slot| slot.offset + slot.size).max().unwrap_or(0);
    let mut is_padded = end.next_multiple_of(alignment) < size;
    slots.extend(is_padded.then(|| padding(if is_union { 0 } else { end }, size)));

    let (mut placed, mut end): (Vec<(Slot, usize)>, usize) = (Vec::new(), 0);
    for slot in slots {
        let start = if is_union { 0 } else { end };
        let mut choices = std::iter::successors(Some(own_alignment(&slot)), |&it| (it < alignment).then_some(it * 2));
        let chosen = choices.find(|&choice| start.next_multiple_of(choice) == slot.offset);
        if chosen.is_none() {
            placed.push((padding(start, slot.offset), 1));
            is_padded = true;
        }
        end = slot.offset + slot.size;
        let chosen = chosen.unwrap_or(own_alignment(&slot));
        placed.push((slot, chosen));
    }
    if placed.iter().all(|(_, chosen)| *chosen < alignment) {
        placed.iter_mut().take(1).for_each(|(_, chosen)| *chosen = alignment);
    }
    let mut fields = Vec::new();
    for (mut slot, chosen) in placed {
        if chosen > own_alignment(&slot) {
            slot.fields[0] += &format!(" aligned: {chosen}");
        }
        fields.append(&mut slot.fields);
    }
    Layout { is_packed, is_padded, fields }
}

/// A bit field. Its offset and width are in bits.
pub struct Bits {
    pub name: String,
    pub offset: usize,
    pub width: usize,
    /// `None` for a `Boolean`.
    pub is_signed: Option<bool>,
    pub declared_size: usize,
}

/// Units for bit fields that follow one another within these bytes, if Sysmel's can hold them where they are.
pub fn units(run: &[Bits], room: std::ops::Range<usize>) -> Option<Vec<Slot>> {
    let fits = |size: usize, bits: &Bits| {
        let start = bits.offset / (size * 8) * size;
        room.start <= start && start + size <= room.end && bits.offset + bits.width <= (start + size) * 8
    };
    let size = [run[0].declared_size, 8, 4, 2, 1]
        .into_iter()
        .find(|&size| size <= 8 && run.iter().all(|it| fits(size, it)))?;
    let (unsigned, mut slots) = (integer(size, false), Vec::new());
    for unit in run.chunk_by(|one, next| one.offset / (size * 8) == next.offset / (size * 8)) {
        let offset = unit[0].offset / (size * 8) * size;
        let (mut fields, mut used) = (Vec::new(), offset * 8);
        let spare = |from: usize, to: usize| {
            (from < to).then(|| format!("field spare_at_bit_{from} => {unsigned} bits: {}", to - from))
        };
        for bits in unit {
            fields.extend(spare(used, bits.offset));
            // A `Boolean` that starts a unit makes it a byte.
            let is_boolean = bits.is_signed.is_none() && (size == 1 || !fields.is_empty());
            let ty = if is_boolean { "Boolean".into() } else { integer(size, bits.is_signed == Some(true)) };
            fields.push(format!("public field {} => {ty} bits: {}", bits.name, bits.width));
            used = bits.offset + bits.width;
        }
        // The next bit field would otherwise join this unit.
        fields.extend(
            spare(used, (offset + size) * 8).filter(|_| !std::ptr::eq(&unit[unit.len() - 1], &run[run.len() - 1])),
        );
        slots.push(Slot { offset, size, alignment: size, fields });
    }
    Some(slots)
}

/// The bytes of bit fields that no unit can hold, with methods that stand for each field's accessors.
pub fn accessed(run: &[Bits], big_endian: bool) -> Slot {
    let (first, last) = (&run[0], &run[run.len() - 1]);
    let (store, start) = (format!("{}_bytes", first.name), first.offset / 8);
    let mut slot = Slot::bytes(&store, start, (last.offset + last.width).div_ceil(8) - start);
    for Bits { name, offset, width, is_signed, declared_size } in run {
        let (end, mut reads, mut writes) = (offset + width, Vec::new(), Vec::new());
        for byte in offset / 8..end.div_ceil(8) {
            let (from, to) = (*offset.max(&(byte * 8)), end.min(byte * 8 + 8));
            let (in_byte, in_value) =
                if big_endian { (byte * 8 + 8 - to, end - to) } else { (from % 8, from - offset) };
            let (place, mask) = (format!("{store}[{}]", byte - start), (u8::MAX >> (8 - (to - from))) << in_byte);
            reads.push(format!("(({place} & {mask} >> {in_byte}) asUInt64 << {in_value})"));
            writes
                .push(format!("{place} := {place} & {} | ((bits >> {in_value}) asUInt8 << {in_byte} & {mask})", !mask));
        }
        let (all, unused) = (reads.join(" | "), 64 - width);
        let ty = is_signed.map_or("Boolean".into(), |signed| integer((*declared_size).min(8), signed));
        let (read, given) = match is_signed {
            None => (format!("{all} ~= 0"), "(value ifTrue: 1u64 ifFalse: 0u64)"),
            Some(true) => (format!("(({all} << {unused}) asInt64 >> {unused}) as{ty}"), "value asUInt64"),
            Some(false) => (format!("({all}) as{ty}"), "value asUInt64"),
        };
        slot.fields.push(format!("public method {name} => {ty} := {read}"));
        let writes = writes.join(". ");
        slot.fields
            .push(format!("public method {name}: (value: {ty}) ::=> Void := {{ let bits := {given}. {writes} }}"));
    }
    slot
}
