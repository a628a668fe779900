//! The names that C, C++, their libraries and Smelt's own C have taken.

use super::spelling::is_identifier;
use rustc_hash::FxHashSet;
use std::sync::LazyLock;

/// Those of every edition of C.
const C_KEYWORDS: &str = "
    alignas alignof asm auto bool break case char const constexpr continue default do double else enum extern false
    float for goto if inline int long nullptr register restrict return short signed sizeof static static_assert struct
    switch thread_local true typedef typeof typeof_unqual union unsigned void volatile while _Alignas _Alignof _Atomic
    _BitInt _Bool _Complex _Generic _Imaginary _Noreturn _Pragma _Static_assert _Thread_local";

/// The keywords that C++ adds, and what the headers that every program includes define.
const UNSPEAKABLE: &str = "
    and and_eq bitand bitor catch char16_t char32_t char8_t class co_await co_return co_yield compl concept const_cast
    consteval constinit decltype delete dynamic_cast explicit export friend mutable namespace new noexcept not not_eq
    operator or or_eq private protected public reinterpret_cast requires static_cast std template this throw try
    typeid typename using virtual wchar_t xor xor_eq defined NULL offsetof max_align_t nullptr_t ptrdiff_t size_t
    ssize_t wint_t";

/// What some compilers define unasked.
const PREDEFINED_MACROS: &str =
    "unix linux i386 mc68000 mc68010 mc68020 mips sparc sun powerpc PPC AVR WIN32 WIN64 WINNT";

/// The standard headers' macros that replace a name wherever it stands.
const LIBC_MACROS: &str = "
    errno stdin stdout stderr assert unreachable EOF BUFSIZ EDOM ERANGE EILSEQ EXIT_SUCCESS EXIT_FAILURE RAND_MAX
    SEEK_SET SEEK_CUR SEEK_END CHAR_BIT CHAR_MIN CHAR_MAX LONG_MIN LONG_MAX ULONG_MAX HUGE_VAL INFINITY NAN NDEBUG";

const LIBC_TYPES: &str = "FILE clock_t div_t fpos_t jmp_buf ldiv_t sig_atomic_t time_t tm va_list";

/// The standard functions, and the others that gcc or clang have built in, less their variants.
const LIBC_FUNCTIONS: &str = include_str!("libc.txt");
const VARIANTS: &[&str] =
    &["", "f", "l", "f16", "f32", "f64", "f128", "f32x", "f64x", "f128x", "d32", "d64", "d128", "_unlocked"];

type Words = LazyLock<FxHashSet<&'static str>>;

fn words(lists: &[&'static str]) -> FxHashSet<&'static str> {
    lists.iter().flat_map(|list| list.split_whitespace()).collect()
}

/// `<stdint.h>` has these families, whose members vary by system.
fn is_in_stdint(name: &str) -> bool {
    const LIMITED: &[&str] = &["INT", "UINT", "PTRDIFF", "SIG_ATOMIC", "SIZE", "WCHAR", "WINT"];
    let is_width = |rest: &str| {
        let rest = rest.to_ascii_lowercase();
        matches!(rest.trim_end_matches(|c: char| c.is_ascii_digit()), "" | "ptr" | "max" | "_least" | "_fast")
    };
    let type_stem = name.strip_suffix("_t").and_then(|stem| stem.trim_start_matches('u').strip_prefix("int"));
    let macro_stem = ["_MIN", "_MAX", "_C", "_WIDTH"].iter().find_map(|suffix| name.strip_suffix(suffix));
    type_stem.is_some_and(is_width)
        || macro_stem.is_some_and(|stem| LIMITED.iter().any(|family| stem.strip_prefix(family).is_some_and(is_width)))
}

/// Whether an import or an export can have this name.
pub fn is_linkable(name: &str) -> bool {
    static WORDS: Words = LazyLock::new(|| words(&[C_KEYWORDS, UNSPEAKABLE]));
    is_identifier(name) && !WORDS.contains(name) && !is_in_stdint(name)
}

/// Whether an import or an export with this name needs an `#undef` first.
pub fn is_predefined_macro(name: &str) -> bool {
    PREDEFINED_MACROS.split(' ').any(|known| known == name)
}

/// None of Smelt's own names ends in an underscore and a number, so a suffix is enough to avoid them.
fn is_smelts(name: &str) -> bool {
    let numbered = name.rsplit_once('_').is_some_and(|(_, last)| last.parse::<u32>().is_ok());
    ["smelt_", "Smelt", "SMELT_"].iter().any(|prefix| name.starts_with(prefix)) && !numbered
}

/// Whether not even a local or a field may have this name.
pub fn everywhere(name: &str) -> bool {
    !is_linkable(name) || is_c_macro(name) || is_smelts(name)
}

pub fn is_c_keyword(name: &str) -> bool {
    static KEYWORDS: Words = LazyLock::new(|| words(&[C_KEYWORDS]));
    KEYWORDS.contains(name)
}

pub fn is_c_macro(name: &str) -> bool {
    static MACROS: Words = LazyLock::new(|| words(&[PREDEFINED_MACROS, LIBC_MACROS, "NULL"]));
    MACROS.contains(name)
}

/// Whether a function, a global or a type may not have this name.
pub fn at_file_scope(name: &str) -> bool {
    everywhere(name) || name == "main" || is_in_libc(name)
}

/// Whether a standard header declares or defines it.
pub fn is_in_libc(name: &str) -> bool {
    static TYPES: Words = LazyLock::new(|| words(&[LIBC_TYPES, LIBC_MACROS]));
    static FUNCTIONS: Words = LazyLock::new(|| words(&[LIBC_FUNCTIONS]));
    let mut stems = VARIANTS.iter().filter_map(|variant| name.strip_suffix(variant));
    TYPES.contains(name) || stems.any(|stem| FUNCTIONS.contains(stem))
}
