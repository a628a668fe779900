//! Smelt beside C: C text, libraries inside C programs, bindings made from headers, and other targets.

mod bindgen;
#[path = "../common/mod.rs"]
mod common;
mod embedding;
mod freestanding;
mod primitives;
#[path = "../common/project.rs"]
mod project;
mod targets;

use libtest_mimic::{Arguments, Trial};
use project::Project;
use std::fs;
use std::process::ExitCode;

/// A test's name, what it needs, and the test.
type Test = (&'static str, &'static [Need], fn());

/// Something that may not be installed, and a shell command that succeeds if it is.
type Need = (&'static str, &'static str);

const GCC: Need = ("gcc and g++", "command -v gcc && command -v g++");
const AVR: Need = ("avr-gcc and simavr", "command -v avr-gcc && command -v simavr");
const I686: Need = ("i686-linux-gnu-gcc and qemu", "command -v i686-linux-gnu-gcc && command -v qemu-i386");
const M68K: Need = ("m68k-linux-gnu-gcc and qemu", "command -v m68k-linux-gnu-gcc && command -v qemu-m68k");

fn main() -> ExitCode {
    let machine = Project::with(&[]);
    let trial = |&(name, needs, test): &Test| {
        let missing = needs.iter().find(|(_, probe)| machine.shell(probe).status != Some(0));
        let name = missing.map_or(name.to_owned(), |(what, _)| format!("{name}, which needs {what}"));
        let run = move || {
            test();
            Ok(())
        };
        Trial::test(name, run).with_ignored_flag(missing.is_some())
    };
    let trials = [primitives::TESTS, embedding::TESTS, bindgen::TESTS, targets::TESTS, freestanding::TESTS]
        .into_iter()
        .flatten()
        .map(trial)
        .collect();
    libtest_mimic::run(&Arguments::from_args(), trials).exit_code()
}

/// A copy of an example's folder.
fn example(name: &str) -> Project {
    let project = Project::with(&[]);
    for entry in fs::read_dir(format!("examples/{name}")).unwrap().map(Result::unwrap) {
        project.write(entry.file_name().to_str().unwrap(), fs::read(entry.path()).unwrap());
    }
    project
}
