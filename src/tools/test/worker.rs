//! The process that compiles one program and runs its tests.

use super::Test;
use super::results::Listed;
use crate::cli::MessageFormat;
use crate::commands;
use crate::compile::host::Access;
use crate::compile::inputs;
use crate::compile::session::Session;
use crate::running::memory::Start;
use crate::terminal::console;
use crate::terminal::failure::{Failure, Result};
use serde::{Deserialize, Serialize};
use std::path::{Path, PathBuf};

#[derive(Serialize, Deserialize)]
pub struct Plan {
    pub files: Vec<PathBuf>,
    /// What starts each line of a report. With none, the worker just runs `main`.
    pub marker: Option<String>,
    /// The identities of the tests that have run already.
    pub done: Vec<String>,
}

#[derive(Serialize, Deserialize)]
pub struct Listing {
    /// Those that it is about to run.
    pub cases: Vec<Listed>,
    pub files: Vec<PathBuf>,
    pub is_plain_program: bool,
}

pub fn run(options: &Test, plan: &Path) -> Result<Option<Start>> {
    let plan = std::fs::read(plan).map_err(inputs::unreadable(plan))?;
    let plan: Plan = serde_json::from_slice(&plan).map_err(Failure::internal)?;
    let mut script = options.run.script.clone();
    script.inputs = plan.files;
    let mut session = Session::load(&script, Access::Full, &options.run.arguments, MessageFormat::Human)?;
    if let Some(marker) = &plan.marker {
        let all = session.ask(|compiler| compiler.tests())?;
        let is_plain_program = all.is_empty() && session.has_main();
        let sources = session.sources();
        let listed = |test: smelt_frontend::Test| {
            let file = PathBuf::from(&*sources.files[test.span.file].path);
            (Listed { name: test.name.clone(), file, offset: Some(test.span.start) }, test)
        };
        let is_wanted = |listed: &Listed| {
            options.filter.iter().all(|filter| filter.is_match(&listed.name)) && !plan.done.contains(&listed.identity())
        };
        let (cases, tests): (Vec<_>, Vec<_>) = all.into_iter().map(listed).filter(|(it, _)| is_wanted(it)).unzip();
        let files = sources.files.rows().iter().filter(|file| !file.is_library).map(|file| PathBuf::from(&*file.path));
        let listing = serde_json::to_string(&Listing { cases, files: files.collect(), is_plain_program });
        console::print(&format!("\n{marker} list {}\n", listing.map_err(Failure::internal)?))?;
        if tests.is_empty() {
            return Ok(None);
        }
        session.ask(|compiler| compiler.enter_at_tests(&tests, marker))?;
    }
    commands::run::run_main(&mut session, &options.run)
}
