//! Marks the locals that a debugger must be able to show, and gives one to each named constant.
//!
//! Invariant: it runs before any pass has flattened a block, so the scopes are those of the source.

use super::edit::after;
use crate::{Expr, ExprKind, Function, Local, LocalId, Program, Span, Table, Watch};

pub fn run(program: &mut Program) {
    for function in program.functions.rows_mut() {
        let Function { span, parameters, captures, locals, constants, body: Some(body), .. } = function else {
            continue;
        };
        let mut watcher = Watcher { header: *span, locals, open: Vec::new(), end: span.end };
        watcher.expr(body);
        watcher.open.extend(parameters.iter().chain(&*captures).map(|&local| (local, span.start)));
        watcher.close(0);

        // A body may have been analysed on trial, and then again.
        constants.sort_by_key(|(_, value)| value.span.start);
        constants.dedup_by_key(|(_, value)| value.span);
        let declare = |(name, value): (_, Expr)| {
            let watch = Some(Watch { scope: value.span, member: None });
            Expr::declare(locals.push(Local { watch, ..Local::new(name, value.ty) }), Expr { span: *span, ..value })
        };
        *body = after(constants.drain(..).map(declare).collect(), body.take());
    }
}

/// A block's own span is not to be trusted, since its first or last statement may come from a macro.
struct Watcher<'a> {
    header: Span,
    locals: &'a mut Table<LocalId, Local>,
    /// The locals whose blocks have not ended, each with the start of its scope.
    open: Vec<(LocalId, u32)>,
    /// How far the source has been seen to go.
    end: u32,
}

impl Watcher<'_> {
    fn expr(&mut self, expr: &Expr) {
        let is_own = expr.span.file == self.header.file && expr.span.start >= self.header.start;
        let (outer, start) = (self.open.len(), if is_own { expr.span.start } else { self.end });
        expr.each_child(|part| self.expr(part));
        if is_own {
            self.end = self.end.max(expr.span.end);
        }
        match expr.kind {
            ExprKind::Let { local, .. } => self.open.push((local, start)),
            ExprKind::Block(_) => self.close(outer),
            _ => {}
        }
    }

    fn close(&mut self, outer: usize) {
        for (local, start) in self.open.drain(outer..) {
            let watch = Watch { scope: Span { start, end: self.end, ..self.header }, member: None };
            self.locals[local].watch = self.locals[local].is_authored().then_some(watch);
        }
    }
}
