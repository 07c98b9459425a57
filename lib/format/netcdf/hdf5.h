/*
 * The variables of a NetCDF-4 file, or of any HDF5 file. A dimension is a dataset that is marked as
 * a dimension scale, and a variable lists references to its own in the attribute DIMENSION_LIST.
 */
#pragma once

#include "format/netcdf/variables.h"

/*
 * Fill in a description that has only its source. It gets the dataset that the source names, or
 * those of its group or root, and the scales of those.
 */
HSLAB_NODISCARD enum hslab_status hslab_hdf5_describe(struct hslab_pool *pool,
                                                      struct hslab_variables *variables,
                                                      struct hslab_error *err);

/* Whether NetCDF's library wrote an open HDF5 file. */
bool hslab_is_netcdf4(hid_t file);

/* Whether the group at a path has a dataset of more than one axis. */
bool hslab_group_has_arrays(hid_t file, const char *path);

/* Whether the object at a path is a dimension scale. */
bool hslab_is_scale(hid_t file, const char *path);
