//! Gives functions and globals their symbols.
//!
//! Invariant: a linked name has one symbol, the export's if there is one, and no local symbol takes such a name.

use super::Lowering;
use crate::Destination;
use crate::machine::{Format, Machine, Processor};
use crate::module::{Origin, Scope, Symbol, SymbolId, SymbolKind};
use crate::x64::THREAD_LOCAL_HELPER;
use rustc_hash::FxHashMap;
use smelt_tast::{Constant, Function, FunctionId, GlobalId, Linkage, Name, Program, Table, TypeId};

/// What generated code may call by name, though the program does not.
const IMPLIED: &[&str] = &[
    "main",
    "memcpy",
    "memmove",
    "memset",
    "smelt_guard_stack",
    "smelt_os_finish",
    "smelt_os_start",
    "__emutls_get_address",
    THREAD_LOCAL_HELPER,
];

pub struct Symbols {
    functions: Table<FunctionId, Option<SymbolId>>,
    globals: Table<GlobalId, Option<SymbolId>>,
    linked: FxHashMap<Name, SymbolId>,
    /// Each name in use, with the last number that told another symbol from it.
    taken: FxHashMap<Name, u32>,
    pub constants: FxHashMap<(TypeId, Constant), SymbolId>,
    pub undefined: Vec<(SymbolId, Origin)>,
}

/// C's own `main` starts the program, and calls the user's.
pub fn linkage(function: &Function) -> Linkage {
    if &*function.name == "main" && function.body.is_some() { Linkage::Internal } else { function.linkage }
}

impl Symbols {
    pub fn new(program: &Program) -> Symbols {
        let functions = program.functions.rows().iter().map(|function| (function.linkage, &function.name));
        let globals = program.globals.rows().iter().map(|global| (global.linkage, &global.name));
        let linked = functions.chain(globals).filter(|(linkage, _)| *linkage != Linkage::Internal);
        let reserved = linked.map(|(_, name)| name.clone()).chain(IMPLIED.iter().map(|&name| name.into()));
        Symbols {
            functions: program.functions.ids().map(|_| None).collect(),
            globals: program.globals.ids().map(|_| None).collect(),
            linked: FxHashMap::default(),
            taken: reserved.map(|name| (name, 0)).collect(),
            constants: FxHashMap::default(),
            undefined: Vec::new(),
        }
    }

    pub fn links(&self, name: &str) -> bool {
        self.linked.contains_key(name)
    }

    fn unique(&mut self, wish: &str) -> Name {
        // To an ELF linker, `@` starts a version.
        let wish: Name = wish.replace(|c: char| !matches!(c, ' '..='~') || "\"\\@".contains(c), "_").into();
        let mut name = wish.clone();
        while self.taken.contains_key(&name) {
            let count = self.taken.entry(wish.clone()).or_default();
            *count += 1;
            name = format!("{wish}.{count}").into();
        }
        self.taken.insert(name.clone(), 0);
        name
    }
}

impl Lowering<'_> {
    pub fn local_symbol(&mut self, wish: &str, kind: SymbolKind, origin: Origin) -> SymbolId {
        let name = self.symbols.unique(if wish.is_empty() { "anonymous" } else { wish });
        self.module.symbols.push(Symbol { name, kind, scope: Scope::Local, origin })
    }

    pub fn linked_symbol(&mut self, name: &str, kind: SymbolKind, scope: Scope, origin: Origin) -> SymbolId {
        if let Some(&known) = self.symbols.linked.get(name) {
            return known;
        }
        let symbol = self.module.symbols.push(Symbol { name: name.into(), kind, scope, origin });
        self.symbols.linked.insert(name.into(), symbol);
        symbol
    }

    /// Selection cannot add a symbol, so it must find this one.
    pub fn import_thread_local_helper(&mut self) {
        if self.module.machine == (Machine { processor: Processor::X64, format: Format::Elf })
            && self.options.destination == Destination::Library
            && self.program.globals.rows().iter().any(|global| global.thread_local)
        {
            self.linked_symbol(THREAD_LOCAL_HELPER, SymbolKind::Function, Scope::Import, Origin::Generated);
        }
    }

    fn symbol(&mut self, name: &str, kind: SymbolKind, linkage: Linkage, origin: Origin) -> SymbolId {
        let may_move = self.module.machine.format == Format::Elf && self.options.destination == Destination::Library;
        let symbol = match linkage {
            Linkage::Export if may_move && kind == SymbolKind::Data => {
                self.linked_symbol(name, kind, Scope::Movable, origin)
            }
            Linkage::Internal => self.local_symbol(name, kind, origin),
            Linkage::Export => self.linked_symbol(name, kind, Scope::Export, origin),
            Linkage::Import | Linkage::Runtime => return self.linked_symbol(name, kind, Scope::Import, origin),
        };
        self.symbols.undefined.push((symbol, origin));
        symbol
    }

    pub fn function_symbol(&mut self, id: FunctionId) -> SymbolId {
        self.symbols.functions[id].unwrap_or_else(|| {
            let function = &self.program.functions[id];
            let name = match function.owner.filter(|_| function.linkage == Linkage::Internal) {
                Some(owner) => format!("{}>>{}", self.program.types[owner].name, function.name),
                None => function.name.to_string(),
            };
            let symbol = self.symbol(&name, SymbolKind::Function, linkage(function), Origin::Function(id));
            *self.symbols.functions[id].insert(symbol)
        })
    }

    /// That of its control record, if the global is emulated.
    pub fn global_symbol(&mut self, id: GlobalId) -> SymbolId {
        self.symbols.globals[id].unwrap_or_else(|| {
            let global = &self.program.globals[id];
            let (name, kind) = match global.thread_local {
                true if self.emulates_thread_locals() => (format!("__emutls_v.{}", global.name), SymbolKind::Data),
                true => (global.name.to_string(), SymbolKind::ThreadLocal),
                false => (global.name.to_string(), SymbolKind::Data),
            };
            let symbol = self.symbol(&name, kind, global.linkage, Origin::Global(id));
            *self.symbols.globals[id].insert(symbol)
        })
    }

    /// MinGW's gcc does so, and code that is loaded by hand has no place in the system's own scheme.
    pub fn emulates_thread_locals(&self) -> bool {
        self.module.machine.format == Format::Coff || self.options.destination == Destination::Memory
    }
}
