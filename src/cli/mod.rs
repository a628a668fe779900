//! The command line. The comments here are its help.

mod flags;

pub use flags::{CFlags, Code, Script};

use crate::commands::target;
use crate::compile::inputs;
use crate::tools;
use clap::error::ErrorKind;
use clap::{Args, CommandFactory, Parser, Subcommand, ValueEnum};
use flags::{hide_slang, inputs_are};
use smelt_tast::Target;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

/// The triple of the machine that Smelt itself runs on.
pub const HOST: &str = env!("SMELT_HOST");

const C_PROJECT: &str = "Inside a C project";

/// Compiles Sysmel and Slang to fast executables through readable C or by itself.
#[derive(Parser)]
#[command(version, args_override_self = true)]
#[command(
    after_help = "Examples:\n  smelt new hello\n  smelt run hello\n  smelt test hello\n  smelt script.sysmel one two    (short for `smelt run script.sysmel -- one two`)"
)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Subcommand)]
pub enum Command {
    /// Evaluate the inputs in order, then call `main` if there is one
    #[command(
        after_help = "Examples:\n  smelt run main.sysmel -- one two\n  smelt run --backend eval my-project\n  smelt run --class Machine src"
    )]
    Run(Run),
    /// Write what `main` and the exports reach, as a program, a library or C
    #[command(
        after_help = "Examples:\n  smelt build main.sysmel -o app\n  smelt build main.sysmel --emit c -o app-c\n  smelt build main.sysmel --target aarch64-linux-gnu"
    )]
    Build(Build),
    /// Report every error, and write nothing
    #[command(
        after_help = "Examples:\n  smelt check main.sysmel\n  smelt check --syntax-only --message-format json src"
    )]
    Check(Check),
    /// Print one stage of compilation (the format is unstable)
    #[command(
        after_help = "Examples:\n  smelt dump expanded main.sysmel\n  smelt dump --html main.sysmel > stages.html\n  smelt dump hir --dot main.sysmel | dot -Tsvg > flow.svg"
    )]
    Dump(Dump),
    /// Run the `TestCase` classes, and compare programs with their `.out` files
    #[command(
        after_help = "Examples:\n  smelt test\n  smelt test --filter 'Parser|Scanner' --backend eval\n  smelt test --bless tests/report.sysmel"
    )]
    #[command(mut_args = hide_slang, mut_args = inputs_are("Sysmel files or folders [default: the current project]"))]
    Test(tools::test::Test),
    /// Evaluate code as you type it, after any inputs
    #[command(after_help = "Examples:\n  smelt repl\n  echo '25 factorial' | smelt repl shapes.sysmel")]
    #[command(mut_args = hide_slang, mut_args = inputs_are("Sysmel files or project folders to evaluate first"))]
    Repl(tools::repl::Repl),
    /// Make a project that runs and tests at once
    #[command(after_help = "Example:\n  smelt new hello && smelt run hello")]
    New(tools::new::New),
    /// Lay Sysmel out in the one style
    #[command(after_help = "Examples:\n  smelt fmt .\n  smelt fmt --check main.sysmel")]
    Fmt(tools::format::Format),
    /// Print source in colour
    #[command(
        after_help = "Examples:\n  smelt highlight main.sysmel\n  smelt highlight --html Plugin.class.st > plugin.html"
    )]
    Highlight(tools::highlight::Highlight),
    /// Write a searchable reference of a program and the standard library, from their comments
    #[command(after_help = "Example:\n  smelt doc my-project -o site")]
    Doc(tools::pages::reference::Doc),
    /// Serve an editor by the language server protocol, on the standard streams
    #[command(mut_args = inputs_are("The program, as `smelt check` takes it [default: that around each open file]"))]
    Lsp(tools::lsp::Lsp),
    /// Print a script that completes `smelt` commands in a shell
    #[command(after_help = "Example:\n  source <(smelt completions bash)")]
    Completions { shell: clap_complete::Shell },
    /// Write Sysmel declarations for what C headers declare
    Bindgen(Bindgen),
    /// Print a target's description, or derive one from a C compiler
    Target(Describe),
    /// Compile the code that a running program sends (such a program starts this by itself)
    #[command(hide = true)]
    ServeCode,
}

