/* The major collection: marks what lives, clears what weakly held the rest, and sweeps.
 *
 * It runs with an empty nursery. Each run flips the meaning of the mark, so nothing has to clear marks. Objects of
 * the image are marked like any others and never swept; one that has died is never reached again. */
#include "smelt_gc.h"

SMELT_INLINE void mark(SmeltHeap *heap, char *slot) {
    SmeltCollector *gc = heap->collector;
    SmeltValue *value = smelt_gc_load(slot);
    if (!smelt_gc_is_object(value)) return;
    if (SMELT_UNLIKELY(gc->stress_period)) smelt_gc_verify(heap, value);
    SmeltHeader *header = smelt_gc_header(value);
    if ((header->state & SMELT_STATE_MARK) == gc->mark) return;
    header->state ^= SMELT_STATE_MARK;
    smelt_gc_push(&gc->gray, value);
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

    while (gc->gray.count > 0) {
        SmeltValue *object = smelt_gc_pop(&gc->gray);
        const SmeltShape *shape = smelt_gc_shape(heap, object);
        smelt_gc_visit_fields(heap, object, shape, mark);
        if (shape->flags & SMELT_SHAPE_WEAK) {
            smelt_gc_push(&gc->weak, object);
        } else if (shape->element_runs) {
            smelt_gc_visit_elements(heap, object, 0, smelt_gc_length(shape, object), mark);
        }
    }

    while (gc->weak.count > 0) {
        SmeltValue *object = smelt_gc_pop(&gc->weak);
        smelt_gc_visit_elements(heap, object, 0, smelt_heap_length(heap, object), clear_if_dead);
    }
    smelt_gc_queue_dead(gc);
    smelt_gc_sweep(gc);
}
