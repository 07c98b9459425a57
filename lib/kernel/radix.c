#include "kernel/radix.h"

#include <math.h>

#include "kernel/kernel.h"

#define SIGN_BIT ((uint64_t)1 << 63)
#define WORD_BYTES sizeof(uint64_t)
#define SHORT_RUN 24 /* insertion sorts this many rows faster than another counting pass */
#define MOST_BITS 16 /* of a key that one counting pass looks at */

/*
 * Keys.
 *
 * An unsigned integer is its own key, and a signed one has its sign bit flipped. A string is cut
 * into words whose first byte is the most significant. For a float, see float_key().
 */

/*
 * The bits of positive doubles are already in order, and setting the sign bit puts them above the
 * negative ones. The bits of negative doubles are in reverse order, so they are all inverted.
 */
static inline uint64_t float_key(double value)
{
    uint64_t bits;
    value += 0.0; /* -0 becomes +0 */
    memcpy(&bits, &value, sizeof bits);
    if (isnan(value))
        return UINT64_MAX;
    return bits & SIGN_BIT ? ~bits : bits | SIGN_BIT;
}

/* The inverse of float_key(). */
static double float_of_key(uint64_t key)
{
    if (key == UINT64_MAX)
        return NAN;
    const uint64_t bits = key & SIGN_BIT ? key ^ SIGN_BIT : ~key;
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

void hslab_make_keys(uint64_t *keys, size_t word, const void *values, size_t stride, size_t n,
                     struct hslab_type type)
{
    const char *first = values;
    const uint64_t flip = type.kind == HSLAB_INT ? SIGN_BIT : 0;
    if (type.kind == HSLAB_STRING) {
        const size_t offset = word * WORD_BYTES;
        const size_t bytes = hslab_min(WORD_BYTES, type.size - offset);
        for (size_t i = 0; i < n; i++) {
            uint64_t bits = 0;
            memcpy(&bits, first + i * stride + offset, bytes);
            keys[i] = __builtin_bswap64(bits);
        }
    } else if (hslab_same_type(type, HSLAB_F32)) {
        for (size_t i = 0; i < n; i++)
            keys[i] = float_key(*(const float *)(first + i * stride));
    } else if (type.kind == HSLAB_FLOAT) {
        for (size_t i = 0; i < n; i++)
            keys[i] = float_key(*(const double *)(first + i * stride));
    } else if (type.size == WORD_BYTES) {
        for (size_t i = 0; i < n; i++)
            keys[i] = *(const uint64_t *)(first + i * stride) ^ flip;
    } else if (type.size == sizeof(uint32_t)) {
        const struct hslab_type known =
            HSLAB_TYPE(type.kind, sizeof(uint32_t)); /* a constant size */
        for (size_t i = 0; i < n; i++)
            keys[i] = hslab_load_integer(known, first + i * stride) ^ flip;
    } else {
        for (size_t i = 0; i < n; i++)
            keys[i] = hslab_load_integer(type, first + i * stride) ^ flip;
    }
}

void hslab_key_value(void *value, const uint64_t *key, struct hslab_type type)
{
    if (type.kind == HSLAB_STRING) {
        char *text = value;
        for (size_t i = 0; i < type.size; i++) {
            const size_t bytes_below = WORD_BYTES - 1 - i % WORD_BYTES;
            text[i] = (char)(key[i / WORD_BYTES] >> (8 * bytes_below));
        }
    } else if (type.kind == HSLAB_FLOAT) {
        const double real = float_of_key(key[0]);
        hslab_narrow(value, type, &real, 1);
    } else {
        const uint64_t bits = type.kind == HSLAB_INT ? key[0] ^ SIGN_BIT : key[0];
        memcpy(value, &bits, type.size);
    }
}

/* Sorting. */

/* A row, with the word of its key that is being sorted on. */
struct item {
    uint64_t key;
    uint64_t row;
};

struct hslab_radix {
    struct item *items;
    struct item *scratch; /* as many again, for a counting pass to copy into */
    uint32_t *counters;   /* a stack: each level of recursion takes one for each of its bins */
};

enum hslab_status hslab_radix_create(struct hslab_pool *pool, struct hslab_radix **radix,
                                     size_t capacity, struct hslab_error *err)
{
    if (capacity > UINT32_MAX)
        return hslab_fail(err, "cannot sort %zu rows in one piece; use more ranks", capacity);
    if (HSLAB_NEW(pool, *radix, 1, err))
        return HSLAB_FAILED;

    /* Nested passes use up the 64 bits of a word, so their counters add up to no more than this. */
    const size_t counters = (size_t)(64 / MOST_BITS + 1) << MOST_BITS;
    return HSLAB_BULK(pool, (*radix)->items, capacity, err) ||
           HSLAB_BULK(pool, (*radix)->scratch, capacity, err) ||
           HSLAB_BULK(pool, (*radix)->counters, counters, err);
}

/* Sort in into out, which may be the same array. It is fast if no item is far from its place. */
static void insertion_sort(struct item *out, const struct item *in, size_t n)
{
    for (size_t i = 0; i < n; i++) {
        const struct item item = in[i];
        size_t place = i;
        while (place > 0 && out[place - 1].key > item.key) {
            out[place] = out[place - 1];
            place--;
        }
        out[place] = item;
    }
}

/* The number of binary digits of x, which is not 0. */
static size_t bit_length(uint64_t x)
{
    return (size_t)(64 - __builtin_clzl(x));
}

/* Replace the count of each bin by the place where the bin starts. Returns the largest count. */
static uint32_t counts_to_starts(uint32_t *counters, size_t bins)
{
    uint32_t total = 0;
    uint32_t largest = 0;
    for (size_t bin = 0; bin < bins; bin++) {
        const uint32_t count = counters[bin];
        counters[bin] = total;
        total += count;
        largest = count > largest ? count : largest;
    }
    return largest;
}

/*
 * Sort items by key, overwriting scratch. One counting pass on the top bits of the keys' range
 * leaves about one item to a bin. Crowded bins are then sorted in the same way, and a single
 * insertion sort finishes all the others.
 */
static void sort_items(struct item *items, struct item *scratch, size_t n, uint32_t *counters)
{
    if (n <= SHORT_RUN) {
        insertion_sort(items, items, n);
        return;
    }

    uint64_t low = UINT64_MAX;
    uint64_t high = 0;
    for (size_t i = 0; i < n; i++) {
        low = hslab_min(low, items[i].key);
        high = hslab_max(high, items[i].key);
    }
    if (low == high)
        return;

    /* A key's bin is (key - low) >> shift. Choose the shift to give a few bins for each item. */
    const size_t range_bits = bit_length(high - low);
    const size_t wanted_bits = hslab_min(bit_length(n) + 1, MOST_BITS);
    const size_t shift = range_bits - hslab_min(wanted_bits, range_bits);
    const size_t bins = ((high - low) >> shift) + 1;

    /* Copy the items to scratch in order of bin. Each counter is left at the end of its bin. */
    memset(counters, 0, bins * sizeof *counters);
    for (size_t i = 0; i < n; i++)
        counters[(items[i].key - low) >> shift]++;
    const uint32_t fullest = counts_to_starts(counters, bins);
    for (size_t i = 0; i < n; i++) {
        const uint32_t place = counters[(items[i].key - low) >> shift]++;
        scratch[place] = items[i];
    }

    /* With a shift of 0, the keys within a bin are all equal. */
    if (shift > 0 && fullest > SHORT_RUN) {
        size_t begin = 0;
        for (size_t bin = 0; bin < bins; bin++) {
            const size_t end = counters[bin];
            if (end - begin > SHORT_RUN)
                sort_items(scratch + begin, items + begin, end - begin, counters + bins);
            begin = end;
        }
    }
    insertion_sort(items, scratch, n);
}

/* Each sort is stable, so sorting on each word from the last to the first orders the whole keys. */
void hslab_radix_order(struct hslab_radix *radix, uint32_t *order, const uint64_t *keys,
                       size_t words, size_t n)
{
    struct item *items = radix->items;
    size_t word = words - 1;
    for (size_t i = 0; i < n; i++)
        items[i] = (struct item){.key = keys[word * n + i], .row = i};
    sort_items(items, radix->scratch, n, radix->counters);

    while (word > 0) {
        word--;
        for (size_t i = 0; i < n; i++)
            items[i].key = keys[word * n + items[i].row];
        sort_items(items, radix->scratch, n, radix->counters);
    }

    for (size_t i = 0; i < n; i++)
        order[i] = (uint32_t)items[i].row;
}
