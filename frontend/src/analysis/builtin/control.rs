//! Conditionals, `switch:` and `return:`.

use super::Answer;
use crate::analysis::expression::coercion::failure;
use crate::analysis::methods::arity;
use crate::analysis::names::frame::{FrameKind, after};
use crate::analysis::prelude::*;
use crate::analysis::script::constants::word;
use smelt_tast::{Case, Id};

impl Compiler {
    pub(super) fn analyze_if(&mut self, call: &Send) -> Outcome<Expr> {
        let condition = self.analyze_as(call.arguments[0], call.env, TypeId::BOOLEAN)?;
        self.branch(condition, [Some(call.arguments[1]), call.arguments.get(2).copied()], call)
    }

    pub(super) fn send_to_boolean(&mut self, receiver: Expr, send: &mut Send) -> Answer {
        let primitive = match &*send.name {
            "not" => return Ok(Ok(self.negate(receiver))),
            "&" => Primitive::And,
            "|" => Primitive::Or,
            "^" | "xor:" => Primitive::Xor,
            "=" | "~=" => return self.compare_like_with_like(receiver, send),
            _ => return self.send_conditional(receiver, send),
        };
        self.binary(primitive, receiver, TypeId::BOOLEAN, send).map(Ok)
    }

    pub(super) fn send_conditional(&mut self, receiver: Expr, send: &Send) -> Answer {
        let (first, second) = (send.arguments.first().copied(), send.arguments.get(1).copied());
        let constant = |this: &mut Self, truth| Some(this.embed(Expr::boolean(truth, send.span)));
        let (arms, expected) = match &*send.name {
            "ifTrue:" | "ifTrue:ifFalse:" => ([first, second], send.expected),
            "ifFalse:" | "ifFalse:ifTrue:" => ([second, first], send.expected),
            "&&" => ([first, constant(self, false)], Some(TypeId::BOOLEAN)),
            "||" => ([constant(self, true), first], Some(TypeId::BOOLEAN)),
            _ => return Ok(Err(receiver)),
        };
        let condition = self.coerce(receiver, TypeId::BOOLEAN)?;
        self.branch(condition, arms, &Send { expected, ..send.clone() }).map(Ok)
    }

    /// Whether the arm that a constant condition does not take goes unchecked.
    fn drops_dead_code(&self, env: Env) -> bool {
        self.is_eager() || self.environments.table[env].generic
    }

    fn branch(&mut self, condition: Expr, arms: [Option<NodeId>; 2], send: &Send) -> Outcome<Expr> {
        let (env, span) = (send.env, send.span);
        let truth = self.constant_truth(&condition);
        let live = truth.map(|truth| arms[usize::from(!truth)]);
        match (arms, live) {
            ([Some(then), Some(otherwise)], _) if live.is_none() || !self.drops_dead_code(env) => {
                let (mut arms, ty) = self.analyze_arms(&[(then, env), (otherwise, env)], send.expected)?;
                let (otherwise, then) = (arms.remove(1), arms.remove(0));
                Ok(match truth {
                    Some(truth) => {
                        if truth {
                            then
                        } else {
                            otherwise
                        }
                    }
                    None => Expr::choose(condition, then, otherwise, ty, span),
                })
            }
            (_, Some(Some(arm))) => self.analyze_scope(arm, env, send.expected),
            (_, Some(None)) if self.drops_dead_code(env) => Ok(Expr::void(span)),
            ([then, otherwise], _) => {
                let arm = then.or(otherwise).expect("a conditional has an arm");
                self.warn_of_idle_closure(arm);
                let arm = self.analyze_scope(arm, env, Some(TypeId::VOID))?;
                let condition = if then.is_some() { condition } else { self.negate(condition) };
                Ok(if truth.is_some() {
                    Expr::void(span)
                } else {
                    Expr::choose(condition, arm, Expr::void(span), TypeId::VOID, span)
                })
            }
        }
    }

    pub(super) fn warn_of_idle_closure(&mut self, arm: NodeId) {
        if matches!(self.ast[arm].kind, NodeKind::Lambda { .. }) {
            let warning = Diagnostic::warning(self.ast[arm].span, "this closure is made and dropped, but never run");
            self.report(warning.help("to run it in place, drop the bar"));
        }
    }

