/* The operations on objects that go by their shape. */
#include "smelt_gc.h"

SMELT_WEAK size_t smelt_heap_length(SmeltHeap *heap, SmeltValue *object) {
    return smelt_gc_is_object(object) ? smelt_gc_length(smelt_gc_shape(heap, object), object) : 0;
}

SMELT_WEAK SmeltValue *smelt_heap_clone(SmeltHeap *heap, SmeltValue *object) {
    if (!smelt_gc_is_object(object)) return object;
    SmeltCollector *gc = smelt_gc_start(heap);
    uint32_t shape_index = smelt_gc_header(object)->shape;
    const SmeltShape *shape = &heap->shapes[shape_index];
    size_t length = smelt_gc_length(shape, object);

    gc->operand = object;
    SmeltValue *copy = smelt_heap_allocate(heap, shape_index, length);
    memcpy(smelt_gc_link(copy), smelt_gc_link(gc->operand),
           shape->size - sizeof(SmeltHeader) + length * shape->element_size);
    gc->operand = NULL;
    if (!smelt_gc_is_young(heap, copy)) {
        smelt_heap_remember_parts(heap, copy, shape_index);
        smelt_gc_remember_elements(heap, copy, 0, length);
    }
    return copy;
}

SMELT_WEAK void smelt_heap_copy_elements(SmeltHeap *heap, SmeltValue *to, size_t to_start, SmeltValue *from,
                                         size_t from_start, size_t count) {
    if (count == 0) return;
    const SmeltShape *shape = smelt_gc_shape(heap, to);
    size_t size = shape->element_size;
    char *source = (char *)from + smelt_gc_shape(heap, from)->size + from_start * size;
    memmove((char *)to + shape->size + to_start * size, source, count * size);
    if (shape->element_runs && !smelt_gc_is_young(heap, to)) smelt_gc_remember_elements(heap, to, to_start, count);
}

SMELT_WEAK size_t smelt_heap_identity_hash(SmeltHeap *heap, SmeltValue *object) {
    if (!smelt_gc_is_object(object)) return 0;
    SmeltHeader *header = smelt_gc_header(object);
    if (header->state >> SMELT_STATE_HASH_SHIFT == 0) {
        heap->last_hash = heap->last_hash * SMELT_HASH_MULTIPLIER & SMELT_HASH_MASK;
        header->state |= heap->last_hash << SMELT_STATE_HASH_SHIFT;
    }
    return header->state >> SMELT_STATE_HASH_SHIFT;
}
