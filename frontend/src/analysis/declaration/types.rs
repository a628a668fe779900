//! Declares classes, structs, unions, enums and namespaces, and runs their definitions.

use super::{Declaration, Kind};
use crate::analysis::names::environment::Owner;
use crate::analysis::names::frame::after;
use crate::analysis::prelude::*;
use smelt_tast::{Class, Struct};

impl Compiler {
    /// A type in a function's body is declared once, now, unless it depends on the call.
    pub(super) fn declare_type_in_function(
        &mut self,
        node: NodeId,
        declaration: &Declaration,
        env: Env,
    ) -> Outcome<Expr> {
        let mut needed = Vec::new();
        for name in self.variables_mentioned(node, env)? {
            if let Some(Binding::Local { frame, local, .. }) = self.lookup(env, name.symbol, name.scopes)? {
                let top = self.frames.top();
                let is_parameter = frame != top.id || top.function.parameters.contains(&local);
                let holds_type =
                    || self.program.types.is_subtype(top.function.locals[local].ty, self.classes.type_class);
                needed.extend(
                    ((is_parameter && &*self.name(name.symbol) != "self") || (frame == top.id && holds_type()))
                        .then_some(name),
                );
            }
        }
        if needed.is_empty() && !declaration.flags.any(Flags::PUBLIC) || self.environments.table[env].generic {
            return self.in_script(declaration.span, |this| this.declare_type(declaration, env));
        }
        let ty = self.evaluate_when_run(node, env, needed)?;
        if declaration.kind == Kind::Namespace {
            return Ok(ty);
        }
        let ty = self.coerce(ty, self.classes.type_class)?;
        let local = self.new_local(self.name(declaration.name().symbol), ty.ty, false);
        self.bind(env, declaration.name(), self.local_binding(local))?;
        let value = Expr::local(local, ty.ty, declaration.span);
        Ok(after(vec![self.declare_loosely(local, ty)], value))
    }

    pub(super) fn declare_type(&mut self, declaration: &Declaration, env: Env) -> Outcome<Expr> {
        let Declaration { kind, flags, span, .. } = *declaration;
        let name = declaration.name();
        if kind == Kind::Namespace {
            return self.declare_namespace(declaration, env);
        }
        let above = declaration.clause("superclass:").or(declaration.clause("supertype:"));
        let above = above.map(|above| Ok((self.analyze_type(above, env)?, self.ast[above].span))).transpose()?;
        let ty = match self.forward_declared(name, flags, env).filter(|_| kind != Kind::Enum) {
            Some(ty) => self.complete_forward(ty, declaration, above)?,
            None => {
                let (shape, above) = self.shape_of(declaration, above, env)?;
                let public_name = self.public_name(env, name.symbol);
                let ty = self.new_type(self.name(public_name), shape, above, name.span);
                self.adopt_template_result(ty, env);
                if self.is_library(env) && flags.any(Flags::PUBLIC) {
                    self.classes.info_mut(ty).standard_name = Some(name.symbol);
                }
                self.bind_declared(env, name, flags, Binding::Type(ty))?;
                self.inherit_class_fields(ty)?;
                ty
            }
        };
        let info = self.classes.info_mut(ty);
        info.is_abstract |= flags.any(Flags::ABSTRACT);
        info.is_final |= flags.any(Flags::FINAL);
        for (clause, owner) in [("slots:", ty), ("classSlots:", self.metatype(ty))] {
            if let Some(slots) = declaration.clause(clause) {
                let (slots, span) = (self.evaluate_boxed(slots, env)?, self.ast[slots].span);
                self.add_slots(owner, slots, span)?;
            }
        }
        self.read_c_type(ty, declaration, env)?;
        if let Some(body) = declaration.clause("definition:") {
            self.run_definition(ty, body, env)?;
        }
        Ok(self.type_value(ty, span))
    }

    pub(in crate::analysis) fn new_type(&mut self, name: Name, shape: TypeKind, above: TypeId, span: Span) -> TypeId {
        let ty = self.program.types.declare(name, shape, above);
        self.classes.info_mut(ty).span = Some(span);
        self.classes.info_mut(above).subtypes.push(ty);
        ty
    }

    /// Each class has its own copy of a class-side field.
    fn inherit_class_fields(&mut self, ty: TypeId) -> Outcome<()> {
        let metatype = self.metatype(ty);
        let members = self.program.types.ancestry(metatype).flat_map(|above| self.classes.info(above).members.clone());
        let initialized: Vec<_> = members.filter(|member| member.initializer.is_some()).collect();
        initialized.iter().try_for_each(|member| self.initialize_class_field(ty, member))
    }

    /// The type that an earlier declaration of this name left without a definition.
    fn forward_declared(&mut self, name: Binder, flags: Flags, env: Env) -> Option<TypeId> {
        let binding = if self.is_published(env, name, flags) {
            let public_name = self.public_name(env, name.symbol);
            self.publics(self.is_library(env)).get(&public_name).cloned()
        } else {
            self.bound_in(env, name).cloned()
        };
        let Some((Binding::Type(ty), declared_at)) = binding else { return None };
        let info = self.classes.info(ty);
        (!info.is_defined && info.span == Some(declared_at) && declared_at != name.span).then_some(ty)
    }

