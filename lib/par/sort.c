#include "par/sort.h"

#include "kernel/device/memory.h"
#include "kernel/move.h"
#include "kernel/radix.h"
#include "par/blocks/routing.h"
#include "par/splitters.h"
#include "par/threads.h"

/* Each thread holds copies of a bucket, which with this many are small beside all the rows. */
#define BUCKETS_PER_THREAD 4

/* Make one word of the key of every value of an array. uint64 values are keys as they stand. */
static enum hslab_status make_word(struct hslab_pool *pool, const uint64_t **keys,
                                   const struct hslab_array *array, size_t word,
                                   struct hslab_error *err)
{
    if (hslab_same_type(array->type, HSLAB_U64)) {
        *keys = array->data;
        return HSLAB_OK;
    }

    uint64_t *converted;
    if (HSLAB_BULK(pool, converted, array->count, err))
        return HSLAB_FAILED;
    hslab_make_keys(converted, word, array->data, array->type.size, array->count, array->type);
    *keys = converted;
    return HSLAB_OK;
}

/* Convert count arrays of any types to the 64-bit words of keys, and set its word_count and n. */
static enum hslab_status make_keys(struct hslab_pool *pool, struct hslab_keys *keys,
                                   const struct hslab_array *arrays, size_t count,
                                   struct hslab_error *err)
{
    const uint64_t **words = NULL;
    for (size_t i = 0; i < count; i++) {
        struct hslab_array array = arrays[i];
        if (array.count != arrays[0].count)
            return hslab_misuse(err, "keys of %zu and of %zu rows cannot be sorted together",
                                arrays[0].count, array.count);
        if (hslab_array_move(pool, &array, HSLAB_HOST, err))
            return HSLAB_FAILED;
        for (size_t word = 0; word < hslab_key_words(array.type); word++) {
            if (HSLAB_GROW(pool, words, keys->word_count, err) ||
                make_word(pool, &words[keys->word_count], &array, word, err))
                return HSLAB_FAILED;
            keys->word_count++;
        }
    }
    if (!words)
        return hslab_misuse(err, "a sort needs a key");
    keys->words = words;
    keys->n = arrays[0].count;
    return HSLAB_OK;
}

/* Choose each row's bucket, and plan sort->routing to take it there. Collective. */
static enum hslab_status assign_buckets(struct hslab_sort *sort, struct hslab_keys *keys,
                                        struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const struct hslab_world *world = sort->buckets.world;
    size_t total_rows;
    keys->first_row = hslab_rank_range(world, keys->n, &total_rows).begin;
    if (!hslab_all_equal(world, keys->word_count))
        return hslab_misuse(err, "the ranks' sort keys are of different types");
    if (total_rows > 0 && sort->buckets.count == 0)
        return hslab_misuse(err, "%zu rows cannot be sorted onto no blocks", total_rows);

    struct hslab_splitters splitters = {
        .pool = &local,
        .rows = total_rows,
        .buckets = sort->buckets.count,
        .word_count = keys->word_count,
    };
    uint32_t *destinations = NULL;
    enum hslab_status status = hslab_splitters_sample(&splitters, keys, err) ||
                               HSLAB_BULK(sort->pool, destinations, keys->n, err);
    if (hslab_agree(world, status, err))
        return HSLAB_FAILED;
    if (hslab_splitters_choose(&splitters, world, err))
        return HSLAB_FAILED;
    status =
        hslab_splitters_classify(&splitters, keys, destinations, hslab_thread_count(world), err);
    if (hslab_agree(world, status, err))
        return HSLAB_FAILED;

    if (hslab_routing_create(sort->pool, &sort->routing, &sort->buckets, err))
        return HSLAB_FAILED;
    return hslab_routing_plan(sort->routing, destinations, keys->n, err);
}

