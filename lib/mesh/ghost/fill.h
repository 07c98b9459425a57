/*
 * A block together with its ghost cells. A ghost is a copy of the cell on the same level, through
 * periodic walls too; where there is none, it comes from the level below, and so on down. Finer
 * cells are never used. Ghosts are read straight from the source, so ranks exchange nothing.
 */
#pragma once

#include "mesh/mesh.h"

enum hslab_interpolation { HSLAB_CONSTANT, HSLAB_LINEAR };

/* What lies beyond the domain. All but the first and the last apply to every axis. */
enum hslab_boundary {
    HSLAB_NATURAL, /* periodic where the mesh is, else as HSLAB_EDGE */
    HSLAB_PERIODIC,
    HSLAB_EDGE,        /* the last cell, repeated */
    HSLAB_REFLECT,     /* the cells inside, mirrored in the wall */
    HSLAB_EXTRAPOLATE, /* the line through the last two cells */
    HSLAB_VALUE,
    HSLAB_NATURAL_SLOPE /* periodic where the mesh is, else as HSLAB_EXTRAPOLATE */
};

struct hslab_ghost_params {
    size_t width;
    enum hslab_interpolation interpolation;
    enum hslab_boundary boundary;
    double value;
};

/* Zero it but for the first three members. */
struct hslab_ghost_filler {
    struct hslab_pool *pool;
    struct hslab_mesh *mesh;
    struct hslab_ghost_params params;
    struct hslab_buffer coarse[HSLAB_MAX_LEVELS], widened, row;
};

/*
 * Fill out with a field over the block grown by the width, in the field's type and the mesh's
 * order.
 */
HSLAB_NODISCARD enum hslab_status hslab_fill_block(struct hslab_ghost_filler *halo, size_t field,
                                                   size_t block, void *out,
                                                   struct hslab_error *err);

/* Fill a patch of a level, in the mesh's order, by the same rules. A partial mesh's holes are 0. */
HSLAB_NODISCARD enum hslab_status hslab_fill_patch(struct hslab_ghost_filler *halo, size_t field,
                                                   size_t level, const struct hslab_patch *patch,
                                                   struct hslab_error *err);

/* The point a fraction t of the way from a to b. Exact for t = 0, whatever b is, and for a = b. */
static inline double hslab_lerp(double a, double b, double t)
{
    return t == 0 || a == b ? a : a + t * (b - a);
}

/*
 * Interpolate between the corners of a cube; corner k is at the far end of axis a if k has bit a.
 */
static inline double hslab_multilinear(double *corners, const double *t, size_t dimensions)
{
    for (size_t axis = dimensions; axis--;)
        for (size_t k = 0; k < (size_t)1 << axis; k++)
            corners[k] = hslab_lerp(corners[k], corners[k + ((size_t)1 << axis)], t[axis]);
    return corners[0];
}
