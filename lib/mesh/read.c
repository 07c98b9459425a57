#include "mesh/read.h"

#include "mesh/cache.h"
#include "par/blocks.h"

void hslab_mesh_allow_cache(struct hslab_mesh *mesh, size_t bytes)
{
    mesh->cache_bytes = bytes / hslab_max(mesh->chosen_count, 1);
}

/* Read a patch's cells from a dataset that cannot be used in place. */
static enum hslab_status decode(const struct hslab_mesh *mesh, const struct hslab_storage *storage,
                                const struct hslab_patch *patch, struct hslab_error *err)
{
    size_t start[3] = {storage->offset};
    size_t count[3] = {hslab_box_volume(&patch->box)};
    if (!storage->flat) {
        /* The dataset lacks the mesh's unused axes, which are the slowest. */
        for (size_t i = 0; i < mesh->dimensions; i++) {
            const size_t axis = mesh->axes[3 - mesh->dimensions + i];
            start[i] = (size_t)(patch->box.low[axis] - storage->box.low[axis]);
            count[i] = hslab_box_extent(&patch->box, axis);
        }
    }
    return hslab_dataset_read(storage->dataset, start, count, patch->data, err);
}

/* Give a block from the cache, after putting it there. storage is NULL for a computed field. */
static enum hslab_status read_cached(struct hslab_mesh *mesh, size_t index, size_t block,
                                     const struct hslab_storage *storage, struct hslab_patch *patch,
                                     struct hslab_error *err)
{
    struct hslab_field *field = &mesh->fields[index];
    if (!field->cache)
        field->cache = hslab_block_cache_new(mesh->pool, mesh->block_count, err);
    if (!field->cache)
        return HSLAB_FAILED;

    const struct hslab_box box =
        storage && storage->flat ? storage->box : hslab_mesh_ghosted_box(mesh, block);
    void *cached = hslab_block_cache_find(field->cache, block);
    *patch = hslab_patch_over(cached, &box, mesh->axes, field->type.size);
    if (cached)
        return HSLAB_OK;

    const struct hslab_block_request request = {
        .block = block,
        .bytes = hslab_saturating_product(hslab_box_volume(&box), field->type.size),
        .memory = mesh->cache_bytes,
        .costly = storage && storage->dataset->chunk[0] > 0, /* chunks are mostly compressed */
    };
    void *room;
    if (hslab_block_cache_reserve(field->cache, request, &room, err))
        return HSLAB_FAILED;
    patch->data = room;

    const enum hslab_status status =
        storage ? decode(mesh, storage, patch, err)
                : field->producer.fill(field->producer.context, index, block, patch, err);
    if (status)
        return HSLAB_FAILED;
    hslab_block_cache_add(field->cache, block, room);
    return HSLAB_OK;
}

static enum hslab_status read_stored(struct hslab_mesh *mesh, size_t field, size_t block,
                                     struct hslab_patch *patch, struct hslab_error *err)
{
    struct hslab_storage storage = {0};
    if (mesh->locate(mesh, field, block, &storage, err))
        return HSLAB_FAILED;
    const char *mapped = hslab_dataset_in_place(storage.dataset);
    if (!mapped)
        return read_cached(mesh, field, block, &storage, patch, err);

    const size_t size = mesh->fields[field].type.size;
    *patch = hslab_patch_over(mapped + storage.offset * size, &storage.box, mesh->axes, size);
    patch->mapped = true;
    return HSLAB_OK;
}

/* Fail unless this rank can compute a block of a field at this moment. */
static enum hslab_status need_computable(const struct hslab_mesh *mesh,
                                         const struct hslab_field *field, size_t block,
                                         struct hslab_error *err)
{
    if (mesh->owners && !hslab_blocks_holds(mesh->owners, block))
        return hslab_fail(err, "%s: internal error: block %zu is on another rank", mesh->name,
                          block);
    if (field->producer.prepare && !field->prepared)
        return hslab_fail(err, "%s: internal error: field '%s' has not been prepared", mesh->name,
                          field->name);
    return HSLAB_OK;
}

enum hslab_status hslab_mesh_read(struct hslab_mesh *mesh, size_t field, size_t block,
                                  struct hslab_patch *patch, struct hslab_error *err)
{
    const struct hslab_producer *producer = &mesh->fields[field].producer;
    if (!producer->fill && !producer->lend)
        return read_stored(mesh, field, block, patch, err);

    if (need_computable(mesh, &mesh->fields[field], block, err))
        return HSLAB_FAILED;
    if (producer->fill)
        return read_cached(mesh, field, block, NULL, patch, err);
    producer->lend(producer->context, field, block, patch);
    return HSLAB_OK;
}

enum hslab_status hslab_mesh_read_into(struct hslab_mesh *mesh, size_t field, size_t block,
                                       const struct hslab_patch *patch, struct hslab_error *err)
{
    const struct hslab_producer *producer = &mesh->fields[field].producer;
    if (producer->fill) {
        return need_computable(mesh, &mesh->fields[field], block, err) ||
               producer->fill(producer->context, field, block, patch, err);
    }

    struct hslab_patch values;
    if (hslab_mesh_read(mesh, field, block, &values, err))
        return HSLAB_FAILED;
    hslab_patch_copy(patch, &values, &patch->box, mesh->axes);
    return HSLAB_OK;
}

enum hslab_status hslab_mesh_prepare_field(struct hslab_mesh *mesh, size_t field,
                                           struct hslab_error *err)
{
    const struct hslab_producer *producer = &mesh->fields[field].producer;
    if (!producer->prepare)
        return HSLAB_OK;

    for (size_t f = 0; f < mesh->field_count; f++)
        mesh->fields[f].prepared = false;
    if (producer->prepare(producer->context, field, err))
        return HSLAB_FAILED;
    mesh->fields[field].prepared = true;
    return HSLAB_OK;
}
