//! Which types a program's C mentions.

use crate::{Function, Program, TypeId, TypeKind, Types};
use std::collections::BTreeSet;

fn signature_types(function: &Function) -> impl Iterator<Item = TypeId> {
    function.parameters.iter().map(|&parameter| function.locals[parameter].ty).chain([function.result])
}

fn with_parts(types: &Types, mut pending: Vec<TypeId>) -> BTreeSet<TypeId> {
    let mut found = BTreeSet::new();
    while let Some(ty) = pending.pop() {
        if !found.insert(ty) {
            continue;
        }
        match &types[ty].kind {
            TypeKind::Pointer { to: part, .. }
            | TypeKind::Array { element: part, .. }
            | TypeKind::Enum { base: part, .. } => pending.push(*part),
            TypeKind::FunctionPointer(signature) => {
                pending.extend(signature.parameters.iter().chain([&signature.result]));
            }
            TypeKind::Struct(definition) => pending.extend(definition.fields.iter().map(|field| field.ty)),
            _ => {}
        }
    }
    found
}

/// The types of a lowered program's variables and expressions, and all that those are made of.
pub fn used_types(program: &Program) -> BTreeSet<TypeId> {
    let mut roots: BTreeSet<TypeId> = program.globals.rows().iter().map(|global| global.ty).collect();
    for function in program.functions.rows() {
        roots.extend(signature_types(function));
        if let Some(body) = &function.body {
            body.walk(&mut |part| _ = roots.insert(part.ty));
        }
    }
    with_parts(&program.types, roots.into_iter().collect())
}
