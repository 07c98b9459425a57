/*
 * The result of hslab_near() in a short form, which has the numbers of the particles in place of
 * their columns. Together with the input, it can be read as the same table.
 */
#pragma once

#include "particle/near/near.h"

struct hslab_short_pairs {
    size_t count;
    const void *rows;    /* by pair: its particle, of hslab_short_row_type() */
    const double *radii; /* by pair */

    const size_t *starts;               /* by point: its first pair; then the count */
    const struct hslab_centre *centres; /* by point */

    struct hslab_near_layout layout;
};

/* The type in which the short form has the rows of an input. */
static inline struct hslab_type hslab_short_row_type(const struct hslab_table *base)
{
    return base->rows <= UINT32_MAX ? HSLAB_TYPE(HSLAB_UINT, sizeof(uint32_t)) : HSLAB_U64;
}

/* Whether a result is large enough to gain by the short form, and its input is quick to pick from.
 */
HSLAB_NODISCARD enum hslab_status hslab_near_suits_short_form(struct hslab_near *near, bool *suits,
                                                              struct hslab_error *err);

/*
 * Fill in a table, which has its pool and name, with the pairs of base. Any rank can read any row.
 * Their arrays have to last as long as the table.
 */
HSLAB_NODISCARD enum hslab_status hslab_table_of_short_pairs(struct hslab_table *table,
                                                             struct hslab_table *base,
                                                             const struct hslab_short_pairs *pairs,
                                                             struct hslab_error *err);
