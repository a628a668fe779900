//! Loops, and the jumps out of them.

use super::Answer;
use crate::analysis::expression::coercion::{failure, is_dynamic, when};
use crate::analysis::functions::Header;
use crate::analysis::names::frame::{OpenLoop, after};
use crate::analysis::prelude::*;
use smelt_tast::{LabelId, Loop};

/// Where a counted loop goes from its first number.
struct Range {
    limit: Expr,
    step: Expr,
    /// The counter is unsigned and the step was written negative, so `step` is its magnitude.
    subtracts: bool,
    inclusive: bool,
}

impl Compiler {
    /// Analyses a loop's body, and answers whether anything in it breaks out.
    fn in_loop(&mut self, label: LabelId, body: impl FnOnce(&mut Self) -> Outcome<Expr>) -> Outcome<(Expr, bool)> {
        self.frames.top_mut().loops.push(OpenLoop { label, breaks: false });
        let body = body(self);
        let open = self.frames.top_mut().loops.pop().expect("the loop was pushed");
        Ok((body?, open.breaks))
    }

    pub(super) fn analyze_while(&mut self, call: &Send) -> Outcome<Expr> {
        let (tests_first, span) = (call.name.starts_with("while:"), call.span);
        let (condition, body) = (call.arguments[usize::from(!tests_first)], call.arguments[usize::from(tests_first)]);
        self.warn_of_idle_closure(body);
        self.deferring(|this| {
            let env = this.environments.inside(call.env);
            let label = this.frames.top_mut().function.new_label();
            let condition = this.analyze_as(condition, env, TypeId::BOOLEAN);
            let (body, breaks) = this.in_loop(label, |this| this.analyze_scope(body, env, Some(TypeId::VOID)))?;
            let step = call.arguments.get(2).map(|&step| this.analyze_scope(step, env, Some(TypeId::VOID)));
            let (condition, step) = (condition?, step.unwrap_or(Ok(Expr::void(span)))?);
            let is_endless = this.constant_truth(&condition) == Some(true);
            let ty = if is_endless && !breaks { TypeId::NEVER } else { TypeId::VOID };
            let turns = if tests_first || is_endless || step.as_constant().is_some() {
                Loop { label, condition, body, step, tests_first }
            } else {
                // The step comes only between two turns.
                let leave = when(this.negate(condition), Expr::new(ExprKind::Break(label), TypeId::NEVER, span));
                Loop { label, condition: Expr::boolean(true, span), body, step: after(vec![leave], step), tests_first }
            };
            Ok(Expr::new(ExprKind::Loop(Box::new(turns)), ty, span))
        })
    }

    pub(super) fn analyze_jump(&mut self, call: &Send) -> Outcome<Expr> {
        let Some(open) = self.frames.top_mut().loops.last_mut() else {
            let error = Diagnostic::error(call.span, format!("`{}()` is not inside a loop", call.name));
            let in_closure = self.frames.top().kind == crate::analysis::names::frame::FrameKind::Closure;
            return Err(self.report(if in_closure {
                error.help("it cannot leave a closure: see `withExit:`")
            } else {
                error
            }));
        };
        let breaks = &*call.name == "break";
        open.breaks |= breaks;
        Ok(Expr::new(
            if breaks { ExprKind::Break(open.label) } else { ExprKind::Continue(open.label) },
            TypeId::NEVER,
            call.span,
        ))
    }

