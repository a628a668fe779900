//! `smelt test`.
//!
//! Invariant: tests run in a second `smelt`, the worker. If one ends that process, it fails, and another worker goes on
//! with the rest.

mod junit;
mod results;
mod worker;

use crate::cli::Run;
use crate::compile::inputs::{self, SYSMEL};
use crate::product::output;
use crate::running::memory::Start;
use crate::terminal::console;
use crate::terminal::failure::{Failure, Result};
use crate::tools::format::difference;
use clap::Args;
use regex::Regex;
use results::{Listed, Outcome, Results, Verdict};
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::Instant;
use worker::Plan;

#[derive(Args)]
pub struct Test {
    /// Run only the tests whose names match
    #[arg(long, value_name = "REGEX")]
    filter: Option<Regex>,
    /// Write the results as JUnit XML
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    /// Write what each program prints to its `.out` file, in place of comparing them
    #[arg(long)]
    bless: bool,
    #[arg(long, hide = true)]
    plan: Option<PathBuf>,
    #[command(flatten)]
    pub run: Run,
}

impl Test {
    pub fn conflict(&self) -> Option<&'static str> {
        let script = &self.run.script;
        let has_files = script.class.is_none() && !script.inputs.contains(&inputs::STANDARD_INPUT.into());
        if has_files {
            self.run.conflict()
        } else {
            Some("`smelt test` runs Sysmel files, so it takes neither `--class` nor `-`")
        }
    }
}

pub fn run(options: &Test) -> Result<Option<Start>> {
    if let Some(plan) = &options.plan {
        return worker::run(options, plan);
    }
    options.junit.iter().try_for_each(|path| output::refuse_to_overwrite_source(path, &Default::default()))?;
    let scratch = output::temporary_folder()?;
    let mut runner = Runner { options, plan_path: scratch.path().join("plan"), results: Results::default() };
    for program in programs(&options.run.script.inputs)? {
        runner.test(program)?;
    }
    let written = options.junit.iter().try_for_each(|path| output::write(&junit::document(&runner.results), path));
    runner.results.conclude().and(written).map(|()| None)
}

/// The files named together are one program. A project is one, and so is each file directly in its `tests`, or in any
/// other folder that is named.
fn programs(named: &[PathBuf]) -> Result<Vec<Vec<PathBuf>>> {
    let (folders, files): (Vec<PathBuf>, Vec<PathBuf>) = named.iter().cloned().partition(|input| input.is_dir());
    let mut programs = Vec::from_iter((!files.is_empty()).then_some(files));
    for folder in folders {
        let mut found =
            inputs::project_file(&folder).map_or_else(|| inputs::walk(&folder, &[SYSMEL], 1), |it| Ok(vec![it]))?;
        if folder.join("tests").is_dir() {
            found.extend(inputs::walk(&folder.join("tests"), &[SYSMEL], 1)?);
        }
        if found.is_empty() {
            return Err(inputs::nothing_in(&folder, &[SYSMEL]));
        }
        programs.extend(found.into_iter().map(|file| vec![file]));
    }
    Ok(programs)
}

struct Runner<'a> {
    options: &'a Test,
    plan_path: PathBuf,
    results: Results,
}

fn lost_worker(error: io::Error) -> Failure {
    Failure::io("cannot run the tests", error)
}

/// Each with whether it has an end, which may be LF or CRLF.
fn lines(bytes: &[u8]) -> impl Iterator<Item = (&[u8], bool)> {
    bytes
        .split_inclusive(|&byte| byte == b'\n')
        .map(|line| line.strip_suffix(b"\r\n").or(line.strip_suffix(b"\n")).map_or((line, false), |text| (text, true)))
}

