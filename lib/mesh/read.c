/* A block's values: where they lie in the file's mapping if possible, else made and cached. */
#include "mesh/cursor.h"

#define CACHE_SLOTS 4096

/* A block goes in the slot that its number hashes to, displacing whichever was there. */
struct hslab_decoded {
    size_t block;
    void *values;
};

void hslab_mesh_allow_cache(struct hslab_mesh *mesh, size_t bytes)
{
    mesh->cache_bytes = bytes / hslab_max(mesh->chosen_count, 1);
}

static enum hslab_status decode(const struct hslab_mesh *mesh, const struct hslab_storage *storage,
                                const struct hslab_box *box, void *out, struct hslab_error *err)
{
    size_t start[3] = {storage->offset}, count[3] = {hslab_box_volume(box)};
    for (size_t i = 0; !storage->flat && i < mesh->dimensions; i++) {
        const size_t axis = mesh->axes[3 - mesh->dimensions + i];
        start[i] = (size_t)(box->low[axis] - storage->box.low[axis]);
        count[i] = hslab_box_extent(box, axis);
    }
    return hslab_dataset_read(storage->dataset, start, count, out, err);
}

static enum hslab_status read_cached(struct hslab_mesh *mesh, struct hslab_field *field,
                                     size_t block, const struct hslab_storage *storage,
                                     struct hslab_patch *patch, struct hslab_error *err)
{
    const struct hslab_box box =
        storage->flat
            ? storage->box
            : hslab_box_grow(&mesh->blocks[block].box, mesh->ghost_width, mesh->dimensions);
    const size_t bytes = hslab_saturating_product(hslab_box_volume(&box), field->type.size);
    const size_t slots = mesh->cache_bytes ? CACHE_SLOTS : 1;
    if (!field->cache && (HSLAB_NEW(mesh->pool, field->decoded, CACHE_SLOTS, err) ||
                          HSLAB_CHECK_POINTER(field->cache = hslab_subpool(mesh->pool, err))))
        return HSLAB_FAILED;
    struct hslab_decoded *slot = &field->decoded[(block * 0x9e3779b97f4a7c15U >> 32) % slots];
    if (!slot->values || slot->block != block) {
        if (hslab_saturating_sum(field->cached_bytes, bytes) > mesh->cache_bytes) {
            hslab_pool_release(field->cache);
            memset(field->decoded, 0, slots * sizeof *field->decoded);
            field->cached_bytes = 0;
        }
        void *values = hslab_alloc_bulk(field->cache, bytes, 1, err);
        if (!values ||
            (storage->dataset ? decode(mesh, storage, &box, values, err)
                              : hslab_mesh_compute(mesh, field, block, &box, values, err)))
            return HSLAB_FAILED;
        *slot = (struct hslab_decoded){block, values};
        field->cached_bytes += bytes;
    }
    *patch = hslab_patch_over(slot->values, &box, mesh->axes, field->type.size);
    return HSLAB_OK;
}

enum hslab_status hslab_mesh_read(struct hslab_mesh *mesh, size_t field, size_t block,
                                  struct hslab_patch *patch, struct hslab_error *err)
{
    const size_t size = mesh->fields[field].type.size;
    struct hslab_storage storage = {0};
    const bool computed = mesh->fields[field].column || mesh->fields[field].tests;
    if (!computed && mesh->locate(mesh, field, block, &storage, err))
        return HSLAB_FAILED;
    const char *mapped = computed ? NULL : hslab_dataset_in_place(storage.dataset);
    if (!mapped)
        return read_cached(mesh, &mesh->fields[field], block, &storage, patch, err);
    *patch = hslab_patch_over(mapped + storage.offset * size, &storage.box, mesh->axes, size);
    patch->mapped = true;
    return HSLAB_OK;
}
