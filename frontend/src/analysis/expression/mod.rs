//! The way into analysis, and the expressions that are neither sends nor calls.

pub(super) mod coercion;
mod literals;
mod places;
pub(super) mod refs;

use super::names::frame::after;
use super::prelude::*;
use crate::syntax::MAX_DEPTH;

impl Compiler {
    /// Analyses an expression. The result may be a place, and need not have the expected type.
    pub(super) fn analyze(&mut self, node: NodeId, env: Env, expected: Expected) -> Outcome<Expr> {
        let value = self.analyze_link_head(node, env, expected)?;
        self.make_concrete(value, node, env, expected)
    }

    /// Analyses what may get a message or a call next, so that a constant is not yet asked for its concrete value.
    pub(super) fn analyze_link_head(&mut self, node: NodeId, env: Env, expected: Expected) -> Outcome<Expr> {
        if self.errors.is_hopeless() {
            return Err(Stop::Reported);
        }
        // Macros, lazy bodies and compile-time calls nest on top of what the parser allows.
        if self.frames.depth > 4 * MAX_DEPTH {
            return self.give_up(self.ast[node].span, "this code, with its macros expanded, is nested too deeply");
        }
        self.frames.depth += 1;
        let result = self.analyze_kind(node, env, expected);
        self.frames.depth -= 1;
        self.note_expression(node, env, result.as_ref().ok().map(|value| value.ty))?;
        let value = result?;
        self.record(|record| record.note(node, &value));
        self.step(value)
    }

    /// Keeps an eager frame's promise for an expression that was just built.
    pub(super) fn step(&mut self, value: Expr) -> Outcome<Expr> {
        if self.is_eager() && !self.is_place(&value) { self.force_if_eager(value) } else { Ok(value) }
    }

    pub(super) fn analyze_as(&mut self, node: NodeId, env: Env, ty: TypeId) -> Outcome<Expr> {
        let value = self.analyze(node, env, Some(ty))?;
        self.coerce(value, ty)
    }

    /// Analyses an expression for its value, whatever its type.
    pub(super) fn analyze_value(&mut self, node: NodeId, env: Env) -> Outcome<Expr> {
        let value = self.analyze(node, env, None)?;
        self.force_if_eager(value)
    }

    fn analyze_kind(&mut self, node: NodeId, env: Env, expected: Expected) -> Outcome<Expr> {
        let span = self.ast[node].span;
        match self.ast[node].kind {
            NodeKind::Literal(literal) => self.analyze_literal(literal, expected, span),
            NodeKind::Identifier(_) => self.analyze_identifier(node, env, expected),
            NodeKind::Send { .. } | NodeKind::Apply { .. } | NodeKind::Cascade { .. } => {
                self.analyze_chain(node, env, expected)
            }
            NodeKind::Operators { .. } => {
                let sends = self.nest_operators(node)?;
                self.showing_if_expanded(node, sends, |this| this.analyze_link_head(sends, env, expected))
            }
            NodeKind::Sequence { statements, .. } => {
                let sequence = self.analyze_sequence(statements, env, expected)?;
                Ok(if sequence.span == Span::NONE { Expr { span, ..sequence } } else { sequence })
            }
            NodeKind::Scope(body) => self.analyze_scope(body, env, expected),
            NodeKind::Lambda { .. } => self.analyze_lambda(node, env, expected),
            NodeKind::Array(elements) => {
                let elements = self.analyze_all(&self.nodes(elements), env, TypeId::ANY)?;
                self.new_filled("Array", elements, span)
            }
            NodeKind::ByteArray(elements) => {
                let bytes = self.nodes(elements).into_iter().map(|byte| self.analyze_byte(byte, env));
                let bytes = bytes.collect::<Outcome<_>>()?;
                self.new_filled("ByteArray", bytes, span)
            }
            NodeKind::Dictionary(entries) => self.analyze_dictionary(entries, env, span),
            NodeKind::Association { key, value } => {
                let class = self.standard_type("Association")?;
                let (class, value) =
                    (self.type_value(class, span), value.unwrap_or_else(|| self.embed(self.nil(span))));
                self.send_nodes(class, "key:value:", &[key, value], env)
            }
            NodeKind::Quote(quoted) => {
                let mirror = self.mirror(quoted)?;
                Ok(Expr::constant(mirror, self.standard_type("ASTNode")?, span))
            }
            NodeKind::QuasiQuote(template) => self.analyze_template(template, env),
            NodeKind::Embedded(embedded) => self.analyze_embedded(node, embedded, env, expected),
            NodeKind::Unquote(_) | NodeKind::Splice(_) => self.fail(span, "this can stand only inside a template (``)"),
            NodeKind::CascadeMessage { .. } | NodeKind::Pragma { .. } | NodeKind::Parameter { .. } => {
                self.fail(span, "this node is part of another, and is no expression by itself")
            }
        }
    }

