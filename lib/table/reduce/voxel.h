/* Thinning a cloud of points to one in each voxel. */
#pragma once

#include "pipe/output.h"
#include "table/table.h"

enum hslab_pick { HSLAB_CENTROID, HSLAB_FIRST, HSLAB_NEAREST };

struct hslab_voxel_params {
    double size;
    enum hslab_pick pick;
    const char *origin, *position, *prefix; /* as typed, or NULL */
};

/*
 * Write a row for each voxel with points, in order of x, y and z: the chosen columns, and count.
 * *outside is how many rows have no finite position. Collective.
 */
HSLAB_NODISCARD enum hslab_status hslab_table_voxels(struct hslab_output *out,
                                                     struct hslab_table *table,
                                                     const struct hslab_voxel_params *params,
                                                     size_t memory, size_t *outside,
                                                     struct hslab_error *err);
