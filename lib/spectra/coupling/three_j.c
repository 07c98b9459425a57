/*
 * Let h be (l + l' + L) / 2, and g(n) be (2n - 1)!! / (2n)!!. The square of the symbol is
 *
 *     g(h - l) g(h - l') g(h - L) / ((2h + 1) g(h))
 *
 * if h is whole and none of those arguments is negative, and otherwise 0.
 */
#include "spectra/coupling/three_j.h"

#include "par/threads.h"

struct work {
    double *sums;
    const struct hslab_correlation *correlation;
    const struct hslab_weighted_bins *rows;
    size_t lmax;
    double *g;       /* up to 2 lmax */
    double *scratch; /* by thread: two arrays of lmax + 1 */
};

/* Add weight times K(l, l') to reversed[lmax - l'], for every l'. pairs is room for l + 1 values.
 */
static void add_row(const struct work *work, double *reversed, double *pairs, size_t l,
                    double weight)
{
    const double *g = work->g;
    const size_t lmax = work->lmax;
    const size_t mask_lmax = work->correlation->lmax;

    /* With i = h - l and j = h - l', L is i + j, and h - L is l - j. */
    for (size_t j = 0; j <= l; j++)
        pairs[j] = g[j] * g[l - j];
    for (size_t i = 0; i <= hslab_min(lmax, mask_lmax); i++) {
        const size_t h = l + i;
        const size_t first = h > lmax ? h - lmax : 0;
        const size_t end = hslab_min(l, mask_lmax - i) + 1;
        if (first >= end)
            break;
        const double factor = weight * g[i] / ((double)(2 * h + 1) * g[h]);
        const double *terms = work->correlation->terms + i + first;
        const double *products = pairs + first;
        double *out = reversed + (lmax + first - h);
#pragma omp simd
        for (size_t k = 0; k < end - first; k++)
            out[k] += factor * products[k] * terms[k];
    }
}

/* A task: sum over one bin. */
static enum hslab_status sum_bin(void *context, size_t bin, size_t thread, struct hslab_error *err)
{
    (void)err;
    const struct work *work = context;
    const size_t length = work->lmax + 1;
    double *reversed = work->scratch + 2 * thread * length;
    memset(reversed, 0, length * sizeof *reversed);
    for (size_t l = work->rows->edges[bin]; l < work->rows->edges[bin + 1]; l++)
        add_row(work, reversed, reversed + length, l, work->rows->weights[l]);
    for (size_t l = 0; l < length; l++)
        work->sums[bin * length + l] = reversed[work->lmax - l];
    return HSLAB_OK;
}

enum hslab_status hslab_three_j_kernel(double *sums, const struct hslab_correlation *correlation,
                                       const struct hslab_weighted_bins *rows, size_t lmax,
                                       size_t threads, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    struct work work = {.correlation = correlation, .rows = rows, .lmax = lmax};
    work.sums = sums;
    if (HSLAB_NEW(&local, work.g, 2 * lmax + 1, err) ||
        HSLAB_BULK(&local, work.scratch, 2 * threads * (lmax + 1), err))
        return HSLAB_FAILED;
    work.g[0] = 1;
    for (size_t n = 1; n <= 2 * lmax; n++)
        work.g[n] = work.g[n - 1] * (double)(2 * n - 1) / (double)(2 * n);
    return hslab_parallel_for(threads, rows->count, sum_bin, &work, err);
}
