//! HIR's operations.
//!
//! An integer of under 32 bits is an `I32`, extended as its sign demands. A Boolean is an `I32` that is 0 or 1, and a
//! pointer an `I64`. Operands have the type of the result, unless an operation says otherwise.

use super::{Signature, SlotId, ValueId};
use crate::module::SymbolId;
use serde::{Deserialize, Serialize};
use std::sync::Arc;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Type {
    /// Of an instruction with no result.
    Void,
    I32,
    I64,
    F32,
    F64,
}

impl Type {
    pub fn is_float(self) -> bool {
        matches!(self, Type::F32 | Type::F64)
    }

    pub fn bytes(self) -> u8 {
        match self {
            Type::Void => 0,
            Type::I32 | Type::F32 => 4,
            Type::I64 | Type::F64 => 8,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Op {
    /// Defined by the block or the call that lists it.
    Supplied,

    // Constants. They are in no block, so any instruction may use them.
    /// An `I32` is held sign-extended. A float is held as its bits, an `F32`'s likewise.
    Constant(i64),
    /// So many bytes past a symbol that is not thread-local.
    Symbol(SymbolId, i32),
    Slot(SlotId),

    // Pure.
    Unary(Unary, ValueId),
    Binary(Binary, ValueId, ValueId),
    /// Of two operands of any one type, answering a Boolean.
    Compare(Condition, ValueId, ValueId),
    /// The second operand if the first, an `I32`, is not 0; else the third.
    Select(ValueId, ValueId, ValueId),
    /// The address of this thread's copy.
    ThreadLocal(SymbolId),

    // Memory, at any alignment.
    /// An integer narrower than the result is extended.
    Load(Access),
    /// An integer wider than the access is truncated.
    Store(Access, ValueId),
    /// The two runs are the same or apart. Lowering calls libc for long ones, so this may be unrolled.
    Copy {
        to: ValueId,
        from: ValueId,
        size: u32,
    },
    /// Likewise.
    Zero {
        to: ValueId,
        size: u32,
    },
    /// Sequentially consistent. Stores the last operand if it finds the first, and answers whether it did.
    CompareAndSwap(Access, ValueId, ValueId),
    Fence,

    Call(Box<Call>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Unary {
    /// Of an integer or a float.
    Negate,
    Not,
    CountOnes,
    /// Of 0, the width.
    LeadingZeros,
    TrailingZeros,
    SwapBytes,
    SquareRoot,
    /// Extends the low 8, 16 or 32 bits of an integer of either type.
    Extend {
        bits: u8,
        signed: bool,
    },
    /// From `I64` to `I32`.
    Truncate,
    /// The same bits, from an integer to a float of its size or back.
    BitCast,
    /// From one float type to the other.
    ConvertFloat,
    /// From a signed integer of either type. Lowering builds the unsigned conversions from these two.
    ToFloat,
    /// Towards zero, to a signed integer of either type. Out of range, the result is any value.
    ToInteger,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Binary {
    /// These three take integers, which wrap, or floats.
    Add,
    Subtract,
    Multiply,
    FloatDivide,
    /// May trap for a divisor of 0 and for minimum / -1, so it must stay behind the tests that rule those out.
    Divide {
        signed: bool,
    },
    Remainder {
        signed: bool,
    },
    /// Only of `I64`.
    MultiplyHigh {
        signed: bool,
    },
    And,
    Or,
    Xor,
    /// A count is an integer of either type, and acts modulo the width.
    ShiftLeft,
    ShiftRight {
        signed: bool,
    },
    RotateLeft,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Condition {
    /// With a NaN only `NotEqual` holds, so an ordering of floats has no opposite. Floats count as signed.
    Equal,
    NotEqual,
    Less {
        signed: bool,
    },
    LessOrEqual {
        signed: bool,
    },
    AddOverflows {
        signed: bool,
    },
    SubtractOverflows {
        signed: bool,
    },
    MultiplyOverflows {
        signed: bool,
    },
}

/// The bytes at `address + offset`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Access {
    pub address: ValueId,
    pub offset: i32,
    /// 1, 2, 4 or 8.
    pub bytes: u8,
    /// How a load extends them.
    pub signed: bool,
    pub order: Order,
    pub region: Region,
}

/// A kind of memory. Accesses of two different regions never touch the same byte, unless one is `Region::ANY`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Region(pub u32);

impl Region {
    pub const ANY: Region = Region(0);
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Order {
    Plain,
    /// Done once, at its own width, and in order with others of its kind.
    Volatile,
    /// Sequentially consistent, on an aligned integer.
    Atomic,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Call {
    /// A `Symbol` makes the call direct.
    pub callee: ValueId,
    pub signature: Arc<Signature>,
    pub arguments: Vec<ValueId>,
    pub results: Vec<ValueId>,
}

macro_rules! each_operand {
    ($op:expr, $visit:ident, $($reference:tt)+) => {
        match $op {
            Op::Supplied | Op::Constant(_) | Op::Symbol(..) | Op::Slot(_) | Op::ThreadLocal(_) | Op::Fence => {}
            Op::Unary(_, a) | Op::Zero { to: a, .. } | Op::Load(Access { address: a, .. }) => $visit(a),
            Op::Binary(_, a, b)
            | Op::Compare(_, a, b)
            | Op::Copy { to: a, from: b, .. }
            | Op::Store(Access { address: a, .. }, b) => [a, b].into_iter().for_each($visit),
            Op::Select(a, b, c) | Op::CompareAndSwap(Access { address: a, .. }, b, c) => {
                [a, b, c].into_iter().for_each($visit)
            }
            Op::Call(call) => {
                $visit($($reference)+ call.callee);
                ($($reference)+ call.arguments).into_iter().for_each($visit)
            }
        }
    };
}

impl Op {
    pub fn is_constant(&self) -> bool {
        matches!(self, Op::Constant(_) | Op::Symbol(..) | Op::Slot(_))
    }

    /// Whether it must run even if nothing uses its result.
    pub fn has_effect(&self) -> bool {
        match self {
            Op::Load(access) => access.order != Order::Plain,
            Op::Store(..) | Op::Copy { .. } | Op::Zero { .. } | Op::CompareAndSwap(..) | Op::Fence | Op::Call(_) => {
                true
            }
            _ => false,
        }
    }

    pub fn each_operand(&self, mut visit: impl FnMut(ValueId)) {
        let mut visit = |operand: &ValueId| visit(*operand);
        each_operand!(self, visit, &)
    }

    pub fn each_operand_mut(&mut self, mut visit: impl FnMut(&mut ValueId)) {
        each_operand!(self, visit, &mut)
    }
}
