//! Runs macros and metabuilders, and analyses what they answer.

use crate::analysis::declaration::Step;
use crate::analysis::errors::count_of;
use crate::analysis::methods::{MethodId, Source};
use crate::analysis::prelude::*;
use crate::analysis::script::constants::boxed;

/// A builder may finish by handing over to another.
const MAX_FINISHES: usize = 1_000;

impl Compiler {
    pub(super) fn environment_object(&mut self, env: Env, expected: Expected) -> Outcome<Constant> {
        let expected = expected.map_or(0, |ty| i64::from(ty.0) + 1);
        let fields = [("__id", Constant::Integer(env.0.into())), ("__expected", Constant::Integer(expected))];
        self.standard_object("AnalysisAndEvaluationEnvironment", &fields).map(Constant::Object)
    }

    /// `caller` is the name or selector by which the macro was called.
    pub(super) fn macro_context(
        &mut self,
        call: NodeId,
        caller: Scopes,
        env: Env,
        expected: Expected,
    ) -> Outcome<Constant> {
        let fields = [
            ("sourceNode", self.mirror(call)?),
            ("environment", self.environment_object(env, expected)?),
            ("__callerScopes", Constant::Integer(caller.0.into())),
        ];
        self.standard_object("MacroContext", &fields).map(Constant::Object)
    }

    pub(super) fn new_mark(&mut self) -> u32 {
        self.macros.marks_made += 1;
        self.macros.marks_made
    }

