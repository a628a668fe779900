//! Places a body that several cases end with once, under a label.
//!
//! Invariant: a call becomes a `Goto` only if nothing follows it in its case. Any other stays a call.

use super::Flattener;
use crate::passes::edit::{as_local, jump, statements};
use crate::{Case, Dispatch, Expr, ExprKind, FunctionId, LabelId, Name, Primitive, TypeId};
use rustc_hash::{FxHashMap, FxHashSet};

impl Flattener<'_, '_> {
    pub(super) fn share(&mut self, dispatch: &Dispatch, cases: &mut [Case]) {
        let homes: FxHashMap<&Name, i64> = dispatch.shared.iter().map(|(name, key)| (name, *key)).collect();
        let mut labels: Vec<(FunctionId, LabelId)> = Vec::new();
        let redirect = |this: &mut Self, labels: &mut Vec<(FunctionId, LabelId)>, body: &mut Expr| {
            last_calls(body, true, &mut FxHashSet::default(), &mut |call| {
                let ExprKind::Call { function, arguments } = &call.kind else { return };
                let is_shared = homes.contains_key(&this.editor.program.functions[*function].name);
                if is_shared && arguments.is_empty() && this.can_inline(*function) {
                    let known = labels.iter().position(|(each, _)| each == function).unwrap_or_else(|| {
                        labels.push((*function, this.editor.new_label()));
                        labels.len() - 1
                    });
                    *call = jump(ExprKind::Goto(labels[known].1), call.span);
                }
            });
        };
        cases.iter_mut().for_each(|case| redirect(self, &mut labels, &mut case.body));

        let mut placed = 0;
        while let Some(&(id, label)) = labels.get(placed) {
            placed += 1;
            let function = &self.editor.program.functions[id];
            let (key, span) = (homes[&function.name], function.span);
            let mut body = Expr::call(id, Vec::new(), function.result, span);
            self.inline(&mut body);
            redirect(self, &mut labels, &mut body);
            let home = cases.iter_mut().find(|case| case.keys.contains(&key)).expect("a shared body's key has a case");
            let end = self.editor.new_label();
            let leave = jump(ExprKind::Leave { label: end, value: Box::new(Expr::void(span)) }, span);
            let target = Expr::new(ExprKind::Label(label), TypeId::VOID, span);
            let both = Box::new(statements(vec![home.body.take(), leave, target, body], span));
            home.body = Expr::new(ExprKind::Escape { label: end, body: both }, TypeId::VOID, span);
        }
    }
}

/// Visits the calls after which a case does nothing more. `exits` are the escapes that end it.
fn last_calls(expr: &mut Expr, is_last: bool, exits: &mut FxHashSet<LabelId>, visit: &mut impl FnMut(&mut Expr)) {
    let is_idle = |part: &Expr| part.as_constant().is_some() || as_local(part).is_some();
    match &mut expr.kind {
        ExprKind::Call { .. } if is_last => visit(expr),
        ExprKind::Block(parts) => {
            let mut is_last = is_last;
            for part in parts.iter_mut().rev() {
                last_calls(part, is_last, exits, visit);
                is_last = match &part.kind {
                    ExprKind::Leave { label, value } => exits.contains(label) && is_idle(value),
                    _ => is_last && is_idle(part),
                };
            }
        }
        ExprKind::If { then, otherwise, .. } | ExprKind::Preprocessed { then, otherwise, .. } => {
            [then, otherwise].into_iter().for_each(|arm| last_calls(arm, is_last, exits, visit));
        }
        ExprKind::Switch { cases, otherwise, .. } => {
            let arms = cases.iter_mut().map(|case| &mut case.body).chain([&mut **otherwise]);
            arms.for_each(|arm| last_calls(arm, is_last, exits, visit));
        }
        ExprKind::Escape { label, body } => {
            exits.extend(is_last.then_some(*label));
            last_calls(body, is_last, exits, visit);
        }
        ExprKind::Leave { label, value } => last_calls(value, exits.contains(label), exits, visit),
        ExprKind::Primitive { primitive: Primitive::Convert, arguments } => {
            last_calls(&mut arguments[0], is_last, exits, visit);
        }
        _ => expr.each_child_mut(|part| last_calls(part, false, exits, visit)),
    }
}
