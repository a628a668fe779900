//! Spells types, and defines those that C lacks.
//!
//! Invariant: each C type has the layout that `Layouts` gives. An array is C's own, unless the program copies it or
//! points at it as a whole, in which case it is the `items` of a struct everywhere. A `Char8` is a `char`.

use super::Translator;
use crate::syntax::{self as c, Declaration, Item, Type};
use rustc_hash::{FxHashMap, FxHashSet};
use smelt_tast::{Expr, ExprKind, Linkage, Name, Program, Qualifiers, Scalar, Signature, Struct, TypeId, TypeKind};
use std::collections::BTreeSet;

#[derive(Default)]
pub struct Types {
    wrapped: FxHashSet<TypeId>,
    /// What a call to or from C may pass by value, and all that lies in it.
    pub passed_to_c: FxHashSet<TypeId>,
    spelt: FxHashMap<TypeId, Type>,
    aliases: FxHashMap<(&'static str, TypeId), Type>,
    enumerators: FxHashMap<(TypeId, i64), Name>,
    /// The structs that have a name, and await their definitions.
    undefined: Vec<TypeId>,
    /// The types with a flexible array member in them, at any depth.
    with_tails: FxHashSet<TypeId>,
    /// The extra member of each union whose first value no other member can hold.
    pub byte_members: FxHashMap<TypeId, Name>,
    pub typedefs: Vec<Item>,
    pub uses_layout_macros: bool,
    /// A type that some function takes, and that tcc would pass wrongly.
    pub over_aligned_parameter: Option<TypeId>,
}

impl Types {
    pub fn new(program: &Program, used: &BTreeSet<TypeId>) -> Types {
        let (mut wrapped, mut passed) = (FxHashSet::default(), Vec::new());
        for &ty in used {
            wrapped.extend(program.types.pointee(ty));
            passed.extend(program.types.signature(ty).into_iter().flat_map(passed_types));
        }
        wrapped.extend(&passed);
        for function in program.functions.rows() {
            let signature = function.signature();
            wrapped.extend(passed_types(&signature));
            passed.extend(passed_types(&signature).filter(|_| function.linkage != Linkage::Internal));
            function.body.iter().for_each(|body| note_values(body, &mut wrapped));
        }
        let mut passed_to_c = FxHashSet::default();
        while let Some(ty) = passed.pop() {
            if passed_to_c.insert(ty) {
                passed.extend(parts(program, ty));
            }
        }
        Types { wrapped, passed_to_c, ..Types::default() }
    }

    pub fn enumerator(&self, ty: TypeId, value: i64) -> Option<&Name> {
        self.enumerators.get(&(ty, value))
    }
}

fn passed_types(signature: &Signature) -> impl Iterator<Item = TypeId> {
    signature.parameters.iter().copied().chain([signature.result])
}

/// The types of an aggregate's fields or elements.
fn parts(program: &Program, ty: TypeId) -> impl Iterator<Item = TypeId> {
    program.types.fields(ty).iter().map(|field| field.ty).chain(program.types.element(ty))
}

/// Notes the type of everything in `expr` that is used as a whole value.
fn note_values(expr: &Expr, values: &mut FxHashSet<TypeId>) {
    values.insert(expr.ty);
    note_operands(expr, values);
}

fn note_operands(expr: &Expr, values: &mut FxHashSet<TypeId>) {
    let mut in_place = |part: &Expr| match part.kind {
        ExprKind::If { .. } => note_values(part, values),
        _ => note_operands(part, values),
    };
    match &expr.kind {
        ExprKind::Element { base, index, .. } => [base, index].into_iter().for_each(|part| in_place(part)),
        ExprKind::Let { value, .. } if value.as_constant().is_some() => {}
        ExprKind::Assign { place, value } if value.as_constant().is_some() => in_place(place),
        _ => expr.each_child(|part| note_values(part, values)),
    }
}

pub fn integer_type(bits: u8, signed: bool) -> Type {
    Type::named(format!("{}int{bits}_t", if signed { "" } else { "u" }))
}

/// A type that is made of no others, and that the program need not define.
pub fn basic_type(kind: &TypeKind) -> Type {
    match kind {
        TypeKind::Void | TypeKind::Never => void(),
        TypeKind::Boolean => Type::named("bool"),
        TypeKind::Character { bits: 8 } => Type::named("char"),
        TypeKind::Character { bits } => integer_type(*bits, false),
        TypeKind::Integer { bits, signed } => integer_type(*bits, *signed),
        TypeKind::Float { bits } => Type::named(if *bits == 32 { "float" } else { "double" }),
        TypeKind::Opaque(spelling) => Type::named(spelling.clone()),
        other => unreachable!("C has no name for {other:?}"),
    }
}

pub fn void() -> Type {
    Type::named("void")
}

pub fn char_pointer() -> Type {
    Type::named("char").pointer()
}

pub fn qualify(mut ty: Type, qualifiers: Qualifiers) -> Type {
    for (wanted, qualifier) in [(qualifiers.volatile, "volatile"), (qualifiers.constant, "const")] {
        if wanted {
            ty = ty.qualified(qualifier);
        }
    }
    ty
}

impl Translator<'_> {
    pub fn is_wrapped(&self, array: TypeId) -> bool {
        self.c_file().is_none() && (self.types.wrapped.contains(&array) || self.subobjects.size(array) == 0)
    }

