/* Building a mesh, and its geometry. */
#include "mesh/mesh.h"

enum hslab_status hslab_mesh_start(struct hslab_mesh *mesh, size_t dimensions, const size_t *cells,
                                   bool x_fastest, struct hslab_error *err)
{
    size_t volume = 1;
    if (dimensions < 1 || dimensions > 3)
        return hslab_fail(err, "%s: has %zu dimensions, but a mesh has 1 to 3", mesh->name,
                          dimensions);
    mesh->dimensions = dimensions;
    mesh->level_count = 1;
    for (size_t axis = 0; axis < 3; axis++) {
        const size_t n = axis < dimensions ? cells[axis] : 1;
        volume = hslab_saturating_product(volume, n);
        if (n > (size_t)HSLAB_MAX_CELLS || volume > PTRDIFF_MAX / 16)
            return hslab_fail(err, "%s: has too many cells", mesh->name);
        mesh->levels[0].cells[axis] = (int64_t)n;
        mesh->right[axis] = (double)hslab_max(n, 1);
        /* Unused axes come first, so that the fastest is always a real one. */
        mesh->axes[axis] = x_fastest ? 2 - axis : (axis + dimensions) % 3;
    }
    return HSLAB_OK;
}

enum hslab_status hslab_mesh_refine(struct hslab_mesh *mesh, int64_t ratio, struct hslab_error *err)
{
    const int64_t *coarse = mesh->levels[mesh->level_count - 1].cells;
    if (ratio < 2)
        return hslab_fail(err, "%s: its refinement ratio is below 2", mesh->name);
    for (size_t axis = 0; axis < 3; axis++) {
        if (mesh->level_count == HSLAB_MAX_LEVELS || coarse[axis] > HSLAB_MAX_CELLS / ratio)
            return hslab_fail(err, "%s: level %zu has over 2^52 cells along an axis", mesh->name,
                              mesh->level_count);
        mesh->levels[mesh->level_count].cells[axis] =
            axis < mesh->dimensions ? coarse[axis] * ratio : 1;
    }
    mesh->level_count++;
    return HSLAB_OK;
}

enum hslab_status hslab_mesh_add_field(struct hslab_mesh *mesh, const char *name,
                                       struct hslab_type type, struct hslab_origin origin,
                                       struct hslab_error *err)
{
    if (HSLAB_INDEX_OF(name, mesh->fields, mesh->field_count) < mesh->field_count)
        return hslab_fail(err, "%s: two of its fields are called '%s'", mesh->name, name);
    if (HSLAB_GROW(mesh->pool, mesh->fields, mesh->field_count, err) ||
        HSLAB_GROW(mesh->pool, mesh->chosen, mesh->chosen_count, err))
        return HSLAB_FAILED;
    mesh->chosen[mesh->chosen_count++] = mesh->field_count;
    struct hslab_field *field = &mesh->fields[mesh->field_count++];
    *field = (struct hslab_field){.type = type, .origin = origin};
    return HSLAB_FORMAT(mesh->pool, field->name, err, "%s", name);
}

enum hslab_status hslab_mesh_limit_levels(struct hslab_mesh *mesh, size_t finest,
                                          struct hslab_error *err)
{
    if (finest >= mesh->level_count - 1)
        return HSLAB_OK;
    mesh->level_count = finest + 1;
    return mesh->partial
               ? hslab_fail(err,
                            "has only the leaves of a selection; limit its levels before selecting")
               : HSLAB_OK;
}

enum hslab_status hslab_mesh_need_whole(const struct hslab_mesh *mesh, const char *purpose,
                                        struct hslab_error *err)
{
    if (mesh->partial)
        return hslab_fail(err, "%s: has only a selection of a mesh, but %s the cells around it",
                          mesh->name, purpose);
    return HSLAB_OK;
}

enum hslab_status hslab_mesh_tile(struct hslab_mesh *mesh, size_t level,
                                  const struct hslab_box *box, const size_t *shape,
                                  struct hslab_error *err)
{
    size_t counts[3], total = 1;
    for (size_t axis = 0; axis < 3; axis++)
        total = hslab_saturating_product(
            total, counts[axis] = hslab_ceil_div(hslab_box_extent(box, axis), shape[axis]));
    if (hslab_saturating_sum(mesh->block_count, total) > HSLAB_MAX_BLOCKS)
        return hslab_fail(err, "%s: %zu blocks are too many; give a larger --block", mesh->name,
                          total);
    for (size_t b = 0; b < total; b++) {
        struct hslab_box tile;
        HSLAB_ASSUME(counts[0] && counts[1] && counts[2]);
        for (size_t axis = 3, rest = b; axis--; rest /= counts[axis]) {
            tile.low[axis] = box->low[axis] + (int64_t)(rest % counts[axis] * shape[axis]);
            tile.high[axis] = tile.low[axis] + (int64_t)shape[axis];
        }
        if (HSLAB_GROW(mesh->pool, mesh->blocks, mesh->block_count, err))
            return HSLAB_FAILED;
        mesh->blocks[mesh->block_count++] =
            (struct hslab_block){hslab_box_intersect(&tile, box), level};
    }
    return HSLAB_OK;
}

enum hslab_status hslab_mesh_retile(struct hslab_pool *pool, struct hslab_mesh *copy,
                                    const struct hslab_mesh *mesh, const size_t *shape,
                                    struct hslab_error *err)
{
    const struct hslab_box domain = hslab_mesh_domain(mesh, 0);
    *copy = *mesh;
    copy->pool = pool;
    copy->level_count = 1;
    copy->blocks = NULL;
    copy->block_count = 0;
    memcpy(copy->tile, shape, sizeof copy->tile);
    return hslab_mesh_tile(copy, 0, &domain, shape, err);
}

struct hslab_box hslab_mesh_domain(const struct hslab_mesh *mesh, size_t level)
{
    const int64_t *cells = mesh->levels[level].cells;
    return (struct hslab_box){.high = {cells[0], cells[1], cells[2]}};
}

struct hslab_box hslab_mesh_coarser(const struct hslab_mesh *mesh, size_t level,
                                    const struct hslab_box *box)
{
    const int64_t ratio = hslab_mesh_ratio(mesh, level);
    struct hslab_box coarse = *box;
    for (size_t axis = 0; axis < mesh->dimensions; axis++) {
        coarse.low[axis] = hslab_floor_div(box->low[axis], ratio);
        coarse.high[axis] = hslab_floor_div(box->high[axis] - 1, ratio) + 1;
    }
    return coarse;
}

struct hslab_box hslab_mesh_finer(const struct hslab_mesh *mesh, size_t level,
                                  const struct hslab_box *box)
{
    const int64_t ratio = hslab_mesh_ratio(mesh, level + 1);
    struct hslab_box fine = *box;
    for (size_t axis = 0; axis < mesh->dimensions; axis++) {
        fine.low[axis] *= ratio;
        fine.high[axis] *= ratio;
    }
    return fine;
}
