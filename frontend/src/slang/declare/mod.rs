//! What is known of a unit before any body is read: its structs, variables and signatures, and their names.

pub mod globals;
mod names;
pub mod pragmas;
pub mod routines;
pub mod structs;
