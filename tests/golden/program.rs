//! Holds one program to the same behaviour on every back end.

use crate::c;
use crate::common::{self, Outcome};
use crate::directives::Case;
use libtest_mimic::Failed;
use std::env;
use std::path::Path;
use std::process::Command;
use tempfile::TempDir;

/// The folders whose programs always get every check.
const CORE: [&str; 2] = ["tests/cases/sysmel", "tests/cases/smelt"];

pub fn check(case: &Case) -> Result<(), Failed> {
    let mut judge = Judge::new(case)?;
    let is_wanted =
        |backend| case.runs_on(backend) && env::var("SMELT_TEST_BACKEND").iter().all(|only| only == backend);
    if is_wanted("eval") {
        judge.run_on("eval", &[])?;
    }
    if is_wanted("c") {
        judge.compile("-O0")?;
        judge.compile("-O2")?;
    }
    if is_wanted("native") {
        judge.run_on("native", &["-O0"])?;
        judge.build_and_run("native", &["-O0"], |executable| Command::new(executable))?;
        judge.build_and_run("native", &["-O2"], |executable| Command::new(executable))?;
    }
    Ok(())
}

pub struct Judge<'a> {
    case: &'a Case,
    scratch: TempDir,
    /// The first output, which has been held to the golden file.
    expected: Option<String>,
}

impl<'a> Judge<'a> {
    pub fn new(case: &'a Case) -> Result<Judge<'a>, Failed> {
        Ok(Judge { case, scratch: tempfile::tempdir()?, expected: None })
    }

    fn run_on(&mut self, backend: &str, flags: &[&str]) -> Result<(), Failed> {
        let mut command = self.smelt(&["run", "--backend", backend]);
        let outcome = self.run(command.args(flags).arg("--"));
        if self.is_refused(backend, &outcome)? { Ok(()) } else { self.judge(&format!("run on {backend}"), outcome) }
    }

    /// The evaluator lays memory out as the target does, so its output can stand for the golden file.
    pub fn expect_as_evaluated(&mut self, triple: &str) {
        let mut command = self.smelt(&["run", "--backend", "eval", "--target", triple]);
        self.expected = Some(self.run(command.arg("--")).stdout);
    }

    /// Answers what `smelt build` printed, unless it refused the program as it should.
    pub fn build(&self, backend: &str, flags: &[&str], product: &Path) -> Result<Option<Outcome>, Failed> {
        let built = common::run(self.smelt(&["build", "--backend", backend]).args(flags).arg("-o").arg(product), b"");
        match built.status {
            _ if self.is_refused(backend, &built)? => Ok(None),
            Some(0) => Ok(Some(built)),
            _ => Err(format!("smelt build --backend {backend} {} failed:\n{}", flags.join(" "), built.stderr).into()),
        }
    }

    /// `start` makes the command that runs an executable.
    pub fn build_and_run(
        &mut self,
        backend: &str,
        flags: &[&str],
        start: impl Fn(&Path) -> Command,
    ) -> Result<(), Failed> {
        let executable = self.scratch.path().join("program.exe");
        let Some(built) = self.build(backend, flags, &executable)? else { return Ok(()) };
        for stress in if self.case.no_stress { &["0"][..] } else { &["0", "1"] } {
            self.execute(&format!("{backend} {}", flags.join(" ")), start(&executable), stress, &built)?;
        }
        Ok(())
    }

    /// One run of the front end serves every C compiler, and one executable serves both settings of the collector.
    fn compile(&mut self, level: &str) -> Result<(), Failed> {
        let folder = self.scratch.path().join(level.trim_start_matches('-'));
        let Some(built) = self.build("c", &["--emit", "c", level], &folder)? else { return Ok(()) };
        let is_thorough =
            env::var_os("SMELT_TEST_MATRIX").is_some() || CORE.iter().any(|it| self.case.folder() == Path::new(it));
        for way in c::ways(level, is_thorough).filter(|way| !(way.is_sanitized() && self.case.no_sanitizers)) {
            let name = format!("c {level}, {}", way.command);
            let Some(executable) = way.build(&folder).map_err(|messages| format!("{name}:\n{messages}"))? else {
                continue;
            };
            self.execute(&name, Command::new(&executable), "0", &built)?;
            if !self.case.no_stress {
                self.execute(&name, Command::new(&executable), "1", &built)?;
            }
        }
        Ok(())
    }

    fn execute(&mut self, name: &str, mut command: Command, stress: &str, built: &Outcome) -> Result<(), Failed> {
        // A program ends without freeing its heap, and may ask for more memory than there is.
        command.env("SMELT_GC_STRESS", stress).env("ASAN_OPTIONS", "detect_leaks=0:allocator_may_return_null=1");
        command.env("SMELT_COMPILER", env!("CARGO_BIN_EXE_smelt"));
        let mut outcome = self.run(&mut command);
        outcome.stdout.insert_str(0, &built.stdout);
        outcome.stderr.insert_str(0, &built.stderr);
        self.judge(&format!("{name}, SMELT_GC_STRESS={stress}"), outcome)
    }

    fn smelt(&self, command: &[&str]) -> Command {
        let mut smelt = common::smelt(self.case.folder());
        smelt.args(command).args(&self.case.flags).arg(self.case.file_name()).env("TMPDIR", self.scratch.path());
        smelt
    }

    fn run(&self, command: &mut Command) -> Outcome {
        command.current_dir(self.case.folder()).env("TMPDIR", self.scratch.path()).args(&self.case.arguments);
        common::run(command, &self.case.stdin)
    }

    fn is_refused(&self, backend: &str, outcome: &Outcome) -> Result<bool, Failed> {
        match self.case.refusals.iter().find(|(refuser, _)| refuser == backend) {
            Some((_, text)) => {
                let refused = outcome.status == Some(1) && outcome.stderr.contains(text);
                if refused {
                    Ok(true)
                } else {
                    Err(format!("{backend} must refuse with `{text}`: {outcome:#?}").into())
                }
            }
            None => Ok(false),
        }
    }

    fn judge(&mut self, name: &str, Outcome { status, stdout, stderr }: Outcome) -> Result<(), Failed> {
        let fail = |what: String| Err(format!("{name}: {what}\n--- stderr\n{stderr}").into());
        if status != Some(self.case.status.unwrap_or(0)) {
            let ending = status.map_or("a signal or the time limit".to_owned(), |status| format!("status {status}"));
            return fail(format!(
                "ended with {ending}, after the line {:?}",
                stdout.lines().last().unwrap_or_default()
            ));
        }
        if let Some(absent) = self.case.stderr.iter().find(|text| !stderr.contains(*text)) {
            return fail(format!("standard error lacks `{absent}`"));
        }
        let is_fault = ["internal error", "runtime error:", "Sanitizer"].iter().any(|sign| stderr.contains(sign));
        let is_stray = |line: &str| line.starts_with("error");
        if is_fault || (self.case.stderr.is_empty() && status == Some(0) && stderr.lines().any(is_stray)) {
            return fail("an unexpected error".to_owned());
        }
        match &self.expected {
            None => crate::compare_with_golden(self.case, "out", self.expected.insert(stdout)),
            Some(expected) if *expected == stdout => Ok(()),
            Some(expected) => {
                let same = expected.lines().zip(stdout.lines()).take_while(|(wanted, got)| wanted == got).count();
                let [wanted, got] = [expected, &stdout].map(|text| text.lines().nth(same));
                fail(format!("line {} of the output is {got:?}, not {wanted:?}", same + 1))
            }
        }
    }
}
