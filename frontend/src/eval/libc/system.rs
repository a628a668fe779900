//! Streams, files, arguments, the environment, the clock and the end of the program.

use super::Foreign;
use crate::eval::Stop;
use crate::eval::heap::Role;
use crate::eval::stack::Fault;
use crate::eval::word::{Format, Word};
use crate::{OpenFile, OpenMode};
use smelt_tast::TypeId;
use std::io::{self, BufReader, BufWriter, Read, Write};
use std::path::PathBuf;

const STANDARD_STREAMS: [&str; 3] = ["stdin", "stdout", "stderr"];
const OUTPUT: Word = 1;
const ERROR: Word = 2;
const FAILED: Word = -1i64 as Word;

/// The number of the stream that C's global of this name points at.
pub fn standard_stream(name: &str) -> Option<u32> {
    STANDARD_STREAMS.iter().position(|&each| each == name).map(|stream| stream as u32)
}

enum File {
    Reading(BufReader<Box<dyn OpenFile>>),
    Writing(BufWriter<Box<dyn OpenFile>>),
}

#[derive(Default)]
pub struct System {
    /// The streams after the standard ones.
    files: Vec<Option<File>>,
    last_error: String,
    /// `argv`, once it has been asked for.
    arguments: Option<Word>,
}

impl System {
    /// The process may end at any time after a call from Rust does, and nobody is left to hear of an error.
    pub fn flush_files(&mut self) {
        for file in self.files.iter_mut().flatten() {
            if let File::Writing(file) = file {
                let _ = file.flush();
            }
        }
    }

    fn file(&mut self, stream: Word) -> Option<&mut Option<File>> {
        self.files.get_mut((stream as usize).checked_sub(STANDARD_STREAMS.len())?)
    }
}

fn bad_stream() -> io::Error {
    io::Error::other("Bad file descriptor")
}

