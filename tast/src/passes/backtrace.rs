//! Has a program keep a list of its running calls, which an uncaught error prints.
//!
//! Invariant: `depth` counts the calls by the user's code that have not returned, and `calls` has a text for each that
//! fits. Unwinding leaves both as they were until a call returns, so clean-ups do not erase the list. It runs before any
//! call has been inlined.

use super::edit::{Editor, after, edit_bodies, edit_body, new_global, operands, read_global, test, text};
use crate::effects::{Analysis, Node};
use crate::{
    Constant, Expr, ExprKind, Function, GlobalId, Linkage, LocalId, Primitive, Program, Span, TypeId, TypeKind,
};

/// Deeper calls share one more slot, which is never shown.
const CAPACITY: i64 = 256;

pub fn run(program: &mut Program) {
    let Some(entry) = program.entry.filter(|_| !program.freestanding && program.c_file.is_none()) else { return };
    let (size, analysis) = (program.target.size_type(), Analysis::of(program));
    let graph = &analysis.graph;
    let is_users = |function: &Function| function.body.is_some() && !program.sources.is_library(function.span);
    let users =
        program.functions.iter().filter(|(_, function)| is_users(function)).map(|(id, _)| graph.nodes.function(id));
    let leads_to_user = graph.flood(users, |node| graph.callers(node).iter().map(|edge| edge.from));

    let array = program.types.intern(TypeKind::Array { element: TypeId::C_STRING, length: CAPACITY as u64 + 1 });
    let calls = new_global(program, "calls", Expr::constant(Constant::Zero, array, Span::NONE));
    let depth = new_global(program, "callDepth", Expr::integer(0, size, Span::NONE));
    let list = List { calls, depth };
    edit_bodies(program, |editor, body| {
        if editor.id == entry || editor.program.sources.is_library(editor.function().span) {
            return;
        }
        let mut own_depth = None;
        body.rewrite(&mut |expr| {
            let is_listed = |Node(callee)| leads_to_user[callee] && !editor.program.sources.is_library(expr.span);
            if graph.nodes.callee(editor.program, expr).is_some_and(is_listed) {
                let own_depth = *own_depth.get_or_insert_with(|| editor.new_local("", size));
                *expr = list.around(editor, expr.take(), own_depth);
            }
        });
        if let Some(local) = own_depth {
            *body = after(
                vec![Expr::declare(local, read_global(editor.program, depth, editor.function().span))],
                body.take(),
            );
        }
    });
    list.register(program, entry);
}

#[derive(Clone, Copy)]
struct List {
    calls: GlobalId,
    depth: GlobalId,
}

impl List {
    fn slot(self, program: &Program, index: Expr) -> Expr {
        let (span, base) = (index.span, Box::new(read_global(program, self.calls, index.span)));
        Expr::new(ExprKind::Element { base, index: Box::new(index), checked: false }, TypeId::C_STRING, span)
    }

    fn around(self, editor: &mut Editor, mut call: Expr, own_depth: LocalId) -> Expr {
        let (span, size) = (call.span, editor.program.target.size_type());
        let mut steps = Vec::new();
        for operand in operands(&editor.program.types, &mut call) {
            if operand.as_constant().is_none() && !matches!(operand.kind, ExprKind::Closure { .. }) {
                steps.push(editor.spill(operand));
            }
        }
        let (own, number) = (editor.read(own_depth, span), |value| Expr::integer(value, size, span));
        let index = Expr::choose(
            test(Primitive::Less, own.clone(), number(CAPACITY)),
            own.clone(),
            number(CAPACITY),
            size,
            span,
        );
        let line = format!("`{}` at {}", editor.function().name, editor.program.sources.position(span));
        let depth = read_global(editor.program, self.depth, span);
        steps.push(Expr::assign(self.slot(editor.program, index), text(&line, span), span));
        steps.push(Expr::assign(
            depth.clone(),
            Expr::primitive(Primitive::Add, vec![own.clone(), number(1)], size, span),
            span,
        ));
        match call.ty {
            TypeId::NEVER => return after(steps, call),
            TypeId::VOID => steps.push(std::mem::replace(&mut call, Expr::void(span))),
            _ => steps.push(editor.spill(&mut call)),
        }
        steps.push(Expr::assign(depth, own, span));
        after(steps, call)
    }

    fn register(self, program: &mut Program, entry: crate::FunctionId) {
        let (size, span) = (program.target.size_type(), Span::NONE);
        let pointer = program.types.pointer(TypeId::VOID);
        let places = [self.slot(program, Expr::integer(0, size, span)), read_global(program, self.depth, span)];
        let addresses = places.map(|place| {
            let exact = program.types.pointer(place.ty);
            Expr::primitive(Primitive::BitCast, vec![place.wrap(ExprKind::AddressOf, exact)], pointer, span)
        });
        let mut function =
            Function { linkage: Linkage::Runtime, ..Function::new("smelt_list_calls", TypeId::VOID, span) };
        [("calls", pointer), ("depth", pointer), ("capacity", size)]
            .into_iter()
            .for_each(|(name, ty)| _ = function.add_parameter(name, ty));
        let arguments = addresses.into_iter().chain([Expr::integer(CAPACITY, size, span)]).collect();
        let call = Expr::call(program.functions.push(function), arguments, TypeId::VOID, span);
        edit_body(program, entry, |_, body| *body = after(vec![call], body.take()));
    }
}
