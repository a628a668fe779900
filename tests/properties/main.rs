//! The library against models in Rust, on seeded random cases. Each case is a line for the Sysmel program of that name.

#[path = "../common/mod.rs"]
mod common;

mod collections;
mod floats;
mod integers;

use fastrand::Rng;
use std::env;

/// A line of input, and the line that must answer it.
type Case = (String, String);

fn check(program: &str, mut make: impl FnMut(&mut Rng) -> Vec<Case>) {
    let seeds = env::var("SMELT_TEST_SEEDS").map_or(1, |count| count.parse().unwrap());
    for seed in 0..seeds {
        let cases = make(&mut Rng::with_seed(seed));
        let input: String = cases.iter().map(|(question, _)| format!("{question}\n")).collect();
        for backend in ["eval", "c", "native"] {
            let mut command = common::smelt("tests/properties".as_ref());
            command.env_remove("SMELT_VERIFY").args(["run", program, "--backend", backend]);
            let outcome = common::run(&mut command, input.as_bytes());
            let mut answers = outcome.stdout.lines();
            for (question, wanted) in &cases {
                assert_eq!(
                    answers.next(),
                    Some(&**wanted),
                    "seed {seed}, on {backend}: {question}\n{}",
                    outcome.stderr
                );
            }
            assert_eq!((outcome.status, answers.next()), (Some(0), None));
        }
    }
}
