/* Dense linear systems, by Gaussian elimination with partial pivoting. */
#pragma once

#include "base/size.h"

/*
 * Replace an n by n matrix, stored by rows, with its LU factors. pivots[k] is set to the row that
 * step k swapped with row k. Returns false if the matrix is singular to working precision.
 */
bool hslab_factorise(double *matrix, size_t *pivots, size_t n);

/* Replace the right-hand side x with the solution, given what hslab_factorise() left. */
void hslab_solve(const double *factors, const size_t *pivots, size_t n, double *x);
