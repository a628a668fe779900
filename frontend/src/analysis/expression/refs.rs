//! Refs.
//!
//! Invariants: nothing immutable is written through a ref, and no ref outlives its variable.

use super::coercion::{failure, when};
use crate::analysis::functions::FunctionInfo;
use crate::analysis::names::frame::after;
use crate::analysis::prelude::*;
use smelt_tast::{Local, lies_in_packed_struct, place_root};

/// An immutable value or a temporary, passed by ref: right only if the callee turns out not to write through it.
struct Loan {
    function: FunctionId,
    parameter: LocalId,
    refusal: Diagnostic,
}

#[derive(Default)]
pub(in crate::analysis) struct Loans {
    open: Vec<Loan>,
    /// For each type of ref, the function of the closures in which the top level keeps one.
    keepers: FxHashMap<TypeId, FunctionId>,
    /// Those of the closures whose place cannot be written, with the reason.
    pub unwritable: FxHashMap<ObjectId, Diagnostic>,
}

impl Compiler {
    /// A ref to a place that may be written.
    pub(super) fn lend(&mut self, place: Expr) -> Outcome<Expr> {
        if !self.is_place(&place) && place.as_constant().is_none() {
            return self.fail(place.span, "a `ref` needs a variable, a field or an element, but this is a value");
        }
        self.require_mutable(&place)?;
        self.ref_to(place)
    }

    pub(super) fn ref_to(&mut self, place: Expr) -> Outcome<Expr> {
        self.refuse_packed(&place)?;
        let ty = self.program.types.intern(TypeKind::Ref(place.ty));
        Ok(match place.kind {
            ExprKind::Deref(reference) if reference.ty == ty => *reference,
            _ => place.wrap(ExprKind::RefOf, ty),
        })
    }

    pub(in crate::analysis) fn may_be_misaligned(&self, place: &Expr) -> bool {
        lies_in_packed_struct(&self.program.types, place) && self.program.layouts().of(place.ty).alignment > 1
    }

    pub(super) fn refuse_packed(&mut self, place: &Expr) -> Outcome<()> {
        if self.may_be_misaligned(place) {
            let message = "a field of a packed struct may be misaligned, so nothing can refer to it";
            return self.fail_with_help(place.span, message, "copy it to a variable first");
        }
        Ok(())
    }

    /// Passes `value` to a `ref` parameter of a known function. A temporary gets a local, at the end of `steps`.
    pub(in crate::analysis) fn lend_to(
        &mut self,
        value: Expr,
        function: FunctionId,
        position: usize,
        steps: &mut Vec<Expr>,
    ) -> Outcome<Expr> {
        if let Some(refusal) = self.immutability(&value) {
            let callee = &self.program.functions[function];
            let refusal = refusal.note(callee.span, format!("`{}` changes it", callee.name));
            self.loans.open.push(Loan { function, parameter: callee.parameters[position], refusal });
        }
        let place = if self.is_place(&value) { value } else { self.store(value, false, steps) };
        self.ref_to(place)
    }

    pub(in crate::analysis) fn check_loans(&mut self) -> Outcome<()> {
        let mut harmless = FxHashSet::default();
        for Loan { function, parameter, mut refusal } in std::mem::take(&mut self.loans.open) {
            let mut visited = FxHashSet::default();
            if !harmless.contains(&(function, parameter)) && self.writes_through(function, parameter, &mut visited)? {
                refusal.notes.retain(|(span, _)| !self.program.sources.is_library(*span));
                self.report(refusal);
            } else {
                harmless.extend(visited);
            }
        }
        Ok(())
    }

