//! `dispatchOn:in:`, and the pragmas of an interpreter's loop.
//!
//! Invariant: the tree made here is a plain `Switch` of calls, which already means all that the source does. The
//! `interpreter` pass makes it fast.

use super::values::Value;
use super::variables::Binding;
use super::{Translator, Want};
use crate::slang;
use crate::slang::declare::pragmas::{Inline, Pragmas};
use crate::slang::declare::routines::{Entity, Facts, Routine, RoutineId};
use crate::syntax::{Form, NodeId};
use smelt_tast::{Case, Dispatch, Expr, ExprKind, GlobalId, Inlining, Interpreter, Span, TypeId};
use std::rc::Rc;

impl<'a> Translator<'a> {
    fn interpreter(&mut self) -> &mut Interpreter {
        self.body.interpreter.get_or_insert_default()
    }

    pub(super) fn note_localized(&mut self, facts: &Facts) {
        for &(name, span) in &facts.pragmas.localized {
            match self.variables.get(name) {
                Some(&global) => self.localize(global),
                None => self.error(
                    span,
                    format!("`{}` localises `{name}`, which is no instance variable", facts.method.selector),
                ),
            }
        }
    }

    fn localize(&mut self, global: GlobalId) {
        let name = self.program.globals[global].name.clone();
        // A macro with no arguments is no call, so nothing would be stored before it.
        let is_bare_macro =
            |routine: &&Routine| routine.facts.pragmas.macro_text.is_some_and(|text| !text.starts_with('('));
        let mut uses = self.routines.rows().iter().filter(is_bare_macro).flat_map(|routine| &routine.uses);
        if uses.all(|each| each.entity != Entity::Global(global)) {
            self.interpreter().localized.push(name);
        }
    }

