//! What became of each test, and how a person is told.

use crate::compile::inputs;
use crate::terminal::failure::{Failure, Result};
use crate::terminal::{console, report};
use serde::{Deserialize, Serialize};
use smelt_frontend::Diagnostic;
use smelt_tast::{Sources, Span};
use std::path::{Path, PathBuf};
use std::time::Duration;

#[derive(Clone, Serialize, Deserialize)]
pub struct Listed {
    pub name: String,
    pub file: PathBuf,
    /// The byte to point at.
    pub offset: Option<u32>,
}

impl Listed {
    pub fn whole_file(path: &Path) -> Listed {
        Listed { name: path.display().to_string(), file: path.to_owned(), offset: None }
    }

    /// It is the same in each program that loads the test.
    pub fn identity(&self) -> String {
        format!("{:?} {}", self.file.canonicalize().unwrap_or_default(), self.name)
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Verdict {
    Passed,
    Skipped,
    /// An assertion did not hold.
    Failed,
    /// Anything else went wrong.
    Raised,
}

impl Verdict {
    pub fn named(word: &str) -> Verdict {
        match word {
            "passed" => Verdict::Passed,
            "skipped" => Verdict::Skipped,
            "failed" => Verdict::Failed,
            _ => Verdict::Raised,
        }
    }
}

pub struct Outcome {
    pub test: Listed,
    /// Where it went wrong.
    pub place: Listed,
    pub verdict: Verdict,
    pub message: String,
    pub output: String,
    pub time: Duration,
}

impl Outcome {
    pub fn new(test: Listed) -> Outcome {
        let (message, output) = Default::default();
        Outcome { place: test.clone(), test, verdict: Verdict::Raised, message, output, time: Duration::ZERO }
    }

    /// A running program names a place as `file:line:column`, with no folder.
    pub fn locate(&mut self, position: &str, files: &[PathBuf]) -> Option<()> {
        let [column, line, name] = <[&str; 3]>::try_from(position.rsplitn(3, ':').collect::<Vec<_>>()).ok()?;
        let file = [&self.test.file].into_iter().chain(files).find(|file| file.file_name() == Some(name.as_ref()))?;
        let text = inputs::read_source(file).ok()?;
        let start: usize =
            text.split_inclusive('\n').take(line.parse::<usize>().ok()?.checked_sub(1)?).map(str::len).sum();
        let (offset, _) = text[start..].char_indices().nth(column.parse::<usize>().ok()?.checked_sub(1)?)?;
        (self.place.file, self.place.offset) = (file.clone(), Some((start + offset) as u32));
        Some(())
    }

    pub fn is_bad(&self) -> bool {
        matches!(self.verdict, Verdict::Failed | Verdict::Raised)
    }

    pub fn explanation(&self, has_colour: bool) -> String {
        let (mut sources, mut span) = (Sources::default(), Span::NONE);
        if let Some((start, text)) = self.place.offset.zip(inputs::read_source(&self.place.file).ok()) {
            let rest = text.get(start as usize..).and_then(|rest| rest.lines().next()).unwrap_or_default();
            let end = start + rest.trim_end().len() as u32;
            span = Span { file: sources.add(self.place.file.to_string_lossy().into(), text.into(), false), start, end };
        }
        let (first, more) = self.message.split_once('\n').unwrap_or((&self.message, ""));
        let error = Diagnostic::error(span, format!("{}: {first}", self.test.name));
        let printed = if self.output.is_empty() { String::new() } else { format!("it printed:\n{}", self.output) };
        let parts = [&report::render(&error, &sources, has_colour), more, &printed];
        parts.iter().filter(|part| !part.is_empty()).map(|part| format!("{}\n", part.trim_end())).collect()
    }
}

#[derive(Default)]
pub struct Results {
    pub outcomes: Vec<Outcome>,
}

impl Results {
    pub fn add(&mut self, outcome: Outcome) -> Result {
        let word = match outcome.verdict {
            Verdict::Passed => "ok".to_owned(),
            Verdict::Skipped if outcome.message.is_empty() => "skipped".to_owned(),
            Verdict::Skipped => format!("skipped: {}", outcome.message),
            Verdict::Failed | Verdict::Raised => "FAILED".to_owned(),
        };
        console::print(&format!("test {} ... {word}\n", outcome.test.name))?;
        self.outcomes.push(outcome);
        console::flush()
    }

    pub fn identities(&self) -> Vec<String> {
        self.outcomes.iter().map(|outcome| outcome.test.identity()).collect()
    }

    pub fn count(&self, verdict: Verdict) -> usize {
        self.outcomes.iter().filter(|outcome| outcome.verdict == verdict).count()
    }

    pub fn conclude(&self) -> Result {
        let has_colour = console::has_colour(std::io::stdout());
        let bad: Vec<&Outcome> = self.outcomes.iter().filter(|outcome| outcome.is_bad()).collect();
        bad.iter().try_for_each(|outcome| console::print(&format!("\n{}", outcome.explanation(has_colour))))?;
        let (passed, skipped) = (self.count(Verdict::Passed), self.count(Verdict::Skipped));
        console::print(&format!("\n{passed} passed, {} failed, {skipped} skipped\n", bad.len()))?;
        if bad.is_empty() { Ok(()) } else { Err(Failure::Status(1)) }
    }
}
