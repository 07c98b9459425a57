/*
 * The axes of an array as HDF5's dimension scales, which NetCDF calls coordinate variables. Rank 0
 * writes them whole while it declares the file, after the datasets of the fields.
 */
#pragma once

#include "array/axis.h"
#include "mesh/mesh.h"
#include "pipe/output.h"

/* Marks a file whose scales are only the centres of a mesh's cells, and so add nothing to it. */
#define HSLAB_SCALES_OF_DOMAIN "hslab_scales_of_domain"

/* Write a scale in the root for each axis, and attach them to the root's datasets of some names. */
HSLAB_NODISCARD enum hslab_status hslab_declare_scales(struct hslab_output *out,
                                                       const struct hslab_axis *axes, size_t rank,
                                                       struct hslab_names fields,
                                                       struct hslab_error *err);

/* Write the one coordinate of an axis that was dropped, as a scalar in the root. */
HSLAB_NODISCARD enum hslab_status hslab_declare_scalar_coordinate(struct hslab_output *out,
                                                                  const struct hslab_axis *axis,
                                                                  struct hslab_error *err);

/*
 * Write scales for the chosen fields of a mesh that is saved as an array, if it has coordinates of
 * its own or the output's name is that of a NetCDF file.
 */
HSLAB_NODISCARD enum hslab_status hslab_declare_mesh_scales(struct hslab_output *out,
                                                            const struct hslab_mesh *mesh,
                                                            struct hslab_error *err);
