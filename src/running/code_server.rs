//! Compiles the `Code`s of a running program, which is in this process or at the other end of standard input.
//!
//! Invariant: every request gets a reply, and a temporary file lasts only until the next request.

use crate::cli::{CFlags, Code, Emit};
use crate::compile::user_passes::Extensions;
use crate::compile::{native, session};
use crate::product::link::{self, Workshop};
use crate::product::toolchain::Toolchain;
use crate::running::memory::Placeable;
use crate::terminal::failure::{Failure, Result};
use smelt_tast::staging::wire::{IMPLIED, Reply, Request, Snapshot};
use smelt_tast::staging::{ENTRY_NAME, Specializer, hide_addresses};
use smelt_tast::{Linkage, Program, passes};
use std::io::{self, ErrorKind, Read, Write};
use std::panic::{self, AssertUnwindSafe};
use std::path::PathBuf;
use tempfile::TempDir;

const OPTIMIZED: Code = Code { level: 2, debug: false, no_stack_guard: true, freestanding: false };

#[derive(Default)]
pub struct Server {
    client: Option<Client>,
    /// What the last reply was about.
    machine_code: Option<Placeable>,
    library: Option<TempDir>,
}

struct Client {
    specializer: Specializer,
    process: u32,
    implied: [u64; IMPLIED.len()],
}

/// Serves until the program at the other end has ended.
pub fn serve() -> Result {
    let (mut server, mut input, mut output) = (Server::default(), io::stdin().lock(), io::stdout().lock());
    let mut serve_one = || {
        let (mut length, mut request) = ([0; 8], Vec::new());
        input.read_exact(&mut length)?;
        input.by_ref().take(u64::from_le_bytes(length)).read_to_end(&mut request)?;
        output.write_all(&server.answer(&request))?;
        output.flush()
    };
    loop {
        match serve_one().map_err(|error| (error.kind(), error)) {
            Ok(()) => {}
            Err((ErrorKind::UnexpectedEof | ErrorKind::BrokenPipe | ErrorKind::ConnectionReset, _)) => return Ok(()),
            Err((_, error)) => return Err(Failure::io("cannot talk to the program", error)),
        }
    }
}

impl Server {
    /// The request has lost its length, and the reply starts with its own.
    pub fn answer(&mut self, request: &[u8]) -> Vec<u8> {
        let outcome = panic::catch_unwind(AssertUnwindSafe(|| self.try_to_answer(request)));
        outcome.unwrap_or(Err(Failure::Status(1))).unwrap_or_else(|failure| Reply::Failed(&describe(failure)).encode())
    }

    fn try_to_answer(&mut self, request: &[u8]) -> Result<Vec<u8>> {
        let confused = || Failure::new("the program has made a request that this `smelt` does not understand");
        let machine_code = self.machine_code.take();
        self.library = None;
        match Request::decode(request).ok_or_else(confused)? {
            Request::Introduce { stencils, process, addresses } => {
                let (&implied, addresses) = addresses.split_first_chunk().ok_or_else(confused)?;
                let specializer = Specializer::new(stencils, addresses).map_err(Failure::new)?;
                self.client = Some(Client { specializer, process: process as u32, implied });
                Ok(Reply::Done.encode())
            }
            Request::Compile { through_c, objects } => self.compile(through_c, &objects),
            Request::Place { address } => {
                let (client, machine_code) = self.client.as_ref().zip(machine_code).ok_or_else(confused)?;
                let find = |name: &str| Some(client.implied[IMPLIED.iter().position(|each| *each == name)?]);
                machine_code.reply_for(client.process, address, find)
            }
            Request::Release => Ok(Reply::Done.encode()),
        }
    }

    fn compile(&mut self, through_c: bool, objects: &[Snapshot]) -> Result<Vec<u8>> {
        let Some(program) = self.client.as_mut().and_then(|client| client.specializer.specialize(objects)) else {
            return Ok(Reply::Done.encode());
        };
        if session::verifies() {
            smelt_tast::verify(program).map_err(Failure::internal)?;
        }
        if !through_c && Placeable::suits(&program.target) {
            let machine_code = Placeable::new(native::compile_flat(program, &OPTIMIZED)?);
            return Ok(Reply::Room { size: self.machine_code.insert(machine_code).size() }.encode());
        }
        let (folder, path) = shared_object(program.clone())?;
        self.library = Some(folder);
        Ok(Reply::Library { path: path.as_os_str().as_encoded_bytes() }.encode())
    }
}

fn shared_object(mut program: Program) -> Result<(TempDir, PathBuf)> {
    for function in program.functions.rows_mut().iter_mut().filter(|function| function.linkage == Linkage::Export) {
        function.name = ENTRY_NAME.into();
    }
    hide_addresses(&mut program);
    passes::rename::run(&mut program);
    let mut files = link::c_folder(&Extensions::NONE, &program, &OPTIMIZED, Emit::Sharedlib)?;
    // It calls the program's own runtime.
    files.retain(|file| !(file.name.starts_with("smelt") && file.name.ends_with(".c")));
    let flags = CFlags::default();
    let mut toolchain = Toolchain::find(&program.target, &flags)?;
    // Nobody reads this C, and what it was told of aliasing leaves out the rest of the program.
    toolchain.user_flags.splice(..0, ["-w", "-fno-strict-aliasing"].map(String::from));
    let workshop = Workshop::new(&toolchain, &OPTIMIZED, &flags, Emit::Sharedlib)?;
    let path = workshop.make(&program, &files)?;
    Ok((workshop.into_folder(), path))
}

fn describe(failure: Failure) -> String {
    match failure {
        Failure::Error(error) => {
            let notes = error.notes.into_iter().map(|(_, note)| note);
            std::iter::once(error.message).chain(notes).collect::<Vec<_>>().join("\n")
        }
        Failure::Status(_) => "the compiler has failed, and has said why on standard error".to_owned(),
    }
}
