//! Drops a test for zero whose answer the arithmetic just before it has left in the flags.
//!
//! Invariant: flags are read only by the instructions that directly follow their test, and never past a label.

use super::instruction::{Arithmetic, Code, Instruction, Mnemonic, Operand};
use crate::assembly::{Assembly, Item};

pub fn run(assembly: &mut Assembly<Instruction>) {
    let items = &assembly.items;
    let code = || items.iter().enumerate().filter(|(_, item)| !matches!(item, Item::Line(_)));
    let triples = code().zip(code().skip(1)).zip(code().skip(2));
    let needless = triples.filter_map(|(((_, before), (index, test)), (_, after))| match (before, test, after) {
        (Item::Instruction(before), Item::Instruction(test), Item::Instruction(after)) => {
            repeats(before, test, after).then_some(index)
        }
        _ => None,
    });
    let mut needless = needless.collect::<Vec<_>>().into_iter().peekable();
    let mut indices = 0..;
    assembly.items.retain(|_| indices.next().is_some_and(|index| needless.next_if_eq(&index).is_none()));
}

fn repeats(before: &Instruction, test: &Instruction, after: &Instruction) -> bool {
    let (Mnemonic::Arithmetic(kind), Mnemonic::Jump { when: Some(code), .. }) = (before.mnemonic, after.mnemonic)
    else {
        return false;
    };
    let tests_result = matches!(before.to, Operand::Register(_))
        && *test == Instruction::new(Mnemonic::Test, before.size, before.to, before.to);
    tests_result
        && match kind {
            Arithmetic::And | Arithmetic::Or | Arithmetic::Xor => true,
            Arithmetic::Add | Arithmetic::Subtract => matches!(code, Code::Equal | Code::NotEqual),
            Arithmetic::Compare => false,
        }
}
