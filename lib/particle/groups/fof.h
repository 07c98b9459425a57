/*
 * Friends of friends across ranks and periodic walls. Two points are friends if they are no farther
 * apart than the linking length, and a group is all the points that chains of friends join.
 */
#pragma once

#include "par/forest.h"
#include "particle/groups/link.h"

/*
 * The nodes of a new forest are the rows of a table that has no filter. Make each node's parent
 * the first row of its group. The linking length is absolute. *no_position is an array in pool that
 * marks which of this rank's rows have no finite position. Collective.
 */
HSLAB_NODISCARD enum hslab_status hslab_join_friends(struct hslab_pool *pool,
                                                     struct hslab_forest *forest,
                                                     bool **no_position, struct hslab_table *table,
                                                     const struct hslab_fof_params *params,
                                                     size_t memory, struct hslab_error *err);
