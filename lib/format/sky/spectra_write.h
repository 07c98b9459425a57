/*
 * The writer of angular spectra and bandpowers. It writes FITS if the output's name asks for that,
 * and otherwise hslab's HDF5, which also keeps masks and beams. See hslab-formats(5).
 */
#pragma once

#include "pipe/result.h"
#include "spectra/spectra.h"

/* The result for streamed spectra. They are written batch by batch, as they are computed. */
struct hslab_result hslab_spectra_result(struct hslab_spectra *spectra);
