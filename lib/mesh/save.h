/* Making a view of a mesh a file. */
#pragma once

#include "mesh/halo.h"
#include "store/output.h"

/* Write the selection as it is: as an array if it is all of one, else as blocks. Collective. */
HSLAB_NODISCARD enum hslab_status hslab_mesh_save(struct hslab_output *out, struct hslab_mesh *mesh,
                                                  size_t memory, struct hslab_error *err);

/*
 * Write the box around the selection as one array of a level's cells, filled as ghosts are. Cells
 * that are not selected are missing. Collective.
 */
HSLAB_NODISCARD enum hslab_status hslab_mesh_save_level(struct hslab_output *out,
                                                        struct hslab_mesh *mesh, size_t level,
                                                        enum hslab_interpolation interpolation,
                                                        size_t memory, struct hslab_error *err);
