//! Puts products where the user asked.
//!
//! Invariant: a file is replaced by one rename, so it is always whole. No source file is ever replaced, and no file in
//! a folder of C that Smelt did not write there.

use crate::cli::{Emit, Script};
use crate::compile::host::identity;
use crate::compile::inputs::{self, STANDARD_INPUT};
use crate::product::toolchain::Platform;
use crate::terminal::failure::{Failure, Result};
use smelt_cast::File;
use smelt_tast::Sources;
use std::env;
use std::fs::{self, Permissions};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use tempfile::{NamedTempFile, TempDir};

/// Lists, in a folder of C, the files that Smelt wrote there.
const MANIFEST: &str = ".smelt-files";

/// The last input, if it is a folder of Sysmel.
fn project(script: &Script) -> Option<&Path> {
    script.inputs.last().filter(|last| last.is_dir() && script.class.is_none()).map(PathBuf::as_path)
}

/// What the outputs are named after.
pub fn stem(script: &Script) -> String {
    let folder = project(script).map(identity);
    let file = script.inputs.last().filter(|last| *last != Path::new(STANDARD_INPUT));
    let name = folder.as_ref().map_or_else(|| file?.file_stem(), |folder| folder.file_name());
    script.class.clone().unwrap_or_else(|| name.map_or("main".into(), |name| name.to_string_lossy().into()))
}

pub fn default_path(script: &Script, emit: Emit) -> PathBuf {
    let stem = stem(script);
    // A project's product goes inside it, where its name is free.
    inputs::inside(
        project(script).unwrap_or(Path::new("")),
        match (emit, Platform::of(&script.target)) {
            (Emit::Exe, Platform::Windows) => format!("{stem}.exe"),
            (Emit::Exe, Platform::Wasm) => format!("{stem}.wasm"),
            (Emit::Exe, _) => stem,
            (Emit::Obj, _) => format!("{stem}.o"),
            (Emit::Staticlib, _) => format!("lib{stem}.a"),
            (Emit::Sharedlib, Platform::Windows) => format!("{stem}.dll"),
            (Emit::Sharedlib, Platform::Apple) => format!("lib{stem}.dylib"),
            (Emit::Sharedlib, _) => format!("lib{stem}.so"),
            (Emit::Asm, _) => format!("{stem}.s"),
            (Emit::C, _) => format!("{stem}-c"),
        },
    )
}

pub fn refuse_to_overwrite_source(path: &Path, sources: &Sources) -> Result {
    let is_named_as_one = inputs::has_extension(path, &[inputs::SYSMEL, inputs::TONEL]).then_some(path);
    refuse_to_overwrite(path, sources.files.rows().iter().map(|file| Path::new(&*file.path)).chain(is_named_as_one))
}

pub fn refuse_to_overwrite(path: &Path, inputs: impl IntoIterator<Item = impl AsRef<Path>>) -> Result {
    let Ok(output) = fs::canonicalize(path) else { return Ok(()) };
    if output.is_file() && inputs.into_iter().any(|input| fs::canonicalize(input).is_ok_and(|input| input == output)) {
        let message = format!("the output would replace the source file `{}`", path.display());
        return Err(Failure::with_help(message, "give the output another name"));
    }
    Ok(())
}

/// Copies a product to its place.
pub fn install(product: &Path, path: &Path) -> Result {
    let copy = || replace(path, &fs::read(product)?, Some(fs::metadata(product)?.permissions()));
    copy().map_err(|error| unwritable(path, error))
}

pub fn write(bytes: &[u8], path: &Path) -> Result {
    replace(path, bytes, None).map_err(|error| unwritable(path, error))
}

/// Replaces a file, and keeps its permissions.
pub fn rewrite(bytes: &[u8], path: &Path) -> Result {
    let keep = || {
        // A rename would pass over the file's own protection.
        let permissions = fs::File::options().write(true).open(path)?.metadata()?.permissions();
        replace(path, bytes, Some(permissions))
    };
    keep().map_err(|error| unwritable(path, error))
}

