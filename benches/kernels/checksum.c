static uint32_t table[256];

static void fillTable(void) {
    for (uint32_t n = 0; n < 256; n++) {
        uint32_t entry = n;
        for (int32_t bit = 0; bit < 8; bit++) {
            entry = (entry & 1) != 0 ? (entry >> 1) ^ 0xedb88320 : entry >> 1;
        }
        table[n] = entry;
    }
}

static uint32_t checksum(const uint8_t *bytes, size_t count, uint32_t start) {
    uint32_t crc = ~start;
    for (size_t i = 0; i < count; i++) {
        crc = table[(crc ^ bytes[i]) & 255] ^ (crc >> 8);
    }
    return ~crc;
}

static int64_t run(int32_t size) {
    uint8_t *bytes = calloc(1048576, 1);
    for (size_t i = 0; i < 1048576; i++) {
        bytes[i] = (uint8_t)(i * i >> 5);
    }
    fillTable();
    uint32_t crc = 0;
    for (int32_t turn = 0; turn < size; turn++) {
        crc = checksum(bytes, 1048576, crc);
    }
    free(bytes);
    return crc;
}
