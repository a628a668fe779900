//! Smalltalk's view of the syntax tree.
//!
//! Invariant: a method holds only the kinds of node that `Form` names. Where Sysmel has no node of its own, it is
//! spelt as Sysmel would: `^e` applies `return:`, and `| a b |` is a first statement that applies `let:`.

use super::{Ast, Literal, NodeId, NodeKind, Symbol};
use smelt_tast::Span;

pub(super) const RETURN: &str = "return:";
pub(super) const TEMPORARIES: &str = "let:";

#[derive(Clone, Copy, Debug)]
pub enum Form<'a> {
    Literal(Literal),
    /// Also `nil`, `true`, `false`, `self`, `super` and `thisContext`.
    Variable(Symbol),
    Assign {
        variable: NodeId,
        value: NodeId,
    },
    Return(NodeId),
    Send {
        receiver: NodeId,
        message: Message<'a>,
    },
    /// See [`Ast::message`].
    Cascade {
        receiver: NodeId,
        messages: &'a [NodeId],
    },
    /// See [`Ast::variable`] and [`Ast::body`].
    Block {
        parameters: &'a [NodeId],
        body: NodeId,
    },
    /// Both `#(...)` and `{...}`.
    Array(&'a [NodeId]),
    Bytes(&'a [NodeId]),
}

#[derive(Clone, Copy, Debug)]
pub struct Message<'a> {
    pub selector: Symbol,
    /// Of the selector, or its first keyword.
    pub span: Span,
    pub arguments: &'a [NodeId],
}

/// The inside of a method or a block.
#[derive(Clone, Copy, Debug)]
pub struct Body<'a> {
    pub pragmas: &'a [NodeId],
    pub temporaries: &'a [NodeId],
    pub statements: &'a [NodeId],
}

