//! Builds the test programs for other targets. Each runs under an emulator, or else is only linked.

use crate::common;
use crate::directives::Case;
use crate::program::Judge;
use crate::targets::{self, Target};
use libtest_mimic::{Failed, Trial};
use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;

/// What an ordinary run takes: the collector, unwinding, arithmetic, the system's services and the stack guard.
const SUBSET: &[&str] = &["c/overflow", "heap/roots", "library/system", "smelt/edge_arithmetic", "smelt/unwinding"];

/// The programs are the paths of Sysmel files.
pub fn trials(programs: &[PathBuf]) -> Vec<Trial> {
    let chosen = match env::var_os("SMELT_TEST_MATRIX") {
        Some(_) => programs.to_vec(),
        None => SUBSET.iter().map(|name| Path::new("tests/cases").join(name).with_extension("sysmel")).collect(),
    };
    let trial = |target: &'static Target, path: PathBuf| {
        target.trial(&format!("foreign {}", path.display()), move || check(target, &Case::read(&path)?))
    };
    targets::FOREIGN.iter().flat_map(|target| chosen.iter().map(move |path| trial(target, path.clone()))).collect()
}

fn check(target: &Target, case: &Case) -> Result<(), Failed> {
    if !case.runs_on(target.backend) {
        return Ok(());
    }
    let mut judge = Judge::new(case)?;
    for level in ["-O0", "-O2"] {
        let flags = ["--target", target.triple, level];
        match target.runner {
            Some(_) => judge.build_and_run(target.backend, &flags, |executable| target.command(executable))?,
            None => link_mach_o(target, &judge, &flags)?,
        }
    }
    Ok(())
}

/// With no SDK there is neither a runtime nor a libc, so their names are left for the loader.
fn link_mach_o(target: &Target, judge: &Judge, flags: &[&str]) -> Result<(), Failed> {
    let folder = tempfile::tempdir()?;
    let flags = [flags, &["--emit", "obj", "-g"]].concat();
    if judge.build(target.backend, &flags, &folder.path().join("program.o"))?.is_none() {
        return Ok(());
    }
    let processor = if target.triple.starts_with("aarch64") { "arm64" } else { "x86_64" };
    let link = format!("ld64.lld-14 -arch {processor} -platform_version macos 11.0 11.0 -undefined dynamic_lookup");
    for line in [&*link, "llvm-dwarfdump --verify"] {
        let words: Vec<&str> = line.split(' ').collect();
        let outcome = common::run(Command::new(words[0]).args(&words[1..]).arg("program.o").current_dir(&folder), b"");
        if outcome.status != Some(0) || !outcome.stderr.is_empty() {
            return Err(format!("{line}, after {}: {outcome:#?}", flags.join(" ")).into());
        }
    }
    Ok(())
}
