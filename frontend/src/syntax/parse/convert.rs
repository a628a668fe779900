//! Builds the syntax tree from the concrete one, from the leaves up.
//!
//! Invariant: a rule's parts are as `grammar.js` lists them, since comments and unexpected tokens are set aside and a
//! tree that was cut short is not converted.

use super::concrete::{Grammar, Kind, Piece, Step, Tree};
use super::literal::{self, Complaint};
use crate::Diagnostic;
use crate::syntax::{Ast, List, Literal, MAX_DEPTH, NodeId, NodeKind};
use num_bigint::BigInt;
use smelt_tast::{FileId, Span};

pub struct Converted {
    /// `None` if a token did not fit the grammar.
    pub root: Option<NodeId>,
    /// What is wrong although it fits the grammar.
    pub errors: Vec<Diagnostic>,
}

pub fn convert(ast: &mut Ast, file: FileId, text: &str, tree: &Tree) -> Converted {
    if tree.is_cut_short() {
        return Converted { root: None, errors: Vec::new() };
    }
    let mut converter = Converter { ast, file, text, grammar: tree.grammar, errors: Vec::new(), too_deep: false };
    let mut parts: Vec<Part> = Vec::new();
    let mut first_parts = Vec::new();
    let mut all_fit = true;
    tree.walk(|step| match step {
        // A header's parts count as its block's.
        Step::Enter(Kind::Header) | Step::Leave(Piece { kind: Kind::Header, .. }) => {}
        Step::Enter(_) => first_parts.push(parts.len()),
        Step::Leaf(piece) => match piece.kind {
            Kind::Comment => {}
            Kind::Unexpected => all_fit = false,
            Kind::SourceFile => parts.push(converter.rule(piece, &[])),
            _ => parts.push(Part { piece, node: None, depth: 1, parentheses: 0 }),
        },
        Step::Leave(piece) => {
            let first = first_parts.pop().unwrap_or_default();
            let part = converter.rule(piece, &parts[first..]);
            parts.truncate(first);
            parts.push(part);
        }
    });
    Converted { root: parts[0].node.filter(|_| all_fit), errors: converter.errors }
}

pub fn too_deep(grammar: Grammar, span: Span) -> Diagnostic {
    Diagnostic::error(span, format!("this code nests or chains more than {MAX_DEPTH} levels deep")).help(
        match grammar {
            Grammar::Sysmel => "name some of its parts with `let`",
            Grammar::Tonel => "keep some of its parts in temporaries",
        },
    )
}

#[derive(Clone, Copy)]
pub struct Part {
    pub piece: Piece,
    /// A token has none yet, since its place says whether it is a name, a selector or a mark.
    pub node: Option<NodeId>,
    depth: usize,
    /// How deeply they nest. They add nothing to the tree.
    parentheses: usize,
}

pub struct Converter<'a> {
    pub ast: &'a mut Ast,
    file: FileId,
    pub text: &'a str,
    grammar: Grammar,
    pub errors: Vec<Diagnostic>,
    too_deep: bool,
}

