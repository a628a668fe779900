//! Instructions as GNU as and llvm-mc read them, under their usual aliases.

use super::encode::far_label_ending;
use super::immediate::{float_of, is_scaled};
use super::instruction::*;
use crate::assembly::Printer;
use crate::machine::Format;
use crate::mir::Register;
use crate::module::SymbolId;
use std::fmt::{self, Debug, Display};

use Width::{W, X};

pub fn instruction(instruction: &Instruction, printer: &mut Printer) {
    let mut line = |mnemonic: &dyn Display, operands: &[&dyn Display]| {
        write!(printer, "{mnemonic}");
        for (index, operand) in operands.iter().enumerate() {
            write!(printer, "{} {operand}", if index == 0 { "" } else { "," });
        }
    };
    match *instruction {
        Instruction::Arithmetic { op, width, to, left, right } => {
            let ([d, n], m) = (names([to, left], width), operand(right, width, false));
            match (op, to, left, right) {
                (Arithmetic::Subs, ZERO, ..) => line(&"cmp", &[&n, &m]),
                (Arithmetic::Adds, ZERO, ..) => line(&"cmn", &[&n, &m]),
                (Arithmetic::Sub, _, ZERO, _) => line(&"neg", &[&d, &m]),
                (Arithmetic::Add, .., Operand::Immediate(0)) if to == SP || left == SP => line(&"mov", &[&d, &n]),
                _ => line(&spelt(op), &[&d, &n, &m]),
            }
        }
        Instruction::Logical { op, width, to, left, right } => {
            let ([d, n], m) = (names([to, left], width), operand(right, width, true));
            match (op, to, left) {
                (Logical::Ands, ZERO, _) => line(&"tst", &[&n, &m]),
                (Logical::Orn, _, ZERO) => line(&"mvn", &[&d, &m]),
                _ => line(&spelt(op), &[&d, &n, &m]),
            }
        }
        Instruction::MoveWide { op, width, to, half, shift } => match (op, shift) {
            (MoveWide::Movz, 0) => line(&"mov", &[&name(to, width), &number(half)]),
            (MoveWide::Movn, 0) if half != u16::MAX => line(&"mov", &[&name(to, width), &number(!i32::from(half))]),
            _ => line(&spelt(op), &[&name(to, width), &format_args!("#{half:#x}, lsl #{shift}")]),
        },
        Instruction::Move { width, to, from } => line(
            &if to.is_float() || from.is_float() { "fmov" } else { "mov" },
            &[&name(to, width), &name(from, width)],
        ),
        Instruction::MoveFloat { width, to, byte } => {
            line(&"fmov", &[&name(to, width), &format_args!("#{:?}", float_of(byte))])
        }
        Instruction::Unary { op, width, to, from } => line(&spelt(op), &[&name(to, width), &name(from, width)]),
        Instruction::Binary { op, width, to, left, right } => {
            line(&spelt(op), &[&name(to, width), &name(left, width), &name(right, width)])
        }
        Instruction::Multiply { op, width, to, left, right, addend } => {
            let factor_width = if matches!(op, Multiply::Smaddl | Multiply::Umaddl) { W } else { width };
            let ([d, a], [n, m]) = (names([to, addend], width), names([left, right], factor_width));
            match (op, addend) {
                (Multiply::Madd, ZERO) => line(&"mul", &[&d, &n, &m]),
                (Multiply::Smaddl, ZERO) => line(&"smull", &[&d, &n, &m]),
                (Multiply::Umaddl, ZERO) => line(&"umull", &[&d, &n, &m]),
                _ => line(&spelt(op), &[&d, &n, &m, &a]),
            }
        }
        Instruction::Extract { signed, width, to, from, low, length } => {
            let [d, n] = names([to, from], width);
            match (low, length) {
                _ if low + length == width.bits() => line(&if signed { "asr" } else { "lsr" }, &[&d, &n, &number(low)]),
                (0, 8 | 16 | 32) if signed || width == W => {
                    line(&spelt(Extend::of(length, signed)), &[&d, &name(from, W)])
                }
                _ => line(&if signed { "sbfx" } else { "ubfx" }, &[&d, &n, &number(low), &number(length)]),
            }
        }
        Instruction::Deposit { signed, width, to, from, low, length } => {
            let [d, n] = names([to, from], width);
            match signed {
                false if low + length == width.bits() => line(&"lsl", &[&d, &n, &number(low)]),
                _ => line(&if signed { "sbfiz" } else { "ubfiz" }, &[&d, &n, &number(low), &number(length)]),
            }
        }
        Instruction::RotateRight { width, to, from, count } => {
            line(&"ror", &[&name(to, width), &name(from, width), &number(count)])
        }
        Instruction::Select { op: Select::Csinc, width, to, yes: ZERO, no: ZERO, flags } => {
            line(&"cset", &[&name(to, width), &spelt(flags.opposite())])
        }
        Instruction::Select { op, width, to, yes, no, flags } => {
            line(&spelt(op), &[&name(to, width), &name(yes, width), &name(no, width), &spelt(flags)])
        }
        Instruction::Convert { op, to, from } => line(&spelt(op), &[&name(to.0, to.1), &name(from.0, from.1)]),
        Instruction::CompareFloats { width, left, right: None } => line(&"fcmp", &[&name(left, width), &"#0.0"]),
        Instruction::CompareFloats { width, left, right: Some(right) } => {
            line(&"fcmp", &[&name(left, width), &name(right, width)])
        }
        Instruction::CountInBytes => write!(printer, "cnt v{0}.8b, v{0}.8b", VECTOR_SCRATCH.number()),
        Instruction::AddBytes => write!(printer, "addv b{0}, v{0}.8b", VECTOR_SCRATCH.number()),
        Instruction::Transfer { kind, bytes, register, address } => {
            let is_unscaled = matches!(address, Address::Offset(_, offset) if !is_scaled(offset.into(), bytes));
            transfer(kind, bytes, register, is_unscaled, printer);
            write!(printer, ", [{}]", addressing(address, bytes));
        }
        Instruction::Pair { load, first, second, base, offset, indexing } => {
            let [first, second, base] = names([first, second, base], X);
            write!(printer, "{} {first}, {second}, [{base}", if load { "ldp" } else { "stp" });
            match indexing {
                Indexing::After => write!(printer, "], #{offset}"),
                Indexing::Plain => write!(printer, ", #{offset}]"),
                Indexing::Before => write!(printer, ", #{offset}]!"),
            }
        }
        Instruction::Ordered { op, bytes, register, base } => {
            write!(printer, "{}{} ", spelt(op), narrow_suffix(bytes));
            if op == Ordered::Stlxr {
                write!(printer, "{}, ", name(SECOND_SCRATCH, W));
            }
            write!(printer, "{}, [{}]", name(register, Width::of_bytes(bytes)), name(base, X));
        }
        Instruction::Barrier => line(&"dmb", &[&"ish"]),
        Instruction::ThreadPointer(to) => line(&"mrs", &[&name(to, X), &"tpidr_el0"]),
        Instruction::JumpTo(target) => line(&"br", &[&name(target, X)]),
        Instruction::CallTo(callee) => line(&"blr", &[&name(callee, X)]),
        Instruction::Return => line(&"ret", &[]),
        Instruction::Trap => line(&"brk", &[&"#1"]),
        _ => reference(instruction, printer),
    }
}

