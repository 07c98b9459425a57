/* A catalogue of the groups of a labelled table. */
#pragma once

#include "pipe/output.h"
#include "table/table.h"

/* Each name is NULL to look for the usual ones. */
struct hslab_halo_columns {
    const char *label, *position, *velocity, *mass, *id;
    double softening;
};

/* Write a row for each label other than -1, in ascending order. Collective. */
HSLAB_NODISCARD enum hslab_status hslab_halos(struct hslab_output *out, struct hslab_table *table,
                                              const struct hslab_halo_columns *params,
                                              struct hslab_error *err);
