#include "mesh/search.h"

#include "mesh/space/system.h"

static const size_t c_order[3] = {0, 1, 2};

static bool is_array(const struct hslab_mesh *mesh)
{
    return mesh->tile[0] != 0;
}

static struct hslab_bounds bounds_of(const struct hslab_box *box)
{
    struct hslab_bounds bounds;
    for (size_t axis = 0; axis < 3; axis++) {
        bounds.low[axis] = (double)box->low[axis];
        bounds.high[axis] = (double)box->high[axis];
    }
    return bounds;
}

/* The number of the block of an array that is tile[axis] blocks along each axis. */
static size_t tile_number(const struct hslab_mesh *mesh, const int64_t *tile)
{
    size_t number = 0;
    HSLAB_ASSUME(mesh->dimensions <= 3);
    for (size_t axis = 0; axis < mesh->dimensions; axis++) {
        const size_t cells = (size_t)mesh->levels[0].cells[axis];
        const size_t tiles = hslab_ceil_div(cells, (size_t)mesh->tile[axis]);
        number = number * tiles + (size_t)tile[axis];
    }
    return number;
}

void hslab_mesh_search(struct hslab_block_search *search, const struct hslab_mesh *mesh,
                       size_t level, const struct hslab_box *box)
{
    search->mesh = mesh;
    if (!is_array(mesh)) {
        const struct hslab_bounds bounds = bounds_of(box);
        hslab_links_search(&search->links, &mesh->levels[level].links, &bounds);
        return;
    }

    const struct hslab_box domain = hslab_mesh_domain(mesh, 0);
    const struct hslab_box inside = hslab_box_intersect(box, &domain);
    for (size_t axis = 0; axis < 3; axis++) {
        search->tiles.low[axis] = inside.low[axis] / mesh->tile[axis];
        search->tiles.high[axis] = (inside.high[axis] - 1) / mesh->tile[axis] + 1;
        search->tile[axis] = search->tiles.low[axis];
    }
    if (hslab_box_volume(&inside) == 0)
        search->tiles.high[0] = search->tile[0]; /* there is nothing to find */
}

bool hslab_mesh_next(struct hslab_block_search *search, size_t *block)
{
    if (!is_array(search->mesh))
        return hslab_links_next(&search->links, block);
    if (search->tile[0] >= search->tiles.high[0])
        return false;

    *block = tile_number(search->mesh, search->tile);
    search->tile[2]++;
    if (search->tile[2] == search->tiles.high[2]) {
        search->tile[2] = search->tiles.low[2];
        hslab_next_row(search->tile, &search->tiles, c_order);
    }
    return true;
}

size_t hslab_mesh_block_at(const struct hslab_mesh *mesh, const int64_t *cell)
{
    if (is_array(mesh)) {
        const int64_t tile[] = {cell[0] / mesh->tile[0], cell[1] / mesh->tile[1],
                                cell[2] / mesh->tile[2]};
        return tile_number(mesh, tile);
    }

    const size_t finest = mesh->level_count - 1;
    size_t block = mesh->block_count;
    for (size_t level = 0; level < mesh->level_count; level++) {
        struct hslab_box box;
        for (size_t axis = 0; axis < 3; axis++) {
            box.low[axis] = cell[axis] / hslab_mesh_scale_along(mesh, level, finest, axis);
            box.high[axis] = box.low[axis] + 1;
        }

        struct hslab_block_search search;
        hslab_mesh_search(&search, mesh, level, &box);
        const bool found = hslab_mesh_next(&search, &block);
        if (!found && !mesh->partial)
            break; /* blocks nest, so no finer level has the cell either */
    }
    return block;
}

/* How many cells of a box the blocks of a level have. A cell counts once for each block. */
static size_t covered_cells(const struct hslab_mesh *mesh, size_t level,
                            const struct hslab_box *box)
{
    struct hslab_block_search search;
    size_t cells = 0;
    size_t block;
    hslab_mesh_search(&search, mesh, level, box);
    while (hslab_mesh_next(&search, &block)) {
        const struct hslab_box both = hslab_box_intersect(box, &mesh->blocks[block].box);
        cells = hslab_saturating_sum(cells, hslab_box_volume(&both));
    }
    return cells;
}

