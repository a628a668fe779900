//! `smelt new`.

use crate::terminal::console;
use crate::terminal::failure::{Failure, Result};
use clap::Args;
use std::fs;
use std::path::PathBuf;

#[derive(Args)]
pub struct New {
    /// The folder to make, or an empty one
    folder: PathBuf,
}

const FILES: [(&str, &str); 3] = [
    ("main.sysmel", include_str!("template/main.sysmel")),
    ("greeting.sysmel", include_str!("template/greeting.sysmel")),
    ("tests/greeting.sysmel", include_str!("template/test.sysmel")),
];

pub fn run(New { folder }: &New) -> Result {
    if folder.is_file() || fs::read_dir(folder).is_ok_and(|mut entries| entries.next().is_some()) {
        return Err(Failure::with_help(format!("`{}` already exists", folder.display()), "name a new or empty folder"));
    }
    let write = || {
        fs::create_dir_all(folder.join("tests"))?;
        FILES.iter().try_for_each(|(name, text)| fs::write(folder.join(name), text))
    };
    write().map_err(|error| Failure::io(format!("cannot make `{}`", folder.display()), error))?;
    console::print(&format!("Made `{}`. In it, try `smelt run` and `smelt test`.\n", folder.display()))
}
