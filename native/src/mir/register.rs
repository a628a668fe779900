//! Registers, virtual and real, and how an operation may use them.
//!
//! Invariant: the upper half of a register that holds an `I32` or an `F32` may be anything.

use serde::{Deserialize, Serialize};
use std::fmt;

/// A virtual register, one of the processor's, or the place in the frame to which the allocator has spilled one.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Register(u32);

const FLOAT: u32 = 1;
const VIRTUAL: u32 = 2;
const SPILL: u32 = 4;
const FLAG_BITS: u32 = 3;

impl Register {
    pub const fn integer(number: u8) -> Register {
        Register::real(number, false)
    }

    pub const fn float(number: u8) -> Register {
        Register::real(number, true)
    }

    pub const fn real(number: u8, float: bool) -> Register {
        Register((number as u32) << FLAG_BITS | float as u32)
    }

    pub const fn new_virtual(index: u32, float: bool) -> Register {
        Register(index << FLAG_BITS | VIRTUAL | float as u32)
    }

    pub const fn spill(index: u32, float: bool) -> Register {
        Register(index << FLAG_BITS | SPILL | float as u32)
    }

    /// Of a real register, as the processor encodes it.
    pub const fn number(self) -> u8 {
        self.index() as u8
    }

    pub const fn index(self) -> u32 {
        self.0 >> FLAG_BITS
    }

    pub const fn is_float(self) -> bool {
        self.0 & FLOAT != 0
    }

    pub const fn is_virtual(self) -> bool {
        self.0 & VIRTUAL != 0
    }

    pub const fn is_spill(self) -> bool {
        self.0 & SPILL != 0
    }

    pub const fn is_real(self) -> bool {
        self.0 & (VIRTUAL | SPILL) == 0
    }
}

impl fmt::Display for Register {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let prefix = match (self.is_virtual(), self.is_spill(), self.is_float()) {
            (true, _, _) => "v",
            (_, true, _) => "spill",
            (_, _, true) => "f",
            _ => "r",
        };
        write!(formatter, "{prefix}{}", self.index())
    }
}

impl fmt::Debug for Register {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        fmt::Display::fmt(self, formatter)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// Read before any `Define` is written, so the two may share a register.
    Use,
    /// Likewise, but it may be left in its spill.
    UseOrSpill,
    /// Shares its register with no result and no clobber.
    LateUse,
    FixedUse(Register),
    Define,
    DefineOrSpill,
    /// Shares its register with no operand, as a temporary must not.
    EarlyDefine,
    FixedDefine(Register),
    /// Defined in the register of the operation's first virtual register, which is a `Use`.
    Reuse,
}

impl Role {
    pub fn defines(self) -> bool {
        match self {
            Role::Use | Role::UseOrSpill | Role::LateUse | Role::FixedUse(_) => false,
            Role::Define | Role::DefineOrSpill | Role::EarlyDefine | Role::FixedDefine(_) | Role::Reuse => true,
        }
    }
}

/// A set of real registers, with a bit for each number.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Registers {
    pub integers: u32,
    pub floats: u32,
}

impl Registers {
    pub const NONE: Registers = Registers { integers: 0, floats: 0 };

    pub const fn with(mut self, register: Register) -> Registers {
        *(if register.is_float() { &mut self.floats } else { &mut self.integers }) |= 1 << register.number();
        self
    }

    pub fn contains(self, register: Register) -> bool {
        self.with(register) == self
    }

    pub fn intersection(self, other: Registers) -> Registers {
        Registers { integers: self.integers & other.integers, floats: self.floats & other.floats }
    }

    pub fn without(self, other: Registers) -> Registers {
        Registers { integers: self.integers & !other.integers, floats: self.floats & !other.floats }
    }

    pub fn each_integer(self) -> impl DoubleEndedIterator<Item = Register> {
        numbers(self.integers).map(Register::integer)
    }

    pub fn each_float(self) -> impl DoubleEndedIterator<Item = Register> {
        numbers(self.floats).map(Register::float)
    }
}

fn numbers(set: u32) -> impl DoubleEndedIterator<Item = u8> {
    (set.trailing_zeros() as u8..32 - set.leading_zeros() as u8).filter(move |number| set >> number & 1 != 0)
}

#[derive(Clone, Copy, Debug)]
pub struct Convention {
    pub allocatable: Registers,
    /// A call keeps these, and destroys the other allocatable ones. They are allocated only when optimising.
    pub callee_saved: Registers,
    pub frame_pointer: Register,
}
