/*
 * Writing parts of many tables into one HDF5 file, compressed or not, with the work shared by
 * bytes.
 */
#pragma once

#include "table/table.h"

/* Zero it but for the first three members. */
struct hslab_bundle {
    struct hslab_pool *pool;
    const struct hslab_world *world;
    struct hslab_skeleton *skeleton; /* which has no other datasets */

    struct hslab_bundled {
        struct hslab_table *table;
        struct hslab_range rows;
    } * items;
    size_t count;
};

/* Declare a group with the table's attributes, and with some rows of its chosen columns. */
HSLAB_NODISCARD enum hslab_status hslab_bundle_add(struct hslab_bundle *bundle, const char *group,
                                                   struct hslab_table *table,
                                                   struct hslab_range rows,
                                                   struct hslab_error *err);

/*
 * End the declarations, on whose success the ranks have agreed, and write all the rows. Chunks are
 * made on every rank, and written in one order by the first. Collective.
 */
HSLAB_NODISCARD enum hslab_status hslab_bundle_write(const struct hslab_bundle *bundle,
                                                     struct hslab_error *err);
