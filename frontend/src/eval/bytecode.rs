//! The register bytecode.
//!
//! All functions share one run of instructions. A frame's register 0 holds its closure, and its arguments follow; a
//! caller builds them at the top of its own registers, which then become the bottom of the callee's.

use super::small::{Orders, SmallOperation};
use super::word::{Format, Word};
use smelt_tast::{FunctionId, MessageId, Primitive, Scalar, TypeId};

pub type Register = u16;
/// The index of an instruction; while a function is being compiled, that of a label.
pub type Pc = u32;

/// An integer type, as the number of high bits of a word that it does not use.
#[derive(Clone, Copy, Debug)]
pub struct Width {
    pub unused: u8,
    pub signed: bool,
}

impl Width {
    #[inline(always)]
    pub fn holds_sum(self, left: Word, right: Word) -> bool {
        let sum = if self.signed {
            (left as i64).checked_add(right as i64).map(|sum| sum as u64)
        } else {
            left.checked_add(right)
        };
        sum.is_some_and(|sum| self.wrap(sum) == sum)
    }

    #[inline(always)]
    pub fn wrap(self, word: Word) -> Word {
        let high = word.wrapping_shl(self.unused.into());
        if self.signed {
            (high as i64).wrapping_shr(self.unused.into()) as u64
        } else {
            high.wrapping_shr(self.unused.into())
        }
    }
}

/// Where a call's registers start, how many arguments it has, and where its result goes.
#[derive(Clone, Copy, Debug)]
pub struct Call {
    pub to: Register,
    pub window: Register,
    pub count: u16,
}

/// Where this applies, it skips so many instructions, which deal with all other cases.
#[derive(Clone, Copy, Debug)]
pub struct SmallSite {
    pub to: Register,
    pub left: Register,
    pub skip: u8,
}

/// An element of an object, whose first lies `start` bytes in.
#[derive(Clone, Copy, Debug)]
#[repr(Rust, packed(2))]
pub struct Element {
    pub object: Register,
    pub index: Register,
    pub start: u32,
    pub checked: bool,
}

/// `to` is the register that gets the result.
#[rustfmt::skip]
#[derive(Clone, Copy, Debug)]
pub enum Op {
    Constant { to: Register, word: Word },
    Move { to: Register, from: Register },

    // The commonest cases of what `fold` defines.
    Add { to: Register, left: Register, right: Register, width: Width },
    AddConstant { to: Register, left: Register, right: Word, width: Width },
    Subtract { to: Register, left: Register, right: Register, width: Width },
    Multiply { to: Register, left: Register, right: Register, width: Width },
    MultiplyConstant { to: Register, left: Register, right: Word, width: Width },
    Divide { to: Register, left: Register, right: Register, width: Width, wants_remainder: bool },
    And { to: Register, left: Register, right: Register },
    AndConstant { to: Register, left: Register, right: Word },
    Or { to: Register, left: Register, right: Register },
    Xor { to: Register, left: Register, right: Register },
    ShiftLeftBy { to: Register, from: Register, count: u8, width: Width },
    ShiftRightBy { to: Register, from: Register, count: u8, signed: bool },
    Wrap { to: Register, from: Register, width: Width },
    AddFloat { to: Register, left: Register, right: Register },
    SubtractFloat { to: Register, left: Register, right: Register },
    MultiplyFloat { to: Register, left: Register, right: Register },
    DivideFloat { to: Register, left: Register, right: Register },
    // All the others.
    Unary { to: Register, from: Register, primitive: Primitive, scalar: Scalar },
    Binary { to: Register, left: Register, right: Register, primitive: Primitive, scalar: Scalar },
    Convert { to: Register, from: Register, source: Scalar, result: Scalar },
    BitCast { to: Register, from: Register, source: Scalar, result: Scalar },

    // A jump backwards takes a step.
    Jump { target: Pc },
    JumpIfEqual { left: Register, right: Register, target: Pc },
    JumpIfNotEqual { left: Register, right: Register, target: Pc },
    JumpIfLess { left: Register, right: Register, target: Pc },
    JumpIfNotLess { left: Register, right: Register, target: Pc },
    /// Unsigned.
    JumpIfBelow { left: Register, right: Register, target: Pc },
    JumpIfNotBelow { left: Register, right: Register, target: Pc },
    JumpIfIs { left: Register, right: Word, target: Pc },
    JumpIfIsNot { left: Register, right: Word, target: Pc },
    JumpIfUnder { left: Register, right: i64, target: Pc },
    JumpIfAtLeast { left: Register, right: i64, target: Pc },
    /// These jump if their test answers `sense`.
    JumpIfLessFloat { left: Register, right: Register, or_equal: bool, sense: bool, target: Pc },
    JumpIfSumFits { left: Register, right: Register, width: Width, sense: bool, target: Pc },
    JumpIfSmall { value: Register, sense: bool, target: Pc },
    JumpIfKindOf { value: Register, ty: TypeId, sense: bool, target: Pc },
    Switch { value: Register, table: u32 },

