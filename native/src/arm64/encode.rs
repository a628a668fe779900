//! From instructions to their words.

use super::immediate::{is_scaled, logical_immediate};
use super::instruction::*;
use crate::assembly::{self, Encoder, Label, Printer};
use crate::code::RelocationKind;
use crate::mir::Register;

const NOP: u32 = 0xd503_201f;
const JUMP: u32 = 0x1400_0000;
const CALL_TO: u32 = 0xd63f_0000;

impl assembly::Instruction for Instruction {
    fn target(&self) -> Option<Label> {
        match *self {
            Instruction::Label { label, .. } | Instruction::Branch { label, .. } | Instruction::Jump(label) => {
                Some(label)
            }
            _ => None,
        }
    }

    fn widen(&mut self, distance: i64) -> bool {
        let (far, reach) = match self {
            Instruction::Branch { test: Test::Bit { .. }, far, .. } => (far, 1 << 15),
            Instruction::Branch { far, .. } | Instruction::Label { far, .. } => (far, 1 << 20),
            _ => return false,
        };
        !(-reach..reach).contains(&distance) && !std::mem::replace(far, true)
    }

    fn encode(&self, distance: i32, encoder: &mut Encoder) {
        match *self {
            Instruction::Branch { test, far: true, .. } => {
                encoder.word(branch(test.opposite(), 8));
                encoder.word(jump(distance - 4));
            }
            Instruction::Label { load, to, label, far: true } => {
                encoder.word(Instruction::Label { load: None, to: SCRATCH, label, far: false }.word(8));
                encoder.word(jump(8));
                encoder.data_word((distance - 8) as u32);
                far_label_ending(load, to).iter().for_each(|instruction| encoder.word(instruction.word(0)));
            }
            _ => {
                self.relocate(encoder);
                encoder.word(self.word(distance));
            }
        }
    }

    fn print(&self, printer: &mut Printer) {
        super::print::instruction(self, printer);
    }

    fn pad(count: usize, bytes: &mut Vec<u8>) {
        bytes.extend(NOP.to_le_bytes().repeat(count / 4));
    }

    fn trap() -> Instruction {
        Instruction::Trap
    }

    fn register_name(register: Register) -> String {
        super::print::name(register, Width::X).to_string()
    }
}

/// What follows once `SCRATCH` points at a word that holds its own distance from the label.
pub fn far_label_ending(load: Option<Width>, to: Register) -> [Instruction; 2] {
    let (base, index) = (SCRATCH, SECOND_SCRATCH);
    let address = Address::Offset(base, 0);
    let distance = Instruction::Transfer { kind: Transfer::LoadSignedX, bytes: 4, register: index, address };
    let address = Address::Indexed { base, index, extend: Extend::Uxtx, scaled: false };
    let right = Operand::plain(index);
    match load {
        Some(width) => {
            [distance, Instruction::Transfer { kind: Transfer::Load, bytes: width.bits() / 8, register: to, address }]
        }
        None => [distance, Instruction::Arithmetic { op: Arithmetic::Add, width: Width::X, to, left: base, right }],
    }
}

impl Instruction {
    fn relocate(&self, encoder: &mut Encoder) {
        use RelocationKind::*;
        let (kind, symbol, addend) = match *self {
            Instruction::Page { reach, symbol, offset, .. } => {
                ([Arm64Page, Arm64TablePage, Arm64ThreadPage][reach as usize], symbol, offset)
            }
            Instruction::AddInPage { reach: Reach::Thread, symbol, .. } => (Arm64ThreadAdd, symbol, 0),
            Instruction::AddInPage { symbol, offset, .. } => (Arm64PageOffset, symbol, offset),
            Instruction::LoadInPage { reach: Reach::Thread, symbol, .. } => (Arm64ThreadLoad, symbol, 0),
            Instruction::LoadInPage { symbol, .. } => (Arm64TablePageOffset, symbol, 0),
            Instruction::CallDescriptor { symbol, .. } => (Arm64ThreadCall, symbol, 0),
            Instruction::Call(symbol) => (Arm64Call, symbol, 0),
            _ => return,
        };
        encoder.relocate(kind, symbol, addend.into());
    }

