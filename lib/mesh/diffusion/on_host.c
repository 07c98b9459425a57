/*
 * A tile is updated in place, with one plane of extra memory; a plane is one index of the slowest
 * axis. The new values of a plane overwrite the old values of the plane before it, which nothing
 * needs again. So one step moves the tile a plane down in its memory, and the next step, which
 * goes through the planes backwards, moves it up again.
 */
#include "mesh/diffusion/on_host.h"

#include "kernel/kernel.h"
#include "par/threads.h"

/* A step of fewer cells is over before another thread has woken. */
#define CELLS_FOR_A_THREAD ((size_t)1 << 17)

struct step {
    const struct hslab_tiles *tiles;
    struct hslab_array *arrays; /* by local tile, for the plan */
    double alpha;
    bool downward;
};

static void fill_walls(const struct hslab_tiles *tiles, size_t tile)
{
    double *values = (double *)hslab_tile_patch(tiles, tile)->data;
    struct hslab_wall walls[HSLAB_MOST_WALLS];
    const size_t count = hslab_tile_walls(tiles, tile, walls);
    for (size_t w = 0; w < count; w++) {
        const struct hslab_wall wall = walls[w];
        for (ptrdiff_t row = 0; row < wall.counts[0]; row++) {
            for (ptrdiff_t i = 0; i < wall.counts[1]; i++)
                hslab_fill_wall_cell(values, wall, row, i);
        }
    }
}

/* Take one step in a tile whose ghost cells are filled, moving it down or up by a plane. */
static void step_tile(const struct step *step, size_t tile)
{
    const struct hslab_mesh *grid = step->tiles->grid;
    struct hslab_patch *patch = hslab_tile_patch(step->tiles, tile);
    const struct hslab_box *box = &grid->blocks[tile].box;
    const size_t slow = grid->axes[0];
    const size_t middle = grid->axes[1];
    const size_t length = hslab_box_extent(box, grid->axes[2]);
    const int64_t planes = box->high[slow] - box->low[slow];
    const int64_t shift = step->downward ? -patch->stride[slow] : patch->stride[slow];
    ptrdiff_t steps[3];
    for (size_t axis = 0; axis < 3; axis++)
        steps[axis] = hslab_tile_step(patch, axis);

    int64_t cell[3] = {box->low[0], box->low[1], box->low[2]};
    for (int64_t plane = 0; plane < planes; plane++) {
        cell[slow] = step->downward ? box->low[slow] + plane : box->high[slow] - 1 - plane;
        for (cell[middle] = box->low[middle]; cell[middle] < box->high[middle]; cell[middle]++) {
            char *row = hslab_patch_at(patch, cell);
            hslab_kernels->diffuse((double *)(row + shift), (const double *)row, steps,
                                   grid->dimensions, step->alpha, length);
        }
    }
    patch->data += shift;
}

static enum hslab_status step_task(void *context, size_t item, size_t thread,
                                   struct hslab_error *err)
{
    (void)thread, (void)err;
    const struct step *step = context;
    const struct hslab_range mine = step->tiles->blocks.local;

    /* The order of the tiles alternates too, to start with those still in the CPU's cache. */
    const size_t tile = step->downward ? mine.begin + item : mine.end - 1 - item;
    fill_walls(step->tiles, tile);
    step_tile(step, tile);
    step->arrays[tile - mine.begin].data = hslab_tile_patch(step->tiles, tile)->data;
    return HSLAB_OK;
}

enum hslab_status hslab_diffuse_on_host(struct hslab_tiles *tiles, double alpha, size_t steps,
                                        struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const struct hslab_world *world = tiles->blocks.world;
    const size_t held = hslab_blocks_held(&tiles->blocks);
    struct step step = {.tiles = tiles, .alpha = alpha};
    if (hslab_agree(world, HSLAB_NEW(&local, step.arrays, held, err), err))
        return HSLAB_FAILED;
    size_t cells = 0;
    for (size_t i = 0; i < held; i++) {
        step.arrays[i] = hslab_tile_array(&tiles->patches[i]);
        cells += step.arrays[i].count;
    }
    const size_t threads = hslab_min(hslab_thread_count(world), cells / CELLS_FOR_A_THREAD);

    for (size_t done = 1; done <= steps; done++) {
        if (hslab_plan_run(tiles->plan, step.arrays, 1, err))
            return HSLAB_FAILED;
        step.downward = !tiles->moved_down;
        if (hslab_parallel_for(threads, held, step_task, &step, err))
            return HSLAB_FAILED; /* no step fails */
        tiles->moved_down = step.downward;
        hslab_report_progress(world, "diffusing", done, steps);
    }
    return HSLAB_OK;
}
