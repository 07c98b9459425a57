/* Enzo outputs, named by their parameter file: finding each grid's fields in the data files. */
#include "mesh/enzo_index.h"
#include "mesh/readers.h"

#define EXAMINED (64 * HSLAB_KIB) /* TopGridRank is among the first lines */
#define HDF4_SIGNATURE "\016\003\023\001"

struct data_file {
    const char *name; /* as in the hierarchy, without its directory */
    const char *path;
    struct hslab_file *file; /* once needed */
};

struct reader {
    struct hslab_enzo_grid *grids;
    size_t *file_of; /* by block */
    struct data_file *files;
    size_t file_count;
    struct hslab_dataset **datasets; /* by block, then field, once needed */
};

/* The recorded directory is usually stale, so look for data files beside the hierarchy. */
static enum hslab_status list_files(struct hslab_mesh *mesh, struct reader *reader,
                                    struct hslab_manifest *manifest, struct hslab_error *err)
{
    if (HSLAB_NEW(mesh->pool, reader->file_of, mesh->block_count, err))
        return HSLAB_FAILED;
    for (size_t b = 0; b < mesh->block_count; b++) {
        const char *name = reader->grids[b].file;
        if (!name)
            return hslab_fail(err, "%s: grid %zu has no fields", mesh->name, b + 1);
        reader->file_of[b] = HSLAB_INDEX_OF(name, reader->files, reader->file_count);
        if (reader->file_of[b] < reader->file_count)
            continue;
        const char *path = hslab_beside(mesh->pool, manifest->sources[0].name, name, err);
        if (!path || HSLAB_GROW(mesh->pool, reader->files, reader->file_count, err) ||
            hslab_names_add(mesh->pool, &manifest->dependencies, path, err))
            return HSLAB_FAILED;
        reader->files[reader->file_count++] = (struct data_file){name, path, NULL};
    }
    return HSLAB_OK;
}

/* A packed file has a group for each grid; otherwise the file is the grid. */
static enum hslab_status find_group(struct hslab_pool *pool, struct hslab_mesh *mesh, size_t block,
                                    struct hslab_origin *group, struct hslab_error *err)
{
    const struct reader *reader = mesh->reader;
    struct data_file *data = &reader->files[reader->file_of[block]];
    struct hslab_file *file = data->file;
    hid_t id;
    if (!file && hslab_file_open(mesh->pool, &file, data->path, err))
        return HSLAB_FAILED;
    group->file = data->file = file;
    if (hslab_file_starts_with(file, HDF4_SIGNATURE))
        return hslab_fail(err, "%s: is HDF4, which hslab does not read", file->name);
    if (hslab_file_hdf5(file, &id, err) ||
        HSLAB_FORMAT(pool, group->path, err, "/Grid%08zu", block + 1))
        return HSLAB_FAILED;
    if (H5Lexists(id, group->path, H5P_DEFAULT) <= 0)
        group->path = "/";
    return HSLAB_OK;
}

/*
 * Whether a dataset has a block's shape, with its ghost zones or without, and the cells it covers.
 */
static bool fits(const struct hslab_mesh *mesh, size_t block, const struct hslab_dataset *dataset,
                 struct hslab_box *box)
{
    const size_t *zones = ((const struct reader *)mesh->reader)->grids[block].ghost_zones;
    bool fitting = dataset->rank == mesh->dimensions && !dataset->unreadable &&
                   dataset->type.class != HSLAB_STRING;
    *box = mesh->blocks[block].box;
    for (size_t axis = 0; fitting && axis < mesh->dimensions; axis++) {
        const size_t stored = dataset->shape[mesh->dimensions - 1 - axis];
        if (stored != hslab_box_extent(box, axis)) {
            box->low[axis] -= (int64_t)zones[axis];
            box->high[axis] += (int64_t)zones[axis];
        }
        fitting = stored == hslab_box_extent(box, axis);
    }
    return fitting;
}

