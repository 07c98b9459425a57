/* Thinning a cloud of points to one in each voxel: a cube of a regular grid. */
#pragma once

#include "par/collective.h"
#include "table/table.h"

/* Which row stands for a voxel. The earliest row wins a tie. */
enum hslab_pick {
    HSLAB_CENTROID, /* the means of positions and of floats, and the first row's other columns */
    HSLAB_FIRST,
    HSLAB_NEAREST /* to the voxel's centre */
};

struct hslab_voxel_params {
    double size; /* of a voxel's side */
    enum hslab_pick pick;
    const char *origin;   /* a corner of some voxel, as typed, or NULL for the least coordinates */
    const char *position; /* the columns of positions, or NULL for the usual ones */
    const char *prefix;   /* of the name of the added column, or NULL */
};

/*
 * Give a row for each voxel that has points, in order of x, y and z: the chosen columns, and the
 * added column "count". The rows go through a spill file, and the result is streamed. *left_out
 * is the number of rows that have no finite position. Collective.
 */
HSLAB_NODISCARD enum hslab_status hslab_table_voxels(
    struct hslab_pool *pool, struct hslab_table **result, const struct hslab_world *world,
    struct hslab_table *table, const struct hslab_voxel_params *params, size_t memory,
    size_t *left_out, struct hslab_error *err);
