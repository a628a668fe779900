//! Places, assignment and refs.
//!
//! Invariants: nothing immutable is written, not even through a ref, and no ref outlives its variable.

use super::coercion::{failure, when};
use super::frame::after;
use super::prelude::*;

/// An immutable value or a temporary, passed by ref: right only if the callee turns out not to write through it.
struct Loan {
    function: FunctionId,
    parameter: LocalId,
    refusal: Diagnostic,
}

#[derive(Default)]
pub(super) struct Loans {
    open: Vec<Loan>,
}

impl Compiler {
    pub(super) fn referent(&self, ty: TypeId) -> Option<TypeId> {
        match self.program.types[ty].kind {
            TypeKind::Ref(to) => Some(to),
            _ => None,
        }
    }

    /// The place that a ref or a pointer leads to.
    pub(super) fn dereference(&self, value: Expr) -> Expr {
        let ty = self.program.types.pointee(value.ty).expect("a ref or a pointer");
        match value.kind {
            ExprKind::RefOf(place) => *place,
            _ => value.wrap(ExprKind::Deref, ty),
        }
    }

    /// The struct or fixed array of which this expression is a part.
    fn whole_of<'a>(&self, part: &'a Expr) -> Option<&'a Expr> {
        match &part.kind {
            ExprKind::Field { base, .. } | ExprKind::Element { base, .. } => {
                Some(&**base).filter(|base| !self.program.types.is_managed(base.ty))
            }
            _ => None,
        }
    }

    pub(super) fn outermost<'a>(&self, part: &'a Expr) -> &'a Expr {
        self.whole_of(part).map_or(part, |whole| self.outermost(whole))
    }

    pub(super) fn is_place(&self, value: &Expr) -> bool {
        match self.outermost(value).kind {
            ExprKind::Local(_) | ExprKind::Global(_) | ExprKind::Deref(_) => true,
            ExprKind::Field { .. } | ExprKind::Element { .. } => true,
            ExprKind::Unbox(_) => self.program.types.is_aggregate(self.outermost(value).ty),
            _ => false,
        }
    }

    /// Why a value cannot be written, if it cannot.
    pub(super) fn immutability(&self, value: &Expr) -> Option<Diagnostic> {
        let refuse = |message: String| Some(Diagnostic::error(value.span, message));
        let constant = |name: &str| {
            let name = if name.is_empty() { "this".to_owned() } else { format!("`{name}`") };
            refuse(format!("{name} is not mutable"))
                .map(|error| error.help("only a variable declared `mutable` can change"))
        };
        let temporary = || refuse("this is a temporary value, so a change to it would be lost".into());
        let frame = self.frames.top();
        match &self.outermost(value).kind {
            ExprKind::Local(local) => match &frame.function.locals[*local] {
                variable if variable.mutable && !frame.read_only.contains(local) => None,
                variable if variable.name.is_empty() => temporary(),
                variable => constant(&variable.name),
            },
            ExprKind::Global(global) if self.constants.frozen.contains(global) => {
                constant(&self.program.globals[*global].name)
            }
            ExprKind::Deref(pointer) => match (&self.program.types[pointer.ty].kind, &pointer.kind) {
                (TypeKind::Pointer { qualifiers, .. }, _) if qualifiers.constant => {
                    refuse(format!("nothing can be written through a `{}`", self.type_name(pointer.ty)))
                }
                (TypeKind::Ref(_), ExprKind::Local(local)) if frame.read_only.contains(local) => constant(""),
                (TypeKind::Ref(_), ExprKind::Call { arguments, .. }) => {
                    arguments.iter().find_map(|argument| match &argument.kind {
                        ExprKind::RefOf(place) => self.immutability(place),
                        _ => None,
                    })
                }
                _ => None,
            },
            ExprKind::Constant(_) => constant(self.source_name(value.span)),
            _ if self.is_place(value) => None,
            _ => temporary(),
        }
    }

    /// The text at `span`, if that is one name.
    fn source_name(&self, span: Span) -> &str {
        let text = self.program.sources.files[span.file].text.get(span.start as usize..span.end as usize);
        let is_name = |text: &&str| text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_:".contains(&byte));
        text.filter(is_name).unwrap_or("")
    }

    pub(super) fn require_mutable(&mut self, place: &Expr) -> Outcome<()> {
        self.immutability(place).map_or(Ok(()), |refusal| Err(self.report(refusal)))
    }

    /// The same place, with its operands evaluated once at the end of `steps`.
    pub(super) fn hold_place(&mut self, mut place: Expr, steps: &mut Vec<Expr>) -> Expr {
        let is_part = self.whole_of(&place).is_some();
        let read_only = self.immutability(&place).is_some();
        match &mut place.kind {
            ExprKind::Field { base, .. } | ExprKind::Element { base, .. } if is_part => {
                **base = self.hold_place(base.take(), steps);
            }
            ExprKind::Field { base, .. } | ExprKind::Element { base, .. } | ExprKind::Unbox(base) => {
                **base = self.hold(base.take(), steps);
            }
            ExprKind::Deref(pointer) => {
                let target = self.ref_target(pointer);
                **pointer = self.hold(pointer.take(), steps);
                if let ExprKind::Local(local) = pointer.kind {
                    self.note_ref(local, target, read_only);
                }
            }
            _ => {}
        }
        if let ExprKind::Element { index, .. } = &mut place.kind {
            **index = self.hold(index.take(), steps);
        }
        place
    }

    /// `place := value`, which answers the value.
    pub(super) fn assign(&mut self, place: Expr, value: NodeId, send: &Send) -> Outcome<Expr> {
        self.require_mutable(&place)?;
        if send.expected == Some(TypeId::VOID) {
            let value = self.analyze_as(value, send.env, place.ty)?;
            return Ok(Expr::assign(place, value, send.span));
        }
        let mut steps = Vec::new();
        let place = self.hold_place(place, &mut steps);
        let value = self.analyze_as(value, send.env, place.ty)?;
        let value = self.hold(value, &mut steps);
        steps.push(Expr::assign(place, value.clone(), send.span));
        Ok(after(steps, value))
    }

    /// A ref to a place that may be written.
    pub(super) fn lend(&mut self, place: Expr) -> Outcome<Expr> {
        if !self.is_place(&place) && place.as_constant().is_none() {
            return self.fail(place.span, "a `ref` needs a variable, a field or an element, but this is a value");
        }
        // A ref that a function answers is as mutable as the refs that it was given.
        if !matches!(self.outermost(&place).kind, ExprKind::Deref(_)) || self.immutability(&place).is_some() {
            self.require_mutable(&place)?;
        }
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

    pub(super) fn refuse_packed(&mut self, place: &Expr) -> Outcome<()> {
        let is_packed = |whole: &Expr| matches!(&self.program.types[whole.ty].kind, TypeKind::Struct(it) if it.packed);
        let mut wholes = std::iter::successors(self.whole_of(place), |part| self.whole_of(part));
        if wholes.any(is_packed) && self.program.layouts().of(place.ty).alignment > 1 {
            let message = "a field of a packed struct may be misaligned, so nothing can refer to it";
            return self.fail_with_help(place.span, message, "copy it to a variable first");
        }
        Ok(())
    }

    /// Passes `value` to a `ref` parameter of a known function. A temporary gets a local, at the end of `steps`.
    pub(super) fn lend_to(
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

    pub(super) fn check_loans(&mut self) -> Outcome<()> {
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

    fn writes_through(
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
        let value = self.outermost(value);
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

    /// The latest local of this function that a ref may point into.
    pub(super) fn ref_target(&self, reference: &Expr) -> Option<LocalId> {
        self.referent(reference.ty)?;
        let frame = self.frames.top();
        let mut latest = None;
        self.each_source(reference, &mut |local| {
            let is_ref = self.referent(frame.function.locals[local].ty).is_some();
            latest = latest.max(if is_ref { frame.ref_targets.get(&local).copied() } else { Some(local) });
        });
        latest
    }

    pub(super) fn note_ref(&mut self, local: LocalId, target: Option<LocalId>, read_only: bool) {
        let frame = self.frames.top_mut();
        frame.ref_targets.extend(target.map(|target| (local, target)));
        frame.read_only.extend(read_only.then_some(local));
    }

    /// Refuses a ref that leaves the scope of the locals from `first_local` on, if it may point into one.
    pub(super) fn refuse_escaping_ref(&mut self, value: &Expr, first_local: LocalId) -> Outcome<()> {
        match self.ref_target(value).filter(|&target| target >= first_local) {
            Some(target) => {
                let name = &self.frames.top().function.locals[target].name;
                let name = if name.is_empty() { "a temporary value".to_owned() } else { format!("`{name}`") };
                let span = match &value.kind {
                    ExprKind::Block(parts) => parts.last().map_or(value.span, |last| last.span),
                    _ => value.span,
                };
                self.fail(span, format!("this refers to {name}, which would be gone before it is used"))
            }
            None => Ok(()),
        }
    }

    /// Makes a closure that holds refs fail if it is called after the function that lent them has ended.
    pub(super) fn guard_captured_refs(&mut self, body: Expr) -> Expr {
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
    pub(super) fn guard_lent_refs(&mut self, mut body: Expr) -> Expr {
        let Some(alive) = self.frames.top_mut().alive.take() else { return body };
        let (span, label) = (body.span, self.frames.top_mut().function.new_label());
        let frame = self.frames.top();
        let ty = if frame.kind == super::frame::FrameKind::Script { body.ty } else { frame.function.result };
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

    /// `place address`: a pointer, or for what may lie in the heap a member pointer, which is a ref held as a value.
    pub(super) fn address_of(&mut self, place: Expr, span: Span) -> Outcome<Expr> {
        let place = match place.kind {
            ExprKind::Constant(_) => self.new_global("constant".into(), place, false, Qualifiers::default()),
            _ if self.is_place(&place) => place,
            _ => return self.fail(span, "only a variable, a field or an element has an address"),
        };
        let may_move = match &self.outermost(&place).kind {
            ExprKind::Local(_) | ExprKind::Global(_) => false,
            ExprKind::Deref(pointer) => self.referent(pointer.ty).is_some(),
            _ => true,
        };
        if may_move || self.program.types.holds_managed(place.ty) { self.lend(place) } else { self.raw_address(place) }
    }

    pub(super) fn raw_address(&mut self, place: Expr) -> Outcome<Expr> {
        self.refuse_packed(&place)?;
        let volatile = self.is_volatile(&place);
        let qualifiers = Qualifiers { constant: self.immutability(&place).is_some(), volatile, alignment: 0 };
        let ty = self.program.types.intern(TypeKind::Pointer { to: place.ty, qualifiers });
        Ok(place.wrap(ExprKind::AddressOf, ty))
    }

    fn is_volatile(&self, place: &Expr) -> bool {
        let own = match &place.kind {
            ExprKind::Local(local) => self.frames.top().function.locals[*local].qualifiers,
            ExprKind::Global(global) => self.program.globals[*global].qualifiers,
            ExprKind::Field { base, index, .. } => self.program.types.fields(base.ty)[*index as usize].qualifiers,
            ExprKind::Deref(pointer) => match self.program.types[pointer.ty].kind {
                TypeKind::Pointer { qualifiers, .. } => qualifiers,
                _ => Qualifiers::default(),
            },
            _ => Qualifiers::default(),
        };
        own.volatile || self.whole_of(place).is_some_and(|whole| self.is_volatile(whole))
    }

    pub(super) fn member_pointer_to_pointer(&mut self, member: Expr) -> Outcome<Expr> {
        let span = member.span;
        self.require_raw(self.referent(member.ty).expect("a member pointer"), span)?;
        let mut steps = Vec::new();
        let member = self.hold(member, &mut steps);
        let moves = self.negate(Expr::primitive(Primitive::StaysPut, vec![member.clone()], TypeId::BOOLEAN, span));
        let message = "an address inside an object becomes a pointer only while that object is pinned";
        steps.push(when(moves, failure(Check::Other, message, span)));
        let pointer = self.raw_address(self.dereference(member))?;
        Ok(after(steps, pointer))
    }

    pub(super) fn require_raw(&mut self, ty: TypeId, span: Span) -> Outcome<()> {
        if self.program.types.holds_managed(ty) {
            let message =
                format!("`{}` is or holds a managed object, so it cannot lie in raw memory", self.type_name(ty));
            return self.fail_with_help(span, message, "use a `ref`, or keep a `Handle` there");
        }
        Ok(())
    }
}
