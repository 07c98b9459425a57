/*
 * Sampling a mesh at the points of a table. Each rank owns some of the mesh's blocks and some of
 * the points. A batch at a time, points travel to the owners of their blocks, and values come back.
 */
#pragma once

#include "mesh/sample/sample.h"
#include "table/table.h"

struct hslab_probe_params {
    enum hslab_sampling sampling;
    const char *position; /* the columns of positions, or NULL to look for them */
    const char *prefix;   /* of the names of the added columns, or NULL */
    bool deliver;         /* add the column row, and order the rows by block */
    bool bare;            /* leave out the points' own columns */
    double fill;          /* the value at points that lie in no selected cell */
};

/*
 * Return a streamed table with a row for each point that passes the table's filter. Its columns are
 * the chosen columns of points, then the mesh's chosen fields, and then block, which is
 * -1 for a point in no selected cell. The mesh and points must last as long as the result, and
 * their chosen fields and columns may be changed. Collective.
 */
HSLAB_NODISCARD enum hslab_status hslab_probe(struct hslab_pool *pool, struct hslab_table **result,
                                              const struct hslab_world *world,
                                              struct hslab_mesh *mesh, struct hslab_table *points,
                                              const struct hslab_probe_params *params,
                                              size_t memory, struct hslab_error *err);
