//! Places: subscripts, members, addresses and the memory accessors.
//!
//! Invariant: no value is an array. Reading one gives the address of its first element, as in C.

use super::values::Value;
use super::{Translator, Want};
use crate::slang::c::Accessor;
use crate::slang::declare::structs::{Bits, Slot};
use smelt_tast::{Constant, Effect, Expr, ExprKind, Primitive, Qualifiers, Span, TypeId, place_root};

const NO_PLACE: &str = "this stores into what is `const`, a whole array, or no variable";

/// The array that this is the first element's address of.
pub fn array_behind(expr: &Expr) -> Option<&Expr> {
    let ExprKind::AddressOf(place) = &expr.kind else { return None };
    let ExprKind::Element { base, index, .. } = &place.kind else { return None };
    (index.as_constant() == Some(&Constant::Integer(0)) && index.span == Span::NONE).then_some(base)
}

impl Translator<'_> {
    /// A temporary of the translator's is none, unless `fix_struct` made it.
    pub(super) fn is_place(&self, expr: &Expr) -> bool {
        match place_root(&self.program.types, expr).kind {
            ExprKind::Local(local) => self.local(local).mutable,
            ExprKind::Global(_) | ExprKind::Deref(_) => true,
            _ => false,
        }
    }

    /// Whether it is a place, and no bit field.
    pub(super) fn has_address(&self, expr: &Expr) -> bool {
        match &expr.kind {
            ExprKind::Field { base, index, .. } if self.file.widths.contains_key(&(base.ty, *index as usize)) => false,
            _ => self.is_place(expr),
        }
    }

    /// Puts a struct that is in no variable into one, which can be stored into. Answers the declaration.
    pub(super) fn fix_struct(&mut self, value: &mut Value) -> Option<Expr> {
        let declaration = self.fix(value, "");
        if let ExprKind::Local(local) = value.expr.kind {
            self.function().locals[local].mutable = true;
        }
        declaration
    }

    pub(super) fn qualifiers(&self, place: &Expr) -> Qualifiers {
        self.program.qualifiers(place, &|local| self.local(local).qualifiers)
    }

    pub(super) fn read(&mut self, place: Expr) -> Value {
        let Some(element) = self.program.types.element(place.ty) else { return self.typed(place) };
        let (span, index) = (place.span, Box::new(Expr::integer(0, self.c.int, Span::NONE)));
        let first = Expr::new(ExprKind::Element { base: Box::new(place), index, checked: false }, element, span);
        let address = self.address(first);
        self.typed(address)
    }

    pub(super) fn address(&mut self, mut place: Expr) -> Expr {
        if let ExprKind::Deref(pointer) = &mut place.kind {
            return pointer.take();
        }
        if let ExprKind::Local(local) = place_root(&self.program.types, &place).kind {
            self.pin(local);
        }
        let ty = self.pointer_to(place.ty, self.qualifiers(&place));
        place.wrap(ExprKind::AddressOf, ty)
    }

    /// The same place, fit to be named any number of times.
    pub(super) fn fix_place(&mut self, place: Expr, before: &mut Vec<Expr>) -> Expr {
        if matches!(place.kind, ExprKind::Local(_) | ExprKind::Global(_)) {
            return place;
        }
        let (ty, address) = (place.ty, self.address(place));
        let mut address = self.typed(address);
        before.extend(self.fix(&mut address, ""));
        address.expr.wrap(ExprKind::Deref, ty)
    }

    pub(super) fn address_of(&mut self, value: Value) -> Value {
        if array_behind(&value.expr).is_some() || matches!(value.expr.as_constant(), Some(Constant::Function(_))) {
            return value;
        }
        match &value.expr.kind {
            ExprKind::Constant(Constant::Named(name)) if self.is_unknown(value.ty()) => {
                let address = Constant::Named(format!("(&{name})").into());
                self.typed(Expr::constant(address, self.c.unknown, value.span()))
            }
            _ if self.has_address(&value.expr) => {
                let address = self.address(value.expr);
                self.typed(address)
            }
            _ if self.is_unknown(value.ty()) && value.expr.as_constant().is_some() => value,
            _ => {
                self.refuse(value.span(), "only a variable, an element or a member that is no bit field has an address")
            }
        }
    }

    pub(super) fn subscript(&mut self, base: Value, index: Value, span: Span) -> Option<Expr> {
        let index = self.as_integer(index);
        if !self.is_operand(&index, true) {
            return None;
        }
        // gcc suspects a subscript that is a `char`.
        let index = if index.ty() == self.c.named["char"] { self.cast(index, self.c.int) } else { index };
        if let Some(array) = array_behind(&base.expr) {
            let element = self.program.types.element(array.ty)?;
            let kind = ExprKind::Element { base: Box::new(array.clone()), index: Box::new(index.expr), checked: false };
            return Some(Expr::new(kind, element, span));
        }
        let base = match self.program.types.pointee(base.ty()) {
            _ if self.is_opaque(base.ty()) => {
                let ty = self.plain_pointer(self.c.unknown);
                Value { expr: Expr::primitive(Primitive::BitCast, vec![base.expr], ty, span), ..base }
            }
            Some(to) if to != TypeId::VOID => base,
            _ => {
                let message = format!("this is a `{}`, which has no elements", self.spelling(base.ty()));
                self.error_with_help(
                    base.span(),
                    message,
                    "give it a pointer type, with `<var:type:>` or `cCoerce:to:`",
                );
                return None;
            }
        };
        let element = self.program.types.pointee(base.ty())?;
        Some(Expr { span, ..self.arithmetic(Primitive::Add, base, index, span).expr.wrap(ExprKind::Deref, element) })
    }

    /// Its value is what was stored, after any conversion.
    pub(super) fn store(&mut self, mut place: Expr, value: Value, want: Want, span: Span) -> Value {
        if self.qualifiers(&place).constant || self.program.types.element(place.ty).is_some() || !self.is_place(&place)
        {
            return self.refuse(span, NO_PLACE);
        }
        let mut before = Vec::new();
        let value = self.convert(value, place.ty);
        let mut value = self.typed(value);
        if want == Want::Effect {
            return self.typed(Expr::assign(place, value.expr, span));
        }
        self.fix_operands(&mut place, &mut before);
        before.extend(self.fix(&mut value, ""));
        before.push(Expr::assign(place, value.expr.clone(), span));
        value.after(before)
    }

    /// Evaluates now what it takes to find a place.
    fn fix_operands(&mut self, place: &mut Expr, before: &mut Vec<Expr>) {
        place.each_child_mut(|part| match self.program.types.is_aggregate(part.ty) {
            true => self.fix_operands(part, before),
            false => {
                let mut operand = self.typed(part.take());
                before.extend(self.fix(&mut operand, ""));
                *part = operand.expr;
            }
        });
    }

    /// The struct that a receiver is or points at, and its member of this name.
    pub(super) fn member_of(&mut self, receiver: Value, name: &str) -> Result<(Expr, Slot), Value> {
        let own = self.program.types.pointee(receiver.ty()).unwrap_or(receiver.ty());
        let (ty, receiver) = match self.structs.contains_key(&own) {
            true if self.structs[&own].members.contains_key(name) => (own, receiver),
            // An untyped address will do, if only one struct has such a member.
            false
                if self.is_unknown(own)
                    || own == TypeId::VOID
                    || self.shape(receiver.ty()).is_some_and(|(bits, _)| bits == self.word_bits()) =>
            {
                let mut owners = self.structs.iter().filter(|(_, known)| known.members.contains_key(name));
                let (Some((&ty, _)), None) = (owners.next(), owners.next()) else { return Err(receiver) };
                let pointer = self.plain_pointer(ty);
                (ty, self.cast(receiver, pointer))
            }
            _ => return Err(receiver),
        };
        let whole = if receiver.ty() == ty { receiver.expr } else { receiver.expr.wrap(ExprKind::Deref, ty) };
        Ok((whole, self.structs[&ty].members[name]))
    }

    fn member_place(&mut self, whole: Expr, slot: Slot, span: Span) -> Expr {
        if slot.bits.is_none() || !self.simulates {
            return Expr::new(
                ExprKind::Field { base: Box::new(whole), index: slot.index, checked: false },
                slot.ty,
                span,
            );
        }
        let address = self.address(whole);
        let bytes = self.cast(self.typed(address), self.c.text);
        let storage = self.arithmetic(Primitive::Add, bytes, self.integer(slot.index.into(), span), span);
        let pointer = self.plain_pointer(slot.ty);
        self.cast(storage, pointer).expr.wrap(ExprKind::Deref, slot.ty)
    }

    pub(super) fn read_member(&mut self, whole: Expr, slot: Slot, span: Span) -> Value {
        let place = self.member_place(whole, slot, span);
        let mut value = self.read(place);
        let Some(Bits { width, shift }) = slot.bits else { return value };
        if self.simulates {
            let wide = self.cast(value, self.c.unsigned_wide);
            let top = self.shift("<<", wide, self.integer((64 - width - shift).into(), span), span);
            value = self.shift(
                if self.is_unsigned(slot.ty) { ">>" } else { ">>>" },
                top,
                self.integer((64 - width).into(), span),
                span,
            );
        }
        // gcc would compute in the field's own width, and a cast to the type that it already has is not written.
        if !self.simulates && (32..64).contains(&width) && self.shape(slot.ty).is_some_and(|(bits, _)| bits == 64) {
            value.expr = self.operation(Primitive::Convert, vec![value.expr], slot.ty, span);
        }
        // As C promotes it.
        Value { inferred: slot.ty, ..self.cast(value, if width < 32 { self.c.int } else { slot.ty }) }
    }

    pub(super) fn write_member(&mut self, mut whole: Expr, slot: Slot, value: Value, want: Want, span: Span) -> Value {
        let Some(Bits { width, shift }) = slot.bits else {
            let place = self.member_place(whole, slot, span);
            return self.store(place, value, want, span);
        };
        if !self.is_place(&whole) {
            return self.refuse(span, NO_PLACE);
        }
        let mut before = Vec::new();
        if self.simulates || want == Want::Value {
            whole = self.fix_place(whole, &mut before);
        }
        let (place, mut value) = (self.member_place(whole.clone(), slot, span), value);
        let mask = (1i128 << width) - 1;
        if self.simulates {
            value = self.cast(value, slot.ty);
            value = self.cast(value, self.c.unsigned_wide);
            before.extend(self.fix(&mut value, ""));
            let bits = self.arithmetic(Primitive::And, value, self.integer(mask, span), span);
            let placed = self.shift("<<", bits, self.integer(shift.into(), span), span);
            let others = self.arithmetic(
                Primitive::And,
                self.typed(place.clone()),
                self.integer(i128::from(u64::MAX) - (mask << shift), span),
                span,
            );
            value = self.arithmetic(Primitive::Or, others, placed, span);
        } else if let Some(number) = value.known {
            // C would remark on a constant that does not fit.
            let sign = if self.is_unsigned(slot.ty) { 0 } else { 1 << (width - 1) };
            let stored = ((number & mask) ^ sign) - sign;
            if stored != number {
                value = self.integer(stored, span);
            }
        }
        before.push(self.store(place, value, Want::Effect, span).expr);
        if want == Want::Value { self.read_member(whole, slot, span) } else { self.nothing(span) }.after(before)
    }

    /// `longAt:`, `byteAt:put:` and their kin. It gives the values back if they suit none.
    pub(super) fn access(
        &mut self,
        name: &str,
        values: Vec<Value>,
        want: Want,
        span: Span,
    ) -> Result<Value, Vec<Value>> {
        let Some(accessor) =
            Accessor::named(name).filter(|accessor| values.len() == 1 + usize::from(accessor.is_store))
        else {
            return Err(values);
        };
        let [address, stored, result] =
            [accessor.address, accessor.stored, accessor.result].map(|spelling| self.parse_type(spelling).ty);
        let mut arguments: Vec<Expr> =
            values.into_iter().zip([address, stored]).map(|(value, ty)| self.convert(value, ty)).collect();
        // Slang has no type for `unsignedLongAt:`, and the VM's headers expect a `sqInt` of what answers it.
        let inferred = match name {
            _ if name.starts_with("long32At") => self.c.int,
            _ if name.starts_with("unsignedLongAt") => self.c.word,
            _ => result,
        };
        if !self.simulates {
            let effect = if accessor.is_store { Effect::Writes } else { Effect::Reads };
            let function = self.import_plain(name, effect, &[address, stored][..arguments.len()], result);
            return Ok(Value { inferred, ..self.typed(Expr::call(function, arguments, result, span)) });
        }
        let pointer = self.plain_pointer(stored);
        let pointer = self.conversion(arguments[0].take(), pointer, true);
        let value = match arguments.pop().filter(|_| accessor.is_store) {
            None => self.typed(Expr::primitive(Primitive::LoadUnaligned, vec![pointer], stored, span)),
            Some(value) => {
                let [mut pointer, mut value] = [pointer, value].map(|operand| self.typed(operand));
                let mut before = if want == Want::Value { self.once([&mut pointer, &mut value]) } else { Vec::new() };
                let answer = if want == Want::Value { value.clone() } else { self.nil(span) };
                before.push(Expr::primitive(
                    Primitive::StoreUnaligned,
                    vec![pointer.expr, value.expr],
                    TypeId::VOID,
                    span,
                ));
                answer.after(before)
            }
        };
        Ok(Value { inferred, ..self.cast(value, result) })
    }
}
