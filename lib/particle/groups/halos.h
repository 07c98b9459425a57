/* A catalogue of halos: the mass, centre, motion and size of each group of a labelled table. */
#pragma once

#include "par/collective.h"
#include "particle/groups/members.h"

struct hslab_halo_params {
    struct hslab_member_names columns;
    double softening; /* the length that softens the potential, for the column "most_bound" */
};

/*
 * Give a row for each label other than -1, in ascending order. hslab-halos(1) defines the columns.
 * Collective.
 */
HSLAB_NODISCARD enum hslab_status hslab_halos(struct hslab_pool *pool, struct hslab_table **result,
                                              const struct hslab_world *world,
                                              struct hslab_table *table,
                                              const struct hslab_halo_params *params,
                                              struct hslab_error *err);
