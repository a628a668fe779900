//! Rules that replace one node, whose parts are already simple, by something simpler with the same value and effects.

use super::simplify::{Simplifier, instead_of};
use crate::fold::{self, fold};
use crate::passes::edit::{as_local, coerce, has_label, is_nil, not, uncast};
use crate::{
    Constant, Expr, ExprKind, FunctionId, MessageId, ObjectBody, Primitive, Program, Scalar, Span, TypeId, Types,
};
use std::sync::Arc;

pub fn node(simplifier: &mut Simplifier, expr: &mut Expr) {
    let Expr { ty, span, .. } = *expr;
    let reduced = match &mut expr.kind {
        ExprKind::If { .. } | ExprKind::Switch { .. } => choice(simplifier, expr),
        ExprKind::Deref(source) => deref(simplifier.editor.program, source, ty),
        ExprKind::RefOf(place) => match &mut place.kind {
            ExprKind::Deref(source) if source.ty == ty => Some(source.take()),
            _ => None,
        },
        ExprKind::Assign { place, value } => as_local(place)
            .filter(|&local| as_local(value) == Some(local) && !simplifier.editor.local(local).qualifiers.volatile)
            .map(|_| Expr::void(span)),
        ExprKind::Cast(value) => {
            *expr = coerce(value.take(), ty);
            None
        }
        ExprKind::Box(value) => boxed(simplifier.editor.program, value, ty),
        ExprKind::Unbox(_) | ExprKind::Narrow(_) => unwrap(simplifier, expr),
        ExprKind::IsKindOf { value, ty: kind } => is_kind_of(simplifier, value, *kind)
            .map(|answer| instead_of(vec![value.take()], Expr::boolean(answer, span))),
        ExprKind::Primitive { primitive, arguments } => operation(simplifier, *primitive, arguments, ty),
        ExprKind::COperator { primitive, arguments } => {
            c_operation(simplifier.editor.types(), *primitive, arguments, ty)
        }
        ExprKind::Send { message, arguments } => {
            let program = &*simplifier.editor.program;
            let exact = exact_type(simplifier, &arguments[0]);
            let target = match exact {
                Some(exact) if exact != TypeId::BOOLEAN => program.messages[*message].case(exact),
                _ => only_target(program, *message, |case| exact.is_none_or(|exact| covers(exact, case))),
            };
            target.map(|function| direct_call(program, function, std::mem::take(arguments), ty, span))
        }
        ExprKind::Apply { callee, arguments, .. } => {
            let program = &*simplifier.editor.program;
            known_callee(program, callee)
                .map(|function| direct_call(program, function, std::mem::take(arguments), ty, span))
        }
        _ => None,
    };
    if let Some(reduced) = reduced {
        simplifier.changed = true;
        *expr = coerce(reduced, ty);
    }
}

fn choice(simplifier: &Simplifier, expr: &mut Expr) -> Option<Expr> {
    let is_settled = match &expr.kind {
        ExprKind::If { condition: key, .. } | ExprKind::Switch { value: key, .. } => key.as_constant().is_some(),
        _ => false,
    };
    if is_settled && simplifier.has_labels && has_label(expr) {
        return None;
    }
    match &mut expr.kind {
        ExprKind::If { condition, then, otherwise } => {
            match (condition.as_boolean(), then.as_boolean(), otherwise.as_boolean()) {
                (Some(truth), ..) => Some(if truth { then.take() } else { otherwise.take() }),
                (_, Some(true), Some(false)) => Some(condition.take()),
                (_, Some(false), Some(true)) => Some(not(condition.take())),
                (_, Some(_), Some(_)) => Some(instead_of(vec![condition.take()], then.take())),
                _ => None,
            }
        }
        ExprKind::Switch { value, cases, otherwise } => {
            let &Constant::Integer(key) = value.as_constant()? else { return None };
            let case = cases.iter_mut().find(|case| case.keys.contains(&key));
            Some(case.map_or(&mut **otherwise, |case| &mut case.body).take())
        }
        _ => None,
    }
}

fn deref(program: &Program, source: &mut Expr, ty: TypeId) -> Option<Expr> {
    let volatile = program.pointee_qualifiers(source).volatile;
    match &mut source.kind {
        ExprKind::RefOf(place) | ExprKind::AddressOf(place) if place.ty == ty && !volatile => Some(place.take()),
        _ => None,
    }
}

