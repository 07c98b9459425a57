/* Friends of friends across ranks and periodic walls. */
#pragma once

#include "par/forest.h"
#include "particle/groups/label.h"

/*
 * Join the nodes of a new forest, which are the table's rows. *lost marks, in pool, which of this
 * rank's have no finite position. Collective.
 */
HSLAB_NODISCARD enum hslab_status hslab_join_friends(struct hslab_pool *pool,
                                                     struct hslab_forest *forest, bool **lost,
                                                     struct hslab_table *table,
                                                     const struct hslab_label_params *params,
                                                     struct hslab_error *err);
