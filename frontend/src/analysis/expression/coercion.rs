//! Implicit conversions, and the type that two branches share.

use crate::analysis::names::frame::after;
use crate::analysis::prelude::*;
use crate::analysis::script::constants::boxed;

pub(in crate::analysis) fn is_dynamic(ty: TypeId) -> bool {
    ty == TypeId::ANY || ty == TypeId::UNTYPED
}

impl Compiler {
    pub(in crate::analysis) fn coerce(&mut self, value: Expr, to: TypeId) -> Outcome<Expr> {
        match self.try_coerce(value, to)? {
            Ok(value) => self.force_if_eager(value),
            Err(value) => Err(self.report_mismatch(&value, to)),
        }
    }

    /// Coerces an argument. One that arrives as `AnyValue` may be an `Integer` for a fixed width, or the reverse.
    pub(in crate::analysis) fn coerce_argument(&mut self, value: Expr, to: TypeId) -> Outcome<Expr> {
        if is_dynamic(value.ty) && self.is_numeric(to) {
            let class = self.type_value(to, value.span);
            return self.send_values(class, "__fromDynamic:", vec![value]);
        }
        if is_dynamic(value.ty) && to == TypeId::INTEGER {
            let span = value.span;
            return self.call_library("__integerArgument", vec![value], span).and_then(|it| self.force_if_eager(it));
        }
        self.coerce(value, to)
    }

    /// Answers the value unchanged, as the inner error, if nothing converts it.
    pub(in crate::analysis) fn try_coerce(&mut self, value: Expr, to: TypeId) -> Outcome<Result<Expr, Expr>> {
        match self.coerce_built_in(value, to)? {
            Err(value) => self.hook_coercion(value, to),
            converted => Ok(converted),
        }
    }

    pub(in crate::analysis) fn coerce_built_in(&mut self, value: Expr, to: TypeId) -> Outcome<Result<Expr, Expr>> {
        let (from, span, types) = (value.ty, value.span, &self.program.types);
        if from == to || from == TypeId::NEVER {
            return Ok(Ok(value));
        }
        if to == TypeId::VOID {
            return Ok(Ok(match value.kind {
                ExprKind::Constant(_) => Expr::void(span),
                ExprKind::Block(_) => Expr { ty: TypeId::VOID, ..value },
                _ => Expr::new(ExprKind::Block(vec![value]), TypeId::VOID, span),
            }));
        }
        if let Some(referent) = self.referent(to) {
            return match self.as_base_struct(value, referent) {
                Ok(place) => self.lend(place).map(Ok),
                Err(value) => Ok(Err(value)),
            };
        }
        if self.referent(from).is_some() {
            let pointer = self.member_pointer_to_pointer(value)?;
            return self.try_coerce(pointer, to);
        }
        let nullable = types.is_managed(to) || types.is_subtype(to, TypeId::ANY_POINTER);
        Ok(Ok(match (&types[from].kind, &types[to].kind) {
            _ if from == TypeId::NIL && nullable => match value.kind {
                ExprKind::Constant(_) => Expr::constant(Constant::Zero, to, span),
                _ => after(vec![value], Expr::constant(Constant::Zero, to, span)),
            },
            _ if types.is_managed(to) && (types.is_subtype(from, to) || (is_dynamic(from) && is_dynamic(to))) => {
                self.widen(value, to)
            }
            _ if is_dynamic(from) && to != TypeId::NEVER => self.narrow(value, to)?,
            (
                &TypeKind::Pointer { to: source, qualifiers: had },
                &TypeKind::Pointer { to: target, qualifiers: has },
            ) if (has.constant || !had.constant)
                && (has.volatile || !had.volatile)
                && has.alignment <= had.alignment
                && (target == TypeId::VOID
                    || source == target
                    || (types.is_aggregate(target) && types.is_subtype(source, target))
                    || matches!(types[source].kind, TypeKind::Array { element, .. } if element == target)) =>
            {
                self.bit_cast(value, to)
            }
            (TypeKind::Struct(_), TypeKind::Struct(_)) => return Ok(self.as_base_struct(value, to)),
            _ => return Ok(Err(value)),
        }))
    }

    /// A value as a managed supertype.
    pub(in crate::analysis) fn widen(&self, value: Expr, to: TypeId) -> Expr {
        match (value.kind, self.program.types.is_managed(value.ty)) {
            (ExprKind::Constant(constant), true) => Expr::constant(constant, to, value.span),
            (ExprKind::Constant(constant), false) if !self.program.types.is_aggregate(value.ty) => {
                Expr::constant(boxed(value.ty, constant), to, value.span)
            }
            (kind, true) => Expr { kind, ..value }.wrap(ExprKind::Cast, to),
            (kind, false) => Expr { kind, ..value }.wrap(ExprKind::Box, to),
        }
    }

    /// A managed value as one of its subtypes, checked when it runs.
    pub(in crate::analysis) fn narrow(&mut self, value: Expr, to: TypeId) -> Outcome<Expr> {
        self.require_complete(to, value.span)?;
        if let Some(constant) = value.as_constant() {
            let exact = self.exact(constant.clone(), value.span);
            if exact.ty == to || (self.program.types.is_managed(to) && self.program.types.is_subtype(exact.ty, to)) {
                return Ok(if exact.ty == to { exact } else { self.widen(exact, to) });
            }
        }
        Ok(value.wrap(ExprKind::Narrow, to))
    }