    fn word(&self, distance: i32) -> u32 {
        match *self {
            Instruction::Arithmetic { op, width, to, left, right } => {
                op as u32 | wide(width, to) | at(to, 0) | at(left, 5) | operand(right, None)
            }
            Instruction::Logical { op, width, to, left, right } => {
                op as u32 | wide(width, to) | at(to, 0) | at(left, 5) | operand(right, Some(width))
            }
            Instruction::MoveWide { op, width, to, half, shift } => {
                op as u32 | wide(width, to) | u32::from(shift / 16) << 21 | u32::from(half) << 5 | at(to, 0)
            }
            Instruction::Move { width, to, from } => {
                let operands = match (to.is_float(), from.is_float()) {
                    (false, false) => 0x2a00_03e0 | at(from, 16),
                    (true, true) => 0x1e20_4000 | at(from, 5),
                    (is_to_float, _) => 0x1e26_0000 | u32::from(is_to_float) << 16 | at(from, 5),
                };
                operands | wide(width, to) | wide(width, from) | at(to, 0)
            }
            Instruction::MoveFloat { width, to, byte } => {
                0x1e20_1000 | wide(width, to) | u32::from(byte) << 13 | at(to, 0)
            }
            Instruction::Unary { op, width, to, from } => {
                let all_eight = u32::from(op == Unary::Rev && width == Width::X) << 10;
                op as u32 | all_eight | wide(width, to) | at(to, 0) | at(from, 5)
            }
            Instruction::Binary { op, width, to, left, right } => op as u32 | wide(width, to) | three(to, left, right),
            Instruction::Multiply { op, width, to, left, right, addend } => {
                op as u32 | wide(width, to) | three(to, left, right) | at(addend, 10)
            }
            Instruction::Extract { signed, width, to, from, low, length } => {
                bit_field(signed, width, low, low + length - 1) | at(to, 0) | at(from, 5)
            }
            Instruction::Deposit { signed, width, to, from, low, length } => {
                bit_field(signed, width, width.bits() - low, length - 1) | at(to, 0) | at(from, 5)
            }
            Instruction::RotateRight { width, to, from, count } => {
                0x1380_0000 | (width as u32 * 0x8040_0000) | three(to, from, from) | u32::from(count) << 10
            }
            Instruction::Select { op, width, to, yes, no, flags } => {
                op as u32 | wide(width, to) | three(to, yes, no) | (flags as u32) << 12
            }
            Instruction::Convert { op, to: (to, to_width), from: (from, from_width) } => {
                let result = if op == Convert::Fcvt { (to_width as u32) << 15 } else { wide(to_width, to) };
                op as u32 | result | wide(from_width, from) | at(to, 0) | at(from, 5)
            }
            Instruction::CompareFloats { width, left, right } => {
                0x1e20_2000 | wide(width, left) | at(left, 5) | right.map_or(8, |right| at(right, 16))
            }
            Instruction::CountInBytes => 0x0e20_5800 | at(VECTOR_SCRATCH, 0) | at(VECTOR_SCRATCH, 5),
            Instruction::AddBytes => 0x0e31_b800 | at(VECTOR_SCRATCH, 0) | at(VECTOR_SCRATCH, 5),
            Instruction::Transfer { kind, bytes, register, address } => {
                let size = if bytes == 16 { 1 << 23 } else { bytes.ilog2() << 30 };
                let class = u32::from(register.is_float()) << 26;
                0x3800_0000 | size | class | (kind as u32) << 22 | at(register, 0) | addressing(address, bytes)
            }
            Instruction::Pair { load, first, second, base, offset, indexing } => {
                let class = if first.is_float() { 0x6c00_0000 } else { 0xa800_0000 };
                let mode = (indexing as u32) << 23 | u32::from(load) << 22;
                class | mode | field(offset / 8, 7) << 15 | at(second, 10) | at(base, 5) | at(first, 0)
            }
            Instruction::Ordered { op, bytes, register, base } => {
                op as u32 | bytes.ilog2() << 30 | at(register, 0) | at(base, 5)
            }
            Instruction::Barrier => 0xd503_3bbf,
            Instruction::Page { to, .. } => 0x9000_0000 | at(to, 0),
            Instruction::AddInPage { to, page, .. } => 0x9100_0000 | at(to, 0) | at(page, 5),
            Instruction::LoadInPage { to, page, .. } => 0xf940_0000 | at(to, 0) | at(page, 5),
            Instruction::ThreadPointer(to) => 0xd53b_d040 | at(to, 0),
            Instruction::Label { load, to, .. } => {
                let op = load.map_or(0x1000_0000, |width| 0x1c00_0000 | (width as u32) << 30);
                op | field(distance / 4, 19) << 5 | at(to, 0)
            }
            Instruction::Branch { test, .. } => branch(test, distance),
            Instruction::Jump(_) => jump(distance),
            Instruction::JumpTo(target) => 0xd61f_0000 | at(target, 5),
            Instruction::Call(_) => 0x9400_0000,
            Instruction::CallTo(callee) | Instruction::CallDescriptor { resolver: callee, .. } => {
                CALL_TO | at(callee, 5)
            }
            Instruction::Return => 0xd65f_03c0,
            Instruction::Trap => 0xd420_0020,
        }
    }
}

