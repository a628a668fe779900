//! What a Tonel file says, read from its syntax tree.
//!
//! Invariant: the tree is a sequence of definitions and methods. `Class {...}` applies its first word to a dictionary.
//! A method sends `>>` to its class, with its dictionary, its pattern and its body.

use super::{Ast, NodeId, NodeKind, Symbol, comments_in};
use crate::Diagnostic;
use smelt_tast::{Name, Span};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DefinitionKind {
    Class,
    Trait,
    Extension,
    Package,
}

/// A name in a definition, and where it stands.
#[derive(Clone, Debug)]
pub struct Named {
    pub name: Name,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub struct Definition {
    pub kind: DefinitionKind,
    pub name: Named,
    pub comment: Option<String>,
    pub superclass: Option<Named>,
    pub instance_variables: Vec<Named>,
    pub class_variables: Vec<Named>,
    pub class_instance_variables: Vec<Named>,
    pub pools: Vec<Named>,
    /// A trait expression, unparsed.
    pub traits: Option<Named>,
    /// The package's name, or in the old spelling the category.
    pub package: Option<Name>,
}

#[derive(Clone, Debug)]
pub struct MethodSource {
    pub class: Symbol,
    pub is_class_side: bool,
    pub selector: Symbol,
    /// Of the pattern.
    pub span: Span,
    pub category: Name,
    pub parameters: Vec<NodeId>,
    /// See [`Ast::body`].
    pub body: NodeId,
    /// The comments before its first statement.
    pub comment: Option<String>,
}

#[derive(Clone, Debug)]
pub struct TonelFile {
    pub definition: Definition,
    pub methods: Vec<MethodSource>,
}

impl TonelFile {
    /// `root` is what [`super::parse_tonel`] made of `text`.
    pub fn read(ast: &Ast, root: NodeId, text: &str) -> Result<TonelFile, Vec<Diagnostic>> {
        TonelFile::read_items(ast, root, &ast.children(root), text, 0)
    }

    /// For a text in which each definition starts what could be a file of its own.
    pub fn read_several(ast: &Ast, root: NodeId, text: &str) -> Result<Vec<TonelFile>, Vec<Diagnostic>> {
        let is_method = |_: &NodeId, &item: &NodeId| matches!(ast[item].kind, NodeKind::Send { .. });
        let mut start = 0;
        let read = |items: &[NodeId]| {
            let start = std::mem::replace(&mut start, ast[items[items.len() - 1]].span.end);
            TonelFile::read_items(ast, root, items, text, start)
        };
        ast.children(root).chunk_by(is_method).map(read).collect()
    }

    fn read_items(
        ast: &Ast,
        root: NodeId,
        items: &[NodeId],
        text: &str,
        start: u32,
    ) -> Result<TonelFile, Vec<Diagnostic>> {
        let mut reader = Reader { ast, text, errors: Vec::new() };
        let Some(definition) = items.first().and_then(|&first| reader.definition(first, start)) else {
            let start = items.first().map_or(ast[root].span, |&first| ast[first].span);
            let missing = Diagnostic::error(Span { end: start.start, ..start }, "this file has no definition")
                .help("a Tonel file starts with `Class {...}`, `Trait {...}` or `Extension { #name : 'Foo' }`");
            return Err(if reader.errors.is_empty() { vec![missing] } else { reader.errors });
        };
        let methods = items[1..].iter().filter_map(|&item| reader.method(item, &definition.name)).collect();
        if reader.errors.is_empty() { Ok(TonelFile { definition, methods }) } else { Err(reader.errors) }
    }
}

struct Reader<'a> {
    ast: &'a Ast,
    text: &'a str,
    errors: Vec<Diagnostic>,
}

