//! `for: item in: iterator(arguments) do: body`.
//!
//! The body becomes the iterator's last argument: a closure that answers whether to go on. It is analysed as the body
//! of a loop in the function around it, and then each jump out of it becomes a result and a flag.

use super::Body;
use crate::analysis::expression::coercion::when;
use crate::analysis::names::frame::{FrameId, FrameKind, OpenLoop, after};
use crate::analysis::prelude::*;

/// The body of one loop, and the variables through which it tells the function around it how it ended.
#[derive(Clone, Copy)]
pub(super) struct Turn {
    written: NodeId,
    outer: FrameId,
    /// What `return:` takes there. `None` if it only ends a turn of a counted loop.
    result_type: Option<TypeId>,
    /// A `Boolean` that is set once the loop has been left.
    left: LocalId,
    /// A `Boolean` that is set if `return:` left it.
    returned: LocalId,
    result: LocalId,
    /// The first `return:` in the body.
    returns: Option<Span>,
    breaks: bool,
}

impl Compiler {
    pub(in crate::analysis) fn analyze_for(&mut self, call: &Send) -> Outcome<Expr> {
        let [names, iterator, written] = call.arguments[..] else { unreachable!("it has three keywords") };
        let iterator = self.ast[self.as_written(iterator)];
        let NodeKind::Apply { callee, arguments, keyword: false } = iterator.kind else {
            let help = "an iterator is a function whose last parameter is a closure that answers a `Boolean`";
            return self.fail_with_help(iterator.span, "expected a call of an iterator, such as `lines(file)`", help);
        };
        if matches!(self.ast[written].kind, NodeKind::Lambda { .. }) {
            let help = "name the items after `for:`, and drop the bar";
            return self.fail_with_help(
                self.ast[written].span,
                "expected the loop's body, but this is a closure",
                help,
            );
        }
        let parameters = match self.ast[names].kind {
            NodeKind::Array(names) => names,
            _ => self.ast.add_list(&[names]),
        };
        self.deferring(|this| {
            let frame = this.frames.top();
            let (outer, result_type) = (frame.id, frame.turns.is_empty().then_some(frame.function.result));
            let [left, returned] = ["left", "returned"].map(|name| this.new_local(name, TypeId::BOOLEAN, true));
            let held = result_type.filter(|&ty| this.is_held(ty)).unwrap_or(TypeId::BOOLEAN);
            let result = this.new_local("result", held, true);
            let turn = Turn { written, outer, result_type, left, returned, result, returns: None, breaks: false };

            let span = this.ast[names].span;
            let body = this.ast.add(NodeKind::Scope(written), this.ast[written].span);
            this.c_forms.bodies.insert(body, Body::Turn(turn));
            let boolean = this.type_value(TypeId::BOOLEAN, span);
            let result = Some(this.embed(boolean));
            let closure = this.ast.add(NodeKind::Lambda { parameters, variadic: false, result, body }, span);
            let arguments = [this.nodes(arguments), vec![closure]].concat();
            let arguments = this.ast.add_list(&arguments);
            let node = this.ast.add(NodeKind::Apply { callee, arguments, keyword: false }, iterator.span);
            let run = this.analyze_as(node, call.env, TypeId::VOID)?;
            let Some(Body::Turn(turn)) = this.c_forms.bodies.get(&body).copied() else { unreachable!("it was added") };
            this.conclude_for(run, turn, call.span)
        })
    }

    /// Whether a result of this type waits in a variable while the iterator ends.
    fn is_held(&self, ty: TypeId) -> bool {
        ![TypeId::VOID, TypeId::NEVER].contains(&ty) && self.referent(ty).is_none()
    }

