/*
 * A stable sort brings equal keys together on one rank, with the lowest row at the start of each
 * run. Every row then asks, at its own place in the sorted order, which row starts its run.
 *
 * If memory is short, the keys are read in several passes, each for those with some hashes. A row
 * whose key has been listed lately is not listed again, so a very common key crowds no rank.
 */
#include "particle/groups/unique.h"

#include "base/random.h"
#include "kernel/move.h"
#include "par/sort.h"
#include "table/sort/ordering.h"

#define ROW_BYTES 96 /* of memory for each row of a pass, besides four copies of its key */
#define LEAST_PASS_BYTES HSLAB_MIB
#define MOST_PASSES 32 /* for each word of the key; each reads all the rows again */
#define RECENT 4096

/* The rows that this rank sorts in one pass. */
struct listing {
    struct hslab_pool *pool;
    size_t pass, pass_count;
    size_t word_count;
    uint64_t *keys; /* row after row */
    uint64_t *rows;
    size_t count;
    size_t recent[RECENT]; /* by hash: 1 more than the place of a row that has it, or 0 */
};

/* Send a value for each row through the sort, and give those that arrive, in order. Collective. */
static enum hslab_status sort_values(struct hslab_pool *pool, uint64_t **sorted,
                                     struct hslab_sort *sort, const uint64_t *values,
                                     struct hslab_error *err)
{
    if (hslab_sort_carry(sort, values, sizeof *values, err))
        return HSLAB_FAILED;
    *sorted = hslab_sort_take_all(pool, sort, err);
    return hslab_agree(sort->buckets.world, HSLAB_CHECK_POINTER(*sorted), err);
}

/*
 * For each row that the sort brings to this rank, in sorted order, give the first row that has its
 * key. keys are what was sorted, and row_numbers are those of this rank's keys. Collective.
 */
static enum hslab_status find_first_rows(struct hslab_pool *pool, uint64_t **first_rows,
                                         struct hslab_sort *sort, const uint64_t *keys,
                                         size_t word_count, const uint64_t *row_numbers,
                                         struct hslab_error *err)
{
    uint64_t *rows;
    if (sort_values(pool, &rows, sort, row_numbers, err))
        return HSLAB_FAILED;
    bool *starts_run;
    const enum hslab_status status = HSLAB_NEW(pool, starts_run, sort->arrivals, err);
    if (hslab_agree(sort->buckets.world, status, err))
        return HSLAB_FAILED;

    /* The keys are compared a word at a time, so that memory does not grow with their length. */
    for (size_t w = 0; w < word_count; w++) {
        HSLAB_SCOPED struct hslab_pool local = {0};
        uint64_t *words;
        if (sort_values(&local, &words, sort, keys + w * sort->rows, err))
            return HSLAB_FAILED;
        for (size_t i = 1; i < sort->arrivals; i++)
            starts_run[i] |= words[i] != words[i - 1];
    }

    for (size_t i = 1; i < sort->arrivals; i++) {
        const size_t source = starts_run[i] ? i : i - 1;
        rows[i] = rows[source];
    }
    *first_rows = rows;
    return HSLAB_OK;
}

/*
 * List a row if it belongs to the pass, unless a recent one has its key, which then becomes its
 * parent. Word w of the key is key[w * stride].
 */
static enum hslab_status list_row(struct listing *listing, uint64_t *parent, size_t row,
                                  const uint64_t *key, size_t stride, struct hslab_error *err)
{
    const size_t words = listing->word_count;
    uint64_t hash = 0;
    for (size_t w = 0; w < words; w++)
        hash = hslab_random(hash, key[w * stride]);
    if (((hash >> 32) * listing->pass_count) >> 32 != listing->pass)
        return HSLAB_OK;

    size_t *recent = &listing->recent[hash % RECENT];
    bool repeats = *recent > 0;
    for (size_t w = 0; repeats && w < words; w++)
        repeats = listing->keys[(*recent - 1) * words + w] == key[w * stride];
    if (repeats) {
        *parent = listing->rows[*recent - 1];
        return HSLAB_OK;
    }

    listing->keys =
        hslab_grow(listing->pool, listing->keys, listing->count, words * sizeof *key, err);
    if (!listing->keys || HSLAB_GROW(listing->pool, listing->rows, listing->count, err))
        return HSLAB_FAILED;
    for (size_t w = 0; w < words; w++)
        listing->keys[listing->count * words + w] = key[w * stride];
    listing->rows[listing->count++] = row;
    *recent = listing->count;
    return HSLAB_OK;
}

