//! The ways in which a command ends early.

use crate::cli::MessageFormat;
use crate::{console, report};
use smelt_frontend::Diagnostic;
use smelt_tast::{Sources, Span};
use std::fmt::Display;
use std::io;

pub type Result<T = ()> = std::result::Result<T, Failure>;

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

    pub fn internal(fault: impl Display) -> Failure {
        let help = "this is a fault in Smelt: please report it, with the program that shows it";
        Failure::with_help(format!("internal error: {fault}"), help)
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
