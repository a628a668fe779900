//! What follows from the form of a place.

use crate::{Expr, ExprKind, LocalId, Program, Qualifiers, TypeKind, Types};

/// The variable, `Deref`, part of an object or mere value that this place is a part of.
pub fn place_root<'a>(types: &Types, place: &'a Expr) -> &'a Expr {
    whole_of(types, place).map_or(place, |whole| place_root(types, whole))
}

/// The struct or array of which this is a part.
pub fn whole_of<'a>(types: &Types, part: &'a Expr) -> Option<&'a Expr> {
    match &part.kind {
        ExprKind::Field { base, .. } | ExprKind::Element { base, .. } if types.is_aggregate(base.ty) => Some(base),
        _ => None,
    }
}

pub fn lies_in_packed_struct(types: &Types, place: &Expr) -> bool {
    let mut wholes = std::iter::successors(whole_of(types, place), |part| whole_of(types, part));
    wholes.any(|whole| matches!(&types[whole.ty].kind, TypeKind::Struct(definition) if definition.packed))
}

impl Program {
    /// Those of the place's root, and `volatile` if any field on the way to it is.
    pub fn qualifiers(&self, place: &Expr, of_local: &dyn Fn(LocalId) -> Qualifiers) -> Qualifiers {
        let outer = whole_of(&self.types, place).map(|whole| self.qualifiers(whole, of_local)).unwrap_or_default();
        match &place.kind {
            ExprKind::Local(local) => of_local(*local),
            ExprKind::Global(global) => self.globals[*global].qualifiers,
            ExprKind::Deref(pointer) => self.pointee_qualifiers(pointer),
            ExprKind::Field { base, index, .. }
                if let Some(field) = self.types.fields(base.ty).get(*index as usize) =>
            {
                Qualifiers { volatile: outer.volatile || field.qualifiers.volatile, ..outer }
            }
            ExprKind::Constant(_) => Qualifiers { constant: true, ..outer },
            _ => outer,
        }
    }

    pub fn pointee_qualifiers(&self, pointer: &Expr) -> Qualifiers {
        match self.types[pointer.ty].kind {
            TypeKind::Pointer { qualifiers, .. } => qualifiers,
            _ => Qualifiers::default(),
        }
    }
}