    fn conclude_for(&mut self, run: Expr, turn: Turn, span: Span) -> Outcome<Expr> {
        let frame = self.frames.top();
        let read = |local| Expr::local(local, frame.function.locals[local].ty, span);
        let mut variables = Vec::from_iter((turn.breaks || turn.returns.is_some()).then_some(turn.left));
        let leave = match (turn.returns, turn.result_type) {
            (None, _) => None,
            (_, None) => frame.turns.last().map(|&label| ExprKind::Continue(label)),
            (Some(at), _) if frame.kind == FrameKind::Script => {
                return self.fail(at, "`return:` can stand only in a function or a closure");
            }
            (Some(at), Some(ty)) if self.referent(ty).is_some() => {
                return self.fail(at, "the body of `for:in:do:` cannot return a `ref`");
            }
            (_, Some(ty)) if self.is_held(ty) => {
                variables.push(turn.result);
                Some(ExprKind::Return(Box::new(read(turn.result))))
            }
            _ => Some(ExprKind::Return(Box::new(Expr::void(span)))),
        };
        variables.extend(leave.is_some().then_some(turn.returned));
        let mut steps: Vec<Expr> =
            variables.into_iter().map(|local| Expr::declare(local, self.zero(read(local).ty, span))).collect();
        steps.push(run);
        let at = turn.returns.unwrap_or(span);
        steps.extend(leave.map(|leave| when(read(turn.returned), Expr::new(leave, TypeId::NEVER, at))));
        Ok(after(steps, Expr::void(span)))
    }

    /// The closure's body. `node` stands for it.
    pub(super) fn analyze_turn(&mut self, node: NodeId, mut turn: Turn, env: Env) -> Outcome<Expr> {
        let (span, frame) = (self.ast[node].span, self.frames.top_mut());
        let (label, outer_turn) = (frame.function.new_label(), frame.function.new_label());
        frame.loops.push(OpenLoop { label, breaks: false });
        frame.turns.extend(turn.result_type.is_none().then_some(outer_turn));
        frame.function.result = turn.result_type.unwrap_or(TypeId::VOID);
        let body = self.analyze_scope(turn.written, env, Some(TypeId::VOID));
        self.frames.top_mut().function.result = TypeId::BOOLEAN;
        let mut body = body?;
        body.walk(&mut |part| match &part.kind {
            ExprKind::Break(target) => turn.breaks |= *target == label,
            ExprKind::Continue(target) if *target == outer_turn => _ = turn.returns.get_or_insert(part.span),
            ExprKind::Return(value) if value.ty != TypeId::NEVER => _ = turn.returns.get_or_insert(part.span),
            _ => {}
        });
        self.c_forms.bodies.insert(node, Body::Turn(turn));

        let name = Binder { symbol: self.intern("for:in:do:"), scopes: Scopes::NONE, span };
        let (returns, is_held) = (turn.returns.is_some(), turn.result_type.is_some_and(|ty| self.is_held(ty)));
        let mut shared = |local, is_used: bool| is_used.then(|| self.use_local(turn.outer, local, false, name));
        let left = shared(turn.left, turn.breaks || returns).transpose()?;
        let returned = shared(turn.returned, returns).transpose()?;
        let result = shared(turn.result, returns && is_held).transpose()?;
        let answer = |goes_on| Expr::boolean(goes_on, span).wrap(ExprKind::Return, TypeId::NEVER);
        let leave = |mut steps: Vec<Expr>, flags: &[&Option<Expr>]| {
            let flags = flags.iter().copied().flatten();
            steps.extend(flags.map(|flag| Expr::assign(flag.clone(), Expr::boolean(true, span), span)));
            after(steps, answer(false))
        };
        body.rewrite(&mut |part| {
            *part = match (&mut part.kind, &result) {
                (ExprKind::Continue(target), _) if *target == label => answer(true),
                (ExprKind::Break(target), _) if *target == label => leave(Vec::new(), &[&left]),
                (ExprKind::Continue(target), _) if *target == outer_turn => leave(Vec::new(), &[&left, &returned]),
                (ExprKind::Return(value), _) if value.ty == TypeId::NEVER => value.take(),
                (ExprKind::Return(value), None) => leave(vec![value.take()], &[&left, &returned]),
                (ExprKind::Return(value), Some(result)) => {
                    leave(vec![Expr::assign(result.clone(), value.take(), span)], &[&left, &returned])
                }
                _ => return,
            }
        });
        // An iterator that does not heed the answer still cannot run a turn too many.
        let steps = left.map(|left| when(left, answer(false))).into_iter().chain([body]).collect();
        Ok(after(steps, Expr::boolean(true, span)))
    }
}
