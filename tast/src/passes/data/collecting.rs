//! Which calls may collect.
//!
//! The facts come from the effects analysis of the ordered program, where calls of closures and sends are still told
//! apart from calls of C. Each function that lowering adds gets its own fact as it is made.

use super::walk_program;
use crate::effects::{self, Analysis, Effects};
use crate::{Expr, ExprKind, FunctionId, Program};
use rustc_hash::FxHashMap;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Collects {
    #[default]
    No,
    /// Only on a path that ends by unwinding or by ending the program.
    IfDoomed,
    Yes,
}

impl Collects {
    fn of(effects: Effects) -> Collects {
        if effects.contains(Effects::COLLECTS) {
            Collects::Yes
        } else if effects.contains(Effects::COLLECTS_AT_ALL) {
            Collects::IfDoomed
        } else {
            Collects::No
        }
    }

    /// Whether a function may go on after such a collection. One that `lands` goes on after unwinding too.
    pub fn then_resumes(self, lands: bool) -> bool {
        self == Collects::Yes || self == Collects::IfDoomed && lands
    }
}

#[derive(Default)]
pub struct Facts {
    functions: FxHashMap<FunctionId, Collects>,
    /// Of C, and of function pointers that the program itself calls.
    foreign: Collects,
}

impl Facts {
    pub fn of(program: &Program) -> Facts {
        let analysis = Analysis::of(program);
        let functions = program.functions.ids().map(|id| (id, Collects::of(analysis.function(id)))).collect();
        let mut foreign = Collects::No;
        walk_program(program, |within, expr| {
            if is_foreign(program, expr) {
                foreign = foreign.max(Collects::of(analysis.own(program, within, expr)));
            }
        });
        Facts { functions, foreign }
    }

    pub fn function(&self, function: FunctionId) -> Collects {
        self.functions.get(&function).copied().unwrap_or_default()
    }

    pub fn raise(&mut self, function: FunctionId, collects: Collects) {
        let known = self.functions.entry(function).or_default();
        *known = collects.max(*known);
    }

    /// Of the node itself, its operands apart.
    pub fn own(&self, program: &Program, expr: &Expr) -> Collects {
        match &expr.kind {
            ExprKind::Call { function, .. } => self.function(*function),
            _ if is_foreign(program, expr) => self.foreign,
            _ if effects::allocates(program, expr) => Collects::Yes,
            _ => Collects::No,
        }
    }

    pub fn anywhere_in(&self, program: &Program, expr: &Expr) -> Collects {
        let mut most = Collects::No;
        expr.walk(&mut |part| most = most.max(self.own(program, part)));
        most
    }
}

fn is_foreign(program: &Program, expr: &Expr) -> bool {
    match &expr.kind {
        ExprKind::Apply { callee, .. } => !program.types.is_managed(callee.ty),
        ExprKind::CallUndeclared { .. } | ExprKind::Verbatim { .. } => true,
        _ => false,
    }
}