impl Command {
    /// Ends the process if the command line is wrong.
    pub fn from_arguments() -> Command {
        let mut words: Vec<OsString> = std::env::args_os().collect();
        // The system starts a `#!` script so.
        let is_command = |word: &OsString| word == "help" || Cli::command().find_subcommand(word).is_some();
        if words.get(1).is_some_and(|first| Path::new(first).is_file() && !is_command(first)) {
            words.insert(2, "--".into());
            words.insert(1, "run".into());
        }
        let is_stage = |word: &OsString| word.to_str().is_some_and(|word| Stage::from_str(word, false).is_ok());
        // clap cannot leave out a first argument that a list follows.
        if words.get(1).is_some_and(|it| it == "dump")
            && words.contains(&"--html".into())
            && !words.iter().any(is_stage)
        {
            words.insert(2, "tast".into());
        }
        let mut command = Cli::parse_from(words).command;
        command.settle_inputs();
        let conflict = match &command {
            Command::Build(build) => build.conflict(),
            Command::Dump(dump) if dump.dot && dump.stage != Stage::Hir => Some("`--dot` draws only `hir`"),
            Command::Run(run) => run.conflict(),
            Command::Test(test) => test.conflict(),
            Command::Repl(repl) if repl.script.class.is_some() => {
                Some("`smelt repl` runs Sysmel, so it takes no `--class`")
            }
            _ => None,
        };
        let Some(conflict) = conflict else { return command };
        clap::Error::raw(ErrorKind::ArgumentConflict, format!("{conflict}\n")).exit()
    }

    fn settle_inputs(&mut self) {
        if let Command::Run(Run { script, arguments, .. }) = self
            && script.inputs.first().is_some_and(|first| inputs::is_script(first))
            && arguments.is_empty()
        {
            arguments.extend(script.inputs.drain(1..).map(OsString::from));
        }
        let (named, may_be_empty) = match self {
            Command::Run(Run { script, .. })
            | Command::Build(Build { script, .. })
            | Command::Check(Check { script, .. })
            | Command::Dump(Dump { script, .. })
            | Command::Test(tools::test::Test { run: Run { script, .. }, .. }) => (&mut script.inputs, false),
            Command::Repl(tools::repl::Repl { script, .. }) => (&mut script.inputs, true),
            Command::Doc(options) => (&mut options.inputs, inputs::project_file(Path::new(".")).is_none()),
            Command::Fmt(options) => (&mut options.inputs, false),
            Command::Highlight(options) => (&mut options.inputs, false),
            _ => return,
        };
        named
            .iter_mut()
            .filter(|input| input.as_os_str() == "-")
            .for_each(|input| *input = inputs::STANDARD_INPUT.into());
        if named.is_empty() && !may_be_empty {
            if inputs::project_file(Path::new(".")).is_none() {
                let message = "an <INPUT> is required, since this folder has no `main.sysmel` or `package.sysmel`";
                Cli::command().error(ErrorKind::MissingRequiredArgument, message).exit();
            }
            named.push(".".into());
        }
    }

    pub fn message_format(&self) -> MessageFormat {
        match self {
            Command::Check(check) => check.message_format,
            _ => MessageFormat::Human,
        }
    }
}

#[derive(Args)]
pub struct Run {
    /// What runs `main` [default: native, or c where that cannot run]
    #[arg(long, value_enum)]
    pub backend: Option<RunBackend>,
    /// A command that runs the target's executables, such as "qemu-m68k -L /usr/m68k-linux-gnu"
    #[arg(long, value_name = "CMD")]
    pub runner: Option<String>,
    #[command(flatten)]
    pub script: Script,
    /// Arguments for the program
    #[arg(last = true, value_name = "ARGS")]
    pub arguments: Vec<OsString>,
    #[command(flatten)]
    pub code: Code,
    #[command(flatten)]
    pub c: CFlags,
}

const FREESTANDING_NEEDS_C: &str = "`--freestanding` needs `--backend c`";

impl Run {
    pub fn conflict(&self) -> Option<&'static str> {
        match self.backend {
            Some(RunBackend::Eval) if self.runner.is_some() => {
                Some("`--backend eval` makes nothing for `--runner` to run")
            }
            Some(RunBackend::Eval | RunBackend::Native) if self.code.freestanding => Some(FREESTANDING_NEEDS_C),
            _ => None,
        }
    }
}

#[derive(Args)]
pub struct Build {
    /// Where to write [default: named after the last input or the class, in the current folder or the project's]
    #[arg(short, value_name = "OUT")]
    pub output: Option<PathBuf>,
    /// What to write
    #[arg(long, value_enum, default_value = "exe", value_name = "KIND")]
    pub emit: Emit,
    /// What makes the machine code [default: c, or native for `--emit asm`]
    #[arg(long, value_enum)]
    backend: Option<Backend>,
    /// Print how long each stage took (the format is unstable)
    #[arg(long)]
    pub timings: bool,
    /// Give a library NAME_start, NAME_stop, NAME_error, NAME_retain and NAME_release
    #[arg(long, value_name = "NAME", value_parser = api_name, conflicts_with = "class", help_heading = C_PROJECT)]
    pub api: Option<String>,
    /// Where to write the header of the exports [default: beside a library, or in the folder of C]
    #[arg(long, value_name = "FILE", help_heading = C_PROJECT)]
    pub header: Option<PathBuf>,
    /// Write the files that the build read, as rules for Make or Ninja
    #[arg(long, value_name = "FILE", help_heading = C_PROJECT)]
    pub depfile: Option<PathBuf>,
    #[command(flatten)]
    pub script: Script,
    #[command(flatten)]
    pub code: Code,
    #[command(flatten)]
    pub c: CFlags,
}

