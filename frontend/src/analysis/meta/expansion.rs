//! Runs macros, metabuilders and the user's node classes, and analyses what they answer.

use crate::analysis::declaration::Step;
use crate::analysis::errors::count_of;
use crate::analysis::methods::{MethodId, Source};
use crate::analysis::prelude::*;

impl Compiler {
    pub(super) fn environment_object(&mut self, env: Env) -> Outcome<Constant> {
        self.standard_object("AnalysisAndEvaluationEnvironment", &[("__id", Constant::Integer(env.0.into()))])
            .map(Constant::Object)
    }

    /// `caller` is the name or selector by which the macro was called.
    fn macro_context(&mut self, call: NodeId, caller: Scopes, env: Env) -> Outcome<Constant> {
        let fields = [
            ("sourceNode", self.mirror(call)?),
            ("environment", self.environment_object(env)?),
            ("__callerScopes", Constant::Integer(caller.0.into())),
        ];
        self.standard_object("MacroContext", &fields).map(Constant::Object)
    }

    pub(super) fn new_mark(&mut self) -> u32 {
        self.macros.marks_made += 1;
        self.macros.marks_made
    }

    /// Runs code whose templates belong to one new expansion.
    fn marking<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        let mark = self.new_mark();
        let outer = std::mem::replace(&mut self.macros.mark, mark);
        let result = work(self);
        self.macros.mark = outer;
        result
    }

    /// Replaces `call` by the node that `transform` answers.
    fn expand(
        &mut self,
        call: NodeId,
        name: &str,
        env: Env,
        expected: Expected,
        transform: impl FnOnce(&mut Self) -> Outcome<NodeId>,
    ) -> Outcome<Expr> {
        let span = self.ast[call].span;
        let result = self.within(span, format!("the expansion of `{name}`"), |this| {
            let expansion = this.marking(transform)?;
            if !this.program.sources.is_library(span) {
                this.macros.expansions.insert(call, expansion);
            }
            this.analyze(expansion, env, expected)
        });
        // What goes wrong in the template's own code when it runs is reported at the call.
        let mut value = Expr { span, ..result? };
        if !self.program.sources.is_library(span) {
            value.rewrite(&mut |part| part.span = if span.contains(part.span) { part.span } else { span });
        }
        Ok(value)
    }

    fn call_transformer(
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

    pub(in crate::analysis) fn expand_macro(
        &mut self,
        closure: ObjectId,
        call: NodeId,
        arguments: &[NodeId],
        env: Env,
        expected: Expected,
    ) -> Outcome<Expr> {
        let callee = self.ast[self.ast.children(call)[0]];
        let name = if let NodeKind::Identifier(name) = callee.kind { self.name(name) } else { "a macro".into() };
        self.expand(call, &name, env, expected, |this| {
            let context = this.macro_context(call, callee.scopes, env)?;
            this.call_transformer(closure, context, arguments, this.ast[call].span)
        })
    }

    pub(in crate::analysis) fn expand_macro_method(
        &mut self,
        method: MethodId,
        receiver: Expr,
        send: &Send,
    ) -> Outcome<Expr> {
        let closure = match self.methods.table[method].source {
            Source::Closure(closure) => closure,
            _ => {
                let function = self.instance(method, receiver.ty)?;
                let closure = self.function_value(function, send.span);
                self.constant_object(&closure).expect("a function is a constant")
            }
        };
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
        self.expand(call, &send.name, send.env, send.expected, |this| {
            let context = this.macro_context(call, this.ast[selector].scopes, send.env)?;
            this.call_transformer(closure, context, &[&[receiver], &send.arguments[..]].concat(), send.span)
        })
    }

    fn symbol_node(&mut self, name: Binder) -> NodeId {
        let node = self.ast.add(NodeKind::Literal(Literal::Symbol(name.symbol)), name.span);
        self.ast.nodes[node].scopes = name.scopes;
        node
    }

    fn send_node(&mut self, receiver: NodeId, selector: Binder, arguments: &[NodeId], span: Span) -> NodeId {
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

    /// Feeds a chain's messages to a new builder. Those that remain when it finishes go to its result.
    pub(in crate::analysis) fn run_metabuilder(
        &mut self,
        factory: &Expr,
        node: NodeId,
        env: Env,
        expected: Expected,
    ) -> Outcome<Expr> {
        let (head, steps) = self.chain_steps(node)?;
        let (head, span) = (self.binder(head)?, self.ast[node].span);
        let factory = factory.as_constant().expect("a factory is a constant").clone();
        self.expand(node, &self.name(head.symbol), env, expected, |this| {
            let context = this.macro_context(node, head.scopes, env)?;
            let mut state = this.perform(factory, "__builderFor:", &[context], span)?;
            let mut steps = steps.iter().peekable();
            while this.is_library_subtype(this.machine.type_of(&state), "MacroMetaBuilder") {
                let fed = steps.peek().map(|step| this.feed_builder(state.clone(), step, span)).transpose()?.flatten();
                steps.next_if(|_| fed.is_some());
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
        let method = self.method_object(class, step.selector.symbol)?;
        let function = if let Constant::Object(closure) = method { self.machine.function_of(closure) } else { None };
        if function.is_some_and(|function| self.has_pragma(function, pragma)) {
            let arguments = step.arguments.iter().map(|&node| self.mirror(node)).collect::<Outcome<Vec<_>>>()?;
            return self.perform(builder, &step.name, &arguments, span).map(Some);
        }
        if !step.arguments.is_empty() || &*step.name == "()" {
            return Ok(None);
        }
        let name = self.symbol_node(step.selector);
        let name = self.mirror(name)?;
        Ok(Some(self.perform(builder, "__acceptName:", &[name], span)?).filter(|answer| *answer != Constant::Zero))
    }

    /// Whether a node class has its own way to do what `selector` asks.
    pub(super) fn overrides_node_method(&mut self, class: TypeId, selector: &str) -> Outcome<bool> {
        let (selector, root) = (self.intern(selector), self.standard_type("ASTNode")?);
        let method = self.find_method(class, selector, false)?;
        Ok(method.is_some_and(|method| self.methods.table[method].owner != root))
    }

    pub(super) fn analyze_custom_node(
        &mut self,
        object: ObjectId,
        node: NodeId,
        env: Env,
        expected: Expected,
    ) -> Outcome<Expr> {
        const EVALUATE: &str = "analyzeAndEvaluateWithEnvironment:";
        const ANALYZE: &str = "analyzeWithEnvironment:";
        let (class, span) = (self.class_of(object), self.ast[node].span);
        let (name, environment) = (self.type_name(class), [self.environment_object(env)?]);
        if self.is_eager() && self.overrides_node_method(class, EVALUATE)? {
            let value = self.within(span, format!("the evaluation of a `{name}`"), |this| {
                this.marking(|this| this.perform(Constant::Object(object), EVALUATE, &environment, span))
            })?;
            return Ok(self.exact(value, span));
        }
        if !self.overrides_node_method(class, ANALYZE)? {
            return self.fail(span, format!("`{name}` must override `{ANALYZE}` to stand here"));
        }
        self.expand(node, &name, env, expected, |this| {
            let analyzed = this.perform(Constant::Object(object), ANALYZE, &environment, span)?;
            this.node_of(&analyzed, span)
        })
    }
}
