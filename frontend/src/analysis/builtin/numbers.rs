//! Arithmetic, comparison and conversion of fixed-width numbers, enums and constant `Integer`s.

use super::Answer;
use crate::analysis::expression::coercion::{failure, when};
use crate::analysis::names::frame::after;
use crate::analysis::prelude::*;
use num_bigint::BigInt;
use num_traits::{ToPrimitive, Zero};

pub(super) fn comparison(selector: &str) -> Option<Primitive> {
    Some(match selector {
        "=" | "==" => Primitive::Equal,
        "~=" | "~~" => Primitive::NotEqual,
        "<" => Primitive::Less,
        "<=" => Primitive::LessOrEqual,
        ">" => Primitive::Greater,
        ">=" => Primitive::GreaterOrEqual,
        _ => return None,
    })
}

fn bitwise(selector: &str) -> Option<Primitive> {
    Some(match selector {
        "&" => Primitive::And,
        "|" => Primitive::Or,
        "^" => Primitive::Xor,
        _ => return None,
    })
}

impl Compiler {
    /// The type that a conversion or a suffix gives.
    fn conversion_target(&self, selector: &str) -> Option<TypeId> {
        Some(match selector {
            "asInt8" | "i8" => TypeId::INT8,
            "asInt16" | "i16" => TypeId::INT16,
            "asInt32" | "i32" => TypeId::INT32,
            "asInt64" | "i64" => TypeId::INT64,
            "asUInt8" | "u8" => TypeId::UINT8,
            "asUInt16" | "u16" => TypeId::UINT16,
            "asUInt32" | "u32" => TypeId::UINT32,
            "asUInt64" | "u64" => TypeId::UINT64,
            "asChar8" | "c8" => TypeId::CHAR8,
            "asChar16" | "c16" => TypeId::CHAR16,
            "asChar32" | "c32" => TypeId::CHAR32,
            "asFloat32" | "f32" => TypeId::FLOAT32,
            "asFloat64" | "f64" => TypeId::FLOAT64,
            "asSize" | "sz" | "asUIntPointer" | "uptr" | "asBitflags" | "bflgs" => self.program.target.size_type(),
            "asIntPointer" | "iptr" => self.program.target.offset_type(),
            _ => return None,
        })
    }

    pub(super) fn analyze_argument(&mut self, send: &Send, position: usize, ty: TypeId) -> Outcome<Expr> {
        let argument = self.analyze(send.arguments[position], send.env, Some(ty))?;
        self.coerce_argument(argument, ty)
    }

    /// A primitive on the receiver and an argument of the same type.
    pub(super) fn binary(
        &mut self,
        primitive: Primitive,
        receiver: Expr,
        result: TypeId,
        send: &Send,
    ) -> Outcome<Expr> {
        let receiver = self.force_if_eager(receiver)?;
        let argument = self.analyze_argument(send, 0, receiver.ty)?;
        Ok(self.primitive(primitive, vec![receiver, argument], result, send.span))
    }

    /// Analyses the first argument ahead of the method that will take it.
    pub(super) fn preview_argument(&mut self, send: &Send, for_literals: TypeId) -> Outcome<Expr> {
        let node = send.arguments[0];
        let argument =
            self.analyze(node, send.env, self.openness(node).map(|_| for_literals).filter(|&ty| self.is_numeric(ty)))?;
        self.force_if_eager(argument)
    }

    pub(super) fn put_back(&mut self, argument: Expr, receiver: Expr, send: &mut Send) -> Answer {
        send.arguments[0] = self.embed_analysis(argument, send.arguments[0], send.env);
        Ok(Err(receiver))
    }

    /// `=` and `~=`. Only an argument that could be anything is left to the library.
    pub(super) fn compare_like_with_like(&mut self, receiver: Expr, send: &mut Send) -> Answer {
        let receiver = self.force_if_eager(receiver)?;
        let argument = self.preview_argument(send, receiver.ty)?;
        if argument.ty != receiver.ty && self.program.types.is_subtype(receiver.ty, argument.ty) {
            return self.put_back(argument, receiver, send);
        }
        let argument = self.coerce(argument, receiver.ty)?;
        let primitive = comparison(&send.name).expect("an equality");
        Ok(Ok(self.primitive(primitive, vec![receiver, argument], TypeId::BOOLEAN, send.span)))
    }

