//! The C calling conventions: where each part of each argument and result goes.
//!
//! Invariant: Smelt's own functions follow them too, so any function's address may go to C.

mod aapcs;
mod system_v;
mod windows;

use super::Lowering;
use crate::hir::{self, Location, Type};
use crate::machine::{Format, Machine, Processor};
use smelt_tast::layout::Layout;
use smelt_tast::{Signature, Span, TypeId, TypeKind};
use std::rc::Rc;
use std::sync::Arc;

/// No convention looks inside anything larger.
const LARGEST_SPLIT: u64 = 32;

pub struct Plan {
    pub parameters: Vec<Passing>,
    pub result: Passing,
    /// System V tells a variadic function, in a last argument, how many of these hold arguments.
    pub float_registers: Option<u8>,
    /// Its parameters are the result's address if it needs one, then each parameter's values in turn.
    pub signature: Arc<hir::Signature>,
}

pub enum Passing {
    /// One value for each. A scalar has one, but for a variadic float on Windows, which goes twice.
    Pieces(Vec<Piece>),
    /// The address of a copy, or of room for the result.
    Pointer,
    /// See `Location::Block`.
    Block,
}

/// Some bytes of a value.
#[derive(Clone, Copy)]
pub struct Piece {
    pub offset: u32,
    pub bytes: u8,
    pub ty: Type,
}

impl Piece {
    const POINTER: Piece = Piece { offset: 0, bytes: 8, ty: Type::I64 };

    fn integer(offset: u32, bytes: u8) -> Piece {
        Piece { offset, bytes, ty: if bytes > 4 { Type::I64 } else { Type::I32 } }
    }
}

/// What a convention needs to know of a type.
struct Operand {
    layout: Layout,
    is_aggregate: bool,
    /// The scalars in it, unless it is over `LARGEST_SPLIT`. Those of a union overlap.
    scalars: Vec<Piece>,
    /// Some part of it has padding or is an array of no elements, even if a union lays another part over that.
    has_gap: bool,
    /// It stands for a `...`.
    is_extra: bool,
}

impl Operand {
    /// Each run of eight bytes, as an integer.
    fn words(&self) -> Vec<Piece> {
        let size = self.layout.size as u32;
        (0..size).step_by(8).map(|offset| Piece::integer(offset, (size - offset).min(8) as u8)).collect()
    }
}

/// Hands out locations, and writes them in the signature.
#[derive(Default)]
struct Allocator {
    signature: hir::Signature,
    integers: usize,
    floats: usize,
}

impl Allocator {
    fn pass(&mut self, piece: Piece, register: u8) {
        self.signature.parameters.push((piece.ty, Location::Register(register)));
    }

    fn answer(&mut self, piece: Piece, register: u8) {
        self.signature.results.push((piece.ty, Location::Register(register)));
    }

    /// Answers the offset of so much room on the stack.
    fn reserve(&mut self, size: u64, alignment: u64) -> u32 {
        let offset = u64::from(self.signature.stack_size).next_multiple_of(alignment);
        self.signature.stack_size = offset.saturating_add(size).min(1 << 31) as u32;
        self.signature.stack_alignment = self.signature.stack_alignment.max(alignment as u32);
        offset as u32
    }

    /// Puts pieces on the stack as they lie in memory, in room of this layout.
    fn spill(&mut self, pieces: &[Piece], size: u64, alignment: u64) {
        let start = self.reserve(size, alignment);
        for piece in pieces {
            let bytes = piece.ty.bytes().min(size.min(8) as u8);
            self.signature.parameters.push((piece.ty, Location::Stack { offset: start + piece.offset, bytes }));
        }
    }

    fn finish(mut self, parameters: Vec<Passing>, result: Passing, float_registers: Option<u8>) -> Plan {
        self.signature.stack_size = self.signature.stack_size.next_multiple_of(16);
        Plan { parameters, result, float_registers, signature: Arc::new(self.signature) }
    }
}

impl Lowering<'_> {
    /// The parameters past the first `named` are a variadic call's further arguments.
    pub fn plan(&mut self, signature: Signature, named: usize, span: Span) -> Rc<Plan> {
        let key = (signature, named);
        if let Some(known) = self.plans.get(&key) {
            return known.clone();
        }
        let signature = &key.0;
        let parameters = signature.parameters.iter().enumerate();
        let parameters: Vec<Operand> = parameters.map(|(index, &ty)| self.operand(ty, index >= named, span)).collect();
        let result = self.operand(signature.result, false, span);
        let plan = Rc::new(match self.module.machine {
            Machine { processor: Processor::Arm64, format } => {
                aapcs::plan(&parameters, &result, format == Format::MachO)
            }
            Machine { format: Format::Coff, .. } => windows::plan(&parameters, &result, signature.variadic),
            _ => system_v::plan(&parameters, &result, signature.variadic),
        });
        let hir::Signature { stack_size, stack_alignment, .. } = *plan.signature;
        if u64::from(stack_size) + u64::from(stack_alignment) > super::LARGEST_REACH / 2 {
            self.refuse(span, "arguments that come near 1 GB together");
        }
        self.plans.insert(key, plan.clone());
        plan
    }

    fn operand(&mut self, ty: TypeId, is_extra: bool, span: Span) -> Operand {
        let (layout, is_aggregate) = (self.layout(ty, span), self.is_aggregate(ty));
        let mut operand = Operand { layout, is_aggregate, scalars: Vec::new(), has_gap: false, is_extra };
        if (1..=LARGEST_SPLIT).contains(&layout.size) {
            self.flatten(ty, 0, &mut operand);
        }
        operand
    }

    fn flatten(&mut self, ty: TypeId, offset: u64, into: &mut Operand) {
        match &self.program.types[ty].kind {
            &TypeKind::Array { element, length } => match self.layout(element, Span::NONE).size {
                size if size == 0 || length == 0 => into.has_gap = true,
                size => (0..length).for_each(|index| self.flatten(element, offset + index * size, into)),
            },
            TypeKind::Struct(definition) => {
                let record = self.record(ty);
                let sizes = definition.fields.iter().map(|field| self.layout(field.ty, Span::NONE).size);
                let filled = sizes.fold(0, |sum, size| if definition.union { size.max(sum) } else { sum + size });
                if filled == 0 {
                    // C gets a struct of one byte in its place.
                    return self.flatten(TypeId::UINT8, offset, into);
                }
                into.has_gap |= filled < record.whole.size;
                for (field, start) in definition.fields.iter().zip(&record.offsets) {
                    self.flatten(field.ty, offset + start, into);
                }
            }
            _ => {
                let shape = self.shape(ty);
                into.scalars.push(Piece { offset: offset as u32, bytes: shape.bytes, ty: shape.ty });
            }
        }
    }
}
