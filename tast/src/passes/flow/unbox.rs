//! Gives a managed variable, field or result that only ever holds boxes of one scalar type that very type.
//!
//! Invariant: each read of it is boxed again and each value for it unboxed, so nothing else changes type. The optimiser
//! then cancels the pairs.

use super::sets::Slot;
use super::solve::Flow;
use crate::passes::edit::edit_body;
use crate::passes::optimize::usage::Usage;
use crate::{Constant, Expr, ExprKind, Id, ObjectBody, Program, TypeId, TypeKind};
use rustc_hash::FxHashSet;

pub fn run(flow: &Flow, program: &mut Program, changed: &mut [bool]) {
    if !(retype_fields(flow, program) | retype_functions(flow, program)) {
        return;
    }
    for id in program.functions.ids() {
        edit_body(program, id, |editor, body| {
            let (program, function) = (&*editor.program, editor.function());
            let mut mender = Mender { program, function, changed: false };
            mender.expr(body);
            mender.fit(body, function.result);
            changed[id.index()] |= mender.changed;
        });
    }
}

fn retype_fields(flow: &Flow, program: &mut Program) -> bool {
    let types = &program.types;
    let classes = types.table.ids().filter(|&ty| types.is_managed(ty));
    let fields = classes.flat_map(|class| (0..types.fields(class).len()).map(move |index| (class, index)));
    let retyped: Vec<_> = fields
        .filter(|&(class, index)| types.is_managed(types.fields(class)[index].ty))
        .filter_map(|(class, index)| {
            Some((class, index, flow.set(Slot::field(types, class, index as u32))?.boxed_scalar(types)?))
        })
        .collect();
    for &(class, index, scalar) in &retyped {
        if let TypeKind::Class(definition) = &mut program.types[class].kind {
            definition.fields[index].ty = scalar;
        }
    }
    for object in program.objects.rows_mut() {
        let ObjectBody::Instance { class, fields, .. } = &mut object.body else { continue };
        for (value, field) in fields.iter_mut().zip(program.types.fields(*class)) {
            if let Constant::Boxed(ty, inner) = value
                && *ty == field.ty
            {
                *value = (**inner).clone();
            }
        }
    }
    !retyped.is_empty()
}

fn retype_functions(flow: &Flow, program: &mut Program) -> bool {
    let served: FxHashSet<_> = program.messages.rows().iter().flat_map(|each| &each.cases).map(|case| case.1).collect();
    let mut any = false;
    for id in program.functions.ids().filter(|&id| flow.reaches(id)) {
        edit_body(program, id, |editor, body| {
            let keeps_signature = served.contains(&id) || flow.escaping.contains(&id);
            let usage = Usage::of(editor, body);
            let types = &editor.program.types;
            let function = &mut editor.program.functions[id];
            let mut retype = |ty: &mut TypeId, slot: Slot| {
                if let Some(scalar) =
                    flow.set(slot).filter(|_| types.is_managed(*ty)).and_then(|set| set.boxed_scalar(types))
                {
                    *ty = scalar;
                    any = true;
                }
            };
            for local in function.locals.ids().filter(|&local| usage[local].is_private()) {
                if !(keeps_signature && function.parameters.contains(&local)) {
                    retype(&mut function.locals[local].ty, Slot::Local(id, local));
                }
            }
            if !keeps_signature {
                retype(&mut function.result, Slot::Result(id));
            }
        });
    }
    any
}

/// Puts boxing and unboxing wherever a body disagrees with the new declarations.
struct Mender<'a> {
    program: &'a Program,
    function: &'a crate::Function,
    changed: bool,
}

impl Mender<'_> {
    fn fit(&mut self, value: &mut Expr, wanted: TypeId) {
        if self.program.types.is_managed(value.ty) && self.program.types.scalar(wanted).is_some() {
            *value = value.take().wrap(ExprKind::Unbox, wanted);
            self.changed = true;
        }
    }

    /// Mends the node's operands, and answers the type that it now has.
    fn inside(&mut self, expr: &mut Expr) -> TypeId {
        let (types, locals) = (&self.program.types, &self.function.locals);
        if let ExprKind::Assign { place, value } = &mut expr.kind {
            place.ty = self.inside(place);
            self.expr(value);
            self.fit(value, place.ty);
            return expr.ty;
        }
        expr.each_child_mut(|part| self.expr(part));
        match &mut expr.kind {
            ExprKind::Local(local) => return locals[*local].ty,
            ExprKind::Field { base, index, .. } => {
                return types.fields(base.ty).get(*index as usize).map_or(expr.ty, |field| field.ty);
            }
            ExprKind::Let { local, value } => self.fit(value, locals[*local].ty),
            ExprKind::Return(value) => self.fit(value, self.function.result),
            ExprKind::New { fields, .. } => {
                fields.iter_mut().zip(types.fields(expr.ty)).for_each(|(value, field)| self.fit(value, field.ty));
            }
            ExprKind::Call { function, arguments } => {
                let callee = &self.program.functions[*function];
                let pairs = arguments.iter_mut().zip(&callee.parameters);
                pairs.for_each(|(value, &parameter)| self.fit(value, callee.locals[parameter].ty));
                return callee.result;
            }
            _ => {}
        }
        expr.ty
    }

    fn expr(&mut self, expr: &mut Expr) {
        let (had, has) = (expr.ty, self.inside(expr));
        if self.program.types.is_managed(had) && self.program.types.scalar(has).is_some() {
            *expr = Expr { ty: has, ..expr.take() }.wrap(ExprKind::Box, had);
            self.changed = true;
        }
    }
}
