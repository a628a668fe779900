//! Puts a temporary's value where it is used, if that is one place and soon after.
//!
//! Invariant: it keeps the promises of `Stage::Ordered`. Only a value with no effects but reads moves, and only past
//! statements and beside operands that change nothing it reads. Checks leave many such temporaries behind.

use super::structure::{nested, parts};
use crate::effects::{Analysis, Effects};
use crate::passes::edit::{self, Editor, as_local, coerce, edit_bodies, is_within, mentions};
use crate::passes::optimize::usage::Usage;
use crate::{Expr, ExprKind, LocalId, Program};

/// How many statements a value may pass.
const FURTHEST: usize = 8;
/// The most nodes that a statement may have to take part.
const LARGEST: usize = 40;

pub fn run(program: &mut Program) {
    let analysis = Analysis::of(program);
    edit_bodies(program, |editor, body| {
        let usage = Usage::of(editor, body);
        Forward { editor, analysis: &analysis, usage }.list(parts(body));
    });
}

struct Forward<'a, 'b> {
    editor: &'a Editor<'b>,
    analysis: &'a Analysis,
    usage: Usage,
}

impl Forward<'_, '_> {
    fn list(&self, list: &mut Vec<Expr>) {
        // Backwards, so that `rest` ends with the statement that follows.
        let mut rest: Vec<Expr> = Vec::with_capacity(list.len());
        while let Some(mut statement) = list.pop() {
            nested(&mut statement).into_iter().for_each(|inner| self.list(inner));
            let moved = match &mut statement.kind {
                ExprKind::Let { local, value } if self.is_candidate(*local, value) => {
                    self.sink(*local, value, &mut rest)
                }
                _ => false,
            };
            if !moved {
                rest.push(statement);
            }
        }
        list.extend(rest.into_iter().rev());
    }

    fn is_candidate(&self, local: LocalId, value: &Expr) -> bool {
        let (declared, uses) = (self.editor.local(local), self.usage[local]);
        !declared.is_authored()
            && !declared.mutable
            && uses.reads == 1
            && uses.is_only_read()
            && !self.editor.types().is_aggregate(declared.ty)
            && is_within(value, LARGEST)
            && Effects::READS.contains(self.editor.effects(self.analysis, value))
    }

    fn sink(&self, local: LocalId, value: &mut Expr, rest: &mut [Expr]) -> bool {
        let effects = self.editor.effects(self.analysis, value);
        // An address in the heap is good only until the next collection.
        let is_address = value.any(&mut |part| matches!(part.kind, ExprKind::AddressOf(_)));
        let spoils = |later: Effects| !effects.commutes_with(later) || is_address && later.contains(Effects::COLLECTS);
        for statement in rest.iter_mut().rev().take(FURTHEST) {
            if let Some(head) = head(statement).filter(|head| is_within(head, LARGEST) && mentions(head, local)) {
                if self.beside(head, local).is_some_and(spoils) {
                    return false;
                }
                head.rewrite(&mut |part| {
                    if as_local(part) == Some(local) {
                        *part = coerce(value.take(), part.ty);
                    }
                });
                return true;
            }
            let overwrites = |part: &Expr| {
                matches!(part.kind, ExprKind::Label(_))
                    || edit::assigned_local(self.editor.types(), part).is_some_and(|local| mentions(value, local))
            };
            if !is_within(statement, LARGEST)
                || mentions(statement, local)
                || spoils(self.going_on(statement))
                || statement.any(&mut |part| overwrites(part))
            {
                return false;
            }
        }
        false
    }

    /// The effects of a statement on the paths that go on to the next.
    fn going_on(&self, statement: &Expr) -> Effects {
        match &statement.kind {
            ExprKind::If { condition, then, otherwise } if !super::structure::completes(std::slice::from_ref(then)) => {
                self.editor.effects(self.analysis, condition) | self.editor.effects(self.analysis, otherwise)
            }
            _ => self.editor.effects(self.analysis, statement),
        }
    }

    /// The effects of all in `expr` that may run before its use of `local`, if it has that use.
    fn beside(&self, expr: &Expr, local: LocalId) -> Option<Effects> {
        let mut found = as_local(expr) == Some(local);
        let mut effects = Effects::empty();
        expr.each_child(|operand| match self.beside(operand, local) {
            Some(inner) => (found, effects) = (true, effects | inner),
            None => effects |= self.editor.effects(self.analysis, operand),
        });
        found.then_some(effects)
    }
}

/// The part of a statement that runs first, and once.
fn head(statement: &mut Expr) -> Option<&mut Expr> {
    match statement.kind {
        ExprKind::If { condition: ref mut first, .. } | ExprKind::Switch { value: ref mut first, .. } => Some(first),
        ExprKind::Block(_) | ExprKind::Loop(_) | ExprKind::Preprocessed { .. } | ExprKind::Try { .. } => None,
        _ => Some(statement),
    }
}
