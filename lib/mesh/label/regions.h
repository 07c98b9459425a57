/* Numbering the connected regions of a mesh's selected leaf cells that lie above a threshold. */
#pragma once

#include "mesh/mesh.h"

struct hslab_region_params {
    const char *above;  /* FIELD=VALUE, as typed */
    const char *prefix; /* for the name of the added field, or NULL */
    bool bare;          /* return only the added field */
};

/*
 * Return the selection of a mesh with a field added that is called label. It numbers the regions
 * from 0, in order of their first cells, and is -1 in the other cells. The result's blocks have
 * owners. Collective.
 */
HSLAB_NODISCARD enum hslab_status hslab_find_regions(struct hslab_pool *pool,
                                                     struct hslab_mesh **result,
                                                     const struct hslab_world *world,
                                                     struct hslab_mesh *mesh,
                                                     const struct hslab_region_params *params,
                                                     size_t memory, struct hslab_error *err);