    pub fn is_bare_array(&self, ty: TypeId) -> bool {
        matches!(self.kind(ty), TypeKind::Array { .. }) && !self.is_wrapped(ty)
    }

    pub fn ty(&mut self, ty: TypeId) -> Type {
        if let Some(known) = self.types.spelt.get(&ty) {
            return known.clone();
        }
        if let Some(plain) = self.c_file().and_then(|file| self.plain_type(ty, file)) {
            return plain;
        }
        let name = &self.program.types[ty].name;
        let spelt = match self.kind(ty) {
            TypeKind::Enum { members, .. } => self.enumeration(ty, members),
            TypeKind::Pointer { to, qualifiers } => qualify(self.pointee(*to), *qualifiers).pointer(),
            TypeKind::FunctionPointer(signature) => self.function_type(signature, |_| "".into()).pointer(),
            TypeKind::Array { .. } if self.is_wrapped(ty) => {
                let name = self.fresh_name(&self.word(ty));
                self.declare_record(ty, "struct", name)
            }
            TypeKind::Array { element, length } => Type::Array(Box::new(self.ty(*element)), length.to_string()),
            TypeKind::Struct(Struct { runtime: true, .. }) => Type::named(name.clone()),
            TypeKind::Struct(definition) => self.declare_record(ty, keyword(definition), name.clone()),
            other => basic_type(other),
        };
        self.types.spelt.insert(ty, spelt.clone());
        spelt
    }

    pub fn function_type(&mut self, signature: &Signature, name: impl Fn(usize) -> Name) -> Type {
        signature.parameters.iter().for_each(|&ty| self.note_parameter(ty));
        let parameters = signature.parameters.iter().enumerate();
        let parameters = parameters.map(|(index, &ty)| Declaration::new(self.ty(ty), name(index))).collect();
        Type::Function { result: Box::new(self.ty(signature.result)), parameters, variadic: signature.variadic }
    }

    /// Above 16 bytes of alignment, tcc 0.9.27 looks for an argument where its own callers do not put it.
    pub fn note_parameter(&mut self, ty: TypeId) {
        let is_laid_out = self.c_file().is_none() && self.program.types.is_aggregate(ty);
        if is_laid_out && self.program.target.processor() == "x86_64" && self.subobjects.layout(ty).alignment > 16 {
            self.types.over_aligned_parameter.get_or_insert(ty);
        }
    }

    /// A word for the type, to build names from.
    pub fn word(&self, ty: TypeId) -> String {
        match self.kind(ty) {
            TypeKind::Boolean => "bool".into(),
            TypeKind::Character { bits } => format!("c{bits}"),
            TypeKind::Integer { bits, signed } => format!("{}{bits}", if *signed { 'i' } else { 'u' }),
            TypeKind::Float { bits } => format!("f{bits}"),
            TypeKind::Pointer { to, .. } => format!("{}_pointer", self.word(*to)),
            TypeKind::FunctionPointer(_) => "function_pointer".into(),
            TypeKind::Array { element, length } => format!("{}_array{length}", self.word(*element)),
            TypeKind::Struct(_) | TypeKind::Enum { .. } => self.program.types[ty].name.to_string(),
            _ => "opaque".into(),
        }
    }

    /// Whether a pointer to this type needs a `typedef` that lets it alias. A struct carries that mark itself.
    pub fn needs_raw_alias(&self, ty: TypeId) -> bool {
        self.punned.contains(&ty) && self.subobjects.size(ty) > 1 && !self.program.types.is_aggregate(ty)
    }

    fn pointee(&mut self, ty: TypeId) -> Type {
        if self.needs_raw_alias(ty) { self.alias("raw", "SMELT_MAY_ALIAS", ty) } else { self.ty(ty) }
    }

