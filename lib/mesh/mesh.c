#include "mesh/mesh.h"

enum hslab_status hslab_mesh_start(struct hslab_mesh *mesh, size_t dimensions, const size_t *cells,
                                   bool x_fastest, struct hslab_error *err)
{
    if (dimensions < 1 || dimensions > 3)
        return hslab_fail(err, "%s: has %zu dimensions, but a mesh has 1 to 3", mesh->name,
                          dimensions);
    mesh->dimensions = dimensions;
    mesh->level_count = 1;

    size_t volume = 1;
    for (size_t axis = 0; axis < 3; axis++) {
        const size_t count = axis < dimensions ? cells[axis] : 1;
        volume = hslab_saturating_product(volume, count);
        if (count > (size_t)HSLAB_MAX_CELLS || volume > HSLAB_MAX_VOLUME)
            return hslab_fail(err, "%s: has too many cells", mesh->name);
        mesh->levels[0].cells[axis] = (int64_t)count;
        mesh->right[axis] = (double)hslab_max(count, 1);
    }

    hslab_c_order(mesh->axes, dimensions);
    if (x_fastest) {
        for (size_t i = 0; i < 3; i++)
            mesh->axes[i] = 2 - i;
    }
    return HSLAB_OK;
}

enum hslab_status hslab_mesh_refine(struct hslab_mesh *mesh, int64_t ratio, struct hslab_error *err)
{
    const int64_t ratios[] = {ratio, ratio, ratio};
    return hslab_mesh_refine_axes(mesh, ratios, err);
}

enum hslab_status hslab_mesh_refine_axes(struct hslab_mesh *mesh, const int64_t *ratios,
                                         struct hslab_error *err)
{
    const size_t level = mesh->level_count;
    const int64_t *coarse = mesh->levels[level - 1].cells;
    bool refines = false;
    for (size_t axis = 0; axis < 3; axis++) {
        const int64_t ratio = axis < mesh->dimensions ? ratios[axis] : 1;
        if (ratio < 1)
            return hslab_fail(err, "%s: its refinement ratio is below 2", mesh->name);
        if (level == HSLAB_MAX_LEVELS || coarse[axis] > HSLAB_MAX_CELLS / ratio)
            return hslab_fail(err, "%s: level %zu has over 2^52 cells along an axis", mesh->name,
                              level);
        mesh->levels[level].cells[axis] = coarse[axis] * ratio;
        refines = refines || ratio > 1;
    }
    if (!refines)
        return hslab_fail(err, "%s: its refinement ratio is below 2", mesh->name);
    mesh->level_count++;
    return HSLAB_OK;
}

enum hslab_status hslab_mesh_tile(struct hslab_mesh *mesh, size_t level,
                                  const struct hslab_box *box, const size_t *shape,
                                  struct hslab_error *err)
{
    const size_t count = hslab_box_tile_count(box, shape);
    if (hslab_saturating_sum(mesh->block_count, count) > HSLAB_MAX_BLOCKS)
        return hslab_fail(err, "%s: %zu blocks are too many; give a larger --block", mesh->name,
                          count);

    for (size_t tile = 0; tile < count; tile++) {
        if (HSLAB_GROW(mesh->pool, mesh->blocks, mesh->block_count, err))
            return HSLAB_FAILED;
        mesh->blocks[mesh->block_count++] =
            (struct hslab_block){.box = hslab_box_tile(box, shape, tile), .level = level};
    }
    return HSLAB_OK;
}

enum hslab_status hslab_mesh_append_field(struct hslab_mesh *mesh, struct hslab_field field,
                                          struct hslab_error *err)
{
    if (HSLAB_GROW(mesh->pool, mesh->fields, mesh->field_count, err))
        return HSLAB_FAILED;
    mesh->fields[mesh->field_count++] = field;
    return HSLAB_OK;
}

enum hslab_status hslab_mesh_choose_last(struct hslab_mesh *mesh, struct hslab_error *err)
{
    if (HSLAB_GROW(mesh->pool, mesh->chosen, mesh->chosen_count, err))
        return HSLAB_FAILED;
    mesh->chosen[mesh->chosen_count++] = mesh->field_count - 1;
    return HSLAB_OK;
}

enum hslab_status hslab_mesh_add_field(struct hslab_mesh *mesh, const char *name,
                                       struct hslab_type type, struct hslab_meaning meaning,
                                       struct hslab_error *err)
{
    if (HSLAB_INDEX_OF(name, mesh->fields, mesh->field_count) < mesh->field_count)
        return hslab_fail(err, "%s: two of its fields are called '%s'", mesh->name, name);

    struct hslab_field field = {.type = type, .meaning = meaning};
    if (HSLAB_FORMAT(mesh->pool, field.name, err, "%s", name))
        return HSLAB_FAILED;
    return hslab_mesh_append_field(mesh, field, err) || hslab_mesh_choose_last(mesh, err);
}

enum hslab_status hslab_mesh_limit_levels(struct hslab_mesh *mesh, size_t finest,
                                          struct hslab_error *err)
{
    if (finest >= mesh->level_count - 1)
        return HSLAB_OK;
    mesh->level_count = finest + 1;
    if (mesh->partial)
        return hslab_fail(err,
                          "has only the leaves of a selection; limit its levels before selecting");
    return HSLAB_OK;
}

enum hslab_status hslab_mesh_need_whole(const struct hslab_mesh *mesh, const char *purpose,
                                        struct hslab_error *err)
{
    if (mesh->partial)
        return hslab_fail(err, "%s: has only a selection of a mesh, but %s the cells around it",
                          mesh->name, purpose);
    return HSLAB_OK;
}
