#include "table/join/merge.h"

#include "par/collective.h"
#include "table/join/pairs.h"
#include "table/read/extend.h"
#include "table/read/picked.h"
#include "table/sort/sort.h"
#include "table/store.h"

#define STORED_SHARE 8 /* a sorted side stays in memory if it takes one part in this many */
#define PUT_BYTES (2 * HSLAB_MIB) /* of a left column, that are fetched and put at a time */

/* Sorting one side. */

/*
 * What computes the words of one side's keys. If some keys can equal none, a first word says so:
 * it is 0 for the others, and for those it is different on the two sides.
 */
struct word_maker {
    struct hslab_table *table;
    struct hslab_key_values values;
    bool has_mark;
};

static bool needs_mark(const struct hslab_join_keys *keys)
{
    for (size_t k = 0; k < keys->count; k++)
        if (keys->pairs[k].can_equal_none[HSLAB_LEFT] || keys->pairs[k].can_equal_none[HSLAB_RIGHT])
            return true;
    return false;
}

static enum hslab_status make_marks(struct word_maker *maker, size_t first, size_t n, uint64_t *out,
                                    struct hslab_error *err)
{
    bool marks[HSLAB_BATCH];
    if (hslab_key_values_read(&maker->values, maker->table, first, n, err))
        return HSLAB_FAILED;
    hslab_key_values_mark(&maker->values, 0, n, marks);
    for (size_t i = 0; i < n; i++)
        out[i] = marks[i] ? 1 + maker->values.side : 0;
    return HSLAB_OK;
}

static enum hslab_status make_words(void *context, size_t word, size_t first, size_t n, void *out,
                                    struct hslab_error *err)
{
    struct word_maker *maker = context;
    if (maker->has_mark && word == 0)
        return make_marks(maker, first, n, out, err);
    if (maker->has_mark)
        word--;

    const struct hslab_key_pair *pair = maker->values.keys->pairs;
    for (; word >= pair->words; pair++)
        word -= pair->words;
    struct hslab_rows *rows = &maker->values.rows[0];
    if (hslab_table_read(maker->table, &pair->columns[maker->values.side], first, n, rows, err))
        return HSLAB_FAILED;
    hslab_key_pair_words(pair, maker->values.side, word, rows->values, n, out);
    return HSLAB_OK;
}

static size_t count_words(const struct hslab_join_keys *keys)
{
    return keys->words + (needs_mark(keys) ? 1 : 0);
}

/* Start an ordering of a table that has what one side carries, and then the words of its keys. */
static enum hslab_status order_side(struct hslab_pool *pool, struct hslab_ordering *ordering,
                                    const struct hslab_join_plan *plan, enum hslab_side side,
                                    struct hslab_error *err)
{
    const size_t word_count = count_words(&plan->keys);
    struct word_maker *maker;
    struct hslab_column *words;
    if (HSLAB_NEW(pool, maker, 1, err) || HSLAB_NEW(pool, words, word_count, err) ||
        hslab_key_values_start(pool, &maker->values, &plan->keys, side, err))
        return HSLAB_FAILED;
    maker->table = side == HSLAB_LEFT ? plan->left : plan->right;
    maker->has_mark = needs_mark(&plan->keys);
    for (size_t w = 0; w < word_count; w++)
        words[w] = hslab_column("", HSLAB_U64, 1);

    const struct hslab_column place = hslab_place_column();
    const struct hslab_extension extension = {
        .shown = side == HSLAB_LEFT ? &place : plan->added->columns,
        .shown_count = side == HSLAB_LEFT ? 1 : plan->added->column_count,
        .added = words,
        .added_count = word_count,
        .compute = make_words,
        .context = maker,
    };
    struct hslab_table *table;
    if (hslab_table_extend(pool, &table, side == HSLAB_LEFT ? plan->left : plan->added, &extension,
                           err))
        return HSLAB_FAILED;
    return hslab_ordering_start_with(ordering, table, table->columns + extension.shown_count,
                                     word_count, err);
}

