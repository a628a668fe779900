//! Removes the variables, parameters, fields and operands that take no room.
//!
//! Invariant: afterwards only statements, `Return`s and `Box`es meet such a type. Signatures in types keep their empty
//! parameters until types are lowered.

use super::{Lowering, build};
use crate::{Constant, Expr, ExprKind, ObjectBody, TypeId, TypeKind, Types};
use rustc_hash::FxHashMap;

pub fn is_empty(ty: TypeId) -> bool {
    matches!(ty, TypeId::VOID | TypeId::NEVER)
}

/// What an unused variable that was empty is declared as.
const FILLER: TypeId = TypeId::UINT8;

pub(super) fn remove(lowering: &mut Lowering) {
    let types = &lowering.program.types;
    let has_empty_field = |&ty: &TypeId| types.fields(ty).iter().any(|field| is_empty(field.ty));
    let kept_fields = |ty| (ty, types.fields(ty).iter().map(|field| !is_empty(field.ty)).collect());
    let voids = Voids { kept: types.table.ids().filter(has_empty_field).map(kept_fields).collect() };

    lowering.each_body(|lowering, _, body| {
        let types = &lowering.program.types;
        build::expand_statements(body, &mut expand);
        body.rewrite(&mut |expr| voids.rewrite(types, expr));
    });

    let program = &mut *lowering.program;
    let types = &program.types;
    for function in program.functions.rows_mut() {
        function.parameters.retain(|&parameter| !is_empty(function.locals[parameter].ty));
        for local in function.locals.rows_mut().iter_mut().filter(|local| is_empty(local.ty)) {
            local.ty = FILLER;
        }
    }
    for global in program.globals.rows_mut() {
        if is_empty(global.ty) {
            (global.ty, global.value) = (FILLER, Some(Constant::Integer(0)));
        }
        global.value.iter_mut().for_each(|value| voids.constant(types, global.ty, value));
    }
    for object in program.objects.rows_mut() {
        if let ObjectBody::Instance { class, fields, elements } = &mut object.body {
            voids.fields(types, *class, fields);
            if types.element(*class).is_some() {
                voids.constant(types, *class, elements);
            }
        }
    }
    for &ty in voids.kept.keys() {
        if let TypeKind::Struct(crate::Struct { fields, .. }) | TypeKind::Class(crate::Class { fields, .. }) =
            &mut program.types[ty].kind
        {
            voids.drop_empty(ty, fields);
        }
    }
}

fn is_place_or_constant(expr: &Expr) -> bool {
    use ExprKind::*;
    matches!(expr.kind, Constant(_) | Local(_) | Global(_) | Field { .. } | Element { .. } | Deref(_) | Unbox(_))
}

/// Lists what must still run of an expression whose value is not needed.
fn keep_effects(mut expr: Expr, list: &mut Vec<Expr>) {
    if is_place_or_constant(&expr) {
        expr.each_child_mut(|operand| keep_effects(operand.take(), list));
    } else {
        list.push(expr);
    }
}

fn expand(mut statement: Expr, list: &mut Vec<Expr>) {
    let is_empty_read = is_empty(statement.ty) && is_place_or_constant(&statement);
    match &mut statement.kind {
        ExprKind::Let { value, .. } | ExprKind::Assign { value, .. } if is_empty(value.ty) => {
            statement.each_child_mut(|operand| keep_effects(operand.take(), list));
        }
        ExprKind::Return(value) if is_empty(value.ty) => {
            let ends = value.ty == TypeId::NEVER && !is_place_or_constant(value);
            keep_effects(value.take(), list);
            list.extend((!ends).then_some(statement));
        }
        ExprKind::Constant(_) => list.push(statement),
        _ if is_empty_read => keep_effects(statement, list),
        _ => list.push(statement),
    }
}

struct Voids {
    /// For each type with an empty field, which of its fields stay.
    kept: FxHashMap<TypeId, Vec<bool>>,
}

impl Voids {
    fn drop_empty<T>(&self, ty: TypeId, fields: &mut Vec<T>) {
        if let Some(kept) = self.kept.get(&ty) {
            let mut kept = kept.iter();
            fields.retain(|_| kept.next() == Some(&true));
        }
    }

    fn new_index(&self, ty: TypeId, index: u32) -> u32 {
        self.kept.get(&ty).map_or(index, |kept| kept[..index as usize].iter().filter(|&&stays| stays).count() as u32)
    }

    fn rewrite(&self, types: &Types, expr: &mut Expr) {
        let empty = is_empty(expr.ty);
        match &mut expr.kind {
            ExprKind::Constant(value) if !empty => self.constant(types, expr.ty, value),
            ExprKind::Field { base, index, .. } if !empty => *index = self.new_index(base.ty, *index),
            ExprKind::New { fields, .. } => self.drop_empty(expr.ty, fields),
            ExprKind::Call { arguments, .. } | ExprKind::Apply { arguments, .. } => {
                arguments.retain(|argument| !is_empty(argument.ty));
            }
            ExprKind::AddressOf(place) | ExprKind::RefOf(place) if is_empty(place.ty) => {
                let constant = |value| Expr::constant(value, expr.ty, expr.span);
                *expr = match &mut place.kind {
                    ExprKind::Deref(pointer) if pointer.ty == expr.ty => pointer.take(),
                    _ if !matches!(types[expr.ty].kind, TypeKind::Pointer { .. }) => constant(Constant::Zero),
                    ExprKind::Global(global) => constant(Constant::Address(*global, 0)),
                    // It lies nowhere, but an address is never nil.
                    _ => constant(Constant::Integer(1)),
                };
            }
            _ => {}
        }
    }

    fn fields(&self, types: &Types, ty: TypeId, values: &mut Vec<Constant>) {
        for (value, field) in values.iter_mut().zip(types.fields(ty)) {
            self.constant(types, field.ty, value);
        }
        self.drop_empty(ty, values);
    }

    /// An `Aggregate` whose type is a class is an object's elements.
    fn constant(&self, types: &Types, ty: TypeId, value: &mut Constant) {
        if self.kept.is_empty() {
            return;
        }
        let inside = |ty: TypeId, part: &mut std::sync::Arc<Constant>| {
            self.constant(types, ty, std::sync::Arc::make_mut(part));
        };
        match value {
            Constant::Boxed(ty, part) => inside(*ty, part),
            Constant::Member(index, _) if is_empty(types.fields(ty)[*index as usize].ty) => {
                *value = Constant::Zero;
            }
            Constant::Member(index, part) => {
                inside(types.fields(ty)[*index as usize].ty, part);
                *index = self.new_index(ty, *index);
            }
            Constant::Aggregate(shared) => {
                let mut parts = shared.to_vec();
                match types.element(ty) {
                    Some(element) => parts.iter_mut().for_each(|part| self.constant(types, element, part)),
                    None => self.fields(types, ty, &mut parts),
                }
                *shared = parts.into();
            }
            _ => {}
        }
    }
}
