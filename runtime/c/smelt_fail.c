/* How a program ends when a check fails, or nothing handles an error. */

#include "smelt.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The running calls, outermost first, if the program was built with -g. */
static const char *const *calls;
static const size_t *call_depth;
static size_t call_capacity;

SMELT_WEAK void smelt_list_calls(void *texts, void *depth, size_t capacity) {
    calls = (const char *const *)texts;
    call_depth = (const size_t *)depth;
    call_capacity = capacity;
}

static void print_calls(const char *position) {
    size_t depth = calls ? *call_depth : 0;
    if (depth > call_capacity) {
        fprintf(stderr, "  (%lu calls are not shown)\n", (unsigned long)(depth - call_capacity));
        depth = call_capacity;
    } else if (depth > 0 && position && strcmp(strrchr(calls[depth - 1], ' ') + 1, position) == 0) {
        /* That is the call which raised the error. */
        depth--;
    }
    while (depth > 0) {
        const char *call = calls[--depth];
        unsigned long times = 1;
        for (; depth > 0 && strcmp(calls[depth - 1], call) == 0; depth--) times++;
        fprintf(stderr, "  called from %s", call);
        if (times > 1) fprintf(stderr, ", %lu times", times);
        fputc('\n', stderr);
    }
}

SMELT_WEAK void smelt_abort(const char *position, const char *message, size_t length) {
    fflush(stdout);
    if (position && *position) fprintf(stderr, "%s: ", position);
    fputs("error: ", stderr);
    if (length > 0) fwrite(message, 1, length, stderr);
    fputc('\n', stderr);
    print_calls(position);
    exit(1);
}

SMELT_WEAK void smelt_fail(const char *position, const char *message) {
    smelt_abort(position, message, strlen(message));
}
