//! Which stores of a struct or an array must go through a temporary.

use crate::passes::edit::{as_local, is_place};
use crate::{Expr, Program, TypeId, TypeKind, Types, lies_in_packed_struct};
use rustc_hash::FxHashSet;

pub(super) struct Copies {
    /// The structs and arrays that lie in some union, where two of a type may overlap in part. C's own meaning
    /// forbids a copy between those.
    union_parts: FxHashSet<TypeId>,
}

impl Copies {
    pub fn of(program: &Program) -> Copies {
        let types = &program.types;
        let parts_of = |ty| types.fields(ty).iter().map(|field| field.ty).chain(types.element(ty));
        let is_union = |&ty: &TypeId| matches!(&types[ty].kind, TypeKind::Struct(definition) if definition.union);
        let mut pending: Vec<TypeId> = types.table.ids().filter(is_union).flat_map(parts_of).collect();
        let mut union_parts = FxHashSet::default();
        while let Some(ty) = pending.pop().filter(|_| program.c_file.is_none()) {
            if types.is_aggregate(ty) && union_parts.insert(ty) {
                pending.extend(parts_of(ty));
            }
        }
        Copies { union_parts }
    }

    pub fn needs_temporary(&self, types: &Types, place: &Expr, value: &Expr) -> bool {
        if is_place(types, value) {
            // A back end copies only between places that are the same or apart.
            self.union_parts.contains(&value.ty) && as_local(place).is_none() && as_local(value).is_none()
        } else {
            // gcc lets a callee build its result in the place, with instructions that need it to be aligned.
            types.is_aggregate(value.ty) && value.as_constant().is_none() && lies_in_packed_struct(types, place)
        }
    }
}
