/* What holds objects from outside the heap: pins, handles and watches.
 *
 * A pinned object is simply an old one that is also a root, since the old space never moves anything. */
#include "smelt_gc.h"

SMELT_WEAK void smelt_heap_pin(SmeltHeap *heap, SmeltValue *object) {
    if (!smelt_gc_is_object(object)) return;
    SmeltCollector *gc = smelt_gc_start(heap);
    if (smelt_gc_is_young(heap, object)) {
        gc->operand = object;
        smelt_gc_minor(heap);
        if (smelt_gc_is_full(heap, 0)) smelt_gc_major(heap);
        object = gc->operand;
        gc->operand = NULL;
    }
    SmeltHeader *header = smelt_gc_header(object);
    if (!(header->state & SMELT_STATE_LISTED)) smelt_gc_push(&gc->pinned, object);
    header->state |= SMELT_STATE_LISTED;
    if ((header->state & SMELT_STATE_PINS) == SMELT_STATE_PINS) {
        smelt_gc_push(&gc->extra_pins, object);
    } else {
        header->state += SMELT_STATE_PIN;
    }
}

static bool drop_extra_pin(SmeltList *extra_pins, SmeltValue *object) {
    SmeltValue **extra = (SmeltValue **)extra_pins->items;
    for (size_t index = extra_pins->count; index-- > 0;) {
        if (extra[index] == object) {
            extra[index] = smelt_gc_pop(extra_pins);
            return true;
        }
    }
    return false;
}

SMELT_WEAK void smelt_heap_unpin(SmeltHeap *heap, SmeltValue *object) {
    if (!smelt_gc_is_object(object)) return;
    SmeltHeader *header = smelt_gc_header(object);
    uint32_t pins = header->state & SMELT_STATE_PINS;
    if (pins == SMELT_STATE_PINS && drop_extra_pin(&heap->collector->extra_pins, object)) return;
    if (pins != 0) header->state -= SMELT_STATE_PIN;
}

SMELT_WEAK bool smelt_heap_stays_put(SmeltHeap *heap, SmeltValue *object) {
    return object == NULL || (smelt_gc_header(object)->state & SMELT_STATE_PINS) ||
           (smelt_gc_shape(heap, object)->flags & SMELT_SHAPE_FIXED);
}

/* Handles count from 1. */
static SmeltHandle *handle_in_use(SmeltHeap *heap, size_t number) {
    if (heap->collector == NULL || number - 1 >= heap->collector->handles.count) return NULL;
    SmeltHandle *handle = (SmeltHandle *)heap->collector->handles.items + (number - 1);
    return handle->in_use ? handle : NULL;
}

SMELT_WEAK size_t smelt_heap_new_handle(SmeltHeap *heap, SmeltValue *value) {
    SmeltCollector *gc = smelt_gc_start(heap);
    SmeltHandle *handle;
    size_t number = gc->free_handle;
    if (number != 0) {
        handle = (SmeltHandle *)gc->handles.items + (number - 1);
        gc->free_handle = handle->next_free;
    } else {
        handle = (SmeltHandle *)smelt_gc_append(&gc->handles, sizeof *handle);
        number = gc->handles.count;
    }
    handle->value = value;
    handle->in_use = true;
    return number;
}

SMELT_WEAK SmeltValue *smelt_heap_handle_value(SmeltHeap *heap, size_t number) {
    SmeltHandle *handle = handle_in_use(heap, number);
    return handle == NULL ? NULL : handle->value;
}

SMELT_WEAK void smelt_heap_free_handle(SmeltHeap *heap, size_t number) {
    SmeltHandle *handle = handle_in_use(heap, number);
    if (handle == NULL) return;
    handle->value = NULL;
    handle->in_use = false;
    handle->next_free = heap->collector->free_handle;
    heap->collector->free_handle = number;
}

SMELT_WEAK void smelt_heap_watch_death(SmeltHeap *heap, SmeltValue *object, SmeltValue *note) {
    SmeltWatch *watch = (SmeltWatch *)smelt_gc_append(&smelt_gc_start(heap)->watches, sizeof *watch);
    watch->object = object;
    watch->note = note;
}

SMELT_WEAK SmeltValue *smelt_heap_next_dead(SmeltHeap *heap) {
    SmeltCollector *gc = heap->collector;
    if (gc == NULL || gc->dead.count == 0) return NULL;
    SmeltValue *note = ((SmeltValue **)gc->dead.items)[gc->dead_taken++];
    if (gc->dead_taken == gc->dead.count) gc->dead_taken = gc->dead.count = 0;
    return note;
}

SMELT_WEAK void smelt_heap_condemn(SmeltHeap *heap) {
    SmeltCollector *gc = smelt_gc_start(heap);
    SmeltWatch *watches = (SmeltWatch *)gc->watches.items;
    for (size_t index = 0; index < gc->watches.count; index++) smelt_gc_push(&gc->dead, watches[index].note);
    gc->watches.count = gc->old_watches = 0;
}

static void visit_handles(SmeltHeap *heap, SmeltVisit *visit) {
    SmeltList *handles = &heap->collector->handles;
    for (size_t index = 0; index < handles->count; index++) {
        visit(heap, (char *)&((SmeltHandle *)handles->items)[index].value);
    }
}

/* All that may be young. */
SMELT_WEAK void smelt_gc_visit_young_holds(SmeltHeap *heap, SmeltVisit *visit) {
    SmeltCollector *gc = heap->collector;
    visit_handles(heap, visit);
    for (; gc->old_watches < gc->watches.count; gc->old_watches++) {
        SmeltWatch *watch = (SmeltWatch *)gc->watches.items + gc->old_watches;
        visit(heap, (char *)&watch->object);
        visit(heap, (char *)&watch->note);
    }
}

/* All that are strong. It also forgets the objects that are no longer pinned. */
SMELT_WEAK void smelt_gc_visit_holds(SmeltHeap *heap, SmeltVisit *visit) {
    SmeltCollector *gc = heap->collector;
    visit_handles(heap, visit);
    for (size_t index = 0; index < gc->watches.count; index++) {
        visit(heap, (char *)&((SmeltWatch *)gc->watches.items)[index].note);
    }
    for (size_t index = gc->dead_taken; index < gc->dead.count; index++) {
        visit(heap, (char *)((SmeltValue **)gc->dead.items + index));
    }
    SmeltValue **pinned = (SmeltValue **)gc->pinned.items;
    for (size_t index = gc->pinned.count; index-- > 0;) {
        SmeltHeader *header = smelt_gc_header(pinned[index]);
        if (header->state & SMELT_STATE_PINS) {
            visit(heap, (char *)&pinned[index]);
        } else {
            header->state &= ~(uint32_t)SMELT_STATE_LISTED;
            pinned[index] = smelt_gc_pop(&gc->pinned);
        }
    }
}

/* After marking. Notes join the queue in the order in which their watches were set. */
SMELT_WEAK void smelt_gc_queue_dead(SmeltCollector *gc) {
    SmeltWatch *watches = (SmeltWatch *)gc->watches.items;
    size_t kept = 0;
    for (size_t index = 0; index < gc->watches.count; index++) {
        if (smelt_gc_is_dead(gc, watches[index].object)) {
            smelt_gc_push(&gc->dead, watches[index].note);
        } else {
            watches[kept++] = watches[index];
        }
    }
    gc->watches.count = gc->old_watches = kept;
}
