/*
 * How an algorithm returns a mesh.
 *
 * The result is a struct hslab_mesh in the pool, with a geometry, blocks, and fields that each have
 * a producer (see mesh.h). Nothing is computed until a block is asked for, either by the writer
 * (format/native/mesh_write.h) or by hslab_mesh_read(), so the result is never whole in memory. To
 * return an array, an algorithm
 *
 *     1. gives it a geometry, with hslab_mesh_start() or hslab_array_create_over();
 *     2. cuts it into blocks, with hslab_array_cut_tiles() or hslab_array_cut_strips();
 *     3. adds its fields, with hslab_mesh_add_computed().
 *
 * Usually any rank can compute any block. Where only one rank can, as after particles have been
 * sent to it, the algorithm sets mesh->owners, and each rank then reads only its own blocks.
 * Such a mesh can be written, or given to an algorithm that knows of owners, as the power spectrum
 * does; an algorithm that asks for another rank's block gets an error.
 *
 * To return the fields of an input with some more added, start from copy/copy.h.
 */
#pragma once

#include "mesh/mesh.h"

/*
 * Create an array whose cells are those in a box of a level of another mesh, numbered from 0. It
 * has that mesh's units, facts and order of axes, and as yet no blocks or fields.
 */
HSLAB_NODISCARD enum hslab_status hslab_array_create_over(struct hslab_pool *pool,
                                                          struct hslab_mesh **array,
                                                          const struct hslab_mesh *mesh,
                                                          size_t level, const struct hslab_box *box,
                                                          struct hslab_error *err);

/*
 * Cut an array into blocks of one shape. There can be more than a list could hold, so array->blocks
 * stays NULL; hslab_mesh_block_box() works out where each block is.
 */
void hslab_array_cut_tiles(struct hslab_mesh *array, const size_t *shape);

/* Fill in array->blocks after hslab_array_cut_tiles(), or fail if there are too many. */
HSLAB_NODISCARD enum hslab_status hslab_array_list_tiles(struct hslab_mesh *array,
                                                         struct hslab_error *err);

/*
 * Cut an array into strips of at most `tall` indices along x and `wide` along y, and give the
 * strips owners. rows says which indices along x each rank is to compute. Collective.
 */
HSLAB_NODISCARD enum hslab_status hslab_array_cut_strips(struct hslab_mesh *array,
                                                         const struct hslab_blocks *rows,
                                                         size_t tall, size_t wide,
                                                         struct hslab_error *err);

/* Add and choose a computed field, with a copy of a name that no other field has. */
HSLAB_NODISCARD enum hslab_status hslab_mesh_add_computed(struct hslab_mesh *mesh, const char *name,
                                                          struct hslab_type type,
                                                          struct hslab_meaning meaning,
                                                          struct hslab_producer producer,
                                                          struct hslab_error *err);

/*
 * Say which rank is to work on each block: its owner, if the mesh has owners. Otherwise each rank
 * gets consecutive blocks with about the same number of cells. Collective.
 */
HSLAB_NODISCARD enum hslab_status hslab_mesh_share_blocks(struct hslab_pool *pool,
                                                          struct hslab_blocks *shares,
                                                          const struct hslab_world *world,
                                                          const struct hslab_mesh *mesh,
                                                          struct hslab_error *err);

/*
 * Make a result ready to be the input of another algorithm: give it what a mesh gets when its file
 * is opened, which is a list of blocks, an index, a selection of all its cells, and a table.
 */
HSLAB_NODISCARD enum hslab_status hslab_mesh_open_result(struct hslab_mesh *mesh,
                                                         struct hslab_error *err);
