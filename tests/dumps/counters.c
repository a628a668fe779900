/* Made by Smelt for x86_64-unknown-linux-gnu. */

#include "smelt_program.h"

SMELT_ASSERT(sizes, sizeof(void *) == 8 && sizeof(int) == 4 && sizeof(bool) == 1 && sizeof(double) == 8);
SMELT_ASSERT(alignment, sizeof(SmeltAfterByte) == 16);
SMELT_ASSERT(twos_complement, -2 >> 1 == -1 && (int8_t)0xff == -1);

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
