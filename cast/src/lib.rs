//! From a lowered program to C.
//!
//! Internal to Smelt: nothing here is a stable interface.

#![forbid(unsafe_code)]

use smelt_tast::Program;

#[derive(Clone, Copy, Debug)]
pub struct Options {
    /// Point a debugger at the Sysmel source, with `#line`.
    pub line_directives: bool,
    /// End the program with a message when its stack overflows.
    pub stack_guard: bool,
    /// Define C's `main`, if the program has an entry.
    pub main: bool,
}

#[derive(Clone, Debug)]
pub struct File {
    pub name: String,
    pub text: String,
}

/// A folder that needs nothing but a C compiler.
#[derive(Clone, Debug)]
pub struct Translation {
    /// The files made for this program. The first is `program.c`, and the others are headers.
    pub files: Vec<File>,
    /// The names of the runtime's sources and headers that belong beside them.
    pub runtime: Vec<&'static str>,
}

pub fn translate(_program: &Program, _options: &Options) -> Translation {
    Translation { files: Vec::new(), runtime: Vec::new() }
}

/// The C of the user's own functions.
pub fn dump(_program: &Program) -> String {
    String::new()
}
