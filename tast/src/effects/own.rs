//! What one node of an expression does, leaving out its operands and what it calls.

use super::Effects;
use crate::heap::Boxing;
use crate::{
    Effect, Expr, ExprKind, Function, FunctionId, LocalId, Primitive, Program, Qualifiers, Table, TypeId, Types,
    place_root,
};

/// Who can reach a local, besides the code that names it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Exposure {
    /// Nobody, or nobody who could change it.
    #[default]
    Private,
    /// A ref, a pointer or verbatim C.
    Aliased,
    /// A closure.
    Shared,
    /// The hardware.
    Volatile,
}

/// Finds the exposures, and shows each node to `visit` on the way.
pub(super) fn survey(types: &Types, function: &Function, mut visit: impl FnMut(&Expr)) -> Table<LocalId, Exposure> {
    let locals = &function.locals;
    let mut exposures: Table<LocalId, Exposure> = locals
        .rows()
        .iter()
        .map(|local| if local.qualifiers.volatile { Exposure::Volatile } else { Exposure::Private })
        .collect();
    let mut expose = |local: LocalId, exposure: Exposure| {
        if locals[local].mutable {
            exposures[local] = exposures[local].max(exposure);
        }
    };
    function.captures.iter().for_each(|&capture| expose(capture, Exposure::Shared));
    if let Some(body) = &function.body {
        body.walk(&mut |expr| {
            visit(expr);
            match &expr.kind {
                ExprKind::Closure { captures, .. } => {
                    captures.iter().for_each(|&local| expose(local, Exposure::Shared))
                }
                ExprKind::Verbatim { pinned, .. } => pinned.iter().for_each(|&local| expose(local, Exposure::Aliased)),
                // It may be a macro that assigns.
                ExprKind::CallUndeclared { arguments, .. } => {
                    for argument in arguments {
                        if let ExprKind::Local(local) = argument.kind {
                            expose(local, Exposure::Aliased);
                        }
                    }
                }
                ExprKind::RefOf(place) | ExprKind::AddressOf(place) => {
                    if let ExprKind::Local(local) = place_root(types, place).kind {
                        expose(local, Exposure::Aliased);
                    }
                }
                _ => {}
            }
        });
    }
    exposures
}

/// Whether the node itself may ask the collector for room. So does the `Let` of an `Exposure::Shared` local.
pub fn allocates(program: &Program, expr: &Expr) -> bool {
    match &expr.kind {
        ExprKind::New { .. } => true,
        ExprKind::Closure { captures, .. } => !captures.is_empty(),
        ExprKind::Box(value) => Boxing::of(&program.types, &program.target, value.ty) != Boxing::Narrow,
        ExprKind::Primitive { primitive, .. } => {
            primitive.info().effect >= Effect::Collects && *primitive != Primitive::Unwind
        }
        _ => false,
    }
}

pub(super) fn may_fail_check(program: &Program, expr: &Expr) -> bool {
    match &expr.kind {
        ExprKind::Fail(..) | ExprKind::Narrow(_) => true,
        ExprKind::Element { checked, .. } => *checked,
        ExprKind::Field { base: object, checked, .. } | ExprKind::Apply { callee: object, checked, .. } => {
            *checked && program.types.is_managed(object.ty)
        }
        _ => false,
    }
}

/// What a failed check does.
pub(super) fn failure(program: &Program) -> Effects {
    match program.check_failed {
        Some(_) => Effects::FAILS | Effects::UNWINDS | Effects::COLLECTS_AT_ALL,
        None => Effects::FAILS,
    }
}

/// Whether the node reads or writes a variable that is gone when the function returns.
pub(super) fn touches_only_own_variable(program: &Program, within: FunctionId, expr: &Expr) -> bool {
    let place = if let ExprKind::Assign { place, .. } = &expr.kind { place_root(&program.types, place) } else { expr };
    matches!(place.kind, ExprKind::Local(local) if !program.functions[within].captures.contains(&local))
}

/// A quick test that most nodes pass, and only those with no effect of their own.
#[inline]
pub(super) fn is_inert(exposures: &Table<LocalId, Exposure>, expr: &Expr) -> bool {
    match expr.kind {
        ExprKind::Local(local) | ExprKind::Let { local, .. } => exposures.get(local) == Some(&Exposure::Private),
        ExprKind::Constant(ref value) => !matches!(value, crate::Constant::Named(_)),
        ExprKind::Primitive { primitive, .. } => primitive.info().effect == Effect::Pure,
        ExprKind::Block(_) | ExprKind::If { .. } | ExprKind::Cast(_) => true,
        _ => false,
    }
}

pub(super) fn direct(program: &Program, exposures: &Table<LocalId, Exposure>, expr: &Expr) -> Effects {
    let effects = match &expr.kind {
        ExprKind::Assign { place, .. } => {
            let read = reading(program, exposures, place_root(&program.types, place));
            Effects::from_bits_retain((read & Effects::READS).bits() << 4)
        }
        ExprKind::Let { local, .. } if exposures.get(*local) == Some(&Exposure::Shared) => Effects::ALLOCATES,
        ExprKind::Loop(_) | ExprKind::Goto(_) => Effects::LOOPS,
        ExprKind::Primitive { primitive: Primitive::Unwind, .. } => Effects::FAILS | Effects::UNWINDS,
        ExprKind::Primitive { primitive: Primitive::Abort, .. } => Effects::FAILS,
        // The callee may be outside the program, where no function's result tells of this.
        ExprKind::Apply { .. } if expr.ty == TypeId::NEVER => Effects::FAILS,
        ExprKind::Primitive { primitive, .. } => at_most(primitive.info().effect),
        _ => reading(program, exposures, expr),
    };
    if allocates(program, expr) { effects | Effects::ALLOCATES } else { effects }
}

pub(super) fn at_most(effect: Effect) -> Effects {
    match effect {
        Effect::Pure => Effects::empty(),
        Effect::Reads => Effects::READS,
        _ => Effects::MEMORY,
    }
}

/// What it takes to read a place. To read a volatile one is as bad as to write anything.
fn reading(program: &Program, exposures: &Table<LocalId, Exposure>, place: &Expr) -> Effects {
    let types = &program.types;
    let of_local =
        |local| Qualifiers { volatile: exposures.get(local) == Some(&Exposure::Volatile), ..Default::default() };
    match &place.kind {
        _ if program.qualifiers(place, &of_local).volatile => Effects::MEMORY,
        ExprKind::Local(local) if exposures.get(*local) > Some(&Exposure::Private) => Effects::READS_VARIABLES,
        ExprKind::Global(global) if !program.globals[*global].qualifiers.constant => Effects::READS_GLOBALS,
        ExprKind::Field { base, .. } if types.is_managed(base.ty) => Effects::READS_FIELDS,
        ExprKind::Element { base, .. } if types.is_managed(base.ty) => Effects::READS_ELEMENTS,
        ExprKind::Unbox(_) if types.is_aggregate(place.ty) => Effects::READS_FIELDS,
        ExprKind::Deref(_) => Effects::READS,
        // C's macros may stand for variables.
        ExprKind::Constant(crate::Constant::Named(name)) => {
            program.known_effect(name).map_or(Effects::READS_GLOBALS, at_most)
        }
        _ => Effects::empty(),
    }
}
