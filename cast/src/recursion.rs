//! Finds the functions whose recursion may have no end.
//!
//! An optimising C compiler turns `f(n + 1) + 1` into a loop, which spins where the stack should overflow. Such a
//! function must keep its frame. One with a way out is left alone, so ordinary recursion pays nothing.

use rustc_hash::FxHashSet;
use smelt_tast::effects::Analysis;
use smelt_tast::{Constant, Expr, ExprKind, FunctionId, LabelId, Program, Table, TypeId};

/// The recursive functions that cannot be shown to return.
pub fn endless_functions(program: &Program) -> FxHashSet<FunctionId> {
    let analysis = Analysis::of(program);
    let graph = &analysis.graph;
    let mut returns: Table<FunctionId, bool> = program.functions.rows().iter().map(|f| f.body.is_none()).collect();
    let mut pending: Vec<FunctionId> =
        graph.bottom_up().into_iter().rev().filter_map(|node| graph.nodes.as_function(node)).collect();
    let mut is_pending: Table<FunctionId, bool> = program.functions.ids().map(|_| true).collect();
    while let Some(id) = pending.pop() {
        is_pending[id] = false;
        let function = &program.functions[id];
        let Some(body) = function.body.as_ref().filter(|_| !returns[id] && !function.only_unwinds) else { continue };
        let mut flow = Flow { program, returns: &returns, has_returned: false, jumped_to: FxHashSet::default() };
        if flow.completes(body, true) || flow.has_returned {
            returns[id] = true;
            for edge in graph.callers(graph.nodes.function(id)) {
                let caller = graph.nodes.as_function(edge.from);
                pending.extend(caller.filter(|&caller| !std::mem::replace(&mut is_pending[caller], true)));
            }
        }
    }
    program.functions.ids().filter(|&id| !returns[id] && analysis.is_recursive(id)).collect()
}

/// Follows the paths through a body that call only what is known to return.
struct Flow<'a> {
    program: &'a Program,
    returns: &'a Table<FunctionId, bool>,
    has_returned: bool,
    /// The labels and loops that a `Goto` or a `Break` on such a path names.
    jumped_to: FxHashSet<LabelId>,
}

impl Flow<'_> {
    /// Whether a path gets past `expr`, given whether one gets to it.
    fn completes(&mut self, expr: &Expr, mut reached: bool) -> bool {
        match &expr.kind {
            ExprKind::If { condition, then, otherwise } => {
                let reached = self.completes(condition, reached);
                let unwinding = self.program.unwinding;
                let only_unwinds = matches!(condition.kind, ExprKind::Global(flag) if Some(flag) == unwinding);
                self.completes(then, reached && !only_unwinds) | self.completes(otherwise, reached)
            }
            ExprKind::Preprocessed { then, otherwise, .. } => {
                self.completes(then, reached) | self.completes(otherwise, reached)
            }
            ExprKind::Switch { value, cases, otherwise } => {
                let reached = self.completes(value, reached);
                let arms = cases.iter().map(|case| &case.body).chain([&**otherwise]);
                arms.fold(false, |any, arm| any | self.completes(arm, reached))
            }
            ExprKind::Loop(parts) => {
                let tested = self.completes(&parts.condition, reached);
                self.completes(&parts.body, reached);
                let may_be_false = parts.condition.as_constant() != Some(&Constant::boolean(true));
                (tested && may_be_false) || self.jumped_to.contains(&parts.label)
            }
            ExprKind::Break(label) | ExprKind::Goto(label) => {
                self.jumped_to.extend(reached.then_some(*label));
                false
            }
            ExprKind::Continue(_) => false,
            ExprKind::Label(label) => reached || self.jumped_to.contains(label),
            ExprKind::Return(value) => {
                self.has_returned |= self.completes(value, reached);
                false
            }
            // It may lead back here.
            ExprKind::Apply { .. } => false,
            kind => {
                expr.each_child(|part| reached = self.completes(part, reached));
                match kind {
                    ExprKind::Call { function, .. } => reached && self.returns[*function] && expr.ty != TypeId::NEVER,
                    _ => reached,
                }
            }
        }
    }
}
