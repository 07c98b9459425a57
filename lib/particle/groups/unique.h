/* Grouping the rows of a table that are equal in some columns. */
#pragma once

#include "par/forest.h"
#include "table/table.h"

/*
 * The nodes of a new forest are the rows of a table that has no filter. Make each node's parent
 * the first row that has the same values in a comma-separated list of columns. Collective.
 */
HSLAB_NODISCARD enum hslab_status hslab_join_equal_rows(struct hslab_forest *forest,
                                                        struct hslab_table *table,
                                                        const char *columns, size_t memory,
                                                        struct hslab_error *err);
