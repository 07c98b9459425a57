#include "spectra/bandpower/coupling.h"

#define NEWTON_STEPS 4        /* from Tricomi's estimate of a node, enough for every digit */
#define NODES_PER_PRODUCT 128 /* few enough that the operands of a product stay in cache */

/* The lowest l for which a kind of d is not 0. */
static size_t lowest_l(enum hslab_coupling_kind kind)
{
    return kind == HSLAB_D00 ? 0 : 2;
}

/* d at that lowest l, where x is cos(theta). */
static double lowest_d(enum hslab_coupling_kind kind, double x)
{
    switch (kind) {
    case HSLAB_D00:
        return 1;
    case HSLAB_D20:
        return sqrt(6) / 4 * (1 - x) * (1 + x);
    case HSLAB_D22:
        return (1 + x) * (1 + x) / 4;
    default:
        return (1 - x) * (1 - x) / 4;
    }
}

/* Set d to its values at the lowest l. */
static void start_recurrence(struct hslab_quadrature *quadrature, enum hslab_coupling_kind kind)
{
    for (size_t j = 0; j < quadrature->count; j++) {
        quadrature->d[j] = lowest_d(kind, quadrature->nodes[j]);
        quadrature->previous_d[j] = 0;
    }
}

/* Advance d from l = degree to the next l, by the three-term recurrence. */
static void step_recurrence(struct hslab_quadrature *quadrature, enum hslab_coupling_kind kind,
                            size_t degree)
{
    static const double spins[][2] = {
        [HSLAB_D00] = {0, 0},
        [HSLAB_D20] = {2, 0},
        [HSLAB_D22] = {2, 2},
        [HSLAB_D2M2] = {2, -2},
    };
    const double l = (double)degree;
    const double m = spins[kind][0];
    const double n = spins[kind][1];
    const double above = sqrt(((l + 1) * (l + 1) - m * m) * ((l + 1) * (l + 1) - n * n)) / (l + 1);
    const double below = degree > 0 ? sqrt((l * l - m * m) * (l * l - n * n)) / l : 0;
    const double shift = degree > 0 ? m * n / (l * (l + 1)) : 0;

    /* The values for l + 1 overwrite those for l - 1. */
    const double *nodes = quadrature->nodes;
    double *current = quadrature->d;
    double *next = quadrature->previous_d;
#pragma omp simd
    for (size_t j = 0; j < quadrature->count; j++)
        next[j] = ((2 * l + 1) * (nodes[j] - shift) * current[j] - below * next[j]) / above;
    quadrature->previous_d = current;
    quadrature->d = next;
}

/* The n nodes are the roots of the Legendre polynomial P_n, which is d^n for spins 0 and 0. */
static void find_nodes(struct hslab_quadrature *quadrature)
{
    const double n = (double)quadrature->count;
    double *nodes = quadrature->nodes;
    for (size_t j = 0; j < quadrature->count; j++)
        nodes[j] = (1 - (n - 1) / (8 * n * n * n)) * cos(M_PI * ((double)j + 0.75) / (n + 0.5));

    /* The last pass leaves the nodes where they are, and finds the weights there. */
    for (size_t pass = 0; pass <= NEWTON_STEPS; pass++) {
        start_recurrence(quadrature, HSLAB_D00);
        for (size_t l = 0; l < quadrature->count; l++)
            step_recurrence(quadrature, HSLAB_D00, l);

        for (size_t j = 0; j < quadrature->count; j++) {
            const double x = nodes[j];
            const double value = quadrature->d[j];
            const double sine_squared = (1 - x) * (1 + x);
            const double slope = n * (quadrature->previous_d[j] - x * value) / sine_squared;
            if (pass < NEWTON_STEPS)
                nodes[j] -= value / slope;
            else
                quadrature->weights[j] = 2 / (sine_squared * slope * slope);
        }
    }
}

enum hslab_status hslab_quadrature_create(struct hslab_pool *pool,
                                          struct hslab_quadrature *quadrature,
                                          const struct hslab_bands *bins, size_t mask_lmax,
                                          struct hslab_error *err)
{
    /* n nodes are exact up to degree 2 n - 1, and the integrand's is l + l' + mask_lmax. */
    const size_t n = bins->edges[bins->count] + mask_lmax / 2 + 1;
    const size_t padded = hslab_round_up(bins->count, HSLAB_LANES);
    *quadrature = (struct hslab_quadrature){.bins = *bins, .padded_bins = padded, .count = n};

