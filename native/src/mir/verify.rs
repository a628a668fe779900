//! Checks MIR's rules before allocation, which itself checks that a definition comes before each use.

use super::{BlockId, Callee, End, Function, InstructionSet, Op, Operands, Place, Reference, Register, Role};
use crate::module::Module;
use smelt_tast::{Id, Table};

/// It changes nothing, but registers can be visited only for writing.
pub fn verify<P: InstructionSet>(module: &Module, function: &mut Function<P>) -> Result<(), String> {
    check_edges(function)?;
    check_references(module, function)?;
    let mut is_defined = vec![false; function.registers as usize];
    let mut operands: Vec<(Register, bool)> = Vec::new();
    for block in function.blocks.rows_mut() {
        operands.extend(block.parameters.iter().map(|&parameter| (parameter, true)));
        let mut note = |register: &mut Register, role: Role| operands.push((*register, role.defines()));
        block.body.iter_mut().for_each(|(op, _)| op.each_register(&mut note));
        block.end.each_register(note);
        if let End::Jump(_, arguments) = &block.end {
            operands.extend(arguments.iter().map(|&argument| (argument, false)));
        }
    }
    operands.retain(|(register, _)| register.is_virtual());
    for (register, _) in operands.iter().filter(|(_, defines)| *defines) {
        let known = is_defined.get_mut(register.index() as usize);
        if std::mem::replace(known.ok_or_else(|| format!("{register} is past the count of `registers`"))?, true) {
            return Err(format!("{register} is defined twice"));
        }
    }
    let undefined = operands.iter().find(|(register, _)| is_defined.get(register.index() as usize) != Some(&true));
    undefined.map_or(Ok(()), |(register, _)| Err(format!("{register} is used and never defined")))
}

fn check_references<P: InstructionSet>(module: &Module, function: &Function<P>) -> Result<(), String> {
    let mut references = Vec::new();
    for (op, _) in function.blocks.rows().iter().flat_map(|block| &block.body) {
        match op {
            Op::Machine(op) => op.each_reference(|reference| references.push(reference)),
            Op::Call(_) if function.outgoing.is_none() => return Err("it makes a call, and `outgoing` is nil".into()),
            Op::Call(call) if let Callee::Symbol(symbol) = call.callee => references.push(Reference::Symbol(symbol)),
            _ => {}
        }
    }
    for reference in references {
        match reference {
            Reference::Symbol(symbol) => module.check_symbol(symbol)?,
            Reference::Frame(place @ Place::Slot(slot)) if !matches!(function.slots.get(slot), Some(Some(_))) => {
                return Err(format!("{place} is used and has no room"));
            }
            Reference::Frame(_) => {}
        }
    }
    if let Some((variable, _)) = function.variables.iter().find(|(_, slot)| function.slots.get(*slot).is_none()) {
        return Err(format!("the variable `{}` lies in no slot", variable.name));
    }
    match function.slots.rows().iter().flatten().find(|slot| !matches!(slot.alignment, 1 | 2 | 4 | 8 | 16)) {
        Some(slot) => Err(format!("a slot cannot be aligned to {} bytes", slot.alignment)),
        None => Ok(()),
    }
}

fn check_edges<P: InstructionSet>(function: &Function<P>) -> Result<(), String> {
    let blocks = &function.blocks;
    if blocks.is_empty() {
        return Err("it has no block".into());
    }
    let mut predecessors: Table<BlockId, u32> = blocks.ids().map(|_| 0).collect();
    for &target in blocks.rows().iter().flat_map(|block| block.end.successors()) {
        blocks.get(target).ok_or_else(|| format!("there is no block {}", target.index()))?;
        predecessors[target] += 1;
    }
    for (id, block) in blocks.iter() {
        if let End::Table(table) = &block.end
            && let Some(entry) = table.entries.iter().find(|&&entry| entry as usize >= table.targets.len())
        {
            return Err(format!("the table of block {} has no target {entry}", id.index()));
        }
        let passed = if let End::Jump(_, arguments) = &block.end { Some(arguments.len()) } else { None };
        for &target in block.end.successors() {
            let (from, to) = (id.index(), target.index());
            if to == 0 {
                return Err(format!("block {from} leads to the entry"));
            }
            if passed.unwrap_or(0) != blocks[target].parameters.len() {
                return Err(format!("block {from} passes block {to} the wrong number of arguments"));
            }
            if passed.is_none() && predecessors[target] > 1 {
                return Err(format!("block {from} branches to block {to}, which has another predecessor"));
            }
        }
    }
    Ok(())
}
