#include "format/enzo/files.h"

#include <stdio.h>
#include <stdlib.h>

#include "format/enzo/hdf4.h"
#include "io/hdf5/access.h"
#include "io/hdf5/object_header.h"

#define EXAMINED_BYTES (64 * HSLAB_KIB) /* TopGridRank is among the first lines */

/* A data file, which all the blocks in it share. */
struct hslab_enzo_file {
    struct hslab_file *file; /* NULL until first needed */
    bool packed;             /* it has a group for each grid; otherwise it holds only one grid */
    struct hslab_dataset *hdf4_datasets; /* all of them, if it is an HDF4 file */
    size_t hdf4_count;
};

/* The HDF5 group that has a grid's datasets. */
struct group {
    char path[256];
};

bool hslab_is_enzo(const struct hslab_evidence *evidence)
{
    static const char key[] = "TopGridRank";
    const struct hslab_file *file = evidence->file;
    if (evidence->id >= 0)
        return false;
    const char *found = memmem(file->data, hslab_min(file->size, EXAMINED_BYTES), key, strlen(key));
    if (!found)
        return false;

    /* The key must start a word. 0xbf is the last byte of UTF-8's byte order mark. */
    return found == file->data || strchr("\n\r \t\xbf", found[-1]);
}

bool hslab_enzo_is_particle_name(const char *name)
{
    return hslab_starts_with(name, "particle_");
}

static int compare_by_file(const void *a, const void *b)
{
    const struct hslab_block *first = *(struct hslab_block *const *)a;
    const struct hslab_block *second = *(struct hslab_block *const *)b;
    return strcmp(first->file, second->file);
}

/*
 * Turn each block's file from a base name into a path, and fill in enzo->files. The directory that
 * the hierarchy records is usually stale, so data files are looked for beside the parameter file.
 */
static enum hslab_status list_data_files(struct hslab_enzo *enzo, struct hslab_manifest *manifest,
                                         struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    struct hslab_mesh *mesh = enzo->mesh;
    struct hslab_block **sorted = hslab_alloc(&local, mesh->block_count, sizeof(void *), err);
    if (!sorted)
        return HSLAB_FAILED;
    enzo->files = hslab_alloc(mesh->pool, mesh->block_count, sizeof(void *), err);
    if (!enzo->files)
        return HSLAB_FAILED;

    for (size_t block = 0; block < mesh->block_count; block++)
        sorted[block] = &mesh->blocks[block];
    qsort(sorted, mesh->block_count, sizeof(void *), compare_by_file);

    /* Blocks with no file have the name "", and so come first and get these values. */
    const char *name = "";
    const char *path = "";
    struct hslab_enzo_file *file = NULL;
    for (size_t i = 0; i < mesh->block_count; i++) {
        struct hslab_block *block = sorted[i];
        if (strcmp(name, block->file) != 0) {
            name = block->file;
            path = hslab_sibling_path(mesh->pool, manifest->sources[0].name, name, err);
            if (!path)
                return HSLAB_FAILED;
            if (HSLAB_NEW(mesh->pool, file, 1, err) ||
                hslab_names_add(mesh->pool, &manifest->dependencies, path, err))
                return HSLAB_FAILED;
        }
        block->file = path;
        enzo->files[block - mesh->blocks] = file;
    }
    return HSLAB_OK;
}

enum hslab_status hslab_enzo_open(struct hslab_enzo *enzo, struct hslab_manifest *manifest,
                                  struct hslab_error *err)
{
    if (hslab_sources_single(manifest, err))
        return HSLAB_FAILED;

    HSLAB_SCOPED struct hslab_pool local = {0};
    const struct hslab_file *parameters = manifest->sources[0].file;
    struct hslab_file *hierarchy;
    const char *name;
    if (HSLAB_FORMAT(&local, name, err, "%s.hierarchy", parameters->name) ||
        hslab_names_add(enzo->mesh->pool, &manifest->dependencies, name, err) ||
        hslab_file_open(&local, &hierarchy, name, err))
        return HSLAB_FAILED;

    if (hslab_enzo_read_index(enzo->mesh, &enzo->index, parameters, hierarchy, err))
        return HSLAB_FAILED;
    return list_data_files(enzo, manifest, err);
}

/* packed_group is the group that the file has, if it is packed, for one of its grids. */
static enum hslab_status open_data_file(struct hslab_pool *pool, struct hslab_enzo_file *data,
                                        const char *path, const char *packed_group,
                                        struct hslab_error *err)
{
    struct hslab_file *file;
    if (hslab_file_open(pool, &file, path, err))
        return HSLAB_FAILED;

    if (hslab_file_is_hdf4(file)) {
        if (hslab_hdf4_datasets(pool, &data->hdf4_datasets, &data->hdf4_count, file, err))
            return HSLAB_FAILED;
    } else if (hslab_find_object_header(file, packed_group) != 0) {
        if (hslab_h5_check_input(file, err))
            return HSLAB_FAILED;
        data->packed = true;
    } else {
        hid_t id;
        if (hslab_file_hdf5(file, &id, err))
            return HSLAB_FAILED;
        data->packed = H5Lexists(id, packed_group, H5P_DEFAULT) > 0;
    }
    data->file = file;
    return HSLAB_OK;
}

