/* The positions of a table's rows. */
#pragma once

#include <math.h>

#include "table/table.h"

struct hslab_positions {
    struct hslab_table *table;
    size_t dimensions;
    struct hslab_column axes[3];
    struct hslab_column vector; /* if they are all of one column, else it has no name */
    struct hslab_rows rows;
};

/*
 * Find positions in 1 to 3 dimensions, or in as many as there are if dimensions is 0: those that
 * list names (one vector, or a column for each axis), else position, Coordinates, or x, y and z in
 * either case. The leading columns of text with no header are renamed to serve.
 */
HSLAB_NODISCARD enum hslab_status hslab_positions_find(struct hslab_positions *positions,
                                                       struct hslab_table *table, const char *list,
                                                       size_t dimensions, struct hslab_error *err);

/* Have the table choose their columns, if it has not. */
HSLAB_NODISCARD enum hslab_status hslab_positions_include(const struct hslab_positions *positions,
                                                          struct hslab_error *err);

/* Fill out with n rows, each of them dimensions long. */
HSLAB_NODISCARD enum hslab_status hslab_positions_read(struct hslab_positions *positions,
                                                       size_t first, size_t n, double *out,
                                                       struct hslab_error *err);

/* The same into pool, wrapped into the table's periods if wrap. */
HSLAB_NODISCARD enum hslab_status hslab_positions_load(struct hslab_pool *pool, double **out,
                                                       struct hslab_positions *positions,
                                                       struct hslab_range rows, bool wrap,
                                                       struct hslab_error *err);

/*
 * The box around all finite coordinates, which is [0, 0] along an axis with none. If wrap is true,
 * it is the period along an axis that has one. Collective.
 */
HSLAB_NODISCARD enum hslab_status hslab_positions_bounds(const struct hslab_world *world,
                                                         struct hslab_positions *positions,
                                                         bool wrap, struct hslab_bounds *bounds,
                                                         struct hslab_error *err);

/* A coordinate's image from 0 up to a period, or itself if that is 0. */
static inline double hslab_wrapped(double x, double period)
{
    if (period == 0 || (x >= 0 && x < period))
        return x;
    x = fmod(x, period);
    return x >= 0 || isnan(x) ? x : x + period < period ? x + period : 0;
}

static inline bool hslab_is_finite_point(const double *point, size_t dimensions)
{
    bool finite = true;
    for (size_t axis = 0; axis < dimensions; axis++)
        finite &= isfinite(point[axis]) != 0;
    return finite;
}
