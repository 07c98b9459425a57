#include "mesh/diffusion/diffuse.h"

#include <math.h>

#include "mesh/computed.h"
#include "mesh/diffusion/on_device.h"
#include "mesh/diffusion/on_host.h"
#include "mesh/result.h"
#include "mesh/space/system.h"
#include "mesh/view.h"
#include "par/devices/choose.h"

/* For the source's blocks, which several tiles may overlap. */
#define CACHE_BYTES (64 * HSLAB_MIB)

struct solver {
    struct hslab_pool *pool;
    struct hslab_diffusion params;
    struct hslab_mesh *source;
    struct hslab_ghost_filler filler;

    struct hslab_mesh *grid; /* the result */
    struct hslab_tiles tiles;
};

static bool has_nan_or_infinity(const struct hslab_patch *patch, const struct hslab_box *box,
                                const size_t *axes)
{
    const size_t length = hslab_box_extent(box, axes[2]);
    bool found = false;
    int64_t cell[3] = {box->low[0], box->low[1], box->low[2]};
    do {
        const double *row = (const double *)hslab_patch_at(patch, cell);
        for (size_t i = 0; i < length; i++)
            found |= isfinite(row[i]) == 0;
    } while (hslab_next_row(cell, box, axes));
    return found;
}

/* Fill the local tiles with the source's values of a field of the result. */
static enum hslab_status load_tiles(struct solver *solver, size_t field, struct hslab_error *err)
{
    const char *name = solver->grid->fields[field].name;
    size_t source_field;
    if (hslab_mesh_real_field(solver->source, name, &source_field, err))
        return HSLAB_FAILED;
    const struct hslab_range mine = solver->tiles.blocks.local;
    for (size_t tile = mine.begin; tile < mine.end; tile++) {
        const struct hslab_patch *patch = hslab_tile_patch(&solver->tiles, tile);
        if (hslab_fill_patch(&solver->filler, source_field, 0, patch, err))
            return HSLAB_FAILED;
        if (has_nan_or_infinity(patch, &solver->grid->blocks[tile].box, solver->grid->axes))
            return hslab_fail(err,
                              "%s: '%s' has missing values, NaN or infinities, which diffusion "
                              "would spread; replace them with --define",
                              solver->source->name, name);
    }
    hslab_files_drop_pages();
    return HSLAB_OK;
}

/* The producer's prepare(): load a field and take all the steps. Collective. */
static enum hslab_status solve(void *context, size_t field, struct hslab_error *err)
{
    struct solver *solver = context;
    const struct hslab_diffusion *params = &solver->params;
    struct hslab_tiles *tiles = &solver->tiles;
    if (hslab_agree(tiles->blocks.world, load_tiles(solver, field, err), err))
        return HSLAB_FAILED;
    if (tiles->blocks.devices)
        return hslab_diffuse_on_devices(tiles, params->alpha, params->steps, err);
    return hslab_diffuse_on_host(tiles, params->alpha, params->steps, err);
}

/* The producer's lend(). The tiles hold whichever field was solved last. */
static void lend_tile(void *context, size_t field, size_t tile, struct hslab_patch *patch)
{
    (void)field;
    const struct solver *solver = context;
    *patch = *hslab_tile_patch(&solver->tiles, tile);
}

/* slabs is the number of devices on all the ranks together, or 0 for the host. */
static enum hslab_status choose_tile_shape(const struct solver *solver, size_t slabs, size_t *shape,
                                           struct hslab_error *err)
{
    /* By number of dimensions, and from the slowest axis to the fastest. */
    static const size_t usual[3][3] = {{1, 1, 1 << 18}, {1, 128, 2048}, {128, 64, 1024}};
    const struct hslab_mesh *source = solver->source;
    if (solver->params.block)
        return hslab_block_shape(source, solver->params.block, shape, err);
    if (slabs == 0) {
        for (size_t i = 0; i < 3; i++)
            shape[source->axes[i]] = usual[source->dimensions - 1][i];
        return HSLAB_OK;
    }

    /* Starting a loop on a device takes as long as a million cells do, so each gets one tile. */
    for (size_t axis = 0; axis < 3; axis++)
        shape[axis] = (size_t)source->levels[0].cells[axis];
    const size_t slowest = source->axes[3 - source->dimensions];
    shape[slowest] = hslab_ceil_div(shape[slowest], slabs);
    return HSLAB_OK;
}

