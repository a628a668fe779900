/* The old space: blocks of cells of one size, and large objects that each have memory of their own.
 *
 * Invariant: a cell that has been used holds an object, or has shape 0 and is on its size's free list. */
#include "smelt_gc.h"

#define BLOCK_SIZE SMELT_GC_BLOCK_SIZE
/* The old space may always grow by this much between major collections. */
#define LEAST_GROWTH ((size_t)8 << 20)

struct SmeltBlock {
    SmeltBlock *next;
    char *end; /* of its last whole cell */
};

struct SmeltLarge {
    SmeltLarge *next;
    char *object;
    size_t size;
};

static char *first_cell(SmeltBlock *block) {
    return (char *)(block + 1);
}

/* Sizes go up by 8 to 128, then by four steps to each doubling. */
SMELT_WEAK void smelt_gc_start_old(SmeltCollector *gc) {
    size_t cell_size = SMELT_SMALLEST_OBJECT, step = SMELT_OBJECT_ALIGNMENT, size = 0;
    for (unsigned char index = 0; index < SMELT_GC_SIZE_CLASSES; index++) {
        gc->cells[index].cell_size = cell_size;
        for (; size <= cell_size; size += SMELT_OBJECT_ALIGNMENT) gc->size_class[size / SMELT_OBJECT_ALIGNMENT] = index;
        if (cell_size >= 128 && (cell_size & (cell_size - 1)) == 0) step = cell_size / 4;
        cell_size += step;
    }
    gc->major_at = LEAST_GROWTH;
}

static SmeltBlock *take_spare(SmeltCollector *gc) {
    SmeltBlock *block = gc->spare_blocks;
    gc->spare_blocks = block->next;
    gc->spare_count--;
    return block;
}

/* Answers the new block's first cell, or NULL. */
SMELT_WEAK char *smelt_gc_new_block(SmeltCollector *gc, SmeltCells *cells) {
    SmeltBlock *block = gc->spare_count > 0 ? take_spare(gc) : (SmeltBlock *)smelt_gc_take(BLOCK_SIZE, false);
    if (block == NULL) return NULL;
    block->next = cells->blocks;
    block->end = first_cell(block) + (BLOCK_SIZE - sizeof *block) / cells->cell_size * cells->cell_size;
    cells->blocks = block;
    cells->next = first_cell(block) + cells->cell_size;
    cells->limit = block->end;
    return first_cell(block);
}

/* Zeroed room, or NULL. */
SMELT_WEAK char *smelt_gc_try_large(SmeltCollector *gc, size_t size, size_t alignment) {
    if (alignment < SMELT_OBJECT_ALIGNMENT) alignment = SMELT_OBJECT_ALIGNMENT;
    /* Spare blocks count against the same allowance, so they make way. */
    for (size_t freed = BLOCK_SIZE; freed <= size && gc->spare_count > 0; freed += BLOCK_SIZE) {
        smelt_gc_give_back(take_spare(gc));
    }
    SmeltLarge *large = (SmeltLarge *)smelt_gc_take(sizeof *large + alignment + size, true);
    if (large == NULL) return NULL;
    char *room = (char *)(large + 1);
    large->object = room + (alignment - (uintptr_t)room % alignment) % alignment;
    large->size = size;
    large->next = gc->large;
    gc->large = large;
    gc->old_bytes += size;
    return large->object;
}

static bool lives(const SmeltCollector *gc, char *cell) {
    const SmeltHeader *header = smelt_gc_header(cell);
    return header->shape != 0 && (header->state & SMELT_STATE_MARK) == gc->mark;
}

/* Frees the dead cells before `end`, and answers the bytes that live. If none do, it adds nothing to the free list. */
static size_t sweep_block(const SmeltCollector *gc, SmeltCells *cells, SmeltBlock *block, char *end) {
    size_t size = cells->cell_size, live = 0;
    char *free_cells = cells->free;
    for (char *cell = end; cell != first_cell(block);) {
        cell -= size;
        if (lives(gc, cell)) {
            live += size;
            continue;
        }
        if (gc->stress_period && smelt_gc_header(cell)->shape != 0) memset(cell, SMELT_GC_POISON, size);
        smelt_gc_header(cell)->shape = 0;
        smelt_gc_store(smelt_gc_link(cell), free_cells);
        free_cells = cell;
    }
    if (live > 0) cells->free = free_cells;
    return live;
}

static void sweep_cells(SmeltCollector *gc, SmeltCells *cells) {
    cells->free = NULL;
    for (SmeltBlock **link = &cells->blocks; *link != NULL;) {
        SmeltBlock *block = *link;
        bool filling = block->end == cells->limit;
        size_t live = sweep_block(gc, cells, block, filling ? cells->next : block->end);
        gc->old_bytes += live;
        if (live > 0) {
            link = &block->next;
            continue;
        }
        if (filling) cells->next = cells->limit = NULL;
        *link = block->next;
        block->next = gc->spare_blocks;
        gc->spare_blocks = block;
        gc->spare_count++;
    }
}

static void sweep_large(SmeltCollector *gc) {
    for (SmeltLarge **link = &gc->large; *link != NULL;) {
        SmeltLarge *large = *link;
        if (lives(gc, large->object)) {
            gc->old_bytes += large->size;
            link = &large->next;
            continue;
        }
        if (gc->stress_period) memset(large->object, SMELT_GC_POISON, large->size);
        *link = large->next;
        smelt_gc_give_back(large);
    }
}

SMELT_WEAK void smelt_gc_sweep(SmeltCollector *gc) {
    gc->old_bytes = 0;
    for (size_t index = 0; index < SMELT_GC_SIZE_CLASSES; index++) sweep_cells(gc, &gc->cells[index]);
    sweep_large(gc);

    /* Growth in proportion to what lives keeps the cost of marking constant for each byte promoted. */
    size_t growth = gc->old_bytes / 4 * 3;
    if (growth < LEAST_GROWTH) growth = LEAST_GROWTH;
    gc->major_at = growth > SIZE_MAX - gc->old_bytes ? SIZE_MAX : gc->old_bytes + growth;
#ifdef SMELT_FREESTANDING
    size_t spares = 0;
#else
    size_t spares = (growth + LEAST_GROWTH) / BLOCK_SIZE;
#endif
    while (gc->spare_count > spares) smelt_gc_give_back(take_spare(gc));
}

SMELT_WEAK void smelt_gc_free_old(SmeltCollector *gc) {
    for (size_t index = 0; index < SMELT_GC_SIZE_CLASSES; index++) {
        for (SmeltBlock *block; (block = gc->cells[index].blocks) != NULL; smelt_gc_give_back(block)) {
            gc->cells[index].blocks = block->next;
        }
    }
    while (gc->spare_count > 0) smelt_gc_give_back(take_spare(gc));
    for (SmeltLarge *large; (large = gc->large) != NULL; smelt_gc_give_back(large)) gc->large = large->next;
}
