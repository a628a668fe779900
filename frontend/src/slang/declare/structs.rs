//! Struct classes.
//!
//! Invariant: a struct has the layout that C gives it. In a simulation, whose TAST has no bit fields, the bytes of
//! those are padding, and each is reached by its offset.

use crate::slang::c::Declared;
use crate::slang::{Member, Method, StructClass, Translator};
use rustc_hash::{FxHashMap, FxHashSet};
use smelt_tast::passes::rename::slang::variable_names;
use smelt_tast::{Field, Name, TypeId, TypeKind};

/// In bytes. It keeps the count of a struct's bits from overflowing.
const LARGEST_MEMBER: u64 = 1 << 40;

pub struct Struct<'a> {
    pub class: &'a StructClass,
    pub members: FxHashMap<&'a str, Slot>,
    is_settled: bool,
}

#[derive(Clone, Copy)]
pub struct Slot {
    pub ty: TypeId,
    /// Its field, or in a simulation the offset of a bit field's storage.
    pub index: u32,
    pub bits: Option<Bits>,
}

#[derive(Clone, Copy)]
pub struct Bits {
    pub width: u8,
    pub shift: u8,
}

impl<'a> Translator<'a> {
    pub fn declare_structs(&mut self) {
        let mut declared = Vec::new();
        for class in &self.unit.structs {
            let is_taken = |name: &&Name| self.c.named.get(*name).is_some_and(|ty| !self.structs.contains_key(ty));
            if let Some(name) = [&class.class, &class.type_name].into_iter().find(is_taken) {
                self.error(class.span, format!("`{name}` is already the name of a type, so it cannot name a struct"));
                continue;
            }
            // Several classes may stand for one type. Then it has the members of the last.
            let known = self.c.named.get(&class.type_name).copied().filter(|ty| self.structs.contains_key(ty));
            let kind = TypeKind::Struct(Default::default());
            let ty =
                known.unwrap_or_else(|| self.program.types.declare(class.type_name.clone(), kind, TypeId::ANY_STRUCT));
            for spelling in
                [class.class.to_string(), class.type_name.to_string(), format!("struct _{}", class.type_name)]
            {
                self.c.named.insert(spelling.into(), ty);
            }
            self.structs.insert(ty, Struct { class, members: FxHashMap::default(), is_settled: false });
            declared.extend(known.is_none().then_some(ty));
        }
        let mut open = FxHashSet::default();
        declared.iter().for_each(|&ty| self.settle(ty, &mut open));
        self.file.structs = declared.into_iter().filter(|ty| !self.structs[ty].class.is_in_header).collect();
    }

    pub fn struct_of_class(&self, class: &str) -> Option<TypeId> {
        self.c.named.get(class).copied().filter(|ty| self.structs.contains_key(ty))
    }

    /// Whether all that a variable of this type holds has its members.
    pub fn is_settled(&self, ty: TypeId) -> bool {
        self.structs.get(&self.innermost_element(ty)).is_none_or(|known| known.is_settled)
    }

    pub fn has_bit_fields(&self, ty: TypeId) -> bool {
        self.structs.get(&ty).is_some_and(|known| known.members.values().any(|slot| slot.bits.is_some()))
    }

    pub fn is_accessor(&self, method: &Method) -> bool {
        let name = method.selector.strip_suffix(':').unwrap_or(&method.selector);
        self.struct_of_class(&method.class).is_some_and(|ty| self.structs[&ty].members.contains_key(name))
    }

    fn innermost_element(&self, ty: TypeId) -> TypeId {
        self.program.types.element(ty).map_or(ty, |element| self.innermost_element(element))
    }

