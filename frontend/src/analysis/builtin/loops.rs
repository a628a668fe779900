//! Loops, and the jumps out of them.

use super::Answer;
use crate::analysis::coercion::{failure, is_dynamic, when};
use crate::analysis::frame::{OpenLoop, after};
use crate::analysis::functions::Header;
use crate::analysis::prelude::*;
use smelt_tast::{LabelId, Loop};

/// The numbers that a counted loop goes through.
struct Range {
    from: Expr,
    limit: Expr,
    /// `None` is 1.
    step: Option<Expr>,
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
            let ty =
                if this.constant_truth(&condition) == Some(true) && !breaks { TypeId::NEVER } else { TypeId::VOID };
            Ok(Expr::new(ExprKind::Loop(Box::new(Loop { label, condition, body, step, tests_first })), ty, span))
        })
    }

    pub(super) fn analyze_jump(&mut self, call: &Send) -> Outcome<Expr> {
        let Some(open) = self.frames.top_mut().loops.last_mut() else {
            let error = Diagnostic::error(call.span, format!("`{}()` is not inside a loop", call.name));
            let in_closure = self.frames.top().kind == crate::analysis::frame::FrameKind::Closure;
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
        let Some(header) = header.filter(|header| header.parameters.len() == usize::from(!repeats) && !header.variadic)
        else {
            return Ok(Err(receiver));
        };
        let (ty, receiver) = (receiver.ty, self.force_if_eager(receiver)?);
        let range = if repeats {
            Range {
                from: self.integer_literal(&0.into(), Some(ty).filter(|&ty| self.is_numeric(ty)), send.span)?,
                limit: receiver,
                step: None,
                inclusive: false,
            }
        } else {
            let limit = self.analyze_argument(send, 0, ty)?;
            let step = (send.arguments.len() == 3).then(|| self.analyze_argument(send, 1, ty)).transpose()?;
            Range { from: receiver, limit, step, inclusive: send.name.starts_with("to:") }
        };
        self.deferring(|this| this.count(range, &header, send)).map(Ok)
    }

    fn count(&mut self, range: Range, header: &Header, send: &Send) -> Outcome<Expr> {
        let (ty, span, mut steps) = (range.from.ty, send.span, Vec::new());
        let has_effects =
            |value: &Expr| value.any(&mut |part| !matches!(part.kind, ExprKind::Constant(_) | ExprKind::Local(_)));
        let from = if has_effects(&range.limit)
            || range.step.iter().any(has_effects)
            || has_effects(&range.from) && range.limit.as_constant().is_none()
        {
            self.hold(range.from, &mut steps)
        } else {
            range.from
        };
        let limit = self.hold(range.limit, &mut steps);
        let step = match range.step {
            Some(step) => self.hold(step, &mut steps),
            None => self.integer_literal(&1.into(), Some(ty).filter(|&ty| self.is_numeric(ty)), span)?,
        };
        let label = self.frames.top_mut().function.new_label();
        let (counter, body) = self.counted_body(header, ty, label, send)?;
        let counter_value = Expr::local(counter, ty, span);
        let (condition, advance) = self.counting(
            &counter_value,
            &Range { from: Expr::void(span), limit, step: Some(step), ..range },
            label,
            &mut steps,
        )?;
        steps.push(Expr::declare(counter, from));
        let turns = Loop { label, condition, body, step: advance, tests_first: true };
        Ok(after(steps, Expr::new(ExprKind::Loop(Box::new(turns)), TypeId::VOID, span)))
    }

    /// The loop's counter, and its body. The closure's parameter is that counter, unless a closure captures it.
    fn counted_body(&mut self, header: &Header, ty: TypeId, label: LabelId, send: &Send) -> Outcome<(LocalId, Expr)> {
        let env = self.environments.inside(send.env);
        let parameter = header.parameters.first();
        let declared = parameter.and_then(|it| it.ty).map_or(Ok(ty), |declared| self.analyze_type(declared, env))?;
        let name = parameter.map_or("turn".into(), |parameter| self.name(parameter.name.symbol));
        let variable = self.new_local(name.clone(), declared, false);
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
        if declared == ty && !self.frames.top().shared.contains(&variable) {
            self.frames.top_mut().function.locals[variable].mutable = true;
            return Ok((variable, body));
        }
        let counter = self.new_local("counter", ty, true);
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
        let (ty, span, step) = (counter.ty, counter.span, range.step.clone().expect("the step is known"));
        let zero = self.integer_literal(&0.into(), Some(ty).filter(|&ty| self.is_numeric(ty)), span)?;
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
        let advance =
            Expr::assign(counter.clone(), Expr::primitive(Primitive::AddExact, operands.clone(), ty, span), span);
        let [stride, limit] =
            [&step, &range.limit].map(|value| self.constant_integer(value).and_then(|it| i128::try_from(it).ok()));
        let is_last = match (stride, limit) {
            (Some(-1 | 1), _) if !range.inclusive => return Ok((condition, advance)),
            (Some(stride), Some(limit)) if (least..=most).contains(&(limit + stride)) => {
                return Ok((condition, advance));
            }
            (Some(-1 | 1), _) => {
                Expr::primitive(Primitive::Equal, vec![counter.clone(), range.limit.clone()], TypeId::BOOLEAN, span)
            }
            _ => Expr::primitive(Primitive::AddOverflows, operands, TypeId::BOOLEAN, span),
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
