//! Instructions in AT&T's syntax. MIR borrows the spelling of mnemonics and operands.

use super::instruction::*;
use crate::assembly::Printer;
use crate::machine::Format;
use crate::mir::Register;
use crate::module::Scope;

#[rustfmt::skip]
const INTEGERS: [[&str; 16]; 4] = [
    ["%al", "%cl", "%dl", "%bl", "%spl", "%bpl", "%sil", "%dil", "%r8b", "%r9b", "%r10b", "%r11b", "%r12b", "%r13b", "%r14b", "%r15b"],
    ["%ax", "%cx", "%dx", "%bx", "%sp", "%bp", "%si", "%di", "%r8w", "%r9w", "%r10w", "%r11w", "%r12w", "%r13w", "%r14w", "%r15w"],
    ["%eax", "%ecx", "%edx", "%ebx", "%esp", "%ebp", "%esi", "%edi", "%r8d", "%r9d", "%r10d", "%r11d", "%r12d", "%r13d", "%r14d", "%r15d"],
    ["%rax", "%rcx", "%rdx", "%rbx", "%rsp", "%rbp", "%rsi", "%rdi", "%r8", "%r9", "%r10", "%r11", "%r12", "%r13", "%r14", "%r15"],
];
const FLOATS: [&str; 16] = [
    "%xmm0", "%xmm1", "%xmm2", "%xmm3", "%xmm4", "%xmm5", "%xmm6", "%xmm7", "%xmm8", "%xmm9", "%xmm10", "%xmm11",
    "%xmm12", "%xmm13", "%xmm14", "%xmm15",
];

pub fn register_name(register: Register, size: Size) -> &'static str {
    (if register.is_float() { &FLOATS } else { &INTEGERS[size as usize] })[usize::from(register.number())]
}

pub fn code_name(code: Code) -> &'static str {
    ["o", "no", "b", "ae", "e", "ne", "be", "a", "s", "ns", "p", "np", "l", "ge", "le", "g"][code as usize]
}

pub fn suffix(size: Size) -> &'static str {
    ["b", "w", "l", "q"][size as usize]
}

pub fn instruction(&Instruction { mnemonic, size, to, from }: &Instruction, printer: &mut Printer) {
    match from {
        Operand::Immediate(value) if i32::try_from(value).is_err() => write!(printer, "movabsq"),
        _ => name(mnemonic, size, printer),
    }
    let source = match mnemonic {
        Mnemonic::Jump { to, .. } => return write!(printer, " {}", printer.label(to)),
        Mnemonic::Call(symbol) => {
            let module = printer.module;
            let stub = module.machine.format == Format::Elf && module.symbols[symbol].scope == Scope::Import;
            return write!(printer, " {}{}", printer.symbol(symbol), if stub { "@PLT" } else { "" });
        }
        Mnemonic::MultiplyBy(factor) => {
            write!(printer, " ${factor},");
            size
        }
        Mnemonic::Extend { from, .. } | Mnemonic::ToFloat { from } => from,
        Mnemonic::Shift(_) => Size::Byte,
        _ => size,
    };
    if from != Operand::None {
        write!(printer, " ");
        operand(from, source, printer);
        write!(printer, ",");
    }
    if to != Operand::None {
        write!(
            printer,
            "{}",
            if matches!(mnemonic, Mnemonic::JumpThrough | Mnemonic::CallThrough) { " *" } else { " " }
        );
        operand(to, size, printer);
    }
}

