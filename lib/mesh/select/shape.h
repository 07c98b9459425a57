/*
 * Regions of space, as the cells of each level that they select. See hslab-chunk(1).
 *
 * A block's selected cells are found in up to three steps, each dearer than the one before:
 * hslab_shape_clip() shrinks the block's box, hslab_shape_fills() says whether all the remaining
 * cells are selected, and if they are not, hslab_shape_mask() tests them one by one.
 */
#pragma once

#include "mesh/space/distance.h"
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

    /* For a ray: its ends, counted in cells of a level; but along an uneven axis, as given. */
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
 * the mask's axes from the slowest to the fastest. room is work space, of the size that
 * hslab_distances_room() gives.
 */
void hslab_shape_mask(const struct hslab_shape *shape, const struct hslab_mesh *mesh, size_t level,
                      const struct hslab_patch *mask, const size_t *axes, double *room);

/*
 * Whether a ray passes through a box of a level. If so, *enter and *leave are where it enters and
 * leaves the box, as fractions of its length.
 */
bool hslab_ray_crosses(const struct hslab_shape *ray, const struct hslab_mesh *mesh, size_t level,
                       const struct hslab_box *box, double *enter, double *leave);
