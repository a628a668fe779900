//! Message sends and cascades.
//!
//! The receiver's static type picks, in this order: the user's macro or method, a built-in operation, the library's
//! macro or method, a fallback macro, and for `AnyValue` a dynamic send.

use super::Slot;
use crate::analysis::builtin::Form;
use crate::analysis::count_of;
use crate::analysis::expression::coercion::is_dynamic;
use crate::analysis::meta::Hook;
use crate::analysis::names::frame::after;
use crate::analysis::prelude::*;

/// A message on its way to a receiver, or a call of a built-in form.
#[derive(Clone)]
pub(in crate::analysis) struct Send {
    pub selector: Symbol,
    pub name: Name,
    pub arguments: Vec<NodeId>,
    pub env: Env,
    pub expected: Expected,
    pub span: Span,
    pub selector_span: Span,
    /// The whole send and its receiver, if they were written.
    pub node: Option<NodeId>,
    pub receiver_node: Option<NodeId>,
    /// For `super`, where lookup starts.
    pub above: Option<TypeId>,
}

impl Compiler {
    pub(in crate::analysis) fn new_send(&self, selector: Symbol, arguments: Vec<NodeId>, env: Env, span: Span) -> Send {
        let (name, selector_span) = (self.name(selector), span);
        Send {
            selector,
            name,
            arguments,
            env,
            expected: None,
            span,
            selector_span,
            node: None,
            receiver_node: None,
            above: None,
        }
    }

    pub(in crate::analysis) fn send_nodes(
        &mut self,
        receiver: Expr,
        selector: &str,
        arguments: &[NodeId],
        env: Env,
    ) -> Outcome<Expr> {
        let selector = self.intern(selector);
        let send = self.new_send(selector, arguments.to_vec(), env, receiver.span);
        self.send(receiver, send)
    }

    /// A send that the compiler makes, as the library would.
    pub(in crate::analysis) fn send_values(
        &mut self,
        receiver: Expr,
        selector: &str,
        arguments: Vec<Expr>,
    ) -> Outcome<Expr> {
        let arguments: Vec<NodeId> = arguments.into_iter().map(|argument| self.embed(argument)).collect();
        self.send_nodes(receiver, selector, &arguments, self.environments.compilers_own())
    }

    /// What the first message of a chain of sends and calls goes to.
    pub(in crate::analysis) fn inner_link(&self, node: NodeId) -> Option<NodeId> {
        match self.ast[node].kind {
            NodeKind::Send { receiver, .. } => Some(receiver),
            NodeKind::Cascade { receiver, .. } => receiver,
            NodeKind::Apply { callee, keyword: false, .. } => Some(callee),
            NodeKind::Operators { operands, .. } => self.ast.list(operands).first().copied(),
            _ => None,
        }
    }

    /// The binding of the name that a chain starts with.
    pub(in crate::analysis) fn head_binding(&mut self, node: NodeId, env: Env) -> Outcome<Option<Binding>> {
        let head = std::iter::successors(Some(node), |&link| self.inner_link(link)).last().unwrap_or(node);
        match self.ast[head].kind {
            NodeKind::Identifier(symbol) => self.lookup(env, symbol, self.ast[head].scopes),
            _ => Ok(None),
        }
    }

    pub(in crate::analysis) fn analyze_chain(&mut self, node: NodeId, env: Env, expected: Expected) -> Outcome<Expr> {
        // A whole chain is a declaration or none of it is, so its inner links need not look again.
        if self.frames.plain_link.take() != Some(node) {
            match self.head_binding(node, env)? {
                Some(Binding::Form(Form::Declaration)) if let Some(it) = self.public_metabuilder(node, env)? => {
                    return self.run_metabuilder(&it, node, true, env, expected);
                }
                Some(Binding::Form(Form::Declaration)) if self.goes_past_declaration(node)? => {
                    return self.analyze_link(node, env, expected);
                }
                Some(Binding::Form(Form::Declaration)) => return self.analyze_declaration(node, env, expected),
                Some(Binding::Form(Form::TemplateResult)) => return self.analyze_template_result(node, env),
                Some(Binding::Value(head)) if self.is_metabuilder(&head) => {
                    return self.run_metabuilder(&head, node, false, env, expected);
                }
                _ => {}
            }
        }
        self.frames.plain_link = self.inner_link(node);
        self.analyze_link(node, env, expected)
    }

