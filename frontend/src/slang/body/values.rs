//! Values, and C's conversions between their types.
//!
//! Invariant: an expression has the type that C gives it. The type that Slang infers from it, which may differ, rides
//! beside it.

use super::Translator;
use smelt_tast::{Constant, Effect, Expr, ExprKind, Primitive, Scalar, Span, TypeId, TypeKind, fold};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Sort {
    Typed,
    /// Made of literals and constants alone.
    Literal,
    /// nil, or something that only C knows the type of. It counts as a `sqInt` where nothing says otherwise.
    Vague,
}

#[derive(Clone)]
pub struct Value {
    pub expr: Expr,
    pub inferred: TypeId,
    pub sort: Sort,
    /// The integer that it always is. Then it has no effect.
    pub known: Option<i128>,
}

impl Value {
    pub fn ty(&self) -> TypeId {
        self.expr.ty
    }

    pub fn span(&self) -> Span {
        self.expr.span
    }

    /// The same value, once some statements have run.
    pub fn after(self, mut statements: Vec<Expr>) -> Value {
        statements.retain(|statement| statement.as_constant().is_none());
        let Some(span) = statements.first().map(|first| first.span) else { return self };
        statements.push(self.expr);
        Value { expr: Expr::block(statements, span), known: None, ..self }
    }
}

