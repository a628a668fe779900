//! From Slang methods to TAST.

mod unit;

pub use unit::*;
