//! From a lowered program to machine code: TAST, then HIR, MIR and assembly, then an object file or memory.
//!
//! Internal to Smelt: nothing here is a stable interface.

pub mod arm64;
pub mod assembly;
pub mod code;
mod compiled;
mod debug;
pub mod file;
pub mod generate;
pub mod hir;
#[cfg(target_os = "linux")]
pub mod load;
pub mod lower;
pub mod machine;
pub mod mir;
pub mod module;
mod parallel;
pub mod pipeline;
mod sections;
mod unwind;
pub mod x64;

pub use compiled::Compiled;

#[derive(Clone, Copy, Debug)]
pub struct Options {
    /// Run the optional passes, and allocate registers with care.
    pub optimize: bool,
    /// Describe lines, variables and types to a debugger.
    pub debug: bool,
    /// Run the verifier after each pass, and the register allocator's checker.
    pub verify: bool,
    /// End the program with a message when its stack overflows.
    pub stack_guard: bool,
    /// Define C's `main`, if the program has an entry.
    pub main: bool,
    pub destination: Destination,
}

/// Where the code will live, which decides how it reaches what others define.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Destination {
    Executable,
    /// An object file that may end up in a shared library.
    Library,
    /// This process.
    Memory,
}
