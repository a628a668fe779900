//! Names this build of the typed tree, so that code made at run time is never made by a compiler that reads it otherwise.

use std::error::Error;
use std::hash::{DefaultHasher, Hasher};
use std::{env, fs};
use walkdir::WalkDir;

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=src");
    let mut hasher = DefaultHasher::new();
    for entry in WalkDir::new("src").sort_by_file_name() {
        let path = entry?.into_path();
        if path.extension().is_some_and(|extension| extension == "rs") {
            hasher.write(&fs::read(path)?);
        }
    }
    println!("cargo::rustc-env=SMELT_BUILD={}+{:016x}", env::var("CARGO_PKG_VERSION")?, hasher.finish());
    Ok(())
}
