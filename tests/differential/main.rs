//! Holds generated programs to one behaviour on every back end, and shrinks any that is not. See `docs/testing.md`.

mod choices;
#[path = "../common/mod.rs"]
mod common;
mod layouts;
mod slang;
mod sysmel;
#[path = "../common/targets.rs"]
mod targets;
mod ways;

use choices::{Choices, Generator};
use common::Outcome;
use libtest_mimic::{Arguments, Failed, Trial};
use std::collections::HashMap;
use std::ops::Range;
use std::path::Path;
use std::process::{Command, ExitCode};
use std::time::Duration;
use std::{env, fs};
use ways::{Builder, Matrix, Way};

const QUICK_SEEDS: Range<u64> = 0..4;
/// A program takes a fraction of a second, and the reducer may meet many that hang.
const TIME_LIMIT: Duration = Duration::from_secs(30);
const STRICT: &str = "-Wall -Wextra -pedantic -Werror";

/// The programs of one generator.
struct Family {
    name: &'static str,
    generate: Generator,
    file: &'static str,
    flags: &'static [&'static str],
    /// Slang keeps C's meaning, so its author may earn a warning.
    c_flags: &'static str,
}

const FAMILIES: &[Family] = &[
    Family { name: "sysmel", generate: sysmel::program, file: "program.sysmel", flags: &[], c_flags: STRICT },
    Family { name: "layouts", generate: layouts::program, file: "layouts.sysmel", flags: &[], c_flags: STRICT },
    Family {
        name: "slang",
        generate: slang::program,
        file: "Case.class.st",
        flags: &["--class", "Case"],
        c_flags: "-w",
    },
];

fn main() -> ExitCode {
    let seeds = env::var("SMELT_TEST_PROGRAMS").map_or(QUICK_SEEDS, |range| {
        let (first, end) = range.split_once("..").expect("SMELT_TEST_PROGRAMS is a range such as 0..100");
        first.parse().unwrap()..end.parse().unwrap()
    });
    let ways_for = Matrix::chosen().schedule();
    let mut trials = Vec::new();
    for seed in seeds {
        for family in FAMILIES {
            let ways = ways_for(seed);
            let is_impossible = ways.is_empty();
            let trial = Trial::test(format!("{} {seed}", family.name), move || family.check(seed, &ways));
            trials.push(trial.with_ignored_flag(is_impossible));
        }
    }
    libtest_mimic::run(&Arguments::from_args(), trials).exit_code()
}

struct Fault {
    way: Way,
    /// What a smaller program must also show.
    kind: String,
    detail: String,
}

impl Family {
    fn check(&self, seed: u64, ways: &[Way]) -> Result<(), Failed> {
        let mut choices = Choices::seeded(seed);
        let text = (self.generate)(&mut choices);
        let Err(fault) = self.compare(&text, ways) else { return Ok(()) };
        let same_fault = |text: &str| self.compare(text, &[fault.way]).err().filter(|it| it.kind == fault.kind);
        let text = match env::var_os("SMELT_TEST_REDUCE") {
            Some(_) => choices::reduce(choices, text, self.generate, |text| same_fault(text).is_some()),
            None => text,
        };
        let kept = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("differential/{seed}"));
        fs::create_dir_all(&kept)?;
        fs::write(kept.join(self.file), &text)?;
        let detail = same_fault(&text).map_or(fault.detail.clone(), |it| it.detail);
        Err(format!("{}: {}\n{}\n{detail}", fault.way.name(), fault.kind, kept.join(self.file).display()).into())
    }

    fn compare(&self, text: &str, ways: &[Way]) -> Result<(), Fault> {
        let folder = tempfile::tempdir().unwrap();
        fs::write(folder.path().join(self.file), text).unwrap();
        let mut evaluated = HashMap::new();
        for &way in ways {
            let expected = evaluated.entry(way.target_flags()).or_insert_with(|| {
                common::run(&mut self.smelt(folder.path(), way, &["run", "--backend", "eval"]), b"")
            });
            match self.run(folder.path(), way, stresses(text, way), expected) {
                Err(fault) if way.is_rightly_refused(&fault.detail) => {}
                outcome => outcome?,
            }
        }
        Ok(())
    }

    fn run(&self, folder: &Path, way: Way, stresses: &[&str], expected: &Outcome) -> Result<(), Fault> {
        Fault::unless_successful(way, "evaluating", expected)?;
        let mut program = self.build(folder, way)?;
        program.env("SMELT_COMPILER", env!("CARGO_BIN_EXE_smelt")).env("ASAN_OPTIONS", "detect_leaks=0");
        stresses.iter().try_for_each(|stress| {
            let actual = common::run_within(TIME_LIMIT, program.env("SMELT_GC_STRESS", stress), b"");
            Fault::unless_same(way, expected, &actual)
        })
    }

    fn smelt(&self, folder: &Path, way: Way, arguments: &[&str]) -> Command {
        let mut command = common::smelt(folder);
        command.args(arguments).args(way.target_flags()).args(self.flags).arg(self.file);
        command
    }

    /// Answers the command that runs the program.
    fn build(&self, folder: &Path, way: Way) -> Result<Command, Fault> {
        let executable = folder.join("program.exe");
        let (flags, program) = match way.builder {
            Builder::Memory => return Ok(self.smelt(folder, way, &["run", "--backend", "native", way.level])),
            Builder::C(compiler) => (["--cc", &format!("{compiler} {}", self.c_flags)], Command::new(&executable)),
            Builder::Foreign(target) => (["--backend", target.backend], target.command(&executable)),
        };
        let built =
            common::run(self.smelt(folder, way, &["build", way.level]).args(flags).arg("-o").arg(executable), b"");
        Fault::unless_successful(way, "building", &built).map(|()| program)
    }
}

/// The values of `SMELT_GC_STRESS` to run with.
fn stresses(text: &str, way: Way) -> &'static [&'static str] {
    match way.builder {
        _ if !text.contains("class Node") => &["0"],
        // Each run in memory compiles anew, so a sample makes only one.
        Builder::Memory if Matrix::chosen() == Matrix::Sample && text.len().is_multiple_of(4) => &["0"],
        Builder::Memory if Matrix::chosen() == Matrix::Sample => &["1"],
        _ => &["0", "1"],
    }
}

impl Fault {
    fn unless_successful(way: Way, step: &str, outcome: &Outcome) -> Result<(), Fault> {
        if outcome.status == Some(0) {
            return Ok(());
        }
        let complaint = outcome.stderr.lines().find_map(|line| line.split_once("error")).unwrap_or_default().1;
        let words = complaint.split_whitespace().filter(|word| word.chars().all(char::is_alphabetic));
        let kind = format!("{step} gave status {:?}, {}", outcome.status, words.take(6).collect::<Vec<_>>().join(" "));
        Err(Fault { way, kind, detail: outcome.stderr.split_inclusive('\n').take(20).collect() })
    }

    fn unless_same(way: Way, expected: &Outcome, actual: &Outcome) -> Result<(), Fault> {
        Fault::unless_successful(way, "running", actual)?;
        // By lines, since Slang prints through the C library, and that of Windows ends them with CR LF.
        if actual.stdout.lines().eq(expected.stdout.lines()) {
            return Ok(());
        }
        let same = expected.stdout.lines().zip(actual.stdout.lines()).take_while(|(wanted, got)| wanted == got).count();
        let [wanted, got] = [expected, actual].map(|outcome| outcome.stdout.lines().nth(same));
        let detail = format!("line {} is {got:?}, and on the evaluator {wanted:?}", same + 1);
        Err(Fault { way, kind: "another output".into(), detail })
    }
}
