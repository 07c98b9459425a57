#include "particle/groups/label.h"

#include "par/sort.h"
#include "particle/groups/fof.h"
#include "table/hdf5/write.h"
#include "table/overlay.h"
#include "table/scan.h"
#include "table/sort/ordering.h"

/* Give each arrival, by its place in the order, the first row that has its key. Collective. */
static enum hslab_status find_firsts(struct hslab_pool *pool, struct hslab_sort *sort,
                                     const uint64_t *words, size_t count, uint64_t *rows,
                                     uint64_t **firsts, struct hslab_error *err)
{
    const struct hslab_world *world = sort->buckets.world;
    bool *starts = NULL;
    if (hslab_sort_carry(sort, rows, sizeof *rows, err) ||
        hslab_agree(world,
                    HSLAB_CHECK_POINTER(*firsts = hslab_sort_take_all(pool, sort, err)) ||
                        HSLAB_NEW(pool, starts, sort->arrivals, err),
                    err))
        return HSLAB_FAILED;
    for (size_t w = 0; w < count; w++) {
        HSLAB_SCOPED struct hslab_pool local = {0};
        const uint64_t *sorted = NULL;
        if (hslab_sort_carry(sort, words + w * sort->rows, sizeof *words, err) ||
            hslab_agree(world, HSLAB_CHECK_POINTER(sorted = hslab_sort_take_all(&local, sort, err)),
                        err))
            return HSLAB_FAILED;
        for (size_t i = 1; i < sort->arrivals; i++)
            starts[i] |= sorted[i] != sorted[i - 1];
    }
    for (size_t i = 1; i < sort->arrivals; i++)
        (*firsts)[i] = (*firsts)[starts[i] ? i : i - 1];
    return HSLAB_OK;
}

/* Collective. */
static enum hslab_status join_equals(struct hslab_forest *forest, struct hslab_table *table,
                                     const char *columns, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const struct hslab_world *world = forest->nodes.world;
    const size_t n = hslab_blocks_held(&forest->nodes);
    struct hslab_ordering ordering;
    struct hslab_forest places;
    struct hslab_sort *sort;
    uint64_t *words = NULL, *firsts = NULL;
    return hslab_agree(world,
                       hslab_ordering_start(&ordering, table, columns, false, err) ||
                           HSLAB_BULK(&local, words, n * ordering.words, err) ||
                           hslab_ordering_make(&ordering, forest->nodes.local.begin, n, words, err),
                       err) ||
           hslab_sort_words(&local, &sort, world, words, ordering.words, n, HSLAB_TIES_TOGETHER,
                            err) ||
           find_firsts(&local, sort, words, ordering.words, forest->parents, &firsts, err) ||
           hslab_sort_places(sort, forest->parents, err) ||
           hslab_forest_create(&local, &places, world, sort->arrivals, err) ||
           hslab_forest_fetch(&places, firsts, forest->parents, n, err);
}

enum hslab_status hslab_label_rows(struct hslab_output *out, struct hslab_table *table,
                                   const struct hslab_label_params *params, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const struct hslab_world *world = out->world;
    struct hslab_overlay result;
    struct hslab_forest forest;
    struct hslab_positions unused;
    bool *lost = NULL;
    if (hslab_table_apply_filter(world, table, err))
        return HSLAB_FAILED;
    const struct hslab_range mine = hslab_table_share(world, table);
    /* Finding positions can name columns, so it comes before they are taken over. */
    if (hslab_agree(
            world,
            !params->unique && hslab_positions_find(&unused, table, params->position, 0, err), err))
        return HSLAB_FAILED;
    table->chosen_count = params->bare ? 0 : table->chosen_count;
    return hslab_forest_create(&local, &forest, world, mine.end - mine.begin, err) ||
           hslab_agree(world,
                       hslab_overlay_start(&result, world, table, params->prefix, err) ||
                           hslab_overlay_add(&result, hslab_column("label", HSLAB_I64, 1),
                                             forest.parents, err),
                       err) ||
           (params->unique ? join_equals(&forest, table, params->unique, err)
                           : hslab_join_friends(&local, &forest, &lost, table, params, err)) ||
           hslab_forest_number(&forest, params->least, lost, err) ||
           hslab_table_save(out, &result.table, err);
}
