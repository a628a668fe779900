//! The passes that every program needs between `Stage::Traced` and `Stage::Ordered`.

pub mod checks;
pub mod forward;
pub mod jumps;
pub mod order;
pub mod prune;
pub mod sites;
mod structure;
pub mod unwind;
