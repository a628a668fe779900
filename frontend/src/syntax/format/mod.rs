//! Lays Sysmel out in one style.
//!
//! Invariant: only the space between tokens changes, and the result is parsed again to prove that its tree is the same.
//! The author chooses where a long statement breaks, since a keyword message has no shape that suits all its uses.

mod tokens;

use super::parse::concrete::{Grammar, Kind, Tree};
use super::{Ast, parse, tree_text};
use crate::Diagnostic;
use smelt_tast::{FileId, Span};
use tokens::{Rule, Token};

const INDENT: &str = "    ";
/// Deeper code is not indented further, so that the result stays in proportion to the source.
const MAX_INDENT: usize = 40;
const NUMBER_SUFFIXES: [&str; 16] =
    ["i8", "i16", "i32", "i64", "u8", "u16", "u32", "u64", "c8", "c16", "c32", "f32", "f64", "sz", "iptr", "uptr"];

/// Lines end as the text's first line does.
pub fn format(file: FileId, text: &str) -> Result<String, Vec<Diagnostic>> {
    let tree_of = |text: &str| {
        let mut ast = Ast::default();
        parse(&mut ast, file, text).map(|root| tree_text(&ast, root))
    };
    let before = tree_of(text)?;
    let plain = text.replace("\r\n", "\n");
    let laid_out = Tree::parse(Grammar::Sysmel, &plain, 0).map(|tree| {
        let (tokens, rules) = tokens::read(&tree, &plain);
        Layout { tokens: &tokens, rules: &rules, indents: Vec::new(), indent: 0, text: String::new() }.run()
    });
    let ends_in_crlf = text.split_once('\n').is_some_and(|(first, _)| first.ends_with('\r'));
    let formatted = laid_out.map(|text| if ends_in_crlf { text.replace('\n', "\r\n") } else { text });
    formatted.filter(|formatted| tree_of(formatted).is_ok_and(|after| after == before)).ok_or_else(|| {
        vec![Diagnostic::error(
            Span { file, start: 0, end: 0 },
            "this file cannot be formatted without a change of meaning",
        )]
    })
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Gap {
    None,
    Space,
    Break,
}

struct Layout<'a> {
    tokens: &'a [Token<'a>],
    rules: &'a [Rule],
    /// What `indent` was at each token so far.
    indents: Vec<usize>,
    /// That of the current line or, after a closing bracket, of the line that opened it.
    indent: usize,
    text: String,
}

