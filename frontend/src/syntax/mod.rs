//! The syntax tree, and the way to it from text.

mod ast;
mod symbol;

pub use ast::*;
pub use symbol::*;