    pub(super) fn nodes(&self, list: List) -> Vec<NodeId> {
        self.ast.list(list).to_vec()
    }

    pub(super) fn analyze_all(&mut self, nodes: &[NodeId], env: Env, ty: TypeId) -> Outcome<Vec<Expr>> {
        nodes.iter().map(|&node| self.analyze_as(node, env, ty)).collect()
    }

    fn analyze_identifier(&mut self, node: NodeId, env: Env, expected: Expected) -> Outcome<Expr> {
        let name = self.binder(node)?;
        match self.resolve_name(env, name)? {
            Binding::Syntax(code) => {
                let what = format!("the expansion of `{}`", self.name(name.symbol));
                let value = self.within(name.span, what, |this| this.analyze(code, env, expected))?;
                Ok(if self.program.sources.is_library(value.span) { Expr { span: name.span, ..value } } else { value })
            }
            Binding::Form(form) => self.form_as_value(form, node, env, expected),
            Binding::Value(value) if self.is_metabuilder(&value) => {
                self.run_metabuilder(&value, node, false, env, expected)
            }
            Binding::Value(value) if let Some(it) = self.as_syntax_binding(&value) => {
                self.expand_binding(it, node, env, expected)
            }
            binding => self.value_of(binding, name, env),
        }
    }

    pub(super) fn value_of(&mut self, binding: Binding, name: Binder, env: Env) -> Outcome<Expr> {
        let span = name.span;
        self.record_name(name, &binding, env);
        match binding {
            Binding::Value(value) => Ok(Expr { span, ..value }),
            Binding::Type(ty) => Ok(self.type_value(ty, span)),
            Binding::Local { frame, local, alias } => self.use_local(frame, local, alias, name),
            Binding::Member(member) => {
                let receiver = self.receiver_with(&member, env, span)?;
                self.read_member(receiver, &member, span)
            }
            Binding::Super(_) => self.self_value(env, span),
            Binding::Dormant(_) => self.wake(binding).and_then(|binding| self.value_of(binding, name, env)),
            Binding::Broken => Err(Stop::Reported),
            Binding::Form(_) | Binding::Syntax(_) => {
                self.fail(span, format!("`{}` is a macro, and has no value", self.name(name.symbol)))
            }
        }
    }

    pub(super) fn self_value(&mut self, env: Env, span: Span) -> Outcome<Expr> {
        let name = Binder { symbol: self.intern("self"), scopes: Scopes::NONE, span };
        let binding = self.resolve_name(env, name)?;
        self.value_of(binding, name, env)
    }

    /// `a + b * c` as `(a + b) * c`.
    pub(super) fn nest_operators(&mut self, node: NodeId) -> Outcome<NodeId> {
        let NodeKind::Operators { operands, operators } = self.ast[node].kind else { return Ok(node) };
        if operands.len() != operators.len() + 1 {
            return self.fail(self.ast[node].span, "a chain of operators needs one more operand than operators");
        }
        let (operands, operators) = (self.nodes(operands), self.nodes(operators));
        let sends = std::iter::zip(operators, &operands[1..]).fold(operands[0], |receiver, (selector, &operand)| {
            let arguments = self.ast.add_list(&[operand]);
            let span = self.ast[node].span.through(self.ast[operand].span);
            self.ast.add(NodeKind::Send { receiver, selector, arguments }, span)
        });
        self.record(|record| _ = record.nestings.insert(node, sends));
        Ok(sends)
    }

    pub(super) fn analyze_scope(&mut self, body: NodeId, env: Env, expected: Expected) -> Outcome<Expr> {
        let (inner, first_local) = (self.environments.inside(env), self.frames.top().function.locals.next_id());
        let value = match expected {
            Some(ty) => self.analyze_as(body, inner, ty)?,
            None => self.analyze(body, inner, None)?,
        };
        self.refuse_escaping_ref(&value, first_local)?;
        Ok(self.close_scope(value))
    }

