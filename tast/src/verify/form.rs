//! The statement form of `Stage::Ordered`, and what `Stage::Lowered` has done away with.

use super::{Verdict, require};
use crate::{Expr, ExprKind, Function, LabelId, Operand, Primitive, Program, Stage, TypeId};

pub fn check(program: &Program, function: &Function, body: &Expr) -> Verdict {
    require(matches!(body.kind, ExprKind::Block(_)), || "the body is no block".into())?;
    let form = Form { program, function };
    form.statement(body, None)?;
    require(function.result == TypeId::VOID || !falls_through(body), || "the body can end with no `Return`".into())
}

pub fn falls_through(statement: &Expr) -> bool {
    match &statement.kind {
        ExprKind::Block(parts) => parts.last().is_none_or(falls_through),
        ExprKind::If { then, otherwise, .. }
        | ExprKind::Preprocessed { then, otherwise, .. }
        | ExprKind::Try { body: then, landing: otherwise } => falls_through(then) || falls_through(otherwise),
        ExprKind::Switch { cases, otherwise, .. } => {
            falls_through(otherwise) || cases.iter().any(|case| falls_through(&case.body))
        }
        _ => statement.ty != TypeId::NEVER,
    }
}

struct Form<'a> {
    program: &'a Program,
    function: &'a Function,
}

impl Form<'_> {
    fn refuse(&self, expr: &Expr, reason: &str) -> Verdict {
        let shown: String = crate::print::expression(self.program, self.function, expr).chars().take(400).collect();
        Err(format!("{reason}, at {}: {shown}", self.program.sources.position(expr.span)))
    }

    fn statement(&self, statement: &Expr, innermost: Option<LabelId>) -> Verdict {
        let has_value = statement.ty != TypeId::VOID && statement.ty != TypeId::NEVER;
        let arms =
            |mut arms: &mut dyn Iterator<Item = &Expr>| (&mut arms).try_for_each(|arm| self.statement(arm, innermost));
        match &statement.kind {
            ExprKind::Block(parts) => arms(&mut parts.iter()),
            ExprKind::If { condition, then, otherwise } if !has_value => {
                self.expression(condition).and(arms(&mut [&**then, otherwise].into_iter()))
            }
            ExprKind::Preprocessed { then, otherwise, .. } => arms(&mut [&**then, otherwise].into_iter()),
            ExprKind::Switch { value, cases, otherwise } => {
                self.expression(value).and(arms(&mut cases.iter().map(|case| &case.body).chain([&**otherwise])))
            }
            ExprKind::Loop(whole) => {
                let ExprKind::Block(step) = &whole.step.kind else {
                    return self.refuse(statement, "a step is no block");
                };
                step.iter().try_for_each(|part| self.simple(part))?;
                self.expression(&whole.condition).and(self.statement(&whole.body, Some(whole.label)))
            }
            ExprKind::Break(label) | ExprKind::Continue(label) if Some(*label) != innermost => {
                self.refuse(statement, "a jump names an outer loop")
            }
            ExprKind::Break(_) | ExprKind::Continue(_) | ExprKind::Label(_) | ExprKind::Goto(_) => Ok(()),
            ExprKind::Let { value, .. } | ExprKind::Return(value) => self.expression(value),
            _ => self.simple(statement),
        }
    }

    fn simple(&self, statement: &Expr) -> Verdict {
        match &statement.kind {
            ExprKind::Assign { place, value } => self.expression(place).and(self.expression(value)),
            _ => self.expression(statement),
        }
    }

    fn expression(&self, expr: &Expr) -> Verdict {
        use ExprKind::*;
        let is_lowered = self.program.stage == Stage::Lowered;
        let allowed = match &expr.kind {
            Constant(_) | Local(_) | Global(_) | Deref(_) | AddressOf(_) | Call { .. } | Cast(_) | If { .. } => true,
            Verbatim { .. } | CallUndeclared { .. } | COperator { .. } => true,
            Field { checked, .. } | Element { checked, .. } | Apply { checked, .. } => !checked,
            RefOf(_) | Send { .. } | New { .. } | Closure { .. } | Box(_) | Unbox(_) | IsKindOf { .. } => !is_lowered,
            Primitive { primitive, .. } => self.allows(*primitive),
            _ => false,
        };
        let mut verdict = if allowed { Ok(()) } else { self.refuse(expr, "this may not be an expression now") };
        expr.each_child(|operand| {
            if verdict.is_ok() {
                verdict = self.expression(operand);
            }
        });
        verdict
    }

    fn allows(&self, primitive: Primitive) -> bool {
        let info = primitive.info();
        let is_managed = |operand: &Operand| matches!(operand, Operand::Managed | Operand::Integer);
        match primitive {
            Primitive::Unwind | Primitive::Position | Primitive::Abort | Primitive::ThroughC => false,
            Primitive::HasCompiler | Primitive::Compiler | Primitive::Perform | Primitive::ImageSymbols => false,
            _ if self.program.stage < Stage::Lowered => true,
            Primitive::StaysPut | Primitive::Collect | Primitive::FreeHandle => false,
            _ => !info.parameters.iter().chain([&info.result]).any(is_managed),
        }
    }
}
