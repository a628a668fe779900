//! Adds the sections that describe the code: unwind tables and debug information.

use super::relocations::generic;
use super::{Result, Writer};
use crate::machine::{Format, Processor};
use crate::module::{SymbolId, SymbolKind};
use crate::sections::Section;
use crate::{debug, unwind};
use gimli::LittleEndian;
use gimli::write::{EhFrame, EndianVec, RelocateWriter, RelocationTarget, Sections};
use object::write::{Relocation, SectionId, StandardSection, StandardSegment};
use object::{RelocationFlags, RelocationKind, SectionKind, SymbolScope, elf};
use smelt_tast::{Id, Program};

/// What gimli writes a section to. It numbers symbols as the module does.
#[derive(Clone)]
struct Buffer {
    bytes: EndianVec<LittleEndian>,
    relocations: Vec<gimli::write::Relocation>,
}

impl Buffer {
    fn new() -> Buffer {
        Buffer { bytes: EndianVec::new(LittleEndian), relocations: Vec::new() }
    }
}

impl RelocateWriter for Buffer {
    type Writer = EndianVec<LittleEndian>;

    fn writer(&self) -> &Self::Writer {
        &self.bytes
    }

    fn writer_mut(&mut self) -> &mut Self::Writer {
        &mut self.bytes
    }

    fn relocate(&mut self, relocation: gimli::write::Relocation) {
        self.relocations.push(relocation);
    }
}

impl Writer<'_> {
    pub(super) fn add_unwind_tables(&mut self) -> Result {
        match self.machine.format {
            _ if self.compiled.functions.is_empty() => Ok(()),
            Format::Coff => self.add_windows_tables(),
            Format::Elf | Format::MachO => self.add_eh_frame(),
        }
    }

    fn add_eh_frame(&mut self) -> Result {
        let mut frames = EhFrame(Buffer::new());
        unwind::frame_table(self.machine, &self.compiled.functions).write_eh_frame(&mut frames)?;
        let section = self.object.section_id(StandardSection::EhFrame);
        self.object.set_section_data(section, frames.0.bytes.take(), 8);
        // Mach-O's data has no relative relocation, only the difference of two symbols.
        let start = (self.machine.format == Format::MachO).then(|| {
            let start = self.add_symbol("smelt.eh_frame", object::SymbolKind::Unknown, SymbolScope::Compilation);
            self.object.set_symbol_data(start, section, 0, 0);
            start
        });
        for relocation in &frames.0.relocations {
            let RelocationTarget::Symbol(function) = relocation.target else { continue };
            let (function, offset) = (SymbolId::new(function), relocation.offset as u64);
            let ((symbol, addend), flags) = match start {
                Some(_) => ((self.symbol(function)?, -(offset as i64)), generic(RelocationKind::Absolute, 64)),
                None => (self.within_section(function), generic(RelocationKind::Relative, 32)),
            };
            self.object.add_relocation_with_subtractor(section, Relocation { offset, symbol, addend, flags }, start)?;
        }
        Ok(())
    }

    fn add_windows_tables(&mut self) -> Result {
        let [index, descriptions] =
            [b".pdata", b".xdata"].map(|name| self.object.add_section(vec![], name.into(), SectionKind::ReadOnlyData));
        let first_description = self.object.section_symbol(descriptions);
        for code in &self.compiled.functions {
            let description = unwind::windows::description(&code.frame_steps).ok_or("a prologue is too long")?;
            let description = self.object.append_section_data(descriptions, &description, 4) as i64;
            let (text, start) = self.within_section(code.symbol);
            let end = start + code.bytes.len() as i64;
            for (symbol, addend) in [(text, start), (text, end), (first_description, description)] {
                let offset = self.object.append_section_data(index, &[0; 4], 4);
                let flags = generic(RelocationKind::ImageOffset, 32);
                self.object.add_relocation(index, Relocation { offset, symbol, addend, flags })?;
            }
        }
        Ok(())
    }

    pub(super) fn add_debug_information(&mut self, program: &Program) -> Result {
        let mut sections = Sections::new(Buffer::new());
        debug::describe(program, self.compiled).write(&mut sections)?;
        let mut added = Vec::new();
        sections.for_each_mut(|id, buffer| -> Result {
            if !buffer.bytes.slice().is_empty() {
                let section = self.add_debug_section(id.name(), buffer.bytes.take());
                added.push((id, section, std::mem::take(&mut buffer.relocations)));
            }
            Ok(())
        })?;
        for (_, section, relocations) in &added {
            for relocation in relocations {
                match relocation.target {
                    RelocationTarget::Symbol(symbol) => {
                        self.add_address(*section, relocation, SymbolId::new(symbol))?
                    }
                    RelocationTarget::Section(id) => {
                        let (_, target, _) = added.iter().find(|row| row.0 == id).ok_or("a debug section is empty")?;
                        self.add_offset(*section, relocation, *target)?;
                    }
                }
            }
        }
        Ok(())
    }

    fn add_debug_section(&mut self, name: &str, bytes: Vec<u8>) -> SectionId {
        let name = if self.machine.format == Format::MachO { name.replace('.', "__") } else { name.to_owned() };
        let segment = self.object.segment_name(StandardSegment::Debug).into();
        let section = self.object.add_section(segment, name.into(), SectionKind::Debug);
        self.object.set_section_data(section, bytes, 1);
        section
    }

    fn add_address(&mut self, section: SectionId, at: &gimli::write::Relocation, id: SymbolId) -> Result {
        let is_thread_local = self.compiled.module.symbols[id].kind == SymbolKind::ThreadLocal;
        let flags = match (self.machine.processor, self.machine.format) {
            (Processor::X64, Format::Elf) if is_thread_local => RelocationFlags::Elf { r_type: elf::R_X86_64_DTPOFF64 },
            _ => generic(RelocationKind::Absolute, at.size * 8),
        };
        // Only the text's address is known in Mach-O, where a relocation by section has to hold it.
        let by_name = is_thread_local
            || (self.machine.format == Format::MachO && self.compiled.sections[id].section != Section::Text);
        let (symbol, base) = if by_name { (self.symbol(id)?, 0) } else { self.within_section(id) };
        let relocation = Relocation { offset: at.offset as u64, symbol, addend: base + at.addend, flags };
        Ok(self.object.add_relocation(section, relocation)?)
    }

    fn add_offset(&mut self, section: SectionId, at: &gimli::write::Relocation, target: SectionId) -> Result {
        let kind = match self.machine.format {
            Format::Elf => RelocationKind::Absolute,
            Format::Coff => RelocationKind::SectionOffset,
            // Its linker leaves debug information in the object files, so the offsets stand.
            Format::MachO => {
                let field = &mut self.object.section_mut(section).data_mut()[at.offset..][..at.size.into()];
                field.copy_from_slice(&at.addend.to_le_bytes()[..at.size.into()]);
                return Ok(());
            }
        };
        let (symbol, flags) = (self.object.section_symbol(target), generic(kind, at.size * 8));
        let relocation = Relocation { offset: at.offset as u64, symbol, addend: at.addend, flags };
        Ok(self.object.add_relocation(section, relocation)?)
    }
}
