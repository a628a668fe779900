//! Finds the method that a selector with none is one slip away from.
//!
//! Invariant: two selectors a slip apart are the same once each has lost at most one character, so an index of those
//! forms finds every such pair without comparing them all.

use super::Translator;
use rustc_hash::FxHashMap;

/// In shorter selectors, one character is more often a difference than a slip.
const SHORTEST: usize = 4;

pub struct Slips<'a>(FxHashMap<String, Vec<&'a str>>);

fn shortened(selector: &str) -> impl Iterator<Item = String> {
    let whole = selector.to_lowercase();
    let cut: Vec<String> =
        whole.char_indices().map(|(at, c)| [&whole[..at], &whole[at + c.len_utf8()..]].concat()).collect();
    cut.into_iter().chain([whole])
}

impl<'a> Translator<'a> {
    pub(super) fn nearest_selector(&mut self, selector: &str) -> Option<&'a str> {
        let Slips(index) = self.slips.get_or_insert_with(|| {
            let members = self.structs.values().flat_map(|known| known.members.keys());
            let mut index: FxHashMap<String, Vec<&str>> = FxHashMap::default();
            for &known in self.by_selector.keys().chain(members) {
                shortened(known).for_each(|form| index.entry(form).or_default().push(known));
            }
            Slips(index)
        });
        let is_near = |known: &&str| {
            let is_numbered = |name: &str| name.replace(|c: char| c.is_ascii_digit(), "");
            is_numbered(known) != is_numbered(selector)
                && (known.eq_ignore_ascii_case(selector) || strsim::damerau_levenshtein(known, selector) == 1)
        };
        let candidates = shortened(selector).filter_map(|form| index.get(&form)).flatten().copied();
        candidates.filter(is_near).min().filter(|known| known.len().max(selector.len()) >= SHORTEST)
    }
}
