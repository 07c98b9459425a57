/* Between the Fourier transform of a pair of rings and its columns for the Legendre sums. */
#pragma once

#include "sky/transform/transform.h"

struct hslab_ring_phases {
    const struct hslab_ring *ring;
    const struct hslab_batch *batch;
    struct hslab_complex *const *spectra; /* by component: the transform of north + i south */
    double *const *rows; /* m's columns are at rows[m % ranks] + m / ranks * columns */
    size_t ranks, columns, last_m;
};

/* Set the columns from the spectra, with the weight of a pixel. */
void hslab_phases_from_spectra(const struct hslab_ring_phases *p, double weight);

/*
 * Add factor times the columns' synthesis to the spectra. Its pixels transform to factor = pixels.
 */
void hslab_phases_to_spectra(const struct hslab_ring_phases *p, double factor);
