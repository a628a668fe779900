//! From text to the syntax tree.
#![allow(unused_variables)]
use super::{Ast, NodeId};
use crate::Diagnostic;
use smelt_tast::FileId;

/// Parses a file into a `Sequence`.
pub fn parse(ast: &mut Ast, file: FileId, text: &str) -> Result<NodeId, Vec<Diagnostic>> {
    todo!()
}

/// The comment directly above the line that holds `offset`, without its marks.
pub fn comment_above(text: &str, offset: u32) -> Option<String> {
    todo!()
}
