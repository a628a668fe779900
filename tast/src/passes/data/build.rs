//! Short ways to write generated code.

pub use crate::passes::edit::{both, not, zero_constant};

use crate::{Expr, ExprKind, Function, Inlining, Local, Name, Primitive, Span, TypeId, Types};

pub fn integer(value: u64, ty: TypeId) -> Expr {
    Expr::integer(value as i64, ty, Span::NONE)
}

pub fn zero(types: &Types, ty: TypeId) -> Expr {
    Expr::constant(zero_constant(types, ty), ty, Span::NONE)
}

/// Between pointers, or a pointer and a word.
pub fn cast(value: Expr, ty: TypeId) -> Expr {
    if value.ty == ty { value } else { value.wrap(ExprKind::Cast, ty) }
}

pub fn unary(primitive: Primitive, value: Expr, ty: TypeId) -> Expr {
    let span = value.span;
    Expr::primitive(primitive, vec![value], ty, span)
}

pub fn convert(value: Expr, ty: TypeId) -> Expr {
    if value.ty == ty { value } else { unary(Primitive::Convert, value, ty) }
}

pub fn binary(left: Expr, primitive: Primitive, right: Expr) -> Expr {
    let compares = primitive.info().result == crate::Operand::Boolean;
    let (ty, span) = (if compares { TypeId::BOOLEAN } else { left.ty }, left.span);
    Expr::primitive(primitive, vec![left, right], ty, span)
}

/// An operation whose right operand is a number of the left one's type.
pub fn with_number(left: Expr, primitive: Primitive, right: u64) -> Expr {
    let right = integer(right, left.ty);
    binary(left, primitive, right)
}

pub fn field(types: &Types, base: Expr, index: u32) -> Expr {
    let ty = types.fields(base.ty)[index as usize].ty;
    base.wrap(|base| ExprKind::Field { base, index, checked: false }, ty)
}

pub fn deref(types: &Types, pointer: Expr) -> Expr {
    let ty = types.pointee(pointer.ty).expect("only pointers and refs are followed");
    pointer.wrap(ExprKind::Deref, ty)
}

pub fn address_of(types: &mut Types, place: Expr) -> Expr {
    let ty = types.pointer(place.ty);
    match place.kind {
        ExprKind::Deref(pointer) if pointer.ty == ty => *pointer,
        _ => place.wrap(ExprKind::AddressOf, ty),
    }
}

pub fn assign(place: Expr, value: Expr) -> Expr {
    let span = value.span;
    Expr::assign(place, value, span)
}

pub fn answer(value: Expr) -> Expr {
    value.wrap(ExprKind::Return, TypeId::NEVER)
}

pub fn statements(parts: Vec<Expr>) -> Expr {
    let span = parts.first().map_or(Span::NONE, |first| first.span);
    let ends = parts.last().is_some_and(|last| last.ty == TypeId::NEVER);
    Expr::new(ExprKind::Block(parts), if ends { TypeId::NEVER } else { TypeId::VOID }, span)
}

pub fn when(condition: Expr, then: Vec<Expr>) -> Expr {
    let span = condition.span;
    Expr::choose(condition, statements(then), Expr::void(span), TypeId::VOID, span)
}

/// Puts statements in front of a body.
pub fn prepend(body: &mut Expr, prologue: Vec<Expr>) {
    match &mut body.kind {
        ExprKind::Block(parts) => drop(parts.splice(0..0, prologue)),
        _ => *body = statements(prologue.into_iter().chain([body.take()]).collect()),
    }
}

/// Replaces each statement in `statement`, innermost first, with those that `expand` makes of it.
pub fn expand_statements(statement: &mut Expr, expand: &mut impl FnMut(Expr, &mut Vec<Expr>)) {
    let mut list = Vec::new();
    expand_into(statement.take(), &mut list, expand);
    *statement = single(list);
}

