//! Translates one method's body.
//!
//! Invariant: a body is read again until the types of its locals stop changing, and only that last reading counts. A
//! method that is passed a block is read anew for each send, as a closure of the sender's that the passes inline.

mod blocks;
mod calls;
mod conditions;
mod control;
mod copies;
mod declarations;
mod dispatch;
mod expressions;
mod fields;
mod inference;
mod loops;
mod memory;
mod operators;
mod sends;
mod shifts;
mod slips;
mod values;
mod variables;
mod verbatim;

pub use slips::Slips;

use super::Translator;
use super::declare::pragmas::Inline;
use super::declare::routines::{Entity, Facts, RoutineId, Summary, Use};
use crate::syntax::{Form, NodeId};
use inference::{Inference, Returned};
use rustc_hash::{FxHashMap, FxHashSet};
use smelt_tast::{Expr, ExprKind, Function, Interpreter, LabelId, Local, LocalId, Span, Table, TypeId, id};
use std::rc::Rc;
use values::Value;
use variables::{Binding, Variable};

id!(FrameId);
id!(ScopeId);
id!(VariableId);

/// Types only widen, so they settle long before so many readings of a body, or changes of its result.
const MOST_READINGS: usize = 24;

/// Whether an expression's value is needed.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Want {
    Effect,
    Value,
}

/// One reading of a method: the one being translated, or one that is passed a block.
struct Frame<'a> {
    facts: Rc<Facts<'a>>,
    /// The frame in whose text this one's send stands.
    sender: Option<FrameId>,
    /// Its function's place in `Body::builders`.
    depth: usize,
    result: TypeId,
    /// Where a `^` goes from a block that runs in another function.
    exit: LabelId,
    is_left: bool,
    returned: Vec<Returned>,
    receiver: Option<VariableId>,
    /// The blocks' variables that last as long as the method: by name those that verbatim C names, and with no name
    /// those whose addresses are taken.
    hoisted: Vec<(&'a str, VariableId)>,
}

struct Scope<'a> {
    parent: Option<ScopeId>,
    frame: FrameId,
    names: FxHashMap<&'a str, Binding>,
}

/// A function under construction.
struct Builder {
    function: Function,
    /// Its own local for each variable of an outer function that it uses.
    captures: Vec<(VariableId, LocalId)>,
    /// Its locals that verbatim C or a pointer may reach, which keep their whole scopes.
    pinned: FxHashSet<LocalId>,
}

#[derive(Default)]
pub struct Body<'a> {
    routine: Option<RoutineId>,
    builders: Vec<Builder>,
    frames: Table<FrameId, Frame<'a>>,
    scopes: Table<ScopeId, Scope<'a>>,
    scope: Option<ScopeId>,
    variables: Table<VariableId, Variable<'a>>,
    /// The receivers of the cascades under way, which are not evaluated again.
    evaluated: FxHashMap<NodeId, Value>,
    inference: Inference,
    /// For each frame whose result is inferred, where its estimate is kept.
    result_keys: FxHashMap<FrameId, inference::Key>,
    uses: Vec<Use>,
    interpreter: Option<Interpreter>,
    /// How many copies this reading has made: of methods that are passed blocks, and of blocks for members.
    expansions: usize,
}

impl<'a> Translator<'a> {
    /// Answers whether its summary has changed.
    pub(super) fn translate_routine(&mut self, id: RoutineId) -> bool {
        let outer = std::mem::take(&mut self.diagnostics);
        let mut inference = Inference::default();
        let is_settled = self.routines[id].changes >= MOST_READINGS;
        let settled = self.routines[id].summary.filter(|_| is_settled);
        let mut readings = 0;
        let (function, constant) = loop {
            readings += 1;
            self.diagnostics.clear();
            inference.start(readings >= MOST_READINGS);
            self.body = Body { routine: Some(id), inference, ..Body::default() };
            let outcome = self.read_routine(id, settled.map(|summary| summary.result));
            inference = std::mem::take(&mut self.body.inference);
            if !inference.has_changed {
                break outcome;
            }
        };
        let summary = settled.unwrap_or(Summary { result: function.result, constant });
        self.file.symbols.entry(function.name.clone()).or_default().interpreter = self.body.interpreter.take();
        let routine = &mut self.routines[id];
        self.program.functions[routine.function] = function;
        routine.diagnostics = std::mem::replace(&mut self.diagnostics, outer);
        routine.uses = std::mem::take(&mut self.body.uses);
        let has_changed = routine.summary.replace(summary) != Some(summary);
        routine.changes += usize::from(has_changed);
        has_changed
    }

