//! Makes evaluation order explicit, and turns each body into statements.
//!
//! Invariant: after this pass no operand can change or observe another's effects, and a call that needs statements
//! around it is a whole statement or the whole value of a `Let`, a `Return` or an `Assign` to a private local. C may
//! evaluate arguments in any order, and Smelt goes left to right. An operand is copied to a temporary only if a later
//! one interferes with it, which keeps the C readable. `Try` and `Fail` remain, as statements.

mod branches;
mod copies;
mod loops;

use super::sites::Sites;
use super::structure::{close, completes};
use crate::effects::{Analysis, Effects, Exposure};
use crate::passes::edit::{self, Editor, as_local, coerce, edit_bodies, is_place, jump, statements};
use crate::{Expr, ExprKind, LabelId, LocalId, Program, Qualifiers, Span, TypeId};
use copies::Copies;
use rustc_hash::{FxHashMap, FxHashSet};

/// An expression is cut at this depth, since C compilers limit the nesting of brackets.
const DEEPEST: usize = 32;

pub fn run(program: &mut Program) {
    let analysis = Analysis::of(program);
    let sites = Sites::of(program, &analysis);
    let copies = Copies::of(program);
    edit_bodies(program, |editor, body| {
        let mut captured = FxHashSet::default();
        body.walk(&mut |part| {
            if let ExprKind::Closure { captures, .. } = &part.kind {
                captured.extend(captures);
            }
        });
        let destination = match editor.function().result {
            TypeId::VOID | TypeId::NEVER => Destination::Nowhere,
            _ => Destination::Caller,
        };
        let mut order = Order {
            guarded: analysis.runs_under_try(editor.id),
            keeps_dead_code: edit::has_label(body),
            editor,
            analysis: &analysis,
            sites: &sites,
            copies: &copies,
            captured,
            emitted: Effects::empty(),
            clock: 0,
            last_write: FxHashMap::default(),
            deliveries: FxHashMap::default(),
            escapes: FxHashMap::default(),
            loops: Vec::new(),
            depth: 0,
        };
        let span = body.span;
        *body = statements(order.list(body.take(), destination), span);
    });
}

/// Where the value of a statement goes.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Destination {
    Nowhere,
    Caller,
    /// A private local.
    Local(LocalId),
}

struct Order<'a, 'b> {
    editor: &'a mut Editor<'b>,
    analysis: &'a Analysis,
    sites: &'a Sites,
    copies: &'a Copies,
    /// The locals that closures name, whose mutability is therefore settled.
    captured: FxHashSet<LocalId>,
    /// A `Goto` of the author's may lead to what looks dead.
    keeps_dead_code: bool,
    /// Whether a `Try` may be running here.
    guarded: bool,
    /// The effects of the statements that the present operand has emitted.
    emitted: Effects,
    /// Counts the assignments to locals that have been emitted.
    clock: u32,
    last_write: FxHashMap<LocalId, u32>,
    /// How many assignments to each local have been emitted, and not taken back into a `?:`.
    deliveries: FxHashMap<LocalId, usize>,
    escapes: FxHashMap<LabelId, Destination>,
    loops: Vec<loops::Enclosing>,
    depth: usize,
}

/// What is known of an operand once its statements are out.
struct Operand {
    end: usize,
    clock: u32,
    emitted: Effects,
}

impl Order<'_, '_> {
    fn list(&mut self, expr: Expr, destination: Destination) -> Vec<Expr> {
        let mut list = Vec::new();
        self.statement(expr, destination, &mut list);
        list
    }

