/* Copying a table to where any rank can read any of its rows, however large it is. */
#pragma once

#include "table/table.h"

/*
 * Make a table in pool with a copy of the chosen columns of another, which may be streamed, divided
 * or filtered. The values are in every rank's memory if they take at most most_in_memory bytes, and
 * are otherwise in a spill file, which goes when pool is released. The copy shares only the texts
 * that describe the columns and the facts with the original. Collective.
 */
HSLAB_NODISCARD enum hslab_status hslab_table_store(struct hslab_pool *pool,
                                                    struct hslab_table **stored,
                                                    const struct hslab_world *world,
                                                    struct hslab_table *table,
                                                    size_t most_in_memory, struct hslab_error *err);
