#include "spectra/coupling/quadrature.h"

#include <math.h>

#include "kernel/kernel.h"
#include "par/threads.h"

#define NEWTON_STEPS 4          /* from Tricomi's estimate of a node, enough for every digit */
#define CHUNK ((size_t)64)      /* the nodes on which a thread runs the recurrence at a time */
#define TILE ((size_t)48)       /* the rows and columns of a product that a thread takes */
#define TILE_DEPTH 128          /* few enough nodes that the operands of a product stay in cache */
#define LEAST_THREADED_LMAX 128 /* smaller problems are over before threads have started */

/* One step of the recurrence: d^(l+1) = (scale x - shift) d^l - back d^(l-1). */
struct step {
    double scale, shift, back;
};

struct hslab_quadrature {
    struct hslab_pool *pool;
    size_t threads;
    size_t count;  /* of nodes, a multiple of CHUNK */
    double *nodes; /* values of cos(theta) */
    double *weights;
    struct step *steps[HSLAB_WIGNERS]; /* by l */

    /* A binned kernel is left times right. */
    struct hslab_buffer left;  /* by row, then node */
    struct hslab_buffer right; /* by node, then column */
};

/* The recurrence on one chunk of nodes, as it climbs in l. */
struct climb {
    enum hslab_wigner wigner;
    const struct step *steps;
    const double *nodes;
    size_t l;
    double *d, *previous; /* d^l and d^(l-1), in room */
    double room[2][CHUNK];
};

/* The lowest l for which a d is not 0. */
static size_t lowest_l(enum hslab_wigner wigner)
{
    return wigner == HSLAB_D00 ? 0 : 2;
}