/* Go from a grid's group to that of a type of its particles, which versions name differently. */
static enum hslab_status enter_type(struct group *group, struct hslab_file *file, const char *type,
                                    struct hslab_error *err)
{
    static const char *const parents[] = {"Active Particles", "Particles"};
    hid_t id;
    if (hslab_file_hdf5(file, &id, err))
        return HSLAB_FAILED;
    const struct group grid = *group;
    const int length = strcmp(grid.path, "/") == 0 ? 0 : (int)strnlen(grid.path, 32);
    for (size_t i = 0; i < HSLAB_LENGTH(parents); i++) {
        snprintf(group->path, sizeof group->path, "%.*s/%s/%.128s", length, grid.path, parents[i],
                 type);
        if (hslab_h5_object_type(id, group->path) == H5I_GROUP)
            return HSLAB_OK;
    }
    return hslab_fail(err, "%s:%s: lacks its particles of type %s", file->name, grid.path, type);
}

/* Make sure that a block's data file is open, and give the group of its datasets. */
static enum hslab_status find_group(struct hslab_enzo *enzo, size_t block, struct group *group,
                                    struct hslab_error *err)
{
    const struct hslab_mesh *mesh = enzo->mesh;
    struct hslab_enzo_file *data = enzo->files[block];
    if (!data)
        return hslab_fail(err, "%s: grid %zu has no data file", mesh->name, block + 1);

    snprintf(group->path, sizeof group->path, "/Grid%08zu", block + 1);
    if (!data->file && open_data_file(mesh->pool, data, mesh->blocks[block].file, group->path, err))
        return HSLAB_FAILED;
    if (!data->packed)
        snprintf(group->path, sizeof group->path, "/");
    return enzo->active_type ? enter_type(group, data->file, enzo->active_type, err) : HSLAB_OK;
}

static enum hslab_status list_hdf5_datasets(struct hslab_pool *pool, struct hslab_names *names,
                                            struct hslab_file *file, const char *group,
                                            struct hslab_error *err)
{
    struct hslab_names members = {0};
    hid_t id;
    if (hslab_file_hdf5(file, &id, err) ||
        hslab_h5_members(pool, &members, id, group, file->name, err))
        return HSLAB_FAILED;

    for (size_t i = 0; i < members.count; i++) {
        const char *path = hslab_h5_join(pool, group, members.items[i], err);
        if (!path)
            return HSLAB_FAILED;
        if (hslab_h5_object_type(id, path) != H5I_DATASET)
            continue;
        if (hslab_names_add(pool, names, members.items[i], err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

enum hslab_status hslab_enzo_list_datasets(struct hslab_enzo *enzo, size_t block,
                                           struct hslab_names *names, struct hslab_error *err)
{
    struct hslab_pool *pool = enzo->mesh->pool;
    struct group group;
    *names = (struct hslab_names){0};
    if (find_group(enzo, block, &group, err))
        return HSLAB_FAILED;

    const struct hslab_enzo_file *data = enzo->files[block];
    if (!hslab_file_is_hdf4(data->file))
        return list_hdf5_datasets(pool, names, data->file, group.path, err);
    for (size_t i = 0; i < data->hdf4_count; i++)
        if (hslab_names_add(pool, names, data->hdf4_datasets[i].path, err))
            return HSLAB_FAILED;
    return HSLAB_OK;
}

static enum hslab_status find_hdf4_dataset(const struct hslab_enzo_file *data, const char *name,
                                           struct hslab_dataset **dataset, struct hslab_error *err)
{
    for (size_t i = 0; i < data->hdf4_count; i++) {
        if (strcmp(data->hdf4_datasets[i].path, name) == 0) {
            *dataset = &data->hdf4_datasets[i];
            return HSLAB_OK;
        }
    }
    return hslab_fail(err, "%s: no dataset '%s'", data->file->name, name);
}

/* HDF5 takes longer to open a grid's dataset than hslab does to use it, so it is asked last. */
static enum hslab_status open_hdf5_dataset(struct hslab_pool *pool, struct hslab_dataset **dataset,
                                           struct hslab_file *file, const char *path,
                                           struct hslab_error *err)
{
    struct hslab_dataset plain = {.file = file};
    const size_t header = hslab_find_object_header(file, path);
    if (header == 0 || !hslab_describe_plain_floats(&plain, file, header))
        return hslab_dataset_open(pool, dataset, file, path, err);

    if (HSLAB_NEW(pool, *dataset, 1, err) || HSLAB_FORMAT(pool, plain.path, err, "%s", path))
        return HSLAB_FAILED;
    **dataset = plain;
    return HSLAB_OK;
}

enum hslab_status hslab_enzo_open_dataset(struct hslab_enzo *enzo, size_t block, const char *name,
                                          struct hslab_dataset **dataset, struct hslab_error *err)
{
    struct group group;
    if (find_group(enzo, block, &group, err))
        return hslab_fail_within(err, "grid %zu", block + 1);
    const struct hslab_enzo_file *data = enzo->files[block];
    if (hslab_file_is_hdf4(data->file))
        return find_hdf4_dataset(data, name, dataset, err);

    HSLAB_SCOPED struct hslab_pool local = {0};
    const char *path = hslab_h5_join(&local, group.path, name, err);
    if (!path || open_hdf5_dataset(enzo->mesh->pool, dataset, data->file, path, err))
        return hslab_fail_within(err, "grid %zu", block + 1);
    return HSLAB_OK;
}
