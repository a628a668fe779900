//! A world with one source text in it, and limits low enough for many runs a second.

use smelt_frontend::eval::Limits;
use smelt_frontend::{Compiler, Diagnostic, Host, ImageRequest, LibraryFile, OpenFile, OpenMode, Saved};
use smelt_tast::hooks::{Fault, Hooks};
use smelt_tast::{Program, Sources, Span, Target, passes};
use std::io::{self, ErrorKind, Read, Write};
use std::path::{Path, PathBuf};
use std::thread;

pub const LIMITS: Limits = Limits { steps: 50_000, depth: 2_000, memory: 16 << 20 };

pub struct Sandbox {
    /// The first file that is read has this text, and there is no other.
    text: Option<String>,
    nowhere: io::Empty,
}

impl Sandbox {
    pub fn with(text: &str) -> Box<Sandbox> {
        Box::new(Sandbox { text: Some(text.into()), nowhere: io::empty() })
    }
}

pub fn target() -> Target {
    Target::from_triple("x86_64-unknown-linux-gnu").expect("it is a known triple")
}

pub fn on_compiler_stack(work: impl FnOnce() + Send) {
    thread::scope(|scope| {
        _ = thread::Builder::new().stack_size(Compiler::STACK_SIZE).spawn_scoped(scope, work).unwrap()
    });
}

pub fn assert_placed(diagnostics: &[Diagnostic], sources: &Sources) {
    for Diagnostic { span, message, .. } in diagnostics.iter().filter(|diagnostic| diagnostic.span != Span::NONE) {
        assert!(span.start as usize <= sources.files[span.file].text.len(), "{message} is past the end of its file");
    }
}

/// Whatever the front end accepts must satisfy the verifier, before each pass and after it.
pub fn lower(mut program: Program) {
    let options = passes::Options { optimize: true, verify: true, names_for_c: true };
    if let Err(Fault::Internal(fault)) = passes::lower(&mut program, &options, Hooks::NONE, &mut |_, _| {}) {
        panic!("{fault}");
    }
}

impl Host for Sandbox {
    fn standard_files(&self, name: &str) -> Vec<LibraryFile> {
        smelt_runtime::standard_files(name).map(|file| LibraryFile { path: file.path, text: file.text }).collect()
    }

    fn standard_names(&self) -> Vec<&'static str> {
        smelt_runtime::standard_names().collect()
    }

    fn read_source(&mut self, _: &Path) -> io::Result<String> {
        self.text.take().ok_or(ErrorKind::NotFound.into())
    }

    fn has_read(&self, _: &Path) -> bool {
        false
    }

    fn find_package(&self, _: &str, _: &Path) -> Option<PathBuf> {
        None
    }

    fn standard_input(&mut self) -> &mut dyn Read {
        &mut self.nowhere
    }

    fn standard_output(&mut self) -> &mut dyn Write {
        &mut self.nowhere
    }

    fn standard_error(&mut self) -> &mut dyn Write {
        &mut self.nowhere
    }

    fn open(&mut self, _: &Path, _: OpenMode) -> io::Result<Box<dyn OpenFile>> {
        Err(ErrorKind::NotFound.into())
    }

    fn remove(&mut self, _: &Path) -> io::Result<()> {
        Err(ErrorKind::NotFound.into())
    }

    fn builds_through_c(&self, _: &[String]) -> bool {
        true
    }

    fn save_image(&mut self, _: &ImageRequest) -> Saved {
        Saved::Continue
    }

    fn arguments(&self) -> Vec<Vec<u8>> {
        vec![b"fuzzed".into()]
    }

    fn environment_variable(&self, _: &str) -> Option<Vec<u8>> {
        None
    }

    fn microseconds(&self) -> i64 {
        0
    }
}
