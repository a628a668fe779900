//! The passes that improve HIR. All are optional.
//!
//! Invariant: between any two passes a function is one that the verifier accepts. What becomes of it depends on the
//! module alone, never on how the work was shared among threads.

mod alias;
mod compact;
mod constants;
mod divide;
mod duplicate;
mod edit;
pub mod flatten;
pub mod fold;
mod inline;
mod loops;
mod promote;
mod recursion;
mod schedule;
mod select;
mod simplify;
mod split;
mod stores;
mod summary;
mod thread;
mod tidy;

use super::analysis::filled;
use super::{Call, Function, Op, verify};
use crate::module::{Data, Module, SymbolId};
use crate::{Options, parallel};
use schedule::Usage;
use smelt_tast::Table;
use smelt_tast::hooks::{Fault, Hooks, Level, Stopped, Subject};
use std::ops::Range;
use std::sync::OnceLock;
use summary::{Purity, Summary};

pub struct Pass {
    pub name: &'static str,
    /// Answers whether it changed the function.
    run: fn(&mut Function, &Context) -> bool,
    /// What runs next if it did.
    pub then: &'static [Pass],
}

impl Pass {
    const fn new(name: &'static str, run: fn(&mut Function, &Context) -> bool) -> Pass {
        Pass { name, run, then: &[] }
    }

    const fn then(self, then: &'static [Pass]) -> Pass {
        Pass { then, ..self }
    }
}

const TIDY: Pass = Pass::new("tidy", |function, _| tidy::run(function));
const COMPACT: Pass = Pass::new("compact", |function, _| compact::run(function));
const SIMPLIFY: Pass = Pass::new("simplify", simplify::run);
const SPLIT: Pass = Pass::new("split-slots", |function, _| split::run(function));
const PROMOTE: Pass = Pass::new("promote-slots", |function, _| promote::run(function));
const THREAD: Pass = Pass::new("thread-jumps", |function, _| thread::run(function));
const HOIST: Pass = Pass::new("hoist", loops::hoist::run);
const ROTATE: Pass = Pass::new("rotate", |function, _| loops::rotate::run(function));
const UNROLL: Pass = Pass::new("unroll", |function, _| loops::unroll::run(function));

const CLEAN_UP: &[Pass] = &[SIMPLIFY, COMPACT];
/// Copying blocks leaves values in slots.
const AFTER_COPYING: &[Pass] = &[PROMOTE, TIDY, SIMPLIFY, COMPACT];

/// These finish a function before any that calls it starts, and leave it fit to be inlined.
pub const EARLY_PASSES: &[Pass] = &[
    Pass::new("inline", inline::run),
    SPLIT,
    PROMOTE,
    COMPACT,
    Pass::new("propagate-constants", |function, _| constants::run(function)),
    SIMPLIFY,
    COMPACT,
    // A slot's address may have been in a slot itself.
    SPLIT,
    PROMOTE.then(CLEAN_UP),
    THREAD.then(AFTER_COPYING),
    Pass::new("remove-dead-stores", stores::run).then(&[COMPACT]),
];

/// These run on the functions that are still needed.
pub const LATE_PASSES: &[Pass] = &[
    Pass::new("inline-recursion", recursion::run).then(&[TIDY, THREAD, PROMOTE, SIMPLIFY, COMPACT]),
    // Known indices may free an array from memory, and the loop around may now be short enough.
    UNROLL.then(&[PROMOTE, TIDY, SIMPLIFY, TIDY, UNROLL.then(AFTER_COPYING), SPLIT, PROMOTE, SIMPLIFY, COMPACT]),
    // After `simplify` has seen each test at its loop's start, where it says most. A flag that ends a loop can now be
    // threaded, which may bring another test to the start.
    ROTATE.then(&[
        PROMOTE,
        TIDY,
        THREAD.then(&[PROMOTE, TIDY, SIMPLIFY, TIDY, ROTATE, PROMOTE, TIDY]),
        SIMPLIFY,
        COMPACT,
    ]),
    Pass::new("convert-branches", |function, _| select::run(function)).then(&[TIDY, SIMPLIFY, COMPACT]),
    // After the ranges of quotients and remainders have been used.
    Pass::new("divide-by-constants", |function, _| divide::run(function)).then(CLEAN_UP),
    HOIST,
    Pass::new("peel", loops::peel::run).then(&[PROMOTE, TIDY, SIMPLIFY, TIDY, HOIST]),
    Pass::new("reduce-strength", |function, _| loops::strength::run(function)).then(&[SIMPLIFY]),
    Pass::new("finish", |function, _| function.may_loop() && compact::run(function)),
];