/* Point *rows at the keys with the words of each row together, which is how they travel. */
static enum hslab_status interleave_words(struct hslab_pool *pool, const struct hslab_keys *keys,
                                          const uint64_t **rows, struct hslab_error *err)
{
    if (keys->word_count == 1) {
        *rows = keys->words[0];
        return HSLAB_OK;
    }

    uint64_t *copy;
    if (HSLAB_BULK(pool, copy, keys->n * keys->word_count, err))
        return HSLAB_FAILED;
    const size_t row_bytes = keys->word_count * sizeof *copy;
    for (size_t word = 0; word < keys->word_count; word++)
        hslab_copy_strided(copy + word, row_bytes, keys->words[word], sizeof *copy, keys->n,
                           sizeof *copy);
    *rows = copy;
    return HSLAB_OK;
}

/*
 * Copy the keys that have come to a bucket into columns, with an array for each word, which is how
 * hslab_radix_order() takes them. rows is working space of the same size.
 */
static void take_keys(const struct hslab_sort *sort, size_t bucket, size_t words, uint64_t *columns,
                      uint64_t *rows)
{
    if (words == 1) {
        hslab_routing_take(sort->routing, bucket, columns);
        return;
    }

    const size_t n = hslab_routing_arrivals(sort->routing, bucket);
    hslab_routing_take(sort->routing, bucket, rows);
    for (size_t word = 0; word < words; word++)
        hslab_copy_strided(columns + word * n, sizeof *rows, rows + word, words * sizeof *rows, n,
                           sizeof *rows);
}

/* One thread's working memory for a bucket of up to capacity rows. */
struct workspace {
    struct hslab_pool *pool;
    size_t capacity;
    struct hslab_radix *radix;
    uint64_t *rows, *columns;
};

struct sorting {
    struct hslab_sort *sort;
    size_t words;
    struct workspace *spaces; /* by thread */
};

static enum hslab_status make_space(struct workspace *space, size_t n, size_t words,
                                    struct hslab_error *err)
{
    if (n <= space->capacity)
        return HSLAB_OK;
    hslab_pool_release(space->pool);
    space->capacity = 0;
    if (hslab_radix_create(space->pool, &space->radix, n, err) ||
        HSLAB_BULK(space->pool, space->rows, n * words, err) ||
        HSLAB_BULK(space->pool, space->columns, n * words, err))
        return HSLAB_FAILED;
    space->capacity = n;
    return HSLAB_OK;
}

/* A task: find the order of the keys that have come to local bucket i. */
static enum hslab_status sort_bucket(void *context, size_t i, size_t thread,
                                     struct hslab_error *err)
{
    const struct sorting *sorting = context;
    const struct hslab_sort *sort = sorting->sort;
    struct workspace *space = &sorting->spaces[thread];
    const size_t n = sort->places[i + 1] - sort->places[i];
    if (n == 0)
        return HSLAB_OK;
    if (make_space(space, n, sorting->words, err))
        return HSLAB_FAILED;
    take_keys(sort, sort->buckets.local.begin + i, sorting->words, space->columns, space->rows);
    hslab_radix_order(space->radix, sort->order + sort->places[i], space->columns, sorting->words,
                      n);
    return HSLAB_OK;
}

/* Sort the keys that have come to each local bucket. The places count from this rank's first. */
static enum hslab_status sort_buckets(struct hslab_sort *sort, size_t words,
                                      struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const size_t held = hslab_blocks_held(&sort->buckets);
    if (HSLAB_NEW(sort->pool, sort->places, held + 1, err))
        return HSLAB_FAILED;
    for (size_t i = 0; i < held; i++) {
        sort->arrivals += hslab_routing_arrivals(sort->routing, sort->buckets.local.begin + i);
        sort->places[i + 1] = sort->arrivals;
    }
    const size_t worth = hslab_min(held, sort->arrivals / HSLAB_BUCKET_ROWS) / BUCKETS_PER_THREAD;
    sort->threads = worth > 1 ? hslab_min(worth, hslab_thread_count(sort->buckets.world)) : 1;

    struct sorting sorting = {.sort = sort, .words = words};
    if (HSLAB_BULK(sort->pool, sort->order, sort->arrivals, err) ||
        HSLAB_NEW(sort->pool, sort->unsorted, sort->threads, err) ||
        HSLAB_NEW(&local, sorting.spaces, sort->threads, err))
        return HSLAB_FAILED;
    for (size_t thread = 0; thread < sort->threads; thread++) {
        sorting.spaces[thread].pool = hslab_subpool(&local, err);
        sort->unsorted[thread].pool = hslab_subpool(sort->pool, err);
        if (!sorting.spaces[thread].pool || !sort->unsorted[thread].pool)
            return HSLAB_FAILED;
    }
    return hslab_parallel_for(sort->threads, held, sort_bucket, &sorting, err);
}

