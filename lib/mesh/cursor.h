/* Some cells of one block, as runs along the fastest axis and as the rows of a table. */
#pragma once

#include "mesh/select/selection.h"

/* What a cell must be to count. */
enum {
    HSLAB_LEAF = 1,
    HSLAB_IN_SHAPES = 2,
    HSLAB_PASSING = 4, /* the filter of the mesh's table */
    HSLAB_SELECTED = HSLAB_LEAF | HSLAB_IN_SHAPES | HSLAB_PASSING,
    HSLAB_OR_GHOST = 8 /* the stored halo counts as well */
};

struct hslab_cell {
    int64_t index[3];
};

struct hslab_cursor {
    struct hslab_table table; /* with the columns of the mesh's */
    struct hslab_mesh *mesh;
    size_t block;
    struct hslab_box box; /* around the cells */

    size_t run_count;
    const struct hslab_cell *runs; /* the first cell of each */
    const size_t *starts;          /* and its row, then the total */

    /* Private. */
    struct hslab_buffer run_room, start_room, mask, square_room;
    const double *squares[3]; /* NULL until radius needs them */
};

/* Start a cursor, which must not move afterwards. It takes memory from the mesh's pool. */
void hslab_cursor_start(struct hslab_cursor *cursor, struct hslab_mesh *mesh);

/* Turn to the cells of a block, within box, that pass the tests. */
HSLAB_NODISCARD enum hslab_status hslab_cursor_select(struct hslab_cursor *cursor, size_t block,
                                                      struct hslab_box box, unsigned tests,
                                                      struct hslab_error *err);

/* Count those of a whole block, which is faster, and leave the cursor aimed at nothing. */
HSLAB_NODISCARD enum hslab_status hslab_cursor_count(struct hslab_cursor *cursor, size_t block,
                                                     unsigned tests, size_t *count,
                                                     struct hslab_error *err);

/* Fill out with a computed field over a box of a block, in the mesh's order. */
HSLAB_NODISCARD enum hslab_status hslab_mesh_compute(struct hslab_mesh *mesh,
                                                     const struct hslab_field *field, size_t block,
                                                     const struct hslab_box *box, void *out,
                                                     struct hslab_error *err);
