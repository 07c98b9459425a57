/*
 * What is selected of a mesh, as a mesh of its own. The copy is lazy: its fields read those of the
 * source when they are asked for. It is the result of hslab save, and the start of the result of
 * every algorithm that adds fields or ghost cells to its input.
 *
 * The copy of a whole array is an array, with blocks of a shape that is good for writing. Any other
 * copy has the source's selected blocks, and is partial if the selection may leave out any cell.
 */
#pragma once

#include "mesh/mesh.h"

/* Return the chosen columns of a mesh's selection, with the ghost cells that it has. Collective. */
HSLAB_NODISCARD enum hslab_status hslab_copy_selection(struct hslab_pool *pool,
                                                       struct hslab_mesh **result,
                                                       const struct hslab_world *world,
                                                       struct hslab_mesh *mesh, size_t memory,
                                                       struct hslab_error *err);

/* The rest is for algorithms that build on a copy. None of it is collective. */

struct hslab_mesh_copy {
    struct hslab_mesh *mesh; /* the copy itself */
    struct hslab_mesh *source;

    /* Both are NULL in the copy of a whole array, whose cells are numbered as in the source. */
    size_t *source_blocks; /* by block of the copy: its number in the source. They ascend. */
    size_t *source_fields; /* the same by field, for those that were chosen in the source */
};

/* Copy the chosen fields, without ghost cells. Call hslab_mesh_choose() first. */
HSLAB_NODISCARD enum hslab_status hslab_mesh_copy(struct hslab_pool *pool,
                                                  struct hslab_mesh_copy **copy,
                                                  struct hslab_mesh *source,
                                                  struct hslab_error *err);

/*
 * The same as blocks, even for a whole array, and with ghost cells. If the source has fewer of
 * those, the caller must replace the producers of the chosen fields.
 */
HSLAB_NODISCARD enum hslab_status hslab_mesh_copy_blocks(struct hslab_pool *pool,
                                                         struct hslab_mesh_copy **copy,
                                                         struct hslab_mesh *source,
                                                         size_t ghost_width,
                                                         struct hslab_error *err);

/*
 * Add and choose a computed field, whose name gets a prefix unless that is NULL. If the name is
 * taken, the error tells the user to give --prefix.
 */
HSLAB_NODISCARD enum hslab_status hslab_copy_add_field(struct hslab_mesh_copy *copy,
                                                       const char *prefix, struct hslab_field field,
                                                       struct hslab_error *err);

/* Let the source's cache take about bytes, counting one field for each chosen field of the copy. */
void hslab_copy_allow_cache(const struct hslab_mesh_copy *copy, size_t bytes);