fn expand_into(mut statement: Expr, list: &mut Vec<Expr>, expand: &mut impl FnMut(Expr, &mut Vec<Expr>)) {
    if let ExprKind::Block(parts) = &mut statement.kind {
        for part in std::mem::take(parts) {
            expand_into(part, parts, expand);
        }
    } else {
        for arm in arms(&mut statement) {
            expand_statements(arm, expand);
        }
    }
    expand(statement, list);
}

/// A list of statements as one.
pub fn single(mut list: Vec<Expr>) -> Expr {
    if list.len() == 1 { list.remove(0) } else { statements(list) }
}

/// Whether an `If` or the like in a statement's position holds statements, and not values.
pub fn is_compound(statement: &Expr) -> bool {
    match statement.kind {
        ExprKind::Block(_) | ExprKind::Loop(_) | ExprKind::Switch { .. } => true,
        ExprKind::If { .. } | ExprKind::Preprocessed { .. } => matches!(statement.ty, TypeId::VOID | TypeId::NEVER),
        _ => false,
    }
}

/// The statements directly inside one that is not a `Block`.
pub fn arms(statement: &mut Expr) -> Vec<&mut Expr> {
    if !is_compound(statement) {
        return Vec::new();
    }
    match &mut statement.kind {
        ExprKind::If { then, otherwise, .. } | ExprKind::Preprocessed { then, otherwise, .. } => vec![then, otherwise],
        ExprKind::Switch { cases, otherwise, .. } => {
            cases.iter_mut().map(|case| &mut case.body).chain([&mut **otherwise]).collect()
        }
        ExprKind::Loop(parts) => vec![&mut parts.body, &mut parts.step],
        _ => Vec::new(),
    }
}

/// A function that is being written.
pub struct Draft {
    function: Function,
    body: Vec<Expr>,
}

impl Draft {
    pub fn new(name: impl Into<Name>, result: TypeId) -> Draft {
        let mut function = Function::new(name, result, Span::NONE);
        function.inlining = Inlining::Always;
        Draft { function, body: Vec::new() }
    }

    pub fn inlining(mut self, inlining: Inlining) -> Draft {
        self.function.inlining = inlining;
        self
    }

    pub fn parameter(&mut self, name: impl Into<Name>, ty: TypeId) -> Expr {
        Expr::local(self.function.add_parameter(name, ty), ty, Span::NONE)
    }

    pub fn declare(&mut self, name: &str, value: Expr) -> Expr {
        self.declare_local(Local::new(name, value.ty), value)
    }

    pub fn declare_mutable(&mut self, name: &str, value: Expr) -> Expr {
        self.declare_local(Local { mutable: true, ..Local::new(name, value.ty) }, value)
    }

    fn declare_local(&mut self, local: Local, value: Expr) -> Expr {
        let (local, ty) = (self.function.locals.push(local), value.ty);
        self.body.push(Expr::declare(local, value));
        Expr::local(local, ty, Span::NONE)
    }

    pub fn push(&mut self, statement: Expr) {
        self.body.push(statement);
    }

    /// A loop that does nothing and never ends.
    pub fn forever(&mut self) -> Expr {
        let (label, condition) = (self.function.new_label(), Expr::boolean(true, Span::NONE));
        let (body, step) = (statements(Vec::new()), statements(Vec::new()));
        let whole = crate::Loop { label, condition, body, step, tests_first: true };
        Expr::new(ExprKind::Loop(Box::new(whole)), TypeId::NEVER, Span::NONE)
    }

    /// Ends the function with a statement.
    pub fn end(mut self, last: Expr) -> Function {
        self.body.push(last);
        Function { body: Some(statements(self.body)), ..self.function }
    }

    pub fn answer(self, value: Expr) -> Function {
        let last = tail(value);
        self.end(last)
    }
}

/// Leaves a function with whatever a call gives.
pub fn tail(value: Expr) -> Expr {
    match value.ty {
        TypeId::NEVER => value,
        TypeId::VOID => statements(vec![value, answer(Expr::void(Span::NONE))]),
        _ => answer(value),
    }
}