    fn analyze_link(&mut self, node: NodeId, env: Env, expected: Expected) -> Outcome<Expr> {
        let result = match self.ast[node].kind {
            NodeKind::Send { receiver, selector, arguments } => {
                let send = self.written_send(node, selector, arguments, env, expected)?;
                self.analyze_send(receiver, send)
            }
            NodeKind::Cascade { receiver, messages } => self.analyze_cascade(node, receiver, messages, env, expected),
            _ => self.analyze_application(node, env, expected),
        }?;
        // The literals in an untyped closure could not adapt, so what may have come from one does so when it runs.
        let has_closure =
            || self.ast.children(node).iter().any(|&child| matches!(self.ast[child].kind, NodeKind::Lambda { .. }));
        match expected.filter(|&ty| is_dynamic(result.ty) && self.is_numeric(ty) && has_closure()) {
            Some(ty) => self.coerce_argument(result, ty),
            None => Ok(result),
        }
    }

    fn analyze_template_result(&mut self, node: NodeId, env: Env) -> Outcome<Expr> {
        match &self.chain_steps(node)?.1[..] {
            [step] if let ("value:", &[value]) = (&*step.name, &step.arguments[..]) => {
                let value = self.evaluate(value, env, None)?;
                self.publish_template_result(self.sharpen(value.clone()));
                Ok(value)
            }
            _ => self.fail(self.ast[node].span, "`__templateResult__` understands only `value:`"),
        }
    }

    fn written_send(
        &mut self,
        node: NodeId,
        selector: NodeId,
        arguments: List,
        env: Env,
        expected: Expected,
    ) -> Outcome<Send> {
        let selector = self.binder(selector)?;
        let send = self.new_send(selector.symbol, self.nodes(arguments), env, self.ast[node].span);
        // A macro can build any send.
        if super::arity(&send.name) != send.arguments.len() {
            return self.fail(
                send.span,
                format!("`{}` cannot be sent with {}", send.name, count_of(send.arguments.len(), "argument")),
            );
        }
        Ok(Send { expected, selector_span: selector.span, node: Some(node), ..send })
    }

    fn analyze_send(&mut self, receiver: NodeId, mut send: Send) -> Outcome<Expr> {
        send.receiver_node = Some(receiver);
        if let Some(result) = self.send_to_syntax(receiver, &send)? {
            return Ok(result);
        }
        send.above = self.lookup_start(receiver, send.env)?;
        let expected = match (self.ast[receiver].kind, send.expected) {
            // These answer what their receiver does.
            (NodeKind::Lambda { parameters, .. }, Some(result))
                if parameters.is_empty()
                    && self.is_numeric(result)
                    && ["on:do:", "ensure:", "ifCurtailed:"].contains(&&*send.name) =>
            {
                Some(self.program.types.intern(TypeKind::Function(Signature {
                    parameters: Vec::new(),
                    result,
                    variadic: false,
                })))
            }
            _ => self.type_for_open_receiver(receiver, &mut send)?,
        };
        let value = self.analyze_link_head(receiver, send.env, expected)?;
        self.send(value, send)
    }

    fn lookup_start(&mut self, receiver: NodeId, env: Env) -> Outcome<Option<TypeId>> {
        match self.ast[receiver].kind {
            NodeKind::Identifier(symbol) if &**self.ast.symbols.name(symbol) == "super" => {
                Ok(if let Some(Binding::Super(above)) = self.lookup(env, symbol, Scopes::NONE)? {
                    Some(above)
                } else {
                    None
                })
            }
            _ => self.explicit_lookup_start(receiver, env),
        }
    }