fn replace(path: &Path, bytes: &[u8], permissions: Option<Permissions>) -> io::Result<()> {
    let place = fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());
    // A device or a pipe is written to, since a rename would put a plain file in its place.
    if fs::metadata(path).is_ok_and(|facts| !facts.is_file()) {
        return fs::write(path, bytes);
    }
    stage(&place, bytes, permissions)?.persist(&place)?;
    Ok(())
}

/// Writes a folder of C, and removes what is left there of an earlier one.
pub fn write_folder(folder: &Path, files: &[File]) -> Result {
    make_folder(folder)?;
    let earlier = fs::read_to_string(folder.join(MANIFEST)).unwrap_or_default();
    let earlier: Vec<&str> =
        earlier.lines().filter(|name| Path::new(name).file_name() == Some(name.as_ref())).collect();
    for file in files.iter().filter(|file| !earlier.contains(&&*file.name)) {
        let path = folder.join(&*file.name);
        if path.exists() && !fs::read(&path).is_ok_and(|present| present == file.text.as_bytes()) {
            return Err(not_smelts(&path));
        }
    }
    let manifest: String = files.iter().map(|file| format!("{}\n", file.name)).collect();
    let write = || {
        let mut staged = Vec::new();
        for (name, text) in files.iter().map(|file| (&*file.name, &*file.text)).chain([(MANIFEST, &*manifest)]) {
            let path = folder.join(name);
            staged.push((stage(&path, text.as_bytes(), None)?, path));
        }
        // A build that is killed part of the way must leave no file that the next takes for the user's.
        let both: String = earlier.iter().map(|name| format!("{name}\n")).chain([manifest.clone()]).collect();
        replace(&folder.join(MANIFEST), both.as_bytes(), None)?;
        let (listing, listed) = staged.pop().expect("the manifest was staged last");
        for (file, path) in staged {
            file.persist(path)?;
        }
        let stale = earlier.iter().filter(|name| !manifest.lines().any(|kept| kept == **name));
        stale.map(|name| folder.join(name)).filter(|path| path.exists()).try_for_each(fs::remove_file)?;
        listing.persist(listed)?;
        Ok(())
    };
    write().map_err(|error| unwritable(folder, error))
}

/// A finished file beside `path`, which is removed unless it is given that name.
fn stage(path: &Path, bytes: &[u8], permissions: Option<Permissions>) -> io::Result<NamedTempFile> {
    let folder = path.parent().unwrap_or(Path::new("."));
    // Unlike the usual temporary file, it is as readable as any other that the user makes.
    let mut file = tempfile::Builder::new().prefix(".smelt-").make_in(folder, |path| fs::File::create_new(path))?;
    file.write_all(bytes)?;
    permissions.map_or(Ok(()), |permissions| file.as_file().set_permissions(permissions))?;
    Ok(file)
}

pub fn make_folder(folder: &Path) -> Result {
    fs::create_dir_all(folder).map_err(|error| Failure::io(format!("cannot make `{}`", folder.display()), error))
}

/// Only the user can look into it.
pub fn temporary_folder() -> Result<TempDir> {
    let mut builder = tempfile::Builder::new();
    #[cfg(unix)]
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
    let unable = |error| Failure::io(format!("cannot make a folder in `{}`", env::temp_dir().display()), error);
    builder.prefix("smelt-").tempdir().map_err(unable)
}

/// The refusal to replace a file of the user's, in a folder that Smelt writes.
pub fn not_smelts(path: &Path) -> Failure {
    let message = format!("the output would replace `{}`, which Smelt did not write", path.display());
    Failure::with_help(message, "remove it, or name another folder with `-o`")
}

fn unwritable(path: &Path, error: io::Error) -> Failure {
    Failure::io(format!("cannot write `{}`", path.display()), error)
}
