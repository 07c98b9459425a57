/* The positions of a table's rows, whether they are one column of vectors or a column for each
 * axis. */
#pragma once

#include <math.h>

#include "table/table.h"

struct hslab_positions {
    struct hslab_table *table;
    size_t dimensions;           /* 1 to 3 */
    struct hslab_column axes[3]; /* each a column of scalars, or a component of vector */
    struct hslab_column
        vector;             /* the column that has all the axes; its name is NULL if none does */
    struct hslab_rows rows; /* for reading them */
};

/*
 * Find positions in 1 to 3 dimensions or, if dimensions is 0, in as many as there are. list names
 * one vector, or a column for each axis. If it is NULL, they are those of --position, or else
 * those of points/roles.h, and the leading columns of text with no header are renamed x, y and z.
 */
HSLAB_NODISCARD enum hslab_status hslab_positions_find(struct hslab_positions *positions,
                                                       struct hslab_table *table, const char *list,
                                                       size_t dimensions, struct hslab_error *err);

/*
 * Likewise find velocities, which are read as positions are. If list is NULL, take at most
 * most_columns of those that have the role. With none, *velocities is all zero.
 */
HSLAB_NODISCARD enum hslab_status hslab_velocities_find(struct hslab_positions *velocities,
                                                        struct hslab_table *table, const char *list,
                                                        size_t most_columns,
                                                        struct hslab_error *err);

/* Add the positions' columns to the table's chosen ones, if they are not among them. */
HSLAB_NODISCARD enum hslab_status hslab_positions_include(const struct hslab_positions *positions,
                                                          struct hslab_error *err);

/* Fill out with the points of rows [first, first + n). Each point's coordinates are together. */
HSLAB_NODISCARD enum hslab_status hslab_positions_read(struct hslab_positions *positions,
                                                       size_t first, size_t n, double *out,
                                                       struct hslab_error *err);

/* The same into a new array in pool. If wrap is true, points are wrapped into the table's box. */
HSLAB_NODISCARD enum hslab_status hslab_positions_load(struct hslab_pool *pool, double **out,
                                                       struct hslab_positions *positions,
                                                       struct hslab_range rows, bool wrap,
                                                       struct hslab_error *err);

bool hslab_all_axes_wrap(const struct hslab_positions *positions);

/*
 * The box around all finite coordinates, which is [0, 0] along an axis with none. If wrap is true,
 * it is the table's own box along an axis that has a period. Collective.
 */
HSLAB_NODISCARD enum hslab_status hslab_positions_bounds(const struct hslab_world *world,
                                                         struct hslab_positions *positions,
                                                         bool wrap, struct hslab_bounds *bounds,
                                                         struct hslab_error *err);

/* A coordinate's periodic image in [0, period), or the coordinate itself if the period is 0. */
static inline double hslab_wrapped(double x, double period)
{
    if (period == 0 || (x >= 0 && x < period))
        return x;

    x = fmod(x, period);
    if (x >= 0 || isnan(x))
        return x;
    return x + period < period ? x + period : 0; /* a tiny negative x rounds up to the period */
}

/* A coordinate's periodic image in a table's box. One that is inside keeps its bits. */
static inline double hslab_wrap_into_box(const struct hslab_table *table, size_t axis, double x)
{
    const double low = table->box_low[axis];
    const double high = low + table->period[axis];
    if (table->period[axis] == 0 || (x >= low && x < high))
        return x;
    const double image = low + hslab_wrapped(x - low, table->period[axis]);
    return image >= high ? low : image; /* the sum can round up to the wall */
}

static inline bool hslab_is_finite_point(const double *point, size_t dimensions)
{
    /* This is called for every particle, so it has no branch. */
    bool finite = true;
    for (size_t axis = 0; axis < dimensions; axis++)
        finite &= isfinite(point[axis]) != 0;
    return finite;
}
