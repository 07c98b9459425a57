/* Finding blocks by place: by arithmetic in an array, else through a tree for each level. */
#include "mesh/mesh.h"

static const size_t c_order[3] = {0, 1, 2};

static struct hslab_bounds bounds_of(const struct hslab_box *box)
{
    struct hslab_bounds bounds;
    for (size_t axis = 0; axis < 3; axis++) {
        bounds.low[axis] = (double)box->low[axis];
        bounds.high[axis] = (double)box->high[axis];
    }
    return bounds;
}

static size_t tile_number(const struct hslab_mesh *mesh, const int64_t *tile)
{
    size_t number = 0;
    HSLAB_ASSUME(mesh->dimensions <= 3);
    for (size_t axis = 0; axis < mesh->dimensions; axis++)
        number =
            number * hslab_ceil_div((size_t)mesh->levels[0].cells[axis], (size_t)mesh->tile[axis]) +
            (size_t)tile[axis];
    return number;
}

void hslab_mesh_search(struct hslab_block_search *search, const struct hslab_mesh *mesh,
                       size_t level, const struct hslab_box *box)
{
    search->mesh = mesh;
    if (!mesh->tile[0]) {
        const struct hslab_bounds bounds = bounds_of(box);
        hslab_links_search(&search->links, &mesh->levels[level].links, &bounds);
        return;
    }
    const struct hslab_box domain = hslab_mesh_domain(mesh, 0),
                           inside = hslab_box_intersect(box, &domain);
    for (size_t axis = 0; axis < 3; axis++) {
        search->tile[axis] = search->tiles.low[axis] = inside.low[axis] / mesh->tile[axis];
        search->tiles.high[axis] = (inside.high[axis] - 1) / mesh->tile[axis] + 1;
    }
    if (!hslab_box_volume(&inside))
        search->tiles.high[0] = search->tile[0];
}

bool hslab_mesh_next(struct hslab_block_search *search, size_t *block)
{
    if (!search->mesh->tile[0])
        return hslab_links_next(&search->links, block);
    if (search->tile[0] >= search->tiles.high[0])
        return false;
    *block = tile_number(search->mesh, search->tile);
    if (++search->tile[2] == search->tiles.high[2]) {
        search->tile[2] = search->tiles.low[2];
        hslab_next_row(search->tile, &search->tiles, c_order);
    }
    return true;
}

size_t hslab_mesh_block_at(const struct hslab_mesh *mesh, const int64_t *cell)
{
    if (mesh->tile[0])
        return tile_number(mesh, (int64_t[]){cell[0] / mesh->tile[0], cell[1] / mesh->tile[1],
                                             cell[2] / mesh->tile[2]});
    size_t found = mesh->block_count;
    /* Blocks nest, so the first level without one ends the climb. */
    for (size_t level = 0; level < mesh->level_count; level++) {
        const int64_t scale = hslab_mesh_scale(mesh, level, mesh->level_count - 1);
        struct hslab_block_search search;
        struct hslab_box box;
        for (size_t axis = 0; axis < 3; axis++) {
            box.low[axis] = cell[axis] / scale;
            box.high[axis] = box.low[axis] + 1;
        }
        hslab_mesh_search(&search, mesh, level, &box);
        if (!hslab_mesh_next(&search, &found) && !mesh->partial)
            break;
    }
    return found;
}

static size_t covered(const struct hslab_mesh *mesh, size_t level, const struct hslab_box *box)
{
    struct hslab_block_search search;
    size_t cells = 0, block;
    for (hslab_mesh_search(&search, mesh, level, box); hslab_mesh_next(&search, &block);) {
        const struct hslab_box both = hslab_box_intersect(box, &mesh->blocks[block].box);
        cells = hslab_saturating_sum(cells, hslab_box_volume(&both));
    }
    return cells;
}

static const char *placement_fault(const struct hslab_mesh *mesh, const struct hslab_block *block)
{
    const struct hslab_box domain = hslab_mesh_domain(mesh, block->level);
    for (size_t axis = 0; axis < 3; axis++)
        if (block->box.low[axis] < 0 || block->box.high[axis] > domain.high[axis] ||
            block->box.low[axis] >= block->box.high[axis])
            return "is empty or lies outside the domain";
    return hslab_box_volume(&block->box) > PTRDIFF_MAX / 16 ? "has too many cells" : NULL;
}

static const char *nesting_fault(const struct hslab_mesh *mesh, const struct hslab_block *block)
{
    if (covered(mesh, block->level, &block->box) != hslab_box_volume(&block->box))
        return "overlaps another on its level";
    if (!block->level)
        return NULL;
    const struct hslab_box under = hslab_mesh_coarser(mesh, block->level, &block->box);
    const struct hslab_box over = hslab_mesh_finer(mesh, block->level - 1, &under);
    if (hslab_box_volume(&over) != hslab_box_volume(&block->box))
        return "covers part of a coarser cell";
    return !mesh->partial && covered(mesh, block->level - 1, &under) < hslab_box_volume(&under)
               ? "sticks out of the level below"
               : NULL;
}

static enum hslab_status check_blocks(const struct hslab_mesh *mesh,
                                      const char *(*fault_of)(const struct hslab_mesh *,
                                                              const struct hslab_block *),
                                      struct hslab_error *err)
{
    for (size_t b = 0; b < mesh->block_count; b++) {
        const char *fault = fault_of(mesh, &mesh->blocks[b]);
        if (fault)
            return hslab_fail(err, "%s: block %zu %s", mesh->name, b, fault);
    }
    return HSLAB_OK;
}

enum hslab_status hslab_mesh_index(struct hslab_mesh *mesh, struct hslab_error *err)
{
    struct hslab_link *leaves;
    for (size_t axis = 0; axis < 3; axis++)
        if (!(mesh->left[axis] < mesh->right[axis] &&
              isfinite(mesh->right[axis] - mesh->left[axis])))
            return hslab_fail(err, "%s: its domain runs from %g to %g", mesh->name,
                              mesh->left[axis], mesh->right[axis]);
    if (mesh->tile[0])
        return HSLAB_OK;
    if (check_blocks(mesh, placement_fault, err) ||
        HSLAB_BULK(mesh->pool, leaves, mesh->block_count, err))
        return HSLAB_FAILED;
    for (size_t level = 0; level < mesh->level_count; level++) {
        size_t count = 0;
        for (size_t b = 0; b < mesh->block_count; b++)
            if (mesh->blocks[b].level == level)
                leaves[count++] = (struct hslab_link){bounds_of(&mesh->blocks[b].box), b};
        if (hslab_links_create(mesh->pool, &mesh->levels[level].links, leaves, count, err))
            return HSLAB_FAILED;
        leaves += count;
    }
    const struct hslab_box domain = hslab_mesh_domain(mesh, 0);
    if (check_blocks(mesh, nesting_fault, err))
        return HSLAB_FAILED;
    if (!mesh->partial && covered(mesh, 0, &domain) != hslab_box_volume(&domain))
        return hslab_fail(err, "%s: the blocks of level 0 do not cover the domain", mesh->name);
    return HSLAB_OK;
}
