//! Inlines what is no function in its author's eyes: closures, what they are handed to, adapters and accessors.
//! Untyped code also gives up its small methods, whose boxes and tests cancel in their callers, and those that fill a
//! new object, whose fields are then never seen to be nil.
//!
//! Invariant: an inlined body has locals and labels of its own, and library code in it has the position of the user's
//! call. Other functions stay as they were written, for the reader's sake; a C compiler inlines those well.

use super::usage::Usage;
use super::{Optimizer, Zeal};
use crate::passes::edit::{self, Editor, after, coerce, is_empty, is_within, uncast};
use crate::passes::flow::integers::Operator;
use crate::{
    Constant, Expr, ExprKind, Function, FunctionId, Inlining, LabelId, Linkage, Local, LocalId, ObjectBody, ObjectId,
    Program, Span, Table, TypeId,
};
use rustc_hash::{FxHashMap, FxHashSet};

// Limits, in nodes.
/// Even for what asks to be inlined, since each level of such calls may double the size.
const VAST: usize = 20_000;
const ACCESSOR: usize = 60;
const SMALL_IN_LIBRARY: usize = 48;
const SMALL_UNTYPED: usize = 120;
/// A larger function takes in no more untyped ones.
const CROWDED: usize = 2000;
const CONSTRUCTOR: usize = 240;
const TAKES_CLOSURE: usize = 600;
/// For all the copies of a closure that is applied in several places.
const CLOSURE_COPIES: usize = 400;

pub(super) fn run(optimizer: &mut Optimizer, editor: &mut Editor, body: &mut Expr) -> bool {
    let (mut constants, mut nodes, mut may_inline) = (FxHashMap::default(), 0, false);
    body.walk(&mut |expr| {
        nodes += 1;
        match expr.kind {
            ExprKind::Constant(Constant::Object(object)) => *constants.entry(object).or_default() += 1,
            ExprKind::Call { function, .. } => {
                may_inline = may_inline || is_candidate(optimizer, editor.program, function)
            }
            ExprKind::Apply { .. } => may_inline |= optimizer.zeal != Zeal::Asked,
            _ => {}
        }
    });
    if !may_inline {
        return false;
    }
    // An untyped `main` stays a function, as a dump and a debugger expect.
    let has_room = nodes <= CROWDED && Some(editor.id) != editor.program.entry;
    let usage = Usage::of(editor, body);
    let (closures, fresh) = Default::default();
    let mut inliner = Inliner { optimizer, editor, usage, constants, closures, fresh, has_room, changed: false };
    body.rewrite(&mut |expr| inliner.visit(expr));
    inliner.changed
}

/// Whether to look at a callee's body.
fn is_candidate(optimizer: &Optimizer, program: &Program, id: FunctionId) -> bool {
    let function = &program.functions[id];
    let always = function.inlining == Inlining::Always;
    match optimizer.zeal {
        Zeal::Asked => always,
        Zeal::ButArithmetic if Operator::of(program, id).is_some() => false,
        _ => always || function.linkage == Linkage::Internal,
    }
}

struct Inliner<'a, 'b> {
    optimizer: &'a mut Optimizer,
    editor: &'a mut Editor<'b>,
    usage: Usage,
    /// The immutable locals that hold a closure literal.
    closures: FxHashMap<LocalId, (FunctionId, Vec<LocalId>)>,
    /// Those that hold a new object.
    fresh: FxHashSet<LocalId>,
    /// How often the body names each object.
    constants: FxHashMap<ObjectId, i32>,
    has_room: bool,
    changed: bool,
}

