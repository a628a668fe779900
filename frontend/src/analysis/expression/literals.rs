//! Literals, and how they adapt to the type that their place calls for.

use crate::analysis::meta::Hook;
use crate::analysis::prelude::*;
use num_bigint::BigInt;
use num_traits::ToPrimitive;

/// What an open expression's literals are. Of two, the later decides their default type.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(in crate::analysis) enum Open {
    Integer,
    Character,
    Float,
}

impl Open {
    pub fn default_type(self) -> TypeId {
        match self {
            Open::Integer => TypeId::INTEGER,
            Open::Character => TypeId::CHAR32,
            Open::Float => TypeId::FLOAT64,
        }
    }
}

/// How a selector ties its receiver's type to its surroundings.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Tie {
    /// Receiver, argument and result have one type.
    Arithmetic,
    /// Receiver and result have.
    Shift,
    /// The receiver and the arguments before any closure have.
    Operands,
}

fn tie(selector: &str) -> Option<Tie> {
    match selector {
        "+" | "-" | "*" | "/" | "//" | "%" | "\\\\" | "&" | "|" | "^" | "min:" | "max:" => Some(Tie::Arithmetic),
        "<<" | ">>" => Some(Tie::Shift),
        "=" | "~=" | "==" | "~~" | "<" | "<=" | ">" | ">=" | "<=>" | "between:and:" | "to:" | "until:" | "to:do:"
        | "until:do:" | "to:by:do:" | "until:by:do:" | "plus:ifOverflow:" | "minus:ifOverflow:"
        | "times:ifOverflow:" => Some(Tie::Operands),
        _ => None,
    }
}

impl Compiler {
    /// Whether literals can take this type.
    pub(in crate::analysis) fn is_numeric(&self, ty: TypeId) -> bool {
        matches!(
            self.program.types[ty].kind,
            TypeKind::Integer { .. } | TypeKind::Character { .. } | TypeKind::Float { .. }
        )
    }

    pub(in crate::analysis) fn analyze_literal(
        &mut self,
        literal: Literal,
        expected: Expected,
        span: Span,
    ) -> Outcome<Expr> {
        let numeric = expected.filter(|&ty| self.is_numeric(ty));
        match literal {
            Literal::Integer(value) => self.integer_literal(&value.into(), numeric, span),
            Literal::LargeInteger(value) => {
                self.integer_literal(&self.ast.large_integers[value].clone(), numeric, span)
            }
            Literal::Character(code) => match numeric.filter(|&ty| !self.is_float(ty)) {
                // One byte of UTF-8 is not that character.
                Some(TypeId::CHAR8) if code > 127 => self.fail(span, "this character does not fit in `Char8`"),
                ty => self.integer_literal(&code.into(), ty.or(Some(TypeId::CHAR32)), span),
            },
            Literal::Float(value) => self.float_literal(value, numeric.unwrap_or(TypeId::FLOAT64), span),
            Literal::String(text) => {
                let text = self.ast.texts[text].clone();
                let pointee = expected.and_then(|ty| match self.program.types[ty].kind {
                    TypeKind::Pointer { to, .. } => Some(to),
                    _ => None,
                });
                if pointee.is_some() { Ok(self.c_string(&text, span)) } else { self.string(&text, span) }
            }
            Literal::Symbol(symbol) => {
                let is_new = !self.program.sources.is_library(span) && self.constants.users_symbols.insert(symbol);
                if is_new && &*self.name(symbol) == crate::analysis::methods::patches::ADD_METHOD {
                    self.patches.note(None);
                }
                let object = self.symbol_value(symbol)?;
                Ok(self.exact(object, span))
            }
        }
    }

    pub(in crate::analysis) fn is_float(&self, ty: TypeId) -> bool {
        matches!(self.program.types[ty].kind, TypeKind::Float { .. })
    }

