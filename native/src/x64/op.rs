//! MIR's operations for x86-64.

use super::instruction::{Address, Base, Code, Instruction, Mnemonic, Operand, Size};
use super::print::{code_name, name, operand, suffix};
use super::{RAX, RCX, RDI, RDX, RSI, convention};
use crate::assembly::Printer;
use crate::machine::Format;
use crate::mir::{Operands, Reference, Register, Registers, Role};
use crate::module::SymbolId;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Op {
    /// An instruction that only writes its register. It may change the flags.
    Define {
        mnemonic: Mnemonic,
        size: Size,
        result: Register,
        from: Operand,
    },
    /// One that also reads it, as `left`.
    Update {
        mnemonic: Mnemonic,
        size: Size,
        result: Register,
        left: Register,
        right: Operand,
    },
    /// One that writes only memory or the flags.
    Effect(Instruction),
    /// `yes` if the flags pass the test, else `no`.
    Choose {
        test: Test,
        size: Size,
        result: Register,
        yes: Register,
        no: Register,
    },
    Divide {
        signed: bool,
        remainder: bool,
        size: Size,
        result: Register,
        left: Register,
        right: Register,
    },
    /// Either half of the double-width product. It overflows if the low one is not all of it.
    MultiplyWide {
        signed: bool,
        high: bool,
        size: Size,
        result: Register,
        left: Register,
        right: Register,
    },
    /// The flags say equal if it stored.
    CompareExchange {
        size: Size,
        address: Address,
        expected: Register,
        new: Register,
    },
    /// At least 16 bytes, through a float register. With no source, zeros.
    Fill {
        to: Address,
        from: Option<Address>,
        bytes: u32,
        temporary: Register,
    },
    CopyLong {
        to: Register,
        from: Register,
        bytes: Register,
    },
    /// The address of a thread-local, by ELF's helper or else by Mach-O's descriptor.
    ThreadCall {
        result: Register,
        symbol: SymbolId,
        helper: Option<SymbolId>,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Test {
    Flags(Code),
    /// Equal, and no parity to tell of a NaN.
    FloatsEqual,
    FloatsDiffer,
}

impl std::ops::Not for Test {
    type Output = Test;

    fn not(self) -> Test {
        match self {
            Test::Flags(code) => Test::Flags(!code),
            Test::FloatsEqual => Test::FloatsDiffer,
            Test::FloatsDiffer => Test::FloatsEqual,
        }
    }
}

impl Op {
    pub fn clobbers(&self) -> Registers {
        match self {
            Op::Divide { .. } | Op::MultiplyWide { .. } => Registers::NONE.with(RAX).with(RDX),
            Op::CompareExchange { .. } => Registers::NONE.with(RAX),
            Op::CopyLong { .. } => Registers::NONE.with(RDI).with(RSI).with(RCX),
            Op::ThreadCall { .. } => {
                let convention = convention(Format::Elf);
                convention.allocatable.without(convention.callee_saved)
            }
            _ => Registers::NONE,
        }
    }
}

fn each_in_address(address: &mut Address, visit: &mut impl FnMut(&mut Register, Role)) {
    if let Base::Register(base) = &mut address.base {
        visit(base, Role::Use);
    }
    visit(&mut address.index, Role::Use);
}

fn each_in_operand(operand: &mut Operand, role: Role, visit: &mut impl FnMut(&mut Register, Role)) {
    match operand {
        Operand::Register(register) => visit(register, role),
        Operand::Memory(address) => each_in_address(address, visit),
        Operand::None | Operand::Immediate(_) | Operand::Pooled { .. } => {}
    }
}

fn source_role(mnemonic: Mnemonic) -> Role {
    match mnemonic {
        Mnemonic::Shift(_) => Role::FixedUse(RCX),
        Mnemonic::MoveBits => Role::Use,
        _ => Role::UseOrSpill,
    }
}

impl Operands for Op {
    fn each_register(&mut self, mut visit: impl FnMut(&mut Register, Role)) {
        let visit = &mut visit;
        match self {
            Op::Define { mnemonic, result, from, .. } => {
                // Into another register, a byte is extended as the instruction is decoded, and so takes no time.
                let apart = matches!(
                    (*mnemonic, *from),
                    (Mnemonic::Extend { from: Size::Byte, signed: false }, Operand::Register(_))
                );
                each_in_operand(from, source_role(*mnemonic), visit);
                visit(result, if apart { Role::EarlyDefine } else { Role::Define });
            }
            Op::Update { mnemonic, result, left, right, .. } => {
                visit(left, Role::Use);
                each_in_operand(right, source_role(*mnemonic), visit);
                visit(result, Role::Reuse);
            }
            Op::Effect(Instruction { mnemonic, to, from, .. }) => {
                let [to_role, from_role] = match (*mnemonic, *to, *from) {
                    (Mnemonic::COMPARE | Mnemonic::Test, _, Operand::Immediate(_)) => [Role::UseOrSpill, Role::Use],
                    (Mnemonic::COMPARE | Mnemonic::CompareFloats, Operand::Register(_), _) => {
                        [Role::Use, Role::UseOrSpill]
                    }
                    _ => [Role::Use; 2],
                };
                each_in_operand(to, to_role, visit);
                each_in_operand(from, from_role, visit);
            }
            Op::Choose { result, yes, no, .. } => {
                visit(no, Role::Use);
                visit(yes, Role::UseOrSpill);
                visit(result, Role::Reuse);
            }
            Op::Divide { remainder, result, left, right, .. } => {
                visit(left, Role::FixedUse(RAX));
                visit(right, Role::LateUse);
                visit(result, Role::FixedDefine(if *remainder { RDX } else { RAX }));
            }
            Op::MultiplyWide { high, result, left, right, .. } => {
                visit(left, Role::FixedUse(RAX));
                visit(right, Role::Use);
                visit(result, Role::FixedDefine(if *high { RDX } else { RAX }));
            }
            Op::CompareExchange { address, expected, new, .. } => {
                visit(expected, Role::FixedUse(RAX));
                visit(new, Role::Use);
                each_in_address(address, visit);
            }
            Op::Fill { to, from, temporary, .. } => {
                std::iter::once(to).chain(from).for_each(|address| each_in_address(address, visit));
                visit(temporary, Role::EarlyDefine);
            }
            Op::CopyLong { to, from, bytes } => {
                visit(to, Role::FixedUse(RDI));
                visit(from, Role::FixedUse(RSI));
                visit(bytes, Role::FixedUse(RCX));
            }
            Op::ThreadCall { result, .. } => visit(result, Role::FixedDefine(RAX)),
        }
    }

    fn each_reference(&self, mut visit: impl FnMut(Reference)) {
        let operands = match *self {
            Op::Define { from, .. } | Op::Update { right: from, .. } => [Operand::None, from],
            Op::Effect(Instruction { to, from, .. }) => [to, from],
            Op::CompareExchange { address, .. } => [address.into(), Operand::None],
            Op::Fill { to, from, .. } => [to.into(), from.map_or(Operand::None, Operand::Memory)],
            Op::ThreadCall { symbol, helper, .. } => {
                return helper.into_iter().chain([symbol]).map(Reference::Symbol).for_each(visit);
            }
            Op::Choose { .. } | Op::Divide { .. } | Op::MultiplyWide { .. } | Op::CopyLong { .. } => return,
        };
        for operand in operands {
            match operand {
                Operand::Memory(Address { base: Base::Symbol(symbol, _), .. }) => visit(Reference::Symbol(symbol)),
                Operand::Memory(Address { base: Base::Frame(place), .. }) => visit(Reference::Frame(place)),
                _ => {}
            }
        }
    }

    /// Unlike assembly, it has the result first and the operands from left to right.
    fn print(&self, printer: &mut Printer) {
        let sign = |signed| if signed { "i" } else { "" };
        let operands: [Operand; 3] = match *self {
            Op::Define { mnemonic, size, result, from } => {
                write!(printer, "{result} = ");
                name(mnemonic, size, printer);
                let factor =
                    if let Mnemonic::MultiplyBy(factor) = mnemonic { i64::from(factor).into() } else { Operand::None };
                [from, factor, Operand::None]
            }
            Op::Update { mnemonic, size, result, left, right } => {
                write!(printer, "{result} = ");
                name(mnemonic, size, printer);
                [left.into(), right, Operand::None]
            }
            Op::Effect(Instruction { mnemonic, size, to, from }) => {
                name(mnemonic, size, printer);
                [to, from, Operand::None]
            }
            Op::Choose { test, size, result, yes, no } => {
                write!(printer, "{result} = choose{} ", suffix(size));
                test.print(printer);
                [yes.into(), no.into(), Operand::None]
            }
            Op::Divide { signed, remainder, size, result, left, right } => {
                write!(printer, "{result} = {}{}{}", sign(signed), if remainder { "rem" } else { "div" }, suffix(size));
                [left.into(), right.into(), Operand::None]
            }
            Op::MultiplyWide { signed, high, size, result, left, right } => {
                write!(printer, "{result} = {}mul{} {}", sign(signed), suffix(size), if high { "high" } else { "low" });
                [left.into(), right.into(), Operand::None]
            }
            Op::CompareExchange { size, address, expected, new } => {
                name(Mnemonic::CompareExchange, size, printer);
                [address.into(), expected.into(), new.into()]
            }
            Op::Fill { to, from, bytes, .. } => {
                write!(printer, "{}", if from.is_some() { "copy" } else { "zero" });
                [to.into(), from.map_or(Operand::None, Operand::Memory), i64::from(bytes).into()]
            }
            Op::CopyLong { to, from, bytes } => {
                name(Mnemonic::RepeatMove, Size::Byte, printer);
                [to.into(), from.into(), bytes.into()]
            }
            Op::ThreadCall { result, symbol, .. } => {
                return write!(printer, "{result} = thread-local {}", printer.symbol(symbol));
            }
        };
        for (index, each) in operands.into_iter().filter(|&each| each != Operand::None).enumerate() {
            write!(printer, "{}", if index == 0 { " " } else { ", " });
            operand(each, Size::Quad, printer);
        }
    }
}

impl Operands for Test {
    fn each_register(&mut self, _: impl FnMut(&mut Register, Role)) {}

    fn print(&self, printer: &mut Printer) {
        printer.text.push_str(match *self {
            Test::Flags(code) => code_name(code),
            Test::FloatsEqual => "e&np",
            Test::FloatsDiffer => "ne|p",
        });
    }
}
