/* Numbering the connected regions of leaf cells above a threshold. */
#pragma once

#include "mesh/mesh.h"
#include "pipe/output.h"

struct hslab_region_params {
    const char *above; /* FIELD=VALUE */
    const char *prefix;
    bool bare; /* write only the labels */
};

/* Write the mesh with the field label added. Collective. */
HSLAB_NODISCARD enum hslab_status hslab_label_regions(struct hslab_output *out,
                                                      struct hslab_mesh *mesh,
                                                      const struct hslab_region_params *params,
                                                      size_t memory, struct hslab_error *err);
