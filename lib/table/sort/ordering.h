/* What rows are sorted or grouped by, as keys made of 64-bit words. */
#pragma once

#include "table/positions.h"

enum hslab_curve_kind { HSLAB_MORTON, HSLAB_HILBERT, HSLAB_VOXELS, HSLAB_NO_CURVE };

/* Columns, and then perhaps the cell of a grid that the position is in. */
struct hslab_ordering {
    struct hslab_table *table;
    size_t words;
    struct hslab_key key;

    enum hslab_curve_kind curve;
    struct hslab_positions positions;
    double origin[3], width; /* of that grid's cells */

    struct hslab_rows rows;
};

/* Start with the columns in a comma-separated list, or with none if it is NULL. */
HSLAB_NODISCARD enum hslab_status hslab_ordering_start(struct hslab_ordering *ordering,
                                                       struct hslab_table *table, const char *list,
                                                       bool directed, struct hslab_error *err);

/* Add a word: the place along a curve that fills a cube around the positions. Collective. */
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
HSLAB_NODISCARD enum hslab_status hslab_ordering_make(struct hslab_ordering *ordering, size_t first,
                                                      size_t n, uint64_t *words,
                                                      struct hslab_error *err);
