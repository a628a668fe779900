/* Drives the collector as generated code does, and holds it to a model that never moves or frees anything.
 *
 * Every object carries its number in the model. The program reaches objects only by strong paths, so one that the
 * model finds unreachable stays so. */
#include "smelt_gc.h"

#include <stdio.h>
#include <stdlib.h>

#define CHECK(condition) ((condition) ? (void)0 : (fprintf(stderr, "line %d: %s\n", __LINE__, #condition), exit(2)))
#define WORD sizeof(void *)
#define SLOTS 24

/* Lets the test run out of memory without troubling the machine. */
static size_t allowance = SIZE_MAX;

void *smelt_gc_take(size_t size, bool zeroed) {
    if (size > allowance) return NULL;
    allowance -= size;
    return zeroed ? calloc(size, 1) : malloc(size);
}

/* An instance of each class starts so. Pairs have two elements' worth of fields, and no length. */
typedef struct {
    SmeltHeader header;
    size_t number;
    size_t length;
} Object;

typedef struct {
    SmeltFrame link;
    SmeltValue *slots[SLOTS];
} Frame;

enum { PAIR = 1, ALIGNED_PAIR, FIXED_PAIR, ARRAY, RECORDS, WEAK, FRAME, GLOBALS, SHAPE_COUNT };

static const SmeltRun runs[] = {
    {sizeof(Object), 2, WORD}, {0, 1, WORD}, {offsetof(Frame, slots), SLOTS, WORD}, {0, SLOTS, WORD},
};
static const SmeltShape shapes[SHAPE_COUNT] = {
    {0, 0, 0, 0, 0, 0, 0, 0},
    {sizeof(Object) + 2 * WORD, 0, 0, 8, 0, 0, 1, 0},
    {sizeof(Object) + 2 * WORD, 0, 0, 64, 0, 0, 1, 0},
    {sizeof(Object) + 2 * WORD, 0, 0, 8, SMELT_SHAPE_FIXED, 0, 1, 0},
    {sizeof(Object), WORD, offsetof(Object, length), 8, SMELT_SHAPE_ELEMENTS, 1, 0, 1},
    {sizeof(Object), 3 * WORD, offsetof(Object, length), 8, SMELT_SHAPE_ELEMENTS, 1, 0, 1},
    {sizeof(Object), WORD, offsetof(Object, length), 8, SMELT_SHAPE_ELEMENTS | SMELT_SHAPE_WEAK, 1, 0, 1},
    {0, 0, 0, 0, 0, 2, 1, 0},
    {0, 0, 0, 0, 0, 3, 1, 0},
};
static SmeltValue *globals[SLOTS];
static const SmeltRoot roots[] = {{globals, GLOBALS}};
static SmeltHeap heap = {0, 0, 0, 0, NULL, NULL, shapes, runs, roots, SHAPE_COUNT, 1, 1, 1};
static Frame frame = {{NULL, FRAME}, {NULL}};

/* A value in the model is 0 for nil, odd for an immediate, and otherwise twice an object's number. */
typedef struct {
    uint32_t shape;
    size_t length, hash, seen;
    size_t *edges;
    bool watched, reported;
} Model;

static Model *model;
static size_t model_count = 1, visit_round;
static size_t model_frame[SLOTS], model_globals[SLOTS], model_handles[SLOTS], model_pins[SLOTS];
static size_t handles[SLOTS];
static SmeltValue *pins[SLOTS];
static uint64_t seed;

static size_t below(size_t limit) {
    seed = seed * 6364136223846793005u + 1442695040888963407u;
    return (size_t)(seed >> 33) % limit;
}

static SmeltValue *immediate(size_t value) {
    return (SmeltValue *)(uintptr_t)(value * 2 + 1);
}

static size_t in_model(SmeltValue *value) {
    return smelt_gc_is_object(value) ? ((Object *)value)->number * 2 : (size_t)(uintptr_t)value;
}

static Model *model_of(SmeltValue *object) {
    return &model[((Object *)object)->number];
}

static SmeltValue **slot_of(SmeltValue *object, size_t index) {
    return (SmeltValue **)((Object *)object + 1) + index * (((Object *)object)->header.shape == RECORDS ? 3 : 1);
}

static void store(SmeltValue **slot, SmeltValue *value) {
    *slot = value;
    if (!smelt_gc_is_young(&heap, slot) && smelt_gc_is_young(&heap, value)) smelt_heap_remember(&heap, slot);
}

static void set_root(size_t index, SmeltValue *value) {
    frame.slots[index] = value;
    model_frame[index] = in_model(value);
}

static void enrol(SmeltValue *object, size_t length) {
    Model *entry = &model[model_count];
    entry->shape = ((Object *)object)->header.shape;
    entry->length = length;
    entry->edges = (size_t *)calloc(length + 1, sizeof(size_t));
    ((Object *)object)->number = model_count++;
    set_root(below(SLOTS), object);
}