/// One that names a symbol or a label.
fn reference(reference: &Instruction, printer: &mut Printer) {
    match *reference {
        Instruction::Page { reach, to, symbol, offset } => {
            write!(printer, "adrp {}, {}", name(to, X), part(printer, reach, false, symbol, offset))
        }
        Instruction::AddInPage { reach, to, page, symbol, offset } => {
            write!(printer, "add {}, {}, {}", name(to, X), name(page, X), part(printer, reach, true, symbol, offset))
        }
        Instruction::LoadInPage { reach, to, page, symbol } => {
            write!(printer, "ldr {}, [{}, {}]", name(to, X), name(page, X), part(printer, reach, true, symbol, 0))
        }
        Instruction::CallDescriptor { resolver, symbol } => {
            write!(printer, ".tlsdesccall {}\n\tblr {}", printer.symbol(symbol), name(resolver, X))
        }
        Instruction::Label { load, to, label, far: false } => {
            let mnemonic = if load.is_some() { "ldr" } else { "adr" };
            write!(printer, "{mnemonic} {}, {}", name(to, load.unwrap_or(X)), printer.label(label))
        }
        Instruction::Label { load, to, label, far: true } => {
            write!(printer, "adr {}, .+8\n\tb .+8\n\t.long {}-.", name(SCRATCH, X), printer.label(label));
            for ending in far_label_ending(load, to) {
                write!(printer, "\n\t");
                instruction(&ending, printer);
            }
        }
        Instruction::Branch { test, label, far: false } => write!(printer, "{} {}", branch(test), printer.label(label)),
        Instruction::Branch { test, label, far: true } => {
            write!(printer, "{} .+8\n\tb {}", branch(test.opposite()), printer.label(label))
        }
        Instruction::Jump(label) => write!(printer, "b {}", printer.label(label)),
        Instruction::Call(symbol) => write!(printer, "bl {}", printer.symbol(symbol)),
        _ => unreachable!("{reference:?} names nothing"),
    }
}

