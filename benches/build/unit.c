typedef struct {
    int width;
    int height;
} Extent_THIS;
static int area_THIS(Extent_THIS extent) {
    return extent.width * extent.height;
}
int work_THIS(int n) {
    Extent_THIS extent = {0};
    int table[8] = {0};
    int total = 0;
    extent.width = n;
    extent.height = n + 1;
    for (int i = 0; i < n; i++) {
        if (i % 3 == 0) {
            total += area_THIS(extent);
        } else {
            table[i & 7] = total ^ (i << 2);
        }
    }
    while (total > 1000) {
        total = total / 2 - table[total & 7];
    }
    return (work_EARLIER(n) * 3 + total) & 0xFFFF;
}
