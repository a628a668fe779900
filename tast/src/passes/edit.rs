//! What the passes that rewrite one body at a time have in common.

use crate::effects::{Analysis, Effects};
use crate::{
    Constant, Effect, Expr, ExprKind, Function, FunctionId, Global, GlobalId, LabelId, Linkage, Local, LocalId, Name,
    Primitive, Program, Qualifiers, Scalar, Span, TypeId, Types,
};

/// A function whose body has been taken out to be rewritten.
pub struct Editor<'a> {
    pub program: &'a mut Program,
    pub id: FunctionId,
}

pub fn edit_body(program: &mut Program, id: FunctionId, edit: impl FnOnce(&mut Editor, &mut Expr)) {
    if let Some(mut body) = program.functions[id].body.take() {
        edit(&mut Editor { program, id }, &mut body);
        program.functions[id].body = Some(body);
    }
}

pub fn edit_bodies(program: &mut Program, mut edit: impl FnMut(&mut Editor, &mut Expr)) {
    for id in program.functions.ids() {
        edit_body(program, id, &mut edit);
    }
}

impl Editor<'_> {
    pub fn types(&self) -> &Types {
        &self.program.types
    }

    pub fn function(&self) -> &Function {
        &self.program.functions[self.id]
    }

    pub fn function_mut(&mut self) -> &mut Function {
        &mut self.program.functions[self.id]
    }

    pub fn local(&self, local: LocalId) -> &Local {
        &self.function().locals[local]
    }

    pub fn local_mut(&mut self, local: LocalId) -> &mut Local {
        &mut self.function_mut().locals[local]
    }

    pub fn new_local(&mut self, name: impl Into<Name>, ty: TypeId) -> LocalId {
        self.function_mut().locals.push(Local::new(name, ty))
    }

    pub fn new_label(&mut self) -> LabelId {
        self.function_mut().new_label()
    }

    pub fn read(&self, local: LocalId, span: Span) -> Expr {
        Expr::local(local, self.local(local).ty, span)
    }

    /// Puts a new temporary in the place of `value`, and answers its `Let`.
    pub fn spill(&mut self, value: &mut Expr) -> Expr {
        let local = self.new_local("", value.ty);
        Expr::declare(local, std::mem::replace(value, Expr::local(local, value.ty, value.span)))
    }

    /// Whether this is a constant or an immutable local, which has one value wherever it is read.
    pub fn is_fixed(&self, expr: &Expr) -> bool {
        match &expr.kind {
            ExprKind::Constant(Constant::Named(name)) => self.program.known_effect(name) == Some(Effect::Pure),
            ExprKind::Constant(_) => true,
            ExprKind::Local(local) => !self.local(*local).mutable && !self.local(*local).qualifiers.volatile,
            ExprKind::Cast(value) => self.is_fixed(value),
            _ => false,
        }
    }

    /// All that `expr` may do, but to private locals. A jump counts as a failure.
    pub fn effects(&self, analysis: &Analysis, expr: &Expr) -> Effects {
        let mut effects = self.own_effects(analysis, expr);
        match &expr.kind {
            ExprKind::RefOf(place) | ExprKind::AddressOf(place) => effects |= self.locating(analysis, place),
            ExprKind::Assign { place, value } => {
                effects |= self.locating(analysis, place) | self.effects(analysis, value)
            }
            _ => expr.each_child(|part| effects |= self.effects(analysis, part)),
        }
        effects
    }

    /// The effects of finding a place, which is not read.
    fn locating(&self, analysis: &Analysis, place: &Expr) -> Effects {
        if !is_place(self.types(), place) {
            return self.effects(analysis, place);
        }
        let mut effects = Effects::empty();
        place.each_child(|part| match self.types().is_aggregate(part.ty) {
            true => effects |= self.locating(analysis, part),
            false => effects |= self.effects(analysis, part),
        });
        effects
    }

    pub fn own_effects(&self, analysis: &Analysis, expr: &Expr) -> Effects {
        match expr.kind {
            // Handlers have run by the time it lands.
            ExprKind::Try { .. } => Effects::READS | Effects::WRITES,
            _ if is_jump(expr) => Effects::FAILS,
            _ => analysis.own(self.program, self.id, expr),
        }
    }
}

pub fn is_jump(expr: &Expr) -> bool {
    use ExprKind::{Break, Continue, Goto, Leave, Return};
    matches!(expr.kind, Break(_) | Continue(_) | Goto(_) | Leave { .. } | Return(_))
}

