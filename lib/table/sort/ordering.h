/*
 * What rows are sorted or grouped by. Whatever the types of the columns, each row gets a key of
 * unsigned 64-bit words, the most significant first, and rows are in order when their keys are.
 */
#pragma once

#include "table/positions.h"

/* How positions count. The first two are in the order of the choices of sort --curve. */
enum hslab_curve_kind {
    HSLAB_MORTON,  /* by their place along a Z-order curve */
    HSLAB_HILBERT, /* by their place along a Hilbert curve */
    HSLAB_VOXELS,  /* by the indices of the voxel that they are in */
    HSLAB_NO_CURVE /* not at all */
};

/* Rows go by some columns, and then perhaps by the cell of a grid that their position is in. */
struct hslab_ordering {
    struct hslab_table *table;
    size_t words;         /* in a whole key */
    struct hslab_key key; /* the columns */

    enum hslab_curve_kind curve;
    struct hslab_positions positions;
    double origin[3], width; /* the low corner of the grid, and the side of its cells */

    struct hslab_rows rows; /* for reading the columns */
    size_t threads;         /* that make the keys; 0 means 1 */
};

/*
 * Start with the columns in a comma-separated list, or with none if it is NULL. If directed, each
 * can end in :asc or :desc.
 */
HSLAB_NODISCARD enum hslab_status hslab_ordering_start(struct hslab_ordering *ordering,
                                                       struct hslab_table *table, const char *list,
                                                       bool directed, struct hslab_error *err);

/* The same with some of the table's columns, all ascending. The array is copied. */
HSLAB_NODISCARD enum hslab_status hslab_ordering_start_with(struct hslab_ordering *ordering,
                                                            struct hslab_table *table,
                                                            const struct hslab_column *columns,
                                                            size_t count, struct hslab_error *err);

/*
 * Add a word: the place along a curve that fills a cube around the positions. Rows whose position
 * is not finite come last. position is the list for hslab_positions_find(). Collective.
 */
HSLAB_NODISCARD enum hslab_status hslab_ordering_add_curve(struct hslab_ordering *ordering,
                                                           const struct hslab_world *world,
                                                           enum hslab_curve_kind curve,
                                                           const char *position,
                                                           struct hslab_error *err);

/*
 * Add a word for each axis: the key of a voxel's index as a float64, or of NaN for all of them if
 * the position is not finite. origin is as typed, or NULL for the least coordinates. Collective.
 */
HSLAB_NODISCARD enum hslab_status hslab_ordering_add_voxels(struct hslab_ordering *ordering,
                                                            const struct hslab_world *world,
                                                            double size, const char *origin,
                                                            const char *position,
                                                            struct hslab_error *err);

/* Make the keys of n rows. Word w of row first + i goes to words[w * n + i]. */
HSLAB_NODISCARD enum hslab_status hslab_ordering_make_keys(struct hslab_ordering *ordering,
                                                           size_t first, size_t n, uint64_t *words,
                                                           struct hslab_error *err);

/* Find the order of all the rows in memory; see par/sort.h. No keys are kept. Collective. */
HSLAB_NODISCARD enum hslab_status hslab_ordering_sort(
    struct hslab_pool *pool, struct hslab_sort **sort, const struct hslab_world *world,
    struct hslab_ordering *ordering, enum hslab_ties ties, struct hslab_error *err);
