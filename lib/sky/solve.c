#include "sky/solve.h"

#include <float.h>
#include <math.h>

static void swap(double *a, double *b)
{
    const double kept = *a;
    *a = *b;
    *b = kept;
}

static double largest_in_column(const double *matrix, size_t n, size_t column)
{
    double largest = 0;
    for (size_t i = 0; i < n; i++)
        largest = fmax(largest, fabs(matrix[i * n + column]));
    return largest;
}

/* The row, from k down, whose value in column k has the greatest magnitude. */
static size_t choose_pivot(const double *matrix, size_t n, size_t k)
{
    size_t pivot = k;
    for (size_t i = k + 1; i < n; i++) {
        if (fabs(matrix[i * n + k]) > fabs(matrix[pivot * n + k]))
            pivot = i;
    }
    return pivot;
}

bool hslab_factorise(double *matrix, size_t *pivots, size_t n)
{
    for (size_t k = 0; k < n; k++) {
        /* A pivot is judged against its own column, since a beam scales columns very unequally. */
        const double negligible = (double)n * DBL_EPSILON * largest_in_column(matrix, n, k);

        double *row = matrix + k * n;
        pivots[k] = choose_pivot(matrix, n, k);
        for (size_t j = 0; j < n; j++)
            swap(&row[j], &matrix[pivots[k] * n + j]);
        if (!(fabs(row[k]) > negligible)) /* also true for NaN */
            return false;

        for (size_t i = k + 1; i < n; i++) {
            double *below = matrix + i * n;
            const double factor = below[k] / row[k];
            below[k] = factor;
#pragma omp simd
            for (size_t j = k + 1; j < n; j++)
                below[j] -= factor * row[j];
        }
    }
    return true;
}

void hslab_solve(const double *factors, const size_t *pivots, size_t n, double *x)
{
    /* Forward substitution with L, whose diagonal is all ones. */
    for (size_t i = 0; i < n; i++) {
        swap(&x[i], &x[pivots[i]]);
        for (size_t j = 0; j < i; j++)
            x[i] -= factors[i * n + j] * x[j];
    }

    /* Back substitution with U. */
    for (size_t remaining = n; remaining > 0; remaining--) {
        const size_t i = remaining - 1;
        for (size_t j = i + 1; j < n; j++)
            x[i] -= factors[i * n + j] * x[j];
        x[i] /= factors[i * n + i];
    }
}
