enum { Capacity = 65536 };

typedef struct {
    uint32_t key, count;
} Slot;

static Slot table[Capacity];

static uint32_t fnv(uint32_t key) {
    uint32_t hash = 2166136261u;
    for (uint32_t byte = 0; byte < 4; byte++) {
        hash = (hash ^ ((key >> (byte * 8)) & 255)) * 16777619;
    }
    return hash;
}

static uint32_t tally(uint32_t key) {
    uint32_t slot = fnv(key) % Capacity;
    while (table[slot].count != 0 && table[slot].key != key) {
        slot = (slot + 1) % Capacity;
    }
    table[slot].key = key;
    table[slot].count++;
    return table[slot].count;
}

static int64_t run(int32_t size) {
    uint32_t seed = 1;
    int64_t total = 0;
    for (int32_t i = 0; i < size; i++) {
        seed = seed * 1664525 + 1013904223;
        total += tally(seed >> 17);
    }
    return total;
}
