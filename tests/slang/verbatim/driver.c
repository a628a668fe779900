#include <stdint.h>
#include <stdio.h>

typedef intptr_t sqInt;

extern sqInt shared;
sqInt spelt(sqInt), bare(sqInt), sumTo(sqInt), macros(void), callsOut(void), renamed(sqInt, sqInt);
sqInt pick(void), pick1(sqInt), guarded(void), localized(void);
sqInt pickCase(void);
const char *name(void);

sqInt outsideand(sqInt a, sqInt b) { return a * 10 + b; }
sqInt scaledOutside(sqInt n) { return n * 100; }
sqInt add(sqInt a, sqInt b) { return a + b; }

/* These would clash with the unit's own, if it let them out. */
sqInt private, next, required;

#define SHOW(call) printf("%s %ld\n", #call, (long)call)

int main(void) {
    SHOW(spelt(20));
    SHOW(bare(5));
    SHOW(sumTo(4));
    SHOW(macros());
    SHOW(callsOut());
    SHOW(shared);
    SHOW(renamed(5, 3));
    SHOW(pick() + pick1(5));
    SHOW(guarded());
    SHOW(localized());
    SHOW(pickCase());
    puts(name());
    return 0;
}
