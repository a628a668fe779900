//! What each command does.

use crate::cli::{Backend, Build, Check, Cli, Command, Emit, MessageFormat, Run, RunBackend};
use crate::failure::{Failure, Result, reason};
use crate::host::Access;
use crate::link::{self, Workshop};
use crate::memory::{self, Start};
use crate::session::{self, Session};
use crate::toolchain::{self, Toolchain};
use crate::user_passes::Extensions;
use crate::{code_server, companions, console, inputs, native, output, stages, syntax, tools};
use clap::CommandFactory;
use smelt_tast::{Linkage, Program, heap};
use std::mem::ManuallyDrop;
use std::path::Path;
use std::process::{self, ExitStatus};
use std::{env, fs};

/// Answers the program, if one is left to run in this process.
pub fn execute(command: &Command) -> Result<Option<Start>> {
    match command {
        Command::Run(options) => return run(options),
        Command::Build(options) => stages::watch(options.timings, || build(options)),
        Command::Check(options) => check(options),
        Command::Dump(options) => crate::dump::run(options),
        Command::Test(options) => return tools::test::run(options),
        Command::Repl(options) => tools::repl::run(options),
        Command::New(options) => tools::new::run(options),
        Command::Fmt(options) => tools::format::run(options),
        Command::Highlight(options) => tools::highlight::run(options),
        Command::Doc(options) => tools::pages::reference::run(options),
        Command::Lsp(options) => tools::lsp::run(options),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(*shell, &mut Cli::command(), "smelt", &mut script);
            console::print(&String::from_utf8_lossy(&script))
        }
        Command::Target(options) => crate::target::describe(options),
        Command::Bindgen(options) => crate::bindgen::run(options),
        Command::ServeCode => code_server::serve(),
    }
    .map(|()| None)
}

fn run(options: &Run) -> Result<Option<Start>> {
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

fn build(options: &Build) -> Result {
    let script = &options.script;
    let path = options.output.clone().unwrap_or_else(|| output::default_path(script, options.emit));
    let mut session = match Session::load(script, Access::Full, &[], MessageFormat::Human) {
        Err(Failure::Status(0)) => Err(Failure::new("nothing was built, since top-level code called `exit`")),
        loaded => loaded,
    }?;
    if options.emit == Emit::Exe && !session.has_main() && !options.code.freestanding {
        let help = match script.class {
            Some(_) => "define a method `main`, or ask for C or a library with `--emit`",
            None => "define `public function main() => Int32`, or build a library with `--emit`",
        };
        return Err(Failure::with_help("an executable needs a `main`, and the inputs define none", help));
    }
    options.api.iter().try_for_each(|prefix| session.add_api(prefix))?;
    let program = ManuallyDrop::new(session.lower(&options.code, options.backend())?);
    if !has_roots(&program, options.emit) {
        let help = match script.class {
            Some(_) => "a method with `<export: true>` or `<api>` is exported",
            None => "a `public externC function` with a body is exported",
        };
        return Err(Failure::with_help("there is nothing to build, since the inputs export nothing", help));
    }
    companions::check(&session, &program, options, &path)?;
    let (headers, exports) = (session.header_files(), session.exports_header());
    write_product(&session.extensions(), &program, options, &path, headers, exports)?;
    companions::write(&session, &program, options, &path)
}

/// Takes a lowered program through a back end to `path`. The headers go in a folder of C.
pub fn write_product(
    extensions: &Extensions,
    program: &Program,
    options: &Build,
    path: &Path,
    headers: Vec<smelt_cast::File>,
    exports: Option<String>,
) -> Result {
    output::refuse_to_overwrite_source(path, &program.sources)?;
    if options.backend() == Backend::Native {
        return native::build(extensions, program, options, path);
    }
    let mut files = link::c_folder(extensions, program, &options.code, options.emit)?;
    files.extend(headers);
    if options.emit == Emit::C {
        files.extend(exports.and_then(|text| companions::header_in_folder(text, options, &files)));
        return output::write_folder(path, &files);
    }
    console::flush()?;
    let toolchain = Toolchain::find(&program.target, &options.c)?;
    let workshop = Workshop::new(&toolchain, &options.code, &options.c, options.emit)?;
    output::install(&workshop.make(program, &files)?, path)
}

fn has_roots(program: &Program, emit: Emit) -> bool {
    let functions = program.functions.rows().iter().map(|function| function.linkage);
    let mut linkages = functions.chain(program.globals.rows().iter().map(|global| global.linkage));
    (program.entry.is_some() && emit != Emit::Sharedlib) || linkages.any(|linkage| linkage == Linkage::Export)
}

fn check(options: &Check) -> Result {
    let format = options.message_format;
    if options.syntax_only {
        return syntax::parse_only(&options.script.inputs, format, false);
    }
    // Loading reads only the classes that it needs.
    if options.script.class.is_some() {
        syntax::parse_only(&options.script.inputs, format, false)?;
    }
    let access = if format == MessageFormat::Json { Access::Aside } else { Access::ReadOnly };
    Session::load(&options.script, access, &[], format)?.check()
}
