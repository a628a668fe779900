//! Names and declares functions and globals, and remembers which have been named.
//!
//! Invariant: each linked name is declared once. A second import of it with another type goes through a cast.

use super::Translator;
use super::constants::{initialized, is_zero};
use super::types::qualify;
use crate::syntax::{Declaration, Expr, Item, Type};
use rustc_hash::{FxHashMap, FxHashSet};
use smelt_tast::{Function, FunctionId, Global, GlobalId, Inlining, Linkage, Name, Program, Span, TypeId, TypeKind};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Symbol {
    Function(FunctionId),
    Global(GlobalId),
}

impl Symbol {
    pub fn name(self, program: &Program) -> &Name {
        match self {
            Symbol::Function(id) => &program.functions[id].name,
            Symbol::Global(id) => &program.globals[id].name,
        }
    }

    pub fn linkage(self, program: &Program) -> Linkage {
        match self {
            Symbol::Function(id) => program.functions[id].linkage,
            Symbol::Global(id) => program.globals[id].linkage,
        }
    }

    pub fn all(program: &Program) -> impl Iterator<Item = Symbol> {
        program.globals.ids().map(Symbol::Global).chain(program.functions.ids().map(Symbol::Function))
    }
}

#[derive(Default)]
pub struct Symbols {
    /// Whose declaration each linked name gets: the export's, or else that of the first import in use.
    declarers: FxHashMap<Name, Symbol>,
    aliases: FxHashMap<FunctionId, Name>,
    pub alias_items: Vec<Item>,
    pub named: FxHashSet<Symbol>,
    pub untranslated: Vec<Symbol>,
    /// What has been named since this was last emptied.
    pub mentioned: Vec<Symbol>,
}

impl Symbols {
    pub fn new(program: &Program) -> Symbols {
        let exports = Symbol::all(program).filter(|symbol| symbol.linkage(program) == Linkage::Export);
        Symbols {
            declarers: exports.map(|symbol| (symbol.name(program).clone(), symbol)).collect(),
            ..Symbols::default()
        }
    }
}

