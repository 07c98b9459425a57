/*
 * For diffusion, an array is cut into tiles, which are the blocks of the result. Each rank holds
 * its tiles with one layer of ghost cells, and before every step the tiles exchange their faces.
 */
#pragma once

#include "kernel/device/diffuse.h"
#include "mesh/ghost/fill.h"
#include "par/blocks.h"

struct hslab_tiles {
    const struct hslab_mesh *grid;
    struct hslab_blocks blocks;
    struct hslab_ghost_params walls; /* only the boundary rule and its value are used */

    /* By local tile: its values and ghost cells on the host, which on_host.c moves by a plane. */
    struct hslab_patch *patches;
    bool moved_down; /* the tiles are at the lower end of their memory */

    struct hslab_plan *plan; /* copies faces into the neighbours' ghost cells */
};

/*
 * Set the patches and the plan from the first three members. Tiles that need more than memory_limit
 * are kept in a scratch file. Collective.
 */
HSLAB_NODISCARD enum hslab_status hslab_tiles_prepare(struct hslab_pool *pool,
                                                      struct hslab_tiles *tiles,
                                                      size_t memory_limit, struct hslab_error *err);

static inline struct hslab_patch *hslab_tile_patch(const struct hslab_tiles *tiles, size_t tile)
{
    return &tiles->patches[tile - tiles->blocks.local.begin];
}

/* A tile's values and ghost cells, as the plan takes them. */
static inline struct hslab_array hslab_tile_array(const struct hslab_patch *patch)
{
    return (struct hslab_array){
        .data = patch->data,
        .count = hslab_box_volume(&patch->box),
        .type = HSLAB_F64,
    };
}

/* How many values lie between a cell and the next along an axis. */
static inline ptrdiff_t hslab_tile_step(const struct hslab_patch *patch, size_t axis)
{
    return patch->stride[axis] / (ptrdiff_t)sizeof(double);
}

#define HSLAB_MOST_WALLS 6

/* Describe the sides of a local tile that have no tile beyond them, and return their number. */
size_t hslab_tile_walls(const struct hslab_tiles *tiles, size_t tile, struct hslab_wall *walls);
