/* Reading the rows of a table that pass its filter. */
#pragma once

#include "table/table.h"

/* Batches of a range of rows. Zero it but for table and left, and go on while any are left. */
struct hslab_scan {
    struct hslab_table *table;
    struct hslab_range left;
    size_t count; /* rows of the batch that pass */

    /* Private. */
    struct hslab_range batch;
    uint32_t kept[HSLAB_BATCH];
};

HSLAB_NODISCARD enum hslab_status hslab_scan_next(struct hslab_scan *scan, struct hslab_error *err);

/* Read a column's rows that pass, as they are or as doubles. */
HSLAB_NODISCARD enum hslab_status hslab_scan_read(const struct hslab_scan *scan,
                                                  const struct hslab_column *column, bool doubles,
                                                  struct hslab_rows *rows, struct hslab_error *err);

/*
 * For tools that address rows by number: make a table consist of the rows that pass, and have no
 * filter. That takes one pass over the columns that the filter uses. A streamed table is
 * first held in memory; see hold.h. Collective.
 */
HSLAB_NODISCARD enum hslab_status hslab_table_apply_filter(const struct hslab_world *world,
                                                           struct hslab_table *table,
                                                           struct hslab_error *err);
