/* The medians and quantiles of a whole table, in a few passes that neither move nor sort rows. */
#pragma once

#include "table/reduce/aggregate.h"

/*
 * For each aggregate that is a median or a quantile, values[a] has the number of its field's values
 * that are not missing, in the rows that pass the filter. Replace that by the aggregate.
 * Collective.
 */
HSLAB_NODISCARD enum hslab_status hslab_select_quantiles(const struct hslab_world *world,
                                                         struct hslab_table *table,
                                                         const struct hslab_aggregates *aggregates,
                                                         struct hslab_value *values,
                                                         struct hslab_error *err);
