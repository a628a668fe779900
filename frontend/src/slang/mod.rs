//! From Slang methods to TAST.
//!
//! Invariant: a method is translated to the same tree whatever becomes of it, but for the leaves: what C would be left
//! to do with an operator, a macro or an `#if`, a simulation does with plain primitives, by C's rules.

mod body;
mod c;
mod checks;
mod declare;
mod evaluate;
mod solve;
pub(crate) mod trees;
mod unit;

pub(crate) use c::Accessor;
pub use evaluate::evaluate;
pub use unit::*;

use crate::Diagnostic;
use crate::syntax::{Ast, NodeId};
use declare::globals::GlobalFacts;
use declare::routines::{Entity, Routine, RoutineId};
use declare::structs::Struct;
use rustc_hash::{FxHashMap, FxHashSet};
use smelt_tast::passes::rename::slang::FileScope;
use smelt_tast::{CFile, FunctionId, GlobalId, Name, Program, Sources, Span, Table, Target, TypeId, Types};
use std::collections::BTreeSet;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    C,
    /// For the evaluator and the native back end, which have no C compiler behind them.
    Simulation,
}

pub struct Translation {
    /// Traced, unless there is an error.
    pub program: Program,
    pub diagnostics: Vec<Diagnostic>,
    /// The selector and the C name of each method marked `export:`, in order.
    pub exports: Vec<(Name, Name)>,
    /// The selectors of the foreign methods that are sent, or named in verbatim C.
    pub foreign_used: BTreeSet<Name>,
    /// The names that the C leaves to its headers.
    pub undeclared_used: BTreeSet<Name>,
}

pub fn translate(ast: &Ast, sources: Sources, unit: &Unit, target: Target, purpose: Purpose) -> Translation {
    let mut types = Types::default();
    let c = c::CTypes::new(&mut types, &target);
    let mut translator = Translator {
        ast,
        unit,
        simulates: purpose == Purpose::Simulation,
        program: Program { sources, types, ..Program::new(target) },
        file: CFile::new(unit.module.clone(), c.unknown),
        c,
        diagnostics: Vec::new(),
        scope: FileScope::default(),
        function_names: FxHashSet::default(),
        entities: FxHashMap::default(),
        structs: FxHashMap::default(),
        variables: FxHashMap::default(),
        implicit_variables: FxHashSet::default(),
        global_facts: FxHashMap::default(),
        routines: Table::default(),
        by_selector: FxHashMap::default(),
        imports: FxHashMap::default(),
        pasted_variables: FxHashMap::default(),
        slips: None,
        body: body::Body::default(),
    };
    translator.declare_structs();
    translator.declare_routines_and_variables();
    let reached = translator.solve();
    translator.finish(&reached)
}

struct Translator<'a> {
    ast: &'a Ast,
    unit: &'a Unit,
    simulates: bool,
    program: Program,
    file: CFile,
    c: c::CTypes,
    /// While a body is translated, its own.
    diagnostics: Vec<Diagnostic>,
    scope: FileScope,
    /// The names that Slang gives the functions, which a local must avoid.
    function_names: FxHashSet<Name>,
    /// What each name means in verbatim C.
    entities: FxHashMap<Name, Entity>,
    structs: FxHashMap<TypeId, Struct<'a>>,
    /// The instance variables, by their Smalltalk names.
    variables: FxHashMap<&'a str, GlobalId>,
    /// Those of type `#implicit`, which C does not have.
    implicit_variables: FxHashSet<&'a str>,
    global_facts: FxHashMap<GlobalId, GlobalFacts>,
    routines: Table<RoutineId, Routine<'a>>,
    by_selector: FxHashMap<&'a str, RoutineId>,
    imports: FxHashMap<Name, FunctionId>,
    /// The locals that verbatim C declares, by their declarations in Smalltalk.
    pasted_variables: FxHashMap<NodeId, GlobalId>,
    slips: Option<body::Slips<'a>>,
    body: body::Body<'a>,
}

impl Translator<'_> {
    fn error(&mut self, span: Span, message: impl Into<String>) {
        self.diagnostics.push(Diagnostic::error(span, message));
    }

    fn error_with_help(&mut self, span: Span, message: impl Into<String>, help: impl Into<String>) {
        self.diagnostics.push(Diagnostic::error(span, message).help(help));
    }

    /// Refuses what only a C compiler can make sense of, in a simulation.
    fn needs_c(&mut self, span: Span, what: impl std::fmt::Display) {
        if self.simulates {
            let message = format!("{what} needs a C compiler, so it cannot be simulated");
            self.error_with_help(span, message, "use `--backend c`");
        }
    }
}