    pub(in crate::analysis) fn writes_through(
        &mut self,
        function: FunctionId,
        reference: LocalId,
        visited: &mut FxHashSet<(FunctionId, LocalId)>,
    ) -> Outcome<bool> {
        if !visited.insert((function, reference)) {
            return Ok(false);
        }
        match self.analyze_function(function) {
            Err(Stop::Reported) => return Ok(false),
            other => other?,
        }
        let Some(body) = &self.program.functions[function].body else { return Ok(true) };
        let (mut aliases, mut passed, mut writes) = (vec![reference], Vec::new(), false);
        body.walk(&mut |part| {
            let derived = |value: &Expr| self.derives_from(value, &aliases);
            let is_ref = |value: &Expr| self.referent(value.ty).is_some() && derived(value);
            match &part.kind {
                ExprKind::Assign { place, .. } | ExprKind::AddressOf(place) => writes |= derived(place),
                ExprKind::Let { local, value } if is_ref(value) => aliases.push(*local),
                ExprKind::Send { arguments, .. } | ExprKind::Apply { arguments, .. } => {
                    writes |= arguments.iter().any(is_ref);
                }
                ExprKind::Call { function, arguments } => {
                    let pairs = std::iter::zip(arguments, &self.program.functions[*function].parameters);
                    passed.extend(pairs.filter(|(argument, _)| is_ref(argument)).map(|(_, to)| (*function, *to)));
                }
                ExprKind::Closure { function, captures } => {
                    let pairs = std::iter::zip(captures, &self.program.functions[*function].captures);
                    passed.extend(pairs.filter(|(local, _)| aliases.contains(local)).map(|(_, to)| (*function, *to)));
                }
                _ => {}
            }
        });
        for (callee, parameter) in passed {
            writes = writes || self.writes_through(callee, parameter, visited)?;
        }
        Ok(writes)
    }

    /// Whether a ref or a place may lie where one of these refs leads.
    fn derives_from(&self, value: &Expr, refs: &[LocalId]) -> bool {
        let mut found = false;
        self.each_source(value, &mut |local| found |= refs.contains(&local));
        found
    }

    /// Visits each local that a place may be part of, or through which a place or a ref may be reached.
    fn each_source(&self, value: &Expr, visit: &mut impl FnMut(LocalId)) {
        let value = place_root(&self.program.types, value);
        match &value.kind {
            ExprKind::Local(local) => visit(*local),
            ExprKind::RefOf(place) => self.each_source(place, visit),
            ExprKind::Block(parts) => parts.last().into_iter().for_each(|last| self.each_source(last, visit)),
            ExprKind::Field { .. } | ExprKind::Element { .. } => {}
            _ => value.each_child(|child| {
                if self.referent(child.ty).is_some() {
                    self.each_source(child, visit);
                }
            }),
        }
    }

    /// The locals of this function that a ref may point into.
    pub(in crate::analysis) fn ref_targets(&self, reference: &Expr) -> Vec<LocalId> {
        let (frame, mut targets) = (self.frames.top(), Vec::new());
        if self.referent(reference.ty).is_some() {
            self.each_source(reference, &mut |local| match self.referent(frame.function.locals[local].ty) {
                Some(_) => targets.extend(frame.ref_targets.get(&local).into_iter().flatten()),
                None => targets.push(local),
            });
        }
        targets.sort();
        targets.dedup();
        targets
    }

    /// [`Self::hold`], for what may be a ref.
    pub(in crate::analysis) fn hold_ref(&mut self, value: Expr, steps: &mut Vec<Expr>) -> Expr {
        let targets = self.ref_targets(&value);
        let held = self.hold(value, steps);
        if let ExprKind::Local(local) = held.kind {
            self.note_ref(local, targets, false);
        }
        held
    }

    /// In an eager frame, runs a call that answers a ref. No constant is a ref, so a closure keeps it, and the result is
    /// a call of that.
    pub(in crate::analysis) fn force_ref(&mut self, call: Expr) -> Outcome<Expr> {
        let (ty, span) = (call.ty, call.span);
        let refusal = self.immutability(&self.dereference(call.clone()));
        let (function, local) = (self.keeper_of(ty), self.new_local("", ty, false));
        let closure =
            Expr::new(ExprKind::Closure { function, captures: vec![local] }, self.closure_type(function), span);
        let closure = self.force_if_eager(after(vec![Expr::declare(local, call)], closure))?;
        self.loans.unwritable.extend(self.constant_object(&closure).zip(refusal));
        Ok(closure.wrap(|callee| ExprKind::Apply { callee, arguments: Vec::new(), checked: false }, ty))
    }

