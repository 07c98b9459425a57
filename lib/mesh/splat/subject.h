/* What an image is made of: the rows of a table, each of which becomes a spot. */
#pragma once

#include "mesh/splat/camera.h"
#include "mesh/splat/spot.h"

/* What differs between particles and cells. Any thread may call these. */
struct hslab_brush {
    /* If not NULL, turn the position that was read into a point of space. */
    void (*locate)(const void *context, double size, double *point);

    /* Set how far a spot reaches from its centre along each side, as a length. */
    void (*reach)(const void *context, double size, double *lengths);

    /* Paint a spot that has some size. reach is by side, in pixels. */
    void (*paint)(const void *context, const struct hslab_spot *spot, const double *reach,
                  const struct hslab_strip *strip);

    const void *context;
};

struct hslab_subject {
    struct hslab_table *table; /* it has no filter */
    struct hslab_positions positions;
    struct hslab_column sizes; /* it has no name if all rows have the size below */
    double size;
    bool mean;
    struct hslab_column weights; /* of a mean; it has no name if every weight is 1 */
    struct hslab_brush brush;
    struct hslab_camera camera;
};

/* Some consecutive rows of a subject, in memory. Set pool, and zero the rest. */
struct hslab_subject_rows {
    struct hslab_pool *pool;
    size_t count;

    /* Private. */
    const struct hslab_column *column;
    struct hslab_buffer points;
    struct hslab_rows sizes, values, weights;
};

/* Read some rows, with their values in a column. If the column has no name, each value is 1. */
HSLAB_NODISCARD enum hslab_status hslab_subject_read(struct hslab_subject *subject,
                                                     const struct hslab_column *column,
                                                     struct hslab_range range,
                                                     struct hslab_subject_rows *rows,
                                                     struct hslab_error *err);

/* Set spots[i] for each i in a range of the rows that were read. Any thread may call. */
HSLAB_NODISCARD enum hslab_status hslab_subject_spots(const struct hslab_subject *subject,
                                                      const struct hslab_subject_rows *rows,
                                                      struct hslab_range range,
                                                      struct hslab_spot *spots,
                                                      struct hslab_error *err);

/* Set how far a spot of some size reaches along each side, in pixels. */
static inline void hslab_subject_reach(const struct hslab_subject *subject, double size,
                                       double *reach)
{
    subject->brush.reach(subject->brush.context, size, reach);
    for (size_t side = 0; side < 2; side++)
        reach[side] *= subject->camera.pixels_per_length[side];
}

/* Find the least and greatest coordinates that any row reaches, by side. Collective. */
HSLAB_NODISCARD enum hslab_status hslab_subject_bounds(const struct hslab_world *world,
                                                       struct hslab_subject *subject, double *low,
                                                       double *high, struct hslab_error *err);