    double **const by_node[] = {
        &quadrature->nodes, &quadrature->weights,    &quadrature->correlation,
        &quadrature->d,     &quadrature->previous_d, &quadrature->bin_of_true_sky,
    };
    for (size_t i = 0; i < HSLAB_LENGTH(by_node); i++) {
        if (HSLAB_NEW(pool, *by_node[i], n, err))
            return HSLAB_FAILED;
    }
    if (HSLAB_BULK(pool, quadrature->left, padded * n, err) ||
        HSLAB_NEW(pool, quadrature->right, n * padded, err) ||
        HSLAB_BULK(pool, quadrature->product, padded * padded, err))
        return HSLAB_FAILED;

    find_nodes(quadrature);
    return HSLAB_OK;
}

static void add_multiple(double *sum, double factor, const double *values, size_t n)
{
#pragma omp simd
    for (size_t j = 0; j < n; j++)
        sum[j] += factor * values[j];
}

/* The sum of Re(a conj(b)) over negative and positive m. If either mask is NULL, l must be 0. */
static double mask_power(const struct hslab_mask *first, const struct hslab_mask *second, size_t l)
{
    const struct hslab_complex full_sky = {.re = sqrt(4 * M_PI)};
    const struct hslab_complex *a =
        first ? first->alm.components[0] + first->alm.rows[l] : &full_sky;
    const struct hslab_complex *b =
        second ? second->alm.components[0] + second->alm.rows[l] : &full_sky;
    return hslab_row_product(a, b, l + 1);
}

void hslab_quadrature_masks(struct hslab_quadrature *quadrature, const struct hslab_mask *first,
                            const struct hslab_mask *second)
{
    size_t lmax = 0; /* the full sky has only a monopole */
    if (first && second)
        lmax = hslab_min(first->lmax, second->lmax);

    memset(quadrature->correlation, 0, quadrature->count * sizeof *quadrature->correlation);
    start_recurrence(quadrature, HSLAB_D00);
    for (size_t l = 0; l <= lmax; l++) {
        const double power = mask_power(first, second, l) / (4 * M_PI);
        add_multiple(quadrature->correlation, power, quadrature->d, quadrature->count);
        step_recurrence(quadrature, HSLAB_D00, l);
    }
}

/* Fill one bin's row of left and its column of right. d goes from its first l to the next bin's. */
static void sum_over_bin(struct hslab_quadrature *quadrature, enum hslab_coupling_kind kind,
                         size_t bin, const double *transfer)
{
    const struct hslab_bands *bins = &quadrature->bins;
    const size_t n = quadrature->count;
    double *observed = quadrature->left + bin * n;
    double *true_sky = quadrature->bin_of_true_sky;
    memset(true_sky, 0, n * sizeof *true_sky);

    for (size_t l = bins->edges[bin]; l < bins->edges[bin + 1]; l++) {
        const double true_weight = ((double)l + 0.5) * transfer[l] / hslab_band_scale(bins, l);
        add_multiple(observed, hslab_band_weight(bins, bin, l), quadrature->d, n);
        add_multiple(true_sky, true_weight, quadrature->d, n);
        step_recurrence(quadrature, kind, l);
    }

    for (size_t j = 0; j < n; j++)
        quadrature->right[j * quadrature->padded_bins + bin] =
            quadrature->weights[j] * quadrature->correlation[j] * true_sky[j];
}

/* Set product to left times right. */
static void sum_over_nodes(struct hslab_quadrature *quadrature)
{
    const size_t n = quadrature->count;
    const size_t padded = quadrature->padded_bins;
    memset(quadrature->product, 0, padded * padded * sizeof *quadrature->product);
    for (size_t j = 0; j < n; j += NODES_PER_PRODUCT) {
        const struct hslab_matrix_product product = {
            .rows = padded,
            .columns = padded,
            .depth = hslab_min(n - j, NODES_PER_PRODUCT),
            .a = quadrature->left + j,
            .a_row = n,
            .a_depth = 1,
            .b = quadrature->right + j * padded,
            .b_depth = padded,
            .c = quadrature->product,
            .c_row = padded,
        };
        hslab_kernels->multiply(&product);
    }
}

void hslab_coupling_matrix(struct hslab_quadrature *quadrature, double *matrix,
                           enum hslab_coupling_kind kind, const double *transfer)
{
    const struct hslab_bands *bins = &quadrature->bins;
    const size_t padded = quadrature->padded_bins;
    start_recurrence(quadrature, kind);
    for (size_t l = lowest_l(kind); l < bins->edges[0]; l++)
        step_recurrence(quadrature, kind, l);

    memset(quadrature->left, 0, padded * quadrature->count * sizeof *quadrature->left);
    for (size_t bin = 0; bin < bins->count; bin++)
        sum_over_bin(quadrature, kind, bin, transfer);
    sum_over_nodes(quadrature);

    for (size_t bin = 0; bin < bins->count; bin++)
        memcpy(matrix + bin * bins->count, quadrature->product + bin * padded,
               bins->count * sizeof *matrix);
}
