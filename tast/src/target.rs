//! The data model of the machine that a program is built for.

use crate::{Name, TypeId};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Target {
    pub triple: Name,
    /// In bytes.
    pub pointer_size: u8,
    /// No scalar field is aligned more strictly than this: 4 on i686, 2 on m68k.
    pub max_scalar_alignment: u8,
    pub big_endian: bool,
}

impl Target {
    /// The target of a Rust or gcc triple, if its processor is a known one.
    pub fn from_triple(triple: &str) -> Option<Target> {
        let (processor, system) = triple.split_once('-')?;
        let (pointer_size, max_scalar_alignment, big_endian) = match processor {
            "x86_64" | "aarch64" | "arm64" | "riscv64" | "riscv64gc" => (8, 8, false),
            "s390x" => (8, 8, true),
            "i686" if system.contains("windows") || system.contains("mingw") => (4, 8, false),
            "i686" => (4, 4, false),
            "wasm32" => (4, 8, false),
            "powerpc" => (4, 8, true),
            "m68k" => (4, 2, true),
            _ => return None,
        };
        Some(Target { triple: triple.into(), pointer_size, max_scalar_alignment, big_endian })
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
