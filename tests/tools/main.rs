//! The commands that help to write a program.

#[path = "../common/mod.rs"]
mod common;
mod format;
mod highlight;
mod lsp;
mod manual;
mod pages;
#[path = "../common/project.rs"]
mod project;
mod projects;
mod repl;
mod test_runner;

use std::path::{Path, PathBuf};

fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/tools").join(name)
}

/// Under `UPDATE_GOLDENFILES=1` it rewrites the file instead.
fn assert_golden(name: &str, text: &str) {
    let mut mint = goldenfile::Mint::new(fixture(""));
    std::fs::write(mint.new_goldenpath(name).unwrap(), text).unwrap();
}
