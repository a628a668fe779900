//! Runs a script: expands macros, checks types and leaves definitions behind.
#![allow(unused_variables)]

use crate::eval::Limits;
use crate::{Diagnostic, Host};
use smelt_tast::{FunctionId, Program, Target};
use std::path::Path;

/// Why the compiler did not finish a step.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Halt {
    /// The diagnostics say why.
    Error,
    /// The user's code called `exit`.
    Exit(i32),
}

/// It recurses deeply: run it on a thread with [`Compiler::STACK_SIZE`] bytes of stack.
pub struct Compiler {
    program: Program,
}

impl Compiler {
    pub const STACK_SIZE: usize = 1 << 30;

    pub fn new(host: Box<dyn Host>, target: Target, limits: Limits) -> Compiler {
        Compiler { program: Program::new(target) }
    }

    /// Evaluates one input.
    pub fn load(&mut self, path: &Path) -> Result<(), Halt> {
        todo!()
    }

    /// Checks all of the user's code that has not run yet. Call it after the last input.
    pub fn finish(&mut self) -> Result<(), Halt> {
        todo!()
    }

    pub fn has_main(&self) -> bool {
        todo!()
    }

    /// Calls `main`, if there is one, on the evaluator, and answers the exit status.
    pub fn run_main(&mut self) -> Result<i32, Halt> {
        todo!()
    }

    /// What `main` and the exports reach.
    pub fn trace(&mut self) -> Result<Program, Halt> {
        todo!()
    }

    /// The user's files as source, with macros expanded.
    pub fn expanded_source(&self) -> String {
        todo!()
    }

    /// The user's own functions in the open program, in the order of their definition.
    pub fn user_functions(&self) -> Vec<FunctionId> {
        todo!()
    }

    /// The open program, whose `sources` the diagnostics refer to.
    pub fn program(&self) -> &Program {
        &self.program
    }

    pub fn take_diagnostics(&mut self) -> Vec<Diagnostic> {
        todo!()
    }
}