impl Translator<'_> {
    pub(super) fn typed(&self, expr: Expr) -> Value {
        let (inferred, sort) = match expr.ty {
            TypeId::BOOLEAN => (self.c.int, Sort::Typed),
            ty if self.is_unknown(ty) => (self.c.word, Sort::Vague),
            ty => (ty, Sort::Typed),
        };
        Value { expr, inferred, sort, known: None }
    }

    pub(super) fn nothing(&self, span: Span) -> Value {
        self.typed(Expr::void(span))
    }

    pub(super) fn nil(&self, span: Span) -> Value {
        Value { inferred: self.c.word, sort: Sort::Vague, ..self.integer(0, span) }
    }

    /// What stands for an expression that has been refused, and draws no further complaint.
    pub(super) fn refused(&self, span: Span) -> Value {
        self.typed(Expr::constant(Constant::Zero, self.c.unknown, span))
    }

    pub(super) fn refuse(&mut self, span: Span, message: impl Into<String>) -> Value {
        self.error(span, message);
        self.refused(span)
    }

    /// A literal. One that is too large for C is an error only if it is not folded away.
    pub(super) fn integer(&self, number: i128, span: Span) -> Value {
        let ty = self.literal_type(number).unwrap_or(self.c.unsigned_long_long);
        Value { expr: Expr::integer(number as i64, ty, span), inferred: ty, sort: Sort::Literal, known: Some(number) }
    }

    pub(super) fn boolean(&self, truth: bool, span: Span) -> Value {
        Value { expr: Expr::boolean(truth, span), ..self.integer(truth.into(), span) }
    }

    /// The same value under the name that C is to see.
    pub(super) fn spelt(&mut self, mut value: Value, name: &str) -> Value {
        if !self.simulates {
            self.file.effects.insert(name.into(), Effect::Pure);
            value.expr.kind = ExprKind::Constant(Constant::Named(name.into()));
        }
        value
    }

    pub(super) fn zero(&self, ty: TypeId, span: Span) -> Expr {
        Expr::constant(self.zero_constant(ty), ty, span)
    }

    /// One of C's operators. In a simulation its operands must have been converted.
    pub(super) fn operation(&self, primitive: Primitive, arguments: Vec<Expr>, ty: TypeId, span: Span) -> Expr {
        match self.simulates {
            true => Expr::primitive(primitive, arguments, ty, span),
            false => Expr::new(ExprKind::COperator { primitive, arguments }, ty, span),
        }
    }

    /// Whether a value is other than 0.
    pub(super) fn truth(&mut self, value: Value) -> Expr {
        let (ty, span) = (value.ty(), value.span());
        match value.known {
            Some(number) => Expr::boolean(number != 0, span),
            None if ty == TypeId::BOOLEAN => value.expr,
            None if let Some(&Constant::Float(bits)) = value.expr.as_constant() => {
                Expr::boolean(f64::from_bits(bits) != 0.0, span)
            }
            None if ty == self.c.text
                && matches!(value.expr.as_constant(), Some(Constant::CString(_) | Constant::Named(_))) =>
            {
                Expr::boolean(true, span)
            }
            None if self.program.types.is_aggregate(ty) => {
                self.error(span, format!("a `{}` is neither true nor false", self.spelling(ty)));
                Expr::boolean(false, span)
            }
            None if self.simulates => {
                Expr::primitive(Primitive::NotEqual, vec![value.expr, self.zero(ty, span)], TypeId::BOOLEAN, span)
            }
            None => self.operation(Primitive::Convert, vec![value.expr], TypeId::BOOLEAN, span),
        }
    }

    /// The value as an operand: a condition's is an `int`.
    pub(super) fn numeric(&mut self, value: Value) -> Value {
        if value.ty() == TypeId::BOOLEAN {
            Value { expr: self.conversion(value.expr, self.c.int, false), ..value }
        } else {
            value
        }
    }

    /// As an assignment converts it, but that integers and pointers mix.
    pub(super) fn convert(&mut self, value: Value, to: TypeId) -> Expr {
        let changes = value.known.is_some_and(|number| self.shape(to).is_some() && !self.holds(to, number));
        self.convert_arms(value.expr, to, changes)
    }

    /// The arms of a conditional are converted one by one, so that they need no temporary between.
    fn convert_arms(&mut self, mut expr: Expr, to: TypeId, is_written: bool) -> Expr {
        let widens = matches!((self.shape(expr.ty), self.shape(to)), (Some((from, _)), Some((to, _))) if from <= to);
        let is_unknown = self.is_unknown(expr.ty);
        let arms: Vec<&mut Expr> = match &mut expr.kind {
            _ if expr.ty == to || expr.ty == TypeId::NEVER => Vec::new(),
            ExprKind::Block(parts) => parts.last_mut().into_iter().collect(),
            _ if !widens && !is_unknown => Vec::new(),
            ExprKind::If { then, otherwise, .. } | ExprKind::Preprocessed { then, otherwise, .. } => {
                vec![then, otherwise]
            }
            ExprKind::Switch { cases, otherwise, .. } => {
                cases.iter_mut().map(|case| &mut case.body).chain([&mut **otherwise]).collect()
            }
            _ => Vec::new(),
        };
        if arms.is_empty() {
            // It may be a pointer, which C would not take for a word unasked.
            let is_word = |ty| self.shape(ty).is_some_and(|(bits, _)| bits == self.word_bits());
            let may_be_pointer = self.is_opaque(expr.ty) && is_word(to)
                || is_word(expr.ty) && self.is_opaque(to) && !self.is_unknown(to);
            return self.conversion(expr, to, is_written || may_be_pointer);
        }
        arms.into_iter().for_each(|arm| *arm = self.convert_arms(arm.take(), to, is_written));
        Expr { ty: to, ..expr }
    }

    /// `(to)value`.
    pub(super) fn cast(&mut self, value: Value, to: TypeId) -> Value {
        let known = value.known.and_then(|number| self.wrapped(to, number).or(self.is_pointer(to).then_some(number)));
        let expr = self.conversion(value.expr, to, true);
        Value { known, ..self.typed(expr) }
    }

    pub(super) fn conversion(&mut self, mut expr: Expr, to: TypeId, is_written: bool) -> Expr {
        let span = expr.span;
        // A value that was only passed off as unknown is itself again.
        if let ExprKind::Primitive { primitive: Primitive::BitCast, arguments } = &mut expr.kind
            && expr.ty == self.c.unknown
        {
            expr = arguments[0].take();
        }
        let from = expr.ty;
        if from == to || from == TypeId::NEVER {
            return expr;
        }
        if to == TypeId::VOID {
            return Expr::new(ExprKind::Block(vec![expr]), to, span);
        }
        if let Some(constant) = expr.as_constant().and_then(|constant| self.converted_constant(constant, from, to)) {
            return Expr::constant(constant, to, span);
        }
        let (word, address) = (self.c.named["sqIntptr_t"], self.c.named["usqIntptr_t"]);
        let is_code = |ty| matches!(self.kind(ty), TypeKind::FunctionPointer(_));
        let fills_pointer = |ty| self.shape(ty).is_some_and(|(bits, _)| bits == self.word_bits());
        let is_integer = |ty| self.scalar(ty).is_some() && !self.is_float(ty);
        // What C takes only under protest goes by way of another type.
        let (primitive, by_way_of) = match (self.is_pointer(from), self.is_pointer(to)) {
            _ if self.is_opaque(from) || self.is_opaque(to) => (Primitive::BitCast, None),
            _ if self.scalar(from).is_some() && self.scalar(to).is_some() => (Primitive::Convert, None),
            (true, true) if is_code(from) != is_code(to) => (Primitive::BitCast, Some(address)),
            (true, true) if is_code(from) => {
                (Primitive::BitCast, Some(self.function_pointer(Vec::new(), TypeId::VOID)))
            }
            (true, true) => (Primitive::BitCast, None),
            (true, false) if fills_pointer(to) => (Primitive::BitCast, None),
            (false, true) if fills_pointer(from) => (Primitive::BitCast, None),
            (true, false) if is_integer(to) => (Primitive::Convert, Some(address)),
            (false, true) if is_integer(from) => (Primitive::BitCast, Some(word)),
            _ => {
                self.error(
                    span,
                    format!("a `{}` cannot be converted to a `{}`", self.spelling(from), self.spelling(to)),
                );
                return self.zero(to, span);
            }
        };
        if let Some(between) = by_way_of.filter(|&between| between != from && between != to) {
            expr = self.conversion(expr, between, true);
        }
        let primitive = if self.is_opaque(from) && self.scalar(to).is_some() { Primitive::Convert } else { primitive };
        match is_written && !self.simulates && !self.program.types.is_aggregate(to) {
            true => self.operation(Primitive::Convert, vec![expr], to, span),
            false => Expr::primitive(primitive, vec![expr], to, span),
        }
    }

    fn converted_constant(&self, constant: &Constant, from: TypeId, to: TypeId) -> Option<Constant> {
        let address = Scalar::Integer { bits: self.word_bits(), signed: false };
        let held = |ty| self.scalar(ty).or(self.is_pointer(ty).then_some(address));
        let word = if *constant == Constant::Zero { 0 } else { fold::word(constant)? };
        let (source, target) = (held(from)?, held(to)?);
        let word = fold::convert(source, target, word);
        match self.is_pointer(to) || self.is_pointer(from) {
            true if self.is_float(from) || self.is_float(to) => None,
            true if self.is_pointer(to) => Some(self.pointer_constant(word.into())),
            _ => Some(fold::constant(target, word)),
        }
    }

    /// Makes some values fit to be read any number of times, in any order. Answers the statements that must come first.
    pub(super) fn once<const N: usize>(&mut self, values: [&mut Value; N]) -> Vec<Expr> {
        let is_variable = |value: &&mut Value| {
            value.known.is_some()
                || matches!(value.expr.kind, ExprKind::Constant(_) | ExprKind::Local(_) | ExprKind::Global(_))
        };
        if values.iter().all(is_variable) {
            return Vec::new();
        }
        values.into_iter().filter_map(|value| self.fix(value, "")).collect()
    }

    /// Puts a value in a temporary, unless it cannot change. Answers the declaration.
    pub(super) fn fix(&mut self, value: &mut Value, name: &str) -> Option<Expr> {
        let is_named =
            matches!(value.expr.as_constant(), Some(Constant::Named(name)) if !self.file.effects.contains_key(name));
        if value.known.is_some() || value.expr.as_constant().is_some() && !is_named {
            return None;
        }
        let local = self
            .function()
            .locals
            .push(smelt_tast::Local { incidental: true, ..smelt_tast::Local::new(name, value.ty()) });
        let read = Expr::local(local, value.ty(), value.span());
        Some(Expr::declare(local, std::mem::replace(&mut value.expr, read)))
    }

    /// The type that holds either of two arms' values.
    pub(super) fn either_type(&self, left: TypeId, right: TypeId) -> TypeId {
        match (left, right) {
            _ if left == right => left,
            (TypeId::NEVER, only) | (only, TypeId::NEVER) => only,
            _ if self.scalar(left).is_some() && self.scalar(right).is_some() => self.common_type(left, right),
            _ if self.scalar(left).is_some() || self.is_unknown(left) && self.scalar(right).is_none() => right,
            _ => left,
        }
    }

    /// Converts the arms of a conditional to one type. Answers a value of that type, with no expression yet.
    pub(super) fn unite(&mut self, arms: &mut [Value], span: Span) -> Value {
        let is_valued = |arm: &Value| ![TypeId::VOID, TypeId::NEVER].contains(&arm.ty());
        if !arms.iter().any(is_valued) {
            let ty = if arms.iter().all(|arm| arm.ty() == TypeId::NEVER) { TypeId::NEVER } else { TypeId::VOID };
            return self.typed(Expr { ty, ..Expr::void(span) });
        }
        for arm in arms.iter_mut().filter(|arm| arm.ty() == TypeId::VOID) {
            *arm = self.nil(span).after(vec![arm.expr.take()]);
        }
        let valued = || arms.iter().filter(|arm| is_valued(arm));
        let ty = valued().fold(TypeId::NEVER, |ty, arm| self.either_type(ty, arm.ty()));
        let informative = valued().filter(|arm| arm.sort != Sort::Vague || arm.known.is_none());
        let inferred = informative.fold(TypeId::NEVER, |ty, arm| self.either_type(ty, arm.inferred));
        let sort =
            [Sort::Typed, Sort::Vague, Sort::Literal].into_iter().find(|&sort| valued().any(|arm| arm.sort == sort));
        for arm in arms {
            arm.expr = self.convert(Value { expr: arm.expr.take(), ..*arm }, ty);
        }
        let inferred = if inferred == TypeId::NEVER { self.c.word } else { inferred };
        Value { expr: Expr { ty, ..Expr::void(span) }, inferred, sort: sort.unwrap_or(Sort::Vague), known: None }
    }
}
