//! Shifts, byte swaps and tag arithmetic, whose casts are Slang's and not C's.

use super::values::{Sort, Value};
use super::{Translator, Want};
use Primitive::{And, Equal, Less, Negate, Or, ShiftLeft, ShiftRight, SwapBytes};
use smelt_tast::{Effect, Expr, Primitive, Span, TypeId, fold};

impl Translator<'_> {
    pub(super) fn shift(&mut self, selector: &str, value: Value, count: Value, span: Span) -> Value {
        let [value, count] = [value, count].map(|side| self.as_integer(side));
        if !self.is_operand(&value, true) || !self.is_operand(&count, true) {
            return self.refused(span);
        }
        let (own, inferred, sort) = (value.inferred, self.promoted(value.inferred), value.sort);
        let [unsigned, signed] = [false, true].map(|signed| self.word_or_wider(value.ty(), signed));
        let shifted = match selector {
            "<<" if sort == Sort::Literal && value.known.is_some_and(|number| number >= 0) => {
                return self.shift_literal(value, count, span);
            }
            "<<" => {
                let shifted = self.shifted(ShiftLeft, value, count, unsigned, span);
                let shifted = if self.is_unsigned(own) { shifted } else { self.cast(shifted, signed) };
                // A byte is shifted to make more than a byte of it.
                if own != inferred && self.shape(own).is_some() {
                    return Value { sort, ..shifted };
                }
                shifted
            }
            ">>" => self.shifted(ShiftRight, value, count, unsigned, span),
            ">>>" => self.shifted(ShiftRight, value, count, signed, span),
            "bitShift:" => self.shift_either_way(value, count, unsigned, span),
            _ => {
                let is_long = ["sqLong", "long long", "int64_t"]
                    .iter()
                    .any(|name| self.program.types[value.ty()].name.ends_with(name));
                self.shift_either_way(value, count, if is_long { self.c.wide } else { self.c.int }, span)
            }
        };
        // A literal's own type would be too narrow for what is made of it.
        let is_wide_literal =
            sort == Sort::Literal && shifted.known.is_some_and(|number| !self.holds(self.c.word, number));
        Value { inferred: if is_wide_literal { shifted.ty() } else { inferred }, sort, ..shifted }
    }

    /// The value is cast to `ty` first.
    fn shifted(&mut self, primitive: Primitive, value: Value, count: Value, ty: TypeId, span: Span) -> Value {
        let value = if self.scalar(value.ty()) == self.scalar(ty) { value } else { self.cast(value, ty) };
        let operand = |side: &Value| Some((self.scalar(side.ty())?, side.known? as u64));
        let operands = operand(&value).zip(operand(&count)).zip(self.scalar(ty));
        let word = operands.and_then(|((left, right), scalar)| fold::c_operator(primitive, &[left, right], scalar));
        let known = word.and_then(|word| self.wrapped(ty, word.into()));
        let ty = value.ty();
        Value { known, ..self.typed(self.operation(primitive, vec![value.expr, count.expr], ty, span)) }
    }

    /// A constant result is the literal that it equals. Any other is unsigned, and as wide as a word.
    fn shift_literal(&mut self, value: Value, count: Value, span: Span) -> Value {
        let exact = value.known.zip(count.known).filter(|(_, count)| *count >= 0).map(|(number, count)| {
            u32::try_from(count)
                .ok()
                .and_then(|count| 2i128.checked_pow(count))
                .and_then(|factor| number.checked_mul(factor))
        });
        let (ty, inferred) = match exact {
            Some(None) => return self.refuse(span, "this number does not fit in 64 bits"),
            Some(Some(number)) => match self.literal_type(number) {
                Some(ty) if count.known < self.shape(ty).map(|(bits, _)| bits.into()) => (ty, ty),
                _ => return self.integer(number, span),
            },
            None if self.word_bits() == 64 || self.shape(value.ty()).is_some_and(|(bits, _)| bits == 64) => {
                (self.c.unsigned_long_long, value.inferred)
            }
            None => (self.c.unsigned, value.inferred),
        };
        Value { inferred, sort: Sort::Literal, ..self.shifted(ShiftLeft, value, count, ty, span) }
    }

    /// Left for a count of 0 or more, and otherwise right.
    fn shift_either_way(&mut self, mut value: Value, mut count: Value, ty: TypeId, span: Span) -> Value {
        let before = if count.known.is_some() { Vec::new() } else { self.once([&mut value, &mut count]) };
        // A count that is unsigned only by C's rules, such as a difference, may be meant as negative.
        if self.is_unsigned(self.promoted(count.ty())) && !self.is_unsigned(count.inferred) {
            count = self.cast(count.clone(), count.inferred);
        }
        let goes_right = if self.is_unsigned(count.ty()) {
            self.boolean(false, span)
        } else {
            self.compare(Less, count.clone(), self.integer(0, span), span)
        };
        let whole = self.branch(goes_right.expr, Want::Value, span, |this, goes_right| {
            if goes_right {
                let back = count
                    .known
                    .map(|count| this.integer(-count, span))
                    .unwrap_or_else(|| this.prefix(Negate, count.clone(), span));
                let shifted = this.shifted(ShiftRight, value.clone(), back, ty, span);
                return this.cast(shifted, ty);
            }
            // C does not define a left shift of a negative number.
            let unsigned = this.shape(ty).map_or(ty, |(bits, _)| this.integer_type(bits, false));
            let shifted = this.shifted(
                ShiftLeft,
                value.clone(),
                count.clone(),
                if this.is_unsigned(ty) { ty } else { unsigned },
                span,
            );
            this.cast(shifted, ty)
        });
        whole.after(before)
    }

    pub(super) fn swap_bytes(&mut self, value: Value, is_wide: bool, span: Span) -> Value {
        let (name, ty) =
            if is_wide { ("SQ_SWAP_8_BYTES", self.c.unsigned_wide) } else { ("SQ_SWAP_4_BYTES", self.c.unsigned) };
        let value = self.convert(value, ty);
        if self.simulates {
            return self.typed(Expr::primitive(SwapBytes, vec![value], ty, span));
        }
        // The VM's macro may name its argument many times.
        let mut value = self.typed(value);
        let before = self.once([&mut value]);
        let function = self.import_plain(name, Effect::Pure, &[ty], ty);
        self.typed(Expr::call(function, vec![value.expr], ty, span)).after(before)
    }

    pub(super) fn tag_arithmetic(&mut self, selector: &str, value: Value, span: Span) -> Value {
        let (bits, word) = (self.integer(self.tag_bits().into(), span), self.c.word);
        let value = self.cast(value, word);
        match selector {
            "integerValueOf:" => self.shifted(ShiftRight, value, bits, word, span),
            "integerObjectOf:" => {
                let shifted = self.shifted(ShiftLeft, value, bits, self.c.unsigned_word, span);
                let tagged = self.arithmetic(Or, shifted, self.integer(1, span), span);
                self.cast(tagged, word)
            }
            _ => {
                let tag = self.arithmetic(And, value, self.integer((1 << self.tag_bits()) - 1, span), span);
                self.compare(Equal, tag, self.integer(1, span), span)
            }
        }
    }
}
