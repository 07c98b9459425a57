#include "spectra/coupling/products.h"

#include <math.h>

#include "par/threads.h"
#include "sky/transform/transform.h"

#define MOST_KEPT ((size_t)1024)

/* A product that has been transformed. */
struct kept_product {
    struct hslab_mask_product product;
    size_t last_use; /* or 0 if this holds none */
    struct hslab_mask mask;
    struct hslab_buffer coefficients;
};

struct hslab_product_cache {
    struct hslab_pool *pool;
    const struct hslab_sky *sky;
    struct hslab_world alone;      /* with this rank's share of the node's cores */
    struct hslab_alm_layout whole; /* its rows suit any lmax up to the masks' highest */
    struct hslab_complex full_sky; /* its only coefficient */
    struct kept_product *kept;
    size_t kept_count;
    size_t uses;

    /* The latest transform, which most products can use again. */
    struct hslab_pool *transform_pool;
    struct hslab_transform *transform;
    struct hslab_transform_params limits;
};

/* The masks of a product, on the pixels of the finer one. */
struct factors {
    const struct hslab_mask *first, *second; /* the second is NULL for the full sky */
    size_t nside;
    double *sums; /* by pair of rings, when the mean is wanted */
};

enum hslab_status hslab_product_cache_create(struct hslab_pool *pool,
                                             struct hslab_product_cache **products,
                                             const struct hslab_sky *sky,
                                             const struct hslab_world *world, size_t memory,
                                             struct hslab_error *err)
{
    struct hslab_product_cache *created;
    if (HSLAB_NEW(pool, created, 1, err))
        return HSLAB_FAILED;
    *created = (struct hslab_product_cache){
        .pool = pool,
        .sky = sky,
        .alone = HSLAB_ALONE,
        .full_sky = {.re = sqrt(4 * M_PI)},
        .transform_pool = hslab_subpool(pool, err),
    };
    created->alone.node_size = world->node_size;
    created->alone.node_cores = world->node_cores;
    *products = created;

    const size_t lmax = hslab_highest_mask_l(sky);
    if (!created->transform_pool ||
        hslab_layout_by_l(pool, &created->whole, &created->alone, lmax, lmax, err))
        return HSLAB_FAILED;
    const size_t fitting = memory / (created->whole.count * sizeof(struct hslab_complex));
    created->kept_count = hslab_max(hslab_min(fitting, MOST_KEPT), 2);
    return HSLAB_NEW(pool, created->kept, created->kept_count, err);
}

static struct factors factors_of(const struct hslab_sky *sky, struct hslab_mask_product product)
{
    struct factors factors = {.first = &sky->masks[product.first]};
    factors.nside = factors.first->nside;
    if (product.second != HSLAB_FULL_SKY) {
        factors.second = &sky->masks[product.second];
        factors.nside = hslab_max(factors.nside, factors.second->nside);
    }
    return factors;
}

/* A mask's weight at pixel j on one side of a pair of rings, which belong to the given nside. */
static double weight_at(const struct hslab_mask *mask, size_t nside,
                        const struct hslab_ring_pair *rings, size_t side, size_t j)
{
    if (!mask)
        return 1;
    if (mask->nside == nside)
        return mask->pixels[rings->first[side] + j];
    const double z = side == 0 ? rings->z : -rings->z;
    const double turns = ((double)j + (rings->shifted ? 0.5 : 0)) / (double)rings->pixels;
    return mask->pixels[hslab_pixel_at(mask->nside, z, turns)];
}

static double product_at(const struct factors *factors, const struct hslab_ring_pair *rings,
                         size_t side, size_t j)
{
    if (side == rings->rings)
        return 0; /* the equator has no southern ring */
    return weight_at(factors->first, factors->nside, rings, side, j) *
           weight_at(factors->second, factors->nside, rings, side, j);
}

/* The transform calls this on any thread. */
static void fill_rings(void *context, struct hslab_ring *ring)
{
    for (size_t j = 0; j < ring->geometry.pixels; j++) {
        ring->pixels[0][j].re = product_at(context, &ring->geometry, 0, j);
        ring->pixels[0][j].im = product_at(context, &ring->geometry, 1, j);
    }
}