/* List this rank's rows of a pass, and give their keys as hslab_sort_words() takes them. */
static enum hslab_status list_rows(struct listing *listing, uint64_t **keys,
                                   struct hslab_forest *forest, struct hslab_ordering *ordering,
                                   struct hslab_error *err)
{
    const struct hslab_range own = forest->nodes.local;
    const size_t key_bytes = ordering->words * sizeof **keys;
    const size_t batch = hslab_batch_rows(key_bytes);
    uint64_t *words;
    if (HSLAB_BULK(listing->pool, words, batch * ordering->words, err))
        return HSLAB_FAILED;

    for (size_t first = own.begin; first < own.end; first += batch) {
        const size_t n = hslab_min(own.end - first, batch);
        if (hslab_ordering_make_keys(ordering, first, n, words, err))
            return HSLAB_FAILED;
        for (size_t i = 0; i < n; i++)
            if (list_row(listing, &forest->parents[first + i - own.begin], first + i, words + i, n,
                         err))
                return HSLAB_FAILED;
    }

    if (HSLAB_BULK(listing->pool, *keys, listing->count * ordering->words, err))
        return HSLAB_FAILED;
    for (size_t w = 0; listing->count > 0 && w < ordering->words; w++)
        hslab_copy_strided(*keys + w * listing->count, sizeof **keys, listing->keys + w, key_bytes,
                           listing->count, sizeof **keys);
    return HSLAB_OK;
}

/* Make the first row with its key the parent of each row that a pass lists. Collective. */
static enum hslab_status run_pass(struct hslab_forest *forest, struct hslab_ordering *ordering,
                                  size_t pass, size_t pass_count, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const struct hslab_world *world = forest->nodes.world;
    struct listing listing = {
        .pool = &local,
        .pass = pass,
        .pass_count = pass_count,
        .word_count = ordering->words,
    };
    uint64_t *keys = NULL;
    uint64_t *answers = NULL;
    const enum hslab_status status = list_rows(&listing, &keys, forest, ordering, err) ||
                                     HSLAB_BULK(&local, answers, listing.count, err);
    if (hslab_agree(world, status, err))
        return HSLAB_FAILED;

    struct hslab_sort *sort;
    if (hslab_sort_words(&local, &sort, world, keys, ordering->words, listing.count,
                         HSLAB_TIES_TOGETHER, err))
        return HSLAB_FAILED;
    uint64_t *first_rows;
    if (find_first_rows(&local, &first_rows, sort, keys, ordering->words, listing.rows, err))
        return HSLAB_FAILED;

    /* Find each row's place in the order, and then the first row that was found there. */
    if (hslab_sort_places(sort, answers, err))
        return HSLAB_FAILED;
    struct hslab_forest places;
    if (hslab_forest_create(&local, &places, world, sort->arrivals, NULL, err))
        return HSLAB_FAILED;
    if (hslab_forest_fetch(&places, first_rows, answers, listing.count, err))
        return HSLAB_FAILED;

    for (size_t i = 0; i < listing.count; i++)
        forest->parents[listing.rows[i] - forest->nodes.local.begin] = answers[i];
    return HSLAB_OK;
}

enum hslab_status hslab_join_equal_rows(struct hslab_forest *forest, struct hslab_table *table,
                                        const char *columns, size_t memory, struct hslab_error *err)
{
    const struct hslab_world *world = forest->nodes.world;
    const size_t n = hslab_blocks_held(&forest->nodes);
    struct hslab_ordering ordering;
    if (hslab_agree(world, hslab_ordering_start(&ordering, table, columns, false, err), err))
        return HSLAB_FAILED;

    const size_t bytes =
        hslab_saturating_product(n, ROW_BYTES + 4 * ordering.words * sizeof(uint64_t));
    size_t pass_count =
        hslab_min(bytes / hslab_max(memory, LEAST_PASS_BYTES) + 1, MOST_PASSES * ordering.words);
    hslab_all_reduce(world, &pass_count, 1, HSLAB_MAX);
    for (size_t pass = 0; pass < pass_count; pass++) {
        if (run_pass(forest, &ordering, pass, pass_count, err))
            return HSLAB_FAILED;
    }

    /* A row that was not listed has for its parent one of this rank's that was. */
    for (size_t i = 0; i < n; i++) {
        if (hslab_blocks_holds(&forest->nodes, forest->parents[i]))
            forest->parents[i] = forest->parents[forest->parents[i] - forest->nodes.local.begin];
    }
    return HSLAB_OK;
}
