//! The syntax tree, the way to it from text, and the way back.

mod ast;
mod comment;
mod dump;
mod parse;
mod print;
mod symbol;

pub use ast::*;
pub use comment::comment_above;
pub use dump::tree_text;
pub use parse::parse;
pub use print::{Substitute, source_text};
pub use symbol::*;