pub fn has_label(expr: &Expr) -> bool {
    expr.any(&mut |part| matches!(part.kind, ExprKind::Label(_)))
}

pub fn has_managed_values(types: &Types, function: &Function) -> bool {
    function.body.as_ref().is_some_and(|body| body.any(&mut |part| types.is_managed(part.ty)))
}

pub fn mentions(expr: &Expr, local: LocalId) -> bool {
    expr.any(&mut |part| match &part.kind {
        ExprKind::Local(each) => *each == local,
        ExprKind::Closure { captures: locals, .. } | ExprKind::Verbatim { pinned: locals, .. } => {
            locals.contains(&local)
        }
        _ => false,
    })
}

/// The local that this node assigns to, in whole or in part.
pub fn assigned_local(types: &Types, expr: &Expr) -> Option<LocalId> {
    let ExprKind::Assign { place, .. } = &expr.kind else { return None };
    as_local(crate::place_root(types, place))
}

pub fn as_local(expr: &Expr) -> Option<LocalId> {
    match expr.kind {
        ExprKind::Local(local) => Some(local),
        _ => None,
    }
}

pub fn uncast(expr: &Expr) -> &Expr {
    match &expr.kind {
        ExprKind::Cast(value) => uncast(value),
        _ => expr,
    }
}

/// The local that this reads, perhaps as another managed or integer type.
pub fn converted_local(types: &Types, expr: &Expr) -> Option<LocalId> {
    let is_integer = |ty| matches!(types.scalar(ty), Some(Scalar::Integer { .. }));
    match &expr.kind {
        ExprKind::Primitive { primitive: Primitive::Convert, arguments } if is_integer(expr.ty) => {
            as_local(&arguments[0]).filter(|_| is_integer(arguments[0].ty))
        }
        _ => as_local(uncast(expr)),
    }
}

pub fn is_nil(expr: &Expr) -> bool {
    matches!(expr.kind, ExprKind::Constant(Constant::Zero))
}

/// Whether, as a statement, it is `void` or an empty block.
pub fn is_empty(expr: &Expr) -> bool {
    match &expr.kind {
        ExprKind::Constant(_) => true,
        ExprKind::Block(parts) => parts.is_empty(),
        _ => false,
    }
}

/// Whether it has no more than `limit` nodes. The time does not depend on how many more.
pub fn is_within(expr: &Expr, limit: usize) -> bool {
    let mut count = 0;
    !expr.any(&mut |_| {
        count += 1;
        count > limit
    })
}

pub fn is_place(types: &Types, expr: &Expr) -> bool {
    match &expr.kind {
        ExprKind::Local(_) | ExprKind::Global(_) | ExprKind::Deref(_) => true,
        ExprKind::Field { base, .. } | ExprKind::Element { base, .. } => {
            types.is_managed(base.ty) || is_place(types, base)
        }
        ExprKind::Unbox(_) => types.is_aggregate(expr.ty),
        _ => false,
    }
}

pub type Operands<'a> = smallvec::SmallVec<[&'a mut Expr; 4]>;

/// The values that it takes to find a place, in order. An aggregate that is no place is its own one operand.
pub fn place_operands<'a>(types: &Types, place: &'a mut Expr, operands: &mut Operands<'a>) {
    let base_operands = |base: &'a mut Expr, operands: &mut Operands<'a>| match types.is_aggregate(base.ty) {
        true => place_operands(types, base, operands),
        false => operands.push(base),
    };
    match place.kind {
        ExprKind::Local(_) | ExprKind::Global(_) => {}
        ExprKind::Field { ref mut base, .. } => base_operands(base, operands),
        ExprKind::Element { ref mut base, ref mut index, .. } => {
            base_operands(base, operands);
            operands.push(index);
        }
        ExprKind::Deref(ref mut source) | ExprKind::Unbox(ref mut source) => operands.push(source),
        _ => operands.push(place),
    }
}

/// The values that a node which is no control form needs before it acts, in order.
pub fn operands<'a>(types: &Types, expr: &'a mut Expr) -> Operands<'a> {
    let mut operands = Operands::new();
    if matches!(expr.kind, ExprKind::Field { .. } | ExprKind::Element { .. }) {
        place_operands(types, expr, &mut operands);
        return operands;
    }
    match expr.kind {
        ExprKind::RefOf(ref mut place) | ExprKind::AddressOf(ref mut place) => {
            place_operands(types, place, &mut operands);
        }
        ExprKind::Assign { ref mut place, ref mut value } => {
            place_operands(types, place, &mut operands);
            operands.push(value);
        }
        _ => expr.each_child_mut(|operand| operands.push(operand)),
    }
    operands
}

