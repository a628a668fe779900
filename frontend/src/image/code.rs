//! Copies functions, and rids them of the primitives that only the evaluator has.

use super::{Tracer, Work, failure};
use crate::eval::Stop;
use rustc_hash::FxHashMap;
use smelt_tast::{Check, Constant, Expr, ExprKind, Function, FunctionId, Linkage, Name, Primitive, Span, TypeId};
use std::collections::VecDeque;
use std::collections::hash_map::Entry;

/// Among the open program's functions.
#[derive(Default)]
pub struct DirectCalls {
    callees: FxHashMap<FunctionId, Vec<(FunctionId, Span)>>,
    uses_compiler: FxHashMap<FunctionId, Span>,
}

fn needs_compiler(name: &str) -> String {
    format!("`{name}` needs the compiler, which a built program does not have")
}

/// The value of a condition that `HasCompiler` decides.
fn without_compiler(condition: &Expr) -> Option<bool> {
    match &condition.kind {
        ExprKind::Primitive { primitive: Primitive::HasCompiler, .. } => Some(false),
        ExprKind::Primitive { primitive: Primitive::Not, arguments } => without_compiler(&arguments[0]).map(|it| !it),
        ExprKind::Block(parts) if parts.len() == 1 => without_compiler(&parts[0]),
        ExprKind::If { condition, then, otherwise } => {
            let arm = if without_compiler(condition)? { then } else { otherwise };
            arm.as_constant().map(|value| *value == Constant::boolean(true)).or_else(|| without_compiler(arm))
        }
        _ => None,
    }
}

