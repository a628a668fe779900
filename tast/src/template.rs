//! C text that defines an import.
//!
//! Invariant: the import's own signature has only scalars and pointers to those or to `Void`, so C can declare it
//! without the program's types, and the program can call it without the text's headers.

use crate::{Name, Span, TypeId};

/// The types here are as the text sees them, so they may be `Opaque`. A value of such a type crosses by its address:
/// as the hole's parameter, or for a result as one more parameter.
#[derive(Clone, Debug)]
pub struct Template {
    pub pieces: Vec<Piece>,
    /// Where the text was written.
    pub span: Span,
    /// One for each of the import's parameters.
    pub holes: Vec<(Name, TypeId)>,
    /// The hole that runs a loop's body. It is a function pointer.
    pub loop_body: Option<usize>,
    pub result: TypeId,
    /// What follows each `#include`, and where it was asked for.
    pub headers: Vec<(Name, Span)>,
    /// Each opaque type that the text meets, the bytes that the program keeps for one, and its declaration.
    pub opaque_sizes: Vec<(TypeId, u64, Span)>,
}

#[derive(Clone, Debug)]
pub enum Piece {
    Text(Name),
    Hole(usize),
}