pub fn name(mnemonic: Mnemonic, size: Size, printer: &mut Printer) {
    let scalar = |size| if size == Size::Quad { "sd" } else { "ss" };
    let by_size = |long, quad| [if size == Size::Quad { quad } else { long }, "", ""];
    let (integer, float) = (|stem| [stem, suffix(size), ""], |stem| [stem, scalar(size), ""]);
    let whole = |name| [name, "", ""];
    let parts = match mnemonic {
        Mnemonic::Move => integer("mov"),
        Mnemonic::Extend { from, signed } => [if signed { "movs" } else { "movz" }, suffix(from), suffix(size)],
        Mnemonic::LoadAddress => integer("lea"),
        Mnemonic::Arithmetic(kind) => integer(["add", "or", "", "", "and", "sub", "xor", "cmp"][kind as usize]),
        Mnemonic::Test => integer("test"),
        Mnemonic::Shift(kind) => integer(["rol", "", "", "", "shl", "shr", "", "sar"][kind as usize]),
        Mnemonic::Single(kind) => integer(["", "", "not", "neg", "mul", "imul", "div", "idiv"][kind as usize]),
        Mnemonic::Multiply | Mnemonic::MultiplyBy(_) => integer("imul"),
        Mnemonic::ScanForward => integer("bsf"),
        Mnemonic::ScanBackward => integer("bsr"),
        Mnemonic::SwapBytes => integer("bswap"),
        Mnemonic::MoveIf(code) => ["cmov", code_name(code), suffix(size)],
        Mnemonic::Set(code) => ["set", code_name(code), ""],
        Mnemonic::Exchange => integer("xchg"),
        Mnemonic::CompareExchange => integer("lock cmpxchg"),
        Mnemonic::SpreadSign => by_size("cltd", "cqto"),
        Mnemonic::RepeatMove => whole("rep movsb"),
        Mnemonic::Fence => whole("mfence"),
        Mnemonic::MoveFloat => float("mov"),
        Mnemonic::MoveBits => by_size("movd", "movq"),
        Mnemonic::MoveVector => whole("movaps"),
        Mnemonic::MoveUnaligned => whole("movups"),
        Mnemonic::XorVector => whole("xorps"),
        Mnemonic::Float(kind) => float(match kind {
            Float::SquareRoot => "sqrt",
            Float::Add => "add",
            Float::Multiply => "mul",
            Float::Subtract => "sub",
            Float::Minimum => "min",
            Float::Divide => "div",
            Float::Maximum => "max",
        }),
        Mnemonic::CompareFloats => float("ucomi"),
        Mnemonic::ConvertFloat => by_size("cvtsd2ss", "cvtss2sd"),
        Mnemonic::ToFloat { from } => ["cvtsi2", scalar(size), suffix(from)],
        Mnemonic::ToInteger { from } => ["cvtt", scalar(from), "2si"],
        Mnemonic::Push => integer("push"),
        Mnemonic::Pop => integer("pop"),
        Mnemonic::Jump { when: Some(code), .. } => ["j", code_name(code), ""],
        Mnemonic::Jump { when: None, .. } | Mnemonic::JumpThrough => whole("jmp"),
        Mnemonic::Call(_) | Mnemonic::CallThrough => whole("call"),
        Mnemonic::SizePrefix => whole(".byte 0x66"),
        Mnemonic::WidePrefix => whole(".byte 0x48"),
        Mnemonic::Return => whole("ret"),
        Mnemonic::Trap => whole("ud2"),
    };
    printer.text.extend(parts);
}

pub fn operand(operand: Operand, size: Size, printer: &mut Printer) {
    match operand {
        Operand::None => {}
        Operand::Register(register) if register.is_real() => printer.text.push_str(register_name(register, size)),
        Operand::Register(register) => write!(printer, "{register}"),
        Operand::Immediate(value) => write!(printer, "${value}"),
        Operand::Memory(memory) => address(memory, printer),
        Operand::Pooled { bits, .. } => write!(printer, "({bits:#x})"),
    }
}

fn address(Address { base, index, shift, offset }: Address, printer: &mut Printer) {
    match base {
        Base::Thread => return write!(printer, "%fs:{offset}"),
        Base::Label(label) => write!(printer, "{}", printer.label(label)),
        Base::Symbol(symbol, Via::Table) if printer.module.machine.format == Format::Coff => {
            write!(printer, "{}", printer.symbol(symbol).pointer());
        }
        Base::Symbol(symbol, via) => {
            let kind = ["", "@GOTPCREL", "@GOTTPOFF", "@TLSGD", "@TLVP"][via as usize];
            write!(printer, "{}{kind}", printer.symbol(symbol));
        }
        Base::None if index == NO_INDEX => return write!(printer, "{offset}"),
        Base::None | Base::Register(_) | Base::Frame(_) => {}
    }
    match (base, offset) {
        (Base::Label(_) | Base::Symbol(..), 0) => return write!(printer, "(%rip)"),
        (Base::Label(_) | Base::Symbol(..), _) => return write!(printer, "{offset:+}(%rip)"),
        (_, 0) => write!(printer, "("),
        _ => write!(printer, "{offset}("),
    }
    match base {
        Base::Register(register) => operand(register.into(), Size::Quad, printer),
        Base::Frame(place) => write!(printer, "{place}"),
        _ => {}
    }
    if index != NO_INDEX {
        write!(printer, ",");
        operand(index.into(), Size::Quad, printer);
        write!(printer, ",{}", 1 << shift);
    }
    write!(printer, ")");
}
