//! The evaluator: it runs top-level code, macros, pure calls and `--backend eval`.

mod embedder;

pub use embedder::*;

use smelt_tast::{Constant, Expr, FunctionId, ObjectId, Program, Target, TypeId};

/// The heap, the stack and the compiled bytecode. Every object that a method here or [`call`] hands out, or that a
/// constant in the open program names, stays alive for good.
pub struct Machine {
    pub limits: Limits,
}

#[allow(unused_variables)]
impl Machine {
    pub fn new(target: &Target, limits: Limits) -> Machine {
        Machine { limits }
    }

    /// An instance with every field and element zero.
    pub fn instantiate(&mut self, program: &Program, class: TypeId, length: usize) -> ObjectId {
        todo!()
    }

    /// An instance of a class with 8-bit elements.
    pub fn instantiate_bytes(&mut self, program: &Program, class: TypeId, bytes: &[u8]) -> ObjectId {
        todo!()
    }

    /// A closure of function type `ty`, for a function with no captures.
    pub fn closure(&mut self, program: &Program, ty: TypeId, function: FunctionId) -> ObjectId {
        todo!()
    }

    /// The function that a closure runs. `None` for another object.
    pub fn function_of(&self, object: ObjectId) -> Option<FunctionId> {
        todo!()
    }

    /// The run-time type of a managed value.
    pub fn type_of(&self, value: &Constant) -> TypeId {
        todo!()
    }

    /// Reads a field as it stands, without revealing it.
    pub fn field(&mut self, program: &Program, object: ObjectId, index: u32) -> Constant {
        todo!()
    }

    pub fn set_field(&mut self, program: &Program, object: ObjectId, index: u32, value: &Constant) {
        todo!()
    }

    pub fn length(&self, object: ObjectId) -> usize {
        todo!()
    }

    pub fn element(&mut self, program: &Program, object: ObjectId, index: usize) -> Constant {
        todo!()
    }

    pub fn set_element(&mut self, program: &Program, object: ObjectId, index: usize, value: &Constant) {
        todo!()
    }

    /// The elements of an object with 8-bit elements.
    pub fn bytes(&self, object: ObjectId) -> &[u8] {
        todo!()
    }

    /// Gives an object the fields that its class has gained since it was made. Only type objects need it.
    pub fn grow(&mut self, program: &Program, object: ObjectId) {
        todo!()
    }

    /// Drops what it remembers of `Embedder::resolve` and of method bodies, since a method has been added or replaced.
    /// It is called for each definition, so it must be cheap.
    pub fn forget_lookups(&mut self) {
        todo!()
    }
}

/// Calls a function. With `closure`, it is that object's function, and gets its captures.
///
/// It may be entered again from the embedder. Such a nested call starts with no handlers, and nothing unwinds out of
/// it. The outermost call starts a fresh budget of steps.
#[allow(unused_variables)]
pub fn call(
    embedder: &mut impl Embedder,
    function: FunctionId,
    closure: Option<ObjectId>,
    arguments: &[Constant],
) -> Result<Constant, Stop> {
    todo!()
}

/// Runs a function of no parameters that is in no table and will not run again.
#[allow(unused_variables)]
pub fn run_once(embedder: &mut impl Embedder, function: &smelt_tast::Function) -> Result<Constant, Stop> {
    let _: Option<&Expr> = function.body.as_ref();
    todo!()
}
