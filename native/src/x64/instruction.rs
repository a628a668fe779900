//! x86-64's instructions as data. MIR shares the operands, of which a few kinds are gone by the time of assembly.

use super::RSP;
use crate::assembly::Label;
use crate::mir::{Place, Register};
use crate::module::SymbolId;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Instruction {
    pub mnemonic: Mnemonic,
    /// Of `to`. A float is `Long` or `Quad`.
    pub size: Size,
    /// Also an only operand.
    pub to: Operand,
    pub from: Operand,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Size {
    Byte,
    Word,
    Long,
    Quad,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Mnemonic {
    /// Only into a register may an immediate have over 32 bits.
    Move,
    /// From a narrower size. To zero-extend a `Long`, move it.
    Extend {
        from: Size,
        signed: bool,
    },
    LoadAddress,
    Arithmetic(Arithmetic),
    Test,
    /// By an immediate or by `%cl`.
    Shift(Shift),
    Single(Single),
    Multiply,
    MultiplyBy(i32),
    ScanForward,
    ScanBackward,
    SwapBytes,
    MoveIf(Code),
    Set(Code),
    /// These two are atomic, and `to` is memory.
    Exchange,
    CompareExchange,
    /// Fills `%rdx` with the sign of `%rax`.
    SpreadSign,
    /// Copies `%rcx` bytes from `%rsi` to `%rdi`.
    RepeatMove,
    Fence,

    /// To or from memory.
    MoveFloat,
    /// Between an integer register and a float one.
    MoveBits,
    /// All 16 bytes, aligned if in memory.
    MoveVector,
    MoveUnaligned,
    XorVector,
    Float(Float),
    CompareFloats,
    /// From the other size of float.
    ConvertFloat,
    ToFloat {
        from: Size,
    },
    ToInteger {
        from: Size,
    },

    Push,
    Pop,
    Jump {
        when: Option<Code>,
        to: Label,
        long: bool,
    },
    JumpThrough,
    Call(SymbolId),
    CallThrough,
    /// Bytes that pad ELF's general-dynamic sequence to what a linker rewrites.
    SizePrefix,
    WidePrefix,
    Return,
    Trap,
}

// The numbers of these five are the processor's.

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Arithmetic {
    Add = 0,
    Or = 1,
    And = 4,
    Subtract = 5,
    Xor = 6,
    Compare = 7,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Shift {
    RotateLeft = 0,
    Left = 4,
    Right = 5,
    RightSigned = 7,
}

/// Those that name one operand. The last four also use `%rax` and `%rdx`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Single {
    Not = 2,
    Negate = 3,
    Multiply = 4,
    MultiplySigned = 5,
    Divide = 6,
    DivideSigned = 7,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Float {
    SquareRoot = 0x51,
    Add = 0x58,
    Multiply = 0x59,
    Subtract = 0x5c,
    Minimum = 0x5d,
    Divide = 0x5e,
    Maximum = 0x5f,
}

/// A condition on the flags.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Code {
    Overflow,
    NoOverflow,
    Below,
    AboveOrEqual,
    Equal,
    NotEqual,
    BelowOrEqual,
    Above,
    Sign,
    NoSign,
    Parity,
    NoParity,
    Less,
    GreaterOrEqual,
    LessOrEqual,
    Greater,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Operand {
    None,
    Register(Register),
    /// Sign-extended from the instruction's size.
    Immediate(i64),
    Memory(Address),
    /// Only in MIR: memory that holds these bits, and zeros up to so many bytes.
    Pooled {
        bits: u64,
        bytes: u8,
    },
}

/// `base + (index << shift) + offset`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Address {
    pub base: Base,
    /// `NO_INDEX` unless the base is absent, a register or the frame.
    pub index: Register,
    pub shift: u8,
    pub offset: i32,
}

/// The processor spells it so too.
pub const NO_INDEX: Register = RSP;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Base {
    None,
    Register(Register),
    /// Only in MIR.
    Frame(Place),
    Symbol(SymbolId, Via),
    Label(Label),
    /// The segment `%fs`.
    Thread,
}

/// What of a symbol an address names.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Via {
    Itself,
    Table,
    ThreadOffset,
    ThreadDynamic,
    ThreadDescriptor,
}

impl Instruction {
    pub fn new(mnemonic: Mnemonic, size: Size, to: impl Into<Operand>, from: impl Into<Operand>) -> Instruction {
        Instruction { mnemonic, size, to: to.into(), from: from.into() }
    }

    pub fn bare(mnemonic: Mnemonic) -> Instruction {
        Instruction::new(mnemonic, Size::Long, Operand::None, Operand::None)
    }

    pub fn jump(when: Option<Code>, to: Label) -> Instruction {
        Instruction::bare(Mnemonic::Jump { when, to, long: false })
    }
}

impl Mnemonic {
    pub const ADD: Mnemonic = Mnemonic::Arithmetic(Arithmetic::Add);
    pub const OR: Mnemonic = Mnemonic::Arithmetic(Arithmetic::Or);
    pub const AND: Mnemonic = Mnemonic::Arithmetic(Arithmetic::And);
    pub const SUBTRACT: Mnemonic = Mnemonic::Arithmetic(Arithmetic::Subtract);
    pub const XOR: Mnemonic = Mnemonic::Arithmetic(Arithmetic::Xor);
    pub const COMPARE: Mnemonic = Mnemonic::Arithmetic(Arithmetic::Compare);
}

impl Size {
    pub fn of_bytes(bytes: u8) -> Size {
        [Size::Byte, Size::Word, Size::Long, Size::Quad][bytes.ilog2() as usize]
    }

    pub fn bytes(self) -> u8 {
        1 << self as u8
    }

    pub fn bits(self) -> u8 {
        8 * self.bytes()
    }

    /// Sign-extends from this size.
    pub fn wrap(self, value: i64) -> i64 {
        value << (64 - self.bits()) >> (64 - self.bits())
    }
}

impl Code {
    pub const ALL: [Code; 16] = {
        use Code::*;
        [
            Overflow,
            NoOverflow,
            Below,
            AboveOrEqual,
            Equal,
            NotEqual,
            BelowOrEqual,
            Above,
            Sign,
            NoSign,
            Parity,
            NoParity,
            Less,
            GreaterOrEqual,
            LessOrEqual,
            Greater,
        ]
    };
}

impl std::ops::Not for Code {
    type Output = Code;

    fn not(self) -> Code {
        Code::ALL[self as usize ^ 1]
    }
}

impl Address {
    pub fn new(base: Base, offset: i32) -> Address {
        Address { base, index: NO_INDEX, shift: 0, offset }
    }

    pub fn at(base: Register, offset: i32) -> Address {
        Address::new(Base::Register(base), offset)
    }

    pub fn indexed(base: Register, index: Register, shift: u8) -> Address {
        Address { base: Base::Register(base), index, shift, offset: 0 }
    }

    pub fn plus(self, bytes: i32) -> Address {
        Address { offset: self.offset.wrapping_add(bytes), ..self }
    }
}

impl From<Register> for Operand {
    fn from(register: Register) -> Operand {
        Operand::Register(register)
    }
}

impl From<Address> for Operand {
    fn from(address: Address) -> Operand {
        Operand::Memory(address)
    }
}

impl From<i64> for Operand {
    fn from(value: i64) -> Operand {
        Operand::Immediate(value)
    }
}
