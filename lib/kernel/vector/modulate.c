/* Products of complex numbers, element by element. */
#include "kernel/vector/vector.h"

/* In every pair of lanes, take lanes i and j of that pair. */
#if defined(__AVX512F__)
#define PAIRS(v, i, j) \
    __builtin_shufflevector(v, v, i, j, (i) + 2, (j) + 2, (i) + 4, (j) + 4, (i) + 6, (j) + 6)
#elif defined(__AVX2__)
#define PAIRS(v, i, j) __builtin_shufflevector(v, v, i, j, (i) + 2, (j) + 2)
#else
#define PAIRS(v, i, j) __builtin_shufflevector(v, v, i, j)
#endif

void KERNEL(modulate)(struct hslab_complex *out, const struct hslab_complex *a,
                      const struct hslab_complex *b, size_t n, bool conjugate)
{
    vector cross = splat(1), last = splat(1);
    for (size_t i = 0; i < WIDTH; i += 2) {
        cross[i] = -1;
        last[i + 1] = conjugate ? -1 : 1;
    }
    for (size_t i = 0; i < n; i += WIDTH / 2) {
        const vector x = load(&a[i].re), y = load(&b[i].re);
        const vector mixed = PAIRS(x, 1, 0) * PAIRS(y, 1, 1) * cross;
        store(&out[i].re, multiply_add(x, PAIRS(y, 0, 0), mixed) * last);
    }
}
