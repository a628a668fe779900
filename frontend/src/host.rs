//! The one way from the front end to the world.

use crate::Diagnostic;
use smelt_tast::Program;
use std::io::{self, Read, Seek, Write};
use std::path::{Path, PathBuf};

pub struct LibraryFile {
    pub path: &'static str,
    pub text: &'static str,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OpenMode {
    Read,
    Write,
    Append,
}

pub trait OpenFile: Read + Write + Seek {}

impl<T: Read + Write + Seek> OpenFile for T {}

/// A file that an `ImageBuilder` wants.
pub struct ImageRequest<'a> {
    pub path: &'a Path,
    pub triple: &'a str,
    /// As `smelt build` takes them.
    pub flags: &'a [String],
    /// Traced. `None` if the script is being evaluated for another target.
    pub program: Option<&'a Program>,
}

pub enum Saved {
    /// The rest of the work, which needs the compiler to run the user's passes.
    Pending(Box<dyn FnOnce(&mut crate::Compiler) -> Saved>),
    Continue,
    /// The script was run only to make this file.
    EndRun,
    /// With `None`, the host has already said why.
    Failed(Option<Box<Diagnostic>>),
}

pub trait Host {
    /// The files of the standard library that define a public name or extend the type of that name, the defining one
    /// first.
    fn standard_files(&self, name: &str) -> Vec<LibraryFile>;
    /// The names that `standard_files` knows.
    fn standard_names(&self) -> Vec<&'static str>;
    fn read_source(&mut self, path: &Path) -> io::Result<String>;
    /// Whether `read_source` has read this file, by any name.
    fn has_read(&self, path: &Path) -> bool;
    /// The main file of a package that a file in `folder` asks for.
    fn find_package(&self, name: &str, folder: &Path) -> Option<PathBuf>;

    fn standard_input(&mut self) -> &mut dyn Read;
    fn standard_output(&mut self) -> &mut dyn Write;
    fn standard_error(&mut self) -> &mut dyn Write;
    /// A host that only checks code refuses to open a file for writing, or to remove one.
    fn open(&mut self, path: &Path, mode: OpenMode) -> io::Result<Box<dyn OpenFile>>;
    fn remove(&mut self, path: &Path) -> io::Result<()>;
    /// Whether these flags of `smelt build` choose the C back end.
    fn builds_through_c(&self, flags: &[String]) -> bool;
    /// The one way to the back ends. A host that only checks code saves nothing.
    fn save_image(&mut self, request: &ImageRequest) -> Saved;
    /// The program's name, then its arguments.
    fn arguments(&self) -> Vec<Vec<u8>>;
    fn environment_variable(&self, name: &str) -> Option<Vec<u8>>;
    /// Since the start of 1970.
    fn microseconds(&self) -> i64;
}
