//! A program's symbols and data, which every stage shares.

use crate::machine::Machine;
use smelt_tast::{FunctionId, GlobalId, Name, Table, id};

id!(SymbolId);

#[derive(Clone, Debug)]
pub struct Module {
    pub machine: Machine,
    pub symbols: Table<SymbolId, Symbol>,
    pub data: Vec<Data>,
}

impl Module {
    /// For a number that a user's pass may have written.
    pub fn check_symbol(&self, symbol: SymbolId) -> Result<(), String> {
        self.symbols.get(symbol).map(|_| ()).ok_or_else(|| format!("there is no symbol {}", symbol.0))
    }
}

#[derive(Clone, Debug)]
pub struct Symbol {
    /// Unique in its module, and without Mach-O's underscore. A local one is any printable text with no `"` or `\`.
    pub name: Name,
    pub kind: SymbolKind,
    pub scope: Scope,
    /// What a debugger should take it for.
    pub origin: Origin,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SymbolKind {
    Function,
    Data,
    /// Only in an ELF or Mach-O file. Elsewhere, lowering reaches such variables through `__emutls_get_address`.
    ThreadLocal,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scope {
    Local,
    /// The module's own uses bind to its own definition.
    Export,
    /// An ELF library's exported datum. A program that links with it may make a copy, which all must then use.
    Movable,
    /// It may be anywhere in the address space, so its address comes from a table and a call may need a stub.
    Import,
}

impl Scope {
    /// Whether code takes its address from a table.
    pub fn is_far(self) -> bool {
        matches!(self, Scope::Import | Scope::Movable)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    Function(FunctionId),
    Global(GlobalId),
    Generated,
}

/// The definition of a symbol that is no function.
#[derive(Clone, Debug)]
pub struct Data {
    pub symbol: SymbolId,
    pub size: u64,
    pub alignment: u64,
    pub read_only: bool,
    /// Zeros follow these, up to `size`.
    pub bytes: Vec<u8>,
    /// In ascending order, each over eight zeros of `bytes`.
    pub pointers: Vec<Pointer>,
}

#[derive(Clone, Copy, Debug)]
pub struct Pointer {
    pub offset: u64,
    pub symbol: SymbolId,
    pub addend: i64,
}