pub fn zero_constant(types: &Types, ty: TypeId) -> Constant {
    match types.scalar(ty) {
        Some(Scalar::Float { .. }) => Constant::float(0.0),
        Some(_) => Constant::Integer(0),
        None => Constant::Zero,
    }
}

pub fn zero(types: &Types, ty: TypeId, span: Span) -> Expr {
    Expr::constant(zero_constant(types, ty), ty, span)
}

pub fn text(text: &str, span: Span) -> Expr {
    Expr::constant(Constant::CString(text.as_bytes().into()), TypeId::C_STRING, span)
}

/// `value`, fit to replace an expression of type `ty`. What a field or a call means depends on that very type.
pub fn coerce(mut value: Expr, ty: TypeId) -> Expr {
    if value.ty == ty || value.ty == TypeId::NEVER || ty == TypeId::NEVER {
        return value;
    }
    let span = value.span;
    match value.kind {
        ExprKind::Constant(_) if ty == TypeId::VOID => Expr::void(span),
        ExprKind::Block(ref mut parts) if ty != TypeId::VOID && !parts.is_empty() => {
            let last = parts.pop().map(|last| coerce(last, ty));
            parts.extend(last);
            Expr { ty, ..value }
        }
        ExprKind::Block(_) | ExprKind::Constant(_) => Expr { ty, ..value },
        _ if ty == TypeId::VOID => statements(vec![value], span),
        ExprKind::Cast(inner) => coerce(*inner, ty),
        _ => value.wrap(ExprKind::Cast, ty),
    }
}

pub fn statements(parts: Vec<Expr>, span: Span) -> Expr {
    Expr::new(ExprKind::Block(parts), TypeId::VOID, span)
}

/// `last`, after `first`.
pub fn after(mut first: Vec<Expr>, last: Expr) -> Expr {
    if first.is_empty() {
        return last;
    }
    let span = last.span;
    first.push(last);
    Expr::block(first, span)
}

pub fn jump(kind: ExprKind, span: Span) -> Expr {
    Expr::new(kind, TypeId::NEVER, span)
}

/// `if (condition) { then }`, in statement form.
pub fn when(condition: Expr, then: Vec<Expr>) -> Expr {
    let span = condition.span;
    Expr::choose(condition, statements(then, span), statements(Vec::new(), span), TypeId::VOID, span)
}

pub fn test(primitive: Primitive, left: Expr, right: Expr) -> Expr {
    let span = left.span;
    Expr::primitive(primitive, vec![left, right], TypeId::BOOLEAN, span)
}

pub fn nil_test(value: Expr) -> Expr {
    let nil = Expr::constant(Constant::Zero, TypeId::NIL, value.span);
    test(Primitive::Identical, value, nil)
}

pub fn kind_test(value: Expr, ty: TypeId) -> Expr {
    value.wrap(|value| ExprKind::IsKindOf { value, ty }, TypeId::BOOLEAN)
}

pub fn not(mut condition: Expr) -> Expr {
    let span = condition.span;
    match (condition.as_boolean(), &mut condition.kind) {
        (Some(value), _) => Expr::boolean(!value, span),
        (_, ExprKind::Primitive { primitive: Primitive::Not, arguments }) => arguments[0].take(),
        _ => Expr::primitive(Primitive::Not, vec![condition], TypeId::BOOLEAN, span),
    }
}

pub fn both(left: Expr, right: Expr) -> Expr {
    let span = left.span;
    Expr::choose(left, right, Expr::boolean(false, span), TypeId::BOOLEAN, span)
}

pub fn either(left: Expr, right: Expr) -> Expr {
    let span = left.span;
    Expr::choose(left, Expr::boolean(true, span), right, TypeId::BOOLEAN, span)
}

/// Adds a variable of the compiler's own, which starts as `value`.
pub fn new_global(program: &mut Program, name: &str, value: Expr) -> GlobalId {
    program.globals.push(Global {
        name: name.into(),
        span: Span::NONE,
        ty: value.ty,
        qualifiers: Qualifiers::default(),
        linkage: Linkage::Internal,
        thread_local: false,
        value: value.as_constant().cloned(),
    })
}

pub fn read_global(program: &Program, global: GlobalId, span: Span) -> Expr {
    Expr::new(ExprKind::Global(global), program.globals[global].ty, span)
}
