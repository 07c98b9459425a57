/*
 * Classic NetCDF files. A variable's values lie together, unless it is a record variable: then the
 * file ends in records, each with one index of all such variables. A variable of characters is
 * text, as wide as its last dimension is long.
 */
#pragma once

#include "format/netcdf/variables.h"

/* Fill in a description that has only its source, whose file is classic NetCDF. */
HSLAB_NODISCARD enum hslab_status hslab_classic_describe(struct hslab_pool *pool,
                                                         struct hslab_variables *variables,
                                                         struct hslab_error *err);

/* Open the variable at a path, which is a slash and its name. Its meaning has its attributes. */
HSLAB_NODISCARD enum hslab_status hslab_classic_open(struct hslab_pool *pool,
                                                     struct hslab_dataset **dataset,
                                                     struct hslab_file *file, const char *path,
                                                     struct hslab_error *err);
