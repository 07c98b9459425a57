/* Columns that have the same value in every row. */
#pragma once

#include "table/table.h"

/* For a format's reader: add such a column of float64 to a table that already has its read(). */
HSLAB_NODISCARD enum hslab_status hslab_table_add_constant(struct hslab_table *table,
                                                           const char *name, double value,
                                                           struct hslab_error *err);
