//! Pointers, member pointers, fixed arrays and casts between bit patterns.

use super::Answer;
use super::numbers::comparison;
use crate::analysis::names::frame::after;
use crate::analysis::prelude::*;

impl Compiler {
    /// A member pointer stays one under arithmetic. Where one operation needs its address, nothing can move it meanwhile.
    pub(super) fn send_to_member_pointer(&mut self, receiver: Expr, send: &mut Send) -> Answer {
        let (span, name) = (send.span, send.name.clone());
        match &*name {
            "_" | "[]" | "load" => Ok(Ok(self.dereference(receiver))),
            "store:" => self.store_through(self.dereference(receiver), send).map(Ok),
            "isNil" | "isNotNil" | "notNil" => Ok(Ok(after(vec![receiver], Expr::boolean(&*name != "isNil", span)))),
            "[]:" | "at:" | "at:put:" | "+" => self.send_to_pointer(receiver, send),
            "-"
            | "="
            | "~="
            | "<"
            | "<="
            | ">"
            | ">="
            | "unalignedLoad"
            | "unalignedStore:"
            | "atomicLoad"
            | "atomicStore:"
            | "compareAndSwap:with:" => self.deferring(|this| this.use_address(receiver, send)).map(Ok),
            _ => {
                let pointer = self.member_pointer_to_pointer(receiver)?;
                self.send(pointer, send.clone()).map(Ok)
            }
        }
    }

    fn use_address(&mut self, member: Expr, send: &Send) -> Outcome<Expr> {
        let to = self.pointee_of(&member, send.span)?;
        let mut steps = Vec::new();
        let mut operands = vec![self.hold_ref(member, &mut steps)];
        for &node in &send.arguments {
            let for_literals = if &*send.name == "-" { self.program.target.offset_type() } else { to };
            let argument = self.analyze(node, send.env, self.openness(node).map(|_| for_literals))?;
            operands.push(self.hold_ref(argument, &mut steps));
        }
        if &*send.name == "-" && self.program.types.pointee(operands[1].ty).is_none() {
            let send = Send { arguments: vec![self.embed(operands[1].clone())], ..send.clone() };
            return Ok(after(steps, self.subtract_from_pointer(operands.remove(0), &send)?));
        }
        for operand in &mut operands {
            if self.referent(operand.ty).is_some() {
                *operand = self.raw_address(self.dereference(operand.take()))?;
            }
        }
        let arguments = operands.split_off(1).into_iter().map(|value| self.embed(value)).collect();
        Ok(after(steps, self.send(operands.remove(0), Send { arguments, receiver_node: None, ..send.clone() })?))
    }

    fn store_through(&mut self, place: Expr, send: &Send) -> Outcome<Expr> {
        self.require_mutable(&place)?;
        let value = self.analyze_argument(send, send.arguments.len() - 1, place.ty)?;
        Ok(Expr::assign(place, value, send.span))
    }

    /// What a pointer points at, where that must be something.
    fn pointee_of(&mut self, pointer: &Expr, span: Span) -> Outcome<TypeId> {
        match self.program.types.pointee(pointer.ty).filter(|&to| to != TypeId::VOID && to != TypeId::NEVER) {
            Some(to) => self.require_complete(to, span).and_then(|()| self.require_raw(to, span)).map(|()| to),
            None => {
                let message = format!("a `{}` points at no data", self.type_name(pointer.ty));
                self.fail_with_help(span, message, "first give it a type with `reinterpretCastTo:`")
            }
        }
    }

    fn offset(&mut self, pointer: Expr, count: Expr, span: Span) -> Expr {
        let ty = pointer.ty;
        if count.as_constant() == Some(&Constant::Integer(0)) {
            pointer
        } else {
            Expr::primitive(Primitive::Offset, vec![pointer, count], ty, span)
        }
    }

