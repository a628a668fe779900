//! Prints nodes as source.
//!
//! Invariant: a tree that the parser can make is printed as text that parses back to it.

use super::{Ast, List, Literal, NodeId, NodeKind};

/// What to print in a node's place.
pub enum Substitute {
    Keep,
    Node(NodeId),
    /// Printed as it is, as one term.
    Text(String),
}

/// A node as source. A `Sequence` is printed as a file is, with no braces.
pub fn source_text(ast: &Ast, node: NodeId, substitute: &dyn Fn(NodeId) -> Substitute) -> String {
    let mut printer = Printer { ast, substitute, out: String::new(), indentation: 0 };
    match printer.resolve(node).map(|node| ast[node].kind) {
        Ok(NodeKind::Sequence { pragmas, statements }) => {
            for (list, end) in [(pragmas, "\n"), (statements, ".\n")] {
                for &item in ast.list(list) {
                    printer.print(item, Level::Assignment);
                    printer.out += end;
                }
            }
        }
        _ => printer.print(node, Level::Assignment),
    }
    printer.out
}

/// A literal as source.
pub fn literal_text(ast: &Ast, literal: Literal) -> String {
    match literal {
        Literal::Integer(value) => value.to_string(),
        Literal::LargeInteger(value) => ast.large_integers[value].to_string(),
        Literal::Float(value) if !value.is_finite() => {
            format!("({:?} / 0.0)", if value.is_nan() { 0.0 } else { value.signum() })
        }
        Literal::Float(value) => match format!("{value:?}") {
            text if text.contains('.') => text,
            text => text.replace('e', ".0e"),
        },
        Literal::Character(0) => "''".to_owned(),
        Literal::Character(code) => char::from_u32(code).map_or(format!("{code}c32"), |c| quoted(&c.to_string(), '\'')),
        Literal::String(text) => quoted(&ast.texts[text], '"'),
        Literal::Symbol(symbol) => match &**ast.symbols.name(symbol) {
            name if is_identifier(name) || keywords(name).is_some() => format!("#{name}"),
            name if is_operator(name) && !name.starts_with('*') => format!("#{name}"),
            name => format!("#{}", quoted(name, '"')),
        },
    }
}

pub fn quoted(text: &str, quote: char) -> String {
    let escaped = text.replace('\\', "\\\\").replace(quote, &format!("\\{quote}"));
    format!("{quote}{}{quote}", escaped.replace('\n', "\\n").replace('\r', "\\r").replace('\t', "\\t"))
}

fn is_identifier(name: &str) -> bool {
    name.split("::").all(|word| {
        word.starts_with(|first: char| !first.is_ascii_digit())
            && word.chars().all(|character| character.is_ascii_alphanumeric() || character == '_')
    })
}

fn is_operator(name: &str) -> bool {
    let (qualifier, marks) = name.rsplit_once("::").unwrap_or(("_", name));
    is_identifier(qualifier) && !marks.is_empty() && marks.chars().all(|mark| "-+/\\*~<>=@%|&?!^".contains(mark))
}

/// The keywords of a keyword selector. Only the first may be qualified.
fn keywords(selector: &str) -> Option<Vec<&str>> {
    let last_word = selector.rfind("::").map_or(0, |qualifier_end| qualifier_end + 2);
    let (first, rest) = selector.split_at(last_word + selector[last_word..].find(':')? + 1);
    let all: Vec<&str> = [first].into_iter().chain(rest.split_inclusive(':')).collect();
    all.iter().all(|keyword| keyword.strip_suffix(':').is_some_and(is_identifier)).then_some(all)
}

/// How tightly an expression binds, loosest first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Level {
    Assignment,
    Low,
    Chain,
    Binary,
    Unary,
    Primary,
}

struct Printer<'a> {
    ast: &'a Ast,
    substitute: &'a dyn Fn(NodeId) -> Substitute,
    out: String,
    indentation: usize,
}

