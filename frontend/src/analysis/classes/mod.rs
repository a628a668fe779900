//! What the analyser knows of types beyond their shape: their metatypes, members and qualifiers.

mod instances;
mod members;

use super::names::environment::Marks;
use super::prelude::*;
use super::script::constants::word;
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
