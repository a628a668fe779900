//! Holds every form of AArch64 instruction to GNU as and llvm-mc.

mod common;

use common::{DATA, FUNCTION, METHOD, THREAD_LOCAL};
use smelt_native::arm64::immediate::{build_constant, float_immediate, float_of, logical_immediate};
use smelt_native::arm64::instruction::*;
use smelt_native::assembly::{self, Assembly, Item, Label};
use smelt_native::machine::{Format, Machine, Processor};
use smelt_native::mir::Register;
use std::collections::BTreeSet;

use Width::{W, X};

/// Between them, they set and clear each bit of each register's field.
const NUMBERS: [[u8; 4]; 3] = [[0, 30, 1, 21], [21, 10, 30, 0], [10, 1, 5, 30]];

fn check(items: impl Fn(Format) -> Vec<Item<Instruction>>) {
    let assemblers: [(Format, &[&str]); 3] = [
        (Format::Elf, &["aarch64-linux-gnu-as", "-march=armv8-a"]),
        (Format::Elf, &["llvm-mc", "--triple=aarch64-linux-gnu", "--filetype=obj"]),
        (Format::MachO, &["llvm-mc", "--triple=arm64-apple-macos11", "--filetype=obj"]),
    ];
    for (format, assembler) in assemblers {
        common::check(Machine { processor: Processor::Arm64, format }, assembler, items(format));
    }
}

/// For each width and each choice of integer and float registers.
fn check_forms(add: impl Fn(&mut Vec<Instruction>, Width, [Register; 4], [Register; 4])) {
    let mut all = Vec::new();
    for (width, numbers) in [W, X].into_iter().flat_map(|width| NUMBERS.map(|numbers| (width, numbers))) {
        add(&mut all, width, numbers.map(Register::integer), numbers.map(|number| Register::float(number + 1)));
    }
    check(|_| all.iter().copied().map(Item::Instruction).collect());
}

fn shifted(register: Register, width: Width) -> Vec<Operand> {
    let counts = |&shift| [0, 1, width.bits() - 1].map(|count| Operand::Shifted(register, shift, count));
    Shift::ALL.iter().flat_map(counts).chain([Operand::plain(ZERO)]).collect()
}

/// Every value that a logical immediate stands for, from the definition.
fn masks(width: Width) -> BTreeSet<u64> {
    let mut masks = BTreeSet::new();
    for period in [2, 4, 8, 16, 32, 64].into_iter().filter(|&period| period <= width.bits()) {
        for (ones, rotation) in (1..period).flat_map(|ones| (0..period).map(move |rotation| (ones, rotation))) {
            masks.insert((0..width.bits()).filter(|bit| (bit + rotation) % period < ones).map(|bit| 1 << bit).sum());
        }
    }
    masks
}

#[test]
fn arithmetic_and_logic() {
    check_forms(|all, width, [to, left, other, _], _| {
        for &op in Arithmetic::ALL {
            let mut add = |to, left, right| all.push(Instruction::Arithmetic { op, width, to, left, right });
            let extends = Extend::ALL.iter().filter(|&&extend| width == X || extend != Extend::Uxtx);
            let extended = extends.flat_map(|&extend| [0, 4].map(|count| Operand::Extended(other, extend, count)));
            let immediates = [0, 1, 4095, 4096, 0xfff000].map(Operand::Immediate);
            let sets_flags = matches!(op, Arithmetic::Adds | Arithmetic::Subs);
            for right in extended.chain(immediates) {
                add(to, left, right);
                match (sets_flags, width) {
                    (true, _) => add(ZERO, left, right),
                    (false, X) => [(to, SP), (SP, SP), (SP, left)].into_iter().for_each(|it| add(it.0, it.1, right)),
                    (false, W) => {}
                }
            }
            for right in shifted(other, width) {
                [(to, left), (to, ZERO), (ZERO, left)].into_iter().for_each(|(to, left)| add(to, left, right));
            }
        }
        for (index, &op) in Logical::ALL.iter().enumerate() {
            let immediate = (index < 4).then_some(Operand::Immediate(0xff0));
            for right in shifted(other, width).into_iter().chain(immediate) {
                let ignored = if op == Logical::Ands { ZERO } else { to };
                all.extend([(to, ZERO), (ignored, left)].map(|(to, left)| Instruction::Logical {
                    op,
                    width,
                    to,
                    left,
                    right,
                }));
            }
        }
    });
}

#[test]
fn every_immediate() {
    let (to, left, mut all) = (Register::integer(1), Register::integer(2), Vec::new());
    for width in [W, X] {
        let masks = masks(width);
        for near in masks.iter().flat_map(|mask| [0, 1, 0x100, 1 << 31].map(|bit| mask ^ bit)) {
            assert_eq!(logical_immediate(near, width).is_some(), masks.contains(&near), "{near:#x}");
        }
        let and = |mask| Instruction::Logical { op: Logical::And, width, to, left, right: Operand::Immediate(mask) };
        all.extend(masks.into_iter().map(and));
        for byte in 0..=255 {
            let bits = if width == W { (float_of(byte) as f32).to_bits().into() } else { float_of(byte).to_bits() };
            assert_eq!([bits, bits + 1, 0].map(|bits| float_immediate(bits, width)), [Some(byte), None, None]);
            all.push(Instruction::MoveFloat { width, to: Register::float(byte % 32), byte });
        }
    }
    check(|_| all.iter().copied().map(Item::Instruction).collect());
}

