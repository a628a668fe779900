//! Makes failure and unwinding explicit, which brings the program to `Stage::Ordered`.
//!
//! Invariant: the flag `Program::unwinding` is set from an `Unwind` until its landing, and meanwhile functions do
//! nothing but return. It is tested only after a call that can unwind, and only where a `Try` can be running. A failed
//! check always unwinds, so it needs no test and costs the path that passes nothing.

use super::sites::{Positions, Sites, new_site};
use super::structure::{close, completes, nested, parts};
use crate::effects::{Analysis, Effects};
use crate::passes::edit::{self, Editor, edit_bodies, jump, new_global, read_global, text, when};
use crate::{
    Constant, Expr, ExprKind, Function, FunctionId, GlobalId, LabelId, Linkage, Primitive, Program, Span, Stage,
    TypeId, TypeKind,
};

pub fn run(program: &mut Program) {
    let analysis = Analysis::of(program);
    let sites = Sites::of(program, &analysis);
    let site = new_site(program);
    let flag = new_global(program, "unwinding", Expr::boolean(false, Span::NONE));
    let (position, message) = (("position", TypeId::C_STRING), ("message", TypeId::C_STRING));
    let length = ("length", program.target.size_type());
    let returning = let_never_return(program, &analysis);
    let fail = declare(program, "smelt_fail", &[position, message]);
    let abort = declare(program, "smelt_abort", &[position, message, length]);
    edit_bodies(program, |editor, body| {
        let positions = Positions::install(editor, &sites, site, body);
        let mut unwinder =
            Unwinder { editor, analysis: &analysis, positions, flag, fail, abort, returning, landing: None };
        unwinder.list(parts(body));
    });
    program.check_failed = None;
    program.unwinding = Some(flag);
    program.stage = Stage::Ordered;
}

fn declare(program: &mut Program, name: &str, parameters: &[(&str, TypeId)]) -> FunctionId {
    let mut function = Function::new(name, TypeId::NEVER, Span::NONE);
    function.linkage = Linkage::Runtime;
    for &(name, ty) in parameters {
        function.add_parameter(name, ty);
    }
    program.functions.push(function)
}

/// A function that unwinds returns, as C sees it, so its result cannot stay `Never`. All that are called indirectly
/// change alike, as they must share their types. Answers whether anything can unwind.
fn let_never_return(program: &mut Program, analysis: &Analysis) -> bool {
    let graph = &analysis.graph;
    let unwinds = |id| analysis.runs_under_try(id) && analysis.function(id).contains(Effects::UNWINDS);
    if !program.functions.ids().any(unwinds) {
        return false;
    }
    for id in program.functions.ids() {
        let mut callers = graph.callers(graph.nodes.function(id)).iter().map(|edge| edge.from);
        let is_indirect = callers.any(|node| graph.nodes.as_function(node).is_none() && node != graph.nodes.foreign());
        let function = &mut program.functions[id];
        if function.result == TypeId::NEVER && function.body.is_some() && (is_indirect || unwinds(id)) {
            function.result = TypeId::VOID;
            function.only_unwinds = true;
        }
    }
    let of_types = program.types.table.rows_mut().iter_mut().filter_map(|ty| match &mut ty.kind {
        TypeKind::Function(signature) | TypeKind::FunctionPointer(signature) => Some(signature),
        _ => None,
    });
    let of_messages = program.messages.rows_mut().iter_mut().map(|message| &mut message.signature);
    for signature in of_types.chain(of_messages).filter(|signature| signature.result == TypeId::NEVER) {
        signature.result = TypeId::VOID;
    }
    true
}

/// The part of a statement where a call that stands alone may be.
pub fn whole_value(statement: &mut Expr) -> &mut Expr {
    match statement.kind {
        ExprKind::Let { ref mut value, .. }
        | ExprKind::Assign { ref mut value, .. }
        | ExprKind::Return(ref mut value) => value,
        _ => statement,
    }
}

fn only_unwinds(arm: &Expr) -> bool {
    let ExprKind::Block(parts) = &arm.kind else { return false };
    matches!(parts[..], [Expr { kind: ExprKind::Primitive { primitive: Primitive::Unwind, .. }, .. }])
}

struct Unwinder<'a, 'b> {
    editor: &'a mut Editor<'b>,
    analysis: &'a Analysis,
    positions: Positions,
    flag: GlobalId,
    fail: FunctionId,
    abort: FunctionId,
    /// Whether indirect calls that were `Never` now return.
    returning: bool,
    /// That of the function's own innermost `Try`.
    landing: Option<LabelId>,
}

impl Unwinder<'_, '_> {
    fn is_guarded(&self) -> bool {
        self.landing.is_some() || self.analysis.runs_under_try(self.editor.id)
    }

    fn flag(&self, span: Span) -> Expr {
        read_global(self.editor.program, self.flag, span)
    }

    fn set_flag(&self, value: bool, span: Span) -> Expr {
        Expr::assign(self.flag(span), Expr::boolean(value, span), span)
    }

    /// The jump that carries the unwinding on.
    fn leave(&self, span: Span) -> Expr {
        match (self.landing, self.editor.function().result) {
            (Some(landing), _) => jump(ExprKind::Goto(landing), span),
            (None, TypeId::NEVER) => self.unreachable(span),
            (None, result) => jump(ExprKind::Return(Box::new(edit::zero(self.editor.types(), result, span))), span),
        }
    }

    fn unreachable(&self, span: Span) -> Expr {
        let arguments = vec![text("smelt", span), text("unwinding has nowhere to land", span)];
        Expr::call(self.fail, arguments, TypeId::NEVER, span)
    }