/// What a pass may know of the rest of the module.
pub struct Context<'a> {
    module: &'a Module,
    usage: &'a Table<SymbolId, Usage<'a>>,
    /// Of a function that has been through the early passes.
    summary: &'a dyn Fn(SymbolId) -> Option<Summary>,
    /// Only the early passes get any.
    body: &'a dyn Fn(SymbolId) -> Option<&'a Function>,
}

impl Context<'_> {
    fn data(&self, symbol: SymbolId) -> Option<&Data> {
        self.usage[symbol].data
    }

    fn is_exposed(&self, symbol: SymbolId) -> bool {
        self.usage[symbol].is_exposed
    }

    fn has_one_use(&self, symbol: SymbolId) -> bool {
        self.usage[symbol].mentions == 1 && !self.is_exposed(symbol)
    }

    fn purity(&self, function: &Function, call: &Call) -> Purity {
        let &Op::Symbol(symbol, 0) = function.op(call.callee) else { return Purity::Writes };
        (self.summary)(symbol).map_or(Purity::Writes, |summary| summary.purity)
    }
}

/// What makes the functions that the first pass gets.
const LOWER: &str = "lower";

fn table() -> impl Iterator<Item = &'static Pass> {
    EARLY_PASSES.iter().chain(LATE_PASSES)
}

/// A user's pass is placed by the first row of a name.
pub fn names() -> Vec<&'static str> {
    let firsts = table().enumerate().filter(|(row, pass)| is_first(*row, pass));
    std::iter::once(LOWER).chain(firsts.map(|(_, pass)| pass.name)).collect()
}

fn is_first(row: usize, pass: &Pass) -> bool {
    table().take(row).all(|earlier| earlier.name != pass.name)
}

/// Optimises and verifies as the options ask.
pub fn run(module: &Module, functions: &mut Vec<Function>, options: &Options, hooks: Hooks) -> Result<(), Fault> {
    functions.iter().try_for_each(|function| check(module, function, options, LOWER)).map_err(Fault::Internal)?;
    offer(module, functions, hooks, LOWER)?;
    let mut done = 0;
    // A user's pass may falsify all that is known of the module, so the table starts afresh after each.
    for (row, pass) in table().enumerate() {
        if hooks.any_after(Level::Hir, pass.name) && is_first(row, pass) {
            run_rows(done..row + 1, module, functions, options).map_err(Fault::Internal)?;
            offer(module, functions, hooks, pass.name)?;
            done = row + 1;
        }
    }
    run_rows(done..table().count(), module, functions, options).map_err(Fault::Internal)
}

fn offer(module: &Module, functions: &mut [Function], hooks: Hooks, built_in: &str) -> Result<(), Stopped> {
    functions.iter_mut().try_for_each(|function| {
        let subject = Subject { name: module.symbols[function.symbol].name.clone(), span: function.span };
        hooks.offer((Level::Hir, built_in), &subject, function, |before, after| {
            let is_called_alike = (before.symbol, &before.signature) == (after.symbol, &after.signature);
            if is_called_alike { verify(module, after) } else { Err("how it is called has changed".into()) }
        })
    })
}

