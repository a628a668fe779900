//! The passes that take a program from `Stage::Traced` to `Stage::Lowered`.
//!
//! Invariant: between any two passes the program is one that the verifier accepts for its stage.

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

pub struct Pass {
    pub name: &'static str,
    /// Whether it runs under these options.
    wanted: fn(&Options) -> bool,
    run: fn(&mut Program, &Options),
}

impl Pass {
    pub const fn required(name: &'static str, run: fn(&mut Program, &Options)) -> Pass {
        Pass { name, wanted: |_| true, run }
    }

    pub const fn optional(name: &'static str, run: fn(&mut Program, &Options)) -> Pass {
        Pass { name, wanted: |options| options.optimize, run }
    }
}

/// A pass that reaches a new stage sets `Program::stage` itself.
pub const PASSES: &[Pass] = &[
    // From `Stage::Traced` to `Stage::Ordered`.

    // From `Stage::Ordered` to `Stage::Lowered`.
];

/// Lowers a traced program. An error is a fault in Smelt, and names the pass.
pub fn lower(program: &mut Program, options: &Options) -> Result<(), String> {
    lower_observed(program, options, &mut |_, _| {})
}

/// Like [`lower`], and shows `observer` each pass's name and outcome. The observer may change the program.
pub fn lower_observed(
    program: &mut Program,
    options: &Options,
    observer: &mut dyn FnMut(&'static str, &mut Program),
) -> Result<(), String> {
    for pass in PASSES.iter().filter(|pass| (pass.wanted)(options)) {
        (pass.run)(program, options);
        observer(pass.name, program);
    }
    Ok(())
}
