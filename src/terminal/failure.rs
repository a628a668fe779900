//! The ways in which a command ends early.

use crate::cli::MessageFormat;
use crate::terminal::{console, report};
use smelt_frontend::Diagnostic;
use smelt_tast::{Sources, Span};
use std::fmt::Display;
use std::io;
use std::sync::Mutex;

pub type Result<T = ()> = std::result::Result<T, Failure>;

/// The user's passes that have changed the program. No verifier knows every rule, so a later fault is likely theirs.
static SUSPECTS: Mutex<Vec<String>> = Mutex::new(Vec::new());

pub fn suspect(pass: String) {
    if let Some(mut suspects) = SUSPECTS.lock().ok().filter(|suspects| !suspects.contains(&pass)) {
        suspects.push(pass);
    }
}

pub enum Failure {
    /// All has been said already.
    Status(i32),
    /// Something is wrong that has no place in the source.
    Error(Box<Diagnostic>),
}

impl Failure {
    pub fn new(message: impl Into<String>) -> Failure {
        Failure::Error(Box::new(Diagnostic::error(Span::NONE, message)))
    }

    pub fn with_help(message: impl Into<String>, help: impl Into<String>) -> Failure {
        Failure::Error(Box::new(Diagnostic::error(Span::NONE, message).help(help)))
    }

    pub fn io(attempt: impl Display, error: io::Error) -> Failure {
        Failure::new(format!("{attempt}: {}", reason(&error)))
    }

    /// Shows errors that have a place in the source.
    pub fn shown(errors: &[Diagnostic], sources: &Sources, format: MessageFormat) -> Failure {
        report::show(errors, sources, format);
        Failure::Status(1)
    }

    pub fn internal(fault: impl Display) -> Failure {
        let help = "this is a fault in Smelt: please report it, with the program that shows it";
        Failure::after_suspects(&fault).unwrap_or_else(|| Failure::with_help(format!("internal error: {fault}"), help))
    }

    pub fn after_suspects(fault: impl Display) -> Option<Failure> {
        let suspects = SUSPECTS.lock().ok().filter(|suspects| !suspects.is_empty())?;
        let message = format!("the build failed after changes by {}: {fault}", suspects.join(" and "));
        Some(Failure::with_help(message, "a pass may use only the numbers that exist, and must keep its stage's rules"))
    }

    /// Tells the user, and answers the exit status.
    pub fn report(self, format: MessageFormat) -> i32 {
        let status = match self {
            Failure::Status(status) => status,
            Failure::Error(diagnostic) => {
                report::show(&[*diagnostic], &Sources::default(), format);
                1
            }
        };
        match console::flush() {
            Err(unwritten) if status == 0 => unwritten.report(MessageFormat::Human),
            _ => status,
        }
    }
}

/// The system's own words, without the number that Rust adds.
pub fn reason(error: &io::Error) -> String {
    let text = error.to_string();
    text.split_once(" (os error").map_or(&*text, |(words, _)| words).to_owned()
}
