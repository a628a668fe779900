//! What the analyser knows of types beyond their shape: metatypes, members and how instances are made.

use super::constants::word;
use super::environment::Marks;
use super::frame::after;
use super::prelude::*;
use smelt_tast::{Class, Field, Id, Types};

/// The abstract types above those that are held by value or have a signature.
pub(super) const VALUE_ROOTS: [TypeId; 6] = [
    TypeId::PRIMITIVE_NUMBER,
    TypeId::FUNCTION,
    TypeId::ANY_STRUCT,
    TypeId::ANY_ENUM,
    TypeId::ANY_POINTER,
    TypeId::ANY_FIXED_ARRAY,
];

/// No value may take more bytes than this.
pub(super) const MAX_VALUE_SIZE: u64 = 1 << 30;

/// A field as its author declared it.
#[derive(Clone, Copy)]
pub(super) struct Member {
    pub name: Symbol,
    pub marks: Marks,
    pub span: Span,
    pub owner: TypeId,
    /// The field of `owner` that holds it.
    pub index: u32,
    pub ty: TypeId,
    /// For a bit field, its lowest bit and its width.
    pub bits: Option<(u8, u8)>,
    /// The library's private field, whose name hides nothing of the user's.
    pub hidden: bool,
    pub initializer: Option<FunctionId>,
}

#[derive(Default)]
pub(super) struct TypeInfo {
    pub span: Option<Span>,
    /// The name under which the library's files define and extend it.
    pub standard_name: Option<Symbol>,
    pub members: Vec<Member>,
    pub selectors: Vec<Symbol>,
    /// The declared types directly below it.
    pub subtypes: Vec<TypeId>,
    pub metatype: Option<TypeId>,
    /// For a metatype, the type that is its one instance.
    pub instance: Option<TypeId>,
    pub object: Option<ObjectId>,
    pub template: Option<FunctionId>,
    /// For a distinct number type, the built-in one that it is held as.
    pub representation: Option<TypeId>,
    pub is_abstract: bool,
    pub is_final: bool,
    /// It has had a `definition:`.
    pub is_defined: bool,
    /// Code depends on its layout, so it can gain no field.
    pub sealed: bool,
    /// Code depends on where its own fields are, so its supertypes can gain none.
    pub fields_used: bool,
}

pub(super) struct Classes {
    infos: Vec<TypeInfo>,
    blank: TypeInfo,
    pub type_class: TypeId,
    /// Stands for `Size` in the library's signatures, where any integer will do.
    pub index: TypeId,
    type_of_object: FxHashMap<ObjectId, TypeId>,
    pub namespaces: FxHashMap<ObjectId, Symbol>,
    pub global_namespace: Option<Expr>,
}

impl Classes {
    pub fn new(types: &mut Types) -> Classes {
        let facet = |name: &&str| Field { mirrored: true, ..Field::new(*name, TypeId::ANY) };
        let fields = super::meta::TYPE_FACETS.iter().map(facet).collect();
        let type_class =
            types.declare("Type", TypeKind::Class(Class { fields, ..Default::default() }), TypeId::PROGRAM_ENTITY);
        let index = types.intern(TypeKind::Opaque("__Index".into()));
        Classes {
            infos: Vec::new(),
            blank: TypeInfo::default(),
            type_class,
            index,
            type_of_object: FxHashMap::default(),
            namespaces: FxHashMap::default(),
            global_namespace: None,
        }
    }

    pub fn info(&self, ty: TypeId) -> &TypeInfo {
        self.infos.get(ty.index()).unwrap_or(&self.blank)
    }

    pub fn info_mut(&mut self, ty: TypeId) -> &mut TypeInfo {
        if ty.index() >= self.infos.len() {
            self.infos.resize_with(ty.index() + 1, TypeInfo::default);
        }
        &mut self.infos[ty.index()]
    }
}

impl Compiler {
    pub(super) fn metatype(&mut self, ty: TypeId) -> TypeId {
        if let Some(metatype) = self.classes.info(ty).metatype {
            return metatype;
        }
        // The type of a metatype is plain `Type`, or there would be no end of them.
        if self.classes.info(ty).instance.is_some() {
            return self.classes.type_class;
        }
        let above = self.program.types[ty].supertype.map_or(self.classes.type_class, |above| self.metatype(above));
        let class = Class { fields: self.program.types.fields(above).to_vec(), ..Default::default() };
        let metatype =
            self.program.types.declare(format!("{} class", self.type_name(ty)), TypeKind::Class(class), above);
        self.classes.info_mut(ty).metatype = Some(metatype);
        self.classes.info_mut(metatype).instance = Some(ty);
        self.classes.info_mut(above).subtypes.push(metatype);
        metatype
    }

    pub(super) fn object_of_type(&mut self, ty: TypeId) -> ObjectId {
        if let Some(object) = self.classes.info(ty).object {
            return object;
        }
        let metatype = self.metatype(ty);
        let object = self.machine.instantiate(&self.program, metatype, 0);
        self.classes.info_mut(ty).object = Some(object);
        self.classes.type_of_object.insert(object, ty);
        object
    }

    pub(super) fn type_value(&mut self, ty: TypeId, span: Span) -> Expr {
        Expr::constant(Constant::Object(self.object_of_type(ty)), self.metatype(ty), span)
    }

    pub(super) fn as_type(&self, value: &Constant) -> Option<TypeId> {
        let Constant::Object(object) = value else { return None };
        self.classes.type_of_object.get(object).copied()
    }

    pub(super) fn constant_type(&self, value: &Expr) -> Option<TypeId> {
        self.as_type(value.as_constant()?)
    }

