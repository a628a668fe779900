//! Decides the conditions that earlier code has settled: checks that cannot fail, above all.
//!
//! Invariant: at each point `facts` holds only what is true on every path to it. It follows private variables, fields
//! and globals through assignments and branches; where paths meet, it forgets whatever any of them wrote.

mod arithmetic;
mod facts;
mod loops;

use super::reduce::{direct_call, made_type, only_target};
use super::simplify::instead_of;
use super::usage::Usage;
use crate::effects::{Analysis, Effects};
use crate::passes::edit::{self, Editor, as_local, coerce};
use crate::passes::flow::integers::is_element_count;
use crate::{Constant, Expr, ExprKind, Id, LocalId, Primitive, TypeId};
use facts::{Facts, Key, Range, Value};
use smallvec::SmallVec;

// The first slots. Those of the locals follow.
const FIELDS: usize = 0;
const GLOBALS: usize = 1;

fn slot(local: LocalId) -> usize {
    local.index() + 2
}

pub fn run(editor: &mut Editor, analysis: &Analysis, body: &mut Expr) -> bool {
    let usage = Usage::of(editor, body);
    if usage.has_label {
        return false;
    }
    let facts = Facts::new(slot(editor.function().locals.next_id()));
    let mut decider = Decider { editor, analysis, usage, facts, changed: false };
    decider.eval(body);
    decider.changed
}

struct Decider<'a, 'b> {
    editor: &'a Editor<'b>,
    analysis: &'a Analysis,
    usage: Usage,
    facts: Facts,
    changed: bool,
}

impl Decider<'_, '_> {
    /// The value of `expr`, or `None` if it does not complete.
    fn eval(&mut self, expr: &mut Expr) -> Option<Value> {
        let ty = expr.ty;
        let value = match &mut expr.kind {
            ExprKind::Block(parts) => parts.iter_mut().try_fold(self.facts.slot(FIELDS), |_, part| self.eval(part))?,
            ExprKind::If { condition, then, otherwise } => self.branch(condition, then, otherwise, ty)?,
            ExprKind::Loop(_) => self.repeat(expr),
            ExprKind::Switch { value, cases, otherwise } => {
                self.eval(value)?;
                self.alternatives(cases.iter_mut().map(|case| &mut case.body).chain([&mut **otherwise]))
            }
            ExprKind::Escape { body, .. } => self.alternatives([&mut **body]),
            ExprKind::Preprocessed { then, otherwise, .. } => self.alternatives([&mut **then, otherwise]),
            ExprKind::Try { body, landing } => {
                self.alternatives([&mut **body]);
                self.clobber(Effects::WRITES);
                self.alternatives([&mut **landing])
            }
            _ => self.strict(expr)?,
        };
        let types = self.editor.types();
        match Range::of(types, ty) {
            Some(whole) => self.facts.narrow(value, whole),
            None if types.is_managed(ty) => self.facts.narrow_kind(types, value, ty),
            None => {}
        }
        (ty != TypeId::NEVER).then_some(value)
    }

