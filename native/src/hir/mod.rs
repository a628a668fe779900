//! HIR: static single assignment with block parameters, the same for every processor.
//!
//! Lowering has already split structs for the calling convention, so only a `Signature` names registers.

pub mod analysis;
mod op;
pub mod passes;
mod print;
mod verify;

pub use op::*;
pub use print::{graph, print};
pub use verify::verify;

use crate::module::SymbolId;
use serde::{Deserialize, Serialize};
use smelt_tast::{Inlining, Name, Span, Table, TypeId, id};
use std::sync::Arc;

id!(BlockId);
id! {
    /// An instruction and its result, a constant, or a parameter.
    ValueId
}
id!(SlotId);

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Function {
    pub symbol: SymbolId,
    pub span: Span,
    pub signature: Arc<Signature>,
    pub inlining: Inlining,
    /// Those that `BlockId::ENTRY` does not lead to mean nothing.
    pub blocks: Table<BlockId, Block>,
    pub values: Table<ValueId, Value>,
    /// Those that no instruction uses take no room.
    pub slots: Table<SlotId, Slot>,
    /// Empty without debug information.
    pub variables: Vec<(Variable, SlotId)>,
}

impl BlockId {
    /// Its parameters are the function's, and nothing jumps to it.
    pub const ENTRY: BlockId = BlockId(0);
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Block {
    pub parameters: Vec<ValueId>,
    pub body: Vec<ValueId>,
    pub end: End,
    pub end_span: Span,
    /// It runs only when a check fails, the stack unwinds or the like.
    pub cold: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Value {
    pub op: Op,
    pub ty: Type,
    pub span: Span,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum End {
    Jump(Edge),
    /// Takes the first edge if an `I32` is not 0.
    Branch(ValueId, [Edge; 2]),
    /// Each key, held as a `Constant` is, has the index of its edge. Any other value takes the last edge.
    Switch {
        value: ValueId,
        keys: Vec<(i64, u32)>,
        edges: Vec<Edge>,
    },
    Return(Vec<ValueId>),
    Unreachable,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Edge {
    pub to: BlockId,
    pub arguments: Vec<ValueId>,
}

/// Room in the frame.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Slot {
    pub size: u32,
    /// At most 16. Lowering aligns anything stricter by itself, inside a larger slot.
    pub alignment: u32,
}

/// What a debugger shows for a slot.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Variable {
    pub name: Name,
    pub ty: TypeId,
    pub is_parameter: bool,
    /// From its declaration to the end of its block.
    pub scope: Span,
    /// Where it lies in the slot.
    pub offset: u32,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Signature {
    pub parameters: Vec<(Type, Location)>,
    /// Always in registers.
    pub results: Vec<(Type, Location)>,
    /// The room that the caller leaves at the top of its stack, with the 32 bytes that Windows asks for.
    pub stack_size: u32,
    /// What the strictest argument there asks of the caller's stack pointer, which is always a multiple of 16.
    pub stack_alignment: u32,
}

/// An offset counts from the caller's stack pointer just before the call.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Location {
    /// As the processor encodes it, among the integer or the float registers as the type says.
    Register(u8),
    /// Under 4 bytes only on Apple's AArch64, where the callee reads them zero-extended.
    Stack { offset: u32, bytes: u8 },
    /// System V's struct by value. The caller gives an address to copy from, and the callee gets that of the copy.
    Block { offset: u32, size: u32 },
}

impl Edge {
    pub fn to(block: BlockId) -> Edge {
        Edge { to: block, arguments: Vec::new() }
    }
}

impl End {
    pub fn edges(&self) -> &[Edge] {
        match self {
            End::Jump(edge) => std::slice::from_ref(edge),
            End::Branch(_, edges) => edges,
            End::Switch { edges, .. } => edges,
            End::Return(_) | End::Unreachable => &[],
        }
    }

    pub fn edges_mut(&mut self) -> &mut [Edge] {
        match self {
            End::Jump(edge) => std::slice::from_mut(edge),
            End::Branch(_, edges) => edges,
            End::Switch { edges, .. } => edges,
            End::Return(_) | End::Unreachable => &mut [],
        }
    }

    /// The edges' arguments are among them.
    pub fn each_operand(&self, mut visit: impl FnMut(ValueId)) {
        match self {
            End::Branch(value, _) | End::Switch { value, .. } => visit(*value),
            End::Return(values) => values.iter().copied().for_each(&mut visit),
            End::Jump(_) | End::Unreachable => {}
        }
        self.edges().iter().flat_map(|edge| &edge.arguments).copied().for_each(visit);
    }

    pub fn each_operand_mut(&mut self, mut visit: impl FnMut(&mut ValueId)) {
        match self {
            End::Branch(value, _) | End::Switch { value, .. } => visit(value),
            End::Return(values) => values.iter_mut().for_each(&mut visit),
            End::Jump(_) | End::Unreachable => {}
        }
        self.edges_mut().iter_mut().flat_map(|edge| &mut edge.arguments).for_each(visit);
    }
}

impl Function {
    pub fn add_block(&mut self) -> BlockId {
        let (parameters, body) = (Vec::new(), Vec::new());
        self.blocks.push(Block { parameters, body, end: End::Unreachable, end_span: Span::NONE, cold: false })
    }

    pub fn add_parameter(&mut self, block: BlockId, ty: Type) -> ValueId {
        let parameter = self.add_value(Op::Supplied, ty, Span::NONE);
        self.blocks[block].parameters.push(parameter);
        parameter
    }

    /// The value is in no block yet.
    pub fn add_value(&mut self, op: Op, ty: Type, span: Span) -> ValueId {
        self.values.push(Value { op, ty, span })
    }

    /// Wraps the bits to the type.
    pub fn constant(&mut self, bits: i64, ty: Type) -> ValueId {
        let bits = if ty.bytes() == 4 { i64::from(bits as i32) } else { bits };
        self.add_value(Op::Constant(bits), ty, Span::NONE)
    }

    pub fn as_constant(&self, value: ValueId) -> Option<i64> {
        match self.values[value].op {
            Op::Constant(bits) => Some(bits),
            _ => None,
        }
    }
}
