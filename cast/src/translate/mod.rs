//! Translates a lowered, renamed program to C's syntax.
//!
//! Invariant: only what the roots reach is emitted. Asking for the C name of a function, a global, a type or a helper
//! is what brings it into the file.

mod constants;
mod conversions;
mod expressions;
mod header;
mod helpers;
mod operators;
mod places;
mod plain;
mod plain_file;
mod statements;
mod survey;
mod symbols;
mod threading;
mod types;
mod unit;

pub use header::{HEADER_MARK, exports_header};
pub use plain_file::plain_file;
pub use types::basic_type;
pub use unit::{program_file, user_functions};

use crate::Options;
use crate::aliasing::punned_types;
use crate::subobjects::Subobjects;
use rustc_hash::{FxHashMap, FxHashSet};
use smelt_tast::passes::rename;
use smelt_tast::{FunctionId, Name, Program, TypeId, TypeKind};

struct Translator<'a> {
    program: &'a Program,
    options: Options,
    subobjects: Subobjects<'a>,
    /// The types that pointers may use to reach others.
    punned: FxHashSet<TypeId>,
    /// The functions that must keep their frames.
    endless: FxHashSet<FunctionId>,
    /// Every identifier in the file, in any scope.
    names: FxHashSet<Name>,
    last_suffixes: FxHashMap<String, u32>,
    types: types::Types,
    helpers: helpers::Helpers,
    constants: constants::Constants,
    symbols: symbols::Symbols,
    body: statements::Body<'a>,
    plain: plain_file::Plain,
}

impl<'a> Translator<'a> {
    fn new(program: &'a Program, options: Options) -> Self {
        let used = rename::used_types(program);
        let subobjects = Subobjects::new(program.layouts());
        let mut names: FxHashSet<Name> = program.globals.rows().iter().map(|global| global.name.clone()).collect();
        for function in program.functions.rows() {
            names.insert(function.name.clone());
            names.extend(function.locals.rows().iter().map(|local| local.name.clone()));
        }
        for &ty in &used {
            names.insert(program.types[ty].name.clone());
            names.extend(program.types.fields(ty).iter().map(|field| field.name.clone()));
            if let TypeKind::Enum { members, .. } = &program.types[ty].kind {
                names.extend(members.iter().map(|(name, _)| name.clone()));
            }
        }
        Translator {
            program,
            options,
            punned: match program.c_file {
                Some(_) => FxHashSet::default(),
                None => punned_types(program, &subobjects, used.iter().copied()),
            },
            subobjects,
            endless: if options.stack_guard {
                crate::recursion::endless_functions(program)
            } else {
                FxHashSet::default()
            },
            names,
            last_suffixes: FxHashMap::default(),
            types: types::Types::new(program, &used),
            helpers: Default::default(),
            constants: Default::default(),
            symbols: symbols::Symbols::new(program),
            body: Default::default(),
            plain: Default::default(),
        }
    }

    fn kind(&self, ty: TypeId) -> &'a TypeKind {
        &self.program.types[ty].kind
    }

    fn int_bits(&self) -> u8 {
        self.program.target.int_bits()
    }

    /// A name for something that the translation adds. The author's names come first.
    fn fresh_name(&mut self, stem: &str) -> Name {
        let mut name = Name::from(stem);
        while !self.names.insert(name.clone()) {
            let suffix = self.last_suffixes.entry(stem.to_string()).or_default();
            *suffix += 1;
            name = format!("{stem}_{suffix}").into();
        }
        name
    }
}