impl Printer<'_> {
    /// The node to print, or else the text.
    fn resolve(&self, mut node: NodeId) -> Result<NodeId, String> {
        loop {
            match (self.substitute)(node) {
                Substitute::Node(other) if other != node => node = other,
                Substitute::Text(text) => return Err(text),
                _ => return Ok(node),
            }
        }
    }

    /// A selector, or the name of a parameter or callee, as it is written in place.
    fn name(&self, node: NodeId) -> String {
        match self.resolve(node).map(|node| self.ast[node].kind) {
            Ok(NodeKind::Literal(Literal::Symbol(name)) | NodeKind::Identifier(name)) => {
                self.ast.symbols.name(name).to_string()
            }
            Ok(_) => source_text(self.ast, node, self.substitute),
            Err(text) => text.trim_start_matches('#').to_owned(),
        }
    }

    fn level(&self, node: NodeId) -> Level {
        match self.resolve(node).map(|node| self.ast[node].kind) {
            Ok(NodeKind::Send { receiver, selector, arguments }) => self.send_level(receiver, selector, arguments),
            Ok(NodeKind::Operators { .. }) => Level::Binary,
            Ok(NodeKind::Cascade { .. } | NodeKind::Apply { keyword: true, .. }) => Level::Chain,
            Ok(NodeKind::Apply { .. }) => Level::Unary,
            _ => Level::Primary,
        }
    }

    fn send_level(&self, receiver: NodeId, selector: NodeId, arguments: List) -> Level {
        match (&*self.name(selector), self.ast.list(arguments)) {
            (_, []) => Level::Unary,
            ("[]:", [_]) => Level::Unary,
            ("{}:" | "#[]:" | "#{}:", [_]) => Level::Unary,
            (":=", [_]) => Level::Assignment,
            ("=>", [_]) if self.is_keyword_send(receiver) => Level::Low,
            (name, [_]) if is_operator(name) => Level::Binary,
            _ => Level::Chain,
        }
    }

    fn is_keyword_send(&self, node: NodeId) -> bool {
        matches!(self.resolve(node).map(|node| self.ast[node].kind),
            Ok(NodeKind::Send { selector, .. }) if keywords(&self.name(selector)).is_some())
    }

    /// Prints a node where only an expression of `needed` or tighter may stand.
    fn print(&mut self, node: NodeId, needed: Level) {
        match self.resolve(node) {
            Err(text) => self.out += &text,
            Ok(node) if self.level(node) < needed => self.enclose("(", &[node], "", ")"),
            Ok(node) => self.node(node),
        }
    }

    fn node(&mut self, node: NodeId) {
        let ast = self.ast;
        match ast[node].kind {
            NodeKind::Literal(literal) => self.out += &literal_text(ast, literal),
            NodeKind::Identifier(name) => match &**ast.symbols.name(name) {
                name if is_operator(name) || name == "..." || keywords(name).is_some_and(|all| all.len() == 1) => {
                    self.out += &format!("({name})")
                }
                name => self.out += name,
            },
            NodeKind::Send { receiver, selector, arguments } => self.send(receiver, selector, arguments),
            NodeKind::Operators { operands, operators } => {
                for (index, &operand) in ast.list(operands).iter().enumerate() {
                    self.print(operand, Level::Unary);
                    if let Some(&operator) = ast.list(operators).get(index) {
                        self.out += &format!(" {} ", self.name(operator));
                    }
                }
            }
            NodeKind::Cascade { receiver, messages } => self.cascade(receiver, ast.list(messages)),
            NodeKind::CascadeMessage { selector, arguments }
            | NodeKind::Apply { callee: selector, arguments, keyword: true } => {
                self.message(selector, arguments, Level::Binary)
            }
            NodeKind::Apply { callee, arguments, keyword: false } => {
                self.print(callee, Level::Unary);
                self.enclose("(", ast.list(arguments), ", ", ")");
            }
            NodeKind::Pragma { selector, arguments } => {
                self.out += "<";
                self.message(selector, arguments, Level::Unary);
                self.out += if arguments.is_empty() { ">" } else { " >" };
            }
            NodeKind::Sequence { .. } => self.block(node, false, |_| {}),
            NodeKind::Scope(body) => self.block(body, false, |_| {}),
            NodeKind::Lambda { parameters, variadic, result, body } => {
                self.block(body, true, |printer| printer.header(ast.list(parameters), variadic, result))
            }
            NodeKind::Parameter { name, ty, for_all } => {
                self.out += if for_all { ":*" } else { ":" };
                if let Some(ty) = ty {
                    self.enclose("(", &[ty], "", ")");
                }
                self.out += &self.name(name);
            }
            NodeKind::Array(elements) => {
                self.enclose("(", ast.list(elements), ", ", if elements.len() == 1 { ",)" } else { ")" })
            }
            NodeKind::ByteArray(elements) => self.enclose("#[", ast.list(elements), " . ", "]"),
            NodeKind::Dictionary(entries) => self.enclose("#{", ast.list(entries), " . ", "}"),
            NodeKind::Association { key, value } => self.association(key, value),
            NodeKind::Quote(inner) => self.quote("`'", inner),
            NodeKind::QuasiQuote(inner) => self.quote("``", inner),
            NodeKind::Unquote(inner) => self.quote("`,", inner),
            NodeKind::Splice(inner) => self.quote("`@", inner),
            NodeKind::Embedded(_) => self.out += "__embedded__",
        }
    }

    fn send(&mut self, receiver: NodeId, selector: NodeId, arguments: List) {
        let level = self.send_level(receiver, selector, arguments);
        let (left, right) = match level {
            Level::Assignment => (Level::Low, Level::Assignment),
            Level::Low => (Level::Low, Level::Chain),
            Level::Chain => (Level::Binary, Level::Binary),
            _ => (Level::Unary, Level::Unary),
        };
        self.print(receiver, left);
        match (&*self.name(selector), self.ast.list(arguments)) {
            ("[]", index @ []) | ("[]:", index @ [_]) => self.enclose("[", index, "", "]"),
            ("{}:" | "#[]:" | "#{}:", &[argument]) => {
                self.out += " ";
                self.print(argument, Level::Primary);
            }
            _ => {
                self.out += if level == Level::Low { " ::" } else { " " };
                self.message(selector, arguments, right);
            }
        }
    }

    fn cascade(&mut self, receiver: Option<NodeId>, messages: &[NodeId]) {
        for (index, &message) in messages.iter().enumerate() {
            match (index, receiver, self.resolve(message).map(|message| self.ast[message].kind)) {
                (0, Some(receiver), Ok(NodeKind::CascadeMessage { selector, arguments })) => {
                    let bare = self.send_level(receiver, selector, arguments) >= Level::Chain;
                    self.out += if bare { "" } else { "(" };
                    self.send(receiver, selector, arguments);
                    self.out += if bare { "" } else { ")" };
                }
                _ => {
                    self.out += if index == 0 { "" } else { "; " };
                    self.print(message, Level::Assignment);
                }
            }
        }
    }

    fn message(&mut self, selector: NodeId, arguments: List, needed: Level) {
        let name = self.name(selector);
        let arguments = self.ast.list(arguments);
        let keywords = keywords(&name).filter(|keywords| keywords.len() == arguments.len());
        if keywords.is_none() {
            self.out += &name;
        }
        for (index, &argument) in arguments.iter().enumerate() {
            if let Some(keywords) = &keywords {
                self.out += if index == 0 { "" } else { " " };
                self.out += keywords[index];
            }
            self.out += " ";
            self.print(argument, needed);
        }
    }

    fn header(&mut self, parameters: &[NodeId], variadic: bool, result: Option<NodeId>) {
        self.enclose("", parameters, " ", if variadic { "..." } else { "" });
        self.out += if parameters.is_empty() { "" } else { " " };
        if let Some(result) = result {
            self.out += ":: ";
            self.print(result, Level::Unary);
            self.out += " ";
        }
        self.out += "|";
    }

    /// One statement stays on the line, and more get a line each.
    fn block(&mut self, body: NodeId, has_header: bool, header: impl FnOnce(&mut Self)) {
        let (pragmas, statements) = match self.resolve(body).map(|body| self.ast[body].kind) {
            Ok(NodeKind::Sequence { pragmas, statements }) => (self.ast.list(pragmas), self.ast.list(statements)),
            _ => (&[][..], &[body][..]),
        };
        self.out += "{";
        header(self);
        if let ([], [] | [_]) = (pragmas, statements) {
            return self.enclose(if has_header { " " } else { "" }, statements, "", "}");
        }
        self.indentation += 1;
        for (index, &item) in pragmas.iter().chain(statements).enumerate() {
            self.out += if index > pragmas.len() { "." } else { "" };
            self.new_line();
            self.print(item, Level::Assignment);
        }
        self.indentation -= 1;
        self.new_line();
        self.out += "}";
    }

    fn association(&mut self, key: NodeId, value: Option<NodeId>) {
        let symbol = self.resolve(key).ok().and_then(|key| self.ast.symbol(key));
        match symbol.map(|symbol| self.ast.symbols.name(symbol)).filter(|name| is_identifier(name)) {
            Some(name) => self.out += name,
            None => {
                self.print(key, Level::Binary);
                self.out += " ";
            }
        }
        self.out += ":";
        if let Some(value) = value {
            self.enclose(" ", &[value], "", "");
        }
    }

    fn quote(&mut self, mark: &str, inner: NodeId) {
        self.out += mark;
        self.print(inner, Level::Primary);
    }

    fn enclose(&mut self, opener: &str, items: &[NodeId], separator: &str, closer: &str) {
        self.out += opener;
        for (index, &item) in items.iter().enumerate() {
            self.out += if index == 0 { "" } else { separator };
            self.print(item, Level::Assignment);
        }
        self.out += closer;
    }

    fn new_line(&mut self) {
        self.out += "\n";
        self.out.extend(std::iter::repeat_n("    ", self.indentation));
    }
}