    /// `to:do:` and its kin, where the body is a closure literal.
    pub(super) fn send_counted_loop(&mut self, receiver: Expr, send: &Send) -> Answer {
        let repeats = &*send.name == "timesRepeat:";
        if !repeats && !matches!(&*send.name, "to:do:" | "until:do:" | "to:by:do:" | "until:by:do:") {
            return Ok(Err(receiver));
        }
        let header = self.lambda_header(send.arguments[send.arguments.len() - 1])?;
        let Some(header) = header.filter(|header| !header.variadic) else { return Ok(Err(receiver)) };
        if header.parameters.len() != usize::from(!repeats) {
            let wanted = if repeats { "no parameter" } else { "one parameter, the counter" };
            return self.fail(header.span, format!("the body of `{}` takes {wanted}", send.name));
        }
        let (ty, span, receiver) = (receiver.ty, send.span, self.force_if_eager(receiver)?);
        let (from, limit) = if repeats {
            (self.number(0, ty, span)?, receiver)
        } else {
            (receiver, self.analyze_argument(send, 0, ty)?)
        };
        let is_unsigned = self.range_of(ty).is_some_and(|(least, _)| least == 0);
        let (step, subtracts) =
            match send.arguments.get(1).filter(|_| send.arguments.len() == 3).map(|&step| self.ast[step].kind) {
                Some(NodeKind::Literal(Literal::Integer(step @ ..0))) if is_unsigned => {
                    (self.number(step.unsigned_abs(), ty, span)?, true)
                }
                Some(_) => (self.analyze_argument(send, 1, ty)?, false),
                None => (self.number(1, ty, span)?, false),
            };
        let range = Range { limit, step, subtracts, inclusive: send.name.starts_with("to:") };
        self.deferring(|this| this.count(from, range, &header, send)).map(Ok)
    }

    fn number(&mut self, value: u64, ty: TypeId, span: Span) -> Outcome<Expr> {
        self.integer_literal(&value.into(), Some(ty).filter(|&ty| self.is_numeric(ty)), span)
    }

    fn count(&mut self, from: Expr, range: Range, header: &Header, send: &Send) -> Outcome<Expr> {
        let (ty, span, mut steps) = (from.ty, send.span, Vec::new());
        // The counter is declared last, as in a `for`, so its first value waits only if nobody could tell.
        let is_inert = |value: &Expr| matches!(value.kind, ExprKind::Constant(_) | ExprKind::Local(_));
        let commutes = |other: &Expr| other.as_constant().is_some() || (is_inert(other) && is_inert(&from));
        let from = if commutes(&range.limit) && commutes(&range.step) { from } else { self.hold(from, &mut steps) };
        let range =
            Range { limit: self.hold(range.limit, &mut steps), step: self.hold(range.step, &mut steps), ..range };
        let label = self.frames.top_mut().function.new_label();
        let (counter, body) = self.counted_body(header, ty, label, send)?;
        let (condition, step) = self.counting(&Expr::local(counter, ty, span), &range, label, &mut steps)?;
        steps.push(Expr::declare(counter, from));
        let turns = Loop { label, condition, body, step, tests_first: true };
        Ok(after(steps, Expr::new(ExprKind::Loop(Box::new(turns)), TypeId::VOID, span)))
    }

    /// The loop's counter, and its body. The closure's parameter is that counter, unless a closure captures it.
    fn counted_body(&mut self, header: &Header, ty: TypeId, label: LabelId, send: &Send) -> Outcome<(LocalId, Expr)> {
        let env = self.environments.inside(send.env);
        let parameter = header.parameters.first();
        let declared = parameter.and_then(|it| it.ty).map(|it| self.analyze_variable_type(it, env)).transpose()?;
        let (declared, qualifiers) = declared.unwrap_or((ty, Qualifiers::default()));
        let name = parameter.map_or("turn".into(), |parameter| self.name(parameter.name.symbol));
        let variable = self.new_local(name.clone(), declared, false);
        self.frames.top_mut().function.locals[variable].qualifiers = qualifiers;
        parameter.map_or(Ok(()), |parameter| self.bind(env, parameter.name, self.local_binding(variable)))?;
        if declared != ty && !is_dynamic(declared) {
            let counted = Expr::local(variable, ty, parameter.map_or(send.span, |parameter| parameter.name.span));
            return self.fail(
                counted.span,
                format!("the loop counts in `{}`, but this is `{}`", self.type_name(ty), self.type_name(declared)),
            );
        }
        self.frames.top_mut().turns.push(label);
        let body = self.in_loop(label, |this| {
            this.analyze_scope(header.body.expect("a closure has a body"), env, Some(TypeId::VOID))
        });
        self.frames.top_mut().turns.pop();
        let (body, _) = body?;
        if declared == ty && qualifiers == Qualifiers::default() && !self.frames.top().shared.contains(&variable) {
            self.frames.top_mut().function.locals[variable].mutable = true;
            return Ok((variable, body));
        }
        let counter = self.new_local("counter", ty, true);
        self.frames.top_mut().function.locals[counter].incidental = true;
        let value = self.coerce(Expr::local(counter, ty, send.span), declared)?;
        Ok((counter, after(vec![Expr::declare(variable, value)], body)))
    }

