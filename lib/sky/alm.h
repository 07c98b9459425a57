/*
 * How one component's harmonic coefficients are spread over ranks: as a row for each l, in order of
 * m. Transforms deal m out to ranks in turn, and spectra deal l; either way no sum crosses ranks.
 */
#pragma once

#include "kernel/kernel.h"
#include "par/collective.h"

struct hslab_alm_layout {
    size_t lmax, mmax;
    size_t *rows; /* by l: where its row starts, if this rank has one */
    size_t count; /* of coefficients on this rank */
};

/* The length of the whole row of l. */
static inline size_t hslab_alm_row(const struct hslab_alm_layout *layout, size_t l)
{
    return hslab_min(l, layout->mmax) + 1;
}

/* Whole rows, of the l with l % ranks == rank. */
HSLAB_NODISCARD enum hslab_status hslab_layout_by_l(struct hslab_pool *pool,
                                                    struct hslab_alm_layout *layout,
                                                    const struct hslab_world *world, size_t lmax,
                                                    size_t mmax, struct hslab_error *err);

/* Of every row, the m with m % ranks == rank. On one rank, the two layouts are the same. */
HSLAB_NODISCARD enum hslab_status hslab_layout_by_m(struct hslab_pool *pool,
                                                    struct hslab_alm_layout *layout,
                                                    const struct hslab_world *world, size_t lmax,
                                                    size_t mmax, struct hslab_error *err);

/* Move count components from a layout by m to one by l. Collective. */
HSLAB_NODISCARD enum hslab_status hslab_alm_transpose(const struct hslab_world *world, size_t count,
                                                      const struct hslab_alm_layout *by_l,
                                                      struct hslab_complex *const *to,
                                                      const struct hslab_alm_layout *by_m,
                                                      struct hslab_complex *const *from,
                                                      struct hslab_error *err);