impl Foreign<'_> {
    /// Keeps the reason for a failure, as `strerror` words it.
    fn noting<T>(&mut self, outcome: io::Result<T>) -> Option<T> {
        let reason = |error: io::Error| error.to_string().split(" (os error").take(1).collect();
        outcome.map_err(|error| self.machine.system.last_error = reason(error)).ok()
    }

    /// The stream of the `FILE` pointer at this argument. Any other pointer gives one that is not open.
    fn stream(&self, index: usize) -> Result<Word, Fault> {
        let heap = &self.machine.heap;
        let block = heap.locate(self.argument(index)?).map(|found| heap.block(found));
        Ok(block.filter(|block| block.role == Role::Stream).map_or(FAILED, |block| block.detail.into()))
    }

    fn writer(&mut self, stream: Word) -> io::Result<&mut dyn Write> {
        match (stream, self.machine.system.file(stream)) {
            (OUTPUT, _) => Ok(self.host.standard_output()),
            (ERROR, _) => {
                // That standard output is closed is no reason to lose an error.
                let _ = self.host.standard_output().flush();
                Ok(self.host.standard_error())
            }
            (_, Some(Some(File::Writing(file)))) => Ok(file),
            _ => Err(bad_stream()),
        }
    }

    /// Answers `success`, or else -1.
    fn write(&mut self, stream: Word, bytes: &[u8], success: Word) -> Word {
        let outcome = self.writer(stream).and_then(|writer| writer.write_all(bytes));
        self.noting(outcome).map_or(FAILED, |()| success)
    }

    fn flush(&mut self, stream: Word) -> bool {
        let outcome = self.writer(stream).and_then(|writer| writer.flush());
        self.noting(outcome).is_some()
    }

    fn read(&mut self, stream: Word, count: u64, one_line: bool) -> io::Result<Vec<u8>> {
        let reader: &mut dyn Read = match (stream, self.machine.system.file(stream)) {
            (0, _) => self.host.standard_input(),
            (_, Some(Some(File::Reading(file)))) => file,
            _ => return Err(bad_stream()),
        };
        let (mut reader, mut bytes) = (reader.take(count), Vec::new());
        if one_line {
            // A byte at a time, so as to take nothing from the next reader of standard input.
            let mut byte = [0];
            while byte != *b"\n" && reader.read(&mut byte)? == 1 {
                bytes.extend(byte);
            }
        } else {
            reader.read_to_end(&mut bytes)?;
        }
        Ok(bytes)
    }

    fn path(&self) -> Result<PathBuf, Fault> {
        Ok(String::from_utf8_lossy(self.string(0)?).into_owned().into())
    }

    fn open(&mut self) -> Result<Word, Fault> {
        let mode = match self.argument(1)? {
            0 => OpenMode::Read,
            1 => OpenMode::Write,
            _ => OpenMode::Append,
        };
        let outcome = self.host.open(&self.path()?, mode);
        let Some(file) = self.noting(outcome) else { return Ok(FAILED) };
        let files = &mut self.machine.system.files;
        let index = files.iter().position(Option::is_none).unwrap_or(files.len());
        files.resize_with(files.len().max(index + 1), || None);
        files[index] = Some(match mode {
            OpenMode::Read => File::Reading(BufReader::new(file)),
            _ => File::Writing(BufWriter::new(file)),
        });
        Ok((index + STANDARD_STREAMS.len()) as Word)
    }

    fn close(&mut self, stream: Word) -> bool {
        let outcome = match self.machine.system.file(stream).and_then(Option::take) {
            Some(File::Writing(mut file)) => file.flush(),
            Some(File::Reading(_)) => Ok(()),
            None => Err(bad_stream()),
        };
        self.noting(outcome).is_some()
    }

    fn argument_vector(&mut self) -> Word {
        let (heap, format) = (&mut self.machine.heap, Format::of(self.program, TypeId::C_STRING));
        *self.machine.system.arguments.get_or_insert_with(|| {
            let arguments = self.host.arguments();
            let mut vector = vec![0; (arguments.len() + 1) * format.size()];
            for (argument, slot) in arguments.iter().zip(vector.chunks_mut(format.size())) {
                format.write(slot, heap.text(argument));
            }
            heap.permanent(Role::Raw, 1, &vector)
        })
    }

    pub(super) fn system(&mut self) -> Result<Option<Word>, Fault> {
        Ok(Some(match self.name {
            "smelt_os_write" => {
                let [stream, start, count] = self.arguments()?;
                let bytes = self.machine.heap.read(start, count)?.to_vec();
                (self.write(stream, &bytes, 0) != FAILED).into()
            }
            "smelt_os_read" => {
                let [stream, start, count, one_line] = self.arguments()?;
                let outcome = self.read(stream, count, one_line != 0);
                match self.noting(outcome) {
                    Some(bytes) => self.machine.heap.write(start, &bytes).map(|()| bytes.len() as Word)?,
                    None => FAILED,
                }
            }
            "smelt_os_flush" => self.flush(self.argument(0)?).into(),
            "smelt_os_open" => self.open()?,
            "smelt_os_close" => self.close(self.argument(0)?).into(),
            "smelt_os_remove" => {
                let outcome = self.host.remove(&self.path()?);
                self.noting(outcome).is_some().into()
            }
            "smelt_os_error" => self.machine.heap.text(self.machine.system.last_error.as_bytes()),
            "smelt_os_argument_count" => self.host.arguments().len() as Word,
            "smelt_os_arguments" => self.argument_vector(),
            "smelt_os_environment" | "getenv" => {
                let value = self.host.environment_variable(&String::from_utf8_lossy(self.string(0)?));
                value.map_or(0, |value| self.machine.heap.text(&value))
            }
            "smelt_os_microseconds" => self.host.microseconds() as Word,
            "smelt_os_exit" | "exit" => return Err(Stop::Exit(self.argument(0)? as i32).into()),
            "abort" => return Err(Fault::invalid("the program called `abort`")),

            "puts" => self.write(OUTPUT, &[self.string(0)?, b"\n"].concat(), 1),
            "fputs" => {
                let text = self.string(0)?.to_vec();
                self.write(self.stream(1)?, &text, 1)
            }
            "putchar" | "fputc" | "putc" => {
                let byte = self.argument(0)? as u8;
                self.write(if self.name == "putchar" { OUTPUT } else { self.stream(1)? }, &[byte], byte.into())
            }
            "fwrite" => {
                let [start, size, count] = self.arguments()?;
                let bytes = self.machine.heap.read(start, size.saturating_mul(count))?.to_vec();
                if self.write(self.stream(3)?, &bytes, 0) == FAILED { 0 } else { count }
            }
            "printf" | "fprintf" => {
                let (stream, format) = if self.name == "printf" { (OUTPUT, 0) } else { (self.stream(0)?, 1) };
                let text = self.formatted(format)?;
                self.write(stream, &text, text.len() as Word)
            }
            "sprintf" | "snprintf" => {
                let (room, format) = if self.name == "sprintf" { (u64::MAX, 1) } else { (self.argument(1)?, 2) };
                let (to, text) = (self.argument(0)?, self.formatted(format)?);
                if let Some(room) = room.checked_sub(1) {
                    self.machine.heap.write(to, &[&text[..text.len().min(room as usize)], &[0]].concat())?;
                }
                text.len() as Word
            }
            "fflush" => {
                let stream = if self.argument(0)? == 0 { OUTPUT } else { self.stream(0)? };
                if self.flush(stream) { 0 } else { FAILED }
            }
            _ => return Ok(None),
        }))
    }
}
