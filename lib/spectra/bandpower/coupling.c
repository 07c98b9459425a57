#include "spectra/bandpower/coupling.h"

#include <math.h>

#define NEWTON_STEPS 4 /* from Tricomi's estimate, enough for every digit */
#define DEPTH 128      /* nodes in one matrix product, so that its operands stay in cache */

static double scale_of(const struct hslab_bands *bins, size_t l)
{
    return bins->dl ? (double)(l * (l + 1)) / (2 * M_PI) : 1;
}

static double weight_in_bin(const struct hslab_bands *bins, size_t bin, size_t l)
{
    return scale_of(bins, l) / (double)(bins->edges[bin + 1] - bins->edges[bin]);
}

void hslab_bin_spectrum(const struct hslab_bands *bins, double *binned, const double *spectrum)
{
    for (size_t b = 0; b < bins->count; b++) {
        binned[b] = 0;
        for (size_t l = bins->edges[b]; l < bins->edges[b + 1]; l++)
            binned[b] += weight_in_bin(bins, b, l) * spectrum[l];
    }
}

/* Set d[0] to d^l at every node, for the lowest l of its kind, and d[1] to the zeros below. */
static size_t start_recurrence(struct hslab_quadrature *q, enum hslab_coupling_kind kind)
{
    for (size_t j = 0; j < q->count; j++) {
        const double x = q->nodes[j];
        const double lowest[] = {1, sqrt(6) / 4 * (1 - x) * (1 + x), (1 + x) * (1 + x) / 4,
                                 (1 - x) * (1 - x) / 4};
        q->d[0][j] = lowest[kind];
        q->d[1][j] = 0;
    }
    return kind == HSLAB_D00 ? 0 : 2;
}

/* Advance d[0] from degree to the next, keeping the old values in d[1]. */
static void step_recurrence(struct hslab_quadrature *q, enum hslab_coupling_kind kind,
                            size_t degree)
{
    static const double spins[][2] = {{0, 0}, {2, 0}, {2, 2}, {2, -2}};
    const double l = (double)degree, m = spins[kind][0], n = spins[kind][1];
    const double above = sqrt(((l + 1) * (l + 1) - m * m) * ((l + 1) * (l + 1) - n * n)) / (l + 1);
    const double below = degree ? sqrt((l * l - m * m) * (l * l - n * n)) / l : 0,
                 shift = degree ? m * n / (l * (l + 1)) : 0;
    const double *current = q->d[0], *nodes = q->nodes;
    double *next = q->d[1];
#pragma omp simd
    for (size_t j = 0; j < q->count; j++)
        next[j] = ((2 * l + 1) * (nodes[j] - shift) * current[j] - below * next[j]) / above;
    q->d[1] = q->d[0];
    q->d[0] = next;
}

static void find_nodes(struct hslab_quadrature *q)
{
    const double n = (double)q->count;
    for (size_t j = 0; j < q->count; j++)
        q->nodes[j] = (1 - (n - 1) / (8 * n * n * n)) * cos(M_PI * ((double)j + 0.75) / (n + 0.5));
    for (size_t step = 0; step <= NEWTON_STEPS; step++) {
        for (size_t l = start_recurrence(q, HSLAB_D00); l < q->count; l++)
            step_recurrence(q, HSLAB_D00, l);
        for (size_t j = 0; j < q->count; j++) {
            const double x = q->nodes[j], sine_squared = (1 - x) * (1 + x),
                         slope = n * (q->d[1][j] - x * q->d[0][j]) / sine_squared;
            q->weights[j] = 2 / (sine_squared * slope * slope);
            q->nodes[j] -= step < NEWTON_STEPS ? q->d[0][j] / slope : 0;
        }
    }
}

enum hslab_status hslab_quadrature_create(struct hslab_pool *pool, struct hslab_quadrature *q,
                                          size_t mask_lmax, struct hslab_error *err)
{
    const size_t n = q->count = q->bins.edges[q->bins.count] + mask_lmax / 2 + 1;
    const size_t bins = q->padded_bins = hslab_round_up(q->bins.count, HSLAB_LANES);
    if (HSLAB_NEW(pool, q->nodes, n, err) || HSLAB_NEW(pool, q->weights, n, err) ||
        HSLAB_NEW(pool, q->correlation, n, err) || HSLAB_NEW(pool, q->d[0], n, err) ||
        HSLAB_NEW(pool, q->d[1], n, err) || HSLAB_BULK(pool, q->left, (bins + 1) * n, err) ||
        HSLAB_NEW(pool, q->right, n * bins, err) || HSLAB_BULK(pool, q->product, bins * bins, err))
        return HSLAB_FAILED;
    find_nodes(q);
    return HSLAB_OK;
}

static void add_multiple(double *sum, double factor, const double *values, size_t n)
{
#pragma omp simd
    for (size_t j = 0; j < n; j++)
        sum[j] += factor * values[j];
}

/* The sum over all m of Re(a conj(b)). */
static double mask_power(const struct hslab_mask *first, const struct hslab_mask *second, size_t l)
{
    const struct hslab_complex full_sky = {sqrt(4 * M_PI), 0};
    const struct hslab_complex *a =
        first ? first->alm.components[0] + first->alm.rows[l] : &full_sky;
    const struct hslab_complex *b =
        second ? second->alm.components[0] + second->alm.rows[l] : &full_sky;
    double sum = 0;
    for (size_t m = 0; m <= l; m++)
        sum += (m ? 2 : 1) * (a[m].re * b[m].re + a[m].im * b[m].im);
    return sum;
}

void hslab_quadrature_masks(struct hslab_quadrature *q, const struct hslab_mask *first,
                            const struct hslab_mask *second)
{
    const size_t lmax = first && second ? hslab_min(first->lmax, second->lmax) : 0;
    memset(q->correlation, 0, q->count * sizeof *q->correlation);
    for (size_t l = start_recurrence(q, HSLAB_D00); l <= lmax; l++) {
        add_multiple(q->correlation, mask_power(first, second, l) / (4 * M_PI), q->d[0], q->count);
        step_recurrence(q, HSLAB_D00, l);
    }
}

void hslab_coupling_matrix(struct hslab_quadrature *q, double *matrix,
                           enum hslab_coupling_kind kind, const double *transfer)
{
    const struct hslab_bands *bins = &q->bins;
    const size_t n = q->count, padded = q->padded_bins;
    double *column = q->left + padded * n;
    size_t l = start_recurrence(q, kind);
    memset(q->left, 0, padded * n * sizeof *q->left);
    for (size_t b = 0; b < bins->count; b++) {
        memset(column, 0, n * sizeof *column);
        for (; l < bins->edges[b + 1]; step_recurrence(q, kind, l++))
            if (l >= bins->edges[b]) {
                add_multiple(q->left + b * n, weight_in_bin(bins, b, l), q->d[0], n);
                add_multiple(column, ((double)l + 0.5) * transfer[l] / scale_of(bins, l), q->d[0],
                             n);
            }
        for (size_t j = 0; j < n; j++)
            q->right[j * padded + b] = q->weights[j] * q->correlation[j] * column[j];
    }
    memset(q->product, 0, padded * padded * sizeof *q->product);
    for (size_t j = 0; j < n; j += DEPTH)
        hslab_kernels->multiply(
            &(struct hslab_matrix_product){padded, padded, hslab_min(n - j, DEPTH), q->left + j, n,
                                           1, q->right + j * padded, padded, q->product, padded});
    for (size_t b = 0; b < bins->count; b++)
        memcpy(matrix + b * bins->count, q->product + b * padded, bins->count * sizeof *matrix);
}