    /// Analyses alternatives, and brings them to one type.
    fn analyze_arms(&mut self, arms: &[(NodeId, Env)], expected: Expected) -> Outcome<(Vec<Expr>, TypeId)> {
        let mut values: Vec<Option<Expr>> = vec![None; arms.len()];
        let (mut ty, mut open, mut failed) = (TypeId::NEVER, None, false);
        for (value, &(arm, env)) in std::iter::zip(&mut values, arms) {
            match self.openness(arm).filter(|_| expected.is_none()) {
                Some(literals) => open = open.max(Some(literals)),
                None => match self.analyze_scope(arm, env, expected) {
                    Ok(analyzed) => ty = self.common_type(ty, value.insert(analyzed).ty),
                    Err(Stop::Reported) => failed = true,
                    Err(stop) => return Err(stop),
                },
            }
        }
        if failed {
            return Err(Stop::Reported);
        }
        let for_literals = Some(ty).filter(|&ty| self.is_numeric(ty)).or(open.map(|open| open.default_type()));
        for (value, &(arm, env)) in std::iter::zip(&mut values, arms).filter(|(value, _)| value.is_none()) {
            let analyzed = self.analyze_scope(arm, env, for_literals)?;
            ty = self.common_type(ty, value.insert(analyzed).ty);
        }
        let values = values.into_iter().flatten().map(|value| self.coerce(value, ty));
        Ok((values.collect::<Outcome<_>>()?, ty))
    }

    /// Whether a value is nil, or a null pointer.
    pub(in crate::analysis) fn test_nil(&mut self, value: Expr, span: Span) -> Expr {
        let types = &self.program.types;
        let is_pointer =
            types.pointee(value.ty).is_some() || matches!(types[value.ty].kind, TypeKind::FunctionPointer(_));
        match value.as_constant() {
            Some(constant) => {
                Expr::boolean(*constant == Constant::Zero && (is_pointer || types.is_managed(value.ty)), span)
            }
            None if is_pointer => {
                Expr::primitive(Primitive::Equal, vec![value.clone(), self.zero(value.ty, span)], TypeId::BOOLEAN, span)
            }
            None if types.is_managed(value.ty) => {
                Expr::primitive(Primitive::Identical, vec![value, self.nil(span)], TypeId::BOOLEAN, span)
            }
            None => after(vec![value], Expr::boolean(false, span)),
        }
    }

    /// `ifNil:` and its kin. With one arm, the other answers the receiver.
    pub(super) fn branch_on_nil(&mut self, receiver: Expr, send: &Send) -> Outcome<Expr> {
        let (first, second) = (Some(send.arguments[0]), send.arguments.get(1).copied());
        let (if_nil, mut if_not_nil) = if send.name.starts_with("ifNil:") { (first, second) } else { (second, first) };
        let (mut steps, mut inner) = (Vec::new(), send.env);
        let receiver = self.force_if_eager(receiver)?;
        let header = if_not_nil.map(|arm| self.lambda_header(arm)).transpose()?.flatten();
        let receiver = match header.filter(|header| header.parameters.len() == 1) {
            Some(header) => {
                (inner, if_not_nil) = (self.environments.inside(send.env), header.body);
                self.bind_inlined_parameter(header.parameters[0], receiver, inner, &mut steps)?
            }
            None => self.hold(receiver, &mut steps),
        };
        let is_nil = self.test_nil(receiver.clone(), send.span);
        let is_statement = send.expected == Some(TypeId::VOID);
        let if_nil = if_nil
            .unwrap_or_else(|| self.embed(if is_statement { Expr::void(send.span) } else { self.nil(send.span) }));
        let if_not_nil = if_not_nil.unwrap_or_else(|| self.embed(receiver.clone()));
        let arms = [(if_nil, send.env), (if_not_nil, inner)];
        if let Some(truth) = self.constant_truth(&is_nil).filter(|_| self.drops_dead_code(send.env)) {
            let (arm, env) = arms[usize::from(!truth)];
            return Ok(after(steps, self.analyze_scope(arm, env, send.expected)?));
        }
        let (mut arms, ty) = self.analyze_arms(&arms, send.expected)?;
        let (otherwise, then) = (arms.remove(1), arms.remove(0));
        Ok(after(steps, Expr::choose(is_nil, then, otherwise, ty, send.span)))
    }

