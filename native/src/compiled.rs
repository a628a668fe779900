//! A module with the machine code of its functions: what becomes a file, or is loaded.

use crate::code::Code;
use crate::module::{Module, Scope, SymbolId};
use crate::sections::Sections;

pub struct Compiled {
    pub module: Module,
    pub functions: Vec<Code>,
    pub(crate) sections: Sections,
}

impl Compiled {
    pub fn new(module: Module, functions: Vec<Code>) -> Compiled {
        Compiled { sections: Sections::new(&module, &functions), module, functions }
    }

    /// The imports that some code or datum names, in ascending order. No other has to exist.
    pub fn imports(&self) -> Vec<SymbolId> {
        let in_code = self.functions.iter().flat_map(|code| &code.relocations).map(|relocation| relocation.symbol);
        let in_data = self.module.data.iter().flat_map(|data| &data.pointers).map(|pointer| pointer.symbol);
        let is_import = |&symbol: &SymbolId| self.module.symbols[symbol].scope == Scope::Import;
        let mut imports: Vec<SymbolId> = in_code.chain(in_data).filter(is_import).collect();
        imports.sort_unstable();
        imports.dedup();
        imports
    }
}
