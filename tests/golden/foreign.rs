//! Builds the test programs for other targets. Each runs under an emulator, or else is only linked.

use crate::common;
use crate::directives::Case;
use crate::program::Judge;
use crate::targets::{self, Target};
use libtest_mimic::{Failed, Trial};
use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;

/// What an ordinary run takes: the collector, unwinding, arithmetic, calls, the system's services and the stack guard.
const NATIVE_SUBSET: &[&str] =
    &["c/overflow", "c/rest_after_floats", "heap/roots", "library/system", "smelt/edge_arithmetic", "smelt/unwinding"];
/// The C differs little between targets, and each costs a compilation of the runtime.
const C_SUBSET: &[&str] = &["heap/boxes"];

/// The programs are the paths of Sysmel files.
pub fn trials(programs: &[PathBuf]) -> Vec<Trial> {
    let chosen = |target: &Target| {
        let subset = if target.backend == "c" { C_SUBSET } else { NATIVE_SUBSET };
        match env::var_os("SMELT_TEST_MATRIX") {
            Some(_) => programs.to_vec(),
            None => subset.iter().map(|name| Path::new("tests/cases").join(name).with_extension("sysmel")).collect(),
        }
    };
    targets::FOREIGN.iter().flat_map(|target| chosen(target).into_iter().map(|path| trial(target, path))).collect()
}

/// A program that the target cannot run is listed as ignored, with the reason.
fn trial(target: &'static Target, path: PathBuf) -> Trial {
    let name = format!("foreign {}", path.display());
    let reason = Case::read(&path).ok().and_then(|case| match case.runs_on(target.backend) {
        true => case.absences.into_iter().find(|(part, _)| target.triple.contains(part)).map(|(_, reason)| reason),
        false => Some("it is for another back end".to_owned()),
    });
    let run = move || check(target, &Case::read(&path)?);
    match reason {
        Some(reason) => target.trial(&format!("{name}, as {reason}"), run).with_ignored_flag(true),
        None => target.trial(&name, run),
    }
}

fn check(target: &Target, case: &Case) -> Result<(), Failed> {
    let mut judge = Judge::new(case)?;
    if case.prints_data_model {
        judge.expect_as_evaluated(target.triple);
    }
    let levels: &[&str] = if target.backend == "c" { &["-O2"] } else { &["-O0", "-O2"] };
    for &level in levels {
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