static void make(void) {
    static const uint32_t kinds[] = {PAIR, PAIR, PAIR, ARRAY, ARRAY, ARRAY, RECORDS, WEAK, FIXED_PAIR, ALIGNED_PAIR};
    uint32_t shape = kinds[below(sizeof kinds / sizeof *kinds)];
    size_t length = shape < ARRAY ? 2 : below(300) == 0 ? below(20000) : below(10) == 0 ? below(400) : below(6);
    SmeltValue *object = smelt_heap_allocate(&heap, shape, length);
    CHECK((uintptr_t)object % shapes[shape].alignment == 0);
    CHECK(smelt_heap_stays_put(&heap, object) == (shape == FIXED_PAIR));
    enrol(object, length);
}

/* Some object that a root leads to, or NULL. */
static SmeltValue *pick(void) {
    SmeltValue *object = frame.slots[below(SLOTS)];
    if (!smelt_gc_is_object(object)) return NULL;
    while (below(3) != 0 && model_of(object)->length > 0 && model_of(object)->shape != WEAK) {
        SmeltValue *next = *slot_of(object, below(model_of(object)->length));
        if (!smelt_gc_is_object(next)) break;
        object = next;
    }
    return object;
}

static void copy_elements(SmeltValue *to, SmeltValue *from) {
    Model *target = model_of(to), *source = model_of(from);
    if (target->shape != source->shape || (target->shape != ARRAY && target->shape != RECORDS)) return;
    size_t count = below((target->length < source->length ? target->length : source->length) + 1);
    size_t to_start = below(target->length - count + 1), from_start = below(source->length - count + 1);
    smelt_heap_copy_elements(&heap, to, to_start, from, from_start, count);
    memmove(target->edges + to_start, source->edges + from_start, count * sizeof(size_t));
}

static void clone(SmeltValue *object) {
    const Model *original = model_of(object);
    if (original->shape == WEAK) return;
    SmeltValue *copy = smelt_heap_clone(&heap, object);
    enrol(copy, original->length);
    memcpy(model_of(copy)->edges, original->edges, original->length * sizeof(size_t));
}

static void step(void) {
    size_t action = below(100), index = below(SLOTS);
    SmeltValue *object = pick(), *other = pick();
    if (action < 35 || object == NULL) {
        make();
    } else if (action < 80) {
        if (model_of(object)->length == 0) return;
        SmeltValue *value = below(8) == 0 ? immediate(below(1000)) : other;
        index = below(model_of(object)->length);
        store(slot_of(object, index), value);
        model_of(object)->edges[index] = in_model(value);
    } else if (action < 84) {
        set_root(index, other);
    } else if (action < 86) {
        globals[index] = other;
        model_globals[index] = in_model(other);
    } else if (action < 91) {
        if (other != NULL) copy_elements(object, other);
    } else if (action < 93) {
        clone(object);
    } else if (action < 95) {
        size_t hash = smelt_heap_identity_hash(&heap, object);
        CHECK(hash != 0 && (model_of(object)->hash == 0 || model_of(object)->hash == hash));
        model_of(object)->hash = hash;
    } else if (action < 97) {
        smelt_heap_free_handle(&heap, handles[index]);
        CHECK(smelt_heap_handle_value(&heap, handles[index]) == NULL);
        handles[index] = smelt_heap_new_handle(&heap, other);
        model_handles[index] = in_model(other);
    } else if (action < 99) {
        if (!model_of(object)->watched) smelt_heap_watch_death(&heap, object, immediate(in_model(object) / 2));
        model_of(object)->watched = true;
    } else if (below(20) == 0) {
        smelt_heap_unpin(&heap, pins[index]);
        set_root(index, object);
        smelt_heap_pin(&heap, object);
        pins[index] = frame.slots[index];
        model_pins[index] = model_frame[index];
        CHECK(smelt_heap_stays_put(&heap, pins[index]));
    }
}

static void reach(SmeltList *reached, SmeltValue *value, size_t expected) {
    CHECK(in_model(value) == expected);
    if (!smelt_gc_is_object(value) || model_of(value)->seen == visit_round) return;
    model_of(value)->seen = visit_round;
    smelt_gc_push(reached, value);
}

