//! `smelt fmt`.

use crate::cli::MessageFormat;
use crate::compile::inputs::{self, STANDARD_INPUT, SYSMEL, TONEL};
use crate::product::output;
use crate::terminal::console;
use crate::terminal::failure::{Failure, Result};
use clap::Args;
use similar::TextDiff;
use smelt_tast::Sources;
use std::path::{Path, PathBuf};
use std::time::Duration;

#[derive(Args)]
pub struct Format {
    /// Sysmel files or folders; `-` formats standard input to standard output [default: the current project]
    #[arg(value_name = "INPUT")]
    pub inputs: Vec<PathBuf>,
    /// Change nothing, show what would change, and fail if anything would
    #[arg(long)]
    check: bool,
}

pub fn run(options: &Format) -> Result {
    let mut outcome = Ok(());
    for path in inputs::files_under(&options.inputs, &[SYSMEL])? {
        if let Err(failure) = format_file(&path, options.check) {
            outcome = Err(Failure::Status(failure.report(MessageFormat::Human)));
        }
    }
    outcome
}

fn format_file(path: &Path, only_checks: bool) -> Result {
    if inputs::has_extension(path, &[TONEL]) {
        return Err(Failure::new(format!("`{}` is Tonel, whose layout is left to Pharo", path.display())));
    }
    let whole = inputs::read_text(path).map_err(inputs::unreadable(path))?;
    let (mark, text) = whole.split_at(whole.len() - whole.trim_start_matches('\u{feff}').len());
    let (name, mut sources) = (path.to_string_lossy(), Sources::default());
    let file = sources.add(name.as_ref().into(), text.into(), false);
    let formatted = smelt_frontend::syntax::format(file, text)
        .map_err(|errors| Failure::shown(&errors, &sources, MessageFormat::Human))?;
    match (only_checks, formatted == text) {
        (false, _) if name == STANDARD_INPUT => console::print(&format!("{mark}{formatted}")),
        (_, true) => Ok(()),
        (false, false) => output::rewrite(format!("{mark}{formatted}").as_bytes(), path),
        (true, false) => console::print(&difference([&name, &name], text, &formatted)).and(Err(Failure::Status(1))),
    }
}

pub fn difference([old_name, new_name]: [&str; 2], old: &str, new: &str) -> String {
    let lines = TextDiff::configure().timeout(Duration::from_secs(1)).diff_lines(old, new);
    lines.unified_diff().header(old_name, new_name).to_string()
}
