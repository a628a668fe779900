//! What a name stands for: its binding, the variable behind that, and the function that owns the variable.

pub(super) mod environment;
pub(super) mod frame;
mod strays;
pub(super) mod variables;
