#include "par/sort.h"

#include "base/random.h"
#include "kernel/move.h"
#include "kernel/radix.h"

#define BUCKET_ROWS ((size_t)1 << 15) /* their keys and working space fit a core's own cache */
#define MOST_BUCKETS 4096             /* dealing rows to more thrashes the cache and the TLB */
#define OVERSAMPLING 64
#define INTERLEAVED 16 /* searches in flight at once */

/* A rank's keys. A row's global number follows its words as the last tie-breaker. */
struct keys {
    const uint64_t *data;
    size_t words, n, first_row;
    enum hslab_ties ties;
};

/* Splitter s is the lowest key of bucket s + 1. */
struct splitters {
    size_t count, padded; /* padded is a power of two above count */
    uint64_t *leading;    /* the first word of each, then UINT64_MAX */
    uint64_t *whole;      /* words + 1 of each */
};

static uint64_t key_word(const struct keys *keys, size_t row, size_t word)
{
    if (word < keys->words)
        return keys->data[word * keys->n + row];
    return keys->ties == HSLAB_TIES_SPREAD ? keys->first_row + row : 0;
}

/* One row from each of many equal stretches of the whole, at random so that no pattern aliases. */
static enum hslab_status draw_samples(struct hslab_pool *pool, const struct keys *keys,
                                      size_t total, size_t wanted, struct hslab_span *samples,
                                      struct hslab_error *err)
{
    const size_t stretch = hslab_max(total / wanted, 1), length = keys->words + 1;
    const size_t begin = keys->first_row / stretch;
    const size_t end = hslab_ceil_div(keys->first_row + keys->n, stretch);
    uint64_t *words;
    size_t count = 0;
    if (HSLAB_BULK(pool, words, (end - begin) * length, err))
        return HSLAB_FAILED;
    for (size_t s = begin; s < end; s++) {
        const size_t row = s * stretch + hslab_random(0, s) % stretch - keys->first_row;
        for (size_t w = 0; row < keys->n && w < length; w++)
            words[count++] = key_word(keys, row, w);
    }
    *samples = (struct hslab_span){words, count * sizeof *words};
    return HSLAB_OK;
}

static enum hslab_status pick_splitters(struct hslab_pool *pool, struct splitters *splitters,
                                        struct hslab_span samples, size_t words, size_t buckets,
                                        struct hslab_error *err)
{
    const size_t length = words + 1, n = samples.bytes / (length * sizeof(uint64_t));
    const uint64_t *rows = samples.data;
    struct hslab_radix *radix;
    uint64_t *columns;
    uint32_t *order;
    splitters->count = n ? buckets - 1 : 0;
    for (splitters->padded = 1; splitters->padded <= splitters->count;)
        splitters->padded *= 2;
    if (hslab_radix_create(pool, &radix, n, err) || HSLAB_BULK(pool, columns, n * words, err) ||
        HSLAB_BULK(pool, order, n, err) ||
        HSLAB_BULK(pool, splitters->leading, splitters->padded, err) ||
        HSLAB_BULK(pool, splitters->whole, splitters->count * length, err))
        return HSLAB_FAILED;
    /* The samples came in order of row, so a stable sort has ordered the tie-breakers too. */
    for (size_t w = 0; w < words; w++)
        hslab_copy_strided(columns + w * n, sizeof *rows, rows + w, length * sizeof *rows, n,
                           sizeof *rows);
    hslab_radix_order(radix, order, columns, words, n);
    memset(splitters->leading, 0xff, splitters->padded * sizeof *splitters->leading);
    for (size_t s = 0; s < splitters->count; s++) {
        const uint64_t *sample = rows + order[(s + 1) * n / buckets] * length;
        memcpy(splitters->whole + s * length, sample, length * sizeof *sample);
        splitters->leading[s] = sample[0];
    }
    return HSLAB_OK;
}

