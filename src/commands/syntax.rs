//! Parses the inputs on every core, and runs none of them.

use crate::cli::MessageFormat;
use crate::compile::inputs::{self, SYSMEL, TONEL};
use crate::terminal::failure::{Failure, Result};
use crate::terminal::{console, report};
use smelt_frontend::Diagnostic;
use smelt_frontend::syntax::{self, Ast, TonelFile};
use smelt_tast::{FileId, Sources, Span};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

/// A file's tree as text, if that was asked for, or its errors.
type Parsed = std::result::Result<String, Vec<Diagnostic>>;

pub fn parse_only(inputs: &[PathBuf], format: MessageFormat, prints_trees: bool) -> Result {
    let mut sources = Sources::default();
    let mut files = Vec::new();
    for input in inputs {
        for path in inputs::files_under(std::slice::from_ref(input), &[SYSMEL, TONEL])? {
            let text = inputs::read_source(&path).map_err(|error| format!("cannot read `{}`: {error}", path.display()));
            files.push((
                text.map(|text| sources.add(path.to_string_lossy().into(), text.into(), false)),
                OnceLock::new(),
            ));
        }
    }
    let next = AtomicUsize::new(0);
    let work = || {
        while let Some((file, result)) = files.get(next.fetch_add(1, Ordering::Relaxed)) {
            result.get_or_init(|| match file {
                Ok(file) => parse(&sources, *file, prints_trees),
                Err(message) => Err(vec![Diagnostic::error(Span::NONE, message)]),
            });
        }
    };
    thread::scope(|scope| {
        for _ in 1..thread::available_parallelism().map_or(1, usize::from).min(files.len()) {
            scope.spawn(work);
        }
        work();
    });
    let mut diagnostics = Vec::new();
    for parsed in files.into_iter().filter_map(|(_, result)| result.into_inner()) {
        match parsed {
            Ok(tree) => console::print(&tree)?,
            Err(errors) => diagnostics.extend(errors),
        }
    }
    report::show(&diagnostics, &sources, format);
    if diagnostics.is_empty() { Ok(()) } else { Err(Failure::Status(1)) }
}

pub fn tree_of(name: &str, text: &str) -> Result<String> {
    let mut sources = Sources::default();
    let file = sources.add(name.into(), text.into(), false);
    parse(&sources, file, true).map_err(|errors| Failure::shown(&errors, &sources, MessageFormat::Human))
}

fn parse(sources: &Sources, file: FileId, wants_tree: bool) -> Parsed {
    let (mut ast, source) = (Ast::default(), &sources.files[file]);
    let is_tonel = inputs::has_extension(Path::new(&*source.path), &[TONEL]);
    let root = if is_tonel { syntax::parse_tonel } else { syntax::parse }(&mut ast, file, &source.text)?;
    if is_tonel {
        TonelFile::read(&ast, root, &source.text)?;
    }
    Ok(if wants_tree { syntax::tree_text(&ast, root) } else { String::new() })
}