    fn statement(&mut self, expr: Expr, destination: Destination, out: &mut Vec<Expr>) {
        let Expr { kind, ty, span } = expr;
        let inner = if ty == TypeId::VOID { Destination::Nowhere } else { destination };
        match kind {
            ExprKind::Block(parts) => {
                if let Some(last) = self.all_but_last(parts, out) {
                    self.statement(last, inner, out);
                }
            }
            ExprKind::If { condition, then, otherwise } => self.branch(*condition, *then, *otherwise, inner, out),
            kind @ (ExprKind::Switch { .. } | ExprKind::Preprocessed { .. } | ExprKind::Try { .. }) => {
                self.compound(Expr::new(kind, TypeId::VOID, span), inner, out);
            }
            ExprKind::Loop(whole) => self.repeat(*whole, span, out),
            kind @ (ExprKind::Break(_) | ExprKind::Continue(_)) => {
                let kind = self.loop_jump(kind);
                self.emit(jump(kind, span), out);
            }
            ExprKind::Escape { label, body } => {
                self.escapes.insert(label, inner);
                let list = self.list(*body, inner);
                close(list, label, span, out);
            }
            ExprKind::Leave { label, value } => {
                self.statement(*value, self.escapes[&label], out);
                if completes(out) {
                    self.emit(jump(ExprKind::Goto(label), span), out);
                }
            }
            ExprKind::Return(value) if self.editor.function().result == TypeId::VOID => {
                self.statement(*value, Destination::Nowhere, out);
                if completes(out) {
                    self.emit(jump(ExprKind::Return(Box::new(Expr::void(span))), span), out);
                }
            }
            ExprKind::Return(value) => self.statement(*value, Destination::Caller, out),
            ExprKind::Let { local, value } => self.declare(local, *value, span, out),
            ExprKind::Assign { place, value } => match as_local(&place) {
                Some(local) if self.is_private(local) && place.ty != TypeId::VOID => {
                    self.statement(*value, Destination::Local(local), out);
                }
                _ => self.deliver(Expr::assign(*place, *value, span), Destination::Nowhere, out),
            },
            ExprKind::Cast(value) if self.editor.types().is_subtype(value.ty, ty) => self.statement(*value, inner, out),
            kind => self.deliver(Expr::new(kind, ty, span), inner, out),
        }
    }

    /// Emits the parts of a block, and answers the last if control can reach it.
    fn all_but_last(&mut self, mut parts: Vec<Expr>, out: &mut Vec<Expr>) -> Option<Expr> {
        let last = parts.pop();
        for part in parts {
            self.statement(part, Destination::Nowhere, out);
            if !self.keeps_dead_code && !completes(out) {
                return None;
            }
        }
        last
    }

    fn is_private(&self, local: LocalId) -> bool {
        self.analysis.exposure(self.editor.id, local) == Exposure::Private
    }

    fn declare(&mut self, local: LocalId, mut value: Expr, span: Span, out: &mut Vec<Expr>) {
        if let ExprKind::Cast(inner) = &mut value.kind
            && self.editor.types().is_subtype(inner.ty, value.ty)
        {
            value = inner.take();
        }
        let plain = self.editor.local(local).qualifiers == Qualifiers::default();
        let value = if is_compound(&value) && plain && self.is_private(local) && !self.captured.contains(&local) {
            self.compute_in(local, value, out)
        } else {
            self.whole(value, out)
        };
        if let Some(value) = value.filter(|value| as_local(value) != Some(local)) {
            self.emit(Expr { span, ..Expr::declare(local, value) }, out);
        }
    }

    /// Emits a node that is no control form.
    fn deliver(&mut self, expr: Expr, destination: Destination, out: &mut Vec<Expr>) {
        let Some(mut value) = self.arrange(expr, out) else { return };
        if let ExprKind::Assign { place, value } = &mut value.kind
            && self.copies.needs_temporary(self.editor.types(), place, value)
        {
            self.spill(value, out);
        }
        match destination {
            _ if value.ty == TypeId::NEVER => self.emit(value, out),
            Destination::Nowhere => self.discard(value, out),
            _ => {
                let statement = self.send_to(destination, value);
                self.emit(statement, out);
            }
        }
    }

