/* How a program ends when a check fails, or nothing handles an error. */

#include "smelt.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

SMELT_WEAK void smelt_abort(const char *position, const char *message, size_t length) {
    fflush(stdout);
    if (position && *position) fprintf(stderr, "%s: ", position);
    fputs("error: ", stderr);
    if (length > 0) fwrite(message, 1, length, stderr);
    fputc('\n', stderr);
    exit(1);
}

SMELT_WEAK void smelt_fail(const char *position, const char *message) {
    smelt_abort(position, message, strlen(message));
}
