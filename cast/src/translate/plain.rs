//! Expressions and declarations of a program that means C's own meaning: see `CFile`.
//!
//! Invariant: nothing here needs a helper or a header of Smelt's, and a conversion is left out only where C makes it.

use super::Translator;
use super::constants::{Typing, float};
use super::operators::symbol;
use crate::syntax::{self as c, StatementKind, Type};
use smelt_tast::{CFile, Constant, Expr, ExprKind, LocalId, Primitive, Scalar, Span, TypeId, TypeKind};
use smelt_tast::{c_identifiers, common_scalar, promoted, quoted_length};

const INT: Scalar = Scalar::Integer { bits: 32, signed: true };

/// Whether C gives this the value 0 or 1.
fn is_zero_or_one(expr: &c::Expr) -> bool {
    match expr {
        c::Expr::Binary(operator, ..) => ["==", "!=", "<", "<=", ">", ">=", "&&", "||"].contains(operator),
        c::Expr::Atom(text) => ["0", "1"].contains(&&**text),
        other => matches!(other, c::Expr::Prefix("!", _)),
    }
}

/// Verbatim C. A name, a call or something in parentheses needs none around it.
pub fn pasted(text: &str) -> c::Expr {
    let name = c_identifiers(text).first().filter(|(at, _)| *at == 0).map_or(0, |(_, name)| name.len());
    let (mut rest, mut depth) = (&text[name..], 0);
    while rest.starts_with('(') || depth > 0 && !rest.is_empty() {
        let length = if rest.starts_with(['"', '\'']) { quoted_length(rest) } else { rest.ceil_char_boundary(1) };
        depth += i32::from(rest.starts_with('(')) - i32::from(rest.starts_with(')'));
        rest = &rest[length..];
        if depth == 0 {
            break;
        }
    }
    if rest.is_empty() { c::Expr::atom(text) } else { c::Expr::Verbatim(text.into()) }
}

