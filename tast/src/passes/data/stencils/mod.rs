//! Draws a stencil of each lifted closure, in a program that compiles code as it runs: see `crate::staging`.
//!
//! A stencil is lowered like any other function, and so shares the program's layouts and conventions. It reads its
//! captured objects from a constant, so none of them takes a place among its roots.

pub mod shipping;

use super::build::{self, Draft};
use super::{Lowering, walk_program};
use crate::heap::{CType, Service};
use crate::staging::ENVIRONMENT;
use crate::{
    Constant, Expr, ExprKind, Function, FunctionId, GlobalId, Inlining, LocalId, Primitive, Program, Span, TypeId,
};
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::BTreeMap;

#[derive(Default)]
pub struct Stencils {
    /// What the runtime is told of the program. It exists once something compiles code.
    pub table: Option<GlobalId>,
    pub drawn: Vec<Drawn>,
    /// For each function type, its applier and its keeper.
    pub callers: BTreeMap<TypeId, (FunctionId, FunctionId)>,
    pub code_field: u32,
    /// The classes of the lifted closures.
    classes: FxHashSet<TypeId>,
}

pub struct Drawn {
    pub stencil: FunctionId,
    /// The closure's ordinary code.
    pub code: FunctionId,
    pub ty: TypeId,
}

/// A lifted function whose closures have become objects, and which has yet to receive its closure.
pub struct Original {
    pub function: FunctionId,
    pub ty: TypeId,
    pub class: TypeId,
    pub code: FunctionId,
    pub applier: FunctionId,
}

pub fn are_wanted(program: &Program) -> bool {
    let mut wanted = false;
    walk_program(program, |_, expr| {
        wanted |= matches!(expr.kind, ExprKind::Primitive { primitive: Primitive::CompileCode, .. })
    });
    wanted
}

impl Stencils {
    /// The functions that stand for a closure's code.
    pub fn functions(&self) -> impl Iterator<Item = FunctionId> {
        self.drawn.iter().map(|each| each.stencil).chain(self.callers.values().map(|&(_, keeper)| keeper))
    }
}

fn environment(class: TypeId) -> Expr {
    Expr::constant(Constant::Named(ENVIRONMENT.into()), class, Span::NONE)
}

impl Lowering<'_> {
    pub(super) fn draw_stencil(&mut self, original: Original, code_field: u32) {
        let Original { function, ty, class, code, applier } = original;
        let types = &self.program.types;
        let mut stencil = self.program.functions[function].clone();
        let Some(mut body) = stencil.body.take() else { return };
        // No debugger is told of its variables.
        stencil.locals.rows_mut().iter_mut().for_each(|local| local.watch = None);
        let mut addressed = FxHashSet::default();
        body.walk(&mut |expr| {
            if let ExprKind::RefOf(place) | ExprKind::AddressOf(place) = &expr.kind
                && let ExprKind::Local(local) = place.kind
            {
                addressed.insert(local);
            }
        });
        let (mut prologue, mut holes) = (Vec::new(), FxHashMap::<LocalId, Expr>::default());
        for (index, capture) in (code_field + 1..).zip(std::mem::take(&mut stencil.captures)) {
            let value = build::field(types, environment(class), index);
            if types.is_managed(value.ty) && !addressed.contains(&capture) {
                holes.insert(capture, value);
            } else {
                prologue.push(Expr::declare(capture, value));
            }
        }
        body.rewrite(&mut |expr| {
            if let ExprKind::Local(local) = expr.kind
                && let Some(hole) = holes.get(&local)
            {
                *expr = hole.clone();
            }
        });
        build::prepend(&mut body, prologue);
        let name = format!("code in {} at {}", stencil.name, self.program.sources.position(stencil.span)).into();
        let stencil = self.add_function(Function { name, variadic: false, body: Some(body), ..stencil });
        if !self.stencils.callers.contains_key(&ty) {
            let keeper = self.write_keeper(ty, applier);
            self.stencils.callers.insert(ty, (applier, keeper));
        }
        self.stencils.drawn.push(Drawn { stencil, code, ty });
        self.stencils.classes.insert(class);
        self.stencils.code_field = code_field;
    }

    /// Compiled code is freed with its closure, so that must be a root for as long as the code runs.
    fn write_keeper(&mut self, ty: TypeId, applier: FunctionId) -> FunctionId {
        let signature = self.program.functions[applier].signature();
        let mut draft = Draft::new("keeper", signature.result).inlining(Inlining::Never);
        let closure = draft.parameter("closure", TypeId::ANY);
        let rest = signature.parameters[1..].iter().map(|&ty| draft.parameter("argument", ty));
        let arguments = std::iter::once(environment(ty)).chain(rest).collect();
        // A variable whose address is taken is a root for all its scope.
        draft.declare("kept", build::address_of(&mut self.program.types, closure));
        self.add_function(draft.answer(Expr::call(applier, arguments, signature.result, Span::NONE)))
    }

    /// Whether the runtime must show the compiler the instances of a class.
    pub(super) fn is_staged(&self, class: TypeId) -> bool {
        self.stencils.classes.contains(&class) || self.source().fields(class).iter().any(|field| field.settled)
    }

    pub(super) fn compile_code(&mut self, mut arguments: Vec<Expr>) -> Expr {
        let table =
            self.stencils.table.unwrap_or_else(|| self.add_global("staged", TypeId::UINT8, true, Constant::Zero));
        self.stencils.table = Some(table);
        arguments.push(Expr::constant(Constant::Address(table, 0), self.c_type(CType::Address), Span::NONE));
        self.service(Service::CompileCode, arguments)
    }
}
