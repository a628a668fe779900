//! A function's body as text for GNU as and llvm-mc.

use super::{Assembly, Instruction, Item, Label};
use crate::code::FrameStep;
use crate::hir::analysis::filled;
use crate::machine::{Format, Processor};
use crate::module::{Module, SymbolId};
use smelt_tast::{Span, Table};
use std::fmt::{self, Display, Write};

/// What only the file around a function knows how to spell.
#[derive(Clone, Copy, Debug)]
pub enum Mark {
    Line(Span),
    Frame(FrameStep),
}

/// `directives` appends whole lines for each mark.
pub fn print<I: Instruction>(
    module: &Module,
    assembly: &Assembly<I>,
    directives: &mut dyn FnMut(Mark, &mut String),
) -> String {
    let mut used: Table<Label, bool> = filled(assembly.labels as usize, false);
    for item in &assembly.items {
        match item {
            Item::Instruction(instruction) => instruction.target().into_iter().for_each(|label| used[label] = true),
            Item::Distance { from, to } => (used[*from], used[*to]) = (true, true),
            _ => {}
        }
    }
    let mut printer = Printer::new(module, assembly.symbol);
    for item in &assembly.items {
        match *item {
            Item::Instruction(ref instruction) => {
                printer.text.push('\t');
                instruction.print(&mut printer);
                printer.text.push('\n');
            }
            Item::Label(label) if used[label] => writeln!(printer, "{}:", printer.label(label)),
            Item::Label(_) | Item::Cold => {}
            Item::Line(span) => directives(Mark::Line(span), &mut printer.text),
            Item::Frame(step) => directives(Mark::Frame(step), &mut printer.text),
            Item::Align { bytes, limit } if limit >= bytes - 1 => writeln!(printer, "\t.p2align {}", bytes.ilog2()),
            Item::Align { bytes, limit } => writeln!(printer, "\t.p2align {},,{limit}", bytes.ilog2()),
            Item::Word(word) => writeln!(printer, "\t.long {word:#x}"),
            Item::Distance { from, to } => writeln!(printer, "\t.long {}-{}", printer.label(to), printer.label(from)),
        }
    }
    printer.text
}

pub struct Printer<'a> {
    pub module: &'a Module,
    pub text: String,
    function: SymbolId,
}

impl<'a> Printer<'a> {
    pub fn new(module: &'a Module, function: SymbolId) -> Printer<'a> {
        Printer { module, text: String::new(), function }
    }

    /// What `write!` calls. It cannot fail.
    pub fn write_fmt(&mut self, arguments: fmt::Arguments) {
        self.text.write_fmt(arguments).expect("a string takes any text");
    }

    pub fn symbol(&self, symbol: SymbolId) -> Spelling<'a> {
        Spelling::of(self.module, symbol)
    }

    /// Unique in the file.
    pub fn label(&self, label: Label) -> impl Display + use<> {
        let prefix = if self.module.machine.format == Format::MachO { "L" } else { ".L" };
        let function = self.function.0;
        fmt::from_fn(move |formatter| write!(formatter, "{prefix}{function}_{}", label.0))
    }
}

/// A symbol as an assembler reads it.
#[derive(Clone, Copy)]
pub struct Spelling<'a> {
    pub prefix: &'static str,
    pub name: &'a str,
    processor: Processor,
}

impl<'a> Spelling<'a> {
    pub fn of(module: &'a Module, symbol: SymbolId) -> Spelling<'a> {
        let prefix = if module.machine.format == Format::MachO { "_" } else { "" };
        Spelling { prefix, name: &module.symbols[symbol].name, processor: module.machine.processor }
    }

    /// The pointer to an import, which a COFF file defines for itself.
    pub fn pointer(self) -> Spelling<'a> {
        Spelling { prefix: ".refptr.", ..self }
    }

    /// Whether llvm-mc may take it for one of AArch64's registers, shifts or extensions, which have no sigil.
    fn may_be_reserved(self) -> bool {
        let stem = self.name.split('.').next().unwrap_or_default().to_ascii_lowercase();
        let is_short =
            stem.len() <= 3 || (stem.len() == 4 && ["uxt", "sxt", "za", "nzcv"].iter().any(|it| stem.starts_with(it)));
        self.processor == Processor::Arm64 && self.prefix.is_empty() && is_short
    }
}

impl Display for Spelling<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let Spelling { prefix, name, .. } = self;
        let plain = !self.may_be_reserved()
            && name.starts_with(|first: char| first.is_ascii_alphabetic() || first == '_')
            && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_' || byte == b'.');
        if plain { write!(formatter, "{prefix}{name}") } else { write!(formatter, "\"{prefix}{name}\"") }
    }
}
