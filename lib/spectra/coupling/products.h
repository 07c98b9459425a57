/*
 * Products of two masks, pixel by pixel, on which the covariance of spectra depends. They are
 * transformed when they are first needed, by this rank alone, and the latest are kept.
 */
#pragma once

#include "sky/sets.h"

/* Two of a sky's masks, with first <= second. Either may be HSLAB_FULL_SKY. */
struct hslab_mask_product {
    size_t first, second;
};

static inline struct hslab_mask_product hslab_mask_product(size_t a, size_t b)
{
    return (struct hslab_mask_product){.first = hslab_min(a, b), .second = hslab_max(a, b)};
}

static inline bool hslab_same_product(struct hslab_mask_product a, struct hslab_mask_product b)
{
    return a.first == b.first && a.second == b.second;
}

struct hslab_product_cache;

/*
 * The sky is borrowed, and its masks are loaded. world only decides the number of threads. Products
 * are kept as far as memory allows, and two at least.
 */
HSLAB_NODISCARD enum hslab_status hslab_product_cache_create(
    struct hslab_pool *pool, struct hslab_product_cache **products, const struct hslab_sky *sky,
    const struct hslab_world *world, size_t memory, struct hslab_error *err);

/*
 * Set the lmax and alm of *mask to those of a product. They stay valid during the next call too. A
 * product of two masks needs their pixels, and one with the full sky does not.
 */
HSLAB_NODISCARD enum hslab_status hslab_product_coefficients(struct hslab_product_cache *products,
                                                             struct hslab_mask_product product,
                                                             struct hslab_mask *mask,
                                                             struct hslab_error *err);

/* Find the mean of a product over the pixels. */
HSLAB_NODISCARD enum hslab_status hslab_product_mean(const struct hslab_product_cache *products,
                                                     struct hslab_mask_product product,
                                                     double *mean, struct hslab_error *err);
