//! Builds a folder of emitted C with each compiler, and with every warning as an error.

use crate::common;
use std::collections::{BTreeSet, HashMap};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Arc, LazyLock, Mutex, OnceLock};

const STRICT: [&str; 4] = ["-Wall", "-Wextra", "-pedantic", "-Werror"];

pub struct Way {
    pub command: &'static str,
    /// Otherwise it only gives its warnings.
    makes_code: bool,
    unoptimized: Unoptimized,
}

/// When a way gets the C of `-O0`, which is several times as long as that of `-O2`.
enum Unoptimized {
    Always,
    IfThorough,
    Never,
}

const WAYS: &[Way] = &[
    Way { command: "tcc", makes_code: true, unoptimized: Unoptimized::Always },
    Way { command: "gcc -std=c99 -O2", makes_code: true, unoptimized: Unoptimized::Never },
    Way {
        command: "gcc -std=c99 -O0 -fsanitize=address,undefined -fno-sanitize-recover=all",
        makes_code: true,
        unoptimized: Unoptimized::IfThorough,
    },
    Way { command: "clang -std=c99 -fsyntax-only", makes_code: false, unoptimized: Unoptimized::IfThorough },
    Way { command: "g++ -x c++ -fsyntax-only", makes_code: false, unoptimized: Unoptimized::IfThorough },
];

pub fn ways(level: &str, is_thorough: bool) -> impl Iterator<Item = &'static Way> {
    let takes = move |way: &Way| match way.unoptimized {
        Unoptimized::Always => true,
        Unoptimized::IfThorough => level != "-O0" || is_thorough,
        Unoptimized::Never => level != "-O0",
    };
    WAYS.iter().filter(move |way| takes(way) && way.is_installed())
}

pub fn missing_compilers() -> BTreeSet<&'static str> {
    WAYS.iter().filter(|way| !way.is_installed()).map(Way::compiler).collect()
}

/// The bytes of an object file, or the compiler's messages.
type Compiled = Result<Vec<u8>, String>;
/// A command, a source of the runtime and the headers beside it.
type Recipe = (&'static str, String, String);

/// The runtime is the same for many programs, so each way compiles it once.
static RUNTIME: LazyLock<Mutex<HashMap<Recipe, Arc<OnceLock<Compiled>>>>> = LazyLock::new(Mutex::default);

impl Way {
    fn compiler(&self) -> &'static str {
        self.command.split(' ').next().unwrap()
    }

    fn is_installed(&self) -> bool {
        which::which(self.compiler()).is_ok()
    }

    pub fn is_sanitized(&self) -> bool {
        self.command.contains("-fsanitize")
    }

    /// Answers the executable, if this way makes one.
    pub fn build(&self, folder: &Path) -> Result<Option<PathBuf>, String> {
        let files: BTreeSet<PathBuf> = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect();
        let with_extension =
            |wanted: &'static str| files.iter().filter(move |it| it.extension() == Some(wanted.as_ref()));
        let headers: String = with_extension("h").map(|header| fs::read_to_string(header).unwrap()).collect();
        for source in with_extension("c") {
            let object = if source.ends_with("program.c") {
                self.compile(source)?
            } else {
                let recipe = (self.command, fs::read_to_string(source).unwrap(), headers.clone());
                let slot = RUNTIME.lock().unwrap().entry(recipe).or_default().clone();
                slot.get_or_init(|| self.compile(source)).clone()?
            };
            fs::write(source.with_extension("o"), object).unwrap();
        }
        if !self.makes_code {
            return Ok(None);
        }
        let executable = folder.join("program");
        let objects = with_extension("c").map(|source| source.with_extension("o"));
        silently(self.strict_command().args(objects).arg("-lm").arg("-o").arg(&executable))?;
        Ok(Some(executable))
    }

    fn compile(&self, source: &Path) -> Compiled {
        if !self.makes_code {
            return silently(self.strict_command().arg(source)).map(|()| Vec::new());
        }
        let object = source.with_extension("o");
        silently(self.strict_command().arg("-c").arg(source).arg("-o").arg(&object))?;
        Ok(fs::read(object).unwrap())
    }

    fn strict_command(&self) -> Command {
        let mut command = Command::new(self.compiler());
        command.args(self.command.split(' ').skip(1)).args(STRICT);
        command
    }
}

fn silently(command: &mut Command) -> Result<(), String> {
    const LINES_SHOWN: usize = 40;
    let outcome = common::run(command, b"");
    if outcome.status == Some(0) && outcome.stderr.is_empty() {
        return Ok(());
    }
    Err(outcome.stderr.split_inclusive('\n').take(LINES_SHOWN).collect())
}
