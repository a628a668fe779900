//! Lays a module out as one run of bytes for a running program, which maps them by itself.
//!
//! Invariant: the module has no variables, so all of it may be executable and none of it writable.

use super::{Plan, fill, tools};
use crate::Compiled;
use crate::file::object_file_at;
use crate::module::{Scope, SymbolId};
use smelt_tast::Table;
use std::error::Error;

/// Its parts need no pages of their own.
const ALIGNMENT: u64 = 16;

pub struct Flat {
    compiled: Compiled,
    imports: Vec<SymbolId>,
    plan: Plan,
}

pub struct Placed {
    pub image: Vec<u8>,
    /// The address of the module's one export.
    pub entry: u64,
    /// An object file that names the functions to a debugger, and lets it unwind them.
    pub symbols: Vec<u8>,
}

impl Flat {
    pub fn new(compiled: Compiled) -> Flat {
        let imports = compiled.imports();
        Flat { plan: Plan::new(&compiled, imports.len(), ALIGNMENT), compiled, imports }
    }

    pub fn size(&self) -> u64 {
        self.plan.whole.size
    }

    /// The bytes for the start of a page of a process. `find` gives an import's address there.
    pub fn place(&self, process: u32, base: u64, find: impl Fn(&str) -> Option<u64>) -> Result<Placed, Box<dyn Error>> {
        let Flat { compiled, imports, plan } = self;
        let symbols = &compiled.module.symbols;
        let mut addresses: Table<SymbolId, _> = symbols.ids().map(|_| None).collect();
        for &import in imports {
            let name = &symbols[import].name;
            addresses[import] = Some(find(name).ok_or_else(|| format!("the code needs `{name}`"))? as usize);
        }
        let mut image = vec![0; self.size() as usize];
        fill(&mut image, base as usize, compiled, plan, imports, &mut addresses).ok_or("the code is too large")?;
        tools::tell_perf(process, compiled, &addresses);
        let entry = symbols.iter().find(|(_, symbol)| symbol.scope == Scope::Export).and_then(|(id, _)| addresses[id]);
        Ok(Placed {
            image,
            entry: entry.ok_or("the code has no entry")? as u64,
            symbols: object_file_at(compiled, None, |section| base + plan.sections[section as usize] as u64)?,
        })
    }
}
