/*
 * Spherical harmonic transforms of a batch of HEALPix maps, over ranks and threads.
 *
 * Ring pairs are dealt to ranks for their Fourier transforms, and m for the Legendre sums. The
 * sphere goes through in bands, each transposed between the two, so neither maps nor all their
 * phases are ever in memory. Every sum runs over rings in one order: the bits of a map's
 * coefficients depend on neither ranks, threads, nor the other maps in its batch.
 */
#pragma once

#include "sky/alm.h"
#include "sky/healpix.h"
#include "sky/transform/ring_fft.h"

/* Components at a time: enough that the recurrence costs little beside the products. */
#define HSLAB_MOST_COMPONENTS ((size_t)12)

/* One thread's view of a pair of rings. */
struct hslab_ring {
    size_t pair;
    struct hslab_ring_pair geometry;
    struct hslab_ring_fft *fft; /* sized for it */
    struct hslab_complex
        *pixels[HSLAB_MOST_COMPONENTS]; /* by component: north in re, south in im */
    double *scratch;                    /* room for 4 rings */
};

struct hslab_batch {
    size_t count;
    enum hslab_role {
        HSLAB_SCALAR,
        HSLAB_Q,
        HSLAB_U
    } roles[HSLAB_MOST_COMPONENTS];                   /* U follows its Q */
    struct hslab_complex *alm[HSLAB_MOST_COMPONENTS]; /* in the transform's layout: T, E or B */

    /*
     * Analysis calls this to fill a ring's pixels, and synthesis to hand them over, on any thread.
     */
    void (*visit)(void *context, struct hslab_ring *ring);
    void *context;
};

struct hslab_transform_params {
    size_t nside, lmax, mmax;
    const double *weights; /* by pair of rings, or NULL for 1 */
};

struct hslab_transform;

/* The working memory that each component of a batch takes on each of ranks. */
size_t hslab_transform_bytes(const struct hslab_transform_params *params, size_t ranks);

/* Collective. */
HSLAB_NODISCARD enum hslab_status hslab_transform_create(
    struct hslab_pool *pool, struct hslab_transform **transform, const struct hslab_world *world,
    const struct hslab_transform_params *params, struct hslab_error *err);

/* By m. */
const struct hslab_alm_layout *hslab_transform_layout(const struct hslab_transform *transform);

/*
 * Set the coefficients; each iteration adds the analysis of what their synthesis leaves.
 * Collective.
 */
HSLAB_NODISCARD enum hslab_status hslab_analyse(struct hslab_transform *transform,
                                                const struct hslab_batch *batch, size_t iterations,
                                                struct hslab_error *err);

/* Collective. */
HSLAB_NODISCARD enum hslab_status hslab_synthesise(struct hslab_transform *transform,
                                                   const struct hslab_batch *batch,
                                                   struct hslab_error *err);

/* Call visit on each of this rank's pairs, on any thread, with no transform. */
void hslab_visit_rings(struct hslab_transform *transform,
                       void (*visit)(void *context, struct hslab_ring *ring), void *context);
