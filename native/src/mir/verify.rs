//! Checks MIR's rules before allocation, which itself checks that a definition comes before each use.

use super::{BlockId, End, Function, InstructionSet, Register, Role};
use smelt_tast::{Id, Table};

/// It changes nothing, but registers can be visited only for writing.
pub fn verify<P: InstructionSet>(function: &mut Function<P>) -> Result<(), String> {
    check_edges(function)?;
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
        let passed = if let End::Jump(_, arguments) = &block.end { Some(arguments.len()) } else { None };
        for &target in block.end.successors() {
            let (from, to) = (id.index(), target.index());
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
