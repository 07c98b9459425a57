/* All the products at one l between two lists of components: a matrix product, bound by FMA. */
#pragma once

#include "base/pool.h"
#include "kernel/kernel.h"

/* A list of components, and their rows at the current l. */
struct hslab_gram_panel {
    size_t count, padded;
    const struct hslab_complex **rows;
    double *packed; /* private */
};

/* One thread's working space. */
struct hslab_gram {
    struct hslab_gram_panel own, other;
    double *products; /* by own component, then other, in rows of the second panel's padded */
};

HSLAB_NODISCARD enum hslab_status hslab_gram_create(struct hslab_pool *pool,
                                                    struct hslab_gram *gram, size_t most_own,
                                                    size_t most_other, struct hslab_error *err);

static inline void hslab_panel_resize(struct hslab_gram_panel *panel, size_t count)
{
    panel->count = count;
    panel->padded = hslab_round_up(count, HSLAB_LANES);
}

/*
 * Set the products to half the sums over -m to m of Re(a conj(b)), given length values from m = 0
 * up. If symmetric, the second panel is the own one too, and only the upper triangle is sure to be
 * set. Neither the order of a and b nor the other components change a product's bits.
 */
void hslab_gram(struct hslab_gram *gram, size_t length, bool symmetric);
