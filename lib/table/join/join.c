/*
 * There are two ways to join. If each rank can hold the right table, and building an index of it is
 * not most of the work, the left rows are looked up where they are; see lookup.h. Otherwise both
 * tables are sorted by key and merged; see merge.h.
 */
#include "table/join/join.h"

#include "par/collective.h"
#include "table/join/lookup.h"
#include "table/join/merge.h"
#include "table/points/uncut.h"
#include "table/scan.h"
#include "table/store.h"

/* Every rank may index a table of this many rows, however few of the left rows it has. */
#define SMALL_TABLE_ROWS ((size_t)1 << 18)

static bool suits_lookup(const struct hslab_join_plan *plan, const struct hslab_world *world,
                         size_t memory)
{
    const size_t left_share = hslab_ceil_div(plan->left->rows, world->size);
    const bool is_worth_it = plan->right->rows <= hslab_max(2 * left_share, SMALL_TABLE_ROWS);
    if (world->size > 1 && (!is_worth_it || plan->right->divided))
        return false;
    return hslab_lookup_fits(plan, memory);
}

/* Join by merging, for which any rank has to be able to read any left row. Collective. */
static enum hslab_status join_by_merging(struct hslab_pool *pool, struct hslab_join_plan *plan,
                                         const struct hslab_world *world, size_t memory,
                                         struct hslab_error *err)
{
    struct hslab_table *readable = plan->left;
    if (readable->divided && hslab_table_store(pool, &readable, world, plan->left, memory / 8, err))
        return HSLAB_FAILED;
    return hslab_join_by_merging(pool, plan, readable, world, memory, err);
}

/* A join can leave points out, as --where does, and so has to record how many there were. */
static enum hslab_status record_cut(struct hslab_join_plan *plan, struct hslab_error *err)
{
    struct hslab_table *result = plan->result;
    const size_t rows = result->rows;
    if (rows == plan->left->rows)
        return HSLAB_OK;
    result->rows = plan->left->rows;
    const enum hslab_status status = hslab_record_uncut_rows(result, err);
    result->rows = rows;
    return status;
}

enum hslab_status hslab_table_join(struct hslab_pool *pool, struct hslab_table **result,
                                   const struct hslab_world *world, struct hslab_table *left,
                                   struct hslab_table *right,
                                   const struct hslab_join_params *params, size_t memory,
                                   struct hslab_error *err)
{
    if (hslab_table_apply_filter(world, left, err))
        return HSLAB_FAILED;
    if (hslab_table_apply_filter(world, right, err))
        return HSLAB_FAILED;
    struct hslab_join_plan *plan = NULL;
    if (hslab_agree(world, hslab_join_plan(pool, &plan, left, right, params, err), err))
        return HSLAB_FAILED;

    bool joined = false;
    if (suits_lookup(plan, world, memory) &&
        hslab_join_by_lookup(pool, plan, world, memory, &joined, err))
        return HSLAB_FAILED;
    if (!joined && join_by_merging(pool, plan, world, memory, err))
        return HSLAB_FAILED;

    *result = plan->result;
    return hslab_agree(world, record_cut(plan, err), err);
}