    /// The type in a form that a name can simply follow, and that no variable of a helper hides.
    pub fn simple_type(&mut self, ty: TypeId) -> String {
        let text = self.ty(ty).to_string();
        let may_be_hidden = text.split(' ').any(|word| ["place", "value", "expected", "from", "to"].contains(&word));
        if text.contains('(') || may_be_hidden { self.alias("some", "", ty).to_string() } else { text }
    }

    fn alias(&mut self, prefix: &'static str, attribute: &str, ty: TypeId) -> Type {
        if let Some(known) = self.types.aliases.get(&(prefix, ty)) {
            return known.clone();
        }
        let base = self.ty(ty);
        let name = self.fresh_name(&format!("{prefix}_{}", self.word(ty)));
        let declaration = Declaration::new(base, name.clone()).with("typedef");
        let item = Item::Text(format!("{};", format!("{declaration} {attribute}").trim_end()));
        self.types.typedefs.push(item);
        self.types.aliases.insert((prefix, ty), Type::named(name.clone()));
        Type::named(name)
    }

    /// C's enumerators are `int`s, so a member beyond those is written as a number.
    fn enumeration(&mut self, ty: TypeId, members: &[(Name, i64)]) -> Type {
        let name = self.program.types[ty].name.clone();
        let (base, signed) = match self.program.types.scalar(ty) {
            Some(Scalar::Integer { bits, signed }) => (integer_type(bits, signed), signed),
            _ => (Type::named("bool"), false),
        };
        self.types.typedefs.push(Item::Declare(Declaration::new(base, name.clone()).with("typedef")));
        let greatest = (1i64 << (self.int_bits() - 1)) - 1;
        let least = if signed { -greatest } else { 0 };
        let mut enumerators = Vec::new();
        for (member, value) in members.iter().filter(|(_, value)| (least..=greatest).contains(value)) {
            self.types.enumerators.entry((ty, *value)).or_insert_with(|| member.clone());
            enumerators.push((member.clone(), c::Expr::atom(value.to_string())));
        }
        if !enumerators.is_empty() {
            self.types.typedefs.push(Item::Enumerators(enumerators));
        }
        Type::named(name)
    }

    fn declare_record(&mut self, ty: TypeId, keyword: &str, name: Name) -> Type {
        let tagged = Type::named(format!("{keyword} {name}"));
        self.types.typedefs.push(Item::Declare(Declaration::new(tagged, name.clone()).with("typedef")));
        self.types.undefined.push(ty);
        Type::named(name)
    }

    /// Defines every struct that has been named, each after those that it contains.
    pub fn records(&mut self) -> Vec<Item> {
        let (mut items, mut defined) = (Vec::new(), FxHashSet::default());
        while !self.types.undefined.is_empty() {
            for ty in std::mem::take(&mut self.types.undefined) {
                self.define(ty, &mut defined, &mut items);
            }
        }
        items
    }

    fn define(&mut self, ty: TypeId, defined: &mut FxHashSet<TypeId>, items: &mut Vec<Item>) {
        if !defined.insert(ty) {
            return;
        }
        let (mut head, fields) = match self.kind(ty) {
            TypeKind::Array { element, length } => {
                self.define(*element, defined, items);
                self.types.with_tails.extend(self.types.with_tails.contains(element).then_some(ty));
                if !self.types.spelt.contains_key(&ty) && self.subobjects.size(ty) == 0 || !self.is_wrapped(ty) {
                    // If it is named later, it is defined then.
                    defined.remove(&ty);
                    return;
                }
                let items = Type::Array(Box::new(self.ty(*element)), length.max(&1).to_string());
                ("struct".to_string(), vec![Declaration::new(items, "items")])
            }
            TypeKind::Struct(definition) if !definition.incomplete && !definition.runtime => {
                definition.fields.iter().for_each(|field| self.define(field.ty, defined, items));
                let holds_tail = definition.fields.iter().any(|field| self.types.with_tails.contains(&field.ty));
                let has_tail = holds_tail || self.tail(ty).is_some() || self.needs_stand_in(ty);
                self.types.with_tails.extend(has_tail.then_some(ty));
                let packed = if definition.packed { " SMELT_PACKED" } else { "" };
                self.types.uses_layout_macros |= definition.packed;
                (format!("{}{packed}", keyword(definition)), self.members(ty, definition))
            }
            _ => return,
        };
        if self.types.with_tails.contains(&ty) {
            head.insert_str(0, "SMELT_EXTENSION ");
        }
        if self.punned.contains(&ty) {
            head += " SMELT_MAY_ALIAS";
        }
        items.push(Item::Record { head: format!("{head} {}", self.ty(ty)), fields });
    }

