/*
 * A tile's values are updated in place. A new plane overwrites the old one before it, which nothing
 * needs again, so each step moves the tile one plane down its memory and the next moves it back.
 */
#include "mesh/stencil/diffuse.h"

#include "format/native/array_write.h"
#include "format/native/mesh_write.h"
#include "kernel/kernel.h"
#include "mesh/rows.h"
#include "mesh/select/selection.h"
#include "mesh/view.h"
#include "par/blocks.h"

struct solver {
    struct hslab_pool *pool;
    const struct hslab_diffusion *how;
    struct hslab_ghost_filler halo;
    struct hslab_mesh grid; /* only the geometry of the tiles */
    struct hslab_blocks tiles;
    struct hslab_patch *patches; /* by local tile, with ghosts */
    struct hslab_array *arrays;  /* the same, for the plan */
    struct hslab_plan *plan;
    struct hslab_array_writer writer;
};

/* The ghosts beyond a side of a box, or the cells that lie depth inside it, from 1 up. */
static struct hslab_box layer(struct hslab_box box, size_t axis, bool upper, int64_t depth)
{
    box.low[axis] = upper ? box.high[axis] - depth : box.low[axis] + depth - 1;
    box.high[axis] = box.low[axis] + 1;
    return box;
}

/* The tile beyond a side, or the number of tiles at a wall. */
static size_t neighbour(const struct solver *s, size_t tile, size_t axis, bool upper)
{
    struct hslab_box beyond = layer(s->grid.blocks[tile].box, axis, upper, 0);
    const int64_t cells = s->grid.levels[0].cells[axis];
    if (!s->grid.periodic[axis] && (beyond.low[axis] < 0 || beyond.low[axis] == cells))
        return s->tiles.count;
    beyond.low[axis] = (beyond.low[axis] + cells) % cells;
    return hslab_mesh_block_at(&s->grid, beyond.low);
}

static enum hslab_status add_transfer(struct hslab_pool *pool, const struct solver *s,
                                      struct hslab_transfers *list, size_t tile, size_t axis,
                                      bool upper, int64_t depth, struct hslab_error *err)
{
    const struct hslab_patch *patch = &s->patches[tile - s->tiles.local.begin];
    const struct hslab_box box = layer(s->grid.blocks[tile].box, axis, upper, depth);
    const size_t other = neighbour(s, tile, axis, upper),
                 length = hslab_box_extent(&box, s->grid.axes[2]);
    struct hslab_transfer *items = (struct hslab_transfer *)list->items;
    int64_t cell[3] = {box.low[0], box.low[1], box.low[2]};
    size_t *indices, count = 0;
    if (other == s->tiles.count)
        return HSLAB_OK;
    if (HSLAB_GROW(pool, items, list->count, err) ||
        HSLAB_BULK(pool, indices, hslab_box_volume(&box), err))
        return HSLAB_FAILED;
    do
        for (size_t i = 0; i < length; i++)
            indices[count++] =
                (size_t)(hslab_patch_at(patch, cell) - patch->data) / sizeof(double) + i;
    while (hslab_next_row(cell, &box, s->grid.axes));
    items[list->count++] = (struct hslab_transfer){tile, other, indices, count};
    list->items = items;
    return HSLAB_OK;
}

/* What goes up along an axis comes in from below, and the lists are in the same order of ways. */
static enum hslab_status prepare_tile(struct hslab_pool *pool, struct solver *s, size_t tile,
                                      struct hslab_transfers *sends,
                                      struct hslab_transfers *receives, struct hslab_error *err)
{
    const struct hslab_box box = hslab_box_grow(&s->grid.blocks[tile].box, 1, s->grid.dimensions);
    const size_t local = tile - s->tiles.local.begin, cells = hslab_box_volume(&box);
    const size_t plane = cells / hslab_max(hslab_box_extent(&box, s->grid.axes[0]), 1);
    double *values;
    if (HSLAB_BULK(s->pool, values, cells + plane, err))
        return HSLAB_FAILED;
    s->patches[local] = hslab_patch_over(values + plane, &box, s->grid.axes, sizeof *values);
    s->arrays[local] = (struct hslab_array){values + plane, cells, HSLAB_F64};
    for (size_t way = 0; way < 2 * s->grid.dimensions; way++)
        if (add_transfer(pool, s, sends, tile, way / 2, way % 2, 1, err) ||
            add_transfer(pool, s, receives, tile, way / 2, !(way % 2), 0, err))
            return HSLAB_FAILED;
    return HSLAB_OK;
}