static enum hslab_status choose_transform(struct hslab_product_cache *products, size_t nside,
                                          size_t lmax, struct hslab_error *err)
{
    if (products->transform && products->limits.nside == nside && products->limits.lmax == lmax)
        return HSLAB_OK;
    hslab_pool_release(products->transform_pool);
    products->limits = (struct hslab_transform_params){.nside = nside, .lmax = lmax, .mmax = lmax};
    return hslab_transform_create(products->transform_pool, &products->transform, &products->alone,
                                  &products->limits, err);
}

/* Analyse kept->product as its masks were analysed. */
static enum hslab_status transform_product(struct hslab_product_cache *products,
                                           struct kept_product *kept, struct hslab_error *err)
{
    const struct hslab_mask *first = &products->sky->masks[kept->product.first];
    const struct hslab_mask *second = &products->sky->masks[kept->product.second];
    struct factors factors = factors_of(products->sky, kept->product);
    const size_t lmax = hslab_max(first->lmax, second->lmax);
    const size_t bytes = hslab_alm_count(lmax, lmax) * sizeof(struct hslab_complex);
    if (hslab_reserve(products->pool, &kept->coefficients, bytes, err) ||
        choose_transform(products, factors.nside, lmax, err))
        return HSLAB_FAILED;

    kept->mask = (struct hslab_mask){
        .lmax = lmax,
        .alm = {.components = {kept->coefficients.data}, .rows = products->whole.rows},
    };
    const struct hslab_batch batch = {
        .count = 1,
        .roles = {HSLAB_SCALAR},
        .alm = {kept->coefficients.data},
        .visit = fill_rings,
        .context = &factors,
    };
    const size_t iterations = hslab_max(first->iterations, second->iterations);
    return hslab_analyse(products->transform, &batch, iterations, err);
}

/* Where a product is kept or, if it is not, the place that has gone unused for longest. */
static struct kept_product *find_place(const struct hslab_product_cache *products,
                                       struct hslab_mask_product product)
{
    struct kept_product *oldest = products->kept;
    for (size_t i = 0; i < products->kept_count; i++) {
        struct kept_product *kept = &products->kept[i];
        if (kept->last_use > 0 && hslab_same_product(kept->product, product))
            return kept;
        if (kept->last_use < oldest->last_use)
            oldest = kept;
    }
    return oldest;
}

enum hslab_status hslab_product_coefficients(struct hslab_product_cache *products,
                                             struct hslab_mask_product product,
                                             struct hslab_mask *mask, struct hslab_error *err)
{
    if (product.first == HSLAB_FULL_SKY) {
        *mask = (struct hslab_mask){
            .alm = {.components = {&products->full_sky}, .rows = products->whole.rows}};
        return HSLAB_OK;
    }
    if (product.second == HSLAB_FULL_SKY) {
        *mask = products->sky->masks[product.first];
        return HSLAB_OK;
    }

    struct kept_product *kept = find_place(products, product);
    if (kept->last_use == 0 || !hslab_same_product(kept->product, product)) {
        kept->product = product;
        if (transform_product(products, kept, err))
            return HSLAB_FAILED;
    }
    kept->last_use = ++products->uses;
    *mask = kept->mask;
    return HSLAB_OK;
}

/* A task: sum a product over one pair of rings. */
static enum hslab_status sum_rings(void *context, size_t pair, size_t thread,
                                   struct hslab_error *err)
{
    (void)thread;
    (void)err;
    const struct factors *factors = context;
    const struct hslab_ring_pair rings = hslab_ring_pair(factors->nside, pair);
    double sum = 0;
    for (size_t j = 0; j < rings.pixels; j++)
        sum += product_at(factors, &rings, 0, j) + product_at(factors, &rings, 1, j);
    factors->sums[pair] = sum;
    return HSLAB_OK;
}

enum hslab_status hslab_product_mean(const struct hslab_product_cache *products,
                                     struct hslab_mask_product product, double *mean,
                                     struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    *mean = 1;
    if (product.first == HSLAB_FULL_SKY)
        return HSLAB_OK;

    struct factors factors = factors_of(products->sky, product);
    const size_t pairs = 2 * factors.nside;
    if (HSLAB_NEW(&local, factors.sums, pairs, err) ||
        hslab_parallel_for(hslab_thread_count(&products->alone), pairs, sum_rings, &factors, err))
        return HSLAB_FAILED;
    double sum = 0;
    for (size_t pair = 0; pair < pairs; pair++)
        sum += factors.sums[pair];
    *mean = sum / (double)hslab_pixel_count(factors.nside);
    return HSLAB_OK;
}
