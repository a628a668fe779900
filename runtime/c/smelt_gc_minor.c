/* The remembered set, and the minor collection that empties the nursery.
 *
 * The set holds slots and not objects, so a store in a vast array costs the next collection one slot. It takes weak
 * elements and watched objects as strong: only a major collection finds those dead. */
#include "smelt_gc.h"

/* A smaller set is not worth sorting. */
#ifdef SMELT_FREESTANDING
#define CROWDED ((size_t)64)
#else
#define CROWDED ((size_t)1 << 20)
#endif
/* A set of this size soon outgrows the cache, so it brings the next collection forward. */
#define BUSY ((size_t)1 << 16)

static bool precedes(SmeltSlots one, SmeltSlots other) {
    return (uintptr_t)one.first < (uintptr_t)other.first;
}

/* Puts `item` in a binary heap of `count`, at `hole` or below it. */
static void sift(SmeltSlots *all, size_t count, size_t hole, SmeltSlots item) {
    for (size_t child; (child = 2 * hole + 1) < count; hole = child) {
        if (child + 1 < count && precedes(all[child], all[child + 1])) child++;
        if (!precedes(item, all[child])) break;
        all[hole] = all[child];
    }
    all[hole] = item;
}

/* There may be no `qsort`, nor any memory for it. */
static void sort(SmeltSlots *all, size_t count) {
    for (size_t parent = count / 2; parent-- > 0;) sift(all, count, parent, all[parent]);
    while (count-- > 1) {
        SmeltSlots last = all[count];
        all[count] = all[0];
        sift(all, count, 0, last);
    }
}

/* A loop that stores and never allocates would otherwise fill memory with the same slots. */
static void drop_duplicates(SmeltList *remembered) {
    SmeltSlots *all = (SmeltSlots *)remembered->items;
    size_t last = 0;
    sort(all, remembered->count);
    for (size_t index = 1; index < remembered->count; index++) {
        if ((uintptr_t)all[index].first > (uintptr_t)all[last].end) {
            all[++last] = all[index];
        } else if ((uintptr_t)all[index].end > (uintptr_t)all[last].end) {
            all[last].end = all[index].end;
        }
    }
    remembered->count = last + 1;
    if (remembered->count > remembered->capacity / 2) smelt_gc_grow(remembered, sizeof *all);
}

SMELT_WEAK void smelt_heap_remember(SmeltHeap *heap, const void *address) {
    SmeltList *remembered = &heap->collector->remembered;
    char *slot = (char *)(uintptr_t)address;
    const void **recent = &heap->collector->recent[(uintptr_t)slot / sizeof slot % SMELT_GC_RECENT_SLOTS];
    if (*recent == slot) return;
    *recent = slot;

    SmeltSlots *slots = remembered->count == 0 ? NULL : (SmeltSlots *)remembered->items + remembered->count - 1;
    if (slots == NULL || slots->end != slot) {
        if (remembered->count == remembered->capacity && remembered->count >= CROWDED) drop_duplicates(remembered);
        if (remembered->count == BUSY) heap->limit = heap->next;
        slots = (SmeltSlots *)smelt_gc_append(remembered, sizeof *slots);
        slots->first = slot;
    }
    slots->end = slot + sizeof slot;
}

static void remember_if_young(SmeltHeap *heap, char *slot) {
    if (smelt_gc_is_young(heap, smelt_gc_load(slot))) smelt_heap_remember(heap, slot);
}

SMELT_WEAK void smelt_heap_remember_parts(SmeltHeap *heap, const void *place, uint32_t shape) {
    smelt_gc_visit_fields(heap, place, &heap->shapes[shape], remember_if_young);
}

SMELT_WEAK void smelt_gc_remember_elements(SmeltHeap *heap, SmeltValue *object, size_t start, size_t count) {
    smelt_gc_visit_elements(heap, object, start, count, remember_if_young);
}

static SmeltValue *promote(SmeltHeap *heap, SmeltValue *object) {
    SmeltCollector *gc = heap->collector;
    SmeltHeader *header = smelt_gc_header(object);
    if (SMELT_UNLIKELY(gc->stress_period)) smelt_gc_verify(heap, object);
    /* The gray stack gives the latest objects first, so survivors tend to be met in falling order. */
    smelt_gc_prefetch_lines((uintptr_t)object - SMELT_GC_PREFETCH_BYTES);
    if (header->shape == 0) return smelt_gc_load(smelt_gc_link(object));

    const SmeltShape *shape = smelt_gc_shape(heap, object);
    size_t size = smelt_gc_size(shape, smelt_gc_length(shape, object));
    char *copy = smelt_gc_try_old(gc, size);
    if (copy == NULL) smelt_gc_exhausted();
    if (size <= 2 * SMELT_SMALLEST_OBJECT) {
        /* Two copies of a fixed size, which may overlap, need no call. */
        size_t rest = size - SMELT_SMALLEST_OBJECT;
        memcpy(copy, object, SMELT_SMALLEST_OBJECT);
        memcpy(copy + rest, (char *)object + rest, SMELT_SMALLEST_OBJECT);
    } else {
        memcpy(copy, object, size);
    }
    smelt_gc_header(copy)->state = header->state | gc->mark;
    header->shape = 0;
    smelt_gc_store(smelt_gc_link(object), copy);
    if (shape->field_runs | shape->element_runs) smelt_gc_push(&gc->gray, (SmeltValue *)copy);
    return (SmeltValue *)copy;
}

SMELT_INLINE void forward(SmeltHeap *heap, char *slot) {
    SmeltValue *value = smelt_gc_load(slot);
    if (smelt_gc_is_young(heap, value) && smelt_gc_is_object(value)) smelt_gc_store(slot, promote(heap, value));
}

static void scan_promoted(SmeltHeap *heap, SmeltCollector *gc) {
    while (gc->gray.count > 0) {
        SmeltValue *object = smelt_gc_pop(&gc->gray);
        const SmeltShape *shape = smelt_gc_shape(heap, object);
        smelt_gc_visit_fields(heap, object, shape, forward);
        if (shape->element_runs) smelt_gc_visit_elements(heap, object, 0, smelt_gc_length(shape, object), forward);
    }
}

SMELT_WEAK void smelt_gc_minor(SmeltHeap *heap) {
    SmeltCollector *gc = heap->collector;
    if (gc->note != NULL) gc->note(gc, SMELT_GC_BEGINS);
    smelt_gc_visit_variables(heap, forward);
    smelt_gc_visit_young_holds(heap, forward);
    scan_promoted(heap, gc);
    const SmeltSlots *all = (const SmeltSlots *)gc->remembered.items;
    for (size_t index = 0; index < gc->remembered.count; index++) {
        if (index + SMELT_GC_LOOKAHEAD < gc->remembered.count) SMELT_GC_PREFETCH(all[index + SMELT_GC_LOOKAHEAD].first);
        for (char *slot = all[index].first; slot != all[index].end; slot += sizeof slot) {
            forward(heap, slot);
            /* While the copy is still in the cache. */
            if (gc->gray.count > 0) scan_promoted(heap, gc);
        }
    }
    if (gc->remembered.count > 0) memset(gc->recent, 0, sizeof gc->recent);
    gc->remembered.count = 0;

    if (gc->stress_period) {
        memset(gc->stress_start, SMELT_GC_POISON, (size_t)(gc->stress_next - gc->stress_start));
        gc->stress_start = gc->stress_next;
    } else {
        heap->next = heap->young;
        heap->limit = heap->young + gc->nursery_in_use;
    }
    if (gc->note != NULL) gc->note(gc, SMELT_GC_MINOR_ENDS);
}