    pub(in crate::analysis) fn send(&mut self, receiver: Expr, mut send: Send) -> Outcome<Expr> {
        if receiver.ty == TypeId::NEVER {
            return Ok(receiver);
        }
        let receiver = if is_dynamic(receiver.ty) { self.sharpen_folded(receiver) } else { self.sharpen(receiver) };
        if &*send.name == "lift:" && self.constant_type(&receiver).is_some_and(|ty| self.is_code_root(ty)) {
            return self.lift_explicitly(&send);
        }
        self.note_send(&receiver, &send);
        let from_library = self.is_library(send.env);
        let assigns = &*send.name == ":=" && self.immutability(&receiver).is_none();
        let receiver = match if assigns { Err(receiver) } else { self.hook_send(receiver, &send)? } {
            Ok(result) => return Ok(result),
            Err(receiver) => receiver,
        };
        self.patches.sent.extend((!from_library).then_some(send.selector));
        if !from_library && !self.is_eager() && &*send.name == super::patches::ADD_METHOD {
            self.patches.note(self.ast.symbol(send.arguments[0]));
        }
        let start = send.above.unwrap_or(receiver.ty);
        let users_first = !from_library && !assigns && self.methods.user_selectors.contains(&send.selector);
        let receiver = if users_first && self.nearest_is_users(start, send.selector)? {
            receiver
        } else {
            match self.send_built_in(receiver, &mut send)? {
                Ok(result) => return self.step(result),
                Err(receiver) => receiver,
            }
        };
        let start = send.above.unwrap_or(receiver.ty);
        let is_internal =
            !from_library && send.name.starts_with("__") && !self.methods.user_selectors.contains(&send.selector);
        if is_internal {
            return Err(self.report_not_understood(&receiver, start, &send));
        }
        let method = self.find_method(start, send.selector, from_library)?;
        if let Some(found) = self.find_macro(start, send.selector, Slot::Macro, method) {
            return self.expand_macro_method(found, receiver, &send);
        }
        // A user's method that shares a selector with the library's overrides nothing, so only its class can find it.
        let may_be_hidden =
            !from_library && is_dynamic(start) && self.methods.hiding_selectors.contains(&send.selector);
        if let Some(method) = method.filter(|_| !may_be_hidden || send.above.is_some()) {
            return self
                .hook_solved_send(receiver, &send)?
                .or_else(|receiver| self.call_method(method, receiver, &send));
        }
        let receiver = match self.hook_lookup(Hook::LookupFallback, receiver, &send)? {
            Ok(result) => return Ok(result),
            Err(receiver) => receiver,
        };
        if let Some(found) = self.find_macro(start, send.selector, Slot::Fallback, None) {
            return self.expand_macro_method(found, receiver, &send);
        }
        if send.above.is_none() && (is_dynamic(receiver.ty) || self.may_understand_more(&receiver, send.selector)?) {
            return self.send_dynamically(receiver, &send.name, &send.arguments, send.env, send.span);
        }
        // The reference folds a constant's fields, so its programs rely on the class that such a field has now.
        if let Some(class) = self.present_object(&receiver)?.map(|object| self.class_of(object))
            && self.find_method(class, send.selector, from_library)?.is_some()
            && class != receiver.ty
        {
            return self.send(receiver.wrap(ExprKind::Narrow, class), send);
        }
        Err(self.report_not_understood(&receiver, start, &send))
    }

    /// Whether a value may answer what its static type lacks: `x class` is any `Type`, `true` also a `True`, and a
    /// macro's argument any kind of node.
    fn may_understand_more(&mut self, receiver: &Expr, selector: Symbol) -> Outcome<bool> {
        let class = match (receiver.ty, receiver.as_constant()) {
            (TypeId::BOOLEAN, Some(Constant::Integer(0))) => TypeId::FALSE,
            (TypeId::BOOLEAN, Some(_)) => TypeId::TRUE,
            (TypeId::INTEGER, Some(constant)) => self.machine.type_of(constant),
            (ty, _) if self.classes.info(ty).standard_name.is_some_and(|name| &*self.name(name) == "ASTNode") => {
                for kind in self.classes.info(ty).subtypes.clone() {
                    if self.find_method(kind, selector, false)?.is_some() {
                        return Ok(true);
                    }
                }
                return Ok(false);
            }
            (ty, _) => {
                return Ok(ty == self.classes.type_class && self.methods.class_side_selectors.contains(&selector));
            }
        };
        Ok(self.find_method(class, selector, false)?.is_some_and(|method| !self.methods.table[method].is_library))
    }

    /// The object that a constant, or a field of one, holds at this moment.
    fn present_object(&mut self, value: &Expr) -> Outcome<Option<ObjectId>> {
        match &value.kind {
            ExprKind::Narrow(inner) => self.present_object(inner),
            ExprKind::Field { base, index, .. } => {
                let Some(owner) = self.present_object(base)? else { return Ok(None) };
                if self.program.types.fields(base.ty)[*index as usize].mirrored {
                    crate::eval::Embedder::reveal(self, owner, *index)?;
                }
                let field = self.machine.field(&self.program, owner, *index);
                Ok(self.constant_object(&Expr::constant(field, value.ty, value.span)))
            }
            _ => Ok(self.constant_object(value)),
        }
    }

