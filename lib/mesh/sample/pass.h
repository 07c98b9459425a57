/* Private to probe.c: one pass over the points, which samples them a batch at a time. */
#pragma once

#include "mesh/sample/probe.h"
#include "table/overlay.h"
#include "table/positions.h"

/* What is to be sampled. It lasts as long as the result. */
struct hslab_probe {
    const struct hslab_world *world;
    struct hslab_mesh *mesh;
    struct hslab_table *points;
    struct hslab_positions positions; /* in points */
    struct hslab_probe_params params;
    size_t memory;

    /* The fields to sample: the chosen ones and then, if the mesh is narrowed, a mask. */
    size_t *fields;
    size_t field_count;
    double *fill; /* by field: the answer for a point in no block; 0 for the mask */

    /* By field. If true, each double that stands for a value holds the bits of an integer. */
    bool *keeps_integers;

    /* The points with the added columns, which have values only if they are to be sorted. */
    struct hslab_overlay overlay;
    char **held;     /* by added column, those values for this rank's rows */
    bool descending; /* false; the key of the sort points here */
};

/* Sample all the points, and give the sink the columns of the overlay. Collective. */
HSLAB_NODISCARD enum hslab_status hslab_probe_pass(struct hslab_probe *probe,
                                                   struct hslab_sink sink, struct hslab_error *err);