enum hslab_status hslab_sort_by_key(struct hslab_pool *pool, struct hslab_sort **sort,
                                    const struct hslab_blocks *blocks,
                                    const struct hslab_array *keys, size_t key_count,
                                    enum hslab_ties ties, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const struct hslab_world *world = blocks->world;
    struct hslab_keys my_keys = {.ties = ties};
    const uint64_t *key_rows = NULL;
    enum hslab_status status = HSLAB_NEW(pool, *sort, 1, err) ||
                               make_keys(&local, &my_keys, keys, key_count, err) ||
                               interleave_words(&local, &my_keys, &key_rows, err);
    if (hslab_agree(world, status, err))
        return HSLAB_FAILED;
    struct hslab_sort *new_sort = *sort;
    *new_sort = (struct hslab_sort){.buckets = *blocks, .rows = my_keys.n, .pool = pool};

    if (assign_buckets(new_sort, &my_keys, err))
        return HSLAB_FAILED;
    new_sort->width = my_keys.word_count * sizeof *key_rows;
    if (hslab_routing_send(new_sort->routing, key_rows, new_sort->width, err))
        return HSLAB_FAILED;
    status = sort_buckets(new_sort, my_keys.word_count, err);
    if (hslab_agree(world, status, err))
        return HSLAB_FAILED;

    size_t total_rows;
    const size_t first = hslab_rank_range(world, new_sort->arrivals, &total_rows).begin;
    for (size_t i = 0; i <= hslab_blocks_held(blocks); i++)
        new_sort->places[i] += first;
    return HSLAB_OK;
}

enum hslab_status hslab_sort_words(struct hslab_pool *pool, struct hslab_sort **sort,
                                   const struct hslab_world *world, const uint64_t *keys,
                                   size_t words, size_t n, enum hslab_ties ties,
                                   struct hslab_error *err)
{
    size_t total_rows = n;
    hslab_all_reduce(world, &total_rows, 1, HSLAB_SUM);
    const size_t wanted = hslab_min(total_rows / HSLAB_BUCKET_ROWS + 1, HSLAB_MOST_BUCKETS);
    struct hslab_blocks buckets;
    if (hslab_blocks_create(pool, &buckets, world, hslab_ceil_div(wanted, world->size), err))
        return HSLAB_FAILED;

    struct hslab_array *arrays = NULL;
    const enum hslab_status status = HSLAB_NEW(pool, arrays, words, err);
    if (hslab_agree(world, status, err))
        return HSLAB_FAILED;
    for (size_t word = 0; word < words; word++) {
        arrays[word] = (struct hslab_array){.count = n, .type = HSLAB_U64};
        if (n > 0) /* otherwise keys may be NULL */
            arrays[word].data = (void *)(keys + word * n);
    }
    return hslab_sort_by_key(pool, sort, &buckets, arrays, words, ties, err);
}

enum hslab_status hslab_sort_places(struct hslab_sort *sort, uint64_t *places,
                                    struct hslab_error *err)
{
    const struct hslab_blocks *buckets = &sort->buckets;
    const size_t bytes = hslab_routing_most_arrivals(sort->routing) * sizeof *places;
    const enum hslab_status status = hslab_reserve(sort->pool, &sort->unsorted[0], bytes, err);
    if (hslab_agree(buckets->world, status, err))
        return HSLAB_FAILED;
    if (hslab_routing_expect(sort->routing, sizeof *places, err))
        return HSLAB_FAILED;

