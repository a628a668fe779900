//! Translates what the roots reach, until no method's result changes, and closes the program.
//!
//! Invariant: at the end, each method's latest translation saw the final summary of every method that it sends. Only
//! those translations count, for errors and for what is kept.

use super::declare::routines::{Entity, Use};
use super::{Translation, Translator};
use crate::{Diagnostic, Severity};
use rustc_hash::FxHashSet;
use smelt_tast::{Expr, ExprKind, Function, Linkage, Primitive, Stage, Struct, TypeId, TypeKind, passes};

impl Translator<'_> {
    fn roots(&self) -> Vec<Use> {
        let mut roots = Vec::new();
        for (id, routine) in self.routines.iter() {
            let (selector, pragmas) = (&*routine.facts.method.selector, &routine.facts.pragmas);
            let is_own = self.by_selector.get(selector) == Some(&id) && !routine.facts.is_foreign;
            let is_spelt = is_own && self.unit.required_selectors.contains(selector);
            let is_macro = !self.simulates && (pragmas.macro_text.is_some() || pragmas.is_plain_macro);
            if is_spelt || is_macro || is_own && (pragmas.is_linked() || selector == "main") {
                roots.push(Use { entity: Entity::Routine(id), is_spelt });
            }
        }
        let linked = self.program.globals.iter().filter(|(_, global)| global.linkage == Linkage::Export);
        roots.extend(linked.map(|(id, _)| Use { entity: Entity::Global(id), is_spelt: false }));
        roots.extend(
            self.unit.headers.iter().filter(|text| text.starts_with('#')).flat_map(|text| self.spelt_uses(text)),
        );
        roots
    }

    fn uses_of(&self, entity: Entity) -> &[Use] {
        match entity {
            Entity::Routine(id) => &self.routines[id].uses,
            Entity::Global(id) => self.global_facts.get(&id).map_or(&[], |facts| &facts.uses),
        }
    }

    /// Answers every use that the roots reach.
    pub fn solve(&mut self) -> Vec<Use> {
        for id in self.routines.ids() {
            let text = self.macro_definition(id).unwrap_or_default();
            self.routines[id].uses = self.spelt_uses(&text);
            self.routines[id].uses.retain(|each| each.entity != Entity::Routine(id));
        }
        let roots = self.roots();
        let mut pending: Vec<Entity> = roots.iter().rev().map(|root| root.entity).collect();
        // What is `waiting` lies in `pending` to be looked at again, and is translated again if it is `stale` by then.
        let (mut seen, mut waiting, mut stale) = (FxHashSet::default(), FxHashSet::default(), FxHashSet::default());
        while let Some(entity) = pending.pop() {
            waiting.remove(&entity);
            if !seen.insert(entity) && !stale.remove(&entity) {
                continue;
            }
            let mut affected = Vec::new();
            if let Entity::Routine(id) = entity
                && self.program.functions[self.routines[id].function].linkage != Linkage::Import
                && self.translate_routine(id)
            {
                affected.extend(self.routines[id].dependents.iter().map(|&each| Entity::Routine(each)));
                stale.extend(affected.iter().copied());
            }
            let unseen: Vec<Entity> =
                self.uses_of(entity).iter().map(|each| each.entity).filter(|each| !seen.contains(each)).collect();
            affected.extend((!unseen.is_empty()).then_some(entity));
            pending.extend(affected.into_iter().filter(|&each| waiting.insert(each)));
            pending.extend(unseen.into_iter().rev());
        }
        let mut reached: Vec<Use> = Vec::new();
        let (mut pending, mut known) = (roots, FxHashSet::default());
        while let Some(each) = pending.pop() {
            if known.insert(each) {
                reached.push(each);
                pending.extend(self.uses_of(each.entity));
            }
        }
        reached
    }

    /// `main` answers the exit status.
    fn add_entry(&mut self) {
        let Some(method) = self.unit.methods.iter().find(|method| &*method.selector == "main") else { return };
        let main = self.by_selector.get("main").map(|&id| &self.routines[id]);
        let id = match main {
            None => Err("an option leaves it out"),
            Some(main) if main.facts.receiver.is_some() => Err("it is a struct's method"),
            Some(main) if self.program.functions[main.function].linkage == Linkage::Import => Err("it is a macro"),
            Some(main) => Ok(main.function),
        };
        let id = match id {
            Ok(id) => id,
            // The C may have its entry elsewhere.
            Err(_) if !self.simulates => return,
            Err(reason) => return self.error(method.span, format!("`main` cannot be run, since {reason}")),
        };
        let Function { result, span, .. } = self.program.functions[id];
        let (name, int) = if self.simulates { ("smelt_main", TypeId::INT32) } else { ("main", self.c.int) };
        let call = Expr::call(id, Vec::new(), result, span);
        let status = match self.scalar(result) {
            Some(_) => Expr::primitive(Primitive::Convert, vec![call], int, span),
            None => Expr::block(vec![call, Expr::integer(0, int, span)], span),
        };
        let linkage = if self.simulates { Linkage::Internal } else { Linkage::Export };
        let body = Some(status.wrap(ExprKind::Return, TypeId::NEVER));
        self.program.entry =
            Some(self.program.functions.push(Function { linkage, body, ..Function::new(name, int, span) }));
    }

    pub fn finish(mut self, reached: &[Use]) -> Translation {
        let entities: FxHashSet<Entity> = reached.iter().map(|each| each.entity).collect();
        let (mut exports, mut foreign_used) = (Vec::new(), std::collections::BTreeSet::new());
        for id in self.routines.ids() {
            let is_reached = entities.contains(&Entity::Routine(id));
            self.check_routine(id, is_reached);
            let name = self.routine_name(id);
            let routine = &mut self.routines[id];
            if is_reached {
                self.diagnostics.append(&mut routine.diagnostics);
                let selector = routine.facts.method.selector.clone();
                foreign_used.extend(routine.facts.is_foreign.then(|| selector.clone()));
                exports.extend(self.file.symbols[&name].is_marked_export.then_some((selector, name)));
            }
        }
        for each in reached {
            let name = match each.entity {
                Entity::Routine(id) if self.routines[id].facts.pragmas.is_plain_macro => continue,
                Entity::Routine(id) => self.routine_name(id),
                Entity::Global(id) => {
                    let (global, facts) = (&self.program.globals[id], &self.global_facts[&id]);
                    let (name, span) = (global.name.clone(), global.span);
                    facts.needs_c.clone().into_iter().for_each(|what| self.needs_c(span, what));
                    name
                }
            };
            self.file.symbols.entry(name).or_default().is_kept |= each.is_spelt;
        }
        self.add_entry();
        self.file.macros = self.routines.ids().filter_map(|id| self.macro_definition(id)).map(Into::into).collect();

        let mut diagnostics: Vec<Diagnostic> = std::mem::take(&mut self.diagnostics);
        let mut seen = FxHashSet::default();
        diagnostics.retain(|each| seen.insert(each.clone()));
        diagnostics.sort_by_key(|each| (each.span.file, each.span.start));
        diagnostics.iter_mut().for_each(|each| self.name_methods(each));
        self.program.c_file = Some(self.file.clone());
        let mut undeclared_used = Default::default();
        if diagnostics.iter().all(|each| each.severity == Severity::Warning) {
            self.program.stage = Stage::Traced;
            passes::prune(&mut self.program);
            match self.simulates {
                true => self.close_opaque_types(),
                false => undeclared_used = self.write_prologue(),
            }
        }
        Translation { program: self.program, diagnostics, exports, foreign_used, undeclared_used }
    }

    /// A simulation has only pointers to these.
    fn close_opaque_types(&mut self) {
        for ty in self.program.types.table.rows_mut().iter_mut().filter(|ty| matches!(ty.kind, TypeKind::Opaque(_))) {
            ty.kind = TypeKind::Struct(Struct { incomplete: true, ..Struct::default() });
        }
    }
}
