//! The runtime's C and the standard library's Sysmel, as text built into the compiler.
//!
//! Internal to Smelt: nothing here is a stable interface.

#![deny(unsafe_code)]

#[cfg(target_os = "linux")]
#[allow(unsafe_code)]
pub mod hosted;

#[derive(Clone, Copy)]
pub struct File {
    pub path: &'static str,
    pub text: &'static str,
}

// `C_FILES`, `SMALLTALK_FILES`, `LIBRARY_FILES`, and an `INDEX` of the latter, sorted by name.
include!(concat!(env!("OUT_DIR"), "/embedded.rs"));

pub fn c_file(name: &str) -> Option<File> {
    C_FILES.iter().find(|file| file.path == name).copied()
}

/// The library files that define a public name, then those that extend the type of that name.
pub fn standard_files(name: &str) -> impl Iterator<Item = File> {
    let files = INDEX.binary_search_by_key(&name, |(name, _)| name).map_or(&[][..], |row| INDEX[row].1);
    files.iter().map(|&file| LIBRARY_FILES[file])
}

/// The names that [`standard_files`] knows.
pub fn standard_names() -> impl Iterator<Item = &'static str> {
    INDEX.iter().map(|(name, _)| *name)
}
