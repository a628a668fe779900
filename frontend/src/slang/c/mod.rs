//! C itself. As much of it is read as Slang's pragmas and class side spell out, and the top of the file is written.

mod constants;
mod declarations;
mod initializers;
mod library;
mod literals;
mod prologue;
mod tokens;
mod types;

pub use declarations::Declared;
pub use library::Accessor;
pub use literals::{integer_text, unescaped};
pub use tokens::{redeclared, replace_words};
pub use types::CTypes;
