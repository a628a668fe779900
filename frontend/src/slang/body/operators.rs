//! Arithmetic, comparisons and the other sends that are C's operators.
//!
//! Invariant: each operand is evaluated once, from left to right, however often the C names it.

use super::values::{Sort, Value};
use super::{Translator, Want};
use Primitive::*;
use smelt_tast::{Check, Expr, ExprKind, Primitive, Qualifiers, Span, TypeId, fold};

const ARITHMETIC: &[(&str, Primitive)] = &[
    ("+", Add),
    ("-", Subtract),
    ("*", Multiply),
    ("/", Divide),
    ("//", Divide),
    ("\\\\", Remainder),
    ("bitAnd:", And),
    ("anyMask:", And),
    ("bitOr:", Or),
    ("bitXor:", Xor),
];

pub const COMPARISONS: &[(&str, Primitive)] = &[
    ("<", Less),
    ("<=", LessOrEqual),
    (">", Greater),
    (">=", GreaterOrEqual),
    ("=", Equal),
    ("==", Equal),
    ("~=", NotEqual),
    ("~~", NotEqual),
];

/// Each selector's casts, in order.
pub const CASTS: &[(&str, &[&str])] = &[
    ("asInteger", &["sqInt"]),
    ("asUnsignedInteger", &["usqInt"]),
    ("asFloat", &["double"]),
    ("asVoidPointer", &["void *"]),
    ("asLong", &["long"]),
    ("asUnsignedLong", &["unsigned long"]),
    ("asUnsignedLongLong", &["unsigned long long"]),
    ("asIntegerPtr", &["sqIntptr_t"]),
    ("asUnsignedIntegerPtr", &["usqIntptr_t"]),
    ("signedIntFromShort", &["short"]),
    ("signedIntFromLong", &["int"]),
    ("signedIntFromLong64", &["sqLong"]),
    ("signedIntToShort", &["short", "usqInt"]),
    ("signedIntToLong", &["int", "usqInt"]),
    ("signedIntToLong64", &["usqInt"]),
    ("asSymbol", &[]),
];

const OTHERS: &str = "
    negated not isNil notNil bitInvert32 bitInvert64 byteSwap32 byteSwap64 abs rounded << >> >>> bitShift: signedBitShift:
    bitClear: allMask: noMask: min: max: raisedTo: ** truncateTo: & | between:and:";

pub fn row<T: Copy>(table: &[(&str, T)], selector: &str) -> Option<T> {
    table.iter().find(|(each, _)| *each == selector).map(|(_, row)| *row)
}

