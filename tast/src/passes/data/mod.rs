//! Takes a program from `Stage::Ordered` to `Stage::Lowered`: Sysmel's data becomes C's.
//!
//! Invariant: every step keeps the statement form of `Stage::Ordered`. Whatever needs a value twice, or a statement
//! inside an expression, becomes a call of a small generated function. Nothing is generated before it is needed, so a
//! program with no managed values gains nothing.
//!
//! The steps are one pass because they share what they learn and generate, which no later pass needs.

mod build;
mod closures;
mod collecting;
mod dispatch;
mod objects;
mod refs;
mod restart;
mod roots;
mod runtime;
mod stencils;
mod voids;

use crate::{Constant, Expr, FunctionId, Program, Stage, TypeId};
use objects::{classes, image, representation, shapes};
use rustc_hash::FxHashSet;

const STEPS: &[fn(&mut Lowering)] = &[
    closures::convert,
    // After closures, whose environments and cells are classes.
    classes::number,
    // Before refs, so that a send is specialised like any call.
    dispatch::lower_sends,
    refs::specialise,
    voids::remove,
    objects::lower,
    // After objects, so that the generated functions get their roots too.
    roots::make_explicit,
    image::finish,
    shapes::finish,
    stencils::shipping::finish,
    // After the roots, which need each call that may collect to be a statement.
    roots::nesting::restore,
    // Last, so that it sees every global.
    restart::define,
];

pub fn lower(program: &mut Program) {
    let mut lowering = Lowering {
        collecting: collecting::Facts::of(program),
        program,
        fixed_cells: FxHashSet::default(),
        heap_refs: false,
        classes: Default::default(),
        runtime: Default::default(),
        representation: Default::default(),
        shapes: Default::default(),
        image: Default::default(),
        stencils: Default::default(),
    };
    for step in STEPS {
        step(&mut lowering);
    }
    program.messages = Default::default();
    program.objects = Default::default();
    program.live_types.clear();
    program.stage = Stage::Lowered;
}

struct Lowering<'a> {
    program: &'a mut Program,
    collecting: collecting::Facts,
    /// The classes of the cells whose address may be taken.
    fixed_cells: FxHashSet<TypeId>,
    /// Whether any ref can lead into the heap. If none can, every `Ref` becomes a plain pointer.
    heap_refs: bool,
    classes: classes::Numbering,
    runtime: runtime::Runtime,
    representation: representation::Representation,
    shapes: shapes::Shapes,
    image: image::Image,
    stencils: stencils::Stencils,
}

impl Lowering<'_> {
    /// Hands each present body to `edit`, taken out of its function so that the program is free to change.
    fn each_body(&mut self, mut edit: impl FnMut(&mut Self, FunctionId, &mut Expr)) {
        for id in self.program.functions.ids() {
            if let Some(mut body) = self.program.functions[id].body.take() {
                edit(self, id, &mut body);
                self.program.functions[id].body = Some(body);
            }
        }
    }

    fn word(&self) -> TypeId {
        self.program.target.size_type()
    }
}

/// Visits every expression of every function.
fn walk_program<'a>(program: &'a Program, mut visit: impl FnMut(FunctionId, &'a Expr)) {
    for (id, function) in program.functions.iter() {
        if let Some(body) = &function.body {
            body.walk(&mut |expr| visit(id, expr));
        }
    }
}

/// Visits every constant of the code, the globals and the image, and every part of one.
fn each_constant(program: &Program, mut visit: impl FnMut(&Constant)) {
    walk_program(program, |_, expr| expr.as_constant().into_iter().for_each(|value| value.walk(&mut visit)));
    for value in program.globals.rows().iter().filter_map(|global| global.value.as_ref()) {
        value.walk(&mut visit);
    }
    for object in program.objects.rows() {
        object.body.each_constant(|value| value.walk(&mut visit));
    }
}
