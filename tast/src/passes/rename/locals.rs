//! Names the locals of one function.
//!
//! Invariant: no local hides another, a type, or anything else that its function names.

use super::reserved;
use super::spelling::{Scope, identifier};
use crate::{Expr, ExprKind, Function, Local, LocalId, Name, Table};
use rustc_hash::FxHashSet;

struct Namer<'a, F> {
    locals: &'a mut Table<LocalId, Local>,
    is_needed: F,
    pinned: FxHashSet<LocalId>,
    pinned_names: FxHashSet<Name>,
    /// What authors called their locals, which a made-up name leaves to them.
    authored: FxHashSet<String>,
    scope: Scope,
    visible: Vec<Name>,
}

/// `is_needed` knows the names at file scope that the function must still be able to reach.
pub fn rename(function: &mut Function, is_needed: impl Fn(&str) -> bool) {
    let Function { locals, parameters, body, .. } = function;
    let mut pinned = FxHashSet::default();
    if let Some(body) = body {
        body.walk(&mut |part| {
            if let ExprKind::Verbatim { pinned: named, .. } = &part.kind {
                pinned.extend(named);
            }
        });
    }
    let pinned_names = pinned.iter().map(|&local: &LocalId| locals[local].name.clone()).collect();
    let authored = locals.rows().iter().map(|local| identifier(&local.name)).collect();
    let mut namer =
        Namer { locals, is_needed, pinned, pinned_names, authored, scope: Scope::default(), visible: Vec::new() };
    parameters.iter().for_each(|&parameter| namer.declare(parameter));
    if let Some(body) = body {
        namer.visit(body);
    }
}

impl<F: Fn(&str) -> bool> Namer<'_, F> {
    fn visit(&mut self, expr: &Expr) {
        let outer = self.visible.len();
        expr.each_child(|child| self.visit(child));
        match expr.kind {
            ExprKind::Let { local, .. } => self.declare(local),
            ExprKind::Block(_) => self.visible.drain(outer..).for_each(|name| _ = self.scope.taken.remove(&name)),
            _ => {}
        }
    }

    fn declare(&mut self, local: LocalId) {
        if self.pinned.contains(&local) {
            return;
        }
        let is_reserved =
            |name: &str| reserved::everywhere(name) || (self.is_needed)(name) || self.pinned_names.contains(name);
        let is_spoken_for = |name: &str| is_reserved(name) || self.authored.contains(name);
        let wish = identifier(&self.locals[local].name);
        let (stem, granted) = if wish.is_empty() {
            ("t".to_string(), self.scope.claim("t", is_spoken_for))
        } else if (self.is_needed)(&wish) {
            let stem = format!("l_{wish}");
            let granted = self.scope.claim(&stem, is_spoken_for);
            (stem, granted)
        } else {
            let granted = self.scope.claim(&wish, is_reserved);
            (wish, granted)
        };
        let name = granted.unwrap_or_else(|| self.scope.claim_numbered(&stem, is_spoken_for));
        self.visible.push(name.clone());
        self.locals[local].name = name;
    }
}
