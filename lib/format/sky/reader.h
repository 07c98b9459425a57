/* Getting the bulk data of a sky from its files: HEALPix's FITS, and hslab's HDF5. */
#pragma once

#include "sky/reader.h"

extern const struct hslab_sky_reader hslab_sky_files;
