/* Which columns of a table of points go with which axes of a mesh. */
#pragma once

#include "mesh/mesh.h"
#include "table/positions.h"

/*
 * Find the points' coordinates, in the order of the mesh's axes. list names them. If it is NULL,
 * they are the columns that are named as those axes are, or else the table's positions.
 */
HSLAB_NODISCARD enum hslab_status hslab_find_points_in_mesh(struct hslab_positions *positions,
                                                            struct hslab_table *points,
                                                            const char *list,
                                                            const struct hslab_mesh *mesh,
                                                            struct hslab_error *err);
