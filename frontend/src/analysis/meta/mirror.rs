//! Nodes as objects, and back.
//!
//! A mirror starts as an empty object that knows its node. Its fields are filled when one is first touched, so a macro
//! that only passes a tree on never copies it.

use super::embedded::Embedded;
use crate::analysis::prelude::*;
use crate::analysis::script::constants::{boxed, word};
use crate::syntax::{MAX_DEPTH, Node};

/// A node that is used twice is copied twice, so a few objects can stand for a vast tree.
const MAX_REPEATS: usize = 1_000_000;

/// The objects that have become nodes of one tree.
#[derive(Default)]
struct Visits {
    seen: FxHashSet<ObjectId>,
    repeats: usize,
}

/// What a field of a node holds.
pub(super) enum Part {
    Node(Option<NodeId>),
    Nodes(Vec<NodeId>),
    Flag(bool),
    Literal(Literal),
    Value(Constant),
}

impl Compiler {
    /// A node's class in the library, less its `AST` and `Node`, and its fields.
    pub(super) fn describe_node(&self, node: NodeId) -> (&'static str, Vec<(&'static str, Part)>) {
        let (one, many) = (|node| Part::Node(Some(node)), |list| Part::Nodes(self.nodes(list)));
        match self.ast[node].kind {
            NodeKind::Literal(literal) => ("Literal", vec![("value", Part::Literal(literal))]),
            NodeKind::Identifier(name) => {
                ("IdentifierReference", vec![("value", Part::Literal(Literal::Symbol(name)))])
            }
            NodeKind::Send { receiver, selector, arguments } => (
                "MessageSend",
                vec![("receiver", one(receiver)), ("selector", one(selector)), ("arguments", many(arguments))],
            ),
            NodeKind::Operators { operands, operators } => {
                ("BinaryExpressionSequence", vec![("operands", many(operands)), ("operators", many(operators))])
            }
            NodeKind::Cascade { receiver, messages } => {
                ("MessageChain", vec![("receiver", Part::Node(receiver)), ("messages", many(messages))])
            }
            NodeKind::CascadeMessage { selector, arguments } => {
                ("MessageChainMessage", vec![("selector", one(selector)), ("arguments", many(arguments))])
            }
            NodeKind::Apply { keyword: false, .. } => {
                ("UnexpandedSExpression", vec![("elements", Part::Nodes(self.ast.children(node)))])
            }
            NodeKind::Apply { callee, arguments, .. } => (
                "UnexpandedApplication",
                vec![("functionOrMacroExpression", one(callee)), ("arguments", many(arguments))],
            ),
            NodeKind::Sequence { pragmas, statements } => {
                ("Sequence", vec![("pragmas", many(pragmas)), ("expressions", many(statements))])
            }
            NodeKind::Pragma { selector, arguments } => {
                ("Pragma", vec![("selector", one(selector)), ("arguments", many(arguments))])
            }
            NodeKind::Scope(body) => ("LexicalBlock", vec![("body", one(body))]),
            NodeKind::Lambda { parameters, variadic, result, body } => (
                "Lambda",
                vec![
                    ("arguments", many(parameters)),
                    ("resultType", Part::Node(result)),
                    ("body", one(body)),
                    ("isVariadic", Part::Flag(variadic)),
                ],
            ),
            NodeKind::Parameter { name, ty, for_all } => {
                ("Argument", vec![("type", Part::Node(ty)), ("name", one(name)), ("isForAll", Part::Flag(for_all))])
            }
            NodeKind::Array(elements) => ("MakeArray", vec![("elements", many(elements))]),
            NodeKind::ByteArray(elements) => ("MakeByteArray", vec![("elements", many(elements))]),
            NodeKind::Dictionary(elements) => ("MakeDictionary", vec![("elements", many(elements))]),
            NodeKind::Association { key, value } => {
                ("MakeAssociation", vec![("key", one(key)), ("value", Part::Node(value))])
            }
            NodeKind::Quote(quoted) => ("Quote", vec![("node", one(quoted))]),
            NodeKind::QuasiQuote(template) => ("QuasiQuote", vec![("node", one(template))]),
            NodeKind::Unquote(expression) => ("QuasiUnquote", vec![("expression", one(expression))]),
            NodeKind::Splice(expression) => ("Splice", vec![("expression", one(expression))]),
            NodeKind::Embedded(id) => match &self.macros.embedded[id] {
                Embedded::Analyzed { written: Some((written, _)), .. } => self.describe_node(*written),
                Embedded::Analyzed { value: Some(Expr { kind: ExprKind::Constant(value), ty, .. }), .. } => {
                    let value =
                        if self.program.types.is_managed(*ty) { value.clone() } else { boxed(*ty, value.clone()) };
                    ("Literal", vec![("value", Part::Value(value))])
                }
                _ => ("", Vec::new()),
            },
        }
    }

    /// The inverse of [`Self::describe_node`].
    fn rebuild_node(
        &mut self,
        class: &str,
        object: ObjectId,
        span: Span,
        depth: usize,
        visits: &mut Visits,
    ) -> Outcome<Option<NodeKind>> {
        if let Some(kind) = self.rebuild_capture(class, object, span)? {
            return Ok(Some(kind));
        }
        let mut fields = Fields { compiler: self, object, span, depth: depth + 1, visits };
        Ok(Some(match class {
            "IdentifierReference" => NodeKind::Identifier(fields.symbol("value")?),
            "MessageSend" => match fields.optional("receiver")? {
                Some(receiver) => {
                    NodeKind::Send { receiver, selector: fields.one("selector")?, arguments: fields.many("arguments")? }
                }
                None => {
                    let name = fields.one("selector").and_then(|selector| fields.compiler.binder(selector))?;
                    NodeKind::Apply {
                        callee: fields.compiler.identifier(name),
                        arguments: fields.many("arguments")?,
                        keyword: true,
                    }
                }
            },
            "BinaryExpressionSequence" => {
                NodeKind::Operators { operands: fields.many("operands")?, operators: fields.many("operators")? }
            }
            "MessageChain" => {
                NodeKind::Cascade { receiver: fields.optional("receiver")?, messages: fields.many("messages")? }
            }
            "MessageChainMessage" => {
                NodeKind::CascadeMessage { selector: fields.one("selector")?, arguments: fields.many("arguments")? }
            }
            "UnexpandedSExpression" => match &fields.all("elements")?[..] {
                [callee, arguments @ ..] => {
                    NodeKind::Apply { callee: *callee, arguments: self.ast.add_list(arguments), keyword: false }
                }
                [] => return self.fail(span, "an `ASTUnexpandedSExpressionNode` needs an element to call"),
            },
            "UnexpandedApplication" => NodeKind::Apply {
                callee: fields.one("functionOrMacroExpression")?,
                arguments: fields.many("arguments")?,
                keyword: true,
            },
            "Sequence" => {
                NodeKind::Sequence { pragmas: fields.many("pragmas")?, statements: fields.many("expressions")? }
            }
            "Pragma" => NodeKind::Pragma { selector: fields.one("selector")?, arguments: fields.many("arguments")? },
            "LexicalBlock" => NodeKind::Scope(fields.one("body")?),
            "Lambda" => NodeKind::Lambda {
                parameters: fields.many("arguments")?,
                variadic: fields.flag("isVariadic"),
                result: fields.optional("resultType")?,
                body: fields.one("body")?,
            },
            "Argument" => NodeKind::Parameter {
                name: fields.one("name")?,
                ty: fields.optional("type")?,
                for_all: fields.flag("isForAll"),
            },
            "MakeArray" => NodeKind::Array(fields.many("elements")?),
            "MakeByteArray" => NodeKind::ByteArray(fields.many("elements")?),
            "MakeDictionary" => NodeKind::Dictionary(fields.many("elements")?),
            "MakeAssociation" => NodeKind::Association { key: fields.one("key")?, value: fields.optional("value")? },
            "Quote" => NodeKind::Quote(fields.one("node")?),
            "QuasiQuote" => NodeKind::QuasiQuote(fields.one("node")?),
            "QuasiUnquote" => NodeKind::Unquote(fields.one("expression")?),
            "Splice" => NodeKind::Splice(fields.one("expression")?),
            "Literal" => {
                let value = self.field(object, "value");
                self.literal_node(self.exact(value, span))
            }
            "Error" => {
                let message = self.field(object, "errorMessage");
                return self.fail(span, self.as_text(&message).unwrap_or_else(|| "a macro has refused this".into()));
            }
            _ => return Ok(None),
        }))
    }

    /// A value as the literal that would be written for it, so that it adapts as that would.
    fn literal_node(&mut self, value: Expr) -> NodeKind {
        let symbol = value.as_constant().and_then(|constant| self.as_symbol(constant));
        match (value.ty, value.as_constant().cloned(), symbol) {
            (.., Some(symbol)) => NodeKind::Literal(Literal::Symbol(symbol)),
            (TypeId::INTEGER, ..) => {
                let integer = self.constant_integer(&value).expect("a constant Integer");
                NodeKind::Literal(i64::try_from(&integer).map_or_else(
                    |_| Literal::LargeInteger(self.ast.large_integers.push(integer.clone())),
                    Literal::Integer,
                ))
            }
            (TypeId::FLOAT64, Some(Constant::Float(bits)), _) => {
                NodeKind::Literal(Literal::Float(f64::from_bits(bits)))
            }
            (TypeId::CHAR32, Some(Constant::Integer(code)), _) => NodeKind::Literal(Literal::Character(code as u32)),
            (ty, Some(Constant::Object(text)), _)
                if self.is_library_subtype(ty, "String") && str::from_utf8(self.machine.bytes(text)).is_ok() =>
            {
                let text = self.as_text(&Constant::Object(text)).expect("a string");
                NodeKind::Literal(Literal::String(self.ast.texts.push(text.into())))
            }
            _ => {
                let node = self.embed(value);
                self.ast[node].kind
            }
        }
    }

    pub(super) fn literal_object(&mut self, literal: Literal) -> Outcome<Constant> {
        let value = self.analyze_literal(literal, None, Span::NONE)?;
        Ok(self.widen(value, TypeId::ANY).as_constant().expect("a literal is a constant").clone())
    }

    pub(in crate::analysis) fn mirror(&mut self, node: NodeId) -> Outcome<Constant> {
        let written = self.as_written(node);
        if let NodeKind::Embedded(id) = self.ast[node].kind
            && let Embedded::Custom(object) = self.macros.embedded[id]
        {
            return Ok(Constant::Object(object));
        }
        let fields = [
            ("__origin", Constant::Integer(i64::from(node.0) + 1)),
            ("__scopes", Constant::Integer(self.ast[written].scopes.0.into())),
            ("__isSealed", Constant::boolean(true)),
        ];
        self.standard_object(&format!("AST{}Node", self.describe_node(node).0), &fields).map(Constant::Object)
    }

    fn origin_of(&mut self, object: ObjectId) -> Option<NodeId> {
        word(&self.field(object, "__origin")).filter(|&origin| origin > 0).map(|origin| NodeId(origin as u32 - 1))
    }

    pub(super) fn reveal_node(&mut self, object: ObjectId, field: u32) -> Outcome<()> {
        let Some(node) = self.origin_of(object) else { return Ok(()) };
        let name = self.program.types.fields(self.class_of(object))[field as usize].name.clone();
        let value = match (&*name, self.ast[node].kind) {
            ("sourcePosition" | "analyzedType", _) if self.field(object, &name) != Constant::Zero => return Ok(()),
            ("sourcePosition", _) => self.position_object(self.ast[node].span)?,
            ("analyzedType", NodeKind::Embedded(id)) => match self.macros.embedded[id] {
                Embedded::Analyzed { ty, .. } => Constant::Object(self.object_of_type(ty)),
                Embedded::Custom(_) => return Ok(()),
            },
            ("analyzedType", _) => return Ok(()),
            _ => return self.unseal(object, node),
        };
        self.set_field(object, &name, &value);
        Ok(())
    }

    fn unseal(&mut self, object: ObjectId, node: NodeId) -> Outcome<()> {
        if word(&self.field(object, "__isSealed")) != Some(1) {
            return Ok(());
        }
        self.set_field(object, "__isSealed", &Constant::boolean(false));
        for (name, part) in self.describe_node(node).1 {
            let value = match part {
                Part::Node(node) => node.map_or(Ok(Constant::Zero), |node| self.mirror(node))?,
                Part::Nodes(nodes) => {
                    let mirrors = nodes.into_iter().map(|node| self.mirror(node)).collect::<Outcome<Vec<_>>>()?;
                    self.array_object(&mirrors)?
                }
                Part::Flag(flag) => Constant::boolean(flag),
                Part::Literal(literal) => self.literal_object(literal)?,
                Part::Value(value) => value,
            };
            self.set_field(object, name, &value);
        }
        Ok(())
    }

    /// The node that an object stands for. What has no position of its own gets `span`.
    pub(super) fn node_of(&mut self, value: &Constant, span: Span) -> Outcome<NodeId> {
        self.node_at_depth(value, span, 0, &mut Visits::default())
    }

    fn node_at_depth(&mut self, value: &Constant, span: Span, depth: usize, visits: &mut Visits) -> Outcome<NodeId> {
        let class = self.machine.type_of(value);
        let (&Constant::Object(object), true) = (value, self.is_library_subtype(class, "ASTNode")) else {
            let giver = self.errors.origin.as_ref().map_or("this code".into(), |origin| origin.what.clone());
            return self.fail_with_help(
                span,
                format!("expected a node, but {giver} gave {}", self.describe_answer(value)),
                "a macro context's `literal:` makes a node of a value",
            );
        };
        if depth > MAX_DEPTH {
            return self.fail(span, format!("the macro's result is nested over {MAX_DEPTH} deep, or contains itself"));
        }
        let origin = self.origin_of(object);
        let position = self.field(object, "sourcePosition");
        let position = self.span_of_position(&position);
        if let Some(origin) = origin.filter(|_| word(&self.field(object, "__isSealed")) == Some(1)) {
            let moved = position.filter(|&span| span != self.ast[origin].span);
            return Ok(moved.map_or(origin, |span| self.ast.nodes.push(Node { span, ..self.ast[origin] })));
        }
        visits.repeats += usize::from(!visits.seen.insert(object));
        if visits.repeats > MAX_REPEATS {
            return self.give_up(span, format!("the macro's result repeats its own parts over {MAX_REPEATS} times"));
        }
        // No expansion leads from a reader's templates back to the user's line, so they take the enclosing position.
        let is_at_home = |own: &Span| own.file == span.file || !self.macros.foreign_files.contains(&span.file);
        let span = position.or(origin.map(|origin| self.ast[origin].span).filter(is_at_home)).unwrap_or(span);
        let is_custom = self.is_custom_node_class(class)?;
        let built_in =
            self.program.types.ancestry(class).find(|&above| self.classes.info(above).standard_name.is_some());
        let name = self.type_name(built_in.expect("`ASTNode` is the library's"));
        let kind = if is_custom || !name.starts_with("AST") {
            None
        } else {
            self.rebuild_node(&name["AST".len()..name.len() - "Node".len()], object, span, depth, visits)?
        };
        let Some(kind) = kind else { return Ok(self.add_embedded(Embedded::Custom(object), span)) };
        let scopes = Scopes(word(&self.field(object, "__scopes")).unwrap_or(0) as u32);
        let node = self.ast.nodes.push(Node { kind, span, scopes });
        origin.into_iter().for_each(|origin| self.macros.hooks.inherit(node, origin));
        Ok(node)
    }

    pub(super) fn describe_answer(&self, value: &Constant) -> String {
        match self.machine.type_of(value) {
            TypeId::NIL => "nil".to_owned(),
            class => format!("a value of type `{}`", self.type_name(self.static_type(class))),
        }
    }
}

