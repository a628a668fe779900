//! Conversions and bit casts, with only the casts that C needs.

use super::Translator;
use super::constants::Typing;
use super::types::integer_type;
use crate::syntax::{self as c, Type};
use smelt_tast::{Constant, Expr, ExprKind, Primitive, Scalar, TypeId, TypeKind};

/// The integer type that C computes with.
fn promoted(bits: u8, signed: bool, int_bits: u8) -> (u8, bool) {
    if bits < int_bits { (int_bits, true) } else { (bits, signed) }
}

fn operand_of(expr: &Expr, wanted: Primitive) -> Option<&Expr> {
    match &expr.kind {
        ExprKind::Primitive { primitive, arguments } if *primitive == wanted => arguments.first(),
        _ => None,
    }
}

impl Translator<'_> {
    pub fn integer_shape(&self, ty: TypeId) -> Option<(u8, bool)> {
        match self.program.types.scalar(ty) {
            Some(Scalar::Integer { bits, signed }) => Some((bits, signed)),
            _ => None,
        }
    }

    /// Whether C's type for `to` holds every value of its type for `from`. Nothing is sure of a `char`.
    fn widens(&self, from: TypeId, to: TypeId) -> bool {
        let shapes = self.integer_shape(from).zip(self.integer_shape(to));
        ![from, to].contains(&TypeId::CHAR8)
            && shapes.is_some_and(|(from, to)| from == to || (from.0 < to.0 && (to.1 || !from.1)))
    }

    /// Skips a conversion that C makes unasked when it assigns.
    pub fn without_implicit_conversion<'e>(&self, expr: &'e Expr) -> &'e Expr {
        if self.c_file().is_some() {
            let operand = operand_of(expr, Primitive::Convert).or(operand_of(expr, Primitive::BitCast));
            return operand.filter(|operand| self.is_implicit(operand, expr.ty)).unwrap_or(expr);
        }
        let widened = operand_of(expr, Primitive::Convert).filter(|operand| self.widens(operand.ty, expr.ty));
        let loosened =
            operand_of(expr, Primitive::BitCast).filter(|operand| match (self.kind(operand.ty), self.kind(expr.ty)) {
                (TypeKind::Pointer { to: from, qualifiers: had }, TypeKind::Pointer { to, qualifiers: has }) => {
                    (to == from || *to == TypeId::VOID) && has.constant >= had.constant && has.volatile >= had.volatile
                }
                _ => false,
            });
        widened.or(loosened).unwrap_or(expr)
    }

    /// An index or an offset. As it is added to an address, widening it first changes nothing.
    pub fn subscript(&mut self, index: &Expr) -> c::Expr {
        if self.c_file().is_some() {
            return self.operand(index);
        }
        let address_bits = self.program.target.pointer_bits();
        let fills_address = |operand: &&Expr| {
            let shapes = self.integer_shape(operand.ty).zip(self.integer_shape(index.ty));
            shapes.is_some_and(|((from, signed), (to, _))| to == address_bits && (from < to || (from == to && signed)))
        };
        let narrow = operand_of(index, Primitive::Convert).filter(fills_address);
        let index = narrow.unwrap_or_else(|| self.without_implicit_conversion(index));
        match (index.as_constant(), self.integer_shape(index.ty)) {
            (Some(&Constant::Integer(value)), Some((bits, signed))) if index.ty == TypeId::CHAR8 => {
                self.integer(value, bits, signed, Typing::Converted)
            }
            _ => self.number(index, Typing::Converted),
        }
    }

    /// A value to compute with. A `Char8` is unsigned, whatever `char` is.
    pub fn number(&mut self, expr: &Expr, typing: Typing) -> c::Expr {
        match expr.as_constant() {
            _ if expr.ty != TypeId::CHAR8 => self.typed(expr, typing),
            Some(Constant::Integer(32..127)) => self.typed(expr, typing),
            Some(&Constant::Integer(value)) => self.integer(value, 8, false, typing),
            _ => match self.value(expr) {
                c::Expr::Cast(to, operand) if to == Type::named("char") => operand.cast(integer_type(8, false)),
                other => other.cast(integer_type(8, false)),
            },
        }
    }

    pub fn convert(&mut self, operand: &Expr, to: TypeId) -> c::Expr {
        let from = operand.ty;
        // A distinct number type is spelt as the one that it is held as.
        let is_number = matches!(self.kind(to), TypeKind::Integer { .. } | TypeKind::Float { .. });
        if from == to || (is_number && self.kind(from) == self.kind(to)) {
            return self.value(operand);
        }
        if let (Some(Scalar::Float { .. }), Some(shape)) = (self.program.types.scalar(from), self.integer_shape(to)) {
            let value = self.value(operand);
            return self.saturate(value, from, shape, to);
        }
        let number = self.number(operand, Typing::Converted);
        let held = if from == TypeId::CHAR8 { TypeId::UINT8 } else { from };
        let promote = |ty| self.integer_shape(ty).map(|(bits, signed)| promoted(bits, signed, self.int_bits()));
        if self.widens(held, to) && promote(held) == promote(to) && operand.as_constant().is_none() {
            return number;
        }
        self.cast_number(number, held, to)
    }

    /// tcc 0.9.27 keeps the sign if one cast takes a signed byte to 16 unsigned bits.
    pub fn cast_number(&mut self, value: c::Expr, from: TypeId, to: TypeId) -> c::Expr {
        let is_risky = (self.integer_shape(from), self.integer_shape(to)) == (Some((8, true)), Some((16, false)));
        let value = if is_risky { value.cast(Type::named("int")) } else { value };
        value.cast(self.ty(to))
    }

    pub fn bit_cast(&mut self, operand: &Expr, to: TypeId) -> c::Expr {
        let from = operand.ty;
        if self.integer_shape(from).is_some() && self.integer_shape(to).is_some() {
            return self.convert(operand, to);
        }
        let is_address = |ty| matches!(self.kind(ty), TypeKind::Pointer { .. } | TypeKind::Opaque(_));
        let is_code = |ty| matches!(self.kind(ty), TypeKind::FunctionPointer(_));
        let is_word = |ty| is_address(ty) || is_code(ty) || self.integer_shape(ty).is_some();
        let (are_words, are_code) = (is_word(from) && is_word(to), is_code(from) && is_code(to));
        let mixes_code_and_data = (is_code(from) && is_address(to)) || (is_address(from) && is_code(to));
        let value = self.value(operand);
        let spelt = self.ty(to);
        if self.ty(from) == spelt {
            value
        } else if are_code {
            self.any_function(value).cast(spelt)
        } else if mixes_code_and_data {
            value.cast(Type::named("uintptr_t")).cast(spelt)
        } else if are_words {
            match value {
                // One cast between pointers does the work of two.
                c::Expr::Cast(Type::Pointer(_), inner) if self.is_recast(operand, to) => inner.cast(spelt),
                value => value.cast(spelt),
            }
        } else {
            self.reinterpret(value, from, to)
        }
    }

    /// Whether `cast` is from one pointer to data to another, and `to` is a third.
    fn is_recast(&self, cast: &Expr, to: TypeId) -> bool {
        let inner = match &cast.kind {
            ExprKind::Cast(inner) => Some(&**inner),
            _ => operand_of(cast, Primitive::BitCast),
        };
        let is_pointer = |ty| self.program.types.pointee(ty).is_some();
        inner.is_some_and(|inner| inner.ty != cast.ty && [inner.ty, cast.ty, to].into_iter().all(is_pointer))
    }
}
