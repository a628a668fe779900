//! Writes a compiled module as an ELF, COFF or Mach-O object file.
//!
//! Invariant: the bytes depend on the module and the program alone, and code needs no relocation at load time.

mod relocations;
mod tables;
pub(crate) mod text;

use crate::Compiled;
use crate::machine::{Format, Machine, Processor};
use crate::module::{Scope, SymbolId, SymbolKind};
use crate::sections::{Place, Section};
use object::write::{self, MachOBuildVersion, Object, SectionId, StandardSection, SymbolSection};
use object::{Architecture, BinaryFormat, Endianness, SectionKind, SymbolFlags, SymbolScope, elf, macho};
use smelt_tast::{Program, Table};
use std::error::Error;

type Result<T = ()> = std::result::Result<T, Box<dyn Error>>;

/// With the program that it came from, the file describes it to a debugger.
pub fn object_file(compiled: &Compiled, debug: Option<&Program>) -> Result<Vec<u8>> {
    let mut writer = Writer::new(compiled);
    writer.add_sections();
    writer.add_symbols();
    if writer.machine == (Machine { processor: Processor::Arm64, format: Format::Elf }) {
        writer.add_mapping_symbols();
    }
    writer.add_relocations()?;
    writer.add_unwind_tables()?;
    if let Some(program) = debug {
        writer.add_debug_information(program)?;
    }
    Ok(writer.object.write()?)
}

/// An ELF file whose sections say where they have been loaded.
pub(crate) fn object_file_at(
    compiled: &Compiled,
    debug: Option<&Program>,
    address: impl Fn(Section) -> u64,
) -> Result<Vec<u8>> {
    let mut file = object_file(compiled, debug)?;
    let damaged = |()| "the ELF file is damaged";
    let (header, _) = object::from_bytes::<elf::FileHeader64<Endianness>>(&file).map_err(damaged)?;
    let (start, count) = (header.e_shoff.get(Endianness::Little), header.e_shnum.get(Endianness::Little));
    let headers =
        object::slice_from_bytes_mut::<elf::SectionHeader64<Endianness>>(&mut file[start as _..], count.into());
    // The module's own sections are the first to be loaded ones, in their order.
    let is_loaded =
        |header: &&mut elf::SectionHeader64<_>| header.sh_flags.get(Endianness::Little).contains(elf::SHF_ALLOC);
    for (header, section) in headers.map_err(damaged)?.0.iter_mut().filter(is_loaded).zip(compiled.sections.used()) {
        header.sh_addr.set(Endianness::Little, address(section));
    }
    Ok(file)
}

struct Writer<'a> {
    compiled: &'a Compiled,
    machine: Machine,
    object: Object<'static>,
    symbols: Table<SymbolId, Option<write::SymbolId>>,
}

