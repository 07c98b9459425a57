/* Regions of space, as the cells of each level that they select. See hslab-chunk(1). */
#pragma once

#include "mesh/mesh.h"
#include "pipe/manifest.h"

struct hslab_shape {
    enum { HSLAB_BOX, HSLAB_SPHERE, HSLAB_RAY } kind; /* slices and points are boxes */

    /* By level, a box around its cells. Along a periodic axis, it stands for all its images. */
    struct hslab_box spans[HSLAB_MAX_LEVELS];

    double centre[3];
    double reach;                             /* the largest squared distance within the radius */
    struct hslab_box homes[HSLAB_MAX_LEVELS]; /* by level, the cell with the centre, if any */

    size_t level; /* in whose cells a ray's ends are */
    double from[3], to[3];
};

/* Parse a step called sphere, box, slice, point or ray. */
HSLAB_NODISCARD enum hslab_status hslab_shape_parse(struct hslab_shape *shape,
                                                    const struct hslab_mesh *mesh,
                                                    struct hslab_step step,
                                                    struct hslab_error *err);

/* Shrink a box of a level around the cells that the shape may have in it. */
void hslab_shape_clip(const struct hslab_shape *shape, const struct hslab_mesh *mesh, size_t level,
                      struct hslab_box *box);

/* Whether the shape has every cell of a clipped box that is not empty. */
bool hslab_shape_fills(const struct hslab_shape *shape, const struct hslab_mesh *mesh, size_t level,
                       const struct hslab_box *box);

/*
 * Clear the bytes of the cells that the shape lacks, in a mask that is contiguous along the last of
 * axes. squares has room for the box's three extents together.
 */
void hslab_shape_mask(const struct hslab_shape *shape, const struct hslab_mesh *mesh, size_t level,
                      const struct hslab_patch *mask, const size_t *axes, double *squares);

/* Where a ray enters and leaves a box, as fractions of its length. Returns whether it does. */
bool hslab_ray_crosses(const struct hslab_shape *ray, const struct hslab_mesh *mesh, size_t level,
                       const struct hslab_box *box, double *enter, double *leave);

/*
 * For each axis, the squared offsets from a centre, or its nearest image, of a box's cells. They go
 * one axis after another into room, and squares points at each.
 */
void hslab_squares(const double **squares, double *room, const struct hslab_mesh *mesh,
                   size_t level, const struct hslab_box *box, const double *centre);

/*
 * The two terms that complete the squared distances along a row, when added in turn. They are such
 * that x, y and z are always added in that order, whichever is the row's axis.
 */
static inline void hslab_row_terms(double *terms, const double *const *squares,
                                   const struct hslab_box *box, const int64_t *cell, size_t along)
{
    const size_t other = along ? 0 : 1, last = along == 2 ? 1 : 2;
    terms[0] = squares[other][cell[other] - box->low[other]];
    terms[1] = squares[last][cell[last] - box->low[last]];
    if (along == 2) {
        terms[0] += terms[1];
        terms[1] = 0;
    }
}
