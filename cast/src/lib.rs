//! From a lowered program to C.
//!
//! Internal to Smelt: nothing here is a stable interface.

#![forbid(unsafe_code)]

mod aliasing;
mod print;
mod recursion;
mod subobjects;
mod syntax;
mod templates;
mod translate;
mod verify;

pub use translate::{HEADER_MARK, exports_header};

use smelt_tast::hooks::{Hooks, Stopped};
use smelt_tast::{Program, heap};

/// The one built-in pass that makes CAST.
pub const TRANSLATE: &str = "translate";

#[derive(Clone, Copy, Debug)]
pub struct Options {
    /// Point a debugger at the Sysmel source, with `#line`.
    pub line_directives: bool,
    /// End the program with a message when its stack overflows.
    pub stack_guard: bool,
    /// Define C's `main`, if the program has an entry.
    pub main: bool,
}

#[derive(Clone, Debug)]
pub struct File {
    pub name: String,
    pub text: String,
}

/// A folder that needs nothing but a C compiler.
#[derive(Clone, Debug)]
pub struct Translation {
    /// The files made for this program. The first is `program.c`, or the one that its `CFile` names.
    pub files: Vec<File>,
    /// The names of the runtime's sources and headers that belong beside them.
    pub runtime: Vec<&'static str>,
}

pub fn translate(program: &Program, options: &Options, hooks: Hooks) -> Result<Translation, Stopped> {
    if let Some(file) = &program.c_file {
        let text = print::print(&translate::plain_file(program, file, *options));
        return Ok(Translation { files: vec![File { name: format!("{}.c", file.name), text }], runtime: Vec::new() });
    }
    let stack_guard = options.stack_guard && !program.freestanding;
    let unit = translate::program_file(program, Options { stack_guard, ..*options }, hooks)?;
    let mut files = vec![File { name: "program.c".into(), text: print::print(&unit.groups) }];
    files.extend(templates::files(program, options.line_directives));
    if heap::uses_collector(program) {
        let text = if program.freestanding { heap::freestanding_header() } else { heap::header() };
        files.push(File { name: heap::HEADER_NAME.into(), text });
    }
    Ok(Translation { files, runtime: unit.support.into_iter().collect() })
}

/// The C of the user's own functions.
pub fn dump(program: &Program, line_directives: bool, hooks: Hooks) -> Result<String, Stopped> {
    Ok(print::print(&[translate::user_functions(program, line_directives, hooks)?]))
}
