//! Objects that are made and filled, or made and never let out.
//!
//! Invariant: nothing can tell when an object was allocated, or whether, until something other than a field access
//! names it. So `New` may wait for the stores that follow it, which then need no barrier and leave no field nil; and an
//! object that nothing else names may become one variable for each field.

use crate::passes::edit::{self, Editor, as_local, has_label, mentions, uncast};
use crate::{Expr, ExprKind, LocalId, TypeId, place_root};
use rustc_hash::FxHashMap;

/// How many statements a `New` may wait for its next store.
const PATIENCE: usize = 12;

pub fn run(editor: &mut Editor, body: &mut Expr) -> bool {
    let mut changed = false;
    if body.any(&mut |part| fresh_object(editor, part).is_some()) && !has_label(body) {
        body.rewrite(&mut |expr| {
            if let ExprKind::Block(parts) = &mut expr.kind {
                changed |= gather_stores(editor, parts);
            }
        });
        changed |= dissolve(editor, body);
    }
    changed
}

/// The immutable local that this statement binds to a new object with no elements, and the object's class.
fn fresh_object(editor: &Editor, statement: &Expr) -> Option<(LocalId, TypeId)> {
    let ExprKind::Let { local, value } = &statement.kind else { return None };
    let is_new = matches!(uncast(value).kind, ExprKind::New { length: None, .. });
    (is_new && !editor.local(*local).mutable).then_some((*local, uncast(value).ty))
}

/// The operands of the `New` that `fresh_object` found, one for each field.
fn all_fields<'e>(editor: &Editor, expr: &'e mut Expr) -> &'e mut Vec<Expr> {
    match &mut expr.kind {
        ExprKind::Let { value, .. } | ExprKind::Cast(value) => all_fields(editor, value),
        ExprKind::New { fields, .. } => {
            let missing = &editor.types().fields(expr.ty)[fields.len()..];
            fields.extend(missing.iter().map(|field| edit::zero(editor.types(), field.ty, expr.span)));
            fields
        }
        _ => unreachable!("the statement binds a new object"),
    }
}

/// The object in a local, and the field of it, that this is. Code that never runs may cast an object to a class that it
/// is no kind of, so the field must be one of the class that `class_of` gives.
fn as_field(editor: &Editor, expr: &Expr, class_of: impl Fn(LocalId) -> Option<TypeId>) -> Option<(LocalId, usize)> {
    let ExprKind::Field { base, index, .. } = &expr.kind else { return None };
    let object = as_local(uncast(base))?;
    editor.types().is_subtype(class_of(object)?, base.ty).then_some((object, *index as usize))
}

fn gather_stores(editor: &mut Editor, parts: &mut Vec<Expr>) -> bool {
    let mut changed = false;
    let mut rest: Vec<Expr> = std::mem::take(parts).into_iter().rev().collect();
    while let Some(mut statement) = rest.pop() {
        while let Some(object) = fresh_object(editor, &statement)
            && let Some((distance, index)) = next_store(editor, object, &rest)
        {
            let fields = all_fields(editor, &mut statement);
            for field in fields.iter_mut() {
                if !editor.is_fixed(field) {
                    parts.push(editor.spill(field));
                }
            }
            parts.extend(rest.drain(rest.len() - distance..).rev());
            if let Some(Expr { kind: ExprKind::Assign { value, .. }, .. }) = rest.pop() {
                fields[index] = *value;
            }
            changed = true;
        }
        parts.push(statement);
    }
    changed
}

/// If the next statement of `rest` to name the object only stores in it: how far off that is, and the field.
fn next_store(editor: &Editor, (object, class): (LocalId, TypeId), rest: &[Expr]) -> Option<(usize, usize)> {
    let (distance, next) = rest.iter().rev().take(PATIENCE).enumerate().find(|(_, each)| mentions(each, object))?;
    let ExprKind::Assign { place, value } = &next.kind else { return None };
    let (_, index) = as_field(editor, place, |local| (local == object).then_some(class))?;
    (!mentions(value, object)).then_some((distance, index))
}

/// Replaces each object that is named only to reach its fields.
fn dissolve(editor: &mut Editor, body: &mut Expr) -> bool {
    // For each candidate, its mentions less those that reach a field.
    let mut escapes: FxHashMap<LocalId, i32> = FxHashMap::default();
    let mut classes: FxHashMap<LocalId, TypeId> = FxHashMap::default();
    body.walk(&mut |expr| {
        if let Some((object, class)) = fresh_object(editor, expr) {
            escapes.insert(object, 0);
            classes.insert(object, class);
        }
        let mut count = |local: LocalId, step: i32| _ = escapes.entry(local).and_modify(|count| *count += step);
        let owner = |place: &Expr| as_field(editor, place, |local| classes.get(&local).copied()).map(|field| field.0);
        match &expr.kind {
            ExprKind::Local(local) => count(*local, 1),
            ExprKind::Closure { captures: locals, .. } | ExprKind::Verbatim { pinned: locals, .. } => {
                locals.iter().for_each(|&local| count(local, 1));
            }
            // A ref into the heap may outlive the function.
            ExprKind::RefOf(place) | ExprKind::AddressOf(place) => {
                owner(place_root(editor.types(), place)).into_iter().for_each(|local| count(local, 1));
            }
            _ => owner(expr).into_iter().for_each(|local| count(local, -1)),
        }
    });
    let mut variables: FxHashMap<LocalId, Vec<LocalId>> = FxHashMap::default();
    body.rewrite(&mut |expr| {
        if let Some((object, index)) = as_field(editor, expr, |local| classes.get(&local).copied())
            && let Some(fields) = variables.get(&object)
        {
            *expr = editor.read(fields[index], expr.span);
        }
        let ExprKind::Block(parts) = &mut expr.kind else {
            return declare_fields(editor, expr, &escapes, &mut variables);
        };
        for part in std::mem::take(parts) {
            super::simplify::splice(part, parts);
        }
    });
    !variables.is_empty()
}

/// Turns the `Let` of an object that does not escape into a block of `Let`s, for its own block to take in.
fn declare_fields(
    editor: &mut Editor,
    statement: &mut Expr,
    escapes: &FxHashMap<LocalId, i32>,
    variables: &mut FxHashMap<LocalId, Vec<LocalId>>,
) {
    let Some((object, class)) = fresh_object(editor, statement).filter(|(it, _)| escapes[it] == 0) else { return };
    let (fields, prefix) = (editor.types().fields(class).to_vec(), editor.local(object).name.clone());
    let separator = if prefix.is_empty() { "" } else { "_" };
    let locals: Vec<LocalId> =
        fields.iter().map(|field| editor.new_local(format!("{prefix}{separator}{}", field.name), field.ty)).collect();
    locals.iter().for_each(|&local| editor.local_mut(local).mutable = true);
    let values = std::mem::take(all_fields(editor, statement));
    let declarations = locals.iter().zip(values).map(|(&local, value)| Expr::declare(local, value));
    *statement = edit::statements(declarations.collect(), statement.span);
    variables.insert(object, locals);
}
