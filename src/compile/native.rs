//! Drives the native back end to a file or a dump.

use crate::cli::{Build, Code, Emit, MessageFormat};
use crate::compile::session;
use crate::compile::user_passes::Extensions;
use crate::product::link::{self, Workshop};
use crate::product::output;
use crate::product::toolchain::Toolchain;
use crate::terminal::failure::{Failure, Result};
use crate::terminal::{console, report, stages};
use smelt_cast::File;
use smelt_frontend::Diagnostic;
use smelt_native::pipeline::{self, Error, Listing};
use smelt_native::{Compiled, Destination, Options, file};
use smelt_tast::hooks::Hooks;
use smelt_tast::{Program, Span, heap, support};
use std::path::{Path, PathBuf};

fn options(code: &Code, destination: Destination, main: bool) -> Options {
    let (optimize, stack_guard) = (code.level > 0, !code.no_stack_guard);
    Options { optimize, debug: code.debug, verify: session::verifies(), stack_guard, main, destination }
}

fn failure(program: &Program, error: Error) -> Failure {
    match error {
        Error::Refused(refusal) => {
            let error = Diagnostic::error(refusal.span, refusal.message).help("use `--backend c`");
            Failure::shown(&[error], &program.sources, MessageFormat::Human)
        }
        Error::Fault(fault) => fault.into(),
    }
}

pub fn compile(
    extensions: &Extensions,
    program: &Program,
    code: &Code,
    destination: Destination,
    main: bool,
) -> Result<Compiled> {
    stages::begin("making machine code");
    let options = options(code, destination, main);
    extensions.apply(|hooks| pipeline::compile(program, &options, hooks).map_err(|error| failure(program, error)))
}

/// Compiles a specialised program, which has no source to show.
pub fn compile_flat(program: &Program, code: &Code) -> Result<Compiled> {
    pipeline::compile_flat(program, &options(code, Destination::Memory, false)).map_err(|error| match error {
        Error::Refused(refusal) => Failure::new(refusal.message),
        Error::Fault(fault) => fault.into(),
    })
}

pub fn listing(extensions: &Extensions, program: &Program, code: &Code, listing: Listing) -> Result<String> {
    let options = options(code, Destination::Executable, true);
    extensions.apply(|hooks| pipeline::dump(program, &options, hooks, listing).map_err(|error| failure(program, error)))
}

pub fn build(extensions: &Extensions, program: &Program, build: &Build, path: &Path) -> Result {
    let Build { code, emit, c, .. } = build;
    let destination = if *emit == Emit::Exe { Destination::Executable } else { Destination::Library };
    if *emit == Emit::Asm {
        let options = options(code, destination, true);
        let list = |hooks: Hooks| pipeline::assembly(program, &options, hooks).map_err(|error| failure(program, error));
        return output::write(extensions.apply(list)?.as_bytes(), path);
    }
    let compiled = compile(extensions, program, code, destination, *emit != Emit::Sharedlib)?;
    let object = file::object_file(&compiled, code.debug.then_some(program)).map_err(Failure::internal)?;
    let runtime = runtime_for(&compiled)?;
    let sources: Vec<&str> = runtime.iter().map(|file| &*file.name).filter(|name| name.ends_with(".c")).collect();
    console::flush()?;
    match Toolchain::find(&program.target, c) {
        _ if *emit == Emit::Obj && sources.is_empty() => output::write(&object, path),
        Err(_) if *emit == Emit::Obj => {
            output::write(&object, path)?;
            report::show(&[lacks_runtime(program, path, &sources)], &program.sources, MessageFormat::Human);
            Ok(())
        }
        toolchain => {
            let toolchain = toolchain?;
            // The runtime's source is gone after the build, so a debugger had better step over it.
            let code = &Code { debug: false, ..*code };
            let workshop = Workshop::new(&toolchain, code, c, *emit)?.destined_for(path);
            output::install(&workshop.finish(&object, &runtime)?, path)
        }
    }
}

pub fn executable(extensions: &Extensions, program: &Program, code: &Code, workshop: &Workshop) -> Result<PathBuf> {
    let compiled = compile(extensions, program, code, Destination::Executable, true)?;
    let object = file::object_file(&compiled, code.debug.then_some(program)).map_err(Failure::internal)?;
    workshop.finish(&object, &runtime_for(&compiled)?)
}

/// They are those of a folder of C, in its order, so both back ends find the same objects in the cache.
fn runtime_for(compiled: &Compiled) -> Result<Vec<File>> {
    let called: Vec<&str> =
        compiled.imports().into_iter().map(|import| &*compiled.module.symbols[import].name).collect();
    let collects = called.iter().any(|name| name.starts_with("smelt_heap_"));
    let layout = collects.then(|| Ok(File { name: heap::HEADER_NAME.into(), text: heap::header() }));
    layout.into_iter().chain(support::files(called, collects, false).into_iter().map(link::runtime_file)).collect()
}

fn lacks_runtime(program: &Program, path: &Path, sources: &[&str]) -> Diagnostic {
    let (path, triple) = (path.display(), &program.target.triple);
    let message = format!("`{path}` lacks Smelt's runtime, since there is no C compiler for {triple} to compile it");
    let help = format!("link it with {}, which `smelt build --emit c` writes to a folder", sources.join(", "));
    Diagnostic::warning(Span::NONE, message).help(help)
}