    pub(super) fn send_to_pointer(&mut self, receiver: Expr, send: &mut Send) -> Answer {
        let (span, name, offset_type) = (send.span, send.name.clone(), self.program.target.offset_type());
        if let Some(primitive) = comparison(&name).filter(|_| !["==", "~~"].contains(&&*name)) {
            return self.compare_pointers(primitive, receiver, send);
        }
        let needs_data = [
            "_",
            "[]",
            "load",
            "store:",
            "[]:",
            "at:",
            "at:put:",
            "+",
            "-",
            "unalignedLoad",
            "unalignedStore:",
            "atomicLoad",
            "atomicStore:",
            "compareAndSwap:with:",
        ];
        match &*name {
            "asUIntPointer" | "asSize" => return Ok(Ok(self.bit_cast(receiver, self.program.target.size_type()))),
            "asIntPointer" => return Ok(Ok(self.bit_cast(receiver, offset_type))),
            other if !needs_data.contains(&other) => return Ok(Err(receiver)),
            _ => {}
        }
        let (to, receiver) = (self.pointee_of(&receiver, span)?, self.force_if_eager(receiver)?);
        let at = |this: &Self, pointer: Expr| Expr { span, ..this.dereference(pointer) };
        let result = match &*name {
            "_" | "[]" => at(self, receiver),
            "load" => self.as_value(at(self, receiver)),
            "store:" => self.store_through(at(self, receiver), send)?,
            "[]:" | "at:" | "at:put:" | "+" => {
                let count = self.analyze_offset(send.arguments[0], send.env, offset_type)?;
                let moved = self.offset(receiver, count, span);
                match &*name {
                    "+" => self.as_value(moved),
                    "at:put:" => self.store_through(at(self, moved), send)?,
                    _ => at(self, moved),
                }
            }
            "-" => self.subtract_from_pointer(receiver, send)?,
            "unalignedLoad" => Expr::primitive(Primitive::LoadUnaligned, vec![receiver], to, span),
            _ => self.access_specially(receiver, to, send)?,
        };
        Ok(Ok(result))
    }

    fn access_specially(&mut self, pointer: Expr, to: TypeId, send: &Send) -> Outcome<Expr> {
        let (primitive, result) = match &*send.name {
            "unalignedStore:" => (Primitive::StoreUnaligned, TypeId::VOID),
            "atomicLoad" => (Primitive::AtomicLoad, to),
            "atomicStore:" => (Primitive::AtomicStore, TypeId::VOID),
            _ => (Primitive::CompareAndSwap, TypeId::BOOLEAN),
        };
        let types = &self.program.types;
        let is_word =
            matches!(types.scalar(to), Some(Scalar::Integer { .. })) || types.is_subtype(to, TypeId::ANY_POINTER);
        if primitive != Primitive::StoreUnaligned && !is_word {
            return self
                .fail(send.span, format!("only integers and pointers are atomic, not `{}`", self.type_name(to)));
        }
        if primitive != Primitive::AtomicLoad {
            self.require_mutable(&self.dereference(pointer.clone()))?;
        }
        let mut arguments = vec![pointer];
        for position in 0..send.arguments.len() {
            arguments.push(self.analyze_argument(send, position, to)?);
        }
        Ok(Expr::primitive(primitive, arguments, result, send.span))
    }

    /// Two pointers as one type, whichever of them converts.
    fn like_pointers(&mut self, left: Expr, right: Expr) -> Outcome<Vec<Expr>> {
        match self.try_coerce(right, left.ty)? {
            Ok(right) => Ok(vec![left, right]),
            Err(right) => match self.try_coerce(left, right.ty)? {
                Ok(left)
                    if self.program.types.is_subtype(left.ty, TypeId::ANY_POINTER)
                        && !self.program.types.is_managed(left.ty) =>
                {
                    Ok(vec![left, right])
                }
                Ok(left) | Err(left) => Err(self.report_mismatch(&right, left.ty)),
            },
        }
    }

