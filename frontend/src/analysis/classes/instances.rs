//! Makes instances, and gives their fields their first values.

use super::Member;
use crate::analysis::names::frame::after;
use crate::analysis::prelude::*;

impl Compiler {
    /// `T basicNew`, or with `initialize` `T new`.
    pub(in crate::analysis) fn create(
        &mut self,
        ty: TypeId,
        length: Option<Expr>,
        initialize: bool,
        send: &Send,
    ) -> Outcome<Expr> {
        let (ty, span) = (self.unqualified(ty).0, send.span);
        let types = &self.program.types;
        let is_built_in = |ty| ty != TypeId::OBJECT && ty <= self.classes.type_class;
        let value = match &types[ty].kind {
            TypeKind::Class(class)
                if !is_built_in(ty)
                    && !types.is_subtype(ty, TypeId::INTEGER)
                    && !types.is_subtype(ty, self.classes.type_class)
                    || length.is_some() =>
            {
                let length = class.element.map(|_| Box::new(length.unwrap_or_else(|| self.size(0, span))));
                self.classes.info_mut(ty).sealed = true;
                Expr::new(ExprKind::New { fields: Vec::new(), length }, ty, span)
            }
            TypeKind::Class(_) | TypeKind::Function(_) | TypeKind::Never | TypeKind::Ref(_) | TypeKind::Opaque(_) => {
                return self.fail(span, format!("`new` cannot make a value of type `{}`", self.type_name(ty)));
            }
            _ => {
                self.require_complete(ty, span)?;
                self.zero(ty, span)
            }
        };
        let selector = self.intern("initialize");
        let family = if self.program.types.is_aggregate(ty) {
            crate::analysis::methods::dispatch::Family::All
        } else {
            crate::analysis::methods::dispatch::Family::Library
        };
        let is_declared = self.classes.info(ty).span.is_some();
        let initializer = if initialize && is_declared { self.find_in_family(ty, selector, family)? } else { None };
        let may_change =
            initializer.is_some() && !self.program.types.is_aggregate(ty) && self.may_be_replaced(selector);
        let initializer = initializer.filter(|&method| {
            may_change || self.methods.table[method].owner != TypeId::ANY || !self.methods.table[method].is_library
        });
        if initializer.is_none() && !self.has_initial_values(ty) {
            return Ok(value);
        }
        self.deferring(|this| {
            let mut steps = Vec::new();
            let instance = this.store(value, this.program.types.is_aggregate(ty), &mut steps);
            this.set_initial_values(&instance, &mut steps)?;
            if let Some(method) = initializer {
                let call = if may_change { Self::call_method } else { Self::call_statically };
                let initialize = this.new_send(selector, Vec::new(), send.env, span);
                steps.push(call(this, method, instance.clone(), &initialize)?);
            }
            Ok(after(steps, instance))
        })
    }

    fn has_initial_values(&self, ty: TypeId) -> bool {
        let mut members = self.program.types.ancestry(ty).flat_map(|ty| &self.classes.info(ty).members);
        members.any(|it| it.initializer.is_some() || (self.is_struct(it.ty) && self.has_initial_values(it.ty)))
    }

    pub(in crate::analysis) fn is_struct(&self, ty: TypeId) -> bool {
        matches!(self.program.types[ty].kind, TypeKind::Struct(_))
    }

    /// Runs the field initialisers of a new instance, those of its supertypes first.
    fn set_initial_values(&mut self, instance: &Expr, steps: &mut Vec<Expr>) -> Outcome<()> {
        let ancestry: Vec<TypeId> = self.program.types.ancestry(instance.ty).collect();
        for member in ancestry.iter().rev().flat_map(|&ty| self.classes.info(ty).members.clone()).collect::<Vec<_>>() {
            self.set_initial_value(instance, &member, steps)?;
        }
        Ok(())
    }

    pub(in crate::analysis) fn set_initial_value(
        &mut self,
        instance: &Expr,
        member: &Member,
        steps: &mut Vec<Expr>,
    ) -> Outcome<()> {
        let storage = self.storage_of(instance.clone(), member, instance.span)?;
        if let Some(initializer) = member.initializer {
            let receiver = Some(instance.clone()).filter(|_| self.classes.info(member.owner).instance.is_none());
            let env = self.environments.compilers_own();
            let value = self.call_function(initializer, receiver, &[], env, instance.span, false)?;
            let stored = self.store_member(storage, member, value, steps);
            steps.push(stored);
        } else if self.is_struct(member.ty) && self.has_initial_values(member.ty) && self.may_be_misaligned(&storage) {
            // Its initialisers take it by ref.
            let aligned = self.store(self.zero(member.ty, instance.span), true, steps);
            self.set_initial_values(&aligned, steps)?;
            steps.push(Expr::assign(storage, aligned, instance.span));
        } else if self.is_struct(member.ty) {
            self.set_initial_values(&storage, steps)?;
        }
        Ok(())
    }
}
