/* Writing spectra, as HDF5 or as FITS. See hslab-formats(5). */
#pragma once

#include "format/fits/write.h"
#include "sky/analysis/harmonics.h"
#include "spectra/spectra.h"

/* Zero it but for the first five members. */
struct hslab_spectra_writer {
    struct hslab_output *out;
    const struct hslab_sky *sky;
    struct hslab_spectrum_list spectra;
    size_t length;       /* of each spectrum */
    const size_t *edges; /* of the bins, for bandpowers; NULL for every l from 0 */

    struct hslab_fits_writer fits;
    struct hslab_buffer rows;
    size_t first_spectrum; /* a dataset */
};

/* Start the file, and write all but the spectra. Each gang gives its own masks. Collective. */
HSLAB_NODISCARD enum hslab_status hslab_spectra_begin(struct hslab_spectra_writer *writer,
                                                      const struct hslab_gang *gang,
                                                      struct hslab_error *err);

/* Write some pairs. The context is the writer. */
HSLAB_NODISCARD enum hslab_status hslab_spectra_write(void *context,
                                                      const struct hslab_spectra_batch *batch,
                                                      struct hslab_error *err);

/* Collective. */
HSLAB_NODISCARD enum hslab_status hslab_spectra_end(struct hslab_spectra_writer *writer,
                                                    struct hslab_error *err);
