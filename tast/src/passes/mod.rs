//! The passes that take a program from `Stage::Traced` to `Stage::Lowered`.

use crate::Program;

#[derive(Clone, Debug)]
pub struct Options {
    /// Run the optional passes.
    pub optimize: bool,
    /// Run the verifier after each pass.
    pub verify: bool,
    /// End the program with a message when its stack overflows.
    pub stack_guard: bool,
}

/// Lowers a traced program. An error is a fault in Smelt, and names the pass.
pub fn lower(_program: &mut Program, _options: &Options) -> Result<(), String> {
    Err("no passes yet".into())
}
