/*
 * The part of a mesh that a view selects. Shapes such as --sphere select cells. The blocks that the
 * shapes touch are grouped into numbered chunks, of which --chunk can pick some. Only the list of
 * blocks is needed for this, and none of their values. See hslab-chunk(1).
 */
#pragma once

#include "mesh/select/shape.h"

#define HSLAB_NO_CHUNK SIZE_MAX

struct hslab_selection {
    struct hslab_shape *shapes; /* a cell must be in all of them */
    size_t shape_count;
    const struct hslab_shape *ray; /* the last ray among the shapes, or NULL */
    double centre[3];              /* the point from which the derived field radius is measured */

    size_t *blocks; /* the numbers of the selected blocks, chunk by chunk */
    size_t count;
    size_t *chunk_of; /* by block: the number of its chunk, or HSLAB_NO_CHUNK if not selected */
    bool picked;      /* whether --chunk has left out any block */
};

/*
 * Set mesh->selection, in the mesh's pool, by applying the steps of a view in their order. The mesh
 * must have been indexed.
 */
HSLAB_NODISCARD enum hslab_status hslab_mesh_select(struct hslab_mesh *mesh,
                                                    const struct hslab_view *view,
                                                    struct hslab_error *err);

/* Shrink a box of a level, keeping every cell that is in all the shapes. It may keep others too. */
void hslab_selection_clip(const struct hslab_mesh *mesh, size_t level, struct hslab_box *box);

/* A box, in cells of a level, around all that the shapes and the chunks select. It can be empty. */
struct hslab_box hslab_selection_bounds(const struct hslab_mesh *mesh, size_t level);

/* The same, but a shape that runs through a periodic wall stays in one piece, beyond that wall. */
struct hslab_box hslab_selection_unwrapped_bounds(const struct hslab_mesh *mesh, size_t level);

/* A box of level 0 around the unwrapped bounds of every level. */
struct hslab_box hslab_selection_root_bounds(const struct hslab_mesh *mesh);

/* Whether shapes, chunks or a filter may leave out any leaf cell. */
bool hslab_mesh_is_narrowed(const struct hslab_mesh *mesh);