    /// Gives a struct its fields, after those that it contains.
    fn settle(&mut self, ty: TypeId, open: &mut FxHashSet<TypeId>) {
        if !open.insert(ty) {
            return;
        }
        let class = self.structs[&ty].class;
        let wishes: Vec<&str> = class.members.iter().map(|member| &*member.name).collect();
        let names = variable_names(&wishes, |name| self.unit.constants.contains_key(name));
        let (mut fields, mut members) = (Vec::new(), FxHashMap::default());
        // In a simulation, how many bits the members so far take.
        let mut used = 0;
        for (member, name) in class.members.iter().zip(names) {
            let declared = self.member_type(class, member, open);
            let width = self.width(class, member, declared.ty);
            let mut slot =
                Slot { ty: declared.ty, index: fields.len() as u32, bits: width.map(|width| Bits { width, shift: 0 }) };
            let layout = self.program.layouts().of(declared.ty);
            match &mut slot.bits {
                Some(bits) if self.simulates => {
                    let (unit, width) = (layout.size * 8, u64::from(bits.width));
                    used = if used % unit + width > unit { used.next_multiple_of(unit) } else { used };
                    (slot.index, bits.shift) = ((used / unit * layout.size) as u32, (used % unit) as u8);
                    used += width;
                    self.pad(&mut fields, used.div_ceil(8), layout.alignment);
                }
                bits => {
                    self.file.widths.extend(bits.map(|bits| ((ty, fields.len()), bits.width.to_string().into())));
                    used = (used.div_ceil(8).next_multiple_of(layout.alignment) + layout.size) * 8;
                    fields.push(Field { qualifiers: declared.qualifiers, ..Field::new(name, declared.ty) });
                }
            }
            members.insert(&*member.name, slot);
        }
        self.program.types[ty].kind = TypeKind::Struct(smelt_tast::Struct { fields, ..Default::default() });
        self.structs.insert(ty, Struct { class, members, is_settled: true });
    }

    /// Adds bytes until the fields take so many, and makes the struct at least so aligned.
    fn pad(&self, fields: &mut Vec<Field>, size: u64, alignment: u64) {
        let layouts = self.program.layouts();
        let end =
            |end: u64, field: &Field| end.next_multiple_of(layouts.of(field.ty).alignment) + layouts.of(field.ty).size;
        for at in fields.iter().fold(0, end)..size {
            fields.push(Field::new(format!("bits{at}"), TypeId::UINT8));
        }
        fields[0].qualifiers.alignment = fields[0].qualifiers.alignment.max(alignment as u32);
    }

    fn member_type(&mut self, class: &StructClass, member: &Member, open: &mut FxHashSet<TypeId>) -> Declared {
        let (name, word) = (&member.name, Declared::of(self.c.word));
        let Some(text) = &member.ty else {
            let message = format!("the member `{name}` of the struct class `{}` has no type", class.class);
            self.error_with_help(member.span, message, "give it one in `instVarNamesAndTypesForTranslationDo:`");
            return word;
        };
        let declared = match member.suffix.trim() {
            suffix if suffix.is_empty() || suffix.starts_with(':') => Some(self.parse_type(text)),
            suffix => self.parse_declaration(&format!("{text} member{suffix}")),
        };
        let Some(declared) = declared.filter(|declared| declared.ty != TypeId::VOID && !declared.is_function) else {
            self.error(member.span, format!("`{text} {name}{}` is no member that Smelt can read", member.suffix));
            return word;
        };
        let held = self.innermost_element(declared.ty);
        if self.structs.contains_key(&held) {
            self.settle(held, open);
        }
        if !self.is_settled(held) {
            let help = format!("a link to its own kind is a `struct _{} *`", class.type_name);
            self.error_with_help(member.span, format!("`{}` contains itself, through `{name}`", class.class), help);
            return word;
        }
        if self.program.layouts().of(declared.ty).size > LARGEST_MEMBER {
            self.error(member.span, format!("`{name}` of `{}` is too large", class.class));
            return word;
        }
        declared
    }

    fn width(&mut self, class: &StructClass, member: &Member, ty: TypeId) -> Option<u8> {
        let spelt: Name = member.suffix.trim().strip_prefix(':')?.into();
        let most = self.shape(ty).map_or(0, |(bits, _)| bits);
        let width = self.evaluate_integer(&spelt).filter(|width| (1..=most.into()).contains(width));
        if width.is_none() {
            let message =
                format!("`{}` of `{}` cannot be a bit field of `{}` bits", member.name, class.class, spelt.trim());
            self.error(member.span, message);
        }
        width.map(|width| width as u8)
    }
}
