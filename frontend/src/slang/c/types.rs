//! C's types, as TAST types that carry C's spellings.
//!
//! Invariant: each spelling has one type. Two spellings of one shape, such as `long` and `sqInt`, are two types.

use crate::slang::Translator;
use rustc_hash::{FxHashMap, FxHashSet};
use smelt_tast::{Name, Qualifiers, Scalar, Signature, Target, TypeId, TypeKind, Types, common_scalar};

pub struct CTypes {
    /// `sqInt` and `usqInt`.
    pub word: TypeId,
    pub unsigned_word: TypeId,
    /// `sqLong` and `usqLong`.
    pub wide: TypeId,
    pub unsigned_wide: TypeId,
    pub int: TypeId,
    pub unsigned: TypeId,
    pub long_long: TypeId,
    pub unsigned_long_long: TypeId,
    pub double: TypeId,
    /// `char *`.
    pub text: TypeId,
    /// See `CFile::unknown`.
    pub unknown: TypeId,
    pub named: FxHashMap<Name, TypeId>,
    arrays: FxHashMap<(TypeId, Name), TypeId>,
    /// The arrays whose lengths only C knows.
    unmeasured: FxHashSet<TypeId>,
}

impl CTypes {
    pub fn new(types: &mut Types, target: &Target) -> CTypes {
        let has_signed_char = target.has_signed_char();
        let (word, long) = (target.pointer_bits(), target.long_size * 8);
        let pairs = [
            (word, "sqInt", "usqInt"),
            (64, "sqLong", "usqLong"),
            (word, "sqIntptr_t", "usqIntptr_t"),
            (8, "signed char", "unsigned char"),
            (16, "short", "unsigned short"),
            (32, "int", "unsigned int"),
            (long, "long", "unsigned long"),
            (64, "long long", "unsigned long long"),
            (8, "int8_t", "uint8_t"),
            (16, "int16_t", "uint16_t"),
            (32, "int32_t", "uint32_t"),
            (64, "int64_t", "uint64_t"),
            (word, "intptr_t", "uintptr_t"),
            (word, "ptrdiff_t", "size_t"),
        ];
        let integer = |bits, signed| TypeKind::Integer { bits, signed };
        let integers = pairs
            .into_iter()
            .flat_map(|(bits, signed, unsigned)| [(signed, integer(bits, true)), (unsigned, integer(bits, false))]);
        let others = [
            ("char", integer(8, has_signed_char)),
            ("ssize_t", integer(word, true)),
            ("float", TypeKind::Float { bits: 32 }),
            ("double", TypeKind::Float { bits: 64 }),
        ];
        let mut named: FxHashMap<Name, TypeId> =
            integers.chain(others).map(|(name, kind)| (name.into(), types.declare(name, kind, TypeId::ANY))).collect();
        named.insert("void".into(), TypeId::VOID);
        CTypes {
            word: named["sqInt"],
            unsigned_word: named["usqInt"],
            wide: named["sqLong"],
            unsigned_wide: named["usqLong"],
            int: named["int"],
            unsigned: named["unsigned int"],
            long_long: named["long long"],
            unsigned_long_long: named["unsigned long long"],
            double: named["double"],
            text: types.pointer(named["char"]),
            unknown: types.declare("sqInt", TypeKind::Opaque("sqInt".into()), TypeId::UNTYPED),
            named,
            arrays: FxHashMap::default(),
            unmeasured: FxHashSet::default(),
        }
    }
}

