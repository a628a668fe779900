//! The whole back end, from a lowered program to machine code or to text.

use crate::lower::{Refusal, lower};
use crate::module::Module;
use crate::{Compiled, Options, file, generate, hir, parallel};
use smelt_tast::Program;

#[derive(Debug)]
pub enum Error {
    /// Only the C back end can compile the program.
    Refused(Refusal),
    /// A fault in Smelt.
    Fault(String),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Listing {
    Hir,
    Mir,
    Assembly,
}

impl From<Refusal> for Error {
    fn from(refusal: Refusal) -> Error {
        Error::Refused(refusal)
    }
}

pub fn compile(program: &Program, options: &Options) -> Result<Compiled, Error> {
    let (module, functions) = optimized(program, options)?;
    let code = each(&functions, |function| generate::code(&module, function, options))?;
    Ok(Compiled::new(module, code))
}

/// A whole file for the system's assembler.
pub fn assembly(program: &Program, options: &Options) -> Result<String, Error> {
    let (module, functions) = optimized(program, options)?;
    let bodies = each(&functions, |function| file::text::function(program, &module, function, options))?;
    let code = each(&functions, |function| generate::code(&module, function, options))?;
    Ok(file::text::file(program, &Compiled::new(module, code), &bodies, options))
}

/// One stage of the user's own functions.
pub fn dump(program: &Program, options: &Options, listing: Listing) -> Result<String, Error> {
    let (module, mut functions) = optimized(program, options)?;
    let entry = program.entry.map(crate::module::Origin::Function);
    functions.retain(|it| !program.sources.is_library(it.span) && Some(module.symbols[it.symbol].origin) != entry);
    let texts = each(&functions, |function| match listing {
        Listing::Hir => Ok(hir::print(&module, std::slice::from_ref(function))),
        Listing::Mir => Ok(generate::mir_text(&module, function, options)),
        Listing::Assembly => file::text::bare_function(&module, function, options),
    })?;
    Ok(texts.join("\n"))
}

fn optimized(program: &Program, options: &Options) -> Result<(Module, Vec<hir::Function>), Error> {
    let (module, mut functions) = lower(program, options)?;
    hir::passes::run(&module, &mut functions, options).map_err(Error::Fault)?;
    Ok((module, functions))
}

fn each<R: Send>(
    functions: &[hir::Function],
    work: impl Fn(&hir::Function) -> Result<R, Refusal> + Sync,
) -> Result<Vec<R>, Refusal> {
    let values = functions.iter().map(|function| function.values.len()).sum();
    parallel::map(functions.iter(), values, work).into_iter().collect()
}
