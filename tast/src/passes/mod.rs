//! The passes that take a program from `Stage::Traced` to `Stage::Lowered`.
//!
//! Invariant: between any two passes the program is one that the verifier accepts for its stage.

pub mod backtrace;
mod control;
mod data;
pub(crate) mod edit;
mod fit;
mod flow;
mod interpreter;
mod optimize;
pub mod rename;
pub mod watch;

use crate::hooks::{Fault, Hooks, Level, Stopped, Subject};
use crate::{Program, verify};
use optimize::Zeal;

#[derive(Clone, Debug)]
pub struct Options {
    /// Run the optional passes.
    pub optimize: bool,
    /// Run the verifier after each pass.
    pub verify: bool,
    /// Make every name fit C. The native back end keeps the author's.
    pub names_for_c: bool,
}

impl Options {
    fn zeal(&self, when_optimizing: Zeal) -> Zeal {
        if self.optimize { when_optimizing } else { Zeal::Asked }
    }
}

pub struct Pass {
    pub name: &'static str,
    /// Whether it runs under these options.
    wanted: fn(&Options) -> bool,
    run: fn(&mut Program, &Options),
}

impl Pass {
    pub const fn required(name: &'static str, run: fn(&mut Program, &Options)) -> Pass {
        Pass { name, wanted: |_| true, run }
    }

    pub const fn optional(name: &'static str, run: fn(&mut Program, &Options)) -> Pass {
        Pass { name, wanted: |options| options.optimize, run }
    }
}

/// A pass that reaches a new stage sets `Program::stage` itself.
pub const PASSES: &[Pass] = &[
    // From `Stage::Traced` to `Stage::Ordered`.
    // Before anything asks what a call may do.
    Pass::required("expand-blocks", |program, _| expand_blocks(program)),
    Pass::required("interpreter", |program, _| interpreter::run(program)),
    // Early, so that the optimiser sees checks as it sees any other condition.
    Pass::required("check-accesses", |program, _| control::checks::accesses(program)),
    Pass::required("inline", |program, options| optimize::run(program, options.zeal(Zeal::ButArithmetic))),
    Pass::required("prune", |program, _| control::prune::run(program)),
    Pass::optional("type-flow", |program, _| flow::run(program)),
    Pass::required("check-narrowings", |program, _| control::checks::narrowings(program)),
    Pass::required("simplify", |program, options| optimize::revisit_managed(program, options.zeal(Zeal::Full))),
    Pass::required("order", |program, _| control::order::run(program)),
    // It makes C more readable, and roots fewer.
    Pass {
        name: "forward",
        wanted: |options| options.optimize || options.names_for_c,
        run: |program, _| control::forward::run(program),
    },
    Pass::required("unwind", |program, _| control::unwind::run(program)),
    Pass::required("shorten-jumps", |program, _| control::jumps::run(program)),
    // Only now is it known whether any check raises an exception.
    Pass::required("prune-again", |program, _| control::prune::run(program)),
    // From `Stage::Ordered` to `Stage::Lowered`.
    Pass::required("lower-data", |program, _| data::lower(program)),
    // Last, so that it names all that the others made.
    Pass { name: "rename", wanted: |options| options.names_for_c, run: |program, _| rename::run(program) },
];

pub use control::prune::run as prune;

/// Inlines the closures that may leave their makers: see `Function::outer_labels`. Nothing else can run those.
pub fn expand_blocks(program: &mut Program) {
    if program.functions.rows().iter().any(|function| function.outer_labels > 0) {
        optimize::expand_blocks(program);
        prune(program);
    }
}

/// What makes the program that the first pass gets.
const TRACE: &str = "trace";

pub fn names() -> impl Iterator<Item = &'static str> {
    std::iter::once(TRACE).chain(PASSES.iter().map(|pass| pass.name))
}

/// Lowers a traced program, and shows `observer` each pass's name and outcome.
pub fn lower(
    program: &mut Program,
    options: &Options,
    hooks: Hooks,
    observer: &mut dyn FnMut(&'static str, &Program),
) -> Result<(), Fault> {
    for pass in std::iter::once(&Pass::required(TRACE, |_, _| {})).chain(PASSES) {
        if (pass.wanted)(options) {
            (pass.run)(program, options);
            fit::after(pass.name, program, options).map_err(Fault::Misfit)?;
            observer(pass.name, program);
            if options.verify {
                verify(program).map_err(|fault| Fault::Internal(format!("after `{}`: {fault}", pass.name)))?;
            }
        }
        if hooks.any_after(Level::Tast, pass.name) {
            offer(program, hooks, pass.name)?;
        }
    }
    Ok(())
}

fn offer(program: &mut Program, hooks: Hooks, built_in: &str) -> Result<(), Stopped> {
    hooks.explain(|| {
        vec![
            ("functions", program.functions.rows().iter().map(|function| function.name.clone()).collect()),
            ("globals", program.globals.rows().iter().map(|global| global.name.clone()).collect()),
            ("messages", program.messages.rows().iter().map(|message| message.selector.clone()).collect()),
            ("types", program.types.table.rows().iter().map(|ty| ty.name.clone()).collect()),
        ]
    });
    for id in program.functions.ids() {
        let mut function = program.functions[id].clone();
        if function.body.is_some() {
            let subject = Subject { name: function.name.clone(), span: function.span };
            let verify = |before: &_, after: &mut _| verify::verify_change(program, before, after);
            hooks.offer((Level::Tast, built_in), &subject, &mut function, verify)?;
            program.functions[id] = function;
        }
    }
    Ok(())
}
