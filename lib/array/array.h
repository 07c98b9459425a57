/*
 * An array: fields over any number of named axes, each of which has coordinates. NetCDF files hold
 * such arrays. Unlike a mesh it knows nothing of space, so its axes can be time, stations or
 * members of an ensemble. For a tool that needs space, up to three axes are made into a mesh.
 *
 * The structure holds the coordinates, but no values. Any rank can read any box of a field, which
 * then comes from files or is computed. Reads should be large, and should end where the chunks of
 * the files do; tiles.h finds such boxes. An array that is an input also has a table (rows.h).
 */
#pragma once

#include "array/axis.h"
#include "table/table.h"

/* The cells with start <= index < start + count along each axis. */
struct hslab_array_box {
    size_t start[HSLAB_MAX_RANK];
    size_t count[HSLAB_MAX_RANK];
};

/* The indices along an axis at which chunks start, from 0 up. With none, any place will do. */
struct hslab_edges {
    const size_t *starts;
    size_t count;
};

struct hslab_ndarray {
    struct hslab_pool *pool;
    const char *name; /* for messages */

    size_t rank; /* with 0, the array has one cell */
    struct hslab_axis axes[HSLAB_MAX_RANK];
    struct hslab_edges edges[HSLAB_MAX_RANK];

    /* The axes that a selection has dropped. Each still has its one coordinate. */
    struct hslab_axis dropped[HSLAB_MAX_RANK];
    size_t dropped_count;

    struct hslab_column *fields; /* each describes one value for each cell */
    size_t field_count;
    struct hslab_facts facts;

    size_t threads;    /* that work on it */
    size_t tile_cells; /* how many cells are best read at once */

    /* Fill out, in C order, with a box of a field. The box is not empty. Not collective. */
    enum hslab_status (*read)(struct hslab_ndarray *array, size_t field,
                              const struct hslab_array_box *box, void *out,
                              struct hslab_error *err);
    void *reader; /* the state of read() */

    const char *activity;      /* what the progress line calls computing it, or NULL */
    struct hslab_table *table; /* its cells as rows, if it is an input */
};

/* The box of all the cells. */
struct hslab_array_box hslab_array_whole(const struct hslab_ndarray *array);

/* The product of a box's counts along axes first to end - 1. It saturates. */
size_t hslab_array_box_size(const struct hslab_array_box *box, size_t first, size_t end);

/* Set the number of threads, and a size of tile that gives them all work. */
void hslab_array_use_threads(struct hslab_ndarray *array, size_t threads);

/* Start an algorithm's result in pool, with all that an input has but its fields and reader. */
HSLAB_NODISCARD enum hslab_status hslab_array_new_like(struct hslab_pool *pool,
                                                       struct hslab_ndarray **result,
                                                       const struct hslab_ndarray *input,
                                                       struct hslab_error *err);

/* Append a field. */
HSLAB_NODISCARD enum hslab_status hslab_array_add_field(struct hslab_ndarray *array,
                                                        struct hslab_column field,
                                                        struct hslab_error *err);

/* Take an axis out of the list. */
void hslab_array_remove_axis(struct hslab_ndarray *array, size_t axis);

/* Let a column have missing values. Integers that might need all their range become int64. */
void hslab_allow_missing(struct hslab_column *column);
