/*
 * Fourier transforms of HEALPix rings. The equatorial rings all have one length, for which FFTW
 * makes a plan. Each polar ring has its own length, and planning them all would take longer than
 * the transforms. So those use Bluestein's method: j k = (j^2 + k^2 - (k - j)^2) / 2 turns a
 * transform into a convolution with the chirp exp(i pi j^2 / n), and a convolution can be padded to
 * one of a few convenient lengths. Plans are estimated, never measured, so that the same input
 * always gives the same bits.
 *
 * Such plans are slow once they outgrow the first cache. So a ring is taken in four parts, each of
 * every fourth pixel, whose transforms are then combined.
 */
#pragma once

#include "base/pool.h"
#include "kernel/kernel.h"

#define HSLAB_RING_PARTS ((size_t)4)

/* One thread's working space, for rings of one length at a time. */
struct hslab_ring_fft {
    size_t n;                    /* the current length, a multiple of 4 */
    struct hslab_complex *roots; /* exp(-i pi t / n) for t < 2 n */

    /* Private. */
    const struct hslab_ring_plans *plans;
    const struct hslab_ring_plan *plan; /* NULL until the first transform of this length */
    struct hslab_complex *chirp;        /* exp(-i pi j^2 / q), for parts of length q */
    struct hslab_complex *filter;       /* the transform of its conjugate, over the padded length */
    struct hslab_complex *padded, *transformed; /* the input and output of the plan */
    struct hslab_complex *parts[HSLAB_RING_PARTS];
    struct hslab_complex *twiddles[HSLAB_RING_PARTS]; /* the factors of each part's transform */
};

/* Make an array of count working spaces, which share their plans, for the rings of an nside. */
HSLAB_NODISCARD enum hslab_status hslab_ring_ffts(struct hslab_pool *pool,
                                                  struct hslab_ring_fft **ffts, size_t count,
                                                  size_t nside, struct hslab_error *err);

/* Change to rings of length n, and compute their roots. */
void hslab_ring_fft_resize(struct hslab_ring_fft *fft, size_t n);

/*
 * out[k] = sum of in[j] exp(-2 pi i j k / n). in and out must not overlap, and must be aligned
 * as hslab_alloc_bulk() aligns.
 */
void hslab_ring_fft(struct hslab_ring_fft *fft, struct hslab_complex *out,
                    const struct hslab_complex *in);
