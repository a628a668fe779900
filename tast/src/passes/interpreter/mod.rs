//! Makes an interpreter's loop one function: the cases of its dispatch inlined, and its registers in locals.
//!
//! Invariant: only speed changes. What cannot be inlined, shared or localised safely is left as it was.

mod localize;
mod share;

use super::edit::{Editor, coerce, edit_body, is_within};
use super::optimize::expand;
use crate::effects::Analysis;
use crate::{ASSERTING, Dispatch, Expr, ExprKind, FunctionId, Inlining, Program};
use localize::Register;

/// The most nodes of a function that is inlined unasked.
const SMALL: usize = 60;
/// The most calls that are inlined for one call of the loop's own.
const MOST_CALLS: usize = 200;

pub fn run(program: &mut Program) {
    let is_loop =
        |&id: &FunctionId| program.c_symbol(&program.functions[id].name).is_some_and(|c| c.interpreter.is_some());
    let loops: Vec<FunctionId> = program.functions.ids().filter(is_loop).collect();
    if loops.is_empty() {
        return;
    }
    let analysis = Analysis::of(program);
    let plans: Vec<_> = loops.iter().map(|&id| (id, localize::registers(program, &analysis, id))).collect();
    for (id, registers) in plans {
        let interpreter = program.c_symbol(&program.functions[id].name).and_then(|symbol| symbol.interpreter.clone());
        let dispatches = interpreter.unwrap_or_default().dispatches;
        edit_body(program, id, |editor, body| {
            let mut flattener =
                Flattener { editor, registers: &registers, dispatches: &dispatches, path: Vec::new(), calls_left: 0 };
            flattener.visit(body);
            localize::run(editor, &analysis, &registers, body);
        });
    }
}

struct Flattener<'a, 'b> {
    editor: &'a mut Editor<'b>,
    registers: &'a [Register],
    dispatches: &'a [Dispatch],
    /// The functions whose bodies are being inlined, outermost first.
    path: Vec<FunctionId>,
    calls_left: usize,
}

impl Flattener<'_, '_> {
    fn visit(&mut self, expr: &mut Expr) {
        let dispatch = self.dispatches.iter().find(|dispatch| dispatch.span == expr.span);
        match (&mut expr.kind, dispatch) {
            (ExprKind::Preprocessed { condition, .. }, _) if &**condition == ASSERTING => {}
            (ExprKind::Switch { value, cases, .. }, Some(dispatch)) => {
                self.visit(value);
                cases.iter_mut().for_each(|case| self.case(&mut case.body));
                self.share(dispatch, cases);
            }
            _ => {
                expr.each_child_mut(|part| self.visit(part));
                if matches!(expr.kind, ExprKind::Call { function, .. } if self.is_worth_it(function)) {
                    self.inline(expr);
                }
            }
        }
    }

    fn case(&mut self, body: &mut Expr) {
        match body.kind {
            ExprKind::Block(_) => body.each_child_mut(|part| self.case(part)),
            ExprKind::Call { function, .. } if self.can_inline(function) && !self.is_shared(function) => {
                self.inline(body)
            }
            _ => {}
        }
    }

    fn is_shared(&self, id: FunctionId) -> bool {
        let name = &self.editor.program.functions[id].name;
        self.dispatches.iter().flat_map(|dispatch| &dispatch.shared).any(|(shared, _)| shared == name)
    }

    fn can_inline(&self, id: FunctionId) -> bool {
        let function = &self.editor.program.functions[id];
        let symbol = self.editor.program.c_symbol(&function.name);
        let is_plain = |body: &Expr| !body.any(&mut |part| matches!(part.kind, ExprKind::Verbatim { .. }));
        function.inlining != Inlining::Never
            && !self.path.contains(&id)
            && symbol.is_none_or(|symbol| symbol.condition.is_none() && symbol.interpreter.is_none())
            && function.body.as_ref().is_some_and(is_plain)
    }

    /// A call that reaches a register costs a store and a load of it. The C compiler can judge any other.
    fn is_worth_it(&self, id: FunctionId) -> bool {
        let function = &self.editor.program.functions[id];
        let wish = self.editor.program.c_symbol(&function.name).and_then(|symbol| symbol.wants_inlining);
        let is_small = || function.body.as_ref().is_some_and(|body| is_within(body, SMALL));
        (self.path.is_empty() || self.calls_left > 0)
            && self.registers.iter().any(|register| register.is_reached_by(id))
            && (function.inlining == Inlining::Always || wish.unwrap_or_else(is_small))
            && !self.is_shared(id)
            && self.can_inline(id)
    }

    fn inline(&mut self, call: &mut Expr) {
        let ExprKind::Call { function, arguments } = &mut call.kind else { return };
        self.calls_left = if self.path.is_empty() { MOST_CALLS } else { self.calls_left.saturating_sub(1) };
        self.path.push(*function);
        let callee = self.editor.program.functions[*function].clone();
        let mut inlined = expand(self.editor, callee, None, std::mem::take(arguments), call.span);
        match &mut inlined.kind {
            // The arguments have been visited.
            ExprKind::Block(parts) => parts.last_mut().into_iter().for_each(|body| self.visit(body)),
            _ => self.visit(&mut inlined),
        }
        self.path.pop();
        *call = coerce(inlined, call.ty);
    }
}
