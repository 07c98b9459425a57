#include "sky/solve.h"

#include <float.h>
#include <math.h>

static void exchange(double *a, double *b)
{
    const double kept = *a;
    *a = *b;
    *b = kept;
}

bool hslab_factorise(double *matrix, size_t *pivots, size_t n)
{
    for (size_t k = 0; k < n; k++) {
        /* A pivot is judged against its own column, since a beam scales columns very unequally. */
        double *row = matrix + k * n, largest = 0;
        pivots[k] = k;
        for (size_t i = 0; i < n; i++) {
            largest = fmax(largest, fabs(matrix[i * n + k]));
            if (i > k && fabs(matrix[i * n + k]) > fabs(matrix[pivots[k] * n + k]))
                pivots[k] = i;
        }
        for (size_t j = 0; j < n; j++)
            exchange(&row[j], &matrix[pivots[k] * n + j]);
        if (!(fabs(row[k]) > (double)n * DBL_EPSILON * largest))
            return false;
        for (double *below = row + n; below < matrix + n * n; below += n) {
            const double factor = below[k] /= row[k];
#pragma omp simd
            for (size_t j = k + 1; j < n; j++)
                below[j] -= factor * row[j];
        }
    }
    return true;
}

void hslab_solve(const double *factors, const size_t *pivots, size_t n, double *x)
{
    for (size_t i = 0; i < n; i++) {
        exchange(&x[i], &x[pivots[i]]);
        for (size_t j = 0; j < i; j++)
            x[i] -= factors[i * n + j] * x[j];
    }
    for (size_t i = n; i--;) {
        for (size_t j = i + 1; j < n; j++)
            x[i] -= factors[i * n + j] * x[j];
        x[i] /= factors[i * n + i];
    }
}
