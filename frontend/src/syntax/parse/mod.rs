//! From text to the syntax tree, by way of tree-sitter's concrete tree.
//!
//! Invariant: the grammar alone decides how a text is cut up and grouped. The code here decodes what it found, or
//! explains what it left over.

pub(super) mod concrete;
mod convert;
mod errors;
mod literal;
mod probe;
mod smalltalk;
mod smalltalk_errors;
mod typing;

pub use smalltalk::{Number, smalltalk_number};
pub use typing::Typing;

use super::{Ast, NodeId};
use crate::Diagnostic;
use concrete::Grammar;
use smelt_tast::{FileId, Span};

/// No file gets more syntax errors than this.
const MAX_ERRORS: usize = 20;
pub const MAX_SOURCE_SIZE: usize = 32 << 20;

/// Parses a file into a `Sequence`.
pub fn parse(ast: &mut Ast, file: FileId, text: &str) -> Result<NodeId, Vec<Diagnostic>> {
    let text = worth_reading(Grammar::Sysmel, file, text)?;
    let mut found = Vec::new();
    let mut start = 0;
    while found.len() < MAX_ERRORS {
        let Some(tree) = concrete::Tree::parse(Grammar::Sysmel, text, start) else {
            found.push(unreadable(file));
            break;
        };
        let converted = convert::convert(ast, file, text, &tree);
        if let (Some(root), true) = (converted.root, found.is_empty() && converted.errors.is_empty()) {
            return Ok(root);
        }
        let findings = errors::explain(file, text, &tree, converted);
        if tree.is_cut_short()
            && let Some(sound) =
                concrete::Tree::parse(Grammar::Sysmel, &text[..findings.sound_until.max(start) as usize], start)
        {
            found.extend(convert::convert(ast, file, text, &sound).errors);
        }
        found.extend(findings.errors);
        match findings.resume_at {
            Some(next) => start = next,
            None => break,
        }
    }
    Err(tidied(found, text))
}

/// Refuses a text that is far past the limits, and lets one with any other error pass.
pub fn check_limits(file: FileId, text: &str, is_tonel: bool) -> Result<(), Vec<Diagnostic>> {
    let grammar = if is_tonel { Grammar::Tonel } else { Grammar::Sysmel };
    let is_all_worth_reading = worth_reading(grammar, file, text)?.len() == text.len();
    let tree = is_all_worth_reading.then(|| concrete::Tree::parse(grammar, text, 0)).flatten();
    let too_deep = probe::too_deep(text, &tree.ok_or_else(|| vec![unreadable(file)])?);
    too_deep.map_or(Ok(()), |piece| Err(vec![convert::too_deep(grammar, piece.span(file))]))
}

/// Parses a Tonel file into a `Sequence`, which [`super::TonelFile`] reads.
pub fn parse_tonel(ast: &mut Ast, file: FileId, text: &str) -> Result<NodeId, Vec<Diagnostic>> {
    let text = worth_reading(Grammar::Tonel, file, text)?;
    let mut part = |start: usize, end: usize| {
        let text = &text[..end];
        let tree = concrete::Tree::parse(Grammar::Tonel, text, start as u32).ok_or_else(|| vec![unreadable(file)])?;
        let converted = convert::convert(ast, file, text, &tree);
        match converted.root {
            Some(root) if converted.errors.is_empty() => Ok(root),
            _ => Err(errors::explain(file, text, &tree, converted).errors),
        }
    };
    part(0, text.len()).map_err(|of_whole| {
        // Each method is explained alone, so that a stray quote or bracket spoils no other.
        let method_starts = text.match_indices("\n{ #category").map(|(start, _)| start);
        let mut start = 0;
        let parts = method_starts.chain([text.len()]).map(|end| part(std::mem::replace(&mut start, end), end));
        let found: Vec<_> = parts.filter_map(Result::err).take(MAX_ERRORS).flatten().collect();
        tidied(if found.is_empty() { of_whole } else { found }, text)
    })
}

fn worth_reading(grammar: Grammar, file: FileId, text: &str) -> Result<&str, Vec<Diagnostic>> {
    if text.len() > MAX_SOURCE_SIZE {
        let message = format!("a source file may have at most {} MB", MAX_SOURCE_SIZE >> 20);
        return Err(vec![Diagnostic::error(Span { file, start: 0, end: 0 }, message)]);
    }
    match probe::look(grammar, text) {
        probe::Start::Plausible => Ok(text),
        probe::Start::Broken(start) => Ok(start),
        probe::Start::TooDeep(piece) => Err(vec![convert::too_deep(grammar, piece.span(file))]),
    }
}

fn unreadable(file: FileId) -> Diagnostic {
    Diagnostic::error(Span { file, start: 0, end: 0 }, "this file has too many syntax errors to be read")
}

fn tidied(mut found: Vec<Diagnostic>, text: &str) -> Vec<Diagnostic> {
    found.sort_by_key(|error| error.span.start);
    // A second error on one line is mostly an echo of the first.
    found.dedup_by(|later, earlier| {
        text.get(earlier.span.start as usize..later.span.start as usize).is_some_and(|between| !between.contains('\n'))
    });
    found.truncate(MAX_ERRORS);
    for error in found.iter_mut().filter(|error| text.as_bytes()[..error.span.start as usize].ends_with(b"\x1b")) {
        error.message = "this is a terminal's colour code, which is no part of a program".into();
        error.help = Some("save the text again, without colours".into());
    }
    found
}
