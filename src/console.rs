//! The standard streams.
//!
//! Invariant: standard output is buffered, yet all that was written to it comes out before anything on standard
//! error and before input is awaited.

use crate::failure::{Failure, Result};
use std::io::{self, BufWriter, ErrorKind, IsTerminal, Read, Stdout, Write};
use std::process;
use std::sync::{LazyLock, Mutex, PoisonError};

static BUFFER: LazyLock<Mutex<BufWriter<Stdout>>> = LazyLock::new(|| {
    let capacity = if io::stdout().is_terminal() { 0 } else { 1 << 16 };
    Mutex::new(BufWriter::with_capacity(capacity, io::stdout()))
});

fn with_buffer<T>(write: impl FnOnce(&mut BufWriter<Stdout>) -> io::Result<T>) -> io::Result<T> {
    match write(&mut BUFFER.lock().unwrap_or_else(PoisonError::into_inner)) {
        // The reader has seen enough, as with `| head`.
        Err(error) if error.kind() == ErrorKind::BrokenPipe => process::exit(1),
        outcome => outcome,
    }
}

pub struct StandardOutput;

impl Write for StandardOutput {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        with_buffer(|buffer| buffer.write(bytes))
    }

    fn flush(&mut self) -> io::Result<()> {
        with_buffer(BufWriter::flush)
    }
}

pub struct StandardError;

impl Write for StandardError {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        // If this fails, so will the last flush, which reports it.
        let _ = StandardOutput.flush();
        io::stderr().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

pub struct StandardInput;

impl Read for StandardInput {
    fn read(&mut self, bytes: &mut [u8]) -> io::Result<usize> {
        let _ = StandardOutput.flush();
        io::stdin().read(bytes)
    }
}

pub fn print(text: &str) -> Result {
    StandardOutput.write_all(text.as_bytes()).map_err(unwritten)
}

pub fn flush() -> Result {
    StandardOutput.flush().map_err(unwritten)
}

/// A failure to write here has nowhere to be reported.
pub fn print_error(text: &str) {
    let _ = StandardError.write_all(text.as_bytes());
}

fn unwritten(error: io::Error) -> Failure {
    Failure::io("cannot write to standard output", error)
}