    pub(super) fn send_to_number(&mut self, receiver: Expr, send: &mut Send) -> Answer {
        let (ty, span, name) = (receiver.ty, send.span, send.name.clone());
        let is_integer = !self.is_float(ty);
        if &*name == "f32"
            && let Some(NodeKind::Literal(Literal::Float(value))) = send.receiver_node.map(|node| self.ast[node].kind)
        {
            let single = Constant::float(self.nearest_single(value, receiver.span));
            return Ok(Ok(Expr::constant(single, TypeId::FLOAT32, span)));
        }
        let represented = self.classes.info(ty).representation.filter(|_| &*name == "value");
        if let Some(target) = self.conversion_target(&name).or(represented) {
            return Ok(Ok(self.as_value(Expr { span, ..self.convert(receiver, target) })));
        }
        let result = match &*name {
            "=" | "~=" => return self.compare_like_with_like(receiver, send),
            "<" | "<=" | ">" | ">=" => {
                self.binary(comparison(&name).expect("an order"), receiver, TypeId::BOOLEAN, send)
            }
            "+" => self.binary(Primitive::Add, receiver, ty, send),
            "-" => self.binary(Primitive::Subtract, receiver, ty, send),
            "*" => self.binary(Primitive::Multiply, receiver, ty, send),
            "negated" => Ok(self.primitive(Primitive::Negate, vec![receiver], ty, span)),
            "/" if !is_integer => self.binary(Primitive::Divide, receiver, ty, send),
            _ if !is_integer => return self.send_counted_loop(receiver, send),
            "/" | "//" => self.divide(Primitive::Divide, receiver, send),
            "%" | "\\\\" => self.divide(Primitive::Remainder, receiver, send),
            "&" | "|" | "^" => self.binary(bitwise(&name).expect("a bit operation"), receiver, ty, send),
            "bitInvert" => Ok(self.primitive(Primitive::Not, vec![receiver], ty, span)),
            "<<" => self.shift(Primitive::ShiftLeft, receiver, send),
            ">>" => self.shift(Primitive::ShiftRight, receiver, send),
            "plus:ifOverflow:" => self.checked_arithmetic(Primitive::AddOverflows, Primitive::Add, receiver, send),
            "minus:ifOverflow:" => {
                self.checked_arithmetic(Primitive::SubtractOverflows, Primitive::Subtract, receiver, send)
            }
            "times:ifOverflow:" => {
                self.checked_arithmetic(Primitive::MultiplyOverflows, Primitive::Multiply, receiver, send)
            }
            _ => return self.send_counted_loop(receiver, send),
        };
        result.map(Ok)
    }

    /// An expression that cannot be assigned, even if it is a place.
    pub(in crate::analysis) fn as_value(&self, value: Expr) -> Expr {
        let span = value.span;
        if self.is_place(&value) && self.immutability(&value).is_none() {
            Expr::block(vec![value], span)
        } else {
            value
        }
    }

    pub(super) fn divide(&mut self, primitive: Primitive, receiver: Expr, send: &Send) -> Outcome<Expr> {
        let (ty, span, mut steps) = (receiver.ty, send.span, Vec::new());
        let mut dividend = self.force_if_eager(receiver)?;
        let mut divisor = self.analyze_argument(send, 0, ty)?;
        if divisor.as_constant().is_none_or(|constant| *constant == Constant::Integer(0)) {
            // A variable can be read twice, since nothing runs in between.
            let is_simple = |value: &Expr| matches!(value.kind, ExprKind::Local(_) | ExprKind::Constant(_));
            if !is_simple(&dividend) || !is_simple(&divisor) {
                dividend = self.hold(dividend, &mut steps);
            }
            if !is_simple(&divisor) {
                divisor = self.hold(divisor, &mut steps);
            }
            let fault = failure(Check::Division, Check::DIVISION_MESSAGE, span);
            if divisor.as_constant().is_some() {
                steps.push(fault);
                return Ok(after(steps, dividend));
            }
            steps.push(when(
                Expr::primitive(Primitive::Equal, vec![divisor.clone(), self.zero(ty, span)], TypeId::BOOLEAN, span),
                fault,
            ));
        }
        Ok(after(steps, self.primitive(primitive, vec![dividend, divisor], ty, span)))
    }

    pub(super) fn shift(&mut self, primitive: Primitive, receiver: Expr, send: &Send) -> Outcome<Expr> {
        let (ty, receiver) = (receiver.ty, self.force_if_eager(receiver)?);
        let count = self.analyze_offset(send.arguments[0], send.env, TypeId::INT32)?;
        Ok(self.primitive(primitive, vec![receiver, count], ty, send.span))
    }

    /// A signed count, as some fixed-width integer. Literals and other integers become `default`.
    pub(super) fn analyze_offset(&mut self, node: NodeId, env: Env, default: TypeId) -> Outcome<Expr> {
        let count = self.analyze(node, env, self.openness(node).map(|_| default))?;
        let count = match self.program.types[count.ty].kind {
            TypeKind::Integer { .. } | TypeKind::Character { .. } | TypeKind::Never => count,
            _ if count.ty == TypeId::INTEGER || crate::analysis::expression::coercion::is_dynamic(count.ty) => self
                .send_values(count, &format!("as{}", self.type_name(default)), Vec::new())
                .and_then(|it| self.coerce(it, default))?,
            _ => {
                return self
                    .fail(count.span, format!("expected an integer, but this is `{}`", self.type_name(count.ty)));
            }
        };
        self.force_if_eager(count)
    }

