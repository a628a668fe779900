//! Takes one function from HIR to MIR, assembly or machine code. Any number of threads may do so at once.

use crate::assembly::{self, Assembly, Mark};
use crate::code::Code;
use crate::lower::Refusal;
use crate::machine::Processor;
use crate::mir::{self, Frame, InstructionSet};
use crate::module::Module;
use crate::{Options, hir};

macro_rules! for_processor {
    ($module:expr, $set:ident => $body:expr) => {
        match $module.machine.processor {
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

/// Before registers are allocated.
pub fn mir_text(module: &Module, function: &hir::Function, options: &Options) -> String {
    for_processor!(module, P => mir::print(module, &select::<P>(module, function, options)))
}

/// The function's body, without its own label. `directives` appends whole lines for each mark.
pub fn assembly_text(
    module: &Module,
    function: &hir::Function,
    options: &Options,
    directives: &mut dyn FnMut(Mark, &mut String),
) -> Result<String, Refusal> {
    for_processor!(module, P => {
        let mut assembly = assemble::<P>(module, function, options)?;
        // Some assemblers relax no branch by themselves.
        assembly::encode(&mut assembly);
        Ok(assembly::print(module, &assembly, directives))
    })
}

pub fn code(module: &Module, function: &hir::Function, options: &Options) -> Result<Code, Refusal> {
    for_processor!(module, P => Ok(assembly::encode(&mut assemble::<P>(module, function, options)?)))
}

fn select<P: InstructionSet>(module: &Module, function: &hir::Function, options: &Options) -> mir::Function<P> {
    let mut function = mir::select(module, function, options);
    P::MIR_PASSES
        .iter()
        .chain(&mir::shared_passes())
        .filter(|_| options.optimize)
        .for_each(|pass| (pass.run)(&mut function));
    function
}

fn assemble<P: InstructionSet>(
    module: &Module,
    function: &hir::Function,
    options: &Options,
) -> Result<Assembly<P::Instruction>, Refusal> {
    let (name, format) = (&module.symbols[function.symbol].name, module.machine.format);
    let refuse = |message| Refusal { span: function.span, message };
    let mut function = select::<P>(module, function, options);
    let allocated = mir::allocate(&mut function, P::convention(format), options)
        .map_err(|fault| refuse(format!("internal error: cannot allocate the registers of `{name}`: {fault}")))?;
    let frame = Frame::of(&function, allocated, format, options.optimize)
        .ok_or_else(|| refuse(format!("the variables of `{name}` need more than the 2 GB that a frame can hold")))?;
    let mut assembly = mir::emit(module, function, frame, options);
    P::ASSEMBLY_PASSES.iter().filter(|_| options.optimize).for_each(|pass| (pass.run)(&mut assembly));
    Ok(assembly)
}
