//! The checks of a method that are no part of translating its body.

use super::Translator;
use super::declare::pragmas::{Inline, VariableType};
use super::declare::routines::{Entity, Facts, RoutineId};
use super::trees::descendants;
use crate::Diagnostic;
use crate::syntax::{NodeId, NodeKind};
use rustc_hash::FxHashSet;
use smelt_tast::Span;

impl<'a> Translator<'a> {
    pub fn check_routine(&mut self, id: RoutineId, is_reached: bool) {
        let facts = self.routines[id].facts.clone();
        let is_own = self.by_selector.get(&*facts.method.selector) == Some(&id);
        if facts.is_foreign || self.routines[id].folded.is_some() || !is_reached && !is_own {
            return;
        }
        if is_reached {
            self.check_hiding(&facts);
        }
        if is_reached && is_own && facts.pragmas.inline == Inline::Always && self.would_inline_itself(id) {
            let message = format!("`{}` is marked `<inline: #always>`, but it is recursive", facts.method.selector);
            self.error_with_help(facts.method.span, message, "`<inline: true>` lets it be a function");
        }
        let has_own_text = !self.program.sources.is_library(facts.method.span) && facts.pragmas.macro_text.is_none();
        if self.unit.strict_types && has_own_text {
            self.check_declared(&facts);
        }
    }

    /// The variables that are declared together: a method's or a block's arguments, and its temporaries.
    fn scopes(&self, facts: &Facts<'a>) -> Vec<(&'a [NodeId], &'a [NodeId])> {
        let (ast, method) = (self.ast, facts.method);
        let mut scopes = vec![(&method.parameters[..], ast.body(method.body).temporaries)];
        for node in descendants(ast, method.body) {
            if let NodeKind::Lambda { parameters, body, .. } = ast[node].kind {
                scopes.push((ast.list(parameters), ast.body(body).temporaries));
            }
        }
        scopes
    }

    fn check_hiding(&mut self, facts: &Facts<'a>) {
        for (parameters, temporaries) in self.scopes(facts) {
            let mut seen = FxHashSet::default();
            for &variable in parameters.iter().chain(temporaries) {
                let (name, span) = (self.name_of(variable), self.ast[variable].span);
                let is_implicit = matches!(facts.pragmas.variables.get(name), Some(VariableType::Implicit));
                if !seen.insert(name) {
                    self.error(span, format!("`{name}` is declared twice"));
                } else if self.variables.contains_key(name) && facts.receiver.is_none() && !is_implicit {
                    self.error(span, format!("`{name}` is also an instance variable, which it would hide"));
                }
            }
        }
    }

    /// A block's arguments take the types of what they are given, so they need no pragma.
    fn check_declared(&mut self, facts: &Facts<'a>) {
        let method = facts.method;
        let temporaries = self.scopes(facts).into_iter().flat_map(|(_, temporaries)| temporaries);
        for &variable in method.parameters.iter().chain(temporaries) {
            let name = self.name_of(variable);
            if !facts.pragmas.variables.contains_key(name) && !self.is_used_as_block(method, name) {
                let message = format!("`{name}` in `{}` has no declared type", method.selector);
                let help = format!("`--strict-types` asks for `<var: #{name} type: #sqInt>`, or whatever type it has");
                self.error_with_help(self.ast[variable].span, message, help);
            }
        }
    }

    /// Says which methods a diagnostic lies in, since an image's browser shows no files or lines.
    pub fn name_methods(&self, diagnostic: &mut Diagnostic) {
        let around = |span: Span| {
            let mut methods = self.routines.rows().iter().map(|routine| routine.facts.method);
            methods.find(|method| Span { end: self.ast[method.body].span.end, ..method.span }.contains(span))
        };
        let spans = [diagnostic.span].into_iter().chain(diagnostic.notes.iter().map(|(span, _)| *span));
        let mut names: Vec<String> =
            spans.filter_map(around).map(|method| format!("`{} >> {}`", method.class, method.selector)).collect();
        names.dedup();
        if !names.is_empty() {
            diagnostic.notes.push((Span::NONE, format!("in {}", names.join(" and "))));
        }
    }

    /// Whether it reaches itself through methods that must all be inlined.
    fn would_inline_itself(&self, id: RoutineId) -> bool {
        let (mut pending, mut seen) = (vec![id], FxHashSet::default());
        while let Some(caller) = pending.pop() {
            pending.extend(self.routines[caller].uses.iter().filter_map(|each| match each.entity {
                Entity::Routine(callee) if self.routines[callee].facts.pragmas.inline == Inline::Always => {
                    seen.insert(callee).then_some(callee)
                }
                _ => None,
            }));
        }
        seen.contains(&id)
    }
}
