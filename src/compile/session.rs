//! Takes the inputs through the front end and the passes.
//!
//! Invariant: each step shows its diagnostics before it returns.

use crate::cli::{Backend, Code, MessageFormat, Script};
use crate::compile::host::{Access, SystemHost};
use crate::compile::image_builder::Images;
use crate::compile::inputs;
use crate::compile::tonel::Slang;
use crate::compile::user_passes::{Extensions, Schedule};
use crate::terminal::failure::{Failure, Result};
use crate::terminal::{console, report, stages};
use smelt_frontend::{Compiler, Diagnostic, Halt};
use smelt_tast::hooks::{Fault, Level};
use smelt_tast::{Misfit, Program, Sources, passes};
use std::cell::RefCell;
use std::collections::BTreeSet;
use std::env;
use std::ffi::OsString;
use std::mem::ManuallyDrop;
use std::path::PathBuf;
use std::rc::Rc;

pub struct Session {
    /// The process is about to end, which frees it far faster.
    front_end: ManuallyDrop<FrontEnd>,
    schedule: Schedule,
    format: MessageFormat,
    opened: Rc<RefCell<BTreeSet<PathBuf>>>,
}

enum FrontEnd {
    Sysmel(Box<Compiler>),
    Slang(Box<Slang>),
}

impl Session {
    /// Evaluates the inputs, and checks all the Sysmel in them.
    pub fn load(script: &Script, access: Access, arguments: &[OsString], format: MessageFormat) -> Result<Session> {
        let host = SystemHost::new(access, [&[program_name(script)], arguments].concat(), Images::new(script));
        Session::load_with(script, host, format)
    }

    pub fn load_with(script: &Script, host: SystemHost, format: MessageFormat) -> Result<Session> {
        stages::begin("parsing, analysing and evaluating");
        let opened = host.opened.clone();
        let front_end = if let Some(class) = &script.class {
            FrontEnd::Slang(Box::new(Slang::load(script, class, host, format)?))
        } else {
            FrontEnd::Sysmel(Box::new(Compiler::new(Box::new(host), script.target.clone(), script.limits())))
        };
        let mut session =
            Session { front_end: ManuallyDrop::new(front_end), schedule: Schedule::default(), format, opened };
        if let FrontEnd::Sysmel(compiler) = &mut *session.front_end {
            evaluate(compiler, &inputs::program_files(&script.inputs)?, format)?;
            session.schedule = Schedule::of(compiler, format)?;
        }
        Ok(session)
    }

    /// Reports what loading has not.
    pub fn check(&mut self) -> Result {
        match &*self.front_end {
            FrontEnd::Sysmel(_) if self.schedule.has_any(Level::Tast) => self
                .lower(&Code { level: 2, debug: false, no_stack_guard: false, freestanding: false }, Backend::C)
                .map(drop),
            FrontEnd::Sysmel(_) => Ok(()),
            FrontEnd::Slang(slang) => slang.translate(true, self.format).map(drop),
        }
    }

    /// Has the front end of a Sysmel program do something more.
    pub fn ask<T>(&mut self, work: impl FnOnce(&mut Compiler) -> std::result::Result<T, Halt>) -> Result<T> {
        match &mut *self.front_end {
            FrontEnd::Sysmel(compiler) => step(compiler, self.format, work),
            FrontEnd::Slang(_) => Err(Failure::new("this works on Sysmel only, and so not with `--class`")),
        }
    }

    pub fn has_main(&self) -> bool {
        match &*self.front_end {
            FrontEnd::Sysmel(compiler) => compiler.has_main(),
            FrontEnd::Slang(slang) => slang.has_main(),
        }
    }

    pub fn sources(&self) -> &Sources {
        match &*self.front_end {
            FrontEnd::Sysmel(compiler) => &compiler.program().sources,
            FrontEnd::Slang(slang) => &slang.sources,
        }
    }

    /// The sources, and the files that compile-time code read.
    pub fn files_read(&self) -> BTreeSet<PathBuf> {
        let sources = self.sources().files.rows().iter().filter(|file| !file.is_library);
        let sources = sources.map(|file| PathBuf::from(&*file.path));
        sources.chain(self.opened.borrow().iter().cloned()).filter(|path| path.is_file()).collect()
    }

    pub fn add_api(&mut self, prefix: &str) -> Result {
        let FrontEnd::Sysmel(compiler) = &mut *self.front_end else { return Ok(()) };
        step(compiler, self.format, |compiler| compiler.add_api(prefix))
    }

    pub fn exports_header(&self) -> Option<String> {
        let FrontEnd::Sysmel(compiler) = &*self.front_end else { return None };
        smelt_cast::exports_header(compiler.program())
    }

