//! The typed tree (TAST): all that crosses from the front end to a back end, and every pass that back ends share.
//!
//! Internal to Smelt: nothing here is a stable interface.

#![forbid(unsafe_code)]

mod c_file;
mod constant;
pub mod effects;
mod expr;
pub mod fold;
pub mod heap;
pub mod hooks;
pub mod layout;
pub mod passes;
mod place;
mod primitive;
pub mod print;
mod program;
mod source;
pub mod staging;
pub mod support;
mod table;
mod target;
mod template;
mod types;
mod verify;
mod walk;

pub use c_file::*;
pub use constant::*;
pub use expr::*;
pub use place::*;
pub use primitive::*;
pub use program::*;
pub use serde;
pub use source::*;
pub use table::*;
pub use target::*;
pub use template::*;
pub use types::*;
pub use verify::verify;

/// A name as its author wrote it: any text. Only the last pass makes names fit C.
pub type Name = std::sync::Arc<str>;