    pub(in crate::analysis) fn integer_literal(
        &mut self,
        value: &BigInt,
        ty: Option<TypeId>,
        span: Span,
    ) -> Outcome<Expr> {
        let Some(ty) = ty else { return Ok(Expr::constant(self.integer_object(value)?, TypeId::INTEGER, span)) };
        let Some((least, most)) = self.range_of(ty) else {
            let nearest = if self.is_single(ty) { value.to_f32().map(f64::from) } else { value.to_f64() };
            return match nearest.filter(|float| float.is_finite()) {
                Some(float) => Ok(Expr::constant(Constant::float(float), ty, span)),
                None => self.fail(span, format!("this literal does not fit in `{}`", self.type_name(ty))),
            };
        };
        match value.to_i128().filter(|value| (least..=most).contains(value)) {
            Some(value) => Ok(Expr::integer(value as i64, ty, span)),
            None => {
                let name = self.type_name(ty);
                let help = format!("`{name}` holds {least} to {most}");
                self.fail_with_help(span, format!("this literal does not fit in `{name}`"), help)
            }
        }
    }

    fn is_single(&self, ty: TypeId) -> bool {
        self.representation(ty) == TypeId::FLOAT32
    }

    /// The `Float32` nearest to a literal. Its `value` is rounded already, and may have landed on a tie that its digits
    /// are not, so those decide if it was written at `span`.
    pub(in crate::analysis) fn nearest_single(&self, value: f64, span: Span) -> f64 {
        let digits = self.source_at(span).replace('_', "");
        digits.parse().ok().filter(|_| digits.parse() == Ok(value)).unwrap_or(value as f32).into()
    }

    fn float_literal(&mut self, value: f64, ty: TypeId, span: Span) -> Outcome<Expr> {
        let rounded = if self.is_single(ty) { self.nearest_single(value, span) } else { value };
        if !self.is_float(ty) {
            self.fail(span, format!("expected `{}`, but this literal is a float", self.type_name(ty)))
        } else if rounded.is_infinite() && value.is_finite() {
            self.fail(span, format!("this literal does not fit in `{}`", self.type_name(ty)))
        } else {
            Ok(Expr::constant(Constant::float(rounded), ty, span))
        }
    }

    /// The least and the greatest value of an integer or character type.
    pub(in crate::analysis) fn range_of(&self, ty: TypeId) -> Option<(i128, i128)> {
        match self.program.types.scalar(ty)? {
            Scalar::Integer { bits, signed: true } => Some((-(1 << (bits - 1)), (1 << (bits - 1)) - 1)),
            Scalar::Integer { bits, signed: false } => Some((0, (1 << bits) - 1)),
            _ => None,
        }
    }

    fn selector_text(&self, selector: NodeId) -> &str {
        self.ast.symbol(selector).map_or("", |symbol| self.ast.symbols.name(symbol))
    }

    /// Whether an expression's value comes from unsuffixed literals alone, so that it can take any numeric type.
    pub(in crate::analysis) fn openness(&self, node: NodeId) -> Option<Open> {
        let all = |arms: &[NodeId]| {
            let mut values = arms.iter().filter(|&&arm| !self.is_jump(arm)).map(|&arm| self.openness(arm));
            let first = values.next()??;
            values.try_fold(first, |all, each| Some(all.max(each?)))
        };
        match self.ast[node].kind {
            NodeKind::Literal(Literal::Integer(_) | Literal::LargeInteger(_)) => Some(Open::Integer),
            NodeKind::Literal(Literal::Character(_)) => Some(Open::Character),
            NodeKind::Literal(Literal::Float(_)) => Some(Open::Float),
            NodeKind::Scope(body) => self.openness(body),
            NodeKind::Sequence { statements, .. } => self.openness(*self.ast.list(statements).last()?),
            NodeKind::Send { receiver, selector, arguments } => match self.selector_text(selector) {
                "ifTrue:ifFalse:" | "ifFalse:ifTrue:" => all(self.ast.list(arguments)),
                selector => self.operation_openness(selector, self.ast.list(arguments), || self.openness(receiver)),
            },
            NodeKind::Operators { operands, operators } => {
                let (first, rest) = self.ast.list(operands).split_first()?;
                std::iter::zip(self.ast.list(operators), rest).try_fold(
                    self.openness(*first)?,
                    |left, (&operator, &right)| {
                        self.operation_openness(self.selector_text(operator), &[right], || Some(left))
                    },
                )
            }
            NodeKind::Apply { callee, arguments, .. } => {
                let NodeKind::Identifier(name) = self.ast[callee].kind else { return None };
                match (&**self.ast.symbols.name(name), self.ast.list(arguments)) {
                    ("if:then:else:", [_, arms @ ..]) => all(arms),
                    ("switch:withCases:", &[_, cases]) => {
                        let NodeKind::Dictionary(cases) = self.ast[cases].kind else { return None };
                        let arm = |&case: &NodeId| match self.ast[case].kind {
                            NodeKind::Association { value, .. } => value,
                            _ => None,
                        };
                        all(&self.ast.list(cases).iter().map(arm).collect::<Option<Vec<_>>>()?)
                    }
                    _ => None,
                }
            }
            _ => None,
        }
    }