fn boxed(program: &Program, value: &Expr, ty: TypeId) -> Option<Expr> {
    let constant = value.as_constant().filter(|constant| !matches!(constant, Constant::Named(_)))?;
    (program.types.scalar(value.ty).is_some() || value.ty == TypeId::VOID)
        .then(|| Expr::constant(Constant::Boxed(value.ty, Arc::new(constant.clone())), ty, value.span))
}

/// The run-time type of a managed value, if it is known. For a box of an unknown Boolean that is `Boolean`.
fn exact_type(simplifier: &Simplifier, value: &Expr) -> Option<TypeId> {
    made_type(simplifier.editor.program, simplifier.origin(value))
}

/// The run-time type of what this very node makes.
pub fn made_type(program: &Program, origin: &Expr) -> Option<TypeId> {
    match &origin.kind {
        ExprKind::Constant(value) => constant_type(program, value),
        ExprKind::New { .. } | ExprKind::Closure { .. } => Some(origin.ty),
        ExprKind::Box(value) => Some(value.ty),
        ExprKind::Primitive { primitive: Primitive::SmallInteger, .. } => Some(TypeId::SMALL_INTEGER),
        _ => None,
    }
}

pub fn constant_type(program: &Program, value: &Constant) -> Option<TypeId> {
    match value {
        Constant::Zero => Some(TypeId::NIL),
        Constant::SmallInteger(_) => Some(TypeId::SMALL_INTEGER),
        Constant::Boxed(TypeId::BOOLEAN, truth) => {
            Some(if **truth == Constant::boolean(true) { TypeId::TRUE } else { TypeId::FALSE })
        }
        Constant::Boxed(ty, _) => Some(*ty),
        Constant::Object(object) => match program.objects[*object].body {
            ObjectBody::Instance { class: ty, .. } | ObjectBody::Closure { ty, .. } => Some(ty),
            ObjectBody::Cell { .. } => None,
        },
        _ => None,
    }
}

fn is_truth(ty: TypeId) -> bool {
    ty == TypeId::TRUE || ty == TypeId::FALSE
}

/// Whether a value that `exact_type` knows as `exact` can have this run-time type.
fn covers(exact: TypeId, ty: TypeId) -> bool {
    exact == ty || exact == TypeId::BOOLEAN && is_truth(ty)
}

fn is_kind_of(simplifier: &Simplifier, value: &Expr, kind: TypeId) -> Option<bool> {
    let types = simplifier.editor.types();
    let exact = exact_type(simplifier, value).filter(|&exact| exact != TypeId::BOOLEAN || !is_truth(kind))?;
    Some(types.is_subtype(exact, kind))
}

/// The one function that serves all the receivers that `can_be` admits.
pub fn only_target(program: &Program, message: MessageId, can_be: impl Fn(TypeId) -> bool) -> Option<FunctionId> {
    let mut targets = program.messages[message].cases.iter().filter(|case| can_be(case.0)).map(|case| case.1);
    let first = targets.next()?;
    targets.all(|other| other == first).then_some(first)
}

/// A call in the place of an indirect one, whose receiver is known to suit the function.
pub fn direct_call(program: &Program, function: FunctionId, mut arguments: Vec<Expr>, ty: TypeId, span: Span) -> Expr {
    let callee = &program.functions[function];
    if let (Some(receiver), Some(&parameter)) = (arguments.first_mut(), callee.parameters.first())
        && !program.types.is_subtype(receiver.ty, callee.locals[parameter].ty)
    {
        *receiver = coerce(receiver.take(), callee.locals[parameter].ty);
    }
    coerce(Expr::call(function, arguments, callee.result, span), ty)
}

fn known_callee(program: &Program, callee: &Expr) -> Option<FunctionId> {
    let &Constant::Function(function) = callee.as_constant()? else { return None };
    let (has, wanted) = (program.functions[function].signature(), program.types.signature(callee.ty)?);
    (has.parameters == wanted.parameters && has.result == wanted.result).then_some(function)
}