/// An error is a fault in Smelt, and names the pass.
fn run_rows(
    rows: Range<usize>,
    module: &Module,
    functions: &mut Vec<Function>,
    options: &Options,
) -> Result<(), String> {
    if !options.optimize {
        return Ok(());
    }
    let [start, end] = [rows.start, rows.end].map(|row| row.min(EARLY_PASSES.len()));
    let (early, late) = (&EARLY_PASSES[start..end], &LATE_PASSES[rows.start - start..rows.end - end]);
    let usage = schedule::usage(module, functions);
    let summaries = run_early(early, module, &usage, functions, options)?;
    schedule::drop_unused(module, functions);
    let size = total_size(functions);
    let outcomes = parallel::map(functions.iter_mut(), size, |function| {
        let context = Context { module, usage: &usage, summary: &|symbol| summaries[symbol], body: &|_| None };
        apply(late, function, &context, options)
    });
    outcomes.into_iter().collect()
}

fn total_size(functions: &[Function]) -> usize {
    functions.iter().map(|function| function.values.len()).sum()
}

fn check(module: &Module, function: &Function, options: &Options, culprit: &str) -> Result<(), String> {
    if options.verify {
        verify(module, function).map_err(|fault| format!("after `{culprit}`: {fault}"))
    } else {
        Ok(())
    }
}

fn apply(passes: &[Pass], function: &mut Function, context: &Context, options: &Options) -> Result<(), String> {
    for pass in passes {
        let changed = (pass.run)(function, context);
        check(context.module, function, options, pass.name)?;
        if changed {
            apply(pass.then, function, context, options)?;
        }
    }
    Ok(())
}

/// Where a function goes once it is finished. Others may wait for it, so even a fault must fill it.
struct Outcome<'a>(&'a OnceLock<Option<(Function, Summary)>>);

impl Drop for Outcome<'_> {
    fn drop(&mut self) {
        self.0.get_or_init(|| None);
    }
}

/// Starts the functions from the lowest to the highest, and lets each see only those that started before it.
fn run_early(
    passes: &[Pass],
    module: &Module,
    usage: &Table<SymbolId, Usage>,
    functions: &mut Vec<Function>,
    options: &Options,
) -> Result<Table<SymbolId, Option<Summary>>, String> {
    let (size, heights) = (total_size(functions), schedule::heights(module, functions));
    let mut queue: Vec<(usize, Function)> = functions.drain(..).enumerate().collect();
    queue.sort_by_key(|&(index, _)| heights[index]);
    let mut places = filled(module.symbols.len(), None);
    queue.iter().enumerate().for_each(|(rank, (index, function))| places[function.symbol] = Some((rank, *index)));
    let finished: Vec<OnceLock<Option<(Function, Summary)>>> = queue.iter().map(|_| OnceLock::new()).collect();

    let outcomes = parallel::map(queue.into_iter().enumerate(), size, |(rank, (index, mut function))| {
        let outcome = Outcome(&finished[index]);
        let earlier = |symbol: SymbolId| {
            let (_, index) = places[symbol].filter(|&(other, _)| other < rank)?;
            finished[index].wait().as_ref()
        };
        let summary = &|symbol| earlier(symbol).map(|&(_, summary)| summary);
        let context = Context { module, usage, summary, body: &|symbol| earlier(symbol).map(|(body, _)| body) };
        apply(passes, &mut function, &context, options)?;
        let summary = Summary::of(&function, &context);
        outcome.0.get_or_init(|| Some((function, summary)));
        Ok(())
    });
    outcomes.into_iter().collect::<Result<(), String>>()?;

    let mut summaries = filled(module.symbols.len(), None);
    for (function, summary) in finished.into_iter().filter_map(|finished| finished.into_inner().flatten()) {
        summaries[function.symbol] = Some(summary);
        functions.push(function);
    }
    Ok(summaries)
}
