//! Makes every name fit C and C++.
//!
//! Invariant: afterwards each function, global, local, field, enum member, and struct or enum in use has an identifier
//! that means nothing else where C needs it. Only imports may share a name, with each other or with an export.
//!
//! An author's name is kept wherever it can be, and the user's before the library's. Otherwise a reserved or repeated
//! name gets a number (`register_1`), selectors that differ only in their colons get their argument counts (`read0`,
//! `read1`), and a local that would hide what its function needs gets a prefix (`l_address`).

mod depth;
mod locals;
mod reserved;
mod scopes;
pub mod slang;
mod spelling;
mod usage;

pub use reserved::{is_linkable, is_predefined_macro};
pub use spelling::identifier;
pub use usage::used_types;

use crate::layout::Layouts;
use crate::{
    Constant, Expr, ExprKind, Function, FunctionId, GlobalId, Linkage, Name, Program, TypeId, TypeKind, c_identifiers,
};
use rustc_hash::{FxHashMap, FxHashSet};
use spelling::{Scope, identifier_or};
use std::collections::BTreeSet;

#[derive(Clone, Copy)]
enum Entity {
    Function(FunctionId),
    Global(GlobalId),
    Type(TypeId),
    EnumMember(TypeId, usize),
}

pub fn run(program: &mut Program) {
    let layouts = Layouts::new(&program.types, &program.target);
    for function in program.functions.rows_mut() {
        if let Some(body) = &mut function.body {
            scopes::tidy(body, layouts, &mut function.label_count);
            // C's own `main` starts the program, and calls this one.
            if &*function.name == "main" && program.c_file.is_none() {
                function.linkage = Linkage::Internal;
            }
        }
    }
    if program.c_file.is_some() {
        return only_locals(program);
    }
    let mut types = used_types(program);
    types.retain(|&ty| !matches!(&program.types[ty].kind, TypeKind::Struct(definition) if definition.runtime));
    let foreign = foreign_names(program, &types);

    let mut file = Scope::default();
    file.taken.extend(foreign.iter().cloned().chain(fixed_names(program)));
    let (entities, wishes): (Vec<Entity>, Vec<String>) = wishes(program, &types).into_iter().unzip();
    let mut always_needed = foreign;
    for (entity, name) in entities.into_iter().zip(file.claim_all(&wishes, reserved::at_file_scope)) {
        if matches!(entity, Entity::Type(_) | Entity::EnumMember(..)) {
            always_needed.insert(name.clone());
        }
        set_name(program, entity, name);
    }

    for &ty in &types {
        if let TypeKind::Struct(definition) = &mut program.types[ty].kind {
            let wishes: Vec<String> =
                definition.fields.iter().map(|field| identifier_or(&field.name, "field")).collect();
            // In C++ a field hides a type.
            let names =
                Scope::default().claim_all(&wishes, |name| reserved::everywhere(name) || always_needed.contains(name));
            definition.fields.iter_mut().zip(names).for_each(|(field, name)| field.name = name);
        }
    }
    for id in program.functions.ids() {
        let mentioned = program.functions[id].body.as_ref().map(|body| mentions(program, body)).unwrap_or_default();
        locals::rename(&mut program.functions[id], |name| always_needed.contains(name) || mentioned.contains(name));
    }
}

/// For a program whose file scope has its names already. Its locals still meet those that the passes brought in.
fn only_locals(program: &mut Program) {
    let mut needed = foreign_names(program, &BTreeSet::new());
    needed.extend(program.functions.rows().iter().map(|function| function.name.clone()));
    needed.extend(program.globals.rows().iter().map(|global| global.name.clone()));
    needed.extend(program.types.table.rows().iter().map(|ty| ty.name.clone()));
    needed.extend(program.c_file.iter().flat_map(|file| file.effects.keys().cloned()));
    for function in program.functions.rows_mut() {
        let mut spelt = FxHashSet::default();
        function.body.iter().for_each(|body| {
            body.walk(&mut |part| {
                if let ExprKind::Verbatim { text, .. } = &part.kind {
                    spelt.extend(c_identifiers(text).into_iter().map(|(_, word)| Name::from(word)));
                }
            });
        });
        locals::rename(function, |name| needed.contains(name) || spelt.contains(name));
    }
}

fn set_name(program: &mut Program, entity: Entity, name: Name) {
    match entity {
        Entity::Function(id) => program.functions[id].name = name,
        Entity::Global(id) => program.globals[id].name = name,
        Entity::Type(id) => program.types[id].name = name,
        Entity::EnumMember(id, index) => {
            if let TypeKind::Enum { members, .. } = &mut program.types[id].kind {
                members[index].0 = name;
            }
        }
    }
}

fn bodies(program: &Program) -> impl Iterator<Item = (&Function, &Expr)> {
    program.functions.rows().iter().filter_map(|function| Some((function, function.body.as_ref()?)))
}

