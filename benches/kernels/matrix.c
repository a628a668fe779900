static void multiply(const double *a, const double *b, double *product, size_t n) {
    for (size_t i = 0; i < n; i++) {
        for (size_t j = 0; j < n; j++) {
            double sum = 0.0;
            for (size_t k = 0; k < n; k++) {
                sum += a[i * n + k] * b[k * n + j];
            }
            product[i * n + j] = sum;
        }
    }
}

static int64_t run(int32_t size) {
    size_t n = size;
    double *a = calloc(n * n, sizeof(double));
    double *b = calloc(n * n, sizeof(double));
    double *product = calloc(n * n, sizeof(double));
    for (size_t i = 0; i < n * n; i++) {
        a[i] = (double)(i % 7);
        b[i] = (double)(i % 5) - 1.5;
    }
    multiply(a, b, product, n);
    double trace = 0.0;
    for (size_t i = 0; i < n; i++) {
        trace += product[i * n + i];
    }
    return (int64_t)trace;
}
