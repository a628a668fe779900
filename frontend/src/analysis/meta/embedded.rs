//! Nodes that hold what is no syntax: an analysed expression, or an instance of a user's node class.

use crate::analysis::names::frame::FrameId;
use crate::analysis::prelude::*;
use crate::syntax::{EmbeddedId, Node, Substitute, literal_text, quoted, source_text};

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

/// The values that nodes with an id under `below` have given up, and will get back.
#[derive(Default)]
pub(super) struct Loans {
    pub below: usize,
    pub taken: Vec<(EmbeddedId, Expr)>,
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
                Embedded::Analyzed { value, .. } => {
                    let (value, loans) = (value.take().expect("it was just seen"), &mut self.macros.loans);
                    loans.taken.extend(((id.0 as usize) < loans.below).then(|| (id, value.clone())));
                    Ok(value)
                }
                Embedded::Custom(_) => unreachable!("it was just seen"),
            },
            (_, Some((written, env)), _) => self.analyze_link_head(written, env, expected),
            (&Some(Expr { kind: ExprKind::Local(local), .. }), None, Some(frame)) => {
                let name = Binder { symbol: self.intern("self"), scopes: Scopes::NONE, span };
                self.use_local(frame, local, false, name)
            }
            _ => self.fail(span, "an extension can use this value only once, and not inside a closure"),
        }
    }

    /// The type that an `ASTTupleWithLookupStartingFromNode` names.
    pub(in crate::analysis) fn explicit_lookup_start(&mut self, node: NodeId, env: Env) -> Outcome<Option<TypeId>> {
        let NodeKind::Embedded(id) = self.ast[node].kind else { return Ok(None) };
        let Embedded::Custom(object) = self.macros.embedded[id] else { return Ok(None) };
        if !self.is_library_subtype(self.class_of(object), "ASTTupleWithLookupStartingFromNode") {
            return Ok(None);
        }
        let ty = self.field(object, "typeExpression");
        let ty = self.node_of(&ty, self.ast[node].span)?;
        self.analyze_type(ty, env).map(Some)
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

    /// A constant as one term of source, if it can be written.
    fn constant_text(&self, value: &Expr) -> Option<String> {
        let term = |ty| {
            Some(self.type_name(ty))
                .filter(|name| !name.contains(' '))
                .map_or(format!("({})", self.type_name(ty)), |it| it.to_string())
        };
        let (constant, name) = (value.as_constant()?, term(value.ty));
        let number = |text: String| match &self.program.types[value.ty].kind {
            _ if self.representation(value.ty) != value.ty => format!("({name} value: {text})"),
            TypeKind::Enum { .. } => format!("({name} value: {text})"),
            _ => format!("({text} as{name})"),
        };
        Some(match (constant, self.program.types.scalar(value.ty)) {
            (Constant::Integer(truth), Some(Scalar::Boolean)) => (*truth != 0).to_string(),
            (Constant::Integer(bits), Some(Scalar::Integer { signed: false, .. })) => {
                number((*bits as u64).to_string())
            }
            (Constant::Integer(integer), Some(_)) => number(integer.to_string()),
            (Constant::Float(bits), _) => number(literal_text(&self.ast, Literal::Float(f64::from_bits(*bits)))),
            (Constant::SmallInteger(integer), _) => integer.to_string(),
            (Constant::Zero, _) if value.ty == TypeId::VOID => "void".into(),
            (Constant::Zero, _) if self.program.types.is_managed(value.ty) => "nil".into(),
            _ if let Some(symbol) = self.as_symbol(constant) => literal_text(&self.ast, Literal::Symbol(symbol)),
            _ if let Some(text) = self.as_text(constant) => quoted(&text, '"'),
            _ if let Some(ty) = self.as_type(constant) => term(ty),
            _ => {
                let function = self.constant_function(value).filter(|&it| !self.functions.info[it].is_literal)?;
                self.program.functions[function].name.to_string()
            }
        })
    }

    /// The user's files as source, with macros expanded. A name that a template declares gets a number.
    pub fn expanded_source(&mut self) -> String {
        self.expanded_text(&self.files.loaded.clone())
    }

    pub(in crate::analysis) fn expanded_calls(&self) -> impl Iterator<Item = NodeId> {
        let is_renamed = |node: &NodeId| matches!(self.ast[*node].kind, NodeKind::Identifier(_) | NodeKind::Literal(_));
        self.macros.expansions.keys().copied().filter(move |node| !is_renamed(node))
    }

    pub(in crate::analysis) fn expanded_text(&mut self, roots: &[NodeId]) -> String {
        for node in self.ast.nodes.ids() {
            let Node { kind, span, scopes } = self.ast[node];
            let (NodeKind::Identifier(name) | NodeKind::Literal(Literal::Symbol(name))) = kind else { continue };
            // A parameter with a type is written as a keyword.
            let text = self.name(name);
            let (bare, colon) = text.strip_suffix(':').map_or((&*text, ""), |bare| (bare, ":"));
            let key = (self.intern(bare), self.environments.marks(scopes));
            if let Some(number) = self.environments.declared_by_macros.get(&key) {
                let name = self.intern(&format!("{bare}_{number}{colon}"));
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
                    let text = value.as_ref().and_then(|value| self.constant_text(value));
                    Substitute::Text(
                        text.unwrap_or_else(|| format!("#* a value of type {} *# nil", self.type_name(*ty))),
                    )
                }
                Embedded::Custom(object) => {
                    Substitute::Text(format!("#* a {} *# nil", self.type_name(self.class_of(*object))))
                }
            },
            _ => Substitute::Keep,
        };
        roots.iter().map(|&root| source_text(&self.ast, root, &substitute)).collect()
    }
}
