//! Spells C's types in Sysmel.
//!
//! Invariant: by the time a spelling is answered, the text defines each name in it, and each struct that it holds by
//! value.

use super::{Bindings, Expressed};
use clang::{CallingConvention, Entity, EntityKind, Type, TypeKind};

/// The names that the bindings themselves use, so nothing in them may hide one.
const NEEDED: &str = "public private let global externC function struct union enum field nil true false void main Void
    Boolean Char8 Int8 Int16 Int32 Int64 UInt8 UInt16 UInt32 UInt64 Float32 Float64";

pub fn is_needed(name: &str) -> bool {
    NEEDED.split_whitespace().any(|needed| needed == name)
}

/// What a C name is called in Sysmel.
pub fn identifier(name: &str) -> String {
    let name: String = name.chars().map(|c| if c.is_ascii_alphanumeric() { c } else { '_' }).collect();
    if is_needed(&name) { name + "_" } else { name }
}

/// Newer versions of libclang describe what has no name.
pub fn name_of(entity: &Entity) -> Option<String> {
    entity.get_name().filter(|name| !name.is_empty() && !name.contains(' '))
}

/// A struct, union or enum.
pub struct Tag {
    pub name: String,
    pub is_defined: bool,
    /// Its fields are C's own, with no bytes in place of one, so a call passes it as C does.
    pub is_exact: bool,
}

pub fn integer(bytes: usize, signed: bool) -> String {
    format!("{}Int{}", if signed { "" } else { "U" }, bytes * 8)
}

pub fn array(element: &str, length: usize) -> String {
    if element.contains(' ') { format!("({element})[{length}]") } else { format!("{element}[{length}]") }
}

pub fn is_function(ty: Type) -> bool {
    matches!(ty.get_canonical_type().get_kind(), TypeKind::FunctionPrototype | TypeKind::FunctionNoPrototype)
}

/// The type with one layer of naming or decoration taken off, or all of them.
fn undecorated(ty: Type) -> Type {
    let named = || ty.get_declaration().filter(|_| ty.get_kind() == TypeKind::Typedef)?.get_typedef_underlying_type();
    ty.get_elaborated_type().or_else(named).unwrap_or_else(|| ty.get_canonical_type())
}

fn is_va_list(ty: Type) -> bool {
    let is_named = |ty: &Type| matches!(ty.get_kind(), TypeKind::Typedef | TypeKind::Elaborated);
    let mut layers = std::iter::successors(Some(ty), |ty| is_named(ty).then(|| undecorated(*ty)));
    layers.any(|layer| layer.get_display_name().contains("__builtin_va_list") && layer.get_kind() == TypeKind::Typedef)
}

impl<'tu> Bindings<'tu> {
    /// `place` names what has the type: for the list of omissions, and for a struct with no name.
    pub(super) fn spell(&mut self, ty: Type<'tu>, place: &str) -> Expressed<String> {
        let size = ty.get_sizeof().unwrap_or(0);
        Ok(match ty.get_kind() {
            TypeKind::Void => "Void".into(),
            TypeKind::Bool => "Boolean".into(),
            TypeKind::CharS | TypeKind::CharU => "Char8".into(),
            TypeKind::Float | TypeKind::Double => format!("Float{}", size * 8),
            _ if ty.is_integer() && size <= 8 => integer(size, ty.is_signed_integer()),
            TypeKind::Pointer => self.pointer_to(ty.get_pointee_type().unwrap_or(ty), place),
            TypeKind::ConstantArray | TypeKind::IncompleteArray => {
                let element = self.spell_value(ty.get_element_type().unwrap_or(ty), place)?;
                array(&element, ty.get_size().unwrap_or(0))
            }
            TypeKind::Record => self.record_name(ty.get_declaration().ok_or("it has no declaration")?, place),
            TypeKind::Enum => self.enum_name(ty.get_declaration().ok_or("it has no declaration")?)?,
            TypeKind::FunctionPrototype => {
                if ty.is_variadic() {
                    return Err("a pointer to a function cannot take `...`".into());
                }
                let (parameters, result) = self.signature(ty, place)?;
                let comma = if parameters.len() == 1 { "," } else { "" };
                format!("(({}{comma}) => {result})", parameters.join(", "))
            }
            TypeKind::FunctionNoPrototype => return Err("its parameters are not declared".into()),
            TypeKind::Typedef => match ty.get_declaration().filter(|it| self.is_own_typedef(it)) {
                Some(typedef) => self.typedef_name(typedef)?,
                None => self.spell(undecorated(ty), place)?,
            },
            _ if undecorated(ty) != ty => self.spell(undecorated(ty), place)?,
            _ => return Err(format!("Sysmel has no `{}`", ty.get_display_name())),
        })
    }

