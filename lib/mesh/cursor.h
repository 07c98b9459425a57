/*
 * A cursor picks out the cells of one block that pass some tests, and shows them in two ways: as
 * runs, which are stretches of consecutive cells along the fastest axis, and as the rows of a
 * table.
 */
#pragma once

#include "mesh/select/selection.h"
#include "mesh/space/system.h"

/* The tests, as bits. With none of them, every cell counts. */
enum {
    HSLAB_LEAF = 1,      /* no finer block covers the cell */
    HSLAB_IN_SHAPES = 2, /* it lies in all the shapes of the selection */
    HSLAB_PASSING = 4,   /* it passes the filter of the mesh's table */
    HSLAB_SELECTED = HSLAB_LEAF | HSLAB_IN_SHAPES | HSLAB_PASSING,
    HSLAB_OR_GHOST = 8 /* the block's ghost cells count as well; only the filter applies to them */
};

struct hslab_cell {
    int64_t index[3];
};

struct hslab_cursor {
    struct hslab_table table; /* the cells as rows, with the columns of the mesh's table */
    struct hslab_mesh *mesh;
    size_t block;
    struct hslab_box box;    /* a box around the cells */
    const size_t *stand_ins; /* if not NULL, by field: one of the same type to read instead */

    size_t run_count;
    const struct hslab_cell *runs; /* the first cell of each run */
    const size_t *starts;          /* the first row of each run, and then the number of rows */

    /* Tables over the box. Each is made when a column first needs it. */
    struct hslab_distances distances; /* for radius */
    struct hslab_cell_tables tables;  /* for the columns of space/columns.h */

    /* Private. */
    struct hslab_buffer run_memory, start_memory, mask_memory, distance_memory, table_memory;
};

/* Start a cursor, which must not move afterwards. It takes memory from the mesh's pool. */
void hslab_cursor_start(struct hslab_cursor *cursor, struct hslab_mesh *mesh);

/* Select the cells of a block that lie within box and pass the tests. */
HSLAB_NODISCARD enum hslab_status hslab_cursor_select(struct hslab_cursor *cursor, size_t block,
                                                      struct hslab_box box, unsigned tests,
                                                      struct hslab_error *err);

/*
 * Count the cells of a whole block that pass the tests, which is often faster than selecting them.
 * What the cursor had selected is lost.
 */
HSLAB_NODISCARD enum hslab_status hslab_cursor_count(struct hslab_cursor *cursor, size_t block,
                                                     unsigned tests, size_t *count,
                                                     struct hslab_error *err);

/* Set the bytes of the selected cells to 1, in a patch that covers them. */
void hslab_cursor_mark(const struct hslab_cursor *cursor, const struct hslab_patch *mask);
