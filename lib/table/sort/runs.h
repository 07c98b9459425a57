/*
 * Records in a spill file, which are written in one order and read in another.
 *
 * A rank groups a batch of records by bucket and writes the whole batch at once, as a run. The part
 * of a run that is in one bucket is a piece. When all the runs are written, the holder of each
 * bucket is told where its pieces are, and reads them as if they followed one another:
 *
 *     in the file   | 0 0 1 2 2 | 0 1 1 1 2 | 0 2 2 2 2 |      three runs
 *     as it is read | 0 0 0 0 | 1 1 1 1 | 2 2 2 2 2 2 2 |      three buckets
 *
 * So the writes are large and contiguous, however many ranks and buckets there are.
 */
#pragma once

#include "par/blocks.h"
#include "pipe/spill.h"

struct hslab_runs {
    struct hslab_pool *pool; /* holds everything here, and nothing else */
    size_t record_bytes;

    /* Once the runs are sealed. Rows are numbered bucket after bucket, through all the ranks. */
    struct hslab_blocks buckets;
    size_t *bucket_starts; /* the first row of each of this rank's buckets, then the end */

    /* Private. */
    struct hslab_spill spill;
    size_t piece_count;
    struct hslab_run_piece
        *pieces;             /* those that were written here, and later those that are read */
    uint32_t *piece_buckets; /* until the runs are sealed */
    size_t *piece_starts;    /* once they are sealed: each piece's first row */
};

/* Make a file with room for some records, in a new subpool of pool. Collective. */
HSLAB_NODISCARD enum hslab_status hslab_runs_create(struct hslab_pool *pool,
                                                    struct hslab_runs **runs,
                                                    const struct hslab_world *world, size_t rows,
                                                    size_t record_bytes, struct hslab_error *err);

/* How a run is grouped. The records of bucket first_bucket + b end before row ends[b]. */
struct hslab_run {
    const size_t *ends;
    size_t first_bucket, bucket_count;
};

/*
 * Announce a run at a place in the file, counted in records. A bucket's rows are read in the order
 * of the ranks that announced them, and then of the calls.
 */
HSLAB_NODISCARD enum hslab_status hslab_runs_add(struct hslab_runs *runs, size_t place,
                                                 const struct hslab_run *run,
                                                 struct hslab_error *err);

/* Write n records of a run, from a place in the file on. */
HSLAB_NODISCARD enum hslab_status hslab_runs_write(struct hslab_runs *runs, size_t place, size_t n,
                                                   const char *records, struct hslab_error *err);

/* End the writing. runs->buckets has to be set by then. Collective. */
HSLAB_NODISCARD enum hslab_status hslab_runs_seal(struct hslab_runs *runs, struct hslab_error *err);

/* The rows of one of this rank's buckets. */
static inline struct hslab_range hslab_runs_rows(const struct hslab_runs *runs, size_t bucket)
{
    const size_t *start = runs->bucket_starts + (bucket - runs->buckets.local.begin);
    return (struct hslab_range){.begin = start[0], .end = start[1]};
}

/* Read the records of n rows, which are in this rank's buckets. */
HSLAB_NODISCARD enum hslab_status hslab_runs_read(const struct hslab_runs *runs, size_t first,
                                                  size_t n, char *records, struct hslab_error *err);

/* Delete the file and release the runs, which no rank may still be reading. */
void hslab_runs_discard(struct hslab_runs *runs);
