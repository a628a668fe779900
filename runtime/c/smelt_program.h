/* What a translated program includes first.
 *
 * Some of C's warnings second-guess what the author wrote in Sysmel, where it is legal and has one meaning. No
 * translation could avoid those, so they are off. Every warning about the translation itself stays on. */

#ifndef SMELT_PROGRAM_H
#define SMELT_PROGRAM_H

#include "smelt.h"

/* A loop may be endless, as in C99. clang has no pragma for this, but a flag: -fno-finite-loops. */
#if SMELT_GNU && __GNUC__ >= 10 && defined(__cplusplus) && !defined(__clang__)
#pragma GCC optimize("no-finite-loops")
#endif

/* The C serves one data model. If an array here has a negative size, its name says what this compiler does otherwise:
 * make the C again with the right `--target`. `smelt target --cc CMD` describes any compiler's. */
#define SMELT_MADE_FOR(what, holds) typedef char smelt_made_for_a_target_with_##what[(holds) ? 1 : -1]
#define SMELT_ALIGNMENT(name, type, bytes) \
    typedef struct { char byte; type field; } smelt_##name##_after_byte; \
    SMELT_MADE_FOR(name##_aligned_to_##bytes, sizeof(smelt_##name##_after_byte) == bytes + sizeof(type))
#define SMELT_MADE_FOR_SIZES(of_pointer, of_int, of_long, of_double) \
    SMELT_MADE_FOR(pointers_of_##of_pointer##_bytes, sizeof(void *) == of_pointer); \
    SMELT_MADE_FOR(ints_of_##of_int##_bytes, sizeof(int) == of_int); \
    SMELT_MADE_FOR(longs_of_##of_long##_bytes, sizeof(long) == of_long); \
    SMELT_MADE_FOR(doubles_of_##of_double##_bytes, sizeof(double) == of_double)
#define SMELT_MADE_FOR_ALIGNMENTS(of_pointer, of_int16, of_int32, of_int64, of_float, of_double) \
    SMELT_ALIGNMENT(pointers, void *, of_pointer); \
    SMELT_ALIGNMENT(int16, int16_t, of_int16); \
    SMELT_ALIGNMENT(int32, int32_t, of_int32); \
    SMELT_ALIGNMENT(int64, int64_t, of_int64); \
    SMELT_ALIGNMENT(floats, float, of_float); \
    SMELT_ALIGNMENT(doubles, double, of_double)
#ifdef __BYTE_ORDER__
#define SMELT_MADE_FOR_ORDER(end) SMELT_MADE_FOR(end##_ENDIAN_bytes, __BYTE_ORDER__ == __ORDER_##end##_ENDIAN__)
#else
#define SMELT_MADE_FOR_ORDER(end) SMELT_MADE_FOR(end##_ENDIAN_bytes, 1)
#endif

typedef struct { bool only; } smelt_one_bool;
SMELT_MADE_FOR(bools_and_structs_of_1_byte, sizeof(smelt_one_bool) == 1);
SMELT_MADE_FOR(floats_of_4_bytes, sizeof(float) == 4);
SMELT_MADE_FOR(sizes_as_wide_as_pointers, sizeof(size_t) == sizeof(void *));
SMELT_MADE_FOR(one_width_for_all_pointers, sizeof(SmeltFunction) == sizeof(void *));
SMELT_MADE_FOR(twos_complement, -2 >> 1 == -1 && (int8_t)0xff == -1);

/* Goes around a call that answers a struct which does not fill its registers. tcc 0.9.27 stores the whole registers,
 * over whatever it last put in the frame, so a spare result goes there first. */
#ifdef __TINYC__
typedef struct { uint64_t word; } smelt_spare_result;
static inline smelt_spare_result smelt_spare(void) {
    smelt_spare_result spare = {0};
    return spare;
}
#define SMELT_ODD_SIZED(call) (smelt_spare(), call)
#else
#define SMELT_ODD_SIZED(call) call
#endif

/* For another compiler, define those that the program uses. */
#if SMELT_GNU || defined(__TINYC__)
#define SMELT_SECTION(name) __attribute((section(name)))
#define SMELT_ATTRIBUTES(...) __attribute((__VA_ARGS__))
#endif
#ifndef SMELT_INTERRUPT
#if defined(__AVR__)
#define SMELT_INTERRUPT SMELT_ATTRIBUTES(signal, used)
#elif defined(__m68k__)
#define SMELT_INTERRUPT SMELT_ATTRIBUTES(interrupt_handler, used)
#elif defined(__riscv) || defined(__arm__)
#define SMELT_INTERRUPT SMELT_ATTRIBUTES(interrupt, used)
#endif
#endif

#if SMELT_GNU
/* Each compiler knows only some of these. */
#pragma GCC diagnostic ignored "-Wpragmas"
#ifdef __clang__
#pragma GCC diagnostic ignored "-Wunknown-warning-option"
#endif

/* Code that is pointless, or looks like a slip. */
#pragma GCC diagnostic ignored "-Waddress"
#pragma GCC diagnostic ignored "-Wbitwise-instead-of-logical"
#pragma GCC diagnostic ignored "-Wbool-compare"
#pragma GCC diagnostic ignored "-Winfinite-recursion"
#pragma GCC diagnostic ignored "-Wself-assign"
#pragma GCC diagnostic ignored "-Wstring-compare"
#pragma GCC diagnostic ignored "-Wstring-concatenation"
#pragma GCC diagnostic ignored "-Wstring-plus-int"
#pragma GCC diagnostic ignored "-Wtautological-compare"
#pragma GCC diagnostic ignored "-Wtype-limits"
#pragma GCC diagnostic ignored "-Wxor-used-as-pow"

/* Faults that a check guards against, or that raw pointers leave to the author. */
#pragma GCC diagnostic ignored "-Waggressive-loop-optimizations"
#pragma GCC diagnostic ignored "-Walloc-size-larger-than="
#pragma GCC diagnostic ignored "-Warray-bounds"
#pragma GCC diagnostic ignored "-Wdangling-pointer"
#pragma GCC diagnostic ignored "-Wdiv-by-zero"
#pragma GCC diagnostic ignored "-Wfree-nonheap-object"
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#pragma GCC diagnostic ignored "-Wnonnull"
#pragma GCC diagnostic ignored "-Wnull-dereference"
#pragma GCC diagnostic ignored "-Wnull-pointer-arithmetic"
#pragma GCC diagnostic ignored "-Wnull-pointer-subtraction"
#pragma GCC diagnostic ignored "-Wrestrict"
#pragma GCC diagnostic ignored "-Wreturn-local-addr"
#pragma GCC diagnostic ignored "-Wstrict-aliasing"
#pragma GCC diagnostic ignored "-Wstringop-overflow"
#pragma GCC diagnostic ignored "-Wstringop-overread"
#pragma GCC diagnostic ignored "-Wstringop-truncation"
#pragma GCC diagnostic ignored "-Wuse-after-free"
#pragma GCC diagnostic ignored "-Wzero-length-bounds"

/* The author's own declarations of libc, and calls of it. */
#pragma GCC diagnostic ignored "-Wabsolute-value"
#pragma GCC diagnostic ignored "-Wbuiltin-declaration-mismatch"
#pragma GCC diagnostic ignored "-Wbuiltin-requires-header"
#pragma GCC diagnostic ignored "-Wformat"
#pragma GCC diagnostic ignored "-Wformat-extra-args"
#pragma GCC diagnostic ignored "-Wformat-overflow"
#pragma GCC diagnostic ignored "-Wformat-security"
#pragma GCC diagnostic ignored "-Wformat-truncation"
#pragma GCC diagnostic ignored "-Wformat-zero-length"
#pragma GCC diagnostic ignored "-Wfortify-source"
#pragma GCC diagnostic ignored "-Wincompatible-library-redeclaration"
#pragma GCC diagnostic ignored "-Wincomplete-setjmp-declaration"
#pragma GCC diagnostic ignored "-Wmemset-transposed-args"
#pragma GCC diagnostic ignored "-Wunused-result"
#pragma GCC diagnostic ignored "-Wunused-value"

/* gcc takes `(uint8_t)(255 - a) == b` for a comparison with a complement that has kept its high bits. */
#ifndef __clang__
#pragma GCC diagnostic ignored "-Wsign-compare"
#endif

/* C takes `{0}` for any zeroed aggregate, and C++ does so under protest. */
#pragma GCC diagnostic ignored "-Wmissing-braces"
#pragma GCC diagnostic ignored "-Wmissing-field-initializers"
#endif

#endif
