/* Fields that follow from where a cell is. */
#pragma once

#include "mesh/mesh.h"

/* Consecutive cells of a block, along its fastest axis. */
struct hslab_cell_run {
    const struct hslab_mesh *mesh;
    size_t block;
    int64_t first[3];
    size_t count;
    const void *density; /* of these cells, for a field that needs it */
    struct hslab_type density_type;
};

struct hslab_derived {
    const char *name;
    enum hslab_class class; /* of 8 bytes */
    bool vector;            /* has a component for each dimension */
    size_t axis;            /* exists only in meshes that have this one */
    bool needs_density;
    void (*compute)(void *out, const struct hslab_cell_run *run, size_t axis);
};

/* Ends with a NULL name. */
extern const struct hslab_derived hslab_derived_fields[];