#[test]
fn constants_have_their_values() {
    let halves = [0, 0xffff, 0x00ff, 0x8123];
    let mut all = Vec::new();
    for choice in 0..256 {
        let wanted: u64 = (0..4).map(|index| halves[choice >> (2 * index) & 3] << (16 * index)).sum();
        let built = build_constant(Register::integer(9), wanted);
        let run = |held: u64, instruction: &Instruction| match *instruction {
            Instruction::MoveWide { op, width, half, shift, .. } => width.wrap(match op {
                MoveWide::Movz => u64::from(half) << shift,
                MoveWide::Movn => !(u64::from(half) << shift),
                MoveWide::Movk => held & !(0xffff << shift) | u64::from(half) << shift,
            } as i64),
            Instruction::Logical { op: Logical::Orr, left: ZERO, right: Operand::Immediate(mask), .. } => mask,
            other => panic!("{other:?}"),
        };
        assert_eq!(built.iter().fold(0x5555_5555_5555_5555, run), wanted);
        all.extend(built);
    }
    check(|_| all.iter().copied().map(Item::Instruction).collect());
}

#[test]
fn operations_on_registers() {
    check_forms(|all, width, integers, floats| {
        let class = |mnemonic: String| if mnemonic.starts_with('F') { floats } else { integers };
        for &op in Unary::ALL {
            let [to, from, ..] = class(format!("{op:?}"));
            all.push(Instruction::Unary { op, width, to, from });
        }
        for &op in Binary::ALL.iter().filter(|op| width == X || !matches!(op, Binary::Smulh | Binary::Umulh)) {
            let [to, left, right, _] = class(format!("{op:?}"));
            all.push(Instruction::Binary { op, width, to, left, right });
        }
        for (&op, &flags) in Select::ALL.iter().flat_map(|op| Flags::ALL.iter().map(move |flags| (op, flags))) {
            let [to, yes, no, _] = class(format!("{op:?}"));
            all.push(Instruction::Select { op, width, to, yes, no, flags });
            all.extend((!to.is_float()).then_some(Instruction::Select { op, width, to, yes: ZERO, no: ZERO, flags }));
        }
        let ([to, left, right, addend], [real, other_real, ..]) = (integers, floats);
        for &op in Multiply::ALL.iter().take(if width == X { 4 } else { 2 }) {
            all.extend([addend, ZERO].map(|addend| Instruction::Multiply { op, width, to, left, right, addend }));
        }
        let moves = [(to, left), (to, real), (real, left), (real, ZERO), (real, other_real)];
        all.extend(moves.map(|(to, from)| Instruction::Move { width, to, from }));
        for other in [W, X] {
            all.push(Instruction::Convert { op: Convert::Scvtf, to: (real, width), from: (left, other) });
            all.push(Instruction::Convert { op: Convert::Fcvtzs, to: (to, width), from: (real, other) });
            let float = Instruction::Convert { op: Convert::Fcvt, to: (real, width), from: (other_real, other) };
            all.extend((other != width).then_some(float));
        }
        all.extend([None, Some(other_real)].map(|right| Instruction::CompareFloats { width, left: real, right }));
        all.extend([0, 1, width.bits() - 1].map(|count| Instruction::RotateRight { width, to, from: left, count }));
        for (signed, low) in [false, true].into_iter().flat_map(|signed| [0, 1, 16, 31].map(|low| (signed, low))) {
            for length in [1, 8, 16, 32, width.bits() - low].into_iter().filter(|length| low + length <= width.bits()) {
                all.push(Instruction::Extract { signed, width, to, from: left, low, length });
                all.extend((low > 0).then_some(Instruction::Deposit { signed, width, to, from: left, low, length }));
            }
        }
        all.extend([Instruction::JumpTo(to), Instruction::CallTo(to), Instruction::ThreadPointer(to)]);
        all.extend([Instruction::CountInBytes, Instruction::AddBytes, Instruction::Barrier]);
        all.extend([Instruction::Return, Instruction::Trap]);
    });
}