    pub(super) fn send_to_enum(&mut self, receiver: Expr, send: &mut Send) -> Answer {
        let (ty, name) = (receiver.ty, send.name.clone());
        let TypeKind::Enum { base, .. } = self.program.types[ty].kind else { unreachable!("an enum") };
        if let Some(target) = self.conversion_target(&name).or((&*name == "value").then_some(base)) {
            return Ok(Ok(self.convert(receiver, target)));
        }
        let result = match (&*name, comparison(&name), bitwise(&name)) {
            ("=" | "~=", ..) => return self.compare_like_with_like(receiver, send),
            ("==" | "~~", ..) => return Ok(Err(receiver)),
            ("asInteger", ..) => self.send_values(self.convert(receiver, base), "asInteger", Vec::new()),
            ("__name", ..) => Ok(self.enum_name(receiver, send.span)),
            (_, Some(order), _) => self.binary(order, receiver, TypeId::BOOLEAN, send),
            (.., Some(operation)) => {
                let receiver = self.force_if_eager(receiver)?;
                let operands =
                    [receiver, self.analyze_argument(send, 0, ty)?].map(|operand| self.convert(operand, base));
                Ok(self.convert(self.primitive(operation, operands.into(), base, send.span), ty))
            }
            _ => return Ok(Err(receiver)),
        };
        result.map(Ok)
    }

    /// The name of a member as C text, or a null pointer.
    fn enum_name(&self, value: Expr, span: Span) -> Expr {
        let mut seen = FxHashSet::default();
        let members = self.enum_members(value.ty).iter().filter(|(_, key)| seen.insert(*key));
        let cases =
            members.map(|(name, key)| smelt_tast::Case { keys: vec![*key], body: self.c_string(name, span) }).collect();
        let otherwise = Box::new(self.zero(TypeId::C_STRING, span));
        Expr::new(ExprKind::Switch { value: Box::new(value), cases, otherwise }, TypeId::C_STRING, span)
    }

    /// Folds what a constant `Integer` is sent, so that a program of fixed-width numbers needs no big ones.
    pub(super) fn send_to_integer(&mut self, receiver: Expr, send: &mut Send) -> Answer {
        let (name, span) = (send.name.clone(), send.span);
        let Some(left) = self.constant_integer(&receiver) else { return self.send_counted_loop(receiver, send) };
        if let Some(target) = self.conversion_target(&name) {
            let low_bits = (&left & BigInt::from(u64::MAX)).to_u64().expect("it was masked");
            return Ok(Ok(match self.program.types.scalar(target).expect("a number") {
                Scalar::Float { bits: 32 } => {
                    Expr::constant(Constant::float(left.to_f32().unwrap_or(f32::NAN).into()), target, span)
                }
                Scalar::Float { .. } => {
                    Expr::constant(Constant::float(left.to_f64().unwrap_or(f64::NAN)), target, span)
                }
                scalar => Expr::integer(scalar.wrap(low_bits as i64), target, span),
            }));
        }
        if &*name == "negated" {
            return self.integer_literal(&-left, None, span).map(Ok);
        }
        let is_foldable =
            ["+", "-", "*", "//", "%", "<<", ">>"].contains(&&*name) || comparison(&name).or(bitwise(&name)).is_some();
        if !is_foldable {
            return self.send_counted_loop(receiver, send);
        }
        let argument = self.preview_argument(send, TypeId::INTEGER)?;
        let Some(right) = self.constant_integer(&argument).filter(|_| argument.ty == TypeId::INTEGER) else {
            return self.put_back(argument, receiver, send);
        };
        let count = right.to_u16();
        let result = match (&*name, count) {
            ("+", _) => left + right,
            ("-", _) => left - right,
            ("*", _) if left.bits() + right.bits() < 1 << 20 => left * right,
            ("//", _) if !right.is_zero() => left / right,
            ("%", _) if !right.is_zero() => left % right,
            ("&", _) => left & right,
            ("|", _) => left | right,
            ("^", _) => left ^ right,
            ("<<", Some(count)) => left << count,
            (">>", Some(count)) => left >> count,
            _ => {
                let Some(primitive) = comparison(&name) else { return self.put_back(argument, receiver, send) };
                let order = Expr::integer(left.cmp(&right) as i64, TypeId::INT32, span);
                return Ok(Ok(self.primitive(
                    primitive,
                    vec![order, self.zero(TypeId::INT32, span)],
                    TypeId::BOOLEAN,
                    span,
                )));
            }
        };
        self.integer_literal(&result, None, span).map(Ok)
    }
}
