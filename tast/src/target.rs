//! The data model of the machine that a program is built for.

use crate::{Name, TypeId};
use serde::{Deserialize, Serialize};

/// Sizes and alignments are in bytes.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Target {
    /// Or the name that a description gives.
    pub triple: Name,
    pub pointer_size: u8,
    pub int_size: u8,
    pub long_size: u8,
    pub double_size: u8,
    pub alignments: Alignments,
    pub big_endian: bool,
    #[serde(skip)]
    pub description: Option<Description>,
}

/// Of a field of each type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Alignments {
    pub pointer: u8,
    pub int16: u8,
    pub int32: u8,
    pub int64: u8,
    pub float: u8,
    pub double: u8,
}

/// The file that a target came from, and the command of the C compiler that it names.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Description {
    pub path: Name,
    pub compiler: Option<Name>,
}

const LITTLE: bool = false;
const BIG: bool = true;

/// A processor, the sizes of a pointer, `int`, `long` and `double`, the strictest alignment, and the byte order.
const PROCESSORS: &[(&str, [u8; 4], u8, bool)] = &[
    ("aarch64", [8, 4, 8, 8], 8, LITTLE),
    ("avr", [2, 2, 4, 4], 1, LITTLE),
    ("i686", [4, 4, 4, 8], 4, LITTLE),
    ("m68k", [4, 4, 4, 8], 2, BIG),
    ("powerpc", [4, 4, 4, 8], 8, BIG),
    ("riscv64", [8, 4, 8, 8], 8, LITTLE),
    ("s390x", [8, 4, 8, 8], 8, BIG),
    ("wasm32", [4, 4, 4, 8], 8, LITTLE),
    ("x86_64", [8, 4, 8, 8], 8, LITTLE),
];

impl Alignments {
    pub fn of_integer(&self, size: u64) -> u8 {
        match size {
            1 => 1,
            2 => self.int16,
            4 => self.int32,
            _ => self.int64,
        }
    }
}

impl Target {
    /// The target of a Rust or gcc triple, if its processor is a known one.
    pub fn from_triple(triple: &str) -> Option<Target> {
        let processor = processor_of(triple);
        let &(_, sizes, strictest, big_endian) = PROCESSORS.iter().find(|row| row.0 == processor)?;
        // gcc's only triple with one part.
        if !triple.contains('-') && processor != "avr" {
            return None;
        }
        let [pointer_size, int_size, long_size, double_size] = sizes;
        let names = |words: &[&str]| words.iter().any(|word| triple.contains(word));
        let (pointer_size, long_size, strictest) = match () {
            _ if names(&["x32", "ilp32"]) => (4, 4, strictest),
            _ if names(&["cygwin", "cygnus", "msys"]) => (pointer_size, long_size, 8),
            _ if names(&["windows", "mingw", "uefi"]) => (pointer_size, 4, 8),
            _ => (pointer_size, long_size, strictest),
        };
        let [pointer, int16, int32, int64, float, double] =
            [pointer_size, 2, 4, 8, 4, double_size].map(|size| size.min(strictest));
        Some(Target {
            triple: triple.into(),
            pointer_size,
            int_size,
            long_size,
            double_size,
            alignments: Alignments { pointer, int16, int32, int64, float, double },
            big_endian,
            description: None,
        })
    }

    pub fn known_processors() -> impl Iterator<Item = &'static str> {
        PROCESSORS.iter().map(|row| row.0)
    }

    pub fn processor(&self) -> &str {
        processor_of(&self.triple)
    }

    /// Whether its data model is the one that its name stands for. That of `gcc -m32`, say, is not.
    pub fn is_as_named(&self) -> bool {
        Target::from_triple(&self.triple) == Some(Target { description: None, ..self.clone() })
    }

    /// Whether C's `char` is signed, which a `Char8` never is.
    pub fn has_signed_char(&self) -> bool {
        let names = |words: &[&str]| words.iter().any(|word| self.triple.contains(word));
        let is_unsigned =
            ["aarch64", "arm64", "riscv", "s390x", "powerpc"].iter().any(|it| self.triple.starts_with(it));
        !is_unsigned || names(&["windows", "mingw", "apple"])
    }

    /// What C may assume of a global array of so many bytes that another file defines, whatever its elements.
    pub fn array_alignment(&self, size: u64) -> u64 {
        if self.processor() == "x86_64" && size >= 16 && !self.triple.ends_with("msvc") { 16 } else { 1 }
    }

    pub fn int_bits(&self) -> u8 {
        self.int_size * 8
    }

    pub fn pointer_bits(&self) -> u8 {
        self.pointer_size * 8
    }

    /// `Size` and `UIntPointer`.
    pub fn size_type(&self) -> TypeId {
        TypeId::integer(self.pointer_bits(), false)
    }

    /// `IntPointer`.
    pub fn offset_type(&self) -> TypeId {
        TypeId::integer(self.pointer_bits(), true)
    }

    /// The values of `SmallInteger`: a word less its tag bit.
    pub fn small_integers(&self) -> std::ops::RangeInclusive<i64> {
        let limit = 1 << (self.pointer_bits() - 2);
        -limit..=limit - 1
    }
}

fn processor_of(triple: &str) -> &str {
    match triple.split('-').next().unwrap_or_default() {
        "arm64" => "aarch64",
        "riscv64gc" => "riscv64",
        other => other,
    }
}
