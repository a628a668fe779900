//! Turns what the user names into source files, and reads them.

use crate::terminal::failure::{Failure, Result, reason};
use smelt_frontend::syntax::MAX_SOURCE_SIZE;
use std::fs;
use std::io::{self, ErrorKind, Read};
use std::path::{Path, PathBuf};
use std::sync::{LazyLock, Mutex, PoisonError};
use walkdir::{DirEntry, WalkDir};

/// What the input `-` is called.
pub const STANDARD_INPUT: &str = "<stdin>";
pub const SYSMEL: &str = "sysmel";
pub const TONEL: &str = "st";

/// The source that was read last.
pub static LATEST: Mutex<Option<PathBuf>> = Mutex::new(None);

pub fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    path.extension().is_some_and(|found| extensions.iter().any(|wanted| found.eq_ignore_ascii_case(wanted)))
}

/// The file that stands for a folder.
pub fn project_file(folder: &Path) -> Option<PathBuf> {
    ["main.sysmel", "package.sysmel"].map(|name| inside(folder, name)).into_iter().find(|path| path.is_file())
}

/// Whether a plain file starts with `#!`.
pub fn is_script(path: &Path) -> bool {
    let mut start = [0; 2];
    path.is_file() && fs::File::open(path).and_then(|mut file| file.read_exact(&mut start)).is_ok() && start == *b"#!"
}

/// It leaves out a leading `./`.
pub fn inside(folder: &Path, name: impl AsRef<Path>) -> PathBuf {
    let path = folder.join(name);
    path.strip_prefix(".").map_or_else(|_| path.clone(), Path::to_owned)
}

/// The Sysmel files to evaluate, in order.
pub fn program_files(inputs: &[PathBuf]) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for input in inputs {
        let found = match project_file(input) {
            Some(file) => vec![file],
            None => walk(input, &[SYSMEL], 1)?,
        };
        if found.is_empty() || has_extension(input, &[TONEL]) {
            if !walk(input, &[TONEL], usize::MAX)?.is_empty() {
                let message = format!("`{}` is Tonel, so a class must be chosen", input.display());
                return Err(Failure::with_help(message, "name the one to translate with `--class`"));
            }
            return Err(nothing_in(input, &[SYSMEL]));
        }
        files.extend(found);
    }
    Ok(files)
}

/// Each input that is no folder, and the files of these kinds at any depth in each that is.
pub fn files_under(inputs: &[PathBuf], extensions: &[&str]) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for input in inputs {
        let found = walk(input, extensions, usize::MAX)?;
        if found.is_empty() {
            return Err(nothing_in(input, extensions));
        }
        files.extend(found);
    }
    Ok(files)
}

pub fn nothing_in(folder: &Path, extensions: &[&str]) -> Failure {
    Failure::new(format!("the folder `{}` holds no `.{}` file", folder.display(), extensions.join("` or `.")))
}

/// All that [`search`] finds, unless it meets something that cannot be read.
pub fn walk(input: &Path, extensions: &[&str], depth: usize) -> Result<Vec<PathBuf>> {
    if input.is_dir() { search(input, extensions, depth).collect() } else { Ok(vec![input.to_owned()]) }
}

/// The files of these kinds in the order of their names, less hidden ones.
pub fn search(input: &Path, extensions: &[&str], depth: usize) -> impl Iterator<Item = Result<PathBuf>> {
    let is_hidden = |path: &Path| path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."));
    let is_shown = move |entry: &DirEntry| entry.depth() == 0 || !is_hidden(entry.path());
    let entries = WalkDir::new(input).max_depth(depth).follow_links(true).sort_by_file_name();
    entries.into_iter().filter_entry(is_shown).filter_map(move |entry| match entry {
        Ok(entry) => (entry.file_type().is_file() && has_extension(entry.path(), extensions))
            .then(|| Ok(inside(Path::new(""), entry.path()))),
        Err(error) => {
            // A link that leads nowhere matters only if it is named as a source is, and one that loops never does.
            let path = error.path().unwrap_or(input).to_owned();
            let matters = path == input || (!is_hidden(&path) && (path.is_dir() || has_extension(&path, extensions)));
            error.into_io_error().filter(|_| matters).map(|error| Err(unreadable(&path)(error)))
        }
    })
}

/// A source file's text, without the byte order mark that would count as a column.
pub fn read_source(path: &Path) -> io::Result<String> {
    Ok(read_text(path)?.trim_start_matches('\u{feff}').to_owned())
}

pub fn read_text(path: &Path) -> io::Result<String> {
    // A script may be evaluated more than once.
    static PIPED: LazyLock<io::Result<Vec<u8>>> = LazyLock::new(|| read_all(io::stdin()));
    *LATEST.lock().unwrap_or_else(PoisonError::into_inner) = Some(path.to_owned());
    let plain = |error: &io::Error| io::Error::new(error.kind(), reason(error));
    let bytes = match path == Path::new(STANDARD_INPUT) {
        true => PIPED.as_ref().map_err(plain)?.clone(),
        false => fs::File::open(path).and_then(read_all).map_err(|error| plain(&error))?,
    };
    String::from_utf8(bytes).map_err(|error| {
        let line = error.as_bytes()[..error.utf8_error().valid_up_to()].split(|&byte| byte == b'\n').count();
        io::Error::new(ErrorKind::InvalidData, format!("line {line} is not UTF-8 text; save the file as UTF-8"))
    })
}

fn read_all(source: impl Read) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    if source.take(MAX_SOURCE_SIZE as u64 + 1).read_to_end(&mut bytes)? > MAX_SOURCE_SIZE {
        let limit = MAX_SOURCE_SIZE >> 20;
        return Err(io::Error::new(ErrorKind::FileTooLarge, format!("a source file may have at most {limit} MB")));
    }
    Ok(bytes)
}

pub fn unreadable(path: &Path) -> impl Fn(io::Error) -> Failure {
    move |error| Failure::io(format!("cannot read `{}`", path.display()), error)
}
