//! What a build writes beside its product, for a C project: the header of the exports, and a depfile.
//!
//! Invariant: they are written only after the product, and no header that Smelt did not write is replaced unasked.

use crate::cli::{Build, Emit, MessageFormat};
use crate::compile::session::Session;
use crate::product::{link, output};
use crate::terminal::failure::{Failure, Result};
use crate::terminal::report;
use smelt_cast::File;
use smelt_frontend::Diagnostic;
use smelt_tast::{Program, Span};
use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

/// They would end a rule, start a recipe or an assignment, or part its needs.
const UNSPEAKABLE_IN_MAKE: [char; 6] = ['\n', '\r', '\t', ';', '=', '|'];

/// The header as one of the files in a folder of C, unless the user has named a place for it.
pub fn header_in_folder(text: String, build: &Build, files: &[File]) -> Option<File> {
    let stem = output::stem(&build.script);
    let is_taken = files.iter().any(|file| file.name == format!("{stem}.h"));
    let name = if is_taken { format!("{stem}_exports.h") } else { format!("{stem}.h") };
    build.header.is_none().then_some(File { name, text })
}

/// Refuses what would make [`write`] fail, before the product is replaced.
pub fn check(session: &Session, program: &Program, build: &Build, product: &Path) -> Result {
    if build.header.is_some() && session.exports_header().is_none() {
        return Err(Failure::new("there is no header to write, since no Sysmel input exports anything"));
    }
    let paths: Vec<&Path> =
        [Some(product), build.header.as_deref(), build.depfile.as_deref()].into_iter().flatten().collect();
    let inputs = inputs_of(session, program, build);
    for (index, path) in paths.iter().enumerate() {
        output::refuse_to_overwrite_source(path, session.sources())?;
        output::refuse_to_overwrite(path, &inputs)?;
        if paths[..index].iter().any(|other| std::path::absolute(other).ok() == std::path::absolute(path).ok()) {
            return Err(Failure::new(format!("`{}` is named for two outputs", path.display())));
        }
    }
    let mut in_depfile = inputs.iter().map(PathBuf::as_path).chain([product]).filter(|_| build.depfile.is_some());
    match in_depfile.find(|path| path.to_string_lossy().contains(UNSPEAKABLE_IN_MAKE)) {
        Some(path) => Err(Failure::new(format!("a depfile has no way to name {path:?}"))),
        None => Ok(()),
    }
}

fn inputs_of(session: &Session, program: &Program, build: &Build) -> BTreeSet<PathBuf> {
    let mut inputs = session.files_read();
    inputs.extend(program.target.description.iter().map(|description| PathBuf::from(&*description.path)));
    for (beside, name) in link::local_headers(program) {
        let folders = [beside].into_iter().chain(build.c.include_folders.iter().map(PathBuf::as_path));
        inputs.extend(folders.map(|folder| folder.join(name)).find(|header| header.is_file()));
    }
    inputs
}

pub fn write(session: &Session, program: &Program, build: &Build, product: &Path) -> Result {
    let is_library = matches!(build.emit, Emit::Staticlib | Emit::Sharedlib) && product.is_file();
    match (&build.header, session.exports_header()) {
        (Some(path), Some(text)) => output::write(text.as_bytes(), path)?,
        (None, Some(text)) if is_library => write_beside(product, &text, program)?,
        _ => {}
    }
    let Some(path) = &build.depfile else { return Ok(()) };
    let stem = program.c_file.as_ref().map_or("program", |file| &file.name);
    let target = if build.emit == Emit::C { product.join(format!("{stem}.c")) } else { product.to_owned() };
    output::write(rules(&target, &inputs_of(session, program, build)).as_bytes(), path)
}

/// `libNAME.a` gets `NAME.h`.
fn write_beside(library: &Path, text: &str, program: &Program) -> Result {
    let name = library.file_prefix().unwrap_or_default().to_string_lossy();
    let name = name.strip_prefix("lib").filter(|rest| !rest.is_empty()).unwrap_or(&name);
    let path = library.with_file_name(format!("{name}.h"));
    if fs::read(&path).is_ok_and(|present| !present.starts_with(smelt_cast::HEADER_MARK.as_bytes())) {
        let message = format!("`{}` was not written by Smelt, so it is left as it is", path.display());
        let warning = Diagnostic::warning(Span::NONE, message).help("name the exports' header with `--header`");
        report::show(&[warning], &program.sources, MessageFormat::Human);
        return Ok(());
    }
    output::write(text.as_bytes(), &path)
}

/// Each input also gets an empty rule, so that Make goes on once it has been removed.
fn rules(target: &Path, inputs: &BTreeSet<PathBuf>) -> String {
    let escaped = |path: &Path| {
        path.to_string_lossy().replace(' ', "\\ ").replace('#', "\\#").replace(':', "\\:").replace('$', "$$")
    };
    let needs: String = inputs.iter().map(|input| format!(" \\\n  {}", escaped(input))).collect();
    let empty: String = inputs.iter().map(|input| format!("\n{}:\n", escaped(input))).collect();
    format!("{}:{needs}\n{empty}", escaped(target))
}
