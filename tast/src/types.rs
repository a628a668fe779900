//! Types.
//!
//! A *managed* type (a class or a function type) is one word that the collector traces: nil, an immediate or a heap
//! object. Every other type is held by value, and gets into a managed variable by `Box`. All types hang in one tree
//! under `Untyped`, and a boxed value keeps its own type.

use crate::{Name, Table, id};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

id!(TypeId);

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Type {
    pub name: Name,
    pub kind: TypeKind,
    pub supertype: Option<TypeId>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum TypeKind {
    /// One value, which takes no room. Variables, parameters and fields may have this type until lowering.
    Void,
    /// The type of an expression that does not complete. It may stand wherever any type is expected.
    Never,
    Boolean,
    Integer {
        bits: u8,
        signed: bool,
    },
    /// Unsigned. A pointer to `Char8` is C's `char *`.
    Character {
        bits: u8,
    },
    Float {
        bits: u8,
    },
    Enum {
        base: TypeId,
        members: Vec<(Name, i64)>,
    },
    /// A raw address. What it points at holds no managed value until lowering, and any pointer type may read it.
    Pointer {
        to: TypeId,
        qualifiers: Qualifiers,
    },
    /// The address of a function with no captures, callable from C.
    FunctionPointer(Signature),
    /// An alias of a place, which may lie inside a heap object that moves. Parameters, immutable locals, captures and
    /// results may have this type; fields and globals may not.
    Ref(TypeId),
    /// A value, copied whole. Length 0 is a struct's unchecked tail.
    Array {
        element: TypeId,
        length: u64,
    },
    Struct(Struct),
    Class(Class),
    /// Managed: a closure with this signature, or nil.
    Function(Signature),
    /// Known by its C spelling alone. It has no layout.
    Opaque(Name),
    /// `T const` and its kin as the *value* of a type expression. Declarations take it apart; nothing has this type.
    Qualified {
        base: TypeId,
        qualifiers: Qualifiers,
    },
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Qualifiers {
    pub constant: bool,
    pub volatile: bool,
    /// The least alignment in bytes, or 0.
    pub alignment: u32,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Signature {
    pub parameters: Vec<TypeId>,
    pub result: TypeId,
    /// For a C function, `...` follows the parameters. For a function type, the last parameter is an `Array` that
    /// the caller has already packed, so only the front end cares.
    pub variadic: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Struct {
    /// A struct's supertype, if that is a struct, is its first field.
    pub fields: Vec<Field>,
    /// The fields overlap, and none holds a managed value.
    pub union: bool,
    pub packed: bool,
    /// Declared with no body: it exists only behind pointers.
    pub incomplete: bool,
    /// Smelt's own C declares it, as a `typedef` of this very name with these very fields.
    pub runtime: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Class {
    /// Inherited fields first, so a field has one index in all subclasses.
    pub fields: Vec<Field>,
    /// Each instance ends in a run of these, whose length is fixed when it is made. Subclasses add no fields.
    pub element: Option<TypeId>,
    /// The elements do not keep their objects alive, and become nil when those die.
    pub weak: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Field {
    pub name: Name,
    pub ty: TypeId,
    pub qualifiers: Qualifiers,
    /// It shows the compiler's own data, and the front end fills it on demand. In a traced program it is plain data.
    pub mirrored: bool,
    /// Once it is not nil it never changes, so code that is compiled at run time may hold its value.
    pub settled: bool,
}

impl Field {
    pub fn new(name: impl Into<Name>, ty: TypeId) -> Field {
        Field { name: name.into(), ty, qualifiers: Qualifiers::default(), mirrored: false, settled: false }
    }
}

/// How a machine holds a number, character, enum or Boolean.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Scalar {
    Boolean,
    Integer { bits: u8, signed: bool },
    Float { bits: u8 },
}

impl Scalar {
    /// Wraps an integer into this type: the form in which `Constant::Integer` holds it.
    pub fn wrap(self, value: i64) -> i64 {
        match self {
            Scalar::Boolean => value & 1,
            Scalar::Integer { bits, signed: true } => value << (64 - bits) >> (64 - bits),
            Scalar::Integer { bits, signed: false } => ((value as u64) << (64 - bits) >> (64 - bits)) as i64,
            Scalar::Float { .. } => value,
        }
    }
}

macro_rules! built_in_types {
    ($($constant:ident $name:literal $kind:expr, $($supertype:ident)?;)*) => {
        #[allow(non_camel_case_types, clippy::upper_case_acronyms)]
        enum BuiltIn { $($constant),* }

        impl TypeId {
            $(pub const $constant: TypeId = TypeId(BuiltIn::$constant as u32);)*
        }

        fn built_in_types() -> Table<TypeId, Type> {
            [$(Type { name: $name.into(), kind: $kind, supertype: None$(.or(Some(TypeId::$supertype)))? }),*]
                .into_iter()
                .collect()
        }
    };
}

fn class() -> TypeKind {
    TypeKind::Class(Class::default())
}

// The library gives these their methods. `True`, `False`, `SmallInteger` and `UndefinedObject` are the run-time types
// of immediates; a boxed `Boolean` is a `True` or a `False`.
built_in_types! {
    UNTYPED "Untyped" class(), ;
    ANY "AnyValue" class(), UNTYPED;
    OBJECT "Object" class(), ANY;
    NIL "UndefinedObject" class(), OBJECT;
    INTEGER "Integer" class(), OBJECT;
    SMALL_INTEGER "SmallInteger" class(), INTEGER;
    PROGRAM_ENTITY "ProgramEntity" class(), OBJECT;
    FUNCTION "Function" class(), PROGRAM_ENTITY;
    VOID "Void" TypeKind::Void, ANY;
    NEVER "Never" TypeKind::Never, ANY;
    BOOLEAN "Boolean" TypeKind::Boolean, ANY;
    TRUE "True" class(), BOOLEAN;
    FALSE "False" class(), BOOLEAN;
    ANY_STRUCT "AnyStruct" class(), ANY;
    ANY_ENUM "AnyEnum" class(), ANY;
    ANY_POINTER "AnyPointer" class(), ANY;
    ANY_FIXED_ARRAY "AnyFixedArray" class(), ANY;
    PRIMITIVE_NUMBER "PrimitiveNumber" class(), ANY;
    PRIMITIVE_INTEGER "PrimitiveInteger" class(), PRIMITIVE_NUMBER;
    PRIMITIVE_CHARACTER "PrimitiveCharacter" class(), PRIMITIVE_INTEGER;
    PRIMITIVE_FLOAT "PrimitiveFloat" class(), PRIMITIVE_NUMBER;
    INT8 "Int8" TypeKind::Integer { bits: 8, signed: true }, PRIMITIVE_INTEGER;
    INT16 "Int16" TypeKind::Integer { bits: 16, signed: true }, PRIMITIVE_INTEGER;
    INT32 "Int32" TypeKind::Integer { bits: 32, signed: true }, PRIMITIVE_INTEGER;
    INT64 "Int64" TypeKind::Integer { bits: 64, signed: true }, PRIMITIVE_INTEGER;
    UINT8 "UInt8" TypeKind::Integer { bits: 8, signed: false }, PRIMITIVE_INTEGER;
    UINT16 "UInt16" TypeKind::Integer { bits: 16, signed: false }, PRIMITIVE_INTEGER;
    UINT32 "UInt32" TypeKind::Integer { bits: 32, signed: false }, PRIMITIVE_INTEGER;
    UINT64 "UInt64" TypeKind::Integer { bits: 64, signed: false }, PRIMITIVE_INTEGER;
    CHAR8 "Char8" TypeKind::Character { bits: 8 }, PRIMITIVE_CHARACTER;
    CHAR16 "Char16" TypeKind::Character { bits: 16 }, PRIMITIVE_CHARACTER;
    CHAR32 "Char32" TypeKind::Character { bits: 32 }, PRIMITIVE_CHARACTER;
    FLOAT32 "Float32" TypeKind::Float { bits: 32 }, PRIMITIVE_FLOAT;
    FLOAT64 "Float64" TypeKind::Float { bits: 64 }, PRIMITIVE_FLOAT;
    C_STRING "Char8 const pointer" TypeKind::Pointer {
        to: TypeId::CHAR8,
        qualifiers: Qualifiers { constant: true, ..Qualifiers::default() },
    }, ANY_POINTER;
}

impl TypeId {
    pub fn integer(bits: u8, signed: bool) -> TypeId {
        let first = if signed { TypeId::INT8 } else { TypeId::UINT8 };
        TypeId(first.0 + (bits / 8).ilog2())
    }
}

#[derive(Clone, Debug)]
pub struct Types {
    pub table: Table<TypeId, Type>,
    structural: FxHashMap<TypeKind, TypeId>,
}

impl Default for Types {
    fn default() -> Self {
        let table = built_in_types();
        let structural = [(table[TypeId::C_STRING].kind.clone(), TypeId::C_STRING)].into_iter().collect();
        Types { table, structural }
    }
}

impl std::ops::Index<TypeId> for Types {
    type Output = Type;

    fn index(&self, id: TypeId) -> &Type {
        &self.table[id]
    }
}

impl std::ops::IndexMut<TypeId> for Types {
    fn index_mut(&mut self, id: TypeId) -> &mut Type {
        &mut self.table[id]
    }
}

impl Types {
    /// Adds a type that differs from every other.
    pub fn declare(&mut self, name: impl Into<Name>, kind: TypeKind, supertype: TypeId) -> TypeId {
        self.table.push(Type { name: name.into(), kind, supertype: Some(supertype) })
    }

    /// The one pointer, ref, array, function, qualified or opaque type of this shape.
    pub fn intern(&mut self, kind: TypeKind) -> TypeId {
        if let Some(&known) = self.structural.get(&kind) {
            return known;
        }
        let (name, supertype) = match &kind {
            TypeKind::Pointer { to, qualifiers } => {
                (format!("{} pointer", self.qualified_name(*to, *qualifiers)), TypeId::ANY_POINTER)
            }
            TypeKind::FunctionPointer(signature) => {
                (format!("({}) pointer", self.signature_name(signature)), TypeId::ANY_POINTER)
            }
            TypeKind::Ref(to) => (format!("{} ref", self.operand_name(*to)), TypeId::UNTYPED),
            TypeKind::Array { element, length } => {
                (format!("{}[{length}]", self.operand_name(*element)), TypeId::ANY_FIXED_ARRAY)
            }
            TypeKind::Function(signature) => (self.signature_name(signature), TypeId::FUNCTION),
            TypeKind::Qualified { base, qualifiers } => (self.qualified_name(*base, *qualifiers), TypeId::UNTYPED),
            TypeKind::Opaque(spelling) => (spelling.to_string(), TypeId::UNTYPED),
            nominal => unreachable!("{nominal:?} is declared, not interned"),
        };
        let id = self.declare(name, kind.clone(), supertype);
        self.structural.insert(kind, id);
        id
    }

    pub fn pointer(&mut self, to: TypeId) -> TypeId {
        self.intern(TypeKind::Pointer { to, qualifiers: Qualifiers::default() })
    }

    fn operand_name(&self, ty: TypeId) -> String {
        let Type { name, kind, .. } = &self[ty];
        if matches!(kind, TypeKind::Function(_)) { format!("({name})") } else { name.to_string() }
    }

    fn qualified_name(&self, base: TypeId, qualifiers: Qualifiers) -> String {
        let constant = if qualifiers.constant { " const" } else { "" };
        let volatile = if qualifiers.volatile { " volatile" } else { "" };
        let name = format!("{}{constant}{volatile}", self.operand_name(base));
        if qualifiers.alignment == 0 { name } else { format!("({name} aligned: {})", qualifiers.alignment) }
    }

    fn signature_name(&self, signature: &Signature) -> String {
        let parameters: Vec<&str> = signature.parameters.iter().map(|&parameter| &*self[parameter].name).collect();
        let rest = if signature.variadic { "..." } else { "" };
        format!("({}{rest}) => {}", parameters.join(", "), self.operand_name(signature.result))
    }

    /// `ty`, then each of its supertypes.
    pub fn ancestry(&self, ty: TypeId) -> impl Iterator<Item = TypeId> {
        std::iter::successors(Some(ty), |&each| self[each].supertype)
    }

    pub fn is_subtype(&self, ty: TypeId, of: TypeId) -> bool {
        self.ancestry(ty).any(|each| each == of)
    }

    pub fn is_managed(&self, ty: TypeId) -> bool {
        matches!(self[ty].kind, TypeKind::Class(_) | TypeKind::Function(_))
    }

    /// Whether a value of this type is managed or has a managed part.
    pub fn holds_managed(&self, ty: TypeId) -> bool {
        match &self[ty].kind {
            TypeKind::Class(_) | TypeKind::Function(_) => true,
            TypeKind::Array { element, .. } => self.holds_managed(*element),
            TypeKind::Struct(definition) => definition.fields.iter().any(|field| self.holds_managed(field.ty)),
            _ => false,
        }
    }

    pub fn is_aggregate(&self, ty: TypeId) -> bool {
        matches!(self[ty].kind, TypeKind::Struct(_) | TypeKind::Array { .. })
    }

    pub fn scalar(&self, ty: TypeId) -> Option<Scalar> {
        match self[ty].kind {
            TypeKind::Boolean => Some(Scalar::Boolean),
            TypeKind::Integer { bits, signed } => Some(Scalar::Integer { bits, signed }),
            TypeKind::Character { bits } => Some(Scalar::Integer { bits, signed: false }),
            TypeKind::Float { bits } => Some(Scalar::Float { bits }),
            TypeKind::Enum { base, .. } => self.scalar(base),
            _ => None,
        }
    }

    /// The fields of a struct or a class. Other types have none.
    pub fn fields(&self, ty: TypeId) -> &[Field] {
        match &self[ty].kind {
            TypeKind::Struct(Struct { fields, .. }) | TypeKind::Class(Class { fields, .. }) => fields,
            _ => &[],
        }
    }

    /// The class that declares a field which `class` has: itself, or one that it inherits from.
    pub fn declaring_class(&self, class: TypeId, index: u32) -> TypeId {
        self.ancestry(class).take_while(|&each| self.fields(each).len() > index as usize).last().unwrap_or(class)
    }

    /// What an index selects from a fixed array or an object.
    pub fn element(&self, ty: TypeId) -> Option<TypeId> {
        match self[ty].kind {
            TypeKind::Array { element, .. } => Some(element),
            TypeKind::Class(Class { element, .. }) => element,
            _ => None,
        }
    }

    /// What a pointer or a ref leads to.
    pub fn pointee(&self, ty: TypeId) -> Option<TypeId> {
        match self[ty].kind {
            TypeKind::Pointer { to, .. } | TypeKind::Ref(to) => Some(to),
            _ => None,
        }
    }

    pub fn signature(&self, ty: TypeId) -> Option<&Signature> {
        match &self[ty].kind {
            TypeKind::Function(signature) | TypeKind::FunctionPointer(signature) => Some(signature),
            _ => None,
        }
    }
}
