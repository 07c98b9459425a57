/* Synthetic tables. */
#pragma once

#include "table/table.h"

/*
 * A table with a random int64 id, and a position x, y, z that is uniform in the unit cube. A value
 * is computed when it is read, from only the seed, its column and its row. Collective.
 */
HSLAB_NODISCARD enum hslab_status hslab_table_generate(struct hslab_pool *pool,
                                                       struct hslab_table **result,
                                                       const struct hslab_world *world, size_t rows,
                                                       uint64_t seed, struct hslab_error *err);
