/*
 * Between the Fourier transform of a pair of rings and its phases, which the Legendre step uses.
 *
 * The two real rings are transformed as one complex ring, north + i south. For each m, the two are
 * taken apart again by symmetry, and are rotated by exp(-i m phi_0) for the longitude phi_0 of the
 * first pixel. The phases are then north + south, which is even about the equator, and
 * z (north - south) for the odd part. Those of Q and U are also divided by sin^2, and
 * those of a vector by sin; see spin.h.
 */
#pragma once

#include "sky/transform/transform.h"

/* The spectra and the phases of one pair of rings. */
struct hslab_ring_phases {
    const struct hslab_ring *ring;
    const struct hslab_batch *batch;
    struct hslab_complex *const *spectra; /* by component: the transform of north + i south */
    double *const *by_rank; /* the phases of m start at by_rank[m % ranks] + m / ranks * columns */
    size_t ranks;
    size_t columns; /* doubles for each m; see legendre.h */
    size_t last_m;  /* the highest m that has phases on these rings */
};

/* Set the phases from the spectra. weight is the solid angle that a pixel stands for. */
void hslab_phases_from_spectra(const struct hslab_ring_phases *phases, double weight);

/*
 * Add factor times the phases to the spectra. With a factor of 1, a backward transform of what is
 * added gives the pixels. With the ring's length, what is added is the pixels' forward transform.
 */
void hslab_phases_to_spectra(const struct hslab_ring_phases *phases, double factor);
