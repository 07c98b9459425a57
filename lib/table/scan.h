/*
 * The two ways to obey a table's filter. A scan goes through the rows once, in batches, and leaves
 * out those that fail:
 *
 *     struct hslab_scan scan = {.table = table, .left = hslab_table_share(world, table)};
 *     while (scan.left.begin < scan.left.end) {
 *         hslab_scan_next(&scan, err);
 *         hslab_scan_read(&scan, &column, true, &rows, err);        gives scan.count rows
 *     }
 *
 * An algorithm that reads rows by number calls hslab_table_apply_filter() first instead.
 */
#pragma once

#include "table/table.h"

/* To start, set table, left and perhaps most_rows, and zero the rest. */
struct hslab_scan {
    struct hslab_table *table;
    struct hslab_range left; /* the rows that are still to come */
    size_t most_rows;        /* in a batch, from hslab_batch_rows(); 0 means HSLAB_BATCH */
    size_t count;            /* how many rows of the current batch pass */

    /* Private. */
    struct hslab_range batch;
    uint32_t kept[HSLAB_BATCH]; /* the offsets in the batch of the rows that pass */
};

/* Take the rows of the next batch off the start of *left. */
struct hslab_range hslab_scan_cut(const struct hslab_table *table, struct hslab_range *left,
                                  size_t most_rows);

/* Move on to the next batch, in which there may be no row that passes. */
HSLAB_NODISCARD enum hslab_status hslab_scan_next(struct hslab_scan *scan, struct hslab_error *err);

/* Read the current batch's rows that pass, in the column's own type or as doubles. */
HSLAB_NODISCARD enum hslab_status hslab_scan_read(const struct hslab_scan *scan,
                                                  const struct hslab_column *column, bool doubles,
                                                  struct hslab_rows *rows, struct hslab_error *err);

/*
 * Get a table ready to be read by number: make it consist of the rows that pass, and have no
 * filter. That takes one pass over the columns that the filter uses. A streamed table is first held
 * in memory; see hold.h. Find columns only after this call. Collective.
 */
HSLAB_NODISCARD enum hslab_status hslab_table_apply_filter(const struct hslab_world *world,
                                                           struct hslab_table *table,
                                                           struct hslab_error *err);
