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
    pub only: Option<Vec<String>>,
    /// Back ends, each with the text with which it must refuse the program.
    pub refusals: Vec<(String, String)>,
    /// Parts of triples, each with the reason why those targets cannot run the program.
    pub absences: Vec<(String, String)>,
    pub prints_data_model: bool,
    pub no_stress: bool,
    pub no_sanitizers: bool,
}

fn backends(list: &str) -> Result<Vec<String>, String> {
    let known = |name| match name {
        "eval" | "c" | "native" => Ok(name.to_owned()),
        _ => Err(format!("`{name}` is not a back end")),
    };
    list.split(',').map(str::trim).map(known).collect()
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
                "only" => case.only = Some(backends(value)?),
                name if let Some(list) = name.strip_prefix("refused by ") => {
                    case.refusals.extend(backends(list)?.into_iter().map(|backend| (backend, value.to_owned())));
                }
                name if let Some(list) = name.strip_prefix("not on ") => {
                    case.absences.extend(list.split(',').map(|part| (part.trim().to_owned(), value.to_owned())));
                }
                "prints the data model" => case.prints_data_model = true,
                "no stress" => case.no_stress = true,
                "no sanitizers" => case.no_sanitizers = true,
                _ => {}
            }
        }
        Ok(case)
    }

    pub fn runs_on(&self, backend: &str) -> bool {
        self.only.as_ref().is_none_or(|only| only.iter().any(|each| each == backend))
    }

    pub fn folder(&self) -> &Path {
        self.path.parent().unwrap()
    }

    pub fn file_name(&self) -> &OsStr {
        self.path.file_name().unwrap()
    }
}
