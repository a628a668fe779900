//! Holds each form of each x86-64 instruction to the assemblers.

mod common;

use common::{DATA, FUNCTION, METHOD, THREAD_LOCAL, check};
use smelt_native::assembly::{Item, Label};
use smelt_native::machine::{Format, Machine, Processor};
use smelt_native::mir::Register;
use smelt_native::x64::instruction::*;
use smelt_native::x64::{RAX, RBP, RCX, RDI, RSP};

const SIZES: [Size; 4] = [Size::Byte, Size::Word, Size::Long, Size::Quad];
const WIDE: [Size; 2] = [Size::Long, Size::Quad];
const START: Label = Label(0);

#[test]
fn gnu_as_gives_the_same_bytes() {
    let assembler = ["x86_64-linux-gnu-as"];
    check(machine(Format::Elf), &assembler, forms(&[Via::Table, Via::ThreadOffset, Via::ThreadDynamic]));
    check(machine(Format::Elf), &assembler, branches());
}

#[test]
fn llvm_takes_the_text_for_mach_o() {
    let assembler = ["llvm-mc", "-triple=x86_64-apple-darwin", "-filetype=obj"];
    check(machine(Format::MachO), &assembler, forms(&[Via::Table, Via::ThreadDescriptor]));
}

#[test]
fn mingw_takes_the_text_for_coff() {
    check(machine(Format::Coff), &["x86_64-w64-mingw32-as"], forms(&[Via::Table]));
}

fn machine(format: Format) -> Machine {
    Machine { processor: Processor::X64, format }
}

#[derive(Default)]
struct Forms(Vec<Item<Instruction>>);

impl Forms {
    fn each(&mut self, mnemonic: Mnemonic, sizes: &[Size], to: &[Operand], from: &[Operand]) {
        for &size in sizes {
            for (&to, &from) in to.iter().flat_map(|to| from.iter().map(move |from| (to, from))) {
                let from = if let Operand::Immediate(value) = from { size.wrap(value).into() } else { from };
                self.0.push(Item::Instruction(Instruction { mnemonic, size, to, from }));
            }
        }
    }
}

/// Every base, index and shift, with an offset on each side of each limit.
fn all_addresses() -> Vec<Operand> {
    let registers = || (0..16).map(Register::integer);
    let mut addresses = Vec::new();
    for base in registers().map(Base::Register).chain([Base::None]) {
        for (index, offset) in registers().flat_map(|index| [0, 127, 128, -128, -129].map(|offset| (index, offset))) {
            let shifts = if index == NO_INDEX { 0..1 } else { 0..4 };
            addresses.extend(shifts.map(|shift| Operand::Memory(Address { base, index, shift, offset })));
        }
    }
    addresses
}