    fn complete_forward(
        &mut self,
        ty: TypeId,
        declaration: &Declaration,
        above: Option<(TypeId, Span)>,
    ) -> Outcome<TypeId> {
        let info = self.classes.info(ty);
        let is_unused =
            !info.sealed && info.subtypes.is_empty() && info.members.is_empty() && info.selectors.is_empty();
        let same_kind = self.program.types.is_managed(ty) == (declaration.kind == Kind::Class);
        let keeps_place = above.is_none_or(|(above, _)| self.program.types[ty].supertype == Some(above));
        // Code may already have taken it for the supertype that it had.
        let may_move = |(above, _): (TypeId, Span)| {
            is_unused
                && above != ty
                && self.program.types.ancestry(above).any(|each| Some(each) == self.program.types[ty].supertype)
        };
        if !same_kind || !(keeps_place || above.is_some_and(may_move)) {
            let error = Diagnostic::error(declaration.name().span, "this does not agree with the earlier declaration");
            return Err(self.report(error.note(info.span.unwrap_or(Span::NONE), "declared here")));
        }
        if !keeps_place || (is_unused && declaration.kind != Kind::Class) {
            let old = self.program.types[ty].supertype.expect("a declared type has a supertype");
            let above = above.or(Some((old, declaration.span)).filter(|_| self.is_struct(old)));
            let (shape, above) = self.shape_of(declaration, above, self.environments.compilers_own())?;
            self.program.types[ty].kind = shape;
            self.move_type(ty, above);
            let (metatype, metatype_above) = (self.metatype(ty), self.metatype(above));
            self.program.types[metatype].kind = self.program.types[metatype_above].kind.clone();
            self.move_type(metatype, metatype_above);
            self.classes.info(ty).object.into_iter().for_each(|object| self.machine.grow(&self.program, object));
            self.inherit_class_fields(ty)?;
        }
        Ok(ty)
    }

    fn move_type(&mut self, ty: TypeId, above: TypeId) {
        if let Some(old) = self.program.types[ty].supertype.replace(above) {
            self.classes.info_mut(old).subtypes.retain(|&each| each != ty);
        }
        self.classes.info_mut(above).subtypes.push(ty);
        self.machine.forget_lookups();
    }

    /// What a new type starts as, and its supertype.
    fn shape_of(
        &mut self,
        declaration: &Declaration,
        above: Option<(TypeId, Span)>,
        env: Env,
    ) -> Outcome<(TypeKind, TypeId)> {
        match declaration.kind {
            Kind::Class => {
                let (above, span) = above.unwrap_or((TypeId::OBJECT, declaration.span));
                Ok((self.subclass_shape(above, span)?, above))
            }
            Kind::Enum => Ok((self.enum_shape(declaration, env)?, TypeId::ANY_ENUM)),
            kind => {
                let (union, packed) = (kind == Kind::Union, declaration.flags.any(Flags::PACKED));
                let mut shape =
                    Struct { fields: Vec::new(), union, packed, incomplete: above.is_none(), ..Default::default() };
                if let Some((above, span)) = above {
                    if !self.is_struct(above) {
                        return self.fail(
                            span,
                            format!("a struct's supertype must be a struct, not `{}`", self.type_name(above)),
                        );
                    }
                    self.require_complete(above, span)?;
                    shape.fields.push(smelt_tast::Field::new("base", above));
                }
                Ok((TypeKind::Struct(shape), above.map_or(TypeId::ANY_STRUCT, |(above, _)| above)))
            }
        }
    }

    pub(in crate::analysis) fn subclass_shape(&mut self, above: TypeId, span: Span) -> Outcome<TypeKind> {
        const MAX_ANCESTORS: usize = 1_000;
        let types = &self.program.types;
        if types.ancestry(above).count() > MAX_ANCESTORS {
            return self.fail(span, format!("a class can have at most {MAX_ANCESTORS} types above it"));
        }
        let reserved = [TypeId::INTEGER, TypeId::NIL, TypeId::FUNCTION, self.classes.type_class];
        let by_user = !self.program.sources.is_library(span);
        let is_open = types.is_subtype(above, TypeId::OBJECT)
            && !(by_user && reserved.iter().any(|&it| types.is_subtype(above, it)));
        match &types[above].kind {
            TypeKind::Class(_) if self.classes.info(above).is_final => {
                self.fail(span, format!("`{}` is final, so it can have no subclass", self.type_name(above)))
            }
            TypeKind::Class(class) if is_open => Ok(TypeKind::Class(Class::clone(class))),
            _ => self.fail(span, format!("`{}` cannot be a superclass", self.type_name(above))),
        }
    }

