/*
 * Writing spectra as FITS, in the form that healpy's read_cl() takes: a table for each pair, with a
 * column for each kind of spectrum. Bandpowers have a last column ELL. See hslab-formats(5).
 */
#pragma once

#include "pipe/output.h"
#include "spectra/spectra.h"

/* Write streamed spectra. Collective. */
HSLAB_NODISCARD enum hslab_status hslab_spectra_fits_write(struct hslab_output *out,
                                                           struct hslab_spectra *spectra,
                                                           struct hslab_error *err);