impl Inliner<'_, '_> {
    fn closure<'e>(&'e self, value: &'e Expr) -> Option<(FunctionId, &'e [LocalId])> {
        match &uncast(value).kind {
            ExprKind::Closure { function, captures } => Some((*function, captures)),
            &ExprKind::Constant(Constant::Object(object)) => match &self.editor.program.objects[object].body {
                ObjectBody::Closure { function, captures, .. } if captures.is_empty() => Some((*function, &[])),
                _ => None,
            },
            ExprKind::Local(local) => self.closures.get(local).map(|(function, captures)| (*function, &captures[..])),
            _ => None,
        }
    }

    fn is_fresh(&self, value: &Expr) -> bool {
        match &uncast(value).kind {
            ExprKind::Local(local) => self.fresh.contains(local),
            kind => matches!(kind, ExprKind::New { length: None, .. }),
        }
    }

    fn visit(&mut self, expr: &mut Expr) {
        let (function, captures, arguments) = match &mut expr.kind {
            ExprKind::Let { local, value } if !self.editor.local(*local).mutable => {
                self.fresh.extend(self.is_fresh(value).then_some(*local));
                let closure = self.closure(value).map(|(function, captures)| (function, captures.to_vec()));
                return self.closures.extend(closure.map(|closure| (*local, closure)));
            }
            ExprKind::Call { function, arguments } if self.wants_call(*function, arguments) => {
                (*function, None, arguments)
            }
            ExprKind::Apply { callee, arguments, .. } if self.optimizer.zeal != Zeal::Asked => {
                let Some((function, captures)) = self.closure(callee) else { return };
                let captures = captures.to_vec();
                let uses = match uncast(callee).kind {
                    ExprKind::Local(local) => self.usage[local].reads.saturating_add(self.usage[local].holds),
                    ExprKind::Constant(Constant::Object(object)) => {
                        self.constants.get(&object).copied().unwrap_or(i32::MAX)
                    }
                    _ => 1,
                };
                let fits = |body: &Expr| uses <= 1 || is_within(body, CLOSURE_COPIES / uses.min(8) as usize);
                if !self.body_of(function).is_some_and(fits) {
                    if captures.is_empty() {
                        expr.kind = ExprKind::Call { function, arguments: std::mem::take(arguments) };
                    }
                    return;
                }
                (function, Some(captures), arguments)
            }
            _ => return,
        };
        let callee = self.editor.program.functions[function].clone();
        let inlined = expand(self.editor, callee, captures, std::mem::take(arguments), expr.span);
        *expr = coerce(inlined, expr.ty);
        self.changed = true;
    }

    /// The finished body of a function that can be inlined.
    fn body_of(&mut self, id: FunctionId) -> Option<&Expr> {
        let function = &self.editor.program.functions[id];
        let allowed = function.inlining != Inlining::Never && !function.variadic;
        let ready = allowed && self.optimizer.finish(self.editor.program, id);
        self.editor.program.functions[id].body.as_ref().filter(|_| ready)
    }

    fn wants_call(&mut self, id: FunctionId, arguments: &[Expr]) -> bool {
        if !is_candidate(self.optimizer, self.editor.program, id) || self.body_of(id).is_none() {
            return false;
        }
        let program = &*self.editor.program;
        let function = &program.functions[id];
        let Some(body) = &function.body else { return false };
        let takes_closure = arguments.iter().any(|argument| self.closure(argument).is_some());
        let constructs = arguments.first().is_some_and(|receiver| self.is_fresh(receiver))
            && is_within(body, CONSTRUCTOR)
            && fills_untyped_field(program, function, body);
        let mut is_loop = |part: &Expr| matches!(part.kind, ExprKind::Loop(_) | ExprKind::Try { .. });
        let worth_it = function.inlining == Inlining::Always && is_within(body, VAST)
            || constructs
            || self.has_room && function.untyped && is_within(body, SMALL_UNTYPED) && !body.any(&mut is_loop)
            || function.result != TypeId::NEVER
                && (takes_closure && is_within(body, TAKES_CLOSURE) || is_slight(program, function, body));
        worth_it && !body.any(&mut |part| matches!(part.kind, ExprKind::Verbatim { .. }))
    }
}

