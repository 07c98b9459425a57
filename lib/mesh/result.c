#include "mesh/result.h"

#include "mesh/rows.h"
#include "mesh/select/selection.h"
#include "par/blocks.h"

enum hslab_status hslab_array_create_over(struct hslab_pool *pool, struct hslab_mesh **array,
                                          const struct hslab_mesh *mesh, size_t level,
                                          const struct hslab_box *box, struct hslab_error *err)
{
    struct hslab_mesh *part;
    if (HSLAB_NEW(pool, part, 1, err))
        return HSLAB_FAILED;
    part->pool = pool;
    part->name = mesh->name;

    size_t shape[3];
    for (size_t axis = 0; axis < 3; axis++)
        shape[axis] = hslab_box_extent(box, axis);
    if (hslab_mesh_start(part, mesh->dimensions, shape, false, err))
        return hslab_fail(err, "%s: level %zu has too many cells for an array; select a part",
                          mesh->name, level);
    memcpy(part->axes, mesh->axes, sizeof part->axes);
    part->facts = mesh->facts;
    memcpy(part->units, mesh->units, sizeof part->units);
    memcpy(part->labels, mesh->labels, sizeof part->labels);

    part->geometry = mesh->geometry;
    for (size_t axis = 0; axis < 3; axis++) {
        if (hslab_mesh_take_axis(part, axis, mesh, level, axis, box->low[axis], err))
            return HSLAB_FAILED;
    }
    *array = part;
    return HSLAB_OK;
}

void hslab_array_cut_tiles(struct hslab_mesh *array, const size_t *shape)
{
    const struct hslab_box domain = hslab_mesh_domain(array, 0);
    array->saves_as_array = true;
    array->block_count = hslab_box_tile_count(&domain, shape);
    for (size_t axis = 0; axis < 3; axis++)
        array->tile[axis] = (int64_t)shape[axis];
}

enum hslab_status hslab_array_list_tiles(struct hslab_mesh *array, struct hslab_error *err)
{
    const struct hslab_box domain = hslab_mesh_domain(array, 0);
    const size_t shape[] = {(size_t)array->tile[0], (size_t)array->tile[1], (size_t)array->tile[2]};
    array->block_count = 0;
    return hslab_mesh_tile(array, 0, &domain, shape, err);
}

/* Append the strips of every rank, in order of rank. */
static enum hslab_status list_strips(struct hslab_mesh *array, const struct hslab_blocks *rows,
                                     const size_t *shape, struct hslab_error *err)
{
    struct hslab_box box = hslab_mesh_domain(array, 0);
    for (size_t rank = 0; rank < rows->world->size; rank++) {
        box.low[0] = (int64_t)rows->starts[rank];
        box.high[0] = (int64_t)rows->starts[rank + 1];
        if (hslab_mesh_tile(array, 0, &box, shape, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

enum hslab_status hslab_array_cut_strips(struct hslab_mesh *array, const struct hslab_blocks *rows,
                                         size_t tall, size_t wide, struct hslab_error *err)
{
    const int64_t *cells = array->levels[0].cells;
    const size_t shape[] = {tall, wide, (size_t)cells[2]};
    struct hslab_blocks *owners;
    const enum hslab_status status =
        HSLAB_NEW(array->pool, owners, 1, err) || list_strips(array, rows, shape, err);
    if (hslab_agree(rows->world, status, err))
        return HSLAB_FAILED;

    array->saves_as_array = true;
    array->owners = owners;
    const size_t own_strips =
        hslab_ceil_div(hslab_blocks_held(rows), tall) * hslab_ceil_div((size_t)cells[1], wide);
    return hslab_blocks_create(array->pool, owners, rows->world, own_strips, err);
}

enum hslab_status hslab_mesh_add_computed(struct hslab_mesh *mesh, const char *name,
                                          struct hslab_type type, struct hslab_meaning meaning,
                                          struct hslab_producer producer, struct hslab_error *err)
{
    if (hslab_mesh_add_field(mesh, name, type, meaning, err))
        return HSLAB_FAILED;
    mesh->fields[mesh->field_count - 1].producer = producer;
    return HSLAB_OK;
}

enum hslab_status hslab_mesh_share_blocks(struct hslab_pool *pool, struct hslab_blocks *shares,
                                          const struct hslab_world *world,
                                          const struct hslab_mesh *mesh, struct hslab_error *err)
{
    if (mesh->owners) {
        *shares = *mesh->owners;
        return HSLAB_OK;
    }
    if (mesh->tile[0] != 0)
        return hslab_blocks_share(pool, shares, world, mesh->block_count, err);

    HSLAB_SCOPED struct hslab_pool local = {0};
    size_t *cells_before; /* by block, and then the total */
    const enum hslab_status status = HSLAB_NEW(&local, cells_before, mesh->block_count + 1, err);
    if (hslab_agree(world, status, err))
        return HSLAB_FAILED;
    for (size_t b = 0; b < mesh->block_count; b++) {
        const struct hslab_box box = hslab_mesh_ghosted_box(mesh, b);
        cells_before[b + 1] = hslab_saturating_sum(cells_before[b], hslab_box_volume(&box));
    }
    return hslab_blocks_balance(pool, shares, world, cells_before, mesh->block_count, err);
}

enum hslab_status hslab_mesh_open_result(struct hslab_mesh *mesh, struct hslab_error *err)
{
    const struct hslab_view everything = {0};
    const bool unlisted = mesh->tile[0] != 0 && !mesh->blocks;
    if (unlisted && hslab_array_list_tiles(mesh, err))
        return HSLAB_FAILED;
    if (hslab_mesh_index(mesh, err) || hslab_mesh_select(mesh, &everything, err))
        return HSLAB_FAILED;

    if (HSLAB_NEW(mesh->pool, mesh->table, 1, err))
        return HSLAB_FAILED;
    mesh->table->pool = mesh->pool;
    mesh->table->name = mesh->name;
    return hslab_mesh_as_table(mesh, false, err) || hslab_table_choose(mesh->table, NULL, err);
}
