//! From Tonel files to the [`Unit`] that `slang` translates: the classes, what their class side computes, and plugins.
//!
//! Invariant: a class's methods are parsed when something first needs one, and compiled when they first run. So a
//! small class among a whole VM's packages costs little more than it would alone.

mod classes;
mod evaluation;
mod hooks;
mod merge;
mod plugin;
mod summary;

pub use plugin::Exports;

use crate::eval::{Limits, Stop};
use crate::slang::{Unit, Value};
use crate::syntax::Ast;
use crate::{Compiler, Diagnostic, Host, LibraryFile, Severity};
use smelt_tast::{Name, Sources, Target};
use std::sync::Arc;

/// What the files here share.
mod prelude {
    pub(super) use super::System;
    pub(super) use super::classes::{Behavior, ClassId, MethodId};
    pub(super) use crate::Diagnostic;
    pub(super) use crate::eval::{Embedder, Stop};
    pub(super) use crate::slang::Value;
    pub(super) use crate::syntax::{Ast, Form, Literal, NodeId};
    pub(super) use rustc_hash::{FxHashMap, FxHashSet};
    pub(super) use smelt_tast::{Constant, Name, Span};

    pub(super) type Outcome<T> = Result<T, Stop>;
}

pub struct Request {
    /// The path and the text of each Tonel file. Of two extensions with one selector, the later wins.
    pub files: Vec<(Name, Arc<str>)>,
    /// The Smalltalk library, and the Sysmel that it stands on.
    pub library: Vec<LibraryFile>,
    pub class: Name,
    /// `--option`, with the value as it was typed.
    pub options: Vec<(Name, Name)>,
    pub strict_types: bool,
}

pub struct Loaded {
    pub ast: Ast,
    pub sources: Sources,
    pub diagnostics: Vec<Diagnostic>,
    /// `None` after an error.
    pub module: Option<Module>,
}

pub struct Module {
    pub unit: Unit,
    /// The name and text of each header that the class side writes.
    pub header_files: Vec<(Name, Name)>,
    pub exports: Exports,
}

/// The classes, and the Smalltalk objects that their class side has made.
struct System {
    /// It holds the trees, the open program and the evaluator.
    compiler: Compiler,
    classes: classes::Classes,
    objects: evaluation::Objects,
    draft: merge::Draft,
}

pub fn load(host: Box<dyn Host>, target: Target, limits: Limits, request: &Request) -> Loaded {
    let mut system = System {
        compiler: Compiler::new(host, target, limits),
        classes: Default::default(),
        objects: Default::default(),
        draft: Default::default(),
    };
    let module = system.check_target().and_then(|()| system.read_classes(request));
    let module = module.and_then(|()| system.start_evaluation(request));
    let module = module.and_then(|()| system.build_module(request));
    let module = system.compiler.guest().settle(module, smelt_tast::Span::NONE);
    let diagnostics = system.compiler.take_diagnostics();
    let is_sound = diagnostics.iter().all(|diagnostic| diagnostic.severity != Severity::Error);
    let (ast, program) = system.compiler.guest().tables();
    let (ast, sources) = (std::mem::take(ast), std::mem::take(&mut program.sources));
    Loaded { ast, sources, diagnostics, module: module.ok().filter(|_| is_sound) }
}

impl System {
    fn check_target(&mut self) -> Result<(), Stop> {
        let Target { triple, int_size, pointer_size, .. } = &self.compiler.program().target;
        if *int_size == 4 && *pointer_size >= 4 {
            return Ok(());
        }
        let message =
            format!("Slang needs an `int` of 32 bits and pointers at least as wide, which `{triple}` does not have");
        Err(self.report(Diagnostic::error(smelt_tast::Span::NONE, message)))
    }

    fn ast(&self) -> &Ast {
        self.compiler.syntax()
    }

    fn ast_mut(&mut self) -> &mut Ast {
        self.compiler.guest().tables().0
    }

    fn report(&mut self, diagnostic: Diagnostic) -> Stop {
        self.compiler.guest().report(diagnostic)
    }
}

/// The value of `--option NAME=TEXT`. What is no other literal is a symbol, with or without its `#`.
fn option_value(text: &str) -> Value {
    let quoted = text.strip_prefix('\'').and_then(|rest| rest.strip_suffix('\''));
    match (text, quoted, crate::syntax::smalltalk_number(text)) {
        ("nil", ..) => Value::Nil,
        ("true" | "false", ..) => Value::Boolean(text == "true"),
        (_, Some(inside), _) => Value::String(inside.into()),
        (_, _, Some(crate::syntax::Number::Integer(value))) => Value::Integer(value),
        (_, _, Some(crate::syntax::Number::Float(value))) => Value::Float(value),
        _ => Value::Symbol(text.trim_start_matches('#').into()),
    }
}
