//! Describes a compiled program to a debugger, in DWARF.
//!
//! Invariant: paths are as the user spelt them, under the folder `.`, so no build records where it ran.

mod lines;
mod scopes;
mod types;

pub use lines::is_shown;

use crate::Compiled;
use crate::code::Code;
use crate::machine::{Format, Machine, Processor};
use crate::module::{Data, Origin, Scope, SymbolId, SymbolKind};
use gimli::write::{Address, AttributeValue, DwarfUnit, Expression, UnitEntryId};
use gimli::{DwAt, DwTag, Encoding};
use rustc_hash::FxHashMap;
use smelt_tast::{FileId, Function, Global, Id, Program, Span, TypeId};

/// Version 4 is the newest that every system's tools read.
const ENCODING: Encoding = Encoding { format: gimli::Format::Dwarf32, version: 4, address_size: 8 };

/// Its symbols are numbered as the module's are.
pub fn describe(program: &Program, compiled: &Compiled) -> DwarfUnit {
    let (files, types) = Default::default();
    let mut describer =
        Describer { program, compiled, dwarf: DwarfUnit::new(ENCODING), files, types, unfinished: vec![] };
    describer.unit();
    for code in &compiled.functions {
        // The entry only calls the user's `main`, and borrows its span.
        if let Origin::Function(id) = compiled.module.symbols[code.symbol].origin
            && Some(id) != program.entry
        {
            describer.function(&program.functions[id], code);
        }
    }
    for data in &compiled.module.data {
        if let Origin::Global(id) = compiled.module.symbols[data.symbol].origin {
            describer.global(&program.globals[id], data);
        }
    }
    describer.finish_types();
    describer.dwarf
}

struct Describer<'a> {
    program: &'a Program,
    compiled: &'a Compiled,
    dwarf: DwarfUnit,
    files: FxHashMap<FileId, gimli::write::FileId>,
    types: FxHashMap<TypeId, UnitEntryId>,
    /// The types whose entries are still blank.
    unfinished: Vec<TypeId>,
}

fn address(symbol: SymbolId, offset: u32) -> Address {
    Address::Symbol { symbol: symbol.index(), addend: offset.into() }
}

fn expression(write: impl FnOnce(&mut Expression)) -> AttributeValue {
    let mut expression = Expression::new();
    write(&mut expression);
    AttributeValue::Exprloc(expression)
}

impl Describer<'_> {
    fn set(&mut self, entry: UnitEntryId, attribute: DwAt, value: AttributeValue) {
        self.dwarf.unit.get_mut(entry).set(attribute, value);
    }

    fn set_text(&mut self, entry: UnitEntryId, attribute: DwAt, text: &str) {
        let text = self.dwarf.strings.add(text.replace('\0', ""));
        self.set(entry, attribute, AttributeValue::StringRef(text));
    }

    fn add_named(&mut self, parent: UnitEntryId, tag: DwTag, name: &str) -> UnitEntryId {
        let entry = self.dwarf.unit.add(parent, tag);
        self.set_text(entry, gimli::DW_AT_name, name);
        entry
    }

    fn unit(&mut self) {
        let mut own_files = self.program.sources.files.rows().iter().filter(|file| !file.is_library);
        let name = own_files.next().map_or("program", |file| &file.path);
        self.dwarf.unit.line_program = lines::program(name);
        let root = self.dwarf.unit.root();
        self.set_text(root, gimli::DW_AT_producer, concat!("Smelt ", env!("CARGO_PKG_VERSION")));
        // A debugger then takes C's expressions, which suit the lowered types.
        self.set(root, gimli::DW_AT_language, AttributeValue::Language(gimli::DW_LANG_C99));
        self.set_text(root, gimli::DW_AT_name, name);
        self.set_text(root, gimli::DW_AT_comp_dir, ".");
        if let (Some(first), Some(last)) = (self.compiled.functions.first(), self.compiled.functions.last()) {
            let length = self.compiled.sections[last.symbol].offset + last.bytes.len() as u64;
            self.set_extent(root, address(first.symbol, 0), length);
        }
    }

    fn set_extent(&mut self, entry: UnitEntryId, start: Address, length: u64) {
        self.set(entry, gimli::DW_AT_low_pc, AttributeValue::Address(start));
        self.set(entry, gimli::DW_AT_high_pc, AttributeValue::Udata(length));
    }

    fn add_definition(&mut self, tag: DwTag, name: &str, symbol: SymbolId, span: Span, ty: TypeId) -> UnitEntryId {
        let entry = self.add_named(self.dwarf.unit.root(), tag, name);
        if self.compiled.module.symbols[symbol].scope != Scope::Local {
            self.set(entry, gimli::DW_AT_external, AttributeValue::FlagPresent);
        }
        if span == Span::NONE {
            self.set(entry, gimli::DW_AT_artificial, AttributeValue::FlagPresent);
        } else {
            let (file, line, _) = self.position(span);
            self.set(entry, gimli::DW_AT_decl_file, AttributeValue::FileIndex(Some(file)));
            self.set(entry, gimli::DW_AT_decl_line, AttributeValue::Udata(line));
        }
        self.set_type(entry, ty);
        entry
    }

    fn function(&mut self, function: &Function, code: &Code) {
        let owner = function.owner.map(|owner| format!("{}>>", self.program.types[owner].name)).unwrap_or_default();
        let name = format!("{owner}{}", function.name);
        let entry = self.add_definition(gimli::DW_TAG_subprogram, &name, code.symbol, function.span, function.result);
        self.set(entry, gimli::DW_AT_prototyped, AttributeValue::FlagPresent);
        self.set_extent(entry, address(code.symbol, 0), code.bytes.len() as u64);
        self.set(entry, gimli::DW_AT_frame_base, expression(|base| base.op(gimli::DW_OP_call_frame_cfa)));
        let rows = lines::rows(&self.program.sources, function, code);
        self.add_lines(code, &rows);
        self.add_variables(entry, code, &rows);
    }

    fn global(&mut self, global: &Global, data: &Data) {
        let Machine { processor, format } = self.compiled.module.machine;
        let entry = self.add_definition(gimli::DW_TAG_variable, &global.name, data.symbol, global.span, global.ty);
        let location = match self.compiled.module.symbols[data.symbol].kind {
            SymbolKind::ThreadLocal if (processor, format) == (Processor::X64, Format::Elf) => expression(|place| {
                place.op_addr(address(data.symbol, 0));
                place.op(gimli::DW_OP_GNU_push_tls_address);
            }),
            // Elsewhere there is no relocation for it, or as on AArch64, none that the usual linkers know.
            _ if global.thread_local => return,
            _ => expression(|place| place.op_addr(address(data.symbol, 0))),
        };
        self.set(entry, gimli::DW_AT_location, location);
    }
}