impl Translator<'_> {
    pub fn kind(&self, ty: TypeId) -> &TypeKind {
        &self.program.types[ty].kind
    }

    /// A name that Smelt does not know comes from a header.
    pub fn named_type(&mut self, spelling: &str) -> TypeId {
        let known = self.c.named.get(spelling).copied();
        known.unwrap_or_else(|| self.program.types.intern(TypeKind::Opaque(spelling.into())))
    }

    pub fn pointer_to(&mut self, to: TypeId, qualifiers: Qualifiers) -> TypeId {
        self.program.types.intern(TypeKind::Pointer { to, qualifiers })
    }

    pub fn function_pointer(&mut self, parameters: Vec<TypeId>, result: TypeId) -> TypeId {
        self.program.types.intern(TypeKind::FunctionPointer(Signature { parameters, result, variadic: false }))
    }

    pub fn array_of(&mut self, element: TypeId, spelt_length: &str, length: Option<u64>) -> TypeId {
        let key = (element, Name::from(spelt_length));
        if let Some(&known) = self.c.arrays.get(&key).filter(|_| !spelt_length.is_empty()) {
            return known;
        }
        let ty = self.program.types.declare("", TypeKind::Array { element, length: length.unwrap_or(0) }, TypeId::ANY);
        self.file.lengths.insert(ty, key.1.clone());
        self.c.arrays.insert(key, ty);
        self.c.unmeasured.extend(length.is_none().then_some(ty));
        ty
    }

    pub fn scalar(&self, ty: TypeId) -> Option<Scalar> {
        self.program.types.scalar(ty)
    }

    /// The width and the sign of an integer type.
    pub fn shape(&self, ty: TypeId) -> Option<(u8, bool)> {
        match self.kind(ty) {
            TypeKind::Integer { bits, signed } => Some((*bits, *signed)),
            _ => None,
        }
    }

    pub fn is_unsigned(&self, ty: TypeId) -> bool {
        matches!(self.shape(ty), Some((_, false)))
    }

    pub fn is_float(&self, ty: TypeId) -> bool {
        matches!(self.kind(ty), TypeKind::Float { .. })
    }

    /// To data or to a function.
    pub fn is_pointer(&self, ty: TypeId) -> bool {
        matches!(self.kind(ty), TypeKind::Pointer { .. } | TypeKind::FunctionPointer(_))
    }

    pub fn is_opaque(&self, ty: TypeId) -> bool {
        matches!(self.kind(ty), TypeKind::Opaque(_))
    }

    pub fn is_unknown(&self, ty: TypeId) -> bool {
        self.file.is_unknown(&self.program.types, ty)
    }

    pub fn word_bits(&self) -> u8 {
        self.program.target.pointer_bits()
    }

    /// The usual type of at least this width.
    pub fn integer_type(&self, bits: u8, signed: bool) -> TypeId {
        let pair = match bits {
            ..=32 => [self.c.unsigned, self.c.int],
            _ if bits == self.word_bits() => [self.c.unsigned_word, self.c.word],
            _ => [self.c.unsigned_wide, self.c.wide],
        };
        pair[usize::from(signed)]
    }

    /// The type at least as wide as this one and as `sqInt`.
    pub fn word_or_wider(&self, ty: TypeId, signed: bool) -> TypeId {
        match self.shape(ty) {
            Some((bits, _)) if bits > self.word_bits() => self.integer_type(bits, signed),
            _ => [self.c.unsigned_word, self.c.word][usize::from(signed)],
        }
    }

    /// C's usual arithmetic conversions.
    pub fn common_type(&self, left: TypeId, right: TypeId) -> TypeId {
        let (Some(first), Some(second)) = (self.scalar(left), self.scalar(right)) else { return self.c.word };
        let common = common_scalar(first, second);
        let fitting = [left, right].into_iter().filter(|&ty| self.scalar(ty) == Some(common));
        let is_foreign = |&ty: &TypeId| ![self.c.word, self.c.unsigned_word].contains(&ty);
        fitting.min_by_key(is_foreign).unwrap_or(self.c.int)
    }

    pub fn promoted(&self, ty: TypeId) -> TypeId {
        self.common_type(ty, ty)
    }

    /// The type that C gives this number, if it has one.
    pub fn literal_type(&self, number: i128) -> Option<TypeId> {
        let types = [self.c.int, self.c.unsigned, self.c.long_long, self.c.unsigned_long_long];
        types.into_iter().find(|&ty| self.holds(ty, number))
    }

    pub fn holds(&self, ty: TypeId, number: i128) -> bool {
        self.wrapped(ty, number) == Some(number)
    }

    /// What a cast to an integer type makes of a number.
    pub fn wrapped(&self, ty: TypeId, number: i128) -> Option<i128> {
        let (bits, signed) = self.shape(ty)?;
        let word = Scalar::Integer { bits, signed }.wrap(number as i64);
        Some(if signed { word.into() } else { (word as u64).into() })
    }

    /// Whether Smelt knows how large it is.
    pub fn has_layout(&self, ty: TypeId) -> bool {
        match self.kind(ty) {
            TypeKind::Opaque(_) => false,
            TypeKind::Array { element, .. } => !self.c.unmeasured.contains(&ty) && self.has_layout(*element),
            _ => self.program.types.fields(ty).iter().all(|field| self.has_layout(field.ty)),
        }
    }

    /// As a message or `sizeof` names it.
    pub fn spelling(&self, ty: TypeId) -> String {
        self.around(ty, "").trim_end().to_string()
    }

    fn around(&self, ty: TypeId, inner: &str) -> String {
        match self.kind(ty) {
            TypeKind::Void | TypeKind::Never => format!("void {inner}"),
            TypeKind::Boolean => format!("int {inner}"),
            TypeKind::Pointer { to, .. } if self.program.types.element(*to).is_some() => {
                self.around(*to, &format!("(*{inner})"))
            }
            TypeKind::Pointer { to, qualifiers } => {
                format!("{}{}", if qualifiers.constant { "const " } else { "" }, self.around(*to, &format!("*{inner}")))
            }
            TypeKind::Array { element, .. } => self.around(*element, &format!("{inner}[{}]", self.file.lengths[&ty])),
            TypeKind::FunctionPointer(Signature { parameters, result, variadic }) => {
                let parameters: Vec<String> = parameters.iter().map(|&each| self.spelling(each)).collect();
                let list = if parameters.is_empty() && !variadic { "void".into() } else { parameters.join(", ") };
                self.around(*result, &format!("(*{inner})({list})"))
            }
            _ => format!("{} {inner}", self.program.types[ty].name),
        }
    }
}
