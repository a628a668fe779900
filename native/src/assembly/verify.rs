//! Checks that assembly can be encoded: each label that it names is placed once.

use super::{Assembly, Instruction, Item, Label};
use smelt_tast::Id;

pub fn verify<I: Instruction>(assembly: &Assembly<I>) -> Result<(), String> {
    let mut is_placed = vec![false; assembly.labels as usize];
    let mut named: Vec<Label> = Vec::new();
    for item in &assembly.items {
        match item {
            Item::Label(label) => {
                let known = is_placed.get_mut(label.index());
                if std::mem::replace(known.ok_or("a label is past the count of `labels`")?, true) {
                    return Err(format!("label {} is placed twice", label.index()));
                }
            }
            Item::Instruction(instruction) => named.extend(instruction.target()),
            Item::Distance { from, to } => named.extend([from, to]),
            _ => {}
        }
    }
    let lost = named.iter().find(|label| is_placed.get(label.index()) != Some(&true));
    lost.map_or(Ok(()), |label| Err(format!("label {} is named and never placed", label.index())))
}
