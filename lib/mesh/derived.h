/* Fields that follow from where a cell is. */
#pragma once

#include "mesh/cursor.h"

/* Consecutive cells of a cursor's block, along its fastest axis. */
struct hslab_cell_run {
    const struct hslab_cursor *cursor;
    struct hslab_cell first;
    size_t count;
};

struct hslab_derived {
    const char *name;
    enum hslab_class kind; /* of 8 bytes */
    void (*compute)(void *out, const struct hslab_cell_run *run, size_t axis);
    enum {
        HSLAB_NEEDS_CELL,
        HSLAB_NEEDS_BLOCK, /* and nothing more, so a run need not be one */
        HSLAB_NEEDS_SQUARES,
        HSLAB_NEEDS_RAY
    } needs;
    enum { HSLAB_SCALAR, HSLAB_PER_AXIS, HSLAB_PER_CORNER } shape;
    size_t axis; /* exists only in meshes that have this one */
};

/* Add the columns of the derived fields that a mesh has, after those of its stored ones. */
HSLAB_NODISCARD enum hslab_status hslab_add_derived(struct hslab_mesh *mesh,
                                                    struct hslab_error *err);

/* What computes one of those columns, or NULL for a stored one. */
static inline const struct hslab_derived *hslab_derived_column(const struct hslab_mesh *mesh,
                                                               size_t index)
{
    return mesh->derived[index];
}