    fn send_to(&self, destination: Destination, value: Expr) -> Expr {
        let span = value.span;
        match destination {
            Destination::Nowhere => value,
            Destination::Caller => jump(ExprKind::Return(Box::new(value)), span),
            Destination::Local(local) => Expr::assign(self.editor.read(local, span), value, span),
        }
    }

    /// Emits what matters of an arranged expression whose value is not needed.
    fn discard(&mut self, mut value: Expr, out: &mut Vec<Expr>) {
        match value.kind {
            ExprKind::If { .. } => self.statement(value, Destination::Nowhere, out),
            ExprKind::Assign { .. } | ExprKind::Label(_) => self.emit(value, out),
            _ if !self.editor.own_effects(self.analysis, &value).is_removable() => self.emit(value, out),
            _ => {
                for operand in edit::operands(self.editor.types(), &mut value) {
                    self.discard(operand.take(), out);
                }
            }
        }
    }

    /// Emits a statement that has none inside it.
    fn emit(&mut self, statement: Expr, out: &mut Vec<Expr>) {
        self.emitted |= self.editor.effects(self.analysis, &statement);
        if let Some(local) = edit::assigned_local(self.editor.types(), &statement) {
            self.clock += 1;
            self.last_write.insert(local, self.clock);
            *self.deliveries.entry(local).or_default() += 1;
        }
        out.push(statement);
    }

    fn spill(&mut self, value: &mut Expr, out: &mut Vec<Expr>) {
        let declaration = self.editor.spill(value);
        self.emit(declaration, out);
    }

    /// Whether a later pass puts statements before or after this call.
    fn stands_alone(&self, expr: &Expr) -> bool {
        let program = &*self.editor.program;
        let effects = self.analysis.own(program, self.editor.id, expr);
        effects.contains(Effects::COLLECTS)
            || self.guarded && effects.contains(Effects::UNWINDS)
            || self.sites.is_asked_by(program, expr)
            || self.guarded && self.analysis.reentry(program, expr).is_some()
    }

    /// Emits the statements of `expr`, and answers the expression that is left, or `None` if control cannot get there.
    fn value(&mut self, expr: Expr, out: &mut Vec<Expr>) -> Option<Expr> {
        self.depth += 1;
        let value = self.whole(expr, out);
        let too_deep = self.depth.is_multiple_of(DEEPEST);
        self.depth -= 1;
        let mut value = value?;
        if too_deep && !edit::is_within(&value, 4) || self.stands_alone(&value) {
            self.spill(&mut value, out);
        }
        Some(value)
    }

    /// Like `value`, but what is left may be a call that stands alone.
    fn whole(&mut self, expr: Expr, out: &mut Vec<Expr>) -> Option<Expr> {
        let Expr { ty, span, .. } = expr;
        if ty == TypeId::VOID || ty == TypeId::NEVER {
            self.statement(expr, Destination::Nowhere, out);
            return (ty == TypeId::VOID && completes(out)).then(|| Expr::void(span));
        }
        let value = match expr.kind {
            ExprKind::Block(parts) => {
                let last = self.all_but_last(parts, out)?;
                self.whole(last, out)?
            }
            _ if is_compound(&expr) => {
                let temporary = self.editor.new_local("", ty);
                self.compute_in(temporary, expr, out)?
            }
            _ => self.arrange(expr, out)?,
        };
        Some(self.retype(value, ty, out))
    }

    fn retype(&mut self, mut value: Expr, ty: TypeId, out: &mut Vec<Expr>) -> Expr {
        if value.ty != ty && self.stands_alone(&value) {
            let temporary = self.editor.new_local("", ty);
            let read = self.editor.read(temporary, value.span);
            self.emit(Expr::declare(temporary, std::mem::replace(&mut value, read)), out);
        }
        coerce(value, ty)
    }