impl Converter<'_> {
    fn rule(&mut self, piece: Piece, parts: &[Part]) -> Part {
        let levels = match piece.kind {
            Kind::Parenthesized => 0,
            Kind::Block => 2,
            // A chain becomes nested sends.
            Kind::BinarySend => parts.len() / 2,
            _ => 1,
        };
        let depth = levels + parts.iter().map(|part| part.depth).max().unwrap_or(0);
        let parentheses = usize::from(piece.kind == Kind::Parenthesized)
            + parts.iter().map(|part| part.parentheses).max().unwrap_or(0);
        if depth.max(parentheses) > MAX_DEPTH && !std::mem::replace(&mut self.too_deep, true) {
            self.errors.push(too_deep(self.grammar, self.span(piece)));
        }
        let node = match (piece.kind, parts) {
            (Kind::Parenthesized, [_, inner, _]) => self.term(*inner),
            _ => {
                let kind = self.node_kind(piece, parts);
                self.ast.add(kind, self.span(piece))
            }
        };
        Part { piece, node: Some(node), depth, parentheses }
    }

    fn node_kind(&mut self, piece: Piece, parts: &[Part]) -> NodeKind {
        if self.grammar == Grammar::Tonel
            && let Some(kind) = self.smalltalk_rule(piece, parts)
        {
            return kind;
        }
        match piece.kind {
            Kind::SourceFile => self.sequence(parts),
            Kind::Pragma => {
                let (selector, arguments) = self.message(&parts[1..parts.len() - 1]);
                NodeKind::Pragma { selector, arguments }
            }
            Kind::Tuple | Kind::Parenthesized => NodeKind::Array(self.terms(parts)),
            Kind::LowSend => self.send(parts[0], &parts[2..]),
            Kind::BinarySend if parts.len() > 3 => self.operators(parts),
            Kind::Assignment | Kind::KeywordSend | Kind::BinarySend | Kind::UnarySend => {
                self.send(parts[0], &parts[1..])
            }
            Kind::KeywordCall => {
                let (name, arguments) = self.keyword_message(parts);
                let callee = NodeKind::Identifier(self.ast.symbols.intern(&name));
                NodeKind::Apply { callee: self.ast.add(callee, self.span(parts[0].piece)), arguments, keyword: true }
            }
            Kind::Cascade => self.cascade(parts),
            Kind::CallCascade => self.call_cascade(parts),
            Kind::Message => {
                let (selector, arguments) = self.message(parts);
                NodeKind::CascadeMessage { selector, arguments }
            }
            Kind::Application => {
                NodeKind::Apply { callee: self.term(parts[0]), arguments: self.terms(&parts[1..]), keyword: false }
            }
            Kind::Subscript | Kind::Juxtaposition => self.bracket_send(parts),
            Kind::Quote => NodeKind::Quote(self.term(parts[1])),
            Kind::QuasiQuote => NodeKind::QuasiQuote(self.term(parts[1])),
            Kind::Unquote => NodeKind::Unquote(self.term(parts[1])),
            Kind::Splice => NodeKind::Splice(self.term(parts[1])),
            Kind::Block => self.block(piece, parts),
            Kind::Parameter => self.parameter(parts),
            Kind::ByteArray => NodeKind::ByteArray(self.terms(parts)),
            Kind::Dictionary => NodeKind::Dictionary(self.terms(parts)),
            Kind::Entry => self.entry(parts),
            Kind::LiteralArray => self.literal_array(&parts[1..parts.len() - 1]),
            token => unreachable!("{token:?} has no parts"),
        }
    }

    fn sequence(&mut self, parts: &[Part]) -> NodeKind {
        let (pragmas, statements) = parts.split_at(parts.partition_point(|part| part.piece.kind == Kind::Pragma));
        NodeKind::Sequence { pragmas: self.terms(pragmas), statements: self.terms(statements) }
    }

    fn block(&mut self, piece: Piece, parts: &[Part]) -> NodeKind {
        let inside = &parts[1..parts.len() - 1];
        let (parameters, rest) = inside.split_at(inside.partition_point(|part| part.piece.kind == Kind::Parameter));
        let bar = rest.iter().take(4).position(|part| self.is_mark(*part, "|"));
        let sequence = self.sequence(&rest[bar.map_or(0, |bar| bar + 1)..]);
        let body = self.ast.add(sequence, self.span(piece));
        // Parameters with no bar after them mean nothing.
        let Some(bar) = bar else { return NodeKind::Scope(body) };
        let result = match rest[..bar] {
            [.., _, result] => Some(self.term(result)),
            _ => None,
        };
        let variadic = rest[0].piece.kind == Kind::Ellipsis;
        NodeKind::Lambda { parameters: self.terms(parameters), variadic, result, body }
    }

    fn parameter(&mut self, parts: &[Part]) -> NodeKind {
        let ty = match *parts {
            [.., _, ty, _, _] => Some(self.term(ty)),
            _ => None,
        };
        NodeKind::Parameter { name: self.selector(parts[parts.len() - 1]), ty, for_all: self.is_mark(parts[1], "*") }
    }

    fn entry(&mut self, parts: &[Part]) -> NodeKind {
        let key = match parts[0].piece {
            keyword @ Piece { kind: Kind::Keyword, .. } => {
                self.symbol(keyword.text(self.text).trim_end_matches(':'), keyword)
            }
            _ => self.term(parts[0]),
        };
        let value = parts[1..].iter().find(|part| part.piece.kind != Kind::Mark).map(|&value| self.term(value));
        NodeKind::Association { key, value }
    }

    fn literal_array(&mut self, elements: &[Part]) -> NodeKind {
        let element = |&part: &Part| match part.piece.kind {
            Kind::Integer | Kind::Float | Kind::Character | Kind::String | Kind::Symbol => self.term(part),
            _ if self.grammar == Grammar::Tonel && matches!(part.piece.text(self.text), "nil" | "true" | "false") => {
                self.term(part)
            }
            _ => self.selector(part),
        };
        let elements: Vec<NodeId> = elements.iter().map(element).collect();
        NodeKind::Array(self.ast.add_list(&elements))
    }

    fn send(&mut self, receiver: Part, message: &[Part]) -> NodeKind {
        let receiver = self.term(receiver);
        let (selector, arguments) = self.message(message);
        NodeKind::Send { receiver, selector, arguments }
    }

    /// `a[i]`, `a[]`, or a receiver followed by a block, bytes or a dictionary.
    fn bracket_send(&mut self, parts: &[Part]) -> NodeKind {
        let (name, opener_length) = match parts[1].piece.kind {
            Kind::Block => ("{}:", 1),
            Kind::ByteArray => ("#[]:", 2),
            Kind::Dictionary => ("#{}:", 2),
            _ if parts.len() == 3 => ("[]", 1),
            _ => ("[]:", 1),
        };
        let opener = Piece { end: parts[1].piece.start + opener_length, ..parts[1].piece };
        let receiver = self.term(parts[0]);
        NodeKind::Send { receiver, selector: self.symbol(name, opener), arguments: self.terms(&parts[1..]) }
    }

    fn operators(&mut self, parts: &[Part]) -> NodeKind {
        let operands: Vec<NodeId> = parts.iter().step_by(2).map(|&part| self.term(part)).collect();
        let operators: Vec<NodeId> = parts[1..].iter().step_by(2).map(|&part| self.selector(part)).collect();
        NodeKind::Operators { operands: self.ast.add_list(&operands), operators: self.ast.add_list(&operators) }
    }

    /// The selector and arguments of a unary, binary or keyword message.
    fn message(&mut self, parts: &[Part]) -> (NodeId, List) {
        if parts[0].piece.kind != Kind::Keyword {
            return (self.selector(parts[0]), self.terms(&parts[1..]));
        }
        let (name, arguments) = self.keyword_message(parts);
        (self.symbol(&name, parts[0].piece), arguments)
    }

    fn keyword_message(&mut self, parts: &[Part]) -> (String, List) {
        let mut name = String::new();
        let mut arguments = Vec::with_capacity(parts.len() / 2);
        for [keyword, argument] in parts.as_chunks().0 {
            self.errors.extend(super::errors::cramped_assignment(self.file, self.text, keyword.piece));
            name += keyword.piece.text(self.text);
            arguments.push(self.term(*argument));
        }
        (name, self.ast.add_list(&arguments))
    }

    fn cascade(&mut self, parts: &[Part]) -> NodeKind {
        let head = self.term(parts[0]);
        let NodeKind::Send { receiver, selector, arguments } = self.ast[head].kind else {
            let help = match self.ast[head].kind {
                NodeKind::Operators { .. } => "put all but the last operation in parentheses",
                _ => "statements are separated by `.`",
            };
            let message = "`;` continues a cascade, so it must follow a single message send";
            self.errors.push(Diagnostic::error(self.span(parts[1].piece), message).help(help));
            return NodeKind::Cascade { receiver: Some(head), messages: self.terms(&parts[1..]) };
        };
        let span = self.ast[selector].span.through(self.ast[head].span);
        let first = self.ast.add(NodeKind::CascadeMessage { selector, arguments }, span);
        let messages: Vec<NodeId> = [first].into_iter().chain(parts[1..].iter().filter_map(|part| part.node)).collect();
        NodeKind::Cascade { receiver: Some(receiver), messages: self.ast.add_list(&messages) }
    }

    fn call_cascade(&mut self, parts: &[Part]) -> NodeKind {
        for call in parts.iter().filter_map(|part| part.node) {
            if let NodeKind::Apply { callee, arguments, .. } = self.ast[call].kind
                && let NodeKind::Identifier(name) = self.ast[callee].kind
            {
                self.ast.nodes[callee].kind = NodeKind::Literal(Literal::Symbol(name));
                self.ast.nodes[call].kind = NodeKind::CascadeMessage { selector: callee, arguments };
            }
        }
        NodeKind::Cascade { receiver: None, messages: self.terms(parts) }
    }

    /// The parts that are not marks.
    pub fn terms(&mut self, parts: &[Part]) -> List {
        let terms = parts.iter().filter(|part| part.piece.kind != Kind::Mark);
        let nodes: Vec<NodeId> = terms.map(|&part| self.term(part)).collect();
        self.ast.add_list(&nodes)
    }

    pub fn term(&mut self, part: Part) -> NodeId {
        part.node.unwrap_or_else(|| {
            let kind = self.token(part.piece).unwrap_or_else(|(message, help)| {
                self.errors.push(Diagnostic::error(self.span(part.piece), message).help(help));
                NodeKind::Literal(Literal::Integer(0))
            });
            self.ast.add(kind, self.span(part.piece))
        })
    }

    fn token(&mut self, piece: Piece) -> Result<NodeKind, Complaint> {
        if self.grammar == Grammar::Tonel {
            return self.smalltalk_token(piece);
        }
        let token = piece.text(self.text);
        Ok(NodeKind::Literal(match piece.kind {
            Kind::Integer => match token.parse() {
                Ok(plain) => Literal::Integer(plain),
                Err(_) => self.integer(literal::integer(token)?),
            },
            Kind::Float => Literal::Float(literal::float(token)?),
            Kind::Character => Literal::Character(literal::character(token)?),
            Kind::String => Literal::String(self.ast.texts.push(literal::quoted(token).into())),
            Kind::Symbol if token.ends_with('"') => {
                Literal::Symbol(self.ast.symbols.intern(&literal::quoted(&token[1..])))
            }
            Kind::Symbol => Literal::Symbol(self.ast.symbols.intern(&token[1..])),
            _ => return Ok(NodeKind::Identifier(self.ast.symbols.intern(token))),
        }))
    }

    pub fn integer(&mut self, value: BigInt) -> Literal {
        let small = i64::try_from(&value).map(Literal::Integer);
        small.unwrap_or_else(|_| Literal::LargeInteger(self.ast.large_integers.push(value)))
    }

    /// A token as a symbol. What is already a node, such as an unquote, stays one.
    pub fn selector(&mut self, part: Part) -> NodeId {
        part.node.unwrap_or_else(|| self.symbol(part.piece.text(self.text), part.piece))
    }

    fn symbol(&mut self, name: &str, piece: Piece) -> NodeId {
        let symbol = self.ast.symbols.intern(name);
        self.ast.add(NodeKind::Literal(Literal::Symbol(symbol)), self.span(piece))
    }

    fn is_mark(&self, part: Part, mark: &str) -> bool {
        part.piece.kind == Kind::Mark && part.piece.text(self.text) == mark
    }

    pub fn span(&self, piece: Piece) -> Span {
        piece.span(self.file)
    }
}