impl Runner<'_> {
    fn test(&mut self, files: Vec<PathBuf>) -> Result {
        let last = files.last().cloned().unwrap_or_default();
        let has_golden = last.with_extension("out").is_file();
        let marker = format!("test-{:016x}", std::hash::BuildHasher::hash_one(&std::hash::RandomState::new(), ()));
        let mut plan = Plan { files, marker: Some(marker), done: Vec::new() };
        let is_plain_program = loop {
            plan.done = self.results.identities();
            match self.run_cases(&plan, &last)? {
                Some(is_plain_program) => break is_plain_program,
                None => continue,
            }
        };
        // A project's own `main` may want arguments, so it gets a golden file only if it is named.
        let is_named = self.options.run.script.inputs.contains(&last);
        let may_start = self.options.bless && (is_named || last.file_name() != Some("main.sysmel".as_ref()));
        let is_wanted = self.options.filter.iter().all(|filter| filter.is_match(&last.to_string_lossy()));
        if is_plain_program && is_wanted && (has_golden || may_start) {
            self.run_golden(&Plan { marker: None, ..plan }, &last)?;
        }
        Ok(())
    }

    fn start(&self, plan: &Plan, input: Stdio) -> io::Result<Child> {
        fs::write(&self.plan_path, serde_json::to_vec(plan)?)?;
        let mut command = Command::new(std::env::current_exe()?);
        command.args(["test", "--plan"]).arg(&self.plan_path).args(std::env::args_os().skip(2));
        command.stdin(input).stdout(Stdio::piped()).spawn()
    }

    /// Answers whether the program has a `main` and no cases, or `None` if a case ended the worker.
    fn run_cases(&mut self, plan: &Plan, path: &Path) -> Result<Option<bool>> {
        console::flush()?;
        let mut child = self.start(plan, Stdio::null()).map_err(lost_worker)?;
        let marker = format!("{} ", plan.marker.as_deref().unwrap_or_default());
        let (mut listing, mut next, mut running) = (None, 0, None::<Outcome>);
        let (mut text, mut started) = (String::new(), Instant::now());
        for line in BufReader::new(child.stdout.take().expect("it is piped")).split(b'\n') {
            let line = line.map_err(lost_worker)?;
            let line = String::from_utf8_lossy(&line);
            let Some(report) = line.strip_prefix(&marker) else {
                text += &format!("{line}\n");
                continue;
            };
            // Each report is preceded by a line end of its own.
            let mut before = std::mem::take(&mut text);
            before.pop();
            match (report.split_once(' ').unwrap_or((report, "")), &mut running) {
                (("list", list), _) => listing = serde_json::from_str::<worker::Listing>(list).ok(),
                (("start", _), _) => {
                    running = listing.as_ref().and_then(|it| it.cases.get(next)).cloned().map(Outcome::new);
                    (next, started) = (next + 1, Instant::now());
                }
                (("end", _), Some(outcome)) => {
                    (outcome.message, outcome.time) = (before, started.elapsed());
                    self.results.add(running.take().expect("it is running"))?;
                }
                ((verdict, position), Some(outcome)) => {
                    (outcome.verdict, outcome.output) = (Verdict::named(verdict), before);
                    outcome.locate(position, listing.as_ref().map_or(&[], |it| &it.files));
                }
                _ => {}
            }
        }
        let status = child.wait().map_err(lost_worker)?;
        let ended = |outcome: Outcome, message| Outcome { output: text, message, time: started.elapsed(), ..outcome };
        match (running, listing) {
            (Some(outcome), _) => {
                self.results.add(ended(outcome, format!("the program ended during this test, with {status}")))?;
                Ok(None)
            }
            (None, Some(listing)) if status.success() && next == listing.cases.len() => {
                Ok(Some(listing.is_plain_program))
            }
            (None, _) => {
                let outcome = Outcome::new(Listed::whole_file(path));
                self.results.add(ended(outcome, format!("its tests could not be run: `smelt` ended with {status}")))?;
                Ok(Some(false))
            }
        }
    }

    fn run_golden(&mut self, plan: &Plan, path: &Path) -> Result {
        let (golden, started) = (path.with_extension("out"), Instant::now());
        let input = File::open(path.with_extension("in")).map_or_else(|_| Stdio::null(), Stdio::from);
        let ran = self.start(plan, input).and_then(Child::wait_with_output).map_err(lost_worker)?;
        let mut outcome = Outcome { time: started.elapsed(), ..Outcome::new(Listed::whole_file(path)) };
        let actual = String::from_utf8_lossy(&ran.stdout);
        if !ran.status.success() {
            (outcome.message, outcome.output) = (format!("the program ended with {}", ran.status), actual.into());
            return self.results.add(outcome);
        }
        if self.options.bless {
            output::write(&ran.stdout, &golden)?;
        }
        let expected = fs::read(&golden).map_err(inputs::unreadable(&golden))?;
        let is_same = lines(&expected).eq(lines(&ran.stdout));
        outcome.verdict = if is_same { Verdict::Passed } else { Verdict::Failed };
        if !is_same {
            let [expected, actual] =
                [&expected, &ran.stdout].map(|bytes| String::from_utf8_lossy(bytes).replace("\r\n", "\n"));
            outcome.message = format!("the output differs from `{}`, which `--bless` would rewrite", golden.display());
            outcome.message += &format!("\n{}", difference(["expected", "actual"], &expected, &actual));
        }
        self.results.add(outcome)
    }
}
