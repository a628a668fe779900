//! Turns any text into a C identifier, and hands identifiers out once each.

use crate::Name;
use rustc_hash::{FxHashMap, FxHashSet};

fn operator_word(character: char) -> Option<&'static str> {
    Some(match character {
        '+' => "plus",
        '-' => "minus",
        '*' => "times",
        '/' => "divide",
        '\\' => "backslash",
        '%' => "remainder",
        '<' => "less",
        '>' => "greater",
        '=' => "equal",
        '~' => "not",
        '!' => "bang",
        '&' => "and",
        '|' => "or",
        '^' => "xor",
        '@' => "at",
        '?' => "query",
        ',' => "comma",
        '[' => "subscript",
        '(' => "apply",
        _ => return None,
    })
}

/// `at:put:` as `at_put`, `Ring(Int32, 4)` as `Ring_Int32_4` and `<=` as `less_equal`. It may be empty.
pub fn identifier(text: &str) -> String {
    let is_letter = |c: char| c.is_ascii_alphanumeric() || c == '_';
    let words: Vec<&str> = if text.contains(is_letter) {
        text.split(|c| !is_letter(c)).filter(|word| !word.is_empty()).collect()
    } else {
        text.chars().filter_map(operator_word).collect()
    };
    let mut joined = words.join("_");
    // C++ keeps doubled underscores for itself.
    while joined.contains("__") {
        joined = joined.replace("__", "_");
    }
    // C keeps these beginnings for itself.
    let mut letters = joined.chars();
    let is_private =
        text.starts_with("__") || letters.next() == Some('_') && letters.next().is_none_or(|c| c.is_ascii_uppercase());
    let name = if is_private { joined.trim_start_matches('_') } else { &joined };
    if name.starts_with(|c: char| c.is_ascii_digit()) { format!("n{name}") } else { name.to_string() }
}

pub fn identifier_or(text: &str, otherwise: &str) -> String {
    Some(identifier(text)).filter(|name| !name.is_empty()).unwrap_or_else(|| otherwise.to_string())
}

pub fn is_identifier(text: &str) -> bool {
    text.starts_with(|c: char| !c.is_ascii_digit()) && text.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
}

/// The names in use in one of C's scopes.
#[derive(Default)]
pub struct Scope {
    pub taken: FxHashSet<Name>,
    /// Where the search for each stem's next suffix starts, so that many namesakes take linear time.
    last_suffix: FxHashMap<String, u32>,
}

impl Scope {
    pub fn claim(&mut self, name: &str, is_reserved: impl Fn(&str) -> bool) -> Option<Name> {
        let name = Name::from(name);
        (is_identifier(&name) && !is_reserved(&name) && self.taken.insert(name.clone())).then_some(name)
    }

    /// The next free one of `stem_1`, `stem_2` and so on.
    pub fn claim_numbered(&mut self, stem: &str, is_reserved: impl Fn(&str) -> bool) -> Name {
        // No suffix would make other text a name.
        let stem = if is_identifier(stem) { stem.to_string() } else { identifier_or(stem, "name") };
        loop {
            let suffix = self.last_suffix.entry(stem.clone()).or_default();
            *suffix += 1;
            let candidate = format!("{stem}_{suffix}");
            if let Some(name) = self.claim(&candidate, &is_reserved) {
                return name;
            }
        }
    }

    /// A name for each wish. The earlier of two namesakes wins, and no suffix takes what another wished for.
    pub fn claim_all(&mut self, wishes: &[String], is_reserved: impl Fn(&str) -> bool) -> Vec<Name> {
        let granted: Vec<Option<Name>> = wishes.iter().map(|wish| self.claim(wish, &is_reserved)).collect();
        let names = granted.into_iter().zip(wishes);
        names.map(|(name, wish)| name.unwrap_or_else(|| self.claim_numbered(wish, &is_reserved))).collect()
    }
}
