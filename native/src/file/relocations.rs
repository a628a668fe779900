//! Spells the relocations of code and data in each format.

use super::{Result, Writer};
use crate::Compiled;
use crate::code::RelocationKind;
use crate::machine::Format;
use crate::module::{Scope, SymbolId};
use crate::sections::Section;
use object::write::{self, Relocation};
use object::{RelocationEncoding, RelocationFlags, elf, macho};

pub fn generic(kind: object::RelocationKind, size: u8) -> RelocationFlags {
    RelocationFlags::Generic { kind, encoding: RelocationEncoding::Generic, size }
}

impl Writer<'_> {
    pub(super) fn add_relocations(&mut self) -> Result {
        let Compiled { module, functions, sections } = self.compiled;
        let text = self.section(Section::Text);
        for code in functions {
            for relocation in &code.relocations {
                let flags = match self.machine.format {
                    Format::Elf => in_elf(relocation.kind),
                    Format::Coff => in_coff(relocation.kind),
                    Format::MachO => in_mach_o(relocation.kind),
                };
                let flags = flags.ok_or_else(|| format!("{:?} has no {relocation:?}", self.machine.format))?;
                let (symbol, base) = match is_direct(relocation.kind) {
                    true => self.own_definition(relocation.symbol)?,
                    false => (self.symbol(relocation.symbol)?, 0),
                };
                let offset = sections[code.symbol].offset + u64::from(relocation.offset);
                self.object
                    .add_relocation(text, Relocation { offset, symbol, addend: base + relocation.addend, flags })?;
            }
        }
        for data in &module.data {
            let place = sections[data.symbol];
            let section = self.section(place.section);
            for pointer in &data.pointers {
                let (offset, (symbol, base)) = (place.offset + pointer.offset, self.own_definition(pointer.symbol)?);
                let flags = generic(object::RelocationKind::Absolute, 64);
                self.object
                    .add_relocation(section, Relocation { offset, symbol, addend: base + pointer.addend, flags })?;
            }
        }
        Ok(())
    }

    /// ELF lets another library replace an export that is used by name, so this names its section and gives an offset.
    fn own_definition(&mut self, id: SymbolId) -> Result<(write::SymbolId, i64)> {
        if self.machine.format == Format::Elf && self.compiled.module.symbols[id].scope == Scope::Export {
            return Ok(self.within_section(id));
        }
        Ok((self.symbol(id)?, 0))
    }
}

/// Whether it leads to the symbol itself, and not to a table or a thread's copy.
fn is_direct(kind: RelocationKind) -> bool {
    use RelocationKind::*;
    matches!(kind, X64Call | X64Relative | Arm64Call | Arm64Page | Arm64PageOffset)
}

fn in_elf(kind: RelocationKind) -> Option<RelocationFlags> {
    use RelocationKind::*;
    let r_type = match kind {
        X64Call => elf::R_X86_64_PLT32,
        X64Relative => elf::R_X86_64_PC32,
        X64Table => elf::R_X86_64_REX_GOTPCRELX,
        X64ThreadOffset => elf::R_X86_64_GOTTPOFF,
        X64ThreadDynamic => elf::R_X86_64_TLSGD,
        X64ThreadDescriptor => return None,
        Arm64Call => elf::R_AARCH64_CALL26,
        Arm64Page => elf::R_AARCH64_ADR_PREL_PG_HI21,
        Arm64PageOffset => elf::R_AARCH64_ADD_ABS_LO12_NC,
        Arm64TablePage => elf::R_AARCH64_ADR_GOT_PAGE,
        Arm64TablePageOffset => elf::R_AARCH64_LD64_GOT_LO12_NC,
        Arm64ThreadPage => elf::R_AARCH64_TLSDESC_ADR_PAGE21,
        Arm64ThreadLoad => elf::R_AARCH64_TLSDESC_LD64_LO12,
        Arm64ThreadAdd => elf::R_AARCH64_TLSDESC_ADD_LO12,
        Arm64ThreadCall => elf::R_AARCH64_TLSDESC_CALL,
    };
    Some(RelocationFlags::Elf { r_type })
}

fn in_coff(kind: RelocationKind) -> Option<RelocationFlags> {
    match kind {
        RelocationKind::X64Call | RelocationKind::X64Relative => {
            // The addend allows for an immediate that follows, as it does from GNU's assembler.
            Some(RelocationFlags::Coff { typ: object::pe::IMAGE_REL_AMD64_REL32 })
        }
        // `object` makes the pointer.
        RelocationKind::X64Table => Some(generic(object::RelocationKind::GotRelative, 32)),
        _ => None,
    }
}

fn in_mach_o(kind: RelocationKind) -> Option<RelocationFlags> {
    use RelocationKind::*;
    let (r_type, r_pcrel) = match kind {
        X64Call => (macho::X86_64_RELOC_BRANCH, true),
        X64Relative => (macho::X86_64_RELOC_SIGNED, true),
        X64Table => (macho::X86_64_RELOC_GOT_LOAD, true),
        X64ThreadDescriptor => (macho::X86_64_RELOC_TLV, true),
        Arm64Call => (macho::ARM64_RELOC_BRANCH26, true),
        Arm64Page => (macho::ARM64_RELOC_PAGE21, true),
        Arm64PageOffset => (macho::ARM64_RELOC_PAGEOFF12, false),
        Arm64TablePage => (macho::ARM64_RELOC_GOT_LOAD_PAGE21, true),
        Arm64TablePageOffset => (macho::ARM64_RELOC_GOT_LOAD_PAGEOFF12, false),
        Arm64ThreadPage => (macho::ARM64_RELOC_TLVP_LOAD_PAGE21, true),
        Arm64ThreadLoad => (macho::ARM64_RELOC_TLVP_LOAD_PAGEOFF12, false),
        X64ThreadOffset | X64ThreadDynamic | Arm64ThreadAdd | Arm64ThreadCall => return None,
    };
    Some(RelocationFlags::MachO { r_type, r_pcrel, r_length: 2 })
}