    /// The part of a struct that is its supertype `base`. Any value of type `base` is its own.
    pub(in crate::analysis) fn as_base_struct(&self, mut value: Expr, base: TypeId) -> Result<Expr, Expr> {
        let types = &self.program.types;
        if value.ty != base && !(types.is_aggregate(base) && types.is_subtype(value.ty, base)) {
            return Err(value);
        }
        while value.ty != base {
            let supertype = types.fields(value.ty)[0].ty;
            value = value.wrap(|base| ExprKind::Field { base, index: 0, checked: false }, supertype);
        }
        Ok(value)
    }

    pub(in crate::analysis) fn report_mismatch(&mut self, value: &Expr, wanted: TypeId) -> Stop {
        let types = &self.program.types;
        let (from, to) = (self.type_name(value.ty), self.type_name(wanted));
        let is_number = |ty| self.is_numeric(ty) || ty == TypeId::INTEGER;
        let help = if self.representation(wanted) != wanted || self.representation(value.ty) != value.ty {
            None
        } else if self.macros.lifting.function_type(wanted).is_some() && types.signature(value.ty).is_some() {
            Some("only a closure literal is lifted: write one that calls this, as in `{:x | f(x)}`".to_owned())
        } else if self.macros.lifting.function_type(value.ty) == Some(wanted) {
            Some("send it `compile`".to_owned())
        } else if is_number(value.ty) && is_number(wanted) {
            Some(format!("numbers never convert by themselves: send it `as{to}`"))
        } else if types.is_subtype(wanted, value.ty) && wanted != TypeId::NEVER {
            Some(format!("if it is one, say so with `downCastTo: {to}`"))
        } else if types.pointee(value.ty).is_some() && types.pointee(wanted).is_some() {
            Some(format!("to read it as that, use `reinterpretCastTo: {to}`"))
        } else if types.signature(value.ty).is_some() && types.signature(wanted).is_none() && wanted != TypeId::VOID {
            Some("braces with a bar make a closure: call it with `()`, or drop the bar".to_owned())
        } else if types.signature(wanted).is_some() && types.signature(value.ty).is_none() {
            Some("a closure needs a bar, as in `{| ... }`".to_owned())
        } else if wanted == TypeId::BOOLEAN && self.text_before(value.span).ends_with(['&', '|']) {
            Some("all operators have one precedence: write `(a < b) && (c < d)`".to_owned())
        } else if value.ty == TypeId::VOID && matches!(value.kind, ExprKind::If { .. }) {
            Some("a conditional has a value only if it has both arms".to_owned())
        } else {
            None
        };
        let found = if value.ty == TypeId::NIL { "nil".to_owned() } else { format!("`{from}`") };
        self.report(Diagnostic {
            help,
            ..Diagnostic::error(value.span, format!("expected `{to}`, but this is {found}"))
        })
    }

    fn text_before(&self, span: Span) -> &str {
        self.program.sources.files[span.file].text.get(..span.start as usize).unwrap_or("").trim_end()
    }

    /// The type of a conditional whose arms have these.
    pub(in crate::analysis) fn common_type(&self, first: TypeId, second: TypeId) -> TypeId {
        let types = &self.program.types;
        let nullable = |ty| types.is_managed(ty) || types.is_subtype(ty, TypeId::ANY_POINTER);
        match (first, second) {
            (TypeId::NEVER, other) | (other, TypeId::NEVER) => other,
            (TypeId::NIL, other) | (other, TypeId::NIL) if nullable(other) => other,
            _ => {
                let shared = types.ancestry(first).find(|&ancestor| types.is_subtype(second, ancestor));
                shared.unwrap_or(TypeId::UNTYPED)
            }
        }
    }

    /// A primitive's result, folded if its arguments are constants.
    pub(in crate::analysis) fn primitive(
        &self,
        primitive: Primitive,
        arguments: Vec<Expr>,
        ty: TypeId,
        span: Span,
    ) -> Expr {
        let types = &self.program.types;
        let scalar = |argument: &'_ Expr| types.scalar(argument.ty).is_some() && argument.as_constant().is_some();
        if types.scalar(ty).is_some() && arguments.iter().all(scalar) {
            let constants: Vec<_> = arguments.iter().filter_map(|each| Some((each.ty, each.as_constant()?))).collect();
            if let Some(value) = smelt_tast::fold::fold(types, primitive, &constants, ty) {
                return Expr::constant(value, ty, span);
            }
        }
        Expr::primitive(primitive, arguments, ty, span)
    }

    pub(in crate::analysis) fn convert(&self, value: Expr, to: TypeId) -> Expr {
        let span = value.span;
        if value.ty == to { value } else { self.primitive(Primitive::Convert, vec![value], to, span) }
    }

    pub(in crate::analysis) fn bit_cast(&self, value: Expr, to: TypeId) -> Expr {
        let span = value.span;
        if value.ty == to { value } else { self.primitive(Primitive::BitCast, vec![value], to, span) }
    }

    pub(in crate::analysis) fn negate(&self, condition: Expr) -> Expr {
        let span = condition.span;
        self.primitive(Primitive::Not, vec![condition], TypeId::BOOLEAN, span)
    }
}

pub(in crate::analysis) fn failure(check: Check, message: impl Into<Name>, span: Span) -> Expr {
    Expr::new(ExprKind::Fail(check, message.into()), TypeId::NEVER, span)
}

/// `action`, if `condition` holds.
pub(in crate::analysis) fn when(condition: Expr, action: Expr) -> Expr {
    let span = action.span;
    Expr::choose(condition, action, Expr::void(span), TypeId::VOID, span)
}
