//! Holds generated programs to one behaviour on every back end, and shrinks any that is not. See `docs/testing.md`.

mod choices;
#[path = "../common/mod.rs"]
mod common;
mod slang;
mod sysmel;

use choices::{Choices, Generator};
use common::Outcome;
use libtest_mimic::{Arguments, Failed, Trial};
use std::ops::Range;
use std::path::Path;
use std::process::{Command, ExitCode};
use std::time::Duration;
use std::{env, fs};

const QUICK_SEEDS: Range<u64> = 0..4;
/// A program takes a fraction of a second, and the reducer may meet many that hang.
const TIME_LIMIT: Duration = Duration::from_secs(30);

struct Language {
    name: &'static str,
    generate: Generator,
    file: &'static str,
    flags: &'static [&'static str],
    /// Slang keeps C's meaning, so its author may earn a warning.
    c_flags: &'static str,
}

const LANGUAGES: &[Language] = &[
    Language {
        name: "sysmel",
        generate: sysmel::program,
        file: "program.sysmel",
        flags: &[],
        c_flags: "-Wall -Wextra -pedantic -Werror",
    },
    Language {
        name: "slang",
        generate: slang::program,
        file: "Case.class.st",
        flags: &["--class", "Case"],
        c_flags: "-w",
    },
];

/// A level of optimisation, and a C compiler unless the back end is native.
type Way = (&'static str, Option<&'static str>);

const SANITIZED: &str = "gcc -fsanitize=address,undefined -fno-sanitize-recover=all";
/// The first runs the most passes.
const QUICK_WAYS: &[Way] = &[("-O2", None), ("-O0", None), ("-O0", Some("tcc")), ("-O2", Some("tcc"))];
/// Each takes longer than all the quick ones together, so a program gets one of these.
const SLOW_WAYS: &[Way] =
    &[("-O2", Some("gcc")), ("-O2", Some("clang")), ("-O0", Some(SANITIZED)), ("-O2", Some(SANITIZED))];
/// In a sample, one seed in so many gets a slow way.
const SLOW_PERIOD: u64 = 16;

fn main() -> ExitCode {
    let seeds = env::var("SMELT_TEST_PROGRAMS").map_or(QUICK_SEEDS, |range| {
        let (first, end) = range.split_once("..").expect("SMELT_TEST_PROGRAMS is a range such as 0..100");
        first.parse().unwrap()..end.parse().unwrap()
    });
    let installed = |ways: &[Way]| -> Vec<Way> {
        let is_installed = |command: &str| common::is_installed(command.split(' ').next().unwrap());
        ways.iter().copied().filter(|way| way.1.is_none_or(is_installed)).collect()
    };
    let (quick, slow) = (installed(QUICK_WAYS), installed(SLOW_WAYS));
    let mut trials = Vec::new();
    for seed in seeds {
        let in_turn = |ways: &[Way], turn: u64| ways.get(turn as usize % ways.len().max(1)).copied();
        let ways: Vec<Way> = match &*env::var("SMELT_TEST_MATRIX").unwrap_or_default() {
            "" => quick.iter().copied().chain(in_turn(&slow, seed)).collect(),
            _ if is_sampling() => {
                let is_slow = seed % SLOW_PERIOD == 0;
                let other = if is_slow { in_turn(&slow, seed / SLOW_PERIOD) } else { in_turn(&quick[1..], seed) };
                [quick[0]].into_iter().chain(other).collect()
            }
            _ => [&quick[..], &slow].concat(),
        };
        for language in LANGUAGES {
            let ways = ways.clone();
            trials.push(Trial::test(format!("{} {seed}", language.name), move || language.check(seed, &ways)));
        }
    }
    libtest_mimic::run(&Arguments::from_args(), trials).exit_code()
}

fn is_sampling() -> bool {
    env::var_os("SMELT_TEST_MATRIX").is_some_and(|value| value == "sample")
}

struct Fault {
    /// None if the evaluator is at fault.
    way: Option<Way>,
    /// What a smaller program must also show.
    kind: String,
    detail: String,
}

