//! Runs code while it is being analysed.
//!
//! Invariant: in an eager frame, every analysed expression is a constant or a place. Its operands have therefore run
//! before it, left to right, as they would in a function.

pub(super) mod constants;
pub(super) mod loading;

use super::names::frame::FrameKind;
use super::prelude::*;
use crate::eval::{self, Embedder};

impl Compiler {
    /// Runs `work` in a new eager frame, which sees no function's variables.
    pub(super) fn in_script<T>(&mut self, span: Span, work: impl FnOnce(&mut Self) -> Outcome<T>) -> Outcome<T> {
        let function = Function::new("the top level", TypeId::VOID, span);
        self.in_frame(FrameKind::Script, function, work).map(|(result, _)| result)
    }

    /// The value of `node`, now, as a constant expression.
    pub(super) fn evaluate(&mut self, node: NodeId, env: Env, expected: Expected) -> Outcome<Expr> {
        self.in_script(self.ast[node].span, |this| match expected {
            Some(ty) => this.analyze_as(node, env, ty),
            None => this.analyze_value(node, env),
        })
    }

    pub(super) fn evaluate_boxed(&mut self, node: NodeId, env: Env) -> Outcome<Constant> {
        let value = self.evaluate(node, env, Some(TypeId::UNTYPED))?;
        Ok(value.as_constant().expect("an eager frame gives constants").clone())
    }

    /// In an eager frame, runs an expression or reads a place.
    pub(super) fn force_if_eager(&mut self, value: Expr) -> Outcome<Expr> {
        if self.is_eager() { self.force(value) } else { Ok(value) }
    }

    fn force(&mut self, value: Expr) -> Outcome<Expr> {
        // A ref has no constant form. It has no effect left, and is part of the call or place that uses it.
        if value.as_constant().is_some() || self.referent(value.ty).is_some() {
            return Ok(value);
        }
        let (ty, span) = (value.ty, value.span);
        let mut function = Function::new("the top level", ty, span);
        function.body = Some(self.finish_body(value)?);
        function.locals = self.frames.top().function.locals.clone();
        function.label_count = self.frames.top().function.label_count;
        let result = eval::run_once(self, &function);
        Ok(Expr::constant(self.settle(result, span)?, ty, span))
    }

    /// Sends a message to a compile-time value. Arguments and result are managed.
    pub(super) fn perform(
        &mut self,
        receiver: Constant,
        selector: &str,
        arguments: &[Constant],
        span: Span,
    ) -> Outcome<Constant> {
        let message = self.dynamic_message(selector, arguments.len());
        let function = self.resolve(message, self.machine.type_of(&receiver))?;
        let result = eval::call(self, function, None, &[&[receiver], arguments].concat());
        self.settle(result, span)
    }

    /// Runs the statements of a file or a top-level block, and answers the value of the last.
    pub(super) fn run_statements(&mut self, statements: &[NodeId], env: Env, expected: Expected) -> Outcome<Expr> {
        let mut result = Ok(Expr::void(Span::NONE));
        let mut failed = false;
        for (index, &statement) in statements.iter().enumerate() {
            // After an error, go on declaring so that more can be checked, but let the script do nothing else.
            if failed && !self.only_declares(statement, env)? {
                self.errors.skipped_code |= !self.is_printing(statement);
                continue;
            }
            let is_last = index + 1 == statements.len();
            result = self.evaluate(statement, env, if is_last { expected } else { Some(TypeId::VOID) });
            match result {
                Err(Stop::Reported) if !self.errors.is_hopeless() => failed = true,
                Err(stop) => return Err(stop),
                Ok(_) => {}
            }
        }
        if failed { Err(Stop::Reported) } else { result }
    }
}