    fn list(&mut self, list: &mut Vec<Expr>) {
        for statement in std::mem::take(list) {
            self.statement(statement, list);
        }
    }

    fn statement(&mut self, mut statement: Expr, out: &mut Vec<Expr>) {
        let span = statement.span;
        match &mut statement.kind {
            // The outermost landing is always the one that was meant.
            ExprKind::If { condition, then, otherwise }
                if !self.is_guarded()
                    && only_unwinds(then)
                    && edit::is_empty(otherwise)
                    && self.editor.effects(self.analysis, condition).is_removable() => {}
            ExprKind::Try { body, landing } => self.attempt(parts(body), parts(landing), span, out),
            ExprKind::Fail(check, message) => {
                let (position, message) = (self.positions.at(self.editor, span), text(message, span));
                match self.editor.program.check_failed.filter(|_| self.is_guarded()) {
                    Some(raise) => {
                        let kind = Expr::integer(*check as i64, TypeId::UINT8, span);
                        self.simple(Expr::call(raise, vec![kind, message, position], TypeId::NEVER, span), out);
                    }
                    None => out.push(Expr::call(self.fail, vec![position, message], TypeId::NEVER, span)),
                }
            }
            ExprKind::Primitive { primitive: Primitive::Unwind, .. } if self.is_guarded() => {
                out.extend([self.set_flag(true, span), self.leave(span)]);
            }
            ExprKind::Primitive { primitive: Primitive::Unwind, .. } => out.push(self.unreachable(span)),
            ExprKind::Primitive { primitive: Primitive::Abort, arguments } => {
                arguments.rotate_right(1);
                out.push(Expr::call(self.abort, std::mem::take(arguments), TypeId::NEVER, span));
            }
            _ => {
                nested(&mut statement).into_iter().for_each(|inner| self.list(inner));
                self.simple(statement, out);
            }
        }
    }

    fn attempt(&mut self, body: &mut Vec<Expr>, landing: &mut Vec<Expr>, span: Span, out: &mut Vec<Expr>) {
        self.editor.function_mut().lands = true;
        let label = self.editor.new_label();
        let outer = self.landing.replace(label);
        let goes_on = completes(body);
        self.list(body);
        self.landing = outer;
        self.list(landing);
        close(std::mem::take(body), label, span, out);
        landing.insert(0, self.set_flag(false, span));
        if goes_on {
            out.push(when(self.flag(span), std::mem::take(landing)));
        } else {
            out.append(landing);
        }
    }

    fn simple(&mut self, mut statement: Expr, out: &mut Vec<Expr>) {
        let span = statement.span;
        let is_return = matches!(statement.kind, ExprKind::Return(_));
        let is_assignment = matches!(statement.kind, ExprKind::Assign { .. });
        let call = whole_value(&mut statement);
        let restore = self.hide_handlers(call, span, out);
        let program = &*self.editor.program;
        let returns = match call.kind {
            ExprKind::Call { function, .. } => program.functions[function].only_unwinds,
            ExprKind::Send { .. } | ExprKind::Apply { .. } => self.returning,
            _ => false,
        };
        if call.ty == TypeId::NEVER && returns {
            call.ty = TypeId::VOID;
            return out.extend([statement, self.leave(span)]);
        }
        let is_call = matches!(call.kind, ExprKind::Call { .. } | ExprKind::Send { .. } | ExprKind::Apply { .. });
        let may_unwind = is_call
            && call.ty != TypeId::NEVER
            && self.is_guarded()
            && self.analysis.own(program, self.editor.id, call).contains(Effects::UNWINDS);
        let is_tested = may_unwind && (self.landing.is_some() || !is_return);
        let test = is_tested.then(|| when(self.flag(span), vec![self.leave(span)]));
        let sequel: Vec<Expr> = restore.into_iter().chain(test).collect();
        // A landing in this function must find its variables as they were.
        if is_return && !sequel.is_empty() || is_assignment && is_tested && self.landing.is_some() {
            out.push(self.editor.spill(call));
            out.extend(sequel);
            out.push(statement);
        } else {
            out.push(statement);
            out.extend(sequel);
        }
    }

    /// Each entry from C starts with no handlers. Answers the statement that brings them back after the call.
    fn hide_handlers(&mut self, call: &mut Expr, span: Span, out: &mut Vec<Expr>) -> Option<Expr> {
        // With no `Try` running there are none, and this may be a thread that must leave the chain alone.
        let handlers = self.editor.program.handlers.filter(|_| self.is_guarded())?;
        let own = self.analysis.reentry(self.editor.program, call)?;
        let chain = read_global(self.editor.program, handlers, span);
        let restore = (call.ty != TypeId::NEVER).then(|| {
            let mut saved = chain.clone();
            out.push(self.editor.spill(&mut saved));
            Expr::assign(chain.clone(), saved, span)
        });
        // No argument misses the handlers: one that could signal would stand alone, before this.
        let mut hide = Expr::assign(chain.clone(), edit::zero(self.editor.types(), chain.ty, span), span);
        if let ExprKind::Apply { callee, .. } = &mut call.kind {
            if !own.is_empty() && !self.editor.is_fixed(callee) {
                out.push(self.editor.spill(callee));
            }
            let address = |function| Expr::constant(Constant::Function(function), callee.ty, span);
            let differs = |function| edit::test(Primitive::NotEqual, (**callee).clone(), address(function));
            if let Some(is_foreign) = own.into_iter().map(differs).reduce(edit::both) {
                hide = when(is_foreign, vec![hide]);
            }
        }
        out.push(hide);
        restore
    }
}
