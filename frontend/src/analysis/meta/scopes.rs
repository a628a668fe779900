//! What an embedded compiler needs of the host's: its scopes, its bindings and its hygiene.

use super::embedded::Embedded;
use crate::analysis::prelude::*;
use crate::syntax::{MAX_DEPTH, Node};

impl Compiler {
    fn mark_of_scope(&mut self, scope: Env) -> u32 {
        let fresh = self.new_mark();
        *self.macros.scope_marks.entry(scope).or_insert(fresh)
    }

    /// A copy whose names mean what they mean in `scope`, as if a template had been written there.
    pub(super) fn add_scope_to(&mut self, node: NodeId, scope: Env, depth: usize) -> Outcome<NodeId> {
        let Node { kind, span, scopes } = self.ast[node];
        if depth > 2 * MAX_DEPTH {
            return self.fail(span, "this code is nested too deeply");
        }
        let (kind, scopes) = match kind {
            NodeKind::Identifier(_) | NodeKind::Literal(Literal::Symbol(_)) => {
                let mark = self.mark_of_scope(scope);
                (kind, self.environments.add_scope(scopes, mark, Some(scope)))
            }
            NodeKind::Embedded(id) => {
                let Embedded::Custom(object) = self.macros.embedded[id] else { return Ok(node) };
                let scope = self.environment_object(scope, None)?;
                let copy = self.perform(Constant::Object(object), "__addScopeToChildren:", &[scope], span)?;
                return self.node_of(&copy, span);
            }
            _ => {
                let children = self.ast.children(node).into_iter().map(|it| self.add_scope_to(it, scope, depth + 1));
                let children = children.collect::<Outcome<Vec<_>>>()?;
                (self.ast.with_children(kind, &children), scopes)
            }
        };
        Ok(self.ast.nodes.push(Node { kind, span, scopes }))
    }

    /// The name that a symbol, an identifier or a symbol literal gives to a binding in `scope`.
    pub(super) fn name_in_scope(&mut self, name: &Constant, scope: Env, at: Span) -> Outcome<Binder> {
        if let Some(text) = self.as_text(name) {
            return Ok(Binder { symbol: self.intern(&text), scopes: Scopes::NONE, span: at });
        }
        let node = self.node_of(name, at)?;
        let name = self.binder(node)?;
        let mark = self.mark_of_scope(scope);
        Ok(Binder { scopes: self.environments.without_mark(name.scopes, mark), ..name })
    }

    /// A constant, nil for a name that is unbound, or a `HostBinding`.
    pub(super) fn binding_object(&mut self, name: Binder, env: Env) -> Outcome<Constant> {
        let is_local = match self.lookup(env, name.symbol, name.scopes)? {
            None => return Ok(Constant::Zero),
            Some(Binding::Broken) => return Err(Stop::Reported),
            Some(Binding::Type(ty)) => return Ok(Constant::Object(self.object_of_type(ty))),
            Some(Binding::Value(value)) if value.as_constant().is_some() && value.ty != TypeId::NIL => {
                return self.as_object(value);
            }
            Some(Binding::Syntax(code)) => !self.variables_mentioned(code, env)?.is_empty(),
            Some(binding) => matches!(binding, Binding::Local { .. } | Binding::Member(_) | Binding::Super(_)),
        };
        self.standard_object("HostBinding", &[("isLocal", Constant::boolean(is_local))]).map(Constant::Object)
    }

    /// Runs a DSL's macro as a new expansion, and `then` on its result as part of that expansion.
    pub(super) fn expand_for_dsl(
        &mut self,
        [closure, call, nodes, then]: [&Constant; 4],
        env: Env,
        at: Span,
    ) -> Outcome<Constant> {
        let call = self.node_of(call, at)?;
        let span = self.ast[call].span;
        let closure = match *closure {
            Constant::Object(closure) if self.machine.function_of(closure).is_some() => closure,
            _ => return self.fail(span, "a macro must be a closure"),
        };
        let nodes = self.collection_elements(nodes.clone(), span)?;
        let nodes = nodes.iter().map(|node| self.node_of(node, span)).collect::<Outcome<Vec<_>>>()?;
        let (what, caller) = self.describe_call(call);
        self.within(span, what, |this| {
            let expansion = this.marking(|this| {
                let context = this.macro_context(call, caller, env, None)?;
                this.call_transformer(closure, context, &nodes, span)
            })?;
            let expansion = this.mirror(expansion)?;
            this.perform(then.clone(), "()", &[expansion], span)
        })
    }

    pub(in crate::analysis) fn as_syntax_binding(&mut self, value: &Expr) -> Option<ObjectId> {
        self.constant_object(value).filter(|&object| self.is_library_subtype(self.class_of(object), "SyntaxBinding"))
    }

    /// Lets a binding of the user's own kind say what its name, or a call of it, means in host code.
    pub(in crate::analysis) fn expand_binding(
        &mut self,
        binding: ObjectId,
        node: NodeId,
        env: Env,
        expected: Expected,
    ) -> Outcome<Expr> {
        let ((what, caller), span) = (self.describe_call(node), self.ast[node].span);
        self.expand(node, what, env, expected, |this| {
            let context = this.macro_context(node, caller, env, expected)?;
            let expansion = this.perform(Constant::Object(binding), "expand:", &[context], span)?;
            this.node_of(&expansion, span)
        })
    }
}
