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

/* "cartesian", "cylindrical" and so on, as files spell it. */
const char *hslab_geometry_name(enum hslab_geometry geometry);

/* The same for people, to whom a cylinder is cylindrical whatever the order of its axes. */
const char *hslab_geometry_title(enum hslab_geometry geometry);

/* What a geometry calls an axis: x, r, phi and so on. */
const char *hslab_geometry_axis_name(enum hslab_geometry geometry, size_t axis);

/* Set *geometry from its name. Returns false if there is none. */
bool hslab_geometry_from_name(const char *name, enum hslab_geometry *geometry);

/*
 * Give a started mesh a geometry, and its axes their usual names. The angles that it lacks go all
 * the way round. Only a length or phi stays periodic.
 */
void hslab_mesh_set_geometry(struct hslab_mesh *mesh, enum hslab_geometry geometry);

bool hslab_axis_is_angle(const struct hslab_mesh *mesh, size_t axis);

/* Whether an axis is a length or phi, and not r or theta, whose two ends never meet. */
bool hslab_axis_can_wrap(const struct hslab_mesh *mesh, size_t axis);

/* Whether an axis is a phi that spans 2 pi, to the rounding of float32. */
bool hslab_axis_is_whole_turn(const struct hslab_mesh *mesh, size_t axis);

/* Fail if the domain has a radius below 0, or angles that no cylinder or sphere has. */
HSLAB_NODISCARD enum hslab_status hslab_mesh_check_geometry(const struct hslab_mesh *mesh,
                                                            struct hslab_error *err);

/* Whether an axis's share in the volume of a cell is the same for all the cells of a level. */
bool hslab_mesh_measure_is_even(const struct hslab_mesh *mesh, size_t axis);

/* By axis, and then by cell of a box along that axis. */
struct hslab_cell_tables {
    const double *centres[3];
    const double *widths[3];
    const double *measures[3]; /* a cell's volume is the product of its three */
};

/* The bytes that the tables of a box take. */
size_t hslab_cell_tables_room(const struct hslab_box *box);

/* Make the tables of a box of a level, in room. */
void hslab_tabulate_cells(struct hslab_cell_tables *tables, double *room,
                          const struct hslab_mesh *mesh, size_t level, const struct hslab_box *box);
