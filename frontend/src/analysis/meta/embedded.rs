//! Nodes that hold what is no syntax: an analysed expression, or an instance of a user's node class.

use crate::analysis::frame::FrameId;
use crate::analysis::prelude::*;
use crate::syntax::{EmbeddedId, Node, Substitute, source_text};

pub(super) enum Embedded {
    /// TAST declares each local once, so only the first use gets `value`. Others analyse `written` again.
    Analyzed {
        value: Option<Expr>,
        ty: TypeId,
        frame: Option<FrameId>,
        written: Option<(NodeId, Env)>,
    },
    Custom(ObjectId),
}

impl Compiler {
    pub(super) fn add_embedded(&mut self, embedded: Embedded, span: Span) -> NodeId {
        let id = self.macros.embedded.push(embedded);
        self.ast.add(NodeKind::Embedded(id), span)
    }

    /// A node for an expression that has no syntax.
    pub(in crate::analysis) fn embed(&mut self, value: Expr) -> NodeId {
        self.embed_from(value, None)
    }

    /// A node for what `node` has been analysed to.
    pub(in crate::analysis) fn embed_analysis(&mut self, value: Expr, node: NodeId, env: Env) -> NodeId {
        self.embed_from(value, Some((node, env)))
    }

    fn embed_from(&mut self, value: Expr, written: Option<(NodeId, Env)>) -> NodeId {
        let frame = value.as_constant().is_none().then(|| self.frames.top().id);
        let (ty, span) = (value.ty, written.map_or(value.span, |(node, _)| self.ast[node].span));
        self.add_embedded(Embedded::Analyzed { value: Some(value), ty, frame, written }, span)
    }

    /// The syntax that a node came from.
    pub(in crate::analysis) fn as_written(&self, node: NodeId) -> NodeId {
        match self.ast[node].kind {
            NodeKind::Embedded(id) => match self.macros.embedded[id] {
                Embedded::Analyzed { written: Some((written, _)), .. } => self.as_written(written),
                _ => node,
            },
            _ => node,
        }
    }

    pub(in crate::analysis) fn analyze_embedded(
        &mut self,
        node: NodeId,
        id: EmbeddedId,
        env: Env,
        expected: Expected,
    ) -> Outcome<Expr> {
        let span = self.ast[node].span;
        let (value, frame, written) = match &self.macros.embedded[id] {
            Embedded::Custom(object) => return self.analyze_custom_node(*object, node, env, expected),
            Embedded::Analyzed { value, frame, written, .. } => (value, *frame, *written),
        };
        let at_home = frame.is_none_or(|frame| frame == self.frames.top().id);
        let is_simple = |value: &Expr| {
            let is_plain = |part: &Expr| match part.kind {
                ExprKind::Local(_) => at_home,
                ExprKind::Constant(_) => true,
                _ => self.is_place(part),
            };
            !value.any(&mut |part| !is_plain(part))
        };
        match (value, written, frame) {
            (Some(value), ..) if is_simple(value) => Ok(value.clone()),
            (Some(_), ..) if at_home => match &mut self.macros.embedded[id] {
                Embedded::Analyzed { value, .. } => Ok(value.take().expect("it was just seen")),
                Embedded::Custom(_) => unreachable!("it was just seen"),
            },
            (_, Some((written, env)), _) => self.analyze(written, env, expected),
            (&Some(Expr { kind: ExprKind::Local(local), .. }), None, Some(frame)) => {
                let name = Binder { symbol: self.intern("self"), scopes: Scopes::NONE, span };
                self.use_local(frame, local, false, name)
            }
            _ => self.fail(span, "a macro can use this receiver only once, and not inside a closure"),
        }
    }

    /// Analyses `stand_in` for `node`, and has the dump show it if anything in it was a macro call.
    pub(in crate::analysis) fn showing_if_expanded(
        &mut self,
        node: NodeId,
        stand_in: NodeId,
        work: impl FnOnce(&mut Self) -> Outcome<Expr>,
    ) -> Outcome<Expr> {
        let before = self.macros.expansions.len();
        let result = work(self);
        if self.macros.expansions.len() > before {
            self.macros.expansions.insert(node, stand_in);
        }
        result
    }

    /// The user's files as source, with macros expanded. A name that a template declares gets a number.
    pub fn expanded_source(&mut self) -> String {
        for node in self.ast.nodes.ids() {
            let Node { kind, span, scopes } = self.ast[node];
            let (NodeKind::Identifier(name) | NodeKind::Literal(Literal::Symbol(name))) = kind else { continue };
            if let Some(number) = self.environments.declared_by_macros.get(&(name, self.environments.marks(scopes))) {
                let name = self.intern(&format!("{}_{number}", self.name(name)));
                let is_identifier = matches!(kind, NodeKind::Identifier(_));
                let kind =
                    if is_identifier { NodeKind::Identifier(name) } else { NodeKind::Literal(Literal::Symbol(name)) };
                self.macros.expansions.insert(node, self.ast.add(kind, span));
            }
        }
        let substitute = |node: NodeId| match (self.macros.expansions.get(&node), self.ast[node].kind) {
            (Some(&expansion), _) => Substitute::Node(expansion),
            (None, NodeKind::Embedded(id)) => match &self.macros.embedded[id] {
                Embedded::Analyzed { written: Some((written, _)), .. } => Substitute::Node(*written),
                Embedded::Analyzed { value, ty, .. } => {
                    Substitute::Text(match value.as_ref().and_then(|it| self.constant_type(it)) {
                        Some(ty) => self.type_name(ty).to_string(),
                        None => format!("#* a value of type {} *# nil", self.type_name(*ty)),
                    })
                }
                Embedded::Custom(object) => {
                    Substitute::Text(format!("#* a {} *# nil", self.type_name(self.class_of(*object))))
                }
            },
            _ => Substitute::Keep,
        };
        self.files.loaded.iter().map(|&root| source_text(&self.ast, root, &substitute)).collect()
    }
}
