/* The collector's private state, and what its files share.
 *
 * Objects are born in the nursery. A minor collection copies those that live to the old space, where nothing moves.
 * A major collection follows a minor one, marks from the roots and sweeps.
 *
 * Invariant: every slot outside the nursery that holds a young object is a root or is in the remembered set.
 * Between collections, every live object outside the nursery has the mark `SmeltCollector.mark`.
 *
 * Slots are read and written as bytes, since the program declares them with many pointer types. */
#ifndef SMELT_GC_H
#define SMELT_GC_H

#include "smelt_layout.h"

/* A freestanding heap may have only tens of kilobytes, so all its units are small. */
#ifdef SMELT_FREESTANDING
#define memcpy smelt_memcpy
#define memmove smelt_memmove
#define memset smelt_memset
#define SMELT_GC_BLOCK_SIZE ((size_t)1 << 10)
#define SMELT_GC_LARGEST_CELL 128u
#define SMELT_GC_SIZE_CLASSES 15u
#define SMELT_GC_RECENT_SLOTS 64u
#else
#include <string.h>
#define SMELT_GC_BLOCK_SIZE ((size_t)32 << 10)
#define SMELT_GC_LARGEST_CELL 2048u
#define SMELT_GC_SIZE_CLASSES 31u
#define SMELT_GC_RECENT_SLOTS 1024u
#endif
#define SMELT_GC_LOOKAHEAD 8u
/* A word of these has the tag of an object, and is neither a shape nor an address. */
#define SMELT_GC_POISON 0xD8

#if SMELT_GNU
#define SMELT_GC_PREFETCH(address) __builtin_prefetch(address)
/* A traversal is fast only with its visitor inside it. */
#define SMELT_GC_TRAVERSAL SMELT_INLINE __attribute__((always_inline))
#else
#define SMELT_GC_PREFETCH(address) ((void)0)
#define SMELT_GC_TRAVERSAL SMELT_INLINE
#endif

/* A growing array, whose owner knows the type of its items. */
typedef struct {
    void *items;
    size_t count;
    size_t capacity;
} SmeltList;

typedef struct SmeltBlock SmeltBlock;
typedef struct SmeltLarge SmeltLarge;

/* The old cells of one size. Those from `next` to `limit`, in the first block, have never been used. */
typedef struct {
    char *free;
    char *next;
    char *limit;
    size_t cell_size;
    SmeltBlock *blocks;
} SmeltCells;

/* Consecutive remembered slots. */
typedef struct {
    char *first;
    char *end;
} SmeltSlots;

typedef struct {
    SmeltValue *value;
    bool in_use;
    size_t next_free;
} SmeltHandle;

typedef struct {
    SmeltValue *object;
    SmeltValue *note;
} SmeltWatch;

typedef enum { SMELT_GC_BEGINS, SMELT_GC_MINOR_ENDS, SMELT_GC_MAJOR_ENDS } SmeltEvent;

struct SmeltCollector {
    char *nursery;
    size_t nursery_in_use;
    uint32_t mark;
    SmeltList gray;      /* of SmeltValue *: reached, but not yet scanned */
    SmeltList weak;      /* of SmeltValue *: the weak objects that marking has met */
    SmeltValue *operand; /* a root for the runtime's own functions */
    SmeltValue *arriving[SMELT_GC_LOOKAHEAD]; /* found by marking, and on their way to the cache */
    unsigned arrivals;

    SmeltList remembered;                      /* of SmeltSlots */
    const void *recent[SMELT_GC_RECENT_SLOTS]; /* some slots that are known to be in it */

    SmeltCells cells[SMELT_GC_SIZE_CLASSES];
    unsigned char size_class[SMELT_GC_LARGEST_CELL / SMELT_OBJECT_ALIGNMENT + 1];
    SmeltBlock *spare_blocks;
    size_t spare_count;
    SmeltLarge *large;
    size_t old_bytes;
    size_t major_at; /* the value of `old_bytes` that calls for a major collection */

    SmeltList pinned;     /* of SmeltValue *: those with SMELT_STATE_LISTED */
    SmeltList extra_pins; /* of SmeltValue *: one for each pin that a header has no room to count */
    SmeltList handles;    /* of SmeltHandle */
    size_t free_handle;
    SmeltList watches;  /* of SmeltWatch */
    size_t old_watches; /* how many of them the last minor collection saw */
    SmeltList dead;     /* of SmeltValue *: the notes whose objects have died */
    size_t dead_taken;

    /* Of smelt_code.c, once the program has compiled code. The function frees the code whose closure marking has not
     * reached, or all the code and the maker. */
    void *code_maker;
    void (*free_code)(SmeltCollector *gc, bool all);

