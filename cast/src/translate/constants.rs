//! Literals and initialisers.
//!
//! Invariant: none depends on byte order or the sign of `char`, and none is a compound literal, which C++ lacks.

use super::Translator;
use super::symbols::Symbol;
use super::types::{char_pointer, qualify};
use crate::print::escaped;
use crate::syntax::{Declaration, Expr, Item, Type};
use rustc_hash::FxHashMap;
use smelt_tast::{Constant, GlobalId, Name, Qualifiers, Scalar, TypeId, TypeKind, fold};
use std::sync::Arc;

/// The longest string literal that every C99 compiler takes.
const LONGEST_STRING: usize = 4095;
const QUIET_NAN: u64 = 0x7ff8 << 48;

#[derive(Default)]
pub struct Constants {
    named: FxHashMap<(TypeId, Constant), Name>,
    /// Arrays that stand for long strings. They refer to nothing.
    pub texts: Vec<Item>,
    /// Aggregates that expressions need. They may refer to globals.
    pub aggregates: Vec<Item>,
    /// What those name.
    pub mentioned: Vec<Symbol>,
    /// Some union starts with a value, whose other members depend on the byte order.
    pub fill_a_union: bool,
}

/// How much C can be trusted to make of a literal.
#[derive(Clone, Copy, PartialEq)]
pub enum Typing {
    /// Its own type counts.
    Exact,
    /// C converts it to the right type.
    Converted,
    /// Likewise, and it is a pattern of bits.
    Mask,
}

fn zero_list() -> Expr {
    Expr::List(vec![Expr::number(0)])
}

fn character(byte: u8) -> Expr {
    Expr::atom(match byte {
        b'\'' => "'\\''".into(),
        0 => "'\\0'".into(),
        _ => format!("'{}'", escaped(byte)),
    })
}

fn integer(value: i64, bits: u8, signed: bool, typing: Typing, int_bits: u8) -> Expr {
    let prefix = if signed { "INT" } else { "UINT" };
    let greatest = u64::MAX >> (64 - bits + u8::from(signed));
    let is_negative = signed && value < 0;
    let magnitude = if signed { value.unsigned_abs() } else { value as u64 };
    if bits >= int_bits && magnitude == greatest + u64::from(is_negative) {
        return Expr::atom(format!("{prefix}{bits}_{}", if is_negative { "MIN" } else { "MAX" }));
    }
    let is_pattern = magnitude.trailing_zeros().max(magnitude.trailing_ones()) >= 24 || typing == Typing::Mask;
    // In hexadecimal, C would take such a number to be unsigned.
    let changes_type = signed && (magnitude >> 31 == 1 || magnitude >> (int_bits - 1) == 1);
    let digits =
        if is_pattern && magnitude > 9 && !changes_type { format!("{magnitude:#x}") } else { magnitude.to_string() };
    let literal = Expr::atom(match bits {
        _ if bits > int_bits && typing == Typing::Exact => format!("{prefix}{bits}_C({digits})"),
        _ if bits >= int_bits && !signed && (typing == Typing::Exact || magnitude >> (int_bits - 1) != 0) => {
            digits + "u"
        }
        _ => digits,
    });
    if is_negative { literal.prefix("-") } else { literal }
}

pub fn float(word: u64, bits: u8) -> Expr {
    let value = f64::from_bits(word);
    if value.is_finite() {
        let text = if bits == 32 { format!("{:?}f", value.abs() as f32) } else { format!("{:?}", value.abs()) };
        return if value.is_sign_negative() { Expr::atom(text).prefix("-") } else { Expr::atom(text) };
    }
    let special = if value.is_infinite() {
        Expr::atom(if value > 0.0 { "SMELT_INFINITY" } else { "SMELT_MINUS_INFINITY" })
    } else if word == QUIET_NAN {
        Expr::atom("SMELT_NAN")
    } else {
        let sign = if value.is_sign_negative() { "-" } else { "+" };
        let kind = if word & QUIET_NAN == QUIET_NAN { "nan" } else { "nans" };
        let (suffix, unused_bits) = if bits == 32 { ("f", 29) } else { ("", 0) };
        let payload = (word & ((1 << 51) - 1)) >> unused_bits;
        return Expr::atom(format!("SMELT_NAN_WITH({sign}, {kind}{suffix}, \"{payload:#x}\")"));
    };
    if bits == 32 { special.cast(Type::named("float")) } else { special }
}

pub fn is_zero(value: &Constant) -> bool {
    match value {
        Constant::Zero | Constant::Integer(0) | Constant::Float(0) => true,
        Constant::Bytes(bytes) => bytes.iter().all(|&byte| byte == 0),
        Constant::Aggregate(parts) => parts.iter().all(is_zero),
        _ => false,
    }
}

