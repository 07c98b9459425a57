#include "mesh/diffusion/tiles.h"

#include "mesh/result.h"
#include "pipe/paged.h"

#define NO_TILE SIZE_MAX
#define LINE_CELLS 8 /* in a line of the CPU's cache, on which each tile's memory starts */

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

/* Add a layer of a local tile's cells to a list, as going to or coming from the tile other. */
static enum hslab_status add_transfer(struct hslab_pool *pool, const struct hslab_tiles *tiles,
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

    const struct hslab_patch *patch = hslab_tile_patch(tiles, tile);
    const size_t *axes = tiles->grid->axes;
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
static enum hslab_status list_transfers(struct hslab_pool *pool, const struct hslab_tiles *tiles,
                                        size_t tile, struct hslab_transfers *sends,
                                        struct hslab_transfers *receives, struct hslab_error *err)
{
    const struct hslab_mesh *grid = tiles->grid;
    for (size_t number = 0; number < 2 * grid->dimensions; number++) {
        const struct side side = side_numbered(number);
        const struct side opposite = {.axis = side.axis, .upper = !side.upper};
        const struct hslab_box face = layer_inside(grid->blocks[tile].box, side);
        const struct hslab_box ghosts = layer_beyond(grid->blocks[tile].box, opposite);
        const size_t to = neighbour(grid, tile, side);
        const size_t from = neighbour(grid, tile, opposite);
        if (add_transfer(pool, tiles, sends, tile, to, &face, err) ||
            add_transfer(pool, tiles, receives, tile, from, &ghosts, err))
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
static enum hslab_status allocate_tiles(struct hslab_pool *pool, struct hslab_tiles *tiles,
                                        size_t memory_limit, struct hslab_error *err)
{
    const struct hslab_mesh *grid = tiles->grid;
    const size_t first = tiles->blocks.local.begin;
    const size_t held = hslab_blocks_held(&tiles->blocks);
    if (HSLAB_NEW(pool, tiles->patches, held, err))
        return HSLAB_FAILED;

    size_t room = 0;
    for (size_t i = 0; i < held; i++)
        room += size_of_tile(grid, first + i).room;
    const size_t bytes = hslab_saturating_product(room, sizeof(double));
    double *memory = hslab_alloc_paged(pool, bytes, memory_limit, err);
    if (!memory)
        return HSLAB_FAILED;

    for (size_t i = 0; i < held; i++) {
        const struct tile_size size = size_of_tile(grid, first + i);
        double *values = memory + size.plane;
        tiles->patches[i] = hslab_patch_over(values, &size.box, grid->axes, sizeof *values);
        memory += size.room;
    }
    return HSLAB_OK;
}

enum hslab_status hslab_tiles_prepare(struct hslab_pool *pool, struct hslab_tiles *tiles,
                                      size_t memory_limit, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const struct hslab_range mine = tiles->blocks.local;
    struct hslab_transfers sends = {0};
    struct hslab_transfers receives = {0};
    enum hslab_status status = allocate_tiles(pool, tiles, memory_limit, err);
    for (size_t tile = mine.begin; status == HSLAB_OK && tile < mine.end; tile++)
        status = list_transfers(&local, tiles, tile, &sends, &receives, err);
    if (hslab_agree(tiles->blocks.world, status, err))
        return HSLAB_FAILED;
    return hslab_plan_create(pool, &tiles->plan, &tiles->blocks, sends, receives, err);
}

static enum hslab_wall_rule rule_of(const struct hslab_tiles *tiles, size_t axis)
{
    if (tiles->walls.boundary == HSLAB_VALUE)
        return HSLAB_WALL_FIXED;
    if (tiles->walls.boundary == HSLAB_EXTRAPOLATE && tiles->grid->levels[0].cells[axis] > 1)
        return HSLAB_WALL_EXTRAPOLATES;
    return HSLAB_WALL_COPIES; /* in one layer, edge and reflect are the same */
}

static struct hslab_wall describe_wall(const struct hslab_tiles *tiles, size_t tile,
                                       struct side side)
{
    const struct hslab_mesh *grid = tiles->grid;
    const struct hslab_patch *patch = hslab_tile_patch(tiles, tile);
    const struct hslab_box ghosts = layer_beyond(grid->blocks[tile].box, side);
    const ptrdiff_t step = hslab_tile_step(patch, side.axis);
    struct hslab_wall wall = {
        .rule = rule_of(tiles, side.axis),
        .value = tiles->walls.value,
        .first = (hslab_patch_at(patch, ghosts.low) - patch->data) / (ptrdiff_t)sizeof(double),
        .inward = side.upper ? -step : step,
    };

    size_t along = 0;
    for (size_t i = 0; i < 3; i++) {
        const size_t axis = grid->axes[i];
        if (axis == side.axis)
            continue;
        wall.counts[along] = (ptrdiff_t)hslab_box_extent(&ghosts, axis);
        wall.steps[along] = hslab_tile_step(patch, axis);
        along++;
    }
    return wall;
}

size_t hslab_tile_walls(const struct hslab_tiles *tiles, size_t tile, struct hslab_wall *walls)
{
    size_t count = 0;
    for (size_t number = 0; number < 2 * tiles->grid->dimensions; number++) {
        if (neighbour(tiles->grid, tile, side_numbered(number)) == NO_TILE)
            walls[count++] = describe_wall(tiles, tile, side_numbered(number));
    }
    return count;
}
