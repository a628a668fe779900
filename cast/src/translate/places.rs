//! Places as C's lvalues, with the qualifiers that C must see on them.

use super::Translator;
use super::types::{char_pointer, qualify};
use crate::syntax as c;
use smelt_tast::{Expr, ExprKind, Qualifiers, TypeId, TypeKind, lies_in_packed_struct};

impl Translator<'_> {
    pub fn place(&mut self, expr: &Expr) -> c::Expr {
        self.reach(expr, false)
    }

    /// A struct or an array is not declared volatile, so a cast of its address marks it. Within a packed struct that
    /// would claim an alignment, and the mark goes on the whole instead.
    fn reach(&mut self, expr: &Expr, owes_mark: bool) -> c::Expr {
        if !owes_mark && !self.is_volatile_record_field(expr) {
            return self.unmarked(expr, false);
        }
        if lies_in_packed_struct(&self.program.types, expr) {
            return self.unmarked(expr, true);
        }
        let marked = qualify(self.ty(expr.ty), Qualifiers { volatile: true, ..self.qualifiers(expr) });
        self.unmarked(expr, false).address().cast(marked.pointer()).target()
    }

    fn is_volatile_record_field(&self, place: &Expr) -> bool {
        let ExprKind::Field { base, index, .. } = &place.kind else { return false };
        self.program.types.fields(base.ty)[*index as usize].qualifiers.volatile
            && self.is_volatile_record(place)
            && self.subobjects.size(place.ty) > 0
    }

    fn unmarked(&mut self, expr: &Expr, marks_whole: bool) -> c::Expr {
        match &expr.kind {
            ExprKind::Local(local) => c::Expr::Atom(self.body.local(*local).name.clone()),
            ExprKind::Global(global) => self.global(*global),
            ExprKind::Deref(pointer) => match self.value(pointer) {
                // What is taken away may be unsigned, and so have no negative.
                moved @ c::Expr::Binary("-", ..) if self.c_file().is_some() => moved.prefix("*"),
                pointer => pointer.target(),
            },
            ExprKind::Field { base, index, .. } => self.field(base, *index as usize, expr, marks_whole),
            ExprKind::Element { base, index, .. } => self.element(base, index, expr, marks_whole),
            _ => self.value(expr),
        }
    }

    fn element(&mut self, base: &Expr, index: &Expr, expr: &Expr, marks_whole: bool) -> c::Expr {
        let array = match &base.kind {
            _ if self.c_file().is_some() => self.place(base),
            ExprKind::Field { base: whole, index, .. } if self.tail(whole.ty) == Some(*index as usize) => {
                let tail = &self.program.types.fields(whole.ty)[*index as usize];
                self.reach(whole, marks_whole || tail.qualifiers.volatile).member(tail.name.clone())
            }
            _ if self.subobjects.size(base.ty) == 0 => {
                let qualifiers = self.qualifiers(base);
                let qualifiers = Qualifiers { volatile: qualifiers.volatile || marks_whole, ..qualifiers };
                let start = self.place(base).address();
                if lies_in_packed_struct(&self.program.types, base) && self.subobjects.size(expr.ty) > 0 {
                    let holder = qualify(self.unaligned_holder(expr.ty), qualifiers);
                    return start.cast(holder.pointer()).index(self.subscript(index)).member("value");
                }
                start.cast(qualify(self.ty(expr.ty), qualifiers).pointer())
            }
            _ => {
                let array = self.reach(base, marks_whole);
                self.items(array, base.ty)
            }
        };
        array.index(self.subscript(index))
    }

    /// What C can subscript.
    pub fn items(&self, array: c::Expr, ty: TypeId) -> c::Expr {
        if self.is_wrapped(ty) { array.member("items") } else { array }
    }

    fn field(&mut self, base: &Expr, index: usize, expr: &Expr, marks_whole: bool) -> c::Expr {
        let field = &self.program.types.fields(base.ty)[index];
        // Naming the type is what has it defined.
        self.ty(base.ty);
        let whole = self.reach(base, marks_whole);
        if self.c_file().is_some() || self.subobjects.size(field.ty) > 0 {
            return whole.member(field.name.clone());
        }
        let offset = c::Expr::number(self.subobjects.record(base.ty).offsets[index]);
        let address = whole.address().cast(char_pointer()).binary("+", offset);
        address.cast(qualify(self.ty(field.ty), self.qualifiers(expr)).pointer()).target()
    }

    /// The qualifiers that C sees on a place.
    pub fn qualifiers(&self, place: &Expr) -> Qualifiers {
        self.program.qualifiers(place, &|local| Qualifiers { constant: false, ..self.body.local(local).qualifiers })
    }

    /// C++ cannot copy one of these.
    pub fn is_volatile_record(&self, place: &Expr) -> bool {
        self.c_file().is_none() && self.program.types.is_aggregate(place.ty) && self.qualifiers(place).volatile
    }

    /// The address of a place of type `ty`, as a `pointer`.
    pub fn address_as(&mut self, place: c::Expr, ty: TypeId, qualifiers: Qualifiers, pointer: TypeId) -> c::Expr {
        let is_exact = matches!(*self.kind(pointer), TypeKind::Pointer { to, qualifiers: kept }
            if to == ty && kept.constant >= qualifiers.constant && kept.volatile >= qualifiers.volatile);
        if is_exact { place.address() } else { place.address().cast(self.ty(pointer)) }
    }
}
