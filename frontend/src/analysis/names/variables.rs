//! Constants and variables, local and global.

use super::frame::after;
use crate::analysis::expression::coercion::{failure, is_dynamic};
use crate::analysis::prelude::*;

pub(in crate::analysis) struct Variable {
    pub name: Binder,
    pub flags: Flags,
    pub is_global: bool,
    pub ty: Option<NodeId>,
    pub alignment: u32,
    pub value: Option<NodeId>,
}

impl Compiler {
    /// Binds a declared name: for all files if it is public, and otherwise in `env`.
    pub(in crate::analysis) fn bind_declared(
        &mut self,
        env: Env,
        name: Binder,
        flags: Flags,
        binding: Binding,
    ) -> Outcome<()> {
        if self.is_published(env, name, flags) {
            self.bind_public(env, name, binding)
        } else {
            self.bind(env, name, binding)
        }
    }

    /// A namespace's members are public unless they say not. Each instance of a template keeps its definitions.
    pub(in crate::analysis) fn is_published(&self, env: Env, name: Binder, flags: Flags) -> bool {
        let table = &self.environments.table;
        let is_member = name.scopes == Scopes::NONE
            && !flags.any(Flags::PRIVATE | Flags::PROTECTED)
            && self.environments.chain(env).nth(1).is_some_and(|block| table[block].namespace.is_some());
        (flags.any(Flags::PUBLIC) || is_member) && !table[env].generic
    }

    /// After a failed declaration, makes the uses of its name fail silently.
    pub(in crate::analysis) fn bind_broken(&mut self, env: Env, name: Binder, flags: Flags) {
        if !self.errors.is_hopeless() {
            let _already_bound = self.trial(|this| this.bind_declared(env, name, flags, Binding::Broken));
        }
    }

    pub(in crate::analysis) fn define_variable(
        &mut self,
        variable: &Variable,
        env: Env,
        expected: Expected,
    ) -> Outcome<Expr> {
        let defined = if variable.is_global || variable.flags.any(Flags::PUBLIC) || self.is_eager() {
            self.in_script(variable.name.span, |this| this.define_global(variable, env))
        } else {
            self.define_local(variable, env, expected)
        };
        defined.inspect_err(|_| self.bind_broken(env, variable.name, variable.flags))
    }

    /// A variable's or a parameter's type, and how it is stored. Whether it can change is not the type's to say.
    pub(in crate::analysis) fn analyze_variable_type(
        &mut self,
        node: NodeId,
        env: Env,
    ) -> Outcome<(TypeId, Qualifiers)> {
        let (ty, qualifiers) = self.analyze_qualified_type(node, env)?;
        Ok((ty, Qualifiers { constant: false, ..qualifiers }))
    }

    fn initial_value(&mut self, variable: &Variable, env: Env) -> Outcome<(Expr, Qualifiers)> {
        let (span, mutable) = (variable.name.span, variable.flags.any(Flags::MUTABLE));
        let declared = variable.ty.map(|ty| self.analyze_variable_type(ty, env)).transpose()?;
        let (ty, mut qualifiers) = declared.map_or((None, Qualifiers::default()), |(ty, it)| (Some(ty), it));
        qualifiers.alignment = qualifiers.alignment.max(variable.alignment);
        let value = match (variable.value, ty) {
            (Some(value), Some(ty)) => self.analyze_as(value, env, ty)?,
            (Some(value), None) => self.analyze_value(value, env)?,
            (None, Some(ty))
                if (mutable || variable.is_global) && self.referent(ty).is_none() && ty != TypeId::NEVER =>
            {
                self.zero(ty, span)
            }
            (None, None) if mutable && variable.is_global => self.zero(TypeId::ANY, span),
            (None, _) => return self.fail_with_help(span, "this needs a value", "add `:=` and a value"),
        };
        let value = match ty {
            Some(ty) if value.ty == TypeId::NEVER => Expr::new(ExprKind::Block(vec![value]), ty, span),
            Some(ty) if mutable && self.referent(ty).is_some() => {
                return self.fail_with_help(
                    span,
                    "a `ref` cannot be made to refer to something else",
                    "drop `mutable`",
                );
            }
            Some(ty) if mutable || is_dynamic(ty) => value,
            // In a function, a type does not depend on whether the value happens to be known.
            _ if !mutable && is_dynamic(value.ty) && !self.is_eager() => self.sharpen_folded(value),
            _ if !mutable => self.sharpen(value),
            _ if value.ty == TypeId::NIL => self.coerce(value, TypeId::ANY)?,
            _ if self.classes.info(value.ty).instance.is_some() => self.coerce(value, self.classes.type_class)?,
            _ if self.referent(value.ty).is_some() => self.member_pointer_to_pointer(value)?,
            _ => value,
        };
        self.require_complete(value.ty, span)?;
        Ok((value, qualifiers))
    }

