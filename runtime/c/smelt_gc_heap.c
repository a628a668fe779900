/* Sets the heap up, allocates where the inline path cannot, and decides when to collect.
 *
 * A program starts with a nursery of no bytes, so its first allocation comes here and it needs no start-up call. */
#if defined(__linux__) && !defined(_DEFAULT_SOURCE)
#define _DEFAULT_SOURCE
#endif
#include "smelt_gc.h"
#if defined(__linux__) && !defined(SMELT_FREESTANDING)
#include <sys/mman.h>
#endif

#define NURSERY_SIZE ((size_t)16 << 20)
/* While little survives only this much of the nursery is used, which the cache may hold. */
#define LEAST_IN_USE ((size_t)1 << 20)
/* No machine grants more for one object, and sizes below it cannot overflow. */
#define LARGEST_OBJECT ((size_t)1 << (sizeof(size_t) == 8 ? 39 : 31))

#ifdef SMELT_FREESTANDING

#define SMALLEST_NURSERY ((size_t)256)
#ifndef SMELT_GC_STRESS
#define SMELT_GC_STRESS 0
#endif

static unsigned long stress_period(void) {
    return SMELT_GC_STRESS;
}

static size_t nursery_size(const SmeltCollector *gc) {
    size_t share = smelt_gc_room() / 8 & ~(size_t)SMELT_TAG_MASK;
    (void)gc;
    return share < NURSERY_SIZE ? share : NURSERY_SIZE;
}

#else

#include <stdlib.h>

#define SMALLEST_NURSERY ((size_t)4 * SMELT_LARGEST_YOUNG_OBJECT)

static unsigned long stress_period(void) {
    const char *setting = getenv("SMELT_GC_STRESS");
    return setting == NULL ? 0 : strtoul(setting, NULL, 10);
}

static size_t nursery_size(const SmeltCollector *gc) {
    return gc->stress_period ? SMALLEST_NURSERY : NURSERY_SIZE;
}

/* All the collector's memory comes from these two. */
SMELT_WEAK void *smelt_gc_take(size_t size, bool zeroed) {
    return zeroed ? calloc(size, 1) : malloc(size);
}

SMELT_WEAK void smelt_gc_give_back(void *memory) {
    free(memory);
}

#endif

SMELT_WEAK void smelt_gc_exhausted(void) {
    smelt_fail(NULL, "out of memory");
}

SMELT_WEAK void smelt_gc_grow(SmeltList *list, size_t item_size) {
    size_t capacity = list->capacity == 0 ? 64 : list->capacity * 2;
    void *items = capacity > LARGEST_OBJECT / item_size ? NULL : smelt_gc_take(capacity * item_size, false);
    if (items == NULL) smelt_gc_exhausted();
    if (list->count > 0) memcpy(items, list->items, list->count * item_size);
    smelt_gc_give_back(list->items);
    list->items = items;
    list->capacity = capacity;
}

SMELT_WEAK SmeltCollector *smelt_gc_start(SmeltHeap *heap) {
    if (heap->collector != NULL) return heap->collector;
    SmeltCollector *gc = (SmeltCollector *)smelt_gc_take(sizeof *gc, true);
    if (gc == NULL) smelt_gc_exhausted();
    gc->stress_period = stress_period();

    size_t size = nursery_size(gc);
    while (size >= SMALLEST_NURSERY && (gc->nursery = (char *)smelt_gc_take(size, false)) == NULL) size /= 2;
    if (gc->nursery == NULL) smelt_gc_exhausted();
    smelt_gc_start_old(gc);
    gc->stress_start = gc->stress_next = gc->nursery;
    heap->collector = gc;
    heap->young = (uintptr_t)gc->nursery;
    heap->young_size = size;
    if (!gc->stress_period) {
        gc->nursery_in_use = size < LEAST_IN_USE ? size : LEAST_IN_USE;
        heap->next = heap->young;
        heap->limit = heap->young + gc->nursery_in_use;
    }
    smelt_gc_start_statistics(heap);
    return gc;
}

