//! Tells when a text that arrives a line at a time is over.
//!
//! Invariant: a line that plainly goes on is parsed alone, so a long input takes time in proportion to its length.

use super::concrete::{Grammar, Tree};
use super::errors::{Token, tokens};
use super::probe::{self, Start};

#[derive(Default)]
pub struct Typing {
    /// The brackets that would close those left open before `counted`.
    awaited: Vec<&'static str>,
    counted: u32,
}

impl Typing {
    /// Whether more lines belong to `text`, which is what it was at the last call and then some more.
    pub fn goes_on(&mut self, text: &str) -> bool {
        let is_plausible = matches!(probe::look(Grammar::Sysmel, &text[self.counted as usize..]), Start::Plausible);
        let Some(tree) = is_plausible.then(|| Tree::parse(Grammar::Sysmel, text, self.counted)).flatten() else {
            return false;
        };
        for token in tokens(text, &tree) {
            // A last backslash would escape the end of the line.
            if let Some((_, closer)) = token.unclosed(Grammar::Sysmel)
                && matches!(&text[token.piece.end as usize..], "" | "\\")
            {
                self.counted = token.piece.start;
                return closer != "'";
            }
            self.awaited.extend(token.closer());
            if token.is_closer() {
                self.awaited.truncate(self.awaited.iter().rposition(|&closer| closer == token.text).unwrap_or(0));
            }
        }
        self.counted = text.len() as u32;
        let lacks_only_an_end = |tree: &Tree| tree.is_cut_short() && tokens(text, tree).iter().all(Token::fits);
        !self.awaited.is_empty()
            || lacks_only_an_end(&tree)
            || Tree::parse(Grammar::Sysmel, text, 0).as_ref().is_some_and(lacks_only_an_end)
    }
}
