#include "spectra/coupling/correlation.h"

#include <math.h>

#include "par/threads.h"

#define DEGREES_PER_TASK ((size_t)128)

enum hslab_status hslab_correlations_create(struct hslab_pool *pool,
                                            struct hslab_correlations *correlations,
                                            const struct hslab_quadrature *quadrature,
                                            const struct hslab_sky *sky,
                                            const struct hslab_world *world, size_t memory,
                                            struct hslab_error *err)
{
    *correlations = (struct hslab_correlations){
        .quadrature = quadrature,
        .threads = hslab_thread_count(world),
    };
    const size_t nodes = hslab_quadrature_nodes(quadrature);
    const size_t each = nodes + hslab_highest_mask_l(sky) + 1;
    double *room;
    if (HSLAB_BULK(pool, room, HSLAB_KEPT_CORRELATIONS * each, err))
        return HSLAB_FAILED;
    for (size_t i = 0; i < HSLAB_KEPT_CORRELATIONS; i++) {
        correlations->kept[i].xi = room + i * each;
        correlations->kept[i].terms = room + i * each + nodes;
    }
    return hslab_product_cache_create(pool, &correlations->products, sky, world, memory, err);
}

/* The coefficients of the two products of a correlation. */
struct operands {
    struct hslab_correlation *correlation;
    struct hslab_mask first, second;
};

/* A task: find the terms for a few l. */
static enum hslab_status find_terms(void *context, size_t item, size_t thread,
                                    struct hslab_error *err)
{
    (void)thread;
    (void)err;
    const struct operands *operands = context;
    const struct hslab_coefficients *a = &operands->first.alm;
    const struct hslab_coefficients *b = &operands->second.alm;
    const size_t end = hslab_min((item + 1) * DEGREES_PER_TASK, operands->correlation->lmax + 1);
    for (size_t l = item * DEGREES_PER_TASK; l < end; l++) {
        const double sum =
            hslab_row_product(a->components[0] + a->rows[l], b->components[0] + b->rows[l], l + 1);
        operands->correlation->terms[l] = sum / (4 * M_PI);
    }
    return HSLAB_OK;
}

static enum hslab_status compute(struct hslab_correlations *correlations,
                                 struct hslab_correlation *correlation, struct hslab_error *err)
{
    struct hslab_product_cache *products = correlations->products;
    struct operands operands = {.correlation = correlation};
    if (hslab_product_coefficients(products, correlation->first, &operands.first, err) ||
        hslab_product_coefficients(products, correlation->second, &operands.second, err))
        return HSLAB_FAILED;

    correlation->lmax = hslab_min(operands.first.lmax, operands.second.lmax);
    const size_t tasks = hslab_ceil_div(correlation->lmax + 1, DEGREES_PER_TASK);
    return hslab_parallel_for(correlations->threads, tasks, find_terms, &operands, err) ||
           hslab_legendre_series(correlations->quadrature, correlation->xi, correlation->terms,
                                 correlation->lmax, err);
}

static bool is_of(const struct hslab_correlation *correlation, struct hslab_mask_product first,
                  struct hslab_mask_product second)
{
    return correlation->valid && hslab_same_product(correlation->first, first) &&
           hslab_same_product(correlation->second, second);
}

enum hslab_status hslab_correlate(struct hslab_correlations *correlations,
                                  struct hslab_mask_product first, struct hslab_mask_product second,
                                  struct hslab_correlation **correlation, struct hslab_error *err)
{
    for (size_t i = 0; i < HSLAB_KEPT_CORRELATIONS; i++) {
        *correlation = &correlations->kept[i];
        if (is_of(*correlation, first, second) || is_of(*correlation, second, first))
            return HSLAB_OK;
    }

    struct hslab_correlation *replaced = &correlations->kept[correlations->next];
    correlations->next = (correlations->next + 1) % HSLAB_KEPT_CORRELATIONS;
    *replaced = (struct hslab_correlation){
        .terms = replaced->terms,
        .xi = replaced->xi,
        .first = first,
        .second = second,
    };
    if (compute(correlations, replaced, err))
        return HSLAB_FAILED;
    replaced->valid = true;
    *correlation = replaced;
    return HSLAB_OK;
}

enum hslab_status hslab_correlation_means(const struct hslab_correlations *correlations,
                                          struct hslab_correlation *correlation, double *means,
                                          struct hslab_error *err)
{
    if (!correlation->has_means) {
        double first;
        double second;
        if (hslab_product_mean(correlations->products, correlation->first, &first, err) ||
            hslab_product_mean(correlations->products, correlation->second, &second, err))
            return HSLAB_FAILED;
        correlation->means = first * second;
        correlation->has_means = true;
    }
    *means = correlation->means;
    return HSLAB_OK;
}
