//! The primitives. Each is a plain operator where C's means the same, and a helper where it does not.
//!
//! C computes with `int` on anything narrower, so such a result is cast back wherever it could leave its range. An
//! `int` may have 16 bits or 32.

use super::Translator;
use super::constants::Typing;
use super::expressions::has_effects;
use super::types::{char_pointer, integer_type};
use crate::syntax::{self as c, Type};
use Primitive::*;
use smelt_tast::{Constant, Expr, ExprKind, Primitive, Scalar, TypeId, TypeKind};

pub fn symbol(primitive: Primitive) -> &'static str {
    match primitive {
        Add | AddExact => "+",
        Subtract | SubtractExact | Negate => "-",
        Multiply => "*",
        Divide => "/",
        Remainder => "%",
        And => "&",
        Or => "|",
        Xor => "^",
        Not => "~",
        ShiftLeft => "<<",
        ShiftRight => ">>",
        Equal => "==",
        NotEqual => "!=",
        Less => "<",
        LessOrEqual => "<=",
        Greater => ">",
        GreaterOrEqual => ">=",
        other => unreachable!("C has no operator for {other:?}"),
    }
}

fn opposite(comparison: Primitive) -> Option<Primitive> {
    let pairs = [(Equal, NotEqual), (Less, GreaterOrEqual), (Greater, LessOrEqual)];
    pairs.into_iter().flat_map(|(a, b)| [(a, b), (b, a)]).find(|(one, _)| *one == comparison).map(|(_, other)| other)
}

fn as_integer(expr: &Expr) -> Option<i64> {
    match expr.as_constant() {
        Some(Constant::Integer(value)) => Some(*value),
        _ => None,
    }
}

fn is_known_address(expr: &Expr) -> bool {
    match &expr.kind {
        ExprKind::AddressOf(_) | ExprKind::Constant(Constant::Address(..) | Constant::Function(_)) => true,
        ExprKind::Cast(inner) => is_known_address(inner),
        ExprKind::Primitive { primitive: BitCast | Offset, arguments } => is_known_address(&arguments[0]),
        _ => false,
    }
}

