//! Gives each run-time type the index that its values carry.
//!
//! Invariant: types are numbered from 1 in a preorder of their tree, so those under any one type make a range.

use crate::passes::data::{Lowering, each_constant, walk_program};
use crate::{Constant, ExprKind, ObjectBody, TypeId};
use rustc_hash::FxHashMap;
use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

#[derive(Default)]
pub struct Numbering {
    /// The type of index 1, and so on.
    pub types: Vec<TypeId>,
    ranges: FxHashMap<TypeId, Range<u32>>,
}

impl Numbering {
    /// The index of a type that has values of its own.
    pub fn index(&self, ty: TypeId) -> u32 {
        self.ranges[&ty].start
    }

    /// The indexes of a type and its subtypes.
    pub fn range(&self, ty: TypeId) -> Range<u32> {
        self.ranges.get(&ty).cloned().unwrap_or(0..0)
    }

    fn visit(&mut self, ty: TypeId, live: &BTreeSet<TypeId>, subtypes: &BTreeMap<TypeId, BTreeSet<TypeId>>) {
        let first = self.types.len() as u32 + 1;
        if live.contains(&ty) {
            self.types.push(ty);
        }
        for &subtype in subtypes.get(&ty).into_iter().flatten() {
            self.visit(subtype, live, subtypes);
        }
        self.ranges.insert(ty, first..self.types.len() as u32 + 1);
    }
}

pub fn number(lowering: &mut Lowering) {
    let program = &*lowering.program;
    // The function that finds a value's class names these, live or not.
    let mut live = BTreeSet::from([TypeId::NIL, TypeId::SMALL_INTEGER, TypeId::TRUE, TypeId::FALSE, TypeId::FLOAT64]);
    live.extend(program.live_types.keys());
    walk_program(program, |_, expr| match &expr.kind {
        ExprKind::New { .. } => _ = live.insert(expr.ty),
        ExprKind::Box(value) => _ = live.insert(value.ty),
        _ => {}
    });
    for object in program.objects.rows() {
        if let ObjectBody::Instance { class, .. } = object.body {
            live.insert(class);
        }
    }
    each_constant(program, |constant| {
        if let Constant::Boxed(ty, _) = constant {
            live.insert(*ty);
        }
    });
    live.remove(&TypeId::BOOLEAN);

    let mut subtypes: BTreeMap<TypeId, BTreeSet<TypeId>> = BTreeMap::new();
    for mut ty in live.iter().copied() {
        while let Some(supertype) = program.types[ty].supertype
            && subtypes.entry(supertype).or_default().insert(ty)
        {
            ty = supertype;
        }
    }
    lowering.classes.visit(TypeId::UNTYPED, &live, &subtypes);
}
