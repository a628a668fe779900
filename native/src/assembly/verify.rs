//! Checks that assembly can be encoded: each label that it names is placed once, and each symbol exists.

use super::{Assembly, Encoder, Instruction, Item, Label};
use crate::module::Module;
use smelt_tast::Id;

pub fn verify<I: Instruction>(module: &Module, assembly: &Assembly<I>) -> Result<(), String> {
    let mut is_placed = vec![false; assembly.labels as usize];
    let mut named: Vec<Label> = Vec::new();
    let mut encoder = Encoder::default();
    for item in &assembly.items {
        match item {
            Item::Label(label) => {
                let known = is_placed.get_mut(label.index());
                if std::mem::replace(known.ok_or("a label is past the count of `labels`")?, true) {
                    return Err(format!("label {} is placed twice", label.index()));
                }
            }
            Item::Instruction(instruction) => {
                named.extend(instruction.target());
                instruction.encode(0, &mut encoder);
            }
            Item::Align { bytes, .. } if !bytes.is_power_of_two() => {
                return Err(format!("code cannot be aligned to {bytes} bytes"));
            }
            Item::Distance { from, to } => named.extend([from, to]),
            _ => {}
        }
    }
    encoder.relocations.iter().try_for_each(|relocation| module.check_symbol(relocation.symbol))?;
    let lost = named.iter().find(|label| is_placed.get(label.index()) != Some(&true));
    lost.map_or(Ok(()), |label| Err(format!("label {} is named and never placed", label.index())))
}