    /// Whether an arm is seen to have no value.
    fn is_jump(&self, arm: NodeId) -> bool {
        match self.ast[arm].kind {
            NodeKind::Scope(body) => self.is_jump(body),
            NodeKind::Sequence { statements, .. } => {
                self.ast.list(statements).last().is_some_and(|&last| self.is_jump(last))
            }
            NodeKind::Apply { callee, .. } => matches!(self.ast[callee].kind, NodeKind::Identifier(name)
                if ["return:", "break", "continue", "unreachable", "error", "exit"].contains(&&*self.name(name))),
            _ => false,
        }
    }

    fn operation_openness(
        &self,
        selector: &str,
        arguments: &[NodeId],
        left: impl FnOnce() -> Option<Open>,
    ) -> Option<Open> {
        match (tie(selector)?, arguments) {
            (Tie::Arithmetic, &[right]) => Some(self.openness(right)?.max(left()?)),
            (Tie::Shift, _) => left(),
            _ => None,
        }
    }

    /// The type for an open receiver's literals. It may analyse an argument to find out, and puts that back in `send`.
    pub(in crate::analysis) fn type_for_open_receiver(
        &mut self,
        receiver: NodeId,
        send: &mut Send,
    ) -> Outcome<Expected> {
        let Some(tie) = tie(&send.name) else { return Ok(None) };
        let Some(mut open) = self.openness(receiver) else { return Ok(None) };
        let expected = match send.expected.filter(|&ty| tie != Tie::Operands && self.is_numeric(ty)) {
            Some(ty) if self.has_hook(ty, Hook::Send)? => Some(self.representation(ty)),
            other => other,
        };
        if tie == Tie::Shift {
            return Ok(expected);
        }
        let counts = send.name.ends_with("do:");
        let operands = send.arguments.len() - usize::from(counts || send.name.ends_with("ifOverflow:"));
        for index in 0..operands {
            let argument = send.arguments[index];
            match self.openness(argument) {
                Some(other) => open = open.max(other),
                None => {
                    let value = self.analyze_value(argument, send.env)?;
                    // A type that analyses its own sends may not mean `2 * x` to be a product of two of its values.
                    let ty =
                        if self.has_hook(value.ty, Hook::Send)? { self.representation(value.ty) } else { value.ty };
                    send.arguments[index] = self.embed_analysis(value, argument, send.env);
                    return Ok(if ty == TypeId::NEVER { expected } else { Some(ty).filter(|&ty| self.is_numeric(ty)) });
                }
            }
        }
        let counter = if counts { self.declared_counter_type(send.arguments[operands], send.env)? } else { None };
        Ok(expected.or(counter).or(Some(open.default_type())).filter(|&ty| self.is_numeric(ty)))
    }

    fn declared_counter_type(&mut self, body: NodeId, env: Env) -> Outcome<Option<TypeId>> {
        if let NodeKind::Lambda { parameters, .. } = self.ast[body].kind
            && let &[parameter] = self.ast.list(parameters)
            && let NodeKind::Parameter { ty: Some(ty), .. } = self.ast[parameter].kind
        {
            return self.analyze_type(ty, env).map(Some);
        }
        Ok(None)
    }
}
