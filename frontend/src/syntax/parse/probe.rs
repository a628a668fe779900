//! Looks at the start of a large text, so that one which is plainly no program is refused without reading it all.

use super::concrete::{Grammar, Kind, Piece, Step, Tree};
use crate::syntax::MAX_DEPTH;

/// A smaller text is read whole in a moment.
const LARGE: usize = 1 << 20;
const SAMPLE: usize = 1 << 18;
const MANY_STRAY_TOKENS: usize = 1_000;
/// The sample's tree is unfinished, so its depth is only a guess.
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
    // For each open rule, the operators since its last punctuation.
    let (mut chains, mut strays, mut too_deep) = (vec![0], 0, None);
    tree.walk(|step| match step {
        Step::Enter(_) => chains.push(0),
        Step::Leave(_) => drop(chains.pop()),
        Step::Leaf(piece) => {
            let depth = chains.len();
            let chain = &mut chains[depth - 1];
            match piece.kind {
                Kind::Unexpected => strays += 1,
                Kind::Operator => *chain += 1,
                Kind::Mark => *chain = 0,
                _ => {}
            }
            too_deep = too_deep.or((depth + *chain > SURELY_TOO_DEEP).then_some(piece));
        }
    });
    match too_deep {
        _ if strays > MANY_STRAY_TOKENS => Start::Broken(sample),
        Some(piece) => Start::TooDeep(piece),
        None => Start::Plausible,
    }
}