impl Tracer<'_> {
    pub(super) fn function(&mut self, open: FunctionId) -> FunctionId {
        if let Some(&known) = self.functions.get(&open) {
            return known;
        }
        let id = self.image.functions.push(Function::new("", TypeId::VOID, Span::NONE));
        self.functions.insert(open, id);
        self.schedule(Work::Function(open));
        id
    }

    pub(super) fn copy_function(&mut self, open: FunctionId) -> Result<(), Stop> {
        let function = &self.open().functions[open];
        if function.template.is_some() && !self.through_c {
            return Err(self.refuse_c_text(open));
        }
        if function.body.is_none() && matches!(function.linkage, Linkage::Internal | Linkage::Export) {
            self.embedder.analyze(open)?;
        }
        let mut function = self.open().functions[open].clone();
        if let Some(body) = &mut function.body {
            self.copy_expression(body, open)?;
        }
        self.image.functions[self.functions[&open]] = function;
        Ok(())
    }

    fn copy_expression(&mut self, expr: &mut Expr, within: FunctionId) -> Result<(), Stop> {
        if !self.open().sources.is_library(expr.span) {
            self.origin = expr.span;
        }
        let (ty, span) = (expr.ty, expr.span);
        match &mut expr.kind {
            ExprKind::If { condition, then, otherwise } => {
                let asks_for_c = matches!(condition.kind, ExprKind::Primitive { primitive: Primitive::ThroughC, .. });
                if let Some(truth) = without_compiler(condition).or(asks_for_c.then_some(self.through_c)) {
                    expr.kind = ExprKind::Block(vec![if truth { then.take() } else { otherwise.take() }]);
                }
            }
            ExprKind::Constant(value) => *value = self.constant(ty, value)?,
            ExprKind::Global(global) => *global = self.global(*global),
            ExprKind::Field { base, index, .. } => self.use_field(base.ty, *index),
            ExprKind::Call { function, .. } => *function = self.callee(within, *function, span),
            ExprKind::Closure { function, .. } => {
                *function = self.callee(within, *function, span);
                self.make_live(ty);
            }
            ExprKind::Send { message, .. } => *message = self.message(*message),
            ExprKind::New { .. } => self.make_live(ty),
            ExprKind::Box(value) => self.make_live(value.ty),
            ExprKind::Try { .. } if self.image.check_failed.is_none() => {
                let function = self.embedder.check_failed()?;
                self.image.check_failed = Some(self.function(function));
            }
            ExprKind::Primitive { primitive, arguments } => match primitive {
                Primitive::SmallInteger => self.make_live(TypeId::SMALL_INTEGER),
                Primitive::TypeOf => self.ask_for_types(),
                Primitive::HandleValue if self.embedder.parts().0.has_handles() => {
                    return Err(self.cannot_keep("a handle"));
                }
                Primitive::HasCompiler => *expr = Expr::boolean(false, span),
                Primitive::Compiler => {
                    self.calls.uses_compiler.entry(within).or_insert(span);
                    let message = needs_compiler(&self.open().functions[within].name);
                    *expr = Expr::new(ExprKind::Fail(Check::Other, message.into()), TypeId::NEVER, span);
                }
                Primitive::ImageSymbols => {
                    *expr = self.image_symbols(span)?.wrap(ExprKind::Cast, ty);
                    return Ok(());
                }
                Primitive::Perform => {
                    let mut send = self.perform_send(std::mem::take(arguments), span)?;
                    self.copy_parts(&mut send, within)?;
                    *expr = if ty == TypeId::ANY { send } else { send.wrap(ExprKind::Cast, ty) };
                    return Ok(());
                }
                _ => {}
            },
            _ => {}
        }
        self.copy_parts(expr, within)
    }

    fn copy_parts(&mut self, expr: &mut Expr, within: FunctionId) -> Result<(), Stop> {
        let mut outcome = Ok(());
        expr.each_child_mut(|part| {
            if outcome.is_ok() {
                outcome = self.copy_expression(part, within);
            }
        });
        outcome
    }

    fn callee(&mut self, caller: FunctionId, callee: FunctionId, call: Span) -> FunctionId {
        self.calls.callees.entry(caller).or_default().push((callee, call));
        self.function(callee)
    }

    fn refuse_c_text(&self, import: FunctionId) -> Stop {
        let first_call = |callee: FunctionId| {
            let calls = self.calls.callees.iter().flat_map(|(&caller, calls)| calls.iter().map(move |it| (caller, it)));
            calls.filter(|(_, call)| call.0 == callee).map(|(caller, call)| (caller, call.1)).min_by_key(|it| it.0)
        };
        let chain = std::iter::successors(first_call(import), |&(caller, _)| first_call(caller)).take(2);
        let trace = chain.map(|(function, span)| (self.open().functions[function].name.clone(), span)).collect();
        let name = self.open().functions[import].comment.as_deref().unwrap_or_default();
        let message = format!("the native back end cannot compile `{name}`, which has only C text and no Sysmel body");
        failure(message, "use `--backend c`", trace)
    }

    /// What is reached only by way of a send may never run, so there it is enough that it raises.
    pub(super) fn refuse_direct_uses_of_compiler(&self, roots: impl Iterator<Item = FunctionId>) -> Result<(), Stop> {
        let mut queue: VecDeque<FunctionId> = roots.collect();
        let mut callers: FxHashMap<_, Option<(FunctionId, Span)>> = queue.iter().map(|&root| (root, None)).collect();
        while let Some(function) = queue.pop_front() {
            if let Some(&span) = self.calls.uses_compiler.get(&function) {
                let chain = std::iter::successors(Some((function, span)), |(callee, _)| callers[callee]);
                let named = |(function, span)| (Name::clone(&self.open().functions[function].name), span);
                let trace: Vec<(Name, Span)> = chain.map(named).collect();
                // The function that the user's code calls.
                let in_library = trace.iter().take_while(|(_, span)| self.open().sources.is_library(*span)).count();
                let message = needs_compiler(&trace[in_library.saturating_sub(1)].0);
                return Err(failure(message, "do this at compile time, or run it with `--backend eval`", trace));
            }
            for &(callee, call) in self.calls.callees.get(&function).into_iter().flatten() {
                if let Entry::Vacant(caller) = callers.entry(callee) {
                    caller.insert(Some((function, call)));
                    queue.push_back(callee);
                }
            }
        }
        Ok(())
    }
}
