/* Sorting a table. */
#pragma once

#include "store/output.h"
#include "table/table.h"

/*
 * Write the chosen columns in stable order of the comma-separated keys. A rank holds its share of
 * the keys and of one column at a time, and fails if that would exceed memory bytes. Collective.
 */
HSLAB_NODISCARD enum hslab_status hslab_table_sort(struct hslab_output *out,
                                                   struct hslab_table *table, const char *keys,
                                                   size_t memory, struct hslab_error *err);