/// Whether the compiler wrote it, to convert the arguments and the result of a method or a closure.
pub fn is_adapter(function: &Function, body: &Expr) -> bool {
    let applies = || body.any(&mut |part| matches!(part.kind, ExprKind::Apply { .. }));
    function.span == Span::NONE && (function.owner.is_some() || applies())
}

/// Whether the user's method is sure to store in a field of its receiver that has no type.
fn fills_untyped_field(program: &Program, function: &Function, body: &Expr) -> bool {
    let is_store = |part: &Expr| match &part.kind {
        ExprKind::Assign { place, .. } if place.ty == TypeId::ANY => {
            matches!(&place.kind, ExprKind::Field { base, .. } if edit::as_local(uncast(base)) == Some(function.parameters[0]))
        }
        _ => false,
    };
    let statements = if let ExprKind::Block(parts) = &body.kind { &parts[..] } else { std::slice::from_ref(body) };
    !program.sources.is_library(function.span) && statements.iter().any(is_store)
}

/// Whether it is an accessor or a small piece of the library.
fn is_slight(program: &Program, function: &Function, body: &Expr) -> bool {
    if !is_within(body, ACCESSOR) {
        return false;
    }
    let (mut calls, mut computations, mut loops) = (0, 0, 0);
    count_outside_checks(body, &mut |part| match part.kind {
        ExprKind::Call { .. } | ExprKind::Send { .. } | ExprKind::Apply { .. } => calls += 1,
        ExprKind::Primitive { .. } | ExprKind::If { .. } | ExprKind::Switch { .. } => computations += 1,
        ExprKind::COperator { .. } | ExprKind::CallUndeclared { .. } => computations += 1,
        ExprKind::Loop(_) | ExprKind::Try { .. } | ExprKind::Label(_) => loops += 1,
        _ => {}
    });
    let is_accessor = function.owner.is_some() && calls + computations == 0;
    let in_library = function.span != Span::NONE && program.sources.is_library(function.span);
    loops == 0 && (is_accessor || in_library && calls <= 1 && is_within(body, SMALL_IN_LIBRARY))
}

fn count_outside_checks(expr: &Expr, count: &mut impl FnMut(&Expr)) {
    let fails = |arm: &Expr| arm.any(&mut |part| matches!(part.kind, ExprKind::Fail(..))) && is_within(arm, 2);
    if !matches!(&expr.kind, ExprKind::If { then, otherwise, .. } if fails(then) && is_empty(otherwise)) {
        count(expr);
        expr.each_child(|part| count_outside_checks(part, count));
    }
}

/// See `Function::outer_labels`.
pub fn expand_blocks(program: &mut Program) {
    fn inside(program: &mut Program, id: FunctionId) {
        edit::edit_body(program, id, |editor, body| {
            body.rewrite(&mut |expr| {
                if let ExprKind::Apply { callee, arguments, .. } = &mut expr.kind
                    && let ExprKind::Closure { function, captures } = &mut callee.kind
                    && editor.program.functions[*function].outer_labels > 0
                {
                    inside(editor.program, *function);
                    let block = &mut editor.program.functions[*function];
                    let body = block.body.take();
                    let (block, captures) = (Function { body, ..block.clone() }, std::mem::take(captures));
                    *expr =
                        coerce(expand(editor, block, Some(captures), std::mem::take(arguments), expr.span), expr.ty);
                }
            });
        });
    }
    for id in program.functions.ids() {
        if program.functions[id].outer_labels == 0 {
            inside(program, id);
        }
    }
}

