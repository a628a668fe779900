//! What a test says about itself, in the comments at its top.

use libtest_mimic::Failed;
use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};

#[derive(Default)]
pub struct Case {
    path: PathBuf,
    pub arguments: Vec<String>,
    /// For `smelt` itself.
    pub flags: Vec<String>,
    /// What an error's test runs in place of `check`.
    pub command: Option<Vec<String>>,
    pub stdin: Vec<u8>,
    pub status: Option<i32>,
    /// Texts that must appear on standard error.
    pub stderr: Vec<String>,
    pub only: Option<String>,
    /// A back end, and the text with which it must refuse the program.
    pub refusal: Option<(&'static str, String)>,
    pub no_stress: bool,
    pub no_sanitizers: bool,
}

impl Case {
    pub fn read(path: &Path) -> Result<Case, Failed> {
        let source = fs::read(path).map_err(|error| format!("{}: {error}", path.display()))?;
        let stdin = fs::read(path.with_extension("in")).unwrap_or_default();
        let mut case = Case { path: path.to_owned(), stdin, ..Case::default() };
        for line in String::from_utf8_lossy(&source).lines().map_while(|line| line.strip_prefix("##")) {
            let (name, value) = line.split_once(':').unwrap_or((line, ""));
            let value = value.strip_prefix(' ').unwrap_or(value);
            let words = || shlex::split(value).ok_or(format!("an unclosed quote in `{line}`"));
            match name.trim() {
                "args" => case.arguments.extend(words()?),
                "flags" => case.flags.extend(words()?),
                "smelt" => case.command = Some(words()?),
                "stdin" => case.stdin.extend(format!("{value}\n").bytes()),
                "status" => case.status = Some(value.parse()?),
                "stderr" => case.stderr.push(value.to_owned()),
                "only" if matches!(value, "c" | "eval") => case.only = Some(value.to_owned()),
                "only" => return Err(format!("`{value}` is not a back end").into()),
                "refused by eval" => case.refusal = Some(("eval", value.to_owned())),
                "refused by c" => case.refusal = Some(("c", value.to_owned())),
                "no stress" => case.no_stress = true,
                "no sanitizers" => case.no_sanitizers = true,
                _ => {}
            }
        }
        Ok(case)
    }

    pub fn folder(&self) -> &Path {
        self.path.parent().unwrap()
    }

    pub fn file_name(&self) -> &OsStr {
        self.path.file_name().unwrap()
    }
}
