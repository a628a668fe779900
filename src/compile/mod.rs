//! From the inputs to a lowered program, and to the back ends.

pub mod host;
pub mod image_builder;
pub mod inputs;
pub mod native;
pub mod session;
pub mod tonel;
pub mod user_passes;