    fn compare_pointers(&mut self, primitive: Primitive, receiver: Expr, send: &mut Send) -> Answer {
        let receiver = self.force_if_eager(receiver)?;
        let is_equality = matches!(primitive, Primitive::Equal | Primitive::NotEqual);
        if !is_equality && self.program.types.pointee(receiver.ty).is_none() {
            return Ok(Err(receiver));
        }
        let argument = self.preview_argument(send, receiver.ty)?;
        if is_equality && crate::analysis::expression::coercion::is_dynamic(argument.ty) {
            return self.put_back(argument, receiver, send);
        }
        Ok(Ok(Expr::primitive(primitive, self.like_pointers(receiver, argument)?, TypeId::BOOLEAN, send.span)))
    }

    fn subtract_from_pointer(&mut self, pointer: Expr, send: &Send) -> Outcome<Expr> {
        let offset_type = self.program.target.offset_type();
        let argument = self.preview_argument(send, offset_type)?;
        if self.program.types.pointee(argument.ty).is_some() {
            return Ok(Expr::primitive(
                Primitive::Distance,
                self.like_pointers(pointer, argument)?,
                offset_type,
                send.span,
            ));
        }
        let argument = self.embed(argument);
        let count = self.analyze_offset(argument, send.env, offset_type)?;
        let back = self.primitive(Primitive::Negate, vec![self.convert(count, offset_type)], offset_type, send.span);
        let moved = self.offset(pointer, back, send.span);
        Ok(self.as_value(moved))
    }

    pub(super) fn send_to_fixed_array(&mut self, receiver: Expr, send: &Send) -> Answer {
        let TypeKind::Array { element, length } = self.program.types[receiver.ty].kind else {
            unreachable!("a fixed array")
        };
        match &*send.name {
            "size" => Ok(Ok(self.after_effects_of(receiver, self.size(length as usize, send.span)))),
            "at:" | "[]:" | "at:put:" => {
                let index = Box::new(self.analyze_index(send.arguments[0], send.env)?);
                let place = Expr::new(
                    ExprKind::Element { base: Box::new(receiver), index, checked: length > 0 },
                    element,
                    send.span,
                );
                if &*send.name == "at:put:" { self.store_through(place, send).map(Ok) } else { Ok(Ok(place)) }
            }
            _ => Ok(Err(receiver)),
        }
    }

    /// `bitCastTo:` and `reinterpretCastTo:`.
    pub(super) fn reinterpret(&mut self, value: Expr, send: &Send) -> Outcome<Expr> {
        let value = self.force_if_eager(value)?;
        let to = self.analyze_type(send.arguments[0], send.env)?;
        self.require_complete(to, send.span)?;
        let to_pointer = self.program.types.is_subtype(to, TypeId::ANY_POINTER);
        // An address written as a number, or nil.
        let value = match self.constant_integer(&value).filter(|_| value.ty == TypeId::INTEGER) {
            Some(address) if to_pointer => {
                self.integer_literal(&address, Some(self.program.target.size_type()), value.span)?
            }
            _ if value.ty == TypeId::NIL && to_pointer => return self.coerce(value, to),
            _ => value,
        };
        let [from_name, to_name] = [value.ty, to].map(|ty| self.type_name(ty));
        let [from_size, to_size] = [value.ty, to].map(|ty| self.program.layouts().of(ty).size);
        let has_bits = |ty| {
            !self.program.types.holds_managed(ty)
                && self.referent(ty).is_none()
                && self.program.layouts().of(ty).size > 0
        };
        if !has_bits(value.ty) || !has_bits(to) || (to == TypeId::BOOLEAN && value.ty != to) {
            return self.fail(send.span, format!("the bits of `{from_name}` cannot be read as `{to_name}`"));
        }
        if from_size != to_size {
            return self.fail(send.span, format!("`{from_name}` has {from_size} bytes, but `{to_name}` has {to_size}"));
        }
        let result = self.bit_cast(value, to);
        Ok(self.as_value(result))
    }

    pub(super) fn analyze_fence(&mut self, call: &Send) -> Outcome<Expr> {
        Ok(Expr::primitive(Primitive::Fence, Vec::new(), TypeId::VOID, call.span))
    }
}