    /// What belongs beside the program's C.
    pub fn header_files(&self) -> Vec<smelt_cast::File> {
        match &*self.front_end {
            FrontEnd::Sysmel(_) => Vec::new(),
            FrontEnd::Slang(slang) => slang.header_files(),
        }
    }

    /// Runs `main` on the evaluator, and answers the exit status.
    pub fn run_main(&mut self) -> Result<i32> {
        if self.schedule.has_any(Level::Tast) {
            self.check()?;
        }
        match &mut *self.front_end {
            FrontEnd::Sysmel(compiler) => {
                self.schedule.refuse_changes(compiler, self.format)?;
                step(compiler, self.format, Compiler::run_main)
            }
            FrontEnd::Slang(slang) => slang.run_main(self.format),
        }
    }

    pub fn expanded_source(&mut self) -> String {
        match &mut *self.front_end {
            FrontEnd::Sysmel(compiler) => compiler.expanded_source(),
            FrontEnd::Slang(slang) => slang.module.summary(),
        }
    }

    /// The user's own functions, before any pass.
    pub fn typed_tree(&self, with_lines: bool) -> Result<String> {
        let print = if with_lines { smelt_tast::print::located_functions } else { smelt_tast::print::functions };
        Ok(match &*self.front_end {
            FrontEnd::Sysmel(compiler) => print(compiler.program(), &compiler.user_functions()),
            FrontEnd::Slang(slang) => {
                let program = slang.translate(true, self.format)?;
                print(&program, &program.functions.ids().collect::<Vec<_>>())
            }
        })
    }

    /// What `main` and the exports reach, ready for a back end.
    pub fn lower(&mut self, code: &Code, backend: Backend) -> Result<Program> {
        stages::begin("tracing");
        let program = match &mut *self.front_end {
            FrontEnd::Sysmel(compiler) => step(compiler, self.format, |it| it.trace(backend == Backend::C))?,
            FrontEnd::Slang(slang) => slang.translate(backend == Backend::C, self.format)?,
        };
        lower_program(program, code, backend, &self.extensions())
    }

    pub fn extensions(&mut self) -> Extensions<'_> {
        match &mut *self.front_end {
            FrontEnd::Sysmel(compiler) => self.schedule.run_by(compiler, self.format),
            FrontEnd::Slang(_) => Extensions::NONE,
        }
    }
}

/// Runs the passes on a traced program.
pub fn lower_program(mut program: Program, code: &Code, backend: Backend, extensions: &Extensions) -> Result<Program> {
    stages::begin("running the passes");
    if code.debug && code.level == 0 && backend == Backend::Native {
        passes::watch::run(&mut program);
    }
    let options = passes::Options { optimize: code.level > 0, verify: verifies(), names_for_c: backend == Backend::C };
    let watched = env::var("SMELT_DUMP_AFTER").ok();
    let mut observe = |pass: &'static str, program: &Program| {
        stages::step_ended(pass);
        if watched.as_deref() == Some(pass) {
            let functions: Vec<_> = program.functions.ids().collect();
            console::print_error(&smelt_tast::print::functions(program, &functions));
        }
    };
    program.freestanding = code.freestanding;
    if code.debug {
        passes::backtrace::run(&mut program);
    }
    extensions.apply(|hooks| match passes::lower(&mut program, &options, hooks, &mut observe) {
        Err(Fault::Misfit(Misfit { span, message, help })) => {
            Err(Failure::shown(&[Diagnostic::error(span, message).help(help)], &program.sources, extensions.format()))
        }
        outcome => Ok(outcome?),
    })?;
    Ok(program)
}

pub fn evaluate(compiler: &mut Compiler, files: &[PathBuf], format: MessageFormat) -> Result {
    step(compiler, format, |compiler| {
        files.iter().try_for_each(|file| compiler.load(file)).and_then(|()| compiler.finish())
    })
}

impl From<Halt> for Failure {
    fn from(halt: Halt) -> Failure {
        match halt {
            Halt::Error => Failure::Status(1),
            Halt::Exit(status) => Failure::Status(status),
        }
    }
}

fn step<T>(
    compiler: &mut Compiler,
    format: MessageFormat,
    step: impl FnOnce(&mut Compiler) -> std::result::Result<T, Halt>,
) -> Result<T> {
    let outcome = step(compiler);
    report::show(&compiler.take_diagnostics(), &compiler.program().sources, format);
    Ok(outcome?)
}

/// Whether each stage of compilation is checked.
pub fn verifies() -> bool {
    cfg!(debug_assertions) || env::var_os("SMELT_VERIFY").is_some_and(|value| value == "1")
}

/// What a program that `smelt run` starts sees as its own name.
pub fn program_name(script: &Script) -> OsString {
    script.inputs.last().cloned().unwrap_or_default().into_os_string()
}
