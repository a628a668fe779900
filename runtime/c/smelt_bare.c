/* What a freestanding program has in place of libc. A C compiler may call these four in any code that it makes.
 *
 * Their stores are volatile, or it could turn each loop into a call of the function itself. */

#include "smelt.h"

SMELT_API void *memmove(void *to, const void *from, size_t count);
SMELT_API void *memcpy(void *to, const void *from, size_t count);
SMELT_API void *memset(void *to, int byte, size_t count);
SMELT_API int memcmp(const void *left, const void *right, size_t count);

static void *move(void *to, const void *from, size_t count) {
    volatile unsigned char *target = (unsigned char *)to;
    const unsigned char *source = (const unsigned char *)from;
    if ((uintptr_t)to < (uintptr_t)from) {
        while (count--) *target++ = *source++;
    } else {
        while (count--) target[count] = source[count];
    }
    return to;
}

SMELT_WEAK void *memmove(void *to, const void *from, size_t count) {
    return move(to, from, count);
}

SMELT_WEAK void *memcpy(void *to, const void *from, size_t count) {
    return move(to, from, count);
}

SMELT_WEAK void *memset(void *to, int byte, size_t count) {
    while (count--) ((volatile unsigned char *)to)[count] = (unsigned char)byte;
    return to;
}

SMELT_WEAK int memcmp(const void *left, const void *right, size_t count) {
    const unsigned char *one = (const unsigned char *)left, *other = (const unsigned char *)right;
    for (; count > 0; count--, one++, other++) {
        if (*one != *other) return *one - *other;
    }
    return 0;
}
