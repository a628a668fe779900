//! The standard streams.
//!
//! Invariant: standard output is buffered, yet all that was written to it comes out before anything on standard
//! error and before input is awaited.

use crate::terminal::failure::{Failure, Result};
use std::io::{self, BufReader, BufWriter, ErrorKind, IsTerminal, Read, Stdin, Stdout, Write};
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
        INPUT.lock().unwrap_or_else(PoisonError::into_inner).read(bytes)
    }
}

/// It is larger than Rust's own buffer, which therefore stays empty.
static INPUT: LazyLock<Mutex<BufReader<Stdin>>> =
    LazyLock::new(|| Mutex::new(BufReader::with_capacity(1 << 14, io::stdin())));

/// If more has been read than top-level code has used, a pipe that gives that and then the rest of standard input.
#[cfg(unix)]
pub fn remaining_input() -> Result<Option<io::PipeReader>> {
    use std::os::fd::AsFd;
    let unused = INPUT.lock().unwrap_or_else(PoisonError::into_inner).buffer().to_vec();
    if unused.is_empty() {
        return Ok(None);
    }
    let feed = || {
        let rest = std::fs::File::from(io::stdin().as_fd().try_clone_to_owned()?);
        let (reader, mut writer) = io::pipe()?;
        // With a reader of its own, the thread gets no signal when the program closes its input.
        let kept = reader.try_clone()?;
        std::thread::Builder::new().spawn(move || (io::copy(&mut unused.chain(rest), &mut writer), drop(kept)))?;
        Ok(Some(reader))
    };
    feed().map_err(|error| Failure::io("cannot pass on standard input", error))
}

pub fn colour_is_allowed() -> bool {
    std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty())
}

pub fn has_colour(stream: impl IsTerminal) -> bool {
    stream.is_terminal() && colour_is_allowed()
}

pub fn print(text: &str) -> Result {
    StandardOutput.write_all(text.as_bytes()).map_err(unwritten)
}

pub fn flush() -> Result {
    StandardOutput.flush().map_err(unwritten)
}

pub fn flush_unless_busy() {
    if let Some(mut buffer) = LazyLock::get(&BUFFER).and_then(|buffer| buffer.try_lock().ok()) {
        let _ = buffer.flush();
    }
}

/// A failure to write here has nowhere to be reported.
pub fn print_error(text: &str) {
    let _ = StandardError.write_all(text.as_bytes());
}

fn unwritten(error: io::Error) -> Failure {
    Failure::io("cannot write to standard output", error)
}
