//! Takes one function from HIR to MIR, assembly or machine code. Any number of threads may do so at once.

use crate::assembly::{self, Assembly, Mark};
use crate::code::Code;
use crate::lower::Refusal;
use crate::machine::Processor;
use crate::mir::{self, Frame, InstructionSet, Pass};
use crate::module::{Module, SymbolId};
use crate::pipeline::Error;
use crate::{Options, hir};
use smelt_tast::hooks::{Fault, Hooks, Level, Mirror, Stopped, Subject};

macro_rules! for_processor {
    ($processor:expr, $set:ident => $body:expr) => {
        match $processor {
            Processor::X64 => {
                type $set = crate::x64::X64;
                $body
            }
            Processor::Arm64 => {
                type $set = crate::arm64::Arm64;
                $body
            }
        }
    };
}

/// The passes that make MIR and assembly.
const SELECT: &str = "select";
const EMIT: &str = "emit";

pub fn pass_names(level: Level, processor: Processor) -> Vec<&'static str> {
    fn names<T>(first: &'static str, passes: &[Pass<T>]) -> Vec<&'static str> {
        std::iter::once(first).chain(passes.iter().map(|pass| pass.name)).collect()
    }
    for_processor!(processor, P => match level {
        Level::Mir => names(SELECT, &mir::passes::<P>()),
        _ => names(EMIT, P::ASSEMBLY_PASSES),
    })
}

#[derive(Clone, Copy)]
pub struct Generator<'a> {
    pub module: &'a Module,
    pub options: &'a Options,
    pub hooks: Hooks<'a>,
}

impl Generator<'_> {
    /// Before registers are allocated.
    pub fn mir_text(self, function: &hir::Function) -> Result<String, Error> {
        for_processor!(self.module.machine.processor, P => Ok(mir::print(self.module, &self.select::<P>(function)?)))
    }

    /// The function's body, without its own label, and its code. `directives` appends whole lines for each mark.
    pub fn assembly_text(
        self,
        function: &hir::Function,
        directives: &mut dyn FnMut(Mark, &mut String),
    ) -> Result<(String, Code), Error> {
        for_processor!(self.module.machine.processor, P => {
            let mut assembly = self.assemble::<P>(function)?;
            // First, since some assemblers relax no branch by themselves.
            let code = assembly::encode(&mut assembly);
            Ok((assembly::print(self.module, &assembly, directives), code))
        })
    }

    pub fn code(self, function: &hir::Function) -> Result<Code, Error> {
        for_processor!(self.module.machine.processor, P => Ok(assembly::encode(&mut self.assemble::<P>(function)?)))
    }

    fn select<P: InstructionSet>(self, function: &hir::Function) -> Result<mir::Function<P>, Stopped> {
        let selected = mir::select(self.module, function, self.options);
        let verify = |it: &mut mir::Function<P>| mir::verify(self.module, it).map(|()| it.symbol);
        self.improve(function, selected, (Level::Mir, SELECT, &mir::passes()), verify)
    }

    fn assemble<P: InstructionSet>(self, source: &hir::Function) -> Result<Assembly<P::Instruction>, Error> {
        let Generator { module, options, .. } = self;
        let (name, format) = (&module.symbols[source.symbol].name, module.machine.format);
        let mut function = self.select::<P>(source)?;
        // Only the allocator can tell whether each definition comes before its uses.
        let checked = Options { verify: options.verify || self.hooks.0.is_some(), ..*options };
        let allocated = mir::allocate(&mut function, P::convention(format), &checked)
            .map_err(|fault| Fault::Internal(format!("cannot allocate the registers of `{name}`: {fault}")))?;
        let frame = Frame::of(&function, allocated, format, options.optimize).ok_or_else(|| Refusal {
            span: source.span,
            message: format!("the variables of `{name}` need more than the 2 GB that a frame can hold"),
        })?;
        let assembly = mir::emit(module, function, frame, options);
        let verify = |it: &mut Assembly<_>| assembly::verify(module, it).map(|()| it.symbol);
        Ok(self.improve(source, assembly, (Level::Assembly, EMIT, P::ASSEMBLY_PASSES), verify)?)
    }

    /// Runs a table on what its first pass has made. `verify` answers the symbol that a sound function defines.
    fn improve<T: Mirror>(
        self,
        source: &hir::Function,
        mut made: T,
        (level, first, passes): (Level, &'static str, &[Pass<T>]),
        verify: impl Fn(&mut T) -> Result<SymbolId, String>,
    ) -> Result<T, Stopped> {
        let subject = Subject { name: self.module.symbols[source.symbol].name.clone(), span: source.span };
        for pass in std::iter::once(&Pass { name: first, run: |_| {} }).chain(passes) {
            if self.options.optimize {
                (pass.run)(&mut made);
            }
            self.hooks.offer((level, pass.name), &subject, &mut made, |_, after| {
                if verify(after)? == source.symbol { Ok(()) } else { Err("its symbol has changed".into()) }
            })?;
        }
        Ok(made)
    }
}