    /* Of smelt_gc_statistics.c, if they are wanted. */
    void (*note)(const SmeltCollector *gc, SmeltEvent event);

    /* Under stress `next` and `limit` stay 0, and the young objects lie from `stress_start` to `stress_next`. */
    unsigned long stress_period;
    unsigned long stress_count;
    char *stress_start;
    char *stress_next;
};

typedef void SmeltVisit(SmeltHeap *heap, char *slot);

/* smelt_gc_heap.c */
SMELT_API SmeltCollector *smelt_gc_start(SmeltHeap *heap);
SMELT_API void *smelt_gc_take(size_t size, bool zeroed);
SMELT_API void smelt_gc_give_back(void *memory);
SMELT_API SMELT_NORETURN void smelt_gc_exhausted(void);
SMELT_API void smelt_gc_grow(SmeltList *list, size_t item_size);
SMELT_API void smelt_gc_verify(SmeltHeap *heap, SmeltValue *object);

/* smelt_bare_heap.c: the bytes of the user's block that are free. */
SMELT_API size_t smelt_gc_room(void);

/* smelt_gc_minor.c and smelt_gc_major.c */
SMELT_API void smelt_gc_minor(SmeltHeap *heap);
SMELT_API void smelt_gc_major(SmeltHeap *heap);
SMELT_API void smelt_gc_remember_elements(SmeltHeap *heap, SmeltValue *object, size_t start, size_t count);

/* smelt_gc_old.c */
SMELT_API void smelt_gc_start_old(SmeltCollector *gc);
SMELT_API char *smelt_gc_new_block(SmeltCollector *gc, SmeltCells *cells);
SMELT_API char *smelt_gc_try_large(SmeltCollector *gc, size_t size, size_t alignment);
SMELT_API void smelt_gc_sweep(SmeltCollector *gc);
SMELT_API void smelt_gc_free_old(SmeltCollector *gc);

/* smelt_gc_statistics.c */
SMELT_API void smelt_gc_start_statistics(SmeltHeap *heap);

/* smelt_gc_holds.c */
SMELT_API void smelt_gc_visit_young_holds(SmeltHeap *heap, SmeltVisit *visit);
SMELT_API void smelt_gc_visit_holds(SmeltHeap *heap, SmeltVisit *visit);
SMELT_API void smelt_gc_queue_dead(SmeltCollector *gc);

SMELT_INLINE SmeltValue *smelt_gc_load(const char *slot) {
    SmeltValue *value;
    memcpy(&value, slot, sizeof value);
    return value;
}

SMELT_INLINE void smelt_gc_store(char *slot, const void *value) {
    memcpy(slot, &value, sizeof value);
}

SMELT_INLINE bool smelt_gc_is_object(const SmeltValue *value) {
    return value != NULL && ((uintptr_t)value & SMELT_TAG_MASK) == 0;
}

SMELT_INLINE bool smelt_gc_is_young(const SmeltHeap *heap, const void *address) {
    return (uintptr_t)address - heap->young < heap->young_size;
}

SMELT_INLINE SmeltHeader *smelt_gc_header(void *object) {
    return (SmeltHeader *)object;
}

/* The word after the header: where a forwarded object went, or the next free cell. Both have shape 0. */
SMELT_INLINE char *smelt_gc_link(void *object) {
    return (char *)object + sizeof(SmeltHeader);
}

SMELT_INLINE const SmeltShape *smelt_gc_shape(const SmeltHeap *heap, SmeltValue *object) {
    return &heap->shapes[smelt_gc_header(object)->shape];
}

SMELT_INLINE size_t smelt_gc_length(const SmeltShape *shape, const SmeltValue *object) {
    size_t length = 0;
    if (shape->flags & SMELT_SHAPE_ELEMENTS) {
        memcpy(&length, (const char *)object + shape->length_offset, sizeof length);
    }
    return length;
}

/* How far ahead of its work a pass through the nursery asks for memory. */
#define SMELT_GC_PREFETCH_BYTES 1024u

/* Two lines of the cache, from an address that need not be valid. */
SMELT_INLINE void smelt_gc_prefetch_lines(uintptr_t address) {
    (void)address;
    SMELT_GC_PREFETCH((void *)address);
    SMELT_GC_PREFETCH((void *)(address + 64));
}

SMELT_INLINE size_t smelt_gc_size(const SmeltShape *shape, size_t length) {
    size_t size = (shape->size + length * shape->element_size + SMELT_TAG_MASK) & ~(size_t)SMELT_TAG_MASK;
    return size < SMELT_SMALLEST_OBJECT ? SMELT_SMALLEST_OBJECT : size;
}