    /// Its name, unless it is a stream or a `static` temporary.
    fn instance_variable(&self, global: GlobalId) -> Option<&'a str> {
        self.variables.iter().find(|(_, each)| **each == global).map(|(name, _)| *name)
    }

    /// Makes reads of the dispatch's variable read one more parameter.
    pub(super) fn bind_folded(&mut self, global: GlobalId) {
        let name = self.instance_variable(global).expect("only an instance variable is folded");
        let variable = self.add_parameter(name, "bytecode".into(), self.program.globals[global].ty);
        self.bind(name, Binding::Folded(global, variable));
    }

    /// The copy of a method in which the dispatch's variable is an argument.
    fn expanded_copy(&mut self, id: RoutineId, global: GlobalId) -> RoutineId {
        if let Some(&copy) = self.routines[id].copies.iter().find(|&&copy| self.routines[copy].folded == Some(global)) {
            return copy;
        }
        let (facts, name) = (Facts::clone(&self.routines[id].facts), self.routine_name(id));
        let inline = if facts.verbatim_words.is_empty() && facts.pragmas.inline != Inline::Never {
            Inline::Always
        } else {
            Inline::Unsaid
        };
        let pragmas = Pragmas {
            variables: facts.pragmas.variables.clone(),
            result: facts.pragmas.result,
            inline,
            ..Pragmas::default()
        };
        let condition = self.file.symbols[&name].condition.clone();
        let name = self.scope.claim(&[format!("{name}_expanded")], |_| false).remove(0);
        let copy = self.add_routine(Rc::new(Facts { pragmas, ..facts }), name, condition);
        self.routines[copy].folded = Some(global);
        self.routines[id].copies.push(copy);
        copy
    }

    /// The selector of each entry, where it has one.
    fn table(&mut self, node: NodeId) -> Option<Vec<Option<&'a str>>> {
        let ast = self.ast;
        let entry = |value: &'a slang::Value| match value {
            slang::Value::Symbol(selector) | slang::Value::String(selector) => Some(Some(&**selector)),
            other => (*other == slang::Value::Nil).then_some(None),
        };
        match ast.form(node) {
            Form::Array(elements) => elements.iter().map(|&element| ast.text(element).map(Some)).collect(),
            Form::Variable(_) => match &self.unit.constants.get(self.name_of(node))?.value {
                slang::Value::Array(entries) => entries.iter().map(entry).collect(),
                _ => None,
            },
            _ => None,
        }
    }

    pub(super) fn dispatch(
        &mut self,
        key: NodeId,
        table: NodeId,
        arguments: &[NodeId],
        want: Want,
        span: Span,
    ) -> Value {
        let Some(entries) = self.table(table).filter(|entries| !entries.is_empty()) else {
            let help = "fill a class variable with one on the class side, in `initialize`";
            self.error_with_help(self.ast[table].span, "a dispatch table is a constant Array of selectors", help);
            return self.refused(span);
        };
        let (value, mut values) = (self.value(key), self.values(arguments));
        let variable = match value.expr.kind {
            ExprKind::Global(global) if self.instance_variable(global).is_some() => Some(global),
            _ => None,
        };
        let mut value = self.cast(value.clone(), self.switch_type(value.ty(), &[]));
        let mut before: Vec<Expr> =
            if values.is_empty() { Vec::new() } else { self.fix(&mut value, "").into_iter().collect() };
        before.extend(values.iter_mut().filter_map(|argument| self.fix(argument, "")));

        let (mut keys, mut arms): (Vec<Vec<i64>>, Vec<Value>) = Default::default();
        for (index, &entry) in entries.iter().enumerate() {
            let routine = entry.and_then(|selector| self.by_selector.get(selector).copied());
            let expands = |&id: &RoutineId| {
                let facts = &self.routines[id].facts;
                facts.pragmas.expands_cases
                    && facts.pragmas.macro_text.is_none()
                    && facts.receiver.is_none()
                    && facts.parameters.len() == values.len()
            };
            let arm = match (routine.filter(expands).zip(variable), entry) {
                (Some((id, global)), _) => {
                    let (copy, facts) = (self.expanded_copy(id, global), self.routines[id].facts.clone());
                    let types = facts.parameters.iter().copied().chain([Some(self.program.globals[global].ty)]);
                    let values = values.iter().cloned().chain([self.integer(index as i128, span)]);
                    let arguments =
                        values.zip(types).filter_map(|(value, ty)| Some(self.convert(value, ty?))).collect();
                    self.call_converted(copy, arguments, span)
                }
                _ if let Some(last) = keys.last_mut().filter(|_| entries[index - 1] == entry) => {
                    last.push(index as i64);
                    continue;
                }
                (None, Some(selector)) => self.call_selector(selector, values.clone(), want, span),
                (None, None) => self.failure("the dispatch table has no entry here", span),
            };
            keys.push(vec![index as i64]);
            arms.push(arm);
        }
        arms.push(self.failure("dispatch on a value outside the table", span));
        if want == Want::Effect
            && values.is_empty()
            && self.body.builders.len() == 1
            && self.function().inlining != Inlining::Always
        {
            self.note_dispatch(&entries, variable, span);
        }
        let whole = self.choose(arms, want, span, |mut arms| {
            let otherwise = Box::new(arms.pop().expect("the last arm is the default"));
            let cases = keys.into_iter().zip(arms).map(|(keys, body)| Case { keys, body }).collect();
            ExprKind::Switch { value: Box::new(value.expr), cases, otherwise }
        });
        debug_assert!(want == Want::Value || whole.ty() == TypeId::VOID);
        whole.after(before)
    }

    fn note_dispatch(&mut self, entries: &[Option<&str>], variable: Option<GlobalId>, span: Span) {
        let mut shared = Vec::new();
        for (id, routine) in self.routines.iter() {
            let home = routine
                .facts
                .pragmas
                .shared_in_case
                .and_then(|case| entries.iter().position(|entry| *entry == Some(case)));
            shared.extend(home.map(|key| (self.routine_name(id), key as i64)));
        }
        self.interpreter().dispatches.push(Dispatch { span, shared });
        variable.into_iter().for_each(|global| self.localize(global));
    }
}
