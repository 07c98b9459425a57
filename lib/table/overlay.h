/*
 * An overlay is the usual result of an algorithm that adds columns to a table. It shows the chosen
 * columns of that base table, which are read only when they are wanted, and then the added ones,
 * which each rank holds in memory for its own rows. So it is a divided table.
 */
#pragma once

#include "table/positions.h"

struct hslab_overlay {
    struct hslab_table table; /* all its columns are chosen */
    const char *prefix;       /* put before the names of added columns */

    /* Private. */
    struct hslab_table *base;
    const size_t *sources;  /* the base's row for each of this rank's, or NULL if it is the same */
    const void **held;      /* each column's values for this rank, or NULL if the base has them */
    struct hslab_rows rows; /* for reading the base */
};

/*
 * Start *overlay, which must not move afterwards, on a base to which hslab_table_apply_filter() has
 * been applied. This rank's rows are its hslab_table_share() of the base. The overlay takes memory
 * from the base's pool. prefix may be NULL. Not collective.
 */
HSLAB_NODISCARD enum hslab_status hslab_overlay_start(struct hslab_overlay *overlay,
                                                      const struct hslab_world *world,
                                                      struct hslab_table *base, const char *prefix,
                                                      struct hslab_error *err);

/*
 * Replace this rank's rows by n copies of some of them. sources has their numbers in the base, in
 * ascending order and perhaps with repeats, and has to last as long as the overlay. Collective.
 */
void hslab_overlay_repeat(struct hslab_overlay *overlay, const struct hslab_world *world,
                          const size_t *sources, size_t n);

/*
 * Add a column, or fail if its name is taken. values has this rank's rows, and has to last as long
 * as the overlay. It may be NULL, if hslab_overlay_give() is called later.
 */
HSLAB_NODISCARD enum hslab_status hslab_overlay_add(struct hslab_overlay *overlay,
                                                    struct hslab_column column, const void *values,
                                                    struct hslab_error *err);

/* Give the values of an added column: the last if from_last is 0, the one before if it is 1 ... */
static inline void hslab_overlay_give(struct hslab_overlay *overlay, size_t from_last,
                                      const void *values)
{
    overlay->held[overlay->table.column_count - 1 - from_last] = values;
}

/*
 * Show other positions, in float64, in place of the base's. points has the coordinates of each of
 * this rank's rows together, and has to last as long as the overlay.
 */
HSLAB_NODISCARD enum hslab_status hslab_overlay_move(struct hslab_overlay *overlay,
                                                     const struct hslab_positions *positions,
                                                     const double *points, struct hslab_error *err);