SMELT_WEAK void smelt_heap_stop(SmeltHeap *heap) {
    SmeltCollector *gc = heap->collector;
    if (gc == NULL) return;
    if (gc->free_code != NULL) gc->free_code(gc, true);
    void *lists[] = {gc->gray.items,       gc->weak.items,    gc->remembered.items, gc->pinned.items,
                     gc->extra_pins.items, gc->handles.items, gc->watches.items,    gc->dead.items};
    for (size_t index = 0; index < sizeof lists / sizeof *lists; index++) smelt_gc_give_back(lists[index]);
    smelt_gc_free_old(gc);
    smelt_gc_give_back(gc->nursery);
    smelt_gc_give_back(gc);
}

/* Under stress, checks each pointer that a collection follows. */
SMELT_WEAK void smelt_gc_verify(SmeltHeap *heap, SmeltValue *object) {
    SmeltCollector *gc = heap->collector;
    bool young = smelt_gc_is_young(heap, object);
    if (young && ((char *)object < gc->stress_start || (char *)object >= gc->stress_next)) {
        smelt_fail(NULL, "the heap is corrupt: a slot still points at an object that has moved");
    }
    uint32_t shape = smelt_gc_header(object)->shape;
    if (shape >= heap->shape_count || (shape == 0 && !young)) {
        smelt_fail(NULL, "the heap is corrupt: a slot points at free memory");
    }
}

SMELT_WEAK void smelt_heap_collect(SmeltHeap *heap) {
    smelt_gc_start(heap);
    smelt_gc_minor(heap);
    smelt_gc_major(heap);
}

static void stress(SmeltHeap *heap, SmeltCollector *gc) {
    if (++gc->stress_count % gc->stress_period != 0) return;
    smelt_gc_minor(heap);
    if (gc->stress_count / gc->stress_period % 2 == 0) smelt_gc_major(heap);
}

/* With small pages, a pass through the whole nursery misses the TLB on each. Only memory not yet touched gets large ones. */
static void ask_for_large_pages(const SmeltHeap *heap) {
#ifdef MADV_HUGEPAGE
    const uintptr_t page = (uintptr_t)2 << 20;
    uintptr_t start = (heap->limit + page - 1) / page * page, end = (heap->young + heap->young_size) / page * page;
    if (start < end) (void)madvise((void *)start, end - start, MADV_HUGEPAGE);
#else
    (void)heap;
#endif
}

/* Where much survives, a longer wait lets more of it die. */
static void resize_nursery(SmeltHeap *heap, SmeltCollector *gc, size_t promoted) {
    size_t size = gc->nursery_in_use;
    if (promoted > size / 16 && size < heap->young_size) {
        ask_for_large_pages(heap);
        gc->nursery_in_use = heap->young_size;
    } else if (promoted < size / 256 && size / 2 >= LEAST_IN_USE) {
        gc->nursery_in_use = size / 2 & ~(size_t)SMELT_TAG_MASK;
    }
    heap->limit = heap->young + gc->nursery_in_use;
}

static char *allocate_young(SmeltHeap *heap, SmeltCollector *gc, size_t size) {
    if (gc->stress_period) {
        /* Each object gets a fresh address, so that a stale pointer finds poison and not its successor. */
        if (size > heap->young_size - (size_t)(gc->stress_next - gc->nursery)) {
            smelt_gc_minor(heap);
            gc->stress_start = gc->stress_next = gc->nursery;
        }
        gc->stress_next += size;
        return gc->stress_next - size;
    }
    if (size > heap->limit - heap->next) {
        size_t old_bytes = gc->old_bytes;
        smelt_gc_minor(heap);
        resize_nursery(heap, gc, gc->old_bytes - old_bytes);
        if (smelt_gc_is_full(heap, 0)) smelt_gc_major(heap);
    }
    heap->next += size;
    return (char *)(heap->next - size);
}

