#include "spectra/bandpower/matrix.h"

#include "par/threads.h"
#include "sky/solve.h"

#define STRIP ((size_t)32)     /* the columns that a thread solves for at a time */
#define LEAST_THREADED_ROWS 32 /* smaller systems are solved before threads have started */

struct solving {
    const struct hslab_factors *factors;
    double *x;
    size_t columns;
};

static void add_multiple(double *sum, double factor, const double *values, size_t n)
{
#pragma omp simd
    for (size_t j = 0; j < n; j++)
        sum[j] += factor * values[j];
}

static void swap_values(double *a, double *b, size_t n)
{
    for (size_t j = 0; j < n; j++) {
        const double kept = a[j];
        a[j] = b[j];
        b[j] = kept;
    }
}

/* A task: take the steps of hslab_solve() on a strip of columns at once. */
static enum hslab_status solve_strip(void *context, size_t strip, size_t thread,
                                     struct hslab_error *err)
{
    (void)thread;
    (void)err;
    const struct solving *solving = context;
    const double *factors = solving->factors->values;
    const size_t n = solving->factors->n;
    const size_t stride = solving->columns;
    const size_t width = hslab_min(stride - strip * STRIP, STRIP);
    double *x = solving->x + strip * STRIP;

    for (size_t i = 0; i < n; i++) {
        swap_values(x + i * stride, x + solving->factors->pivots[i] * stride, width);
        for (size_t j = 0; j < i; j++)
            add_multiple(x + i * stride, -factors[i * n + j], x + j * stride, width);
    }
    for (size_t remaining = n; remaining > 0; remaining--) {
        const size_t i = remaining - 1;
        for (size_t j = i + 1; j < n; j++)
            add_multiple(x + i * stride, -factors[i * n + j], x + j * stride, width);
        for (size_t c = 0; c < width; c++)
            x[i * stride + c] /= factors[i * n + i];
    }
    return HSLAB_OK;
}

enum hslab_status hslab_solve_columns(const struct hslab_factors *factors, double *x,
                                      size_t columns, size_t threads, struct hslab_error *err)
{
    if (columns == 1) {
        hslab_solve(factors->values, factors->pivots, factors->n, x);
        return HSLAB_OK;
    }
    struct solving solving = {.factors = factors, .x = x, .columns = columns};
    return hslab_parallel_for(factors->n < LEAST_THREADED_ROWS ? 1 : threads,
                              hslab_ceil_div(columns, STRIP), solve_strip, &solving, err);
}

void hslab_add_product(double *sum, double factor, const double *matrix, const double *x, size_t n,
                       size_t columns)
{
    for (size_t i = 0; i < n; i++) {
        for (size_t j = 0; j < n; j++)
            add_multiple(sum + i * columns, factor * matrix[i * n + j], x + j * columns, columns);
    }
}

void hslab_transpose_square(double *matrix, size_t n)
{
    for (size_t i = 0; i < n; i++) {
        for (size_t j = 0; j < i; j++)
            swap_values(&matrix[i * n + j], &matrix[j * n + i], 1);
    }
}

void hslab_symmetrise(double *matrix, size_t n)
{
    for (size_t i = 0; i < n; i++) {
        for (size_t j = 0; j < i; j++) {
            const double mean = (matrix[i * n + j] + matrix[j * n + i]) / 2;
            matrix[i * n + j] = mean;
            matrix[j * n + i] = mean;
        }
    }
}