fn is_designated(initializer: &Expr) -> bool {
    match initializer {
        Expr::List(parts) => parts.iter().any(is_designated),
        other => matches!(other, Expr::Designated(..)),
    }
}

/// Gives a static variable its value. Before C++20 only an extension can name a union's member.
pub fn initialized(mut declaration: Declaration, initializer: Expr) -> Declaration {
    if is_designated(&initializer) {
        declaration.specifiers.insert(0, "SMELT_EXTENSION".into());
    }
    declaration.holding(initializer)
}

impl Translator<'_> {
    pub fn integer(&self, value: i64, bits: u8, signed: bool, typing: Typing) -> Expr {
        integer(value, bits, signed, typing, self.int_bits())
    }

    /// A constant as an expression.
    pub fn constant(&mut self, value: &Constant, ty: TypeId, typing: Typing) -> Expr {
        match value {
            _ if self.c_file().is_some() => self.plain_literal(value, ty, typing),
            _ if self.program.types.is_aggregate(ty) => self.named_aggregate(value, ty),
            // Not every compiler has a literal for these.
            Constant::Float(word) if f64::from_bits(*word).is_nan() && *word != QUIET_NAN => {
                let bits = self.subobjects.size(ty) as u8 * 8;
                let pattern = fold::to_memory(Scalar::Float { bits }, *word) as i64;
                self.reinterpret(self.integer(pattern, bits, false, Typing::Mask), TypeId::integer(bits, false), ty)
            }
            _ => self.literal(value, ty, typing),
        }
    }

    fn literal(&mut self, value: &Constant, ty: TypeId, typing: Typing) -> Expr {
        let is_exact = typing == Typing::Exact;
        let is_opaque = matches!(self.kind(ty), TypeKind::Opaque(_));
        match (value, self.program.types.scalar(ty)) {
            (Constant::Named(name), _) => Expr::Atom(name.clone()),
            (Constant::Float(word), Some(Scalar::Float { bits })) => float(*word, bits),
            (_, Some(Scalar::Boolean)) => Expr::atom(if is_zero(value) { "false" } else { "true" }),
            (&Constant::Integer(value), Some(Scalar::Integer { bits, signed })) => {
                let spelt = self.ty(ty);
                let is_text =
                    matches!(self.kind(ty), TypeKind::Character { .. }) && matches!(value, 9 | 10 | 13 | 32..127);
                let name = self.types.enumerator(ty, value).cloned().map(Expr::Atom);
                match name.or_else(|| (is_text || ty == TypeId::CHAR8).then(|| character(value as u8))) {
                    Some(name) if is_exact && bits >= self.int_bits() => name.cast(spelt),
                    Some(name) => name,
                    None => self.integer(value, bits, signed, typing),
                }
            }
            (Constant::Zero, None) if is_opaque => Expr::number(0),
            (Constant::Zero, None) if is_exact => Expr::atom("NULL").cast(self.ty(ty)),
            (Constant::Zero, None) => Expr::atom("NULL"),
            (&Constant::Integer(value), None) if is_opaque => self.integer(value, 64, true, Typing::Converted),
            (&Constant::Integer(address), None) => {
                let bits = self.program.target.pointer_bits();
                let address =
                    self.integer(Scalar::Integer { bits, signed: false }.wrap(address), bits, false, Typing::Mask);
                address.cast(Type::named("uintptr_t")).cast(self.ty(ty))
            }
            (Constant::CString(bytes), _) => {
                let text = self.string(bytes);
                if ty == TypeId::C_STRING { text } else { text.cast(self.ty(ty)) }
            }
            (Constant::Function(function), _) => self.function_address(*function, ty),
            (Constant::Address(global, offset), _) => self.global_address(*global, *offset, ty),
            _ => unreachable!("lowering leaves no {value:?} of type {}", self.program.types[ty].name),
        }
    }

    fn string(&mut self, bytes: &Arc<[u8]>) -> Expr {
        if bytes.len() <= LONGEST_STRING {
            return Expr::String(bytes.to_vec());
        }
        let key = (TypeId::C_STRING, Constant::CString(bytes.clone()));
        if !self.constants.named.contains_key(&key) {
            let name = self.fresh_name("long_text");
            let ty = Type::Array(Box::new(Type::named("char").qualified("const")), (bytes.len() + 1).to_string());
            let characters = Expr::List(bytes.iter().copied().map(character).collect());
            self.constants
                .texts
                .push(Item::Declare(Declaration::new(ty, name.clone()).with("static").holding(characters)));
            self.constants.named.insert(key.clone(), name);
        }
        Expr::Atom(self.constants.named[&key].clone())
    }

    fn global_address(&mut self, global: GlobalId, offset: u64, ty: TypeId) -> Expr {
        let definition = &self.program.globals[global];
        let mut place = self.global(global);
        let wanted = self.program.types.pointee(ty);
        let mut path = self.subobjects.path(definition.ty, offset);
        if path.is_empty() && offset > 0 {
            return place.address().cast(char_pointer()).binary("+", Expr::number(offset)).cast(self.ty(ty));
        }
        // The part of the wanted type, or else the outermost at this offset.
        let found = path.iter().position(|step| Some(step.ty) == wanted);
        let outermost = path.iter().rposition(|step| step.index > 0);
        path.truncate(found.or(outermost).map_or(0, |last| last + 1));
        let mut qualifiers = definition.qualifiers;
        for step in &path {
            place = match self.program.types.fields(step.whole).get(step.index as usize) {
                Some(field) => {
                    qualifiers.volatile |= field.qualifiers.volatile;
                    place.member(field.name.clone())
                }
                None => self.items(place, step.whole).index(Expr::number(step.index)),
            };
        }
        self.address_as(place, path.last().map_or(definition.ty, |step| step.ty), qualifiers, ty)
    }

    fn named_aggregate(&mut self, value: &Constant, ty: TypeId) -> Expr {
        let key = (ty, value.clone());
        if !self.constants.named.contains_key(&key) {
            let name =
                self.fresh_name(&format!("{}_{}", self.word(ty), if is_zero(value) { "zero" } else { "constant" }));
            // Zeros take no room in the executable unless they are `const`.
            let constant = !is_zero(value) || self.subobjects.size(ty) < 1024;
            let spelt = qualify(self.ty(ty), Qualifiers { constant, ..Qualifiers::default() });
            let earlier = self.symbols.mentioned.len();
            let initializer = self.initializer(value, ty);
            self.constants.mentioned.extend(&self.symbols.mentioned[earlier..]);
            let declaration = initialized(Declaration::new(spelt, name.clone()).with("static"), initializer);
            self.constants.aggregates.push(Item::Declare(declaration));
            self.constants.named.insert(key.clone(), name);
        }
        Expr::Atom(self.constants.named[&key].clone())
    }

    /// Whether braces give a local all of this value. They would leave the rest of a union's bytes unset.
    pub fn fits_braces(&self, ty: TypeId) -> bool {
        match self.kind(ty) {
            TypeKind::Array { element, .. } => self.fits_braces(*element),
            TypeKind::Struct(definition) => {
                !definition.union && definition.fields.iter().all(|field| self.fits_braces(field.ty))
            }
            _ => true,
        }
    }

    pub fn initializer(&mut self, value: &Constant, ty: TypeId) -> Expr {
        self.constants.fill_a_union |= matches!(self.kind(ty), TypeKind::Struct(it) if it.union) && !is_zero(value);
        match (value, self.kind(ty)) {
            (Constant::Named(name), _) => Expr::Atom(name.clone()),
            _ if !self.program.types.is_aggregate(ty) => self.literal(value, ty, Typing::Converted),
            _ if is_zero(value) => zero_list(),
            (_, &TypeKind::Array { element, .. }) => {
                let items = self.array_initializer(value, element);
                if self.is_wrapped(ty) { Expr::List(vec![items]) } else { items }
            }
            (Constant::Member(index, part), TypeKind::Struct(definition)) => {
                let field = &definition.fields[*index as usize];
                if self.subobjects.size(field.ty) == 0 {
                    return zero_list();
                }
                let part = self.initializer(part, field.ty);
                Expr::List(vec![if *index == 0 { part } else { Expr::Designated(field.name.clone(), Box::new(part)) }])
            }
            (Constant::Bytes(bytes), TypeKind::Struct(definition)) => match self.decode(bytes, ty) {
                Constant::Bytes(_) if definition.union => self.union_of_bytes(bytes, ty),
                decoded => self.initializer(&decoded, ty),
            },
            (Constant::Aggregate(parts), TypeKind::Struct(definition)) => {
                let mut list = Vec::new();
                for (part, field) in parts.iter().zip(&definition.fields) {
                    if self.subobjects.size(field.ty) > 0 {
                        list.push(self.initializer(part, field.ty));
                    }
                }
                Expr::List(list)
            }
            _ => unreachable!("{value:?} is no {}", self.program.types[ty].name),
        }
    }

    /// Zeros at the end are left to C.
    fn array_initializer(&mut self, value: &Constant, element: TypeId) -> Expr {
        let size = self.subobjects.size(element) as usize;
        let parts: Vec<Constant> = match value {
            Constant::Aggregate(parts) => parts.to_vec(),
            Constant::Bytes(bytes) => {
                let length = bytes.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1);
                // C++ wants room for the NUL.
                if element == TypeId::CHAR8 && length < bytes.len() && length <= LONGEST_STRING {
                    return Expr::String(bytes[..length].to_vec());
                }
                bytes[..length.next_multiple_of(size)].chunks(size).map(|part| self.decode(part, element)).collect()
            }
            _ => unreachable!("{value:?} is no array"),
        };
        let length = parts.iter().rposition(|part| !is_zero(part)).map_or(1, |last| last + 1);
        Expr::List(parts[..length].iter().map(|part| self.initializer(part, element)).collect())
    }

    fn union_of_bytes(&mut self, bytes: &Arc<[u8]>, ty: TypeId) -> Expr {
        if !self.types.byte_members.contains_key(&ty) {
            let name = self.fresh_name("all_bytes");
            self.types.byte_members.insert(ty, name);
        }
        let list = self.array_initializer(&Constant::Bytes(bytes.clone()), TypeId::UINT8);
        Expr::List(vec![Expr::Designated(self.types.byte_members[&ty].clone(), Box::new(list))])
    }

    /// Reads a value out of the target's memory, one level deep. A union stays bytes if no member can hold them.
    fn decode(&self, bytes: &[u8], ty: TypeId) -> Constant {
        let word = || {
            let push = |word: u64, byte: &u8| word << 8 | u64::from(*byte);
            if self.program.target.big_endian { bytes.iter().fold(0, push) } else { bytes.iter().rev().fold(0, push) }
        };
        let part = |offset: u64, ty| self.decode(&bytes[offset as usize..][..self.subobjects.size(ty) as usize], ty);
        match (self.kind(ty), self.program.types.scalar(ty)) {
            (_, Some(scalar)) => fold::constant(scalar, fold::from_memory(scalar, word())),
            (TypeKind::Array { .. }, _) => Constant::Bytes(bytes.into()),
            (TypeKind::Struct(definition), _) if definition.union => {
                let needed = bytes.iter().rposition(|&byte| byte != 0).map_or(0, |last| last as u64 + 1);
                let first = |holds: &dyn Fn(TypeId) -> bool| {
                    definition.fields.iter().position(|it| self.subobjects.size(it.ty) >= needed && holds(it.ty))
                };
                // A further member could change how it is passed, so one that holds just these bytes must do.
                let fitting = || first(&|member| self.types.passed_to_c.contains(&ty) && self.spells(bytes, member));
                match first(&|member| self.holds_any_bytes(&part(0, member), member)).or_else(fitting) {
                    Some(index) => Constant::Member(index as u32, Arc::new(part(0, definition.fields[index].ty))),
                    None => Constant::Bytes(bytes.into()),
                }
            }
            (TypeKind::Struct(definition), _) => {
                let record = self.subobjects.record(ty);
                let fields = definition.fields.iter().zip(&record.offsets);
                Constant::Aggregate(fields.map(|(field, &offset)| part(offset, field.ty)).collect())
            }
            _ if word() == 0 => Constant::Zero,
            _ => Constant::Integer(word() as i64),
        }
    }

    /// Whether an initialiser for this value is sure to give back the bytes that it was read from.
    fn holds_any_bytes(&self, value: &Constant, ty: TypeId) -> bool {
        let mut has_nan = false;
        value.walk(&mut |part| has_nan |= matches!(part, Constant::Float(word) if f64::from_bits(*word).is_nan()));
        !has_nan && self.is_dense(ty)
    }

    /// Whether a value of the type starts the bytes, with zeros for its padding, as a static variable has.
    fn spells(&self, bytes: &[u8], ty: TypeId) -> bool {
        let bytes = &bytes[..self.subobjects.size(ty) as usize];
        let filled = |bytes: &[u8]| bytes.iter().filter(|&&byte| byte != 0).count();
        match self.kind(ty) {
            _ if bytes.is_empty() => true,
            TypeKind::Boolean => bytes[0] <= 1,
            &TypeKind::Array { element, .. } => {
                bytes.chunks(self.subobjects.size(element) as usize).all(|part| self.spells(part, element))
            }
            TypeKind::Struct(definition) if !definition.union => {
                let record = self.subobjects.record(ty);
                let fields = definition.fields.iter().zip(&record.offsets).map(|(field, &offset)| {
                    let part = &bytes[offset as usize..][..self.subobjects.size(field.ty) as usize];
                    self.spells(part, field.ty).then(|| filled(part))
                });
                fields.sum::<Option<usize>>() == Some(filled(bytes))
            }
            _ => true,
        }
    }

    /// Whether every bit of the type is part of its value.
    fn is_dense(&self, ty: TypeId) -> bool {
        match self.kind(ty) {
            TypeKind::Boolean => false,
            TypeKind::Array { element, .. } => self.is_dense(*element),
            TypeKind::Struct(definition) if !definition.union => {
                let types = definition.fields.iter().map(|field| field.ty);
                types.clone().all(|ty| self.is_dense(ty))
                    && types.map(|ty| self.subobjects.size(ty)).sum::<u64>() == self.subobjects.size(ty)
            }
            _ => true,
        }
    }
}
