//! Sorts places into the regions of HIR.
//!
//! Invariant: TAST reaches a managed value only through its own type, an object's field only through the struct that
//! declares it, and an element only as its type. Any other pointer may lead anywhere.

use super::Lowering;
use crate::hir::Region;
use smelt_tast::heap::Record;
use smelt_tast::{Expr, ExprKind, Primitive, Span, TypeId, TypeKind};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Kind {
    /// A managed value of this type, wherever it is held.
    Managed(TypeId),
    /// Of an object, or of one of the runtime's records.
    Field(TypeId, u32),
    Element(TypeId),
    /// A local or a global.
    Variable,
}

impl Lowering<'_> {
    /// The region of the scalar at a place.
    pub fn region(&mut self, place: &Expr) -> Region {
        let is_managed = self.program.types.pointee(place.ty).is_some_and(|to| self.is_object(to));
        let Some(kind) = (if is_managed { Some(Kind::Managed(place.ty)) } else { self.holder(place) }) else {
            return Region::ANY;
        };
        let next = Region(self.regions.len() as u32 + 1);
        *self.regions.entry(kind).or_insert(next)
    }

    fn holder(&self, mut place: &Expr) -> Option<Kind> {
        loop {
            place = match &place.kind {
                ExprKind::Field { base, index, .. }
                    if self.is_object(base.ty) || self.record_name(base.ty).is_some() =>
                {
                    return Some(Kind::Field(base.ty, *index));
                }
                ExprKind::Field { base, .. } | ExprKind::Element { base, .. } => base,
                ExprKind::Local(_) | ExprKind::Global(_) => return Some(Kind::Variable),
                ExprKind::Deref(pointer) => return self.is_element(pointer).then_some(Kind::Element(place.ty)),
                _ => return None,
            }
        }
    }

    fn record_name(&self, ty: TypeId) -> Option<&str> {
        let record = &self.program.types[ty];
        matches!(&record.kind, TypeKind::Struct(definition) if definition.runtime).then_some(&record.name)
    }

    /// Whether it is a struct that starts with an object's header.
    fn is_object(&self, mut ty: TypeId) -> bool {
        while let (TypeKind::Struct(definition), None) = (&self.program.types[ty].kind, self.record_name(ty)) {
            let Some(first) = definition.fields.first() else { return false };
            ty = first.ty;
        }
        self.record_name(ty)
            .is_some_and(|name| [Record::Header, Record::Value].iter().any(|record| record.name() == name))
    }

    /// Whether a pointer counts on from the generated function that steps past an object's struct.
    fn is_element(&self, pointer: &Expr) -> bool {
        fn offset_from(expr: &Expr) -> Option<&Expr> {
            let ExprKind::Primitive { primitive: Primitive::Offset, arguments } = &expr.kind else { return None };
            arguments.first()
        }
        let Some(&ExprKind::Call { function, .. }) = offset_from(pointer).map(|start| &start.kind) else {
            return false;
        };
        let function = &self.program.functions[function];
        let is_object = |start: &Expr| self.program.types.pointee(start.ty).is_some_and(|to| self.is_object(to));
        let mut steps_past = |expr: &Expr| offset_from(expr).is_some_and(is_object);
        function.span == Span::NONE && function.body.as_ref().is_some_and(|body| body.any(&mut steps_past))
    }
}
