//! The passes that improve HIR.

use super::{Function, verify};
use crate::Options;
use crate::module::Module;

/// An error is a fault in Smelt, and names the pass.
pub fn run(module: &Module, functions: &mut Vec<Function>, options: &Options) -> Result<(), String> {
    for function in functions.iter().filter(|_| options.verify) {
        verify(module, function).map_err(|fault| format!("after `lower`: {fault}"))?;
    }
    Ok(())
}