impl<'a> Writer<'a> {
    fn new(compiled: &'a Compiled) -> Writer<'a> {
        let machine = compiled.module.machine;
        let format = match machine.format {
            Format::Elf => BinaryFormat::Elf,
            Format::Coff => BinaryFormat::Coff,
            Format::MachO => BinaryFormat::MachO,
        };
        let architecture = match machine.processor {
            Processor::X64 => Architecture::X86_64,
            Processor::Arm64 => Architecture::Aarch64,
        };
        let mut object = Object::new(format, architecture, Endianness::Little);
        let mut version = MachOBuildVersion::default();
        (version.platform, version.minos) = (macho::PLATFORM_MACOS, macho::Version::new(11, 0, 0));
        object.set_macho_build_version(version);
        Writer { compiled, machine, object, symbols: compiled.module.symbols.ids().map(|_| None).collect() }
    }

    fn section(&mut self, section: Section) -> SectionId {
        self.object.section_id(match section {
            Section::Text => StandardSection::Text,
            Section::Constants => StandardSection::ReadOnlyData,
            Section::Relocated => StandardSection::ReadOnlyDataWithRel,
            Section::Data => StandardSection::Data,
            Section::Zeros => StandardSection::UninitializedData,
            Section::ThreadData => StandardSection::Tls,
            Section::ThreadZeros => StandardSection::UninitializedTls,
        })
    }

    /// The text comes first, so that in Mach-O its offsets are also its addresses.
    fn add_sections(&mut self) {
        let Compiled { module, functions, sections } = self.compiled;
        let mut contents = Section::ALL
            .map(|section| vec![0; if section.is_zeros() { 0 } else { sections.extent(section).size as _ }]);
        if self.machine.processor == Processor::X64 {
            const INT3: u8 = 0xCC;
            contents[Section::Text as usize].fill(INT3);
        }
        let code = functions.iter().map(|code| (code.symbol, &code.bytes));
        for (symbol, bytes) in code.chain(module.data.iter().map(|data| (data.symbol, &data.bytes))) {
            let Place { section, offset, .. } = sections[symbol];
            if !section.is_zeros() {
                contents[section as usize][offset as usize..][..bytes.len()].copy_from_slice(bytes);
            }
        }
        for section in sections.used() {
            let (id, extent) = (self.section(section), sections.extent(section));
            if section.is_zeros() {
                self.object.append_section_bss(id, extent.size, extent.alignment);
            } else {
                self.object.set_section_data(id, std::mem::take(&mut contents[section as usize]), extent.alignment);
            }
        }
        if self.machine.format == Format::Elf {
            // Without it the linker makes the stack executable.
            self.object.add_section(Vec::new(), b".note.GNU-stack".into(), SectionKind::Other);
        }
    }

    fn add_symbols(&mut self) {
        let Compiled { module, sections, .. } = self.compiled;
        let defined = module.symbols.ids().filter(|&id| sections.places[id].is_some());
        for id in defined.chain(self.compiled.imports()) {
            let symbol = &module.symbols[id];
            let kind = match symbol.kind {
                SymbolKind::Function => object::SymbolKind::Text,
                SymbolKind::Data => object::SymbolKind::Data,
                SymbolKind::ThreadLocal => object::SymbolKind::Tls,
            };
            let scope = if symbol.scope == Scope::Local { SymbolScope::Compilation } else { SymbolScope::Dynamic };
            let added = self.add_symbol(&symbol.name, kind, scope);
            if let Some(Place { section, offset, size }) = sections.places[id] {
                let section = self.section(section);
                self.object.set_symbol_data(added, section, offset, size);
            }
            self.symbols[id] = Some(added);
        }
    }

    /// They tell instructions from data. A linker mends the Cortex-A53's errata only in what they mark as instructions.
    fn add_mapping_symbols(&mut self) {
        let (Compiled { functions, sections, .. }, text) = (self.compiled, self.section(Section::Text));
        let mut mark = |name, offset| {
            let symbol = self.add_symbol(name, object::SymbolKind::Label, SymbolScope::Compilation);
            self.object.set_symbol_data(symbol, text, offset, 0);
        };
        let mut is_in_code = false;
        for code in functions {
            let Place { offset, size, .. } = sections[code.symbol];
            if !is_in_code {
                mark("$x", offset);
            }
            is_in_code = true;
            for data in &code.data {
                mark("$d", offset + u64::from(data.start));
                is_in_code = u64::from(data.end) < size;
                if is_in_code {
                    mark("$x", offset + u64::from(data.end));
                }
            }
        }
    }

    fn add_symbol(&mut self, name: &str, kind: object::SymbolKind, scope: SymbolScope) -> write::SymbolId {
        let (section, flags) = (SymbolSection::Undefined, SymbolFlags::None);
        let name = name.into();
        self.object.add_symbol(write::Symbol { name, value: 0, size: 0, kind, scope, weak: false, section, flags })
    }

    fn symbol(&self, id: SymbolId) -> Result<write::SymbolId> {
        let undefined = || format!("`{}` is used but not defined", self.compiled.module.symbols[id].name).into();
        self.symbols[id].ok_or_else(undefined)
    }

    /// A defined symbol as its section's symbol and an offset.
    fn within_section(&mut self, id: SymbolId) -> (write::SymbolId, i64) {
        let Place { section, offset, .. } = self.compiled.sections[id];
        let section = self.section(section);
        (self.object.section_symbol(section), offset as i64)
    }
}
