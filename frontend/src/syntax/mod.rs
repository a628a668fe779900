//! The syntax tree, the way to it from text, and the way back.

mod ast;
mod comment;
mod dump;
mod format;
mod parse;
mod print;
mod smalltalk;
mod symbol;
mod tonel;

pub use ast::*;
pub use comment::comment_above;
pub use dump::tree_text;
pub use format::format;
pub use parse::{MAX_SOURCE_SIZE, Number, Typing, check_limits, parse, parse_tonel, smalltalk_number};
pub use print::{Substitute, literal_text, quoted, source_text};
pub use smalltalk::{Body, Form, Message, comments_in};
pub use symbol::*;
pub use tonel::*;
