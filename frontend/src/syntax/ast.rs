//! The abstract syntax tree: one arena of immutable nodes, for every file and every expansion.

use super::{Symbol, Symbols};
use num_bigint::BigInt;
use smelt_tast::{Name, Span, Table, id};

id!(NodeId);
id!(BigId);
id!(TextId);
id! {
    /// Something of the analyser's that a macro has put into a tree.
    EmbeddedId
}
id! {
    /// The scopes that macro expansions have put on a name.
    Scopes
}

impl Scopes {
    /// Those of a name straight from a file.
    pub const NONE: Scopes = Scopes(0);
}

/// No parsed tree is deeper than this, and no operator chain longer, so that walking one by recursion is safe.
pub const MAX_DEPTH: usize = 5_000;

#[derive(Clone, Copy, Debug)]
pub struct Node {
    pub kind: NodeKind,
    pub span: Span,
    /// It matters on identifiers and on symbol literals, since `let x` names its variable with a selector.
    pub scopes: Scopes,
}

/// A run of nodes: see [`Ast::list`].
#[derive(Clone, Copy, Debug, Default)]
pub struct List {
    start: u32,
    length: u32,
}

impl List {
    pub fn len(self) -> usize {
        self.length as usize
    }

    pub fn is_empty(self) -> bool {
        self.length == 0
    }
}

#[derive(Clone, Copy, Debug)]
pub enum Literal {
    Integer(i64),
    /// Outside `i64`.
    LargeInteger(BigId),
    Float(f64),
    Character(u32),
    String(TextId),
    Symbol(Symbol),
}

/// Selectors, operators and the names of parameters are symbol literals, or unquotes that will give one. The selector
/// of a keyword message has the span of its first keyword.
#[derive(Clone, Copy, Debug)]
pub enum NodeKind {
    Literal(Literal),
    Identifier(Symbol),
    /// Also `a := b`, `a ::+ b`, a lone binary operator, `a[i]` (`[]:`), `a[]`, `a {}` (`{}:`), `#[]:` and `#{}:`.
    Send {
        receiver: NodeId,
        selector: NodeId,
        arguments: List,
    },
    /// Two or more binary operators in a row.
    Operators {
        operands: List,
        operators: List,
    },
    /// Each message is a `CascadeMessage`. With no receiver, each is a keyword call.
    Cascade {
        receiver: Option<NodeId>,
        messages: List,
    },
    CascadeMessage {
        selector: NodeId,
        arguments: List,
    },
    /// `f(x)`, or with `keyword` the receiverless `if: c then: a`, whose callee is the identifier `if:then:`.
    Apply {
        callee: NodeId,
        arguments: List,
        keyword: bool,
    },
    /// A file, or the inside of braces.
    Sequence {
        pragmas: List,
        statements: List,
    },
    Pragma {
        selector: NodeId,
        arguments: List,
    },
    /// Braces with no bar, around a `Sequence`.
    Scope(NodeId),
    /// Braces with a bar. Each parameter is a `Parameter`, and the body a `Sequence`.
    Lambda {
        parameters: List,
        variadic: bool,
        result: Option<NodeId>,
        body: NodeId,
    },
    Parameter {
        name: NodeId,
        ty: Option<NodeId>,
        for_all: bool,
    },
    /// `()`, commas and `#(...)`.
    Array(List),
    ByteArray(List),
    /// Of `Association`s.
    Dictionary(List),
    /// In `k: v` the key is a symbol literal without the colon.
    Association {
        key: NodeId,
        value: Option<NodeId>,
    },
    Quote(NodeId),
    QuasiQuote(NodeId),
    Unquote(NodeId),
    Splice(NodeId),
    Embedded(EmbeddedId),
}

#[derive(Default)]
pub struct Ast {
    pub nodes: Table<NodeId, Node>,
    pub symbols: Symbols,
    pub large_integers: Table<BigId, BigInt>,
    /// String literals, with their escapes decoded.
    pub texts: Table<TextId, Name>,
    lists: Vec<NodeId>,
}

impl Ast {
    pub fn add(&mut self, kind: NodeKind, span: Span) -> NodeId {
        self.nodes.push(Node { kind, span, scopes: Scopes::NONE })
    }

    pub fn add_list(&mut self, nodes: &[NodeId]) -> List {
        let list = List { start: self.lists.len() as u32, length: nodes.len() as u32 };
        self.lists.extend_from_slice(nodes);
        list
    }

