//! One function's assembly as data, which can be printed or encoded.
//!
//! Invariant: one `Instruction` is what the assembler reads on one line, or a long branch that stands for two.

mod encode;
mod print;
mod verify;

pub use encode::{Encoder, encode};
pub use print::{Mark, Printer, Spelling, print};
pub use verify::verify;

use crate::code::FrameStep;
use crate::hir::Variable;
use crate::mir::Register;
use crate::module::SymbolId;
use serde::{Deserialize, Serialize};
use smelt_tast::{Span, id};

id!(Label);

/// Of every function, unless an item inside it asks for more.
pub const FUNCTION_ALIGNMENT: u32 = 16;

#[derive(Serialize, Deserialize)]
pub struct Assembly<I> {
    pub symbol: SymbolId,
    pub items: Vec<Item<I>>,
    /// How many there are.
    pub labels: u32,
    /// Each with its offset from the canonical frame address.
    pub variables: Vec<(Variable, i32)>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Item<I> {
    Instruction(I),
    Label(Label),
    /// What follows is the code for this place in the source.
    Line(Span),
    Frame(FrameStep),
    /// The code that follows seldom runs.
    Cold,
    /// Pads to a multiple of `bytes`, unless that takes more than `limit` of them.
    Align {
        bytes: u8,
        limit: u8,
    },
    Word(u32),
    /// A word that holds the distance between two labels.
    Distance {
        from: Label,
        to: Label,
    },
}

pub trait Instruction: Clone {
    /// The label that it refers to, if any.
    fn target(&self) -> Option<Label>;
    /// Takes a longer form, if its own cannot reach so far from its start and there is one. Answers whether it did.
    fn widen(&mut self, distance: i64) -> bool;
    /// The distance is from its start to its target, and must not change its size.
    fn encode(&self, distance: i32, encoder: &mut Encoder);
    /// With neither the indentation nor the end of its line.
    fn print(&self, printer: &mut Printer);
    /// Adds so many bytes of instructions that do nothing.
    fn pad(count: usize, bytes: &mut Vec<u8>);
    fn trap() -> Self;
    /// Of a real register, at its full width.
    fn register_name(register: Register) -> String;
}
