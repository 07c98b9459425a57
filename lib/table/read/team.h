/*
 * A scan by a team of threads, for work that does not depend on the order of the rows.
 *
 * Only one thread may use a table's reader. So each step has the calling thread fetch the stored
 * values of some batches, which costs nothing where they are mapped. Each thread then reads those
 * through a table of its own, in which it computes the filter and the defined columns. Where
 * fetching is much of the work, as in a mesh, the table gives each thread a reader instead.
 */
#pragma once

#include "table/scan.h"

struct hslab_team;

/* What a table's copier points at. It is ignored once the table has been given another read(). */
struct hslab_reader_copier {
    hslab_row_reader *read;

    /* Whether threads should read these stored columns themselves. */
    bool (*suits)(const struct hslab_table *table, const struct hslab_column *columns,
                  size_t count);

    /* Make a reader that one thread can use for those columns while others use theirs. */
    enum hslab_status (*copy)(struct hslab_pool *pool, void **reader,
                              const struct hslab_table *table, struct hslab_error *err);
};

/* How many threads suit a scan of this many rows. */
size_t hslab_team_size(const struct hslab_world *world, size_t rows);

/* Start a team that can read count columns of a table, and no others. */
HSLAB_NODISCARD enum hslab_status hslab_team_start(struct hslab_pool *pool,
                                                   struct hslab_team **team,
                                                   struct hslab_table *table,
                                                   const struct hslab_column *columns, size_t count,
                                                   size_t threads, struct hslab_error *err);

/*
 * The table in which a thread has to find the columns that it reads. Thread 0 can also use those
 * that were found in the original.
 */
const struct hslab_table *hslab_team_table(const struct hslab_team *team, size_t thread);

/* Takes a batch in which some rows pass. It runs as a task of hslab_parallel_for(). */
typedef enum hslab_status hslab_batch_visitor(void *context, const struct hslab_scan *scan,
                                              size_t thread, struct hslab_error *err);

/*
 * Visit some batches, of at most batch_rows each, from the start of *left, and move that start past
 * them. *left must not be empty.
 */
HSLAB_NODISCARD enum hslab_status hslab_team_step(struct hslab_team *team, struct hslab_range *left,
                                                  size_t batch_rows, hslab_batch_visitor *visit,
                                                  void *context, struct hslab_error *err);
