/* The collector's memory in a freestanding program: chunks of the one block that the user gives.
 *
 * Invariant: chunks tile the block, the last is an empty one in use, and no two free ones are neighbours. */
#include "smelt_gc.h"

SMELT_API void *smelt_memory_start(void);
SMELT_API void *smelt_memory_end(void);

typedef struct Chunk Chunk;
struct Chunk {
    size_t size_before; /* 0 for the first */
    size_t size;        /* with this header, plus IN_USE */
    /* Only a free chunk has these. */
    Chunk *next;
    Chunk **link;
};

#define IN_USE ((size_t)1)
#define HEADER (2 * sizeof(size_t))

static Chunk *free_chunks;
static size_t room;
static bool has_started;

static Chunk *at(void *base, size_t offset) {
    return (Chunk *)((uintptr_t)base + offset);
}

static void enlist(Chunk *chunk, size_t size) {
    chunk->size = at(chunk, size)->size_before = size;
    chunk->next = free_chunks;
    chunk->link = &free_chunks;
    if (free_chunks != NULL) free_chunks->link = &chunk->next;
    free_chunks = chunk;
    room += size;
}

static size_t delist(Chunk *chunk) {
    *chunk->link = chunk->next;
    if (chunk->next != NULL) chunk->next->link = chunk->link;
    room -= chunk->size;
    return chunk->size;
}

SMELT_WEAK size_t smelt_gc_room(void) {
    if (has_started) return room;
    has_started = true;
    uintptr_t start = ((uintptr_t)smelt_memory_start() + SMELT_TAG_MASK) & ~(uintptr_t)SMELT_TAG_MASK;
    uintptr_t end = (uintptr_t)smelt_memory_end() & ~(uintptr_t)SMELT_TAG_MASK;
    if (end < start || end - start < 2 * sizeof(Chunk)) return 0;
    Chunk *all = (Chunk *)start;
    all->size_before = 0;
    at(all, end - start - HEADER)->size = IN_USE;
    enlist(all, end - start - HEADER);
    return room;
}

/* It takes the chunk that fits best, which keeps the large ones for large objects. */
SMELT_WEAK void *smelt_gc_take(size_t wanted, bool zeroed) {
    if (wanted > smelt_gc_room()) return NULL;
    size_t size = (HEADER + wanted + SMELT_TAG_MASK) & ~(size_t)SMELT_TAG_MASK;
    if (size < sizeof(Chunk)) size = sizeof(Chunk);
    Chunk *best = NULL;
    for (Chunk *each = free_chunks; each != NULL && (best == NULL || best->size != size); each = each->next) {
        if (each->size >= size && (best == NULL || each->size < best->size)) best = each;
    }
    if (best == NULL) return NULL;
    size_t rest = delist(best) - size;
    if (rest >= sizeof(Chunk)) {
        best->size = at(best, size)->size_before = size;
        enlist(at(best, size), rest);
    }
    best->size += IN_USE;
    return zeroed ? memset(at(best, HEADER), 0, wanted) : at(best, HEADER);
}

SMELT_WEAK void smelt_gc_give_back(void *memory) {
    if (memory == NULL) return;
    Chunk *chunk = at(memory, 0 - HEADER);
    Chunk *before = at(chunk, 0 - chunk->size_before), *after = at(chunk, chunk->size - IN_USE);
    size_t size = chunk->size - IN_USE;
    if (!(after->size & IN_USE)) size += delist(after);
    /* The first chunk finds itself, still in use. */
    if (!(before->size & IN_USE)) size += delist(chunk = before);
    enlist(chunk, size);
}
