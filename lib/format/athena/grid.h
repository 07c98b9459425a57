/* Where the blocks and the faces of an Athena++ file are. */
#pragma once

#include "mesh/mesh.h"

/* How the file stores its blocks. They are the first of the mesh's, in order. */
struct hslab_athena_layout {
    size_t count;
    size_t shape[3]; /* with any ghost cells */
    size_t ghost_width;
};

/* Start a mesh, and give it its geometry, domain, levels and blocks, with averaged parents. */
HSLAB_NODISCARD enum hslab_status hslab_athena_read_grid(struct hslab_mesh *mesh,
                                                         struct hslab_athena_layout *layout,
                                                         struct hslab_file *file,
                                                         struct hslab_error *err);
