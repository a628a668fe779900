//! Reads and writes fields, bit fields too.

use super::Member;
use crate::analysis::names::frame::after;
use crate::analysis::prelude::*;

impl Compiler {
    pub(in crate::analysis) fn member_named(&self, ty: TypeId, name: Symbol, from_library: bool) -> Option<Member> {
        let mut members = self.program.types.ancestry(ty).flat_map(|ty| &self.classes.info(ty).members);
        members.find(|member| member.name == name && (from_library || !member.hidden)).copied()
    }

    /// The receiver of the method in which a member is a variable, even where another `self` hides it.
    pub(in crate::analysis) fn receiver_with(&mut self, member: &Member, env: Env, span: Span) -> Outcome<Expr> {
        let shows_member = |&(_, outer): &(Env, Env)| {
            self.environments.table[outer].fields_of.is_some_and(|ty| self.program.types.is_subtype(ty, member.owner))
        };
        // A method binds its parameters right inside the environment that shows its fields.
        let method = self.environments.chain(env).zip(self.environments.chain(env).skip(1)).find(shows_member);
        self.self_value(method.map_or(env, |(parameters, _)| parameters), span)
    }

    /// The field that holds a member.
    pub(super) fn storage_of(&mut self, receiver: Expr, member: &Member, span: Span) -> Outcome<Expr> {
        // The receiver of a send to `super` is whatever `self` is there.
        let has_member = self.program.types.is_subtype(receiver.ty, member.owner);
        let receiver = if has_member { receiver } else { self.coerce(receiver, member.owner)? };
        let is_object = self.program.types.is_managed(member.owner);
        self.classes.info_mut(member.owner).fields_used = true;
        let base = if is_object {
            self.force_if_eager(receiver)?
        } else {
            self.as_base_struct(receiver, member.owner).expect("it has the member")
        };
        let checked = is_object && self.constant_object(&base).is_none();
        let ty = self.program.types.fields(member.owner)[member.index as usize].ty;
        Ok(Expr::new(ExprKind::Field { base: Box::new(base), index: member.index, checked }, ty, span))
    }

    pub(in crate::analysis) fn read_member(&mut self, receiver: Expr, member: &Member, span: Span) -> Outcome<Expr> {
        let storage = self.storage_of(receiver, member, span)?;
        let Some((lowest, width)) = member.bits else { return self.step(storage) };
        let unit = storage.ty;
        let count = |count: u8| Expr::integer(count.into(), TypeId::UINT8, span);
        let value = match self.program.types.scalar(member.ty) {
            Some(Scalar::Integer { bits, signed: true }) => {
                let signed = TypeId::integer(bits, true);
                let raised =
                    self.primitive(Primitive::ShiftLeft, vec![storage, count(bits - lowest - width)], unit, span);
                self.primitive(
                    Primitive::ShiftRight,
                    vec![self.convert(raised, signed), count(bits - width)],
                    signed,
                    span,
                )
            }
            _ => {
                let lowered = self.primitive(Primitive::ShiftRight, vec![storage, count(lowest)], unit, span);
                self.primitive(Primitive::And, vec![lowered, Expr::integer(low_bits(width), unit, span)], unit, span)
            }
        };
        self.step(match member.ty {
            TypeId::BOOLEAN => self.primitive(Primitive::NotEqual, vec![value, self.zero(unit, span)], member.ty, span),
            ty => self.convert(value, ty),
        })
    }

    /// Stores the one argument of `send` in a member.
    pub(in crate::analysis) fn write_member(&mut self, receiver: Expr, member: &Member, send: &Send) -> Outcome<Expr> {
        let storage = self.storage_of(receiver, member, send.span)?;
        self.require_mutable(&storage)?;
        let mut steps = Vec::new();
        let storage = if member.bits.is_some() { self.hold_place(storage, &mut steps) } else { storage };
        let value = self.analyze(send.arguments[0], send.env, Some(member.ty))?;
        let value = self.coerce_argument(value, member.ty)?;
        let stored = self.store_member(storage, member, value, &mut steps);
        self.step(after(steps, stored))
    }

    pub(super) fn store_member(&mut self, storage: Expr, member: &Member, value: Expr, steps: &mut Vec<Expr>) -> Expr {
        let (unit, span) = (storage.ty, storage.span);
        let Some((lowest, width)) = member.bits else { return Expr::assign(storage, value, span) };
        let wrap = |bits: i64| self.program.types.scalar(unit).map_or(bits, |scalar| scalar.wrap(bits));
        let (mask, others) = (low_bits(width), wrap(!(low_bits(width) << lowest)));
        let value = self.hold(value, steps);
        let combine = |primitive, left, right| self.primitive(primitive, vec![left, right], unit, span);
        let value = combine(Primitive::And, self.convert(value, unit), Expr::integer(mask, unit, span));
        let value = combine(Primitive::ShiftLeft, value, Expr::integer(lowest.into(), TypeId::UINT8, span));
        let kept = combine(Primitive::And, storage.clone(), Expr::integer(others, unit, span));
        Expr::assign(storage, combine(Primitive::Or, kept, value), span)
    }
}

fn low_bits(width: u8) -> i64 {
    (u64::MAX >> (64 - width)) as i64
}
