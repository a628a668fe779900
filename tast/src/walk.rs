//! Visits the parts of an expression, in the order in which they are written.

use crate::{Case, Constant, Expr, ExprKind, LocalId, Loop, ObjectBody};

macro_rules! each_child {
    ($kind:expr, $visit:ident, $($mutable:tt)?) => {
        match $kind {
            ExprKind::Constant(_)
            | ExprKind::Local(_)
            | ExprKind::Global(_)
            | ExprKind::Break(_)
            | ExprKind::Continue(_)
            | ExprKind::Fail(..)
            | ExprKind::Closure { .. }
            | ExprKind::Label(_)
            | ExprKind::Goto(_)
            | ExprKind::Verbatim { .. } => {}
            ExprKind::Field { base: only, .. }
            | ExprKind::Deref(only)
            | ExprKind::Let { value: only, .. }
            | ExprKind::RefOf(only)
            | ExprKind::AddressOf(only)
            | ExprKind::Escape { body: only, .. }
            | ExprKind::Leave { value: only, .. }
            | ExprKind::Return(only)
            | ExprKind::Box(only)
            | ExprKind::Unbox(only)
            | ExprKind::Cast(only)
            | ExprKind::Narrow(only)
            | ExprKind::IsKindOf { value: only, .. } => $visit(only),
            ExprKind::Element { base: first, index: second, .. }
            | ExprKind::Assign { place: first, value: second }
            | ExprKind::Try { body: first, landing: second }
            | ExprKind::Preprocessed { then: first, otherwise: second, .. } => {
                $visit(first);
                $visit(second);
            }
            ExprKind::If { condition, then, otherwise } => {
                $visit(condition);
                $visit(then);
                $visit(otherwise);
            }
            ExprKind::Switch { value, cases, otherwise } => {
                $visit(value);
                for Case { body, .. } in cases {
                    $visit(body);
                }
                $visit(otherwise);
            }
            ExprKind::Loop(parts) => {
                let Loop { condition, body, step, .. } = &$($mutable)? **parts;
                $visit(condition);
                $visit(body);
                $visit(step);
            }
            ExprKind::Block(parts)
            | ExprKind::Call { arguments: parts, .. }
            | ExprKind::Send { arguments: parts, .. }
            | ExprKind::Primitive { arguments: parts, .. }
            | ExprKind::CallUndeclared { arguments: parts, .. }
            | ExprKind::COperator { arguments: parts, .. } => parts.into_iter().for_each($visit),
            ExprKind::Apply { callee, arguments, .. } => {
                $visit(callee);
                arguments.into_iter().for_each($visit);
            }
            ExprKind::New { fields, length } => {
                fields.into_iter().for_each(&mut $visit);
                if let Some(length) = length {
                    $visit(length);
                }
            }
        }
    };
}

impl Expr {
    pub fn each_child<'a>(&'a self, mut visit: impl FnMut(&'a Expr)) {
        each_child!(&self.kind, visit,)
    }

    pub fn each_child_mut<'a>(&'a mut self, mut visit: impl FnMut(&'a mut Expr)) {
        each_child!(&mut self.kind, visit, mut)
    }

    /// Visits `self`, then everything inside it.
    pub fn walk<'a>(&'a self, visit: &mut impl FnMut(&'a Expr)) {
        visit(self);
        self.each_child(|child| child.walk(visit));
    }

    /// Visits everything inside `self`, then `self`, so that what `visit` puts in is not visited again.
    pub fn rewrite(&mut self, visit: &mut impl FnMut(&mut Expr)) {
        self.each_child_mut(|child| child.rewrite(visit));
        visit(self);
    }

    /// Visits the locals that this very node reads, declares, captures or pins.
    pub fn each_local_mut(&mut self, mut visit: impl FnMut(&mut LocalId)) {
        match &mut self.kind {
            ExprKind::Local(local) | ExprKind::Let { local, .. } => visit(local),
            ExprKind::Closure { captures: locals, .. } | ExprKind::Verbatim { pinned: locals, .. } => {
                locals.iter_mut().for_each(visit)
            }
            _ => {}
        }
    }

    pub fn any(&self, test: &mut impl FnMut(&Expr) -> bool) -> bool {
        let mut found = test(self);
        self.each_child(|child| found = found || child.any(test));
        found
    }
}

impl Constant {
    /// Visits `self`, then every constant inside it. It does not follow objects or addresses.
    pub fn walk(&self, visit: &mut impl FnMut(&Constant)) {
        visit(self);
        match self {
            Constant::Aggregate(parts) => parts.iter().for_each(|part| part.walk(visit)),
            Constant::Member(_, part) | Constant::Boxed(_, part) => part.walk(visit),
            _ => {}
        }
    }
}

impl ObjectBody {
    pub fn each_constant(&self, mut visit: impl FnMut(&Constant)) {
        match self {
            ObjectBody::Instance { fields, elements, .. } => fields.iter().chain([elements]).for_each(visit),
            ObjectBody::Closure { captures, .. } => captures.iter().for_each(visit),
            ObjectBody::Cell { value, .. } => visit(value),
        }
    }
}
