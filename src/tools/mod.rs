//! The commands that help to write a program, as against those that compile one.

pub mod format;
pub mod highlight;
pub mod lsp;
pub mod new;
mod outline;
pub mod pages;
pub mod repl;
pub mod test;