impl Translator<'_> {
    /// Brings a symbol into the file. Answers the one that is declared under its name.
    pub fn mention(&mut self, symbol: Symbol) -> Symbol {
        let declarer = match symbol.linkage(self.program) {
            Linkage::Import => *self.symbols.declarers.entry(symbol.name(self.program).clone()).or_insert(symbol),
            _ => symbol,
        };
        if self.symbols.named.insert(declarer) {
            self.symbols.untranslated.push(declarer);
        }
        self.symbols.mentioned.push(declarer);
        declarer
    }

    fn address_type(&mut self, symbol: Symbol) -> Type {
        match symbol {
            Symbol::Function(id) => self.function_type(&self.program.functions[id].signature(), |_| "".into()),
            Symbol::Global(id) => qualify(self.ty(self.program.globals[id].ty), self.program.globals[id].qualifiers),
        }
        .pointer()
    }

    /// The address of what `declarer` declares, as the type `wanted`, if that takes a cast.
    fn recast(&mut self, declarer: Symbol, wanted: Type, wants_code: bool) -> Option<Expr> {
        let name = Expr::Atom(declarer.name(self.program).clone());
        let address = match declarer {
            _ if self.address_type(declarer) == wanted => return None,
            Symbol::Function(_) if wants_code => name.cast(Type::named("SmeltFunction")),
            Symbol::Global(_) if !wants_code => name.address(),
            _ => name.address().cast(Type::named("uintptr_t")),
        };
        Some(address.cast(wanted))
    }

    pub fn global(&mut self, id: GlobalId) -> Expr {
        let declarer = self.mention(Symbol::Global(id));
        let wanted = self.address_type(Symbol::Global(id));
        self.recast(declarer, wanted, false)
            .map_or_else(|| Expr::Atom(self.program.globals[id].name.clone()), Expr::target)
    }

    pub fn function_address(&mut self, id: FunctionId, ty: TypeId) -> Expr {
        let declarer = self.mention(Symbol::Function(id));
        let wanted = self.ty(ty);
        let wants_code = self.program.types.signature(ty).is_some();
        self.recast(declarer, wanted, wants_code).unwrap_or_else(|| Expr::Atom(self.program.functions[id].name.clone()))
    }

    pub fn callee(&mut self, id: FunctionId) -> Expr {
        let name = &self.program.functions[id].name;
        let declarer = self.mention(Symbol::Function(id));
        if declarer != Symbol::Function(id) && !self.symbols.aliases.contains_key(&id) {
            let wanted = self.address_type(Symbol::Function(id));
            // gcc objects to a call through a cast, so the pointer is a variable.
            if let Some(address) = self.recast(declarer, wanted.clone(), true) {
                let alias = self.fresh_name(name);
                let declaration = Declaration::new(wanted, alias.clone()).with("static").holding(address);
                self.symbols.alias_items.push(Item::Declare(declaration));
                self.symbols.aliases.insert(id, alias);
            }
        }
        Expr::Atom(self.symbols.aliases.get(&id).unwrap_or(name).clone())
    }

    /// Whether C knows that a call of this function does not return.
    pub fn is_noreturn(&self, id: FunctionId) -> bool {
        let Function { name, result, linkage, .. } = &self.program.functions[id];
        *result == TypeId::NEVER
            && (*linkage != Linkage::Import || self.symbols.declarers.get(name) == Some(&Symbol::Function(id)))
    }

    /// A function's declaration, as its definition starts.
    pub fn head(&mut self, id: FunctionId) -> Declaration {
        let function = &self.program.functions[id];
        let ty =
            self.function_type(&function.signature(), |index| function.locals[function.parameters[index]].name.clone());
        if self.c_file().is_some() {
            return self.plain_head(id, ty);
        }
        let is_internal = function.linkage == Linkage::Internal;
        let is_slow_path = function.inlining == Inlining::Never && function.span == Span::NONE;
        let specifiers = [
            ("static", is_internal),
            ("inline", is_internal && function.inlining == Inlining::Always),
            ("SMELT_NOINLINE", function.body.is_some() && function.inlining == Inlining::Never),
            ("SMELT_NORETURN", function.result == TypeId::NEVER),
            ("SMELT_COLD", function.only_unwinds || is_slow_path),
        ];
        let wanted = specifiers.into_iter().filter(|(_, is_wanted)| *is_wanted);
        wanted.fold(Declaration::new(ty, function.name.clone()), |head, (specifier, _)| head.with(specifier))
    }

    /// A global with no value, after these specifiers.
    pub fn global_variable(&mut self, id: GlobalId, specifiers: &[&str]) -> Declaration {
        let Global { name, ty, qualifiers, thread_local, .. } = &self.program.globals[id];
        let specifiers: Vec<&str> =
            specifiers.iter().copied().chain(thread_local.then_some("SMELT_THREAD_LOCAL")).collect();
        self.variable(&specifiers, name, *ty, *qualifiers)
    }

    /// A global's definition, but for its linkage.
    pub fn global_definition(&mut self, id: GlobalId) -> Declaration {
        let global = &self.program.globals[id];
        let mut variable = self.global_variable(id, &[]);
        let is_array = matches!(self.kind(global.ty), TypeKind::Array { .. });
        // The compiler would see to this for an array of its own, and sees only a struct.
        if global.linkage == Linkage::Export && is_array && self.is_wrapped(global.ty) {
            let layout = self.subobjects.layout(global.ty);
            let assumed = self.program.target.array_alignment(layout.size);
            if assumed > layout.alignment.max(global.qualifiers.alignment.into()) {
                variable = self.aligned(variable, assumed);
            }
        }
        let is_aggregate = self.program.types.is_aggregate(global.ty);
        match &global.value {
            Some(value) if !is_zero(value) || !is_aggregate || global.qualifiers.constant => {
                initialized(variable, self.initializer(value, global.ty))
            }
            _ => variable,
        }
    }

    /// The declaration of an import or an export.
    pub fn external_declaration(&mut self, symbol: Symbol) -> Declaration {
        match symbol {
            Symbol::Global(id) => self.global_variable(id, &["SMELT_API"]),
            Symbol::Function(id) => {
                let mut head = self.head(id);
                head.specifiers.insert(0, "SMELT_API".into());
                head
            }
        }
    }
}
