//! Loads a compiled module into this process.
//!
//! Invariant: no page is ever writable and executable at once. The module is one mapping, so its parts reach each other
//! as they do in a linked file, and it reaches each import through a table or a stub beside it.

mod flat;
mod libraries;
mod patch;
mod tools;

pub use flat::{Flat, Placed};
pub use libraries::{Libraries, LibraryError};

use crate::Compiled;
use crate::module::SymbolId;
use crate::sections::{Extent, Section};
use memmap2::{MmapMut, MmapOptions};
use patch::STUB_SIZE;
use smelt_tast::Table;
use std::io;
use std::ops::Range;

#[derive(Debug)]
pub enum LoadError {
    /// The imports that were not found.
    Missing(Vec<SymbolId>),
    /// Code cannot reach across so much data.
    TooLarge,
    System(io::Error),
}

/// The code and data last until this is dropped.
pub struct Loaded {
    memory: MmapMut,
    /// Of each section.
    starts: [usize; Section::ALL.len()],
    addresses: Table<SymbolId, Option<usize>>,
}

/// Where each part starts, from a base that suits the strictest alignment.
struct Plan {
    sections: [usize; Section::ALL.len()],
    stubs: usize,
    table: usize,
    executable: Range<usize>,
    read_only: Range<usize>,
    whole: Extent,
}

impl Plan {
    fn new(compiled: &Compiled, imports: usize, page: u64) -> Plan {
        let mut whole = Extent { size: 0, alignment: page };
        let mut add = |Extent { size, alignment }| {
            let start = whole.size.next_multiple_of(alignment);
            whole = Extent { size: start + size, alignment: whole.alignment.max(alignment) };
            start as usize
        };
        let (next_page, mut sections) = (Extent { size: 0, alignment: page }, [0; Section::ALL.len()]);
        let extent = |section| compiled.sections.extent(section);
        add(extent(Section::Text));
        let stubs = add(Extent { size: (imports * STUB_SIZE) as u64, alignment: 16 });
        let executable = 0..add(next_page);
        let table = add(Extent { size: imports as u64 * 8, alignment: 8 });
        for section in [Section::Constants, Section::Relocated] {
            sections[section as usize] = add(extent(section));
        }
        let read_only = executable.end..add(next_page);
        for section in [Section::Data, Section::Zeros] {
            sections[section as usize] = add(extent(section));
        }
        Plan { sections, stubs, table, executable, read_only, whole }
    }
}

impl Loaded {
    /// The module must be for this machine and for `Destination::Memory`. `find` gives an import's address.
    pub fn new(compiled: &Compiled, mut find: impl FnMut(&str) -> Option<usize>) -> Result<Loaded, LoadError> {
        let module = &compiled.module;
        let mut addresses: Table<SymbolId, _> = module.symbols.ids().map(|_| None).collect();
        let imports = compiled.imports();
        imports.iter().for_each(|&import| addresses[import] = find(&module.symbols[import].name));
        let missing: Vec<SymbolId> = imports.iter().copied().filter(|&import| addresses[import].is_none()).collect();
        if !missing.is_empty() {
            return Err(LoadError::Missing(missing));
        }

        // SAFETY: it only reads a setting.
        let page = unsafe { libc::sysconf(libc::_SC_PAGESIZE) } as u64;
        let plan = Plan::new(compiled, imports.len(), page);
        let room = (plan.whole.size + plan.whole.alignment - page).max(1) as usize;
        let mut memory = MmapOptions::new().len(room).map_anon().map_err(LoadError::System)?;
        let skipped = memory.as_ptr().align_offset(plan.whole.alignment as usize);
        let image = &mut memory[skipped..];
        let base = image.as_mut_ptr().expose_provenance();
        let starts = plan.sections.map(|offset| base + offset);
        fill(image, base, compiled, &plan, &imports, &mut addresses).ok_or(LoadError::TooLarge)?;
        protect(&mut image[plan.read_only], libc::PROT_READ)?;
        patch::publish(&image[plan.executable.clone()]);
        protect(&mut image[plan.executable], libc::PROT_READ | libc::PROT_EXEC)?;
        Ok(Loaded { memory, starts, addresses })
    }

    /// `None` for a symbol that is neither defined nor used.
    pub fn address(&self, symbol: SymbolId) -> Option<usize> {
        self.addresses[symbol]
    }

    /// Keeps the code and data until the process ends.
    pub fn leak(self) {
        std::mem::forget(self.memory);
    }
}

/// Writes the module as it must be at `base`, and adds its own addresses to the imports'. `None` if a field is too narrow
/// for its distance.
fn fill(
    image: &mut [u8],
    base: usize,
    Compiled { module, functions, sections }: &Compiled,
    plan: &Plan,
    imports: &[SymbolId],
    addresses: &mut Table<SymbolId, Option<usize>>,
) -> Option<()> {
    for (symbol, place) in sections.places.iter().filter_map(|(symbol, place)| Some((symbol, (*place)?))) {
        addresses[symbol] = Some(base + plan.sections[place.section as usize] + place.offset as usize);
    }
    let address = |symbol: SymbolId| addresses[symbol].expect("what is used is defined or imported");
    let (stub, entry) = (|index| plan.stubs + index * STUB_SIZE, |index| plan.table + index * 8);
    for (index, &import) in imports.iter().enumerate() {
        image[entry(index)..][..8].copy_from_slice(&address(import).to_le_bytes());
        patch::write_stub(
            module.machine.processor,
            &mut image[stub(index)..],
            base + stub(index),
            base + entry(index),
        )?;
    }
    for code in functions {
        let bytes = &mut image[address(code.symbol) - base..][..code.bytes.len()];
        bytes.copy_from_slice(&code.bytes);
        for relocation in &code.relocations {
            let field = &mut bytes[relocation.offset as usize..];
            let here = address(code.symbol) + relocation.offset as usize;
            let mut aim = |at: usize| patch::apply(relocation.kind, field, here, at as i64 + relocation.addend);
            let import = || imports.binary_search(&relocation.symbol).ok();
            if patch::reads_table(relocation.kind) {
                aim(base + entry(import().expect("only an import is reached through the table")))?;
            } else if aim(address(relocation.symbol)).is_none() {
                aim(base + stub(import().filter(|_| patch::is_call(relocation.kind))?))?;
            }
        }
    }
    // Zeros are left untouched, so they take no memory until they are used.
    for data in module.data.iter().filter(|data| !sections[data.symbol].section.is_zeros()) {
        let bytes = &mut image[address(data.symbol) - base..][..data.bytes.len()];
        bytes.copy_from_slice(&data.bytes);
        for pointer in &data.pointers {
            let target = address(pointer.symbol).wrapping_add_signed(pointer.addend as isize);
            bytes[pointer.offset as usize..][..8].copy_from_slice(&target.to_le_bytes());
        }
    }
    Some(())
}

fn protect(pages: &mut [u8], access: libc::c_int) -> Result<(), LoadError> {
    // SAFETY: these are whole pages of the module's own mapping, which Rust does not write again.
    let failed = unsafe { libc::mprotect(pages.as_mut_ptr().cast(), pages.len(), access) } != 0;
    if failed { Err(LoadError::System(io::Error::last_os_error())) } else { Ok(()) }
}