    /// A type that is held, and not only pointed at.
    pub(super) fn spell_value(&mut self, ty: Type<'tu>, place: &str) -> Expressed<String> {
        let spelt = self.spell(ty, place)?;
        let canonical = ty.get_canonical_type();
        if let Some(record) = canonical.get_declaration().filter(|_| canonical.get_kind() == TypeKind::Record) {
            record.get_definition().ok_or_else(|| format!("`{}` has no definition", ty.get_display_name()))?;
            self.define_record(record);
        }
        Ok(spelt)
    }

    fn pointer_to(&mut self, pointee: Type<'tu>, place: &str) -> String {
        let target = self.spell(pointee, place).unwrap_or_else(|reason| {
            self.omit(place, &format!("it has a `Void pointer` in place of C's, since {reason}"));
            "Void".into()
        });
        // An array's qualifiers are its elements'.
        let qualified = pointee.get_canonical_type();
        let constant = if qualified.is_const_qualified() && !is_function(pointee) { " const" } else { "" };
        let volatile = if qualified.is_volatile_qualified() && !is_function(pointee) { " volatile" } else { "" };
        format!("{target}{constant}{volatile} pointer")
    }

    /// The types of a function's parameters, and of its result.
    pub(super) fn signature(&mut self, function: Type<'tu>, place: &str) -> Expressed<(Vec<String>, String)> {
        if function.get_canonical_type().get_kind() == TypeKind::FunctionNoPrototype {
            return Err("its parameters are not declared".into());
        }
        if function.get_calling_convention() != Some(CallingConvention::Cdecl) {
            return Err("it has a calling convention of its own".into());
        }
        let parameters = function.get_argument_types().unwrap_or_default();
        let parameters = parameters.into_iter().map(|ty| self.passed(ty, place)).collect::<Expressed<_>>()?;
        Ok((parameters, self.passed(function.get_result_type().ok_or("it has no result type")?, place)?))
    }

    fn passed(&mut self, ty: Type<'tu>, place: &str) -> Expressed<String> {
        let canonical = ty.get_canonical_type();
        match canonical.get_kind() {
            _ if is_va_list(ty) => Err("Sysmel has no `va_list`".into()),
            _ if is_function(ty) => Ok(self.pointer_to(ty, place)),
            TypeKind::ConstantArray | TypeKind::IncompleteArray | TypeKind::VariableArray => {
                let mut layers = std::iter::successors(Some(ty), |&layer| Some(undecorated(layer)));
                let element = layers.find_map(|layer| layer.get_element_type()).unwrap_or(ty);
                let pointer = self.pointer_to(element, place);
                let lacks_const = canonical.is_const_qualified() && !element.get_canonical_type().is_const_qualified();
                Ok(if lacks_const {
                    format!("{} const pointer", pointer.trim_end_matches(" pointer"))
                } else {
                    pointer
                })
            }
            _ => {
                let spelt = self.spell_value(ty, place)?;
                self.is_exact(canonical).then_some(spelt).ok_or_else(|| {
                    format!("it passes a `{}`, whose fields are not all expressed", ty.get_display_name())
                })
            }
        }
    }

