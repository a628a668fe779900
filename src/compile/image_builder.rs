//! Makes the files that a script's `ImageBuilder`s ask for.
//!
//! One evaluation serves one target. For another, the script runs again in silence, as far as that one request.

use crate::cli::{Build, Cli, Command, Emit, MessageFormat, Script};
use crate::commands;
use crate::compile::host::{Access, SystemHost};
use crate::compile::session::{self, Session};
use crate::compile::user_passes::Schedule;
use crate::terminal::console;
use crate::terminal::failure::{Failure, Result};
use clap::Parser;
use smelt_frontend::{Compiler, ImageRequest, Saved};
use smelt_tast::{Program, Target};
use std::cell::Cell;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::rc::Rc;

pub struct Images {
    pub script: Script,
    /// The path of each request so far.
    asked: Vec<PathBuf>,
    only: Option<Wanted>,
}

/// The request for which a script is running again.
struct Wanted {
    path: PathBuf,
    /// How many earlier requests had that path.
    repeats: usize,
    is_saved: Rc<Cell<bool>>,
}

impl Images {
    pub fn new(script: &Script) -> Images {
        Images { script: script.clone(), asked: Vec::new(), only: None }
    }

    pub fn save(&mut self, request: &ImageRequest, access: Access, arguments: &[OsString]) -> Saved {
        let repeats = self.asked.iter().filter(|&path| path == request.path).count();
        self.asked.push(request.path.to_owned());
        if self.only.as_ref().is_some_and(|only| only.path != request.path || only.repeats != repeats) {
            return Saved::Continue;
        }
        let is_saved = self.only.as_ref().map(|only| only.is_saved.clone());
        let own = &self.script.target;
        let described = own.description.as_ref().filter(|_| *own.triple == *request.triple);
        let options = match options(request.flags, described.map_or(request.triple, |it| &it.path)) {
            Ok(options) => options,
            Err(failure) => return conclude(Err(failure), is_saved),
        };
        let outcome = match request.program {
            _ if !access.may_write() => Ok(()),
            Some(program) if options.emit == Emit::Exe && program.entry.is_none() => {
                Err(Failure::with_help("an executable needs an entry point", "send `addNativeEntryPoint:`"))
            }
            Some(program) => {
                let (program, path) = (program.clone(), request.path.to_owned());
                let finish =
                    move |compiler: &mut Compiler| conclude(write(compiler, program, &options, &path), is_saved);
                return Saved::Pending(Box::new(finish));
            }
            None if self.only.is_some() => {
                Err(Failure::new("this builder has another target each time that the script runs"))
            }
            None => self.run_again(options.script.target, request, repeats, arguments),
        };
        conclude(outcome, is_saved)
    }

    fn run_again(&self, target: Target, request: &ImageRequest, repeats: usize, arguments: &[OsString]) -> Result {
        console::flush()?;
        let (mut script, is_saved) = (self.script.clone(), Rc::new(Cell::new(false)));
        script.target = target;
        let only = Some(Wanted { path: request.path.to_owned(), repeats, is_saved: is_saved.clone() });
        let host = SystemHost::new(Access::Silent, arguments.to_vec(), Images { only, ..Images::new(&script) });
        match Session::load_with(&script, host, MessageFormat::Human) {
            _ if is_saved.get() => Ok(()),
            Ok(_) | Err(Failure::Status(0)) => {
                Err(Failure::new(format!("when it is run for {}, the script does not come here", request.triple)))
            }
            Err(failure) => Err(failure),
        }
    }
}

/// With the passes that the script has added so far.
fn write(compiler: &mut Compiler, program: Program, options: &Build, path: &Path) -> Result {
    let schedule = Schedule::of(compiler, MessageFormat::Human)?;
    let extensions = schedule.run_by(compiler, MessageFormat::Human);
    let program = session::lower_program(program, &options.code, options.backend(), &extensions)?;
    commands::build::write_product(&extensions, &program, options, path, Vec::new(), None)
}

/// `is_saved` is there if the script is running again for this request alone.
fn conclude(outcome: Result, is_saved: Option<Rc<Cell<bool>>>) -> Saved {
    match (outcome, is_saved) {
        (Ok(()), None) => Saved::Continue,
        (Ok(()), Some(is_saved)) => {
            is_saved.set(true);
            Saved::EndRun
        }
        (Err(Failure::Error(diagnostic)), _) => Saved::Failed(Some(diagnostic)),
        (Err(Failure::Status(_)), _) => Saved::Failed(None),
    }
}

/// A builder's flags are those of `smelt build`.
pub fn options(flags: &[String], triple: &str) -> Result<Build> {
    let start = ["smelt", "build", "image", "--emit", "obj"].into_iter().chain(flags.iter().map(String::as_str));
    let refused = |reason: &str| {
        Failure::new(format!("this `ImageBuilder` cannot build: {}", reason.trim_start_matches("error: ")))
    };
    let parsed = Cli::try_parse_from(start.chain(["--target", triple]));
    let command = parsed.map_err(|error| refused(error.to_string().lines().next().unwrap_or_default()))?.command;
    let Command::Build(build) = command else { unreachable!("the command is `build`") };
    match build.conflict() {
        Some(conflict) => Err(refused(conflict)),
        None if build.script.inputs.len() > 1 || build.output.is_some() => Err(refused("its flags name a file")),
        None if build.api.is_some() || build.header.is_some() || build.depfile.is_some() => {
            Err(refused("`--api`, `--header` and `--depfile` are for `smelt build`"))
        }
        None => Ok(build),
    }
}
