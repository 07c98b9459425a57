/* Sampling a mesh at the points of a table. */
#pragma once

#include "mesh/sample/sample.h"
#include "pipe/output.h"
#include "table/table.h"

struct hslab_probe_params {
    enum hslab_sampling sampling;
    const char *position; /* the columns of positions, or NULL to look for them */
    const char *prefix;   /* of the added columns */
    bool deliver;         /* add row, and order the rows by block */
    bool bare;            /* leave out the points' own columns */
    double fill;          /* the value at points that no block holds */
};

/*
 * Write the chosen columns of points, then the mesh's chosen fields in float64, then each point's
 * block or -1. Points travel, a batch at a time, to the ranks that own their blocks. Collective.
 */
HSLAB_NODISCARD enum hslab_status hslab_probe(struct hslab_output *out, struct hslab_mesh *mesh,
                                              struct hslab_table *points,
                                              const struct hslab_probe_params *params,
                                              size_t memory, struct hslab_error *err);
