/* Under SMELT_GC_STATS=1, counts what the collector does and prints that as the program ends.
 *
 * The figures are outside the collector's state, which a library may have freed by then. */
#include "smelt_gc.h"

#ifdef SMELT_FREESTANDING

SMELT_WEAK void smelt_gc_start_statistics(SmeltHeap *heap) {
    (void)heap;
}

#else

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#define MEGABYTE 1048576.0

static struct {
    const SmeltHeap *heap;
    unsigned long minors, majors;
    double allocated, promoted, largest_old;
    double start, pause, seconds, longest;
    size_t old_before;
} totals;

static double now(void) {
#ifdef __wasi__
    /* WASI has no clock of CPU time. */
    struct timespec moment;
    timespec_get(&moment, TIME_UTC);
    return (double)moment.tv_sec + (double)moment.tv_nsec / 1e9;
#else
    return (double)clock() / CLOCKS_PER_SEC;
#endif
}

static double young_bytes(void) {
    return totals.heap->next > totals.heap->young ? (double)(totals.heap->next - totals.heap->young) : 0;
}

static void note(const SmeltCollector *gc, SmeltEvent event) {
    double moment = now();
    if (event == SMELT_GC_BEGINS) {
        totals.allocated += young_bytes();
        totals.old_before = gc->old_bytes;
        totals.pause = 0;
    } else {
        if (event == SMELT_GC_MINOR_ENDS) {
            totals.minors++;
            totals.promoted += (double)(gc->old_bytes - totals.old_before);
            if ((double)gc->old_bytes > totals.largest_old) totals.largest_old = (double)gc->old_bytes;
        } else {
            totals.majors++;
        }
        /* A major collection follows a minor one, in one pause. */
        totals.pause += moment - totals.start;
        totals.seconds += moment - totals.start;
        if (totals.pause > totals.longest) totals.longest = totals.pause;
    }
    totals.start = moment;
}

static void print(void) {
    fprintf(stderr, "collections: %lu minor, %lu major\n", totals.minors, totals.majors);
    fprintf(stderr, "nursery: %.1f MB allocated, %.1f MB promoted\n", (totals.allocated + young_bytes()) / MEGABYTE,
            totals.promoted / MEGABYTE);
    fprintf(stderr, "old space: %.1f MB at its largest\n", totals.largest_old / MEGABYTE);
    fprintf(stderr, "pauses: %.1f ms in all, %.1f ms at the longest\n", totals.seconds * 1000, totals.longest * 1000);
}

SMELT_WEAK void smelt_gc_start_statistics(SmeltHeap *heap) {
    const char *setting = getenv("SMELT_GC_STATS");
    if (setting == NULL || strcmp(setting, "1") != 0) return;
    if (totals.heap == NULL && atexit(print) == 0) totals.heap = heap;
    if (totals.heap == heap) heap->collector->note = note;
}

#endif
