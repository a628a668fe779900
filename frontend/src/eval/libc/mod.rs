//! Models of the functions that C defines: the runtime's `smelt_os_*`, and the harmless part of libc.
//!
//! Invariant: a model reaches the world only through the `Host`, and memory only through checked pointers.

mod format;
mod math;
mod memory;
mod system;

pub use system::{System, standard_stream};

use super::Machine;
use super::bytecode::Call;
use super::stack::Fault;
use super::steps;
use super::word::{Word, scalar_of};
use crate::Host;
use smelt_tast::{FunctionId, Program, Scalar, fold};

/// One call of a C function.
struct Foreign<'a> {
    machine: &'a mut Machine,
    program: &'a Program,
    host: &'a mut dyn Host,
    name: &'a str,
    /// The registers of the arguments, in the whole stack.
    arguments: std::ops::Range<usize>,
}

impl Foreign<'_> {
    fn argument(&self, index: usize) -> Result<Word, Fault> {
        let word = self.machine.stack.registers[self.arguments.clone()].get(index).copied();
        word.ok_or_else(|| Fault::invalid(format!("`{}` needs more arguments than it was given", self.name)))
    }

    fn arguments<const N: usize>(&self) -> Result<[Word; N], Fault> {
        self.argument(N - 1)?;
        Ok(std::array::from_fn(|index| self.machine.stack.registers[self.arguments.start + index]))
    }

    fn string(&self, index: usize) -> Result<&[u8], Fault> {
        self.machine.heap.c_string(self.argument(index)?, u64::MAX)
    }
}

pub fn call(
    machine: &mut Machine,
    program: &Program,
    host: &mut dyn Host,
    function: FunctionId,
    call: Call,
) -> Result<Word, Fault> {
    let function = &program.functions[function];
    let first = machine.stack.top().base as usize + call.window as usize + 1;
    let arguments = first..first + call.count as usize;
    machine.spend(steps::C_CALL);
    let mut foreign = Foreign { machine, program, host, name: &function.name, arguments };
    for model in [Foreign::system, Foreign::memory, Foreign::math] {
        if let Some(word) = model(&mut foreign)? {
            return Ok(match scalar_of(program, function.result) {
                Some(Scalar::Float { bits }) => fold::round(bits, f64::from_bits(word)),
                Some(scalar) => scalar.wrap(word as i64) as Word,
                None => 0,
            });
        }
    }
    if let (Some(_), Some(name)) = (&function.template, &function.comment) {
        return Err(Fault::NeedsC(format!("run `{name}`, which has only C text and no Sysmel body").into()));
    }
    Err(Fault::NeedsC(format!("call the C function `{}`", function.name).into()))
}
