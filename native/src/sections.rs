//! Gives each function and datum its place in a section, the same in a file and in memory.

use crate::code::Code;
use crate::machine::Format;
use crate::module::{Data, Module, SymbolId, SymbolKind};
use smelt_tast::Table;
use std::ops::Index;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Section {
    Text,
    Constants,
    /// Constants that hold addresses, which the system's loader must be able to write.
    Relocated,
    Data,
    Zeros,
    ThreadData,
    ThreadZeros,
}

impl Section {
    pub const ALL: [Section; 7] = {
        use Section::*;
        [Text, Constants, Relocated, Data, Zeros, ThreadData, ThreadZeros]
    };

    pub fn of(module: &Module, data: &Data) -> Section {
        let is_zero = || data.pointers.is_empty() && data.bytes.iter().all(|&byte| byte == 0);
        match module.symbols[data.symbol].kind {
            SymbolKind::ThreadLocal if is_zero() => Section::ThreadZeros,
            SymbolKind::ThreadLocal => Section::ThreadData,
            // Windows' loader writes to any section.
            _ if data.read_only && (data.pointers.is_empty() || module.machine.format == Format::Coff) => {
                Section::Constants
            }
            _ if data.read_only => Section::Relocated,
            _ if is_zero() => Section::Zeros,
            _ => Section::Data,
        }
    }

    /// Whether it takes no room in a file.
    pub fn is_zeros(self) -> bool {
        matches!(self, Section::Zeros | Section::ThreadZeros)
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Place {
    pub section: Section,
    pub offset: u64,
    pub size: u64,
}

#[derive(Clone, Copy, Debug)]
pub struct Extent {
    pub size: u64,
    pub alignment: u64,
}

pub struct Sections {
    /// `None` for what the module does not define.
    pub places: Table<SymbolId, Option<Place>>,
    extents: [Extent; Section::ALL.len()],
}

impl Sections {
    pub fn new(module: &Module, functions: &[Code]) -> Sections {
        let places = module.symbols.ids().map(|_| None).collect();
        let mut sections = Sections { places, extents: Section::ALL.map(|_| Extent { size: 0, alignment: 1 }) };
        for code in functions {
            sections.add(code.symbol, Section::Text, code.bytes.len() as u64, code.alignment.into());
        }
        for data in &module.data {
            sections.add(data.symbol, Section::of(module, data), data.size, data.alignment);
        }
        sections
    }

    fn add(&mut self, symbol: SymbolId, section: Section, size: u64, alignment: u64) {
        let extent = &mut self.extents[section as usize];
        let offset = extent.size.next_multiple_of(alignment);
        // No two symbols share an address.
        *extent = Extent { size: offset + size.max(1), alignment: extent.alignment.max(alignment) };
        self.places[symbol] = Some(Place { section, offset, size });
    }

    /// The text, and each other section that holds anything.
    pub fn used(&self) -> impl Iterator<Item = Section> {
        Section::ALL.into_iter().filter(|&section| section == Section::Text || self.extent(section).size > 0)
    }

    pub fn extent(&self, section: Section) -> Extent {
        self.extents[section as usize]
    }
}

impl Index<SymbolId> for Sections {
    type Output = Place;

    fn index(&self, symbol: SymbolId) -> &Place {
        self.places[symbol].as_ref().expect("the module defines this symbol")
    }
}
