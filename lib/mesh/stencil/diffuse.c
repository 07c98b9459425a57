/*
 * The array is cut into tiles, which are the blocks of the result. Each rank holds its tiles with
 * one layer of ghost cells, and before every step the tiles exchange their faces.
 *
 * A tile is updated in place, with one plane of extra memory; a plane is one index of the slowest
 * axis. The new values of a plane overwrite the old values of the plane before it, which nothing
 * needs again. So one step moves the tile a plane down in its memory, and the next step, which
 * goes through the planes backwards, moves it up again.
 */
#include "mesh/stencil/diffuse.h"

#include <math.h>

#include "kernel/kernel.h"
#include "mesh/computed.h"
#include "mesh/result.h"
#include "mesh/view.h"
#include "par/blocks.h"
#include "pipe/paged.h"

/* For the source's blocks, which several tiles may overlap. */
#define CACHE_BYTES (64 * HSLAB_MIB)
#define NO_TILE SIZE_MAX
#define LINE_CELLS 8 /* in a line of the CPU's cache, on which each tile's memory starts */

struct solver {
    struct hslab_pool *pool;
    struct hslab_diffusion params;
    struct hslab_mesh *source;
    struct hslab_ghost_filler filler;

    struct hslab_mesh *grid; /* the result */
    struct hslab_blocks tiles;
    struct hslab_patch *patches; /* by local tile: its values and ghost cells */
    struct hslab_array *arrays;  /* the same memory, as the plan takes it */
    struct hslab_plan *plan;     /* copies faces into the neighbours' ghost cells */
    bool moved_down;             /* the tiles are at the lower end of their memory */
};

/* One side of a box. */
struct side {
    size_t axis;
    bool upper;
};

/* The sides are numbered from 0 to twice the number of dimensions. */
static struct side side_numbered(size_t number)
{
    return (struct side){.axis = number / 2, .upper = number % 2 == 1};
}

/* The layer of a box's own cells that lies against a side. */
static struct hslab_box layer_inside(struct hslab_box box, struct side side)
{
    if (side.upper)
        box.low[side.axis] = box.high[side.axis] - 1;
    else
        box.high[side.axis] = box.low[side.axis] + 1;
    return box;
}

/* The layer of ghost cells just beyond a side. */
static struct hslab_box layer_beyond(struct hslab_box box, struct side side)
{
    box.low[side.axis]--;
    box.high[side.axis]++;
    return layer_inside(box, side);
}

/* The tile beyond a side of a tile, or NO_TILE at a wall that is not periodic. */
static size_t neighbour(const struct hslab_mesh *grid, size_t tile, struct side side)
{
    struct hslab_box beyond = layer_beyond(grid->blocks[tile].box, side);
    const int64_t cells = grid->levels[0].cells[side.axis];
    const int64_t index = beyond.low[side.axis];
    if (!grid->periodic[side.axis] && (index < 0 || index == cells))
        return NO_TILE;
    beyond.low[side.axis] = (index + cells) % cells;
    return hslab_mesh_block_at(grid, beyond.low);
}

static struct hslab_patch *patch_of(const struct solver *solver, size_t tile)
{
    return &solver->patches[tile - solver->tiles.local.begin];
}

/* Add a layer of a local tile's cells to a list, as going to or coming from the tile other. */
static enum hslab_status add_transfer(struct hslab_pool *pool, const struct solver *solver,
                                      struct hslab_transfers *list, size_t tile, size_t other,
                                      const struct hslab_box *layer, struct hslab_error *err)
{
    if (other == NO_TILE)
        return HSLAB_OK;
    struct hslab_transfer *items = (struct hslab_transfer *)list->items;
    size_t *indices;
    if (HSLAB_GROW(pool, items, list->count, err) ||
        HSLAB_BULK(pool, indices, hslab_box_volume(layer), err))
        return HSLAB_FAILED;

    const struct hslab_patch *patch = patch_of(solver, tile);
    const size_t *axes = solver->grid->axes;
    const size_t length = hslab_box_extent(layer, axes[2]);
    size_t count = 0;
    int64_t cell[3] = {layer->low[0], layer->low[1], layer->low[2]};
    do {
        const size_t first = (size_t)(hslab_patch_at(patch, cell) - patch->data) / sizeof(double);
        for (size_t i = 0; i < length; i++)
            indices[count++] = first + i;
    } while (hslab_next_row(cell, layer, axes));

    items[list->count++] =
        (struct hslab_transfer){.block = tile, .other = other, .indices = indices, .count = count};
    list->items = items;
    return HSLAB_OK;
}

