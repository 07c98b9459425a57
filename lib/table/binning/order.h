/* Ordering a table's rows by their group: by their combination of bins, or else by their key. */
#pragma once

#include "table/binning/binning.h"
#include "table/sort/ordering.h"

struct hslab_group_order {
    const char *by;                      /* comma-separated columns, which make up the key */
    const struct hslab_binning *binning; /* or NULL */

    const struct hslab_column *carried; /* the columns that a sort or a partition is to move */
    size_t carried_count;

    const struct hslab_column *within; /* what orders the rows of a group, or NULL */
    bool descending;                   /* of that column */
};

/*
 * Start an ordering of a new table in pool, which has the rows of one with no filter. Its columns
 * are the carried ones, which alone are chosen, and then those of the ordering's key: the group's,
 * and perhaps one more.
 */
HSLAB_NODISCARD enum hslab_status hslab_order_by_group(struct hslab_pool *pool,
                                                       struct hslab_ordering *ordering,
                                                       struct hslab_table *input,
                                                       const struct hslab_group_order *order,
                                                       struct hslab_error *err);