impl Translator<'_> {
    pub(super) fn is_operator(&self, selector: &str) -> bool {
        let is_listed =
            row(ARITHMETIC, selector).or(row(COMPARISONS, selector)).is_some() || row(CASTS, selector).is_some();
        is_listed || OTHERS.split_whitespace().any(|other| other == selector)
    }

    pub(super) fn operator(&mut self, selector: &str, values: Vec<Value>, span: Span) -> Value {
        let mut values = values.into_iter();
        match [(); 3].map(|()| values.next()) {
            [Some(only), None, _] => self.unary(selector, only, span),
            [Some(left), Some(right), None] => self.binary(selector, left, right, span),
            [Some(value), Some(low), Some(high)] => self.between([value, low, high], span),
            _ => unreachable!("a send has a receiver"),
        }
    }

    fn between(&mut self, values: [Value; 3], span: Span) -> Value {
        let [mut value, mut low, mut high] = values.map(|value| self.fitting(value));
        let before = self.once([&mut value, &mut low, &mut high]);
        let [above, below] = [(GreaterOrEqual, low), (LessOrEqual, high)]
            .map(|(order, bound)| self.compare(order, value.clone(), bound, span));
        match above.known.zip(below.known) {
            Some((above, below)) => self.boolean(above != 0 && below != 0, span),
            None => self.typed(Expr::choose(above.expr, below.expr, Expr::boolean(false, span), TypeId::BOOLEAN, span)),
        }
        .after(before)
    }

    fn unary(&mut self, selector: &str, value: Value, span: Span) -> Value {
        if selector == "negated" {
            return self.prefix(Negate, value, span);
        }
        let value = self.fitting(value);
        match selector {
            _ if let Some(casts) = row(CASTS, selector) => casts.iter().fold(value, |value, spelling| {
                let ty = self.parse_type(spelling).ty;
                self.cast(value, ty)
            }),
            "not" | "isNil" => {
                let truth = self.truth(value);
                self.negation(truth)
            }
            "notNil" if let Some(number) = value.known => self.boolean(number != 0, span),
            "notNil" => {
                let truth = self.truth(value);
                self.typed(truth)
            }
            "bitInvert32" | "bitInvert64" => {
                let value =
                    self.cast(value, if selector == "bitInvert32" { self.c.unsigned } else { self.c.unsigned_wide });
                self.prefix(Not, value, span)
            }
            "byteSwap32" | "byteSwap64" => self.swap_bytes(value, selector == "byteSwap64", span),
            "abs" => self.absolute(value, span),
            "rounded" => self.call_libc("round", vec![value], span),
            _ => unreachable!("`{selector}` is no operator"),
        }
    }

    fn binary(&mut self, selector: &str, left: Value, right: Value, span: Span) -> Value {
        if let Some(primitive) = row(ARITHMETIC, selector) {
            return self.arithmetic(primitive, left, right, span);
        }
        let [mut left, mut right] = [left, right].map(|side| self.fitting(side));
        match selector {
            _ if let Some(primitive) = row(COMPARISONS, selector) => self.compare(primitive, left, right, span),
            "<<" | ">>" | ">>>" | "bitShift:" | "signedBitShift:" => self.shift(selector, left, right, span),
            "bitClear:" => self.clear(left, right, span),
            "allMask:" => {
                let before = self.once([&mut left, &mut right]);
                let masked = self.arithmetic(And, left, right.clone(), span);
                self.compare(Equal, masked, right, span).after(before)
            }
            "noMask:" => {
                let masked = self.arithmetic(And, left, right, span);
                self.compare(Equal, masked, self.integer(0, span), span)
            }
            "min:" | "max:" => {
                let before = self.once([&mut left, &mut right]);
                let test = self.compare(Less, left.clone(), right.clone(), span).expr;
                let takes_left = |is_less: bool| is_less == (selector == "min:");
                self.branch(
                    test,
                    Want::Value,
                    span,
                    |_, is_less| if takes_left(is_less) { left.clone() } else { right.clone() },
                )
                .after(before)
            }
            "raisedTo:" => self.call_libc("pow", vec![left, right], span),
            "**" => {
                let power = self.call_libc("pow", vec![left, right], span);
                self.cast(power, self.c.word)
            }
            "truncateTo:" if right.known.is_some_and(|unit| unit > 0 && unit & (unit - 1) == 0) => {
                let mask = self.arithmetic(Subtract, right, self.integer(1, span), span);
                self.clear(left, mask, span)
            }
            "truncateTo:" => self.refuse(right.span(), "`truncateTo:` takes a constant power of two"),
            "&" | "|" => {
                let [lazy, bitwise] = if selector == "&" { ["and:", "bitAnd:"] } else { ["or:", "bitOr:"] };
                self.error_with_help(
                    span,
                    format!("Slang has no `{selector}`"),
                    format!("write `{lazy} [...]` for conditions, or `{bitwise}` for bits"),
                );
                self.refused(span)
            }
            _ => unreachable!("`{selector}` is no operator"),
        }
    }

    /// The mask is widened before it is inverted, so that it clears no bits of its own accord.
    fn clear(&mut self, left: Value, right: Value, span: Span) -> Value {
        let [left, mut right] = [left, right].map(|side| self.as_integer(side));
        let ty = if self.is_opaque(left.ty()) { self.c.word } else { self.common_type(left.ty(), right.ty()) };
        if self.is_unsigned(self.promoted(right.ty())) && self.scalar(ty) != self.scalar(right.ty()) {
            right = Value { inferred: right.inferred, sort: right.sort, ..self.cast(right, ty) };
        }
        let kept = self.prefix(Not, right, span);
        self.arithmetic(And, left, kept, span)
    }

    fn absolute(&mut self, mut value: Value, span: Span) -> Value {
        // Only C knows whether it is a float.
        if self.is_opaque(value.ty()) {
            let before = self.once([&mut value]);
            let is_negative = self.compare(Less, value.clone(), self.integer(0, span), span).expr;
            let arm = |this: &mut Self, is_negative| match is_negative {
                true => this.prefix(Negate, value.clone(), span),
                false => value.clone(),
            };
            return self.branch(is_negative, Want::Value, span, arm).after(before);
        }
        let name = match self.scalar(value.ty()).and(self.shape(self.promoted(value.ty()))) {
            _ if let Some(number) = value.known.filter(|_| value.sort == Sort::Literal) => {
                return self.integer(number.abs(), span);
            }
            _ if value.ty() == self.c.named["float"] => "fabsf",
            _ if self.is_float(value.inferred) => "fabs",
            Some((32, _)) => "abs",
            _ => "llabs",
        };
        let ty = self.word_or_wider(value.ty(), true);
        let result = self.call_libc(name, vec![value], span);
        if name == "llabs" { self.cast(result, ty) } else { self.typed(result.expr) }
    }

    /// A pointer's address, or any other value as an operand.
    pub(super) fn as_integer(&mut self, value: Value) -> Value {
        if self.is_pointer(value.ty()) { self.cast(value, self.c.unsigned_word) } else { self.numeric(value) }
    }

    /// Reports a struct, and a float where only an integer will do.
    pub(super) fn is_operand(&mut self, value: &Value, needs_integer: bool) -> bool {
        let is_wrong = self.program.types.is_aggregate(value.ty()) || needs_integer && self.is_float(value.ty());
        if is_wrong {
            let wanted = if needs_integer { "an integer" } else { "a number" };
            self.error(value.span(), format!("this is a `{}`, and C needs {wanted} here", self.spelling(value.ty())));
        }
        !is_wrong
    }

    pub(super) fn prefix(&mut self, primitive: Primitive, value: Value, span: Span) -> Value {
        let value = self.as_integer(value);
        if !self.is_operand(&value, primitive == Not) {
            return self.refused(span);
        }
        let ty = if self.is_opaque(value.ty()) { self.c.unknown } else { self.promoted(value.ty()) };
        let exact = value.known.map(|number| if primitive == Not { !number } else { number.wrapping_neg() });
        if let Some(number) = exact.filter(|&number| {
            primitive == Negate && value.sort == Sort::Literal && (!self.holds(ty, number) || !self.holds(ty, -number))
        }) {
            return self.integer(number, span);
        }
        let operand = if self.simulates { self.conversion(value.expr, ty, false) } else { value.expr };
        let expr = self.operation(primitive, vec![operand], ty, span);
        Value {
            expr,
            inferred: self.promoted(value.inferred),
            sort: value.sort,
            known: exact.and_then(|number| self.wrapped(ty, number)),
        }
    }

    fn folded(&self, primitive: Primitive, left: &Value, right: &Value, ty: TypeId) -> Option<i128> {
        let operand = |side: &Value| Some((self.scalar(side.ty())?, side.known? as u64));
        let word = fold::c_operator(primitive, &[operand(left)?, operand(right)?], self.scalar(ty)?)?;
        Some(self.wrapped(ty, word.into()).unwrap_or(word.into()))
    }

    pub(super) fn arithmetic(&mut self, primitive: Primitive, left: Value, right: Value, span: Span) -> Value {
        if matches!(primitive, Add | Subtract)
            && [left.ty(), right.ty()].iter().any(|&ty| self.program.types.pointee(ty).is_some())
        {
            return self.pointer_arithmetic(primitive, left, right, span);
        }
        let [left, right] = [left, right].map(|side| self.as_integer(side));
        let needs_integers = matches!(primitive, Remainder | And | Or | Xor);
        if !self.is_operand(&left, needs_integers) || !self.is_operand(&right, needs_integers) {
            return self.refused(span);
        }
        let is_open = self.is_opaque(left.ty()) || self.is_opaque(right.ty());
        let ty = if is_open { self.c.unknown } else { self.common_type(left.ty(), right.ty()) };
        let sort = [Sort::Typed, Sort::Vague, Sort::Literal]
            .into_iter()
            .find(|&sort| left.sort == sort || right.sort == sort)
            .unwrap_or(Sort::Typed);
        if let Some((first, second)) = left.known.zip(right.known).filter(|_| sort == Sort::Literal) {
            let exact = match primitive {
                Add => first.checked_add(second),
                Subtract => first.checked_sub(second),
                Multiply => first.checked_mul(second),
                _ => None,
            };
            if let Some(number) =
                exact.filter(|&number| [number, first, second].iter().any(|&each| !self.holds(ty, each)))
            {
                return self.integer(number, span);
            }
        }
        let [left, right] = [left, right].map(|side| self.fitting(side));
        let informative = |side: &Value| if self.scalar(side.inferred).is_some() { side.inferred } else { self.c.word };
        let mut inferred = self.common_type(informative(&left), informative(&right));
        if let Some((bits, false)) = self.shape(inferred).filter(|_| primitive == Subtract && right.known.is_none()) {
            inferred = self.integer_type(bits, true);
        }
        let known = self.folded(primitive, &left, &right, ty);
        let is_checked = self.simulates
            && matches!(primitive, Divide | Remainder)
            && !self.is_float(ty)
            && right.known.is_none_or(|by| by == 0);
        let [mut left, mut right] = [left, right].map(|side| match self.simulates {
            true => Value { expr: self.conversion(side.expr, ty, false), ..side },
            false => side,
        });
        let mut before = Vec::new();
        if is_checked {
            before = self.once([&mut left, &mut right]);
            let is_zero = Expr::primitive(Equal, vec![right.expr.clone(), self.zero(ty, span)], TypeId::BOOLEAN, span);
            let fail = Expr::new(ExprKind::Fail(Check::Division, Check::DIVISION_MESSAGE.into()), TypeId::NEVER, span);
            before.push(Expr::choose(is_zero, fail, Expr::void(span), TypeId::VOID, span));
        }
        Value { expr: self.operation(primitive, vec![left.expr, right.expr], ty, span), inferred, sort, known }
            .after(before)
    }

    /// A `void *` moves by bytes, and a simulation must know the size of what any other points at.
    fn steppable(&mut self, pointer: Value, span: Span) -> Value {
        match self.program.types.pointee(pointer.ty()) {
            Some(TypeId::VOID) => return self.cast(pointer, self.c.text),
            Some(to) if !self.has_layout(to) && to != self.c.unknown => {
                self.needs_c(span, format!("the size of what a `{}` points at", self.spelling(pointer.ty())));
            }
            _ => {}
        }
        pointer
    }

    fn pointer_arithmetic(&mut self, primitive: Primitive, mut left: Value, mut right: Value, span: Span) -> Value {
        let is_pointer = |this: &Self, side: &Value| this.program.types.pointee(side.ty()).is_some();
        match (is_pointer(self, &left), is_pointer(self, &right), primitive) {
            (true, true, Subtract) => {
                let left = self.steppable(left, span);
                let right = self.cast(right, left.ty());
                let ty = if self.simulates { self.program.target.offset_type() } else { self.c.named["ptrdiff_t"] };
                let distance = self.operation(
                    if self.simulates { Distance } else { Subtract },
                    vec![left.expr, right.expr],
                    ty,
                    span,
                );
                Value { inferred: self.c.int, ..self.typed(distance) }
            }
            (false, true, Add) => {
                let before = self.once([&mut left, &mut right]);
                self.pointer_arithmetic(Add, right, left, span).after(before)
            }
            (_, true, _) => {
                let right = self.cast(right, self.c.word);
                self.arithmetic(primitive, left, right, span)
            }
            _ => {
                let (inferred, pointer, right) = (left.ty(), self.steppable(left, span), self.fitting(right));
                let count = self.as_integer(right);
                if !self.is_operand(&count, true) {
                    return self.refused(span);
                }
                let ty = pointer.ty();
                let moved = match self.simulates {
                    // What is taken away may be a pointer too.
                    false if primitive == Subtract && self.is_opaque(count.ty()) => {
                        self.operation(primitive, vec![pointer.expr, count.expr], self.c.unknown, span)
                    }
                    false => self.operation(primitive, vec![pointer.expr, count.expr], ty, span),
                    true => {
                        let count = self.cast(count, self.c.word);
                        let count = if primitive == Add { count } else { self.prefix(Negate, count, span) };
                        Expr::primitive(Offset, vec![pointer.expr, count.expr], ty, span)
                    }
                };
                let moved = if moved.ty == ty { self.conversion(moved, inferred, false) } else { moved };
                Value { inferred, sort: pointer.sort, ..self.typed(moved) }
            }
        }
    }

    pub(super) fn compare(&mut self, primitive: Primitive, left: Value, right: Value, span: Span) -> Value {
        let [mut left, mut right] = [left, right].map(|side| self.numeric(side));
        if !self.is_operand(&left, false) || !self.is_operand(&right, false) {
            return self.refused(span);
        }
        let is_open = self.is_opaque(left.ty()) || self.is_opaque(right.ty());
        let pointer = [left.ty(), right.ty()].into_iter().find(|&ty| self.is_pointer(ty));
        if let Some(ty) = pointer.filter(|_| !is_open) {
            let are_data = [left.ty(), right.ty()].iter().all(|&ty| self.program.types.pointee(ty).is_some());
            let is_address =
                |side: &Value| matches!(side.expr.kind, ExprKind::AddressOf(_)) || side.expr.as_constant().is_some();
            let has_null = [(&left, &right), (&right, &left)]
                .iter()
                .any(|(null, other)| null.known == Some(0) && !is_address(other));
            let is_equality = matches!(primitive, Equal | NotEqual);
            let as_pointers = left.known.zip(right.known).is_none()
                && (are_data || is_equality && (has_null || left.ty() == right.ty()));
            let ty = if as_pointers { ty } else { self.c.unsigned_word };
            [left, right] = [left, right].map(|side| self.cast(side, ty));
        }
        if let Some(truth) = self.folded(primitive, &left, &right, TypeId::BOOLEAN) {
            return self.boolean(truth != 0, span);
        }
        if self.scalar(left.ty()).is_some() && self.scalar(right.ty()).is_some() {
            let ty = self.common_type(left.ty(), right.ty());
            // C converts a signed operand unasked, but remarks on it.
            [left, right] = [left, right].map(|side| {
                let may_be_negative =
                    matches!(self.shape(side.ty()), Some((_, true))) && side.known.is_none_or(|number| number < 0);
                if self.simulates || self.is_unsigned(ty) && may_be_negative { self.cast(side, ty) } else { side }
            });
        }
        self.typed(self.operation(primitive, vec![left.expr, right.expr], TypeId::BOOLEAN, span))
    }

    pub(super) fn plain_pointer(&mut self, to: TypeId) -> TypeId {
        self.pointer_to(to, Qualifiers::default())
    }
}
