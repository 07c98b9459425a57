/* The steps on dense matrices that decoupling takes. All are stored by rows. */
#pragma once

#include "base/error.h"

/* An n by n matrix, as hslab_factorise() has left it. */
struct hslab_factors {
    double *values;
    size_t *pivots;
    size_t n;
};

/* Replace each column of x, which has n rows, with the solution for that right-hand side. */
HSLAB_NODISCARD enum hslab_status hslab_solve_columns(const struct hslab_factors *factors,
                                                      double *x, size_t columns, size_t threads,
                                                      struct hslab_error *err);

/* Add factor times an n by n matrix times x to sum. Those two have n rows. */
void hslab_add_product(double *sum, double factor, const double *matrix, const double *x, size_t n,
                       size_t columns);

/* Replace an n by n matrix with its transpose. */
void hslab_transpose_square(double *matrix, size_t n);

/* Replace an n by n matrix with the mean of itself and its transpose. */
void hslab_symmetrise(double *matrix, size_t n);
