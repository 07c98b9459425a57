/*
 * A bundle is rows of many tables, to be written into one HDF5 file as a dataset for each
 * column. The tables may differ greatly in size, so the ranks share the work by
 * bytes. Every rank must be able to read every row.
 *
 * Contiguous datasets are written by all the ranks. If the rows come from many files, the work goes
 * band by band: the first rows of every column, then the next, so that a rank needs few files.
 * Chunks are compressed by all the ranks and their threads, and are then written by rank 0, in an
 * order that does not depend on the ranks.
 */
#pragma once

#include "table/table.h"

/* The rows of one dataset. */
struct hslab_bundle_item {
    struct hslab_table *table;
    const struct hslab_column *column; /* a whole one, which the table's read() gives */
    struct hslab_range rows;
    bool for_any_thread; /* several threads may read it at once */
};

/* Something that rank 0 writes with HDF5, when everything has been declared. */
typedef enum hslab_status hslab_bundle_writer(void *context, hid_t file, struct hslab_error *err);

struct hslab_bundle_step {
    hslab_bundle_writer *write;
    void *context;
};

struct hslab_bundle {
    /* Set these, and zero the rest. */
    struct hslab_pool *pool;
    const struct hslab_world *world;
    struct hslab_skeleton *skeleton; /* all its numbered datasets must be the bundle's items */
    size_t source_count; /* the files whose rows follow one another in the tables; 0 counts as 1 */

    struct hslab_bundle_item *items;
    size_t count;
    struct hslab_bundle_step *steps;
    size_t step_count;
};

/* Declare a group with a dataset for each of a table's chosen columns. */
HSLAB_NODISCARD enum hslab_status hslab_bundle_add(struct hslab_bundle *bundle, const char *group,
                                                   struct hslab_table *table,
                                                   struct hslab_error *err);

/* The same for a table whose read() may run as several tasks of hslab_parallel_for() at once. */
HSLAB_NODISCARD enum hslab_status hslab_bundle_add_for_threads(struct hslab_bundle *bundle,
                                                               const char *group,
                                                               struct hslab_table *table,
                                                               struct hslab_error *err);

/* Declare a dataset with some rows of one column, which has to last as long as the bundle. */
HSLAB_NODISCARD enum hslab_status hslab_bundle_add_column(
    struct hslab_bundle *bundle, const char *path, struct hslab_table *table,
    const struct hslab_column *column, struct hslab_range rows, struct hslab_error *err);

/* Give the rows of the dataset that the caller has just declared in the skeleton. */
HSLAB_NODISCARD enum hslab_status hslab_bundle_add_declared(struct hslab_bundle *bundle,
                                                            struct hslab_table *table,
                                                            const struct hslab_column *column,
                                                            struct hslab_range rows,
                                                            struct hslab_error *err);

/* Every rank adds the same steps. */
HSLAB_NODISCARD enum hslab_status hslab_bundle_add_step(struct hslab_bundle *bundle,
                                                        hslab_bundle_writer *write, void *context,
                                                        struct hslab_error *err);

/*
 * End the declarations, on whose success the ranks have agreed, and write the rows. A process that
 * is alone may give several bundles of one style, for its threads to write side by side.
 * Collective.
 */
HSLAB_NODISCARD enum hslab_status hslab_bundles_write(const struct hslab_bundle *bundles,
                                                      size_t count, struct hslab_error *err);
