/*
 * A bundle is rows of many tables, to be written into one HDF5 file as a group for each table and a
 * dataset for each column. The tables may differ greatly in size, so the ranks share the work by
 * bytes. Every rank must be able to read every row.
 *
 * Contiguous datasets are written by all the ranks. If the rows come from many files, the work goes
 * band by band: the first rows of every column, then the next, so that a rank needs few files.
 * Chunks are compressed by all the ranks and their threads, and are then written by rank 0, in an
 * order that does not depend on the ranks.
 */
#pragma once

#include "table/table.h"

struct hslab_bundle_item {
    struct hslab_table *table;
    struct hslab_range rows;
};

struct hslab_bundle {
    /* Set these, and zero the rest. */
    struct hslab_pool *pool;
    const struct hslab_world *world;
    struct hslab_skeleton *skeleton; /* all its datasets must be declared through the bundle */
    size_t source_count; /* the files whose rows follow one another in the tables; 0 counts as 1 */

    struct hslab_bundle_item *items;
    size_t count;
};

/* Declare a group with a table's attributes, and with some rows of its chosen columns. */
HSLAB_NODISCARD enum hslab_status hslab_bundle_add_rows(struct hslab_bundle *bundle,
                                                        const char *group,
                                                        struct hslab_table *table,
                                                        struct hslab_range rows,
                                                        struct hslab_error *err);

/* The same, with all the rows. */
HSLAB_NODISCARD enum hslab_status hslab_bundle_add(struct hslab_bundle *bundle, const char *group,
                                                   struct hslab_table *table,
                                                   struct hslab_error *err);

/* End the declarations, on whose success the ranks have agreed, and write the rows. Collective. */
HSLAB_NODISCARD enum hslab_status hslab_bundle_write(const struct hslab_bundle *bundle,
                                                     struct hslab_error *err);
