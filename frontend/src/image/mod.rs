//! Tracing: copies what the roots reach, out of the open program and the evaluator's heap, into a closed program.

use crate::eval::{Embedder, Stop};
use smelt_tast::{FunctionId, GlobalId, Program};

pub struct Roots {
    pub entry: Option<FunctionId>,
    pub functions: Vec<FunctionId>,
    pub globals: Vec<GlobalId>,
}

#[allow(unused_variables)]
pub fn trace(embedder: &mut impl Embedder, roots: &Roots) -> Result<Program, Stop> {
    todo!()
}
