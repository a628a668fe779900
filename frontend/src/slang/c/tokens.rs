//! Splits C into tokens.

use super::literals::unescaped;
use smelt_tast::passes::rename::slang::is_c_keyword;
use smelt_tast::{c_identifiers, quoted_length};

/// The tokens of some C, comments apart, and how many have been read.
pub struct Tokens<'t> {
    pub text: &'t str,
    tokens: Vec<(usize, &'t str)>,
    pub position: usize,
}

pub fn is_word(token: &str) -> bool {
    token.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
}

fn token_length(rest: &str) -> usize {
    const PAIRS: &[&str] = &["...", "<<", ">>", "<=", ">=", "==", "!=", "&&", "||"];
    let is_letter = |c: char| c.is_ascii_alphanumeric() || c == '_';
    if rest.starts_with(['"', '\'']) {
        return quoted_length(rest);
    }
    if is_word(rest) {
        return rest.find(|c| !is_letter(c)).unwrap_or(rest.len());
    }
    if rest.trim_start_matches('.').starts_with(|c: char| c.is_ascii_digit()) {
        let has_exponent = !rest.starts_with("0x") && !rest.starts_with("0X");
        let is_sign = |at: usize, c| has_exponent && matches!(c, '+' | '-') && rest[..at].ends_with(['e', 'E']);
        let end = rest.char_indices().find(|&(at, c)| !is_letter(c) && c != '.' && !is_sign(at, c));
        return end.map_or(rest.len(), |(at, _)| at);
    }
    PAIRS.iter().find(|pair| rest.starts_with(**pair)).map_or(rest.ceil_char_boundary(1), |pair| pair.len())
}

impl<'t> Tokens<'t> {
    pub fn new(text: &'t str) -> Tokens<'t> {
        let (mut tokens, mut rest) = (Vec::new(), text.trim_start());
        while !rest.is_empty() {
            let length = if let Some(comment) = rest.strip_prefix("/*") {
                comment.find("*/").map_or(rest.len(), |end| end + 4)
            } else if rest.starts_with("//") {
                rest.find('\n').unwrap_or(rest.len())
            } else {
                tokens.push((text.len() - rest.len(), &rest[..token_length(rest)]));
                token_length(rest)
            };
            rest = rest[length..].trim_start();
        }
        Tokens { text, tokens, position: 0 }
    }

    /// Empty at the end.
    pub fn peek(&self) -> &'t str {
        self.ahead(0)
    }

    pub fn ahead(&self, count: usize) -> &'t str {
        self.tokens.get(self.position + count).map_or("", |(_, token)| token)
    }

    pub fn take(&mut self) -> &'t str {
        let token = self.peek();
        self.position += 1;
        token
    }

    pub fn eat(&mut self, token: &str) -> bool {
        let is_next = self.peek() == token;
        self.position += usize::from(is_next);
        is_next
    }

    pub fn expect(&mut self, token: &str) -> Option<()> {
        self.eat(token).then_some(())
    }

    /// Reads any string literals, and answers the bytes that C joins them into.
    pub fn strings(&mut self) -> Vec<u8> {
        let mut bytes = Vec::new();
        while let Some(inside) = self.peek().strip_prefix('"').and_then(|rest| rest.strip_suffix('"')) {
            bytes.extend(unescaped(inside));
            self.take();
        }
        bytes
    }

    /// Reads up to the first `end` outside brackets, or to the very end, and answers the text before it.
    pub fn until(&mut self, end: &str) -> &'t str {
        let (start, mut depth) = (self.position, 0);
        while !self.peek().is_empty() && (depth > 0 || self.peek() != end) {
            let token = self.take();
            depth += i32::from(["(", "[", "{"].contains(&token)) - i32::from([")", "]", "}"].contains(&token));
        }
        match self.tokens.get(start..self.position).and_then(|read| read.first().zip(read.last())) {
            Some((&(first, _), &(last, token))) => &self.text[first..last + token.len()],
            None => "",
        }
    }
}

/// Some C with other text for some of its identifiers. Given one and what follows it, `replacement` answers that text
/// and how much more it replaces.
pub fn replace_words(text: &str, replacement: impl Fn(&str, &str) -> Option<(String, usize)>) -> String {
    let (mut replaced, mut copied) = (String::new(), 0);
    for (at, word) in c_identifiers(text) {
        if let Some((new, more)) = replacement(word, &text[at + word.len()..]).filter(|_| at >= copied) {
            replaced += &text[copied..at];
            replaced += &new;
            copied = at + word.len() + more;
        }
    }
    replaced + &text[copied..]
}

/// A declaration with another name for its variable. A name that is a keyword may also stand in its type.
pub fn redeclared(text: &str, name: &str, new: &str) -> String {
    let ends_name = |rest: &str| rest.trim_start().chars().next().is_none_or(|next| "[=);".contains(next));
    let is_name = |&(at, word): &(usize, &str)| word == name && ends_name(&text[at + word.len()..]);
    match c_identifiers(text).into_iter().find(is_name).filter(|_| is_c_keyword(name)) {
        Some((at, _)) => [&text[..at], new, &text[at + name.len()..]].concat(),
        None => replace_words(text, |word, _| (word == name).then(|| (new.to_string(), 0))),
    }
}