    /// Answers an expression for a control form if one will do. Otherwise declares `local`, fills it and answers it.
    fn compute_in(&mut self, local: LocalId, expr: Expr, out: &mut Vec<Expr>) -> Option<Expr> {
        let (ty, span) = (self.editor.local(local).ty, expr.span);
        if ty == TypeId::VOID {
            return self.whole(coerce(expr, ty), out);
        }
        let mut list = self.list(expr, Destination::Local(local));
        let reaches_end = completes(&list);
        let last = list.pop_if(|last| branches::delivered(last, Destination::Local(local)).is_some());
        // The count spares a search, which each link of a chain of `&&` would make of all that came before it.
        let assigned_earlier = self.deliveries.remove(&local).unwrap_or(0) > usize::from(last.is_some())
            && list.iter().any(|statement| edit::mentions(statement, local));
        if assigned_earlier {
            self.editor.local_mut(local).mutable = true;
            out.push(Expr::declare(local, edit::zero(self.editor.types(), ty, span)));
        }
        out.append(&mut list);
        match last {
            Some(mut last) if !assigned_earlier => {
                branches::delivered(&mut last, Destination::Local(local)).map(Expr::take)
            }
            _ => {
                out.extend(last);
                reaches_end.then(|| self.editor.read(local, span))
            }
        }
    }

    /// Leaves a node with operands that can be taken in any order.
    fn arrange(&mut self, mut expr: Expr, out: &mut Vec<Expr>) -> Option<Expr> {
        let needs_places = !is_place(self.editor.types(), place_part(&expr)) && has_place_part(&expr);
        let mut operands = edit::operands(self.editor.types(), &mut expr);
        let outer = self.emitted;
        let mut done: Vec<Operand> = Vec::with_capacity(operands.len());
        let mut reaches_end = true;
        for operand in &mut operands {
            self.emitted = Effects::empty();
            match self.value(operand.take(), out) {
                Some(value) => **operand = value,
                None => reaches_end = false,
            }
            // A part of a mere value: C gives that no address and no lifetime.
            if needs_places && done.is_empty() && reaches_end && as_local(operand).is_none() {
                self.spill(operand, out);
            }
            let emitted = if reaches_end { self.emitted } else { self.emitted | Effects::FAILS };
            done.push(Operand { end: out.len(), clock: self.clock, emitted });
            if !reaches_end {
                break;
            }
        }
        self.emitted = outer;
        let mut later = Effects::empty();
        let mut later_statements = Effects::empty();
        for (index, (operand, known)) in operands.into_iter().zip(done).enumerate().rev() {
            let undisturbed = later.is_empty() && known.clock == self.clock;
            if index > 0 || !undisturbed {
                let effects = self.editor.effects(self.analysis, operand);
                if !effects.commutes_with(later) || self.is_overwritten(operand, known.clock) {
                    out.insert(known.end, self.editor.spill(operand));
                    later_statements |= effects;
                }
                later |= effects;
            }
            later |= known.emitted;
            later_statements |= known.emitted;
        }
        self.emitted |= later_statements;
        reaches_end.then_some(expr)
    }

    fn is_overwritten(&self, operand: &Expr, since: u32) -> bool {
        let written = |local| self.last_write.get(&local).is_some_and(|&time| time > since);
        since != self.clock && operand.any(&mut |part| as_local(part).is_some_and(written))
    }
}

fn has_place_part(expr: &Expr) -> bool {
    use ExprKind::{AddressOf, Element, Field, RefOf};
    matches!(expr.kind, Field { .. } | Element { .. } | RefOf(_) | AddressOf(_))
}

fn place_part(expr: &Expr) -> &Expr {
    match &expr.kind {
        ExprKind::RefOf(place) | ExprKind::AddressOf(place) => place,
        _ => expr,
    }
}

fn is_compound(expr: &Expr) -> bool {
    use ExprKind::{Block, Escape, If, Preprocessed, Switch, Try};
    matches!(expr.kind, Block(_) | If { .. } | Switch { .. } | Escape { .. } | Try { .. } | Preprocessed { .. })
}
