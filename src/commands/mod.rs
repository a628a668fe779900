//! What each command does. Those for editing and testing are in `tools`.

pub mod build;
pub mod check;
pub mod dump;
pub mod run;
pub mod syntax;
pub mod target;

use crate::cli::{Cli, Command};
use crate::running::code_server;
use crate::running::memory::Start;
use crate::terminal::failure::Result;
use crate::terminal::{console, stages};
use crate::tools;
use clap::CommandFactory;

/// Answers the program, if one is left to run in this process.
pub fn execute(command: &Command) -> Result<Option<Start>> {
    match command {
        Command::Run(options) => return run::run(options),
        Command::Build(options) => stages::watch(options.timings, || build::run(options)),
        Command::Check(options) => check::run(options),
        Command::Dump(options) => dump::run(options),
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
        Command::Target(options) => target::describe(options),
        Command::Bindgen(options) => crate::bindgen::run(options),
        Command::ServeCode => code_server::serve(),
    }
    .map(|()| None)
}
