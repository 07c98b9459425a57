/*
 * Packed and missing values, as the CF conventions for NetCDF files describe them. A stored value
 * that equals _FillValue or one of missing_value is missing. In a packed dataset, any other stands
 * for value * scale_factor + add_offset.
 *
 * Cosmologists also call the expansion of the universe scale_factor. So those two attributes pack
 * only a variable of a NetCDF file, or integers in a file that is not a simulation's.
 *
 * In a NetCDF file, _Unsigned makes signed integers unsigned, and a value outside valid_range, or
 * valid_min and valid_max, is missing. So is the type's default fill value, if there is no
 * _FillValue.
 */
#pragma once

#include "io/dataset.h"

/* What a format knows of its files. */
enum hslab_convention {
    HSLAB_GENERAL_HDF5,  /* they may be NetCDF or plain HDF5, which each file shows */
    HSLAB_SIMULATION,    /* nothing in them is packed */
    HSLAB_NETCDF,        /* NetCDF's library wrote them */
    HSLAB_NETCDF_NO_FILL /* and did not fill the variable, so bytes have no default fill value */
};

/*
 * Apply the conventions to a dataset whose meaning has its attributes. Packed values become
 * float64, and all others keep their size. *dataset may be replaced by a derived one.
 */
HSLAB_NODISCARD enum hslab_status hslab_dataset_unpack(struct hslab_pool *pool,
                                                       struct hslab_dataset **dataset,
                                                       enum hslab_convention convention,
                                                       struct hslab_error *err);

/* Store the value that NetCDF gives the unwritten part of a dataset that has not been unpacked. */
void hslab_store_fill_value(const struct hslab_dataset *dataset, void *value);