    /* Answer each row that came to a bucket with its place, and send the answers back. */
    uint64_t *answers = sort->unsorted[0].data;
    const uint32_t *order = sort->order;
    for (size_t bucket = buckets->local.begin; bucket < buckets->local.end; bucket++) {
        const size_t first_place = sort->places[bucket - buckets->local.begin];
        const size_t n = hslab_routing_arrivals(sort->routing, bucket);
        for (size_t i = 0; i < n; i++)
            answers[order[i]] = first_place + i;
        order += n;
        hslab_routing_answer(sort->routing, bucket, answers);
    }
    hslab_routing_reply(sort->routing, places, NULL);
    return HSLAB_OK;
}

enum hslab_status hslab_sort_carry(struct hslab_sort *sort, const void *rows, size_t width,
                                   struct hslab_error *err)
{
    const size_t largest = hslab_routing_most_arrivals(sort->routing);
    const size_t bytes = hslab_saturating_product(largest, width);
    sort->width = width;
    const enum hslab_status status = hslab_reserve(sort->pool, &sort->unsorted[0], bytes, err) ||
                                     hslab_reserve(sort->pool, &sort->sorted, bytes, err);
    if (hslab_agree(sort->buckets.world, status, err))
        return HSLAB_FAILED;
    return hslab_routing_send(sort->routing, rows, width, err);
}

/* Copy the rows of local bucket i to out, in order. The thread's buffer has room for them. */
static void gather_bucket(const struct hslab_sort *sort, size_t i, size_t thread, void *out)
{
    const uint32_t *order = sort->order + (sort->places[i] - sort->places[0]);
    void *unsorted = sort->unsorted[thread].data;
    hslab_routing_take(sort->routing, sort->buckets.local.begin + i, unsorted);
    hslab_gather(out, unsorted, order, sort->places[i + 1] - sort->places[i], sort->width);
}

struct hslab_sorted hslab_sort_take(struct hslab_sort *sort, size_t bucket)
{
    const size_t i = bucket - sort->buckets.local.begin;
    gather_bucket(sort, i, 0, sort->sorted.data);
    return (struct hslab_sorted){
        .data = sort->sorted.data,
        .first = sort->places[i],
        .count = sort->places[i + 1] - sort->places[i],
    };
}

enum hslab_status hslab_sort_copy(const struct hslab_sort *sort, size_t i, size_t thread, void *out,
                                  struct hslab_error *err)
{
    /* The buffer has a pool of its own already, so the sort's is not touched. */
    const size_t bytes = (sort->places[i + 1] - sort->places[i]) * sort->width;
    if (hslab_reserve(sort->pool, &sort->unsorted[thread], bytes, err))
        return HSLAB_FAILED;
    gather_bucket(sort, i, thread, out);
    return HSLAB_OK;
}

struct taking {
    const struct hslab_sort *sort;
    char *all;
};

/* A task: copy local bucket i to its place among all. */
static enum hslab_status take_bucket(void *context, size_t i, size_t thread,
                                     struct hslab_error *err)
{
    const struct taking *taking = context;
    const struct hslab_sort *sort = taking->sort;
    char *out = taking->all + (sort->places[i] - sort->places[0]) * sort->width;
    return hslab_sort_copy(sort, i, thread, out, err);
}

void *hslab_sort_take_all(struct hslab_pool *pool, struct hslab_sort *sort, struct hslab_error *err)
{
    struct taking taking = {.sort = sort};
    taking.all = hslab_alloc_bulk(pool, sort->arrivals, sort->width, err);
    const size_t held = hslab_blocks_held(&sort->buckets);
    if (!taking.all || hslab_parallel_for(sort->threads, held, take_bucket, &taking, err))
        return NULL;
    return taking.all;
}
