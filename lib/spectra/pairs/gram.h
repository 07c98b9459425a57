/*
 * All the products at one l between two lists of components. Each is a sum over m, so together they
 * are a product of two matrices (a Gram matrix), which runs at the speed of the multiplier rather
 * than of memory.
 */
#pragma once

#include "base/pool.h"
#include "kernel/kernel.h"

/* A list of components. */
struct hslab_gram_panel {
    size_t count;
    size_t padded;                     /* count, rounded up to whole vectors */
    const struct hslab_complex **rows; /* by component: its row at l, which the caller sets */
    double *packed;                    /* private */
};

/* One thread's working space. */
struct hslab_gram {
    struct hslab_gram_panel own, other;
    double *products; /* [i * padded + j] is own component i with j of the second panel */
};

/* Make room for an own panel of most_own components, and another of up to most_other. */
HSLAB_NODISCARD enum hslab_status hslab_gram_create(struct hslab_pool *pool,
                                                    struct hslab_gram *gram, size_t most_own,
                                                    size_t most_other, struct hslab_error *err);

/* Change the number of a panel's components, within the room that was made. */
static inline void hslab_panel_resize(struct hslab_gram_panel *panel, size_t count)
{
    panel->count = count;
    panel->padded = hslab_round_up(count, HSLAB_LANES);
}

/*
 * Set each product to half the sum of Re(a conj(b)) over negative and positive m, given rows of
 * length values from m = 0 up. The second panel is gram->other or, if symmetric, gram->own again;
 * then only the upper triangle is sure to be set. The bits of a product depend neither on the order
 * of a and b nor on the other components.
 */
void hslab_gram(struct hslab_gram *gram, size_t length, bool symmetric);