impl<'a> Translator<'a> {
    pub fn c_file(&self) -> Option<&'a CFile> {
        self.program.c_file.as_ref()
    }

    fn is_unknown(&self, ty: TypeId) -> bool {
        self.c_file().is_some_and(|file| file.is_unknown(&self.program.types, ty))
    }

    /// The spelling of a type, if it is not made of others.
    pub fn plain_type(&mut self, ty: TypeId, file: &CFile) -> Option<Type> {
        let name = self.program.types[ty].name.clone();
        Some(match self.kind(ty) {
            TypeKind::Boolean => Type::named("_Bool"),
            TypeKind::Opaque(spelling) => Type::named(spelling.clone()),
            TypeKind::Integer { .. } | TypeKind::Float { .. } if ty > TypeId::C_STRING => Type::named(name),
            TypeKind::Struct(_) => Type::named(name),
            TypeKind::Array { element, length } => {
                let length = file.lengths.get(&ty).map_or_else(|| length.to_string(), |text| text.to_string());
                Type::Array(Box::new(self.ty(*element)), length)
            }
            _ => return None,
        })
    }

    pub fn plain_literal(&mut self, value: &Constant, ty: TypeId, typing: Typing) -> c::Expr {
        let points_at =
            |name: &str| self.program.types.pointee(ty).is_some_and(|to| &*self.program.types[to].name == name);
        let is_pointer = matches!(self.kind(ty), TypeKind::Pointer { .. } | TypeKind::FunctionPointer(_));
        let literal = match (value, self.program.types.scalar(ty)) {
            (Constant::Named(name), _) => return c::Expr::Atom(name.clone()),
            (Constant::Function(id), _) => return c::Expr::Atom(self.program.functions[*id].name.clone()),
            (Constant::CString(bytes), _) if points_at("char") => return c::Expr::String(bytes.to_vec()),
            (Constant::CString(bytes), _) => c::Expr::String(bytes.to_vec()),
            (Constant::Float(word), _) if f64::from_bits(*word).is_infinite() => {
                c::Expr::atom(format!("{:?}", f64::from_bits(*word).signum())).binary("/", c::Expr::atom("0.0"))
            }
            (Constant::Float(word), Some(Scalar::Float { bits })) => return float(*word, bits),
            (&Constant::Integer(value), Some(scalar)) => return self.plain_integer(value, scalar, ty, typing),
            (&Constant::Integer(address), _) => {
                let word = Scalar::Integer { bits: self.program.target.pointer_bits(), signed: true };
                self.plain_integer(word.wrap(address), word, ty, Typing::Converted)
            }
            _ if self.program.types.is_aggregate(ty) => return c::Expr::atom(format!("({}){{0}}", self.ty(ty))),
            _ if is_pointer && typing != Typing::Exact => return c::Expr::atom("NULL"),
            _ if is_pointer => c::Expr::atom("NULL"),
            _ => return c::Expr::number(0),
        };
        if self.is_unknown(ty) { literal } else { literal.cast(self.ty(ty)) }
    }

    fn plain_integer(&mut self, value: i64, scalar: Scalar, ty: TypeId, typing: Typing) -> c::Expr {
        let Scalar::Integer { bits, signed } = promoted(scalar) else { unreachable!("an integer has an integer type") };
        let is_negative = signed && value < 0;
        let magnitude = if signed { value.unsigned_abs() } else { value as u64 };
        let has_suffix = bits == 32 || self.program.types[ty].name.ends_with("long long");
        let is_exact = typing == Typing::Exact;
        let suffix = match (bits, signed) {
            _ if magnitude <= i32::MAX as u64 && !(is_exact && has_suffix) => "",
            (32, true) => "",
            (32, false) => "U",
            (_, true) => "LL",
            (_, false) => "ULL",
        };
        let digits = |magnitude: u64| c::Expr::atom(format!("{magnitude}{suffix}"));
        let literal = match is_negative {
            // The least number's magnitude is of a wider type.
            true if magnitude == 1 << (bits - 1) => digits(magnitude - 1).prefix("-").binary("-", c::Expr::number(1)),
            true => digits(magnitude).prefix("-"),
            false => digits(magnitude),
        };
        if is_exact && !has_suffix { literal.cast(self.ty(ty)) } else { literal }
    }

    /// Whether an assignment makes this conversion, and in silence.
    pub fn is_implicit(&self, operand: &Expr, to: TypeId) -> bool {
        let types = &self.program.types;
        match (self.kind(operand.ty), self.kind(to)) {
            (TypeKind::Boolean, _) => false,
            (TypeKind::Pointer { to: from, qualifiers: had }, TypeKind::Pointer { to, qualifiers: has }) => {
                (to == from || [*to, *from].contains(&TypeId::VOID))
                    && has.constant >= had.constant
                    && has.volatile >= had.volatile
            }
            (from, _) => {
                types.scalar(to).is_some()
                    && (types.scalar(operand.ty).is_some() || matches!(from, TypeKind::Opaque(_)))
            }
        }
    }

    pub fn plain_cast(&mut self, operand: &Expr, to: TypeId, is_written: bool) -> c::Expr {
        let mut value = self.operand(operand);
        if to == TypeId::BOOLEAN {
            let is_bare = match &value {
                c::Expr::Binary(operator, ..) => *operator == "&",
                other => !matches!(other, c::Expr::Conditional(..) | c::Expr::Prefix("~" | "-", _)),
            };
            return if is_bare { value } else { value.binary("!=", c::Expr::number(0)) };
        }
        if operand.ty == TypeId::BOOLEAN && !is_zero_or_one(&value) {
            value = value.binary("!=", c::Expr::number(0));
        }
        let is_opaque = matches!(self.kind(to), TypeKind::Opaque(_));
        let promotes = |ty| self.program.types.scalar(ty).map(promoted) == Some(INT);
        let is_promotion = promotes(operand.ty) && self.program.types.scalar(to) == Some(INT);
        let is_silent = self.is_unknown(to) || self.program.types.is_aggregate(to) || is_opaque || is_promotion;
        match is_silent && !is_written {
            true if operand.as_constant().is_some() => self.value(operand),
            true => value,
            false => self.cast_number(value, operand.ty, to),
        }
    }

    /// The 0 or 1 of a condition, for a place where C converts it.
    pub fn without_boolean_cast(&mut self, expr: &Expr) -> Option<c::Expr> {
        let ExprKind::Primitive { primitive: Primitive::Convert, arguments } = &expr.kind else { return None };
        let value = (arguments[0].ty == TypeId::BOOLEAN).then(|| self.value(&arguments[0]))?;
        Some(if is_zero_or_one(&value) { value } else { value.binary("!=", c::Expr::number(0)) })
    }

    pub fn plain_operator(&mut self, primitive: Primitive, arguments: &[Expr], ty: TypeId) -> c::Expr {
        let [left, right] = arguments else {
            return match primitive {
                Primitive::Convert => self.plain_cast(&arguments[0], ty, true),
                _ => self.value(&arguments[0]).prefix(symbol(primitive)),
            };
        };
        let types = &self.program.types;
        let is_shift = matches!(primitive, Primitive::ShiftLeft | Primitive::ShiftRight);
        // Whether a literal's own type makes no difference beside the other operand.
        let yields = |side: &Expr, other: &Expr| match (types.scalar(side.ty), types.scalar(other.ty)) {
            (Some(own), Some(other)) => common_scalar(own, other) == promoted(other),
            (Some(_), None) => types.pointee(other.ty).is_some(),
            (None, _) => ty == TypeId::BOOLEAN,
        };
        let typing = |yields| if yields { Typing::Converted } else { Typing::Exact };
        let first = typing(!is_shift && right.as_constant().is_none() && yields(left, right));
        let second = typing(is_shift || yields(right, left));
        let mut is_loose = false;
        let [left, right] = [self.typed(left, first), self.typed(right, second)].map(|side| match side {
            // Slang adds no parentheses to verbatim C, and puts some around every operation.
            c::Expr::Verbatim(text) if self.c_file().is_some() => {
                is_loose = true;
                c::Expr::Atom(text)
            }
            other => other,
        });
        let whole = left.binary(symbol(primitive), right);
        if is_loose { c::Expr::Verbatim(whole.to_string().into()) } else { whole }
    }

    /// An array stands for the address of its first element.
    pub fn decayed(&mut self, place: &Expr) -> Option<c::Expr> {
        let ExprKind::Element { base, index, .. } = &place.kind else { return None };
        (self.c_file().is_some() && index.as_constant() == Some(&Constant::Integer(0))).then(|| self.place(base))
    }

    pub fn plain_declaration(&mut self, local: LocalId, value: &Expr) -> StatementKind {
        let declared = self.body.local(local);
        let variable = self.local_variable(local);
        let is_zero = value.as_constant() == Some(&Constant::Zero);
        StatementKind::Declare(match self.kind(declared.ty) {
            _ if self.is_unknown(declared.ty) && !is_zero && !declared.mutable => {
                self.plain.uses_let = true;
                let arguments = vec![c::Expr::Atom(declared.name.clone()), self.value(value)];
                return StatementKind::Verbatim(format!("{};", c::Expr::call("SMELT_LET", arguments)).into());
            }
            TypeKind::Array { .. } => variable,
            TypeKind::Struct(_) | TypeKind::Opaque(_) if is_zero && !self.is_unknown(declared.ty) => {
                variable.holding(c::Expr::List(vec![c::Expr::number(0)]))
            }
            _ => variable.holding(self.converted(value, declared.ty)),
        })
    }

    /// Whether this is a temporary that had to be a word, as it has no one value to take its type from.
    pub fn is_unknown_variable(&self, place: &Expr) -> bool {
        matches!(place.kind, ExprKind::Local(_)) && self.is_unknown(place.ty)
    }

    pub fn plain_assignment(&mut self, target: c::Expr, place: &Expr, value: &Expr) -> c::Expr {
        let source = self.value(value);
        let needs_cast = self.is_unknown_variable(place) && value.as_constant().is_none();
        target.binary("=", if needs_cast { source.cast(self.ty(place.ty)) } else { source })
    }

    /// The comment on the source's statement around this place, unless this function has shown it.
    pub fn comment_at(&mut self, span: Span) -> Option<StatementKind> {
        let (&key, (end, text)) =
            self.c_file()?.comments.range((span.file.0, 0)..=(span.file.0, span.start)).next_back()?;
        (span.start < *end && self.plain.shown_comments.insert(key)).then(|| StatementKind::Comment(text.clone()))
    }
}
