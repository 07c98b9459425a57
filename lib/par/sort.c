#include "par/sort.h"

#include "kernel/move.h"
#include "kernel/radix.h"
#include "par/splitters.h"

/* Arrays of uint64 are keys as they stand. */
static enum hslab_status make_words(struct hslab_pool *pool, struct hslab_keys *keys,
                                    const struct hslab_array *arrays, size_t count,
                                    struct hslab_error *err)
{
    const uint64_t **words = NULL;
    for (const struct hslab_array *a = arrays; a < arrays + count; a++)
        for (size_t w = 0; w < hslab_key_words(a->type); w++) {
            uint64_t *made = a->data;
            if (a->count != arrays->count)
                return hslab_misuse(err, "keys of %zu and of %zu rows cannot be sorted together",
                                    arrays->count, a->count);
            if (HSLAB_GROW(pool, words, keys->word_count, err) ||
                (!hslab_same_type(a->type, HSLAB_U64) && HSLAB_BULK(pool, made, a->count, err)))
                return HSLAB_FAILED;
            if (made != a->data)
                hslab_make_keys(made, w, a->data, a->type.size, a->count, a->type);
            words[keys->word_count++] = made;
        }
    if (!words)
        return hslab_misuse(err, "a sort needs a key");
    keys->words = words;
    keys->n = arrays->count;
    return HSLAB_OK;
}

/* Plan the routing of every row to its bucket. Collective. */
static enum hslab_status partition(struct hslab_sort *sort, struct hslab_keys *keys,
                                   struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const struct hslab_world *world = sort->buckets.world;
    struct hslab_splitters splitters = {&local, keys->n, sort->buckets.count, keys->word_count};
    size_t words[] = {keys->word_count, ~keys->word_count};
    uint32_t *destinations = NULL;
    keys->first_row = hslab_rank_range(world, keys->n, &splitters.rows).begin;
    hslab_all_reduce(world, words, 2, HSLAB_MAX);
    if (words[0] != ~words[1])
        return hslab_misuse(err, "the ranks give a sort keys of different types");
    if (splitters.rows && !splitters.buckets)
        return hslab_misuse(err, "%zu rows cannot be sorted onto no blocks", splitters.rows);
    if (hslab_agree(world,
                    hslab_splitters_sample(&splitters, keys, err) ||
                        HSLAB_BULK(sort->pool, destinations, keys->n, err),
                    err) ||
        hslab_splitters_choose(&splitters, world, err))
        return HSLAB_FAILED;
    hslab_splitters_classify(&splitters, keys, destinations);
    return hslab_routing_create(sort->pool, &sort->routing, &sort->buckets, err) ||
           hslab_routing_plan(sort->routing, destinations, keys->n, err);
}

