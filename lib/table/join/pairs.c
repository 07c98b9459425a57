/*
 * The left side is cut into batches. To save memory, only two numbers are kept for each: where its
 * pairs start, and where its matches start on the right. Its matches are found again when its pairs
 * are read.
 */
#include "table/join/pairs.h"

#include "kernel/move.h"
#include "par/collective.h"
#include "table/read/picked.h"

#define NO_BATCH SIZE_MAX

/* The keys of some consecutive rows of one side. */
struct window {
    struct hslab_table *table;
    struct hslab_range rows;
    struct hslab_rows *words; /* one for each word */
};

struct pairing {
    const struct hslab_join_plan *plan;
    size_t words, batch_rows, batches;
    struct window left, right;
    size_t *starts;       /* each batch's first pair, and then the number of pairs */
    size_t *right_starts; /* for each batch: a right row that none of its matches is before */
    struct hslab_rows rows;

    /* The current batch, by left row. */
    size_t batch;
    size_t first_match[HSLAB_BATCH]; /* or where that would be */
    size_t match_count[HSLAB_BATCH];
    size_t offsets[HSLAB_BATCH + 1]; /* of its first pair among those of the batch; then the end */
};

/* Make a window start at a row. */
static enum hslab_status load(const struct pairing *pairing, struct window *window, size_t first,
                              struct hslab_error *err)
{
    struct hslab_table *table = window->table;
    const struct hslab_column *columns = table->columns + table->column_count - pairing->words;
    const size_t n = hslab_min(table->rows - first, pairing->batch_rows);
    window->rows = (struct hslab_range){0}; /* in case a read fails */
    for (size_t w = 0; w < pairing->words; w++)
        if (hslab_table_read(table, &columns[w], first, n, &window->words[w], err))
            return HSLAB_FAILED;
    window->rows = (struct hslab_range){.begin = first, .end = first + n};
    return HSLAB_OK;
}

/* Compare the keys at an offset in each of two windows, as memcmp() would. */
static inline int compare_keys(const struct window *a, size_t i, const struct window *b, size_t j,
                               size_t words)
{
    for (size_t w = 0; w < words; w++) {
        const uint64_t first = ((const uint64_t *)a->words[w].values)[i];
        const uint64_t second = ((const uint64_t *)b->words[w].values)[j];
        if (first != second)
            return first < second ? -1 : 1;
    }
    return 0;
}

/* Compare a right row's key with that of row i of the batch. The end comes after every key. */
static inline enum hslab_status compare_right(struct pairing *pairing, size_t row, size_t i,
                                              int *order, struct hslab_error *err)
{
    struct window *right = &pairing->right;
    *order = 1;
    if (row == right->table->rows)
        return HSLAB_OK;
    if ((row < right->rows.begin || row >= right->rows.end) && load(pairing, right, row, err))
        return HSLAB_FAILED;
    *order = compare_keys(right, row - right->rows.begin, &pairing->left, i, pairing->words);
    return HSLAB_OK;
}

/*
 * Find the matches of row i of the batch, from the right row *next on, and move that past them. A
 * semi or anti join needs only the first.
 */
static enum hslab_status match_row(struct pairing *pairing, size_t i, size_t *next,
                                   struct hslab_error *err)
{
    size_t row = *next;
    int order;
    for (;; row++) {
        if (compare_right(pairing, row, i, &order, err))
            return HSLAB_FAILED;
        if (order >= 0)
            break;
    }
    pairing->first_match[i] = row;

    while (order == 0) {
        row++;
        if (!hslab_join_adds_columns(pairing->plan->kind))
            break;
        if (compare_right(pairing, row, i, &order, err))
            return HSLAB_FAILED;
    }
    pairing->match_count[i] = row - pairing->first_match[i];
    *next = row;
    return HSLAB_OK;
}

static size_t batch_length(const struct pairing *pairing)
{
    return pairing->left.rows.end - pairing->left.rows.begin;
}

