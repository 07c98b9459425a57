/*
 * The variables of a NetCDF-4 file, or of any HDF5 file. A dimension is a dataset that is marked as
 * a dimension scale, and a variable lists references to its own in the attribute DIMENSION_LIST.
 */
#pragma once

#include "format/netcdf/variables.h"

/*
 * Fill in a description that has only its source. It gets the datasets of the root, or the one that
 * the source names, and the scales of those.
 */
HSLAB_NODISCARD enum hslab_status hslab_hdf5_describe(struct hslab_pool *pool,
                                                      struct hslab_variables *variables,
                                                      struct hslab_error *err);

/* Whether NetCDF's library wrote an open HDF5 file. */
bool hslab_is_netcdf4(hid_t file);

/* Whether the object at a path is a dimension scale. */
bool hslab_is_scale(hid_t file, const char *path);
