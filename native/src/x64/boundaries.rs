//! Keeps jumps and short loops off 32-byte boundaries.
//!
//! Skylake and its kin cannot cache the decoded form of a line in which a jump, or a comparison fused with one, crosses
//! or reaches such a boundary. A loop with one of those can take twice as long.

use super::instruction::{Address, Arithmetic, Base, Instruction, Mnemonic, Operand};
use crate::assembly::{self, Assembly, Encoder, Instruction as _, Item};
use rustc_hash::FxHashMap;

const LINE: u8 = 32;
const SHORT_LOOP: u8 = 3 * LINE;

pub fn run(assembly: &mut Assembly<Instruction>) {
    // It settles the size of each jump, or nearly: padding may yet widen a few.
    assembly::encode(assembly);
    align_short_loops(assembly);
    let old = std::mem::take(&mut assembly.items);
    let items = &mut assembly.items;
    items.reserve(old.len() + old.len() / 4);
    let (mut encoder, mut is_cold) = (Encoder::default(), false);
    // The last instruction and its index, unless a label has followed it.
    let mut last: Option<(usize, Instruction)> = None;
    for item in old {
        match item {
            // A linker rewrites the sequence that such a prefix is part of.
            Item::Instruction(_) if last.is_some_and(|(_, before)| before.mnemonic == Mnemonic::WidePrefix) => {
                last = None
            }
            Item::Instruction(jump) if is_jump(jump.mnemonic) && !is_cold => {
                let is_conditional = matches!(jump.mnemonic, Mnemonic::Jump { when: Some(_), .. });
                let fused = last.take().filter(|(_, before)| is_conditional && fuses(before));
                encoder.bytes.clear();
                fused.iter().map(|(_, before)| before).chain([&jump]).for_each(|each| each.encode(0, &mut encoder));
                let mut start = fused.map_or(items.len(), |(index, _)| index);
                // Before a label, it is skipped by those that jump there.
                while start > 0 && matches!(items[start - 1], Item::Label(_) | Item::Line(_)) {
                    start -= 1;
                }
                items.insert(start, Item::Align { bytes: LINE, limit: encoder.bytes.len() as u8 });
            }
            Item::Instruction(instruction) => last = Some((items.len(), instruction)),
            Item::Label(_) => last = None,
            Item::Cold => is_cold = true,
            _ => {}
        }
        items.push(item);
    }
}

/// Pads before a short loop only where that makes it span one line fewer.
fn align_short_loops(assembly: &mut Assembly<Instruction>) {
    let mut encoder = Encoder::default();
    // For the label of each loop, the index of its alignment and its offset.
    let mut starts = FxHashMap::default();
    for index in 1..assembly.items.len() {
        match assembly.items[index] {
            Item::Label(label) if matches!(assembly.items[index - 1], Item::Align { .. }) => {
                starts.insert(label, (index - 1, encoder.bytes.len()));
            }
            Item::Instruction(instruction) => {
                instruction.encode(0, &mut encoder);
                if let Mnemonic::Jump { to, .. } = instruction.mnemonic
                    && let Some(&(alignment, start)) = starts.get(&to)
                    && let Ok(size @ ..=SHORT_LOOP) = u8::try_from(encoder.bytes.len() - start)
                {
                    assembly.items[alignment] = Item::Align { bytes: LINE, limit: size % LINE };
                }
            }
            Item::Cold => break,
            _ => {}
        }
    }
    assembly.items.retain(|item| !matches!(item, Item::Align { limit: 0, .. }));
}

/// Not `ret`, since Windows recognises an epilogue by its exact instructions.
fn is_jump(mnemonic: Mnemonic) -> bool {
    use Mnemonic::*;
    matches!(mnemonic, Jump { .. } | JumpThrough | Call(_) | CallThrough)
}

fn fuses(&Instruction { mnemonic, to, from, .. }: &Instruction) -> bool {
    let is_relative =
        |operand| matches!(operand, Operand::Memory(Address { base: Base::Symbol(..) | Base::Label(_), .. }));
    let in_memory = matches!(to, Operand::Memory(_));
    let kind_fuses = match mnemonic {
        Mnemonic::Test | Mnemonic::COMPARE => !(in_memory && matches!(from, Operand::Immediate(_))),
        Mnemonic::Arithmetic(Arithmetic::Add | Arithmetic::Subtract | Arithmetic::And) => !in_memory,
        _ => false,
    };
    kind_fuses && !is_relative(to) && !is_relative(from)
}
