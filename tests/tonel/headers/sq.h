#include <stdint.h>
#include <stdio.h>

typedef intptr_t sqInt;
typedef uintptr_t usqInt;
typedef FILE *Stream;

#define eassert(holds) printf("eassert %d\n", (int)(holds))
#define tracewith(first, second, third) printf("trace %d\n", (int)((first) + (second) + (third) + GIV(version)))

static inline usqInt unsignedLongAt(sqInt address) { return *(usqInt *)address; }
static inline double floatAtPointer(char *pointer) { return *(double *)pointer; }
static inline Stream output(void) { return stdout; }
static inline void error(const char *message) { puts(message); }

extern int version;
sqInt wordAt(sqInt address);
