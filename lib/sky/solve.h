/* Dense linear systems, by Gaussian elimination with partial pivoting. */
#pragma once

#include "base/size.h"

/*
 * Replace an n by n matrix by its LU factors. Returns false if it is singular to working precision.
 */
bool hslab_factorise(double *matrix, size_t *pivots, size_t n);

/* Replace a right-hand side by the solution. */
void hslab_solve(const double *factors, const size_t *pivots, size_t n, double *x);
