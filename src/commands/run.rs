//! `smelt run`.

use crate::cli::{Backend, Emit, MessageFormat, Run, RunBackend};
use crate::compile::host::Access;
use crate::compile::session::{self, Session};
use crate::compile::{inputs, native};
use crate::product::link::{self, Workshop};
use crate::product::toolchain::{self, Toolchain};
use crate::running::memory::{self, Start};
use crate::terminal::console;
use crate::terminal::failure::{Failure, Result, reason};
use smelt_tast::heap;
use std::mem::ManuallyDrop;
use std::path::Path;
use std::process::{self, ExitStatus};
use std::{env, fs};

pub fn run(options: &Run) -> Result<Option<Start>> {
    for input in options.script.inputs[1..].iter().filter(|input| *input != Path::new(inputs::STANDARD_INPUT)) {
        if let Err(error) = fs::metadata(input) {
            let message = format!("cannot read `{}`: {}", input.display(), reason(&error));
            return Err(Failure::with_help(message, "arguments for the program follow `--`"));
        }
    }
    let mut session = Session::load(&options.script, Access::Full, &options.arguments, MessageFormat::Human)?;
    run_main(&mut session, options)
}

pub fn run_main(session: &mut Session, options: &Run) -> Result<Option<Start>> {
    let fits_memory = memory::can_run(&options.script.target) && options.runner.is_none() && !options.code.freestanding;
    let status = match options.backend.unwrap_or(if fits_memory { RunBackend::Native } else { RunBackend::C }) {
        _ if !session.has_main() && !options.code.freestanding => 0,
        RunBackend::Eval => session.run_main()?,
        RunBackend::C => run_compiled(session, Backend::C, options)?,
        RunBackend::Native if fits_memory => {
            let program = ManuallyDrop::new(session.lower(&options.code, Backend::Native)?);
            return memory::load(&session.extensions(), &program, options).map(Some);
        }
        RunBackend::Native if options.runner.is_some() => run_compiled(session, Backend::Native, options)?,
        RunBackend::Native => {
            let message = format!("the native back end cannot run code for {} here", options.script.target.triple);
            return Err(Failure::with_help(
                message,
                "name an emulator with `--runner`, and add `--backend c` unless the processor is x86-64 or AArch64",
            ));
        }
    };
    if status == 0 { Ok(None) } else { Err(Failure::Status(status)) }
}

fn run_compiled(session: &mut Session, backend: Backend, options: &Run) -> Result<i32> {
    let (program, extensions) = (&session.lower(&options.code, backend)?, &session.extensions());
    console::flush()?;
    let runner = toolchain::words(options.runner.as_deref().unwrap_or_default(), "the runner's command")?;
    let toolchain = Toolchain::find(&program.target, &options.c)?;
    let workshop = Workshop::new(&toolchain, &options.code, &options.c, Emit::Exe)?;
    let executable = match backend {
        Backend::C => workshop.make(program, &link::c_folder(extensions, program, &options.code, Emit::Exe)?)?,
        Backend::Native => native::executable(extensions, program, &options.code, &workshop)?,
    };
    let mut command = process::Command::new(runner.first().map_or(&*executable, Path::new));
    if let Some((_, flags)) = runner.split_first() {
        command.args(flags).arg(&executable);
    } else {
        #[cfg(unix)]
        std::os::unix::process::CommandExt::arg0(&mut command, session::program_name(&options.script));
    }
    #[cfg(unix)]
    command.stdin(console::remaining_input()?.map_or_else(process::Stdio::inherit, Into::into));
    if program.functions.rows().iter().any(|function| &*function.name == heap::Service::CompileCode.name()) {
        let smelt =
            env::current_exe().map_err(|error| Failure::io("cannot find the `smelt` that is running", error))?;
        command.env("SMELT_COMPILER", smelt);
    }
    let unable = |error| match runner.first() {
        Some(name) => Failure::io(format!("cannot start the runner `{name}`"), error),
        None => Failure::with_help(
            format!("cannot run a program for {}: {}", program.target.triple, reason(&error)),
            "name an emulator with `--runner`",
        ),
    };
    let mut child = command.args(&options.arguments).spawn().map_err(unable)?;
    // Where a running program's file can be removed, an interrupt then leaves nothing behind.
    if cfg!(unix) && runner.is_empty() && &*program.target.triple == crate::cli::HOST {
        drop(workshop);
    }
    exit_status(child.wait().map_err(unable)?)
}

fn exit_status(status: ExitStatus) -> Result<i32> {
    #[cfg(unix)]
    {
        const SIGPIPE: i32 = 13;
        if std::os::unix::process::ExitStatusExt::signal(&status) == Some(SIGPIPE) {
            return Ok(1);
        }
    }
    status.code().ok_or_else(|| {
        let help = "`--backend eval` checks every use of a pointer, and shows where one goes wrong";
        Failure::with_help(format!("the program was ended by {status}"), help)
    })
}
