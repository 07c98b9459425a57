/* Cutting the rows of a bundle into units of work. Every rank finds the same ones. */
#pragma once

#include "events/hdf5/bundle.h"

/* A full task is the fewest whole chunks that have this much. */
#define HSLAB_TASK_BYTES HSLAB_MIB

/*
 * The unit of work: some rows of one column. Tasks go band by band, and item by item. A band is the
 * same share of the rows of every item.
 */
struct hslab_bundle_task {
    size_t band;
    size_t item;             /* which is also the skeleton's number for its dataset */
    struct hslab_range rows; /* in the dataset */
    size_t chunk_rows;       /* of the dataset */
    size_t bytes;
    size_t bytes_before; /* in all the earlier tasks */
};

static inline const struct hslab_column *hslab_task_column(const struct hslab_bundle *bundle,
                                                           const struct hslab_bundle_task *task)
{
    return bundle->items[task->item].column;
}

/*
 * Turn a task into the next one, or a zeroed task into the first. Returns false if there is none,
 * and bytes_before is then the size of the whole bundle.
 */
bool hslab_next_task(const struct hslab_bundle *bundle, struct hslab_bundle_task *task);

struct hslab_bundle_size {
    size_t bytes;
    size_t largest_chunk, largest_task; /* in bytes */
};

struct hslab_bundle_size hslab_measure_bundle(const struct hslab_bundle *bundle);

/*
 * Point *values at a task's rows. They are in buffer, which must have the room, or else where they
 * last as long as their table.
 */
HSLAB_NODISCARD enum hslab_status hslab_read_task(const struct hslab_bundle *bundle,
                                                  const struct hslab_bundle_task *task,
                                                  void *buffer, const void **values,
                                                  struct hslab_error *err);
