//! From lowered TAST to HIR.
//!
//! Invariant: only what the entry and the exports reach gets a symbol, and each symbol is defined once.

mod abi;
mod builder;
mod calls;
mod conversions;
mod data;
mod expressions;
mod memory;
mod primitives;
mod regions;
mod statements;
mod symbols;
mod variables;

use crate::Options;
use crate::hir::{self, Type};
use crate::machine::Machine;
use crate::module::{Module, Origin};
use rustc_hash::FxHashMap;
use smelt_tast::layout::{Layout, RecordLayout};
use smelt_tast::{Linkage, Program, Scalar, Span, TypeId, TypeKind};
use std::rc::Rc;

/// Something that only the C back end can do.
#[derive(Clone, Debug)]
pub struct Refusal {
    pub span: Span,
    pub message: String,
}

/// The library's functions come first, and then the user's, in the order of their source.
pub fn lower(program: &Program, options: &Options) -> Result<(Module, Vec<hir::Function>), Refusal> {
    let machine = Machine::of(&program.target).ok_or_else(|| Refusal {
        span: Span::NONE,
        message: format!("the native back end has no code for {}", program.target.triple),
    })?;
    let mut lowering = Lowering {
        program,
        options,
        module: Module { machine, symbols: Default::default(), data: Vec::new() },
        symbols: symbols::Symbols::new(program),
        data_size: 0,
        plans: FxHashMap::default(),
        records: FxHashMap::default(),
        regions: FxHashMap::default(),
        refusal: None,
    };
    lowering.import_thread_local_helper();
    for (id, function) in program.functions.iter() {
        if symbols::linkage(function) == Linkage::Export {
            lowering.function_symbol(id);
        }
    }
    for (id, global) in program.globals.iter() {
        if global.linkage == Linkage::Export {
            lowering.global_symbol(id);
        }
    }
    let entry = program.entry.filter(|_| options.main);
    entry.inspect(|&entry| _ = lowering.function_symbol(entry));

    let mut functions = Vec::new();
    while let Some((symbol, origin)) = lowering.symbols.undefined.pop() {
        match origin {
            Origin::Function(id) => functions.push(statements::function(&mut lowering, id, symbol)),
            Origin::Global(id) => lowering.define_global(id, symbol),
            Origin::Generated => {}
        }
    }
    functions.sort_by_key(|&hir::Function { span, .. }| (!program.sources.is_library(span), span.file, span.start));
    functions.extend(entry.map(|entry| calls::c_main(&mut lowering, entry)));
    lowering.refusal.map_or(Ok((lowering.module, functions)), Err)
}

/// Code reaches its frame and its data by signed offsets of 32 bits, and needs some of that range for itself.
const LARGEST_REACH: u64 = (1 << 31) - (1 << 26);

struct Lowering<'a> {
    program: &'a Program,
    options: &'a Options,
    module: Module,
    symbols: symbols::Symbols,
    data_size: u64,
    /// By a signature, with the types of any variadic arguments among its parameters, and the number before those.
    plans: FxHashMap<(smelt_tast::Signature, usize), Rc<abi::Plan>>,
    records: FxHashMap<TypeId, Rc<RecordLayout>>,
    regions: FxHashMap<regions::Kind, hir::Region>,
    /// The first. Lowering goes on with zeros for what it refuses.
    refusal: Option<Refusal>,
}

/// How a register holds a value that is no aggregate.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Shape {
    ty: Type,
    bytes: u8,
    signed: bool,
}

impl Shape {
    const POINTER: Shape = Shape { ty: Type::I64, bytes: 8, signed: false };

    fn bits(self) -> u8 {
        self.bytes * 8
    }

    fn is_narrow(self) -> bool {
        self.bytes < 4
    }
}

impl Lowering<'_> {
    fn refuse(&mut self, span: Span, what: &str) {
        self.refusal
            .get_or_insert_with(|| Refusal { span, message: format!("the native back end cannot compile {what}") });
    }

    fn shape(&self, ty: TypeId) -> Shape {
        match self.program.types.scalar(ty) {
            Some(Scalar::Boolean) => Shape { ty: Type::I32, bytes: 1, signed: false },
            Some(Scalar::Integer { bits, signed }) => {
                Shape { ty: if bits == 64 { Type::I64 } else { Type::I32 }, bytes: bits / 8, signed }
            }
            Some(Scalar::Float { bits }) => {
                Shape { ty: if bits == 64 { Type::F64 } else { Type::F32 }, bytes: bits / 8, signed: true }
            }
            None => Shape::POINTER,
        }
    }

    fn is_aggregate(&self, ty: TypeId) -> bool {
        self.program.types.is_aggregate(ty)
    }

    fn layout(&mut self, ty: TypeId, span: Span) -> Layout {
        match &self.program.types[ty].kind {
            TypeKind::Struct(_) => return self.record(ty).whole,
            TypeKind::Opaque(name) => self.refuse(span, &format!("a use of `{name}`, a type that only C knows")),
            _ => {}
        }
        self.program.layouts().of(ty)
    }

    fn record(&mut self, ty: TypeId) -> Rc<RecordLayout> {
        self.records.entry(ty).or_insert_with(|| Rc::new(self.program.layouts().record(ty))).clone()
    }
}
