/*
 * A table's chosen columns, with more that each rank holds in memory for its own rows. A rank can
 * read only those rows, so an overlay is for saving and sorting.
 */
#pragma once

#include "table/positions.h"

struct hslab_overlay {
    struct hslab_table table;
    const char *prefix; /* of the names of added columns, or NULL */

    /* Private. */
    struct hslab_table *base;
    const size_t *sources;
    const void **held; /* by column, or NULL for the base's */
    struct hslab_rows rows;
};

/*
 * Start *overlay, which must not move afterwards, with the rows of a base that has no filter. It
 * takes memory from the base's pool.
 */
HSLAB_NODISCARD enum hslab_status hslab_overlay_start(struct hslab_overlay *overlay,
                                                      const struct hslab_world *world,
                                                      struct hslab_table *base, const char *prefix,
                                                      struct hslab_error *err);

/*
 * Make this rank's rows n copies of some of those it had: their numbers in the base are in sources,
 * in ascending order. Collective.
 */
void hslab_overlay_repeat(struct hslab_overlay *overlay, const struct hslab_world *world,
                          const size_t *sources, size_t n);

/* Add a column, unless its name is taken. values may be NULL, to be given later. */
HSLAB_NODISCARD enum hslab_status hslab_overlay_add(struct hslab_overlay *overlay,
                                                    struct hslab_column column, const void *values,
                                                    struct hslab_error *err);

/* Give the values of the column that was added so many before the last. */
static inline void hslab_overlay_give(struct hslab_overlay *overlay, size_t before,
                                      const void *values)
{
    overlay->held[overlay->table.column_count - 1 - before] = values;
}

/* Show points, in float64, in place of the base's positions. */
HSLAB_NODISCARD enum hslab_status hslab_overlay_move(struct hslab_overlay *overlay,
                                                     const struct hslab_positions *positions,
                                                     const double *points, struct hslab_error *err);