    pub(super) fn is_exact(&self, ty: Type<'tu>) -> bool {
        let ty = ty.get_canonical_type();
        match (ty.get_element_type(), ty.get_declaration()) {
            (Some(element), _) => self.is_exact(element),
            (_, Some(declared)) => self.tags.get(&declared.get_canonical_entity()).is_none_or(|tag| tag.is_exact),
            _ => true,
        }
    }

    fn is_own_typedef(&self, typedef: &Entity) -> bool {
        name_of(typedef).is_some_and(|name| self.own_typedefs.contains(&name))
    }

    pub(super) fn typedef_name(&mut self, typedef: Entity<'tu>) -> Expressed<String> {
        let name = identifier(&name_of(&typedef).unwrap_or_default());
        if !self.defined.contains(&name) {
            let spelt = self.spell(typedef.get_typedef_underlying_type().ok_or("it names no type")?, &name)?;
            // A struct may have taken the name, or have needed this typedef for a field.
            if self.defined.insert(name.clone()) {
                self.types += &format!("public let {name} := {spelt}.\n");
            }
        }
        Ok(name)
    }

    /// Tags have names apart in C, so one that is also some other thing's gets its keyword in front.
    pub(super) fn add_tag(&mut self, first: Entity<'tu>, unnamed: &str) -> String {
        let keyword = keyword(&first);
        let name = self.typedef_names.get(&first).map(|name| identifier(name)).unwrap_or_else(|| {
            let mut name = identifier(&name_of(&first).unwrap_or_else(|| unnamed.into()));
            while !self.taken.insert(name.clone()) {
                name = format!("{keyword}_{name}");
            }
            name
        });
        self.defined.insert(name.clone());
        self.tags.insert(first, Tag { name: name.clone(), is_defined: false, is_exact: true });
        name
    }

    fn record_name(&mut self, record: Entity<'tu>, place: &str) -> String {
        let first = record.get_canonical_entity();
        if let Some(tag) = self.tags.get(&first) {
            return tag.name.clone();
        }
        let name = self.add_tag(first, place);
        self.forwards += &format!("public {} {name}.\n", keyword(&first));
        self.named_records.push(first);
        name
    }

    /// An enum with no name is its integer type.
    fn enum_name(&mut self, declared: Entity<'tu>) -> Expressed<String> {
        let (first, definition) = (declared.get_canonical_entity(), declared.get_definition().unwrap_or(declared));
        if let Some(tag) = self.tags.get(&first) {
            return Ok(tag.name.clone());
        }
        let base = definition.get_enum_underlying_type().ok_or("its enum has no definition")?.get_canonical_type();
        let storage = integer(
            base.get_sizeof().ok().filter(|&size| size <= 8).ok_or("it is too wide")?,
            base.is_signed_integer(),
        );
        if name_of(&first).is_none() && !self.typedef_names.contains_key(&first) {
            return Ok(storage);
        }
        let name = self.add_tag(first, "");
        let members: Vec<String> =
            enumerators(definition).map(|(member, value)| format!("    {member}: {value}")).collect();
        self.types += &format!("public enum {name} valueType: {storage}; values: #{{\n{}\n}}.\n", members.join(".\n"));
        Ok(name)
    }
}

pub fn keyword(tag: &Entity) -> &'static str {
    match tag.get_kind() {
        EntityKind::UnionDecl => "union",
        EntityKind::EnumDecl => "enum",
        _ => "struct",
    }
}

pub fn enumerators(definition: Entity) -> impl Iterator<Item = (String, i128)> {
    let is_signed = definition.get_enum_underlying_type().is_some_and(|ty| ty.get_canonical_type().is_signed_integer());
    definition.get_children().into_iter().filter_map(move |member| {
        let (signed, unsigned) = member.get_enum_constant_value()?;
        Some((identifier(&member.get_name()?), if is_signed { signed.into() } else { unsigned.into() }))
    })
}
