//! From an instruction to its bytes.
//!
//! Invariant: where there are several encodings, this is the one that GNU as picks, so that a test can compare them.

use super::instruction::{Address, Base, Instruction, Mnemonic, NO_INDEX, Operand, Size, Via};
use super::{RAX, print};
use crate::assembly::{self, Encoder, Label, Printer};
use crate::code::RelocationKind;
use crate::mir::Register;

const REX: u8 = 0x40;
const REX_WIDE: u8 = REX | 8;
const SIZE_PREFIX: u8 = 0x66;
const SHORT_JUMP_BYTES: i64 = 2;

impl assembly::Instruction for Instruction {
    fn target(&self) -> Option<Label> {
        match (self.mnemonic, self.to, self.from) {
            (Mnemonic::Jump { to: label, .. }, ..)
            | (_, Operand::Memory(Address { base: Base::Label(label), .. }), _)
            | (.., Operand::Memory(Address { base: Base::Label(label), .. })) => Some(label),
            _ => None,
        }
    }

    fn widen(&mut self, distance: i64) -> bool {
        match &mut self.mnemonic {
            Mnemonic::Jump { long: long @ false, .. } if !fits_byte(distance - SHORT_JUMP_BYTES) => {
                *long = true;
                true
            }
            _ => false,
        }
    }

    fn encode(&self, distance: i32, encoder: &mut Encoder) {
        let target = (encoder.bytes.len() as i32).wrapping_add(distance);
        Writer { encoder, target }.instruction(self);
    }

    fn print(&self, printer: &mut Printer) {
        print::instruction(self, printer);
    }

    fn pad(mut count: usize, bytes: &mut Vec<u8>) {
        const NOPS: [&[u8]; 9] = [
            &[0x90],
            &[0x66, 0x90],
            &[0x0f, 0x1f, 0],
            &[0x0f, 0x1f, 0x40, 0],
            &[0x0f, 0x1f, 0x44, 0, 0],
            &[0x66, 0x0f, 0x1f, 0x44, 0, 0],
            &[0x0f, 0x1f, 0x80, 0, 0, 0, 0],
            &[0x0f, 0x1f, 0x84, 0, 0, 0, 0, 0],
            &[0x66, 0x0f, 0x1f, 0x84, 0, 0, 0, 0, 0],
        ];
        while count > 0 {
            let nop = NOPS[count.min(NOPS.len()) - 1];
            bytes.extend_from_slice(nop);
            count -= nop.len();
        }
    }

    fn trap() -> Instruction {
        Instruction::bare(Mnemonic::Trap)
    }

    fn register_name(register: Register) -> String {
        print::register_name(register, Size::Quad).to_owned()
    }
}

fn fits_byte(value: i64) -> bool {
    i8::try_from(value).is_ok()
}

fn number(operand: Operand) -> u8 {
    match operand {
        Operand::Register(register) => register.number(),
        _ => unreachable!("{operand:?} is no register"),
    }
}

/// Without a REX prefix, the numbers 4 to 7 mean `%ah` to `%bh`.
fn rex_for_byte(size: Size, operand: Operand) -> u8 {
    if size == Size::Byte && matches!(operand, Operand::Register(register) if register.number() >= 4) { REX } else { 0 }
}

/// All of an instruction but its operands.
#[derive(Clone, Copy)]
struct Form {
    /// Those that are not 0.
    prefixes: [u8; 2],
    rex: u8,
    /// Over 0xff, it follows the escape 0x0f.
    opcode: u16,
    /// Its value and its number of bytes.
    immediate: (i64, u8),
}

impl Form {
    fn sized(size: Size, opcode: u16) -> Form {
        let prefix = if size == Size::Word { SIZE_PREFIX } else { 0 };
        Form { prefixes: [prefix, 0], rex: if size == Size::Quad { REX_WIDE } else { 0 }, opcode, immediate: (0, 0) }
    }

    fn plain(opcode: u16) -> Form {
        Form::sized(Size::Long, opcode)
    }

    fn prefixed(self, prefix: u8) -> Form {
        Form { prefixes: [self.prefixes[0], prefix], ..self }
    }

    fn with(self, value: i64, bytes: u8) -> Form {
        Form { immediate: (value, bytes), ..self }
    }
}

