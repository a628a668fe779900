/* What Smelt's C shares: each compiler extension behind a macro, and the support functions.
 *
 * It includes only freestanding headers, so a program may declare any libc function in its own way. */

#ifndef SMELT_H
#define SMELT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#if defined(__GNUC__) && !defined(__TINYC__)
#define SMELT_GNU 1
#else
#define SMELT_GNU 0
#endif

/* A product is rounded before it is added to. gcc ignores the standard pragma, but fuses only if it says so. */
#if defined(__clang__)
#pragma STDC FP_CONTRACT OFF
#elif SMELT_GNU && (defined(__FP_FAST_FMA) || defined(__FP_FAST_FMAF))
#pragma GCC optimize("fp-contract=off")
#elif defined(_MSC_VER)
#pragma fp_contract(off)
#endif

/* C++ cannot declare a static variable before defining it, but has a namespace to the same effect. */
#ifdef __cplusplus
#define SMELT_API extern "C"
#define SMELT_DECLARE_STATIC namespace { extern
#define SMELT_DEFINE_STATIC namespace {
#define SMELT_END_STATIC }
#else
#define SMELT_API extern
#define SMELT_DECLARE_STATIC static
#define SMELT_DEFINE_STATIC static
#define SMELT_END_STATIC
#endif

/* Layout has no fallback. glibc defines `__attribute__` away for tcc, and leaves this spelling alone. */
#if SMELT_GNU || defined(__TINYC__)
#define SMELT_ALIGNED(bytes) __attribute((aligned(bytes)))
#define SMELT_PACKED __attribute((packed))
#define SMELT_NORETURN __attribute((noreturn))
#define SMELT_TAIL 0
#else
#define SMELT_NORETURN
#define SMELT_TAIL
#endif

/* A program may replace a support function, and two of Smelt's objects may each bring one. */
#if (SMELT_GNU || defined(__TINYC__)) && !defined(_WIN32)
#define SMELT_WEAK __attribute((weak))
#else
#define SMELT_WEAK
#endif

#if SMELT_GNU
#define SMELT_INLINE static inline __attribute__((unused))
#define SMELT_NOINLINE __attribute__((noinline))
#define SMELT_COLD __attribute__((cold))
#define SMELT_MAY_ALIAS __attribute__((may_alias))
#define SMELT_EXTENSION __extension__
#define SMELT_THREAD_LOCAL __thread
#define SMELT_LIKELY(condition) __builtin_expect(!!(condition), 1)
#define SMELT_UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define SMELT_UNREACHABLE() __builtin_unreachable()
/* No call can replace a frame whose address has escaped, so recursion cannot become a loop. */
#define SMELT_KEEP_FRAME() char smelt_frame = 0; __asm__ volatile("" : : "r"(&smelt_frame) : "memory")
#define SMELT_ATOMIC_LOAD(pointer) __atomic_load_n(pointer, __ATOMIC_SEQ_CST)
#define SMELT_ATOMIC_STORE(pointer, value) __atomic_store_n(pointer, value, __ATOMIC_SEQ_CST)
#define SMELT_FENCE() __atomic_thread_fence(__ATOMIC_SEQ_CST)
#define SMELT_INFINITY __builtin_inf()
#define SMELT_MINUS_INFINITY (-__builtin_inf())
#define SMELT_NAN __builtin_nan("")
#define SMELT_NAN_WITH(sign, kind, payload) (sign __builtin_##kind(payload))
#define smelt_memcpy __builtin_memcpy
#define smelt_memmove __builtin_memmove
#define smelt_memset __builtin_memset
#else
/* These serve one thread, and a compiler that does not reason from types about what may alias. */
#define SMELT_INLINE static inline
#define SMELT_NOINLINE
#define SMELT_COLD
#define SMELT_MAY_ALIAS
#define SMELT_EXTENSION
#define SMELT_THREAD_LOCAL
#define SMELT_LIKELY(condition) (condition)
#define SMELT_UNLIKELY(condition) (condition)
#define SMELT_UNREACHABLE() for (;;) {}
#define SMELT_KEEP_FRAME() (void)0
#define SMELT_ATOMIC_LOAD(pointer) (*(pointer))
#define SMELT_ATOMIC_STORE(pointer, value) ((void)(*(pointer) = (value)))
#define SMELT_FENCE() ((void)0)
#define SMELT_INFINITY (1e308 * 10)
#define SMELT_MINUS_INFINITY (-1e308 * 10)
#ifdef __TINYC__
#define SMELT_NAN __nan__
#else
#define SMELT_NAN (SMELT_INFINITY * 0)
#endif
#define SMELT_NAN_WITH(sign, kind, payload) SMELT_NAN
#define smelt_memcpy smelt_memmove

SMELT_INLINE void *smelt_memmove(void *to, const void *from, size_t count) {
    unsigned char *target = (unsigned char *)to;
    const unsigned char *source = (const unsigned char *)from;
    if ((uintptr_t)to < (uintptr_t)from) {
        while (count--) *target++ = *source++;
    } else {
        while (count--) target[count] = source[count];
    }
    return to;
}

SMELT_INLINE void *smelt_memset(void *to, int byte, size_t count) {
    while (count--) ((unsigned char *)to)[count] = (unsigned char)byte;
    return to;
}
#endif

#define SMELT_ASSERT(name, condition) typedef char smelt_assumes_##name[(condition) ? 1 : -1]

/* Any function's address fits in this. */
typedef void (*SmeltFunction)(void);

/* smelt_fail.c. `position` is `file:line:column`, or NULL. */
SMELT_API SMELT_NORETURN SMELT_COLD void smelt_fail(const char *position, const char *message);
SMELT_API SMELT_NORETURN SMELT_COLD void smelt_abort(const char *position, const char *message, size_t length);
SMELT_API void smelt_list_calls(void *texts, void *depth, size_t capacity);

/* smelt_stack.c */
SMELT_API void smelt_guard_stack(void);

/* smelt_os.c. The library's os.sysmel says what each does, but for the two that `main` calls. */
SMELT_API void smelt_os_start(int count, char **arguments);
SMELT_API int32_t smelt_os_finish(int32_t status);
SMELT_API bool smelt_os_write(int32_t stream, const char *bytes, size_t count);
SMELT_API intptr_t smelt_os_read(int32_t stream, char *bytes, size_t count, bool one_line);
SMELT_API bool smelt_os_flush(int32_t stream);
SMELT_API int32_t smelt_os_open(const char *path, int32_t mode);
SMELT_API bool smelt_os_close(int32_t stream);
SMELT_API bool smelt_os_remove(const char *path);
SMELT_API const char *smelt_os_error(void);
SMELT_API int32_t smelt_os_argument_count(void);
SMELT_API const char **smelt_os_arguments(void);
SMELT_API const char *smelt_os_environment(const char *name);
SMELT_API int64_t smelt_os_microseconds(void);
SMELT_API SMELT_NORETURN void smelt_os_exit(int32_t status);

#endif
