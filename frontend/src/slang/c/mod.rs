//! As much of C as Slang's pragmas and class side spell out: types, declarations and constant expressions.

mod constants;
mod declarations;
mod tokens;
mod types;

pub use declarations::Declared;
pub use tokens::{redeclared, replace_words, unescaped};
pub use types::CTypes;
