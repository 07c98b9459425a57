/* The linking length of friends of friends. */
#pragma once

#include "table/positions.h"

struct hslab_fof_params {
    double link;          /* the linking length */
    bool relative;        /* link is in units of the mean distance between points */
    const char *position; /* the columns of positions, or NULL for the usual ones */
};

/*
 * Make a relative length absolute. The mean distance is that of all the points, before any were cut
 * out, so call this before the table's filter is applied. Collective.
 */
HSLAB_NODISCARD enum hslab_status hslab_resolve_link(struct hslab_fof_params *params,
                                                     const struct hslab_world *world,
                                                     struct hslab_table *table,
                                                     struct hslab_error *err);

/* Fail unless friends can be found with an absolute length among some positions. Collective. */
HSLAB_NODISCARD enum hslab_status hslab_check_link(double link, const struct hslab_world *world,
                                                   struct hslab_positions *positions,
                                                   struct hslab_error *err);