impl Layout<'_> {
    fn run(mut self) -> String {
        for (index, token) in self.tokens.iter().enumerate() {
            self.place(index, token);
        }
        self.text
    }

    fn place(&mut self, index: usize, token: &Token) {
        let inner = self.indent_inside(index);
        // A blank line is kept between statements, but not just inside a bracket.
        let mut allows_blank = index > 0 && !self.tokens[index - 1].opens() && !self.tokens[index - 1].is_mark(&["|"]);
        for comment in &token.comments_before {
            let gap = if comment.breaks_before > 0 { Gap::Break } else { Gap::Space };
            self.write(gap, allows_blank && comment.breaks_before > 1, inner, comment.text);
            allows_blank = true;
        }
        let is_end = index + 1 == self.tokens.len();
        let gap = match (token.comments_before.is_empty(), index) {
            _ if is_end => Gap::Break,
            (true, 0) => Gap::None,
            (true, _) => self.gap(index),
            (false, _) if token.breaks_before > 0 => Gap::Break,
            (false, 0) => Gap::Space,
            (false, _) if token.closes() && self.gap(index) == Gap::Break => Gap::Break,
            (false, _) => Gap::Space,
        };
        let closed = self.rules[token.parent].opener.filter(|_| token.closes()).map(|opener| self.indents[opener]);
        let is_blank = allows_blank && token.breaks_before > 1 && !token.closes() && !is_end;
        self.write(gap, is_blank, closed.unwrap_or(inner), token.text);
        // A body hangs from the start of its declaration, however many lines the head takes.
        let is_body = index > 0 && self.tokens[index - 1].is_mark(&[":="]) && self.opens_tall(token);
        let declaration = is_body.then(|| self.indents[self.rules[token.joint].first_token]);
        self.indent = closed.or(declaration).unwrap_or(self.indent);
        self.indents.push(self.indent);
    }

    fn write(&mut self, gap: Gap, after_blank_line: bool, indent: usize, text: &str) {
        match gap {
            _ if self.text.is_empty() => {}
            Gap::None => {}
            Gap::Space => self.text.push(' '),
            Gap::Break => {
                self.text += if after_blank_line { "\n\n" } else { "\n" };
                self.text += &INDENT.repeat(indent.min(MAX_INDENT));
                self.indent = indent;
            }
        }
        self.text += text;
    }

    /// For a line that would start just before a token.
    fn indent_inside(&self, index: usize) -> usize {
        let rule = &self.rules[self.tokens[index].joint];
        match (rule.kind, rule.opener) {
            (Kind::SourceFile, _) => 0,
            (_, Some(opener)) if opener < index => self.indents[opener] + 1,
            // The elements line up if the first starts a line.
            (Kind::Tuple, _) if self.starts_line(rule.first_token) => self.indents[rule.first_token],
            _ => self.indents[rule.first_token] + 1,
        }
    }

    fn starts_line(&self, index: usize) -> bool {
        index > 0 && self.tokens[index].breaks_before > 0 && self.tokens[index - 1].opens()
    }

    fn gap(&self, index: usize) -> Gap {
        let (previous, token) = (&self.tokens[index - 1], &self.tokens[index]);
        let joint = &self.rules[token.joint];
        let is_inside = joint.opener.is_some_and(|opener| opener < index);
        let in_list = matches!(joint.kind, Kind::Block | Kind::Dictionary) && joint.is_tall || token.joint == 0;
        let starts_header = previous.opens() && joint.has_header;
        let trails = token.is_mark(&[".", ",", ";"]) && joint.kind != Kind::LiteralArray;
        let is_empty = previous.opens() && token.closes();
        if in_list && !starts_header && !trails && !is_empty && self.rules[token.parent].kind != Kind::Parameter {
            return Gap::Break;
        }
        let is_unbreakable = starts_header
            || trails
            || is_empty
            || is_quote(joint.kind)
            || matches!(joint.kind, Kind::Parameter)
            || (joint.opener.is_some() && !is_inside)
            || (!is_inside
                && (self.opens_tall(token) || token.is_mark(&[":="]) && self.opens_tall(&self.tokens[index + 1])))
            || (token.kind == Kind::Keyword && previous.closes() && self.opens_tall(previous));
        match () {
            () if token.breaks_before > 0 && !is_unbreakable => Gap::Break,
            () if self.wants_space(previous, token, joint) || would_merge(previous, token) => Gap::Space,
            () => Gap::None,
        }
    }

    /// Whether it is a brace of something that has a line for each statement.
    fn opens_tall(&self, token: &Token) -> bool {
        token.is_mark(&["{", "#{", "}"]) && self.rules[token.parent].is_tall
    }

    fn wants_space(&self, previous: &Token, token: &Token, joint: &Rule) -> bool {
        match joint.kind {
            _ if previous.opens() && token.closes() => false,
            Kind::LiteralArray => !previous.opens() && !token.closes(),
            _ if token.is_mark(&[".", ",", ";"]) => false,
            // A scope is padded, and a closure is not.
            Kind::Block if previous.opens() || token.closes() => !joint.has_header,
            _ if previous.opens() || token.closes() => false,
            Kind::Application | Kind::Subscript if token.opens() && token.parent == token.joint => {
                previous.kind == Kind::Identifier && ["function", "method"].contains(&previous.text)
            }
            Kind::Parameter => false,
            Kind::Header => token.kind != Kind::Ellipsis,
            Kind::LowSend => !previous.is_mark(&["::"]),
            Kind::UnarySend => {
                let is_decimal =
                    matches!(previous.kind, Kind::Integer | Kind::Float) && !previous.text.contains(['r', 'R']);
                let is_suffix =
                    (is_decimal || previous.kind == Kind::Character) && NUMBER_SUFFIXES.contains(&token.text);
                !is_suffix
            }
            kind => !is_quote(kind),
        }
    }
}

fn is_quote(kind: Kind) -> bool {
    matches!(kind, Kind::Quote | Kind::QuasiQuote | Kind::Unquote | Kind::Splice)
}

/// Whether two tokens would be read as one if they touched.
fn would_merge(previous: &Token, token: &Token) -> bool {
    let is_operator = |character| "-+/\\*~<>=@%|&?!^".contains(character);
    (previous.text.ends_with(is_operator) && token.text.starts_with(is_operator))
        || (previous.text.ends_with('.') && token.text.starts_with('.'))
}
