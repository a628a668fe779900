//! Finds every test that is a Sysmel file with its expected text beside it. `docs/testing.md` says how to add one.

mod c;
#[path = "../common/mod.rs"]
mod common;
mod directives;
mod foreign;
mod program;
#[path = "../common/targets.rs"]
mod targets;

use directives::Case;
use libtest_mimic::{Arguments, Failed, Trial};
use regex::Regex;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use walkdir::WalkDir;

type Check = fn(&Case, &str) -> Result<(), Failed>;

/// A folder, the extensions of its golden files, and the check that each gets.
const SUITES: &[(&str, &[&str], Check)] = &[
    ("examples", &["out"], |case, _| program::check(case)),
    ("tests/cases", &["out"], |case, _| program::check(case)),
    ("tests/errors", &["err"], |case, _| check_diagnostics(case)),
    ("tests/dumps", &["ast", "expanded", "tast", "cast", "c", "hir", "mir", "asm"], check_dump),
];

fn main() -> ExitCode {
    let (mut trials, mut programs) = (Vec::new(), Vec::new());
    for &(folder, extensions, check) in SUITES {
        for golden in files_under(folder) {
            let Some(&extension) = extensions.iter().find(|&&it| golden.extension() == Some(it.as_ref())) else {
                continue;
            };
            programs.extend((extension == "out").then(|| golden.with_extension("sysmel")));
            let name = golden.display().to_string();
            trials.push(Trial::test(name, move || check(&Case::read(&golden.with_extension("sysmel"))?, extension)));
        }
    }
    trials.extend(foreign::trials(&programs));
    for tool in c::missing_compilers() {
        let absent = move || Err(format!("{tool} is not installed").into());
        trials.push(
            Trial::test(format!("every check with {tool}, which is not installed"), absent).with_ignored_flag(true),
        );
    }
    libtest_mimic::run(&Arguments::from_args(), trials).exit_code()
}

fn files_under(folder: &str) -> impl Iterator<Item = PathBuf> {
    WalkDir::new(folder).sort_by_file_name().into_iter().flatten().map(|entry| entry.into_path())
}

fn check_diagnostics(case: &Case) -> Result<(), Failed> {
    let command = case.command.clone().unwrap_or_else(|| vec!["check".to_owned()]);
    let outcome =
        common::run(common::smelt(case.folder()).args(command).args(&case.flags).arg(case.file_name()), &case.stdin);
    if outcome.status != Some(case.status.unwrap_or(1)) || outcome.stderr.contains("internal error") {
        return Err(format!("ended with status {:?}:\n{}", outcome.status, outcome.stderr).into());
    }
    // An edit to the library must not disturb the tests that point into it.
    let library_snippet = Regex::new(r"--> <library>.*\n(?: *\d* \|.*\n)*")?;
    compare_with_golden(case, "err", &library_snippet.replace_all(&outcome.stderr, "--> <library>\n"))
}

fn check_dump(case: &Case, stage: &str) -> Result<(), Failed> {
    let scratch = tempfile::tempdir()?;
    let mut command = common::smelt(case.folder());
    match stage {
        "c" => command.args(["build", "--emit", "c", "-o"]).arg(scratch.path()),
        _ => command.args(["dump", stage]),
    };
    command.args(["--target", "x86_64-unknown-linux-gnu"]).args(&case.flags).arg(case.file_name());
    let outcome = common::run(&mut command, b"");
    if outcome.status != Some(0) {
        return Err(outcome.stderr.into());
    }
    let text = if stage == "c" { fs::read_to_string(scratch.path().join("program.c"))? } else { outcome.stdout };
    compare_with_golden(case, stage, &text)
}

/// Under `UPDATE_GOLDENFILES=1` it rewrites the file instead.
fn compare_with_golden(case: &Case, extension: &str, text: &str) -> Result<(), Failed> {
    let mut mint = goldenfile::Mint::new(case.folder());
    Ok(fs::write(mint.new_goldenpath(Path::new(case.file_name()).with_extension(extension))?, text)?)
}
