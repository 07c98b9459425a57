/* --index on a table: taking rows by their numbers, as numpy slices an array. */
#pragma once

#include "table/table.h"

/*
 * Make a table consist of the rows that a text such as 10:20, ::-2 or -1 names. The table has no
 * filter, and any rank can read any of its rows.
 */
HSLAB_NODISCARD enum hslab_status hslab_table_index(struct hslab_table *table, const char *text,
                                                    struct hslab_error *err);
