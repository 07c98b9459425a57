/* An axis of an Athena++ file, from the faces that it stores for each block. */
#pragma once

#include "format/athena/grid.h"
#include "format/numbers.h"

/*
 * Make an axis uneven if the stored faces are. The mesh has its geometry, its domain, and as yet
 * only the file's blocks. ratio is that of each cell's width to the last's, as the file states it.
 */
HSLAB_NODISCARD enum hslab_status hslab_athena_set_faces(struct hslab_mesh *mesh, size_t axis,
                                                         const struct hslab_numbers *stored,
                                                         size_t ghost_width, double ratio,
                                                         struct hslab_error *err);