    // On `SmallInteger`s: see `SmallSite`.
    AddSmall { site: SmallSite, right: Register },
    AddSmallConstant { site: SmallSite, right: Word },
    SubtractSmall { site: SmallSite, right: Register },
    MultiplySmall { site: SmallSite, right: Register },
    RemainderSmall { site: SmallSite, right: Register },
    SmallArithmetic { site: SmallSite, right: Register, operation: SmallOperation },
    JumpIfSmallPair { left: Register, right: Register, orders: Orders, skip: u8, target: Pc },
    JumpIfSmallAndConstant { left: Register, right: i32, orders: Orders, skip: u8, target: Pc },

    // Through a ref or an object.
    LoadWord { to: Register, base: Register, offset: u32 },
    StoreWord { from: Register, base: Register, offset: u32 },
    Load { to: Register, base: Register, offset: u32, format: Format },
    Store { from: Register, base: Register, offset: u32, format: Format },
    LoadElement { to: Register, at: Element, format: Format },
    LoadWordElement { to: Register, at: Element },
    LoadByteElement { to: Register, at: Element },
    StoreElement { from: Register, at: Element, format: Format },
    StoreWordElement { from: Register, at: Element },
    StoreByteElement { from: Register, at: Element },
    ElementRef { to: Register, object: Register, index: Register, start: u32, stride: u32, checked: bool },
    /// The arguments of `call` are those of the primitive.
    CopyElements { call: Call },
    /// Moves a ref by so many elements.
    Index { to: Register, base: Register, index: Register, stride: u32 },
    Copy { destination: Register, source: Register, size: u32 },
    AddressOf { to: Register, from: Register, alignment: u32 },
    Length { to: Register, object: Register },
    /// Takes back the addresses of the locals that have been declared since these roots.
    EndScope { roots: u32 },

    // Through a pointer.
    LoadRaw { to: Register, base: Register, offset: u32, format: Format },
    StoreRaw { from: Register, base: Register, offset: u32, format: Format },
    Offset { to: Register, base: Register, index: Register, stride: u32, width: Width },
    /// Makes a ref of a pointer.
    Locate { to: Register, base: Register, offset: u32 },

    CheckNil { value: Register },
    CheckIndex { index: Register, length: u64 },
    /// For an unmanaged `ty`, which takes neither subtypes nor nil.
    CheckBox { value: Register, ty: TypeId },
    CheckKindOf { value: Register, ty: TypeId },

    NewVariable { to: Register, ty: TypeId, size: u32 },
    /// A new variable with the value that a ref leads to.
    Duplicate { to: Register, from: Register, ty: TypeId, size: u32 },
    New { to: Register, class: TypeId, size: u32 },
    NewWithElements { to: Register, class: TypeId, length: Register },
    /// Its captures are the arguments of `call`.
    NewClosure { call: Call, ty: TypeId, function: FunctionId },
    Box { to: Register, from: Register, ty: TypeId, format: Format },
    /// Turns a block that nothing else holds into a box.
    BoxAggregate { to: Register, from: Register },
    Unbox { to: Register, from: Register, format: Format },
    SmallInteger { to: Register, from: Register },

    Call { call: Call, function: FunctionId },
    ApplyClosure { call: Call },
    ApplyPointer { call: Call },
    Send { call: Call, message: MessageId, is_dropped: bool },
    Return { from: Register },
    /// Counts calls, until the function is worth compiling again.
    Warm { function: FunctionId },

    // The interpreter leaves these to `traps`.
    Primitive { call: Call, primitive: Primitive },
    Reveal { object: Register, field: u32 },
    Fail { fault: u32 },
    /// Where the outermost function of a call from Rust returns to.
    Finish,
}

const _: () = assert!(size_of::<Op>() == 16);

impl Op {
    pub fn target_mut(&mut self) -> Option<&mut Pc> {
        match self {
            Op::Jump { target }
            | Op::JumpIfEqual { target, .. }
            | Op::JumpIfNotEqual { target, .. }
            | Op::JumpIfLess { target, .. }
            | Op::JumpIfNotLess { target, .. }
            | Op::JumpIfBelow { target, .. }
            | Op::JumpIfNotBelow { target, .. }
            | Op::JumpIfIs { target, .. }
            | Op::JumpIfIsNot { target, .. }
            | Op::JumpIfUnder { target, .. }
            | Op::JumpIfAtLeast { target, .. }
            | Op::JumpIfLessFloat { target, .. }
            | Op::JumpIfSumFits { target, .. }
            | Op::JumpIfSmall { target, .. }
            | Op::JumpIfSmallPair { target, .. }
            | Op::JumpIfSmallAndConstant { target, .. }
            | Op::JumpIfKindOf { target, .. } => Some(target),
            _ => None,
        }
    }
}
