//! Adds fields to classes and structs.

use super::Declaration;
use crate::analysis::classes::Member;
use crate::analysis::functions::{Header, Receiver};
use crate::analysis::methods::Source;
use crate::analysis::names::frame::after;
use crate::analysis::prelude::*;
use crate::analysis::script::constants::word;
use smelt_tast::Field;
use std::rc::Rc;

struct NewField {
    name: Binder,
    flags: Flags,
    ty: TypeId,
    qualifiers: Qualifiers,
    width: Option<u8>,
    is_library: bool,
}

impl Compiler {
    pub(super) fn declare_field(&mut self, declaration: &Declaration, env: Env) -> Outcome<()> {
        let owner = self.enclosing_type(declaration, env)?;
        self.read_field(owner, declaration, env).inspect_err(|_| self.errors.skipped_code = true)
    }

    fn read_field(&mut self, owner: TypeId, declaration: &Declaration, env: Env) -> Outcome<()> {
        let (name, flags) = (declaration.name(), declaration.flags);
        let (ty, width) = match declaration.ty().map(|ty| self.ast[ty].kind) {
            // `=> (UInt8 bits: 3)`, as `aligned:` may be written.
            Some(NodeKind::Send { receiver, selector, arguments }) if self.is_selector(selector, "bits:") => {
                (Some(receiver), self.ast.list(arguments).first().copied())
            }
            _ => (declaration.ty(), declaration.clause("bits:")),
        };
        let declared = ty.map(|ty| self.analyze_qualified_type(ty, env)).transpose()?;
        let (ty, mut qualifiers) = declared.unwrap_or((TypeId::ANY, Qualifiers::default()));
        qualifiers.constant = false;
        if let Some(alignment) = declaration.clause("aligned:") {
            qualifiers.alignment = self.analyze_alignment(alignment, env)?;
        }
        let width = width.map(|width| self.analyze_width(width, ty, env)).transpose()?;
        self.add_member(owner, NewField { name, flags, ty, qualifiers, width, is_library: self.is_library(env) })?;
        let Some(value) = declaration.clause(":=") else { return Ok(()) };
        let result = Some(self.type_value(ty, name.span)).map(|ty| self.embed(ty));
        let header = Header {
            name: format!("initial {}", self.name(name.symbol)).into(),
            span: name.span,
            flags: Flags::INLINE,
            parameters: Vec::new(),
            variadic: false,
            result,
            body: Some(value),
        };
        let instance = self.classes.info(owner).instance;
        let env = self.environments.inside(env);
        instance.into_iter().for_each(|ty| self.provide(env, "self", Binding::Type(ty)));
        let initializer = self.declare_function(
            Rc::new(header),
            env,
            instance.map_or(Receiver::Instance(owner), Receiver::Class),
            None,
        )?;
        self.check_later(initializer)?;
        self.classes.info_mut(owner).members.last_mut().expect("it was just added").initializer = Some(initializer);
        let member = *self.classes.info(owner).members.last().expect("it was just added");
        instance.map_or(Ok(()), |ty| self.initialize_class_field(ty, &member))
    }

    /// Gives a class-side field its first value, in `ty` and each type below it.
    pub(super) fn initialize_class_field(&mut self, ty: TypeId, member: &Member) -> Outcome<()> {
        let (object, mut steps) = (self.type_value(ty, member.span), Vec::new());
        self.deferring(|this| this.set_initial_value(&object, member, &mut steps))?;
        self.force_if_eager(after(steps, Expr::void(member.span)))?;
        self.classes
            .info(ty)
            .subtypes
            .clone()
            .into_iter()
            .try_for_each(|below| self.initialize_class_field(below, member))
    }

    pub(in crate::analysis) fn analyze_alignment(&mut self, node: NodeId, env: Env) -> Outcome<u32> {
        let value = self.evaluate(node, env, None)?;
        match self.constant_integer(&value).and_then(|bytes| u32::try_from(bytes).ok()) {
            Some(bytes) if bytes.is_power_of_two() && bytes <= 1 << 16 => Ok(bytes),
            _ => self.fail(value.span, "an alignment must be a power of two, from 1 to 65536"),
        }
    }

