//! Takes the inputs through the front end and the passes.
//!
//! Invariant: each step shows its diagnostics before it returns.

use crate::cli::{Backend, Code, MessageFormat, Script};
use crate::failure::{Failure, Result};
use crate::host::{self, Access, SystemHost};
use crate::{console, report};
use smelt_frontend::syntax::{self, Ast, NodeId};
use smelt_frontend::{Compiler, Diagnostic, Halt};
use smelt_tast::{Program, Sources, Span, passes};
use std::env;
use std::ffi::OsString;
use std::mem::ManuallyDrop;
use std::path::PathBuf;

pub struct Session {
    /// The process is about to end, which frees it far faster.
    pub compiler: ManuallyDrop<Compiler>,
    format: MessageFormat,
}

impl Session {
    /// Evaluates the inputs, and checks all the code in them.
    pub fn load(script: &Script, access: Access, arguments: &[OsString], format: MessageFormat) -> Result<Session> {
        let arguments = [&[program_name(script)], arguments].concat();
        let host = Box::new(SystemHost::new(access, arguments));
        let compiler = ManuallyDrop::new(Compiler::new(host, script.target.clone(), script.limits()));
        let mut session = Session { compiler, format };
        session.step(|compiler| {
            script.inputs.iter().try_for_each(|input| compiler.load(input))?;
            compiler.finish()
        })?;
        Ok(session)
    }

    pub fn step<T>(&mut self, step: impl FnOnce(&mut Compiler) -> std::result::Result<T, Halt>) -> Result<T> {
        let outcome = step(&mut self.compiler);
        let diagnostics = self.compiler.take_diagnostics();
        report::show(&diagnostics, &self.compiler.program().sources, self.format);
        outcome.map_err(|halt| match halt {
            Halt::Error => Failure::Status(1),
            Halt::Exit(status) => Failure::Status(status),
        })
    }

    /// What `main` and the exports reach, ready for a back end.
    pub fn lower(&mut self, code: &Code, backend: Backend) -> Result<Program> {
        let mut program = self.step(Compiler::trace)?;
        let options =
            passes::Options { optimize: code.level > 0, verify: verifies(), names_for_c: backend == Backend::C };
        let watched = env::var("SMELT_DUMP_AFTER").ok();
        let mut observe = |pass: &str, program: &mut Program| {
            if watched.as_deref() == Some(pass) {
                let functions: Vec<_> = program.functions.ids().collect();
                console::print_error(&smelt_tast::print::functions(program, &functions));
            }
        };
        passes::lower_observed(&mut program, &options, &mut observe).map_err(Failure::internal)?;
        Ok(program)
    }
}

/// Whether each stage of compilation is checked.
pub fn verifies() -> bool {
    cfg!(debug_assertions) || env::var_os("SMELT_VERIFY").is_some_and(|value| value == "1")
}

/// What a program that `smelt run` starts sees as its own name.
pub fn program_name(script: &Script) -> OsString {
    script.inputs.last().cloned().unwrap_or_default().into_os_string()
}

/// Parses each input, and runs none of them.
pub fn parse_only(inputs: &[PathBuf], format: MessageFormat, mut visit: impl FnMut(&Ast, NodeId) -> Result) -> Result {
    let mut sources = Sources::default();
    let mut diagnostics = Vec::new();
    for input in inputs {
        let mut ast = Ast::default();
        let parsed = host::read_source(input)
            .map_err(|error| vec![Diagnostic::error(Span::NONE, format!("cannot read `{}`: {error}", input.display()))])
            .and_then(|text| {
                let file = sources.add(input.to_string_lossy().into(), text.into(), false);
                syntax::parse(&mut ast, file, &sources.files[file].text)
            });
        match parsed {
            Ok(root) => visit(&ast, root)?,
            Err(errors) => diagnostics.extend(errors),
        }
    }
    report::show(&diagnostics, &sources, format);
    if diagnostics.is_empty() { Ok(()) } else { Err(Failure::Status(1)) }
}
