//! Tells a debugger where the author's locals are.
//!
//! Invariant: a local that the collector's frame holds is shown there, under its own name, from its first store on.
//! That hides any older copy, which a collection leaves stale.

use super::builder::Builder;
use super::memory::Storage;
use crate::hir::{Op, Variable};
use rustc_hash::FxHashSet;
use smelt_tast::heap::Record;
use smelt_tast::{Expr, ExprKind, Function, LocalId, Name, Span, TypeId, Types};

#[derive(Default)]
pub struct Shown {
    authored: FxHashSet<(Name, TypeId)>,
    members: FxHashSet<(LocalId, u32)>,
}

impl Shown {
    pub fn new(source: &Function) -> Shown {
        let authored = source.locals.rows().iter().filter(|local| local.is_authored());
        Shown { authored: authored.map(|local| (local.name.clone(), local.ty)).collect(), ..Shown::default() }
    }
}

fn is_frame(types: &Types, ty: TypeId) -> bool {
    types.fields(ty).first().is_some_and(|link| &*types[link.ty].name == Record::Frame.name())
}

/// From a statement to the end of its block.
pub fn rest_of(scope: Span, statement: Span) -> Span {
    if scope.contains(statement) { Span { start: statement.start, ..scope } } else { scope }
}

impl Builder<'_, '_> {
    pub fn show_local(&mut self, id: LocalId, scope: Span, is_parameter: bool) {
        let local = self.local(id);
        if self.lowering.options.debug && local.is_authored() && !is_frame(&self.lowering.program.types, local.ty) {
            self.show(id, Variable { name: local.name.clone(), ty: local.ty, is_parameter, scope, offset: 0 });
        }
    }

    /// Does nothing unless the place is a member of a frame.
    pub fn show_member(&mut self, place: &Expr, scope: Span) {
        let types = &self.lowering.program.types;
        if let ExprKind::Field { base, index, .. } = &place.kind
            && let ExprKind::Local(frame) = base.kind
            && self.lowering.options.debug
            && is_frame(types, base.ty)
            && let member = &types.fields(base.ty)[*index as usize]
            && self.shown.authored.contains(&(member.name.clone(), member.ty))
            && self.shown.members.insert((frame, *index))
        {
            let offset = self.lowering.record(base.ty).offsets[*index as usize] as u32;
            self.show(frame, Variable { name: member.name.clone(), ty: member.ty, is_parameter: false, scope, offset });
        }
    }

    /// What is aligned by hand has no fixed place in its slot.
    fn show(&mut self, home: LocalId, variable: Variable) {
        if let Storage::Memory(address, ..=16) = self.locals[home]
            && let Op::Slot(slot) = self.function.values[address].op
        {
            self.function.variables.push((variable, slot));
        }
    }
}