/* Collective. */
static enum hslab_status make_plan(struct solver *s, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    struct hslab_transfers sends = {0}, receives = {0};
    const size_t held = hslab_blocks_held(&s->tiles);
    enum hslab_status status =
        HSLAB_NEW(s->pool, s->patches, held, err) || HSLAB_NEW(s->pool, s->arrays, held, err);
    for (size_t tile = s->tiles.local.begin; !status && tile < s->tiles.local.end; tile++)
        status = prepare_tile(&local, s, tile, &sends, &receives, err);
    return hslab_agree(s->tiles.world, status, err) ||
           hslab_plan_create(s->pool, &s->plan, &s->tiles, sends, receives, err);
}

static void fill_wall(const struct solver *s, const struct hslab_patch *patch,
                      const struct hslab_box *box, size_t axis, bool upper)
{
    const struct hslab_box ghosts = layer(*box, axis, upper, 0);
    const int64_t inward = (upper ? -1 : 1) * patch->stride[axis] / (int64_t)sizeof(double);
    const enum hslab_boundary rule = s->how->walls.boundary;
    const bool slopes = rule == HSLAB_EXTRAPOLATE && s->grid.levels[0].cells[axis] > 1;
    const size_t length = hslab_box_extent(&ghosts, s->grid.axes[2]);
    int64_t cell[3] = {ghosts.low[0], ghosts.low[1], ghosts.low[2]};
    do
        for (double *u = (double *)hslab_patch_at(patch, cell), *end = u + length; u < end; u++)
            *u = rule == HSLAB_VALUE ? s->how->walls.value
                 : slopes            ? u[inward] + (u[inward] - u[2 * inward])
                                     : u[inward];
    while (hslab_next_row(cell, &ghosts, s->grid.axes));
}

static void step_tile(struct solver *s, size_t tile, bool downward)
{
    struct hslab_patch *patch = &s->patches[tile - s->tiles.local.begin];
    const struct hslab_box *box = &s->grid.blocks[tile].box;
    const size_t *axes = s->grid.axes, planes = hslab_box_extent(box, axes[0]);
    const int64_t shift = downward ? -patch->stride[axes[0]] : patch->stride[axes[0]];
    ptrdiff_t steps[3];
    for (size_t way = 0; way < 2 * s->grid.dimensions; way++)
        if (neighbour(s, tile, way / 2, way % 2) == s->tiles.count)
            fill_wall(s, patch, box, way / 2, way % 2);
    for (size_t axis = 0; axis < 3; axis++)
        steps[axis] = patch->stride[axis] / (ptrdiff_t)sizeof(double);
    int64_t cell[3] = {box->low[0], box->low[1], box->low[2]};
    for (size_t k = 0; k < planes; k++) {
        cell[axes[0]] = box->low[axes[0]] + (int64_t)(downward ? k : planes - 1 - k);
        for (cell[axes[1]] = box->low[axes[1]]; cell[axes[1]] < box->high[axes[1]];
             cell[axes[1]]++) {
            char *row = hslab_patch_at(patch, cell);
            hslab_kernels->diffuse((double *)(row + shift), (const double *)row, steps,
                                   s->grid.dimensions, s->how->alpha,
                                   hslab_box_extent(box, axes[2]));
        }
    }
    s->arrays[tile - s->tiles.local.begin].data = patch->data += shift;
}