    /// A counted loop's condition and step. A fixed-width counter never wraps, even at the end of its type's range.
    fn counting(
        &mut self,
        counter: &Expr,
        range: &Range,
        label: LabelId,
        steps: &mut Vec<Expr>,
    ) -> Outcome<(Expr, Expr)> {
        let (ty, span, step) = (counter.ty, counter.span, range.step.clone());
        let zero = self.number(0, ty, span)?;
        let mut operate =
            |left: &Expr, selector: &str, right: &Expr| self.send_values(left.clone(), selector, vec![right.clone()]);
        let (stalls, descends) = (operate(&step, "=", &zero)?, operate(&step, "<", &zero)?);
        let [up, down] = if range.inclusive { ["<=", ">="] } else { ["<", ">"] };
        let (up, down, next) =
            (operate(counter, up, &range.limit)?, operate(counter, down, &range.limit)?, operate(counter, "+", &step)?);
        if self.constant_truth(&stalls) != Some(false) {
            steps.push(when(stalls, failure(Check::Other, "a loop cannot count in steps of 0", span)));
        }
        let condition = match self.constant_truth(&descends) {
            _ if range.subtracts => down,
            Some(descends) => {
                if descends {
                    down
                } else {
                    up
                }
            }
            None if self.range_of(ty).is_some_and(|(least, _)| least == 0) => up,
            None => Expr::choose(self.hold(descends, steps), down, up, TypeId::BOOLEAN, span),
        };
        let Some((least, most)) = self.range_of(ty) else {
            return Ok((condition, Expr::assign(counter.clone(), next, span)));
        };
        let operands = vec![counter.clone(), step.clone()];
        let (sign, exact, overflows) = match range.subtracts {
            true => (-1, Primitive::SubtractExact, Primitive::SubtractOverflows),
            false => (1, Primitive::AddExact, Primitive::AddOverflows),
        };
        let advance = Expr::assign(counter.clone(), Expr::primitive(exact, operands.clone(), ty, span), span);
        let [stride, limit] =
            [&step, &range.limit].map(|value| self.constant_integer(value).and_then(|it| i128::try_from(it).ok()));
        let is_last = match (stride.map(|stride| sign * stride), limit) {
            (Some(-1 | 1), _) if !range.inclusive => return Ok((condition, advance)),
            (Some(stride), Some(limit)) if (least..=most).contains(&(limit + stride)) => {
                return Ok((condition, advance));
            }
            (Some(-1 | 1), _) => {
                Expr::primitive(Primitive::Equal, vec![counter.clone(), range.limit.clone()], TypeId::BOOLEAN, span)
            }
            _ => Expr::primitive(overflows, operands, TypeId::BOOLEAN, span),
        };
        Ok((condition, after(vec![when(is_last, Expr::new(ExprKind::Break(label), TypeId::NEVER, span))], advance)))
    }

    /// `collection macroDo: {:each | ...}`: the body once for each element, which is a constant in it.
    pub(super) fn unroll(&mut self, collection: NodeId, send: &Send) -> Outcome<Expr> {
        let header = self.lambda_header(send.arguments[0])?.filter(|header| header.parameters.len() == 1);
        let Some(header) = header else {
            return self.fail(send.span, "`macroDo:` takes a closure literal with one parameter");
        };
        let span = self.ast[collection].span;
        let collection = self.evaluate_boxed(collection, send.env)?;
        let mut steps = Vec::new();
        for element in self.collection_elements(collection, span)? {
            let env = self.environments.inside(send.env);
            self.bind_inlined_parameter(header.parameters[0], self.exact(element, span), env, &mut steps)?;
            steps.push(self.analyze_scope(header.body.expect("a closure has a body"), env, Some(TypeId::VOID))?);
        }
        steps.retain(|step| step.as_constant().is_none());
        Ok(after(steps, Expr::void(send.span)))
    }
}
