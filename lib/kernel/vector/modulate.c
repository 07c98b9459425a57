/*
 * Products of complex numbers, element by element. Each pair of lanes holds one number, (re, im),
 * and the product of x and y is (x.re, x.im) * y.re + (-x.im, x.re) * y.im.
 */
#include "kernel/vector/vector.h"

/* Replace every pair of lanes by lanes i and j of that pair: PAIRS(v, 1, 0) swaps re and im. */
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
    vector negate_real = splat(1);
    vector result_signs = splat(1);
    for (size_t lane = 0; lane < WIDTH; lane += 2) {
        negate_real[lane] = -1;
        result_signs[lane + 1] = conjugate ? -1 : 1;
    }

    for (size_t i = 0; i < n; i += WIDTH / 2) {
        const vector x = load(&a[i].re);
        const vector y = load(&b[i].re);
        const vector cross_terms = PAIRS(x, 1, 0) * PAIRS(y, 1, 1) * negate_real;
        const vector product = multiply_add(x, PAIRS(y, 0, 0), cross_terms);
        store(&out[i].re, product * result_signs);
    }
}
