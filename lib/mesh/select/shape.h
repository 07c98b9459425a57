/*
 * Regions of space, as the cells of each level that they select. See hslab-chunk(1).
 *
 * A block's selected cells are found in up to three steps, each dearer than the one before:
 * hslab_shape_clip() shrinks the block's box, hslab_shape_fills() says whether all the remaining
 * cells are selected, and if they are not, hslab_shape_mask() tests them one by one.
 */
#pragma once

#include "mesh/mesh.h"
#include "pipe/manifest.h"

enum hslab_shape_kind {
    HSLAB_BOX,    /* the cells of its span; slices and points are boxes too */
    HSLAB_SPHERE, /* the cells whose centres it holds, and the cell that holds its centre */
    HSLAB_RAY     /* the cells that a straight segment passes through */
};

struct hslab_shape {
    enum hslab_shape_kind kind;

    /*
     * By level, the shape's span: a box around its cells. Along a periodic axis a span may reach
     * outside the domain, and stands for all its periodic images.
     */
    struct hslab_box spans[HSLAB_MAX_LEVELS];

    /* For a sphere. */
    double centre[3];
    double radius_squared; /* the largest squared distance that is within the radius */
    struct hslab_box centre_cells[HSLAB_MAX_LEVELS]; /* by level; empty outside the domain */

    /* For a ray: its ends, counted in cells of a level. */
    size_t level;
    double from[3];
    double to[3];
};

/* Shrink a box of a level, keeping every cell that the shape has. It may keep others too. */
void hslab_shape_clip(const struct hslab_shape *shape, const struct hslab_mesh *mesh, size_t level,
                      struct hslab_box *box);

/* Whether the shape surely has every cell of a box, which has been clipped and is not empty. */
bool hslab_shape_fills(const struct hslab_shape *shape, const struct hslab_mesh *mesh, size_t level,
                       const struct hslab_box *box);

/*
 * Set to 0 the bytes of the cells that the shape lacks, in a mask over a clipped box. axes lists
 * the mask's axes from the slowest to the fastest. squares is work space, with room for the sum of
 * the box's three extents.
 */
void hslab_shape_mask(const struct hslab_shape *shape, const struct hslab_mesh *mesh, size_t level,
                      const struct hslab_patch *mask, const size_t *axes, double *squares);

/*
 * Whether a ray passes through a box of a level. If so, *enter and *leave are where it enters and
 * leaves the box, as fractions of its length.
 */
bool hslab_ray_crosses(const struct hslab_shape *ray, const struct hslab_mesh *mesh, size_t level,
                       const struct hslab_box *box, double *enter, double *leave);

/*
 * Tabulate the squared offsets of a box's cells from a centre, or from its nearest periodic image.
 * squares[axis][i] becomes the square along an axis for the box's i-th cell on it. The three tables
 * are stored in room, which must hold the sum of the box's extents.
 */
void hslab_squares(const double **squares, double *room, const struct hslab_mesh *mesh,
                   size_t level, const struct hslab_box *box, const double *centre);

/*
 * For the row of cells that runs from cell along an axis, give two terms such that the squared
 * distance of its i-th cell is squares[along][i] + terms[0] + terms[1]. That sum rounds as
 * (x + y) + z does whichever axis the row has, so the order of storage changes no result.
 */
static inline void hslab_row_terms(double *terms, const double *const *squares,
                                   const struct hslab_box *box, const int64_t *cell, size_t along)
{
    const size_t first_other = along == 0 ? 1 : 0;
    const size_t second_other = along == 2 ? 1 : 2;
    terms[0] = squares[first_other][cell[first_other] - box->low[first_other]];
    terms[1] = squares[second_other][cell[second_other] - box->low[second_other]];
    if (along == 2) {
        terms[0] += terms[1];
        terms[1] = 0;
    }
}
