//! Runs a simulation's `main` on the evaluator.

use crate::eval::{self, Embedder, Failure, Limits, Machine, Stop};
use crate::{Diagnostic, Host};
use smelt_tast::{Constant, FunctionId, GlobalId, MessageId, Name, ObjectId, Program, Span, TypeId, passes};

const MOST_NOTES: usize = 8;

/// Answers the exit status, or what went wrong and where.
pub fn evaluate(program: &mut Program, host: &mut dyn Host, limits: Limits) -> Result<i32, Diagnostic> {
    passes::expand_blocks(program);
    let Some(entry) = program.entry else { return Ok(0) };
    let machine = Machine::new(&program.target, Limits { steps: u64::MAX, ..limits });
    match eval::call(&mut Simulation { program, machine, host }, entry, None, &[]) {
        Ok(Constant::Integer(status)) => Ok(status as i32),
        Err(Stop::Exit(status)) => Ok(status),
        Err(Stop::Failed(failure)) => {
            let Failure { message, help, mut trace } = *failure;
            trace.retain(|(name, _)| *name != program.functions[entry].name);
            trace.dedup();
            let diagnostic =
                Diagnostic { help, ..Diagnostic::error(trace.first().map_or(Span::NONE, |(_, span)| *span), message) };
            let calls = trace.windows(2).take(MOST_NOTES);
            Err(calls.fold(diagnostic, |diagnostic, pair| {
                diagnostic.note(pair[1].1, format!("in a call of `{}`", pair[0].0))
            }))
        }
        other => unreachable!("the entry answers an Int32, not {other:?}"),
    }
}

/// A closed program with no managed values, so the evaluator has nothing to ask.
struct Simulation<'a> {
    program: &'a Program,
    machine: Machine,
    host: &'a mut dyn Host,
}

fn no_objects() -> ! {
    unreachable!("Slang has no objects, messages or handlers")
}

impl Embedder for Simulation<'_> {
    fn program(&self) -> &Program {
        self.program
    }

    fn parts(&mut self) -> (&mut Machine, &Program, &mut dyn Host) {
        (&mut self.machine, self.program, self.host)
    }

    fn analyze(&mut self, _: FunctionId) -> Result<(), Stop> {
        Ok(())
    }

    fn handlers(&self) -> Option<GlobalId> {
        None
    }

    fn resolve(&mut self, _: MessageId, _: TypeId) -> Result<FunctionId, Stop> {
        no_objects()
    }

    fn performed_message(&mut self, _: &str, _: TypeId, _: usize) -> MessageId {
        no_objects()
    }

    fn keeps_for_perform(&mut self, _: TypeId, _: &str) -> Result<bool, Stop> {
        no_objects()
    }

    fn selectors(&mut self, _: TypeId, _: usize) -> Result<Vec<Name>, Stop> {
        no_objects()
    }

    fn perform_fallback(&mut self, _: usize) -> Result<FunctionId, Stop> {
        no_objects()
    }

    fn reveal(&mut self, _: ObjectId, _: u32) -> Result<(), Stop> {
        no_objects()
    }

    fn type_object(&mut self, _: TypeId) -> Result<ObjectId, Stop> {
        no_objects()
    }

    fn standard_class(&mut self, _: &str) -> Result<TypeId, Stop> {
        no_objects()
    }

    fn symbol_object(&mut self, _: &str) -> Result<ObjectId, Stop> {
        no_objects()
    }

    fn serve(&mut self, _: u32, _: &[Constant], _: Span) -> Result<Constant, Stop> {
        no_objects()
    }

    fn check_failed(&mut self) -> Result<FunctionId, Stop> {
        no_objects()
    }
}
