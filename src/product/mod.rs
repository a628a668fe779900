//! From C or machine code to the files that the user asked for.

pub mod cache;
pub mod companions;
pub mod link;
pub mod output;
pub mod toolchain;
