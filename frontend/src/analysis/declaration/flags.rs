//! The words that modify a declaration, as a set.

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(in crate::analysis) struct Flags(u32);

macro_rules! flags {
    ($($flag:ident $word:literal,)*) => {
        #[allow(non_camel_case_types, clippy::upper_case_acronyms)]
        enum Bit { $($flag),* }

        impl Flags {
            $(pub const $flag: Flags = Flags(1 << Bit::$flag as u32);)*
            pub const WORDS: &[(&str, Flags)] = &[$(($word, Flags::$flag)),*];
        }
    };
}

flags! {
    PUBLIC "public", PRIVATE "private", PROTECTED "protected", MUTABLE "mutable", READ_ONLY "readonly",
    PURE "pure", EAGER "eager", INLINE "inline", ALWAYS_INLINE "alwaysInline", NEVER_INLINE "neverInline",
    VIRTUAL "virtual", ABSTRACT "abstract", OVERRIDE "override", FINAL "final", GENERIC "generic",
    MACRO "macro", FALLBACK "fallback", EXTERN_C "externC", PACKED "packed", THREAD_LOCAL "threadLocal",
    TEMPLATE "template", MIRRORED "__mirrored", INTERRUPT "interrupt",
}

impl Flags {
    pub const NONE: Flags = Flags(0);

    pub fn any(self, of: Flags) -> bool {
        self.0 & of.0 != 0
    }

    pub fn without(self, others: Flags) -> Flags {
        Flags(self.0 & !others.0)
    }
}

impl std::ops::BitOr for Flags {
    type Output = Flags;

    fn bitor(self, other: Flags) -> Flags {
        Flags(self.0 | other.0)
    }
}
