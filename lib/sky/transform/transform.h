/*
 * Spherical harmonic transforms of a batch of HEALPix maps, over ranks and threads.
 *
 * HEALPix pixels lie on rings of constant latitude, and Y_lm = P_lm(z) exp(i m phi), where z is the
 * cosine of the colatitude. So the analysis of a map into its a_lm has two steps:
 *
 *   1. A Fourier transform along each ring gives a complex number for each m, called a phase
 *      (ring_fft.h, phases.h).
 *   2. For each m, the phases are multiplied by P_lm(z) and summed over the rings (legendre.h), and
 *      the sums become coefficients (degrees.h, and spin.h for polarisation).
 *
 * Synthesis takes the adjoint steps in the opposite order. A northern ring and its mirror image in
 * the south go together as a pair, since P_lm(-z) is P_lm(z) up to a sign. Pairs are numbered from
 * the pole to the equator. l is called the degree, and m the order.
 *
 * Step 1 needs whole rings, so the ranks take the pairs in turn. Step 2 needs all the rings of an
 * order, so m belongs to rank m % ranks. The ranks exchange phases between the steps. They do this
 * for one band of consecutive pairs at a time (band.h), so neither the maps nor all their phases
 * are ever in memory. Every sum runs over the rings in one order, so the bits of a map's
 * coefficients depend neither on the ranks and threads nor on the other maps in its batch.
 */
#pragma once

#include "sky/alm.h"
#include "sky/healpix.h"
#include "sky/transform/ring_fft.h"

/*
 * A component is one real map: a scalar, or half of a polarisation or a vector. A batch has up to
 * this many, which is enough that computing the P_lm costs little beside using them.
 */
#define HSLAB_MOST_COMPONENTS ((size_t)12)

/* The pair of rings on which a thread is working. */
struct hslab_ring {
    size_t pair;
    struct hslab_ring_pair geometry;
    struct hslab_ring_fft *fft; /* set to the length of these rings */

    /* By component and pixel: the northern ring in re, and the southern one in im. */
    struct hslab_complex *pixels[HSLAB_MOST_COMPONENTS];
    double *scratch; /* for the visitor's own use; it has room for four of the longest rings */
};

/*
 * What a component is. A U comes directly after its Q. Likewise, a vector has a component along
 * theta and then one along phi.
 */
enum hslab_component_role { HSLAB_SCALAR, HSLAB_Q, HSLAB_U, HSLAB_THETA, HSLAB_PHI };

/* The components that are transformed together. */
struct hslab_batch {
    size_t count;
    enum hslab_component_role roles[HSLAB_MOST_COMPONENTS];

    /*
     * The caller's coefficients, as hslab_transform_layout() says. Those of a Q or a theta are E,
     * and those of a U or a phi are B.
     */
    struct hslab_complex *alm[HSLAB_MOST_COMPONENTS];

    /*
     * Analysis calls this to have ring->pixels filled, and synthesis to hand them over. It is
     * called for each of this rank's pairs, by several threads at once.
     */
    void (*visit)(void *context, struct hslab_ring *ring);
    void (*end_band)(void *context); /* if not NULL, every rank calls it after each band's visits */
    void *context;
};

struct hslab_transform_params {
    size_t nside, lmax, mmax;
    const double *weights; /* quadrature weights by pair of rings, or NULL for 1 */
};

struct hslab_transform;

/* The bytes of working memory that each component of a batch takes on each rank. */
size_t hslab_transform_bytes(const struct hslab_transform_params *params, size_t ranks);

/* Prepare for any number of batches with the same parameters. Collective. */
HSLAB_NODISCARD enum hslab_status hslab_transform_create(
    struct hslab_pool *pool, struct hslab_transform **transform, const struct hslab_world *world,
    const struct hslab_transform_params *params, struct hslab_error *err);

/* Where this rank keeps its coefficients, which are those of its own m. */
const struct hslab_alm_layout *hslab_transform_layout(const struct hslab_transform *transform);

/* Whether analysis and synthesis visit a pair of rings on this rank. */
bool hslab_transform_visits(const struct hslab_transform *transform, size_t pair);

/*
 * Set batch->alm from the maps. The quadrature is not exact, so each iteration then synthesises
 * maps from the coefficients, analyses their difference from the given maps, and adds that.
 * Collective.
 */
HSLAB_NODISCARD enum hslab_status hslab_analyse(struct hslab_transform *transform,
                                                const struct hslab_batch *batch, size_t iterations,
                                                struct hslab_error *err);

/* Make maps from batch->alm, and pass their rings to batch->visit. Collective. */
HSLAB_NODISCARD enum hslab_status hslab_synthesise(struct hslab_transform *transform,
                                                   const struct hslab_batch *batch,
                                                   struct hslab_error *err);

/* Call visit on each of this rank's pairs, on any thread, with no transform. */
void hslab_visit_rings(struct hslab_transform *transform,
                       void (*visit)(void *context, struct hslab_ring *ring), void *context);
