//! Finds C's names in shared libraries, which it looks for as a linker would.
//!
//! Invariant: a library that has been opened is never closed.

use libloading::os::unix::{Library, RTLD_GLOBAL, RTLD_NOW};
use std::env;
use std::error::Error;
use std::ffi::{CStr, OsStr, OsString, c_void};
use std::fs::{self, File};
use std::io::Read;
use std::mem::{ManuallyDrop, MaybeUninit};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

#[derive(Debug)]
pub enum LibraryError {
    NotFound(OsString),
    /// An archive, with no shared library beside it.
    OnlyStatic(PathBuf),
    /// With the system's reason.
    Unusable(PathBuf, String),
}

pub struct Libraries {
    /// In the order in which they are searched, each with its file.
    named: ManuallyDrop<Vec<(Library, PathBuf)>>,
    /// libc, libm, and all else that this process has loaded.
    rest: Library,
}

impl Libraries {
    /// Opens what `-l` names, from the folders of `-L` and then the system's. libc and libm follow them.
    ///
    /// # Safety
    /// Opening a library runs its initialisers, which may do anything.
    pub unsafe fn open(names: &[OsString], folders: &[PathBuf]) -> Result<Libraries, LibraryError> {
        let mut search = Search { folders: folders.iter().cloned().chain(system_folders()).collect(), met: Vec::new() };
        let mut files = Vec::new();
        names.iter().try_for_each(|name| search.add_named(name, &mut files))?;
        let open = |file: PathBuf| {
            // SAFETY: the caller answers for the initialisers.
            let library = unsafe { Library::open(Some(file.as_os_str()), RTLD_NOW | RTLD_GLOBAL) };
            library.map_err(|error| LibraryError::Unusable(file, error.source().unwrap_or(&error).to_string()))
        };
        std::mem::forget(open(MATHS.into())?);
        let mut named = ManuallyDrop::new(Vec::new());
        // A library may use those after it without naming them.
        for file in files.into_iter().rev() {
            named.insert(0, (open(file.clone())?, file.canonicalize().unwrap_or(file)));
        }
        Ok(Libraries { named, rest: Library::this() })
    }

    pub fn find(&self, name: &str) -> Option<usize> {
        // SAFETY: the symbol is only taken as an address.
        let find = |library: &Library| unsafe { library.get::<*mut c_void>(name) }.ok().map(|symbol| symbol.into_raw());
        // A library also answers for those that it needs, such as libc, which must not come before the next one.
        let own = |(library, file): &(Library, PathBuf)| find(library).filter(|&at| file_at(at).as_ref() == Some(file));
        self.named.iter().find_map(own).or_else(|| find(&self.rest)).map(|address| address.expose_provenance())
    }
}

/// The file that has been loaded at an address.
fn file_at(address: *mut c_void) -> Option<PathBuf> {
    let mut facts = MaybeUninit::<libc::Dl_info>::uninit();
    // SAFETY: unless it answers 0, `dladdr` fills the record, whose name lasts while the library is open.
    let name = unsafe {
        (libc::dladdr(address, facts.as_mut_ptr()) != 0).then(|| CStr::from_ptr(facts.assume_init().dli_fname))?
    };
    fs::canonicalize(OsStr::from_bytes(name.to_bytes())).ok()
}

const MATHS: &str = if cfg!(target_env = "gnu") { "libm.so.6" } else { "libm.so" };

fn system_folders() -> impl Iterator<Item = PathBuf> {
    let listed = ["LIBRARY_PATH", "LD_LIBRARY_PATH"].into_iter().filter_map(env::var_os);
    let listed = listed.flat_map(|list| env::split_paths(&list).collect::<Vec<_>>());
    let usual = ["/usr/local", "/usr", ""].into_iter().flat_map(|prefix| {
        [format!("{prefix}/lib/{}-linux-gnu", env::consts::ARCH), format!("{prefix}/lib64"), format!("{prefix}/lib")]
    });
    listed.chain(usual.map(PathBuf::from))
}

struct Search {
    folders: Vec<PathBuf>,
    /// Scripts may name each other.
    met: Vec<PathBuf>,
}

impl Search {
    fn add_named(&mut self, name: &OsStr, files: &mut Vec<PathBuf>) -> Result<(), LibraryError> {
        let text = name.to_string_lossy();
        let file = match text.strip_prefix(':') {
            Some(exact) => self.first_of(&[exact]),
            None => self.first_of(&[&format!("lib{text}.so"), &format!("lib{text}.a")]).or_else(|| self.newest(&text)),
        };
        self.add_file(file.ok_or_else(|| LibraryError::NotFound(name.to_owned()))?, files)
    }

    /// The path has a slash in it, so the system searches no further.
    fn first_of(&self, names: &[&str]) -> Option<PathBuf> {
        let in_folder = |folder| names.iter().map(move |name| Path::new(".").join(folder).join(name));
        self.folders.iter().flat_map(in_folder).find(|path| path.is_file())
    }

    /// A machine with no development files has only names such as `libm.so.6`.
    fn newest(&self, name: &str) -> Option<PathBuf> {
        let prefix = format!("lib{name}.so.");
        let version = |file: &Path| -> Option<Vec<u32>> {
            file.file_name()?.to_str()?.strip_prefix(&prefix)?.split('.').map(|part| part.parse().ok()).collect()
        };
        self.folders.iter().find_map(|folder| {
            let files = fs::read_dir(folder).ok()?.flatten().map(|entry| entry.path());
            files.filter_map(|file| Some((version(&file)?, file))).max().map(|(_, file)| file)
        })
    }

    fn add_file(&mut self, file: PathBuf, files: &mut Vec<PathBuf>) -> Result<(), LibraryError> {
        const LONGEST_SCRIPT: u64 = 4096;
        const ARCHIVE: &[u8] = b"!<arch>\n";
        if self.met.contains(&file) {
            return Ok(());
        }
        self.met.push(file.clone());
        let mut start = Vec::new();
        if let Err(error) = File::open(&file).and_then(|opened| opened.take(LONGEST_SCRIPT).read_to_end(&mut start)) {
            return Err(LibraryError::Unusable(file, error.to_string()));
        }
        match str::from_utf8(&start) {
            // glibc keeps empty archives for the libraries that it has absorbed, such as pthread.
            _ if start == ARCHIVE => Ok(()),
            _ if start.starts_with(b"!<") => Err(LibraryError::OnlyStatic(file)),
            Ok(script) if script.contains("GROUP") || script.contains("INPUT") => self.add_script(script, files),
            _ => {
                files.push(file);
                Ok(())
            }
        }
    }

    /// Such as `GROUP ( /lib/libm.so.6 AS_NEEDED ( /lib/libmvec.so.1 ) )`. Only its shared libraries count.
    fn add_script(&mut self, script: &str, files: &mut Vec<PathBuf>) -> Result<(), LibraryError> {
        let uncommented = script.split("*/").filter_map(|part| part.split("/*").next());
        for word in uncommented.flat_map(|part| part.split(|c: char| c.is_whitespace() || "(),\"".contains(c))) {
            if let Some(name) = word.strip_prefix("-l") {
                self.add_named(name.as_ref(), files)?;
            } else if word.contains(".so") {
                self.add_named(format!(":{word}").as_ref(), files)?;
            }
        }
        Ok(())
    }
}