    /// The type that an expression names, with any `const`, `volatile` or `aligned:` still on it.
    pub(super) fn evaluate_type(&mut self, node: NodeId, env: Env) -> Outcome<TypeId> {
        if let NodeKind::Identifier(symbol) = self.ast[node].kind
            && let Some(Binding::Type(ty)) = self.lookup(env, symbol, self.ast[node].scopes)?
        {
            return Ok(ty);
        }
        if self.environments.table[env].erased && !self.variables_mentioned(node, env)?.is_empty() {
            return Ok(TypeId::ANY);
        }
        let value = self.evaluate(node, env, None)?;
        self.require_type(&value)
    }

    pub(super) fn require_type(&mut self, value: &Expr) -> Outcome<TypeId> {
        match self.constant_type(value) {
            Some(ty) => Ok(ty),
            None => self.fail(
                value.span,
                format!("expected a type, but this is {}", self.describe(&self.sharpen(value.clone()))),
            ),
        }
    }

    pub(super) fn unqualified(&self, ty: TypeId) -> (TypeId, Qualifiers) {
        match self.program.types[ty].kind {
            TypeKind::Qualified { base, qualifiers } => (base, qualifiers),
            _ => (ty, Qualifiers::default()),
        }
    }

    pub(super) fn analyze_qualified_type(&mut self, node: NodeId, env: Env) -> Outcome<(TypeId, Qualifiers)> {
        let ty = self.evaluate_type(node, env)?;
        Ok(self.unqualified(ty))
    }

    pub(super) fn analyze_type(&mut self, node: NodeId, env: Env) -> Outcome<TypeId> {
        self.analyze_qualified_type(node, env).map(|(ty, _)| ty)
    }

    /// Notes that code now depends on the layout of values of this type.
    pub(super) fn require_complete(&mut self, ty: TypeId, span: Span) -> Outcome<()> {
        match &self.program.types[ty].kind {
            TypeKind::Struct(definition) if definition.incomplete => {
                let message =
                    format!("`{}` has no definition, so it can be used only behind a pointer", self.type_name(ty));
                self.fail(span, message)
            }
            TypeKind::Struct(_) => {
                self.classes.info_mut(ty).sealed = true;
                Ok(())
            }
            TypeKind::Array { element, .. } => self.require_complete(*element, span),
            _ => Ok(()),
        }
    }

    pub(super) fn require_modest_size(&mut self, ty: TypeId, span: Span) -> Outcome<()> {
        if self.program.layouts().of(ty).size > MAX_VALUE_SIZE {
            let message = format!("`{}` is too large: no value may take more than 1 GiB", self.type_name(ty));
            return self.fail(span, message);
        }
        Ok(())
    }

    pub(super) fn member_named(&self, ty: TypeId, name: Symbol, from_library: bool) -> Option<Member> {
        let mut members = self.program.types.ancestry(ty).flat_map(|ty| &self.classes.info(ty).members);
        members.find(|member| member.name == name && (from_library || !member.hidden)).copied()
    }

    /// The field that holds a member.
    fn storage_of(&mut self, receiver: Expr, member: &Member, span: Span) -> Outcome<Expr> {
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

    pub(super) fn read_member(&mut self, receiver: Expr, member: &Member, span: Span) -> Outcome<Expr> {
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
    pub(super) fn write_member(&mut self, receiver: Expr, member: &Member, send: &Send) -> Outcome<Expr> {
        let storage = self.storage_of(receiver, member, send.span)?;
        self.require_mutable(&storage)?;
        let mut steps = Vec::new();
        let storage = if member.bits.is_some() { self.hold_place(storage, &mut steps) } else { storage };
        let value = self.analyze(send.arguments[0], send.env, Some(member.ty))?;
        let value = self.coerce_argument(value, member.ty)?;
        let stored = self.store_member(storage, member, value, &mut steps);
        self.step(after(steps, stored))
    }

    fn store_member(&mut self, storage: Expr, member: &Member, value: Expr, steps: &mut Vec<Expr>) -> Expr {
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

    /// `T basicNew`, or with `initialize` `T new`.
    pub(super) fn create(&mut self, ty: TypeId, length: Option<Expr>, initialize: bool, send: &Send) -> Outcome<Expr> {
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
            super::dispatch::Family::All
        } else {
            super::dispatch::Family::Library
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

    pub(super) fn is_struct(&self, ty: TypeId) -> bool {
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

    pub(super) fn set_initial_value(&mut self, instance: &Expr, member: &Member, steps: &mut Vec<Expr>) -> Outcome<()> {
        let storage = self.storage_of(instance.clone(), member, instance.span)?;
        if let Some(initializer) = member.initializer {
            let receiver = Some(instance.clone()).filter(|_| self.classes.info(member.owner).instance.is_none());
            let env = self.environments.compilers_own();
            let value = self.call_function(initializer, receiver, &[], env, instance.span, false)?;
            let stored = self.store_member(storage, member, value, steps);
            steps.push(stored);
        } else if self.is_struct(member.ty) {
            self.set_initial_values(&storage, steps)?;
        }
        Ok(())
    }

    /// The name and value of each of an enum's members.
    pub(super) fn enum_members(&self, ty: TypeId) -> &[(Name, i64)] {
        match &self.program.types[ty].kind {
            TypeKind::Enum { members, .. } => members,
            _ => &[],
        }
    }

    pub(super) fn constant_truth(&self, condition: &Expr) -> Option<bool> {
        condition.as_constant().and_then(word).map(|truth| truth != 0)
    }
}

fn low_bits(width: u8) -> i64 {
    (u64::MAX >> (64 - width)) as i64
}