impl Build {
    pub fn conflict(&self) -> Option<&'static str> {
        match (self.emit, self.backend()) {
            (Emit::C, Backend::Native) => Some("`--emit c` needs `--backend c`; the native back end has `--emit asm`"),
            (Emit::Asm, Backend::C) => Some("`--emit asm` needs `--backend native`; the C back end has `--emit c`"),
            (_, Backend::Native) if self.code.freestanding => Some(FREESTANDING_NEEDS_C),
            (Emit::Exe, _) if self.api.is_some() => Some("`--api` is for a library: ask for one with `--emit`"),
            _ => None,
        }
    }

    pub fn backend(&self) -> Backend {
        self.backend.unwrap_or(if self.emit == Emit::Asm { Backend::Native } else { Backend::C })
    }
}

#[derive(Args)]
pub struct Check {
    /// Only parse the inputs, and run none of their code
    #[arg(long)]
    pub syntax_only: bool,
    /// How to report errors
    #[arg(long, value_enum, default_value = "human", value_name = "FORMAT")]
    pub message_format: MessageFormat,
    #[command(flatten)]
    pub script: Script,
}

#[derive(Args)]
pub struct Dump {
    /// What to print
    pub stage: Stage,
    /// Write a web page with the source, TAST, C and assembly side by side; it needs no STAGE (unstable)
    #[arg(long)]
    pub html: bool,
    /// Write the control flow of `hir` for Graphviz (unstable)
    #[arg(long, conflicts_with = "html")]
    pub dot: bool,
    #[command(flatten)]
    pub script: Script,
    #[command(flatten)]
    pub code: Code,
}

#[derive(Args)]
pub struct Bindgen {
    /// Files, or names as in #include <...>
    #[arg(required = true, value_name = "HEADER")]
    pub headers: Vec<PathBuf>,
    /// Where to write [default: standard output]
    #[arg(short, value_name = "OUT")]
    pub output: Option<PathBuf>,
    /// The machine whose sizes and layouts to use: a Rust or gcc triple, or a description file
    #[arg(long, default_value = HOST, value_parser = target::parse)]
    pub target: Target,
    /// Look for C headers in a folder
    #[arg(short = 'I', value_name = "DIR")]
    pub include_folders: Vec<PathBuf>,
    /// Define a macro
    #[arg(short = 'D', value_name = "NAME[=VALUE]")]
    pub definitions: Vec<String>,
    /// Also bind the headers that are included in angle brackets
    #[arg(long)]
    pub all: bool,
}

#[derive(Args)]
pub struct Describe {
    /// A triple or a description file [default: this machine]
    #[arg(value_parser = target::parse)]
    pub target: Option<Target>,
    /// Derive it from this C compiler, with the flags that choose its target
    #[arg(long, value_name = "CMD", conflicts_with = "target")]
    pub cc: Option<String>,
    /// Where to write [default: standard output]
    #[arg(short, value_name = "OUT")]
    pub output: Option<PathBuf>,
}

fn api_name(name: &str) -> Result<String, &'static str> {
    let is_word = name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    let fits = is_word && name.starts_with(|c: char| c.is_ascii_alphabetic()) && !name.starts_with("smelt_");
    fits.then(|| name.to_owned()).ok_or("expected a C identifier that does not start with `_` or `smelt_`")
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum RunBackend {
    /// Machine code in memory, which needs no C compiler
    Native,
    /// Compile through C
    C,
    /// The evaluator, which needs no C compiler and checks every pointer
    Eval,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Backend {
    /// The C compiler
    C,
    /// Smelt itself, for x86-64 and AArch64
    Native,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Emit {
    /// An executable
    Exe,
    /// One object file
    Obj,
    /// A static library
    Staticlib,
    /// A shared library
    Sharedlib,
    /// A folder of C that `cc OUT/*.c -lm` builds
    C,
    /// Assembly from the native back end, without the runtime
    Asm,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum MessageFormat {
    /// With the source shown, on standard error
    Human,
    /// One object a line, on standard output
    Json,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Stage {
    /// The syntax tree
    Ast,
    /// The source with macros expanded, or what the class side of Slang has left
    Expanded,
    /// The typed tree
    Tast,
    /// The C
    Cast,
    /// The native back end's SSA
    Hir,
    /// Its machine instructions, before they have registers
    Mir,
    /// Its assembly
    Asm,
}
