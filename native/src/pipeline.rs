//! The whole back end, from a lowered program to machine code or to text.

use crate::assembly::Mark;
use crate::generate::Generator;
use crate::lower::{Refusal, lower};
use crate::machine::{Machine, Processor};
use crate::module::Module;
use crate::{Compiled, Options, file, generate, hir, parallel};
use smelt_tast::hooks::{Fault, Hooks, Level, Stopped};
use smelt_tast::{Program, Target};

#[derive(Debug)]
pub enum Error {
    /// Only the C back end can compile the program.
    Refused(Refusal),
    Fault(Fault),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Listing {
    Hir,
    /// The blocks of HIR, as a subgraph of Graphviz for each function.
    Graph,
    Mir,
    Assembly,
    /// With the source's lines marked, if the options ask for debugging information.
    LocatedAssembly,
}

impl From<Refusal> for Error {
    fn from(refusal: Refusal) -> Error {
        Error::Refused(refusal)
    }
}

impl From<Fault> for Error {
    fn from(fault: Fault) -> Error {
        Error::Fault(fault)
    }
}

impl From<Stopped> for Error {
    fn from(_: Stopped) -> Error {
        Error::Fault(Fault::Stopped)
    }
}

/// The built-in passes of one of the back end's tables.
pub fn pass_names(level: Level, target: &Target) -> Vec<&'static str> {
    match level {
        Level::Hir => hir::passes::names(),
        _ => generate::pass_names(level, Machine::of(target).map_or(Processor::X64, |machine| machine.processor)),
    }
}

pub fn compile(program: &Program, options: &Options, hooks: Hooks) -> Result<Compiled, Error> {
    let (module, functions) = optimized(program, options, hooks)?;
    machine_code(module, &functions, options, hooks)
}

/// For a program whose functions that are always inlined nest to any depth: see [`hir::passes::flatten`].
pub fn compile_flat(program: &Program, options: &Options) -> Result<Compiled, Error> {
    let (module, functions) = lower(program, options)?;
    let (mut functions, hooks) = (hir::passes::flatten::run(functions), Hooks::NONE);
    hir::passes::run(&module, &mut functions, options, hooks)?;
    machine_code(module, &functions, options, hooks)
}

/// A whole file for the system's assembler.
pub fn assembly(program: &Program, options: &Options, hooks: Hooks) -> Result<String, Error> {
    let (module, functions) = optimized(program, options, hooks)?;
    let generator = Generator { module: &module, options, hooks };
    let made = each(generator, &functions, |generator, function| file::text::function(program, generator, function))?;
    let (bodies, code): (Vec<String>, _) = made.into_iter().unzip();
    Ok(file::text::file(program, &Compiled::new(module, code), &bodies, options))
}

/// One stage of the user's own functions.
pub fn dump(program: &Program, options: &Options, hooks: Hooks, listing: Listing) -> Result<String, Error> {
    let (module, mut functions) = optimized(program, options, hooks)?;
    let entry = program.entry.map(crate::module::Origin::Function);
    functions.retain(|it| !program.sources.is_library(it.span) && Some(module.symbols[it.symbol].origin) != entry);
    let texts = each(Generator { module: &module, options, hooks }, &functions, |generator, function| match listing {
        Listing::Hir => Ok(hir::print(&module, std::slice::from_ref(function))),
        Listing::Graph => Ok(hir::graph(&module, function)),
        Listing::LocatedAssembly => {
            let mut mark_line = |mark, text: &mut String| {
                if let Mark::Line(span) = mark {
                    *text += &(program.sources.line_mark(span) + "\n");
                }
            };
            let (body, _) = generator.assembly_text(function, &mut mark_line)?;
            Ok(format!(
                "{}:\n{}\n{body}",
                module.symbols[function.symbol].name,
                program.sources.line_mark(function.span)
            ))
        }
        Listing::Mir => generator.mir_text(function),
        Listing::Assembly => file::text::bare_function(generator, function),
    })?;
    Ok(texts.join("\n"))
}

fn optimized(program: &Program, options: &Options, hooks: Hooks) -> Result<(Module, Vec<hir::Function>), Error> {
    let (module, mut functions) = lower(program, options)?;
    hooks.explain(|| vec![("symbols", module.symbols.rows().iter().map(|symbol| symbol.name.clone()).collect())]);
    hir::passes::run(&module, &mut functions, options, hooks)?;
    Ok((module, functions))
}

fn machine_code(
    module: Module,
    functions: &[hir::Function],
    options: &Options,
    hooks: Hooks,
) -> Result<Compiled, Error> {
    let code = each(Generator { module: &module, options, hooks }, functions, |it, function| it.code(function))?;
    Ok(Compiled::new(module, code))
}

fn each<R: Send>(
    generator: Generator,
    functions: &[hir::Function],
    work: impl Fn(Generator, &hir::Function) -> Result<R, Error> + Sync,
) -> Result<Vec<R>, Error> {
    // The user's passes run on the front end's thread, and in order.
    if generator.hooks.0.is_some() {
        return functions.iter().map(|function| work(generator, function)).collect();
    }
    let Generator { module, options, .. } = generator;
    let values = functions.iter().map(|function| function.values.len()).sum();
    let alone = |function| work(Generator { module, options, hooks: Hooks::NONE }, function);
    parallel::map(functions.iter(), values, alone).into_iter().collect()
}