    /// Runs code whose templates belong to one new expansion.
    pub(super) fn marking<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        let mark = self.new_mark();
        let outer = std::mem::replace(&mut self.macros.mark, mark);
        let result = work(self);
        self.macros.mark = outer;
        result
    }

    /// Replaces `call` by the node that `transform` answers.
    pub(super) fn expand(
        &mut self,
        call: NodeId,
        what: String,
        env: Env,
        expected: Expected,
        transform: impl FnOnce(&mut Self) -> Outcome<NodeId>,
    ) -> Outcome<Expr> {
        let span = self.ast[call].span;
        let result = self.within(span, what, |this| {
            let expansion = this.marking(transform)?;
            if !this.program.sources.is_library(span) {
                this.macros.expansions.insert(call, expansion);
            }
            this.analyze_link_head(expansion, env, expected)
        });
        // What goes wrong in the template's own code when it runs is reported at the call.
        let mut value = Expr { span, ..result? };
        if !self.program.sources.is_library(span) {
            value.rewrite(&mut |part| part.span = if span.contains(part.span) { part.span } else { span });
        }
        Ok(value)
    }

    pub(super) fn call_transformer(
        &mut self,
        closure: ObjectId,
        context: Constant,
        nodes: &[NodeId],
        span: Span,
    ) -> Outcome<NodeId> {
        let signature = self.program.types.signature(self.class_of(closure)).expect("a macro is a closure").clone();
        let Some(fixed) = signature.parameters.len().checked_sub(1 + usize::from(signature.variadic)) else {
            return self.fail(span, "a macro's closure must take a `MacroContext` first");
        };
        if nodes.len() < fixed || (nodes.len() > fixed && !signature.variadic) {
            return self
                .fail(span, format!("this macro takes {}, but gets {}", count_of(fixed, "argument"), nodes.len()));
        }
        let mut arguments = vec![context];
        for &node in nodes {
            arguments.push(self.mirror(node)?);
        }
        let result = self.perform(Constant::Object(closure), "()", &arguments, span)?;
        self.node_of(&result, span)
    }

    /// What to call the expansion of a name or a call, and the scopes of that name.
    pub(super) fn describe_call(&self, call: NodeId) -> (String, Scopes) {
        let callee = if let NodeKind::Apply { callee, .. } = self.ast[call].kind { callee } else { call };
        match self.ast[callee].kind {
            NodeKind::Identifier(name) => (format!("the expansion of `{}`", self.name(name)), self.ast[callee].scopes),
            _ => ("the expansion of a macro".into(), Scopes::NONE),
        }
    }

    pub(in crate::analysis) fn expand_macro(
        &mut self,
        closure: ObjectId,
        call: NodeId,
        arguments: &[NodeId],
        env: Env,
        expected: Expected,
    ) -> Outcome<Expr> {
        let (what, caller) = self.describe_call(call);
        self.expand(call, what, env, expected, |this| {
            let context = this.macro_context(call, caller, env, expected)?;
            this.call_transformer(closure, context, arguments, this.ast[call].span)
        })
    }

    pub(in crate::analysis) fn expand_macro_method(
        &mut self,
        method: MethodId,
        receiver: Expr,
        send: &Send,
    ) -> Outcome<Expr> {
        let closure = self.macro_closure(method, receiver.ty)?;
        self.expand_macro_send(closure, receiver, send)
    }

    pub(super) fn macro_closure(&mut self, method: MethodId, receiver: TypeId) -> Outcome<ObjectId> {
        if let Source::Closure(closure) = self.methods.table[method].source {
            return Ok(closure);
        }
        let function = self.instance(method, receiver)?;
        Ok(self.function_object(function))
    }

    pub(super) fn expand_macro_send(&mut self, closure: ObjectId, receiver: Expr, send: &Send) -> Outcome<Expr> {
        let receiver = match send.receiver_node {
            Some(node) => self.embed_analysis(receiver, node, send.env),
            None => self.embed(receiver),
        };
        let written = send.node.filter(|_| send.receiver_node.is_some());
        let call = written.unwrap_or_else(|| {
            let selector = Binder { symbol: send.selector, scopes: Scopes::NONE, span: send.span };
            self.send_node(receiver, selector, &send.arguments, send.span)
        });
        let NodeKind::Send { selector, .. } = self.ast[call].kind else { unreachable!("a send") };
        self.expand(call, format!("the expansion of `{}`", send.name), send.env, send.expected, |this| {
            let context = this.macro_context(call, this.ast[selector].scopes, send.env, send.expected)?;
            this.call_transformer(closure, context, &[&[receiver], &send.arguments[..]].concat(), send.span)
        })
    }

    fn symbol_node(&mut self, name: Binder) -> NodeId {
        let node = self.ast.add(NodeKind::Literal(Literal::Symbol(name.symbol)), name.span);
        self.ast.nodes[node].scopes = name.scopes;
        node
    }

    pub(super) fn send_node(&mut self, receiver: NodeId, selector: Binder, arguments: &[NodeId], span: Span) -> NodeId {
        let arguments = self.ast.add_list(arguments);
        if &*self.name(selector.symbol) == "()" {
            return self.ast.add(NodeKind::Apply { callee: receiver, arguments, keyword: false }, span);
        }
        let selector = self.symbol_node(selector);
        self.ast.add(NodeKind::Send { receiver, selector, arguments }, span)
    }

    pub(in crate::analysis) fn is_metabuilder(&mut self, value: &Expr) -> bool {
        self.constant_object(value)
            .is_some_and(|object| self.is_library_subtype(self.class_of(object), "MetaBuilderFactory"))
    }

    /// The metabuilder that follows `public` at the start of a chain.
    pub(in crate::analysis) fn public_metabuilder(&mut self, node: NodeId, env: Env) -> Outcome<Option<Expr>> {
        let links = std::iter::successors(Some(node), |&link| self.inner_link(link));
        let first = links.filter(|&link| self.inner_link(link).is_some()).last().map(|link| self.ast[link].kind);
        let Some(NodeKind::Send { receiver, selector, .. }) = first else { return Ok(None) };
        let Some(word) = self.ast.symbol(selector).filter(|_| self.is_identifier(receiver, "public")) else {
            return Ok(None);
        };
        if self.environments.built_in.contains_key(&word) {
            return Ok(None);
        }
        Ok(match self.lookup(env, word, self.ast[selector].scopes)? {
            Some(Binding::Value(value)) if self.is_metabuilder(&value) => Some(value),
            _ => None,
        })
    }

    /// Feeds a chain's messages to a new builder. Those that remain when it finishes go to its result.
    pub(in crate::analysis) fn run_metabuilder(
        &mut self,
        factory: &Expr,
        node: NodeId,
        is_public: bool,
        env: Env,
        expected: Expected,
    ) -> Outcome<Expr> {
        let ((head, mut steps), span) = (self.chain_steps(node)?, self.ast[node].span);
        let head = if is_public { steps.remove(0).selector } else { self.binder(head)? };
        let factory = factory.as_constant().expect("a factory is a constant").clone();
        self.expand(node, format!("the expansion of `{}`", self.name(head.symbol)), env, expected, |this| {
            let context = this.macro_context(node, head.scopes, env, expected)?;
            let is_public = boxed(TypeId::BOOLEAN, Constant::boolean(is_public));
            let mut state = this.perform(factory, "__builderFor:isPublic:", &[context, is_public], span)?;
            let mut steps = steps.iter().peekable();
            let mut finishes = 0;
            while this.is_library_subtype(this.machine.type_of(&state), "MacroMetaBuilder") {
                let fed = steps.peek().map(|step| this.feed_builder(state.clone(), step, span)).transpose()?.flatten();
                steps.next_if(|_| fed.is_some());
                finishes += usize::from(fed.is_none());
                if finishes > MAX_FINISHES {
                    return this.fail(span, "this does not end: `finishExpansion` keeps answering a metabuilder");
                }
                let node = fed.map_or_else(|| this.perform(state.clone(), "finishExpansion", &[], span), Ok)?;
                this.node_of(&node, span)?;
                state = this.perform(node, "__builderOrSelf", &[], span)?;
            }
            let result = this.node_of(&state, span)?;
            Ok(steps.fold(result, |receiver, step| this.send_node(receiver, step.selector, &step.arguments, span)))
        })
    }

    /// The builder's answer to a message, if it takes that one.
    fn feed_builder(&mut self, builder: Constant, step: &Step, span: Span) -> Outcome<Option<Constant>> {
        let (class, pragma) = (self.machine.type_of(&builder), self.intern("metaBuilder"));
        let is_call = &*step.name == "()";
        let selector = if is_call { self.intern("applyWithArguments:") } else { step.selector.symbol };
        let method = self.method_object(class, selector)?;
        let function = if let Constant::Object(closure) = method { self.machine.function_of(closure) } else { None };
        if function.is_some_and(|function| self.has_pragma(function, pragma)) {
            let arguments = step.arguments.iter().map(|&node| self.mirror(node)).collect::<Outcome<Vec<_>>>()?;
            let arguments = if is_call { vec![self.array_object(&arguments)?] } else { arguments };
            return self.perform(builder, &self.name(selector), &arguments, span).map(Some);
        }
        if !step.arguments.is_empty() || is_call {
            return Ok(None);
        }
        let name = self.symbol_node(step.selector);
        let name = self.mirror(name)?;
        Ok(Some(self.perform(builder, "__acceptName:", &[name], span)?).filter(|answer| *answer != Constant::Zero))
    }
}
