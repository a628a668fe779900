static int32_t escapeTime(double cr, double ci) {
    double zr = 0.0;
    double zi = 0.0;
    int32_t turns = 0;
    while (turns < 200 && zr * zr + zi * zi <= 4.0) {
        double next = zr * zr - zi * zi + cr;
        zi = 2.0 * zr * zi + ci;
        zr = next;
        turns++;
    }
    return turns;
}

static int64_t run(int32_t size) {
    double scale = 2.0 / size;
    int64_t total = 0;
    for (int32_t y = 0; y < size; y++) {
        for (int32_t x = 0; x < size; x++) {
            total += escapeTime(x * scale - 1.5, y * scale - 1.0);
        }
    }
    return total;
}
