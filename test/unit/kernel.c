/* Exact sums, the radix sort and vector kernels, on random data, for the set in $HSLAB_ISA. */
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

/* A sum halfway between two doubles goes to the even one, and the smallest term breaks that tie. */
static void test_ties(void)
{
    const double terms[] = {1, 0x1p-53, 0x1p-900};
    CHECK(sum_of(terms, 2) == 1);
    CHECK(sum_of(terms, 3) == 1 + 0x1p-52);
}

/* Integers scaled by a power of two have an exact sum in 128 bits, which a cast rounds correctly.
 */
static void test_sums_and_extremes(uint64_t seed)
{
    const size_t n = hslab_random(seed, 0) % 3000;
    const int scale = (int)(hslab_random(seed, 1) % 1950) - 1074;
    double *values = room(n, sizeof *values);
    double least = INFINITY;
    double greatest = -INFINITY;
    __int128_t exact = 0;
    for (size_t i = 0; i < n; i++) {
        const int64_t mantissa = (int64_t)hslab_random(seed, 2 * i + 2) >> 11; /* fits a double */
        const uint64_t shift = hslab_random(seed, 2 * i + 3) % 60;
        const __int128_t term = mantissa * ((__int128_t)1 << shift);
        exact += term;
        values[i] = ldexp((double)term, scale);
        least = fmin(least, values[i]);
        greatest = fmax(greatest, values[i]);
    }
    CHECK(sum_of(values, n) == ldexp((double)exact, scale));

    double low = INFINITY;
    double high = -INFINITY;
    bool has_nan = hslab_kernels->extremes(&low, &high, values, n);
    CHECK(!has_nan && low == least && high == greatest);
    if (n == 0)
        return;

    values[seed % n] = NAN;
    CHECK(isnan(sum_of(values, n)));
    has_nan = hslab_kernels->extremes(&low, &high, values, n);
    CHECK(has_nan);
}

/* Whether a stable sort puts row a before row b. */
static bool sorts_before(const uint64_t *keys, size_t words, size_t n, size_t a, size_t b)
{
    for (size_t word = 0; word < words; word++) {
        if (keys[word * n + a] != keys[word * n + b])
            return keys[word * n + a] < keys[word * n + b];
    }
    return a < b;
}

static void test_radix(uint64_t seed)
{
    const size_t n = (hslab_random(seed, 0) % 20000) >> (seed % 12);
    const size_t words = 1 + seed % 3;

    /* Even seeds give uniform keys, over many values or few. Odd ones give crowds at every scale.
     */
    uint64_t *keys = room(n * words, sizeof *keys);
    for (size_t i = 0; i < n * words; i++) {
        const uint64_t shift = seed % 2 == 0 ? seed % 64 : hslab_random(~seed, i) % 64;
        keys[i] = hslab_random(seed, i) >> shift;
    }

    uint32_t *order = room(n, sizeof *order);
    struct hslab_radix *radix;
    CHECK(hslab_radix_create(&pool, &radix, n, &err) == HSLAB_OK);
    hslab_radix_order(radix, order, keys, words, n);
    for (size_t i = 1; i < n; i++) {
        CHECK(order[i - 1] < n && order[i] < n);
        CHECK(sorts_before(keys, words, n, order[i - 1], order[i]));
    }
}

/* Small integers make every product exact, fused or not. */
static double *small_integers(uint64_t seed, size_t n)
{
    double *values = room(n, sizeof *values);
    for (size_t i = 0; i < n; i++)
        values[i] = (double)(hslab_random(seed, i) % 100);
    return values;
}

static void test_multiply(uint64_t seed)
{
    const size_t rows = HSLAB_LANES * (1 + seed % 3);
    const size_t columns = HSLAB_LANES * (1 + seed % 7);
    const size_t depth = seed % 19;
    const bool a_is_transposed = seed % 2 == 0;
    const double *a = small_integers(seed, rows * depth);
    const double *b = small_integers(~seed, depth * columns);
    double *c = room(rows * columns, sizeof *c);
    const struct hslab_matrix_product product = {
        .rows = rows,
        .columns = columns,
        .depth = depth,
        .a = a,
        .a_row = a_is_transposed ? 1 : depth,
        .a_depth = a_is_transposed ? rows : 1,
        .b = b,
        .b_depth = columns,
        .c = c,
        .c_row = columns,
    };

    /* Twice, to show that the product is added to c. */
    hslab_kernels->multiply(&product);
    hslab_kernels->multiply(&product);
    for (size_t i = 0; i < rows; i++) {
        for (size_t j = 0; j < columns; j++) {
            double sum = 0;
            for (size_t k = 0; k < depth; k++)
                sum += a[i * product.a_row + k * product.a_depth] * b[k * columns + j];
            CHECK(c[i * columns + j] == 2 * sum);
        }
    }
}

/* Narrow doubles to int16, swap their bytes, and widen them again. */
static void test_conversions(void)
{
    enum { COUNT = 5 };
    const struct hslab_type int16 = HSLAB_TYPE(HSLAB_INT, 2);
    const double values[COUNT] = {-1e30, -2.5, 0.6, 1e30, NAN};
    const double expected[COUNT] = {INT16_MIN, -2, 1, INT16_MAX, 0};

    int16_t narrow[COUNT];
    int16_t swapped[COUNT];
    hslab_narrow(narrow, int16, values, COUNT);
    hslab_kernels->swap(swapped, narrow, COUNT, int16.size);
    CHECK(swapped[2] == 0x0100);

    double wide[COUNT];
    hslab_kernels->widen(wide, swapped, COUNT, int16, true);
    for (size_t i = 0; i < COUNT; i++)
        CHECK(wide[i] == expected[i]);
}

int main(void)
{
    enum hslab_isa isa;
    CHECK(hslab_isa_detect(&isa, &err) == HSLAB_OK);
    hslab_isa_select(isa);

    test_ties();
    test_conversions();
    for (uint64_t seed = 0; seed < 300; seed++) {
        test_sums_and_extremes(seed);
        test_radix(seed);
        test_multiply(seed);
        hslab_pool_release(&pool);
    }
    return 0;
}
