/* Numbering groups of a table's rows: friends of friends, or rows with equal values. */
#pragma once

#include "particle/groups/fof.h"

struct hslab_label_params {
    const char *unique; /* columns whose values a group shares, or NULL for friends of friends */
    struct hslab_fof_params fof;
    size_t min_size;    /* groups of fewer rows get the label -1 */
    const char *prefix; /* of the name of the added column, or NULL */
    bool bare;          /* give only the labels */
};

/*
 * Give the table's chosen columns, and the added column "label". Groups are numbered from 0, in the
 * order of their first rows. For friends of friends, a row with no finite position gets -1.
 * Collective.
 */
HSLAB_NODISCARD enum hslab_status hslab_label_rows(struct hslab_pool *pool,
                                                   struct hslab_table **result,
                                                   const struct hslab_world *world,
                                                   struct hslab_table *table,
                                                   const struct hslab_label_params *given,
                                                   size_t memory, struct hslab_error *err);