    fn alternatives<'e>(&mut self, paths: impl IntoIterator<Item = &'e mut Expr>) -> Value {
        let mark = self.facts.mark();
        for path in paths {
            self.facts.undo(mark);
            self.eval(path);
        }
        self.facts.join(mark);
        self.facts.fresh()
    }

    fn clobber(&mut self, effects: Effects) {
        for (slot, written) in [(FIELDS, Effects::WRITES_FIELDS), (GLOBALS, Effects::WRITES_GLOBALS)] {
            if effects.contains(written) {
                let state = self.facts.fresh();
                self.facts.write(slot, state);
            }
        }
    }

    fn is_followed(&self, local: LocalId) -> bool {
        let declared = self.editor.local(local);
        self.usage[local].is_private() || !declared.mutable && !declared.qualifiers.volatile
    }

    /// A node that evaluates its operands in order, and then acts.
    fn strict(&mut self, expr: &mut Expr) -> Option<Value> {
        let (program, ty) = (&*self.editor.program, expr.ty);
        let types = &program.types;
        let mut operands = SmallVec::<[Value; 4]>::new();
        for operand in edit::operands(types, expr) {
            operands.push(self.eval(operand)?);
        }
        let effects = self.analysis.own(program, self.editor.id, expr);
        self.clobber(effects);
        let made = types.is_managed(ty).then(|| made_type(program, expr)).flatten();
        let counts = is_element_count(types, expr);
        let value = match &mut expr.kind {
            ExprKind::Constant(Constant::Integer(number)) => match Range::of(types, ty) {
                Some(Range { low: 0, .. }) => self.facts.value(Key::Integer((*number as u64).into())),
                Some(_) => self.facts.value(Key::Integer((*number).into())),
                None => self.facts.fresh(),
            },
            ExprKind::Constant(constant) if made.is_some() => self.facts.value(Key::Managed(constant.clone())),
            ExprKind::Local(local) if self.is_followed(*local) => self.facts.slot(slot(*local)),
            ExprKind::Global(global) => self.facts.value(Key::Global(*global, self.facts.slot(GLOBALS))),
            ExprKind::Field { base, index, .. } if types.is_managed(base.ty) => {
                self.facts.value(Key::Field(operands[0], *index, self.facts.slot(FIELDS)))
            }
            ExprKind::Let { local, .. } => {
                self.facts.declare(slot(*local), operands[0]);
                self.facts.fresh()
            }
            ExprKind::Assign { place, .. } => {
                as_local(place).into_iter().for_each(|local| self.facts.write(slot(local), operands[0]));
                self.facts.fresh()
            }
            ExprKind::Cast(_) => operands[0],
            ExprKind::Narrow(_) => self.narrowing(expr, operands[0]),
            ExprKind::IsKindOf { ty, .. } => self.facts.value(Key::KindOf(operands[0], *ty)),
            ExprKind::Primitive { primitive, arguments } if !arguments.is_empty() => {
                self.operation(primitive, &operands, arguments[0].ty, ty)
            }
            ExprKind::New { length: Some(length), .. } => {
                let object = self.facts.fresh();
                let known = self.facts.value(Key::Operation(Primitive::Length, length.ty, object, None));
                self.facts.narrow(known, self.facts.range(operands[operands.len() - 1]));
                object
            }
            ExprKind::Send { message, arguments } => {
                let (kind, is_nil) = (self.facts.kind(operands[0]), self.facts.is_nil(operands[0]));
                let may_be_nil = self.facts.truth(types, is_nil) != Some(false);
                let can_be = |ty| if ty == TypeId::NIL { may_be_nil } else { types.is_subtype(ty, kind) };
                if let Some(function) = only_target(program, *message, can_be) {
                    *expr = direct_call(program, function, std::mem::take(arguments), ty, expr.span);
                    self.changed = true;
                }
                self.facts.fresh()
            }
            _ => self.facts.fresh(),
        };
        if counts {
            self.facts.narrow(value, arithmetic::lengths(&program.target));
        }
        if let Some(made) = made {
            let is_made = self.facts.value(Key::KindOf(value, made));
            self.facts.assume(types, is_made, true);
        }
        Some(value)
    }

    fn narrowing(&mut self, expr: &mut Expr, operand: Value) -> Value {
        let (types, ty) = (self.editor.types(), expr.ty);
        let ExprKind::Narrow(value) = &mut expr.kind else { return operand };
        if types.is_managed(ty) {
            let kind = self.facts.kind(operand);
            if kind == TypeId::NIL || types.is_subtype(kind, ty) {
                *expr = coerce(value.take(), ty);
                self.changed = true;
            }
            return operand;
        }
        let fits = self.facts.value(Key::KindOf(operand, ty));
        if !types.is_aggregate(ty) && self.facts.truth(types, fits) == Some(true) {
            expr.kind = ExprKind::Unbox(Box::new(value.take()));
            self.changed = true;
        }
        self.facts.assume(types, fits, true);
        self.facts.fresh()
    }

    fn branch(&mut self, condition: &mut Expr, then: &mut Expr, otherwise: &mut Expr, ty: TypeId) -> Option<Value> {
        let types = self.editor.types();
        let test = self.eval(condition)?;
        if let Some(truth) = self.facts.truth(types, test) {
            if condition.as_boolean().is_none() {
                *condition = instead_of(vec![condition.take()], Expr::boolean(truth, condition.span));
                self.changed = true;
            }
            return self.eval(if truth { then } else { otherwise });
        }
        let mark = self.facts.mark();
        let mut outcome = |truth: bool, arm: &mut Expr| {
            self.facts.undo(mark);
            self.facts.assume(types, test, truth);
            let value = self.eval(arm)?;
            let settled = if ty == TypeId::BOOLEAN { self.facts.truth(types, value) } else { None };
            // The arm of an `&&` or an `||` is a condition too.
            if let Some(settled) = settled.filter(|_| !matches!(arm.kind, ExprKind::Constant(_) | ExprKind::Block(_))) {
                *arm = instead_of(vec![arm.take()], Expr::boolean(settled, arm.span));
                self.changed = true;
            }
            Some((value, self.facts.range(value), settled))
        };
        let (yes, no) = (outcome(true, then), outcome(false, otherwise));
        let Some((yes, yes_range, yes_settled)) = yes else { return no.map(|(value, ..)| value) };
        self.facts.join(mark);
        let Some((no, no_range, no_settled)) = no else {
            self.facts.assume(types, test, true);
            return Some(yes);
        };
        let value = match (yes_settled, no_settled) {
            (_, Some(false)) => self.facts.value(Key::Both(test, yes)),
            (Some(true), _) => {
                let [test, no] = [test, no].map(|value| self.facts.value(Key::Not(value)));
                let neither = self.facts.value(Key::Both(test, no));
                self.facts.value(Key::Not(neither))
            }
            _ => self.facts.fresh(),
        };
        self.facts.narrow(value, yes_range.hull(no_range));
        Some(value)
    }
}
