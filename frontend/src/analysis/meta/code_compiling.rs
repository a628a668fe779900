//! `compile` at compile time: makes a lifted closure's captures constants, and its splices plain calls.
//!
//! The result is a function like any other, so the passes optimise it and the image needs no `Code`.

use super::lifting::FUNCTION_FIELD;
use crate::analysis::names::frame::after;
use crate::analysis::prelude::*;
use smelt_tast::{Inlining, ObjectBody};

/// A chain of splices is inlined in pieces of this length, since the inliner copies each piece once for every link.
const LONGEST_CHAIN: usize = 64;

impl Compiler {
    /// A closure that does what a lifted one does. `depth` counts the splices that lead to it.
    pub(super) fn specialize(&mut self, closure: ObjectId, depth: usize) -> ObjectId {
        if let Some(&known) = self.macros.lifting.specialized.get(&closure) {
            // To inline what is applied twice, at every level, would double the code each time.
            if let Some(function) = self.machine.function_of(known) {
                self.program.functions[function].inlining = Inlining::IfWorthIt;
            }
            return known;
        }
        let ObjectBody::Closure { ty, function, captures } = self.machine.object_body(&self.program, closure) else {
            return closure;
        };
        let mut copy = Function { lifted: false, ..self.program.functions[function].clone() };
        let Some(mut body) = copy.body.take().filter(|_| !captures.is_empty()) else { return closure };
        let mut constants: Vec<(LocalId, Constant)> = std::iter::zip(copy.captures.clone(), captures).collect();
        // A variable can be shared only by a closure.
        let shares = constants.iter().any(|&(local, _)| copy.locals[local].mutable);
        constants.retain(|&(local, _)| !copy.locals[local].mutable);
        if !shares {
            copy.captures.clear();
        }
        copy.inlining = if depth.is_multiple_of(LONGEST_CHAIN) { Inlining::IfWorthIt } else { Inlining::Always };
        let id = self.add_finished(copy);
        let made = if shares { self.machine.closure_like(closure, ty, id) } else { self.machine.closure(ty, id) };
        self.macros.lifting.specialized.insert(closure, made);

        let mut named = FxHashSet::default();
        body.rewrite(&mut |expr| self.splice(expr, &constants, depth));
        body.rewrite(&mut |expr| expr.each_local_mut(|local| _ = named.insert(*local)));
        let copy = &mut self.program.functions[id];
        let constants = constants.into_iter().filter(|(local, _)| !shares && named.contains(local));
        let declare = |(local, value)| Expr::declare(local, Expr::constant(value, copy.locals[local].ty, copy.span));
        copy.body = Some(after(constants.map(declare).collect(), body));
        made
    }

    /// Turns the call of a captured `Code` into one of what that is specialised to.
    fn splice(&mut self, call: &mut Expr, constants: &[(LocalId, Constant)], depth: usize) {
        let ExprKind::Apply { callee, arguments, .. } = &mut call.kind else { return };
        let ExprKind::Field { base, index, .. } = &callee.kind else { return };
        let is_code = self.macros.lifting.function_type(base.ty).is_some();
        if is_code
            && *index == self.field_index(base.ty, FUNCTION_FIELD)
            && let ExprKind::Local(local) = base.kind
            && let Some(&(_, Constant::Object(code))) = constants.iter().find(|(each, _)| *each == local)
            && let Some(closure) = self.closure_of(code)
        {
            let closure = self.specialize(closure, depth + 1);
            match self.machine.function_of(closure).filter(|&it| self.program.functions[it].captures.is_empty()) {
                Some(function) => call.kind = ExprKind::Call { function, arguments: std::mem::take(arguments) },
                None => callee.kind = ExprKind::Constant(Constant::Object(closure)),
            }
        }
    }
}
