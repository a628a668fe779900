/* The major collection: marks what lives, clears what weakly held the rest, and sweeps.
 *
 * It runs with an empty nursery. Each run flips the meaning of the mark, so nothing has to clear marks. Objects of
 * the image are marked like any others and never swept; one that has died is never reached again. */
#include "smelt_gc.h"

/* Elements are scanned this many at a time, so that the gray stack need not be as long as the longest array. */
#define SLICE ((size_t)32)

/* Swaps an object, or NULL, for the one that has waited longest, and marks that. To mark an object as soon as it is
 * found would stall on memory each time. */
SMELT_INLINE void admit(SmeltCollector *gc, SmeltValue *found) {
    SmeltValue **turn = &gc->arriving[gc->arrivals++ % SMELT_GC_LOOKAHEAD];
    SmeltValue *object = *turn;
    *turn = found;
    if (object == NULL || (smelt_gc_header(object)->state & SMELT_STATE_MARK) == gc->mark) return;
    smelt_gc_header(object)->state ^= SMELT_STATE_MARK;
    smelt_gc_push(&gc->gray, object);
}

SMELT_INLINE void mark(SmeltHeap *heap, char *slot) {
    SmeltValue *value = smelt_gc_load(slot);
    if (!smelt_gc_is_object(value)) return;
    if (SMELT_UNLIKELY(heap->collector->stress_period)) smelt_gc_verify(heap, value);
    SMELT_GC_PREFETCH(value);
    admit(heap->collector, value);
}

/* The rest waits on the gray stack: the object, and above it the next index as an odd number. */
SMELT_INLINE void mark_slice(SmeltHeap *heap, SmeltValue *object, size_t start) {
    size_t count = smelt_gc_length(smelt_gc_shape(heap, object), object) - start;
    if (count > SLICE) {
        count = SLICE;
        smelt_gc_push(&heap->collector->gray, object);
        smelt_gc_push(&heap->collector->gray, (SmeltValue *)(uintptr_t)((start + SLICE) * 2 + 1));
    }
    smelt_gc_visit_elements(heap, object, start, count, mark);
}

/* The next object or index to scan, or NULL. */
SMELT_INLINE SmeltValue *next_gray(SmeltCollector *gc) {
    for (unsigned turn = 0; gc->gray.count == 0; turn++) {
        if (turn == SMELT_GC_LOOKAHEAD) return NULL;
        admit(gc, NULL);
    }
    if (gc->gray.count > SMELT_GC_LOOKAHEAD) {
        SMELT_GC_PREFETCH(((SmeltValue **)gc->gray.items)[gc->gray.count - SMELT_GC_LOOKAHEAD]);
    }
    return smelt_gc_pop(&gc->gray);
}

static void clear_if_dead(SmeltHeap *heap, char *slot) {
    SmeltValue *value = smelt_gc_load(slot);
    if (heap->collector->stress_period && smelt_gc_is_object(value)) smelt_gc_verify(heap, value);
    if (smelt_gc_is_dead(heap->collector, value)) smelt_gc_store(slot, NULL);
}

SMELT_WEAK void smelt_gc_major(SmeltHeap *heap) {
    SmeltCollector *gc = heap->collector;
    gc->mark ^= SMELT_STATE_MARK;
    smelt_gc_visit_variables(heap, mark);
    smelt_gc_visit_holds(heap, mark);
    for (uint32_t index = heap->global_count; index < heap->root_count; index++) {
        const void *permanent = heap->roots[index].address;
        mark(heap, (char *)&permanent);
    }

    for (SmeltValue *object; (object = next_gray(gc)) != NULL;) {
        if (SMELT_UNLIKELY((uintptr_t)object % 2 == 1)) {
            mark_slice(heap, smelt_gc_pop(&gc->gray), (uintptr_t)object / 2);
            continue;
        }
        const SmeltShape *shape = smelt_gc_shape(heap, object);
        smelt_gc_visit_fields(heap, object, shape, mark);
        if (shape->flags & SMELT_SHAPE_WEAK) {
            smelt_gc_push(&gc->weak, object);
        } else if (shape->element_runs) {
            mark_slice(heap, object, 0);
        }
    }

    while (gc->weak.count > 0) {
        SmeltValue *object = smelt_gc_pop(&gc->weak);
        smelt_gc_visit_elements(heap, object, 0, smelt_heap_length(heap, object), clear_if_dead);
    }
    smelt_gc_queue_dead(gc);
    if (gc->free_code != NULL) gc->free_code(gc, false);
    smelt_gc_sweep(gc);
    if (gc->note != NULL) gc->note(gc, SMELT_GC_MAJOR_ENDS);
}
