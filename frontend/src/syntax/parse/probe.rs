//! Looks at the start of a large text, so that one which is plainly no program is refused without reading it all.

use super::concrete::{Grammar, Kind, Piece, Step, Tree};
use crate::syntax::MAX_DEPTH;

/// A smaller text is read whole in a moment.
const LARGE: usize = 1 << 20;
const SAMPLE: usize = 1 << 18;
const MANY_STRAY_TOKENS: usize = 1_000;
/// A tree may be unfinished, so its depth is only a guess.
const SURELY_TOO_DEEP: usize = 2 * MAX_DEPTH;

pub enum Start<'a> {
    Plausible,
    /// This much of the text has more errors than anyone will read.
    Broken(&'a str),
    TooDeep(Piece),
}

pub fn look(grammar: Grammar, text: &str) -> Start<'_> {
    let sample = &text[..text.floor_char_boundary(SAMPLE)];
    let Some(tree) = (text.len() > LARGE).then(|| Tree::parse(grammar, sample, 0)).flatten() else {
        return Start::Plausible;
    };
    let mut strays = 0;
    tree.walk(|step| strays += usize::from(matches!(step, Step::Leaf(Piece { kind: Kind::Unexpected, .. }))));
    match too_deep(sample, &tree) {
        _ if strays > MANY_STRAY_TOKENS => Start::Broken(sample),
        Some(piece) => Start::TooDeep(piece),
        None => Start::Plausible,
    }
}

/// The first token that lies far beyond the limit. What a text leaves unfinished is one flat row, so marks count too.
pub fn too_deep(text: &str, tree: &Tree) -> Option<Piece> {
    // For each open rule, the operators since its last punctuation.
    let (mut chains, mut brackets, mut found) = (vec![0], 0usize, None);
    tree.walk(|step| match step {
        Step::Enter(_) => chains.push(0),
        Step::Leave(_) => drop(chains.pop()),
        Step::Leaf(piece) => {
            let depth = chains.len();
            let chain = &mut chains[depth - 1];
            match (piece.kind, piece.text(text)) {
                (Kind::Operator, _) | (Kind::Mark, ":=" | "`'" | "``" | "`," | "`@") => *chain += 1,
                (Kind::Mark, "(" | "[" | "{" | "#(" | "#[" | "#{") => brackets += 1,
                (Kind::Mark, ")" | "]" | "}") => brackets = brackets.saturating_sub(1),
                (Kind::Mark, _) => *chain = 0,
                _ => {}
            }
            found = found.or((brackets.max(depth + *chain) > SURELY_TOO_DEEP).then_some(piece));
        }
    });
    found
}