/* After a full collection, all that is unreachable must have been found dead. */
static void compare(bool collected) {
    static SmeltList reached;
    reached.count = 0;
    visit_round++;
    for (size_t index = 0; index < SLOTS; index++) {
        reach(&reached, frame.slots[index], model_frame[index]);
        reach(&reached, globals[index], model_globals[index]);
        reach(&reached, smelt_heap_handle_value(&heap, handles[index]), model_handles[index]);
        reach(&reached, pins[index], model_pins[index]);
    }
    for (int weak = 0; weak <= 1; weak++) {
        for (size_t done = 0; done < reached.count; done++) {
            SmeltValue *object = ((SmeltValue **)reached.items)[done];
            const Model *entry = model_of(object);
            CHECK(((Object *)object)->header.shape == entry->shape);
            CHECK(entry->shape < ARRAY || smelt_heap_length(&heap, object) == entry->length);
            for (size_t index = 0; index < entry->length && weak == (entry->shape == WEAK); index++) {
                size_t expected = entry->edges[index];
                SmeltValue *value = *slot_of(object, index);
                if (!weak || expected % 2 == 1 || model[expected / 2].seen == visit_round) {
                    reach(&reached, value, expected);
                } else {
                    CHECK(value == NULL || (!collected && in_model(value) == expected));
                }
            }
        }
    }
    for (SmeltValue *note; (note = smelt_heap_next_dead(&heap)) != NULL;) {
        Model *entry = &model[in_model(note) / 2];
        CHECK(entry->watched && !entry->reported && entry->seen != visit_round);
        entry->reported = true;
    }
    for (size_t number = 1; collected && number < model_count; number++) {
        CHECK(!model[number].watched || model[number].reported || model[number].seen == visit_round);
    }
}

static void random_graphs(size_t steps) {
    model = (Model *)calloc(steps + 1, sizeof *model);
    for (size_t done = 1; done <= steps; done++) {
        step();
        if (done % 500 == 0) compare(false);
        if (done % (steps / 8) == 0) {
            smelt_heap_collect(&heap);
            compare(true);
        }
    }
}

static void add_link(void) {
    SmeltValue *link = smelt_heap_allocate(&heap, PAIR, 0);
    *slot_of(link, 0) = frame.slots[0];
    frame.slots[0] = link;
}

/* A collector that recursed would overflow its stack. */
static void long_chain(void) {
    size_t count = 0;
    for (size_t index = 0; index < 2000000; index++) add_link();
    smelt_heap_collect(&heap);
    for (SmeltValue *link = frame.slots[0]; link != NULL; link = *slot_of(link, 0)) count++;
    CHECK(count == 2000000);
}

/* Stores with no allocation between them must not fill memory, nor be lost when their duplicates are dropped. */
static void many_stores(void) {
    frame.slots[1] = smelt_heap_allocate(&heap, RECORDS, 50000);
    add_link();
    allowance = (size_t)64 << 20;
    for (size_t index = 0; index < 6000000; index++) store(slot_of(frame.slots[1], index % 50000), frame.slots[0]);
    smelt_heap_collect(&heap);
    for (size_t index = 0; index < 50000; index++) CHECK(*slot_of(frame.slots[1], index) == frame.slots[0]);
}

/* Marking may be what must make room, so it cannot ask for as much as the array takes. */
static void wide_array(void) {
    frame.slots[1] = smelt_heap_allocate(&heap, ARRAY, 100000);
    for (size_t index = 0; index < 100000; index++) {
        SmeltValue *pair = smelt_heap_allocate(&heap, PAIR, 0);
        store(slot_of(frame.slots[1], index), pair);
    }
    smelt_gc_minor(&heap);
    allowance = 4096;
    smelt_heap_collect(&heap);
    for (size_t index = 0; index < 100000; index++) {
        CHECK(smelt_gc_header(*slot_of(frame.slots[1], index))->shape == PAIR);
    }
}

/* More pins than a header can count. */
static void nested_pins(void) {
    add_link();
    smelt_heap_watch_death(&heap, frame.slots[0], immediate(7));
    for (int pin = 0; pin < 300; pin++) smelt_heap_pin(&heap, frame.slots[0]);
    SmeltValue *object = frame.slots[0];
    frame.slots[0] = NULL;
    for (int pin = 0; pin < 300; pin++) {
        smelt_heap_collect(&heap);
        CHECK(smelt_heap_next_dead(&heap) == NULL);
        smelt_heap_unpin(&heap, object);
    }
    smelt_heap_collect(&heap);
    CHECK(smelt_heap_next_dead(&heap) == immediate(7));
}

static void miss_a_barrier(void) {
    frame.slots[1] = smelt_heap_allocate(&heap, FIXED_PAIR, 0);
    *slot_of(frame.slots[1], 0) = smelt_heap_allocate(&heap, PAIR, 0);
    add_link();
    add_link();
}

int main(int count, char **arguments) {
    heap.frames = &frame.link;
    if (count == 4) {
        seed = strtoul(arguments[2], NULL, 10);
        random_graphs(strtoul(arguments[3], NULL, 10));
    } else if (strcmp(arguments[1], "chain") == 0) {
        long_chain();
    } else if (strcmp(arguments[1], "stores") == 0) {
        many_stores();
    } else if (strcmp(arguments[1], "wide") == 0) {
        wide_array();
    } else if (strcmp(arguments[1], "pins") == 0) {
        nested_pins();
    } else if (strcmp(arguments[1], "no-barrier") == 0) {
        miss_a_barrier();
    } else if (strcmp(arguments[1], "absurd") == 0) {
        smelt_heap_allocate(&heap, RECORDS, SIZE_MAX / (3 * WORD) + 1);
    } else {
        for (allowance = (size_t)30 << 20;;) add_link();
    }
    return 0;
}
