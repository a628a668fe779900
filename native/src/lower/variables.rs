//! Tells a debugger where the watched locals are.

use super::builder::Builder;
use super::memory::Storage;
use crate::hir::{Op, Variable};
use smelt_tast::Function;

impl Builder<'_, '_> {
    pub fn show_variables(&mut self, source: &Function) {
        let others = source.locals.ids().filter(|local| !source.parameters.contains(local));
        for (index, id) in source.parameters.iter().copied().chain(others).enumerate() {
            let local = &source.locals[id];
            let Some(watch) = local.watch else { continue };
            let (home, offset) = watch.member.map_or((id, 0), |(frame, field)| {
                (frame, self.lowering.record(source.locals[frame].ty).offsets[field as usize] as u32)
            });
            // What is aligned by hand has no fixed place in its slot.
            if let Storage::Memory(address, ..=16) = self.locals[home]
                && let Op::Slot(slot) = self.function.values[address].op
            {
                let (name, is_parameter) = (local.name.clone(), index < source.parameters.len());
                let variable = Variable { name, ty: local.ty, is_parameter, scope: watch.scope, offset };
                self.function.variables.push((variable, slot));
            }
        }
    }
}