#[test]
fn loads_and_stores() {
    check_forms(|all, width, [integer, base, index, other], [real, other_real, ..]| {
        let base = if width == W { base } else { SP };
        let forms: [(Transfer, Register, &[u8]); 7] = [
            (Transfer::Store, integer, &[1, 2, 4, 8]),
            (Transfer::Store, ZERO, &[1, 8]),
            (Transfer::Load, integer, &[1, 2, 4, 8]),
            (Transfer::LoadSignedW, integer, &[1, 2]),
            (Transfer::LoadSignedX, integer, &[1, 2, 4]),
            (Transfer::Store, real, &[4, 8, 16]),
            (Transfer::Load, real, &[4, 8, 16]),
        ];
        for (kind, register, sizes) in forms {
            for &bytes in sizes {
                let size = i32::from(bytes);
                let offsets = [0, 1, -1, -256, 255, size, 4095 * size].map(|offset| Address::Offset(base, offset));
                let scalings = |extend| [false, true].map(|scaled| Address::Indexed { base, index, extend, scaled });
                let indexed = [Extend::Uxtx, Extend::Uxtw, Extend::Sxtw].into_iter().flat_map(scalings);
                all.extend(indexed.chain(offsets).map(|address| Instruction::Transfer {
                    kind,
                    bytes,
                    register,
                    address,
                }));
            }
        }
        for (&indexing, load) in Indexing::ALL.iter().flat_map(|it| [(it, false), (it, true)]) {
            for (first, second) in [(integer, other), (real, other_real)] {
                all.extend([-512, 0, 504].map(|offset| Instruction::Pair {
                    load,
                    first,
                    second,
                    base,
                    offset,
                    indexing,
                }));
            }
        }
        for &op in Ordered::ALL {
            all.extend([1, 2, 4, 8].map(|bytes| Instruction::Ordered { op, bytes, register: integer, base }));
        }
    });
}

#[test]
fn symbols() {
    let (to, page) = (Register::integer(0), Register::integer(27));
    check(|format| {
        let mut all = vec![Instruction::Call(FUNCTION), Instruction::Call(METHOD)];
        for (symbol, offset) in [(DATA, 0), (DATA, 0xfffff), (METHOD, 8)] {
            all.push(Instruction::Page { reach: Reach::Direct, to: page, symbol, offset });
            all.push(Instruction::AddInPage { reach: Reach::Direct, to, page, symbol, offset });
        }
        for (reach, symbol) in [(Reach::Table, DATA), (Reach::Thread, THREAD_LOCAL)] {
            all.push(Instruction::Page { reach, to: page, symbol, offset: 0 });
            all.push(Instruction::LoadInPage { reach, to, page, symbol });
        }
        if format == Format::Elf {
            all.push(Instruction::AddInPage { reach: Reach::Thread, to, page, symbol: THREAD_LOCAL, offset: 0 });
            all.push(Instruction::CallDescriptor { resolver: page, symbol: THREAD_LOCAL });
        }
        all.into_iter().map(Item::Instruction).collect()
    });
}

fn references(label: Label, far: bool) -> Vec<Item<Instruction>> {
    let (register, real) = (Register::integer(19), Register::float(12));
    let mut tests: Vec<Test> = Flags::ALL.iter().copied().map(Test::Flags).collect();
    for is_zero in [false, true] {
        tests.extend([W, X].map(|width| Test::Zero { width, register, is_zero }));
        tests.extend([0, 31, 32, 63].map(|bit| Test::Bit { register, bit, is_zero }));
    }
    let loads = [(None, register), (Some(W), real), (Some(X), real)];
    let loads = loads.map(|(load, to)| Instruction::Label { load, to, label, far });
    let branches = tests.into_iter().map(|test| Instruction::Branch { test, label, far });
    branches.chain(loads).chain([Instruction::Jump(label)]).map(Item::Instruction).collect()
}

#[test]
fn labels_in_each_form() {
    let label = Label(0);
    let either = || [references(label, false), references(label, true)].concat();
    check(|_| [either(), vec![Item::Align { bytes: 16, limit: 15 }, Item::Label(label)], either()].concat());
}

#[test]
fn the_distance_inside_a_far_label_is_data() {
    let far = Instruction::Label { load: None, to: Register::integer(1), label: Label(0), far: true };
    let items = vec![Item::Instruction(far), Item::Label(Label(0)), Item::Word(1), Item::Word(2)];
    let code = assembly::encode(&mut Assembly { symbol: METHOD, items, labels: 1, variables: Vec::new() });
    assert_eq!(code.data, [8..12, 20..28]);
}

/// No assembler widens a branch, so each takes the text only if every branch that had to grow did.
#[test]
fn branches_grow_at_the_edge_of_their_reach() {
    let [start, middle, end] = [0, 1, 2].map(Label);
    let gap = |bytes: usize| vec![Item::Word(0); bytes / 4];
    let around = [vec![Item::Label(start)], references(middle, false), gap((1 << 15) - 32), vec![Item::Label(middle)]];
    let rest = [references(start, false), references(end, false), gap((1 << 20) - 64), vec![Item::Label(end)]];
    let items = [around.concat(), rest.concat(), references(middle, false)].concat();
    let assembler = ["llvm-mc", "--triple=aarch64-linux-gnu", "--filetype=obj"];
    common::check(Machine { processor: Processor::Arm64, format: Format::Elf }, &assembler, items);
}
