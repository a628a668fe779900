//! From text to the syntax tree, by way of tree-sitter's concrete tree.
//!
//! Invariant: the grammar alone decides how a text is cut up and grouped. The code here decodes what it found, or
//! explains what it left over.

mod concrete;
mod convert;
mod errors;
mod literal;

use super::{Ast, NodeId};
use crate::Diagnostic;
use smelt_tast::{FileId, Span};

/// No file gets more syntax errors than this.
const MAX_ERRORS: usize = 20;

/// Parses a file into a `Sequence`.
pub fn parse(ast: &mut Ast, file: FileId, text: &str) -> Result<NodeId, Vec<Diagnostic>> {
    let start_of_file = Span { file, start: 0, end: 0 };
    if u32::try_from(text.len()).is_err() {
        return Err(vec![Diagnostic::error(start_of_file, "a source file must be smaller than 4 GB")]);
    }
    let mut found = Vec::new();
    let mut start = 0;
    while found.len() < MAX_ERRORS {
        let Some(tree) = concrete::Tree::parse(text, start) else {
            found.push(Diagnostic::error(start_of_file, "this file has too many syntax errors to be read"));
            break;
        };
        let converted = convert::convert(ast, file, text, &tree);
        if let (Some(root), true) = (converted.root, found.is_empty() && converted.errors.is_empty()) {
            return Ok(root);
        }
        let findings = errors::explain(file, text, &tree, converted);
        if tree.is_cut_short()
            && let Some(sound) = concrete::Tree::parse(&text[..findings.sound_until.max(start) as usize], start)
        {
            found.extend(convert::convert(ast, file, text, &sound).errors);
        }
        found.extend(findings.errors);
        match findings.resume_at {
            Some(next) => start = next,
            None => break,
        }
    }
    found.sort_by_key(|error| error.span.start);
    // A second error on one line is mostly an echo of the first.
    found.dedup_by(|later, earlier| {
        text.get(earlier.span.start as usize..later.span.start as usize).is_some_and(|between| !between.contains('\n'))
    });
    found.truncate(MAX_ERRORS);
    Err(found)
}
