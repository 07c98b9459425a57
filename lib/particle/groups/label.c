/*
 * Each row is a node of a forest. Either method makes every node's parent the first row of its
 * group. Numbering the forest then turns the parents, in place, into the column of labels.
 */
#include "particle/groups/label.h"

#include "particle/groups/unique.h"
#include "pipe/paged.h"
#include "table/hold.h"
#include "table/overlay.h"
#include "table/scan.h"

/* It lasts as long as the result, which reads from it. */
struct labelling {
    struct hslab_forest forest;
    struct hslab_overlay overlay;
};

/* Find the groups, and leave their numbers in the forest's parents. Collective. */
static enum hslab_status find_labels(struct hslab_forest *forest, struct hslab_table *table,
                                     const struct hslab_label_params *params, size_t memory,
                                     struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    bool *no_position = NULL;
    enum hslab_status status;
    if (params->unique)
        status = hslab_join_equal_rows(forest, table, params->unique, memory, err);
    else
        status = hslab_join_friends(&local, forest, &no_position, table, &params->fof, memory, err);
    if (status)
        return HSLAB_FAILED;
    return hslab_forest_number(forest, params->min_size, no_position, err);
}

enum hslab_status hslab_label_rows(struct hslab_pool *pool, struct hslab_table **result,
                                   const struct hslab_world *world, struct hslab_table *table,
                                   const struct hslab_label_params *given, size_t memory,
                                   struct hslab_error *err)
{
    struct hslab_label_params params = *given;
    if (hslab_table_hold(world, table, err))
        return HSLAB_FAILED;
    if (!params.unique) {
        if (hslab_resolve_link(&params.fof, world, table, err))
            return HSLAB_FAILED;
    }
    if (hslab_table_apply_filter(world, table, err))
        return HSLAB_FAILED;

    struct labelling *labelling;
    enum hslab_status status = HSLAB_NEW(pool, labelling, 1, err);
    if (status == HSLAB_OK && !params.unique) {
        /* Finding positions can rename columns, which has to precede the overlay's copying them. */
        struct hslab_positions unused;
        status = hslab_positions_find(&unused, table, params.fof.position, 0, err);
    }
    if (hslab_agree(world, status, err))
        return HSLAB_FAILED;

    struct hslab_forest *forest = &labelling->forest;
    const struct hslab_range rows = hslab_table_share(world, table);
    const struct hslab_forest_memory paged = {
        .allocate = hslab_alloc_paged,
        .most_in_memory = memory / 4,
    };
    if (hslab_forest_create(pool, forest, world, rows.end - rows.begin, &paged, err))
        return HSLAB_FAILED;

    /* The column is added first, so that a name that is taken shows before the work is done. */
    struct hslab_overlay *overlay = &labelling->overlay;
    if (params.bare)
        table->chosen_count = 0;
    status = hslab_overlay_start(overlay, world, table, params.prefix, err) ||
             hslab_overlay_add(overlay, hslab_column("label", HSLAB_I64, 1), forest->parents, err);
    if (hslab_agree(world, status, err))
        return HSLAB_FAILED;

    *result = &overlay->table;
    return find_labels(forest, table, &params, memory, err);
}