struct Writer<'a> {
    encoder: &'a mut Encoder,
    /// Where the instruction's label lies among the bytes.
    target: i32,
}

impl Writer<'_> {
    fn instruction(&mut self, &Instruction { mnemonic, size, to, from }: &Instruction) {
        let sized = |opcode| Form::sized(size, opcode);
        // For bytes and for the other sizes, most opcodes come in pairs.
        let paired = |opcode: u16| {
            let form = sized(opcode + u16::from(size != Size::Byte));
            Form { rex: form.rex | rex_for_byte(size, to) | rex_for_byte(size, from), ..form }
        };
        let scalar = |size| if size == Size::Quad { 0xf2 } else { 0xf3 };
        let full = size.bytes().min(4);
        let (stores, accumulates) = (matches!(to, Operand::Memory(_)), to == Operand::Register(RAX));
        match (mnemonic, from) {
            (Mnemonic::Move, Operand::Immediate(value)) => match size {
                _ if stores => self.modrm(paired(0xc6).with(value, full), 0, to),
                Size::Quad if i32::try_from(value).is_ok() => self.modrm(sized(0xc7).with(value, 4), 0, to),
                Size::Byte => self.in_opcode(paired(0xb0).with(value, 1), number(to)),
                _ => self.in_opcode(sized(0xb8).with(value, size.bytes()), number(to)),
            },
            (Mnemonic::Move, Operand::Register(from)) => self.modrm(paired(0x88), from.number(), to),
            (Mnemonic::Move, _) => self.modrm(paired(0x8a), number(to), from),
            (Mnemonic::Extend { from: narrow, signed }, _) => {
                let form =
                    sized(if narrow == Size::Long { 0x63 } else { 0x0fb6 + narrow as u16 + 8 * u16::from(signed) });
                self.modrm(Form { rex: form.rex | rex_for_byte(narrow, from), ..form }, number(to), from);
            }
            (Mnemonic::LoadAddress, _) => self.modrm(sized(0x8d), number(to), from),
            (Mnemonic::Arithmetic(kind), Operand::Immediate(value)) => match size {
                _ if size != Size::Byte && fits_byte(value) => self.modrm(sized(0x83).with(value, 1), kind as u8, to),
                _ if accumulates => self.in_opcode(paired(8 * kind as u16 + 4).with(value, full), 0),
                _ => self.modrm(paired(0x80).with(value, full), kind as u8, to),
            },
            (Mnemonic::Arithmetic(kind), Operand::Register(from)) => {
                self.modrm(paired(8 * kind as u16), from.number(), to)
            }
            (Mnemonic::Arithmetic(kind), _) => self.modrm(paired(8 * kind as u16 + 2), number(to), from),
            (Mnemonic::Test, Operand::Immediate(value)) if accumulates => {
                self.in_opcode(paired(0xa8).with(value, full), 0)
            }
            (Mnemonic::Test, Operand::Immediate(value)) => self.modrm(paired(0xf6).with(value, full), 0, to),
            (Mnemonic::Test, _) => self.modrm(paired(0x84), number(from), to),
            (Mnemonic::Shift(kind), Operand::Immediate(1)) => self.modrm(paired(0xd0), kind as u8, to),
            (Mnemonic::Shift(kind), Operand::Immediate(count)) => {
                self.modrm(paired(0xc0).with(count, 1), kind as u8, to)
            }
            (Mnemonic::Shift(kind), _) => self.modrm(paired(0xd2), kind as u8, to),
            (Mnemonic::Single(kind), _) => self.modrm(paired(0xf6), kind as u8, to),
            (Mnemonic::Multiply, _) => self.modrm(sized(0x0faf), number(to), from),
            (Mnemonic::MultiplyBy(factor), _) => {
                let (opcode, bytes) = if fits_byte(factor.into()) { (0x6b, 1) } else { (0x69, full) };
                self.modrm(sized(opcode).with(factor.into(), bytes), number(to), from);
            }
            (Mnemonic::ScanForward, _) => self.modrm(sized(0x0fbc), number(to), from),
            (Mnemonic::ScanBackward, _) => self.modrm(sized(0x0fbd), number(to), from),
            (Mnemonic::SwapBytes, _) => self.in_opcode(sized(0x0fc8), number(to)),
            (Mnemonic::MoveIf(code), _) => self.modrm(sized(0x0f40 + code as u16), number(to), from),
            (Mnemonic::Set(code), _) => self.modrm(paired(0x0f90 + code as u16), 0, to),
            (Mnemonic::Exchange, _) => self.modrm(paired(0x86), number(from), to),
            (Mnemonic::CompareExchange, _) => self.modrm(paired(0x0fb0).prefixed(0xf0), number(from), to),
            (Mnemonic::SpreadSign, _) => self.in_opcode(sized(0x99), 0),
            (Mnemonic::RepeatMove, _) => self.bytes([0xf3, 0xa4]),
            (Mnemonic::Fence, _) => self.bytes([0x0f, 0xae, 0xf0]),

            (Mnemonic::MoveFloat, _) => self.load_or_store(Form::plain(0x0f10).prefixed(scalar(size)), to, from),
            (Mnemonic::MoveVector, _) => self.load_or_store(Form::plain(0x0f28), to, from),
            (Mnemonic::MoveUnaligned, _) => self.load_or_store(Form::plain(0x0f10), to, from),
            (Mnemonic::MoveBits, Operand::Register(float)) if float.is_float() => {
                self.modrm(sized(0x0f7e).prefixed(SIZE_PREFIX), float.number(), to);
            }
            (Mnemonic::MoveBits, _) => self.modrm(sized(0x0f6e).prefixed(SIZE_PREFIX), number(to), from),
            (Mnemonic::XorVector, _) => self.modrm(Form::plain(0x0f57), number(to), from),
            (Mnemonic::Float(kind), _) => {
                self.modrm(Form::plain(0x0f00 + kind as u16).prefixed(scalar(size)), number(to), from);
            }
            (Mnemonic::CompareFloats, _) => {
                let prefix = if size == Size::Quad { SIZE_PREFIX } else { 0 };
                self.modrm(Form::plain(0x0f2e).prefixed(prefix), number(to), from);
            }
            (Mnemonic::ConvertFloat, _) => {
                let source = if size == Size::Quad { Size::Long } else { Size::Quad };
                self.modrm(Form::plain(0x0f5a).prefixed(scalar(source)), number(to), from);
            }
            (Mnemonic::ToFloat { from: source }, _) => {
                self.modrm(Form::sized(source, 0x0f2a).prefixed(scalar(size)), number(to), from);
            }
            (Mnemonic::ToInteger { from: source }, _) => {
                self.modrm(sized(0x0f2c).prefixed(scalar(source)), number(to), from)
            }

            (Mnemonic::Push, _) => self.in_opcode(Form::plain(0x50), number(to)),
            (Mnemonic::Pop, _) => self.in_opcode(Form::plain(0x58), number(to)),
            (Mnemonic::Jump { when, long: false, .. }, _) => {
                self.bytes([when.map_or(0xeb, |code| 0x70 + code as u8), self.distance(2) as u8]);
            }
            (Mnemonic::Jump { when, .. }, _) => {
                self.start(Form::plain(when.map_or(0xe9, |code| 0x0f80 + code as u16)));
                self.encoder.word(self.distance(4) as u32);
            }
            (Mnemonic::JumpThrough, _) => self.modrm(Form::plain(0xff), 4, to),
            (Mnemonic::Call(symbol), _) => {
                self.bytes([0xe8]);
                self.encoder.relocate(RelocationKind::X64Call, symbol, -4);
                self.encoder.word(0);
            }
            (Mnemonic::CallThrough, _) => self.modrm(Form::plain(0xff), 2, to),
            (Mnemonic::SizePrefix, _) => self.bytes([SIZE_PREFIX]),
            (Mnemonic::WidePrefix, _) => self.bytes([REX_WIDE]),
            (Mnemonic::Return, _) => self.bytes([0xc3]),
            (Mnemonic::Trap, _) => self.bytes([0x0f, 0x0b]),
        }
    }

    fn bytes<const N: usize>(&mut self, bytes: [u8; N]) {
        self.encoder.bytes.extend_from_slice(&bytes);
    }

    /// Only its low bytes. Writing them all and taking some back is faster than a copy of unknown length.
    fn number(&mut self, value: i64, bytes: u8) {
        let end = self.encoder.bytes.len() + usize::from(bytes);
        self.bytes(value.to_le_bytes());
        self.encoder.bytes.truncate(end);
    }

    /// To the target, from the end of an instruction that has so many bytes to come.
    fn distance(&self, remaining: u8) -> i32 {
        self.target.wrapping_sub(self.encoder.bytes.len() as i32 + i32::from(remaining))
    }

    fn start(&mut self, Form { prefixes: [first, second], rex, opcode, .. }: Form) {
        let bytes = &mut self.encoder.bytes;
        for byte in [first, second, rex, (opcode >> 8) as u8] {
            if byte != 0 {
                bytes.push(byte);
            }
        }
        bytes.push(opcode as u8);
    }

    fn finish(&mut self, Form { immediate: (value, bytes), .. }: Form) {
        self.number(value, bytes);
    }

    fn in_opcode(&mut self, form: Form, register: u8) {
        let rex = if register >= 8 { form.rex | REX | 1 } else { form.rex };
        self.start(Form { rex, opcode: form.opcode + u16::from(register & 7), ..form });
        self.finish(form);
    }

    /// The opcode that stores follows the one that loads.
    fn load_or_store(&mut self, form: Form, to: Operand, from: Operand) {
        match to {
            Operand::Register(to) => self.modrm(form, to.number(), from),
            _ => self.modrm(Form { opcode: form.opcode + 1, ..form }, number(from), to),
        }
    }

    /// `field` is a register, or more of the opcode.
    fn modrm(&mut self, form: Form, field: u8, operand: Operand) {
        let (index, base) = match operand {
            Operand::Memory(Address { base: Base::Register(base), index, .. }) => (index.number(), base.number()),
            Operand::Memory(Address { base, index, .. }) => {
                if base == Base::Thread {
                    self.bytes([0x64]);
                }
                (index.number(), 0)
            }
            _ => (0, number(operand)),
        };
        let extensions = (field >> 3) << 2 | (index >> 3) << 1 | base >> 3;
        self.start(Form { rex: if extensions != 0 { form.rex | REX | extensions } else { form.rex }, ..form });
        match operand {
            Operand::Memory(address) => self.address((field & 7) << 3, address, form.immediate.1),
            _ => self.bytes([0xc0 | (field & 7) << 3 | base & 7]),
        }
        self.finish(form);
    }

    fn address(&mut self, field: u8, Address { base, index, shift, offset }: Address, immediate_bytes: u8) {
        const HAS_INDEX: u8 = 4;
        const NO_BASE: u8 = 5;
        let scaled = shift << 6 | (index.number() & 7) << 3;
        match base {
            Base::Register(base) => {
                let low = base.number() & 7;
                let (mode, bytes) = match offset {
                    0 if low != NO_BASE => (0, 0),
                    -128..128 => (0x40, 1),
                    _ => (0x80, 4),
                };
                if index != NO_INDEX || low == HAS_INDEX {
                    self.bytes([mode | field | HAS_INDEX, scaled | low]);
                } else {
                    self.bytes([mode | field | low]);
                }
                self.number(offset.into(), bytes);
            }
            Base::None | Base::Thread => {
                self.bytes([field | HAS_INDEX, scaled | NO_BASE]);
                self.encoder.word(offset as u32);
            }
            Base::Label(_) => {
                self.bytes([field | NO_BASE]);
                self.encoder.word(self.distance(4 + immediate_bytes).wrapping_add(offset) as u32);
            }
            Base::Symbol(symbol, via) => {
                let kind = match via {
                    Via::Itself => RelocationKind::X64Relative,
                    Via::Table => RelocationKind::X64Table,
                    Via::ThreadOffset => RelocationKind::X64ThreadOffset,
                    Via::ThreadDynamic => RelocationKind::X64ThreadDynamic,
                    Via::ThreadDescriptor => RelocationKind::X64ThreadDescriptor,
                };
                self.bytes([field | NO_BASE]);
                self.encoder.relocate(kind, symbol, i64::from(offset) - 4 - i64::from(immediate_bytes));
                self.encoder.word(0);
            }
            Base::Frame(_) => unreachable!("expansion gives each place its offset"),
        }
    }
}
