//! The ways in which a program is built and run, and which of them each seed gets.

use crate::common;
use crate::targets::{self, Target};
use std::env;

#[derive(Clone, Copy)]
pub enum Builder {
    /// The native back end, in memory.
    Memory,
    /// The command of a C compiler.
    C(&'static str),
    Foreign(&'static Target),
}

#[derive(Clone, Copy)]
pub struct Way {
    pub level: &'static str,
    pub builder: Builder,
}

const fn way(level: &'static str, builder: Builder) -> Way {
    Way { level, builder }
}

const SANITIZED: Builder = Builder::C("gcc -fsanitize=address,undefined -fno-sanitize-recover=all");
/// The first runs the most passes.
const QUICK: &[Way] = &[
    way("-O2", Builder::Memory),
    way("-O0", Builder::Memory),
    way("-O0", Builder::C("tcc")),
    way("-O2", Builder::C("tcc")),
];
/// Each takes longer than all the quick ones together.
const SLOW: &[Way] =
    &[way("-O2", Builder::C("gcc")), way("-O2", Builder::C("clang")), way("-O0", SANITIZED), way("-O2", SANITIZED)];
/// In a sample, one seed in so many gets a slow way.
const SLOW_PERIOD: u64 = 16;

#[derive(Clone, Copy, PartialEq)]
pub enum Matrix {
    Usual,
    Sample,
    Foreign,
    Whole,
}

impl Matrix {
    pub fn chosen() -> Matrix {
        match &*env::var("SMELT_TEST_MATRIX").unwrap_or_default() {
            "" => Matrix::Usual,
            "sample" => Matrix::Sample,
            "foreign" => Matrix::Foreign,
            _ => Matrix::Whole,
        }
    }

    /// Answers the ways for each seed. It names any that a missing tool rules out.
    pub fn schedule(self) -> impl Fn(u64) -> Vec<Way> {
        let possible = |ways: &[Way]| -> Vec<Way> { ways.iter().copied().filter(Way::is_possible).collect() };
        let foreign = |backend: &str, levels: &[&'static str]| -> Vec<Way> {
            let targets = targets::FOREIGN.iter().filter(|it| it.backend == backend && it.runner.is_some());
            targets.flat_map(|target| levels.iter().map(|level| way(level, Builder::Foreign(target)))).collect()
        };
        let (quick, slow) = match self {
            Matrix::Foreign => (possible(&foreign("native", &["-O2", "-O0"])), possible(&foreign("c", &["-O2"]))),
            _ => (possible(QUICK), possible(SLOW)),
        };
        let in_turn = |ways: &[Way], turn: u64| ways.get(turn as usize % ways.len().max(1)).copied();
        move |seed| match self {
            Matrix::Usual | Matrix::Foreign => quick.iter().copied().chain(in_turn(&slow, seed)).collect(),
            Matrix::Sample => {
                let is_slow = seed % SLOW_PERIOD == 0;
                let other = if is_slow { in_turn(&slow, seed / SLOW_PERIOD) } else { in_turn(&quick[1..], seed) };
                [quick[0]].into_iter().chain(other).collect()
            }
            Matrix::Whole => [&quick[..], &slow].concat(),
        }
    }
}

impl Way {
    fn is_possible(&self) -> bool {
        match self.builder {
            Builder::Memory => true,
            Builder::C(command) => common::is_installed(command.split(' ').next().unwrap()),
            Builder::Foreign(target) => {
                target.missing_tool().inspect(|tool| common::skip(tool, "is not installed")).is_none()
            }
        }
    }

    /// Whether the text of a failure is a refusal that the manual gives for this way.
    pub fn is_rightly_refused(&self, failure: &str) -> bool {
        let refusals: &[&str] = match self.builder {
            Builder::C("tcc") => &["as it is aligned to more than 16 bytes"],
            Builder::Foreign(_) => &[
                "only a program on a POSIX system can compile code",
                "Windows has no block so strictly aligned",
                // With 32 bits, `sqInt` and `sqLong` are not one type.
                "conflicting return types",
            ],
            _ => &[],
        };
        refusals.iter().any(|refusal| failure.contains(refusal))
    }

    /// What makes the evaluator, or a build, follow this way's data model.
    pub fn target_flags(&self) -> Vec<&'static str> {
        match self.builder {
            Builder::Foreign(target) => vec!["--target", target.triple],
            _ => Vec::new(),
        }
    }

    pub fn name(&self) -> String {
        match self.builder {
            Builder::Memory => format!("native {}", self.level),
            Builder::C(command) => format!("c {}, {command}", self.level),
            Builder::Foreign(target) => format!("{} {}, {}", target.backend, self.level, target.triple),
        }
    }
}
