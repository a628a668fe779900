enum { Limit = 1000000 };
static bool composite[Limit];

static int32_t countPrimes(void) {
    int32_t count = 0;
    for (size_t i = 0; i < Limit; i++) {
        composite[i] = false;
    }
    for (size_t i = 2; i < Limit; i++) {
        if (!composite[i]) {
            count++;
            for (size_t j = i + i; j < Limit; j += i) {
                composite[j] = true;
            }
        }
    }
    return count;
}

static int64_t run(int32_t size) {
    int64_t total = 0;
    for (int32_t turn = 0; turn < size; turn++) {
        total += countPrimes();
    }
    return total;
}
