//! Slang's three renamings. Verbatim C spells their results, so a front end asks for them before it reads any.
//!
//! Invariant: a name that needs no change is never taken by one that does.

pub use super::reserved::{is_c_keyword, is_in_libc};

use super::reserved::{at_file_scope, is_c_macro};
use super::spelling::Scope;
use crate::Name;
use rustc_hash::FxHashMap;

pub struct FunctionWish {
    /// Its selector without colons.
    pub stem: Name,
    pub arguments: usize,
    /// It keeps its stem, and its namesakes give way.
    pub is_api: bool,
}

/// Namesakes get their argument counts, and then a keyword gets `_1`.
pub fn function_names(wishes: &[FunctionWish]) -> Vec<Name> {
    let mut namesakes: FxHashMap<&str, usize> = FxHashMap::default();
    wishes.iter().for_each(|wish| *namesakes.entry(&wish.stem).or_default() += 1);
    let gives_way = |wish: &FunctionWish| namesakes[&*wish.stem] > 1 && !wish.is_api;
    let mut order: Vec<usize> = (0..wishes.len()).collect();
    order.sort_by_key(|&index| gives_way(&wishes[index]));
    let spell = |wish: &FunctionWish| match gives_way(wish) {
        true => format!("{}{}", wish.stem, wish.arguments),
        false => wish.stem.to_string(),
    };
    let spelt: Vec<String> = order.iter().map(|&index| spell(&wishes[index])).collect();
    let mut names: Vec<(usize, Name)> =
        order.into_iter().zip(Scope::default().claim_all(&spelt, is_c_keyword)).collect();
    names.sort_unstable();
    names.into_iter().map(|(_, name)| name).collect()
}

/// For the variables or the members of one scope: a keyword gets `_1`, and a name that `is_needed` for something else
/// gets `l_`.
pub fn variable_names(wishes: &[&str], is_needed: impl Fn(&str) -> bool) -> Vec<Name> {
    let is_reserved = |name: &str| is_c_keyword(name) || is_c_macro(name) || is_needed(name);
    let mut scope = Scope::default();
    let kept: Vec<Option<Name>> = wishes.iter().map(|wish| scope.claim(wish, is_reserved)).collect();
    let mut rename = |wish: &str| {
        let suffixed = if is_c_keyword(wish) || is_c_macro(wish) { format!("{wish}_1") } else { wish.to_string() };
        let prefixed = if is_needed(&suffixed) { format!("l_{suffixed}") } else { suffixed };
        let stem = prefixed.strip_suffix("_1").unwrap_or(&prefixed);
        scope.claim(&prefixed, is_reserved).unwrap_or_else(|| scope.claim_numbered(stem, is_reserved))
    };
    kept.into_iter().zip(wishes).map(|(kept, wish)| kept.unwrap_or_else(|| rename(wish))).collect()
}

/// The names of one C file's functions, variables, constants and types.
#[derive(Default)]
pub struct FileScope(Scope);

impl FileScope {
    pub fn has(&self, name: &str) -> bool {
        self.0.taken.contains(name)
    }

    /// Takes a name that cannot change, and answers whether it was free.
    pub fn reserve(&mut self, name: &Name) -> bool {
        self.0.taken.insert(name.clone())
    }

    /// Names for what nothing outside the file sees. Only one that `is_spelt` in verbatim C may be one of libc's.
    pub fn claim(&mut self, wishes: &[String], is_spelt: impl Fn(&str) -> bool) -> Vec<Name> {
        self.0.claim_all(wishes, |name| is_c_keyword(name) || name == "main" || at_file_scope(name) && !is_spelt(name))
    }
}
