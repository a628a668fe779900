//! Expressions.
//!
//! Operands are evaluated left to right, once each, and keep the value they had. Types match exactly, except that a
//! `Never` may stand anywhere, a managed value may stand for any managed supertype, and an `UndefinedObject` for any
//! managed type.
//!
//! A *place* is a `Local`, `Global` or `Deref`, a `Field` or `Element` of an object or of another place, or the
//! `Unbox` of an aggregate. Used as a value, it is read.

use crate::{Check, Constant, FunctionId, GlobalId, MessageId, Name, Primitive, Span, TypeId, id};
use serde::{Deserialize, Serialize};

id!(LocalId);
id! {
    /// Names one `Loop`, `Escape` or `Label` of a function.
    LabelId
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Expr {
    pub kind: ExprKind,
    pub ty: TypeId,
    pub span: Span,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum ExprKind {
    Constant(Constant),

    // Places.
    Local(LocalId),
    Global(GlobalId),
    /// A field of a struct, or of an object, which is checked against nil unless `checked` is off.
    Field {
        base: Box<Expr>,
        index: u32,
        checked: bool,
    },
    /// An element of a fixed array or of an object. The index has any integer type. `checked` covers nil and bounds.
    Element {
        base: Box<Expr>,
        index: Box<Expr>,
        checked: bool,
    },
    /// What a pointer or a ref leads to.
    Deref(Box<Expr>),

    /// Declares a local, until the end of the enclosing `Block`. Each execution makes a fresh variable.
    Let {
        local: LocalId,
        value: Box<Expr>,
    },
    /// Evaluates the place's operands, then the value, then makes the place's checks and stores. `Void`.
    Assign {
        place: Box<Expr>,
        value: Box<Expr>,
    },
    RefOf(Box<Expr>),
    /// A raw pointer to a place. One into the heap is good until the next collection, so only the library takes
    /// those. A local keeps its address until its scope ends, even if a closure shares it.
    AddressOf(Box<Expr>),

    // Control. Where one of these is `Void`, its parts may have any type, and their values are dropped.
    /// Its value is the last expression's.
    Block(Vec<Expr>),
    /// `a && b` is `If(a, b, false)`, and `a || b` is `If(a, true, b)`.
    If {
        condition: Box<Expr>,
        then: Box<Expr>,
        otherwise: Box<Expr>,
    },
    /// On an integer, character or enum. Keys are distinct, and no case falls through.
    Switch {
        value: Box<Expr>,
        cases: Vec<Case>,
        otherwise: Box<Expr>,
    },
    /// `Void`, or `Never` if the condition is the constant true and nothing breaks out.
    Loop(Box<Loop>),
    Break(LabelId),
    /// Goes to the loop's step.
    Continue(LabelId),
    /// Its value is its body's, or that of a `Leave` inside it.
    Escape {
        label: LabelId,
        body: Box<Expr>,
    },
    Leave {
        label: LabelId,
        value: Box<Expr>,
    },
    Return(Box<Expr>),
    /// If a `Primitive::Unwind` runs during `body`, at any depth of calls, control goes to `landing` and the
    /// unwinding is over. Handlers, `ensure:` and `withExit:` are library code on top of these two.
    Try {
        body: Box<Expr>,
        landing: Box<Expr>,
    },
    /// A check has failed, for the reason given. `Never`: see `Program::check_failed`.
    Fail(Check, Name),

    // Calls.
    Call {
        function: FunctionId,
        arguments: Vec<Expr>,
    },
    /// Calls a function pointer, or a closure, which is checked against nil unless `checked` is off.
    Apply {
        callee: Box<Expr>,
        arguments: Vec<Expr>,
        checked: bool,
    },
    /// Calls the function that the run-time type of the first argument, which is managed, selects.
    Send {
        message: MessageId,
        arguments: Vec<Expr>,
    },
    Primitive {
        primitive: Primitive,
        arguments: Vec<Expr>,
    },

    // Managed values.
    /// An instance of `ty`. Fields past those given are zero, as are the elements, of which there are `length`, a
    /// `Size`, if the class has any.
    New {
        fields: Vec<Expr>,
        length: Option<Box<Expr>>,
    },
    /// Pairs each of these locals with one of the function's `captures`. A mutable one is shared, another copied.
    Closure {
        function: FunctionId,
        captures: Vec<LocalId>,
    },
    /// An unmanaged value, `void` too, as a managed one. Boxes have no identity that a program may rely on.
    Box(Box<Expr>),
    /// The inverse of `Box`, unchecked.
    Unbox(Box<Expr>),
    /// A managed value as another managed type, unchecked.
    Cast(Box<Expr>),
    /// `Cast` or `Unbox` after a check. A managed `ty` takes its subtypes and nil; an unmanaged one only itself.
    Narrow(Box<Expr>),
    /// Whether a managed value's run-time type is this one or a subtype. nil is an `UndefinedObject`.
    IsKindOf {
        value: Box<Expr>,
        ty: TypeId,
    },

    // C's own forms. The evaluator refuses them.
    Label(LabelId),
    Goto(LabelId),
    /// C text, as an expression or, if `Void`, a statement. It may read and write the pinned locals, which keep their
    /// names, and their function is not inlined.
    Verbatim {
        text: Name,
        pinned: Vec<LocalId>,
    },
    /// Calls a C function or macro that Smelt has no declaration of.
    CallUndeclared {
        name: Name,
        arguments: Vec<Expr>,
    },
    /// `#if condition`.
    Preprocessed {
        condition: Name,
        then: Box<Expr>,
        otherwise: Box<Expr>,
    },
    /// An arithmetic, bitwise or comparison primitive with C's conversions, and none of Smelt's checks or wrapping.
    /// `Convert` is a cast that is always written, or to `Boolean` a test against 0.
    COperator {
        primitive: Primitive,
        arguments: Vec<Expr>,
    },
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Case {
    pub keys: Vec<i64>,
    pub body: Expr,
}

/// Each turn runs `body`, then `step`. `condition` is tested before each turn, but for the first if not `tests_first`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Loop {
    pub label: LabelId,
    pub condition: Expr,
    pub body: Expr,
    pub step: Expr,
    pub tests_first: bool,
}

impl Expr {
    pub fn new(kind: ExprKind, ty: TypeId, span: Span) -> Expr {
        Expr { kind, ty, span }
    }

    pub fn constant(value: Constant, ty: TypeId, span: Span) -> Expr {
        Expr::new(ExprKind::Constant(value), ty, span)
    }

    pub fn void(span: Span) -> Expr {
        Expr::constant(Constant::Zero, TypeId::VOID, span)
    }

    pub fn boolean(value: bool, span: Span) -> Expr {
        Expr::constant(Constant::boolean(value), TypeId::BOOLEAN, span)
    }

    pub fn integer(value: i64, ty: TypeId, span: Span) -> Expr {
        Expr::constant(Constant::Integer(value), ty, span)
    }

    pub fn local(local: LocalId, ty: TypeId, span: Span) -> Expr {
        Expr::new(ExprKind::Local(local), ty, span)
    }

    pub fn primitive(primitive: Primitive, arguments: Vec<Expr>, ty: TypeId, span: Span) -> Expr {
        Expr::new(ExprKind::Primitive { primitive, arguments }, ty, span)
    }

    pub fn call(function: FunctionId, arguments: Vec<Expr>, ty: TypeId, span: Span) -> Expr {
        Expr::new(ExprKind::Call { function, arguments }, ty, span)
    }

    pub fn declare(local: LocalId, value: Expr) -> Expr {
        let span = value.span;
        Expr::new(ExprKind::Let { local, value: Box::new(value) }, TypeId::VOID, span)
    }

    pub fn assign(place: Expr, value: Expr, span: Span) -> Expr {
        Expr::new(ExprKind::Assign { place: Box::new(place), value: Box::new(value) }, TypeId::VOID, span)
    }

    /// A block with the type of its last expression.
    pub fn block(parts: Vec<Expr>, span: Span) -> Expr {
        let ty = parts.last().map_or(TypeId::VOID, |last| last.ty);
        Expr::new(ExprKind::Block(parts), ty, span)
    }

    pub fn choose(condition: Expr, then: Expr, otherwise: Expr, ty: TypeId, span: Span) -> Expr {
        let (condition, then, otherwise) = (Box::new(condition), Box::new(then), Box::new(otherwise));
        Expr::new(ExprKind::If { condition, then, otherwise }, ty, span)
    }

    /// Puts `self` inside a form with one operand, such as `ExprKind::Deref`.
    pub fn wrap(self, form: impl FnOnce(Box<Expr>) -> ExprKind, ty: TypeId) -> Expr {
        let span = self.span;
        Expr::new(form(Box::new(self)), ty, span)
    }

    /// Moves the expression out, and leaves `void`.
    pub fn take(&mut self) -> Expr {
        std::mem::replace(self, Expr::void(self.span))
    }

    pub fn as_boolean(&self) -> Option<bool> {
        match self.kind {
            ExprKind::Constant(Constant::Integer(value)) if self.ty == TypeId::BOOLEAN => Some(value != 0),
            _ => None,
        }
    }

    pub fn as_constant(&self) -> Option<&Constant> {
        match &self.kind {
            ExprKind::Constant(value) => Some(value),
            _ => None,
        }
    }
}
