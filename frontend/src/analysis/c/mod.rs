//! Functions and types that C text defines, the loop that runs on them, and the API that C gets of a library.
//!
//! Invariant: no pass and no caller can tell such a function from another. Its body calls an import that carries the
//! text, so arguments are evaluated as for any call.

mod api;
mod for_loop;
mod primitive;
mod text;
mod types;

use super::prelude::*;
use std::rc::Rc;

/// The clauses `c:` and `header:`, and what follows `:=`.
#[derive(Clone, Copy)]
pub(super) struct Clauses {
    pub text: NodeId,
    pub headers: Option<NodeId>,
    pub fallback: Option<NodeId>,
}

/// A function's body that is not analysed as it is written.
#[derive(Clone, Copy)]
enum Body {
    Primitive(Clauses),
    Turn(for_loop::Turn),
}

#[derive(Default)]
pub(super) struct CForms {
    /// By the node that stands for each.
    bodies: FxHashMap<NodeId, Body>,
    types: FxHashMap<TypeId, Rc<types::CType>>,
    imports: u32,
}

impl Compiler {
    /// The node that stands for the body of a function with these clauses.
    pub(super) fn c_body(&mut self, clauses: Clauses) -> NodeId {
        let parts: Vec<NodeId> = clauses.fallback.into_iter().collect();
        let parts = self.ast.add_list(&parts);
        let node = self.ast.add(NodeKind::Array(parts), self.ast[clauses.text].span);
        self.c_forms.bodies.insert(node, Body::Primitive(clauses));
        node
    }

    /// The body of the top frame, whose parameters `env` binds.
    pub(super) fn analyze_body_node(&mut self, body: NodeId, env: Env, result: TypeId) -> Outcome<Expr> {
        match self.c_forms.bodies.get(&body).copied() {
            Some(Body::Primitive(clauses)) => self.analyze_c_primitive(clauses, env),
            Some(Body::Turn(turn)) => self.analyze_turn(body, turn, env),
            None => self.analyze_scope(body, env, Some(result)),
        }
    }
}
