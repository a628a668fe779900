//! All that the command says.

pub mod console;
pub mod failure;
pub mod report;
pub mod stages;
