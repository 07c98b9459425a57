/*
 * For one m: from the Legendre sums of a batch to its coefficients at every degree l, and from the
 * coefficients to the terms of synthesis. Q and U become E and B on the way; see spin.h.
 */
#pragma once

#include "sky/transform/legendre.h"
#include "sky/transform/spin.h"
#include "sky/transform/transform.h"

/* One thread's working space. */
struct hslab_degrees {
    const struct hslab_order *order; /* gives the current m */
    const struct hslab_alm_layout *layout;
    size_t ranks;
    struct hslab_spin_taps *taps; /* by l - m */

    /* Coefficients by l - m. */
    struct hslab_complex *scalar;   /* of a scalar, or of Q / sin^2, with zeros before them */
    struct hslab_complex *scalar_u; /* of U / sin^2, with zeros before them */
    struct hslab_complex *e_mode, *b_mode;
};

HSLAB_NODISCARD enum hslab_status hslab_degrees_create(struct hslab_pool *pool,
                                                       struct hslab_degrees *degrees,
                                                       const struct hslab_order *order,
                                                       const struct hslab_alm_layout *layout,
                                                       size_t ranks, struct hslab_error *err);

/* Set batch->alm for the current m from its sums or, if add is true, add to them. */
void hslab_degrees_store(struct hslab_degrees *degrees, const struct hslab_batch *batch,
                         const double *sums, size_t columns, bool add);

/* The adjoint: set the terms of the current m from batch->alm. */
void hslab_degrees_load(struct hslab_degrees *degrees, const struct hslab_batch *batch,
                        double *terms, size_t columns);
