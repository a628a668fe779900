/* Made by Smelt for x86_64-unknown-linux-gnu. */

#include "smelt_program.h"

SMELT_MADE_FOR_SIZES(8, 4, 8, 8);
SMELT_MADE_FOR_ALIGNMENTS(8, 2, 4, 8, 4, 8);

static inline int32_t add_i32(int32_t a, int32_t b) { return (int32_t)((uint32_t)a + (uint32_t)b); }

static int32_t table[40];

static int32_t program_main(void) {
    int32_t total = 0;
    for (int64_t turn = 0; turn < 3; turn++) {
        table[7] = add_i32(table[7], 1);
    }
    for (int64_t i = 0; i < 40; i++) {
        int32_t element = table[i];
        total = add_i32(total, element);
    }
    return total;
}

static int32_t entry(void) {
    return program_main();
}

int main(void) {
    smelt_guard_stack();
    return entry();
}