/* Make a batch the current one. */
static enum hslab_status match_batch(struct pairing *pairing, size_t batch, struct hslab_error *err)
{
    if (pairing->batch == batch)
        return HSLAB_OK;
    pairing->batch = NO_BATCH;
    struct window *left = &pairing->left;
    if (load(pairing, left, batch * pairing->batch_rows, err))
        return HSLAB_FAILED;

    size_t next = pairing->right_starts[batch];
    for (size_t i = 0; i < batch_length(pairing); i++) {
        if (i > 0 && compare_keys(left, i, left, i - 1, pairing->words) == 0) {
            pairing->first_match[i] = pairing->first_match[i - 1];
            pairing->match_count[i] = pairing->match_count[i - 1];
        } else if (match_row(pairing, i, &next, err)) {
            return HSLAB_FAILED;
        }
        const size_t given = hslab_join_rows(pairing->plan->kind, pairing->match_count[i]);
        pairing->offsets[i + 1] = pairing->offsets[i] + given;
    }
    pairing->batch = batch;
    return HSLAB_OK;
}

/* Set a batch's start on the right by a binary search for its first key. */
static enum hslab_status search_right(struct pairing *pairing, size_t batch,
                                      struct hslab_error *err)
{
    if (load(pairing, &pairing->left, batch * pairing->batch_rows, err))
        return HSLAB_FAILED;
    size_t low = 0;
    size_t high = pairing->right.table->rows;
    while (high - low > pairing->batch_rows) {
        const size_t middle = (low + high) / 2;
        int order;
        if (compare_right(pairing, middle, 0, &order, err))
            return HSLAB_FAILED;
        if (order < 0)
            low = middle + 1;
        else
            high = middle;
    }
    pairing->right_starts[batch] = low;
    return HSLAB_OK;
}

/* Count the pairs of this rank's share of the batches, and find their starts on the right. */
static enum hslab_status survey_share(struct pairing *pairing, const struct hslab_world *world,
                                      struct hslab_error *err)
{
    const struct hslab_range mine = hslab_my_share(world, pairing->batches);
    if (mine.begin < mine.end && search_right(pairing, mine.begin, err))
        return HSLAB_FAILED;
    for (size_t batch = mine.begin; batch < mine.end; batch++) {
        if (match_batch(pairing, batch, err))
            return HSLAB_FAILED;
        const size_t n = batch_length(pairing);
        pairing->starts[batch + 1] = pairing->offsets[n];
        if (batch + 1 < mine.end)
            pairing->right_starts[batch + 1] = pairing->first_match[n - 1];
        hslab_report_progress(world, "matching", batch - mine.begin, mine.end - mine.begin);
    }
    return HSLAB_OK;
}

/* List the rows of one side for n of the current batch's pairs, from an offset on. */
static void list_rows(const struct pairing *pairing, enum hslab_side side, size_t offset, size_t n,
                      size_t *picks)
{
    size_t i = hslab_find_interval(pairing->offsets, batch_length(pairing), offset);
    for (size_t done = 0; done < n; done++) {
        while (pairing->offsets[i + 1] <= offset + done)
            i++;
        if (side == HSLAB_LEFT)
            picks[done] = pairing->left.rows.begin + i;
        else if (pairing->match_count[i] == 0)
            picks[done] = HSLAB_NO_ROW;
        else
            picks[done] = pairing->first_match[i] + (offset + done - pairing->offsets[i]);
    }
}

/* Fill out with a column's values for at most a batch of the current batch's pairs. */
static enum hslab_status copy_pairs(struct pairing *pairing, size_t index, size_t offset, size_t n,
                                    void *out, struct hslab_error *err)
{
    size_t picks[HSLAB_BATCH];
    list_rows(pairing, index == 0 ? HSLAB_LEFT : HSLAB_RIGHT, offset, n, picks);
    struct hslab_table *table = index == 0 ? pairing->left.table : pairing->right.table;
    const struct hslab_column *column = &table->columns[index == 0 ? 0 : index - 1];
    if (index > 0 && pairing->plan->fills) {
        const size_t bytes = hslab_column_bytes(column);
        hslab_copy_strided(out, bytes, pairing->plan->fills[index - 1], 0, n, bytes);
    }
    return hslab_table_read_picked(table, column, picks, n, out, &pairing->rows, err);
}