static enum hslab_status open_field(struct hslab_mesh *mesh, struct hslab_dataset **dataset,
                                    struct hslab_origin group, const char *name,
                                    struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const char *path = hslab_h5_join(&local, group.path, name, err);
    return !path || hslab_dataset_open(mesh->pool, dataset, group.file, path, err);
}

static enum hslab_status locate(struct hslab_mesh *mesh, size_t field, size_t block,
                                struct hslab_storage *storage, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    struct hslab_dataset **known =
        &((struct reader *)mesh->reader)->datasets[block * mesh->field_count + field];
    struct hslab_dataset *dataset = *known;
    struct hslab_origin group;
    if (!dataset && (find_group(&local, mesh, block, &group, err) ||
                     open_field(mesh, &dataset, group, mesh->fields[field].name, err)))
        return hslab_fail_within(err, "grid %zu", block + 1);
    storage->dataset = *known = dataset;
    if (!fits(mesh, block, dataset, &storage->box) ||
        !hslab_same_type(dataset->type, mesh->fields[field].type))
        return hslab_fail(err,
                          "%s:%s: its shape or type is not what the hierarchy and grid 1 imply",
                          dataset->file->name, dataset->path);
    return HSLAB_OK;
}

/* The fields are the first grid's datasets of its own shape. */
static enum hslab_status list_fields(struct hslab_mesh *mesh, struct hslab_error *err)
{
    struct hslab_origin group;
    struct hslab_names members;
    hid_t id;
    if (find_group(mesh->pool, mesh, 0, &group, err) || hslab_file_hdf5(group.file, &id, err) ||
        hslab_h5_members(mesh->pool, &members, id, group.path, group.file->name, err))
        return HSLAB_FAILED;
    for (size_t m = 0; m < members.count; m++) {
        const char *name = members.items[m],
                   *path = hslab_h5_join(mesh->pool, group.path, name, err);
        struct hslab_dataset *dataset;
        struct hslab_box box;
        if (!path || hslab_file_hdf5(group.file, &id, err))
            return HSLAB_FAILED;
        if (hslab_starts_with(name, "particle_") || hslab_h5_object_type(id, path) != H5I_DATASET)
            continue;
        if (hslab_dataset_open(mesh->pool, &dataset, group.file, path, err) ||
            (fits(mesh, 0, dataset, &box) &&
             hslab_mesh_add_field(mesh, name, dataset->type,
                                  (struct hslab_origin){group.file, path}, err)))
            return HSLAB_FAILED;
    }
    return mesh->field_count
               ? HSLAB_OK
               : hslab_fail(err, "%s: has no field of the shape of grid 1", group.file->name);
}

static bool recognises(const struct hslab_evidence *evidence)
{
    static const char key[] = "\nTopGridRank";
    return evidence->id < 0 && memmem(evidence->file->data,
                                      hslab_min(evidence->file->size, EXAMINED), key, strlen(key));
}

static enum hslab_status open_enzo(struct hslab_mesh *mesh, struct hslab_manifest *manifest,
                                   struct hslab_error *err)
{
    const struct hslab_file *parameters = manifest->sources[0].file;
    struct hslab_file *hierarchy;
    struct reader *reader;
    const char *name;
    if (hslab_sources_single(manifest, err) || HSLAB_NEW(mesh->pool, reader, 1, err))
        return HSLAB_FAILED;
    mesh->reader = reader;
    mesh->locate = locate;
    return HSLAB_FORMAT(mesh->pool, name, err, "%s.hierarchy", parameters->name) ||
           hslab_names_add(mesh->pool, &manifest->dependencies, name, err) ||
           hslab_file_open(mesh->pool, &hierarchy, name, err) ||
           hslab_enzo_index(mesh, &reader->grids, parameters, hierarchy, err) ||
           list_files(mesh, reader, manifest, err) || list_fields(mesh, err) ||
           HSLAB_GOT(reader->datasets = hslab_alloc(
                         mesh->pool, mesh->block_count * mesh->field_count, sizeof(void *), err));
}

const struct hslab_mesh_reader hslab_enzo_reader = {{"enzo", recognises}, open_enzo};