    /// Its function, and the number that it always answers.
    fn read_routine(&mut self, id: RoutineId, settled: Option<TypeId>) -> (Function, Option<i128>) {
        let facts = self.routines[id].facts.clone();
        let method = facts.method;
        let Function { name, comment, linkage, inlining, .. } = &self.program.functions[self.routines[id].function];
        let function = Function {
            comment: comment.clone(),
            linkage: *linkage,
            inlining: *inlining,
            ..Function::new(name.clone(), TypeId::VOID, method.span)
        };
        let receiver = format!("self_in_{name}");
        self.body.builders.push(Builder { function, captures: Vec::new(), pinned: FxHashSet::default() });
        self.enter_frame(facts.clone(), None, settled.or(facts.pragmas.result), &receiver);
        for (&parameter, ty) in method.parameters.iter().zip(&facts.parameters) {
            self.bind_parameter(parameter, *ty);
        }
        if let Some(global) = self.routines[id].folded {
            self.bind_folded(global);
        }
        self.note_localized(&facts);
        let (body, _) = self.frame_body(settled.or(facts.pragmas.result).is_none());
        let Frame { result, returned, .. } = &self.body.frames[FrameId(0)];
        let is_one_return =
            matches!(self.ast.body(method.body).statements, &[only] if matches!(self.ast.form(only), Form::Return(_)));
        let may_fold = is_one_return
            && method.parameters.is_empty()
            && !matches!(facts.pragmas.inline, Inline::No | Inline::Never);
        let constant = match &returned[..] {
            [only] if may_fold => only.known.and_then(|number| self.wrapped(*result, number)),
            _ => None,
        };
        let result = *result;
        (self.close_function(body, result).function, constant)
    }

    /// Starts on a method, in the innermost function. Its result is inferred if none is given.
    fn enter_frame(&mut self, facts: Rc<Facts<'a>>, sender: Option<FrameId>, result: Option<TypeId>, receiver: &str) {
        let result = result.unwrap_or_else(|| self.estimated_result(facts.method.body));
        let (depth, exit) = (self.body.builders.len() - 1, self.function().new_label());
        let receiver_type = facts.receiver;
        let (returned, hoisted) = Default::default();
        let frame = self.body.frames.push(Frame {
            facts,
            sender,
            depth,
            result,
            exit,
            is_left: false,
            returned,
            receiver: None,
            hoisted,
        });
        self.body.scope = Some(self.body.scopes.push(Scope { parent: None, frame, names: FxHashMap::default() }));
        self.body.frames[frame].receiver = receiver_type.map(|ty| self.add_parameter("self", receiver.into(), ty));
    }

    /// The statements of the present frame's method, whose parameters are bound, and the type that its `^`s ask for.
    fn frame_body(&mut self, infers_result: bool) -> (Expr, TypeId) {
        let id = self.frame_id();
        let method = self.frame().facts.method;
        let (mut parts, last) = self.sequence(method.body, method.span.end, None, Want::Effect);
        let Frame { result, exit, is_left, .. } = self.body.frames[id];
        let ends = last.expr.ty == TypeId::NEVER;
        parts.push(last.expr);
        if !ends {
            let end = Span { start: self.ast[method.body].span.end.saturating_sub(1), ..self.ast[method.body].span };
            parts.push(self.zero(result, end).wrap(ExprKind::Return, TypeId::NEVER));
        }
        let hoisted: Vec<VariableId> = self.body.frames[id].hoisted.iter().map(|(_, variable)| *variable).collect();
        let declarations: Vec<Expr> =
            hoisted.into_iter().map(|variable| self.declare_zeroed(variable, method.span)).collect();
        let mut body = Expr::block(declarations.into_iter().chain(parts).collect(), method.span);
        if is_left {
            body =
                body.wrap(|body| ExprKind::Escape { label: exit, body }, result).wrap(ExprKind::Return, TypeId::NEVER);
        }
        (body, if infers_result { self.infer_result(id) } else { result })
    }

    fn close_function(&mut self, mut body: Expr, result: TypeId) -> Builder {
        let mut builder = self.body.builders.pop().expect("a function is open");
        if self.simulates {
            self.refuse_foreign_types(&builder.function, &body);
        }
        declarations::sink(&mut body, &builder.pinned);
        builder.function.captures = builder.captures.iter().map(|(_, local)| *local).collect();
        (builder.function.body, builder.function.result) = (Some(body), result);
        builder
    }

    /// A simulation can point at what a header declares, but cannot hold it.
    fn refuse_foreign_types(&mut self, function: &Function, body: &Expr) {
        let mut found: Vec<(TypeId, Span)> = Vec::new();
        body.walk(&mut |part| found.push((part.ty, part.span)));
        found.extend(function.parameters.iter().map(|&local| (function.locals[local].ty, function.span)));
        let mut seen = FxHashSet::default();
        for (ty, span) in found {
            if seen.insert(ty) && !self.has_layout(ty) && ty != self.c.unknown {
                self.needs_c(span, format!("the type `{}`", self.spelling(ty)));
            }
        }
    }

    fn function(&mut self) -> &mut Function {
        &mut self.body.builders.last_mut().expect("a function is open").function
    }

    fn local(&self, local: LocalId) -> &Local {
        &self.body.builders.last().expect("a function is open").function.locals[local]
    }

    fn scope_id(&self) -> ScopeId {
        self.body.scope.expect("a scope is open")
    }

    fn frame_id(&self) -> FrameId {
        self.body.scopes[self.scope_id()].frame
    }

    fn frame(&self) -> &Frame<'a> {
        &self.body.frames[self.frame_id()]
    }

    fn note_use(&mut self, entity: Entity) {
        self.body.uses.push(Use { entity, is_spelt: false });
    }
}
