//! Runs each folder under `tests/slang`, as its expected files ask. `docs/testing.md` says how to add one.

mod common;

use common::Outcome;
use libtest_mimic::{Arguments, Failed, Trial};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

const USUAL_ARGUMENTS: &str = ". ../Checks.class.st --class Case";
const STRICT: &str = "-Wall -Wextra -pedantic -Werror";

/// A C compiler's command, and the level of Smelt's own optimisation whose C it gets.
const COMPILERS: &[(&str, &str)] = &[
    ("tcc", "-O0"),
    ("gcc -std=c99 -fsanitize=undefined -fno-sanitize-recover=all", "-O2"),
    ("clang -std=c99", "-O2"),
];

type Check = fn(&Case, &str) -> Result<(), Failed>;

/// Each expected file, and the check that it asks for.
const CHECKS: &[(&str, Check)] = &[
    ("expected.out", Case::check_everywhere),
    ("expected.c", Case::check_text),
    ("expected.err", |case, file| case.check_refusal("check", file)),
    ("eval.out", |case, file| case.hold(file, &succeeded(case.smelt("run --backend eval", None))?)),
    ("eval.err", |case, file| case.check_refusal("run --backend eval", file)),
    ("native.err", |case, file| case.check_refusal("dump hir --target x86_64-unknown-linux-gnu", file)),
];

fn main() -> ExitCode {
    let mut folders: Vec<PathBuf> = fs::read_dir("tests/slang").unwrap().map(|entry| entry.unwrap().path()).collect();
    folders.sort();
    let mut trials = Vec::new();
    for folder in folders {
        for &(file, check) in CHECKS.iter().filter(|(file, _)| folder.join(file).exists()) {
            let case = Case { folder: folder.clone() };
            trials.push(Trial::test(folder.join(file).display().to_string(), move || check(&case, file)));
        }
    }
    for (command, _) in COMPILERS.iter().filter(|(command, _)| !is_installed(command)) {
        let name = format!("every case with `{command}`, which is not installed");
        trials.push(Trial::test(name, || Err("it is not installed".into())).with_ignored_flag(true));
    }
    libtest_mimic::run(&Arguments::from_args(), trials).exit_code()
}

fn is_installed(command: &str) -> bool {
    which::which(command.split(' ').next().unwrap()).is_ok()
}

/// The standard output of a command that had nothing to complain of.
fn succeeded(outcome: Outcome) -> Result<String, Failed> {
    match outcome.status == Some(0) && outcome.stderr.is_empty() {
        true => Ok(outcome.stdout),
        false => Err(format!("status {:?}\n{}{}", outcome.status, outcome.stdout, outcome.stderr).into()),
    }
}

struct Case {
    folder: PathBuf,
}

impl Case {
    fn smelt(&self, line: &str, output: Option<&Path>) -> Outcome {
        let arguments = fs::read_to_string(self.folder.join("arguments")).unwrap_or(USUAL_ARGUMENTS.into());
        let mut command = common::smelt(&self.folder);
        command.args(line.split(' ')).args(shlex::split(&arguments).unwrap());
        common::run(command.args(output.into_iter().flat_map(|path| [Path::new("-o"), path])), b"")
    }

    /// Under `UPDATE_GOLDENFILES=1` it rewrites the file instead.
    fn hold(&self, file: &str, text: &str) -> Result<(), Failed> {
        Ok(fs::write(goldenfile::Mint::new(&self.folder).new_goldenpath(file)?, text)?)
    }

    /// Answers the path of the one C file.
    fn emit(&self, flags: &str, folder: &Path) -> Result<PathBuf, Failed> {
        succeeded(self.smelt(&format!("build --emit c {flags}"), Some(folder)))?;
        let mut files = fs::read_dir(folder)?.map(|entry| entry.unwrap().path());
        Ok(files.find(|path| path.extension() == Some("c".as_ref())).ok_or("no C was written")?)
    }

    fn check_text(&self, file: &str) -> Result<(), Failed> {
        let scratch = tempfile::tempdir()?;
        self.hold(file, &fs::read_to_string(self.emit("--target x86_64-unknown-linux-gnu", scratch.path())?)?)
    }

    fn check_refusal(&self, line: &str, file: &str) -> Result<(), Failed> {
        let Outcome { status, stderr, .. } = self.smelt(line, None);
        if status != Some(1) || stderr.contains("internal error") {
            return Err(format!("ended with status {status:?}:\n{stderr}").into());
        }
        self.hold(file, &stderr)
    }

    fn check_everywhere(&self, file: &str) -> Result<(), Failed> {
        let scratch = tempfile::tempdir()?;
        let driver = Some(self.folder.join("driver.c")).filter(|path| path.exists());
        let mut outputs = Vec::new();
        if driver.is_none() {
            for line in ["run --backend eval", "run -O0", "run -O2"] {
                outputs.push((line, succeeded(self.smelt(line, None))));
            }
        }
        for level in ["-O0", "-O2"] {
            let (source, program) = (self.emit(level, &scratch.path().join(level))?, scratch.path().join("program"));
            for &(line, _) in COMPILERS.iter().filter(|(line, wanted)| *wanted == level && is_installed(line)) {
                let words: Vec<&str> = line.split(' ').chain(STRICT.split(' ')).collect();
                let mut compiler = Command::new(words[0]);
                compiler.args(&words[1..]).arg(&source).args(&driver).args(["-lm", "-o"]).arg(&program);
                let built = succeeded(common::run(&mut compiler, b""));
                outputs.push((line, built.and_then(|_| succeeded(common::run(&mut Command::new(&program), b"")))));
            }
        }
        let mut first = None;
        for (way, output) in outputs {
            let output = output.map_err(|failure| format!("{way}: {}", failure.message().unwrap_or_default()))?;
            if *first.get_or_insert_with(|| output.clone()) != output {
                return Err(format!("{way} disagrees with the runs before it:\n{output}").into());
            }
        }
        first.map_or(Ok(()), |output| self.hold(file, &output))
    }
}
