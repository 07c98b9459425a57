/* Between the Legendre sums of one m and a batch's coefficients. */
#pragma once

#include "sky/transform/legendre.h"
#include "sky/transform/spin.h"
#include "sky/transform/transform.h"

/* One thread's working space. */
struct hslab_degrees {
    const struct hslab_order *order;
    const struct hslab_alm_layout *layout;
    size_t ranks;
    struct hslab_spin_taps *taps;
    struct hslab_complex *scalar[2], *spin[2];
};

HSLAB_NODISCARD enum hslab_status hslab_degrees_create(struct hslab_pool *pool,
                                                       struct hslab_degrees *degrees,
                                                       const struct hslab_order *order,
                                                       const struct hslab_alm_layout *layout,
                                                       size_t ranks, struct hslab_error *err);

/* Set the coefficients of the order's m from its sums, or add to them. */
void hslab_degrees_store(struct hslab_degrees *degrees, const struct hslab_batch *batch,
                         const double *sums, size_t columns, bool add);

/* The adjoint: set the terms of the order's m from its coefficients. */
void hslab_degrees_load(struct hslab_degrees *degrees, const struct hslab_batch *batch,
                        double *terms, size_t columns);