/// Reads the fields of a node object as syntax.
struct Fields<'a> {
    compiler: &'a mut Compiler,
    object: ObjectId,
    span: Span,
    depth: usize,
    visits: &'a mut Visits,
}

impl Fields<'_> {
    fn missing<T>(&mut self, name: &str, wanted: &str) -> Outcome<T> {
        let class = self.compiler.type_name(self.compiler.class_of(self.object));
        self.compiler.fail(self.span, format!("the `{name}` of this `{class}` must be {wanted}"))
    }

    fn optional(&mut self, name: &str) -> Outcome<Option<NodeId>> {
        match self.compiler.field(self.object, name) {
            Constant::Zero => Ok(None),
            value => self.compiler.node_at_depth(&value, self.span, self.depth, self.visits).map(Some),
        }
    }

    fn one(&mut self, name: &str) -> Outcome<NodeId> {
        self.optional(name)?.map_or_else(|| self.missing(name, "a node, not nil"), Ok)
    }

    fn all(&mut self, name: &str) -> Outcome<Vec<NodeId>> {
        let Constant::Object(array) = self.compiler.field(self.object, name) else { return Ok(Vec::new()) };
        let elements = self.compiler.elements(array);
        elements
            .iter()
            .map(|element| self.compiler.node_at_depth(element, self.span, self.depth, self.visits))
            .collect()
    }

    fn many(&mut self, name: &str) -> Outcome<List> {
        self.all(name).map(|nodes| self.compiler.ast.add_list(&nodes))
    }

    fn flag(&mut self, name: &str) -> bool {
        word(&self.compiler.field(self.object, name)) == Some(1)
    }

    fn symbol(&mut self, name: &str) -> Outcome<Symbol> {
        let value = self.compiler.field(self.object, name);
        self.compiler.as_symbol(&value).map_or_else(|| self.missing(name, "a symbol"), Ok)
    }
}
