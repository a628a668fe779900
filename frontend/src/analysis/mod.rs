//! Runs a script: expands macros, checks types and leaves definitions behind.
//!
//! There is one analyser for all code. In a function it turns syntax into TAST. At the top level it does the same, but
//! runs each expression as soon as it has it (see `script`), so both have one meaning.
//!
//! | Folder | Job |
//! |---|---|
//! | `script` | Loads files, runs top-level code, and moves values to and from the evaluator |
//! | `names` | Environments and hygiene, variables, and the functions that are under analysis |
//! | `expression` | The way in: literals, conversions, places and refs |
//! | `functions` | Signatures, bodies, closures, calls and templates |
//! | `methods` | Lookup, sends, dynamic dispatch, overriding and replacement |
//! | `classes` | What is known of a type, its fields and its instances |
//! | `declaration` | `let`, `class` and the other declaring words |
//! | `builtin` | The forms and operators that are built in |
//! | `meta` | Macros, hooks, mirrors and `Code` |
//! | `c` | C text, `for:in:do:` and a library's API |
//! | `tools` | What the test runner, the REPL and the language server ask |

mod builtin;
mod c;
mod classes;
mod declaration;
mod errors;
mod expression;
mod functions;
mod guest;
mod meta;
mod methods;
mod names;
mod script;
mod tools;

pub(crate) use errors::{count_of, nearest};

pub use declaration::starts_declaration;
pub use meta::UserPass;
pub use tools::{Completion, Description, Test};

use crate::eval::{self, Limits, Machine, Stop};
use crate::image::{self, Roots};
use crate::syntax::Ast;
use crate::{Diagnostic, Host};
use smelt_tast::{FunctionId, Linkage, Program, Target};
use std::path::Path;

/// What the analyser's own files share.
mod prelude {
    pub(super) use super::Compiler;
    pub(super) use super::declaration::flags::Flags;
    pub(super) use super::methods::send::Send;
    pub(super) use super::names::environment::{Binder, Binding, Env};
    pub(super) use crate::Diagnostic;
    pub(super) use crate::eval::Stop;
    pub(super) use crate::syntax::{List, Literal, NodeId, NodeKind, Scopes, Symbol};
    pub(super) use rustc_hash::{FxHashMap, FxHashSet};
    pub(super) use smelt_tast::{
        Check, Constant, Expr, ExprKind, Function, FunctionId, LocalId, Name, ObjectId, Primitive, Qualifiers, Scalar,
        Signature, Span, Table, TypeId, TypeKind, id,
    };

    pub(super) type Outcome<T> = Result<T, Stop>;
    /// The type that an expression will be coerced to, if that is known. `Void` marks a statement.
    pub(super) type Expected = Option<TypeId>;
}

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
    host: Box<dyn Host>,
    program: Program,
    machine: Machine,
    ast: Ast,
    errors: errors::Errors,
    files: script::loading::Files,
    environments: names::environment::Environments,
    frames: names::frame::Frames,
    classes: classes::Classes,
    functions: functions::Functions,
    methods: methods::Methods,
    messages: methods::dispatch::Messages,
    templates: functions::templates::Templates,
    constants: script::constants::Constants,
    loans: expression::refs::Loans,
    macros: meta::Macros,
    c_forms: c::CForms,
    patches: methods::patches::Patches,
    conversation: tools::Conversation,
    /// Only an editor wants them.
    facts: Option<tools::Facts>,
}

impl Compiler {
    pub const STACK_SIZE: usize = if cfg!(debug_assertions) { 1 << 30 } else { 1 << 29 };

    pub fn new(host: Box<dyn Host>, target: Target, limits: Limits) -> Compiler {
        let machine = Machine::new(&target, limits);
        let mut program = Program::new(target);
        let classes = classes::Classes::new(&mut program.types);
        let mut compiler = Compiler {
            host,
            program,
            machine,
            classes,
            ast: Ast::default(),
            errors: Default::default(),
            files: Default::default(),
            environments: Default::default(),
            frames: Default::default(),
            functions: Default::default(),
            methods: Default::default(),
            messages: Default::default(),
            templates: Default::default(),
            constants: Default::default(),
            loans: Default::default(),
            macros: Default::default(),
            c_forms: Default::default(),
            patches: Default::default(),
            conversation: Default::default(),
            facts: None,
        };
        compiler.bind_built_ins();
        compiler
    }

