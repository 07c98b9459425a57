#include "format/enzo/files.h"

#include <stdio.h>
#include <stdlib.h>

#include "format/enzo/hdf4.h"

#define EXAMINED (64 * HSLAB_KIB) /* TopGridRank is among the first lines */

struct hslab_enzo_file {
    struct hslab_file *file; /* once needed */
    bool packed;             /* has a group for each grid; otherwise the file is the grid */
    struct hslab_dataset *hdf4;
    size_t hdf4_count;
};

struct group {
    char path[32];
};

bool hslab_is_enzo(const struct hslab_evidence *evidence)
{
    static const char key[] = "TopGridRank";
    const struct hslab_file *file = evidence->file;
    const char *found = memmem(file->data, hslab_min(file->size, EXAMINED), key, strlen(key));
    return evidence->id < 0 && found && (found == file->data || strchr("\n\r \t\xbf", found[-1]));
}

bool hslab_enzo_names_particles(const char *name)
{
    return hslab_starts_with(name, "particle_");
}

static int by_file(const void *a, const void *b)
{
    return strcmp((*(struct hslab_block *const *)a)->file, (*(struct hslab_block *const *)b)->file);
}

/* The recorded directory is usually stale, so look for data files beside the hierarchy. */
static enum hslab_status list_files(struct hslab_enzo *enzo, struct hslab_manifest *manifest,
                                    struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    struct hslab_mesh *mesh = enzo->mesh;
    struct hslab_block **sorted = hslab_alloc(&local, mesh->block_count, sizeof(void *), err);
    struct hslab_enzo_file *file = NULL;
    const char *name = "", *path = "";
    if (!sorted || HSLAB_CHECK_POINTER(enzo->files = hslab_alloc(mesh->pool, mesh->block_count,
                                                                 sizeof(void *), err)))
        return HSLAB_FAILED;
    for (size_t b = 0; b < mesh->block_count; b++)
        sorted[b] = &mesh->blocks[b];
    qsort(sorted, mesh->block_count, sizeof(void *), by_file);
    for (size_t i = 0; i < mesh->block_count; i++) {
        if (strcmp(name, sorted[i]->file) != 0) {
            name = sorted[i]->file;
            if (!(path = hslab_sibling_path(mesh->pool, manifest->sources[0].name, name, err)) ||
                HSLAB_NEW(mesh->pool, file, 1, err) ||
                hslab_names_add(mesh->pool, &manifest->dependencies, path, err))
                return HSLAB_FAILED;
        }
        sorted[i]->file = path;
        enzo->files[sorted[i] - mesh->blocks] = file;
    }
    return HSLAB_OK;
}

enum hslab_status hslab_enzo_open(struct hslab_enzo *enzo, struct hslab_manifest *manifest,
                                  struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const struct hslab_file *parameters = manifest->sources[0].file;
    struct hslab_file *hierarchy;
    const char *name;
    return hslab_sources_single(manifest, err) ||
           HSLAB_FORMAT(&local, name, err, "%s.hierarchy", parameters->name) ||
           hslab_names_add(enzo->mesh->pool, &manifest->dependencies, name, err) ||
           hslab_file_open(&local, &hierarchy, name, err) ||
           hslab_enzo_index(enzo->mesh, &enzo->index, parameters, hierarchy, err) ||
           list_files(enzo, manifest, err);
}

static enum hslab_status find_group(struct hslab_enzo *enzo, size_t block, struct group *group,
                                    struct hslab_error *err)
{
    struct hslab_pool *pool = enzo->mesh->pool;
    struct hslab_enzo_file *data = enzo->files[block];
    struct hslab_file *file;
    hid_t id;
    snprintf(group->path, sizeof group->path, "/Grid%08zu", block + 1);
    if (!data)
        return hslab_fail(err, "%s: grid %zu has no data file", enzo->mesh->name, block + 1);
    if (!data->file) {
        if (hslab_file_open(pool, &file, enzo->mesh->blocks[block].file, err))
            return HSLAB_FAILED;
        const bool old = hslab_file_is_hdf4(file);
        if (old ? hslab_hdf4_datasets(pool, &data->hdf4, &data->hdf4_count, file, err)
                : hslab_file_hdf5(file, &id, err))
            return HSLAB_FAILED;
        data->packed = !old && H5Lexists(id, group->path, H5P_DEFAULT) > 0;
        data->file = file;
    }
    if (!data->packed)
        snprintf(group->path, sizeof group->path, "/");
    return HSLAB_OK;
}

enum hslab_status hslab_enzo_members(struct hslab_enzo *enzo, size_t block,
                                     struct hslab_names *names, struct hslab_error *err)
{
    struct hslab_pool *pool = enzo->mesh->pool;
    const struct hslab_enzo_file *data = enzo->files[block];
    struct hslab_names all = {0};
    struct group group;
    hid_t id = H5I_INVALID_HID;
    *names = all;
    if (find_group(enzo, block, &group, err) ||
        (!hslab_file_is_hdf4(data->file) &&
         (hslab_file_hdf5(data->file, &id, err) ||
          hslab_h5_members(pool, &all, id, group.path, data->file->name, err))))
        return HSLAB_FAILED;
    for (size_t i = 0; i < data->hdf4_count; i++)
        if (hslab_names_add(pool, names, data->hdf4[i].path, err))
            return HSLAB_FAILED;
    for (size_t i = 0; i < all.count; i++) {
        const char *path = hslab_h5_join(pool, group.path, all.items[i], err);
        if (!path || (hslab_h5_object_type(id, path) == H5I_DATASET &&
                      hslab_names_add(pool, names, all.items[i], err)))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

enum hslab_status hslab_enzo_dataset(struct hslab_enzo *enzo, size_t block, const char *name,
                                     struct hslab_dataset **dataset, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const struct hslab_enzo_file *data = enzo->files[block];
    struct group group;
    if (find_group(enzo, block, &group, err))
        return hslab_fail_within(err, "grid %zu", block + 1);
    for (size_t i = 0; i < data->hdf4_count; i++)
        if (!strcmp((*dataset = &data->hdf4[i])->path, name))
            return HSLAB_OK;
    if (hslab_file_is_hdf4(data->file))
        return hslab_fail(err, "%s: no dataset '%s'", data->file->name, name);
    const char *path = hslab_h5_join(&local, group.path, name, err);
    return (!path || hslab_dataset_open(enzo->mesh->pool, dataset, data->file, path, err)) &&
           hslab_fail_within(err, "grid %zu", block + 1);
}