/* d at that lowest l, where x is cos(theta). */
static double lowest_d(enum hslab_wigner wigner, double x)
{
    switch (wigner) {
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

/* The step from l = degree, which is at least the lowest l. */
static struct step step_from(enum hslab_wigner wigner, size_t degree)
{
    static const double spins[][2] = {
        [HSLAB_D00] = {0, 0},
        [HSLAB_D20] = {2, 0},
        [HSLAB_D22] = {2, 2},
        [HSLAB_D2M2] = {2, -2},
    };
    const double l = (double)degree;
    const double m = spins[wigner][0];
    const double n = spins[wigner][1];
    const double above = sqrt(((l + 1) * (l + 1) - m * m) * ((l + 1) * (l + 1) - n * n)) / (l + 1);
    const double below = degree > 0 ? sqrt((l * l - m * m) * (l * l - n * n)) / l : 0;
    const double centre = degree > 0 ? m * n / (l * (l + 1)) : 0;
    const double scale = (2 * l + 1) / above;
    return (struct step){.scale = scale, .shift = scale * centre, .back = below / above};
}

/* Start at l = 0, on the nodes of a chunk. */
static void start_climb(struct climb *climb, const struct hslab_quadrature *quadrature,
                        enum hslab_wigner wigner, size_t chunk)
{
    *climb = (struct climb){
        .wigner = wigner,
        .steps = quadrature->steps[wigner],
        .nodes = quadrature->nodes + chunk * CHUNK,
    };
    climb->d = climb->room[0];
    climb->previous = climb->room[1];
    for (size_t j = 0; wigner == HSLAB_D00 && j < CHUNK; j++)
        climb->d[j] = 1;
}

static void climb_one_l(struct climb *climb)
{
    const double *nodes = climb->nodes;
    double *current = climb->d;
    double *next = climb->previous; /* the values for l + 1 overwrite those for l - 1 */
    if (climb->l >= lowest_l(climb->wigner)) {
        const struct step step = climb->steps[climb->l];
#pragma omp simd
        for (size_t j = 0; j < CHUNK; j++)
            next[j] = (step.scale * nodes[j] - step.shift) * current[j] - step.back * next[j];
    } else if (climb->l + 1 == lowest_l(climb->wigner)) {
        for (size_t j = 0; j < CHUNK; j++)
            next[j] = lowest_d(climb->wigner, nodes[j]);
    }
    climb->previous = current;
    climb->d = next;
    climb->l++;
}

/* A task: find a chunk of the n nodes. They are the roots of P_n, which is d^n for spins 0. */
static enum hslab_status find_nodes(void *context, size_t chunk, size_t thread,
                                    struct hslab_error *err)
{
    (void)thread;
    (void)err;
    const struct hslab_quadrature *quadrature = context;
    const double n = (double)quadrature->count;
    double *nodes = quadrature->nodes + chunk * CHUNK;
    for (size_t j = 0; j < CHUNK; j++) {
        const double angle = M_PI * ((double)(chunk * CHUNK + j) + 0.75) / (n + 0.5);
        nodes[j] = (1 - (n - 1) / (8 * n * n * n)) * cos(angle);
    }

    /* The last pass leaves the nodes where they are, and finds the weights there. */
    for (size_t pass = 0; pass <= NEWTON_STEPS; pass++) {
        struct climb climb;
        start_climb(&climb, quadrature, HSLAB_D00, chunk);
        while (climb.l < quadrature->count)
            climb_one_l(&climb);

        for (size_t j = 0; j < CHUNK; j++) {
            const double x = nodes[j];
            const double sine_squared = (1 - x) * (1 + x);
            const double slope = n * (climb.previous[j] - x * climb.d[j]) / sine_squared;
            if (pass < NEWTON_STEPS)
                nodes[j] -= climb.d[j] / slope;
            else
                quadrature->weights[chunk * CHUNK + j] = 2 / (sine_squared * slope * slope);
        }
    }
    return HSLAB_OK;
}

enum hslab_status hslab_quadrature_create(struct hslab_pool *pool,
                                          struct hslab_quadrature **quadrature, size_t lmax,
                                          size_t mask_lmax, size_t threads, struct hslab_error *err)
{
    /* n nodes are exact up to degree 2 n - 1, and the integrand's is l + l' + mask_lmax. */
    const size_t n = hslab_round_up(lmax + mask_lmax / 2 + 1, CHUNK);
    struct hslab_quadrature *created;
    if (HSLAB_NEW(pool, created, 1, err) || HSLAB_NEW(pool, created->nodes, n, err) ||
        HSLAB_NEW(pool, created->weights, n, err))
        return HSLAB_FAILED;
    created->pool = pool;
    created->threads = lmax < LEAST_THREADED_LMAX ? 1 : threads;
    created->count = n;
    *quadrature = created;

    const size_t length = hslab_max(n, mask_lmax + 1);
    for (enum hslab_wigner wigner = HSLAB_D00; wigner < HSLAB_WIGNERS; wigner++) {
        if (HSLAB_NEW(pool, created->steps[wigner], length, err))
            return HSLAB_FAILED;
        for (size_t l = lowest_l(wigner); l < length; l++)
            created->steps[wigner][l] = step_from(wigner, l);
    }
    return hslab_parallel_for(created->threads, n / CHUNK, find_nodes, created, err);
}

size_t hslab_quadrature_nodes(const struct hslab_quadrature *quadrature)
{
    return quadrature->count;
}

static void add_multiple(double *sum, double factor, const double *values)
{
#pragma omp simd
    for (size_t j = 0; j < CHUNK; j++)
        sum[j] += factor * values[j];
}

struct series {
    const struct hslab_quadrature *quadrature;
    double *xi;
    const double *terms;
    size_t lmax;
};

/* A task: sum a series on a chunk of nodes. */
static enum hslab_status sum_series(void *context, size_t chunk, size_t thread,
                                    struct hslab_error *err)
{
    (void)thread;
    (void)err;
    const struct series *series = context;
    double sum[CHUNK] = {0};
    struct climb climb;
    start_climb(&climb, series->quadrature, HSLAB_D00, chunk);
    while (climb.l <= series->lmax) {
        add_multiple(sum, series->terms[climb.l], climb.d);
        climb_one_l(&climb);
    }
    memcpy(series->xi + chunk * CHUNK, sum, sizeof sum);
    return HSLAB_OK;
}

enum hslab_status hslab_legendre_series(const struct hslab_quadrature *quadrature, double *xi,
                                        const double *terms, size_t lmax, struct hslab_error *err)
{
    struct series series = {.quadrature = quadrature, .terms = terms, .lmax = lmax};
    series.xi = xi;
    return hslab_parallel_for(quadrature->threads, quadrature->count / CHUNK, sum_series, &series,
                              err);
}

/* One call of hslab_quadrature_add(). */
struct addition {
    const struct hslab_quadrature *quadrature;
    const struct hslab_binned_kernel *kernel;
    double *matrix;
    size_t rows, columns; /* rounded up to whole vectors */
    size_t left_stride, right_stride;
};

/* The sums of d over the bins of one binning, on one chunk of nodes. */
struct bin_sums {
    const struct hslab_weighted_bins *binning;
    const double *factors; /* by node of the chunk */
    double *out;           /* bin b of node j goes to out[b * bin_stride + j * node_stride] */
    size_t bin_stride, node_stride;
    size_t bin; /* the current one */
    double sum[CHUNK];
};

static void finish_bin(struct bin_sums *sums)
{
    double *out = sums->out + sums->bin * sums->bin_stride;
    for (size_t j = 0; j < CHUNK; j++)
        out[j * sums->node_stride] = sums->factors[j] * sums->sum[j];
    memset(sums->sum, 0, sizeof sums->sum);
    sums->bin++;
}

static void add_to_bin(struct bin_sums *sums, const struct climb *climb)
{
    const struct hslab_weighted_bins *binning = sums->binning;
    if (sums->bin == binning->count || climb->l < binning->edges[0])
        return;
    add_multiple(sums->sum, binning->weights[climb->l], climb->d);
    if (climb->l + 1 == binning->edges[sums->bin + 1])
        finish_bin(sums);
}

/* A task: fill in left and right on a chunk of nodes. */
static enum hslab_status sum_over_bins(void *context, size_t chunk, size_t thread,
                                       struct hslab_error *err)
{
    (void)thread;
    (void)err;
    const struct addition *addition = context;
    const struct hslab_quadrature *quadrature = addition->quadrature;
    const struct hslab_binned_kernel *kernel = addition->kernel;
    const size_t first = chunk * CHUNK;
    struct bin_sums rows = {
        .binning = &kernel->rows,
        .factors = quadrature->weights + first,
        .out = (double *)quadrature->left.data + first,
        .bin_stride = addition->left_stride,
        .node_stride = 1,
    };
    struct bin_sums columns = {
        .binning = &kernel->columns,
        .factors = kernel->xi + first,
        .out = (double *)quadrature->right.data + first * addition->right_stride,
        .bin_stride = 1,
        .node_stride = addition->right_stride,
    };

    struct climb climb;
    start_climb(&climb, quadrature, kernel->wigner, chunk);
    while (rows.bin < kernel->rows.count || columns.bin < kernel->columns.count) {
        add_to_bin(&rows, &climb);
        add_to_bin(&columns, &climb);
        climb_one_l(&climb);
    }

    /* Pad with zeros. */
    while (rows.bin < addition->rows)
        finish_bin(&rows);
    while (columns.bin < addition->columns)
        finish_bin(&columns);
    return HSLAB_OK;
}

/* A task: add one tile of left times right to the matrix. */
static enum hslab_status sum_over_nodes(void *context, size_t tile, size_t thread,
                                        struct hslab_error *err)
{
    (void)thread;
    (void)err;
    const struct addition *addition = context;
    const struct hslab_quadrature *quadrature = addition->quadrature;
    const struct hslab_binned_kernel *kernel = addition->kernel;
    const size_t tiles_down = hslab_ceil_div(addition->rows, TILE);
    const size_t row = tile % tiles_down * TILE;
    const size_t column = tile / tiles_down * TILE;

    _Alignas(HSLAB_LANES * sizeof(double)) double sums[TILE * TILE] = {0};
    for (size_t j = 0; j < quadrature->count; j += TILE_DEPTH) {
        const struct hslab_matrix_product product = {
            .rows = hslab_min(addition->rows - row, TILE),
            .columns = hslab_min(addition->columns - column, TILE),
            .depth = hslab_min(quadrature->count - j, TILE_DEPTH),
            .a = (const double *)quadrature->left.data + row * addition->left_stride + j,
            .a_row = addition->left_stride,
            .a_depth = 1,
            .b = (const double *)quadrature->right.data + j * addition->right_stride + column,
            .b_depth = addition->right_stride,
            .c = sums,
            .c_row = TILE,
        };
        hslab_kernels->multiply(&product);
    }

    const size_t width = kernel->columns.count;
    for (size_t i = row; i < hslab_min(row + TILE, kernel->rows.count); i++) {
        for (size_t j = column; j < hslab_min(column + TILE, width); j++)
            addition->matrix[i * width + j] +=
                kernel->factor / 2 * sums[(i - row) * TILE + j - column];
    }
    return HSLAB_OK;
}

enum hslab_status hslab_quadrature_add(struct hslab_quadrature *quadrature, double *matrix,
                                       const struct hslab_binned_kernel *kernel,
                                       struct hslab_error *err)
{
    struct addition addition = {
        .quadrature = quadrature,
        .kernel = kernel,
        .rows = hslab_round_up(kernel->rows.count, HSLAB_LANES),
        .columns = hslab_round_up(kernel->columns.count, HSLAB_LANES),
    };
    addition.matrix = matrix;

    /* Strides are odd numbers of vectors, so that rows fall in different cache sets. */
    addition.left_stride = quadrature->count | HSLAB_LANES;
    addition.right_stride = addition.columns | HSLAB_LANES;
    const size_t left_bytes = addition.rows * addition.left_stride * sizeof(double);
    const size_t right_bytes = quadrature->count * addition.right_stride * sizeof(double);
    if (hslab_reserve(quadrature->pool, &quadrature->left, left_bytes, err) ||
        hslab_reserve(quadrature->pool, &quadrature->right, right_bytes, err))
        return HSLAB_FAILED;

    const size_t threads = quadrature->threads;
    const size_t tiles =
        hslab_ceil_div(addition.rows, TILE) * hslab_ceil_div(addition.columns, TILE);
    return hslab_parallel_for(threads, quadrature->count / CHUNK, sum_over_bins, &addition, err) ||
           hslab_parallel_for(threads, tiles, sum_over_nodes, &addition, err);
}
