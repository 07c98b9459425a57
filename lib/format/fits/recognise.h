/* Recognising the files of sky data, which needs no CFITSIO. */
#pragma once

#include "format/format.h"

#define HSLAB_GZIP_SIGNATURE "\x1f\x8b"
#define HSLAB_FITS_SIGNATURE "SIMPLE  ="

/* Whether a file is FITS, or is gzipped and has the name of a FITS file. */
bool hslab_file_is_fits(const struct hslab_file *file);
