/* The file formats of sky data. Recognising them needs no CFITSIO. */
#pragma once

#include "table/groups.h"

#define HSLAB_GZIP_SIGNATURE "\x1f\x8b"
#define HSLAB_FITS_SIGNATURE "SIMPLE  ="

extern const struct hslab_format hslab_fits_format, hslab_alm_format;

/* Reads a file of spectra as a row for each pair and multipole. */
extern const struct hslab_table_reader hslab_spectra_reader, hslab_power_reader;
