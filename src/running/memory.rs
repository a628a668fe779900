//! Runs a program in this process.
//!
//! Invariant: it runs on the main thread once the compiler's has ended, so it has the stack that a built program has.

use crate::cli::{HOST, MessageFormat, Run};
use crate::compile::user_passes::Extensions;
use crate::compile::{native, session};
use crate::running::code_server::Server;
use crate::terminal::console;
use crate::terminal::failure::{Failure, Result, reason};
use smelt_frontend::Diagnostic;
use smelt_native::load::{Flat, Libraries, LibraryError, LoadError, Loaded, Placed};
use smelt_native::machine::Machine;
use smelt_native::module::{Origin, Scope, Symbol};
use smelt_native::{Compiled, Destination};
use smelt_runtime::hosted;
use smelt_tast::staging::wire::Reply;
use smelt_tast::{Program, Span, Target};
use std::ffi::OsString;
use std::io::PipeReader;
use std::mem::ManuallyDrop;
use std::slice;
use std::sync::{Mutex, PoisonError};

/// Whether this process can run the target's native code.
pub fn can_run(target: &Target) -> bool {
    let host = Target::from_triple(HOST).as_ref().and_then(Machine::of);
    host.is_some() && Machine::of(target) == host && target.triple.contains("linux")
}

/// A program that is ready to run.
pub struct Start {
    main: usize,
    arguments: Vec<OsString>,
    input: Option<PipeReader>,
}

pub fn load(extensions: &Extensions, program: &Program, options: &Run) -> Result<Start> {
    let compiled = ManuallyDrop::new(native::compile(extensions, program, &options.code, Destination::Memory, true)?);
    // A library may print as it is opened.
    console::flush()?;
    // SAFETY: the user asked for these libraries to be run.
    let libraries = unsafe { Libraries::open(&options.c.libraries, &options.c.link_folders) }.map_err(unopened)?;
    let loaded = Loaded::new(&compiled, |name| hosted::find(name).or_else(|| libraries.find(name)));
    let loaded = loaded.map_err(|error| unloaded(program, &compiled, error))?;
    loaded.announce(&compiled, options.code.debug.then_some(program)).map_err(Failure::internal)?;
    let is_main = |symbol: &Symbol| &*symbol.name == "main" && symbol.scope == Scope::Export;
    let main =
        compiled.module.symbols.iter().find(|(_, symbol)| is_main(symbol)).and_then(|(id, _)| loaded.address(id));
    loaded.leak();
    Ok(Start {
        main: main.ok_or_else(|| Failure::internal("the program has no `main`"))?,
        arguments: [&[session::program_name(&options.script)], &options.arguments[..]].concat(),
        input: console::remaining_input()?,
    })
}

impl Start {
    pub fn run(self) -> ! {
        hosted::serve_code_by(serve_code);
        // SAFETY: this is C's `main` of a program that stays loaded, and the user asked for it to be run.
        unsafe { hosted::run(self.main, self.arguments, self.input.map(Into::into)) }
    }
}

extern "C" fn serve_code(request: *const u8) -> *const u8 {
    static SERVER: Mutex<(Option<Server>, Vec<u8>)> = Mutex::new((None, Vec::new()));
    // SAFETY: the runtime passes a whole message, which starts with its length.
    let request = unsafe { slice::from_raw_parts(request.add(8), u64::from_le_bytes(*request.cast()) as usize) };
    let (server, reply) = &mut *SERVER.lock().unwrap_or_else(PoisonError::into_inner);
    *reply = server.get_or_insert_default().answer(request);
    reply.as_ptr()
}

/// Machine code that a running program will map by itself.
pub struct Placeable(Flat);

impl Placeable {
    pub fn suits(target: &Target) -> bool {
        Machine::of(target).is_some() && target.triple.contains("linux")
    }

    pub fn new(compiled: Compiled) -> Placeable {
        Placeable(Flat::new(compiled))
    }

    pub fn size(&self) -> u64 {
        self.0.size()
    }

    pub fn reply_for(&self, process: u32, address: u64, find: impl Fn(&str) -> Option<u64>) -> Result<Vec<u8>> {
        let Placed { image, entry, symbols } = self.0.place(process, address, find).map_err(Failure::internal)?;
        Ok(Reply::Placed { entry, image: &image, symbols: &symbols }.encode())
    }
}

fn unopened(error: LibraryError) -> Failure {
    match error {
        LibraryError::NotFound(name) => {
            Failure::with_help(format!("cannot find the library `{}`", name.display()), "name its folder with `-L`")
        }
        LibraryError::OnlyStatic(file) => Failure::with_help(
            format!("cannot load `{}`, which is a static library", file.display()),
            "use `--backend c` or `smelt build`, which run a linker, or make a shared library",
        ),
        LibraryError::Unusable(file, reason) => Failure::with_help(
            format!("cannot load `{}`: {reason}", file.display()),
            "a library that calls the program by name needs a linker: use `--backend c` or `smelt build`",
        ),
    }
}

fn unloaded(program: &Program, compiled: &Compiled, error: LoadError) -> Failure {
    match error {
        LoadError::Missing(imports) => {
            let errors: Vec<_> = imports.iter().map(|&id| missing(program, &compiled.module.symbols[id])).collect();
            Failure::shown(&errors, &program.sources, MessageFormat::Human)
        }
        LoadError::TooLarge => Failure::with_help("the program's globals are too large to load", "use `--backend c`"),
        LoadError::System(error) => {
            Failure::with_help(format!("cannot load the program: {}", reason(&error)), "use `--backend c`")
        }
    }
}

fn missing(program: &Program, symbol: &Symbol) -> Diagnostic {
    let span = match symbol.origin {
        Origin::Global(id) if program.globals[id].thread_local => {
            let global = &program.globals[id];
            let message = format!("code in memory cannot reach C's thread-local `{}`", global.name);
            return Diagnostic::error(global.span, message).help("use `--backend c` or `smelt build`");
        }
        Origin::Global(id) => program.globals[id].span,
        Origin::Function(id) => program.functions[id].span,
        Origin::Generated => Span::NONE,
    };
    Diagnostic::error(span, format!("cannot find `{}` in any library", symbol.name))
        .help(crate::product::link::MISSING_NAME)
}
