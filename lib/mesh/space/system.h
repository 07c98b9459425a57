/*
 * The coordinates that a mesh's axes stand for, the volumes of its cells, and the traits by which a
 * mesh differs from even Cartesian cells.
 *
 * An axis that a mesh lacks still has a left and a right. It is 1 wide, unless it is an angle,
 * which then goes all the way round, or the file gives it a width.
 */
#pragma once

#include "mesh/mesh.h"

/* The ways in which a mesh can be unusual, as bits. An algorithm refuses those it does not know. */
enum {
    HSLAB_CURVED = 1,         /* its geometry is not Cartesian */
    HSLAB_STRETCHED = 2,      /* an axis is uneven */
    HSLAB_UNEQUAL_RATIOS = 4, /* a level refines its axes by different ratios */
    HSLAB_ANY_TRAITS = HSLAB_CURVED | HSLAB_STRETCHED | HSLAB_UNEQUAL_RATIOS
};

unsigned hslab_mesh_traits(const struct hslab_mesh *mesh);

/* Fail if a mesh has a trait that is not allowed. user goes into the message, as in "--ray". */
HSLAB_NODISCARD enum hslab_status hslab_mesh_allow_traits(const struct hslab_mesh *mesh,
                                                          unsigned allowed, const char *user,
                                                          struct hslab_error *err);

/* "cartesian", "cylindrical" and so on, as files and info spell it. */
const char *hslab_geometry_name(enum hslab_geometry geometry);

/* Set *geometry from such a name. Returns false if there is none. */
bool hslab_geometry_from_name(const char *name, enum hslab_geometry *geometry);

/*
 * Give a started mesh a geometry, and its axes their usual names. The angles that it lacks go all
 * the way round.
 */
void hslab_mesh_set_geometry(struct hslab_mesh *mesh, enum hslab_geometry geometry);

bool hslab_axis_is_angle(const struct hslab_mesh *mesh, size_t axis);

/*
 * An axis's share in the volume of a cell, which is the product of the three shares. It is the
 * cell's width on a Cartesian axis, and (r1^2 - r0^2) / 2 along a cylinder's radius.
 */
double hslab_mesh_measure(const struct hslab_mesh *mesh, size_t level, size_t axis, int64_t cell);

/* Whether that share is the same for all the cells of a level. */
bool hslab_mesh_measure_is_even(const struct hslab_mesh *mesh, size_t axis);