impl Reader<'_> {
    /// Its comment lies after `start`.
    fn definition(&mut self, node: NodeId, start: u32) -> Option<Definition> {
        let ast = self.ast;
        let NodeKind::Apply { callee, arguments, .. } = ast[node].kind else { return None };
        let kind = match &**ast.symbols.name(ast.variable(callee)) {
            "Class" => DefinitionKind::Class,
            "Trait" => DefinitionKind::Trait,
            "Extension" => DefinitionKind::Extension,
            "Package" => DefinitionKind::Package,
            other => {
                return self.refuse(callee, format!("expected `Class`, `Trait` or `Extension`, found `{other}`"));
            }
        };
        let map = ast.list(arguments)[0];
        let Some(name) = self.entry(map, "name") else {
            return self.refuse(callee, "this definition has no `#name`");
        };
        Some(Definition {
            kind,
            name: self.named(name)?,
            comment: self.comments(start, ast[node].span.start),
            superclass: self.one(map, "superclass").filter(|superclass| &*superclass.name != "nil"),
            instance_variables: self.list(map, "instVars"),
            class_variables: self.list(map, "classVars"),
            class_instance_variables: self.list(map, "classInstVars"),
            pools: self.list(map, "pools"),
            traits: self.one(map, "traits"),
            package: self.one(map, "package").or_else(|| self.one(map, "category")).map(|package| package.name),
        })
    }

    fn method(&mut self, node: NodeId, owner: &Named) -> Option<MethodSource> {
        let ast = self.ast;
        let NodeKind::Send { receiver, arguments, .. } = ast[node].kind else {
            return self.refuse(node, "a Tonel file holds one definition, and this is a second");
        };
        let &[map, pattern, body] = ast.list(arguments) else { unreachable!("a method has three parts") };
        let (class, is_class_side) = match ast[receiver].kind {
            NodeKind::Send { receiver, selector, .. } => match ast.text(selector) {
                Some("class" | "classSide" | "classTrait") => (receiver, true),
                _ => return self.refuse(selector, "expected `class` or `>>`"),
            },
            _ => (receiver, false),
        };
        let name = ast.symbols.name(ast.variable(class));
        if *name != owner.name {
            return self.refuse(class, format!("this method says `{name}`, but its file is for `{}`", owner.name));
        }
        let message = ast.message(pattern);
        let first_statement = ast.body(body).statements.first();
        let opening_end = first_statement.map_or(ast[body].span.end, |&first| ast[first].span.start);
        Some(MethodSource {
            class: ast.variable(class),
            is_class_side,
            selector: message.selector,
            span: ast[pattern].span,
            category: self.one(map, "category").map_or_else(|| "as yet unclassified".into(), |category| category.name),
            parameters: message.arguments.to_vec(),
            body,
            comment: self.comments(ast[body].span.start, opening_end),
        })
    }

    fn comments(&self, start: u32, end: u32) -> Option<String> {
        Some(comments_in(self.text, start..end).join("\n")).filter(|comment| !comment.is_empty())
    }

    fn entry(&self, map: NodeId, wanted: &str) -> Option<NodeId> {
        self.ast.children(map).into_iter().find_map(|pair| match self.ast[pair].kind {
            NodeKind::Association { key, value } if self.ast.text(key) == Some(wanted) => value,
            _ => None,
        })
    }

    fn one(&mut self, map: NodeId, key: &str) -> Option<Named> {
        self.named(self.entry(map, key)?)
    }

    fn list(&mut self, map: NodeId, key: &str) -> Vec<Named> {
        let ast = self.ast;
        let elements = self.entry(map, key).and_then(|value| match ast[value].kind {
            NodeKind::Array(elements) => Some(ast.list(elements)),
            _ => self.refuse(value, format!("`#{key}` takes a list, as in `[ 'a', 'b' ]`")),
        });
        elements.unwrap_or_default().iter().filter_map(|&element| self.named(element)).collect()
    }

    fn named(&mut self, node: NodeId) -> Option<Named> {
        let name = match (self.ast.text(node), self.ast[node].kind) {
            (Some(text), _) => text,
            (_, NodeKind::Identifier(word)) if &**self.ast.symbols.name(word) == "nil" => "nil",
            _ => return self.refuse(node, "expected a string or a symbol"),
        };
        Some(Named { name: name.into(), span: self.ast[node].span })
    }

    fn refuse<T>(&mut self, node: NodeId, message: impl Into<String>) -> Option<T> {
        self.errors.push(Diagnostic::error(self.ast[node].span, message));
        None
    }
}