    fn analyze_sequence(&mut self, statements: List, env: Env, expected: Expected) -> Outcome<Expr> {
        let statements = self.nodes(statements);
        if self.is_eager() {
            return self.run_statements(&statements, env, expected);
        }
        let (mut parts, mut failed) = (Vec::with_capacity(statements.len()), false);
        let outer_constants = self.frames.top().function.constants.len();
        for (index, &statement) in statements.iter().enumerate() {
            let analyzed = match expected {
                _ if index + 1 < statements.len() => self.analyze(statement, env, Some(TypeId::VOID)),
                Some(ty) => self.analyze_as(statement, env, ty),
                None => self.analyze(statement, env, None),
            };
            match analyzed {
                Ok(part) if index + 1 < statements.len() && part.as_constant().is_some() => {}
                Ok(Expr { kind: ExprKind::Block(inner), .. }) if self.declares_in_place(&inner) => {
                    parts.extend(inner);
                }
                Ok(part) => parts.push(part),
                Err(Stop::Reported) => failed = true,
                Err(stop) => return Err(stop),
            }
        }
        // The scopes of the constants that these statements named end here.
        let end = statements.last().map_or(0, |&last| self.ast[last].span.end);
        for (_, value) in self.frames.top_mut().function.constants.iter_mut().skip(outer_constants) {
            value.span.end = value.span.end.min(end).max(value.span.start);
        }
        let span = parts.first().zip(parts.last()).map_or(Span::NONE, |(first, last)| first.span.through(last.span));
        match parts[..] {
            _ if failed => Err(Stop::Reported),
            [] => Ok(Expr::void(span)),
            [Expr { kind: ExprKind::Constant(_), .. }] => Ok(parts.remove(0)),
            _ if expected == Some(TypeId::VOID) && parts[parts.len() - 1].ty != TypeId::NEVER => {
                Ok(Expr::new(ExprKind::Block(parts), TypeId::VOID, span))
            }
            _ => Ok(Expr::block(parts, span)),
        }
    }

    /// Whether a statement's block declares a variable that outlasts it, so that its parts belong to the sequence.
    fn declares_in_place(&self, parts: &[Expr]) -> bool {
        let is_loose =
            |part: &Expr| matches!(part.kind, ExprKind::Let { local, .. } if self.frames.top().loose.contains(&local));
        parts.iter().any(is_loose)
    }

    /// A new instance of a library class with these elements.
    pub(super) fn new_filled(&mut self, class: &str, elements: Vec<Expr>, span: Span) -> Outcome<Expr> {
        const WORTH_A_PROTOTYPE: usize = 8;
        let class = self.standard_type(class)?;
        self.classes.info_mut(class).sealed = true;
        if elements.len() >= WORTH_A_PROTOTYPE && elements.iter().all(|element| element.as_constant().is_some()) {
            let prototype = self.instantiate(class, elements.len());
            for (index, element) in elements.iter().filter_map(Expr::as_constant).enumerate() {
                self.machine.set_element(&self.program, prototype, index, element);
            }
            let prototype = Expr::constant(Constant::Object(prototype), class, span);
            return Ok(Expr::primitive(Primitive::Clone, vec![prototype], class, span));
        }
        let length = Some(Box::new(self.size(elements.len(), span)));
        let mut steps = Vec::new();
        let object =
            self.store(Expr::new(ExprKind::New { fields: Vec::new(), length }, class, span), false, &mut steps);
        let element_type = self.program.types.element(class).expect("the class has elements");
        for (index, element) in elements.into_iter().enumerate() {
            let (base, index) = (Box::new(object.clone()), Box::new(self.size(index, span)));
            let place = Expr::new(ExprKind::Element { base, index, checked: false }, element_type, span);
            steps.push(Expr::assign(place, element, span));
        }
        Ok(after(steps, object))
    }

    fn analyze_byte(&mut self, node: NodeId, env: Env) -> Outcome<Expr> {
        let value = self.analyze_value(node, env)?;
        let byte = self.send_nodes(value, "asUInt8", &[], env)?;
        self.coerce(byte, TypeId::UINT8)
    }

    fn analyze_dictionary(&mut self, entries: List, env: Env, span: Span) -> Outcome<Expr> {
        let class = self.standard_type("Dictionary")?;
        let class = self.type_value(class, span);
        let dictionary = self.send_nodes(class, "new", &[], env)?;
        let mut steps = Vec::new();
        let dictionary = self.hold(dictionary, &mut steps);
        for entry in self.nodes(entries) {
            let NodeKind::Association { key, value } = self.ast[entry].kind else {
                return self.fail(self.ast[entry].span, "expected a key and a value");
            };
            let value = value.unwrap_or_else(|| self.embed(self.nil(span)));
            steps.push(self.send_nodes(dictionary.clone(), "at:put:", &[key, value], env)?);
        }
        Ok(after(steps, dictionary))
    }
}
