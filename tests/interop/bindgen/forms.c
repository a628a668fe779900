#include "forms.h"

#include <stdarg.h>
#include <string.h>

int counter = 10;
const char title[] = "forms";

struct size size(struct size size, float by) { return (struct size){size.width * by, size.height * by}; }
int first_of(const int numbers[COUNT]) { return numbers[0] + counter; }
int difference(struct straddling *both) { return both->first - both->second; }
int renamed(void) { return 77; }

int add_all(int count, ...) {
    va_list numbers;
    int sum = 0;
    for (va_start(numbers, count); count > 0; count--) sum += va_arg(numbers, int);
    va_end(numbers);
    return sum;
}

#define FITS(tag) if (!strcmp(name, #tag)) return size == sizeof(struct tag) && alignment == _Alignof(struct tag);

int fits(const char *name, unsigned long size, unsigned long alignment) {
    FITS(node) FITS(flags) FITS(tight) FITS(spaced) FITS(paired) FITS(precise) FITS(straddling)
    return 0;
}

int check(node *node, struct flags flags, struct tight *a, struct spaced *b, struct paired *c, struct precise *d) {
    return node->visit(node) == 1 && node->grid[1][2] == 2 && node->inner.tag == 't' && node->whole == 3 &&
           node->state == BUSY && flags.low == 5 && flags.wide == -6 && flags.on && flags.after == 'z' &&
           a->number == 7 && b->number == 8 && c->number == 9 && d->after == 10;
}