/// Whether some arm of a conditional ends by making a managed value.
fn makes_in_arm(program: &Program, value: &Expr, depth: usize) -> bool {
    match &value.kind {
        ExprKind::If { then, otherwise, .. } if depth < 8 => {
            makes_in_arm(program, then, depth + 1) || makes_in_arm(program, otherwise, depth + 1)
        }
        ExprKind::Block(parts) => parts.last().is_some_and(|last| makes_in_arm(program, last, depth)),
        ExprKind::Cast(value) => makes_in_arm(program, value, depth),
        _ => depth > 0 && !is_nil(value) && made_type(program, value).is_some(),
    }
}

/// Puts a form that unwraps around each arm of a conditional, where it may cancel.
fn distribute(simplifier: &mut Simplifier, form: fn(Box<Expr>) -> ExprKind, like: &Expr, value: &mut Expr) {
    match &mut value.kind {
        _ if value.ty == TypeId::NEVER => return,
        ExprKind::If { then, otherwise, .. } => {
            distribute(simplifier, form, like, then);
            distribute(simplifier, form, like, otherwise);
        }
        ExprKind::Block(parts) => {
            parts.last_mut().into_iter().for_each(|last| distribute(simplifier, form, like, last))
        }
        ExprKind::Cast(inner) => {
            *value = inner.take();
            return distribute(simplifier, form, like, value);
        }
        _ => {
            *value = Expr::new(form(Box::new(value.take())), like.ty, like.span);
            return simplifier.finish(value);
        }
    }
    value.ty = like.ty;
}

/// `Unbox` and `Narrow`.
fn unwrap(simplifier: &mut Simplifier, expr: &mut Expr) -> Option<Expr> {
    let like = Expr { ty: expr.ty, ..Expr::void(expr.span) };
    let (checked, ty) = (matches!(expr.kind, ExprKind::Narrow(_)), expr.ty);
    let (ExprKind::Unbox(value) | ExprKind::Narrow(value)) = &mut expr.kind else { return None };
    let types = simplifier.editor.types();
    let exact = exact_type(simplifier, value).map(|exact| if is_truth(exact) { TypeId::BOOLEAN } else { exact });
    if types.is_aggregate(ty) {
        return None;
    }
    if types.is_managed(ty) {
        let fits = |known: TypeId| known == TypeId::NIL || types.is_subtype(known, ty);
        if fits(uncast(value).ty) || exact.is_some_and(fits) {
            return Some(value.take());
        }
    } else if exact == Some(ty) {
        return contents(simplifier, value, ty);
    }
    makes_in_arm(simplifier.editor.program, value, 0).then(|| {
        distribute(simplifier, if checked { ExprKind::Narrow } else { ExprKind::Unbox }, &like, value);
        value.take()
    })
}

/// What a box or a small integer is known to hold.
fn contents(simplifier: &mut Simplifier, value: &mut Expr, ty: TypeId) -> Option<Expr> {
    let span = value.span;
    match &mut value.kind {
        ExprKind::Cast(inner) => contents(simplifier, inner, ty),
        ExprKind::Constant(Constant::Boxed(_, inner)) => Some(Expr::constant((**inner).clone(), ty, span)),
        ExprKind::Constant(Constant::SmallInteger(number)) => Some(Expr::integer(*number, ty, span)),
        ExprKind::Box(inner) => Some(inner.take()),
        ExprKind::Primitive { primitive: Primitive::SmallInteger, arguments } => arguments.pop(),
        ExprKind::Local(_) => {
            let mut origin = Some(simplifier.origin(value)).filter(|origin| as_local(origin).is_none())?.clone();
            let operand = contents(simplifier, &mut origin, ty)?;
            Some(simplifier.unwrapped(&operand))
        }
        _ => None,
    }
}

