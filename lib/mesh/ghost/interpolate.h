/* Interpolation: between the corners of a cube, and from one level of a mesh to the next finer. */
#pragma once

#include "mesh/mesh.h"

/* The value a fraction t of the way from a to b. It is exact if a = b, or if t = 0 whatever b is.
 */
static inline double hslab_lerp(double a, double b, double t)
{
    if (t == 0 || a == b)
        return a;
    return a + t * (b - a);
}

/*
 * Interpolate between the corners of a cube, at the fraction t[a] along each axis a. Corner k is at
 * the far end of axis a if k has bit a set. The corners are overwritten.
 */
static inline double hslab_multilinear(double *corners, const double *t, size_t dimensions)
{
    /* Each step removes the last axis that is left, and so halves the number of corners. */
    for (size_t left = dimensions; left > 0; left--) {
        const size_t axis = left - 1;
        const size_t half = (size_t)1 << axis;
        for (size_t k = 0; k < half; k++)
            corners[k] = hslab_lerp(corners[k], corners[k + half], t[axis]);
    }
    return corners[0];
}

/* Along an axis, where a field's value for a cell sits: at its centre, or on its lower face. */
static inline double hslab_value_coordinate(const struct hslab_mesh *mesh,
                                            const struct hslab_field *field, size_t level,
                                            size_t axis, int64_t cell)
{
    if (hslab_field_is_on_faces(field, axis))
        return hslab_mesh_face(mesh, level, axis, cell);
    return hslab_mesh_centre(mesh, level, axis, cell);
}

/*
 * In the rest, region is a box of a level above 0, and is not empty. fine is a patch of that level,
 * and coarse a patch of the level below. Both are in the mesh's order of axes.
 */

/* Give each cell of region the value of the coarse cell that it lies in. */
void hslab_repeat_coarse(const struct hslab_mesh *mesh, size_t level,
                         const struct hslab_box *region, const struct hslab_patch *fine,
                         const struct hslab_patch *coarse);

/* The coarse cells that hslab_interpolate_coarse() needs. They may reach beyond the domain. */
struct hslab_box hslab_interpolation_support(const struct hslab_mesh *mesh, size_t level,
                                             const struct hslab_field *field,
                                             const struct hslab_box *region);

/*
 * Fill region by interpolating between the values of coarse cells. coarse holds doubles, and fine
 * holds the field's values. row is work space for a double for each cell in a row of region.
 */
void hslab_interpolate_coarse(const struct hslab_mesh *mesh, size_t level,
                              const struct hslab_box *region, const struct hslab_patch *fine,
                              const struct hslab_field *field, const struct hslab_patch *coarse,
                              double *row);