/* The keys as rows of words, which is how they travel. A single word is that already. */
static enum hslab_status interleave(struct hslab_pool *pool, const struct hslab_keys *keys,
                                    const uint64_t **rows, struct hslab_error *err)
{
    uint64_t *copy;
    *rows = keys->words[0];
    if (keys->word_count == 1)
        return HSLAB_OK;
    if (HSLAB_BULK(pool, copy, keys->n * keys->word_count, err))
        return HSLAB_FAILED;
    for (size_t w = 0; w < keys->word_count; w++)
        hslab_copy_strided(copy + w, keys->word_count * sizeof *copy, keys->words[w], sizeof *copy,
                           keys->n, sizeof *copy);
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
    if (HSLAB_NEW(sort->pool, sort->places, held, err))
        return HSLAB_FAILED;
    for (size_t b = 0; b < held; b++)
        sort->arrivals += sort->places[b] = hslab_routing_arrivals(sort->routing, first + b);

    struct hslab_radix *radix;
    uint64_t *rows, *columns;
    if (hslab_radix_create(&local, &radix, most, err) ||
        HSLAB_BULK(&local, rows, most * words, err) ||
        HSLAB_BULK(&local, columns, most * words, err) ||
        HSLAB_BULK(sort->pool, sort->order, sort->arrivals, err))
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

enum hslab_status hslab_sort_by_key(struct hslab_pool *pool, struct hslab_sort **sort,
                                    const struct hslab_blocks *blocks,
                                    const struct hslab_array *keys, size_t key_count,
                                    enum hslab_ties ties, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const struct hslab_world *world = blocks->world;
    struct hslab_keys mine = {.ties = ties};
    const uint64_t *rows = NULL;
    if (hslab_agree(world,
                    HSLAB_NEW(pool, *sort, 1, err) ||
                        make_words(&local, &mine, keys, key_count, err) ||
                        interleave(&local, &mine, &rows, err),
                    err))
        return HSLAB_FAILED;
    struct hslab_sort *s = *sort;
    *s = (struct hslab_sort){*blocks, .rows = mine.n, .pool = pool};
    return partition(s, &mine, err) ||
           hslab_routing_send(s->routing, rows, mine.word_count * sizeof *rows, err) ||
           hslab_agree(world, order_buckets(s, mine.word_count, err), err) ||
           hslab_blocks_scan(&s->buckets, HSLAB_U64, 1, s->places, NULL, err);
}

enum hslab_status hslab_sort_words(struct hslab_pool *pool, struct hslab_sort **sort,
                                   const struct hslab_world *world, const uint64_t *keys,
                                   size_t words, size_t n, enum hslab_ties ties,
                                   struct hslab_error *err)
{
    struct hslab_blocks buckets;
    struct hslab_array *arrays = NULL;
    size_t total = n;
    hslab_all_reduce(world, &total, 1, HSLAB_SUM);
    const size_t wanted = hslab_min(total / HSLAB_BUCKET_ROWS + 1, HSLAB_MOST_BUCKETS);
    if (hslab_blocks_create(pool, &buckets, world, hslab_ceil_div(wanted, world->size), err) ||
        hslab_agree(world, HSLAB_NEW(pool, arrays, words, err), err))
        return HSLAB_FAILED;
    for (size_t w = 0; w < words; w++)
        arrays[w] = (struct hslab_array){n ? (void *)(keys + w * n) : NULL, n, HSLAB_U64};
    return hslab_sort_by_key(pool, sort, &buckets, arrays, words, ties, err);
}

enum hslab_status hslab_sort_places(struct hslab_sort *sort, uint64_t *places,
                                    struct hslab_error *err)
{
    const struct hslab_blocks *buckets = &sort->buckets;
    const size_t bytes = hslab_routing_most_arrivals(sort->routing) * sizeof *places;
    if (hslab_agree(buckets->world, hslab_reserve(sort->pool, &sort->unsorted, bytes, err), err) ||
        hslab_routing_expect(sort->routing, sizeof *places, err))
        return HSLAB_FAILED;
    uint64_t *answers = sort->unsorted.data;
    const uint32_t *order = sort->order;
    for (size_t b = buckets->local.begin; b < buckets->local.end; b++) {
        const size_t n = hslab_routing_arrivals(sort->routing, b);
        for (size_t i = 0; i < n; i++)
            answers[*order++] = sort->places[b - buckets->local.begin] + i;
        hslab_routing_answer(sort->routing, b, answers);
    }
    hslab_routing_reply(sort->routing, places, NULL);
    return HSLAB_OK;
}

enum hslab_status hslab_sort_carry(struct hslab_sort *sort, const void *rows, size_t width,
                                   struct hslab_error *err)
{
    const size_t bytes =
        hslab_saturating_product(hslab_routing_most_arrivals(sort->routing), width);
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

void *hslab_sort_take_all(struct hslab_pool *pool, struct hslab_sort *sort, struct hslab_error *err)
{
    char *all = hslab_alloc_bulk(pool, sort->arrivals, sort->width, err), *end = all;
    for (size_t b = sort->buckets.local.begin; all && b < sort->buckets.local.end; b++) {
        const struct hslab_sorted part = hslab_sort_take(sort, b);
        end = mempcpy(end, part.data, part.count * sort->width);
    }
    return all;
}