    fn analyze_width(&mut self, node: NodeId, ty: TypeId, env: Env) -> Outcome<u8> {
        let value = self.evaluate(node, env, None)?;
        let most = match self.program.types.scalar(ty) {
            Some(Scalar::Integer { bits, .. }) => bits,
            Some(Scalar::Boolean) => 1,
            _ => return self.fail(value.span, "only an integer, an enum or a `Boolean` can be a bit field"),
        };
        match self.constant_integer(&value).and_then(|width| u8::try_from(width).ok()) {
            Some(width) if (1..=most).contains(&width) => Ok(width),
            _ => self.fail(value.span, format!("a bit field of `{}` has 1 to {most} bits", self.type_name(ty))),
        }
    }

    /// Adds fields that `TypeSlot` objects describe.
    pub(in crate::analysis) fn add_slots(&mut self, owner: TypeId, slots: Constant, span: Span) -> Outcome<()> {
        for slot in self.collection_elements(slots, span)? {
            let described = match slot {
                Constant::Object(slot) if self.is_library_subtype(self.class_of(slot), "TypeSlot") => {
                    let [name, ty, is_public] = ["name", "type", "isPublic"].map(|field| self.field(slot, field));
                    self.as_symbol(&name).map(|name| (name, self.as_type(&ty).unwrap_or(TypeId::ANY), word(&is_public)))
                }
                _ => None,
            };
            let Some((symbol, ty, is_public)) = described else {
                return self.fail(span, "expected `TypeSlot`s, each with a name");
            };
            let (name, (ty, qualifiers)) = (Binder { symbol, scopes: Scopes::NONE, span }, self.unqualified(ty));
            let flags = if is_public == Some(1) { Flags::PUBLIC } else { Flags::NONE };
            self.add_member(owner, NewField { name, flags, ty, qualifiers, width: None, is_library: false })?;
        }
        Ok(())
    }

    /// Adds a field that only the library can name.
    pub(super) fn add_hidden_field(&mut self, owner: TypeId, name: Binder, ty: TypeId) -> Outcome<()> {
        let (flags, qualifiers) = (Flags::NONE, Qualifiers::default());
        self.add_member(owner, NewField { name, flags, ty, qualifiers, width: None, is_library: true })
    }

    fn add_member(&mut self, owner: TypeId, field: NewField) -> Outcome<()> {
        let NewField { name, flags, ty, qualifiers, width, is_library } = field;
        self.check_field(owner, &field)?;
        let text = self.name(name.symbol);
        let (unit, bits, shares) = self.place_bits(owner, ty, width);
        if !shares {
            let stored = if width.is_some() { format!("{text}_bits").into() } else { text.clone() };
            self.insert_field(
                owner,
                self.program.types.fields(owner).len(),
                &Field { qualifiers, mirrored: flags.any(Flags::MIRRORED), ..Field::new(stored, unit) },
            );
        }
        let index = self.program.types.fields(owner).len() as u32 - 1;
        let (marks, hidden) =
            (self.environments.marks(name.scopes), is_library && !flags.any(Flags::PUBLIC | Flags::PROTECTED));
        let member =
            Member { name: name.symbol, marks, span: name.span, owner, index, ty, bits, hidden, initializer: None };
        let position = self.classes.info(owner).members.len();
        self.classes.info_mut(owner).members.push(member);
        self.require_modest_size(owner, name.span)?;
        if flags.any(Flags::PUBLIC) {
            self.define_method(owner, name, flags, Source::Getter(position), is_library)?;
        }
        if flags.any(Flags::PUBLIC) && !flags.any(Flags::READ_ONLY) {
            let setter = Binder { symbol: self.intern(&format!("{text}:")), ..name };
            self.define_method(owner, setter, Flags::NONE, Source::Setter(position), is_library)?;
        }
        Ok(())
    }

    /// The type of the field that holds a member, the member's bits in it, and whether that is the last field already.
    /// Bit fields fill a unit of their own width from its lowest bit up, and never straddle two.
    fn place_bits(&self, owner: TypeId, ty: TypeId, width: Option<u8>) -> (TypeId, Option<(u8, u8)>, bool) {
        let Some(width) = width else { return (ty, None, false) };
        let types = &self.program.types;
        let unit_bits = |ty| if let Some(Scalar::Integer { bits, .. }) = types.scalar(ty) { bits } else { 8 };
        let is_union = matches!(&types[owner].kind, TypeKind::Struct(it) if it.union);
        let previous = self.classes.info(owner).members.last().filter(|_| !is_union).and_then(|previous| {
            let (lowest, used) = previous.bits?;
            Some((types.fields(owner)[previous.index as usize].ty, lowest + used))
        });
        match previous {
            Some((unit, used))
                if (ty == TypeId::BOOLEAN || unit_bits(unit) == unit_bits(ty)) && used + width <= unit_bits(unit) =>
            {
                (unit, Some((used, width)), true)
            }
            _ => (TypeId::integer(unit_bits(ty), false), Some((0, width)), false),
        }
    }

