#include "par/splitters.h"

#include "base/random.h"
#include "kernel/move.h"
#include "kernel/radix.h"

#define OVERSAMPLING 64
#define USUAL_MOST_SAMPLES ((size_t)1 << 20) /* every rank holds them all */
#define INTERLEAVED 16                       /* searches in flight at once */

static uint64_t key_word(const struct hslab_keys *keys, size_t row, size_t word)
{
    if (word < keys->word_count)
        return keys->words[word][row];
    return keys->ties == HSLAB_TIES_SPREAD ? keys->first_row + row : 0;
}

/* One row from each of many equal stretches of the whole, at random so that no pattern aliases. */
enum hslab_status hslab_splitters_sample(struct hslab_splitters *splitters,
                                         const struct hslab_keys *keys, struct hslab_error *err)
{
    struct hslab_splitters *s = splitters;
    const size_t wanted =
        hslab_max(hslab_min(s->buckets * OVERSAMPLING, USUAL_MOST_SAMPLES), 8 * s->buckets);
    const size_t stretch = hslab_max(s->rows / hslab_max(wanted, 1), 1), length = s->word_count + 1;
    for (size_t k = keys->first_row / stretch; k * stretch < keys->first_row + keys->n; k++) {
        const size_t row = k * stretch + hslab_random(0, k) % stretch - keys->first_row;
        if (row >= keys->n)
            continue;
        if (HSLAB_CHECK_POINTER(s->samples = hslab_grow(s->pool, s->samples, s->sample_count,
                                                        length * sizeof *s->samples, err)))
            return HSLAB_FAILED;
        for (size_t w = 0; w < length; w++)
            s->samples[s->sample_count * length + w] = key_word(keys, row, w);
        s->sample_count++;
    }
    return HSLAB_OK;
}

static enum hslab_status pick(struct hslab_splitters *s, struct hslab_span samples,
                              struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const size_t words = s->word_count, length = words + 1,
                 n = samples.bytes / (length * sizeof(uint64_t));
    const uint64_t *rows = samples.data;
    struct hslab_radix *radix;
    uint64_t *columns;
    uint32_t *order;
    s->count = n ? s->buckets - 1 : 0;
    for (s->padded = 1; s->padded <= s->count;)
        s->padded *= 2;
    if (hslab_radix_create(&local, &radix, n, err) || HSLAB_BULK(&local, columns, n * words, err) ||
        HSLAB_BULK(&local, order, n, err) || HSLAB_BULK(s->pool, s->leading, s->padded, err) ||
        HSLAB_BULK(s->pool, s->whole, s->count * length, err))
        return HSLAB_FAILED;
    /* The samples came in order of row, so a stable sort has ordered the tie-breakers too. */
    for (size_t w = 0; w < words; w++)
        hslab_copy_strided(columns + w * n, sizeof *rows, rows + w, length * sizeof *rows, n,
                           sizeof *rows);
    hslab_radix_order(radix, order, columns, words, n);
    memset(s->leading, 0xff, s->padded * sizeof *s->leading);
    for (size_t k = 0; k < s->count; k++) {
        const uint64_t *sample = rows + order[(k + 1) * n / s->buckets] * length;
        memcpy(s->whole + k * length, sample, length * sizeof *sample);
        s->leading[k] = sample[0];
    }
    return HSLAB_OK;
}

enum hslab_status hslab_splitters_choose(struct hslab_splitters *splitters,
                                         const struct hslab_world *world, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const size_t bytes = splitters->sample_count * (splitters->word_count + 1) * sizeof(uint64_t);
    struct hslab_span all;
    return hslab_all_gather(&local, world, (struct hslab_span){splitters->samples, bytes}, &all,
                            err) ||
           hslab_agree(world, pick(splitters, all, err), err);
}

/* The bucket of a row whose first word equals that of splitter low. */
static size_t settle_tie(const struct hslab_splitters *splitters, const struct hslab_keys *keys,
                         size_t row, size_t low)
{
    for (size_t high = splitters->count; low < high;) {
        const size_t middle = (low + high) / 2;
        const uint64_t *splitter = splitters->whole + middle * (keys->word_count + 1);
        size_t w = 0;
        while (w < keys->word_count && key_word(keys, row, w) == splitter[w])
            w++;
        if (key_word(keys, row, w) >= splitter[w])
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* Binary searches without branches, several at a time so that their loads overlap. */
void hslab_splitters_classify(const struct hslab_splitters *splitters,
                              const struct hslab_keys *keys, uint32_t *buckets)
{
    const uint64_t *leading = splitters->leading;
    for (size_t first = 0; first < keys->n; first += INTERLEAVED) {
        const size_t n = hslab_min(keys->n - first, INTERLEAVED);
        uint64_t key[INTERLEAVED] = {0};
        size_t below[INTERLEAVED] = {0};
        memcpy(key, keys->words[0] + first, n * sizeof *key);
        for (size_t step = splitters->padded / 2; step; step /= 2)
#pragma GCC unroll 16
            for (size_t i = 0; i < INTERLEAVED; i++)
                below[i] += step & -(size_t)(leading[below[i] + step - 1] < key[i]);
        for (size_t i = 0; i < n; i++)
            buckets[first + i] = (uint32_t)(leading[below[i]] == key[i]
                                                ? settle_tie(splitters, keys, first + i, below[i])
                                                : below[i]);
    }
}