/* Collective. */
static enum hslab_status sort_side(struct hslab_pool *pool, struct hslab_table **stored,
                                   const struct hslab_join_plan *plan, enum hslab_side side,
                                   const struct hslab_world *world, size_t memory,
                                   struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    struct hslab_ordering ordering;
    if (hslab_agree(world, order_side(&local, &ordering, plan, side, err), err))
        return HSLAB_FAILED;
    struct hslab_table *sorted;
    const size_t sorting_memory = memory - HSLAB_SIDES * (memory / STORED_SHARE);
    if (hslab_table_sort_by(&local, &sorted, world, &ordering, sorting_memory, err))
        return HSLAB_FAILED;
    return hslab_table_store(pool, stored, world, sorted, memory / STORED_SHARE, err);
}

/* Turning the pairs, once they are back in the order of the left rows, into the result. */

struct merging {
    struct hslab_table *left;
    struct hslab_table *pairs; /* a streamed table */
    struct hslab_sink sink;    /* the result's */
    struct hslab_rows rows;
    struct hslab_buffer fetched;
};

/* Put the left rows that n pairs name, as the result's rows from first on. */
static enum hslab_status put_left_rows(struct merging *merging, size_t first, size_t n,
                                       const size_t *numbers, struct hslab_error *err)
{
    struct hslab_table *left = merging->left;
    for (size_t c = 0; c < left->chosen_count; c++) {
        const struct hslab_column *column = &left->chosen[c];
        const size_t bytes = hslab_column_bytes(column);
        const size_t step = hslab_ceil_div(PUT_BYTES, hslab_max(bytes, 1));
        if (hslab_reserve(merging->rows.pool, &merging->fetched, hslab_min(n, step) * bytes, err))
            return HSLAB_FAILED;

        void *values = merging->fetched.data;
        for (size_t done = 0; done < n; done += step) {
            const size_t count = hslab_min(n - done, step);
            if (hslab_table_read_picked(left, column, numbers + done, count, values, &merging->rows,
                                        err) ||
                merging->sink.put(merging->sink.context, c, first + done, count, values, err))
                return HSLAB_FAILED;
        }
    }
    hslab_files_drop_pages();
    return HSLAB_OK;
}

static enum hslab_status put_pairs(void *context, size_t c, size_t first, size_t n,
                                   const void *values, struct hslab_error *err)
{
    struct merging *merging = context;
    if (c == 0)
        return put_left_rows(merging, first, n, values, err);
    const size_t column = merging->left->chosen_count + c - 1;
    return merging->sink.put(merging->sink.context, column, first, n, values, err);
}

/* The result's stream(). Collective. */
static enum hslab_status stream_merged(struct hslab_table *result, struct hslab_sink sink,
                                       struct hslab_error *err)
{
    struct merging *merging = result->reader;
    merging->sink = sink;
    const struct hslab_sink own = {.put = put_pairs, .context = merging};
    return merging->pairs->stream(merging->pairs, own, err);
}

enum hslab_status hslab_join_by_merging(struct hslab_pool *pool, struct hslab_join_plan *plan,
                                        struct hslab_table *readable,
                                        const struct hslab_world *world, size_t memory,
                                        struct hslab_error *err)
{
    struct hslab_sorted_sides sides = {.words = count_words(&plan->keys)};
    if (sort_side(pool, &sides.left, plan, HSLAB_LEFT, world, memory, err))
        return HSLAB_FAILED;
    if (sort_side(pool, &sides.right, plan, HSLAB_RIGHT, world, memory, err))
        return HSLAB_FAILED;
    struct hslab_table *pairs;
    if (hslab_join_pairs(pool, &pairs, world, plan, &sides, err))
        return HSLAB_FAILED;

    struct merging *merging = NULL;
    struct hslab_ordering ordering;
    const enum hslab_status status =
        HSLAB_NEW(pool, merging, 1, err) ||
        hslab_ordering_start_with(&ordering, pairs, pairs->columns, 1, err);
    if (hslab_agree(world, status, err))
        return HSLAB_FAILED;
    merging->left = readable;
    merging->rows.pool = pool;
    const size_t sorting_memory = memory - HSLAB_SIDES * (memory / STORED_SHARE);
    if (hslab_table_sort_by(pool, &merging->pairs, world, &ordering, sorting_memory, err))
        return HSLAB_FAILED;

    plan->result->rows = pairs->rows;
    plan->result->stream = stream_merged;
    plan->result->reader = merging;
    return HSLAB_OK;
}