    pub fn list(&self, list: List) -> &[NodeId] {
        &self.lists[list.start as usize..][..list.len()]
    }

    /// The symbol that a symbol literal holds.
    pub fn symbol(&self, node: NodeId) -> Option<Symbol> {
        match self[node].kind {
            NodeKind::Literal(Literal::Symbol(symbol)) => Some(symbol),
            _ => None,
        }
    }

    /// The nodes directly inside one, in the order in which they are written, but for a chain's operators.
    pub fn children(&self, node: NodeId) -> Vec<NodeId> {
        let list = |list| self.list(list);
        match self[node].kind {
            NodeKind::Literal(_) | NodeKind::Identifier(_) | NodeKind::Embedded(_) => Vec::new(),
            NodeKind::Send { receiver, selector, arguments } => [&[receiver, selector], list(arguments)].concat(),
            NodeKind::Operators { operands: first, operators: second }
            | NodeKind::Sequence { pragmas: first, statements: second } => [list(first), list(second)].concat(),
            NodeKind::Cascade { receiver, messages } => [receiver.as_slice(), list(messages)].concat(),
            NodeKind::CascadeMessage { selector: head, arguments }
            | NodeKind::Pragma { selector: head, arguments }
            | NodeKind::Apply { callee: head, arguments, .. } => [&[head], list(arguments)].concat(),
            NodeKind::Lambda { parameters, result, body, .. } => {
                [list(parameters), result.as_slice(), &[body]].concat()
            }
            NodeKind::Parameter { name, ty, .. } => [ty.as_slice(), &[name]].concat(),
            NodeKind::Array(elements) | NodeKind::ByteArray(elements) | NodeKind::Dictionary(elements) => {
                list(elements).to_vec()
            }
            NodeKind::Association { key, value } => [&[key], value.as_slice()].concat(),
            NodeKind::Scope(only)
            | NodeKind::Quote(only)
            | NodeKind::QuasiQuote(only)
            | NodeKind::Unquote(only)
            | NodeKind::Splice(only) => vec![only],
        }
    }

    /// `kind` with other nodes in the places of those that [`Ast::children`] lists.
    pub fn with_children(&mut self, mut kind: NodeKind, children: &[NodeId]) -> NodeKind {
        enum Slot<'a> {
            One(&'a mut NodeId),
            Optional(&'a mut Option<NodeId>),
            Many(&'a mut List),
        }
        use Slot::{Many, One, Optional};
        let slots = match &mut kind {
            NodeKind::Literal(_) | NodeKind::Identifier(_) | NodeKind::Embedded(_) => Vec::new(),
            NodeKind::Send { receiver, selector, arguments } => vec![One(receiver), One(selector), Many(arguments)],
            NodeKind::Operators { operands: first, operators: second }
            | NodeKind::Sequence { pragmas: first, statements: second } => vec![Many(first), Many(second)],
            NodeKind::Cascade { receiver, messages } => vec![Optional(receiver), Many(messages)],
            NodeKind::CascadeMessage { selector: head, arguments }
            | NodeKind::Pragma { selector: head, arguments }
            | NodeKind::Apply { callee: head, arguments, .. } => vec![One(head), Many(arguments)],
            NodeKind::Lambda { parameters, result, body, .. } => vec![Many(parameters), Optional(result), One(body)],
            NodeKind::Parameter { name, ty, .. } => vec![Optional(ty), One(name)],
            NodeKind::Array(all) | NodeKind::ByteArray(all) | NodeKind::Dictionary(all) => vec![Many(all)],
            NodeKind::Association { key, value } => vec![One(key), Optional(value)],
            NodeKind::Scope(only)
            | NodeKind::Quote(only)
            | NodeKind::QuasiQuote(only)
            | NodeKind::Unquote(only)
            | NodeKind::Splice(only) => vec![One(only)],
        };
        let mut children = children.iter().copied();
        for slot in slots {
            match slot {
                One(node) | Optional(Some(node)) => *node = children.next().expect("a node for each child"),
                Optional(None) => {}
                Many(list) => *list = self.add_list(&children.by_ref().take(list.len()).collect::<Vec<_>>()),
            }
        }
        kind
    }
}

impl std::ops::Index<NodeId> for Ast {
    type Output = Node;

    fn index(&self, node: NodeId) -> &Node {
        &self.nodes[node]
    }
}
