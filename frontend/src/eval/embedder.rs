//! What the evaluator and the tracer ask of the analyser, and how evaluation ends early.

use super::Machine;
use crate::Host;
use smelt_tast::{Constant, FunctionId, GlobalId, MessageId, Name, ObjectId, Program, Span, TypeId};

#[derive(Clone, Copy, Debug)]
pub struct Limits {
    /// For each outermost call. A call or a turn of a loop is one, and slower work counts for more: see `steps`.
    pub steps: u64,
    /// Nested calls.
    pub depth: usize,
    /// Bytes of live objects and raw memory.
    pub memory: u64,
}

impl Default for Limits {
    fn default() -> Self {
        Limits { steps: 100_000_000, depth: 200_000, memory: 1 << 30 }
    }
}

/// Why evaluation ended with no value.
#[derive(Clone, Debug)]
pub enum Stop {
    /// The embedder has already reported an error.
    Reported,
    /// The program called `exit`.
    Exit(i32),
    Failed(Box<Failure>),
}

/// An uncaught error, a wild pointer, a refused import or a passed limit.
#[derive(Clone, Debug)]
pub struct Failure {
    pub message: String,
    pub help: Option<String>,
    /// The functions that were running when it was raised, innermost first, with the place that each had reached.
    pub trace: Vec<(Name, Span)>,
}

/// Any of these may run Sysmel code in turn, and so collect.
pub trait Embedder {
    /// The open program. Its tables only grow, a function's signature and body never change once they are there, and
    /// no type gains fields once a value of it exists (but see `Machine::grow`). A global's `value` is its first.
    fn program(&self) -> &Program;
    fn parts(&mut self) -> (&mut Machine, &Program, &mut dyn Host);

    /// Gives the function its body, unless C defines it.
    fn analyze(&mut self, function: FunctionId) -> Result<(), Stop>;
    /// The function that serves a message for a receiver of this run-time type.
    fn resolve(&mut self, message: MessageId, receiver: TypeId) -> Result<FunctionId, Stop>;
    /// The message that `Perform` sends. `arguments` does not count the receiver.
    fn dynamic_message(&mut self, selector: &str, arguments: usize) -> MessageId {
        self.performed_message(selector, TypeId::ANY, arguments)
    }
    /// The same, for receivers of one static type.
    fn performed_message(&mut self, selector: &str, receiver: TypeId, arguments: usize) -> MessageId;
    /// False for the library's methods of types and functions, unless the user has written that symbol: to keep them all
    /// is to keep every type and method.
    fn keeps_for_perform(&mut self, ty: TypeId, selector: &str) -> Result<bool, Stop>;
    /// Every selector with so many arguments that a type has or inherits.
    fn selectors(&mut self, ty: TypeId, arguments: usize) -> Result<Vec<Name>, Stop>;
    /// The function for `Perform` with a selector that the receiver lacks, or that takes another number of arguments.
    /// It has `Perform`'s own arguments, all `AnyValue`.
    fn perform_fallback(&mut self, arguments: usize) -> Result<FunctionId, Stop>;

    /// Fills a mirrored field, before it is read or written, or a ref to it is taken.
    fn reveal(&mut self, object: ObjectId, field: u32) -> Result<(), Stop>;

    /// Fills it with as much as a built program keeps.
    fn reveal_for_image(&mut self, object: ObjectId, field: u32) -> Result<(), Stop> {
        self.reveal(object, field)
    }
    fn type_object(&mut self, ty: TypeId) -> Result<ObjectId, Stop>;
    /// A class of the library, such as `StringSymbol` or `Array`.
    fn standard_class(&mut self, name: &str) -> Result<TypeId, Stop>;
    /// The one `StringSymbol` with this text.
    fn symbol_object(&mut self, text: &str) -> Result<ObjectId, Stop>;
    /// `Primitive::Compiler`. Its arguments after the first, and its result, are all `AnyValue`. `at` is the innermost
    /// place in the user's code.
    fn serve(&mut self, service: u32, arguments: &[Constant], at: Span) -> Result<Constant, Stop>;

    /// See `Program::check_failed`. The evaluator calls it only while some `Try` is running.
    fn check_failed(&mut self) -> Result<FunctionId, Stop>;
    /// See `Program::handlers`. `None` until the library has defined it.
    fn handlers(&self) -> Option<GlobalId>;
}
