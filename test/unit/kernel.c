#include "kernel/kernel.h"
#include "check.h"
#include "kernel/exact.h"
#include "kernel/radix.h"

static double sum_of(const double *values, size_t n)
{
    struct hslab_sum sum = {0};
    hslab_sum_add(&sum, values, n);
    return hslab_sum_value(&sum);
}

/*
 * Integers scaled by a power of two have an exact sum in 128 bits, which a cast rounds correctly.
 */
static void test_sums(uint64_t seed)
{
    const size_t n = hslab_random(seed, 0) % 3000;
    const int scale = (int)(hslab_random(seed, 1) % 1950) - 1074;
    double *values = room(n, sizeof *values), low = INFINITY, high = -INFINITY, least = low,
           most = high;
    __int128_t exact = 0;
    for (size_t i = 0; i < n; i++) {
        const __int128_t term = ((int64_t)hslab_random(seed, 2 * i + 2) >> 11) *
                                ((__int128_t)1 << hslab_random(seed, 2 * i + 3) % 60);
        exact += term;
        values[i] = ldexp((double)term, scale);
        least = fmin(least, values[i]);
        most = fmax(most, values[i]);
    }
    CHECK(sum_of(values, n) == ldexp((double)exact, scale));
    CHECK(!hslab_kernels->extremes(&low, &high, values, n) && low == least && high == most);
    if (n) {
        values[seed % n] = NAN;
        CHECK(isnan(sum_of(values, n)) && hslab_kernels->extremes(&low, &high, values, n));
    }
}

static void test_radix(uint64_t seed)
{
    const size_t n = hslab_random(seed, 0) % 20000 >> seed % 12, words = 1 + seed % 3;
    uint64_t *keys = room(n * words, sizeof *keys);
    uint32_t *order = room(n, sizeof *order);
    struct hslab_radix *radix;
    for (size_t i = 0; i < n * words;
         i++) /* from uniform, through crowded at every scale, to few values */
        keys[i] = hslab_random(seed, i) >> (seed % 2 ? hslab_random(~seed, i) % 64 : seed % 64);
    CHECK(!hslab_radix_create(&pool, &radix, n, &err));
    hslab_radix_order(radix, order, keys, words, n);
    for (size_t i = 1; i < n; i++) {
        size_t w = 0;
        CHECK(order[i - 1] < n && order[i] < n);
        while (w < words && keys[w * n + order[i - 1]] == keys[w * n + order[i]])
            w++;
        CHECK(w < words ? keys[w * n + order[i - 1]] < keys[w * n + order[i]]
                        : order[i - 1] < order[i]);
    }
}

/* Small integers make every product exact, fused or not. */
static void test_multiply(uint64_t seed)
{
    const size_t rows = 8 * (1 + seed % 3), columns = 8 * (1 + seed % 7), depth = seed % 19;
    double *a = room(rows * depth, sizeof *a), *b = room(depth * columns, sizeof *b),
           *c = room(rows * columns, sizeof *c);
    const struct hslab_matrix_product p = {
        rows, columns, depth, a, seed % 2 ? depth : 1, seed % 2 ? 1 : rows, b, columns, c, columns};
    for (size_t i = 0; i < rows * depth; i++)
        a[i] = (double)(hslab_random(seed, i) % 100);
    for (size_t i = 0; i < depth * columns; i++)
        b[i] = (double)(hslab_random(~seed, i) % 100);
    hslab_kernels->multiply(&p);
    hslab_kernels->multiply(&p);
    for (size_t i = 0; i < rows * columns; i++) {
        double sum = 0;
        for (size_t k = 0; k < depth; k++)
            sum += a[i / columns * p.a_row + k * p.a_depth] * b[k * columns + i % columns];
        CHECK(c[i] == 2 * sum);
    }
}

static void test_conversions(void)
{
    const double in[] = {-1e30, -2.5, 0.6, 1e30, NAN};
    int16_t narrow[5], swapped[5];
    double wide[5];
    hslab_narrow(narrow, (struct hslab_type){HSLAB_INT, 2}, in, 5);
    hslab_kernels->swap(swapped, narrow, 5, 2);
    CHECK(swapped[2] == 256);
    hslab_kernels->widen(wide, swapped, 5, (struct hslab_type){HSLAB_INT, 2}, true);
    CHECK(wide[0] == -32768 && wide[1] == -2 && wide[2] == 1 && wide[3] == 32767 && wide[4] == 0);
}

int main(void)
{
    enum hslab_isa isa;
    CHECK(!hslab_isa_detect(&isa, &err));
    hslab_isa_select(isa);
    CHECK(sum_of((double[]){1, 0x1p-53}, 2) == 1);                     /* a tie goes to even */
    CHECK(sum_of((double[]){1, 0x1p-53, 0x1p-900}, 3) == 1 + 0x1p-52); /* and anything breaks it */
    test_conversions();
    for (uint64_t seed = 0; seed < 300; seed++) {
        test_sums(seed);
        test_radix(seed);
        test_multiply(seed);
        hslab_pool_release(&pool);
    }
    return 0;
}
