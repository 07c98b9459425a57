/* The line of sight of an image, and the directions in space of the image's two sides. */
#pragma once

#include "mesh/mesh.h"

struct hslab_sight {
    double along[3];    /* a unit vector */
    double sides[2][3]; /* unit vectors: to the right, and up */

    /* Unless the sight is tilted, it is an axis, and the sides are the other two in their order. */
    bool tilted;
    size_t axis;

    bool is_vector; /* the user gave a vector or --up, and not just the name of an axis */
};

/* The axis of space that a side runs along, forwards or backwards, or 3 if there is none. */
size_t hslab_sight_side_axis(const struct hslab_sight *sight, size_t side);

/*
 * Parse the texts of --axis and --up, either of which may be NULL. Each is x, y, z or a vector. up
 * need not be perpendicular to the axis. By default it is z, or y for a sight along z.
 */
HSLAB_NODISCARD enum hslab_status hslab_parse_sight(struct hslab_sight *sight, const char *axis,
                                                    const char *up, struct hslab_error *err);

/* The same for a mesh, whose axes may also be given by their names. */
HSLAB_NODISCARD enum hslab_status hslab_parse_mesh_sight(struct hslab_sight *sight,
                                                         const struct hslab_mesh *mesh,
                                                         const char *axis, const char *up,
                                                         struct hslab_error *err);

static inline double hslab_dot(const double *a, const double *b)
{
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}
