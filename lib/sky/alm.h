/*
 * How the harmonic coefficients a_lm of one component are spread over ranks.
 *
 * Coefficients are stored as a row for each l, in order of m, from 0 to min(l, mmax). Transforms
 * give each m to one rank ("by m") and spectra give each l to one rank ("by l"), both round-robin.
 * Either way no sum crosses ranks, so results do not depend on how many ranks there are.
 */
#pragma once

#include "kernel/kernel.h"
#include "par/collective.h"

struct hslab_alm_layout {
    size_t lmax, mmax;
    size_t *rows; /* by l: where this rank's part of the row starts, if it has one */
    size_t count; /* of coefficients on this rank */
};

/* The number of coefficients in the whole row of l. */
static inline size_t hslab_alm_row(const struct hslab_alm_layout *layout, size_t l)
{
    return hslab_min(l, layout->mmax) + 1;
}

/* The number of coefficients in a whole component. mmax is at most lmax. */
static inline size_t hslab_alm_count(size_t lmax, size_t mmax)
{
    return (mmax + 1) * (mmax + 2) / 2 + (lmax - mmax) * (mmax + 1);
}

/* Where the row of l starts in a whole component. */
static inline size_t hslab_alm_row_start(size_t l, size_t mmax)
{
    if (l == 0)
        return 0;
    return hslab_alm_count(l - 1, hslab_min(l - 1, mmax));
}

/* The sum of Re(a conj(b)) over negative and positive m, for two rows that have n values of m. */
double hslab_row_product(const struct hslab_complex *a, const struct hslab_complex *b, size_t n);

/* The lowest l, at or above from, that this rank holds in a layout by l. */
static inline size_t hslab_first_own_l(const struct hslab_world *world, size_t from)
{
    return from + (world->rank + world->size - from % world->size) % world->size;
}

/* A layout in which this rank has the whole rows with l % ranks == rank. */
HSLAB_NODISCARD enum hslab_status hslab_layout_by_l(struct hslab_pool *pool,
                                                    struct hslab_alm_layout *layout,
                                                    const struct hslab_world *world, size_t lmax,
                                                    size_t mmax, struct hslab_error *err);

/*
 * A layout in which this rank has the m with m % ranks == rank of every row. On one rank, the two
 * layouts are the same.
 */
HSLAB_NODISCARD enum hslab_status hslab_layout_by_m(struct hslab_pool *pool,
                                                    struct hslab_alm_layout *layout,
                                                    const struct hslab_world *world, size_t lmax,
                                                    size_t mmax, struct hslab_error *err);

/* Copy count components from a layout by m to a layout by l. Collective. */
HSLAB_NODISCARD enum hslab_status hslab_alm_transpose(const struct hslab_world *world, size_t count,
                                                      const struct hslab_alm_layout *by_l,
                                                      struct hslab_complex *const *to,
                                                      const struct hslab_alm_layout *by_m,
                                                      struct hslab_complex *const *from,
                                                      struct hslab_error *err);

/* The same the other way. rows says where each of this rank's l starts in from. Collective. */
HSLAB_NODISCARD enum hslab_status hslab_alm_transpose_back(
    const struct hslab_world *world, size_t count, const struct hslab_alm_layout *by_m,
    struct hslab_complex *const *to, const size_t *rows, const struct hslab_complex *const *from,
    struct hslab_error *err);

static inline struct hslab_complex hslab_complex_scaled(double factor, struct hslab_complex value)
{
    return (struct hslab_complex){.re = factor * value.re, .im = factor * value.im};
}