    fn report_not_understood(&mut self, receiver: &Expr, start: TypeId, send: &Send) -> Stop {
        if &*send.name == ":="
            && let Some(refusal) = self.immutability(receiver)
        {
            return self.report(refusal);
        }
        let receiver_name = match self.classes.info(start).instance {
            Some(ty) => format!("the type `{}`", self.type_name(ty)),
            None => format!("`{}`", self.type_name(start)),
        };
        let mut error =
            Diagnostic::error(send.selector_span, format!("{receiver_name} does not understand `{}`", send.name));
        let between = receiver.span.end as usize..send.selector_span.start as usize;
        let on_new_line =
            self.program.sources.files[send.span.file].text.get(between).is_some_and(|gap| gap.contains('\n'));
        let pointee = self.program.types.pointee(start);
        if let Some(Ok(Some(_))) = pointee.map(|pointee| self.find_method(pointee, send.selector, false)) {
            error = error.help(format!("to reach what it points at, write `_ {}`", send.name));
        } else if send.name.starts_with("value") && self.program.types.signature(start).is_some() {
            error = error.help("call a closure as `f(x)`");
        } else if self.member_named(start, send.selector, false).is_some() {
            error = error.help("only a `public` field has accessors");
        } else if on_new_line
            && (receiver.ty == TypeId::VOID
                || self.lookup(send.env, send.selector, Scopes::NONE).is_ok_and(|it| it.is_some()))
        {
            error = error.help("is a `.` missing at the end of the line before?");
        }
        let mut known = self.all_selectors(start).unwrap_or_default();
        known.extend(self.built_in_selectors(receiver));
        let stop = self.report_missing(error, &send.name, known);
        // The declaration that was taken for a message is missing now.
        if on_new_line && crate::starts_declaration(&send.name) {
            self.lose_a_name();
        }
        stop
    }

    fn analyze_cascade(
        &mut self,
        node: NodeId,
        receiver: Option<NodeId>,
        messages: List,
        env: Env,
        expected: Expected,
    ) -> Outcome<Expr> {
        let Some(receiver) = receiver else { return self.send_cascade(None, None, messages, env, expected) };
        let value = self.analyze_link_head(receiver, env, None)?;
        let value = match self.hook_chain(value, node, env, expected)? {
            Ok(result) => return Ok(result),
            Err(value) => value,
        };
        let above = self.lookup_start(receiver, env)?;
        // Only a variable can hold a ref, and the top level has none unless the messages run together.
        let is_ref = |part: &Expr| self.referent(part.ty).is_some();
        if is_ref(&value) || (self.program.types.is_aggregate(value.ty) && value.any(&mut |part| is_ref(part))) {
            return self.deferring(|this| this.send_cascade(Some(value), above, messages, env, expected));
        }
        self.send_cascade(Some(value), above, messages, env, expected)
    }

    /// With no receiver, each message is a call.
    fn send_cascade(
        &mut self,
        receiver: Option<Expr>,
        above: Option<TypeId>,
        messages: List,
        env: Env,
        expected: Expected,
    ) -> Outcome<Expr> {
        let mut steps = Vec::new();
        let held = receiver.map(|receiver| self.hold_cascade_receiver(receiver, &mut steps)).transpose()?;
        let messages = self.nodes(messages);
        for (index, &message) in messages.iter().enumerate() {
            let NodeKind::CascadeMessage { selector, arguments } = self.ast[message].kind else {
                return self.fail(self.ast[message].span, "expected a message of a cascade");
            };
            let expected = if index + 1 == messages.len() { expected } else { Some(TypeId::VOID) };
            let result = match &held {
                Some(held) => {
                    let send = self.written_send(message, selector, arguments, env, expected)?;
                    self.send(held.clone(), Send { above, ..send })?
                }
                None => {
                    let name = self.binder(selector)?;
                    let callee = self.identifier(name);
                    let call =
                        self.ast.add(NodeKind::Apply { callee, arguments, keyword: true }, self.ast[message].span);
                    self.analyze(call, env, expected)?
                }
            };
            steps.push(self.force_if_eager(result)?);
        }
        let last = steps.pop().or(held).unwrap_or_else(|| Expr::void(Span::NONE));
        Ok(if self.is_eager() { last } else { after(steps, last) })
    }

    fn hold_cascade_receiver(&mut self, receiver: Expr, steps: &mut Vec<Expr>) -> Outcome<Expr> {
        Ok(match (self.program.types.is_aggregate(receiver.ty), self.is_place(&receiver), self.is_eager()) {
            (true, true, false) => self.hold_place(receiver, steps),
            (true, true, true) => receiver,
            // What the messages do to a temporary is not lost here: the next one sees it.
            (true, false, false) => self.store(receiver, true, steps),
            (true, false, true) => self.new_global("cascade".into(), receiver, true, Qualifiers::default()),
            (false, ..) => {
                let receiver = self.force_if_eager(receiver)?;
                self.hold_ref(receiver, steps)
            }
        })
    }

    pub(in crate::analysis) fn identifier(&mut self, name: Binder) -> NodeId {
        let node = self.ast.add(NodeKind::Identifier(name.symbol), name.span);
        self.ast.nodes[node].scopes = name.scopes;
        node
    }
}
