/* Arithmetic on counts and sizes. */
#pragma once

#include "hslab.h"

_Static_assert(sizeof(size_t) == 8, "hslab counts rows and bytes in a 64-bit size_t");
_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "hslab needs a little-endian machine");

#define HSLAB_KIB ((size_t)1 << 10)
#define HSLAB_MIB ((size_t)1 << 20)
#define HSLAB_GIB ((size_t)1 << 30)

static inline size_t hslab_min(size_t a, size_t b)
{
    return a < b ? a : b;
}

static inline size_t hslab_max(size_t a, size_t b)
{
    return a > b ? a : b;
}

/* n / unit, rounded up. It cannot overflow. */
static inline size_t hslab_ceil_div(size_t n, size_t unit)
{
    return n / unit + (n % unit != 0 ? 1 : 0);
}

/* The first multiple of unit that is at least n. */
static inline size_t hslab_round_up(size_t n, size_t unit)
{
    return hslab_ceil_div(n, unit) * unit;
}

/* a * b, or SIZE_MAX on overflow, which every allocation and every limit then refuses. */
static inline size_t hslab_saturating_product(size_t a, size_t b)
{
    size_t product;
    return __builtin_mul_overflow(a, b, &product) ? SIZE_MAX : product;
}

/* a + b, or SIZE_MAX on overflow. */
static inline size_t hslab_saturating_sum(size_t a, size_t b)
{
    size_t sum;
    return __builtin_add_overflow(a, b, &sum) ? SIZE_MAX : sum;
}

/* How many of the numbers part, part + parts, part + 2 parts ... lie below n. */
static inline size_t hslab_round_robin_count(size_t n, size_t part, size_t parts)
{
    return n / parts + (part < n % parts ? 1 : 0);
}

/*
 * Divide [0, n) into consecutive shares, and return the share with the index part. The first
 * n % parts shares have one item more than the others.
 */
static inline struct hslab_range hslab_share(size_t n, size_t part, size_t parts)
{
    const size_t begin = n / parts * part + hslab_min(part, n % parts);
    const size_t count = hslab_round_robin_count(n, part, parts);
    return (struct hslab_range){.begin = begin, .end = begin + count};
}

/*
 * The last i < n with starts[i] <= value, by binary search. The starts are in ascending order, and
 * starts[0] <= value.
 */
static inline size_t hslab_find_interval(const size_t *starts, size_t n, size_t value)
{
    size_t low = 0;
    while (n > 1) {
        const size_t half = n / 2;
        low += starts[low + half] <= value ? half : 0; /* compiles without a branch */
        n -= half;
    }
    return low;
}

/* The same for doubles. A value below all the starts gives 0. */
static inline size_t hslab_find_real_interval(const double *starts, size_t n, double value)
{
    size_t low = 0;
    while (n > 1) {
        const size_t half = n / 2;
        low += starts[low + half] <= value ? half : 0;
        n -= half;
    }
    return low;
}

/* Ascending order of doubles, for qsort(). */
static inline int hslab_compare_doubles(const void *a, const void *b)
{
    const double first = *(const double *)a;
    const double second = *(const double *)b;
    if (first < second)
        return -1;
    return first > second ? 1 : 0;
}

/* For qsort(): negative if a is less than b, 0 if they are equal, and otherwise positive. */
static inline int hslab_compare_sizes(size_t a, size_t b)
{
    if (a < b)
        return -1;
    return a > b ? 1 : 0;
}

/* Ascending order of size_t or uint64_t, for qsort(). */
static inline int hslab_compare_words(const void *a, const void *b)
{
    return hslab_compare_sizes(*(const size_t *)a, *(const size_t *)b);
}
