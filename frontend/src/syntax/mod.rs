//! The syntax tree, and the way to it from text.

mod ast;
mod parse;
mod print;
mod symbol;

pub use ast::*;
pub use parse::{comment_above, parse};
pub use print::{Substitute, source_text};
pub use symbol::*;