/// What the program takes from C headers that Smelt has not read. Any of them may be a macro.
fn foreign_names(program: &Program, types: &BTreeSet<TypeId>) -> FxHashSet<Name> {
    let mut names = FxHashSet::default();
    let mut constants: Vec<&Constant> =
        program.globals.rows().iter().filter_map(|global| global.value.as_ref()).collect();
    for (_, body) in bodies(program) {
        body.walk(&mut |part| match &part.kind {
            ExprKind::CallUndeclared { name, .. } => _ = names.insert(name.clone()),
            ExprKind::Constant(constant) => constants.push(constant),
            _ => {}
        });
    }
    for constant in constants {
        constant.walk(&mut |part| {
            if let Constant::Named(name) = part {
                names.insert(name.clone());
            }
        });
    }
    names.extend(types.iter().filter_map(|&ty| match &program.types[ty].kind {
        TypeKind::Opaque(spelling) => Some(spelling.clone()),
        _ => None,
    }));
    names
}

/// Those of exports, imports and pinned locals, which cannot give way.
fn fixed_names(program: &Program) -> Vec<Name> {
    let functions = program.functions.rows().iter().map(|function| (function.linkage, &function.name));
    let globals = program.globals.rows().iter().map(|global| (global.linkage, &global.name));
    let linked = functions.chain(globals).filter(|(linkage, _)| *linkage != Linkage::Internal);
    let mut names: Vec<Name> = linked.map(|(_, name)| name.clone()).collect();
    for (function, body) in bodies(program) {
        body.walk(&mut |part| {
            if let ExprKind::Verbatim { pinned, .. } = &part.kind {
                names.extend(pinned.iter().map(|&local| function.locals[local].name.clone()));
            }
        });
    }
    names
}

/// The name that each thing at file scope would like, strongest claim first.
fn wishes(program: &Program, types: &BTreeSet<TypeId>) -> Vec<(Entity, String)> {
    let mut ranked = Vec::new();
    for &id in types {
        let ty = &program.types[id];
        let name = identifier_or(&ty.name, "Anonymous");
        if let TypeKind::Enum { members, .. } = &ty.kind {
            for (index, (member, _)) in members.iter().enumerate() {
                ranked.push((1, Entity::EnumMember(id, index), format!("{name}_{}", identifier(member))));
            }
        }
        if matches!(ty.kind, TypeKind::Struct(_) | TypeKind::Enum { .. }) {
            ranked.push((1, Entity::Type(id), name));
        }
    }
    let rank = |span| if program.sources.is_library(span) { 2 } else { 0 };
    for (id, global) in program.globals.iter().filter(|(_, global)| global.linkage == Linkage::Internal) {
        ranked.push((rank(global.span), Entity::Global(id), identifier_or(&global.name, "global")));
    }
    let mut functions = function_wishes(program);
    // A closure has its parent's name, and starts after it.
    functions.sort_by_key(|&(id, _)| (program.functions[id].span.file, program.functions[id].span.start));
    ranked
        .extend(functions.into_iter().map(|(id, name)| (rank(program.functions[id].span), Entity::Function(id), name)));
    ranked.sort_by_key(|(rank, ..)| *rank);
    ranked.into_iter().map(|(_, entity, name)| (entity, name)).collect()
}

fn function_wishes(program: &Program) -> Vec<(FunctionId, String)> {
    let internal = program.functions.iter().filter(|(_, function)| function.linkage == Linkage::Internal);
    let spell = |function: &Function| {
        let name = identifier_or(&function.name, "function");
        match function.owner {
            Some(owner) => identifier(&format!("{}_{name}", identifier_or(&program.types[owner].name, "Anonymous"))),
            None => name,
        }
    };
    let mut wishes: Vec<(FunctionId, String)> = internal.map(|(id, function)| (id, spell(function))).collect();
    let colons = |id: FunctionId| program.functions[id].name.matches(':').count();
    let mut arities: FxHashMap<String, BTreeSet<usize>> = FxHashMap::default();
    for (id, name) in &wishes {
        arities.entry(name.clone()).or_default().insert(colons(*id));
    }
    for (id, name) in &mut wishes {
        if arities[name].len() > 1 {
            name.push_str(&colons(*id).to_string());
        } else if name == "main" {
            *name = "program_main".into();
        }
    }
    wishes
}

/// The functions and globals that a body names.
fn mentions(program: &Program, body: &Expr) -> FxHashSet<Name> {
    let mut names = FxHashSet::default();
    body.walk(&mut |part| match &part.kind {
        ExprKind::Call { function, .. } => _ = names.insert(program.functions[*function].name.clone()),
        ExprKind::Global(global) => _ = names.insert(program.globals[*global].name.clone()),
        ExprKind::Constant(constant) => constant.walk(&mut |inner| match inner {
            Constant::Function(function) => _ = names.insert(program.functions[*function].name.clone()),
            Constant::Address(global, _) => _ = names.insert(program.globals[*global].name.clone()),
            _ => {}
        }),
        _ => {}
    });
    names
}
