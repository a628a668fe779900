/* Made by Smelt from the Slang class Case, for x86_64-unknown-linux-gnu. */

#include <stddef.h>
#include <stdint.h>

typedef intptr_t sqInt;
typedef uintptr_t usqInt;
typedef int64_t sqLong;
typedef uint64_t usqLong;
typedef intptr_t sqIntptr_t;
typedef uintptr_t usqIntptr_t;

#if !defined(EXPORT) && defined(_WIN32)
#define EXPORT(type) __declspec(dllexport) type
#elif !defined(EXPORT)
#define EXPORT(type) type
#endif

EXPORT(sqInt) sumOfSquaresTo(sqInt last);

/* Answers 1 + 4 + 9 and so on.
 * It cannot * / end early. */
#line 6 "Case.class.st"
EXPORT(sqInt) sumOfSquaresTo(sqInt last) {
#line 11
    sqInt sum = 0;
#line 5 "Base.class.st"
    sqInt next = 1;
    while (next <= last) {
        sqInt each = next;
        /* Each is at least 1. */
#line 13 "Case.class.st"
        sum += each * each;
#line 8 "Base.class.st"
        next++;
    }
#line 14 "Case.class.st"
    return sum;
}
