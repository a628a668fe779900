//! MIR's operations for AArch64.

use super::instruction::*;
use super::print::{self, name};
use crate::assembly::Printer;
use crate::mir::{Operands, Place, Reference, Register, Role};
use crate::module::SymbolId;
use serde::{Deserialize, Serialize};

/// Where a thread-local descriptor's function takes its argument and leaves its result, and where it is itself.
pub const DESCRIPTOR: Register = Register::integer(0);
pub const RESOLVER: Register = Register::integer(1);

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub enum Op {
    Plain(Instruction),
    Constant {
        to: Register,
        bits: u64,
    },
    /// A float that follows the function's code.
    Literal {
        width: Width,
        to: Register,
        bits: u64,
    },
    FrameAddress {
        to: Register,
        place: Place,
        offset: i32,
    },
    FrameTransfer {
        kind: Transfer,
        bytes: u8,
        register: Register,
        place: Place,
        offset: i32,
    },
    ThreadLocal {
        to: Register,
        symbol: SymbolId,
    },
    /// The flags then say `Eq` if it stored.
    CompareAndSwap {
        bytes: u8,
        address: Register,
        expected: Register,
        new: Register,
    },
}

impl Operands for Op {
    fn each_register(&mut self, mut visit: impl FnMut(&mut Register, Role)) {
        match self {
            Op::Plain(instruction) => instruction.each_register(visit),
            Op::Constant { to, .. } | Op::Literal { to, .. } | Op::FrameAddress { to, .. } => visit(to, Role::Define),
            Op::FrameTransfer { kind, register, .. } => visit(register, kind.role()),
            Op::ThreadLocal { to, .. } => visit(to, Role::FixedDefine(DESCRIPTOR)),
            Op::CompareAndSwap { address, expected, new, .. } => {
                [address, expected, new].into_iter().for_each(|register| visit(register, Role::Use))
            }
        }
    }

    fn each_reference(&self, mut visit: impl FnMut(Reference)) {
        use Instruction::{AddInPage, LoadInPage, Page};
        match *self {
            Op::FrameAddress { place, .. } | Op::FrameTransfer { place, .. } => visit(Reference::Frame(place)),
            Op::Plain(Page { symbol, .. } | AddInPage { symbol, .. } | LoadInPage { symbol, .. })
            | Op::ThreadLocal { symbol, .. } => visit(Reference::Symbol(symbol)),
            _ => {}
        }
    }

    fn print(&self, printer: &mut Printer) {
        match *self {
            Op::Plain(ref instruction) => print::instruction(instruction, printer),
            Op::Constant { to, bits } => write!(printer, "mov {}, #{}", name(to, Width::X), bits as i64),
            Op::Literal { width, to, bits } => write!(printer, "ldr {}, ={bits:#x}", name(to, width)),
            Op::FrameAddress { to, place, offset } => write!(printer, "add {}, {place}, #{offset}", name(to, Width::X)),
            Op::FrameTransfer { kind, bytes, register, place, offset } => {
                print::transfer(kind, bytes, register, false, printer);
                write!(printer, ", [{place}, #{offset}]");
            }
            Op::ThreadLocal { to, symbol } => write!(printer, "{to} = thread-local {}", printer.symbol(symbol)),
            Op::CompareAndSwap { bytes, address, expected, new } => {
                write!(printer, "swap {bytes} bytes at {address} from {expected} to {new}")
            }
        }
    }
}

impl Operands for Test {
    fn each_register(&mut self, mut visit: impl FnMut(&mut Register, Role)) {
        if let Test::Zero { register, .. } | Test::Bit { register, .. } = self {
            visit(register, Role::Use);
        }
    }

    fn print(&self, printer: &mut Printer) {
        write!(printer, "{}", print::branch(*self).trim_end_matches(','));
    }
}
