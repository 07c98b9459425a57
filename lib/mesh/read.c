#include "mesh/read.h"

#include "mesh/cache.h"
#include "mesh/space/parents.h"
#include "par/blocks.h"

void hslab_mesh_allow_cache(struct hslab_mesh *mesh, size_t bytes)
{
    mesh->cache_bytes = bytes / hslab_max(mesh->chosen_count, 1);
}

/* The box of a dataset's indices that holds the stretch of a flat storage. */
static void find_stretch(const struct hslab_storage *storage, size_t *start, size_t *count)
{
    const struct hslab_dataset *dataset = storage->dataset;
    size_t offset = storage->offset;
    size_t length = hslab_box_volume(&storage->box);
    for (size_t axis = dataset->rank - 1; axis > 0; axis--) {
        start[axis] = offset % dataset->shape[axis];
        count[axis] = hslab_min(length, dataset->shape[axis]);
        offset /= dataset->shape[axis];
        length /= count[axis];
    }
    start[0] = offset;
    count[0] = length;
}

/* Read a patch's cells from a dataset that cannot be used in place. */
static enum hslab_status decode(const struct hslab_mesh *mesh, const struct hslab_storage *storage,
                                const struct hslab_patch *patch, struct hslab_error *err)
{
    size_t start[HSLAB_MAX_RANK] = {0};
    size_t count[HSLAB_MAX_RANK] = {0};
    if (storage->flat) {
        find_stretch(storage, start, count);
    } else {
        /* The dataset lacks the mesh's unused axes, which are the slowest. */
        for (size_t i = 0; i < mesh->dimensions; i++) {
            const size_t axis = mesh->axes[3 - mesh->dimensions + i];
            start[i] = (size_t)(patch->box.low[axis] - storage->box.low[axis]);
            count[i] = hslab_box_extent(&patch->box, axis);
        }
    }
    return hslab_dataset_read(storage->dataset, start, count, patch->data, err);
}

/* Lay *patch over a box of a block in a field's cache. Its data is NULL if the block is not there.
 */
static enum hslab_status find_cached(struct hslab_mesh *mesh, size_t index, size_t block,
                                     const struct hslab_box *box, struct hslab_patch *patch,
                                     struct hslab_error *err)
{
    struct hslab_field *field = &mesh->fields[index];
    if (!field->cache)
        field->cache = hslab_block_cache_new(mesh->pool, mesh->block_count, err);
    if (!field->cache)
        return HSLAB_FAILED;
    void *cached = hslab_block_cache_find(field->cache, block);
    *patch = hslab_patch_over(cached, box, mesh->axes, field->type.size);
    return HSLAB_OK;
}

/* Give a patch that was not found its room in the cache. */
static enum hslab_status reserve_cached(struct hslab_mesh *mesh, size_t index, size_t block,
                                        bool costly, struct hslab_patch *patch,
                                        struct hslab_error *err)
{
    const struct hslab_block_request request = {
        .block = block,
        .bytes = hslab_saturating_product(hslab_box_volume(&patch->box), patch->size),
        .memory = mesh->cache_bytes,
        .costly = costly,
    };
    void *room;
    if (hslab_block_cache_reserve(mesh->fields[index].cache, request, &room, err))
        return HSLAB_FAILED;
    patch->data = room;
    return HSLAB_OK;
}

/* Give a block from the cache, after putting it there. storage is NULL for a computed field. */
static enum hslab_status read_cached(struct hslab_mesh *mesh, size_t index, size_t block,
                                     const struct hslab_storage *storage, struct hslab_patch *patch,
                                     struct hslab_error *err)
{
    const struct hslab_box box =
        storage && storage->flat ? storage->box : hslab_mesh_ghosted_box(mesh, block);
    if (find_cached(mesh, index, block, &box, patch, err))
        return HSLAB_FAILED;
    if (patch->data)
        return HSLAB_OK;

    const bool costly =
        storage && storage->dataset->chunk[0] > 0; /* chunks are mostly compressed */
    if (reserve_cached(mesh, index, block, costly, patch, err))
        return HSLAB_FAILED;
    const struct hslab_field *field = &mesh->fields[index];
    const enum hslab_status status =
        storage ? decode(mesh, storage, patch, err)
                : field->producer.fill(field->producer.context, index, block, patch, err);
    if (status)
        return HSLAB_FAILED;
    hslab_block_cache_add(field->cache, block, patch->data);
    return HSLAB_OK;
}

/* Add up a field over the children of a parent. They may lie beyond --max-level. */
static enum hslab_status sum_children(struct hslab_pool *pool, struct hslab_parent_sums *sums,
                                      struct hslab_mesh *mesh, size_t field,
                                      const struct hslab_block *parent, struct hslab_error *err)
{
    const size_t count = hslab_box_volume(&parent->box);
    double *room;
    if (HSLAB_NEW(pool, room, 2 * count, err))
        return HSLAB_FAILED;
    sums->values = hslab_patch_over(room, &parent->box, mesh->axes, sizeof *room);
    sums->volumes = hslab_patch_over(room + count, &parent->box, mesh->axes, sizeof *room);

    const struct hslab_box over = hslab_mesh_finer(mesh, parent->level, &parent->box);
    struct hslab_block_search search;
    size_t child;
    hslab_mesh_search(&search, mesh, parent->level + 1, &over);
    while (hslab_mesh_next(&search, &child)) {
        struct hslab_patch values;
        if (hslab_mesh_read(mesh, field, child, &values, err) ||
            hslab_add_child(pool, sums, mesh, &mesh->blocks[child], &values,
                            mesh->fields[field].type, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

/* The children go through the same cache, so the parent gets its room only after they are read. */
static enum hslab_status read_averaged(struct hslab_mesh *mesh, size_t field, size_t block,
                                       struct hslab_patch *patch, struct hslab_error *err)
{
    if (mesh->geometry == HSLAB_RELATIVISTIC)
        return hslab_fail(err,
                          "%s: averaging its leaves into coarser levels needs a metric, which the "
                          "file lacks; use save --rows",
                          mesh->name);
    const struct hslab_block *parent = &mesh->blocks[block];
    if (find_cached(mesh, field, block, &parent->box, patch, err))
        return HSLAB_FAILED;
    if (patch->data)
        return HSLAB_OK;

    HSLAB_SCOPED struct hslab_pool local = {0};
    struct hslab_parent_sums sums;
    if (sum_children(&local, &sums, mesh, field, parent, err) ||
        reserve_cached(mesh, field, block, true, patch, err))
        return HSLAB_FAILED;
    hslab_store_means(&sums, mesh->fields[field].type, patch->data);
    hslab_block_cache_add(mesh->fields[field].cache, block, patch->data);
    return HSLAB_OK;
}

static enum hslab_status read_stored(struct hslab_mesh *mesh, size_t field, size_t block,
                                     struct hslab_patch *patch, struct hslab_error *err)
{
    if (mesh->blocks && mesh->blocks[block].averaged)
        return read_averaged(mesh, field, block, patch, err);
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
