//! Calls, closures and inlining.
//!
//! Only a function that already has its body is inlined: analysing one early could change what its names mean.

use super::integers::shortcut;
use super::locals::{Binding, Body};
use super::{Compiler, Goal, Tier, add_context};
use crate::eval::bytecode::{Call, Op, Register};
use smelt_tast::{Expr, ExprKind, Function, FunctionId, Inlining, Linkage, LocalId, Program, TypeId};

/// The most nodes that one call may turn into.
const INLINE_BUDGET: u32 = 240;

/// Whether an expression has at most so many nodes.
fn fits(expr: &Expr, budget: &mut u32) -> bool {
    let mut fitting = *budget > 0;
    if fitting {
        *budget -= 1;
        expr.each_child(|child| fitting = fitting && fits(child, budget));
    }
    fitting
}

/// The library's `inline` functions that an expression calls, and that have no bodies yet.
pub fn wanted(program: &Program, expr: &Expr) -> Vec<FunctionId> {
    let mut found = Vec::new();
    expr.walk(&mut |each| {
        if let ExprKind::Call { function, .. } = each.kind {
            let Function { body, inlining, span, .. } = &program.functions[function];
            if body.is_none()
                && *inlining == Inlining::Always
                && program.sources.is_library(*span)
                && shortcut(program, function).is_none()
            {
                found.push(function);
            }
        }
    });
    found
}

/// Those that a function's loops want. Most of the library's loops are over too soon to repay the analysis.
pub fn wanted_in_loops(program: &Program, function: &Function, in_library_too: bool) -> Vec<FunctionId> {
    fn search(program: &Program, expr: &Expr, found: &mut Vec<FunctionId>) {
        match expr.kind {
            ExprKind::Loop(_) => found.extend(wanted(program, expr)),
            _ => expr.each_child(|child| search(program, child, found)),
        }
    }
    let mut found = Vec::new();
    if let Some(body) = function.body.as_ref().filter(|body| in_library_too || !program.sources.is_library(body.span)) {
        search(program, body, &mut found);
    }
    found
}

impl Compiler<'_> {
    /// Puts a callee and its arguments where a call wants them.
    pub(super) fn arguments(&mut self, callee: Option<&Expr>, arguments: &[Expr], to: Register) -> Call {
        let window = match callee {
            Some(callee) => self.evaluate(callee),
            None => self.temporary(),
        };
        for argument in arguments {
            let next = self.used.top;
            let from = self.operand(argument, []);
            if from != next {
                self.compute(self.holds(argument.ty), |to| Op::Move { to, from });
            }
        }
        Call { to, window, count: arguments.len() as u16 }
    }

    pub(super) fn closure(&mut self, function: FunctionId, captures: &[LocalId], ty: TypeId, to: Register) {
        let window = self.temporary();
        captures.iter().for_each(|&local| self.capture(local));
        let holds = captures.iter().map(|&local| self.capture_holds(local)).collect();
        self.heap.captures.insert(function, holds);
        self.emit(Op::NewClosure { call: Call { to, window, count: captures.len() as u16 }, ty, function });
    }

    pub(super) fn should_inline(&mut self, function: FunctionId) -> bool {
        let callee = &self.program.functions[function];
        let most = match callee.inlining {
            _ if callee.result == TypeId::NEVER || shortcut(self.program, function).is_some() => return false,
            _ if std::ptr::eq(callee, self.body.function) => return false,
            Inlining::Never => return false,
            Inlining::Always => 120,
            Inlining::IfWorthIt => 40,
        };
        let mut budget = self.inline_budget.map_or(most, |left| left.min(most));
        let is_hot = self.loop_depth > 0 || self.tier == Tier::Hot;
        let is_small = callee.body.as_ref().map(|body| fits(body, &mut budget));
        let is_ours = matches!(callee.linkage, Linkage::Internal | Linkage::Export);
        self.may_improve |= is_ours && is_small.is_none_or(|is_small| is_small && !is_hot);
        is_hot && is_small == Some(true)
    }

    pub(super) fn inline(&mut self, function: FunctionId, arguments: &[Expr], goal: Goal) {
        let (program, callee) = (self.program, &self.program.functions[function]);
        let values: Vec<Binding> =
            (0..arguments.len()).map(|index| self.borrow(&arguments[index], &arguments[index + 1..])).collect();
        let context = add_context(self.code, program, callee, self.body.context, self.span);
        let caller = std::mem::replace(&mut self.body, Body::new(program, callee, context));
        let exit = self.exit(callee.result, goal);
        self.body.inlined_return = Some(exit);
        let outer = self.inline_budget;
        let mut budget = outer.unwrap_or(INLINE_BUDGET);
        callee.body.iter().all(|body| fits(body, &mut budget));
        self.inline_budget = Some(budget);
        for (&parameter, value) in callee.parameters.iter().zip(values) {
            self.bind_borrowed(parameter, value);
        }
        callee.body.iter().for_each(|body| self.deliver(body, callee.result, goal));
        self.end_scopes(exit.used);
        self.place_label(exit.end);
        self.inline_budget = outer.and(self.inline_budget);
        self.body = caller;
    }
}
