/* The parameter file of an Enzo output, which describes the domain and the units. */
#pragma once

#include "mesh/mesh.h"

/*
 * Start a mesh with the domain, level 0, the units and the constants. Also gives the ratios, by
 * axis, by which every level refines the one before, and appends to labels the names of the fields
 * that were evolved.
 */
HSLAB_NODISCARD enum hslab_status hslab_enzo_read_parameters(struct hslab_mesh *mesh,
                                                             int64_t *ratios,
                                                             struct hslab_names *labels,
                                                             const struct hslab_file *file,
                                                             struct hslab_error *err);