    /// Binds the parameter of a closure that is expanded in place, and answers the value as it came.
    pub(super) fn bind_inlined_parameter(
        &mut self,
        parameter: crate::analysis::functions::Parameter,
        value: Expr,
        env: Env,
        steps: &mut Vec<Expr>,
    ) -> Outcome<Expr> {
        let declared = parameter.ty.map(|ty| self.analyze_variable_type(ty, env)).transpose()?;
        let (ty, qualifiers) = declared.unwrap_or((value.ty, Qualifiers::default()));
        let original = if ty == value.ty { None } else { Some(self.hold(value.clone(), steps)) };
        let value = self.coerce(original.clone().unwrap_or(value), ty)?;
        if value.as_constant().is_some() {
            let binding = self.constant_type(&value).map_or_else(|| Binding::Value(value.clone()), Binding::Type);
            self.bind(env, parameter.name, binding)?;
            return Ok(original.unwrap_or(value));
        }
        let (local, span) = (self.new_local(self.name(parameter.name.symbol), ty, false), value.span);
        self.frames.top_mut().function.locals[local].qualifiers = qualifiers;
        steps.push(Expr::declare(local, value));
        self.bind(env, parameter.name, self.local_binding(local))?;
        Ok(original.unwrap_or(Expr::local(local, ty, span)))
    }

    pub(super) fn analyze_switch(&mut self, call: &Send) -> Outcome<Expr> {
        let (env, span) = (call.env, call.span);
        let value = self.analyze_value(call.arguments[0], env)?;
        let NodeKind::Dictionary(entries) = self.ast[call.arguments[1]].kind else {
            return self.fail(self.ast[call.arguments[1]].span, "expected the cases, as in `#{1 : a. _: b}`");
        };
        let (mut keys, mut arms, mut default) = (Vec::new(), Vec::new(), None);
        for entry in self.nodes(entries) {
            let NodeKind::Association { key, value: arm } = self.ast[entry].kind else {
                return self.fail(self.ast[entry].span, "expected a key and its case");
            };
            let arm = arm.unwrap_or_else(|| self.embed(Expr::void(span)));
            match self.ast[key].kind {
                NodeKind::Identifier(name) | NodeKind::Literal(Literal::Symbol(name)) if &*self.name(name) == "_" => {
                    if default.replace(arm).is_some() {
                        return self.fail(self.ast[key].span, "this is a second default case");
                    }
                }
                _ => {
                    keys.push(key);
                    arms.push(arm);
                }
            }
        }
        if self.is_eager() {
            for (key, arm) in std::iter::zip(keys, arms) {
                let key = self.analyze_key(key, value.ty, env)?;
                let matches = self.matches_key(value.clone(), key, env)?;
                if self.constant_truth(&matches) == Some(true) {
                    return self.analyze_scope(arm, env, call.expected);
                }
            }
            return default.map_or(Ok(self.nil(span)), |arm| self.analyze_scope(arm, env, call.expected));
        }
        let keys = keys.into_iter().map(|key| self.analyze_key(key, value.ty, env)).collect::<Outcome<Vec<_>>>()?;
        let is_scalar = matches!(self.program.types.scalar(value.ty), Some(Scalar::Integer { .. }));
        let words: Option<Vec<i64>> =
            keys.iter().map(|key| key.as_constant().filter(|_| is_scalar).and_then(word)).collect();
        let default = default.unwrap_or_else(|| {
            let members = self.enum_members(value.ty);
            let covered = words
                .as_ref()
                .is_some_and(|words| !members.is_empty() && members.iter().all(|(_, it)| words.contains(it)));
            let holds_nil = call.expected.is_none_or(|ty| self.common_type(ty, TypeId::NIL) == ty);
            self.embed(match call.expected {
                Some(TypeId::VOID) => Expr::void(span),
                _ if holds_nil && !covered => self.nil(span),
                _ => failure(Check::Other, "no case matches", span),
            })
        });
        let arms: Vec<_> = arms.into_iter().chain([default]).map(|arm| (arm, env)).collect();
        let (mut arms, ty) = self.analyze_arms(&arms, call.expected)?;
        let mut result = arms.pop().expect("there is a default");
        if let Some(words) = words {
            // As in a chain of tests, the first of two equal keys wins.
            let mut seen = FxHashSet::default();
            for (_, key) in std::iter::zip(&words, &keys).filter(|(word, _)| !seen.insert(**word)) {
                self.report(Diagnostic::warning(key.span, "an earlier case has this key, so this one never runs"));
            }
            let mut seen = FxHashSet::default();
            let cases = std::iter::zip(words, arms)
                .filter(|(key, _)| seen.insert(*key))
                .map(|(key, body)| Case { keys: vec![key], body });
            return Ok(Expr::new(
                ExprKind::Switch { value: Box::new(value), cases: cases.collect(), otherwise: Box::new(result) },
                ty,
                span,
            ));
        }
        if keys.len() > crate::syntax::MAX_DEPTH {
            return self.fail(
                span,
                format!(
                    "a switch has at most {} cases, unless its keys are fixed-width constants",
                    crate::syntax::MAX_DEPTH
                ),
            );
        }
        let mut steps = Vec::new();
        let value = self.hold(value, &mut steps);
        for (key, arm) in std::iter::zip(keys, arms).rev() {
            result = Expr::choose(self.matches_key(value.clone(), key, env)?, arm, result, ty, span);
        }
        Ok(after(steps, result))
    }

