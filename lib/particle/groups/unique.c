/*
 * A stable sort brings equal keys together on one rank, with the lowest row at the start of each
 * run. Every row then asks, at its own place in the sorted order, which row starts its run.
 */
#include "particle/groups/unique.h"

#include "par/sort.h"
#include "table/sort/ordering.h"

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
 * key. keys are what was sorted, and row_numbers are those of this rank's own rows. Collective.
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

enum hslab_status hslab_join_equal_rows(struct hslab_forest *forest, struct hslab_table *table,
                                        const char *columns, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const struct hslab_world *world = forest->nodes.world;
    const size_t n = hslab_blocks_held(&forest->nodes);
    struct hslab_ordering ordering;
    uint64_t *keys = NULL;
    const enum hslab_status status =
        hslab_ordering_start(&ordering, table, columns, false, err) ||
        HSLAB_BULK(&local, keys, n * ordering.words, err) ||
        hslab_ordering_make_keys(&ordering, forest->nodes.local.begin, n, keys, err);
    if (hslab_agree(world, status, err))
        return HSLAB_FAILED;

    struct hslab_sort *sort;
    if (hslab_sort_words(&local, &sort, world, keys, ordering.words, n, HSLAB_TIES_TOGETHER, err))
        return HSLAB_FAILED;

    /* In a new forest each node is its own parent, so the parents are the rows' numbers. */
    uint64_t *first_rows;
    if (find_first_rows(&local, &first_rows, sort, keys, ordering.words, forest->parents, err))
        return HSLAB_FAILED;

    /* Replace each parent by its row's place in the order, and then by the first row found there.
     */
    if (hslab_sort_places(sort, forest->parents, err))
        return HSLAB_FAILED;
    struct hslab_forest places;
    if (hslab_forest_create(&local, &places, world, sort->arrivals, err))
        return HSLAB_FAILED;
    return hslab_forest_fetch(&places, first_rows, forest->parents, n, err);
}