impl Language {
    fn check(&self, seed: u64, ways: &[Way]) -> Result<(), Failed> {
        let mut choices = Choices::seeded(seed);
        let text = (self.generate)(&mut choices);
        let Err(fault) = self.compare(&text, ways) else { return Ok(()) };
        let same_fault = |text: &str| self.compare(text, fault.way.as_slice()).err().filter(|it| it.kind == fault.kind);
        let text = match env::var_os("SMELT_TEST_REDUCE") {
            Some(_) => choices::reduce(choices, text, self.generate, |text| same_fault(text).is_some()),
            None => text,
        };
        let kept = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("differential/{seed}"));
        fs::create_dir_all(&kept)?;
        fs::write(kept.join(self.file), &text)?;
        let detail = same_fault(&text).map_or(fault.detail.clone(), |it| it.detail);
        Err(format!("{:?}: {}\n{}\n{detail}", fault.way, fault.kind, kept.join(self.file).display()).into())
    }

    fn compare(&self, text: &str, ways: &[Way]) -> Result<(), Fault> {
        let folder = tempfile::tempdir().unwrap();
        fs::write(folder.path().join(self.file), text).unwrap();
        let smelt = |arguments: &[&str]| {
            let mut command = common::smelt(folder.path());
            command.args(arguments).args(self.flags).arg(self.file);
            command
        };
        let expected = common::run(&mut smelt(&["run", "--backend", "eval"]), b"");
        if expected.status != Some(0) {
            return Err(Fault::failure(None, &expected));
        }
        for &way in ways {
            let mut program = smelt(&["run", "--backend", "native", way.0]);
            if let Some(compiler) = way.1 {
                let compiler = format!("{compiler} {}", self.c_flags);
                let built = common::run(&mut smelt(&["build", "--cc", &compiler, "-o", "program", way.0]), b"");
                if built.status != Some(0) {
                    return Err(Fault::failure(Some(way), &built));
                }
                program = Command::new(folder.path().join("program"));
            }
            program.env("SMELT_COMPILER", env!("CARGO_BIN_EXE_smelt")).env("ASAN_OPTIONS", "detect_leaks=0");
            let stresses: &[&str] = match way {
                _ if !text.contains("class Node") => &["0"],
                // Each run in memory compiles anew, so a sample makes only one.
                (_, None) if is_sampling() => &[if text.len().is_multiple_of(4) { "0" } else { "1" }],
                _ => &["0", "1"],
            };
            for stress in stresses {
                Fault::unless_same(
                    way,
                    &expected,
                    &common::run_within(TIME_LIMIT, program.env("SMELT_GC_STRESS", stress), b""),
                )?;
            }
        }
        Ok(())
    }
}

impl Fault {
    fn failure(way: Option<Way>, outcome: &Outcome) -> Fault {
        let complaint = outcome.stderr.lines().find_map(|line| line.split_once("error")).unwrap_or_default().1;
        let words = complaint.split_whitespace().filter(|word| word.chars().all(char::is_alphabetic));
        let kind = format!("status {:?}, {}", outcome.status, words.take(6).collect::<Vec<_>>().join(" "));
        Fault { way, kind, detail: outcome.stderr.split_inclusive('\n').take(20).collect() }
    }

    fn unless_same(way: Way, expected: &Outcome, actual: &Outcome) -> Result<(), Fault> {
        if actual.status != Some(0) {
            return Err(Fault::failure(Some(way), actual));
        }
        if actual.stdout == expected.stdout {
            return Ok(());
        }
        let same = expected.stdout.lines().zip(actual.stdout.lines()).take_while(|(wanted, got)| wanted == got).count();
        let [wanted, got] = [expected, actual].map(|outcome| outcome.stdout.lines().nth(same));
        let detail = format!("line {} is {got:?}, and on the evaluator {wanted:?}", same + 1);
        Err(Fault { way: Some(way), kind: "another output".into(), detail })
    }
}
