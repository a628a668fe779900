//! From assembly to bytes, with each branch in the shortest form that reaches.
//!
//! Invariant: an instruction that refers to no label is encoded once, so relaxation walks only the other items.

use super::{Assembly, FUNCTION_ALIGNMENT, Instruction, Item, Label};
use crate::code::{Code, Relocation, RelocationKind};
use crate::hir::analysis::filled;
use crate::module::SymbolId;
use smelt_tast::Table;
use std::ops::Range;

/// Widening one branch may put another out of reach. After so many rounds all are widened, which bounds the work.
const ROUNDS: usize = 12;

#[derive(Default)]
pub struct Encoder {
    pub bytes: Vec<u8>,
    pub relocations: Vec<Relocation>,
    data: Vec<Range<u32>>,
}

impl Encoder {
    /// Of the four bytes that come next.
    pub fn relocate(&mut self, kind: RelocationKind, symbol: SymbolId, addend: i64) {
        self.relocations.push(Relocation { offset: self.bytes.len() as u32, kind, symbol, addend });
    }

    pub fn word(&mut self, word: u32) {
        self.bytes.extend_from_slice(&word.to_le_bytes());
    }

    /// A word that is no instruction.
    pub fn data_word(&mut self, word: u32) {
        let here = self.bytes.len() as u32;
        let start = self.data.pop_if(|last| last.end == here).map_or(here, |last| last.start);
        self.data.push(start..here + 4);
        self.word(word);
    }
}

/// An item whose offset matters.
struct Piece {
    item: u32,
    /// How many bytes of the other items come before it.
    settled: u32,
    offset: u32,
    size: u32,
}

/// Leaves each branch of the assembly in the form that it was given.
pub fn encode<I: Instruction>(assembly: &mut Assembly<I>) -> Code {
    let mut settled = Encoder { bytes: Vec::with_capacity(5 * assembly.items.len()), ..Encoder::default() };
    let (mut pieces, mut scratch) = (Vec::with_capacity(2 * assembly.labels as usize + 8), Encoder::default());
    for (index, item) in assembly.items.iter().enumerate() {
        let size = match item {
            Item::Instruction(instruction) if instruction.target().is_none() => {
                instruction.encode(0, &mut settled);
                continue;
            }
            Item::Instruction(instruction) => size_of(instruction, &mut scratch),
            Item::Word(_) | Item::Distance { .. } => 4,
            Item::Label(_) | Item::Line(_) | Item::Frame(_) | Item::Cold | Item::Align { .. } => 0,
        };
        pieces.push(Piece { item: index as u32, settled: settled.bytes.len() as u32, offset: 0, size });
    }
    let labels = relax(assembly, &mut pieces, &mut scratch);

    let size = settled.bytes.len() + pieces.iter().map(|piece| piece.size as usize).sum::<usize>();
    let mut encoder = Encoder { bytes: Vec::with_capacity(size + 8), ..Encoder::default() };
    encoder.relocations.reserve(settled.relocations.len());
    let (mut lines, mut frame_steps, mut alignment) = (Vec::new(), Vec::new(), FUNCTION_ALIGNMENT);
    let (mut copied, mut relocations) = (0, settled.relocations.into_iter().peekable());
    let mut copy_up_to = |end: u32, encoder: &mut Encoder| {
        let shift = encoder.bytes.len() as u32 - copied;
        while let Some(relocation) = relocations.next_if(|relocation| relocation.offset < end) {
            encoder.relocations.push(Relocation { offset: relocation.offset + shift, ..relocation });
        }
        encoder.bytes.extend_from_slice(&settled.bytes[copied as usize..end as usize]);
        copied = end;
    };
    for &Piece { item, settled, offset, size } in &pieces {
        copy_up_to(settled, &mut encoder);
        match assembly.items[item as usize] {
            Item::Instruction(ref instruction) => {
                let distance = instruction.target().map_or(0, |target| labels[target].wrapping_sub(offset));
                instruction.encode(distance as i32, &mut encoder);
            }
            Item::Label(_) | Item::Cold => {}
            Item::Line(span) => {
                lines.pop_if(|&mut (start, _)| start == offset);
                lines.push((offset, span));
            }
            Item::Frame(step) => frame_steps.push((offset, step)),
            Item::Align { bytes, .. } => {
                alignment = alignment.max(bytes.into());
                I::pad(size as usize, &mut encoder.bytes);
            }
            Item::Word(word) => encoder.data_word(word),
            Item::Distance { from, to } => encoder.data_word(labels[to].wrapping_sub(labels[from])),
        }
    }
    copy_up_to(settled.bytes.len() as u32, &mut encoder);
    let (symbol, variables) = (assembly.symbol, assembly.variables.clone());
    let Encoder { bytes, relocations, data } = encoder;
    Code { symbol, bytes, alignment, data, relocations, lines, frame_steps, variables }
}

fn size_of<I: Instruction>(instruction: &I, scratch: &mut Encoder) -> u32 {
    scratch.bytes.clear();
    scratch.data.clear();
    instruction.encode(0, scratch);
    scratch.bytes.len() as u32
}

/// Gives each piece its offset and size, and answers the labels' offsets.
fn relax<I: Instruction>(assembly: &mut Assembly<I>, pieces: &mut [Piece], scratch: &mut Encoder) -> Table<Label, u32> {
    let mut labels = filled(assembly.labels as usize, 0);
    for round in 0.. {
        let mut grown = 0;
        for piece in pieces.iter_mut() {
            piece.offset = piece.settled + grown;
            match assembly.items[piece.item as usize] {
                Item::Label(label) => labels[label] = piece.offset,
                Item::Align { bytes, limit } => {
                    let padding = piece.offset.next_multiple_of(bytes.into()) - piece.offset;
                    piece.size = if padding <= limit.into() { padding } else { 0 };
                }
                _ => {}
            }
            grown += piece.size;
        }
        let mut changed = false;
        for piece in pieces.iter_mut() {
            let Item::Instruction(instruction) = &mut assembly.items[piece.item as usize] else { continue };
            let distance = instruction.target().map_or(0, |target| i64::from(labels[target]) - i64::from(piece.offset));
            if instruction.widen(if round < ROUNDS { distance } else { i64::from(i32::MAX) }) {
                piece.size = size_of(instruction, scratch);
                changed = true;
            }
        }
        if !changed {
            break;
        }
    }
    labels
}