    fn define_global(&mut self, variable: &Variable, env: Env) -> Outcome<Expr> {
        let Variable { name, flags, .. } = *variable;
        let (value, qualifiers) = self.initial_value(variable, env)?;
        let (mutable, external) = (flags.any(Flags::MUTABLE), flags.any(Flags::EXTERN_C));
        let needs_storage = mutable || external || self.program.types.is_aggregate(value.ty);
        let value = if self.referent(value.ty).is_some() {
            // As in a function, a ref with no declared type is a member pointer.
            self.hold_global_place(if variable.ty.is_some() { self.dereference(value) } else { value })?
        } else if needs_storage {
            let value = self.force_if_eager(value)?;
            let public_name = self.public_name(env, name.symbol);
            let text = self.name(if external { name.symbol } else { public_name });
            if flags.any(Flags::THREAD_LOCAL | Flags::EXTERN_C) && self.program.types.holds_managed(value.ty) {
                let message = format!("`{text}` holds a managed object, so it cannot be thread-local or shared with C");
                return self.fail(name.span, message);
            }
            let linkage =
                external.then(|| self.claim_c_name(&text, variable.value.is_some(), name.span)).transpose()?;
            let place = self.new_global(text, Expr { span: name.span, ..value }, mutable, qualifiers);
            if self.is_library(env) && &*self.name(name.symbol) == "__handlers" {
                self.program.handlers = self.program.globals.ids().next_back();
            }
            let global = self.program.globals.rows_mut().last_mut().expect("it was just added");
            global.thread_local = mutable && flags.any(Flags::THREAD_LOCAL);
            global.linkage = linkage.unwrap_or_default();
            if external && variable.value.is_none() {
                global.value = None;
            }
            place
        } else {
            value
        };
        let binding = self.constant_type(&value).map_or_else(|| Binding::Value(value.clone()), Binding::Type);
        self.bind_declared(env, name, flags, binding)?;
        // The evaluator cannot read what C defines.
        Ok(if external && variable.value.is_none() { Expr::void(name.span) } else { value })
    }

    /// A place that functions can name: one whose operands are constants.
    fn hold_global_place(&mut self, place: Expr) -> Outcome<Expr> {
        if place.any(&mut |part| matches!(part.kind, ExprKind::Local(_) | ExprKind::Apply { .. })) {
            return self.fail(place.span, "at the top level, a `ref` can name only a variable, a field or an element");
        }
        Ok(place)
    }

