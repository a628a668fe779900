/* Made by Smelt for x86_64-unknown-linux-gnu. */

#include "smelt_program.h"

SMELT_MADE_FOR_SIZES(8, 4, 8, 8);
SMELT_MADE_FOR_ALIGNMENTS(8, 2, 4, 8, 4, 8);

typedef struct Point Point;

struct SMELT_MAY_ALIAS Point {
    int32_t x;
    int32_t y;
};

static inline int32_t mul_i32(int32_t a, int32_t b) { return (int32_t)((uint32_t)a * (uint32_t)b); }
static inline int32_t add_i32(int32_t a, int32_t b) { return (int32_t)((uint32_t)a + (uint32_t)b); }

SMELT_API int32_t sumOfProducts(Point *points, uint64_t count);
SMELT_API int32_t classify(uint8_t code);
SMELT_API uint32_t gcd(uint32_t first, uint32_t second);

/* The sum of the products of each point's coordinates. */
int32_t sumOfProducts(Point *points, uint64_t count) {
    int32_t sum = 0;
    for (uint64_t i = 0; i < count; i++) {
        sum = add_i32(sum, mul_i32(points[i].x, points[i].y));
    }
    return sum;
}

int32_t classify(uint8_t code) {
    switch (code) {
    case 0:
        return -1;
    case 1:
        return 1;
    default:
        return 0;
    }
}

uint32_t gcd(uint32_t first, uint32_t second) {
    uint32_t a = first;
    uint32_t b = second;
    while (b != 0) {
        uint32_t rest = a % b;
        a = b;
        b = rest;
    }
    return a;
}