/* Zeroed room, or NULL. */
static char *try_old(SmeltCollector *gc, size_t size, size_t alignment) {
    if (size > SMELT_GC_LARGEST_CELL || alignment > SMELT_OBJECT_ALIGNMENT) {
        return smelt_gc_try_large(gc, size, alignment);
    }
    char *cell = smelt_gc_try_old(gc, size);
    return cell == NULL ? NULL : (char *)memset(cell, 0, size);
}

static char *allocate_old(SmeltHeap *heap, SmeltCollector *gc, size_t size, size_t alignment) {
    char *object = smelt_gc_is_full(heap, size) ? NULL : try_old(gc, size, alignment);
    if (object == NULL) {
        smelt_heap_collect(heap);
        object = try_old(gc, size, alignment);
    }
    if (object == NULL) smelt_gc_exhausted();
    return object;
}

static void remember(SmeltHeap *heap, char *slot) {
    smelt_heap_remember(heap, slot);
}

static SMELT_NOINLINE SmeltValue *allocate_any(SmeltHeap *heap, uint32_t shape_index, size_t length) {
    SmeltCollector *gc = heap->collector != NULL ? heap->collector : smelt_gc_start(heap);
    const SmeltShape *shape = &heap->shapes[shape_index];
    /* The first test spares common lengths the division. */
    bool large = (length | shape->element_size) >> 15 != 0 && shape->element_size != 0;
    if (shape->size > LARGEST_OBJECT || (large && length > (LARGEST_OBJECT - shape->size) / shape->element_size)) {
        smelt_fail(NULL, "out of memory: the object is too large");
    }
    size_t size = smelt_gc_size(shape, length);
    if (SMELT_UNLIKELY(gc->stress_period)) stress(heap, gc);

    char *object;
    if (size > SMELT_LARGEST_YOUNG_OBJECT || shape->alignment > SMELT_OBJECT_ALIGNMENT ||
        (shape->flags & SMELT_SHAPE_FIXED)) {
        object = allocate_old(heap, gc, size, shape->alignment);
        smelt_gc_header(object)->state = gc->mark;
    } else if (SMELT_UNLIKELY(size > heap->young_size / 4)) {
        /* Only a small nursery turns this away. Its constructor takes it for young, and stores with no barrier. */
        object = allocate_old(heap, gc, size, shape->alignment);
        smelt_gc_header(object)->state = gc->mark;
        smelt_gc_visit_fields(heap, object, shape, remember);
    } else {
        object = (char *)memset(allocate_young(heap, gc, size), 0, size);
    }
    smelt_gc_header(object)->shape = shape_index;
    if (shape->flags & SMELT_SHAPE_ELEMENTS) memcpy(object + shape->length_offset, &length, sizeof length);
    return (SmeltValue *)object;
}

/* Most strings and arrays are short. One store of a fixed size clears them, and the free room after them. */
#define SHORT_OBJECT ((size_t)96)

SMELT_WEAK SmeltValue *smelt_heap_allocate(SmeltHeap *heap, uint32_t shape_index, size_t length) {
    const SmeltShape *shape = &heap->shapes[shape_index];
    size_t size = smelt_gc_size(shape, length);
    if (shape->flags != SMELT_SHAPE_ELEMENTS || shape->alignment > SMELT_OBJECT_ALIGNMENT ||
        (length | shape->element_size | shape->size) > UINT8_MAX || size > SHORT_OBJECT ||
        heap->limit - heap->next < SHORT_OBJECT) {
        return allocate_any(heap, shape_index, length);
    }
    smelt_gc_prefetch_lines(heap->next + SMELT_GC_PREFETCH_BYTES);
    char *object = (char *)memset((char *)heap->next, 0, SHORT_OBJECT);
    heap->next += size;
    smelt_gc_header(object)->shape = shape_index;
    memcpy(object + shape->length_offset, &length, sizeof length);
    return (SmeltValue *)object;
}
