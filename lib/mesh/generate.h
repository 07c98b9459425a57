/* Synthetic meshes, for tests and benchmarks. */
#pragma once

#include "mesh/mesh.h"
#include "pipe/manifest.h"

struct hslab_generate_mesh_params {
    const char *name;              /* for messages */
    const char *shape;             /* the cells of level 0, as typed after --shape */
    const struct hslab_view *view; /* gives --domain, --periodic and --block */
    uint64_t seed;                 /* for noise */
    size_t levels;                 /* for nested levels */
};

/* Return an array with one field, called value, that is uniform in [0, 1). Collective. */
HSLAB_NODISCARD enum hslab_status hslab_generate_noise(
    struct hslab_pool *pool, struct hslab_mesh **result, const struct hslab_world *world,
    const struct hslab_generate_mesh_params *params, struct hslab_error *err);

/*
 * Return a mesh whose levels each refine the middle half of the level before, by default over the
 * unit cube. Its field Density is 1 / (0.01 + r^2), where r is the distance from the centre, and
 * Linear is 1 + x + 2 y + 3 z. Collective.
 */
HSLAB_NODISCARD enum hslab_status hslab_generate_nested(
    struct hslab_pool *pool, struct hslab_mesh **result, const struct hslab_world *world,
    const struct hslab_generate_mesh_params *params, struct hslab_error *err);
