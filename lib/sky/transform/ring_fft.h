/*
 * Fourier transforms of HEALPix rings. Planning each polar ring's own length would take longer than
 * all the transforms, so those go through Bluestein's convolution on a few smooth lengths. Plans
 * are estimated, never measured, so that the same input always gives the same bits.
 */
#pragma once

#include "base/pool.h"
#include "kernel/kernel.h"

/* One thread's means to transform rings of one length at a time. */
struct hslab_ring_fft {
    size_t n;
    struct hslab_complex *roots; /* exp(-i pi t / n) for t < 2 n */

    /* Private. */
    const struct hslab_ring_plans *plans;
    const struct hslab_ring_plan *plan; /* NULL until the length has been prepared for */
    struct hslab_complex *chirp, *filter, *padded, *transformed;
};

/* Make count of them, sharing their plans. */
HSLAB_NODISCARD enum hslab_status hslab_ring_ffts(struct hslab_pool *pool,
                                                  struct hslab_ring_fft **ffts, size_t count,
                                                  size_t nside, struct hslab_error *err);

/* Set n and roots. */
void hslab_ring_fft_resize(struct hslab_ring_fft *fft, size_t n);

/* out[k] = sum of in[j] exp(-2 pi i j k / n). They are distinct, and aligned like bulk memory. */
void hslab_ring_fft(struct hslab_ring_fft *fft, struct hslab_complex *out,
                    const struct hslab_complex *in);