static enum hslab_status read_pairs(struct hslab_table *table, size_t index, size_t first, size_t n,
                                    void *buffer, const void **values, struct hslab_error *err)
{
    (void)values;
    struct pairing *pairing = table->reader;
    const size_t bytes = hslab_column_bytes(&table->columns[index]);
    size_t row = first;
    while (row < first + n) {
        const size_t batch = hslab_find_interval(pairing->starts, pairing->batches, row);
        const size_t end = hslab_min(pairing->starts[batch + 1], first + n);
        const size_t count = hslab_min(end - row, HSLAB_BATCH);
        char *out = (char *)buffer + (row - first) * bytes;
        if (match_batch(pairing, batch, err) ||
            copy_pairs(pairing, index, row - pairing->starts[batch], count, out, err))
            return HSLAB_FAILED;
        row += count;
    }
    return HSLAB_OK;
}

static enum hslab_status start_window(struct hslab_pool *pool, struct window *window,
                                      struct hslab_table *table, size_t words,
                                      struct hslab_error *err)
{
    window->table = table;
    if (HSLAB_NEW(pool, window->words, words, err))
        return HSLAB_FAILED;
    for (size_t w = 0; w < words; w++)
        window->words[w].pool = pool;
    return HSLAB_OK;
}

/* Make the table of pairs, with no rows yet. */
static enum hslab_status start_pairs(struct hslab_pool *pool, struct hslab_table **pairs,
                                     const struct hslab_join_plan *plan,
                                     const struct hslab_sorted_sides *sides,
                                     struct hslab_error *err)
{
    struct pairing *pairing;
    if (HSLAB_NEW(pool, pairing, 1, err))
        return HSLAB_FAILED;
    pairing->plan = plan;
    pairing->words = sides->words;
    pairing->batch_rows = hslab_batch_rows(sides->words * sizeof(uint64_t));
    pairing->batches = hslab_ceil_div(sides->left->rows, pairing->batch_rows);
    pairing->batch = NO_BATCH;
    pairing->rows.pool = pool;
    if (HSLAB_NEW(pool, pairing->starts, pairing->batches + 1, err) ||
        HSLAB_NEW(pool, pairing->right_starts, pairing->batches, err))
        return HSLAB_FAILED;
    if (start_window(pool, &pairing->left, sides->left, sides->words, err) ||
        start_window(pool, &pairing->right, sides->right, sides->words, err))
        return HSLAB_FAILED;

    if (hslab_table_new(pool, pairs, sides->left->name, 0, sides->left->columns, 1, err))
        return HSLAB_FAILED;
    for (size_t c = 0; c < plan->added->column_count; c++)
        if (hslab_table_add(*pairs, plan->added->columns[c], err))
            return HSLAB_FAILED;
    (*pairs)->read = read_pairs;
    (*pairs)->reader = pairing;
    return hslab_table_choose(*pairs, NULL, err);
}

enum hslab_status hslab_join_pairs(struct hslab_pool *pool, struct hslab_table **pairs,
                                   const struct hslab_world *world,
                                   const struct hslab_join_plan *plan,
                                   const struct hslab_sorted_sides *sides, struct hslab_error *err)
{
    if (hslab_agree(world, start_pairs(pool, pairs, plan, sides, err), err))
        return HSLAB_FAILED;
    struct pairing *pairing = (*pairs)->reader;
    if (hslab_agree(world, survey_share(pairing, world, err), err))
        return HSLAB_FAILED;

    hslab_all_reduce(world, pairing->right_starts, pairing->batches, HSLAB_SUM);
    hslab_all_reduce(world, pairing->starts, pairing->batches + 1, HSLAB_SUM);
    for (size_t batch = 0; batch < pairing->batches; batch++)
        pairing->starts[batch + 1] += pairing->starts[batch];
    (*pairs)->rows = pairing->starts[pairing->batches];
    return HSLAB_OK;
}
