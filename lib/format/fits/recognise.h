/* Recognising FITS files. Every tool does so, and so this must not call CFITSIO. */
#pragma once

#include "format/format.h"

#define HSLAB_GZIP_SIGNATURE "\x1f\x8b"
#define HSLAB_FITS_SIGNATURE "SIMPLE  ="

/* A FITS file is a series of blocks of this many bytes. */
#define HSLAB_FITS_BLOCK ((size_t)2880)

/* Whether a file is FITS, or is gzipped and has the name of a FITS file. */
bool hslab_file_is_fits(const struct hslab_file *file);