    /// The index of the field that is a struct's flexible array member, if it has one.
    pub fn tail(&self, ty: TypeId) -> Option<usize> {
        let TypeKind::Struct(Struct { fields, union: false, .. }) = self.kind(ty) else { return None };
        let (last, others) = fields.split_last()?;
        let TypeKind::Array { element, length: 0 } = self.kind(last.ty) else { return None };
        let has_size = |ty: TypeId| self.subobjects.size(ty) > 0;
        (has_size(*element) && others.iter().any(|field| has_size(field.ty))).then_some(others.len())
    }

    /// Whether it is a union that would be mere floats without its empty arrays, and so go in other registers on AArch64.
    fn needs_stand_in(&self, ty: TypeId) -> bool {
        let is_empty = |part| matches!(self.kind(part), TypeKind::Array { .. }) && self.subobjects.size(part) == 0;
        let is_union = matches!(self.kind(ty), TypeKind::Struct(Struct { union: true, .. }));
        is_union && parts(self.program, ty).any(is_empty) && self.holds_only_floats(ty)
    }

    fn holds_only_floats(&self, ty: TypeId) -> bool {
        let mut sized = parts(self.program, ty).filter(|&part| self.subobjects.size(part) > 0).peekable();
        match sized.peek() {
            Some(_) => sized.all(|part| self.holds_only_floats(part)),
            None => matches!(self.kind(ty), TypeKind::Float { .. }),
        }
    }

    /// C has no other members of size 0. They are left out, and the next member takes on their alignment.
    fn members(&mut self, ty: TypeId, definition: &Struct) -> Vec<Declaration> {
        let tail = self.tail(ty);
        let mut members: Vec<(Declaration, u64)> = Vec::new();
        let mut owed = 0;
        for (index, field) in definition.fields.iter().enumerate() {
            let layout = self.subobjects.layout(field.ty);
            let natural = if definition.packed { 1 } else { layout.alignment };
            owed = owed.max(field.qualifiers.alignment.into());
            let member = match self.program.types.element(field.ty) {
                Some(element) if tail == Some(index) => Type::Array(Box::new(self.ty(element)), "SMELT_TAIL".into()),
                _ if layout.size == 0 => {
                    owed = owed.max(natural);
                    continue;
                }
                _ => self.ty(field.ty),
            };
            // C++ cannot copy a struct with a volatile struct in it, so those are marked where they are reached.
            let volatile = field.qualifiers.volatile && !self.program.types.is_aggregate(field.ty);
            let member = qualify(member, Qualifiers { volatile, ..Qualifiers::default() });
            members.push((Declaration::new(member, field.name.clone()), if owed > natural { owed } else { 0 }));
            owed = 0;
        }
        if let Some(name) = self.types.byte_members.get(&ty) {
            let bytes = Type::Array(Box::new(integer_type(8, false)), self.subobjects.size(ty).to_string());
            members.push((Declaration::new(bytes, name.clone()), 0));
        }
        if self.needs_stand_in(ty) {
            let floats = Type::Array(Box::new(Type::named("float")), "SMELT_TAIL".into());
            members.push((Declaration::new(floats, self.fresh_name("no_floats")), 0));
        }
        if members.is_empty() {
            members.push((Declaration::new(Type::named("char"), self.fresh_name("unused")), 0));
        }
        if owed > 1 {
            members[0].1 = self.subobjects.layout(ty).alignment;
        }
        members.into_iter().map(|(member, alignment)| self.aligned(member, alignment)).collect()
    }

    pub fn aligned(&mut self, declaration: Declaration, alignment: u64) -> Declaration {
        self.types.uses_layout_macros |= alignment > 0;
        if alignment > 0 { declaration.with(format!("SMELT_ALIGNED({alignment})")) } else { declaration }
    }

    /// Declares a local or a global, after any specifiers given.
    pub fn variable(&mut self, specifiers: &[&str], name: &Name, ty: TypeId, qualifiers: Qualifiers) -> Declaration {
        let declaration = Declaration::new(qualify(self.ty(ty), qualifiers), name.clone());
        let declaration = specifiers.iter().fold(declaration, |declaration, &specifier| declaration.with(specifier));
        let wanted = u64::from(qualifiers.alignment);
        let is_stricter = wanted > 0 && wanted > self.subobjects.layout(ty).alignment;
        self.aligned(declaration, if is_stricter { wanted } else { 0 })
    }
}

fn keyword(definition: &Struct) -> &'static str {
    if definition.union { "union" } else { "struct" }
}