    fn analyze_key(&mut self, key: NodeId, ty: TypeId, env: Env) -> Outcome<Expr> {
        // Among an enum's cases, `Add:` is its member.
        let member = self.ast.symbol(key).map(|member| self.name(member));
        if let Some(member) = member.filter(|member| !self.enum_members(ty).is_empty() && arity(member) == 0) {
            let class = self.type_value(ty, self.ast[key].span);
            let member = self.send_nodes(class, &member, &[], env)?;
            return self.coerce(member, ty);
        }
        self.analyze_as(key, env, if self.program.types.is_managed(ty) { TypeId::ANY } else { ty })
    }

    fn matches_key(&mut self, value: Expr, key: Expr, env: Env) -> Outcome<Expr> {
        let key = self.embed(self.sharpen(key));
        let matches = self.send_nodes(value, "=", &[key], env)?;
        self.coerce(matches, TypeId::BOOLEAN)
    }

    pub(super) fn analyze_return(&mut self, call: &Send) -> Outcome<Expr> {
        let frame = self.frames.top();
        if let Some(&turn) = frame.turns.last() {
            let value = self.analyze(call.arguments[0], call.env, None)?;
            if value.ty != TypeId::VOID && value.ty != TypeId::NIL {
                let warning =
                    Diagnostic::warning(call.span, "this ends only one turn of the loop, whose body is a closure");
                self.report(warning.help("to leave the function, use `while:do:` or `withExit:`"));
            }
            let steps = Some(value).filter(|value| value.as_constant().is_none()).into_iter().collect();
            return Ok(after(steps, Expr::new(ExprKind::Continue(turn), TypeId::NEVER, call.span)));
        }
        if frame.kind == FrameKind::Script {
            return self.fail(call.span, "`return:` can stand only in a function or a closure");
        }
        let value = self.analyze_as(call.arguments[0], call.env, frame.function.result)?;
        self.refuse_escaping_ref(&value, LocalId::new(0))?;
        Ok(Expr::new(ExprKind::Return(Box::new(value)), TypeId::NEVER, call.span))
    }

    pub(super) fn analyze_unreachable(&mut self, call: &Send) -> Outcome<Expr> {
        Ok(failure(Check::Other, "unreachable code was reached", call.span))
    }

    pub(super) fn analyze_try(&mut self, call: &Send) -> Outcome<Expr> {
        let arms = [(call.arguments[0], call.env), (call.arguments[1], call.env)];
        let (mut arms, ty) = self.deferring(|this| this.analyze_arms(&arms, call.expected))?;
        let (landing, body) = (Box::new(arms.remove(1)), Box::new(arms.remove(0)));
        Ok(Expr::new(ExprKind::Try { body, landing }, ty, call.span))
    }

    /// `a plus: b ifOverflow: e`.
    pub(super) fn checked_arithmetic(
        &mut self,
        test: Primitive,
        operation: Primitive,
        receiver: Expr,
        send: &Send,
    ) -> Outcome<Expr> {
        let (ty, span, mut steps) = (receiver.ty, send.span, Vec::new());
        let receiver = self.force_if_eager(receiver)?;
        let left = self.hold(receiver, &mut steps);
        let right = self.analyze_argument(send, 0, ty)?;
        let operands = vec![left, self.hold(right, &mut steps)];
        let overflows = self.primitive(test, operands.clone(), TypeId::BOOLEAN, span);
        let result = self.embed(self.primitive(operation, operands, ty, span));
        self.warn_of_idle_closure(send.arguments[1]);
        Ok(after(steps, self.branch(overflows, [Some(send.arguments[1]), Some(result)], send)?))
    }
}
