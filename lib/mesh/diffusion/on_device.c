/*
 * A device updates all the cells of a tile at once, so it holds each tile twice: a step reads one
 * copy and writes the other. The devices of one rank take turns.
 */
#include "mesh/diffusion/on_device.h"

#include "kernel/device/memory.h"

struct step {
    const struct hslab_tiles *tiles;
    double alpha;
    struct hslab_array *old, *new; /* by local tile */
};

/* Put a tile on its device, in both copies, so that every cell that a step reads has a value. */
static enum hslab_status upload_tile(struct hslab_pool *pool, struct step *step, size_t i,
                                     struct hslab_error *err)
{
    const struct hslab_blocks *blocks = &step->tiles->blocks;
    const hslab_device device = blocks->devices[blocks->local.begin + i];
    struct hslab_array *old = &step->old[i];
    struct hslab_array *new = &step->new[i];
    *old = hslab_tile_array(&step->tiles->patches[i]);
    if (hslab_array_move(pool, old, device, err))
        return HSLAB_FAILED;

    *new = *old;
    new->data = hslab_device_alloc(pool, device, old->count, sizeof(double), err);
    if (!new->data)
        return HSLAB_FAILED;
    return hslab_device_copy(new->data, device, old->data, device, hslab_array_bytes(old), err);
}

static enum hslab_status upload(struct hslab_pool *pool, struct step *step, struct hslab_error *err)
{
    const size_t held = hslab_blocks_held(&step->tiles->blocks);
    if (HSLAB_NEW(pool, step->old, held, err) || HSLAB_NEW(pool, step->new, held, err))
        return HSLAB_FAILED;
    for (size_t i = 0; i < held; i++) {
        if (upload_tile(pool, step, i, err))
            return hslab_fail_within(err, "diffusion holds the array twice, in float64");
    }
    return HSLAB_OK;
}

static enum hslab_status download(const struct step *step, struct hslab_error *err)
{
    for (size_t i = 0; i < hslab_blocks_held(&step->tiles->blocks); i++) {
        const struct hslab_array *array = &step->old[i];
        if (hslab_device_copy(step->tiles->patches[i].data, HSLAB_HOST, array->data, array->device,
                              hslab_array_bytes(array), err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

/* Take one step in local tile number i, whose neighbours' faces have arrived. */
static void step_tile(const struct step *step, size_t i)
{
    const struct hslab_tiles *tiles = step->tiles;
    const struct hslab_array *old = &step->old[i];
    struct hslab_wall walls[HSLAB_MOST_WALLS];
    const size_t wall_count = hslab_tile_walls(tiles, tiles->blocks.local.begin + i, walls);
    for (size_t w = 0; w < wall_count; w++)
        hslab_device_fill_wall(old->device, old->data, walls[w]);

    ptrdiff_t steps[3];
    for (size_t axis = 0; axis < 3; axis++)
        steps[axis] = hslab_tile_step(&tiles->patches[i], axis);
    hslab_device_diffuse(old->device, step->new[i].data, old->data, steps, tiles->grid->dimensions,
                         step->alpha, old->count);
}

enum hslab_status hslab_diffuse_on_devices(const struct hslab_tiles *tiles, double alpha,
                                           size_t steps, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const struct hslab_world *world = tiles->blocks.world;
    struct step step = {.tiles = tiles, .alpha = alpha};
    if (hslab_agree(world, upload(&local, &step, err), err))
        return HSLAB_FAILED;

    for (size_t done = 1; done <= steps; done++) {
        if (hslab_plan_run(tiles->plan, step.old, 1, err))
            return HSLAB_FAILED;
        for (size_t i = 0; i < hslab_blocks_held(&tiles->blocks); i++)
            step_tile(&step, i);
        struct hslab_array *const written = step.new;
        step.new = step.old;
        step.old = written;
        hslab_report_progress(world, "diffusing", done, steps);
    }
    return hslab_agree(world, download(&step, err), err);
}
