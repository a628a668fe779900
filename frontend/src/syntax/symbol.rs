//! Interned names and selectors.

use rustc_hash::FxHashMap;
use smelt_tast::{Name, Table, id};

id!(Symbol);

#[derive(Default)]
pub struct Symbols {
    names: Table<Symbol, Name>,
    by_name: FxHashMap<Name, Symbol>,
}

impl Symbols {
    pub fn intern(&mut self, text: &str) -> Symbol {
        if let Some(&known) = self.by_name.get(text) {
            return known;
        }
        let name = Name::from(text);
        let symbol = self.names.push(name.clone());
        self.by_name.insert(name, symbol);
        symbol
    }

    pub fn name(&self, symbol: Symbol) -> &Name {
        &self.names[symbol]
    }
}