/// A symbol's page, or its place in that page.
fn part(printer: &Printer, reach: Reach, is_low: bool, symbol: SymbolId, offset: i32) -> String {
    let (symbol, offset) = (printer.symbol(symbol), if offset == 0 { String::new() } else { format!("{offset:+}") });
    if printer.module.machine.format == Format::MachO {
        format!("{symbol}@{}PAGE{}{offset}", ["", "GOT", "TLVP"][reach as usize], if is_low { "OFF" } else { "" })
    } else {
        let operators = [["", ":lo12:"], [":got:", ":got_lo12:"], [":tlsdesc:", ":tlsdesc_lo12:"]];
        format!("{}{symbol}{offset}", operators[reach as usize][usize::from(is_low)])
    }
}

/// All but its target.
pub fn branch(test: Test) -> String {
    let ending = |is_zero| if is_zero { "z" } else { "nz" };
    match test {
        Test::Flags(flags) => format!("b.{}", spelt(flags)),
        Test::Zero { width, register, is_zero } => format!("cb{} {},", ending(is_zero), name(register, width)),
        Test::Bit { register, bit, is_zero } => {
            format!("tb{} {}, #{bit},", ending(is_zero), name(register, if bit < 32 { W } else { X }))
        }
    }
}

/// All but its address.
pub fn transfer(kind: Transfer, bytes: u8, register: Register, is_unscaled: bool, printer: &mut Printer) {
    let (sign, size, width) = match kind {
        Transfer::Store | Transfer::Load => ("", narrow_suffix(bytes), Width::of_bytes(bytes)),
        Transfer::LoadSignedX => ("s", if bytes == 4 { "w" } else { narrow_suffix(bytes) }, X),
        Transfer::LoadSignedW => ("s", narrow_suffix(bytes), W),
    };
    let direction = if kind == Transfer::Store { "st" } else { "ld" };
    write!(printer, "{direction}{}r{sign}{size} ", if is_unscaled { "u" } else { "" });
    if bytes == 16 { write!(printer, "q{}", register.number()) } else { write!(printer, "{}", name(register, width)) }
}

fn narrow_suffix(bytes: u8) -> &'static str {
    match bytes {
        1 => "b",
        2 => "h",
        _ => "",
    }
}

fn addressing(address: Address, bytes: u8) -> String {
    match address {
        Address::Offset(base, 0) => name(base, X).to_string(),
        Address::Offset(base, offset) => format!("{}, #{offset}", name(base, X)),
        Address::Indexed { base, index, extend, scaled } => {
            let (base, scale) = (name(base, X), if scaled { format!(" #{}", bytes.ilog2()) } else { String::new() });
            match extend {
                Extend::Uxtx if !scaled => format!("{base}, {}", name(index, X)),
                Extend::Uxtx => format!("{base}, {}, lsl{scale}", name(index, X)),
                _ => format!("{base}, {}, {}{scale}", name(index, W), spelt(extend)),
            }
        }
    }
}

fn operand(operand: Operand, width: Width, is_mask: bool) -> String {
    match operand {
        Operand::Immediate(mask) if is_mask => format!("#{mask:#x}"),
        Operand::Immediate(value) => format!("#{value}"),
        Operand::Shifted(register, Shift::Lsl, 0) => name(register, width).to_string(),
        Operand::Shifted(register, shift, count) => format!("{}, {} #{count}", name(register, width), spelt(shift)),
        Operand::Extended(register, extend, count) => {
            let shift = if count == 0 { String::new() } else { format!(" #{count}") };
            format!("{}, {}{shift}", name(register, if extend == Extend::Uxtx { X } else { W }), spelt(extend))
        }
    }
}

/// In MIR, a virtual register is followed by the letter that it will have.
pub fn name(register: Register, width: Width) -> impl Display {
    let letter = [['w', 'x'], ['s', 'd']][usize::from(register.is_float())][width as usize];
    fmt::from_fn(move |formatter| match register {
        SP => formatter.write_str("sp"),
        ZERO => write!(formatter, "{letter}zr"),
        _ if register.is_real() => write!(formatter, "{letter}{}", register.number()),
        _ => write!(formatter, "{register}.{letter}"),
    })
}

fn names<const COUNT: usize>(registers: [Register; COUNT], width: Width) -> [impl Display; COUNT] {
    registers.map(|register| name(register, width))
}

fn number(value: impl Display) -> String {
    format!("#{value}")
}

fn spelt(opcode: impl Debug) -> String {
    format!("{opcode:?}").to_lowercase()
}
