#include <stdint.h>

typedef struct { int64_t all[4] __attribute__((aligned(16))); } Vector;
typedef struct { int64_t all[4] __attribute__((aligned(32))); } Short;
typedef struct { int64_t all[9] __attribute__((aligned(128))); } Long;
typedef struct { char unused __attribute__((aligned(8))); } Hollow;

/* The compiler would otherwise trust the type. */
static uintptr_t place(void *pointer) {
    __asm__("" : "+r"(pointer));
    return (uintptr_t)pointer;
}

/* A misaligned argument shows in the thousands. Only System V leaves these to the caller's stack pointer. */
int64_t sum(Short first, Long second) {
#if defined __x86_64__ && !defined _WIN32
    first.all[3] += 1000 * (place(&first) % 32 + place(&second) % 128);
#endif
    return first.all[3] + second.all[8];
}

/* On x86-64 it is written by instructions that fault unless it is aligned. */
Vector zeros(void) { return (Vector){{0}}; }

int32_t after_hollow(Hollow hollow, int32_t number) { return (void)hollow, number; }

int64_t first_of(uint8_t *bytes) { return *bytes; }
