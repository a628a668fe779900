//! Finds the C compiler, and knows which flags it takes.

use crate::cli::{CFlags, HOST};
use crate::terminal::console;
use crate::terminal::failure::{Failure, Result};
use smelt_frontend::Diagnostic;
use smelt_tast::{Span, Target};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Platform {
    Windows,
    Apple,
    Wasm,
    Elf,
}

impl Platform {
    pub fn of(target: &Target) -> Platform {
        match &*target.triple {
            triple if triple.contains("windows") || triple.contains("mingw") => Platform::Windows,
            triple if triple.contains("apple") => Platform::Apple,
            triple if triple.starts_with("wasm") => Platform::Wasm,
            _ => Platform::Elf,
        }
    }
}

pub struct Toolchain {
    /// The program, then the flags that choose the target or that the user gave with it.
    words: Vec<String>,
    /// The files of the programs among `words`: the compiler, and a wrapper such as `ccache`.
    programs: Vec<PathBuf>,
    /// `$CFLAGS`. They come last, so that they win.
    pub user_flags: Vec<String>,
    pub target: Target,
}

impl Toolchain {
    pub fn find(target: &Target, flags: &CFlags) -> Result<Toolchain> {
        let described = || Some(target.description.as_ref()?.compiler.as_ref()?.to_string());
        let chosen = flags.cc.clone().or_else(described).or_else(|| env::var("CC").ok());
        let words = match chosen.filter(|command| !command.trim().is_empty()) {
            Some(command) => compiler_words(&command)?,
            None => usual_compiler(target).ok_or_else(|| missing("a C compiler", target))?,
        };
        let program = words.first().map_or("", String::as_str);
        which::which(program).map_err(|_| missing(&format!("the C compiler `{program}`"), target))?;
        let programs = words.iter().take_while(|word| !word.starts_with('-'));
        let programs = programs.filter_map(|word| fs::canonicalize(which::which(word).ok()?).ok()).collect();
        let user_flags = self::words(&env::var("CFLAGS").unwrap_or_default(), "$CFLAGS")?;
        Ok(Toolchain { words, programs, user_flags, target: target.clone() })
    }

    pub fn command(&self) -> Command {
        let mut command = Command::new(&self.words[0]);
        command.args(&self.words[1..]);
        let is_foreign = &*self.target.triple != HOST && self.target.description.is_none();
        if self.is_named("clang") && is_foreign && !self.words.concat().contains("-target") {
            command.arg(format!("--target={}", clang_triple(&self.target)));
        }
        // An AVR's triple may end in its chip.
        let chip = self
            .target
            .triple
            .rsplit('-')
            .next()
            .filter(|last| self.target.processor() == "avr" && last.starts_with("at"));
        command.args(chip.filter(|_| !self.words.concat().contains("-mmcu")).map(|chip| format!("-mmcu={chip}")));
        command
    }

    /// A compiler's command as the user gave it, whatever its target.
    pub fn bare_command(text: &str) -> Result<Command> {
        let words = compiler_words(text)?;
        let mut command = Command::new(words.first().map_or("", String::as_str));
        command.args(words.iter().skip(1));
        Ok(command)
    }

    /// tcc takes few of gcc's flags. Every other compiler is expected to take them all.
    pub fn is_tcc(&self) -> bool {
        self.is_named("tcc")
    }

    pub fn has_own_flags(&self) -> bool {
        self.words.iter().any(|word| word.starts_with('-'))
    }

    pub fn is_gcc(&self) -> bool {
        self.is_named("gcc")
    }

    /// Apple's goes by `cc`.
    pub fn is_clang(&self) -> bool {
        self.is_named("clang") || (cfg!(target_vendor = "apple") && self.programs.contains(&"/usr/bin/cc".into()))
    }

    pub fn is_cpp(&self) -> bool {
        self.is_named("++")
    }

    fn is_named(&self, part: &str) -> bool {
        let as_given = self.words.iter().take_while(|word| !word.starts_with('-')).map(Path::new);
        let mut names = as_given.chain(self.programs.iter().map(PathBuf::as_path)).filter_map(Path::file_name);
        names.any(|name| name.to_string_lossy().contains(part))
    }

    /// Text that changes when the compiler is replaced or upgraded.
    pub fn identity(&self) -> String {
        let stamp = |file| fs::metadata(file).ok().map(|facts| (file, facts.len(), facts.modified().ok()));
        let stamps: Vec<_> = self.programs.iter().map(stamp).collect();
        format!("{:?} {:?} {stamps:?} {}", self.words, self.user_flags, self.target.triple)
    }

