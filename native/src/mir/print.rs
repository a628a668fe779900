//! MIR as text, which is unstable.

use super::{Callee, End, Fixed, Function, InstructionSet, Op, Operands, Register};
use crate::assembly::{Instruction, Printer};
use crate::module::Module;

pub fn print<P: InstructionSet>(module: &Module, function: &Function<P>) -> String {
    let mut printer = Printer::new(module, function.symbol);
    writeln!(printer, "function {}", module.symbols[function.symbol].name);
    for (id, slot) in function.slots.iter() {
        if let Some(slot) = slot {
            writeln!(printer, "    slot{}: {} bytes, aligned to {}", id.0, slot.size, slot.alignment);
        }
    }
    for (id, block) in function.blocks.iter() {
        writeln!(printer, "b{}{}:{}", id.0, passed(&block.parameters), if block.cold { " cold" } else { "" });
        for (op, _) in &block.body {
            write!(printer, "    ");
            match op {
                Op::Machine(op) => op.print(&mut printer),
                Op::Receive(parameters) => write!(printer, "receive({})", fixed::<P>(parameters)),
                Op::Call(call) => {
                    let callee = match call.callee {
                        Callee::Symbol(symbol) => printer.symbol(symbol).to_string(),
                        Callee::Register(register) => register.to_string(),
                    };
                    let equals = if call.results.is_empty() { "" } else { " = " };
                    write!(
                        printer,
                        "{}{equals}call {callee}({})",
                        fixed::<P>(&call.results),
                        fixed::<P>(&call.arguments)
                    );
                }
                Op::Copy { to, from, .. } => write!(printer, "{to} = {from}"),
            }
            writeln!(printer);
        }
        write!(printer, "    ");
        match &block.end {
            End::Jump(to, arguments) => write!(printer, "jump b{}{}", to.0, passed(arguments)),
            End::Branch(test, [yes, no]) => {
                write!(printer, "if ");
                test.print(&mut printer);
                write!(printer, " then b{} else b{}", yes.0, no.0);
            }
            End::Table(table) => {
                let entries = table.entries.iter().map(|&entry| format!("b{}", table.targets[entry as usize].0));
                write!(printer, "jump [{}][{}]", listed(entries), table.index);
            }
            End::Return(results) => write!(printer, "return({})", fixed::<P>(results)),
            End::Unreachable => write!(printer, "unreachable"),
        }
        writeln!(printer);
    }
    printer.text
}

fn listed(items: impl Iterator<Item = String>) -> String {
    items.collect::<Vec<_>>().join(", ")
}

fn passed(registers: &[Register]) -> String {
    if registers.is_empty() {
        String::new()
    } else {
        format!("({})", listed(registers.iter().map(Register::to_string)))
    }
}

fn fixed<P: InstructionSet>(pairs: &[Fixed]) -> String {
    listed(pairs.iter().map(|(register, at)| format!("{register} in {}", P::Instruction::register_name(*at))))
}
