//! `smelt build`.

use crate::cli::{Backend, Build, Emit, MessageFormat};
use crate::compile::host::Access;
use crate::compile::native;
use crate::compile::session::Session;
use crate::compile::user_passes::Extensions;
use crate::product::link::{self, Workshop};
use crate::product::toolchain::Toolchain;
use crate::product::{companions, output};
use crate::terminal::console;
use crate::terminal::failure::{Failure, Result};
use smelt_tast::{Linkage, Program};
use std::mem::ManuallyDrop;
use std::path::Path;

pub fn run(options: &Build) -> Result {
    let script = &options.script;
    let path = options.output.clone().unwrap_or_else(|| output::default_path(script, options.emit));
    let mut session = match Session::load(script, Access::Full, &[], MessageFormat::Human) {
        Err(Failure::Status(0)) => Err(Failure::new("nothing was built, since top-level code called `exit`")),
        loaded => loaded,
    }?;
    if options.emit == Emit::Exe && !session.has_main() && !options.code.freestanding {
        let help = match script.class {
            Some(_) => "define a method `main`, or ask for C or a library with `--emit`",
            None => "define `public function main() => Int32`, or build a library with `--emit`",
        };
        return Err(Failure::with_help("an executable needs a `main`, and the inputs define none", help));
    }
    options.api.iter().try_for_each(|prefix| session.add_api(prefix))?;
    let program = ManuallyDrop::new(session.lower(&options.code, options.backend())?);
    if !has_roots(&program, options.emit) {
        let help = match script.class {
            Some(_) => "a method with `<export: true>` or `<api>` is exported",
            None => "a `public externC function` with a body is exported",
        };
        return Err(Failure::with_help("there is nothing to build, since the inputs export nothing", help));
    }
    companions::check(&session, &program, options, &path)?;
    let (headers, exports) = (session.header_files(), session.exports_header());
    write_product(&session.extensions(), &program, options, &path, headers, exports)?;
    companions::write(&session, &program, options, &path)
}

/// Takes a lowered program through a back end to `path`. The headers go in a folder of C.
pub fn write_product(
    extensions: &Extensions,
    program: &Program,
    options: &Build,
    path: &Path,
    headers: Vec<smelt_cast::File>,
    exports: Option<String>,
) -> Result {
    output::refuse_to_overwrite_source(path, &program.sources)?;
    if options.backend() == Backend::Native {
        return native::build(extensions, program, options, path);
    }
    let mut files = link::c_folder(extensions, program, &options.code, options.emit)?;
    files.extend(headers);
    if options.emit == Emit::C {
        files.extend(exports.and_then(|text| companions::header_in_folder(text, options, &files)));
        return output::write_folder(path, &files);
    }
    console::flush()?;
    let toolchain = Toolchain::find(&program.target, &options.c)?;
    let workshop = Workshop::new(&toolchain, &options.code, &options.c, options.emit)?.destined_for(path);
    output::install(&workshop.make(program, &files)?, path)
}

fn has_roots(program: &Program, emit: Emit) -> bool {
    let functions = program.functions.rows().iter().map(|function| function.linkage);
    let mut linkages = functions.chain(program.globals.rows().iter().map(|global| global.linkage));
    (program.entry.is_some() && emit != Emit::Sharedlib) || linkages.any(|linkage| linkage == Linkage::Export)
}
