//! Places: what can be assigned, and what has an address.

use super::coercion::{failure, when};
use crate::analysis::names::frame::after;
use crate::analysis::prelude::*;
use smelt_tast::{place_root, whole_of};

impl Compiler {
    pub(in crate::analysis) fn referent(&self, ty: TypeId) -> Option<TypeId> {
        match self.program.types[ty].kind {
            TypeKind::Ref(to) => Some(to),
            _ => None,
        }
    }

    /// The place that a ref or a pointer leads to.
    pub(in crate::analysis) fn dereference(&self, value: Expr) -> Expr {
        let ty = self.program.types.pointee(value.ty).expect("a ref or a pointer");
        match value.kind {
            ExprKind::RefOf(place) => *place,
            _ => value.wrap(ExprKind::Deref, ty),
        }
    }

    /// The place that a ref leads to. Any other value is itself.
    pub(in crate::analysis) fn through_ref(&self, value: Expr) -> Expr {
        if self.referent(value.ty).is_some() { self.dereference(value) } else { value }
    }

    pub(in crate::analysis) fn is_place(&self, value: &Expr) -> bool {
        match place_root(&self.program.types, value).kind {
            ExprKind::Local(_) | ExprKind::Global(_) | ExprKind::Deref(_) => true,
            ExprKind::Field { .. } | ExprKind::Element { .. } => true,
            ExprKind::Unbox(_) => self.program.types.is_aggregate(place_root(&self.program.types, value).ty),
            _ => false,
        }
    }

    /// `answer`, after whatever `value` does besides reading variables.
    pub(in crate::analysis) fn after_effects_of(&self, value: Expr, answer: Expr) -> Expr {
        let acts = value.any(&mut |part| !self.is_place(part) && part.as_constant().is_none());
        if acts { after(vec![value], answer) } else { answer }
    }

    /// Why a value cannot be written, if it cannot.
    pub(in crate::analysis) fn immutability(&self, value: &Expr) -> Option<Diagnostic> {
        let refuse = |message: String| Some(Diagnostic::error(value.span, message));
        let constant = |name: &str| {
            let name = if name.is_empty() { "this".to_owned() } else { format!("`{name}`") };
            refuse(format!("{name} is not mutable"))
                .map(|error| error.help("only a variable declared `mutable` can change"))
        };
        let temporary = || refuse("this is a temporary value, so a change to it would be lost".into());
        let frame = self.frames.top();
        match &place_root(&self.program.types, value).kind {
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
                // The ref that a function answers may be any that it was given.
                (TypeKind::Ref(_), ExprKind::Call { arguments, .. }) => {
                    let mut refs = arguments.iter().filter(|argument| self.referent(argument.ty).is_some());
                    refs.find_map(|argument| self.immutability(&self.dereference(argument.clone())))
                }
                (TypeKind::Ref(_), ExprKind::Apply { callee, .. }) => {
                    self.loans.unwritable.get(&self.constant_object(callee)?).cloned()
                }
                _ => None,
            },
            ExprKind::Constant(_) => constant(self.source_name(value.span)),
            _ if self.is_place(value) => None,
            _ => temporary(),
        }
    }

    pub(super) fn source_at(&self, span: Span) -> &str {
        self.program.sources.files[span.file].text.get(span.start as usize..span.end as usize).unwrap_or("")
    }

    /// The text at `span`, if that is one name.
    fn source_name(&self, span: Span) -> &str {
        let is_name = |text: &&str| {
            !text.starts_with(char::is_numeric)
                && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_:".contains(&byte))
        };
        Some(self.source_at(span)).filter(is_name).unwrap_or("")
    }

    pub(in crate::analysis) fn require_mutable(&mut self, place: &Expr) -> Outcome<()> {
        self.immutability(place).map_or(Ok(()), |refusal| Err(self.report(refusal)))
    }

    /// The same place, with its operands evaluated once at the end of `steps`.
    pub(in crate::analysis) fn hold_place(&mut self, mut place: Expr, steps: &mut Vec<Expr>) -> Expr {
        let is_part = whole_of(&self.program.types, &place).is_some();
        let read_only = self.immutability(&place).is_some();
        match &mut place.kind {
            ExprKind::Field { base, .. } | ExprKind::Element { base, .. } if is_part => {
                **base = self.hold_place(base.take(), steps);
            }
            ExprKind::Field { base, .. } | ExprKind::Element { base, .. } | ExprKind::Unbox(base) => {
                **base = self.hold(base.take(), steps);
            }
            ExprKind::Deref(pointer) => {
                **pointer = self.hold_ref(pointer.take(), steps);
                if let ExprKind::Local(local) = pointer.kind {
                    self.note_ref(local, Vec::new(), read_only);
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
    pub(in crate::analysis) fn assign(&mut self, place: Expr, value: NodeId, send: &Send) -> Outcome<Expr> {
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

    /// `place address`: a pointer, or for what may lie in the heap a member pointer, which is a ref held as a value.
    pub(in crate::analysis) fn address_of(&mut self, place: Expr, span: Span) -> Outcome<Expr> {
        let place = match place.kind {
            ExprKind::Constant(_) => self.new_global("constant".into(), place, false, Qualifiers::default()),
            _ if self.is_place(&place) => place,
            _ => return self.fail(span, "only a variable, a field or an element has an address"),
        };
        let may_move = match &place_root(&self.program.types, &place).kind {
            ExprKind::Local(_) | ExprKind::Global(_) => false,
            ExprKind::Deref(pointer) => self.referent(pointer.ty).is_some(),
            _ => true,
        };
        if may_move || self.program.types.holds_managed(place.ty) { self.lend(place) } else { self.raw_address(place) }
    }

    pub(in crate::analysis) fn raw_address(&mut self, place: Expr) -> Outcome<Expr> {
        self.refuse_packed(&place)?;
        let volatile =
            self.program.qualifiers(&place, &|local| self.frames.top().function.locals[local].qualifiers).volatile;
        let qualifiers = Qualifiers { constant: self.immutability(&place).is_some(), volatile, alignment: 0 };
        let ty = self.program.types.intern(TypeKind::Pointer { to: place.ty, qualifiers });
        Ok(place.wrap(ExprKind::AddressOf, ty))
    }

    pub(in crate::analysis) fn member_pointer_to_pointer(&mut self, member: Expr) -> Outcome<Expr> {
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

    pub(in crate::analysis) fn require_raw(&mut self, ty: TypeId, span: Span) -> Outcome<()> {
        if self.program.types.holds_managed(ty) {
            let message =
                format!("`{}` is or holds a managed object, so it cannot lie in raw memory", self.type_name(ty));
            return self.fail_with_help(span, message, "use a `ref`, or keep a `Handle` there");
        }
        Ok(())
    }
}
