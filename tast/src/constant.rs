//! Values that are known before the program runs.

use crate::{FunctionId, GlobalId, Name, TypeId, id};
use serde::{Deserialize, Serialize};
use std::sync::Arc;

id! {
    /// In the front end, an object in the evaluator's heap. In a traced program, a row of `Program::objects`.
    ObjectId
}

/// A value of a type that its holder knows. Each value of a scalar or managed type has exactly one form.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Constant {
    /// `void`, nil, a null pointer, or a struct or array that is all of those and zeros. Never a scalar.
    Zero,
    /// An integer, character, enum or Boolean as `Scalar::wrap` gives it, or a pointer's non-zero address. In the
    /// front end that address may lie in the evaluator's memory; tracing turns those into `Address`.
    Integer(i64),
    /// The bits of an `f64`. A `Float32` is held widened.
    Float(u64),
    /// A struct's fields or an array's elements.
    Aggregate(Arc<[Constant]>),
    /// An array of 8-bit elements, or any union or aggregate with no address in it, as the target's memory holds it.
    Bytes(Arc<[u8]>),
    /// A union, through one of its fields.
    Member(u32, Arc<Constant>),
    Function(FunctionId),
    /// A pointer to read-only text. A NUL follows these bytes.
    CString(Arc<[u8]>),
    /// A pointer to so many bytes past the start of a global.
    Address(GlobalId, u64),
    /// A macro or enumerator that a C header defines.
    Named(Name),

    // Managed values, gone after lowering.
    SmallInteger(i64),
    /// A value of an unmanaged type, in a managed variable.
    Boxed(TypeId, Arc<Constant>),
    Object(ObjectId),
}

impl Constant {
    pub fn float(value: f64) -> Constant {
        Constant::Float(value.to_bits())
    }

    pub fn boolean(value: bool) -> Constant {
        Constant::Integer(value.into())
    }
}

/// An object that compile-time code left behind.
#[derive(Clone, Debug)]
pub struct Object {
    /// 0 until something asks for it.
    pub identity_hash: u32,
    pub body: ObjectBody,
}

#[derive(Clone, Debug)]
pub enum ObjectBody {
    /// `elements` is `Bytes` for 8-bit elements, `Aggregate` for others, and `Zero` if the class has none.
    Instance { class: TypeId, fields: Vec<Constant>, elements: Constant },
    /// A mutable capture is the `Object` of its `Cell`.
    Closure { ty: TypeId, function: FunctionId, captures: Vec<Constant> },
    /// A mutable variable that closures share.
    Cell { ty: TypeId, value: Constant },
}

/// Identity hashes have this many bits on every target.
pub const IDENTITY_HASH_BITS: u32 = 22;
pub const IDENTITY_HASH_MULTIPLIER: u32 = 1_664_525;

/// The identity hash that is handed out after `previous`. The first follows 1, and none is 0.
pub fn next_identity_hash(previous: u32) -> u32 {
    previous.wrapping_mul(IDENTITY_HASH_MULTIPLIER) & ((1 << IDENTITY_HASH_BITS) - 1)
}
