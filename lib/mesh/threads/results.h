/* Letting several threads compute the blocks of a mesh that an algorithm returns; see twins.h. */
#pragma once

#include "mesh/mesh.h"

/*
 * How many threads should work on twins of an input, for a result of so many cells. They share
 * memory bytes, unless that is 0.
 */
size_t hslab_twin_count(const struct hslab_world *world, struct hslab_mesh *mesh, size_t cells,
                        size_t memory);

/* Make room for so many twins of a result, which the caller then sets. */
HSLAB_NODISCARD enum hslab_status hslab_mesh_reserve_twins(struct hslab_mesh *result, size_t count,
                                                           struct hslab_error *err);

/* An algorithm that returns a lazy mesh with no owners, such as hslab_add_ghosts(). Collective. */
typedef enum hslab_status hslab_mesh_maker(struct hslab_pool *pool, struct hslab_mesh **result,
                                           const struct hslab_world *world, struct hslab_mesh *mesh,
                                           const void *params, size_t memory,
                                           struct hslab_error *err);

/* Run such an algorithm on a mesh and, if threads pay, on twins of it too. Collective. */
HSLAB_NODISCARD enum hslab_status hslab_make_with_twins(struct hslab_pool *pool,
                                                        struct hslab_mesh **result,
                                                        const struct hslab_world *world,
                                                        struct hslab_mesh *mesh,
                                                        hslab_mesh_maker *make, const void *params,
                                                        size_t memory, struct hslab_error *err);

/* Make a result its own twin, since threads can call its producers at once. memory is as above. */
HSLAB_NODISCARD enum hslab_status hslab_mesh_allow_threads(struct hslab_mesh *result,
                                                           const struct hslab_world *world,
                                                           size_t memory, struct hslab_error *err);
