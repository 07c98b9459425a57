/*
 * The medians and quantiles of groups. They are a step after the grouping, whichever way that was
 * done, and need only its counts: once a field is sorted by group and then by value, the counts say
 * where each group's values are. So no group has to fit in memory, or be on one rank.
 */
#pragma once

#include "table/reduce/grouping.h"

/*
 * *groups is the table that a plan has made of an input. The plan's last aggregate is a count that
 * the user did not ask for. Replace the table by one without that count, and with the quantiles
 * where it has the numbers of values. Collective.
 */
HSLAB_NODISCARD enum hslab_status hslab_group_quantiles(struct hslab_pool *pool,
                                                        struct hslab_table **groups,
                                                        const struct hslab_world *world,
                                                        struct hslab_table *input,
                                                        const struct hslab_grouping_plan *plan,
                                                        size_t memory, struct hslab_error *err);
