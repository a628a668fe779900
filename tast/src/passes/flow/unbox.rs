//! Gives a managed variable, field or result that only ever holds boxes of one scalar type that very type.
//!
//! Invariant: each read of it is boxed again and each value for it unboxed, so nothing else changes type. The optimiser
//! then cancels the pairs.

use super::integers::{tag, untag};
use super::sets::{Set, Slot};
use super::solve::Flow;
use crate::passes::edit::edit_body;
use crate::passes::optimize::usage::Usage;
use crate::{Constant, Expr, ExprKind, FunctionId, Id, ObjectBody, Program, TypeId, TypeKind, Types};
use rustc_hash::FxHashSet;

pub fn run(flow: &Flow, program: &mut Program, changed: &mut [bool], small_integers: bool) {
    let word = program.target.offset_type();
    let unboxed = |types: &Types, slot: Slot| match flow.set(slot)? {
        set if set.small_bits().is_some() => small_integers.then_some(word),
        set => set.boxed_scalar(types),
    };
    if !(retype_fields(&unboxed, program) | retype_functions(&unboxed, flow, program)) {
        return;
    }
    for id in program.functions.ids() {
        edit_body(program, id, |editor, body| {
            let (program, function) = (&*editor.program, editor.function());
            let mut mender = Mender { flow, program, id, changed: false };
            mender.expr(body);
            mender.fit(body, function.result, Slot::Result(id));
            changed[id.index()] |= mender.changed;
        });
    }
}

/// The unmanaged type that a slot can have instead of its own.
type Unboxed<'a> = &'a dyn Fn(&Types, Slot) -> Option<TypeId>;

fn retype_fields(unboxed: Unboxed, program: &mut Program) -> bool {
    let types = &program.types;
    let classes = types.table.ids().filter(|&ty| types.is_managed(ty));
    let fields = classes.flat_map(|class| (0..types.fields(class).len()).map(move |index| (class, index)));
    let retyped: Vec<_> = fields
        .filter(|&(class, index)| types.is_managed(types.fields(class)[index].ty))
        .filter_map(|(class, index)| Some((class, index, unboxed(types, Slot::field(types, class, index as u32))?)))
        .collect();
    for &(class, index, scalar) in &retyped {
        if let TypeKind::Class(definition) = &mut program.types[class].kind {
            definition.fields[index].ty = scalar;
        }
    }
    for object in program.objects.rows_mut() {
        let ObjectBody::Instance { class, fields, .. } = &mut object.body else { continue };
        for (value, field) in fields.iter_mut().zip(program.types.fields(*class)) {
            match value {
                _ if program.types.is_managed(field.ty) => {}
                Constant::Boxed(_, inner) => *value = (**inner).clone(),
                Constant::SmallInteger(number) => *value = Constant::Integer(*number),
                _ => {}
            }
        }
    }
    !retyped.is_empty()
}

fn retype_functions(unboxed: Unboxed, flow: &Flow, program: &mut Program) -> bool {
    let served: FxHashSet<_> = program.messages.rows().iter().flat_map(|each| &each.cases).map(|case| case.1).collect();
    let mut any = false;
    for id in program.functions.ids().filter(|&id| flow.reaches(id)) {
        edit_body(program, id, |editor, body| {
            let keeps_signature = served.contains(&id) || flow.escaping.contains(&id);
            let usage = Usage::of(editor, body);
            let types = &editor.program.types;
            let function = &mut editor.program.functions[id];
            let mut retype = |ty: &mut TypeId, slot: Slot| {
                if let Some(scalar) = unboxed(types, slot).filter(|_| types.is_managed(*ty)) {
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
    flow: &'a Flow,
    program: &'a Program,
    id: FunctionId,
    changed: bool,
}

impl Mender<'_> {
    fn is_small(&self, slot: Slot) -> bool {
        self.flow.set(slot).and_then(Set::small_bits).is_some()
    }

    fn fit(&mut self, value: &mut Expr, wanted: TypeId, slot: Slot) {
        if self.program.types.is_managed(value.ty) && self.program.types.scalar(wanted).is_some() {
            let boxed = value.take();
            *value = if self.is_small(slot) { untag(self.program, boxed) } else { boxed.wrap(ExprKind::Unbox, wanted) };
            self.changed = true;
        }
    }

    /// Mends the node's operands. If it reads what may have a new type, answers that type and the slot.
    fn inside(&mut self, expr: &mut Expr) -> Option<(TypeId, Slot)> {
        let (types, id) = (&self.program.types, self.id);
        let function = &self.program.functions[id];
        if let ExprKind::Assign { place, value } = &mut expr.kind {
            self.expr(value);
            let (ty, slot) = self.inside(place)?;
            place.ty = ty;
            self.fit(value, ty, slot);
            return None;
        }
        expr.each_child_mut(|part| self.expr(part));
        match &mut expr.kind {
            ExprKind::Local(local) => return Some((function.locals[*local].ty, Slot::Local(id, *local))),
            ExprKind::Field { base, index, .. } if types.is_managed(base.ty) => {
                return Some((types.fields(base.ty)[*index as usize].ty, Slot::field(types, base.ty, *index)));
            }
            ExprKind::Let { local, value } => self.fit(value, function.locals[*local].ty, Slot::Local(id, *local)),
            ExprKind::Return(value) => self.fit(value, function.result, Slot::Result(id)),
            ExprKind::New { fields, .. } => {
                for (index, (value, field)) in fields.iter_mut().zip(types.fields(expr.ty)).enumerate() {
                    self.fit(value, field.ty, Slot::field(types, expr.ty, index as u32));
                }
            }
            ExprKind::Call { function, arguments } => {
                let callee = &self.program.functions[*function];
                for (value, &parameter) in arguments.iter_mut().zip(&callee.parameters) {
                    self.fit(value, callee.locals[parameter].ty, Slot::Local(*function, parameter));
                }
                return Some((callee.result, Slot::Result(*function)));
            }
            _ => {}
        }
        None
    }

    fn expr(&mut self, expr: &mut Expr) {
        let (types, had) = (&self.program.types, expr.ty);
        if let Some((ty, slot)) =
            self.inside(expr).filter(|&(ty, _)| types.is_managed(had) && types.scalar(ty).is_some())
        {
            let value = Expr { ty, ..expr.take() };
            *expr = if self.is_small(slot) { tag(value, had) } else { value.wrap(ExprKind::Box, had) };
            self.changed = true;
        }
    }
}
