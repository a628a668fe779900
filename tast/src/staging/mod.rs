//! Code that is made while a program runs.
//!
//! A `Code` holds an ordinary closure, which is lowered with the rest of its program. The program also carries a
//! *stencil* of that closure: its lowered body, with holes for its captures and for the program's addresses. To compile
//! the `Code` is to fill the holes, and to put in the stencils of the `Code`s that it applies.
//!
//! Invariant: a filled stencil does only what its closure would. So all that the passes concluded of the closed
//! program stays true, and none of them runs again.

mod specialize;
pub mod wire;

pub use specialize::{Specializer, hide_addresses};

use crate::{Constant, Function, FunctionId, Table, Target, Type, TypeId};
use serde::{Deserialize, Serialize};

/// Tells builds of Smelt apart that cannot read each other's stencils.
pub const BUILD: &str = env!("SMELT_BUILD");

/// The export of a specialised program.
pub const ENTRY_NAME: &str = "generated_code";

/// The hole for the address of the closure whose captures a stencil reads. Any other hole is named by its row in the
/// program's table of addresses.
pub(crate) const ENVIRONMENT: &str = "environment";

pub(crate) fn is_environment(value: &Constant) -> bool {
    matches!(value, Constant::Named(name) if &**name == ENVIRONMENT)
}

/// All that a program tells its compiler. The functions are lowered, and name no global and no import.
#[derive(Serialize, Deserialize)]
pub(crate) struct Stencils {
    pub target: Target,
    /// Those that nothing here uses are blank.
    pub types: Table<TypeId, Type>,
    /// Copies of the program's small functions, to be inlined. Every `Call` is of one of these.
    pub helpers: Table<FunctionId, Function>,
    /// The helpers that call a closure, which is their first argument.
    pub appliers: Vec<FunctionId>,
    /// Each has the signature of a closure's code, holds that closure as a root, and applies the environment.
    pub keepers: Vec<Function>,
    pub lifted: Vec<Lifted>,
    /// Where a closure holds the address of its code.
    pub code_offset: u64,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Lifted {
    /// The row of the table of addresses that has the closure's ordinary code.
    pub code: usize,
    /// It does not take the closure.
    pub stencil: Function,
    pub keeper: usize,
}

impl Stencils {
    /// The first line names the build, in every release.
    pub fn encode(&self) -> Vec<u8> {
        postcard::to_extend(self, format!("{BUILD}\n").into_bytes()).expect("a vector has room for anything")
    }

    pub fn decode(bytes: &[u8]) -> Result<Stencils, String> {
        let Some(rest) = bytes.strip_prefix(format!("{BUILD}\n").as_bytes()) else {
            let theirs = bytes.split(|&byte| byte == b'\n').next().unwrap_or_default().escape_ascii();
            return Err(format!(
                "this program was built by Smelt {theirs}, but the `smelt` that it found is {BUILD}: \
                 name the right one in $SMELT_COMPILER, or build the program again"
            ));
        };
        postcard::from_bytes(rest).map_err(|error| format!("the program's stencils are damaged: {error}"))
    }
}
