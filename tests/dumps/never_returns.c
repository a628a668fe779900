/* Made by Smelt for x86_64-unknown-linux-gnu. */

#include "smelt_program.h"

SMELT_MADE_FOR_SIZES(8, 4, 8, 8);
SMELT_MADE_FOR_ALIGNMENTS(8, 2, 4, 8, 4, 8);

SMELT_API void (*findKernel(void))(void);

static SMELT_NOINLINE void jumpIf(bool wanted, void (*entry)(void)) {
    if (wanted) entry();
}

static int32_t program_main(void) {
    jumpIf(true, findKernel());
    return 1;
}

static int32_t entry(void) {
    return program_main();
}

int main(void) {
    smelt_guard_stack();
    return entry();
}
