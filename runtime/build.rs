//! Embeds every file under `c/`, `library/` and `smalltalk/`, and indexes the library by the names that its files define or extend.
//! On Linux it also compiles the C, for programs that run in the compiler's process.
//!
//! Invariant: a file is loaded for a name only if a line that starts in column 0 declares or extends that name. An
//! extension that is marked `## by selector` is indexed as `Name#` and, for each method, `Name#firstWord`.

use regex::Regex;
use smelt_tast::heap;
use std::collections::BTreeMap;
use std::error::Error;
use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::{env, fs};
use walkdir::WalkDir;

const DEFINITION: &str = r"(?mx)
    ^public (?:\ +\w+)*? \ +(?:class|struct|union|enum|function|template|global|threadLocal|namespace) \ +(\w+(?:::\w+)*)
  | ^public: \ +\#(\S+) \ +with:";
const EXTENSION: &str = r"(?m)^(\w+(?:::\w+)*) +extend: \{$";
const RARE_EXTENSION: &str = r"(?ms)^(\w+) extend: \{ ## by selector$(.*?)^\}";
const METHOD: &str = r"(?m)^    public (?:\w+ )*?method (\w+)";

fn main() -> Result<(), Box<dyn Error>> {
    let library = files_under("library")?;
    let mut out = String::new();
    let c_files = files_under("c")?;
    if env::var("CARGO_CFG_TARGET_OS")? == "linux" {
        compile(&c_files)?;
    }
    write_table(&mut out, "C_FILES", "", &c_files)?;
    write_table(&mut out, "LIBRARY_FILES", "<library>/", &library)?;
    write_table(&mut out, "SMALLTALK_FILES", "<library>/smalltalk/", &files_under("smalltalk")?)?;

    let mut index: BTreeMap<String, Vec<usize>> = BTreeMap::new();
    let mut add = |name: String, number: usize| {
        let files = index.entry(name).or_default();
        if !files.contains(&number) {
            files.push(number);
        }
    };
    let texts = library.iter().map(|(_, path)| fs::read_to_string(path)).collect::<Result<Vec<_>, _>>()?;
    for pattern in [Regex::new(DEFINITION)?, Regex::new(EXTENSION)?] {
        for (number, text) in texts.iter().enumerate() {
            pattern.captures_iter(text).map(|found| found.extract()).for_each(|(_, [name])| add(name.into(), number));
        }
    }
    let (extension, method) = (Regex::new(RARE_EXTENSION)?, Regex::new(METHOD)?);
    for (number, text) in texts.iter().enumerate() {
        for (_, [name, body]) in extension.captures_iter(text).map(|found| found.extract()) {
            add(format!("{name}#"), number);
            method.captures_iter(body).for_each(|found| add(format!("{name}#{}", &found[1]), number));
        }
    }
    writeln!(out, "static INDEX: &[(&str, &[usize])] = &[")?;
    for (name, files) in index {
        writeln!(out, "    ({name:?}, &{files:?}),")?;
    }
    writeln!(out, "];")?;
    Ok(fs::write(Path::new(&env::var("OUT_DIR")?).join("embedded.rs"), out)?)
}

fn compile(files: &[(String, PathBuf)]) -> Result<(), Box<dyn Error>> {
    let made = PathBuf::from(env::var("OUT_DIR")?);
    let declared = fs::read_to_string("c/smelt.h")? + &heap::header();
    let function = Regex::new(r"(?m)^SMELT_API .*?(\w+)\(")?;
    let linked: String = function.captures_iter(&declared).map(|found| format!("LINKED({})\n", &found[1])).collect();
    fs::write(made.join("smelt_linked.h"), linked)?;
    fs::write(made.join(heap::HEADER_NAME), heap::header())?;
    let sources =
        files.iter().filter(|(name, _)| name.ends_with(".c") && !name.starts_with("smelt_bare")).map(|(_, path)| path);
    // The user's program runs on it, however the compiler itself was built.
    Ok(cc::Build::new().files(sources).include("c").include(made).opt_level(2).try_compile("smelt_hosted")?)
}

/// Each file's name within the folder, and its full path. Editors' hidden files and backups are left out.
fn files_under(folder: &str) -> Result<Vec<(String, PathBuf)>, Box<dyn Error>> {
    println!("cargo::rerun-if-changed={folder}");
    let root = Path::new(&env::var("CARGO_MANIFEST_DIR")?).join(folder);
    let mut files = Vec::new();
    for entry in WalkDir::new(&root).sort_by_file_name() {
        let entry = entry?;
        let name = entry.file_name().to_string_lossy();
        if entry.file_type().is_file() && !name.starts_with('.') && !name.ends_with('~') {
            files.push((entry.path().strip_prefix(&root)?.to_string_lossy().replace('\\', "/"), entry.into_path()));
        }
    }
    Ok(files)
}

fn write_table(out: &mut String, table: &str, prefix: &str, files: &[(String, PathBuf)]) -> std::fmt::Result {
    writeln!(out, "pub static {table}: &[File] = &[")?;
    for (name, path) in files {
        writeln!(out, "    File {{ path: {:?}, text: include_str!({path:?}) }},", format!("{prefix}{name}"))?;
    }
    writeln!(out, "];")
}