fn operation(simplifier: &mut Simplifier, primitive: Primitive, arguments: &mut Vec<Expr>, ty: TypeId) -> Option<Expr> {
    let program = &*simplifier.editor.program;
    let span = arguments.first()?.span;
    let constants: Option<Vec<_>> = arguments.iter().map(|each| Some((each.ty, each.as_constant()?))).collect();
    if let Some(value) = constants.and_then(|constants| fold(&program.types, primitive, &constants, ty)) {
        return Some(Expr::constant(value, ty, span));
    }
    let is_integer = matches!(program.types.scalar(ty), Some(Scalar::Integer { .. }));
    let is = |operand: &Expr, number: i64| is_integer && operand.as_constant() == Some(&Constant::Integer(number));
    use Primitive::*;
    match (primitive, &mut arguments[..]) {
        (Convert | BitCast, [value]) if value.ty == ty => Some(value.take()),
        (Not, [Expr { kind: ExprKind::Primitive { primitive: Not, arguments }, .. }]) => arguments.pop(),
        (Add | AddExact | Subtract | SubtractExact, [value, zero]) | (Add | AddExact, [zero, value]) if is(zero, 0) => {
            Some(value.take())
        }
        (Add, [Expr { kind: ExprKind::Primitive { primitive: Add, arguments: inner }, .. }, last]) if is_integer => {
            let sum = fold(&program.types, Add, &[(ty, inner[1].as_constant()?), (ty, last.as_constant()?)], ty)?;
            Some(Expr::primitive(Add, vec![inner[0].take(), Expr::constant(sum, ty, span)], ty, span))
        }
        (Multiply | Divide, [value, one]) if is(one, 1) => Some(value.take()),
        (SmallInteger, [value]) => match value.as_constant()? {
            &Constant::Integer(number) if program.target.small_integers().contains(&number) => {
                Some(Expr::constant(Constant::SmallInteger(number), ty, span))
            }
            _ => None,
        },
        (SmallValue, [value]) if exact_type(simplifier, value) == Some(TypeId::SMALL_INTEGER) => {
            contents(simplifier, value, ty)
        }
        (SmallValue, [value]) if makes_in_arm(program, value, 0) => {
            let form = |value: Box<Expr>| ExprKind::Primitive { primitive: SmallValue, arguments: vec![*value] };
            distribute(simplifier, form, &Expr { ty, ..Expr::void(span) }, value);
            arguments.pop()
        }
        (Length, [value]) => length(program, value).map(|length| Expr::integer(length as i64, ty, span)),
        (Identical, [left, right])
            if [&*left, right].map(|side| exact_type(simplifier, side)) == [Some(TypeId::SMALL_INTEGER); 2] =>
        {
            let word = program.target.offset_type();
            let sides = vec![contents(simplifier, left, word)?, contents(simplifier, right, word)?];
            Some(Expr::primitive(Equal, sides, ty, span))
        }
        (Identical, [left, right]) => {
            let answer = identical(simplifier, left, right)?;
            Some(instead_of(std::mem::take(arguments), Expr::boolean(answer, span)))
        }
        _ => None,
    }
}

/// Arithmetic on `int`s alone stays, since that is how its author wrote a number.
fn c_operation(types: &Types, primitive: Primitive, arguments: &[Expr], ty: TypeId) -> Option<Expr> {
    let operand = |each: &Expr| Some((types.scalar(each.ty)?, fold::word(each.as_constant()?)?));
    let operands: Vec<(Scalar, u64)> = arguments.iter().map(operand).collect::<Option<_>>()?;
    let to = types.scalar(ty)?;
    if to != Scalar::Boolean && operands.iter().all(|(scalar, _)| *scalar == Scalar::Integer { bits: 32, signed: true })
    {
        return None;
    }
    let word = fold::c_operator(primitive, &operands, to)?;
    Some(Expr::constant(fold::constant(to, word), ty, arguments[0].span))
}

fn length(program: &Program, value: &Expr) -> Option<usize> {
    let &Constant::Object(object) = value.as_constant()? else { return None };
    match &program.objects[object].body {
        ObjectBody::Instance { elements: Constant::Bytes(bytes), .. } => Some(bytes.len()),
        ObjectBody::Instance { elements: Constant::Aggregate(elements), .. } => Some(elements.len()),
        _ => None,
    }
}

fn identical(simplifier: &Simplifier, left: &Expr, right: &Expr) -> Option<bool> {
    let (one, other) = (exact_type(simplifier, left)?, exact_type(simplifier, right)?);
    match (left.as_constant(), right.as_constant()) {
        _ if !covers(one, other) && !covers(other, one) => Some(false),
        (Some(Constant::Boxed(..)), _) => None,
        (Some(left), Some(right)) => Some(left == right),
        _ => None,
    }
}