/* What is wrong with a block by itself, or NULL. */
static const char *placement_fault(const struct hslab_mesh *mesh, const struct hslab_block *block)
{
    const struct hslab_box domain = hslab_mesh_domain(mesh, block->level);
    const struct hslab_box *box = &block->box;
    for (size_t axis = 0; axis < 3; axis++) {
        if (box->low[axis] < 0 || box->high[axis] > domain.high[axis] ||
            box->low[axis] >= box->high[axis])
            return "is empty or lies outside the domain";
    }
    if (hslab_box_volume(box) > HSLAB_MAX_VOLUME)
        return "has too many cells";
    return NULL;
}

/* What is wrong with how a block lies among the others, or NULL. It needs the search trees. */
static const char *nesting_fault(const struct hslab_mesh *mesh, const struct hslab_block *block)
{
    const size_t volume = hslab_box_volume(&block->box);
    if (covered_cells(mesh, block->level, &block->box) != volume)
        return "overlaps another on its level";
    if (block->level == 0)
        return NULL;

    const struct hslab_box under = hslab_mesh_coarser(mesh, block->level, &block->box);
    const struct hslab_box rounded_out = hslab_mesh_finer(mesh, block->level - 1, &under);
    if (hslab_box_volume(&rounded_out) != volume)
        return "covers part of a coarser cell";
    if (!mesh->partial && covered_cells(mesh, block->level - 1, &under) < hslab_box_volume(&under))
        return "sticks out of the level below";
    return NULL;
}

typedef const char *fault_finder(const struct hslab_mesh *mesh, const struct hslab_block *block);

static enum hslab_status check_blocks(const struct hslab_mesh *mesh, fault_finder *find_fault,
                                      struct hslab_error *err)
{
    for (size_t b = 0; b < mesh->block_count; b++) {
        const char *fault = find_fault(mesh, &mesh->blocks[b]);
        if (fault)
            return hslab_fail(err, "%s: block %zu %s", mesh->name, b, fault);
    }
    return HSLAB_OK;
}

static enum hslab_status build_trees(struct hslab_mesh *mesh, struct hslab_error *err)
{
    struct hslab_link *leaves; /* each level's tree keeps a stretch of them */
    if (HSLAB_BULK(mesh->pool, leaves, mesh->block_count, err))
        return HSLAB_FAILED;

    for (size_t level = 0; level < mesh->level_count; level++) {
        size_t count = 0;
        for (size_t b = 0; b < mesh->block_count; b++) {
            if (mesh->blocks[b].level == level)
                leaves[count++] = (struct hslab_link){bounds_of(&mesh->blocks[b].box), b};
        }
        if (hslab_links_create(mesh->pool, &mesh->levels[level].links, leaves, count, err))
            return HSLAB_FAILED;
        leaves += count;
    }
    return HSLAB_OK;
}

enum hslab_status hslab_mesh_index(struct hslab_mesh *mesh, struct hslab_error *err)
{
    for (size_t axis = 0; axis < 3; axis++) {
        const double left = mesh->left[axis];
        const double right = mesh->right[axis];
        if (!(left < right && isfinite(right - left)))
            return hslab_fail(err, "%s: its domain runs from %g to %g", mesh->name, left, right);
        if (hslab_axis_is_uneven(&mesh->axis[axis]) &&
            !hslab_axis_is_valid(&mesh->axis[axis], mesh->levels[0].cells[axis], left, right))
            return hslab_fail(err, "%s: the faces along %s do not rise from one wall to the other",
                              mesh->name, hslab_mesh_axis_name(mesh, axis));
    }
    if (hslab_mesh_check_geometry(mesh, err))
        return HSLAB_FAILED;
    if (is_array(mesh))
        return HSLAB_OK;

    if (check_blocks(mesh, placement_fault, err) || build_trees(mesh, err) ||
        check_blocks(mesh, nesting_fault, err))
        return HSLAB_FAILED;

    const struct hslab_box domain = hslab_mesh_domain(mesh, 0);
    if (!mesh->partial && covered_cells(mesh, 0, &domain) != hslab_box_volume(&domain))
        return hslab_fail(err, "%s: the blocks of level 0 do not cover the domain", mesh->name);
    return HSLAB_OK;
}