impl Ast {
    /// What an expression or a statement of a Smalltalk method is.
    pub fn form(&self, node: NodeId) -> Form<'_> {
        match self[node].kind {
            NodeKind::Literal(literal) => Form::Literal(literal),
            NodeKind::Identifier(name) => Form::Variable(name),
            NodeKind::Send { receiver, .. } => match self.message(node) {
                Message { selector, arguments: &[value], .. } if &**self.symbols.name(selector) == ":=" => {
                    Form::Assign { variable: receiver, value }
                }
                message => Form::Send { receiver, message },
            },
            NodeKind::Apply { arguments, .. } => Form::Return(self.list(arguments)[0]),
            NodeKind::Cascade { receiver: Some(receiver), messages } => {
                Form::Cascade { receiver, messages: self.list(messages) }
            }
            NodeKind::Lambda { parameters, body, .. } => Form::Block { parameters: self.list(parameters), body },
            NodeKind::Array(elements) => Form::Array(self.list(elements)),
            NodeKind::ByteArray(elements) => Form::Bytes(self.list(elements)),
            other => unreachable!("{other:?} is no Smalltalk expression"),
        }
    }

    /// Of a send, a part of a cascade or a pragma.
    pub fn message(&self, node: NodeId) -> Message<'_> {
        match self[node].kind {
            NodeKind::Send { selector, arguments, .. }
            | NodeKind::CascadeMessage { selector, arguments }
            | NodeKind::Pragma { selector, arguments } => Message {
                selector: self.variable(selector),
                span: self[selector].span,
                arguments: self.list(arguments),
            },
            other => unreachable!("{other:?} is no message"),
        }
    }

    pub fn body(&self, sequence: NodeId) -> Body<'_> {
        let NodeKind::Sequence { pragmas, statements } = self[sequence].kind else { unreachable!("not a body") };
        let (pragmas, statements) = (self.list(pragmas), self.list(statements));
        match statements.first().map(|&first| self[first].kind) {
            Some(NodeKind::Apply { callee, arguments, .. })
                if &**self.symbols.name(self.variable(callee)) == TEMPORARIES =>
            {
                Body { pragmas, temporaries: self.list(arguments), statements: &statements[1..] }
            }
            _ => Body { pragmas, temporaries: &[], statements },
        }
    }

    /// The name of a parameter, a temporary or a variable.
    pub fn variable(&self, node: NodeId) -> Symbol {
        match self[node].kind {
            NodeKind::Identifier(name) | NodeKind::Literal(Literal::Symbol(name)) => name,
            NodeKind::Parameter { name, .. } => self.variable(name),
            other => unreachable!("{other:?} has no name"),
        }
    }

    /// The characters of a string or a symbol, which mean the same in a pragma.
    pub fn text(&self, node: NodeId) -> Option<&str> {
        match self[node].kind {
            NodeKind::Literal(Literal::Symbol(symbol)) => Some(self.symbols.name(symbol)),
            NodeKind::Literal(Literal::String(text)) => Some(&self.texts[text]),
            _ => None,
        }
    }

    pub fn add_variable(&mut self, name: &str, span: Span) -> NodeId {
        let name = self.symbols.intern(name);
        self.add(NodeKind::Identifier(name), span)
    }

    pub fn add_symbol(&mut self, name: &str, span: Span) -> NodeId {
        let name = self.symbols.intern(name);
        self.add(NodeKind::Literal(Literal::Symbol(name)), span)
    }

    pub fn add_string(&mut self, text: &str, span: Span) -> NodeId {
        let text = self.texts.push(text.into());
        self.add(NodeKind::Literal(Literal::String(text)), span)
    }

    /// An assignment too, with the selector `:=`.
    pub fn add_send(&mut self, receiver: NodeId, selector: &str, arguments: &[NodeId], span: Span) -> NodeId {
        let (selector, arguments) = (self.add_symbol(selector, span), self.add_list(arguments));
        self.add(NodeKind::Send { receiver, selector, arguments }, span)
    }

    pub fn add_return(&mut self, value: NodeId, span: Span) -> NodeId {
        let kind = self.keyword_call(RETURN, &[value], span);
        self.add(kind, span)
    }

    pub fn add_body(&mut self, body: Body, span: Span) -> NodeId {
        let kind = self.sequence(body);
        self.add(kind, span)
    }

    pub(super) fn sequence(&mut self, body: Body) -> NodeKind {
        let declaration = body.temporaries.first().map(|&first| {
            let span = self[first].span;
            let kind = self.keyword_call(TEMPORARIES, body.temporaries, span);
            self.add(kind, span)
        });
        let statements = self.add_list(&[declaration.as_slice(), body.statements].concat());
        NodeKind::Sequence { pragmas: self.add_list(body.pragmas), statements }
    }

    pub(super) fn keyword_call(&mut self, name: &str, arguments: &[NodeId], span: Span) -> NodeKind {
        NodeKind::Apply { callee: self.add_variable(name, span), arguments: self.add_list(arguments), keyword: true }
    }
}

/// The comments in a stretch of Smalltalk that starts between two tokens, without their quotes.
pub fn comments_in(text: &str, range: std::ops::Range<u32>) -> Vec<String> {
    let mut rest = text.get(range.start as usize..range.end as usize).unwrap_or_default();
    let mut comments: Vec<String> = Vec::new();
    let mut continues = false;
    while let Some(start) = rest.find(['"', '\'', '$']) {
        let (mark, after) = rest[start..].split_at(1);
        if mark == "$" {
            (rest, continues) = (&after[after.ceil_char_boundary(1)..], false);
            continue;
        }
        let Some((inside, after)) = after.split_once(mark) else { break };
        match comments.last_mut() {
            Some(last) if mark == "\"" && continues && start == 0 => *last += &format!("\"{inside}"),
            _ if mark == "\"" => comments.push(inside.to_owned()),
            _ => {}
        }
        (rest, continues) = (after, mark == "\"");
    }
    comments.iter().map(|comment| comment.replace("\r\n", "\n").trim().to_owned()).collect()
}