    fn keeper_of(&mut self, ty: TypeId) -> FunctionId {
        if let Some(&keeper) = self.loans.keepers.get(&ty) {
            return keeper;
        }
        let mut keeper = Function::new("kept ref", ty, Span::NONE);
        let kept = keeper.locals.push(Local::new("kept", ty));
        (keeper.captures, keeper.body) = (vec![kept], Some(Expr::local(kept, ty, Span::NONE)));
        let keeper = self.add_function(keeper, FunctionInfo::done());
        self.loans.keepers.insert(ty, keeper);
        keeper
    }

    pub(in crate::analysis) fn note_ref(&mut self, local: LocalId, targets: Vec<LocalId>, read_only: bool) {
        let frame = self.frames.top_mut();
        frame.ref_targets.extend((!targets.is_empty()).then_some((local, targets)));
        frame.read_only.extend(read_only.then_some(local));
    }

    /// Refuses a ref that leaves the scope of the locals from `first_local` on, if it may point into one.
    pub(in crate::analysis) fn refuse_escaping_ref(&mut self, value: &Expr, first_local: LocalId) -> Outcome<()> {
        let Some(target) = self.ref_targets(value).pop().filter(|&target| target >= first_local) else { return Ok(()) };
        let name = &self.frames.top().function.locals[target].name;
        let name = if name.is_empty() { "a temporary value".to_owned() } else { format!("`{name}`") };
        let span = match &value.kind {
            ExprKind::Block(parts) => parts.last().map_or(value.span, |last| last.span),
            _ => value.span,
        };
        self.fail(span, format!("this refers to {name}, which may be gone before it is used"))
    }

    /// Makes a closure that holds refs fail if it is called after the function that lent them has ended.
    pub(in crate::analysis) fn guard_captured_refs(&mut self, body: Expr) -> Expr {
        let function = &self.frames.top().function;
        if !function.captures.iter().any(|&local| self.referent(function.locals[local].ty).is_some()) {
            return body;
        }
        let (span, alive) = (function.span, self.frames.capture_alive_flag());
        let dead = self.negate(Expr::local(alive, TypeId::BOOLEAN, span));
        let message = "this closure uses a `ref`, or a struct's `self`, of a call that has ended";
        after(vec![when(dead, failure(Check::Other, message, span))], body)
    }

    /// Clears the flag that [`Self::guard_captured_refs`] tests, however `body` ends.
    pub(in crate::analysis) fn guard_lent_refs(&mut self, mut body: Expr) -> Expr {
        let Some(alive) = self.frames.top_mut().alive.take() else { return body };
        let (span, label) = (body.span, self.frames.top_mut().function.new_label());
        let frame = self.frames.top();
        let ty = if frame.kind == crate::analysis::names::frame::FrameKind::Script {
            body.ty
        } else {
            frame.function.result
        };
        body.rewrite(&mut |part| {
            if let ExprKind::Return(value) = &mut part.kind {
                part.kind = ExprKind::Leave { label, value: Box::new(value.take()) };
            }
        });
        let end = Expr::assign(Expr::local(alive, TypeId::BOOLEAN, span), Expr::boolean(false, span), span);
        let landing = after(vec![end.clone()], Expr::primitive(Primitive::Unwind, Vec::new(), TypeId::NEVER, span));
        let body = body.wrap(|body| ExprKind::Escape { label, body }, ty);
        let mut steps = vec![Expr::declare(alive, Expr::boolean(true, span))];
        let result =
            self.store(body.wrap(|body| ExprKind::Try { body, landing: Box::new(landing) }, ty), false, &mut steps);
        steps.push(end);
        after(steps, result)
    }
}
