//! Gives each failure the position of the user's own code.
//!
//! Invariant: when a function that *asks* is called, the global `site` holds the position of the innermost user code
//! that is running. A function asks if library code in it, or in a library function that it calls, needs that
//! position. User code stores its own before just those calls. A library function that may run user code meanwhile
//! keeps a copy, and puts it back before it calls one that asks.
//!
//! Afterwards there is no `Position`, and each `Fail` has become a call.

use super::structure::nested;
use crate::effects::{Analysis, CallGraph, Node, Nodes};
use crate::passes::edit::{Editor, new_global, read_global, text};
use crate::{Expr, ExprKind, FunctionId, GlobalId, LocalId, Primitive, Program, Span};

pub struct Sites {
    nodes: Nodes,
    asks: Vec<bool>,
    /// It may change the global.
    stores: Vec<bool>,
}

fn needs_position(expr: &Expr) -> bool {
    matches!(expr.kind, ExprKind::Fail(..) | ExprKind::Primitive { primitive: Primitive::Position, .. })
}

impl Sites {
    pub fn of(program: &Program, analysis: &Analysis) -> Sites {
        let graph: &CallGraph = &analysis.graph;
        let nodes = graph.nodes;
        let mut seeds = Vec::new();
        let mut library_callers = vec![Vec::new(); nodes.count()];
        let mut user_calls = Vec::new();
        for (id, function) in program.functions.iter() {
            let Some(body) = &function.body else { continue };
            body.walk(&mut |expr| match (nodes.callee(program, expr), program.sources.is_library(expr.span)) {
                (Some(callee), true) => library_callers[callee.0].push(nodes.function(id)),
                (Some(callee), false) => user_calls.push((nodes.function(id), callee)),
                (None, true) if needs_position(expr) => seeds.push(nodes.function(id)),
                (None, _) => {}
            });
        }
        let callers = |node: Node| graph.callers(node).iter();
        let is_hub = |node: &Node| nodes.as_function(*node).is_none() && *node != nodes.foreign();
        let asks = graph.flood(seeds, |node| {
            callers(node).map(|edge| edge.from).filter(is_hub).chain(library_callers[node.0].iter().copied())
        });
        let storers = user_calls.into_iter().filter(|(_, callee)| asks[callee.0]).map(|(caller, _)| caller);
        let stores = graph.flood(storers, |node| callers(node).filter(|edge| !edge.doomed).map(|edge| edge.from));
        Sites { nodes, asks, stores }
    }

    /// Whether `expr` itself calls a function that asks.
    pub fn is_asked_by(&self, program: &Program, expr: &Expr) -> bool {
        self.nodes.callee(program, expr).is_some_and(|callee| self.asks[callee.0])
    }

    fn is_changed_by(&self, program: &Program, expr: &Expr) -> bool {
        self.nodes.callee(program, expr).is_some_and(|callee| self.stores[callee.0])
    }

    fn keeps_copy(&self, function: FunctionId) -> bool {
        let node = self.nodes.function(function).0;
        self.asks[node] && self.stores[node]
    }
}

pub fn new_site(program: &mut Program) -> GlobalId {
    let nowhere = text(&program.sources.position(Span::NONE), Span::NONE);
    new_global(program, "site", nowhere)
}

/// Where one function finds its positions.
#[derive(Clone, Copy)]
pub struct Positions {
    global: GlobalId,
    copy: Option<LocalId>,
}

impl Positions {
    /// Puts the stores into a body that is in statement form, and replaces each `Position`.
    pub fn install(editor: &mut Editor, sites: &Sites, global: GlobalId, body: &mut Expr) -> Positions {
        let ty = editor.program.globals[global].ty;
        let copy = sites.keeps_copy(editor.id).then(|| editor.new_local("callSite", ty));
        let positions = Positions { global, copy };
        let span = body.span;
        for list in nested(body) {
            positions.store_in(editor, sites, list);
            if let Some(copy) = copy {
                list.insert(0, Expr::declare(copy, read_global(editor.program, global, span)));
            }
        }
        body.rewrite(&mut |expr| {
            if let ExprKind::Primitive { primitive: Primitive::Position, .. } = expr.kind {
                *expr = positions.at(editor, expr.span);
            }
        });
        positions
    }

    pub fn at(self, editor: &Editor, span: Span) -> Expr {
        match self.copy {
            _ if !editor.program.sources.is_library(span) => text(&editor.program.sources.position(span), span),
            Some(copy) => editor.read(copy, span),
            None => read_global(editor.program, self.global, span),
        }
    }

    fn store_in(self, editor: &mut Editor, sites: &Sites, list: &mut Vec<Expr>) {
        // The position that the global is known to hold.
        let mut stored = None;
        for mut statement in std::mem::take(list) {
            let is_label = matches!(statement.kind, ExprKind::Label(_));
            let inner = nested(&mut statement);
            let mut keeps = inner.is_empty() && !is_label;
            inner.into_iter().for_each(|inner| self.store_in(editor, sites, inner));
            keeps = keeps && !statement.any(&mut |part| sites.is_changed_by(editor.program, part));
            let call = super::unwind::whole_value(&mut statement);
            let span = call.span;
            if sites.is_asked_by(editor.program, call)
                && (self.copy.is_some() || !editor.program.sources.is_library(span))
                && stored.replace(span) != Some(span)
            {
                list.push(Expr::assign(read_global(editor.program, self.global, span), self.at(editor, span), span));
            }
            stored = stored.filter(|_| keeps);
            list.push(statement);
        }
    }
}
