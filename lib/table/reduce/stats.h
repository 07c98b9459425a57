/* Aggregates of a whole table. */
#pragma once

#include "par/collective.h"
#include "table/reduce/aggregate.h"

/*
 * Set values[a] to aggregate a of the rows that pass the table's filter. Every rank gets all the
 * values. Collective.
 */
HSLAB_NODISCARD enum hslab_status hslab_table_stats(const struct hslab_world *world,
                                                    struct hslab_table *table,
                                                    const struct hslab_aggregates *aggregates,
                                                    struct hslab_value *values,
                                                    struct hslab_error *err);