/* After marking. */
SMELT_INLINE bool smelt_gc_is_dead(const SmeltCollector *gc, SmeltValue *value) {
    if (!smelt_gc_is_object(value)) return false;
    uint32_t state = smelt_gc_header(value)->state;
    return (state & SMELT_STATE_MARK) != gc->mark && !(state & SMELT_STATE_PERMANENT);
}

/* Whether a major collection should come before the old space grows by `size`. */
SMELT_INLINE bool smelt_gc_is_full(const SmeltHeap *heap, size_t size) {
#ifdef SMELT_FREESTANDING
    /* A minor collection cannot stop half way, so there must be room for all that is young, in partly used blocks. */
    if (smelt_gc_room() < size + 2 * heap->young_size + 4 * SMELT_GC_BLOCK_SIZE) return true;
#endif
    return heap->collector->old_bytes + size > heap->collector->major_at;
}

/* Room for one more item at the end. */
SMELT_INLINE void *smelt_gc_append(SmeltList *list, size_t item_size) {
    if (SMELT_UNLIKELY(list->count == list->capacity)) smelt_gc_grow(list, item_size);
    return (char *)list->items + list->count++ * item_size;
}

SMELT_INLINE void smelt_gc_push(SmeltList *list, SmeltValue *value) {
    *(SmeltValue **)smelt_gc_append(list, sizeof value) = value;
}

SMELT_INLINE SmeltValue *smelt_gc_pop(SmeltList *list) {
    return ((SmeltValue **)list->items)[--list->count];
}

/* Room in the old space, or NULL. It never collects. */
SMELT_INLINE char *smelt_gc_try_old(SmeltCollector *gc, size_t size) {
    if (size > SMELT_GC_LARGEST_CELL) return smelt_gc_try_large(gc, size, SMELT_OBJECT_ALIGNMENT);
    SmeltCells *cells = &gc->cells[gc->size_class[size / SMELT_OBJECT_ALIGNMENT]];
    char *cell = cells->free;
    gc->old_bytes += cells->cell_size;
    if (cell != NULL) {
        cells->free = (char *)smelt_gc_load(smelt_gc_link(cell));
        SMELT_GC_PREFETCH(cells->free);
    } else if (cells->next != cells->limit) {
        cell = cells->next;
        cells->next += cells->cell_size;
    } else {
        cell = smelt_gc_new_block(gc, cells);
    }
    return cell;
}

SMELT_GC_TRAVERSAL void smelt_gc_visit_runs(SmeltHeap *heap, char *base, uint32_t first, uint32_t count,
                                            SmeltVisit *visit) {
    for (uint32_t index = first; index < first + count; index++) {
        SmeltRun run = heap->runs[index];
        for (size_t each = 0; each < run.count; each++) visit(heap, base + run.offset + each * run.stride);
    }
}

SMELT_GC_TRAVERSAL void smelt_gc_visit_fields(SmeltHeap *heap, const void *base, const SmeltShape *shape,
                                              SmeltVisit *visit) {
    smelt_gc_visit_runs(heap, (char *)(uintptr_t)base, shape->first_run, shape->field_runs, visit);
}

SMELT_GC_TRAVERSAL void smelt_gc_visit_elements(SmeltHeap *heap, SmeltValue *object, size_t start, size_t count,
                                                SmeltVisit *visit) {
    const SmeltShape *shape = smelt_gc_shape(heap, object);
    if (shape->element_runs == 0) return;
    char *element = (char *)object + shape->size + start * shape->element_size;
    if (shape->element_size == sizeof object) {
        for (; count > 0; count--, element += sizeof object) visit(heap, element);
    }
    for (; count > 0; count--, element += shape->element_size) {
        smelt_gc_visit_runs(heap, element, shape->first_run + shape->field_runs, shape->element_runs, visit);
    }
}

/* The globals and the frames of running functions. */
SMELT_INLINE void smelt_gc_visit_variables(SmeltHeap *heap, SmeltVisit *visit) {
    for (uint32_t index = 0; index < heap->global_count; index++) {
        smelt_gc_visit_fields(heap, heap->roots[index].address, &heap->shapes[heap->roots[index].shape], visit);
    }
    for (SmeltFrame *frame = heap->frames; frame != NULL; frame = frame->caller) {
        smelt_gc_visit_fields(heap, frame, &heap->shapes[frame->shape], visit);
    }
    visit(heap, (char *)&heap->collector->operand);
}

#endif
