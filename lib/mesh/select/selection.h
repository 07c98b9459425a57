/* The part of a mesh that a view selects, and its chunks. Only the index is needed to find them. */
#pragma once

#include "mesh/select/shape.h"

#define HSLAB_NO_CHUNK SIZE_MAX

struct hslab_selection {
    struct hslab_shape *shapes; /* a cell must be in all of them */
    size_t shape_count;
    const struct hslab_shape *ray; /* the last among them, or NULL */
    double centre[3];              /* of the field radius */

    size_t *blocks, count; /* those that the shapes touch, chunk by chunk */
    size_t *chunk_of;      /* by block */
    bool picked;           /* whether --chunk has left any out */
};

/* Give an indexed mesh the selection that a view's steps make, in their order. */
HSLAB_NODISCARD enum hslab_status hslab_mesh_select(struct hslab_mesh *mesh,
                                                    const struct hslab_view *view,
                                                    struct hslab_error *err);

/* Shrink a box of a level around the cells that all the shapes may have. */
void hslab_selection_clip(const struct hslab_mesh *mesh, size_t level, struct hslab_box *box);

/* A box around the cells of a level that the shapes and the chunks may have. It can be empty. */
struct hslab_box hslab_selection_bounds(const struct hslab_mesh *mesh, size_t level);

/* Whether any leaf cell may be left out. */
bool hslab_mesh_is_narrowed(const struct hslab_mesh *mesh);
