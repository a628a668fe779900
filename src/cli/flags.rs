//! The groups of flags that several commands take. The comments here are their help.

use super::HOST;
use crate::commands::target;
use clap::{Arg, Args, value_parser};
use smelt_frontend::eval::Limits;
use smelt_tast::Target;
use std::ffi::OsString;
use std::path::PathBuf;

// What is evaluated at compile time, and within which limits.
#[derive(Args, Clone)]
pub struct Script {
    /// Sysmel files, project folders or `-`; with --class, Tonel files and package folders [default: the current project]
    #[arg(value_name = "INPUT")]
    pub inputs: Vec<PathBuf>,
    /// Look for packages in a folder, before those of $SMELT_PATH
    #[arg(long, value_name = "DIR")]
    pub package_path: Vec<PathBuf>,
    /// The machine to compile for: a Rust or gcc triple, or a description file
    #[arg(long, default_value = HOST, value_parser = target::parse)]
    pub target: Target,
    /// The Slang class to translate
    #[arg(long, value_name = "NAME", help_heading = SLANG)]
    pub class: Option<String>,
    /// Give an option to its class side: a number, true, false, nil, a 'string' or a symbol
    #[arg(long = "option", value_name = "NAME=VALUE", value_parser = option, requires = "class", help_heading = SLANG)]
    pub options: Vec<(String, String)>,
    /// Refuse any argument or temporary with no declared type
    #[arg(long, requires = "class", help_heading = SLANG)]
    pub strict_types: bool,
    /// The calls and turns of loops that one piece of compile-time code may take
    #[arg(long, value_name = "N", default_value_t = Limits::default().steps, help_heading = EVALUATOR)]
    max_steps: u64,
    /// How deeply calls may nest
    #[arg(long, value_name = "N", default_value_t = Limits::default().depth, help_heading = EVALUATOR)]
    max_depth: usize,
    /// The megabytes of objects and raw memory that may be in use
    #[arg(long, value_name = "MB", default_value_t = Limits::default().memory >> 20, help_heading = EVALUATOR)]
    max_memory: u64,
}

const SLANG: &str = "Slang";
const EVALUATOR: &str = "Limits of the evaluator";
const C_COMPILER: &str = "C compiler";

impl Script {
    pub fn limits(&self) -> Limits {
        Limits { steps: self.max_steps, depth: self.max_depth, memory: self.max_memory.saturating_mul(1 << 20) }
    }
}

/// Fits the help of a [`Script`] to a command whose inputs are as `help` says.
pub fn inputs_are(help: &'static str) -> impl FnMut(Arg) -> Arg {
    move |flag| if flag.get_id() == "inputs" { flag.help(help) } else { flag }
}

/// Fits it to a command that refuses `--class`.
pub fn hide_slang(flag: Arg) -> Arg {
    if flag.get_help_heading() == Some(SLANG) { flag.hide(true) } else { flag }
}

fn option(text: &str) -> Result<(String, String), &'static str> {
    let (name, value) = text.split_once('=').filter(|(name, _)| !name.is_empty()).ok_or("expected NAME=VALUE")?;
    Ok((name.to_owned(), value.to_owned()))
}

// What shapes the generated code.
#[derive(Args)]
pub struct Code {
    /// Optimise: -O0 does not, and -O2 does; -O1 and -O3 differ from that only in the C compiler
    #[arg(short = 'O', value_name = "LEVEL", default_value_t = 2, value_parser = value_parser!(u8).range(0..=3))]
    pub level: u8,
    /// Add debugging information that refers to the Sysmel source
    #[arg(short = 'g')]
    pub debug: bool,
    /// Leave out the guard against stack overflow
    #[arg(long)]
    pub no_stack_guard: bool,
    /// Use no libc: the program's hooks supply output, failure and memory
    #[arg(long)]
    pub freestanding: bool,
}

#[derive(Args, Default)]
#[command(next_help_heading = C_COMPILER)]
pub struct CFlags {
    /// The command that compiles C [default: $CC, or the target's usual one]
    #[arg(long, value_name = "CMD")]
    pub cc: Option<String>,
    /// Link with a library
    #[arg(short = 'l', value_name = "NAME")]
    pub libraries: Vec<OsString>,
    /// Look for libraries in a folder
    #[arg(short = 'L', value_name = "DIR")]
    pub link_folders: Vec<PathBuf>,
    /// Look for C headers in a folder
    #[arg(short = 'I', value_name = "DIR")]
    pub include_folders: Vec<PathBuf>,
}
