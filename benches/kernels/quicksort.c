static void quicksort(uint32_t *items, int64_t low, int64_t high) {
    if (low >= high) return;
    uint32_t pivot = items[(low + high) / 2];
    int64_t i = low;
    int64_t j = high;
    while (i <= j) {
        while (items[i] < pivot) {
            i++;
        }
        while (items[j] > pivot) {
            j--;
        }
        if (i <= j) {
            uint32_t held = items[i];
            items[i] = items[j];
            items[j] = held;
            i++;
            j--;
        }
    }
    quicksort(items, low, j);
    quicksort(items, i, high);
}

static int64_t run(int32_t size) {
    uint32_t *items = calloc(size, sizeof(uint32_t));
    uint32_t seed = 1;
    for (int32_t i = 0; i < size; i++) {
        seed = seed * 1664525 + 1013904223;
        items[i] = seed;
    }
    quicksort(items, 0, (int64_t)size - 1);
    return items[size / 2];
}
