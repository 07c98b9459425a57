/* Bins that depend on the data. Each function makes a pass over the rows that pass the filter. */
#pragma once

#include "table/sort/keyset.h"
#include "table/table.h"

/*
 * Replace *text, which is N or N:log, by LO:HI:N or LO:HI:N:log. The ends are the least and the
 * greatest of a column's values that are finite and, for a logarithm, above 0. Collective.
 */
HSLAB_NODISCARD enum hslab_status hslab_survey_range(struct hslab_pool *pool, const char **text,
                                                     const struct hslab_world *world,
                                                     struct hslab_table *table,
                                                     const struct hslab_column *column,
                                                     struct hslab_error *err);

/* Give every rank a set, in pool, of a key's distinct values in ascending order. Collective. */
HSLAB_NODISCARD enum hslab_status hslab_survey_values(
    struct hslab_pool *pool, struct hslab_keyset *values, const struct hslab_world *world,
    struct hslab_table *table, const struct hslab_key *key, struct hslab_error *err);