    /// The command that makes a static library, with no dates or owners in it.
    pub fn archiver(&self) -> Result<Command> {
        let given = words(&env::var("AR").unwrap_or_default(), "$AR")?;
        // GNU's cannot index WebAssembly.
        let usual = if Platform::of(&self.target) == Platform::Wasm { "llvm-ar" } else { "ar" };
        let mut command = Command::new(given.first().map_or(usual, String::as_str));
        let mode = if cfg!(target_vendor = "apple") { "crs" } else { "crsD" };
        command.args(given.iter().skip(1)).arg(mode).env("ZERO_AR_DATE", "1");
        Ok(command)
    }
}

/// Runs a tool. Its messages are shown in one piece, since several tools may be running.
pub fn run(command: &mut Command, task: &str, help: &str) -> Result {
    let program = command.get_program().display().to_string();
    let output = command.output().map_err(|error| Failure::io(format!("cannot run `{program}` to {task}"), error))?;
    let messages = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    if output.status.success() {
        console::print_error(&messages);
        return Ok(());
    }
    let mut error = Diagnostic::error(Span::NONE, format!("`{program}` could not {task} ({})", output.status));
    if !messages.is_empty() {
        error = error.note(Span::NONE, messages.trim_end());
    }
    Err(Failure::Error(Box::new(error.help(help))))
}

fn compiler_words(command: &str) -> Result<Vec<String>> {
    if Path::new(command).is_file() { Ok(vec![command.to_owned()]) } else { words(command, "the C compiler's command") }
}

pub fn words(text: &str, what: &str) -> Result<Vec<String>> {
    shlex::split(text).ok_or_else(|| Failure::new(format!("{what} has a quote that is never closed: {text}")))
}

/// The first of the target's likely compilers that is installed, with the flags that aim it at the target.
fn usual_compiler(target: &Target) -> Option<Vec<String>> {
    let named = |name: &str| Some(vec![name.to_owned()]);
    let is_installed = |words: &Vec<String>| which::which(&words[0]).is_ok();
    let suggested = || suggested_compiler(target).filter(is_installed);
    if &*target.triple == HOST {
        return suggested().or_else(|| ["gcc", "clang", "tcc"].into_iter().filter_map(named).find(is_installed));
    }
    if Platform::of(target) == Platform::Wasm {
        return named("clang").filter(is_installed);
    }
    let prefixed = named(&format!("{}-gcc", gcc_triple(target))).filter(is_installed);
    prefixed.or_else(|| suggested().filter(|words| aims_elsewhere(words, target)))
}

fn suggested_compiler(target: &Target) -> Option<Vec<String>> {
    let mut build = cc::Build::new();
    build.target(&target.triple).host(HOST).opt_level(0).debug(false).cargo_metadata(false).cargo_warnings(false);
    let tool = build.try_get_compiler().ok()?;
    let flags = tool.args().iter().filter_map(|flag| flag.to_str());
    let aiming =
        flags.filter(|flag| &*target.triple != HOST && (flag.starts_with("-m") || flag.starts_with("--target")));
    Some([tool.path().to_str()?].into_iter().chain(aiming).map(String::from).collect())
}

/// The `cc` crate offers the host's own compiler for a target that it knows no compiler for.
fn aims_elsewhere(words: &[String], target: &Target) -> bool {
    let is_x86 = |triple: &str| triple.starts_with("x86_64") || triple.starts_with("i686");
    !matches!(&*words[0], "cc" | "gcc") || (is_x86(HOST) && is_x86(&target.triple) && target.triple.contains("linux"))
}

fn gcc_triple(target: &Target) -> String {
    if target.processor() == "avr" {
        return "avr".to_owned();
    }
    clang_triple(target).replace("-unknown-", "-").replace("pc-windows-gnu", "w64-mingw32").replace("-pc-", "-")
}

pub fn clang_triple(target: &Target) -> String {
    target.triple.replace("riscv64gc", "riscv64").replace("wasip1", "wasi")
}

fn missing(what: &str, target: &Target) -> Failure {
    let install = match Platform::of(target) {
        _ if target.description.is_some() => "it".to_owned(),
        Platform::Apple => "Apple's command line tools (`xcode-select --install`)".to_owned(),
        Platform::Windows => "MinGW-w64 (on Debian, `apt install gcc-mingw-w64`)".to_owned(),
        Platform::Wasm => {
            "clang and a WASI libc (on Debian, `apt install clang lld wasi-libc libclang-rt-dev-wasm32`)".to_owned()
        }
        Platform::Elf if &*target.triple == HOST => "gcc or clang (on Debian, `apt install gcc libc6-dev`)".to_owned(),
        Platform::Elf => format!("a cross compiler (on Debian, `apt install gcc-{}`)", gcc_triple(target)),
    };
    let help = format!("install {install}, or name a compiler with `--cc`; `smelt run --backend eval` needs none");
    Failure::with_help(format!("cannot find {what} for {}", target.triple), help)
}
