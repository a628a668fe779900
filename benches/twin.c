/* Runs a kernel's twin, which the macro KERNEL names. */

#include <inttypes.h>
#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

#include KERNEL

int main(int argc, char **argv) {
    (void)argc;
    printf("%" PRId64 "\n", run(atoi(argv[1])));
    return 0;
}
