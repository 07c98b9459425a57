/* The columns of a mesh's table that follow from where a cell is, such as x, radius and level. */
#pragma once

#include "mesh/cursor.h"

/* Consecutive cells of a cursor's block, along the fastest axis. */
struct hslab_cell_run {
    const struct hslab_cursor *cursor;
    struct hslab_cell first;
    size_t count;
};

/* What a derived column is computed from. */
enum hslab_derived_needs {
    HSLAB_NEEDS_CELL,      /* each cell's indices */
    HSLAB_NEEDS_BLOCK,     /* only the block, so it is the same in all its rows */
    HSLAB_NEEDS_DISTANCES, /* the cursor's distances too */
    HSLAB_NEEDS_TABLES,    /* the cursor's tables too */
    HSLAB_NEEDS_RAY        /* the selected ray too; without a ray there is no such column */
};

/* How many values a derived column has in a row. */
enum hslab_derived_shape {
    HSLAB_SCALAR,
    HSLAB_PER_AXIS,
    HSLAB_PER_CORNER /* a value for each axis, at each corner of the cell */
};

/* What a derived column measures, which decides its unit. */
enum hslab_derived_quantity {
    HSLAB_A_NUMBER,
    HSLAB_A_LENGTH,
    HSLAB_A_VOLUME,
    HSLAB_COORDINATES /* lengths, unless some of the axes are angles */
};

struct hslab_derived {
    const char *name;
    enum hslab_class kind; /* each value has 8 bytes */

    /* Fill out with a row for each cell of a run. axis is the member below. */
    void (*compute)(void *out, const struct hslab_cell_run *run, size_t axis);
    enum hslab_derived_needs needs;
    enum hslab_derived_shape shape;
    size_t axis; /* for a coordinate; else 0 */
    enum hslab_derived_quantity quantity;
};

/*
 * Add the derived columns to a mesh's table, after those of its fields, and fill in mesh->derived.
 * A field takes the place of a derived column with the same name.
 */
HSLAB_NODISCARD enum hslab_status hslab_add_derived(struct hslab_mesh *mesh,
                                                    struct hslab_error *err);