    fn enum_shape(&mut self, declaration: &Declaration, env: Env) -> Outcome<TypeKind> {
        let base = declaration.clause("valueType:").map(|base| self.analyze_type(base, env)).transpose()?;
        let base = base.unwrap_or(TypeId::INT32);
        let Some((_, most)) = self.range_of(base).filter(|_| self.is_numeric(base)) else {
            return self.fail(declaration.span, "an enum's `valueType:` must be a fixed-width integer");
        };
        let entries = match declaration.clause("values:").map(|values| self.ast[values]) {
            None => Vec::new(),
            Some(values) => match values.kind {
                NodeKind::Dictionary(entries) | NodeKind::Array(entries) => self.nodes(entries),
                _ => return self.fail(values.span, "expected the members, as in `#{Add: 0. Subtract: 1}`"),
            },
        };
        // A value may name the members before it.
        let inner = self.environments.inside(env);
        let (mut members, mut next) = (Vec::new(), 0);
        for entry in entries {
            let (key, value) = match self.ast[entry].kind {
                NodeKind::Association { key, value } => (key, value),
                _ => (entry, None),
            };
            let name = self.binder(key)?;
            let value = match value {
                Some(value) => self.evaluate(value, inner, Some(base))?,
                None if next > most => {
                    return self.fail(name.span, format!("the next value does not fit in `{}`", self.type_name(base)));
                }
                None => Expr::integer(next as i64, base, name.span),
            };
            let number =
                self.constant_integer(&value).and_then(|number| i128::try_from(number).ok()).unwrap_or_default();
            self.bind(inner, name, Binding::Value(value))?;
            members.push((self.name(name.symbol), number as i64));
            next = number + 1;
        }
        Ok(TypeKind::Enum { base, members })
    }

    /// `ty definition: body`.
    pub(in crate::analysis) fn run_definition(&mut self, ty: TypeId, body: NodeId, env: Env) -> Outcome<()> {
        if let TypeKind::Struct(definition) = &mut self.program.types[ty].kind {
            definition.incomplete = false;
        }
        self.classes.info_mut(ty).is_defined = true;
        let inner = self.environments.inside(env);
        self.environments.table[inner].owner = Owner::Type(ty);
        let (metatype, receiver) = (self.metatype(ty), self.receiver_type(ty));
        for (name, bound) in
            [("SelfType", ty), ("__OwnerProgramEntity__", ty), ("ReceiverType", receiver), ("__Meta__", metatype)]
        {
            self.provide(inner, name, Binding::Type(bound));
        }
        if let Some(above) = self.program.types[ty].supertype {
            self.provide(inner, "SuperType", Binding::Type(above));
            self.provide(inner, "super", Binding::Super(above));
        }
        self.run_block(body, inner)
    }

    fn run_block(&mut self, body: NodeId, env: Env) -> Outcome<()> {
        if matches!(self.ast[body].kind, NodeKind::Lambda { .. }) {
            return self.fail_with_help(
                self.ast[body].span,
                "expected a block of declarations, but this is a closure",
                "drop the bar",
            );
        }
        self.evaluate(body, env, Some(TypeId::VOID)).map(drop)
    }

    fn declare_namespace(&mut self, declaration: &Declaration, env: Env) -> Outcome<Expr> {
        let name = declaration.name();
        let known = match self.lookup(env, name.symbol, name.scopes)? {
            Some(Binding::Value(value)) => Some(value).filter(|value| self.namespace_prefix(value).is_some()),
            _ => None,
        };
        let namespace = match known {
            Some(namespace) => namespace,
            None => {
                let prefix = self.public_name(env, name.symbol);
                let namespace = self.new_namespace(Some(prefix), name.span)?;
                self.bind_declared(env, name, declaration.flags, Binding::Value(namespace.clone()))?;
                namespace
            }
        };
        if let Some(body) = declaration.clause("definition:") {
            self.run_in_namespace(&namespace, body, env)?;
        }
        Ok(namespace)
    }

    /// The global namespace has no name.
    pub(in crate::analysis) fn new_namespace(&mut self, name: Option<Symbol>, span: Span) -> Outcome<Expr> {
        let text = name.map_or(Ok(Constant::Zero), |name| self.symbol_value(name))?;
        let object = self.standard_object("Namespace", &[("name", text)])?;
        self.classes.namespaces.extend(name.map(|name| (object, name)));
        Ok(self.exact(Constant::Object(object), span))
    }

    pub(in crate::analysis) fn namespace_prefix(&self, value: &Expr) -> Option<Name> {
        self.classes.namespaces.get(&self.constant_object(value)?).map(|&name| self.name(name))
    }

    pub(in crate::analysis) fn run_in_namespace(&mut self, namespace: &Expr, body: NodeId, env: Env) -> Outcome<()> {
        let inner = self.environments.inside(env);
        self.environments.table[inner].namespace = self.namespace_prefix(namespace);
        self.environments.table[inner].owner = Owner::File;
        self.provide(inner, "__OwnerProgramEntity__", Binding::Value(namespace.clone()));
        self.run_block(body, inner)
    }
}