impl Translator<'_> {
    pub fn primitive(&mut self, primitive: Primitive, arguments: &[Expr], ty: TypeId) -> c::Expr {
        match (primitive, arguments) {
            (Convert | BitCast, [operand]) if self.c_file().is_some() => self.plain_cast(operand, ty, false),
            (Convert, [operand]) => self.convert(operand, ty),
            (BitCast, [operand]) => self.bit_cast(operand, ty),
            (Equal | NotEqual | Less | LessOrEqual | Greater | GreaterOrEqual, [left, right]) => {
                self.comparison(primitive, left, right)
            }
            (Offset, [pointer, count]) => self.offset(pointer, count),
            (Distance, [left, right]) => self.steppable(left).binary("-", self.steppable(right)),
            (LoadUnaligned | StoreUnaligned | AtomicLoad | AtomicStore | CompareAndSwap, [pointer, values @ ..]) => {
                let pointee = self.program.types.pointee(pointer.ty).unwrap_or(TypeId::VOID);
                let mut translated = vec![self.value(pointer)];
                translated.extend(values.iter().map(|value| self.converted(value, pointee)));
                self.memory_access(primitive, pointee, translated)
            }
            (Fence, []) => c::Expr::call("SMELT_FENCE", Vec::new()),
            (_, [first, ..]) => match self.program.types.scalar(first.ty) {
                Some(Scalar::Boolean) => self.logic(primitive, arguments),
                Some(Scalar::Float { bits }) if primitive == SquareRoot => {
                    let operand = self.value(first);
                    self.square_root(operand, bits)
                }
                Some(Scalar::Float { .. }) => self.float_operator(primitive, arguments),
                Some(Scalar::Integer { bits, signed }) => self.arithmetic(primitive, arguments, bits, signed, ty),
                None => unreachable!("lowering leaves no {primitive:?}"),
            },
            _ => unreachable!("lowering leaves no {primitive:?}"),
        }
    }

    fn float_operator(&mut self, primitive: Primitive, arguments: &[Expr]) -> c::Expr {
        let first = self.value(&arguments[0]);
        match arguments.get(1) {
            Some(second) => first.binary(symbol(primitive), self.value(second)),
            None => first.prefix(symbol(primitive)),
        }
    }

    pub fn negated(&mut self, condition: &Expr) -> c::Expr {
        if let ExprKind::Primitive { primitive, arguments } = &condition.kind {
            match (opposite(*primitive), &arguments[..]) {
                (_, [operand]) if *primitive == Not => return self.value(operand),
                // With NaN, an ordering and its opposite are both false.
                (Some(other), [left, right])
                    if matches!(other, Equal | NotEqual) || !matches!(self.kind(left.ty), TypeKind::Float { .. }) =>
                {
                    return self.comparison(other, left, right);
                }
                _ => {}
            }
        }
        if let ExprKind::COperator { primitive, arguments } = &condition.kind
            && let Some(other) = opposite(*primitive)
            && (matches!(other, Equal | NotEqual) || arguments.iter().all(|side| self.is_ordered(side.ty)))
        {
            return self.plain_operator(other, arguments, condition.ty);
        }
        if let ExprKind::If { condition: first, then, otherwise } = &condition.kind {
            match (as_integer(then), as_integer(otherwise)) {
                (None, Some(0)) => return self.negated(first).binary("||", self.negated(then)),
                (Some(1), None) => return self.negated(first).binary("&&", self.negated(otherwise)),
                _ => {}
            }
        }
        self.value(condition).prefix("!")
    }

    /// Whether it is sure to have no NaN.
    fn is_ordered(&self, ty: TypeId) -> bool {
        !matches!(self.kind(ty), TypeKind::Float { .. } | TypeKind::Opaque(_))
    }

    fn logic(&mut self, primitive: Primitive, arguments: &[Expr]) -> c::Expr {
        let [left, right] = arguments else { return self.negated(&arguments[0]) };
        let operator = match primitive {
            Xor => "!=",
            _ if has_effects(right) => symbol(primitive),
            And => "&&",
            _ => "||",
        };
        self.value(left).binary(operator, self.value(right))
    }

    fn comparison(&mut self, primitive: Primitive, left: &Expr, right: &Expr) -> c::Expr {
        let operator = symbol(primitive);
        let has_constant = left.as_constant().is_some() || right.as_constant().is_some();
        let is_null = |side: &Expr| side.as_constant() == Some(&Constant::Zero);
        let is_foregone = (is_null(left) && is_known_address(right)) || (is_known_address(left) && is_null(right));
        if matches!(primitive, Equal | NotEqual) && !is_foregone {
            if let (ExprKind::Cast(pointer), Some(Constant::Zero)) = (&left.kind, right.as_constant())
                && self.program.types.pointee(pointer.ty).is_some()
            {
                return self.value(pointer).binary(operator, self.operand(right));
            }
            let typing = if right.as_constant().is_some() { Typing::Exact } else { Typing::Converted };
            return self.typed(left, typing).binary(operator, self.operand(right));
        }
        match self.kind(left.ty) {
            TypeKind::Pointer { .. } if !has_constant => self.value(left).binary(operator, self.value(right)),
            // C orders neither functions nor null, and gcc remarks on a variable's address being tested for null.
            TypeKind::Pointer { .. } | TypeKind::FunctionPointer(_) => {
                let [left, right] = [left, right].map(|side| self.value(side).cast(Type::named("uintptr_t")));
                left.binary(operator, right)
            }
            _ => self.infix(operator, left, right, Typing::Converted),
        }
    }

    /// At least one side has its exact type, to which C converts the other.
    fn infix(&mut self, operator: &'static str, left: &Expr, right: &Expr, typing: Typing) -> c::Expr {
        let left = self.number(left, if right.as_constant().is_some() { Typing::Exact } else { typing });
        left.binary(operator, self.number(right, typing))
    }

    fn arithmetic(&mut self, primitive: Primitive, arguments: &[Expr], bits: u8, signed: bool, ty: TypeId) -> c::Expr {
        let is_narrow = bits < 32;
        // avr-gcc 5 takes `(int8_t)-a` to have no overflow either, unless it is in a function.
        let may_overflow = signed && (!is_narrow || self.int_bits() == 16);
        let unsigned_int = || integer_type(32, false);
        let operator = || symbol(primitive);
        // The operation, and whether its value is sure to be in the type's range.
        let (operation, fits) = match (primitive, arguments) {
            (AddExact | SubtractExact, [left, right]) => (self.infix(operator(), left, right, Typing::Converted), true),
            (And | Or | Xor, [left, right]) => (self.infix(operator(), left, right, Typing::Mask), true),
            // Two of these can overflow an `int`.
            (Multiply, [left, right]) if is_narrow && bits * 2 >= self.int_bits() && !signed => {
                let left = self.operand(left).cast(unsigned_int());
                (left.binary("*", self.operand(right).cast(unsigned_int())), false)
            }
            (Add | Subtract | Multiply, [left, right]) if !may_overflow => {
                (self.infix(operator(), left, right, Typing::Converted), !is_narrow)
            }
            (Divide | Remainder, [left, right]) if !may_overflow || as_integer(right).is_some_and(|by| by != -1) => {
                (self.infix(operator(), left, right, Typing::Converted), !(signed && is_narrow))
            }
            (Negate | Not, [operand]) if primitive == Not || !may_overflow => {
                (self.number(operand, Typing::Exact).prefix(operator()), !is_narrow)
            }
            (ShiftLeft | ShiftRight, [value, count]) => {
                let may_pass_int =
                    is_narrow && as_integer(count).map_or(31, |count| count & 31) >= self.int_bits().into();
                let count = self.count(count, bits.max(32));
                let shifted = self.number(value, Typing::Exact);
                match primitive {
                    ShiftRight if may_pass_int => (shifted.cast(integer_type(32, signed)).binary(">>", count), false),
                    ShiftRight => (shifted.binary(">>", count), true),
                    _ if is_narrow => (shifted.cast(unsigned_int()).binary("<<", count), false),
                    _ if signed => (self.integer_helper(primitive, bits, signed, vec![shifted, count]), true),
                    _ => (shifted.binary("<<", count), true),
                }
            }
            (RotateLeft, [value, count]) => {
                let arguments = vec![self.number(value, Typing::Converted), self.count(count, bits)];
                (self.integer_helper(primitive, bits, signed, arguments), true)
            }
            _ => {
                let number = |argument| self.number(self.without_implicit_conversion(argument), Typing::Converted);
                let arguments = arguments.iter().map(number).collect();
                (self.integer_helper(primitive, bits, signed, arguments), true)
            }
        };
        if fits && ty != TypeId::CHAR8 { operation } else { operation.cast(self.ty(ty)) }
    }

    /// The count of a shift or a rotation, modulo a power of two.
    fn count(&mut self, count: &Expr, modulus: u8) -> c::Expr {
        let mask = u64::from(modulus - 1);
        if let Some(count) = as_integer(count) {
            return c::Expr::number(count as u64 & mask);
        }
        let is_masked = matches!(&count.kind, ExprKind::Primitive { primitive: And, arguments }
            if as_integer(&arguments[1]).is_some_and(|own| own as u64 <= mask));
        let count = self.number(self.without_implicit_conversion(count), Typing::Converted);
        if is_masked { count } else { count.binary("&", c::Expr::number(mask)) }
    }

    /// Whether a pointer of this type moves by bytes, as its pointee has no size.
    fn is_untyped(&self, pointer: TypeId) -> bool {
        self.program.types.pointee(pointer).is_some_and(|to| match self.kind(to) {
            TypeKind::Struct(definition) => definition.incomplete,
            TypeKind::Array { .. } => self.subobjects.size(to) == 0,
            kind => *kind == TypeKind::Void,
        })
    }

    fn steppable(&mut self, pointer: &Expr) -> c::Expr {
        let value = self.value(pointer);
        let may_alias = self.program.types.pointee(pointer.ty).is_some_and(|to| self.needs_raw_alias(to));
        match value {
            _ if self.is_untyped(pointer.ty) => value.cast(char_pointer()),
            // An address has the declared type of its place, which lacks the mark.
            c::Expr::Prefix("&", _) if may_alias => value.cast(self.ty(pointer.ty)),
            _ => value,
        }
    }

    fn offset(&mut self, pointer: &Expr, count: &Expr) -> c::Expr {
        let moved = match (self.steppable(pointer), self.subscript(count)) {
            (start, c::Expr::Prefix("-", back)) if count.as_constant().is_some() => start.binary("-", *back),
            (start, forward) => start.binary("+", forward),
        };
        if self.is_untyped(pointer.ty) { moved.cast(self.ty(pointer.ty)) } else { moved }
    }
}
