//! What a program says about its C file when its source means C's own meaning, as Slang does.
//!
//! Invariant: in such a program every function, global, struct and field already has its C name, and no two functions
//! or globals share one, so those names are the keys here. A scalar or opaque type's name is its C spelling.

use crate::{Effect, Name, Scalar, Span, TypeId, Types};
use std::collections::BTreeMap;

/// The condition of a region that holds an `assert`, and whatever its argument needs first.
pub const ASSERTING: &str = "!defined(NDEBUG)";

#[derive(Clone, Debug)]
pub struct CFile {
    /// Without `.c`.
    pub name: Name,
    /// Verbatim text, for the places that the file's order names: headers and constants, then typedefs and
    /// prototypes, `before_variables`, variables, `macros`, functions and `after_functions`.
    pub prologue: Vec<Name>,
    pub before_variables: Vec<Name>,
    pub macros: Vec<Name>,
    pub after_functions: Vec<Name>,
    /// The structs that the file defines. Headers define any other, and declare every import.
    pub structs: Vec<TypeId>,
    /// The opaque type of what only the C compiler knows the type of. No cast to it is ever written.
    pub unknown: TypeId,
    /// The lengths of arrays, as their authors wrote them.
    pub lengths: BTreeMap<TypeId, Name>,
    /// The widths of bit fields.
    pub widths: BTreeMap<(TypeId, usize), Name>,
    pub symbols: BTreeMap<Name, CSymbol>,
    /// The most that an import or a named constant does, where that is known. Such an import never calls back.
    pub effects: BTreeMap<Name, Effect>,
    /// By the file and the start of a statement, its end and the comment on it.
    pub comments: BTreeMap<(u32, u32), (u32, Name)>,
    /// By the file and the start of a `Switch`, and a key, what its author called that key.
    pub key_names: BTreeMap<(u32, u32, i64), Name>,
}

/// Of a function or a global.
#[derive(Clone, Debug, Default)]
pub struct CSymbol {
    /// Verbatim C may name it, so it is never pruned.
    pub is_kept: bool,
    /// Its type is wrapped in `EXPORT(...)`.
    pub is_marked_export: bool,
    /// What its author said of inlining it, short of insisting.
    pub wants_inlining: Option<bool>,
    /// The `#if` around it.
    pub condition: Option<Name>,
    /// A global's whole definition, verbatim.
    pub definition: Option<Name>,
    pub interpreter: Option<Interpreter>,
}

/// What makes a function an interpreter's loop. None of it changes what the function means.
#[derive(Clone, Debug, Default)]
pub struct Interpreter {
    /// The globals that it keeps in locals.
    pub localized: Vec<Name>,
    pub dispatches: Vec<Dispatch>,
}

/// A `Switch` whose keys run from 0 with no gap, and whose cases each call one function.
#[derive(Clone, Debug)]
pub struct Dispatch {
    pub span: Span,
    /// The functions whose bodies the cases share, each with a key of the case that is to hold it.
    pub shared: Vec<(Name, i64)>,
}

impl CFile {
    pub fn new(name: Name, unknown: TypeId) -> CFile {
        CFile {
            name,
            prologue: Vec::new(),
            before_variables: Vec::new(),
            macros: Vec::new(),
            after_functions: Vec::new(),
            structs: Vec::new(),
            unknown,
            lengths: BTreeMap::new(),
            widths: BTreeMap::new(),
            symbols: BTreeMap::new(),
            effects: BTreeMap::new(),
            comments: BTreeMap::new(),
            key_names: BTreeMap::new(),
        }
    }

    /// Whether this is the unknown type, or a pointer to it or to a function that answers it.
    pub fn is_unknown(&self, types: &Types, ty: TypeId) -> bool {
        types.pointee(ty).or(types.signature(ty).map(|signature| signature.result)).unwrap_or(ty) == self.unknown
    }
}

/// C's integer promotions.
pub fn promoted(scalar: Scalar) -> Scalar {
    match scalar {
        Scalar::Boolean | Scalar::Integer { bits: ..32, .. } => Scalar::Integer { bits: 32, signed: true },
        wide => wide,
    }
}

/// C's usual arithmetic conversions.
pub fn common_scalar(left: Scalar, right: Scalar) -> Scalar {
    let rank = |scalar: &Scalar| match *scalar {
        Scalar::Float { bits } => (true, bits, false),
        Scalar::Integer { bits, signed } => (false, bits, !signed),
        Scalar::Boolean => (false, 0, false),
    };
    std::cmp::max_by_key(promoted(left), promoted(right), rank)
}

/// The identifiers of some C, each with its offset, but for those in comments, strings and characters.
pub fn c_identifiers(text: &str) -> Vec<(usize, &str)> {
    let is_letter = |c: char| c.is_ascii_alphanumeric() || c == '_';
    let (mut found, mut at) = (Vec::new(), 0);
    while let Some(first) = text[at..].chars().next() {
        let rest = &text[at..];
        at += match first {
            _ if rest.starts_with("/*") => rest[2..].find("*/").map_or(rest.len(), |end| end + 4),
            _ if rest.starts_with("//") => rest.find('\n').unwrap_or(rest.len()),
            '"' | '\'' => quoted_length(rest),
            _ if is_letter(first) => {
                let length = rest.find(|c| !is_letter(c)).unwrap_or(rest.len());
                found.extend((!first.is_ascii_digit()).then_some((at, &rest[..length])));
                length
            }
            _ => first.len_utf8(),
        };
    }
    found
}

/// The length of the string or character literal that starts `text`, quotes included.
pub fn quoted_length(text: &str) -> usize {
    let (bytes, mut at) = (text.as_bytes(), 1);
    while at < bytes.len() && bytes[at] != bytes[0] {
        at += if bytes[at] == b'\\' { 2 } else { 1 };
    }
    (at + 1).min(bytes.len())
}
