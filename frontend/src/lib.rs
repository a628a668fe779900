//! From source text to a traced [`smelt_tast::Program`].
//!
//! Internal to Smelt: nothing here is a stable interface.

#![forbid(unsafe_code)]

mod analysis;
mod diagnostic;
pub mod eval;
mod host;
pub mod image;
pub mod slang;
pub mod syntax;
pub mod tonel;

pub use analysis::{Compiler, Completion, Description, Halt, Test, UserPass, starts_declaration};
pub use diagnostic::*;
pub use host::*;