fn forms(ways: &[Via]) -> Vec<Item<Instruction>> {
    let integers = &(0..16).map(|number| Register::integer(number).into()).collect::<Vec<Operand>>();
    let floats = &[0, 7, 8, 15].map(|number| Register::float(number).into());
    let few = &[0, 3, 4, 7, 8, 15].map(|number| integers[number]);
    let memory = &[
        Address::at(RAX, 0),
        Address::at(RSP, 8),
        Address::at(RBP, i32::MIN),
        Address::indexed(Register::integer(13), Register::integer(12), 3),
        Address::new(Base::Symbol(DATA, Via::Itself), 0),
        Address::new(Base::Symbol(DATA, Via::Itself), -24),
        Address::new(Base::Label(START), 4),
    ]
    .map(Operand::Memory);
    let (either, float_or_memory) = (&[&few[..], memory].concat(), &[&floats[..], memory].concat());
    let immediates = &[0, 1, 127, 128, -128, -129, i32::MAX.into(), i32::MIN.into()].map(Operand::Immediate);
    let none = &[Operand::None];
    let mut forms = Forms(vec![Item::Label(START)]);

    forms.each(Mnemonic::Move, &SIZES, integers, integers);
    forms.each(Mnemonic::Move, &WIDE, &integers[9..10], &all_addresses());
    forms.each(Mnemonic::Move, &[Size::Quad], integers, &[1 << 31, i64::MIN].map(Operand::Immediate));
    for mnemonic in [
        Mnemonic::Move,
        Mnemonic::ADD,
        Mnemonic::OR,
        Mnemonic::AND,
        Mnemonic::SUBTRACT,
        Mnemonic::XOR,
        Mnemonic::COMPARE,
    ] {
        forms.each(mnemonic, &SIZES, few, memory);
        forms.each(mnemonic, &SIZES, either, &[&few[..], immediates].concat());
    }
    forms.each(Mnemonic::Test, &SIZES, either, &[&few[..], immediates].concat());
    for (from, signed) in [Size::Byte, Size::Word].into_iter().flat_map(|from| [(from, false), (from, true)]) {
        forms.each(Mnemonic::Extend { from, signed }, &WIDE, few, either);
    }
    forms.each(Mnemonic::Extend { from: Size::Long, signed: true }, &[Size::Quad], few, either);
    forms.each(Mnemonic::LoadAddress, &WIDE, few, memory);
    for kind in [Shift::RotateLeft, Shift::Left, Shift::Right, Shift::RightSigned] {
        forms.each(Mnemonic::Shift(kind), &SIZES, either, &[0.into(), 1.into(), 7.into(), RCX.into()]);
    }
    for kind in
        [Single::Not, Single::Negate, Single::Multiply, Single::MultiplySigned, Single::Divide, Single::DivideSigned]
    {
        forms.each(Mnemonic::Single(kind), &SIZES, either, none);
    }
    let multiplications = [127, 128, -128, -129].map(Mnemonic::MultiplyBy);
    let others = [Mnemonic::Multiply, Mnemonic::ScanForward, Mnemonic::ScanBackward];
    for mnemonic in multiplications.into_iter().chain(others).chain(Code::ALL.map(Mnemonic::MoveIf)) {
        forms.each(mnemonic, &WIDE, few, either);
    }
    Code::ALL.into_iter().for_each(|code| forms.each(Mnemonic::Set(code), &[Size::Byte], either, none));
    forms.each(Mnemonic::SwapBytes, &WIDE, integers, none);
    forms.each(Mnemonic::Exchange, &SIZES, memory, few);
    forms.each(Mnemonic::CompareExchange, &SIZES, memory, few);
    forms.each(Mnemonic::SpreadSign, &WIDE, none, none);

    for mnemonic in [Mnemonic::MoveFloat, Mnemonic::MoveVector, Mnemonic::MoveUnaligned] {
        forms.each(mnemonic, &WIDE, floats, float_or_memory);
        forms.each(mnemonic, &WIDE, memory, floats);
    }
    forms.each(Mnemonic::MoveBits, &WIDE, floats, few);
    forms.each(Mnemonic::MoveBits, &WIDE, few, floats);
    let kinds = [
        Float::SquareRoot,
        Float::Add,
        Float::Multiply,
        Float::Subtract,
        Float::Minimum,
        Float::Divide,
        Float::Maximum,
    ];
    let others = [Mnemonic::XorVector, Mnemonic::CompareFloats, Mnemonic::ConvertFloat];
    for mnemonic in kinds.map(Mnemonic::Float).into_iter().chain(others) {
        forms.each(mnemonic, &WIDE, floats, float_or_memory);
    }
    for from in WIDE {
        forms.each(Mnemonic::ToFloat { from }, &WIDE, floats, either);
        forms.each(Mnemonic::ToInteger { from }, &WIDE, few, float_or_memory);
    }

    [Mnemonic::Push, Mnemonic::Pop]
        .into_iter()
        .for_each(|mnemonic| forms.each(mnemonic, &[Size::Quad], integers, none));
    forms.each(Mnemonic::JumpThrough, &[Size::Quad], either, none);
    forms.each(Mnemonic::CallThrough, &[Size::Quad], either, none);
    forms.each(Mnemonic::ADD, &[Size::Quad], few, &[Address::new(Base::Thread, 0).into()]);
    for &via in ways {
        let symbol = if via == Via::Table { DATA } else { THREAD_LOCAL };
        let mnemonic = if via == Via::ThreadDynamic { Mnemonic::LoadAddress } else { Mnemonic::Move };
        forms.each(mnemonic, &[Size::Quad], &[RDI.into()], &[Address::new(Base::Symbol(symbol, via), 0).into()]);
    }
    let prefixes = [Mnemonic::SizePrefix, Mnemonic::WidePrefix];
    let bare = [
        Mnemonic::Call(FUNCTION),
        Mnemonic::Call(METHOD),
        Mnemonic::RepeatMove,
        Mnemonic::Fence,
        Mnemonic::Return,
        Mnemonic::Trap,
    ];
    forms.0.extend(prefixes.into_iter().chain(bare).map(|mnemonic| Item::Instruction(Instruction::bare(mnemonic))));
    forms.0.extend([Item::Align { bytes: 16, limit: 15 }, Item::Label(Label(1)), Item::Word(0xdead_beef)]);
    forms.0.push(Item::Distance { from: Label(1), to: START });
    forms.0
}

/// Jumps on each side of the limit of the short form, and a run in which widening one puts the next out of reach.
fn branches() -> Vec<Item<Instruction>> {
    let filler = |bytes| vec![Item::Instruction(Instruction::bare(Mnemonic::Return)); bytes];
    let jump = |when, label| vec![Item::Instruction(Instruction::jump(when, label))];
    let mut labels = (0..).map(Label);
    let mut runs = Vec::new();
    for (when, gap) in
        Code::ALL.map(Some).into_iter().chain([None]).flat_map(|when| [126, 127, 128].map(|gap| (when, gap)))
    {
        let [ahead, behind] = [(); 2].map(|()| labels.next().unwrap());
        runs.extend([jump(when, ahead), filler(gap), vec![Item::Label(ahead)]]);
        runs.extend([vec![Item::Label(behind)], filler(gap), jump(when, behind)]);
    }
    let chain: Vec<Label> = labels.take(7).collect();
    for pair in chain.windows(2) {
        runs.extend([jump(None, pair[1]), filler(20), vec![Item::Label(pair[0])], filler(85)]);
    }
    runs.extend([filler(100), vec![Item::Label(chain[6])]]);
    runs.extend((1..16).flat_map(|bytes| [filler(bytes), vec![Item::Align { bytes: 16, limit: 10 }]]));
    runs.concat()
}