/* The bucket of a row whose first word equals that of splitter low. */
static size_t settle_tie(const struct splitters *splitters, const struct keys *keys, size_t row,
                         size_t low)
{
    for (size_t high = splitters->count; low < high;) {
        const size_t middle = (low + high) / 2;
        const uint64_t *splitter = splitters->whole + middle * (keys->words + 1);
        size_t w = 0;
        while (w < keys->words && key_word(keys, row, w) == splitter[w])
            w++;
        if (key_word(keys, row, w) >= splitter[w])
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* Binary searches without branches, several at a time so that their loads overlap. */
static void classify(uint32_t *buckets, const struct splitters *splitters, const struct keys *keys)
{
    const uint64_t *leading = splitters->leading;
    for (size_t first = 0; first < keys->n; first += INTERLEAVED) {
        const size_t n = hslab_min(keys->n - first, INTERLEAVED);
        uint64_t key[INTERLEAVED] = {0};
        size_t below[INTERLEAVED] = {0};
        memcpy(key, keys->data + first, n * sizeof *key);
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

/* Choose the buckets, and plan the routing of every row to its own. Collective. */
static enum hslab_status partition(struct hslab_sort *sort, const struct hslab_world *world,
                                   struct keys *keys, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    size_t total = keys->first_row = keys->n;
    hslab_all_reduce(world, &total, 1, HSLAB_SUM);
    hslab_exclusive_scan(world, &keys->first_row, 1);
    const size_t wanted = hslab_min(total / BUCKET_ROWS + 1, MOST_BUCKETS);
    const size_t each = hslab_ceil_div(wanted, world->size), count = each * world->size;

    struct hslab_span mine, samples;
    struct splitters splitters;
    uint32_t *destinations = NULL;
    if (hslab_blocks_create(sort->pool, &sort->buckets, world, each, err) ||
        hslab_agree(world, draw_samples(&local, keys, total, count * OVERSAMPLING, &mine, err),
                    err) ||
        hslab_all_gather(&local, world, mine, &samples, err) ||
        hslab_agree(world,
                    pick_splitters(&local, &splitters, samples, keys->words, count, err) ||
                        HSLAB_BULK(sort->pool, destinations, keys->n, err),
                    err))
        return HSLAB_FAILED;
    classify(destinations, &splitters, keys);
    return hslab_routing_create(sort->pool, &sort->routing, &sort->buckets, err) ||
           hslab_routing_plan(sort->routing, destinations, keys->n, err);
}

/* The keys as rows of words, which is how they travel. A single word is that already. */
static enum hslab_status interleave(struct hslab_pool *pool, const struct keys *keys,
                                    const uint64_t **rows, struct hslab_error *err)
{
    uint64_t *copy;
    *rows = keys->data;
    if (keys->words == 1)
        return HSLAB_OK;
    if (HSLAB_BULK(pool, copy, keys->n * keys->words, err))
        return HSLAB_FAILED;
    for (size_t w = 0; w < keys->words; w++)
        hslab_copy_strided(copy + w, keys->words * sizeof *copy, keys->data + w * keys->n,
                           sizeof *copy, keys->n, sizeof *copy);
    *rows = copy;
    return HSLAB_OK;
}

/* Sort the keys that have come to each local bucket, and leave its size in sort->places. */
static enum hslab_status order_buckets(struct hslab_sort *sort, size_t words,
                                       struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const size_t held = hslab_blocks_held(&sort->buckets), first = sort->buckets.local.begin;
    const size_t most = hslab_routing_most_arrivals(sort->routing);
    size_t total = 0;
    if (HSLAB_NEW(sort->pool, sort->places, held, err))
        return HSLAB_FAILED;
    for (size_t b = 0; b < held; b++)
        total += sort->places[b] = hslab_routing_arrivals(sort->routing, first + b);

    struct hslab_radix *radix;
    uint64_t *rows, *columns;
    if (hslab_radix_create(&local, &radix, most, err) ||
        HSLAB_BULK(&local, rows, most * words, err) ||
        HSLAB_BULK(&local, columns, most * words, err) ||
        HSLAB_BULK(sort->pool, sort->order, total, err))
        return HSLAB_FAILED;
    for (size_t b = 0, done = 0; b < held; done += sort->places[b++]) {
        const size_t n = sort->places[b];
        hslab_routing_take(sort->routing, first + b, words == 1 ? columns : rows);
        for (size_t w = 0; words > 1 && w < words; w++)
            hslab_copy_strided(columns + w * n, sizeof *rows, rows + w, words * sizeof *rows, n,
                               sizeof *rows);
        hslab_radix_order(radix, sort->order + done, columns, words, n);
    }
    return HSLAB_OK;
}

enum hslab_status hslab_sort_by_key(struct hslab_pool *pool, struct hslab_sort *sort,
                                    const struct hslab_world *world, const uint64_t *keys,
                                    size_t words, size_t n, enum hslab_ties ties,
                                    struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    struct keys mine = {.data = keys, .words = words, .n = n, .ties = ties};
    const uint64_t *rows;
    *sort = (struct hslab_sort){.pool = pool};
    if (partition(sort, world, &mine, err) ||
        hslab_agree(world, interleave(&local, &mine, &rows, err), err) ||
        hslab_routing_send(sort->routing, rows, words * sizeof *rows, err) ||
        hslab_agree(world, order_buckets(sort, words, err), err))
        return HSLAB_FAILED;
    hslab_blocks_scan(&sort->buckets, sort->places);
    return HSLAB_OK;
}

enum hslab_status hslab_sort_carry(struct hslab_sort *sort, const void *rows, size_t width,
                                   struct hslab_error *err)
{
    const size_t bytes = hslab_times(hslab_routing_most_arrivals(sort->routing), width);
    sort->width = width;
    return hslab_agree(sort->buckets.world,
                       hslab_reserve(sort->pool, &sort->unsorted, bytes, err) ||
                           hslab_reserve(sort->pool, &sort->sorted, bytes, err),
                       err) ||
           hslab_routing_send(sort->routing, rows, width, err);
}

struct hslab_sorted hslab_sort_take(struct hslab_sort *sort, size_t bucket)
{
    const size_t first = sort->places[bucket - sort->buckets.local.begin];
    const size_t count = hslab_routing_arrivals(sort->routing, bucket);
    hslab_routing_take(sort->routing, bucket, sort->unsorted.data);
    hslab_gather(sort->sorted.data, sort->unsorted.data, sort->order + (first - sort->places[0]),
                 count, sort->width);
    return (struct hslab_sorted){sort->sorted.data, first, count};
}
