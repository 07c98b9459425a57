/* The name of an output decides its format. This is the table of those names. */
#pragma once

#include <stdbool.h>

enum hslab_file_type {
    HSLAB_TO_HDF5, /* any name that means nothing else, and every scratch file */
    HSLAB_TO_FITS,
    HSLAB_TO_CSV,
    HSLAB_TO_TSV,
    HSLAB_TO_NPY,
    HSLAB_TO_JSON,
    HSLAB_TO_TEXT,
    HSLAB_TO_PICTURE,
    HSLAB_TO_COMPRESSED, /* hslab writes none of these last two */
    HSLAB_TO_FOREIGN
};

/* What the suffix of a name asks for, in upper or lower case. name may be NULL. */
enum hslab_file_type hslab_file_type_of(const char *name);

/* Whether a name promises HDF5, as .h5 does, and is not just one that means nothing else. */
bool hslab_promises_hdf5(const char *name);

/* The last dot of a file's own name and what follows it, or "" if there is none. */
const char *hslab_suffix(const char *name);

/* Whether a name, which may be NULL, ends as that of a NetCDF file does. */
bool hslab_promises_netcdf(const char *name);
