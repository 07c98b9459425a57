#include "spectra/coupling/coupling.h"

#include "par/threads.h"
#include "sky/transform/spin.h"
#include "spectra/coupling/three_j.h"

static const struct {
    double factors[HSLAB_WIGNERS]; /* of the kernel of each d */
    size_t purified;               /* the power of R */
} definitions[HSLAB_COUPLINGS] = {
    [HSLAB_COUPLE_TT] = {.factors = {[HSLAB_D00] = 1}},
    [HSLAB_COUPLE_TP] = {.factors = {[HSLAB_D20] = 1}},
    [HSLAB_COUPLE_EQUAL] = {.factors = {[HSLAB_D22] = 1}},
    [HSLAB_COUPLE_OPPOSITE] = {.factors = {[HSLAB_D2M2] = 1}},
    [HSLAB_COUPLE_KEPT] = {.factors = {[HSLAB_D22] = 0.5, [HSLAB_D2M2] = 0.5}},
    [HSLAB_COUPLE_LEAKED] = {.factors = {[HSLAB_D22] = 0.5, [HSLAB_D2M2] = -0.5}},
    [HSLAB_COUPLE_T_PURE] = {.factors = {[HSLAB_D00] = 1}, .purified = 1},
    [HSLAB_COUPLE_P_PURE] = {.factors = {[HSLAB_D20] = 1}, .purified = 1},
    [HSLAB_COUPLE_PURE_PURE] = {.factors = {[HSLAB_D00] = 1}, .purified = 2},
};

enum hslab_status hslab_coupler_create(struct hslab_pool *pool, struct hslab_coupler **coupler,
                                       const struct hslab_sky *sky, const struct hslab_bands *bins,
                                       const struct hslab_world *world, size_t memory,
                                       struct hslab_error *err)
{
    struct hslab_coupler *created;
    if (HSLAB_NEW(pool, created, 1, err))
        return HSLAB_FAILED;
    created->sky = sky;
    created->bins = bins;
    created->threads = hslab_thread_count(world);
    created->pool = pool;
    *coupler = created;

    if (HSLAB_NEW(pool, created->band_weights, sky->lmax + 1, err) ||
        HSLAB_NEW(pool, created->row_weights, sky->lmax + 1, err) ||
        HSLAB_NEW(pool, created->column_weights, sky->lmax + 1, err))
        return HSLAB_FAILED;
    for (size_t b = 0; b < bins->count; b++) {
        for (size_t l = bins->edges[b]; l < bins->edges[b + 1]; l++)
            created->band_weights[l] = hslab_band_weight(bins, b, l);
    }

    return hslab_quadrature_create(pool, &created->quadrature, sky->lmax, hslab_highest_mask_l(sky),
                                   created->threads, err) ||
           hslab_correlations_create(pool, &created->correlations, created->quadrature, sky, world,
                                     memory, err);
}

/* Put the factors 2 l' + 1 and R^purified into the weights of rows and columns. */
static void find_weights(struct hslab_coupler *coupler, const double *spectrum, size_t purified)
{
    for (size_t l = 0; l <= coupler->sky->lmax; l++) {
        const double factor = hslab_spin_two_factor(l);
        coupler->row_weights[l] = coupler->band_weights[l];
        coupler->column_weights[l] = (double)(2 * l + 1) * spectrum[l];
        for (size_t i = 0; i < purified; i++) {
            coupler->row_weights[l] = l < 2 ? 0 : coupler->row_weights[l] / factor;
            coupler->column_weights[l] *= factor;
        }
    }
}

/* The sums over l are kept, since pairs that share their masks often differ in their beams. */
static enum hslab_status couple_pure(struct hslab_coupler *coupler, double *matrix,
                                     const struct hslab_binned_kernel *kernel,
                                     struct hslab_mask_product masks,
                                     const struct hslab_correlation *correlation,
                                     struct hslab_error *err)
{
    const size_t lmax = coupler->sky->lmax;
    const bool kept = coupler->pure_sums && hslab_same_product(masks, coupler->pure_masks);
    if (!coupler->pure_sums &&
        HSLAB_BULK(coupler->pool, coupler->pure_sums, kernel->rows.count * (lmax + 1), err))
        return HSLAB_FAILED;
    coupler->pure_masks = masks;
    if (!kept && hslab_three_j_kernel(coupler->pure_sums, correlation, &kernel->rows, lmax,
                                      coupler->threads, err))
        return HSLAB_FAILED;

    const struct hslab_weighted_bins *columns = &kernel->columns;
    for (size_t i = 0; i < kernel->rows.count; i++) {
        const double *sums = coupler->pure_sums + i * (lmax + 1);
        for (size_t j = 0; j < columns->count; j++) {
            for (size_t l = columns->edges[j]; l < columns->edges[j + 1]; l++)
                matrix[i * columns->count + j] += sums[l] * columns->weights[l];
        }
    }
    return HSLAB_OK;
}

enum hslab_status hslab_coupling_matrix(struct hslab_coupler *coupler, double *matrix,
                                        enum hslab_coupling coupling,
                                        struct hslab_mask_product masks,
                                        const struct hslab_weighted_bins *columns,
                                        struct hslab_error *err)
{
    struct hslab_correlation *correlation;
    if (hslab_correlate(&coupler->correlations, hslab_mask_product(masks.first, HSLAB_FULL_SKY),
                        hslab_mask_product(masks.second, HSLAB_FULL_SKY), &correlation, err))
        return HSLAB_FAILED;

    const struct hslab_bands *bins = coupler->bins;
    find_weights(coupler, columns->weights, definitions[coupling].purified);
    struct hslab_binned_kernel kernel = {
        .xi = correlation->xi,
        .rows = {.edges = bins->edges, .count = bins->count, .weights = coupler->row_weights},
        .columns = *columns,
    };
    kernel.columns.weights = coupler->column_weights;
    memset(matrix, 0, bins->count * columns->count * sizeof *matrix);
    if (coupling == HSLAB_COUPLE_PURE_PURE)
        return couple_pure(coupler, matrix, &kernel, masks, correlation, err);

    for (kernel.wigner = HSLAB_D00; kernel.wigner < HSLAB_WIGNERS; kernel.wigner++) {
        kernel.factor = definitions[coupling].factors[kernel.wigner];
        if (kernel.factor != 0 && hslab_quadrature_add(coupler->quadrature, matrix, &kernel, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}
