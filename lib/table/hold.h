/* Keeping a streamed table in memory, so that one algorithm's result can be another's input. */
#pragma once

#include "table/table.h"

/*
 * Run a table's stream, and turn it into a divided table that can be read by number. Each rank is
 * left with its hslab_my_share() of the rows of the chosen columns, in the table's pool. Those
 * become the only columns, so columns that were found earlier have to be found again. A table that
 * is not streamed is left alone. hslab_table_apply_filter() calls this. Collective.
 */
HSLAB_NODISCARD enum hslab_status hslab_table_hold(const struct hslab_world *world,
                                                   struct hslab_table *table,
                                                   struct hslab_error *err);
