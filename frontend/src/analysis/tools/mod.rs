//! What the test runner, the REPL and the language server ask of the analyser.

mod conversation;
mod facts;
mod tests;

pub(super) use conversation::Conversation;
pub(super) use facts::Facts;
pub use facts::{Completion, Description};
pub use tests::Test;
