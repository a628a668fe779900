//! The world as compile-time code and the evaluator see it.

use crate::cli::{Backend, HOST};
use crate::compile::image_builder::{self, Images};
use crate::compile::inputs;
use crate::terminal::console::{StandardError, StandardInput, StandardOutput};
use smelt_frontend::{Host, ImageRequest, LibraryFile, OpenFile, OpenMode, Saved};
use std::cell::RefCell;
use std::collections::{BTreeSet, HashMap};
use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{self, ErrorKind, Read, Write};
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;
use std::time::SystemTime;

/// What a command lets the user's code do.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Access {
    Full,
    /// It may not change a file.
    ReadOnly,
    /// Nor use standard output, which carries the command's own result. What it prints goes to standard error.
    Aside,
    /// It has run once already, so it has no standard streams.
    Silent,
    /// It has no standard streams, and may not change a file.
    Sealed,
}

impl Access {
    fn has_streams(self) -> bool {
        !matches!(self, Access::Silent | Access::Sealed)
    }

    pub fn may_write(self) -> bool {
        matches!(self, Access::Full | Access::Silent)
    }
}

pub struct SystemHost {
    access: Access,
    arguments: Vec<OsString>,
    streams: (StandardInput, StandardOutput, StandardError),
    nowhere: io::Empty,
    images: Images,
    /// The identities of the sources that have been read.
    sources: BTreeSet<PathBuf>,
    /// An editor's texts, by identity, which count in place of the files.
    pub unsaved: HashMap<PathBuf, Arc<str>>,
    /// The files that compile-time code has opened for reading.
    pub opened: Rc<RefCell<BTreeSet<PathBuf>>>,
}

impl SystemHost {
    pub fn new(access: Access, arguments: Vec<OsString>, images: Images) -> SystemHost {
        SystemHost {
            access,
            arguments,
            streams: (StandardInput, StandardOutput, StandardError),
            nowhere: io::empty(),
            images,
            sources: BTreeSet::new(),
            unsaved: HashMap::new(),
            opened: Rc::default(),
        }
    }

    fn may_write(&self) -> io::Result<()> {
        let refusal = || io::Error::new(ErrorKind::PermissionDenied, "`smelt check`, `dump` and `lsp` change no file");
        self.access.may_write().then_some(()).ok_or_else(refusal)
    }
}

/// What all the names of one file have in common.
pub fn identity(path: &Path) -> PathBuf {
    fs::canonicalize(path).unwrap_or_else(|_| path.to_owned())
}

impl Host for SystemHost {
    fn standard_files(&self, name: &str) -> Vec<LibraryFile> {
        smelt_runtime::standard_files(name).map(|file| LibraryFile { path: file.path, text: file.text }).collect()
    }

    fn standard_names(&self) -> Vec<&'static str> {
        smelt_runtime::standard_names().collect()
    }

    fn read_source(&mut self, path: &Path) -> io::Result<String> {
        let identity = identity(path);
        let text =
            self.unsaved.get(&identity).map_or_else(|| inputs::read_source(path), |text| Ok(text.to_string()))?;
        self.sources.insert(identity);
        Ok(text)
    }

    fn has_read(&self, path: &Path) -> bool {
        self.sources.contains(&identity(path))
    }

    fn find_package(&self, name: &str, folder: &Path) -> Option<PathBuf> {
        let listed = std::env::var_os("SMELT_PATH").unwrap_or_default();
        let listed = std::env::split_paths(&listed).filter(|folder| !folder.as_os_str().is_empty());
        let folders =
            [folder.to_owned()].into_iter().chain(self.images.script.package_path.iter().cloned()).chain(listed);
        folders.map(|folder| folder.join(name).join("package.sysmel")).find(|path| path.is_file())
    }

    fn standard_input(&mut self) -> &mut dyn Read {
        if !self.access.has_streams() { &mut self.nowhere } else { &mut self.streams.0 }
    }

    fn standard_output(&mut self) -> &mut dyn Write {
        match self.access {
            Access::Aside | Access::Silent | Access::Sealed => self.standard_error(),
            Access::Full | Access::ReadOnly => &mut self.streams.1,
        }
    }

    fn standard_error(&mut self) -> &mut dyn Write {
        if !self.access.has_streams() { &mut self.nowhere } else { &mut self.streams.2 }
    }

    fn open(&mut self, path: &Path, mode: OpenMode) -> io::Result<Box<dyn OpenFile>> {
        Ok(Box::new(match mode {
            OpenMode::Read => File::open(path).inspect(|_| _ = self.opened.borrow_mut().insert(path.to_owned())),
            OpenMode::Write => self.may_write().and_then(|()| File::create(path)),
            OpenMode::Append => self.may_write().and_then(|()| File::options().append(true).create(true).open(path)),
        }?))
    }

    fn remove(&mut self, path: &Path) -> io::Result<()> {
        self.may_write()?;
        // As C's `remove` does.
        if fs::symlink_metadata(path)?.is_dir() { fs::remove_dir(path) } else { fs::remove_file(path) }
    }

    fn builds_through_c(&self, flags: &[String]) -> bool {
        image_builder::options(flags, HOST).is_ok_and(|options| options.backend() == Backend::C)
    }

    fn save_image(&mut self, request: &ImageRequest) -> Saved {
        self.images.save(request, self.access, &self.arguments)
    }

    fn arguments(&self) -> Vec<Vec<u8>> {
        self.arguments.iter().cloned().map(OsString::into_encoded_bytes).collect()
    }

    fn environment_variable(&self, name: &str) -> Option<Vec<u8>> {
        std::env::var_os(name).map(OsString::into_encoded_bytes)
    }

    fn microseconds(&self) -> i64 {
        SystemTime::UNIX_EPOCH.elapsed().map_or(0, |time| time.as_micros() as i64)
    }
}