    fn define_local(&mut self, variable: &Variable, env: Env, expected: Expected) -> Outcome<Expr> {
        let Variable { name, flags, .. } = *variable;
        let (value, qualifiers) = self.initial_value(variable, env)?;
        let (mutable, ty) = (flags.any(Flags::MUTABLE), value.ty);
        // It never gets a value, so it needs no variable.
        if ty == TypeId::NEVER {
            self.bind(
                env,
                name,
                Binding::Value(failure(Check::Other, "this variable never got its value", name.span)),
            )?;
            return Ok(value);
        }
        if !mutable && value.as_constant().is_some() && !self.program.types.is_aggregate(ty) {
            self.bind(env, name, Binding::Value(value.clone()))?;
            let is_number = matches!(value.as_constant(), Some(Constant::SmallInteger(_)));
            if is_number || self.program.types.scalar(ty).is_some() {
                let named =
                    (self.name(name.symbol), Expr { span: Span { end: u32::MAX, ..name.span }, ..value.clone() });
                self.frames.top_mut().function.constants.push(named);
            }
            return Ok(value);
        }
        // Another name for a variable needs no ref, and so a closure may share it for good.
        if let (ExprKind::RefOf(place), Some(_)) = (&value.kind, variable.ty)
            && let ExprKind::Local(local) = place.kind
        {
            self.bind(env, name, self.local_binding(local))?;
            return Ok(Expr::clone(place));
        }
        let local = self.new_local(self.name(name.symbol), ty, mutable);
        self.frames.top_mut().function.locals[local].qualifiers = qualifiers;
        self.note_ref(local, self.ref_targets(&value), false);
        // With no declared type, a ref is a member pointer, which its name does not see through.
        let alias = variable.ty.is_some() && self.referent(ty).is_some();
        let binding = Binding::Local { frame: self.frames.top().id, local, alias };
        self.bind(env, name, binding.clone())?;
        let declared = self.declare_loosely(local, value);
        if expected == Some(TypeId::VOID) {
            return Ok(declared);
        }
        Ok(after(vec![declared], self.value_of(binding, name, env)?))
    }

    /// Declares a named local. Its name lasts to the end of its scope, which a `Let` inside another expression would not.
    pub(in crate::analysis) fn declare_loosely(&mut self, local: LocalId, value: Expr) -> Expr {
        self.frames.top_mut().loose.insert(local);
        Expr::declare(local, value)
    }

    /// Ends a scope: the variables that are statements of its body stay where they are.
    pub(in crate::analysis) fn close_scope(&mut self, body: Expr) -> Expr {
        let span = body.span;
        let body = if matches!(body.kind, ExprKind::Let { .. }) { Expr::block(vec![body], span) } else { body };
        let mut last = Some(&body);
        while let Some(Expr { kind: ExprKind::Block(parts), .. }) = last {
            for part in parts {
                if let ExprKind::Let { local, .. } = part.kind {
                    self.frames.top_mut().loose.remove(&local);
                }
            }
            last = parts.last();
        }
        body
    }

    /// Declares the remaining loose variables at the start of the function.
    pub(in crate::analysis) fn hoist_loose_variables(&mut self, mut body: Expr) -> Expr {
        let loose = std::mem::take(&mut self.frames.top_mut().loose);
        if loose.is_empty() {
            return body;
        }
        let (mut declarations, mut seen) = (Vec::new(), FxHashSet::default());
        body.rewrite(&mut |part| {
            if let ExprKind::Let { local, value } = &mut part.kind
                && loose.contains(local)
                && self.referent(value.ty).is_none()
            {
                let ty = self.frames.top().function.locals[*local].ty;
                // A node's two variants share their operands.
                declarations.extend(seen.insert(*local).then(|| (*local, self.zero(ty, part.span))));
                *part = Expr::assign(Expr::local(*local, ty, part.span), value.take(), part.span);
            }
        });
        let hoisted = declarations.into_iter().map(|(local, zero)| {
            self.make_mutable(local, &body);
            Expr::declare(local, zero)
        });
        let steps = hoisted.collect();
        after(steps, body)
    }

    /// Makes a local of the top frame mutable, also for the closures in `body` that have captured it.
    fn make_mutable(&mut self, local: LocalId, body: &Expr) {
        fn sharers(body: &Expr, local: LocalId, found: &mut Vec<(FunctionId, usize)>) {
            body.walk(&mut |part| {
                if let ExprKind::Closure { function, captures } = &part.kind {
                    found.extend(captures.iter().position(|&each| each == local).map(|at| (*function, at)));
                }
            });
        }
        self.frames.top_mut().function.locals[local].mutable = true;
        let mut pending = Vec::new();
        sharers(body, local, &mut pending);
        while let Some((function, position)) = pending.pop() {
            let function = &mut self.program.functions[function];
            let capture = function.captures[position];
            function.locals[capture].mutable = true;
            function.body.iter().for_each(|body| sharers(body, capture, &mut pending));
        }
    }
}