fn at(register: Register, position: u32) -> u32 {
    u32::from(register.number() & 31) << position
}

fn three(to: Register, left: Register, right: Register) -> u32 {
    at(to, 0) | at(left, 5) | at(right, 16)
}

/// Each class of register has a bit of its own for the width.
fn wide(width: Width, register: Register) -> u32 {
    (width as u32) << if register.is_float() { 22 } else { 31 }
}

fn field(signed: i32, bits: u32) -> u32 {
    assert!(matches!(signed >> (bits - 1), 0 | -1), "{signed} fits in {bits} bits");
    signed as u32 & ((1 << bits) - 1)
}

/// Logic needs its width to encode an immediate.
fn operand(operand: Operand, logical: Option<Width>) -> u32 {
    match (operand, logical) {
        (Operand::Immediate(mask), Some(width)) => {
            0x1200_0000 | logical_immediate(mask, width).expect("a mask that was found to fit") << 10
        }
        (Operand::Immediate(small @ ..4096), None) => 0x1000_0000 | (small as u32) << 10,
        (Operand::Immediate(large), None) => 0x1040_0000 | (large as u32 >> 12) << 10,
        (Operand::Shifted(register, shift, count), _) => {
            0x0a00_0000 | (shift as u32) << 22 | at(register, 16) | u32::from(count) << 10
        }
        (Operand::Extended(register, extend, count), _) => {
            0x0a20_0000 | at(register, 16) | (extend as u32) << 13 | u32::from(count) << 10
        }
    }
}

fn bit_field(signed: bool, width: Width, rotation: u8, top: u8) -> u32 {
    let op = if signed { 0x1300_0000 } else { 0x5300_0000 };
    op | (width as u32 * 0x8040_0000) | u32::from(rotation) << 16 | u32::from(top) << 10
}

fn addressing(address: Address, bytes: u8) -> u32 {
    match address {
        Address::Offset(base, offset) if is_scaled(offset.into(), bytes) => {
            1 << 24 | (offset as u32 / u32::from(bytes)) << 10 | at(base, 5)
        }
        Address::Offset(base, offset) => field(offset, 9) << 12 | at(base, 5),
        Address::Indexed { base, index, extend, scaled } => {
            0x0020_0800 | at(index, 16) | (extend as u32) << 13 | u32::from(scaled) << 12 | at(base, 5)
        }
    }
}

fn jump(distance: i32) -> u32 {
    JUMP | field(distance / 4, 26)
}

fn branch(test: Test, distance: i32) -> u32 {
    match test {
        Test::Flags(flags) => 0x5400_0000 | field(distance / 4, 19) << 5 | flags as u32,
        Test::Zero { width, register, is_zero } => {
            0x3400_0000
                | wide(width, register)
                | u32::from(!is_zero) << 24
                | field(distance / 4, 19) << 5
                | at(register, 0)
        }
        Test::Bit { register, bit, is_zero } => {
            let position = u32::from(bit >> 5) << 31 | u32::from(bit & 31) << 19;
            0x3600_0000 | position | u32::from(!is_zero) << 24 | field(distance / 4, 14) << 5 | at(register, 0)
        }
    }
}