/* An axis of one cell has no second differences, unless its walls have a fixed value. */
static enum hslab_status check_stable(const struct solver *solver, struct hslab_error *err)
{
    const struct hslab_mesh *source = solver->source;
    size_t axes = 0;
    for (size_t axis = 0; axis < source->dimensions; axis++) {
        if (source->levels[0].cells[axis] > 1 || solver->params.walls.boundary == HSLAB_VALUE)
            axes++;
    }
    const double alpha = solver->params.alpha;
    if (alpha >= 0 && alpha * (double)axes <= 0.5)
        return HSLAB_OK;
    return hslab_misuse(
        err, "--diffuse %g is unstable: here it has to be from 0 to 1/%zu; take more --steps",
        alpha, 2 * hslab_max(axes, 1));
}

/* Create the result, with its tiles but no fields. */
static enum hslab_status create_grid(struct solver *solver, size_t slabs, struct hslab_error *err)
{
    const struct hslab_mesh *source = solver->source;
    if (source->level_count > 1 || hslab_mesh_is_narrowed(source))
        return hslab_fail(
            err, "%s: diffusion needs all of one level; pipe it through hslab save --level",
            source->name);
    if (hslab_mesh_allow_traits(source, 0, "diffusion", err))
        return HSLAB_FAILED;

    const struct hslab_box domain = hslab_mesh_domain(source, 0);
    size_t shape[3];
    if (choose_tile_shape(solver, slabs, shape, err) ||
        hslab_array_create_over(solver->pool, &solver->grid, source, 0, &domain, err))
        return HSLAB_FAILED;

    const enum hslab_boundary boundary = solver->params.walls.boundary;
    if (boundary != HSLAB_NATURAL) {
        for (size_t axis = 0; axis < source->dimensions; axis++)
            solver->grid->periodic[axis] = boundary == HSLAB_PERIODIC;
    }
    hslab_array_cut_tiles(solver->grid, shape);
    return hslab_array_list_tiles(solver->grid, err);
}

static enum hslab_status add_fields(struct solver *solver, struct hslab_error *err)
{
    const struct hslab_table *table = solver->source->table;
    const struct hslab_producer producer = {.prepare = solve, .lend = lend_tile, .context = solver};
    for (size_t c = 0; c < table->chosen_count; c++) {
        const struct hslab_column *column = &table->chosen[c];
        struct hslab_meaning meaning = column->meaning;
        meaning.logical = HSLAB_PLAIN;
        if (hslab_mesh_add_computed(solver->grid, column->name, HSLAB_F64, meaning, producer, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

enum hslab_status hslab_diffuse(struct hslab_pool *pool, struct hslab_mesh **result,
                                const struct hslab_world *world, struct hslab_mesh *mesh,
                                const struct hslab_diffusion *params, struct hslab_error *err)
{
    const struct hslab_range devices = params->devices;
    size_t slabs = devices.end - devices.begin;
    hslab_all_reduce(world, &slabs, 1, HSLAB_SUM);

    struct solver *solver;
    enum hslab_status status = HSLAB_NEW(pool, solver, 1, err);
    if (status == HSLAB_OK) {
        *solver = (struct solver){
            .pool = pool,
            .params = *params,
            .source = mesh,
            .filler = {.pool = pool, .mesh = mesh},
        };
        status = create_grid(solver, slabs, err) || check_stable(solver, err);
    }
    if (status == HSLAB_OK)
        status = add_fields(solver, err) || hslab_mesh_choose(mesh, err);
    if (hslab_agree(world, status, err))
        return HSLAB_FAILED;
    hslab_mesh_allow_cache(mesh, hslab_min(CACHE_BYTES, params->memory / 4));

    struct hslab_tiles *tiles = &solver->tiles;
    *tiles = (struct hslab_tiles){.grid = solver->grid, .walls = params->walls};
    if (hslab_blocks_share_on(pool, &tiles->blocks, world, solver->grid->block_count, devices, err))
        return HSLAB_FAILED;
    solver->grid->owners = &tiles->blocks;
    *result = solver->grid;
    return hslab_tiles_prepare(pool, tiles, params->memory, err);
}
