/* Reading the attributes that hslab gives the root of every mesh file. See hslab-formats(5). */
#pragma once

#include "mesh/mesh.h"

/* Set the domain, periodicity, units and axis labels of a mesh whose dimensions are known. */
HSLAB_NODISCARD enum hslab_status hslab_mesh_read_geometry(struct hslab_mesh *mesh,
                                                           struct hslab_file *file,
                                                           struct hslab_error *err);
