/* The correlation functions of masks and of their products. The latest are kept. */
#pragma once

#include "spectra/coupling/products.h"
#include "spectra/coupling/quadrature.h"

/* The correlation of two products of masks. A mask alone is its product with the full sky. */
struct hslab_correlation {
    size_t lmax;
    double *terms; /* by l: (2 l + 1) / 4 pi times the cross-spectrum of the products */
    double *xi;    /* by node of the quadrature */

    /* Private. */
    bool valid, has_means;
    struct hslab_mask_product first, second;
    double means;
};

#define HSLAB_KEPT_CORRELATIONS 64

/* The members are private. */
struct hslab_correlations {
    const struct hslab_quadrature *quadrature;
    struct hslab_product_cache *products;
    size_t threads;
    struct hslab_correlation kept[HSLAB_KEPT_CORRELATIONS];
    size_t next; /* the one to replace */
};

/* The arguments after the quadrature are those of hslab_product_cache_create(). */
HSLAB_NODISCARD enum hslab_status hslab_correlations_create(
    struct hslab_pool *pool, struct hslab_correlations *correlations,
    const struct hslab_quadrature *quadrature, const struct hslab_sky *sky,
    const struct hslab_world *world, size_t memory, struct hslab_error *err);

/* Point *correlation at that of two products, until the next call. */
HSLAB_NODISCARD enum hslab_status hslab_correlate(struct hslab_correlations *correlations,
                                                  struct hslab_mask_product first,
                                                  struct hslab_mask_product second,
                                                  struct hslab_correlation **correlation,
                                                  struct hslab_error *err);

/* Set *means to the mean of a correlation's first product times the mean of its second. */
HSLAB_NODISCARD enum hslab_status hslab_correlation_means(
    const struct hslab_correlations *correlations, struct hslab_correlation *correlation,
    double *means, struct hslab_error *err);
