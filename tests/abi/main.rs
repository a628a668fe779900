//! Holds native code, and the types in emitted C, to each calling convention that can run here, by linking with gcc's code.

mod apple;
mod c;
#[path = "../common/mod.rs"]
mod common;
mod signature;
mod sysmel;
#[path = "../common/targets.rs"]
mod targets;

use libtest_mimic::{Arguments, Failed};
use signature::Batch;
use std::path::Path;
use std::process::{Command, ExitCode};
use std::{env, fs};
use targets::Target;

const SIGNATURES_PER_SEED: usize = 30;

const HOST: Target =
    Target { triple: "x86_64-unknown-linux-gnu", backend: "native", runner: Some(&[]), tools: &["gcc"] };
const HOST_THROUGH_C: Target = Target { backend: "c", ..HOST };

fn main() -> ExitCode {
    let seeds = env::var("SMELT_TEST_SEEDS").map_or(1, |count| count.parse().expect("a number of seeds"));
    let host = cfg!(all(target_arch = "x86_64", target_os = "linux")).then_some([&HOST, &HOST_THROUGH_C]);
    let targets = host.into_iter().flatten().chain(targets::FOREIGN);
    let mut trials = Vec::new();
    for target in targets.filter(|target| target.runner.is_some()) {
        // Only these tell a struct of floats from any other.
        if ["x86_64-unknown-linux", "aarch64", "s390x"].iter().any(|start| target.triple.starts_with(start)) {
            trials.push(target.trial("floats", move || check_pair(target, "floats")));
        }
        if target.backend != "native" {
            continue;
        }
        for seed in 0..seeds {
            trials.push(target.trial(&format!("signatures of seed {seed}"), move || check_seed(target, seed)));
        }
        for name in ["threads", "frames", "alignment"] {
            trials.push(target.trial(name, move || check_pair(target, name)));
        }
    }
    for seed in 0..seeds {
        trials.push(apple::TARGET.trial(&format!("signatures of seed {seed}"), move || apple::check_seed(seed)));
    }
    libtest_mimic::run(&Arguments::from_args(), trials).exit_code()
}

fn check_seed(target: &Target, seed: u64) -> Result<(), Failed> {
    let batch = Batch::draw(seed, SIGNATURES_PER_SEED);
    check(target, &sysmel::text(&batch), &(c::REPORTS.to_owned() + &c::text(&batch)), &batch.output())
}

/// Two files of this folder, with their expected output.
fn check_pair(target: &Target, name: &str) -> Result<(), Failed> {
    let read = |extension| fs::read_to_string(Path::new("tests/abi/pairs").join(name).with_extension(extension));
    check(target, &read("sysmel")?, &read("c")?, &read("out")?)
}

/// A failure leaves its files behind.
fn check(target: &Target, sysmel: &str, c: &str, expected: &str) -> Result<(), Failed> {
    let folder = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR"))?;
    fs::write(folder.path().join("half.sysmel"), sysmel)?;
    fs::write(folder.path().join("half.c"), c)?;
    link_and_run(target, folder.path(), expected).map_err(|fault| format!("in {:?}: {fault}", folder.keep()).into())
}

fn link_and_run(target: &Target, folder: &Path, expected: &str) -> Result<(), String> {
    let mut gcc = Command::new(target.tools[0]);
    succeed(gcc.current_dir(folder).args(["-O1", "-c", "half.c", "-o", "half.o"]))?;
    for level in ["-O0", "-O2"] {
        let mut smelt = common::smelt(folder);
        smelt.args(["build", "half.sysmel", level, "-o", "both.exe", "-L.", "-l:half.o"]);
        succeed(smelt.args(["--backend", target.backend, "--target", target.triple]))?;
        let output = succeed(&mut target.command(&folder.join("both.exe"))).map_err(|it| format!("{level}: {it}"))?;
        // Windows' `printf` ends a line in its own way.
        if !output.lines().eq(expected.lines()) {
            return Err(format!("{level} printed\n{output}and not\n{expected}"));
        }
    }
    Ok(())
}

fn succeed(command: &mut Command) -> Result<String, String> {
    let common::Outcome { status, stdout, stderr } = common::run(command, b"");
    if status == Some(0) { Ok(stdout) } else { Err(format!("{command:?} ended with {status:?}:\n{stdout}{stderr}")) }
}