    fn check_field(&mut self, owner: TypeId, field: &NewField) -> Outcome<()> {
        let NewField { name, ty, is_library, .. } = *field;
        let (text, owner_name, types) = (self.name(name.symbol), self.type_name(owner), &self.program.types);
        let inherited = self.member_named(owner, name.symbol, is_library);
        if let Some(earlier) = inherited.filter(|it| is_library || !self.program.sources.is_library(it.span)) {
            let error = Diagnostic::error(name.span, format!("`{owner_name}` already has a field `{text}`"));
            return Err(self.report(error.note(earlier.span, "the first")));
        }
        let contains_owner =
            std::iter::successors(Some(ty), |&it| types.element(it).filter(|_| types.is_aggregate(it)))
                .any(|it| it == owner);
        let follows_tail = types
            .fields(owner)
            .last()
            .is_some_and(|last| matches!(types[last.ty].kind, TypeKind::Array { length: 0, .. }));
        let refusal = match &types[owner].kind {
            _ if matches!(types[ty].kind, TypeKind::Ref(_)) => {
                "a field cannot be a `ref`, which would outlive its variable".into()
            }
            _ if ty == TypeId::NEVER => "a field cannot have the type `Never`".into(),
            TypeKind::Struct(_) if contains_owner => format!("`{owner_name}` cannot contain itself: use a pointer"),
            TypeKind::Struct(it) if (it.union || it.packed) && types.holds_managed(ty) => {
                format!("a {} cannot hold a managed object", if it.union { "union" } else { "packed struct" })
            }
            TypeKind::Struct(it) if follows_tail && !it.union => "an array of length 0 must be the last field".into(),
            TypeKind::Class(_) if matches!(types[ty].kind, TypeKind::Array { length: 0, .. }) => {
                "only a struct can end in an array of length 0".into()
            }
            TypeKind::Class(class) if class.element.is_some() && !is_library => {
                format!("`{owner_name}` has elements, so it can have no more fields")
            }
            TypeKind::Struct(_) | TypeKind::Class(_) => match self.first_in_use(owner, is_library) {
                Some(user) if user == owner => format!("`{owner_name}` is already in use, so it can gain no field"),
                Some(user) => {
                    format!("`{owner_name}` can gain no field, since its subtype `{}` is in use", self.type_name(user))
                }
                None => return self.require_complete(ty, name.span),
            },
            _ => format!("`{owner_name}` cannot have fields"),
        };
        self.fail(name.span, refusal)
    }

    /// The type, at or below `owner`, that another field would disturb.
    fn first_in_use(&self, owner: TypeId, is_library: bool) -> Option<TypeId> {
        let info = self.classes.info(owner);
        let declared = self.classes.info(info.instance.unwrap_or(owner)).span;
        if info.sealed || declared.is_none_or(|span| self.program.sources.is_library(span) && !is_library) {
            return Some(owner);
        }
        let disturbed = |&below: &TypeId| {
            let info = self.classes.info(below);
            let is_fixed = info.fields_used || (info.instance.is_some() && !info.members.is_empty());
            if is_fixed { Some(below) } else { self.first_in_use(below, true) }
        };
        info.subtypes.iter().find_map(disturbed)
    }

    /// Inherited fields come first, so those of the subclasses move up.
    fn insert_field(&mut self, owner: TypeId, index: usize, field: &Field) {
        match &mut self.program.types[owner].kind {
            TypeKind::Struct(definition) => definition.fields.insert(index, field.clone()),
            TypeKind::Class(class) => class.fields.insert(index, field.clone()),
            _ => unreachable!("only structs and classes have fields"),
        }
        let later = self.classes.info_mut(owner).members.iter_mut().filter(|member| member.index as usize >= index);
        later.for_each(|member| member.index += 1);
        if let Some(object) = self.classes.info(owner).instance.and_then(|ty| self.classes.info(ty).object) {
            self.machine.grow(&self.program, object);
        }
        self.classes.info(owner).subtypes.clone().into_iter().for_each(|below| self.insert_field(below, index, field));
    }
}
