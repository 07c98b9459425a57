/*
 * The Legendre half of a spherical harmonic transform, for many maps at once.
 *
 * For one m, Ishioka's (2018) recurrence in z^2 gives functions p_k from which both P_(m+2k) and
 * P_(m+2k+1) follow. One run of it fills a tile, and the transform is then a matrix product of that
 * tile with the columns of every map. A component has four columns: the real and imaginary parts of
 * what is even about the equator, and of what is odd, the latter times z.
 */
#pragma once

#include "base/pool.h"
#include "kernel/kernel.h"

/* Ring pairs in a tile. Callers cut the sphere only at multiples of it. */
#define HSLAB_RING_BLOCK ((size_t)128)

/* What all threads share. */
struct hslab_legendre {
    size_t top;     /* the highest l */
    size_t pairs;   /* of rings */
    size_t *last_m; /* by pair: beyond it, every function is negligible there */

    /* Private. */
    double *z_squared, *norms;
    struct hslab_power *fine, *coarse;
};

HSLAB_NODISCARD enum hslab_status hslab_legendre_create(struct hslab_pool *pool,
                                                        struct hslab_legendre *legendre,
                                                        size_t nside, size_t top, size_t mmax,
                                                        struct hslab_error *err);

/* How many rows of sums an m has, one for each k and some for padding. */
static inline size_t hslab_legendre_rows(size_t top, size_t m)
{
    return hslab_round_up((top - m) / 2 + 1, HSLAB_LANES);
}

/* One thread's working space, for one m at a time. */
struct hslab_order {
    const struct hslab_legendre *legendre;
    size_t m;
    double *e; /* by l - m: z P_l = e(l+1) P_(l+1) + e(l) P_(l-1) */

    /* Private. */
    double *a, *b, *alpha, *tile, *state, *block;
};

HSLAB_NODISCARD enum hslab_status hslab_order_create(struct hslab_pool *pool,
                                                     struct hslab_order *order,
                                                     const struct hslab_legendre *legendre,
                                                     size_t most_columns, struct hslab_error *err);

void hslab_order_select(struct hslab_order *order, size_t m);

/* Pair p's columns for this m are at rows[p - pairs.begin] + offset, if last_m admits it. */
struct hslab_phases {
    struct hslab_range pairs;
    double *const *rows;
    size_t offset, columns;
};

/* Add the phases, times p_k, to row k of sums. */
void hslab_order_analyse(struct hslab_order *order, double *sums,
                         const struct hslab_phases *phases);

/* The adjoint: set the phases to the sum of row k of terms, times p_k. */
void hslab_order_synthesise(struct hslab_order *order, const struct hslab_phases *phases,
                            const double *terms);

/* From one component's four columns of sums to its coefficients, by l - m up to top. */
void hslab_order_to_degrees(const struct hslab_order *order, struct hslab_complex *degrees,
                            const double *sums, size_t columns);

/* The adjoint. degrees holds zeros after top, up to twice the number of rows and one more. */
void hslab_order_from_degrees(const struct hslab_order *order, double *terms, size_t columns,
                              const struct hslab_complex *degrees);