/* Collective. *turns counts the steps of all the fields, since each moves the tiles. */
static enum hslab_status solve(struct solver *s, struct hslab_output *out, size_t index,
                               size_t *turns, struct hslab_error *err)
{
    const struct hslab_range mine = s->tiles.local;
    size_t field;
    enum hslab_status status =
        hslab_mesh_real_field(s->halo.mesh, s->writer.array.fields[index].name, &field, err);
    for (size_t tile = mine.begin; !status && tile < mine.end; tile++)
        status = hslab_fill_patch(&s->halo, field, 0, &s->patches[tile - mine.begin], err);
    hslab_files_drop_pages();
    if (hslab_agree(out->world, status, err))
        return HSLAB_FAILED;
    for (size_t step = 0; step < s->how->steps; step++, ++*turns) {
        const bool downward = *turns % 2 == 0;
        if (hslab_plan_run(s->plan, s->arrays, 1, err))
            return HSLAB_FAILED;
        /* Turning back also starts on what is still in the cache. */
        for (size_t k = 0; k < mine.end - mine.begin; k++)
            step_tile(s, downward ? mine.begin + k : mine.end - 1 - k, downward);
        hslab_report_progress(out->world, "diffusing", step + 1, s->how->steps);
    }
    for (size_t tile = mine.begin; !status && tile < mine.end; tile++)
        status = hslab_array_put(&s->writer, out->skeleton, index, &s->patches[tile - mine.begin],
                                 &s->grid.blocks[tile].box, err);
    return hslab_agree(out->world, status, err);
}

static enum hslab_status describe(struct solver *s, struct hslab_error *err)
{
    static const size_t usual[][3] = {
        {1, 1, 1 << 18}, {1, 128, 2048}, {128, 64, 1024}}; /* from the slowest axis */
    const struct hslab_mesh *mesh = s->halo.mesh;
    const struct hslab_table *table = mesh->table;
    const struct hslab_box domain = hslab_mesh_domain(mesh, 0);
    size_t shape[3];
    if (mesh->level_count > 1 || hslab_mesh_is_narrowed(mesh))
        return hslab_fail(
            err, "%s: diffusion needs all of one level; pipe it through hslab save --level",
            mesh->name);
    for (size_t i = 0; i < 3; i++)
        shape[mesh->axes[i]] = usual[mesh->dimensions - 1][i];
    if ((s->how->block && hslab_block_shape(mesh, s->how->block, shape, err)) ||
        hslab_mesh_retile(s->pool, &s->grid, mesh, shape, err) ||
        hslab_array_frame(&s->writer, mesh, 0, &domain, err))
        return HSLAB_FAILED;
    for (size_t axis = 0; s->how->walls.boundary != HSLAB_NATURAL && axis < 3; axis++)
        s->grid.periodic[axis] = s->writer.array.periodic[axis] =
            s->how->walls.boundary == HSLAB_PERIODIC;
    for (const struct hslab_column *c = table->chosen; c < table->chosen + table->chosen_count; c++)
        if (hslab_mesh_add_field(&s->writer.array, c->name, HSLAB_F64, c->origin, err))
            return HSLAB_FAILED;
    return hslab_mesh_choose(s->halo.mesh, err);
}

enum hslab_status hslab_diffuse(struct hslab_output *out, struct hslab_mesh *mesh,
                                const struct hslab_diffusion *diffusion, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    struct solver s = {&local, diffusion, {&local, mesh}, .writer.pool = &local};
    size_t turns = 0;
    if (hslab_agree(out->world, describe(&s, err), err) ||
        hslab_array_create(out, &s.writer.array, err) ||
        hslab_blocks_share(&local, &s.tiles, out->world, s.grid.block_count, err) ||
        make_plan(&s, err))
        return HSLAB_FAILED;
    hslab_mesh_allow_cache(mesh, 64 * HSLAB_MIB);
    for (size_t index = 0; index < s.writer.array.field_count; index++)
        if (solve(&s, out, index, &turns, err))
            return HSLAB_FAILED;
    return HSLAB_OK;
}
