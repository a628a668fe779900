//! Finds the uses of a variable, and the jumps, that have ended up outside their scope.
//!
//! An extension can move or drop code that is already analysed, and a ref cannot be declared ahead of its value.

use crate::analysis::prelude::*;
use smelt_tast::LabelId;

struct InScope {
    locals: FxHashSet<LocalId>,
    labels: Vec<LabelId>,
}

enum Stray {
    Use(LocalId),
    Jump,
}

impl InScope {
    fn first_stray(&mut self, code: &Expr) -> Option<(Stray, Span)> {
        let unknown = |locals: &[LocalId]| locals.iter().copied().find(|local| !self.locals.contains(local));
        let stray = match &code.kind {
            &ExprKind::Local(local) => unknown(&[local]).map(Stray::Use),
            ExprKind::Closure { captures, .. } => unknown(captures).map(Stray::Use),
            ExprKind::Break(label) | ExprKind::Continue(label) | ExprKind::Leave { label, .. } => {
                (!self.labels.contains(label)).then_some(Stray::Jump)
            }
            ExprKind::Block(parts) => return self.first_in_block(parts),
            _ => None,
        };
        let outer_labels = self.labels.len();
        match &code.kind {
            ExprKind::Loop(turns) => self.labels.push(turns.label),
            ExprKind::Escape { label, .. } => self.labels.push(*label),
            _ => {}
        }
        let mut found = stray.map(|stray| (stray, code.span));
        code.each_child(|child| found = found.take().or_else(|| self.first_stray(child)));
        self.labels.truncate(outer_labels);
        found
    }

    fn first_in_block(&mut self, parts: &[Expr]) -> Option<(Stray, Span)> {
        let declared = |part: &Expr| if let ExprKind::Let { local, .. } = part.kind { Some(local) } else { None };
        for part in parts {
            if let Some(found) = self.first_stray(part) {
                return Some(found);
            }
            self.locals.extend(declared(part));
        }
        parts.iter().filter_map(declared).for_each(|local| _ = self.locals.remove(&local));
        None
    }
}

impl Compiler {
    /// Checks the body of the top frame, once its loose variables are hoisted.
    pub(in crate::analysis) fn refuse_strays(&mut self, body: &Expr) -> Outcome<()> {
        let frame = self.frames.top();
        let Function { parameters, captures, locals, span, .. } = &frame.function;
        if self.program.sources.is_library(*span) {
            return Ok(());
        }
        let given = parameters.iter().chain(captures).chain(&frame.alive).copied().collect();
        let Some((stray, span)) = InScope { locals: given, labels: Vec::new() }.first_stray(body) else {
            return Ok(());
        };
        let Stray::Use(local) = stray else {
            return self.fail(span, "a macro has moved this jump out of what it leaves");
        };
        let name = &locals[local].name;
        let name = if name.is_empty() { "this value".to_owned() } else { format!("`{name}`") };
        let help = match self.referent(locals[local].ty) {
            Some(_) => "a `ref` lasts only for the expression that declares it, unless that is a statement",
            None => "a macro has moved this, or dropped its declaration",
        };
        self.fail_with_help(span, format!("{name} is out of scope here"), help)
    }
}