    /// Evaluates one input.
    pub fn load(&mut self, path: &Path) -> Result<(), Halt> {
        let loaded = self.load_input(path);
        // Errors wait for `finish`, so that those in the functions' bodies are reported with them.
        match loaded {
            Err(Stop::Reported) if !self.errors.is_hopeless() => Ok(()),
            other => self.conclude(other),
        }
    }

    /// Checks all of the user's code that has not run yet. Call it after the last input.
    pub fn finish(&mut self) -> Result<(), Halt> {
        let checked = self.analyze_pending().and_then(|()| self.entry());
        self.conclude(checked).map(drop)
    }

    pub fn has_main(&self) -> bool {
        self.program.entry.is_some()
    }

    /// Calls `main`, if there is one, on the evaluator, and answers the exit status.
    pub fn run_main(&mut self) -> Result<i32, Halt> {
        let Some(entry) = self.program.entry else { return Ok(0) };
        self.machine.limits.steps = u64::MAX;
        let opened = if self.patches.any() { self.open_selectors() } else { Ok(()) };
        self.patches.is_running = true;
        let status = opened.and_then(|()| eval::call(self, entry, None, &[]));
        match self.conclude(status) {
            Ok(smelt_tast::Constant::Integer(status)) => Ok(status as i32),
            Ok(other) => unreachable!("the entry answers an Int32, not {other:?}"),
            Err(Halt::Exit(status)) => Ok(status),
            Err(halt) => Err(halt),
        }
    }

    /// What `main` and the exports reach, for a back end that can compile C text or cannot.
    pub fn trace(&mut self, through_c: bool) -> Result<Program, Halt> {
        let traced = self.trace_from(&Roots { entry: self.program.entry, through_c, ..self.exports() });
        self.conclude(traced)
    }

    fn exports(&self) -> Roots {
        let Program { functions, globals, .. } = &self.program;
        Roots {
            functions: functions.ids().filter(|&id| functions[id].linkage == Linkage::Export).collect(),
            globals: globals.ids().filter(|&id| globals[id].linkage == Linkage::Export).collect(),
            ..Roots::default()
        }
    }

    fn trace_from(&mut self, roots: &Roots) -> Result<Program, Stop> {
        let traced = image::trace(self, roots)?;
        let is_library = |function: &&smelt_tast::Function| traced.sources.is_library(function.span);
        // A program that adds methods only at compile time pays nothing for it.
        if !self.patches.any()
            || !traced.functions.rows().iter().filter(is_library).any(|it| &*it.name == "__addMethodNow")
        {
            return Ok(traced);
        }
        self.open_selectors()?;
        image::trace(self, roots)
    }

    /// The user's own functions in the open program, in the order of their definition.
    pub fn user_functions(&self) -> Vec<FunctionId> {
        let written = |id: &FunctionId| self.functions.info[*id].definition.is_some();
        let users = |id: &FunctionId| !self.program.sources.is_library(self.program.functions[*id].span);
        self.program.functions.ids().filter(written).filter(users).collect()
    }

    /// The open program, whose `sources` the diagnostics refer to.
    pub fn program(&self) -> &Program {
        &self.program
    }

    pub fn take_diagnostics(&mut self) -> Vec<Diagnostic> {
        self.errors.take()
    }

    fn conclude<T>(&mut self, outcome: Result<T, Stop>) -> Result<T, Halt> {
        match self.settle(outcome, smelt_tast::Span::NONE) {
            Err(Stop::Exit(status)) if !self.errors.any() => Err(Halt::Exit(status)),
            Ok(value) if !self.errors.any() => Ok(value),
            _ => Err(Halt::Error),
        }
    }
}
