#include "kernel/radix.h"

#include <math.h>

#include "kernel/kernel.h"

#define SIGN ((uint64_t)1 << 63)
#define SHORT_RUN 24 /* rows that insertion sorts faster than another pass */
#define MOST_BITS 16

static inline uint64_t float_key(double value)
{
    uint64_t bits;
    value += 0.0; /* -0 becomes +0 */
    memcpy(&bits, &value, sizeof bits);
    return isnan(value) ? UINT64_MAX : bits & SIGN ? ~bits : bits | SIGN;
}

void hslab_make_keys(uint64_t *keys, size_t word, const void *values, size_t stride, size_t n,
                     struct hslab_type type)
{
    const char *value = values;
    const uint64_t flip = type.kind == HSLAB_INT ? SIGN : 0;
    if (type.kind == HSLAB_STRING) {
        const size_t bytes = hslab_min(8, type.size - 8 * word);
        for (size_t i = 0; i < n; i++, value += stride) {
            uint64_t bits = 0;
            memcpy(&bits, value + 8 * word, bytes);
            keys[i] = __builtin_bswap64(bits);
        }
    } else if (type.kind == HSLAB_FLOAT) {
        for (size_t i = 0; i < n; i++, value += stride)
            keys[i] = float_key(type.size == 4 ? *(const float *)value : *(const double *)value);
    } else if (type.size == 8) {
        for (size_t i = 0; i < n; i++, value += stride)
            keys[i] = *(const uint64_t *)value ^ flip;
    } else {
        for (size_t i = 0; i < n; i++, value += stride)
            keys[i] = hslab_load_integer(type, value) ^ flip;
    }
}

void hslab_key_value(void *value, const uint64_t *key, struct hslab_type type)
{
    uint64_t bits = type.kind == HSLAB_UINT ? *key : *key ^ SIGN;
    double real = NAN;
    if (type.kind == HSLAB_STRING) {
        for (size_t i = 0; i < type.size; i++)
            ((char *)value)[i] = (char)(key[i / 8] >> (56 - i % 8 * 8));
    } else if (type.kind == HSLAB_FLOAT) {
        bits = *key & SIGN ? bits : ~*key;
        if (*key != UINT64_MAX)
            memcpy(&real, &bits, sizeof real);
        hslab_narrow(value, type, &real, 1);
    } else {
        memcpy(value, &bits, type.size);
    }
}

struct item {
    uint64_t key;
    uint64_t row;
};

struct hslab_radix {
    struct item *items, *spare;
    uint32_t *counters; /* a stack: each level of recursion takes its own */
};

enum hslab_status hslab_radix_create(struct hslab_pool *pool, struct hslab_radix **radix,
                                     size_t capacity, struct hslab_error *err)
{
    /* Nested passes use up the 64 bits of a word, so their counters add up to no more than this. */
    const size_t counters = (size_t)(64 / MOST_BITS + 1) << MOST_BITS;
    if (capacity > UINT32_MAX)
        return hslab_fail(err, "cannot sort %zu rows in one piece; use more ranks", capacity);
    return HSLAB_NEW(pool, *radix, 1, err) || HSLAB_BULK(pool, (*radix)->items, capacity, err) ||
           HSLAB_BULK(pool, (*radix)->spare, capacity, err) ||
           HSLAB_BULK(pool, (*radix)->counters, counters, err);
}

/* out may be in. */
static void insertion_sort(struct item *out, const struct item *in, size_t n)
{
    for (size_t i = 0; i < n; i++) {
        const struct item item = in[i];
        size_t j = i;
        for (; j && out[j - 1].key > item.key; j--)
            out[j] = out[j - 1];
        out[j] = item;
    }
}

/*
 * One counting pass on the top bits of the keys' range leaves about one row to a bin. Crowded bins
 * get a pass of their own, and a single insertion sort finishes all the rest.
 */
static void sort_items(struct item *items, struct item *spare, size_t n, uint32_t *counters)
{
    if (n <= SHORT_RUN) {
        insertion_sort(items, items, n);
        return;
    }
    uint64_t low = UINT64_MAX, high = 0;
    for (size_t i = 0; i < n; i++) {
        low = hslab_min(low, items[i].key);
        high = hslab_max(high, items[i].key);
    }
    if (low == high)
        return;
    const size_t range_bits = (size_t)(64 - __builtin_clzl(high - low));
    const size_t bits =
        hslab_min(hslab_min((size_t)(65 - __builtin_clzl(n)), MOST_BITS), range_bits);
    const size_t shift = range_bits - bits, bins = ((high - low) >> shift) + 1;

    memset(counters, 0, bins * sizeof *counters);
    for (size_t i = 0; i < n; i++)
        counters[(items[i].key - low) >> shift]++;
    uint32_t total = 0, fullest = 0;
    for (size_t bin = 0; bin < bins; bin++) {
        const uint32_t count = counters[bin];
        counters[bin] = total;
        total += count;
        fullest = count > fullest ? count : fullest;
    }
    for (size_t i = 0; i < n; i++)
        spare[counters[(items[i].key - low) >> shift]++] = items[i];

    if (shift && fullest > SHORT_RUN)
        for (size_t bin = 0, begin = 0; bin < bins; begin = counters[bin++])
            if (counters[bin] - begin > SHORT_RUN)
                sort_items(spare + begin, items + begin, counters[bin] - begin, counters + bins);
    insertion_sort(items, spare, n);
}

void hslab_radix_order(struct hslab_radix *radix, uint32_t *order, const uint64_t *keys,
                       size_t words, size_t n)
{
    struct item *items = radix->items;
    for (size_t i = 0; i < n; i++)
        items[i] = (struct item){keys[(words - 1) * n + i], i};
    sort_items(items, radix->spare, n, radix->counters);
    for (size_t word = words - 1; word--;) {
        for (size_t i = 0; i < n; i++)
            items[i].key = keys[word * n + items[i].row];
        sort_items(items, radix->spare, n, radix->counters);
    }
    for (size_t i = 0; i < n; i++)
        order[i] = (uint32_t)items[i].row;
}