/*
 * List what a tile sends and receives. Two tiles can be neighbours on several sides, and then their
 * transfers are matched in order. So each send through a side is listed together with the receive
 * that travels in the same direction, through the opposite side.
 */
static enum hslab_status list_transfers(struct hslab_pool *pool, const struct solver *solver,
                                        size_t tile, struct hslab_transfers *sends,
                                        struct hslab_transfers *receives, struct hslab_error *err)
{
    const struct hslab_mesh *grid = solver->grid;
    for (size_t number = 0; number < 2 * grid->dimensions; number++) {
        const struct side side = side_numbered(number);
        const struct side opposite = {.axis = side.axis, .upper = !side.upper};
        const struct hslab_box face = layer_inside(grid->blocks[tile].box, side);
        const struct hslab_box ghosts = layer_beyond(grid->blocks[tile].box, opposite);
        const size_t to = neighbour(grid, tile, side);
        const size_t from = neighbour(grid, tile, opposite);
        if (add_transfer(pool, solver, sends, tile, to, &face, err) ||
            add_transfer(pool, solver, receives, tile, from, &ghosts, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

/* What a tile takes in memory. */
struct tile_size {
    struct hslab_box box; /* with its ghost cells */
    size_t cells, plane;  /* in that box, and in one plane of it */
    size_t room;          /* in cells, for the box and an extra plane */
};

static struct tile_size size_of_tile(const struct hslab_mesh *grid, size_t tile)
{
    struct tile_size size = {.box = hslab_box_grow(&grid->blocks[tile].box, 1, grid->dimensions)};
    size.cells = hslab_box_volume(&size.box);
    size.plane = size.cells / hslab_max(hslab_box_extent(&size.box, grid->axes[0]), 1);
    size.room = hslab_round_up(size.plane + size.cells, LINE_CELLS);
    return size;
}

/* Give each local tile its memory, and put the tile at the upper end of it. */
static enum hslab_status allocate_tiles(struct solver *solver, struct hslab_error *err)
{
    const struct hslab_mesh *grid = solver->grid;
    const size_t first = solver->tiles.local.begin;
    const size_t held = hslab_blocks_held(&solver->tiles);
    if (HSLAB_NEW(solver->pool, solver->patches, held, err) ||
        HSLAB_NEW(solver->pool, solver->arrays, held, err))
        return HSLAB_FAILED;

    size_t room = 0;
    for (size_t i = 0; i < held; i++)
        room += size_of_tile(grid, first + i).room;
    const size_t bytes = hslab_saturating_product(room, sizeof(double));
    double *memory = hslab_alloc_paged(solver->pool, bytes, solver->params.memory, err);
    if (!memory)
        return HSLAB_FAILED;

    for (size_t i = 0; i < held; i++) {
        const struct tile_size size = size_of_tile(grid, first + i);
        double *values = memory + size.plane;
        solver->patches[i] = hslab_patch_over(values, &size.box, grid->axes, sizeof *values);
        solver->arrays[i] =
            (struct hslab_array){.data = values, .count = size.cells, .type = HSLAB_F64};
        memory += size.room;
    }
    return HSLAB_OK;
}

/* Collective. */
static enum hslab_status plan_exchange(struct solver *solver, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const struct hslab_range mine = solver->tiles.local;
    struct hslab_transfers sends = {0};
    struct hslab_transfers receives = {0};
    enum hslab_status status = allocate_tiles(solver, err);
    for (size_t tile = mine.begin; status == HSLAB_OK && tile < mine.end; tile++)
        status = list_transfers(&local, solver, tile, &sends, &receives, err);
    if (hslab_agree(solver->tiles.world, status, err))
        return HSLAB_FAILED;
    return hslab_plan_create(solver->pool, &solver->plan, &solver->tiles, sends, receives, err);
}

/* Fill the ghost cells of a tile that lie beyond a wall, by the boundary rule. */
static void fill_wall(const struct solver *solver, size_t tile, struct side side)
{
    const struct hslab_mesh *grid = solver->grid;
    const struct hslab_ghost_params *walls = &solver->params.walls;
    const struct hslab_patch *patch = patch_of(solver, tile);
    const struct hslab_box ghosts = layer_beyond(grid->blocks[tile].box, side);
    const int64_t length = (int64_t)hslab_box_extent(&ghosts, grid->axes[2]);
    const int64_t step = patch->stride[side.axis] / (int64_t)sizeof(double);
    const int64_t inward = side.upper ? -step : step;
    const bool fixed = walls->boundary == HSLAB_VALUE;
    const bool extrapolates =
        walls->boundary == HSLAB_EXTRAPOLATE && grid->levels[0].cells[side.axis] > 1;

    int64_t cell[3] = {ghosts.low[0], ghosts.low[1], ghosts.low[2]};
    do {
        double *row = (double *)hslab_patch_at(patch, cell);
        for (int64_t i = 0; i < length; i++) {
            if (fixed)
                row[i] = walls->value;
            else if (extrapolates)
                row[i] = row[i + inward] + (row[i + inward] - row[i + 2 * inward]);
            else
                row[i] = row[i + inward]; /* in one layer, edge and reflect are the same */
        }
    } while (hslab_next_row(cell, &ghosts, grid->axes));
}

/* Take one step in a tile whose neighbours' faces have arrived, moving it down or up by a plane. */
static void step_tile(struct solver *solver, size_t tile, bool downward)
{
    const struct hslab_mesh *grid = solver->grid;
    for (size_t number = 0; number < 2 * grid->dimensions; number++) {
        if (neighbour(grid, tile, side_numbered(number)) == NO_TILE)
            fill_wall(solver, tile, side_numbered(number));
    }

    struct hslab_patch *patch = patch_of(solver, tile);
    const struct hslab_box *box = &grid->blocks[tile].box;
    const size_t slow = grid->axes[0];
    const size_t middle = grid->axes[1];
    const size_t length = hslab_box_extent(box, grid->axes[2]);
    const int64_t planes = box->high[slow] - box->low[slow];
    const int64_t shift = downward ? -patch->stride[slow] : patch->stride[slow];
    ptrdiff_t steps[3];
    for (size_t axis = 0; axis < 3; axis++)
        steps[axis] = patch->stride[axis] / (ptrdiff_t)sizeof(double);

    int64_t cell[3] = {box->low[0], box->low[1], box->low[2]};
    for (int64_t plane = 0; plane < planes; plane++) {
        cell[slow] = downward ? box->low[slow] + plane : box->high[slow] - 1 - plane;
        for (cell[middle] = box->low[middle]; cell[middle] < box->high[middle]; cell[middle]++) {
            char *row = hslab_patch_at(patch, cell);
            hslab_kernels->diffuse((double *)(row + shift), (const double *)row, steps,
                                   grid->dimensions, solver->params.alpha, length);
        }
    }
    patch->data += shift;
    solver->arrays[tile - solver->tiles.local.begin].data = patch->data;
}

static bool has_nan(const struct hslab_patch *patch, const struct hslab_box *box,
                    const size_t *axes)
{
    const size_t length = hslab_box_extent(box, axes[2]);
    bool found = false;
    int64_t cell[3] = {box->low[0], box->low[1], box->low[2]};
    do {
        const double *row = (const double *)hslab_patch_at(patch, cell);
        for (size_t i = 0; i < length; i++)
            found |= isnan(row[i]) != 0;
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
    for (size_t i = 0; i < hslab_blocks_held(&solver->tiles); i++) {
        if (hslab_fill_patch(&solver->filler, source_field, 0, &solver->patches[i], err))
            return HSLAB_FAILED;
        const struct hslab_box *box = &solver->grid->blocks[solver->tiles.local.begin + i].box;
        if (has_nan(&solver->patches[i], box, solver->grid->axes))
            return hslab_fail(err,
                              "%s: '%s' has missing values or NaN, which diffusion would spread; "
                              "replace them with --define",
                              solver->source->name, name);
    }
    hslab_files_drop_pages();
    return HSLAB_OK;
}

/* The producer's prepare(): load a field and take all the steps. Collective. */
static enum hslab_status solve(void *context, size_t field, struct hslab_error *err)
{
    struct solver *solver = context;
    const struct hslab_world *world = solver->tiles.world;
    const struct hslab_range mine = solver->tiles.local;
    const enum hslab_status status = load_tiles(solver, field, err);
    if (hslab_agree(world, status, err))
        return HSLAB_FAILED;

    for (size_t step = 0; step < solver->params.steps; step++) {
        if (hslab_plan_run(solver->plan, solver->arrays, 1, err))
            return HSLAB_FAILED;

        /* The order of the tiles alternates too, to start with those still in the CPU's cache. */
        const bool downward = !solver->moved_down;
        for (size_t i = 0; i < mine.end - mine.begin; i++)
            step_tile(solver, downward ? mine.begin + i : mine.end - 1 - i, downward);
        solver->moved_down = downward;
        hslab_report_progress(world, "diffusing", step + 1, solver->params.steps);
    }
    return HSLAB_OK;
}

/* The producer's lend(). The tiles hold whichever field was solved last. */
static void lend_tile(void *context, size_t field, size_t tile, struct hslab_patch *patch)
{
    (void)field;
    *patch = *patch_of(context, tile);
}

static enum hslab_status choose_tile_shape(const struct solver *solver, size_t *shape,
                                           struct hslab_error *err)
{
    /* By number of dimensions, and from the slowest axis to the fastest. */
    static const size_t usual[3][3] = {{1, 1, 1 << 18}, {1, 128, 2048}, {128, 64, 1024}};
    const struct hslab_mesh *source = solver->source;
    if (solver->params.block)
        return hslab_block_shape(source, solver->params.block, shape, err);
    for (size_t i = 0; i < 3; i++)
        shape[source->axes[i]] = usual[source->dimensions - 1][i];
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
static enum hslab_status create_grid(struct solver *solver, struct hslab_error *err)
{
    const struct hslab_mesh *source = solver->source;
    if (source->level_count > 1 || hslab_mesh_is_narrowed(source))
        return hslab_fail(
            err, "%s: diffusion needs all of one level; pipe it through hslab save --level",
            source->name);

    const struct hslab_box domain = hslab_mesh_domain(source, 0);
    size_t shape[3];
    if (choose_tile_shape(solver, shape, err) ||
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
    struct solver *solver;
    enum hslab_status status = HSLAB_NEW(pool, solver, 1, err);
    if (status == HSLAB_OK) {
        *solver = (struct solver){
            .pool = pool,
            .params = *params,
            .source = mesh,
            .filler = {.pool = pool, .mesh = mesh},
        };
        status = create_grid(solver, err) || check_stable(solver, err);
    }
    if (status == HSLAB_OK)
        status = add_fields(solver, err) || hslab_mesh_choose(mesh, err);
    if (hslab_agree(world, status, err))
        return HSLAB_FAILED;
    hslab_mesh_allow_cache(mesh, hslab_min(CACHE_BYTES, params->memory / 4));

    if (hslab_blocks_share(pool, &solver->tiles, world, solver->grid->block_count, err))
        return HSLAB_FAILED;
    solver->grid->owners = &solver->tiles;
    *result = solver->grid;
    return plan_exchange(solver, err);
}