/// The callee's body, for a call at `site`. A closure comes with the locals that it captured.
pub fn expand(
    editor: &mut Editor,
    callee: Function,
    captured: Option<Vec<LocalId>>,
    arguments: Vec<Expr>,
    site: Span,
) -> Expr {
    let Function { parameters, captures, locals, label_count, outer_labels, result, body, span, .. } = callee;
    let mut body = body.expect("only a function with a body is inlined");
    let is_closure = captured.is_some();
    let mut renamed: Table<LocalId, Option<LocalId>> = locals.ids().map(|_| None).collect();
    captures.iter().zip(captured.into_iter().flatten()).for_each(|(&own, outer)| renamed[own] = Some(outer));
    let shift = editor.function().label_count - outer_labels;
    editor.function_mut().label_count += label_count - outer_labels;
    let exit = editor.new_label();
    let from_library = editor.program.sources.is_library(span);
    let mut rename = |editor: &mut Editor, local: &mut LocalId| {
        let incidental = locals[*local].incidental || from_library || !is_closure && parameters.contains(local);
        let fresh = || editor.function_mut().locals.push(Local { incidental, watch: None, ..locals[*local].clone() });
        *local = *renamed[*local].get_or_insert_with(fresh);
    };
    let mut bindings = Vec::with_capacity(arguments.len());
    for (mut parameter, argument) in parameters.iter().copied().zip(arguments) {
        rename(editor, &mut parameter);
        // These names would mislead in the caller.
        if span == Span::NONE || &*editor.local(parameter).name == "self" {
            editor.local_mut(parameter).name = "".into();
        }
        bindings.push(Expr::declare(parameter, argument));
    }
    let from_user = !editor.program.sources.is_library(site);
    drop_last_returns(&mut body, result, 0);
    body.rewrite(&mut |expr| {
        if from_user && editor.program.sources.is_library(expr.span) {
            expr.span = site;
        }
        expr.each_local_mut(|local| rename(editor, local));
        let relabel = |label: &mut LabelId| label.0 += if label.0 < outer_labels { 0 } else { shift };
        match &mut expr.kind {
            // A closure may know its capture by a wider type.
            ExprKind::Local(local) => *expr = coerce(editor.read(*local, expr.span), expr.ty),
            ExprKind::Loop(whole) => relabel(&mut whole.label),
            ExprKind::Break(label)
            | ExprKind::Continue(label)
            | ExprKind::Label(label)
            | ExprKind::Goto(label)
            | ExprKind::Escape { label, .. }
            | ExprKind::Leave { label, .. } => relabel(label),
            ExprKind::Return(value) => expr.kind = ExprKind::Leave { label: exit, value: Box::new(value.take()) },
            _ => {}
        }
    });
    after(bindings, Expr::new(ExprKind::Escape { label: exit, body: Box::new(body) }, result, site))
}

fn ends_by_return(expr: &Expr) -> bool {
    match &expr.kind {
        ExprKind::Block(parts) => parts.last().is_some_and(ends_by_return),
        kind => matches!(kind, ExprKind::Return(_)),
    }
}

/// Makes a body answer its result as its value, with an `else` for each early `Return`, so that values can flow out.
fn drop_last_returns(tail: &mut Expr, result: TypeId, depth: usize) {
    const DEEPEST: usize = 6;
    let span = tail.span;
    match &mut tail.kind {
        ExprKind::Return(value) => return *tail = value.take(),
        ExprKind::If { then, otherwise, .. } => {
            drop_last_returns(then, result, depth);
            drop_last_returns(otherwise, result, depth);
        }
        ExprKind::Block(parts) => {
            let is_guard = |part: &Expr| matches!(&part.kind, ExprKind::If { then, otherwise, .. } if ends_by_return(then) && is_empty(otherwise));
            if let Some(guard) = parts.iter().position(is_guard)
                && guard + 1 < parts.len()
                && depth < DEEPEST
                && !parts.iter().any(edit::has_label)
            {
                let rest = Expr::block(parts.split_off(guard + 1), span);
                if let ExprKind::If { otherwise, .. } = &mut parts[guard].kind {
                    **otherwise = rest;
                }
            }
            parts.last_mut().into_iter().for_each(|last| drop_last_returns(last, result, depth + 1));
        }
        _ => return,
    }
    tail.ty = result;
}
